"""Reading tables as people save them. The header is found, and every cell can be traced to its row."""

import difflib
import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.delimited import read_delimited
from fieldsim.files.durations import clock_reading, in_unit_of
from fieldsim.files.frames import frame_rows
from fieldsim.files.grid import UNSAVED, Cell, Grid, Limits, Rows
from fieldsim.files.header import names_and_body
from fieldsim.files.names import matching, without_unit
from fieldsim.files.numbers import decimal_marks, readings
from fieldsim.files.workbook import read_workbook

USUAL_LIMITS = Limits()
# Programs and people write these texts for a missing number.
MISSING = re.compile(r"nan|n\.?a\.?|#?n/a|#nv|null|none|missing|\?|[-–—]+", re.IGNORECASE)

TableSource: TypeAlias = Path | str | pd.DataFrame


@dataclass(frozen=True)
class Table:
    """A table whose frames and series are indexed by the file's own row numbers."""

    source: str
    cells: pd.DataFrame
    """The cells as written, without surrounding spaces. An empty cell is None."""
    delimiter: str | None = None
    hidden: tuple[str, ...] = ()
    """Columns that the spreadsheet does not show."""

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def where(self, row: int, column: str) -> str:
        """Return the place of one cell, for the start of a message."""
        return f"{self.source}, row {row}, column {column!r}"

    def find(self, name: str) -> str:
        """Return the column that `name` means, whatever its letter case, spacing or unit in brackets."""
        found = matching(name, self.columns)
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{self.source}: {name!r} could be {listed(found)}. Give the whole name.")
        near = difflib.get_close_matches(name, self.columns, n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"Its columns are {listed(self.columns)}."
        raise InputError(f"{self.source} has no column {name!r}. {hint}")

    def written(self, column: str) -> pd.Series:
        """Return a column's cells as written. Refuse a formula that has no saved value."""
        cells = self.cells[column]
        if (unsaved := cells == UNSAVED).any():
            raise InputError(
                f"{self.where(unsaved.idxmax(), column)} is a formula with no saved value. "
                "Open the workbook in a spreadsheet and save it, or paste the values."
            )
        return cells

    def values(self, column: str) -> pd.Series:
        """Return each cell as an int or float if it is a number, else as its text, or None if it is empty.

        A number may repeat the unit that its header has in brackets.
        """
        cells = self.written(column)
        if unit := column.removeprefix(without_unit(column)).strip(" ()[]"):
            bare = cells.map(lambda cell: cell.removesuffix(unit).rstrip() if isinstance(cell, str) else cell)
            cells = cells.mask([isinstance(cell, str) and bool(readings(cell)) for cell in bare], bare)
        marks = self._marks_of(cells)
        meanings: dict[Cell, Cell] = {}
        for row, cell in cells.items():
            if cell not in meanings:
                meanings[cell] = self._read(cell, marks, row, column) if isinstance(cell, str) else cell
        return pd.Series([meanings[cell] for cell in cells], index=cells.index, name=column, dtype=object)

    def numbers(self, column: str, gaps: bool = False) -> pd.Series:
        """Return the column as floats. Text is refused, and so is a missing value unless `gaps` is true."""
        values = self.values(column)
        if gaps:
            values = values.mask([isinstance(value, str) and bool(MISSING.fullmatch(value)) for value in values])
        for row, value in values.items():
            if value is None and not gaps:
                raise InputError(f"{self.where(row, column)} is empty. Fill it in or delete the row.")
            if isinstance(value, str):
                raise InputError(
                    f"{self.where(row, column)}: {value!r} is not a number. "
                    "Correct it or delete the row; a unit belongs in the header."
                )
        return values.astype(float)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return decimal_marks(self.cells.to_numpy().ravel())

    def _marks_of(self, cells: pd.Series) -> dict[str, str]:
        """Map the mark in a text such as 1.250 or 1,250 to the decimal mark to read it with, where that is certain."""
        own = decimal_marks(cells)
        marks = own or self._decimal_marks
        if not marks:
            # Semicolons hint at a locale where 1.250 is over a thousand.
            return {} if self.delimiter == ";" else {".": "."}
        if len(marks) > 1:
            return {}
        (mark,) = marks
        other = "," if mark == "." else "."
        # In a column of 1.3 and 1.45, a 1,250 could be a typing error just as well as a thousand times more.
        shown = any(isinstance(cell, str) and mark in cell and other in cell for cell in cells)
        grouped = shown or not (own or self.delimiter == mark)
        return {mark: mark, other: mark} if grouped else {mark: mark}

    def _read(self, text: str, marks: dict[str, str], row: int, column: str) -> Cell:
        if (duration := clock_reading(column, text)) is not None:
            return in_unit_of(column, duration)
        meanings = readings(text)
        if len(set(meanings.values())) > 1:
            mark = marks.get("." if "." in text else ",")
            if mark is None:
                low, high = sorted(meanings.values())
                raise InputError(
                    f"{self.where(row, column)}: {text!r} could be {low:g} or {high:g}. "
                    "Write it with four decimals or with no thousands mark, or save it as a number in an .xlsx file."
                )
            meanings = {mark: meanings[mark]}
        number = next(iter(meanings.values()), math.nan)
        if not math.isfinite(number):
            return text
        return int(number) if text.lstrip("+-").isdecimal() else number


def read_table(source: TableSource, sheet: str | None = None, limits: Limits = USUAL_LIMITS) -> Table:
    """Read a text file, a workbook or a DataFrame. Only titles, comments, empty rows and the like are skipped."""
    if isinstance(source, pd.DataFrame):
        if sheet is not None:
            raise InputError(f"A DataFrame has no sheet {sheet!r}.")
        return Table("DataFrame", _cells(*frame_rows(source, limits)))
    grid = read_grid(source, sheet, limits)
    return table_of(grid, *names_and_body(grid))


def table_of(grid: Grid, names: dict[int, str], body: Rows) -> Table:
    """Return the table of the given rows of a grid, with only the columns that have names."""
    hidden = tuple(name for at, name in names.items() if at in grid.hidden_columns)
    return Table(grid.source, _cells(names, body), grid.delimiter, hidden)


def read_grid(source: Path | str, sheet: str | None, limits: Limits) -> Grid:
    """Return a file's non-empty rows, for a reader that knows more about the header than `read_table` does."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A table is a file's path or a pandas DataFrame, not a {type(source).__name__}.")
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > limits.megabytes * 1e6:
        raise InputError(f"{path} is larger than the limit of {limits.megabytes} MB for a table.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return read_workbook(path, sheet, limits)
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: {path.suffix} files cannot be read. Save it as .xlsx or CSV.")
    if sheet is not None:
        raise InputError(f"{path} is not an .xlsx workbook, so it has no sheet {sheet!r}.")
    return read_delimited(path, limits)


def _cells(names: dict[int, str], body: Rows) -> pd.DataFrame:
    width = max(names) + 1
    cells = np.array([(row + [None] * width)[:width] for row in body.values()], dtype=object)[:, list(names)]
    for column, name in zip(cells.T, names.values(), strict=True):
        if any(issubclass(kind, timedelta) for kind in set(map(type, column))):
            column[:] = [in_unit_of(name, cell) if isinstance(cell, timedelta) else cell for cell in column]
    return pd.DataFrame(cells, pd.Index(list(body), name="row"), list(names.values()), dtype=object)


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
