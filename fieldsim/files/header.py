"""Finding the row of a grid that names its columns, and the rows that hold measurements."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from fieldsim.errors import InputError
from fieldsim.files.grid import Cell, Grid, Rows
from fieldsim.files.names import are_units
from fieldsim.files.numbers import readings

ROW_LABEL = "(row label)"
_COMMENT = re.compile(r"#(?!$| of |N/A$|[A-Z/0]+[!?]$)")
_MAX_TITLE_ROWS = 50
_MAX_METADATA_ROWS = 7
_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


def names_and_body(grid: Grid) -> tuple[dict[int, str], Rows]:
    """Return the name of each column by its position, and the rows under the header."""
    header_row = likely_header(grid)
    names, body = under_header(grid, header_row)
    refuse_non_data_rows(grid.source, _uncommented(grid.rows[header_row]), body)
    return names, body


def under_header(grid: Grid, header_row: int) -> tuple[dict[int, str], Rows]:
    """Return the names in a known header row by their position, and all rows under it except remarks."""
    header = _uncommented(grid.rows[header_row])
    body = {n: cells for n, cells in grid.rows.items() if n > header_row and not _is_remark(cells, header)}
    if not body:
        raise InputError(f"{grid.source} has a header in row {header_row} but no rows under it.")
    names = _column_names(grid, header_row, header, body)
    _refuse_unclear_cells(grid, names, body)
    return names, body


def _without_metadata(grid: Grid) -> Grid:
    """Return the grid without a small table of metadata above the main one, set off by a gap or another width."""
    top = [(number, cells) for number, cells in islice(grid.rows.items(), _MAX_TITLE_ROWS) if not _commented(cells)]
    for at in range(1, len(top) - 1):
        (before, above), (number, names), (_, below) = top[at - 1 : at + 2]
        data = [cells for _, cells in top[:at] if not _all_text(cells)]
        if len(data) > _MAX_METADATA_ROWS or len(data) >= len(grid.rows) - at - 1:
            break
        is_header = _all_text(names) and len(set(names)) == len(names) >= max(len(below), 2) and not are_units(names)
        is_new = all(cells != names for _, cells in top[:at]) and (number > before + 1 or len(names) != len(above))
        if data and is_header and is_new and not _all_text(below):
            return replace(grid, rows={row: cells for row, cells in grid.rows.items() if row >= number})
    return grid


def _commented(cells: list[Cell]) -> bool:
    """Return whether a row starts with a comment's #. The names "#" and "# of drops", and the error #N/A, do not."""
    return isinstance(cells[0], str) and bool(_COMMENT.match(cells[0]) or cells == ["#"])


def _uncommented(cells: list[Cell]) -> list[Cell]:
    return [str(cells[0]).lstrip("# ") or None, *cells[1:]] if _commented(cells) else cells


def _is_remark(cells: list[Cell], header: list[Cell]) -> bool:
    """Return whether a row among the data is a comment, rather than a measurement with a label such as #3."""
    if not _commented(cells):
        return False
    in_words = bool(re.match(r"#+ +\D", str(cells[0])))
    return in_words or len(cells) == 1 < len(header) or _all_text(cells)


def _all_text(cells: list[Cell]) -> bool:
    return all(isinstance(cell, str) and not readings(cell) for cell in cells if cell is not None)


def likely_header(grid: Grid) -> int:
    """Return the header's row number: the fullest row of text above the data, or else the last comment that fits."""
    grid = _without_metadata(grid)
    if not grid.rows:
        raise InputError(f"{grid.source} is empty.")
    plain = ((number, cells) for number, cells in grid.rows.items() if not _commented(cells))
    top = dict(islice(plain, _MAX_TITLE_ROWS))
    if all(map(_all_text, top.values())):
        top = dict(islice(grid.rows.items(), _MAX_TITLE_ROWS)) if len(top) < 2 else top
    sizes = {number: len(cells) - cells.count(None) for number, cells in top.items()}
    width, candidates = max(sizes.values()), []
    for number, cells in top.items():
        if _all_text(cells):
            candidates.append(number)
        elif sizes[number] == width or any(2 * sizes[row] > width + 1 for row in candidates):
            break
    best = max(candidates, key=sizes.__getitem__, default=None)
    if best is None or 2 * sizes[best] <= width:
        fitting = (row for row, cells in grid.rows.items() if row < number and _could_be_names(cells, width))
        best = max(fitting, key=lambda row: (not are_units(grid.rows[row]), row), default=best)
    if best is None:
        raise InputError(f"{grid.source} has no header. Put a row of column names above the numbers.")
    return best


def _could_be_names(cells: list[Cell], width: int) -> bool:
    """Return whether a comment could be the header. A ruler, or a note such as "rig: 2", could not."""
    names = [str(cell) for cell in _uncommented(cells)]
    wordy = all(re.search(r"[^\W\d_]", name) and not re.match(r"[^@]*[:=]( |$)", name) for name in names)
    return _commented(cells) and len(cells) >= width and wordy


def _column_names(grid: Grid, header_row: int, header: list[Cell], body: Rows) -> dict[int, str]:
    names = {at: " ".join(str(cell).split()) for at, cell in enumerate(header) if cell is not None}
    if header[0] is None and all(cells[0] is not None for cells in body.values()):
        # pandas and R save their row labels in an unnamed first column.
        names = {0: ROW_LABEL} | names
    for number, cells in body.items():
        for at, cell in enumerate(cells):
            if cell is None or at in names:
                continue
            if merged := grid.merged.get((header_row, at)):
                raise InputError(
                    f"{grid.source}: the header's cells {merged} are merged. Give each column a name of its own."
                )
            raise InputError(
                f"{grid.source}, row {number}: {cell!r} stands in column {at + 1}, which has no name in "
                f"row {header_row}. Name the column, or look for a stray separator or decimal comma."
            )
    refuse_repeated(f"{grid.source}, row {header_row}", list(names.values()))
    return names


def refuse_repeated(place: str, names: list[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{place}: two columns are named {repeated[0]!r}. Rename one.")


def _refuse_unclear_cells(grid: Grid, names: dict[int, str], body: Rows) -> None:
    if hidden := sorted(grid.hidden_rows & body.keys()):
        more = f", as are {len(hidden) - 1} more up to row {hidden[-1]}" if hidden[1:] else ""
        raise InputError(
            f"{grid.source}, row {hidden[0]} is hidden or filtered out{more}. "
            "Show the rows that count, and delete those that do not."
        )
    for (row, at), merged in grid.merged.items():
        if row in body and at in names:
            raise InputError(
                f"{grid.source}, row {row}: the cells {merged} are merged across columns. "
                "Give each column its own value, or delete the row if it is a heading."
            )
    commented = [number for number, cells in body.items() if _commented(cells)]
    if 0 < len(commented) < len(body):
        raise InputError(
            f"{grid.source}, row {commented[0]} starts with {body[commented[0]][0]!r}, and may be commented out. "
            "Delete the row, or its #."
        )


def refuse_non_data_rows(source: str, header: list[Cell], body: Rows) -> None:
    """Refuse a repeated header or a summary row, either of which would pass for a measurement."""
    first = {number: str(next(cell for cell in cells if cell is not None)) for number, cells in body.items()}
    counts = Counter(first.values())
    for number, cells in body.items():
        if cells == header:
            raise InputError(f"{source}, row {number} repeats the header. Delete the row.")
        # A word that starts several rows is a category, as in light, average and heavy.
        if first[number].casefold().rstrip(":") in _SUMMARY_WORDS and counts[first[number]] == 1:
            raise InputError(f"{source}, row {number} is a summary ({first[number]!r}). Delete the row.")
