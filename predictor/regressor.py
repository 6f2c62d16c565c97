"""A wrapper that makes any learning method an estimator on a table, with a calibrated prediction interval."""

from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predictor.arrays import Floats, Rows
from predictor.contract import Frame, Hyperparameters, Learner
from predictor.encoding import Encoding
from predictor.grid_search import GridSearch
from predictor.intervals import half_width
from predictor.methods import DEFAULT, GS_SVR, METHODS
from predictor.scaling import Scale
from predictor.search_options import OPEN_SEARCH, SearchOptions
from predictor.splits import inner_groups, k_fold

# The residuals of this many groups fix the coverage to about 1.5 percentage points, so further folds are skipped.
_ENOUGH_GROUPS = 400
_MAX_LOG = 300.0


class TableRegressor:
    """An estimator (see `contract.Estimator`) that applies one of `METHODS` to a table of numbers and categories.

    A positive target is learned as its logarithm, so its errors are relative and its interval stays
    positive. The interval comes from inner folds, in each of which the method is tuned afresh.
    `calibrate=False` saves that work where only point predictions are wanted.
    """

    def __init__(
        self,
        settings: Hyperparameters | None = None,
        method: str = DEFAULT,
        calibrate: bool = True,
        search: SearchOptions = OPEN_SEARCH,
    ) -> None:
        self.settings = settings
        self.method = method
        self.calibrate = calibrate
        self.search = search

    def fit(self, X: Frame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to the rows. Inner folds keep each group together, or without groups, the rows with equal inputs."""
        X, target = pd.DataFrame(X), np.asarray(y, dtype=float)
        self.logarithmic_ = bool(np.all(target > 0))
        return self._fit(X, np.log(target) if self.logarithmic_ else target, groups)

    def predict(self, X: Frame) -> Floats:
        return self._in_target_unit(self._raw_prediction(pd.DataFrame(X)))

    def predict_interval(self, X: Frame) -> tuple[Floats, Floats]:
        """Return the ends of the 90 % interval, which widens outside the training range.

        No residual gives the error there, so it widens by the target's whole range for each width of the inputs' range.
        """
        X = pd.DataFrame(X)
        centre = self._raw_prediction(X)
        half = self.settings_["half_width"] * self._scatter(X)
        half += self.target_range_ * self.encoding_.distance_outside(X)
        return self._in_target_unit(centre - half), self._in_target_unit(centre + half)

    def _fit(self, X: pd.DataFrame, y: Floats, groups: ArrayLike | None) -> Self:
        method = METHODS[self.method]
        self.encoding_ = Encoding(X)
        self.scale_ = Scale.standard(y)
        self.target_range_ = np.ptp(y)
        inputs, target = self.encoding_.apply(X), self.scale_.apply(y)
        if self.settings is None:
            codes = inner_groups(inputs, groups)
            if self.method == GS_SVR:
                # The search standardises the target by itself, so that its errors are in the target's unit.
                self.search_ = GridSearch(inputs, y, codes, self.search)
                self.settings_ = self.search_.settings
            else:
                self.settings_ = method.tune(inputs, target, codes)
            if self.calibrate:
                self.settings_["half_width"] = half_width(self._held_out_residuals(X, y, codes))
        else:
            self.settings_ = dict(self.settings)
        self.fitted_ = method.fit(self.settings_, inputs, target)
        return self

    def _held_out_residuals(self, X: pd.DataFrame, y: Floats, groups: Rows) -> Floats:
        residuals, seen = [], 0
        for training, held_out in k_fold(groups, seed=1):
            inner = TableRegressor(method=self.method, calibrate=False, search=self.search)
            inner._fit(X.iloc[training], y[training], groups[training])
            rows = X.iloc[held_out]
            residuals.append((y[held_out] - inner._raw_prediction(rows)) / inner._scatter(rows))
            seen += np.unique(groups[held_out]).size
            if seen >= _ENOUGH_GROUPS:
                break
        return np.concatenate(residuals)

    def _raw_prediction(self, X: pd.DataFrame) -> Floats:
        return self.scale_.undo(self.fitted_.predict(self.encoding_.apply(X)))

    def _scatter(self, X: pd.DataFrame) -> Floats:
        """Return each row's relative noise, which is 1 unless the method models it."""
        if hasattr(self.fitted_, "scatter"):
            return np.asarray(self.fitted_.scatter(self.encoding_.apply(X)))
        return np.ones(len(X))

    def _in_target_unit(self, learned: Floats) -> Floats:
        return np.exp(learned.clip(-_MAX_LOG, _MAX_LOG)) if self.logarithmic_ else learned


def table_learners(calibrate: bool = True, search: SearchOptions = OPEN_SEARCH) -> dict[str, Learner]:
    """Return a learner for each method, by name."""
    return {name: partial(TableRegressor, method=name, calibrate=calibrate, search=search) for name in METHODS}
