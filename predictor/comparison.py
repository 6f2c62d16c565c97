"""One learner's result in a comparison of several on the same splits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predictor.evaluation import HeldOut
from predictor.metrics import Scores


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
    """Whether the splits are a bootstrap."""

    @cached_property
    def spreads(self) -> dict[str, Spread]:
        """The spread of each metric that has a value in at least two splits."""
        by_split, spreads = self.held_out.split_scores, {}
        for metric in by_split[0]:
            values = np.array([scores[metric] for scores in by_split if scores[metric] is not None])
            if values.size > 1:
                low, high = np.percentile(values, [2.5, 97.5]).tolist()
                spreads[metric] = Spread(float(values.mean()), float(values.std(ddof=1)), low, high)
        return spreads

    @property
    def scores(self) -> Scores:
        """The mean scores over a bootstrap's resamples, or else the scores of all held-out rows together."""
        if self.resampled:
            means = {metric: spread.mean for metric, spread in self.spreads.items()}
            return dict.fromkeys(self.held_out.scores) | means
        return self.held_out.scores
