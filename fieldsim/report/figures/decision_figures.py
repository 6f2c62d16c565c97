"""The figures that a decision rests on: the three events, and the margins of the checks."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from fieldsim.case.check_names import check_title
from fieldsim.physics.events import EVENTS
from fieldsim.rating.checks import Check
from fieldsim.report.figures import canvas
from fieldsim.report.page import kilovolts
from fieldsim.voltage.prediction import Events

OUTCOME_COLOURS = {"passes": canvas.GREEN, "marginal": canvas.AMBER, "fails": canvas.RED}


def events(found: Events, applied_kv: float | None) -> Figure:
    figure = canvas.new_figure(1.9, laid_out=False)
    axes = figure.add_axes((0.165, 0.23, 0.825, 0.66))
    ends = [applied_kv] if applied_kv else []
    possible = found.possible()
    for row, (name, voltage) in enumerate(possible.items()):
        # Red and green are kept for the outcome of a check.
        colour, marker = canvas.BLUE, canvas.MARKERS[list(EVENTS).index(name)]
        kv, low, high = voltage.quoted
        axes.hlines(row, low, high, color=colour, linewidth=6, alpha=0.35)
        axes.plot(kv, row, marker, color=colour, markersize=6)
        text = f"{kilovolts(kv)} kV, {voltage.mechanism}"
        behind = {"facecolor": "w", "edgecolor": "none", "pad": 0.5}
        axes.annotate(text, (kv, row), (0, 7), textcoords="offset points", ha="center", size=7.5, bbox=behind)
        ends += [low, high]
    canvas.name_rows(axes, [EVENTS[name] for name in possible])
    axes.set_ylim(len(possible) - 0.6, -0.75)
    axes.set_xlabel(f"Voltage, with its 90 % interval ({found.arc.unit})")
    if applied_kv:
        axes.axvline(applied_kv, color=canvas.INK, linestyle="--", linewidth=1, zorder=1)
        label, top = f"applied, {kilovolts(applied_kv)} kV", axes.get_xaxis_transform()
        axes.text(applied_kv, 1.02, label, transform=top, ha="center", va="bottom", size=7.5)
    canvas.log_if_wide(axes, "x", ends, 6)
    axes.margins(x=0.19)
    return figure


def margins(checks: Mapping[str, Check]) -> Figure:
    figure, axes = canvas.new_axes(0.75 + 0.24 * len(checks))
    values = [check.margin for check in checks.values()]
    colours = [OUTCOME_COLOURS[check.outcome] for check in checks.values()]
    bars = axes.barh(range(len(checks)), [value - 1 for value in values], 0.6, left=1, color=colours)
    labels = [f"{check.margin:#.3g}, {check.outcome}" for check in checks.values()]
    axes.bar_label(bars, labels, padding=3, fontsize=7.5)
    axes.axvline(1, color=canvas.INK, linewidth=1)
    canvas.name_rows(axes, [check_title(name) for name in checks])
    low, high = min(*values, 0.8), max(*values, 1.25)
    room = (high / low) ** 0.3
    ends = low / room, high * room
    canvas.log_if_wide(axes, "x", ends, 1)
    axes.set(xlim=ends, xlabel="Margin = available / required. A check passes at 1 or more.")
    return figure
