"""Reading a weather log into a table with named columns, whatever titles or units stand above the readings."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice, takewhile

import pandas as pd

from fieldsim.climatology.reading.roles import role_of
from fieldsim.climatology.reading.units import VALID_RANGES, unit_called
from fieldsim.errors import InputError
from fieldsim.files.grid import Cell, Grid, Limits, Rows
from fieldsim.files.header import likely_header, under_header
from fieldsim.files.names import name_key
from fieldsim.files.tables import Table, TableSource, read_grid, read_table, table_of

LIMITS = Limits(rows=600_000, megabytes=100)
_MAX_TITLE_ROWS = 200
_MAX_STATION_ROWS = 3
_MAX_UNIT_ROWS = 3
# The positions follow the data dictionary of EnergyPlus weather files.
_EPW = {
    0: "Year",
    1: "Month",
    2: "Day",
    3: "Hour",
    4: "Minute",
    6: "Dry Bulb Temperature (°C)",
    7: "Dew Point Temperature (°C)",
    8: "Relative Humidity (%)",
    9: "Atmospheric Station Pressure (Pa)",
    21: "Wind Speed (m/s)",
    33: "Liquid Precipitation Depth (mm/row)",
}


def log_table(source: TableSource, sheet: str | None, named: Collection[str]) -> Table:
    """Return the log's table. `named` holds the user's column names, which help to find the header."""
    if isinstance(source, pd.DataFrame):
        return read_table(_with_plain_names(source), sheet, LIMITS)
    grid = read_grid(source, sheet, LIMITS)
    top = dict(islice(grid.rows.items(), _MAX_TITLE_ROWS))
    if periods := [row for row, cells in top.items() if cells[0] == "DATA PERIODS"]:
        return _energyplus(grid, periods[0])
    header = _header_row(top, named) or likely_header(grid)
    below = islice((row for row in grid.rows if row > header), _MAX_UNIT_ROWS)
    captions = [grid.rows[row] for row in takewhile(lambda row: _is_text_row(grid.rows[row]), below)]
    passed = [grid.rows[header], *captions]
    rows = {row: cells for row, cells in grid.rows.items() if row > header and cells not in passed}
    grid = replace(grid, rows={header: _numbered(_with_units(grid.rows[header], captions))} | rows)
    return table_of(grid, *under_header(grid, header))


def _header_row(top: Rows, named: Collection[str]) -> int | None:
    """Return the row that names several roles and heads the readings, rather than a few rows about the station."""
    keys = {name_key(name) for text in named for name in (text, text.rpartition(":")[0])}
    header, rows_below = None, 0
    for row, cells in top.items():
        if not _is_text_row(cells):
            rows_below += 1
        elif _roles_named(cells, keys) > 1 and (header is None or cells != top[header]):
            header, rows_below = row, 0
        if header and rows_below > _MAX_STATION_ROWS:
            break
    return header


def _is_unit(cell: Cell) -> bool:
    return any(unit_called(role, str(cell)) for role in VALID_RANGES)


def _is_text_row(cells: list[Cell]) -> bool:
    """Return whether a row holds only words, with neither a number nor a time."""
    return not any(re.fullmatch(r"[-+]?[\d.,]+|\d+([-/.]\d+[-/.]|:)\d.*", str(cell)) for cell in cells)


def _roles_named(cells: list[Cell], keys: set[str]) -> int:
    names = [str(cell) for cell in cells if cell is not None]
    roles = {name if name_key(name) in keys else None if _is_unit(name) else role_of(name) for name in names}
    return len(roles - {None})


def _with_units(names: list[Cell], captions: list[list[Cell]]) -> list[Cell]:
    """Move the units from a row under the header into the names."""
    for cells in captions:
        if any(map(_is_unit, cells)):
            units = {at: str(cell).strip("()[]") for at, cell in enumerate(cells) if cell is not None}
            return [f"{name} ({units[at]})" if name and at in units else name for at, name in enumerate(names)]
    return names


def _numbered(names: Iterable[Cell]) -> list[Cell]:
    """Return the names with repeats numbered, so that a repeat matters only if that column is needed."""
    seen: Counter[Cell] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name} #{seen[name]}" if name is not None and seen[name] > 1 else name)
    return numbered


def _with_plain_names(frame: pd.DataFrame) -> pd.DataFrame:
    if not frame.columns.is_unique:
        frame = frame.set_axis(_numbered(frame.columns), axis="columns")
    if not pd.api.types.is_numeric_dtype(frame.index) and frame.index.names == [None]:
        frame = frame.rename_axis("index")
    return frame


def _energyplus(grid: Grid, last_title_row: int) -> Table:
    """Return the table of an EPW file, which has no header. Each interval's time moves from its end to its start."""
    body = {row: cells for row, cells in grid.rows.items() if row > last_title_row}
    if not body:
        raise InputError(f"{grid.source} has no rows of weather under its DATA PERIODS line.")
    table = table_of(grid, _EPW, body)
    hours, minutes = table.numbers("Hour"), table.numbers("Minute")
    return replace(table, cells=table.cells.assign(Hour=hours - 1, Minute=minutes - minutes.min()))
