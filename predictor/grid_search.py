"""The grid search for the log₂C and log₂γ that give support vector regression its lowest cross-validated error."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
import sklearn
from scipy.spatial.distance import cdist

from predictor.arrays import Floats, Rows, Split
from predictor.contract import Hyperparameters
from predictor.scaling import NEGLIGIBLE_RANGE, Scale
from predictor.search_options import LIMITS, OPEN_SEARCH, Range, Ranges, SearchOptions
from predictor.splits import k_fold, subsample
from predictor.svr import EPSILON

START: Ranges = ((-5, 17), (-16, 3))
# The search starts with the coarse steps in log₂C and log₂γ, and refines down to the epoxy paper's step of 0.1.
COARSE_STEPS, FINER_STEPS = (4.0, 2.0), (2.0, 1.0, 0.5, 0.2, 0.1)
# A table with more rows than this has a smooth error surface, so its coarse step is 4 along both axes.
FEW_ROWS = 100
# The search keeps widening or moving only while the error falls by at least this share.
LEAST_GAIN = 2e-3
# A fit that needs more iterations than this for each row counts as not converging.
ITERATIONS_PER_ROW = 100
# During the refinement, every fit is allowed at least this many iterations.
FINE_ITERATIONS = 20_000
# A larger table is searched on a sample of this many rows.
_SEARCH_ROWS = 400
# LIBSVM's number for ε-SVR.
_EPSILON_SVR = 3

Point = tuple[float, float]
"""A pair of log₂C and log₂γ."""


class GridSearch:
    """A search on grouped folds. Its errors are RMSEs in the target's unit, and infinite where a fit stalls."""

    def __init__(
        self, X: Floats, y: Floats, groups: Rows, options: SearchOptions = OPEN_SEARCH, start: Ranges | None = None
    ) -> None:
        """Make the search. A range that the options leave open begins at `start`, by default at a wide one."""
        sklearn.svm._libsvm.set_verbosity_wrap(0)
        rows = subsample(y.size, _SEARCH_ROWS)
        X, y, splits = X[rows], y[rows], k_fold(groups[rows], options.folds)
        overall = Scale.standard(y)
        self._epsilon = EPSILON if options.epsilon is None else options.epsilon
        self._folds = [_Fold(X, overall.apply(y), split, self._epsilon) for split in splits]
        self._rows = y.size
        self._unit = float(overall.unit)
        self._errors: dict[Point, float] = {}
        """The error at each point tried. It is also infinite if the first folds already ruled the point out."""
        c, (widest, narrowest) = START
        self._run(options.ranges, start or (c, (widest, max(narrowest, self._narrowest_kernel()))))
        named = zip(("log2_c", "log2_gamma"), self.best, options.ranges, strict=True)
        self.ranges_at_limit = [name for name, at, ends in named if ends and ends[0] < ends[1] and at in ends]
        """The names of the user's ranges on whose edge the best point lies."""

    @property
    def best(self) -> Point:
        """The point with the lowest error. Small C and γ are tried first, so a tie goes to the smoother model."""
        return min(self._errors, key=self._errors.__getitem__)

    @property
    def settings(self) -> Hyperparameters:
        """The best point and ε, as a model stores them."""
        c, gamma = self.best
        return {"log2_c": c, "log2_gamma": gamma, "epsilon": self._epsilon}

    @property
    def tried(self) -> Floats:
        """The log₂C and log₂γ of each point, in the order tried."""
        return np.array(list(self._errors))

    @property
    def least_error(self) -> float:
        return self._unit * self._errors[self.best]

    def _run(self, given: tuple[Range | None, Range | None], start: Ranges) -> None:
        """Search within the `given` ranges. Any other begins at `start`, and widens while its edge is best."""
        limits = [own or each for own, each in zip(given, LIMITS, strict=True)]
        steps = COARSE_STEPS if self._rows <= FEW_ROWS else (max(COARSE_STEPS),) * 2
        axes = [_axis(own or first, step) for own, first, step in zip(given, start, steps, strict=True)]
        self._try(axes)
        while True:
            for axis, at, step, (low, high) in zip(axes, self.best, steps, limits, strict=True):
                if at == axis[0] and at > low:
                    axis.insert(0, max(at - step, low))
                if at == axis[-1] and at < high:
                    axis.append(min(at + step, high))
            if not self._try(axes):
                break
        for fold in self._folds:
            fold.max_iterations = max(fold.max_iterations, FINE_ITERATIONS)
        for step in FINER_STEPS:
            while self._try(_around(at, step, ends) for at, ends in zip(self.best, limits, strict=True)):
                pass

    def _narrowest_kernel(self) -> int:
        """Return the log₂γ whose kernel just reaches from a typical row to its nearest neighbour.

        If the rows lie in tight clusters, the error has a second minimum there, which a local search would miss.
        """
        squares = self._folds[0].within
        nearest = np.where(squares > 0, squares, np.inf).min(axis=1)
        return int(np.clip(-np.log2(np.median(nearest)), *LIMITS[1]))

    def surface(self) -> pd.DataFrame:
        """Return the errors on a regular grid over all that was searched, with a row for each log₂γ."""
        step = 1.0 if self._rows <= FEW_ROWS else max(COARSE_STEPS)
        c, gamma = (_axis((each.min(), each.max()), step) for each in self.tried.T)
        errors = [[self._error((x, y)) for x in c] for y in gamma]
        return self._unit * pd.DataFrame(errors, pd.Index(gamma, name="log2_gamma"), pd.Index(c, name="log2_c"))

    def _try(self, axes: Iterable[list[float]]) -> bool:
        """Try the grid of these values of log₂C and log₂γ. Return whether a point is clearly better than all before."""
        cs, gammas = axes
        least = before = min(self._errors.values(), default=np.inf)
        for point in (point for point in product(cs, gammas) if point not in self._errors):
            self._errors[point] = self._error(point, give_up_above=least)
            least = min(least, self._errors[point])
        return least < (1 - LEAST_GAIN) * before

    def _error(self, point: Point, give_up_above: float = np.inf) -> float:
        total = 0.0
        for fold in self._folds:
            total += fold.squared_error(2 ** point[0], 2 ** point[1])
            if np.isinf(total) or np.sqrt(total / self._rows) > give_up_above:
                return np.inf
        return float(np.sqrt(total / self._rows))


class _Fold:
    """One inner fold, with the work that all grid points share done once."""

    def __init__(self, X: Floats, y: Floats, split: Split, epsilon: float) -> None:
        training, held_out = split
        scaled = Scale.min_max(X[training], NEGLIGIBLE_RANGE).apply(X)
        self.scale = Scale.standard(y[training])
        self.target, self.measured = self.scale.apply(y[training]), y[held_out]
        self.within = cdist(scaled[training], scaled[training], "sqeuclidean")
        self.across = cdist(scaled[held_out], scaled[training], "sqeuclidean")
        self.epsilon, self.max_iterations = epsilon, ITERATIONS_PER_ROW * training.size

    def squared_error(self, c: float, gamma: float) -> float:
        # scikit-learn's SVR calls this too, but on a small table its input checks would take most of the time.
        support, _, _, weights, intercept, _, _, stalled, *_ = sklearn.svm._libsvm.fit(
            np.exp(-gamma * self.within),
            self.target,
            svm_type=_EPSILON_SVR,
            kernel="precomputed",
            C=c,
            epsilon=self.epsilon,
            max_iter=self.max_iterations,
        )
        if stalled:
            return np.inf
        predicted = np.exp(-gamma * self.across[:, support]) @ weights[0] + intercept[0]
        return float(np.sum((self.scale.undo(predicted) - self.measured) ** 2))


def _axis(ends: Range, step: float) -> list[float]:
    """Return values from end to end that are at most `step` apart. The inner ones are rounded to tenths."""
    inner = np.linspace(*ends, 1 + int(np.ceil((ends[1] - ends[0]) / step)))[1:-1].round(1).tolist()
    return sorted({float(ends[0]), *inner, float(ends[1])})


def _around(value: float, step: float, ends: Range) -> list[float]:
    return [min(max(each, ends[0]), ends[1]) for each in (round(value - step, 1), value, round(value + step, 1))]
