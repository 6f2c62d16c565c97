"""Support vector regression with a Gaussian kernel (epoxy paper, section 2.3). grid_search.py finds its C and γ."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from predictor.arrays import Floats, Split
from predictor.contract import Hyperparameters
from predictor.scaling import NEGLIGIBLE_RANGE, Scale

EPSILON = 0.05
_ITERATIONS_PER_ROW = 2000
_ROWS_AT_ONCE = 200


class SVR:
    """The paper's equation (30), fitted to min–max scaled inputs with the given `log2_c`, `log2_gamma` and `epsilon`.

    Its own `settings` add the `weights` of the rows and the `intercept`. Given those, it need not load scikit-learn.
    """

    def __init__(self, settings: Hyperparameters, X: Floats, y: Floats) -> None:
        self._scale, self._gamma = Scale.min_max(X, NEGLIGIBLE_RANGE), 2.0 ** settings["log2_gamma"]
        self._rows = self._scale.apply(X)
        self.settings = settings if "weights" in settings else settings | self._solved(settings, y)

    def predict(self, X: Floats) -> Floats:
        weights = np.array(self.settings["weights"])
        return np.concatenate([kernels @ weights + self.settings["intercept"] for kernels in self._kernels(X)])

    def similarity(self, X: Floats) -> Floats:
        """Return each row's largest kernel value. It is 1 on a training row. At 0 the prediction is the intercept."""
        return np.concatenate([kernels.max(axis=1) for kernels in self._kernels(X)])

    def _kernels(self, X: Floats) -> Iterator[Floats]:
        for block in np.array_split(self._scale.apply(X), 1 + len(X) // _ROWS_AT_ONCE):
            yield np.exp(-self._gamma * cdist(block, self._rows, "sqeuclidean"))

    def _solved(self, settings: Hyperparameters, y: Floats) -> Hyperparameters:
        """Return the weight of each training row's kernel, and the intercept, both in the target's unit."""
        from sklearn import exceptions, svm

        scale, iterations = Scale.standard(y), _ITERATIONS_PER_ROW * min(y.size, 500)
        epsilon = settings.get("epsilon", EPSILON)
        solver = svm.SVR(C=2.0 ** settings["log2_c"], gamma=self._gamma, epsilon=epsilon, max_iter=iterations)
        with warnings.catch_warnings():
            # The search has skipped the points at which a fit stalls, so reaching the limit here does no harm.
            warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
            solver.fit(self._rows, scale.apply(y))
        weights = np.zeros(y.size)
        weights[solver.support_] = solver.dual_coef_[0] * scale.unit
        return {"weights": weights.tolist(), "intercept": float(scale.undo(solver.intercept_[0]))}


def held_out_residuals(settings: Hyperparameters, X: Floats, y: Floats, folds: list[Split]) -> Floats:
    """Return each row's residual from a fit to the other folds."""
    residuals = np.empty(y.size)
    for training, held_out in folds:
        residuals[held_out] = y[held_out] - SVR(settings, X[training], y[training]).predict(X[held_out])
    return residuals
