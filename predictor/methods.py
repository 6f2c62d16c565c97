"""The learning methods. Each has a function that fits it, and perhaps one that tunes its settings.

All get inputs scaled to 0..1 and a standardised target. scikit-learn's modules load only when they are first used.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
import sklearn

from predictor import gaussian_process, least_squares
from predictor.arrays import Floats, Rows
from predictor.contract import Hyperparameters
from predictor.splits import k_fold
from predictor.svr import SVR

GS_SVR = "gs-svr"
_ANN_BATCH = 200
_ANN_MAX_STEPS = 5000
_POLYNOMIAL_KERNELS = [{"degree": degree} for degree in (2, 3, 4)]
_GAUSSIAN_KERNELS = [{"gamma": 2.0**power} for power in range(-8, 4)]


class Fitted(Protocol):
    def predict(self, X: Floats) -> Floats: ...


def _nothing_to_tune(X: Floats, y: Floats, groups: Rows) -> Hyperparameters:
    return {}


@dataclass(frozen=True)
class Method:
    fit: Callable[[Hyperparameters, Floats, Floats], Fitted]
    tune: Callable[[Floats, Floats, Rows], Hyperparameters] = _nothing_to_tune


def _fit_gaussian_process(settings: Hyperparameters, X: Floats, y: Floats) -> Fitted:
    return gaussian_process.GaussianProcess(settings).fit(X, y)


def _fit_ann(settings: Hyperparameters, X: Floats, y: Floats) -> Any:
    """Fit the silicone paper's network: 10 sigmoid units, gradient descent at rate 0.005, 1,000 epochs."""
    # An epoch of a large table has many steps, so such a table needs fewer epochs.
    epochs = min(1000, _ANN_MAX_STEPS * _ANN_BATCH // y.size)
    network = sklearn.neural_network.MLPRegressor(
        hidden_layer_sizes=(10,),
        activation="logistic",
        solver="sgd",
        batch_size=min(_ANN_BATCH, y.size),
        learning_rate_init=0.005,
        max_iter=epochs,
        n_iter_no_change=epochs,
        shuffle=y.size > _ANN_BATCH,
        random_state=0,
    )
    with warnings.catch_warnings():
        # The epoch count is the paper's stopping rule, not a failure.
        warnings.simplefilter("ignore", sklearn.exceptions.ConvergenceWarning)
        return sklearn.pipeline.make_pipeline(sklearn.preprocessing.StandardScaler(), network).fit(X, y)


def _tune_tree(X: Floats, y: Floats, groups: Rows) -> Hyperparameters:
    splits = k_fold(groups)

    def error(settings: Hyperparameters) -> float:
        return sum(np.sum((_fit_tree(settings, X[a], y[a]).predict(X[b]) - y[b]) ** 2) for a, b in splits)

    return min(({"leaf_rows": rows} for rows in (32, 16, 8, 4, 2, 1)), key=error)


def _fit_tree(settings: Hyperparameters, X: Floats, y: Floats) -> Any:
    """Fit a CART tree by squared error, since the paper's Gini index applies only to classes."""
    return sklearn.tree.DecisionTreeRegressor(min_samples_leaf=settings["leaf_rows"], random_state=0).fit(X, y)


def _fit_boosting(settings: Hyperparameters, X: Floats, y: Floats) -> Any:
    """Fit boosted trees as in the silicone paper's Table 1, which limits a tree by its leaf size alone."""
    return sklearn.ensemble.GradientBoostingRegressor(
        n_estimators=30, min_samples_leaf=8, learning_rate=0.1, max_depth=None, random_state=0
    ).fit(X, y)


def _fit_forest(settings: Hyperparameters, X: Floats, y: Floats) -> Any:
    return sklearn.ensemble.RandomForestRegressor(n_estimators=100, random_state=0).fit(X, y)


def _fit_median(settings: Hyperparameters, X: Floats, y: Floats) -> Any:
    return sklearn.dummy.DummyRegressor(strategy="median").fit(X, y)


METHODS = {
    "gaussian-process": Method(_fit_gaussian_process, gaussian_process.tune),
    GS_SVR: Method(SVR),
    "polynomial-svm": Method(least_squares.fit, partial(least_squares.tune, kernels=_POLYNOMIAL_KERNELS)),
    "gaussian-svm": Method(least_squares.fit, partial(least_squares.tune, kernels=_GAUSSIAN_KERNELS)),
    "ann": Method(_fit_ann),
    "tree": Method(_fit_tree, _tune_tree),
    "boosting": Method(_fit_boosting),
    "random-forest": Method(_fit_forest),
    "baseline": Method(_fit_median),
}
DEFAULT = "gaussian-process"
BASELINE = "baseline"
