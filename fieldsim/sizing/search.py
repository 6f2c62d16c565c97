"""Finding where the least of several margins just reaches a target, in few and noisy evaluations."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from geometries.arrays import Floats

Values = TypeVar("Values", float, Floats)
Point = tuple[float, ...]
"""A value for each key that is searched."""
Margins = Mapping[str, float]
"""The margin of each check. It is empty where the point gives no part that can be built."""

FIRST_TRIALS, EXTRA_TRIALS = 5, 4
# The answer is within this share of a value that fails, and within the second share of the range.
TOLERANCE, RANGE_TOLERANCE = 0.02, 0.01
# Near zero a relative tolerance vanishes, so a range that includes zero has at least this share of its width.
LEAST_RANGE_TOLERANCE = 0.001
# A range that spans this ratio is searched on a logarithmic scale.
LOG_FROM = 3.0


@dataclass(frozen=True)
class SearchRange:
    """The values between which one key is searched. `whole` restricts them to whole numbers."""

    low: float
    high: float
    whole: bool = False

    @property
    def logarithmic(self) -> bool:
        return self.high >= LOG_FROM * self.low > 0

    def scaled(self, values: Values) -> Values:
        return np.log(values) if self.logarithmic else values

    def between(self, a: float, b: float, count: int) -> Floats:
        return (np.geomspace if self.logarithmic else np.linspace)(a, b, count)

    def at(self, shares: Values) -> Values:
        """Return the values at those shares of the range, on its own scale."""
        low, high = self.low, self.high
        return low * (high / low) ** shares if self.logarithmic else low + (high - low) * shares

    def share_of(self, values: Values) -> Values:
        low, high = self.scaled(np.array([self.low, self.high], float))
        return (self.scaled(values) - low) / (high - low)  # type: ignore[no-any-return]

    def snapped(self, shares: Floats) -> Floats:
        """Return the shares of the nearest values that are allowed."""
        return self.share_of(self.at(shares).round()) if self.whole else shares

    def tolerance(self, value: float) -> float:
        width = self.high - self.low
        floor = 0.0 if self.low > 0 else LEAST_RANGE_TOLERANCE * width
        return 1 if self.whole else max(min(TOLERANCE * abs(value), RANGE_TOLERANCE * width), floor)

    def rounded(self, value: float, finer: float = 1.0) -> float:
        """Return the value with the fewest digits that keep it within a sixth of the tolerance over `finer`."""
        if self.whole:
            return round(value)
        digits = -math.floor(math.log10(self.tolerance(value) / 3 / finer))
        return min(max(round(float(value), digits), self.low), self.high)


def least(margins: Margins) -> float:
    return min(margins.values(), default=0.0)


class EdgeSearch:
    """Finds the value of one key at which the part just passes."""

    def __init__(self, margins_at: Callable[[float], Margins], limits: SearchRange, target: float) -> None:
        self._margins_at, self._limits, self._target = margins_at, limits, target
        self._trials: dict[float, Margins] = {}

    def edge(self) -> tuple[float, float | None]:
        """Return the last value that passes, and the next one that fails, or None if the range ends there.

        The edge is that of the passing stretch that reaches the safe end of the range, or else of the lowest one. So
        every trial between the answer and that end passes too. If none passes, the closest is returned, with None.
        """
        limits = self._limits
        between = limits.between(limits.low, limits.high, FIRST_TRIALS)[1:-1]
        for value in (limits.low, limits.high, *map(limits.rounded, between)):
            self._passes(value)
        self._try_near_the_best()
        at_low, at_high = (least(self._trials[end]) for end in (limits.low, limits.high))
        values = sorted(self._trials, reverse=at_high >= at_low or max(at_low, at_high) < self._target)
        passing = [self._passes(value) for value in values]
        if not any(passing):
            return max(self._trials, key=lambda value: least(self._trials[value])), None
        start = 0 if passing[0] else len(values) - 1 - passing[::-1].index(True)
        if all(passing[start:]):
            return values[-1], None
        edge = passing.index(False, start)
        return self._narrowed(values[edge - 1], values[edge])

    def _passes(self, value: float) -> bool:
        if value not in self._trials:
            self._trials[value] = self._margins_at(value)
        return least(self._trials[value]) >= self._target

    def _expected(self, values: Floats) -> Floats:
        """Return the expected log(least margin / target). Each check is interpolated alone, so corners are kept."""
        curves = []
        for name in {name for margins in self._trials.values() for name in margins}:
            known = np.array(sorted((value, m[name]) for value, m in self._trials.items() if name in m), float)
            logs = np.log(known[:, 1].clip(min=1e-9) / self._target)
            curves.append(np.interp(self._limits.scaled(values), self._limits.scaled(known[:, 0]), logs))
        return np.asarray(np.min(curves, axis=0))

    def _try_near_the_best(self) -> None:
        """While no trial passes, try more values, since a passing window may lie between two trials."""
        for _ in range(EXTRA_TRIALS):
            if not any(self._trials.values()) or any(map(self._passes, self._trials)):
                return
            tried, grid = sorted(self._trials), self._limits.between(self._limits.low, self._limits.high, 401)
            value = self._limits.rounded(grid[self._expected(grid).argmax()])
            nearest = min(tried, key=lambda each: abs(each - value))
            if abs(nearest - value) < self._limits.tolerance(value):
                at = tried.index(nearest)
                sides = [tried[side] for side in (at - 1, at + 1) if 0 <= side < len(tried)]
                widest = max(sides, key=lambda side: abs(self._limits.scaled(side) - self._limits.scaled(nearest)))
                value = self._limits.rounded(self._limits.between(nearest, widest, 3)[1])
            self._passes(value)

    def _narrowed(self, safe: float, unsafe: float) -> tuple[float, float]:
        """Return the pair narrowed to the tolerance. Steps aim just past the expected edge, or bisect on a stall."""
        limits, stalled = self._limits, 0
        while (width := abs(safe - unsafe)) > (tolerance := limits.tolerance(min(safe, unsafe, key=abs))):
            grid = limits.between(safe, unsafe, 401)
            if stalled >= 2 or not self._trials[unsafe]:
                value = grid[200]
            else:
                value = grid[np.argmax(np.append(self._expected(grid[:-1]) < 0, True))]
                farther = max((safe, unsafe), key=lambda end: abs(end - value))
                value += math.copysign(0.3 * tolerance, farther - value)
            room = min(0.8 * tolerance, width / 2)
            value = limits.rounded(min(max(value, min(safe, unsafe) + room), max(safe, unsafe) - room))
            safe, unsafe = (value, unsafe) if self._passes(value) else (safe, value)
            stalled = stalled + 1 if abs(safe - unsafe) > 0.4 * width else 0
        return safe, unsafe
