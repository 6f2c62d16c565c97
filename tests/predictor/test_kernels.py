from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

from predictor import gaussian_process, least_squares

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(size=(40, 2)), RNG.uniform(size=(10, 2))
Y = np.sin(4 * X[:, 0]) + X[:, 1] + RNG.normal(0, 0.05, 40)


@pytest.mark.parametrize(
    "kernel", [partial(least_squares.gaussian, gamma=2), partial(least_squares.polynomial, degree=3)]
)
def test_least_squares_svm_solves_its_optimality_conditions(kernel):
    ones = np.ones((40, 1))
    system = np.block([[np.zeros((1, 1)), ones.T], [ones, kernel(X, X) + 0.01 * np.eye(40)]])
    bias, *alpha = np.linalg.solve(system, [0, *Y])
    predicted = least_squares.KernelLeastSquares(kernel, 0.01).fit(X, Y).predict(NEW)
    assert predicted == pytest.approx(kernel(NEW, X) @ alpha + bias, abs=1e-5)


def test_a_subset_of_centres_stays_close_to_the_exact_fit(monkeypatch):
    svm = least_squares.KernelLeastSquares(partial(least_squares.gaussian, gamma=1.0), 0.01)
    exact = svm.fit(X, Y).predict(NEW)
    monkeypatch.setattr(least_squares, "MAX_CENTRES", 25)
    assert svm.fit(X, Y).predict(NEW) == pytest.approx(exact, abs=0.01)
    assert len(svm.centres_) == 25


@pytest.mark.parametrize("block_rows", [7, 100])
def test_gaussian_process_equals_scikit_learns(monkeypatch, block_rows):
    monkeypatch.setattr(least_squares, "_BLOCK_ROWS", block_rows)
    settings = {"smooth": 2.0, "trend": 0.5, "noise": 0.01, "lengths": [0.7, 3], "noise_slopes": [1, -2]}
    noise = 0.01 * np.exp((X - 0.5) @ [1, -2])
    kernel = 2.0 * Matern([0.7, 3], nu=2.5) + 0.5 * DotProduct(1e-9) + 1e6
    reference = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(X - 0.5, Y)
    predicted = gaussian_process.GaussianProcess(settings).fit(X, Y).predict(NEW)
    assert predicted == pytest.approx(reference.predict(NEW - 0.5), abs=1e-4)


def test_likelihood_gradient_matches_finite_differences():
    logs = np.array([0.3, -0.5, -3, 0.2, 1, 0.4, -0.6])
    cost = partial(gaussian_process.negative_log_likelihood, X=X, y=Y)
    assert cost(logs)[1] == pytest.approx(approx_fprime(logs, lambda at: cost(at)[0], 1e-6), abs=1e-3)


def test_copies_of_rows_do_not_pass_for_low_noise():
    once = gaussian_process.tune(X, Y, np.arange(40))
    twice = gaussian_process.tune(np.tile(X, (2, 1)), np.tile(Y, 2), np.arange(80) % 40)
    assert twice["noise"] == pytest.approx(once["noise"])
    assert once["noise"] == pytest.approx(0.05**2, rel=0.6)
