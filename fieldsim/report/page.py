"""The content of a report: its tiles, sections and blocks. The templates turn them into HTML."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

from fieldsim.rating.checks import NO_TYPE_TEST

MAX_ROWS = 300
# The width of a printed line in small type, and the least width of a column of prose [characters].
PRINTED_LINE, PROSE = 115, 20


@dataclass(frozen=True)
class Tile:
    """A key number or word, shown in a box at the top of a page."""

    label: str
    value: str
    unit: str = ""
    remark: str = ""
    alarming: bool = False
    outcome: str = ""
    """A verdict's outcome, which gives the tile its colour."""


@dataclass(frozen=True)
class Text:
    text: str
    alarming: bool = False
    caution: bool = False
    """Whether the text is a warning that fails no check."""
    hint: str = ""
    """Advice to the user, which is shown on the screen but not printed."""


@dataclass(frozen=True)
class Statements:
    """A numbered list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    values: Mapping[str, str]
    title: str = ""


@dataclass(frozen=True)
class Chart:
    name: str
    """The name of the figure's files, without the ending."""
    figure: Figure
    caption: str
    map_data: Callable[[], dict[str, Any]] | None = None
    """For a field map, a function that returns the data with which a browser zooms in and reads values."""


@dataclass(frozen=True)
class View3D:
    """A 3D view, as the JSON of a plotly figure."""

    spec: dict[str, Any]
    caption: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    values: Sequence[Sequence[object]]
    """All rows. A page shows only the first of a long table."""
    note: str = ""
    links: Sequence[str] = ()
    """A relative address for the first cell of each row."""
    title: str = ""
    """The heading of a table that makes a section of its own."""

    @classmethod
    def of(cls, frame: pd.DataFrame, note: str = "", links: Sequence[str] = ()) -> Table:
        return cls(list(map(str, frame)), list(frame.itertuples(index=False)), note, links)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The rows that a page shows, as text."""
        return [[shown(value) for value in row] for row in self.values[:MAX_ROWS]]

    @cached_property
    def least_widths(self) -> list[int]:
        """The width [characters] that each column needs if lines break only between words."""
        columns = zip(self.header, *self.rows, strict=True)
        return [1 + max([*map(len, name.split()), *map(_least_width, cells)], default=0) for name, *cells in columns]

    @property
    def printed_columns(self) -> list[list[int]]:
        """The column numbers, in groups that fit on a printed page. Each group begins with the first column."""
        widths, blocks = self.least_widths, [[0]]
        for at in range(1, len(widths)):
            if len(blocks[-1]) > 1 and sum(widths[each] for each in (*blocks[-1], at)) > PRINTED_LINE:
                blocks.append([0])
            blocks[-1].append(at)
        return blocks

    @staticmethod
    def is_prose(cell: str) -> bool:
        return len(cell) > (28 if " " in cell else 44)

    @property
    def numeric(self) -> list[bool]:
        rows = self.values[:MAX_ROWS]
        columns = ([row[at] for row in rows if row[at] is not None] for at in range(len(self.header)))
        return [all(isinstance(value, Real) and not isinstance(value, bool) for value in own) for own in columns]


def _least_width(cell: str) -> int:
    return PROSE if Table.is_prose(cell) else max(map(len, cell.split()), default=0)


Block = Text | Statements | Facts | Chart | View3D | Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    kind: str
    """The kind of report, such as "case" or "sweep". A report overwrites only one of its own kind."""
    subject: str
    title: str
    tiles: Sequence[Tile]
    lead: Sequence[Block]
    sections: Sequence[Section] = field(default_factory=list)
    headline: int = 0
    """The index of the tile that is highlighted."""
    title_block: Mapping[str, str] = field(default_factory=dict)
    """The entries that identify the document, such as its author and its date."""

    @property
    def caveat(self) -> str:
        """The footer's warning about type tests. It is empty if a verdict or the assumptions already give it."""
        said = any(NO_TYPE_TEST in tile.remark for tile in self.tiles)
        said |= any(isinstance(block, Statements) for block in self.blocks)
        return "" if said else "A prediction does not replace a type test."

    @property
    def blocks(self) -> list[Block]:
        return [*self.lead, *(block for section in self.sections for block in section.blocks)]

    @property
    def figures(self) -> dict[str, Figure]:
        return {block.name: block.figure for block in self.blocks if isinstance(block, Chart)}


def shown(value: object, digits: int = 4) -> str:
    """Return a value as text for a reader: a rounded number, yes or no, or a dash if it is missing."""
    if value is None or value != value:  # NaN
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        number = float(value) + 0.0  # turns −0 into 0
        text = f"{number:.0f}" if 10**digits - 1 <= abs(number) < 1e7 else f"{number:.{digits}g}"
        return text.replace("e-0", "e-").replace("-", "−")
    return str(value)


def kilovolts(value: float) -> str:
    """Return a voltage as text with three significant digits, including trailing zeros."""
    return f"{value:#.3g}" if value < 99.95 else f"{value:.0f}"
