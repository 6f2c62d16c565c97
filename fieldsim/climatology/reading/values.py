"""Reading the numbers in one column of a weather log, with its markers for missing values."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fieldsim.climatology.reading.options import option
from fieldsim.climatology.reading.roles import role_text
from fieldsim.climatology.reading.steps import counted
from fieldsim.climatology.reading.units import VALID_RANGES, Unit, unit_called, unit_in, unit_names
from fieldsim.errors import InputError
from fieldsim.files.numbers import readings
from fieldsim.files.tables import MISSING, Table

_NO_READING = re.compile(r"m+|unavailable|unknown|err(or)?|no ?data|[-+]?inf(inity)?|#.+[!?]|[-*/._ ]+", re.IGNORECASE)
_MISSING_CODE = re.compile(r"-?(9{2,}(\.9+)?|9{3,}[.0]0*|[67]999|7777|8888|3276\.?[78]|6553\.?5)")
_NUMBER_AND_ENDING = re.compile(r"(.*?\d)\s*([^\d\s.,][^\d]*)")
# Weather services flag a value as suspect, variable or estimated with a letter.
_FLAGS = ("", "s", "V", "E", "*")
_AS_ZERO = {"rain": ("t", "ts", "trace"), "wind": ("calm",)}


@dataclass(frozen=True)
class Column:
    role: str
    name: str
    unit: Unit

    def __str__(self) -> str:
        stated = self.name.endswith((")", "]")) and unit_in(self.role, self.name) == self.unit
        return self.name if stated else f"{self.name} ({self.unit.label})"

    def can_be(self, number: float) -> bool:
        low, high, _ = VALID_RANGES[self.role]
        return bool(low <= self.unit.converted(number) <= high)


def plain_numbers(cells: pd.Series) -> pd.Series:
    """Return the cells as floats, with a point or a comma as the decimal mark. Any other cell is NaN."""
    numbers = pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def number_and_ending(text: str) -> tuple[str, str]:
    """Split a cell such as "68 °F" or "0.01s" after its number."""
    match = _NUMBER_AND_ENDING.fullmatch(text)
    return (match[1], match[2]) if match else (text, "")


def read_values(table: Table, column: Column, notes: list[str]) -> pd.Series:
    """Return a column in °C, %, kPa, m/s, mm or mm/h, with NaN for each missing value."""
    cells = table.written(column.name)
    distinct = cells.dropna().drop_duplicates()
    numbers = plain_numbers(distinct)
    low, high, _ = VALID_RANGES[column.role]
    unusual = distinct[~column.unit.converted(numbers).between(low, high)]
    numbers[unusual.index] = [_meaning(table, column, row, str(cell)) for row, cell in unusual.items()]
    zeros = [cell for cell in unusual if str(cell).casefold() in _AS_ZERO.get(column.role, ())]
    flagged = [cell for cell in unusual if number_and_ending(str(cell))[1] in _FLAGS[1:]]
    for kind, outcome in ((zeros, "as 0"), (flagged, "without the flag")):
        if kind:
            count = counted(int(cells.isin(kind).sum()), "row")
            notes.append(f"In {count}, a {role_text(column.role)} value such as {kind[0]!r} was read {outcome}.")
    return column.unit.converted(cells.map(numbers.set_axis(pd.Index(distinct, dtype=object))).astype(float))


def _meaning(table: Table, column: Column, row: int, text: str) -> float:
    """Return the number in a cell that is not a plain number within range, or NaN if it marks a missing value."""
    if MISSING.fullmatch(text) or _NO_READING.fullmatch(text):
        return math.nan
    if text.casefold() in _AS_ZERO.get(column.role, ()):
        return 0.0
    number, ending = number_and_ending(text)
    meanings = sorted(readings(number).values(), key=abs)
    if not meanings or not (ending in _FLAGS or unit_called(column.role, ending) == column.unit):
        raise InputError(
            f"{table.where(row, column.name)}: {text!r} is not a number in {column.unit.label}. "
            "Correct it, or empty the cell."
        )
    # The two readings of 1,013 differ a thousandfold, so the quantity's range tells them apart.
    if possible := [meaning for meaning in meanings if column.can_be(meaning)]:
        return possible[0]
    if _MISSING_CODE.fullmatch(f"{meanings[0]:.10g}"):
        return math.nan
    # A rain counter has no upper limit. The amounts that follow from it are checked instead.
    if column.role == "rain" and meanings[0] > 0:
        return meanings[0]
    raise out_of_range_error(table, column, row)


def out_of_range_error(table: Table, column: Column, row: int) -> InputError:
    """Return the error for a value outside its quantity's range."""
    low, high, unit = VALID_RANGES[column.role]
    return InputError(
        f"{table.where(row, column.name)}: {table.cells.at[row, column.name]} is not possible in {column.unit.label}, "
        f"since the {role_text(column.role)} must lie between {low:g} and {high:g} {unit}. Empty the cell, or give the "
        f"right unit ({unit_names(column.role)}) with {option(column.role, column.name, 'UNIT')}."
    )
