"""The width of a prediction interval, from held-out residuals."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from predictor.errors import DataError

# Half of a 90 % interval of a normal distribution, in standard deviations.
NORMAL_HALF_WIDTH = 1.645


def half_width(residuals: ArrayLike) -> float:
    """Return half the width of an interval that holds 90 % of new errors, in the residuals' unit.

    This is the conformal quantile, the ⌈0.9·(n + 1)⌉-th smallest absolute residual, which needs nine residuals. Fewer
    are taken as normal about zero, which gives their rms times Student's t with n degrees of freedom.
    """
    sizes = np.sort(np.abs(np.asarray(residuals, dtype=float)))
    if sizes.size < 2:
        raise DataError(f"An interval needs at least 2 held-out residuals; there are {sizes.size}.")
    rank = math.ceil((sizes.size + 1) * 90 / 100)
    if rank <= sizes.size:
        return float(sizes[rank - 1])
    return float(stdtrit(sizes.size, 0.95) * np.sqrt(np.mean(sizes**2)))
