"""Writing CSV in which no text can be taken for a spreadsheet formula."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fieldsim.files.numbers import readings

if TYPE_CHECKING:
    import pandas as pd


def csv_text(frame: pd.DataFrame, digits: int | None = None) -> str:
    """Return the frame as CSV, without its index. Text that would start a formula gets a leading apostrophe."""
    safe = frame.rename(columns=_escaped)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufcM":
            safe.isetitem(at, np.fromiter(map(_escaped, frame.iloc[:, at]), object))
    return str(safe.to_csv(index=False, lineterminator="\n", float_format=digits and f"%.{digits}g"))


def columns_text(columns: Mapping[str, NDArray[Any]]) -> str:
    """Return complete columns as CSV like `csv_text`, but without loading pandas."""
    text = io.StringIO()
    cells = (each.tolist() if each.dtype.kind == "f" else map(_escaped, each.tolist()) for each in columns.values())
    csv.writer(text, lineterminator="\n").writerows([map(_escaped, columns), *zip(*cells, strict=True)])
    return text.getvalue()


def _escaped(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # A bare carriage return is not quoted by every Python, and would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    formula = text.startswith("\t") or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if formula and not readings(text) else text
