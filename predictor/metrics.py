"""Errors of predictions against measurements, each as its paper prints it.

Epoxy paper: Energies 2025, 18(22), 5936. Silicone paper: Energies 2020, 13(15), 3889.
"""

import numpy as np
from numpy.typing import ArrayLike

Scores = dict[str, float | None]


def scores(measured: ArrayLike, predicted: ArrayLike) -> Scores:
    """Return every metric by name. One that would divide by zero is None, so that it can be written as JSON."""
    y = np.asarray(measured, dtype=float)
    errors = y - np.asarray(predicted, dtype=float)
    relative = errors / np.where(y == 0, np.nan, y)
    values = {
        # Epoxy paper (31) and silicone paper (19), in the target's unit.
        "rmse": np.sqrt(np.mean(errors**2)),
        # Silicone paper (20), as a fraction.
        "nrmse": np.sqrt(np.mean(relative**2)),
        # Silicone paper (21), or 100 times the epoxy paper's (32).
        "mape_percent": 100 * np.mean(np.abs(relative)),
        # Epoxy paper (33). Its 1/n stands outside the root, so it shrinks as rows are added.
        "mspe_epoxy_paper": np.sqrt(np.sum(relative**2)) / y.size,
        # Silicone paper (22). Errors of opposite sign cancel in it, so it measures only bias.
        "r_silicone_paper": 1 - (errors.sum() / y.sum()) ** 2 if y.sum() else np.nan,
        "r2": 1 - np.mean(errors**2) / y.var() if np.ptp(y) else np.nan,
    }
    return {name: float(value) if np.isfinite(value) else None for name, value in values.items()}
