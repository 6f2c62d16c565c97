"""Reading the rows of an xlsx sheet as a spreadsheet shows them."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import lazy_loader

from fieldsim.errors import InputError
from fieldsim.files.grid import MAX_COLUMNS, UNSAVED, Cell, Grid, Limits, Rows, non_empty_rows
from fieldsim.files.names import name_key
from fieldsim.files.numbers import readings

openpyxl = lazy_loader.load("openpyxl")


@dataclass
class _Markup:
    """The details of a sheet that openpyxl's streaming reader skips. Rows count from 1 and columns from 0."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[str] = field(default_factory=list)
    formulas: dict[tuple[int, int], str | None] = field(default_factory=dict)
    """The saved value of each formula, by row and column."""


def read_workbook(path: Path, sheet: str | None, limits: Limits) -> Grid:
    try:
        with path.open("rb") as stream:
            pages = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            for page in pages:
                # Some programs record a wrong extent, which would cut rows off.
                page.reset_dimensions()
            page = _choose_sheet(path, pages, sheet)
            source = f"{path}, sheet {page.title!r}"
            limits.check(source, _row_count_bound(page) - 1)
            rows = non_empty_rows(source, ([_displayed_value(cell) for cell in row] for row in page.rows), limits)
            markup = _markup(page)
            never_calculated = b"fullCalcOnLoad" in zipfile.ZipFile(stream).read("xl/workbook.xml")
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise InputError(f"{path} is not a readable .xlsx workbook. Save it again as one.") from error
    # Programs that write formulas without calculating them save no value, or 0 for every one.
    all_zero = never_calculated and set(markup.formulas.values()) == {"0"}
    for (row, at), saved in markup.formulas.items():
        if saved is None or all_zero:
            _put(rows, row, at, UNSAVED)
    merged = dict(_spread_merged(rows, markup.merged))
    return Grid(source, dict(sorted(rows.items())), None, markup.hidden_rows, markup.hidden_columns, merged)


def _choose_sheet(path: Path, pages: list[Any], name: str | None) -> Any:
    if name is None:
        choice = [page for page in pages if page.sheet_state == "visible" and any(map(any, page.values))]
        # A sheet of nothing but words, such as a read-me, is no table of measurements.
        choice = [page for page in choice if any(map(_has_a_number, page.values))] or choice
    else:
        choice = [page for page in pages if page.title == name]
        choice = choice or [page for page in pages if name_key(page.title) == name_key(name)]
    if len(choice) == 1:
        return choice[0]
    if name is None and not choice:
        raise InputError(f"{path} is empty.")
    problem = "several sheets" if name is None else f"no sheet {name!r}"
    titles = ", ".join(repr(page.title) for page in pages)
    raise InputError(f"{path} has {problem}. Choose one with `sheet=`: {titles}.")


def _row_count_bound(page: Any) -> int:
    """Return a lower bound on the number of rows, in a hundredth of the time that reading them takes."""
    with page._get_source() as xml:
        return sum(chunk.count(b"</v></c></row>") for chunk in iter(lambda: xml.read(1 << 20), b""))


def _has_a_number(row: tuple[object, ...]) -> bool:
    return any(readings(str(cell)) for cell in row if cell is not None)


def _displayed_value(cell: Any) -> Cell:
    value = cell.value
    if type(value) in (int, float):
        # A cell that shows 65 % holds 0.65, and is saved to CSV as "65%". Both must read alike.
        scaled = "%" in cell.number_format and not any(f"{c}%" in cell.number_format for c in ('"', '" ', "\\"))
        return float(f"{100 * value:.15g}") if scaled else value
    return value if value is None or isinstance(value, timedelta) else str(value).removesuffix(" 00:00:00")


def _markup(page: Any) -> _Markup:
    """Return a sheet's markup. openpyxl's full reader would load every cell before a limit could be checked."""
    found, row = _Markup(), 0
    with page._get_source() as xml:
        for _, element in ElementTree.iterparse(xml):
            tag, hidden = element.tag.rpartition("}")[2], element.get("hidden") in ("1", "true")
            if tag == "col" and hidden:
                found.hidden_columns.update(range(int(element.attrib["min"]) - 1, int(element.attrib["max"])))
            elif tag == "mergeCell":
                found.merged.append(element.attrib["ref"])
            elif tag == "row":
                row = int(element.get("r", row + 1))
                if hidden:
                    found.hidden_rows.add(row)
                found.formulas |= {(row, at): saved for at, saved in _formulas(element)}
                element.clear()
    return found


def _formulas(row: ElementTree.Element) -> Iterator[tuple[int, str | None]]:
    for at, cell in enumerate(row):
        if len(cell) and cell[0].tag.endswith("}f"):
            column = openpyxl.utils.coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else at
            if column < MAX_COLUMNS:
                # A formula's value may be empty text.
                yield column, cell.findtext("{*}v") or ("" if cell.get("t") == "str" else None)


def _spread_merged(rows: Rows, ranges: list[str]) -> Iterator[tuple[tuple[int, int], str]]:
    """Copy each merged value down its rows, and yield the cells merged across columns, whose value is unclear."""
    for name in ranges:
        left, top, right, bottom = openpyxl.utils.range_boundaries(name)
        if left <= len(rows.get(top, ())) and (value := rows[top][left - 1]) is not None:
            for row in filter(rows.__contains__, range(top, bottom + 1)):
                _put(rows, row, left - 1, value)
                yield from (((row, at), name) for at in range(left, min(right, MAX_COLUMNS)))


def _put(rows: Rows, row: int, at: int, value: Cell) -> None:
    cells = rows.setdefault(row, [])
    cells += [None] * (at + 1 - len(cells))
    cells[at] = value
