"""Kernel least squares with a free bias: the silicone paper's SVM (its equations 14 to 16)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, eigh, solve_triangular
from scipy.linalg.blas import dgemv, dsyrk
from scipy.spatial.distance import cdist

from predictor.arrays import Floats, Rows
from predictor.contract import Hyperparameters
from predictor.splits import k_fold, subsample

Kernel = Callable[[Floats, Floats], Floats]

MAX_CENTRES = 2000
_BLOCK_ROWS = 2000
_SEARCH_ROWS = 400
_RIDGES = 10.0 ** np.arange(2, -6.5, -0.5)


@dataclass
class KernelLeastSquares:
    """A regressor that minimises ridge·‖w‖² + Σe² for y = wᵀΦ(x) + b + e. The paper's γ is 1/ridge.

    Up to `MAX_CENTRES` rows this is the exact solution. Beyond, every row still counts in the error,
    but w is spanned by that many rows only (Nyström), so time grows linearly with the table.
    """

    kernel: Kernel
    ridge: float

    def fit(self, X: Floats, y: Floats, scatter: Floats | None = None) -> Self:
        """Fit to the rows, with each row's error divided by its `scatter`."""
        scatter = np.ones(y.size) if scatter is None else scatter
        self.centres_ = X[subsample(len(X), MAX_CENTRES)]
        gram = np.vstack(list(self._against_centres(self.centres_)))
        # Repeated rows and polynomial kernels make the matrix singular.
        root = cholesky(gram + 1e-10 * gram.diagonal().max() * np.eye(len(gram)), lower=True)
        # The normal equations are summed over blocks. Centring on a guess of the features' mean avoids cancellation.
        share = scatter**-2 / np.sum(scatter**-2)
        normal = np.zeros_like(gram, order="F")
        centre = root.mean(axis=0)
        target = y - y @ share
        offset, right = np.zeros((2, len(gram)))
        for rows in np.array_split(np.arange(y.size), 1 + y.size // _BLOCK_ROWS):
            features = np.vstack(list(self._against_centres(X[rows]))).T
            features = solve_triangular(root, features, lower=True, overwrite_b=True, check_finite=False)
            features -= centre[:, None]
            features /= scatter[rows]
            offset += dgemv(1.0, features, share[rows] * scatter[rows])
            right += dgemv(1.0, features, target[rows] / scatter[rows])
            dsyrk(1.0, features, 1.0, normal, overwrite_c=True)
        normal -= np.sum(scatter**-2) * np.outer(offset, offset)
        normal[np.diag_indices_from(normal)] += self.ridge
        weights = cho_solve(cho_factor(normal, overwrite_a=True), right)
        self.coefficients_ = solve_triangular(root.T, weights)
        self.bias_ = y @ share - (centre + offset) @ weights
        return self

    def predict(self, X: Floats) -> Floats:
        values = np.concatenate([block @ self.coefficients_ for block in self._against_centres(X)])
        return np.asarray(values + self.bias_)

    def _against_centres(self, X: Floats) -> Iterator[Floats]:
        """Yield the kernel matrix in blocks of rows, since computing it takes several times its size in memory."""
        return (self.kernel(block, self.centres_) for block in np.array_split(X, 1 + len(X) // 40))


def polynomial(A: Floats, B: Floats, degree: int) -> Floats:
    """Return the polynomial kernel of inputs that are scaled to 0..1. It is centred on the middle of that range."""
    return np.asarray((1 + (2 * A - 1) @ (2 * B - 1).T / A.shape[1]) ** degree)


def gaussian(A: Floats, B: Floats, gamma: float) -> Floats:
    return np.asarray(np.exp(-gamma * cdist(A, B, "sqeuclidean")))


def fit(settings: Hyperparameters, X: Floats, y: Floats) -> KernelLeastSquares:
    return KernelLeastSquares(_kernel(settings), settings["ridge"]).fit(X, y)


def tune(X: Floats, y: Floats, groups: Rows, kernels: list[Hyperparameters]) -> Hyperparameters:
    """Return the kernel and ridge with the lowest grouped 5-fold error. One decomposition serves all ridges."""
    rows = subsample(y.size, _SEARCH_ROWS)
    X, y, splits = X[rows], y[rows], k_fold(groups[rows])
    errors = np.zeros((len(kernels), _RIDGES.size))
    for error, settings in zip(errors, kernels, strict=True):
        gram = _kernel(settings)(X, X)
        for training, held_out in splits:
            # Centring the kernel on the training rows accounts for the free bias.
            centred = gram[:, training] - gram[np.ix_(training, training)].mean(axis=0)
            centred -= centred.mean(axis=1, keepdims=True)
            spectrum, basis = eigh(centred[training], driver="evd")
            mean = y[training].mean()
            dual = basis @ ((basis.T @ (y[training] - mean))[:, None] / (spectrum[:, None] + _RIDGES))
            error += np.sum((centred[held_out] @ dual + mean - y[held_out, None]) ** 2, axis=0)
    kernel, ridge = np.unravel_index(errors.argmin(), errors.shape)
    return kernels[kernel] | {"ridge": float(_RIDGES[ridge])}


def _kernel(settings: Hyperparameters) -> Kernel:
    if "degree" in settings:
        return partial(polynomial, degree=settings["degree"])
    return partial(gaussian, gamma=settings["gamma"])
