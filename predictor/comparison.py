"""Comparing several learners on the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predictor.arrays import Split
from predictor.contract import Learners, Progress, silent
from predictor.evaluation import HeldOut, evaluate
from predictor.metrics import METRICS, Scores


@dataclass(frozen=True)
class Spread:
    """A score's mean and standard deviation over resamples (silicone paper, (8) and (9)), and its central 95 %."""

    mean: float
    std: float
    low: float
    high: float


@dataclass(frozen=True)
class LearnerResult:
    name: str
    held_out: HeldOut
    resampled: bool

    @cached_property
    def spreads(self) -> dict[str, Spread]:
        """The spread of each metric that has a value in at least two splits."""
        by_split, spreads = self.held_out.split_scores, {}
        for metric in METRICS:
            values = np.array([scores[metric] for scores in by_split if scores[metric] is not None])
            if values.size > 1:
                low, high = np.percentile(values, [2.5, 97.5]).tolist()
                spreads[metric] = Spread(float(values.mean()), float(values.std(ddof=1)), low, high)
        return spreads

    @property
    def scores(self) -> Scores:
        """The mean scores over a bootstrap's resamples, or else the scores of all held-out rows together."""
        if self.resampled:
            return {metric: self.spreads[metric].mean if metric in self.spreads else None for metric in METRICS}
        return self.held_out.scores


def compare(
    learners: Learners,
    X: pd.DataFrame,
    y: ArrayLike,
    groups: ArrayLike,
    splits: Sequence[Split],
    *,
    resampled: bool = False,
    progress: Progress = silent,
) -> list[LearnerResult]:
    """Return each learner's held-out result, lowest RMSE first. `resampled` says that the splits are a bootstrap."""

    def report(name: str, step: str) -> None:
        progress(f"{name}, {step}")

    results = []
    for name, learner in learners.items():
        held_out = evaluate(learner, X, y, groups, splits, intervals=False, progress=partial(report, name))
        results.append(LearnerResult(name, held_out, resampled))
    return sorted(results, key=lambda result: result.scores["rmse"] or 0.0)
