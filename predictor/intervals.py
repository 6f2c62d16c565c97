"""The width of a prediction interval, from held-out residuals."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from predictor.errors import DataError

# Half of a 90 % interval of a normal distribution, in standard deviations.
NORMAL_HALF_WIDTH = 1.645


def half_width(residuals: ArrayLike, percent: int = 90) -> float:
    """Half the width of an interval that holds `percent` % of new errors, in the residuals' unit.

    This is the conformal quantile, the ⌈(n + 1)·p⌉-th smallest absolute residual. At 90 % it exists
    from nine residuals up. Fewer are taken as normal about zero, which gives Student's t times their
    root mean square; no mean is estimated, so t has n degrees of freedom.
    """
    sizes = np.sort(np.abs(np.asarray(residuals, dtype=float)))
    if sizes.size < 2:
        raise DataError(f"An interval needs at least 2 held-out residuals; there are {sizes.size}.")
    rank = math.ceil((sizes.size + 1) * percent / 100)
    if rank <= sizes.size:
        return float(sizes[rank - 1])
    return float(stdtrit(sizes.size, 0.5 + percent / 200) * np.sqrt(np.mean(sizes**2)))
