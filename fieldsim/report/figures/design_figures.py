"""Figures of the trials in a design search."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fieldsim.case.check_names import check_title
from fieldsim.report.figures import canvas
from fieldsim.report.text.key_labels import in_words
from fieldsim.sizing.answer import Answer
from fieldsim.sizing.search import least
from geometries.arrays import Floats

COLUMNS = 3
NO_PART = "no valid part"


def margins(answer: Answer) -> Figure:
    """Return a plot of each check's margin against the only varied key."""
    question = answer.question
    figure, axes = canvas.new_axes(3.4)
    tried = pd.DataFrame(list(answer.trials.values()), [value for (value,) in answer.trials]).sort_index()
    for name, colour, marker in zip(tried, cycle(canvas.PALETTE), cycle(canvas.MARKERS[:-1])):
        own, label = tried[name].dropna(), canvas.literal(check_title(name))
        axes.plot(own.index, own, f"{marker}-", color=colour, linewidth=1.1, label=label)
    axes.axhline(question.margin, color=canvas.INK, linestyle="--", linewidth=1, label="required margin")
    if answer.value is not None:
        axes.axvline(answer.value, color=canvas.GREY, linewidth=1, label=f"the answer, {answer.value:g}")
    canvas.mark_on_x_axis(axes, [value for (value,) in answer.invalid_points], NO_PART)
    canvas.log_if_wide(axes, "y", [*tried.to_numpy().flat, question.margin], 4)
    canvas.log_if_wide(axes, "x", [value for (value,) in answer.trials])
    axes.set(xlabel=canvas.literal(in_words(question.key), 60), ylabel="Margin")
    axes.grid()
    canvas.legend_below(figure, 3)
    return figure


def progress(answer: Answer) -> Figure:
    """Return a plot of each trial's objective, in the order of the trials."""
    figure, axes = canvas.new_axes(2.8)
    values, numbers = np.array([*map(answer.objective, answer.trials)]), np.arange(1.0, len(answer.trials) + 1)
    passing = np.where(_least_margins(answer) >= answer.question.margin, values, np.nan)
    axes.step(numbers, np.fmin.accumulate(passing), where="post", color=canvas.GREY, linewidth=1)
    _mark_trials(axes, answer, numbers, values)
    canvas.log_if_wide(axes, "y", values[_least_margins(answer) > 0].tolist(), 6)
    axes.set(xlabel="Trial", ylabel=canvas.literal(in_words(answer.question.key), 40))
    canvas.legend_below(figure, 4)
    return figure


def by_key(answer: Answer) -> Figure:
    """Return a panel for each key, with each trial's least margin against it."""
    ranges, least_margins = answer.question.ranges, _least_margins(answer)
    figure, panels = canvas.panels(len(ranges), COLUMNS, 2.2)
    for axes, key, values in zip(panels, ranges, np.array([*answer.trials], float).T, strict=True):
        axes.axhline(answer.question.margin, color=canvas.INK, linestyle="--", linewidth=1)
        _mark_trials(axes, answer, values, least_margins)
        canvas.log_if_wide(axes, "y", least_margins[least_margins > 0].tolist(), 6)
        axes.set_xlabel(canvas.literal(in_words(key), 32))
    figure.supylabel("Least margin", size="medium")
    canvas.legend_below(figure, 4)
    return figure


def _least_margins(answer: Answer) -> Floats:
    return np.array([*map(least, answer.trials.values())])


def _mark_trials(axes: Axes, answer: Answer, x: Floats, y: Floats) -> None:
    found, shown = _least_margins(answer), [*answer.trials].index(answer.point)
    passing = found >= answer.question.margin
    axes.plot(x[passing], y[passing], "o", color=canvas.GREEN, markersize=3.5, label="passes")
    failing = ~passing & (found > 0)
    axes.plot(x[failing], y[failing], "v", color=canvas.RED, markersize=3.5, fillstyle="none", label="falls short")
    label = "the answer" if answer.passes else "the closest"
    axes.plot(x[shown], y[shown], "o", color=canvas.INK, markersize=9, fillstyle="none", label=label)
    canvas.mark_on_x_axis(axes, x[found == 0], NO_PART)
    axes.grid()
