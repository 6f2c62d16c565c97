"""The figures of a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation
from matplotlib.typing import ColorType

from fieldsim.report.figures import canvas
from fieldsim.report.figures.canvas import BLUE, INK, RED
from fieldsim.report.figures.sweep_axes import Key
from fieldsim.report.page import kilovolts
from fieldsim.report.text.sweep_columns import PERCENTILE
from fieldsim.simulation.results.criteria import CRITERIA
from fieldsim.sweeps.tables import criterion_column
from geometries.arrays import Floats

MOST_MARKERS, MOST_NUMBERED_CELLS, MOST_BARS = 40, 12, 20
# The other criteria go by their own names in a legend.
CRITERION_TERMS = {
    "partial_discharge": "discharge in the gas",
    "dry_band_onset": "dry-band formation",
    "dry_band_arc": "dry-band arc ignition",
    "obenaus": "arc propagation (Obenaus)",
}


@dataclass(frozen=True, eq=False)
class Threshold:
    """The value that a quantity is compared with, such as the applied voltage."""

    values: Floats
    """The value for each row, or NaN."""
    label: str


@dataclass(frozen=True, eq=False)
class Quantity:
    """One result over the rows of a table."""

    name: str
    unit: str
    points: pd.DataFrame
    """A table with the column `value`. A voltage also has `low` and `high`, and over layouts `std` and `p5`."""
    threshold: Threshold | None = None
    missing: str = "failed"
    """The legend's label for rows that have no value."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def _series(
    axes: Axes, x: Floats, points: pd.DataFrame, joined: bool, label: str, shift: float | None, **look: Any
) -> None:
    """Draw one series with its intervals. A failed point leaves a gap in its line.

    `shift` is None for a single series. One of several has its intervals as bars, moved sideways by `shift` points.
    """
    order, alone = np.argsort(x, kind="stable"), shift is None
    x, rows, dense = x[order], points.iloc[order], len(x) > canvas.MAX_VECTORS
    style: dict[str, Any] = {"color": look["color"], "rasterized": dense}
    marker = look["marker"] if len(x) <= MOST_MARKERS else "" if joined else "."
    # Series often coincide, and hollow markers of different shapes keep each in sight.
    hollow: dict[str, Any] = {} if alone else {"fillstyle": "none", "markersize": 5.5}
    axes.plot(x, rows["value"], marker + look.get("dashes", "-") * joined, label=label, zorder=3, **hollow, **style)
    if "low" not in rows:
        return
    interval = "90 % interval" if alone else ""
    if joined and shift is not None:
        some = slice(None, None, -(-len(x) // MOST_BARS))
        aside = axes.transData + ScaledTranslation(shift / 72, 0, axes.figure.dpi_scale_trans)
        ends = rows["low"].iloc[some], rows["high"].iloc[some]
        axes.vlines(x[some], *ends, linewidth=1.6, alpha=0.6, **style).set_transform(aside)
    elif joined:
        axes.fill_between(x, rows["low"], rows["high"], alpha=0.16, lw=0, label=interval, **style)
    else:
        width = 7 if len(x) <= MOST_MARKERS else 1
        axes.vlines(x, rows["low"], rows["high"], alpha=0.25, linewidth=width, label=interval, **style)
    if "p5" in rows:
        ends = rows["value"] - rows["std"], rows["value"] + rows["std"]
        axes.vlines(x, *ends, linewidth=3, label="± 1 standard deviation" if alone else "", **style)
        axes.plot(x, rows["p5"], "--" if joined else "_", ms=10, lw=0.7, label=PERCENTILE if alone else "", **style)


def _one_of_several(
    axes: Axes, key: Key, x: Floats, points: pd.DataFrame, place: tuple[int, int], label: str, colour: ColorType
) -> None:
    number, count = place
    x = x + (0 if key.numeric else 0.6 * ((number + 0.5) / count - 0.5))
    joined, shift = key.numeric and len(np.unique(x)) == len(x), 3.0 * (number - (count - 1) / 2)
    marker = canvas.MARKERS[number % (len(canvas.MARKERS) - 1)]
    dashes = canvas.DASHES[number % len(canvas.DASHES)]
    _series(axes, x, points, joined, label, shift, color=colour, marker=marker, dashes=dashes)


def _explain_bars(axes: Axes, points: pd.DataFrame) -> None:
    """Add to the legend what the bars and thin lines of several series mean."""
    look: dict[str, Any] = {"color": canvas.GREY, "markersize": 10, "scalex": False, "scaley": False}
    if "low" in points:
        axes.plot([], [], "|", mew=1.6, alpha=0.7, label="90 % interval", **look)
    if "p5" in points:
        axes.plot([], [], "|", mew=3.5, label="± 1 standard deviation", **look)
        axes.plot([], [], "--", lw=0.7, label=PERCENTILE, **look)


def _draw_threshold(axes: Axes, key: Key, threshold: Threshold) -> list[float]:
    """Draw the threshold and return its values. Nothing is drawn if it depends on another key than this one."""
    values = pd.Series(threshold.values, key.positions).dropna()
    look: dict[str, Any] = {"color": INK, "lw": 1, "label": threshold.label}
    if values.nunique() == 1:
        axes.axhline(values.iloc[0], linestyle="--", **look)
    elif values.groupby(level=0).nunique().max() == 1:
        each = values.groupby(level=0).first()
        axes.plot(each.index, each, "--" if key.numeric else "_", markersize=22, **look)
    else:
        return []
    return list(values.unique())


def _finish(axes: Axes, key: Key, *quantities: Quantity, most_ticks: int = 8) -> None:
    first, points = quantities[0], pd.concat(each.points for each in quantities)
    key.as_x(axes, most_ticks)
    axes.set_ylabel(first.label)
    levels = _draw_threshold(axes, key, first.threshold) if first.threshold else []
    if canvas.spans_decades([*points["value"], *levels], 8):
        canvas.log_if_wide(axes, "y", [*points.filter(["value", "low", "high"]).to_numpy().flat, *levels], 8)
    canvas.mark_on_x_axis(axes, np.unique(key.positions[first.points["value"].isna()]), first.missing)
    axes.grid()


def curve(key: Key, quantity: Quantity) -> Figure:
    (figure, axes), points = canvas.new_axes(), quantity.points
    joined, label = key.numeric and len(key.levels) == len(points) > 1, "mean" if "p5" in points else "predicted"
    _series(axes, key.positions, points, joined, label, None, color=BLUE, marker="o")
    _finish(axes, key, quantity)
    canvas.legend_below(figure, 5)
    return figure


def curve_by_kind(key: Key, quantity: Quantity, kinds: pd.Series, title: str) -> Figure:
    """Return a curve whose markers show each row's entry in `kinds`."""
    (figure, axes), points = canvas.new_axes(3.9), quantity.points
    _series(axes, key.positions, points, key.numeric, "", None, color=canvas.GREY, marker="")
    kinds = kinds.where(points["value"].notna())
    for kind, colour, marker in zip(kinds.dropna().unique(), canvas.PALETTE, canvas.MARKERS, strict=False):
        rows = (kinds == kind).to_numpy()
        axes.plot(key.positions[rows], points["value"][rows], marker, color=colour, ms=6, zorder=4, label=kind)
    _finish(axes, key, quantity)
    canvas.legend_below(figure, 3, title)
    return figure


def curves(key: Key, family: Key, quantity: Quantity) -> Figure:
    figure, axes = canvas.new_axes(4.2)
    count = len(family.levels)
    for code in range(count):
        rows, label = family.codes == code, f" {family.text(code)}"
        colour = colormaps[canvas.COLOUR_MAP](0.76 * code / (count - 1)) if family.numeric else canvas.PALETTE[code]
        _one_of_several(axes, key, key.positions[rows], quantity.points[rows], (code, count), label, colour)
    _finish(axes, key, quantity)
    _explain_bars(axes, quantity.points)
    canvas.legend_below(figure, 5 if family.numeric else 4, family.label)
    return figure


def together(key: Key, quantities: Sequence[Quantity], label: str) -> Figure:
    figure, axes = canvas.new_axes(4.0)
    for number, each in enumerate(quantities):
        colour = canvas.PALETTE[number % len(canvas.PALETTE)]
        _one_of_several(axes, key, key.positions, each.points, (number, len(quantities)), each.name, colour)
    _finish(axes, key, *quantities)
    axes.set_ylabel(label)
    _explain_bars(axes, quantities[0].points)
    canvas.legend_below(figure, 3 if len(quantities) > 3 else 4)
    return figure


def heat_map(across: Key, up: Key, values: pd.Series, label: str) -> Figure:
    """Return a map with a cell of equal size for each pair of levels, however unevenly they are spaced."""
    cells = np.full((len(up.levels), len(across.levels)), np.nan)
    cells[up.codes, across.codes] = values
    low, high = np.nanmin(cells), np.nanmax(cells)
    wide = canvas.spans_decades(cells, 8)
    norm = LogNorm(low, high) if wide else Normalize(min(low, 0.999 * high), high)
    figure, axes = canvas.new_axes(4.0)
    colours = colormaps[canvas.COLOUR_MAP].with_extremes(bad=canvas.PALE)
    x, y = (np.arange(len(key.levels) + 1) - 0.5 for key in (across, up))
    image = axes.pcolormesh(x, y, cells, cmap=colours, norm=norm, rasterized=True)
    if max(cells.shape) <= MOST_NUMBERED_CELLS:
        for (row, column), value in np.ndenumerate(cells):
            text, dark = ("–", False) if np.isnan(value) else (kilovolts(value), norm(value) < 0.55)
            axes.text(column, row, text, ha="center", va="center", size=7.5, color="w" if dark else INK)
    across.tick_levels(axes, "x")
    up.tick_levels(axes, "y")
    bar = figure.colorbar(image, label=label, aspect=28, pad=0.02)
    if wide:
        canvas.plain_log_ticks(bar.ax.yaxis, low, high)
    return figure


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values[values > 0]).mean()))


def effects(keys: Sequence[Key], quantity: Quantity) -> Figure:
    points = quantity.points
    figure, each = canvas.panels(len(keys), 2 if len(keys) == 4 else 3, 2.5)
    dots: dict[str, Any] = {"color": BLUE, "alpha": 0.35, "mew": 0, "rasterized": len(points) > canvas.MAX_VECTORS}
    for key, axes in zip(keys, each, strict=True):
        axes.plot(key.positions, points["value"], ".", ms=6, label="a solved point", **dots)
        means = points.assign(x=key.positions).groupby(key.groups()).agg({"x": "median", "value": _geometric_mean})
        form, label = "D-" if key.numeric else "D", "geometric mean over the other keys"
        axes.plot(means["x"], means["value"], form, color=RED, ms=3.5, lw=1.2, label=label)
        _finish(axes, key, quantity, most_ticks=4)
        axes.set_ylabel("")
        axes.xaxis.label.set_fontsize(7.5)
    figure.supylabel(quantity.label, size="medium")
    canvas.legend_below(figure)
    return figure


def criteria(key: Key, table: pd.DataFrame, unit: str) -> Figure:
    figure, axes = canvas.new_axes(4.0)
    x, order = np.sort(key.positions), np.argsort(key.positions)
    columns = {criterion_column(name, unit): CRITERION_TERMS.get(name, name.replace("_", " ")) for name in CRITERIA}
    rows = table.iloc[order].filter(list(columns)).astype(float).dropna(axis=1, how="all")
    for (name, event), colour, marker in zip(columns.items(), cycle(canvas.PALETTE), cycle(canvas.MARKERS[:-1])):
        if name in rows:
            form, every = marker + "-" * key.numeric, -(-len(rows) // 15)
            axes.plot(x, rows[name], form, color=colour, lw=1.1, ms=6, markevery=every, fillstyle="none", label=event)
    key.as_x(axes)
    axes.set_ylabel(f"Voltage (kV {unit})")
    canvas.log_if_wide(axes, "y", rows)
    if rows.max(axis=None) > (top := 20 * table[f"flashover_kv_{unit}"].max()):
        canvas.log_if_wide(axes, "y", ends := (0.7 * rows.min(axis=None), top))
        axes.set_ylim(ends)
    axes.grid()
    canvas.legend_below(figure, 3)
    return figure


def histogram(voltages: pd.Series, mean: float, percentile: float, label: str) -> Figure:
    figure, axes = canvas.new_axes(3.2)
    axes.hist(voltages, int(np.clip(2 * np.sqrt(len(voltages)), 5, 40)), color=BLUE, alpha=0.75, edgecolor="w")
    axes.axvline(mean, color=INK, label=f"mean, {kilovolts(mean)} kV")
    axes.axvline(percentile, color=RED, linestyle="--", label=f"{PERCENTILE}, {kilovolts(percentile)} kV")
    axes.set(xlabel=label, ylabel="Droplet layouts")
    axes.locator_params("y", integer=True)
    canvas.legend_below(figure)
    return figure
