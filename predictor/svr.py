"""GS-SVR: support vector regression with C and γ found by grid search (epoxy paper, section 2.3)."""

import warnings
from typing import Self

import numpy as np
import sklearn
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from predictor.arrays import Floats, Rows
from predictor.errors import DataError
from predictor.grid_search import GridSearch
from predictor.scaling import NEGLIGIBLE_RANGE, Scale
from predictor.search_options import Range, Ranges, SearchOptions
from predictor.splits import group_codes, k_fold, subsample

EPSILON = 0.05
# A larger table is searched on a sample of this many rows, and then fitted whole.
_SEARCH_ROWS = 400
_FINAL_ITERATIONS_PER_ROW = 2000


class GridSearchSVR(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """RBF support vector regression on min–max scaled inputs, tuned by grouped K-fold validation.

    The first four parameters are those of `SearchOptions`, and equal ends of a range fix the value. `start` gives the
    ranges at which an open search begins, by default all that the rows can resolve. After `fit`, `log2_c_` and
    `log2_gamma_` hold the chosen point, and `search_` the `GridSearch`, or None if both values were fixed.
    """

    def __init__(
        self,
        log2_c: Range | None = None,
        log2_gamma: Range | None = None,
        epsilon: float = EPSILON,
        folds: int = 5,
        start: Ranges | None = None,
    ) -> None:
        self.log2_c = log2_c
        self.log2_gamma = log2_gamma
        self.epsilon = epsilon
        self.folds = folds
        self.start = start

    @classmethod
    def with_options(cls, options: SearchOptions, epsilon: float = EPSILON, start: Ranges | None = None) -> Self:
        """Return an estimator with the user's options. `epsilon` applies only if they give none."""
        return cls(*options.ranges, epsilon if options.epsilon is None else options.epsilon, options.folds, start)

    @classmethod
    def at(cls, log2_c: float, log2_gamma: float, epsilon: float = EPSILON) -> Self:
        """Return an estimator with fixed C and γ, which does not search."""
        return cls((log2_c, log2_c), (log2_gamma, log2_gamma), epsilon)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to the rows. The folds keep each group together, or without groups, the rows with equal inputs."""
        inputs, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        target = target.astype(float)
        c, gamma = self.log2_c, self.log2_gamma
        if c and gamma and c[0] == c[1] and gamma[0] == gamma[1]:
            self.search_, self.log2_c_, self.log2_gamma_ = None, float(c[0]), float(gamma[0])
        else:
            self.search_ = self.search(inputs, target, group_codes(inputs if groups is None else groups))
            self.log2_c_, self.log2_gamma_ = self.search_.best
        self.input_scale_ = Scale.min_max(inputs, NEGLIGIBLE_RANGE)
        self.target_scale_ = Scale.standard(target)
        iterations = _FINAL_ITERATIONS_PER_ROW * min(target.size, 500)
        self.svr_ = sklearn.svm.SVR(
            C=2**self.log2_c_, gamma=2**self.log2_gamma_, epsilon=self.epsilon, max_iter=iterations
        )
        with warnings.catch_warnings():
            # The search has skipped the points at which a fit stalls, so reaching the limit here does no harm.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.svr_.fit(self.input_scale_.apply(inputs), self.target_scale_.apply(target))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return self.target_scale_.undo(self.svr_.predict(self.input_scale_.apply(inputs)))

    def expansion(self) -> tuple[Floats, float]:
        """Return the weight of each training row's kernel, and the intercept, both in the target's unit."""
        weights = np.zeros(self.svr_.shape_fit_[0])
        weights[self.svr_.support_] = self.svr_.dual_coef_[0] * self.target_scale_.unit
        return weights, float(self.target_scale_.undo(self.svr_.intercept_[0]))

    def search(self, X: Floats, y: Floats, groups: Rows) -> GridSearch:
        """Return the finished grid search, without the final fit."""
        options = SearchOptions(self.log2_c, self.log2_gamma, self.epsilon, self.folds)
        if groups.size != y.size:
            raise DataError(f"There are {groups.size} group labels for {y.size} rows.")
        rows = subsample(y.size, _SEARCH_ROWS)
        splits = k_fold(groups[rows], self.folds)
        search = GridSearch(X[rows], y[rows], splits, self.epsilon)
        search.run(options.ranges, self.start)
        return search
