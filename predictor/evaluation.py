"""Held-out evaluation: a learner is tuned, calibrated and fitted afresh for each split."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predictor.arrays import Floats, Rows, Split
from predictor.contract import Learner, Progress, silent
from predictor.importance import Names, Sensitivity, correlated_sets, sensitivities, shuffled_errors
from predictor.metrics import Scores, scores
from predictor.splits import group_codes


@dataclass(frozen=True)
class HeldOut:
    """Held-out predictions, with an entry for each time a row was held out: once in K-fold, often in a bootstrap."""

    rows: Rows
    """Each entry's position in the table."""
    split: Rows
    measured: Floats
    predicted: Floats
    low: Floats | None
    high: Floats | None
    alone: dict[str, Sensitivity]
    """The sensitivity to each input when it is shuffled alone."""
    together: list[Sensitivity]
    """The sensitivity to each set of correlated inputs, the largest first. Most sets hold one input."""
    seconds: float
    """The time spent on tuning, fitting and predicting, over all splits."""

    @property
    def scores(self) -> Scores:
        """The scores of all entries together, and the percentage of them that lie inside their interval."""
        result = scores(self.measured, self.predicted)
        if self.low is not None and self.high is not None:
            inside = (self.low <= self.measured) & (self.measured <= self.high)
            result["coverage_percent"] = float(100 * inside.mean())
        return result

    @property
    def importance(self) -> dict[str, float]:
        """For each input, the rise in held-out RMSE when it alone takes the values of other rows."""
        return {name: each.rise for name, each in self.alone.items()}

    @property
    def split_scores(self) -> list[Scores]:
        masks = (self.split == index for index in np.unique(self.split))
        return [scores(self.measured[mask], self.predicted[mask]) for mask in masks]


def evaluate(
    learner: Learner,
    X: pd.DataFrame,
    y: ArrayLike,
    groups: ArrayLike,
    splits: Sequence[Split],
    *,
    intervals: bool = True,
    importance: bool = False,
    progress: Progress = silent,
) -> HeldOut:
    """Return the held-out predictions of all splits. `groups` is passed to each fit for its inner splits."""
    target, codes = np.asarray(y, dtype=float), group_codes(groups)
    predicted, bounds, shuffled = [], [], []
    seconds = 0.0
    correlated = correlated_sets(X) if importance else []
    sets: list[Names] = list(dict.fromkeys([*((name,) for name in X), *correlated]))
    for number, (training, held_out) in enumerate(splits):
        progress(f"split {number + 1} of {len(splits)}")
        start = time.perf_counter()
        estimator = learner(None).fit(X.iloc[training], target[training], codes[training])
        predicted.append(estimator.predict(X.iloc[held_out]))
        seconds += time.perf_counter() - start
        if intervals:
            bounds.append(estimator.predict_interval(X.iloc[held_out]))
        if importance:
            shuffled.append(shuffled_errors(estimator, X, target, held_out, sets, seed=number))

    sizes = [held_out.size for _, held_out in splits]
    rows = np.concatenate([held_out for _, held_out in splits])
    low, high = np.hstack(bounds) if intervals else (None, None)
    found = sensitivities(sets, shuffled, codes) if importance else {}
    alone = {names[0]: each for names, each in found.items() if len(names) == 1}
    together = sorted((found[names] for names in correlated), key=lambda each: -each.rise)
    split = np.repeat(np.arange(len(splits)), sizes)
    return HeldOut(rows, split, target[rows], np.concatenate(predicted), low, high, alone, together, seconds)
