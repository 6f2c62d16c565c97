"""Scaling of inputs and targets, learned from training rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from predictor.arrays import Floats

# Rounding removes the last-bit differences between one table in V and in kV, which an iterative
# solver or a tie between two tree splits would otherwise turn into different models.
_DECIMALS = 8
# Support vector regression treats a column as constant if its range is within this share of its magnitude.
NEGLIGIBLE_RANGE = 1e-3


@dataclass(frozen=True)
class Scale:
    """The map (value − origin) / unit. An infinite unit maps its whole column to 0."""

    origin: Floats
    unit: Floats

    @classmethod
    def min_max(cls, X: Floats, negligible_range: float) -> Self:
        """Map each column to 0..1, or to 0 if its range is within `negligible_range` of its magnitude."""
        span = np.ptp(X, axis=0)
        return cls(X.min(axis=0), np.where(span > negligible_range * np.abs(X).max(axis=0), span, np.inf))

    @classmethod
    def standard(cls, y: Floats) -> Self:
        """Map a target to mean 0 and standard deviation 1."""
        return cls(np.asarray(y.mean()), np.asarray(y.std() if np.ptp(y) else 1.0))

    def apply(self, values: Floats) -> Floats:
        return np.round((values - self.origin) / self.unit, _DECIMALS)

    def undo(self, scaled: Floats) -> Floats:
        return scaled * self.unit + self.origin
