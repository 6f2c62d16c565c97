"""Figures that rank the inputs of a sweep or a model."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fieldsim.report.figures import canvas
from fieldsim.report.text.key_labels import in_words
from predictor.variance_shares import ALONE, BEYOND

MOST_RANKED = 25
ERROR_BARS: dict[str, Any] = {"fmt": "none", "ecolor": canvas.INK, "elinewidth": 0.8, "capsize": 2}
SHARES = "How much of the variance of the voltage's logarithm each key explains."
EXACT = (
    "Every combination of the values was solved, so the shares are exact for them and have no error bars. The rest "
    "up to 100 % comes from interactions between keys."
)
SAMPLED = (
    "Where keys vary together, the share “alone” includes their joint effect, and the share “beyond the other keys” "
    "excludes it. The error bars come from a jackknife over the rows."
)


def ranking(names: Sequence[str], series: Mapping[str, ArrayLike], label: str) -> Figure:
    """Return a bar chart with error bars. Each series has a row for each name: the value, its low and its high end."""
    lines, thickness = [textwrap.wrap(canvas.literal(name, 130), 46) for name in names], 0.74 / len(series)
    figure, axes = canvas.new_axes(1.15 + len(names) * max(0.1 + 0.14 * len(series), 0.135 * max(map(len, lines))))
    for number, ((name, rows), colour) in enumerate(zip(series.items(), (canvas.BLUE, canvas.SKY), strict=False)):
        values, low, high = np.asarray(rows, float).T
        places, spread = np.arange(len(names)) + thickness * (number - (len(series) - 1) / 2), high > low
        axes.barh(places, values, thickness, color=colour, label=name)
        if spread.any():
            middle, half = (low + high) / 2, (high - low) / 2
            words = "90 % interval" if number == len(series) - 1 else ""
            axes.errorbar(middle[spread], places[spread], xerr=half[spread], label=words, **ERROR_BARS)
        for value, end, place in zip(values, np.maximum.reduce([high, values, 0 * high]), places, strict=True):
            axes.annotate(f"{value:.3g}", (end, place), (4, 0), textcoords="offset points", va="center", size=7)
    canvas.name_rows(axes, names)
    axes.set_yticklabels(["\n".join(each) for each in lines])
    axes.set_xlabel(label)
    axes.margins(x=0.1)
    canvas.legend_below(figure)
    return figure


def shares(found: pd.DataFrame) -> tuple[Figure, str]:
    """Return the figure and its caption for the result of `variance_shares`."""
    found, exact = found.head(MOST_RANKED), (found[f"{ALONE}_low"] == found[f"{ALONE}_high"]).all()
    # In a full factorial sweep no two keys are correlated, so the two shares are the same.
    shown = {ALONE: "alone"} if exact else {ALONE: "alone", BEYOND: "beyond the other keys"}
    series = {words: found[[name, f"{name}_low", f"{name}_high"]] for name, words in shown.items()}
    figure = ranking([in_words(key) for key in found.index], series, "Share of the variance of log voltage (%)")
    return figure, f"{SHARES} {EXACT if exact else SAMPLED}"
