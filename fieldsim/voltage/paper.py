"""The epoxy paper's method, as far as it is stated: the 21 features, min–max scaled, to the voltage in kV."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

import predictor
from fieldsim.analysis.features import FEATURES
from predictor.arrays import Floats, Rows
from predictor.contract import Frame, Hyperparameters
from predictor.intervals import half_width
from predictor.scaling import NEGLIGIBLE_RANGE, Scale
from predictor.search_options import OPEN_SEARCH, SearchOptions
from predictor.splits import group_codes, k_fold

PAPER_LEARNER = "paper-gs-svr"
ROWS_AT_ONCE = 200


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
        self.settings_ = dict(self._known or self._searched(inputs, measured, groups))
        if "weights" not in self.settings_:
            weights, intercept = _fitted(self.settings_, inputs, measured).expansion()
            self.settings_ |= {"weights": weights.tolist(), "intercept": intercept}
        self._scale, self._weights = Scale.min_max(inputs, NEGLIGIBLE_RANGE), np.array(self.settings_["weights"])
        self._rows = self._scale.apply(inputs)
        return self

    def _searched(self, inputs: Floats, measured: Floats, groups: ArrayLike | None) -> Hyperparameters:
        codes = group_codes(inputs if groups is None else groups)
        self.search_ = predictor.svr.GridSearchSVR.with_options(self._options).search(inputs, measured, codes)
        settings = self.search_.settings
        return settings | ({"half_width": _half_width(settings, inputs, measured, codes)} if self._calibrate else {})

    def predict(self, X: Frame) -> Floats:
        sums = np.concatenate([kernels @ self._weights for kernels in self._kernels(X)])
        # Fitted in kV, the curve can swing below zero between its rows.
        return np.asarray(np.maximum(sums + self.settings_["intercept"], 0))

    def similarity(self, X: Frame) -> Floats:
        """Return each case's largest kernel value. It is 1 on a training row. At 0 the prediction is the intercept."""
        return np.concatenate([kernels.max(axis=1) for kernels in self._kernels(X)])

    def _kernels(self, X: Frame) -> Iterator[Floats]:
        inputs, gamma = self._scale.apply(_features(X)), 2.0 ** self.settings_["log2_gamma"]
        for block in np.array_split(inputs, 1 + len(inputs) // ROWS_AT_ONCE):
            yield np.exp(-gamma * cdist(block, self._rows, "sqeuclidean"))

    def predict_interval(self, X: Frame) -> tuple[Floats, Floats]:
        centre, half = self.predict(X), self.settings_["half_width"]
        return np.maximum(centre - half, 0), centre + half


def _features(X: Frame) -> Floats:
    return np.column_stack([np.asarray(X[name], float) for name in FEATURES])


def _fitted(settings: Hyperparameters, inputs: Floats, measured: Floats) -> "predictor.svr.GridSearchSVR":
    chosen = {name: settings[name] for name in ("log2_c", "log2_gamma", "epsilon") if name in settings}
    return predictor.svr.GridSearchSVR.at(**chosen).fit(inputs, measured)


def _half_width(settings: Hyperparameters, inputs: Floats, measured: Floats, groups: Rows) -> float:
    residuals = [
        measured[held_out] - _fitted(settings, inputs[rest], measured[rest]).predict(inputs[held_out])
        for rest, held_out in k_fold(groups, 10, seed=1)
    ]
    return half_width(np.concatenate(residuals))
