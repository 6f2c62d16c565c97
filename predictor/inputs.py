"""The input columns of a model, and the range of each that it was trained on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from predictor.contract import Frame
from predictor.errors import DataError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Input:
    """An input column: either a number that ranged from `low` to `high` in training, or one of `categories`."""

    name: str
    low: float = 0.0
    high: float = 0.0
    categories: tuple[str, ...] = ()

    @classmethod
    def seen_in(cls, name: str, column: ArrayLike) -> Self:
        values = np.asarray(column)
        if values.dtype.kind in "biuf":
            return cls(name, float(values.min()), float(values.max()))
        return cls(name, categories=tuple(sorted(set(map(_category_key, values)))))

    @property
    def varies(self) -> bool:
        return self.low < self.high or len(self.categories) > 1

    def outside(self, column: pd.Series) -> pd.Series:
        if self.categories:
            return ~category_keys(column).isin(self.categories)
        slack = 1e-9 * max(abs(self.low), abs(self.high))
        return ~column.between(self.low - slack, self.high + slack)

    @property
    def range_text(self) -> str:
        if self.categories:
            return ", ".join(self.categories)
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"


def inputs_of(X: Frame) -> list[Input]:
    return [Input.seen_in(name, X[name]) for name in X]


def category_keys(column: pd.Series) -> pd.Series:
    """Return categories in the form in which they are compared, ignoring case, extra spaces and Unicode forms."""
    return column.map(_category_key)


def _category_key(cell: object) -> str:
    return " ".join(normalize("NFKC", str(cell)).casefold().split())


def select(X: pd.DataFrame, inputs: list[Input]) -> pd.DataFrame:
    """Return the columns of `inputs` in their order. Refuse a missing column or value."""
    if missing := [each.name for each in inputs if each.name not in X.columns]:
        raise DataError(f"The model needs inputs that are not given: {', '.join(missing)}.")
    for each in inputs:
        column = X[each.name]
        numbers = column.dtype.kind in "biuf" and np.isfinite(column).all()
        if column.isna().any() or not (each.categories or numbers):
            kind = "category" if each.categories else "finite number"
            raise DataError(f"The input {each.name!r} needs a {kind} in every row.")
    return X[[each.name for each in inputs]]
