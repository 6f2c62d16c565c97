"""A Gaussian process with a linear trend and a Matérn 5/2 kernel that has a length for each input.

Lab scatter is seldom even (it grows with pollution, say), so the logarithm of the noise variance is
linear in the inputs.

It is written out because scikit-learn's keeps an n × n × inputs gradient, takes no prior, and is dense
in the final fit. Inputs are expected on 0..1 and the target standardised.
"""

from functools import cache, partial
from typing import Self

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.linalg.blas import dgemm
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from threadpoolctl import ThreadpoolController

from predictor.arrays import Floats, Rows
from predictor.contract import Hyperparameters
from predictor.least_squares import KernelLeastSquares
from predictor.splits import group_codes, subsample

_SEARCH_ROWS = 600
# Normal priors on the logarithms of the smooth, trend and noise variances, then of every length,
# then on the noise's slope along every input.
# They are wide, and matter only where a few rows would otherwise be interpolated exactly.
_PRIOR_MEANS = (0.0, 0.0, -3.0, 0.7, 0.0)
_PRIOR_DEVIATIONS = (2.0, 2.0, 3.0, 1.5, 0.7)
_PRIOR_REACH = 3.5
# To find the libraries takes as long as to tune a small table.
_thread_pools = cache(ThreadpoolController)


class GaussianProcess:
    """The posterior mean for the settings that `tune` returns."""

    def __init__(self, settings: Hyperparameters) -> None:
        lengths = np.array(settings["lengths"], dtype=float)
        self.covariance = kernel = partial(
            _covariance, smooth=settings["smooth"], trend=settings["trend"], lengths=lengths
        )
        self.mean = KernelLeastSquares(kernel, ridge=settings["noise"])
        self.noise_slopes = np.array(settings["noise_slopes"], dtype=float)

    def fit(self, X: Floats, y: Floats) -> Self:
        X, y = _condition_means(X, y)
        self.mean.fit(X, y, self.scatter(X))
        return self

    def predict(self, X: Floats) -> Floats:
        return self.mean.predict(X)

    def scatter(self, X: Floats) -> Floats:
        """The noise's standard deviation, relative to that in the middle of the inputs' range."""
        return np.asarray(np.exp((X.clip(0, 1) - 0.5) @ self.noise_slopes / 2))


def tune(X: Floats, y: Floats, groups: Rows) -> Hyperparameters:
    """The most probable variances and lengths. Nothing is split, so the groups are not needed."""
    X, y = _condition_means(X, y)
    rows = subsample(y.size, _SEARCH_ROWS)
    mean, deviation = _for_each(_PRIOR_MEANS, X.shape[1]), _for_each(_PRIOR_DEVIATIONS, X.shape[1])

    def cost(logs: Floats) -> tuple[float, Floats]:
        value, gradient = negative_log_likelihood(logs, X[rows], y[rows])
        z = (logs - mean) / deviation
        return value + float(z @ z) / 2, gradient + z / deviation

    bounds = np.column_stack([mean - _PRIOR_REACH * deviation, mean + _PRIOR_REACH * deviation])
    # numpy and scipy each bring a BLAS, whose idle threads would hold up the other's.
    with _thread_pools().limit(limits=1):
        best = minimize(cost, mean, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60, "ftol": 1e-6})
    return _settings(best.x, X.shape[1])


def untuned(inputs: int) -> Hyperparameters:
    """The most probable settings before any row is seen. All inputs matter alike in them."""
    return _settings(_for_each(_PRIOR_MEANS, inputs), inputs)


def _for_each(prior: tuple[float, ...], inputs: int) -> Floats:
    return np.repeat(prior, [1, 1, 1, inputs, inputs])


def _settings(logs: Floats, inputs: int) -> Hyperparameters:
    smooth, trend, noise, *lengths = np.exp(logs[:-inputs]).tolist()
    slopes = logs[-inputs:].tolist()
    return {"smooth": smooth, "trend": trend, "noise": noise, "lengths": lengths, "noise_slopes": slopes}


def negative_log_likelihood(logs: Floats, X: Floats, y: Floats) -> tuple[float, Floats]:
    """Up to a constant, with its gradient by `logs`, which are ordered as the priors are."""
    smooth, trend = np.exp(logs[:2])
    log_lengths, slopes = logs[3:].reshape(2, -1)
    noise = np.exp(logs[2] + (X - 0.5) @ slopes)
    Z = X / np.exp(log_lengths)
    r, centred = cdist(np.sqrt(5) * Z, np.sqrt(5) * Z), X - 0.5
    decay = smooth * np.exp(-r)
    slope = (1 + r) * decay
    matern = slope + r * r / 3 * decay
    # The 1 is the variance of the unknown mean.
    covariance = matern + trend * centred @ centred.T + 1
    covariance[np.diag_indices_from(r)] += noise
    factor = cholesky(covariance.T, overwrite_a=True, check_finite=False)
    alpha, log_root = cho_solve((factor, False), y, check_finite=False), np.log(factor.diagonal()).sum()
    upper = dpotri(factor, overwrite_c=True)[0]
    W = upper + upper.T
    W[np.diag_indices_from(r)] /= 2
    W -= np.outer(alpha, alpha)
    M = W * slope
    by_length = 5 / 3 * (M.sum(axis=1) @ Z**2 - np.sum(Z * (M @ Z), axis=0))
    by_noise = noise * W.diagonal() / 2
    by_variance = np.vdot(W, matern) / 2, trend * np.sum(centred * (W @ centred)) / 2, by_noise.sum()
    return float(y @ alpha / 2 + log_root), np.concatenate([by_variance, by_length, by_noise @ centred])


def _covariance(A: Floats, B: Floats, smooth: float, trend: float, lengths: Floats) -> Floats:
    r = cdist(A * (np.sqrt(5) / lengths), B * (np.sqrt(5) / lengths))
    matern = smooth * (1 + r + r * r / 3) * np.exp(-r)
    # In scipy's BLAS, which the fit uses too: numpy's idle threads would hold that up.
    return np.asarray(dgemm(trend, B - 0.5, A - 0.5, 1.0, matern.T, trans_b=True, overwrite_c=True).T)


def _condition_means(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """One row for each distinct condition: a bootstrap's copies would pass for noise-free repeats."""
    codes = group_codes(X)
    return X[np.unique(codes, return_index=True)[1]], np.bincount(codes, y) / np.bincount(codes)
