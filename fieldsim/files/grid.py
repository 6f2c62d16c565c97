"""The non-empty rows of a file, before any of them is taken as the header."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from datetime import timedelta

from fieldsim.errors import InputError

MAX_ROWS = 100_000
MAX_COLUMNS = 500
UNSAVED = "(formula with no saved value)"

Cell = int | float | str | timedelta | None
Rows = dict[int, list[Cell]]
"""The cells of each row by the file's own row number, without trailing empty cells."""


@dataclass(frozen=True)
class Limits:
    """The size of the largest table that is read."""

    rows: int = MAX_ROWS
    megabytes: int = 20

    def check(self, source: str, rows: int, columns: int = 0) -> None:
        if rows > self.rows or columns > MAX_COLUMNS:
            raise InputError(f"{source} is past the limit of {self.rows:,} rows and {MAX_COLUMNS} columns.")


@dataclass(frozen=True)
class Grid:
    """The rows of a text file or a sheet, with what a spreadsheet hides or merges."""

    source: str
    rows: Rows
    delimiter: str | None = None
    """The delimiter of a text file. A blank stands for any run of blanks."""
    hidden_rows: Set[int] = frozenset()
    hidden_columns: Set[int] = frozenset()
    """The positions of the hidden columns, counted from 0."""
    merged: dict[tuple[int, int], str] = field(default_factory=dict)
    """The range, such as "A1:C1", of each cell that is merged with its left neighbour, by row and position."""


def non_empty_rows(source: str, records: Iterable[Iterable[Cell]], limits: Limits) -> Rows:
    rows = {}
    for number, record in enumerate(records, start=1):
        cells = list(map(tidy, record))
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            rows[number] = cells
        limits.check(source, len(rows) - 1, len(cells))
    return rows


def tidy(cell: Cell) -> Cell:
    """Return a cell without surrounding spaces, or None if it is empty or reads NaN."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip().strip("\u200b\ufeff")
    return None if text in {"", "NaN", "nan", "NAN"} else text
