"""Choosing the batch of tests that would reduce a model's uncertainty most.

A Gaussian process says how uncertain the result of every possible test is. The rule takes the test that lowers the sum
of those variances most, counts it as measured, and repeats. A variance does not depend on the test's result.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

from predictor import gaussian_process
from predictor.arrays import Floats
from predictor.contract import Hyperparameters
from predictor.encoding import Encoding
from predictor.scaling import Scale
from predictor.splits import group_codes, subsample

# To bound the cost, larger sets of possible tests and of measurements are subsampled to these sizes.
_REFERENCE_ROWS, _KNOWN_ROWS = 600, 800

Covariance = Callable[[Floats, Floats], Floats]


class Uncertainty:
    """The covariance of the possible tests' results, given the measured rows and the tests chosen so far."""

    def __init__(
        self, covariance: Covariance, noise: Callable[[Floats], Floats], known: Floats, possible: Floats
    ) -> None:
        """Condition on the `known` points. `noise` returns the variance of one measurement at each point."""
        self._covariance = covariance
        self._possible = possible
        self._noise = noise(possible)
        kept = known[subsample(len(known), _KNOWN_ROWS)]
        factor = cholesky(covariance(kept, kept) + np.diag(noise(kept) * len(kept) / len(known)), lower=True)
        self._explained = solve_triangular(factor, covariance(kept, possible), lower=True)
        self._reference = subsample(len(possible), _REFERENCE_ROWS)
        self._with_reference = covariance(possible, possible[self._reference])
        self._with_reference -= self._explained.T @ self._explained[:, self._reference]
        blocks = np.array_split(possible, 1 + len(possible) // 100)
        prior = np.concatenate([covariance(block, block).diagonal() for block in blocks])
        self._variance = prior - np.einsum("kp,kp->p", self._explained, self._explained)
        self._total = self._variance[self._reference].sum()
        self._chosen = np.empty((0, len(possible)))

    def gains(self) -> Floats:
        """Return for each possible test the share of the initial total variance that it would remove."""
        removed = np.einsum("pr,pr->p", self._with_reference, self._with_reference)
        return np.asarray(removed / (self._variance.clip(min=0) + self._noise) / max(self._total, 1e-300))

    def count_as_measured(self, test: int) -> None:
        column = self._covariance(self._possible, self._possible[[test]])[:, 0]
        column -= self._explained[:, test] @ self._explained + self._chosen[:, test] @ self._chosen
        column /= np.sqrt(max(self._variance[test], 0) + self._noise[test])
        self._with_reference -= np.outer(column, column[self._reference])
        self._variance -= column**2
        self._chosen = np.vstack([self._chosen, column])


def of_table(rows: pd.DataFrame, measured: Sequence[Floats], possible: pd.DataFrame) -> list[Uncertainty]:
    """Return the uncertainty of a Gaussian process that is tuned to each target, whatever the model's own learner.

    With few rows, tuning may wrongly ignore an input, so an untuned process is included too. The inputs are scaled
    over both tables, so that a new category or a setting that never varied counts as unknown.
    """
    encoding = Encoding(pd.concat([rows, possible]))
    known, points = encoding.apply(rows), encoding.apply(possible)
    targets = (np.log(each) if (each > 0).all() else each for each in measured)
    tuned = [gaussian_process.tune(known, Scale.standard(y).apply(y), group_codes(known)) for y in targets]
    return [_of_process(each, known, points) for each in [*tuned, gaussian_process.untuned(known.shape[1])]]


def _of_process(settings: Hyperparameters, known: Floats, possible: Floats) -> Uncertainty:
    process = gaussian_process.GaussianProcess(settings)
    # The 1 is the variance of the unknown mean.
    return Uncertainty(
        lambda a, b: process.covariance(a, b) + 1,
        lambda points: settings["noise"] * process.scatter(points) ** 2,
        known,
        possible,
    )


def best_batch(uncertainties: Sequence[Uncertainty], repeats: NDArray[np.bool_], count: int) -> list[int]:
    """Return the positions of the tests, the most useful first. Those that repeat a measured one come last."""
    chosen: list[int] = []
    handicap = np.where(repeats, 2.0 * len(uncertainties), 0.0)
    for _ in range(count):
        best = int(np.argmax(sum(each.gains() for each in uncertainties) - handicap))
        chosen.append(best)
        handicap[best] = np.inf
        for each in uncertainties:
            each.count_as_measured(best)
    return chosen
