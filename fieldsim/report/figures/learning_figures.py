"""Figures of how well models predict."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fieldsim.report.figures import canvas
from fieldsim.report.figures.canvas import BLUE, GREY, INK, RED
from predictor.arrays import Floats
from predictor.comparison import LearnerResult
from predictor.grid_search import Point
from predictor.methods import BASELINE


def _diagonal(axes: Axes, values: Floats) -> None:
    """Give both axes the range of the values, and draw the line of perfect prediction."""
    low, high = np.nanmin(values), np.nanmax(values)
    canvas.log_if_wide(axes, "xy", values)
    pad = 0.06 * (high - low)
    ends = (low / 1.25, high * 1.25) if axes.get_xscale() == "log" else (low - pad, high + pad)
    axes.plot(ends, ends, color=GREY, linewidth=0.8, zorder=1)
    axes.set(xlim=ends, ylim=ends, box_aspect=1)
    axes.grid()


def parity(
    measured: ArrayLike, predicted: ArrayLike, interval: tuple[ArrayLike, ArrayLike] | None, unit: str
) -> Figure:
    """Return a plot of predicted against measured values, with the errors beside it."""
    x, y = np.asarray(measured, float), np.asarray(predicted, float)
    low, high = (y, y) if interval is None else np.asarray(interval, float)
    missed = ((x < low) | (x > high)) & (interval is not None)
    relative, dense = bool((x > 0).all()), len(x) > canvas.MAX_VECTORS / 4
    scale = 100 / x if relative else np.ones(len(x))
    # More intervals than these would only hide each other.
    some = np.arange(len(x)) % (len(x) // canvas.MAX_VECTORS + 1) == 0
    figure, (left, right) = canvas.panels(2, 2, 3.6)
    for rows, colour, form, label in ((~missed, BLUE, "o", "inside"), (missed, RED, "D", "outside")):
        bars = rows & some
        for axes, (a, middle, b) in ((left, (low, y, high)), (right, (np.array([low, y, high]) - x) * scale)):
            axes.vlines(x[bars], a[bars], b[bars], color=colour, alpha=0.4, lw=1, rasterized=dense)
            text = f"measured {label} the 90 % interval ({rows.sum():,})"
            axes.plot(x[rows], middle[rows], form, color=colour, ms=2 if dense else 3.8, rasterized=dense, label=text)
    _diagonal(left, np.concatenate([x, y]))
    name = canvas.literal(unit, 34)
    left.set(xlabel=f"Measured {name}", ylabel=f"Predicted {name}")
    right.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    error_label = "Error (% of measured)" if relative else f"Error in {name}"
    right.set(xlabel=f"Measured {name}", ylabel=error_label, box_aspect=1)
    canvas.log_if_wide(right, "x", x)
    # A few very wide intervals would flatten all the rest.
    reach = max(1.15 * np.abs((y - x) * scale).max(), 2 * np.median((high - low) * scale), 1e-9)
    right.set_ylim(-reach, reach)
    right.grid()
    if interval is not None:
        canvas.legend_below(figure)
    return figure


def parities(predictions: Mapping[str, tuple[ArrayLike, ArrayLike]], unit: str) -> Figure:
    """Return a panel of predicted against measured values for each model, all with the same range."""
    across = 2 if len(predictions) in (2, 4) else 3
    figure, each = canvas.panels(len(predictions), across, 3.2 if across == 2 else 2.4)
    values = np.concatenate([np.append(x, y) for x, y in predictions.values()])
    measured = np.concatenate([np.ravel(x) for x, _ in predictions.values()])
    if measured.min() > 0:
        values = values[values > measured.min() / 3]
    for axes, (name, (x, y)) in zip(each, predictions.items(), strict=True):
        dense = np.size(x) > canvas.MAX_VECTORS / 10
        _diagonal(axes, values)
        axes.plot(x, y, "o", color=BLUE, ms=2.5 if dense else 4, mew=0, alpha=0.4 if dense else 0.8, rasterized=dense)
        if below := int((np.asarray(y) < axes.get_ylim()[0]).sum()):
            axes.text(0.97, 0.03, f"{below} below the axis", transform=axes.transAxes, ha="right", color=RED, size=7.5)
        axes.set_title(canvas.literal(name))
    figure.supxlabel(f"Measured {canvas.literal(unit)}", size="medium")
    figure.supylabel(f"Predicted {canvas.literal(unit, 30)}", size="medium")
    return figure


def search_surface(surface: pd.DataFrame, marks: Mapping[str, Point], unit: str, tried: Floats | None = None) -> Figure:
    """Return a map of the inner RMSE. `surface` has rows of log₂γ and columns of log₂C, and `marks` names points."""
    errors = np.ma.masked_invalid(surface.to_numpy(float))
    low = max(float(errors.min() or 0.0), 1e-12)
    high = float(np.clip(errors.max() or low, 1.01 * low, 10 * low))
    figure, axes = canvas.new_axes(4.4)
    edges = (_cell_edges(np.asarray(each, float)) for each in (surface.columns, surface.index))
    image = axes.pcolormesh(*edges, errors, cmap=f"{canvas.COLOUR_MAP}_r", norm=LogNorm(low, high), rasterized=True)
    axes.set(facecolor=canvas.PALE, xlabel="log₂ C", ylabel="log₂ γ")
    if np.ma.is_masked(errors):
        axes.plot([], [], "s", ms=7, color=canvas.PALE, mec=GREY, mew=0.4, label="no convergence")
    if tried is not None:
        axes.plot(*tried.T, "o", ms=2.6, color="w", mec=INK, mew=0.4, label="tried")
    for (name, (c, gamma)), form, size in zip(marks.items(), "*D", (13, 7), strict=False):
        label = f"{name}: C = {2**c:.4g}, γ = {2**gamma:.3g}"
        axes.plot(c, gamma, form, ms=size, color=RED, mec="w", mew=0.7, label=label, clip_on=False)
    bar = figure.colorbar(image, label=f"Inner RMSE, {canvas.literal(unit, 34)}", extend="max", aspect=28, pad=0.02)
    canvas.plain_log_ticks(bar.ax.yaxis, low, high)
    canvas.legend_below(figure)
    return figure


def _cell_edges(centres: Floats) -> Floats:
    half = np.diff(centres).mean() / 2 if len(centres) > 1 else 0.5
    return np.concatenate([[centres[0] - half], (centres[1:] + centres[:-1]) / 2, [centres[-1] + half]])


def side_by_side(results: Sequence[LearnerResult], labels: Mapping[str, str]) -> Figure:
    """Return a bar chart of the learners for each metric in `labels`."""
    figure, each = canvas.panels(len(labels), len(labels), 0.7 + 0.3 * len(results))
    for axes, (metric, label) in zip(each, labels.items(), strict=True):
        for row, result in enumerate(results):
            axes.barh(row, result.scores[metric] or 0.0, 0.66, color=GREY if result.name == BASELINE else BLUE)
            if spread := result.spreads.get(metric):
                axes.plot([spread.low, spread.high], [row, row], "|-", color=INK, linewidth=0.9)
        canvas.name_rows(axes, [result.name for result in results])
        axes.tick_params(labelleft=axes is each[0])
        axes.set_xlabel(canvas.literal(label))
    return figure


def histograms(results: Sequence[LearnerResult], metric: str, label: str) -> Figure:
    figure, each = canvas.panels(len(results), 2 if len(results) == 4 else 3, 2.0)
    for axes, result in zip(each, results, strict=True):
        values = [value for scores in result.held_out.split_scores if (value := scores[metric]) is not None]
        # Rounded, because values that differ only in their last bits cannot be split into bins.
        bins = int(np.clip(2 * np.sqrt(len(values)), 5, 30))
        axes.hist([float(f"{value:.9g}") for value in values], bins, color=BLUE, alpha=0.75, edgecolor="w", lw=0.5)
        if spread := result.spreads.get(metric):
            axes.axvline(spread.mean, color=INK, linewidth=1.2, label="mean")
            axes.axvline(spread.low, color=RED, linewidth=1, linestyle="--", label="central 95 %")
            axes.axvline(spread.high, color=RED, linewidth=1, linestyle="--")
        axes.set(title=canvas.literal(result.name), xlabel=canvas.literal(label, 30), ylabel="Resamples")
        axes.locator_params("y", integer=True, nbins=5)
    canvas.legend_below(figure)
    return figure
