"""A Gaussian process with a linear trend and a Matérn 5/2 kernel that has a length for each input.

Lab scatter is seldom even (it grows with pollution, say), so the log of the noise variance is linear in the inputs.
scikit-learn's process is not used, because it keeps an n × n × inputs gradient, takes no prior, and is dense in the
final fit. The inputs must be scaled to 0..1 and the target standardised.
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
# These are normal priors on the log of the Matérn, trend and noise variances, on the log of each length, and on each
# slope of the noise. They are wide, and matter only where a few rows would otherwise be interpolated exactly.
_PRIOR_MEANS = (0.0, 0.0, -3.0, 0.7, 0.0)
_PRIOR_DEVIATIONS = (2.0, 2.0, 3.0, 1.5, 0.7)
_PRIOR_REACH = 3.5
# The controller is cached, because finding the BLAS libraries takes as long as tuning a small table.
_thread_pools = cache(ThreadpoolController)


class GaussianProcess:
    """The posterior mean of a Gaussian process with the settings that `tune` returns."""

    def __init__(self, settings: Hyperparameters) -> None:
        lengths = np.array(settings["lengths"], dtype=float)
        self.covariance = partial(_covariance, smooth=settings["smooth"], trend=settings["trend"], lengths=lengths)
        self.mean = KernelLeastSquares(self.covariance, ridge=settings["noise"])
        self.noise_slopes = np.array(settings["noise_slopes"], dtype=float)

    def fit(self, X: Floats, y: Floats) -> Self:
        X, y = _condition_means(X, y)
        self.mean.fit(X, y, self.scatter(X))
        return self

    def predict(self, X: Floats) -> Floats:
        return self.mean.predict(X)

    def scatter(self, X: Floats) -> Floats:
        """Return the noise's standard deviation at each row, relative to that in the middle of the inputs' range."""
        return np.asarray(np.exp((X.clip(0, 1) - 0.5) @ self.noise_slopes / 2))


def tune(X: Floats, y: Floats, groups: Rows) -> Hyperparameters:
    """Return the most probable (MAP) variances and lengths. No rows are held out, so `groups` is not used."""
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
    """Return the settings at the priors' means, in which all inputs matter equally."""
    return _settings(_for_each(_PRIOR_MEANS, inputs), inputs)


def _for_each(prior: tuple[float, ...], inputs: int) -> Floats:
    return np.repeat(prior, [1, 1, 1, inputs, inputs])


def _settings(logs: Floats, inputs: int) -> Hyperparameters:
    smooth, trend, noise, *lengths = np.exp(logs[:-inputs]).tolist()
    slopes = logs[-inputs:].tolist()
    return {"smooth": smooth, "trend": trend, "noise": noise, "lengths": lengths, "noise_slopes": slopes}


def negative_log_likelihood(logs: Floats, X: Floats, y: Floats) -> tuple[float, Floats]:
    """Return the negative log likelihood, up to a constant, and its gradient. `logs` is ordered like the priors."""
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
    # The product uses scipy's BLAS, as the fit does, because numpy's idle threads would slow the fit.
    return np.asarray(dgemm(trend, B - 0.5, A - 0.5, 1.0, matern.T, trans_b=True, overwrite_c=True).T)


def _condition_means(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return each distinct row of X with its mean target, lest a bootstrap's copies pass for noise-free repeats."""
    codes = group_codes(X)
    return X[np.unique(codes, return_index=True)[1]], np.bincount(codes, y) / np.bincount(codes)
