"""The user's options for the grid search for C and γ."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from predictor.errors import DataError

Range = tuple[float, float]
Ranges = tuple[Range, Range]
"""The ranges of log₂C and of log₂γ."""
# No search goes past these values of log₂C and log₂γ. Beyond them the solver stalls, or the kernel no longer changes.
LIMITS: Ranges = ((-20, 30), (-30, 20))


@dataclass(frozen=True)
class SearchOptions:
    """The options of a search. It stays within a given range, and widens a range that is None as far as that helps."""

    log2_c: Range | None = None
    log2_gamma: Range | None = None
    epsilon: float | None = None
    """The half-width of the tube within which errors cost nothing, in standard deviations of the target."""
    folds: int = 5

    def __post_init__(self) -> None:
        for name, given, limits in zip(("log2_c", "log2_gamma"), self.ranges, LIMITS, strict=True):
            object.__setattr__(self, name, None if given is None else _checked_range(name, given, limits))
        if self.epsilon is not None and not (isinstance(self.epsilon, Real) and 0 <= self.epsilon <= 1):
            raise DataError(f"`epsilon=` is in standard deviations of the target, from 0 to 1, not {self.epsilon}.")
        if not isinstance(self.folds, Integral) or self.folds < 2:
            raise DataError(f"`search_folds=` must be a whole number of at least 2, not {self.folds}.")

    @property
    def ranges(self) -> tuple[Range | None, Range | None]:
        return self.log2_c, self.log2_gamma


def _checked_range(name: str, given: Range | float, limits: Range) -> Range:
    """Return the range as two floats within the limits. A single number stands for both ends."""
    with suppress(TypeError, ValueError):
        low, high = np.broadcast_to(np.asarray(given, float), 2).tolist()
        if limits[0] <= low <= high <= limits[1]:
            return low, high
    raise DataError(f"`{name}=` needs a low and a high end between {limits[0]} and {limits[1]}, not {given}.")


OPEN_SEARCH = SearchOptions()
