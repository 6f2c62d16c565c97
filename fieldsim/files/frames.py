"""Reading the rows of a DataFrame in the same form as those of a file."""

import math
from datetime import timedelta
from numbers import Real

import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.grid import Cell, Limits, Rows, tidy
from fieldsim.files.header import refuse_non_data_rows, refuse_repeated


def frame_rows(frame: pd.DataFrame, limits: Limits) -> tuple[dict[int, str], Rows]:
    """Return the column names, with any named index, and the rows, keyed by a unique integer index or else from 0."""
    limits.check("DataFrame", *frame.shape)
    if frame.empty:
        raise InputError("The DataFrame has no rows or no columns.")
    numbered = pd.api.types.is_integer_dtype(frame.index) and frame.index.is_unique
    numbers = frame.index.tolist() if numbered else range(len(frame))
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame])
    names = [" ".join(" ".join(map(str, name if isinstance(name, tuple) else [name])).split()) for name in frame]
    refuse_repeated("DataFrame", names)
    rows = dict(zip(numbers, ([_cell(value) for value in row] for row in frame.to_numpy(object)), strict=True))
    refuse_non_data_rows("DataFrame", list(names), {n: row for n, row in rows.items() if row.count(None) < len(row)})
    return dict(enumerate(names)), rows


def _cell(value: object) -> Cell:
    if pd.isna(value) is True:
        return None
    if isinstance(value, timedelta):
        return value
    if isinstance(value, float | Real) and not isinstance(value, bool) and math.isfinite(value):
        # One missing value turns a column of whole numbers into floats.
        return int(float(value)) if float(value).is_integer() else float(value)
    return tidy(str(value).removesuffix(" 00:00:00"))
