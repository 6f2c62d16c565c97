"""The epoxy paper's method, as far as it is stated: the 21 features, min–max scaled, to the voltage in kV."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

import predictor
from fieldsim.analysis.features import FEATURES
from predictor.arrays import Floats
from predictor.contract import Frame, Hyperparameters
from predictor.intervals import half_width
from predictor.search_options import OPEN_SEARCH, SearchOptions
from predictor.splits import inner_groups, k_fold
from predictor.svr import SVR, held_out_residuals

PAPER_LEARNER = "paper-gs-svr"


class PaperSVR:
    """The paper's SVR, as a `predictor.contract.Estimator`. The interval is ours, from held-out residuals in kV.

    Its settings hold the weights of the paper's equation (30), so a case that uses it need not load scikit-learn.
    """

    def __init__(
        self, settings: Hyperparameters | None = None, calibrate: bool = True, search: SearchOptions = OPEN_SEARCH
    ) -> None:
        self._known, self._calibrate, self._options = settings, calibrate, search

    def fit(self, X: Frame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        inputs, measured = _features(X), np.asarray(y, dtype=float)
        self._svr = SVR(self._known or self._searched(inputs, measured, groups), inputs, measured)
        self.settings_ = self._svr.settings
        return self

    def _searched(self, inputs: Floats, measured: Floats, groups: ArrayLike | None) -> Hyperparameters:
        codes = inner_groups(inputs, groups)
        self.search_ = predictor.grid_search.GridSearch(inputs, measured, codes, self._options)
        settings = self.search_.settings
        if self._calibrate:
            folds = k_fold(codes, 10, seed=1)
            settings["half_width"] = half_width(held_out_residuals(settings, inputs, measured, folds))
        return settings

    def predict(self, X: Frame) -> Floats:
        # Fitted in kV, the curve can swing below zero between its rows.
        return np.maximum(self._svr.predict(_features(X)), 0)

    def similarity(self, X: Frame) -> Floats:
        return self._svr.similarity(_features(X))

    def predict_interval(self, X: Frame) -> tuple[Floats, Floats]:
        centre, half = self.predict(X), self.settings_["half_width"]
        return np.maximum(centre - half, 0), centre + half


def _features(X: Frame) -> Floats:
    return np.column_stack([np.asarray(X[name], float) for name in FEATURES])
