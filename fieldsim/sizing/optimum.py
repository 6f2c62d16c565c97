"""Finding the least value of an objective at which all margins reach a target, in few and noisy trials.

A trial is slow, so the margins are interpolated between the trials by radial basis functions. SciPy's differential
evolution finds the best point of that surrogate within a trust region, and that point is tried next. Where it promises
no gain, the neighbours of the best trial are tried, and the region shrinks.
"""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from fieldsim.sizing.search import Margins, Point, SearchRange, least
from geometries.arrays import Floats

# The first sampling makes this many runs for each key, and tries at most this many points to find buildable parts.
FIRST_RUNS, FIRST_POINTS = 4, 512
# The trust region's half width, as a share of each range, at first and at the end.
FIRST_RADIUS, LAST_RADIUS = 0.5, 0.015
# A point is worth a run if it promises this share of the objective, or of its spread over the ranges if that is less.
LEAST_GAIN = 5e-4
# The surrogate aims this share above the target, since a new mesh shifts a margin by about that much.
ALLOWANCE = 0.001
# Among points with the same objective, more margin is preferred by this weight.
MARGIN_WEIGHT = 2e-3
# Values are rounded this many times as finely as in the search for one key.
FINER = 3.0


def most_runs(keys: int) -> int:
    return 20 + 20 * keys


class Optimiser:
    """Minimises an objective. A point holds the keys' values, and a place is that point scaled to the unit cube."""

    def __init__(
        self,
        margins_at: Callable[[Point], Margins],
        objective: Callable[[Point], float],
        ranges: Sequence[SearchRange],
        target: float,
    ) -> None:
        """The objective may be NaN where a point gives no part."""
        self._margins_at, self._objective, self._ranges, self._target = margins_at, objective, ranges, target
        self._trials: dict[Point, Margins] = {}
        self._places = qmc.Sobol(len(ranges), rng=0).random(FIRST_POINTS)
        values = np.array([objective(self._point(place)) for place in self._places[:64]])
        self._spread = float(np.ptp(values[np.isfinite(values)])) if np.isfinite(values).any() else 1.0

    def best(self) -> Point:
        """Return the passing trial with the least objective or, if none passes, the one that comes closest."""
        keys, radius = len(self._ranges), FIRST_RADIUS
        for place in np.vstack([np.full(keys, 0.5), np.ones(keys), self._places]):
            self._try(self._point(place))
            if self._runs > FIRST_RUNS * keys:
                break
        misses = 0.0
        while 0 < self._runs < most_runs(keys) and len(self._trials) < 2 * FIRST_POINTS and radius >= LAST_RADIUS:
            before = self._best_trial
            if promising := self._proposal(radius, misses):
                self._try(promising)
                # A point that gives no part costs no run, so many of those may be tried.
                misses = 0 if self._best_trial != before else misses + (1 if self._trials[promising] else 0.1)
            if not promising or misses > 3:
                for point in islice(self._neighbours(radius / 2), max(most_runs(keys) - self._runs, 0)):
                    self._try(point)
                radius, misses = radius / 3, 0
        return self._best_trial

    @property
    def _runs(self) -> int:
        return sum(map(bool, self._trials.values()))

    @property
    def _best_trial(self) -> Point:
        def rank(point: Point) -> tuple[float, ...]:
            margin = least(self._trials[point])
            return (0, self._objective(point), -margin) if margin >= self._target else (1, -margin)

        return min(self._trials, key=rank)

    def _try(self, point: Point) -> None:
        if point not in self._trials:
            self._trials[point] = self._margins_at(point)

    def _point(self, place: Floats) -> Point:
        return tuple(each.rounded(each.at(share), FINER) for each, share in zip(self._ranges, place, strict=True))

    def _place(self, point: Point) -> Floats:
        return np.array([limits.share_of(value) for limits, value in zip(self._ranges, point, strict=True)])

    def _reach(self, radius: float) -> Floats:
        """Return the trust region's half width for each key. For a whole number it includes the next value."""
        pairs = zip(self._ranges, self._best_trial, strict=True)
        return np.array([max(radius, each.whole * (each.share_of(x + 1.01) - each.share_of(x))) for each, x in pairs])

    def _neighbours(self, radius: float) -> list[Point]:
        """Return a step along each key, towards the side that has more room."""
        centre = self._place(self._best_trial)
        steps = np.diag(self._reach(radius) * np.where(centre > 0.5, -1, 1))
        return [self._point(place) for place in (centre + steps).clip(0, 1)]

    def _proposal(self, radius: float, misses: float) -> Point | None:
        """Return the surrogate's best point near the best trial, or None if it promises no gain."""
        best_trial = self._best_trial
        runs = {point: margins for point, margins in self._trials.items() if margins}
        names = list(dict.fromkeys(name for margins in runs.values() for name in margins))
        # A check that does not apply to a part counts as well met.
        table = np.array([[each.get(name, np.inf) for name in names] for each in runs.values()]) / self._target
        margins = _surrogate(np.array([*map(self._place, runs)]), np.log(table.clip(1e-3, 30)))
        is_part = np.array([1.0 if each else -1.0 for each in self._trials.values()])
        built = RBFInterpolator([*map(self._place, self._trials)], is_part, kernel="linear")
        has_passed, allowance = least(runs[best_trial]) >= self._target, ALLOWANCE * (1 + int(misses) ** 2)

        to_beat = self._objective(best_trial)
        scale = min(self._spread, max(abs(to_beat), self._spread / 100)) or 1.0

        def cost(columns: Floats) -> Floats:
            """Any point that is expected to pass costs less than any that is not."""
            places = np.column_stack([each.snapped(shares) for each, shares in zip(self._ranges, columns, strict=True)])
            points = np.column_stack([each.at(shares) for each, shares in zip(self._ranges, places.T, strict=True)])
            spare = np.minimum(margins(places).min(axis=1) - allowance, 10 * built(places))
            found = 1e3 - spare
            for row in np.flatnonzero(spare >= 0):
                gain = (self._objective(tuple(points[row])) - to_beat) / scale
                found[row] = gain - MARGIN_WEIGHT * min(spare[row], 0.1) if np.isfinite(gain) else 2e3
            return np.asarray(found)

        centre, reach = self._place(best_trial), self._reach(radius)
        box = np.column_stack([centre - reach, centre + reach]).clip(0, 1)
        found = differential_evolution(
            cost,
            box,
            maxiter=60,
            tol=0,
            atol=LEAST_GAIN / 10,
            rng=len(self._trials),
            polish=False,
            updating="deferred",
            vectorized=True,
        )
        closer = 1e3 - found.fun + allowance - np.log(least(runs[best_trial]) / self._target)
        is_promising = found.fun < -LEAST_GAIN if has_passed else closer > ALLOWANCE
        return point if is_promising and (point := self._point(found.x)) not in self._trials else None


def _surrogate(places: Floats, values: Floats) -> Callable[[Floats], Floats]:
    """Return an interpolant. It has a linear trend, unless the places lie in one plane and cannot fix a trend."""
    if np.linalg.matrix_rank(places - places[0]) < places.shape[1]:
        return RBFInterpolator(places, values, kernel="linear")  # type: ignore[no-any-return]
    return RBFInterpolator(places, values, kernel="cubic", smoothing=1e-6)  # type: ignore[no-any-return]
