"""A sweep's varied keys as the axes of a plot."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fieldsim.report.figures import canvas
from fieldsim.report.page import shown
from fieldsim.report.text.key_labels import in_words
from geometries.arrays import Floats, Indices

MOST_TICKS = 12


@dataclass(frozen=True, eq=False)
class Key:
    """The values of one varied key over the rows of a table."""

    name: str
    levels: list[object]
    """Its distinct values: numbers in rising order, anything else in the order given."""
    codes: Indices
    """Each row's position in `levels`."""
    numeric: bool

    @classmethod
    def of(cls, column: pd.Series) -> "Key":
        numeric = column.dtype.kind in "iuf" and bool(column.notna().all())
        # A table's empty cell leaves the case's own value.
        values = column if numeric else column.astype(object).where(column.notna(), "as in the case")
        codes, levels = pd.factorize(values, sort=numeric)
        return cls(str(column.name), levels.tolist(), codes, numeric)

    @property
    def label(self) -> str:
        return canvas.literal(in_words(self.name), 60)

    @property
    def places(self) -> Floats:
        """The position of each level on an axis."""
        return np.array(self.levels if self.numeric else range(len(self.levels)), float)

    @property
    def positions(self) -> Floats:
        """The position of each row on an axis."""
        return self.places[self.codes]

    @property
    def logarithmic(self) -> bool:
        """Whether the values, apart from a zero, are spread more evenly on a logarithmic axis."""
        above = self.places[self.places > 0]
        if not self.numeric or self.places[0] < 0 or not canvas.spans_decades(above):
            return False
        return bool(np.median(above) < (np.sqrt(above[0] * above[-1]) + (above[0] + above[-1]) / 2) / 2)

    def text(self, code: int) -> str:
        return canvas.literal(shown(self.levels[code], 3), 24)

    def as_x(self, axes: Axes, most_ticks: int = 8) -> None:
        places = self.places
        axes.set_xlabel(self.label)
        if not self.numeric:
            self.tick_levels(axes, "x")
            axes.set_xlim(-0.5, len(places) - 0.5)
        elif self.logarithmic and places[0]:
            axes.set_xscale("log")
            canvas.plain_log_ticks(axes.xaxis, places[0], places[-1], most_ticks)
            _minor_ticks(axes, places[0], places[-1])
        elif self.logarithmic:
            _log_with_zero(axes, places[1], places[-1], most_ticks)
        elif (places == places.round()).all():
            axes.locator_params("x", integer=True)

    def tick_levels(self, axes: Axes, which: Literal["x", "y"]) -> None:
        """Label an axis on which the levels lie at 0, 1, 2 and so on."""
        codes = range(0, len(self.levels), -(-len(self.levels) // MOST_TICKS))
        texts = [self.text(code) for code in codes]
        crowded = which == "x" and len(texts) * max(map(len, texts)) > 70
        slant = {"rotation": 30, "ha": "right"} if crowded else {}
        getattr(axes, f"{which}axis").set_ticks(codes, texts, **slant)
        axes.set(**{f"{which}label": self.label})

    def groups(self) -> Indices:
        """Return a group number for each row: its level or, where numbers hardly repeat, a bin of equal count."""
        if not self.numeric or 2 * len(self.levels) <= len(self.codes):
            return self.codes
        slices = int(np.clip(np.sqrt(len(self.codes)), 2, 20))
        return self.codes * slices // len(self.levels)


def _decades(low: float, high: float) -> Floats:
    return 10 ** np.arange(np.floor(np.log10(low)), np.floor(np.log10(high)) + 1)


def _minor_ticks(axes: Axes, low: float, high: float) -> None:
    ticks = np.outer(_decades(low, high), range(2, 10)).ravel()
    ticks = ticks[(ticks >= low) & (ticks <= high)] if len(ticks) <= 64 else ticks[:0]
    axes.set_xticks(ticks, [""] * len(ticks), minor=True)


def _log_with_zero(axes: Axes, low: float, high: float, most_ticks: int) -> None:
    """Make the x axis logarithmic, with zero on the left beyond a break."""
    decades = _decades(low, high)
    axes.set_xscale("symlog", linthresh=decades[0], linscale=0.12 * len(decades))
    ticks = [0, *decades[:: -(-len(decades) // most_ticks)]]
    axes.set_xticks(ticks, [canvas.plain_number(each) for each in ticks])
    _minor_ticks(axes, decades[0], high)
    behind = {"facecolor": "w", "edgecolor": "none", "pad": 0.3}
    axes.text(decades[0] / 2, 0, "//", transform=axes.get_xaxis_transform(), ha="center", va="center", bbox=behind)
