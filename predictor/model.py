"""A trained model: an estimator for each target, with its training rows and held-out scores."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from predictor.arrays import Floats, Rows
from predictor.contract import Estimator, Frame
from predictor.errors import DataError
from predictor.inputs import Input, inputs_of, select
from predictor.metrics import Scores

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Target:
    measured: Floats
    estimator: Estimator
    held_out: Scores


@dataclass(frozen=True)
class Prediction:
    predicted: Floats
    low: Floats
    high: Floats
    outside: list[list[str]]
    """For each row, the inputs that lie outside the training range."""


@dataclass(frozen=True, eq=False)
class Model:
    learner: str
    columns: Frame
    """The inputs of the training rows."""
    groups: Rows
    targets: dict[str, Target]
    validation: str
    """How the held-out scores were obtained, in words."""
    context: dict[str, Any] = field(default_factory=dict)
    """Any JSON that the caller wants kept with the model."""

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The inputs of the training rows as a DataFrame."""
        import pandas as pd  # imported late, so that running a single case does not load it

        return pd.DataFrame(self.columns)

    @cached_property
    def inputs(self) -> list[Input]:
        return inputs_of(self.columns)

    def predict(self, X: pd.DataFrame, target: str | None = None) -> Prediction:
        """Return the predictions for X, whose columns are matched by name. A sole `target` may be left out."""
        if target is None and len(self.targets) == 1:
            (target,) = self.targets
        if target not in self.targets:
            raise DataError(f"Choose one of the model's targets: {', '.join(self.targets)}.")
        X, estimator = select(X, self.inputs), self.targets[target].estimator
        flags = np.column_stack([each.outside(X[each.name]) for each in self.inputs])
        names = X.columns.to_numpy()
        outside = [names[row].tolist() for row in flags]
        return Prediction(estimator.predict(X), *estimator.predict_interval(X), outside)
