"""Turning a table's inputs into the numbers that a learning method sees."""

import numpy as np
import pandas as pd

from predictor.arrays import Floats
from predictor.inputs import Input, category_keys, inputs_of
from predictor.scaling import Scale

# Positive inputs such as salt density act through power laws, so their logarithm is taken. Below this ratio of highest
# to lowest value, the logarithm is nearly a straight line and would change little.
_LOG_RATIO = 3.0
# Trees work in single precision, so an input is kept within this many widths of its training range.
_FARTHEST = 1e30


class Encoding:
    """Scales numbers to 0..1, logarithmically if they cover a wide ratio, and gives each category a 0/1 column."""

    def __init__(self, X: pd.DataFrame) -> None:
        self.inputs = inputs_of(X)
        self.scale = Scale.min_max(self._unscaled(X), negligible_range=1e-9)

    def apply(self, X: pd.DataFrame) -> Floats:
        return self.scale.apply(self._unscaled(X)).clip(-_FARTHEST, _FARTHEST)

    def distance_outside(self, X: pd.DataFrame) -> Floats:
        """Return how far each row lies outside the training range, in widths of that range.

        A new category counts as one width, as does a new value of an input that never varied.
        """
        distances = []
        for each in self.inputs:
            column = X[each.name]
            if each.low == each.high:
                distances.append(each.outside(column).to_numpy(float))
            else:
                values = _log_if_wide(each, column.to_numpy(float))
                low, high = _log_if_wide(each, np.array([each.low, each.high]))
                distances.append(np.abs(values - values.clip(low, high)) / (high - low))
        return np.asarray(np.linalg.norm(distances, axis=0))

    def _unscaled(self, X: pd.DataFrame) -> Floats:
        blocks = [
            category_keys(X[each.name]).to_numpy(object)[:, None] == np.array(each.categories, dtype=object)
            if each.categories
            else _log_if_wide(each, X[each.name].to_numpy(float))
            for each in self.inputs
            if each.varies
        ]
        return np.column_stack(blocks or [np.zeros(len(X))]).astype(float)


def _log_if_wide(each: Input, values: Floats) -> Floats:
    if each.low <= 0 or each.high < _LOG_RATIO * each.low:
        return values
    # Well below the training range the logarithm is continued by its tangent, so that zero has a finite value.
    knee = each.low / 2
    return np.asarray(np.log(np.maximum(values, knee)) + np.minimum(values - knee, 0) / knee)
