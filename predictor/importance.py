"""How much a model relies on each input: the rise in its held-out error when that input is shuffled.

Shuffling only one of two correlated inputs makes rows that were never tested, and the other input stands in for it.
So correlated inputs are also shuffled together, as one set.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from predictor.arrays import Floats, Rows
from predictor.contract import Estimator
from predictor.inputs import inputs_of
from predictor.splits import subsample

# Inputs form a set if the mean of their rank correlations with each other reaches this value.
CORRELATED = 0.7
_ROWS, _RESAMPLES = 300, 400

Names = tuple[str, ...]


@dataclass(frozen=True)
class Sensitivity:
    """The rise in held-out RMSE when some inputs are shuffled together, with its 90 % interval."""

    inputs: Names
    rise: float
    low: float
    high: float


class ShuffledErrors(NamedTuple):
    """The errors of a sample of one split's held-out rows, with and without shuffling."""

    rows: Rows
    weights: Floats
    """The number of held-out rows that each sampled row stands for."""
    squares: Floats
    """The squared errors [version, row]: first without shuffling, and then with each set shuffled."""


def correlated_sets(X: pd.DataFrame) -> list[Names]:
    """Return the names of the inputs that vary, grouped into sets of correlated ones."""
    names = [each.name for each in inputs_of(X) if each.varies]
    if len(names) < 2:
        return [(name,) for name in names]
    blocks = [pd.get_dummies(X[[name]]).rank().to_numpy(float) for name in names]
    starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])
    strength = np.abs(np.corrcoef(np.hstack(blocks), rowvar=False))
    strength = np.maximum.reduceat(np.maximum.reduceat(strength, starts, axis=0), starts, axis=1)
    tree = hierarchy.linkage(squareform((1 - strength).clip(min=0), checks=False), "average")
    labels = hierarchy.fcluster(tree, 1 - CORRELATED, "distance").tolist()
    return [tuple(n for n, own in zip(names, labels, strict=True) if own == label) for label in dict.fromkeys(labels)]


def shuffled_errors(
    estimator: Estimator, X: pd.DataFrame, y: Floats, held_out: Rows, sets: list[Names], seed: int
) -> ShuffledErrors:
    """Return one split's errors. Shuffled values come from the whole table, since a held-out group may not vary."""
    distinct = held_out[subsample(held_out.size, _ROWS, seed)]
    rows = np.tile(distinct, _ROWS // distinct.size)
    donors = np.random.default_rng(seed).integers(len(X), size=rows.size)
    versions = {
        name: X[name].to_numpy()[np.concatenate([rows, *(donors if name in each else rows for each in sets)])]
        for name in X
    }
    predicted = estimator.predict(pd.DataFrame(versions)).reshape(1 + len(sets), -1, distinct.size)
    weights = np.full(distinct.size, held_out.size / distinct.size)
    return ShuffledErrors(distinct, weights, ((predicted - y[distinct]) ** 2).mean(axis=1))


def sensitivities(sets: list[Names], errors: list[ShuffledErrors], groups: Rows) -> dict[Names, Sensitivity]:
    """Return the sensitivity to each set, with an interval from a bootstrap over the held-out groups."""
    rows, weights, squares = (np.concatenate(each, axis=-1) for each in zip(*errors, strict=True))
    codes = np.unique(groups[rows], return_inverse=True)[1]
    count = int(codes.max()) + 1
    copies = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    drawn = np.vstack([np.ones(count), copies])[:, codes] * weights
    intact, *rmse = np.sqrt(squares @ drawn.T / drawn.sum(axis=1))
    return {
        names: Sensitivity(names, float(own[0] - intact[0]), *np.percentile((own - intact)[1:], [5, 95]).tolist())
        for names, own in zip(sets, rmse, strict=True)
    }
