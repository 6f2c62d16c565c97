"""Errors of predictions against measurements, each as its paper prints it.

Epoxy paper: Energies 2025, 18(22), 5936. Silicone paper: Energies 2020, 13(15), 3889.
A metric that would divide by zero is NaN.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from predictor.arrays import Floats

Scores = dict[str, float | None]


def rmse(measured: ArrayLike, predicted: ArrayLike) -> float:
    """Return the root mean square error in the target's unit: epoxy paper (31), silicone paper (19)."""
    return float(np.sqrt(np.mean(_errors(measured, predicted) ** 2)))


def nrmse(measured: ArrayLike, predicted: ArrayLike) -> float:
    """Return the root mean square of the relative errors, as a fraction: silicone paper (20)."""
    return float(np.sqrt(np.mean(_relative_errors(measured, predicted) ** 2)))


def mape_percent(measured: ArrayLike, predicted: ArrayLike) -> float:
    """Return the mean absolute relative error [%]: silicone paper (21), or 100 times the epoxy paper's (32)."""
    return float(100 * np.mean(np.abs(_relative_errors(measured, predicted))))


def mspe_epoxy_paper(measured: ArrayLike, predicted: ArrayLike) -> float:
    """Return the epoxy paper's MSPE (33). Its 1/n stands outside the root, so it shrinks as rows are added."""
    relative = _relative_errors(measured, predicted)
    return float(np.sqrt(np.sum(relative**2)) / relative.size)


def r_silicone_paper(measured: ArrayLike, predicted: ArrayLike) -> float:
    """Return the silicone paper's R (22). Errors of opposite sign cancel in it, so it measures only bias."""
    total = float(np.sum(np.asarray(measured, dtype=float)))
    return 1 - (float(np.sum(_errors(measured, predicted))) / total) ** 2 if total else math.nan


def r2(measured: ArrayLike, predicted: ArrayLike) -> float:
    """Return the coefficient of determination, R²."""
    values = np.asarray(measured, dtype=float)
    return 1 - rmse(values, predicted) ** 2 / float(np.var(values)) if np.ptp(values) else math.nan


METRICS = {metric.__name__: metric for metric in (rmse, nrmse, mape_percent, mspe_epoxy_paper, r_silicone_paper, r2)}


def scores(measured: ArrayLike, predicted: ArrayLike) -> Scores:
    """Return every metric by name. An undefined one is None, so that the result can be written as JSON."""
    values = {name: metric(measured, predicted) for name, metric in METRICS.items()}
    return {name: value if math.isfinite(value) else None for name, value in values.items()}


def _errors(measured: ArrayLike, predicted: ArrayLike) -> Floats:
    return np.asarray(np.subtract(np.asarray(measured), np.asarray(predicted)), dtype=float)


def _relative_errors(measured: ArrayLike, predicted: ArrayLike) -> Floats:
    values = np.asarray(measured, dtype=float)
    return _errors(values, predicted) / np.where(values == 0, np.nan, values)
