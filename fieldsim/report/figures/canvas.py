"""The style and the layouts that all figures share, and their output as files. Nothing here uses pyplot."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, style, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fieldsim.files import outputs
from fieldsim.files.unrecorded import FIGURE_INCHES

# Okabe and Ito's colours, which stay apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2733", "#8c8c8c")
BLUE, RED, GREEN, _, AMBER, SKY, INK, GREY = PALETTE
# Pink stands out on every colour of the field maps.
PINK = "#ff5fb0"
METAL = "#c9ced4"
# For grid lines, and for the cells of a map that have no value.
PALE = "#e4e8ec"
MARKERS = "osD^vP*X"
# Dash patterns tell lines apart in grey print, and where they coincide.
DASHES = ("-", "--", "-.", ":")
COLOUR_MAP = "viridis"
# More marks than this are drawn as pixels, which keeps an SVG small.
MAX_VECTORS = 1500
LONGEST_LABEL = 44
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# For the scripts that matplotlib's own font lacks.
EAST_ASIAN_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans GB", "Malgun Gothic")
# Without a date an SVG is repeatable. Light compression writes a PNG a third faster, and makes it a sixth larger.
SAVE_OPTIONS: dict[str, Any] = {"svg": {"metadata": {"Date": None}}, "png": {"pil_kwargs": {"compress_level": 3}}}


@cache
def _settings() -> dict[str, Any]:
    installed = font_manager.get_font_names()
    return {
        "font.family": ["sans-serif", *(name for name in EAST_ASIAN_FONTS if name in installed)],
        "font.sans-serif": ["DejaVu Sans", "Verdana"],
        "font.size": 8.5,
        "text.color": INK,
        "axes.labelcolor": INK,
        "axes.edgecolor": "#66717d",
        "axes.linewidth": 0.7,
        "axes.titlesize": 9,
        "axes.titley": 1.0,  # a fixed height saves measuring the axes at each drawing
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": PALE,
        "grid.linewidth": 0.6,
        "xtick.color": "#46515d",
        "ytick.color": "#46515d",
        "lines.linewidth": 1.5,
        "lines.markersize": 4,
        "legend.frameon": False,
        "legend.fontsize": 8,
        # Text stays text: a journal can edit it, and a browser finds a font for any script.
        "svg.fonttype": "none",
        "svg.hashsalt": "fieldsim",
    }


@contextmanager
def house_style() -> Iterator[None]:
    """Apply fieldsim's matplotlib style in place of the user's rcParams, as a context or as a decorator."""
    with style.context(_settings(), after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support \w+ nat")
        yield


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Return the PNG for a notebook, which shows a plain Figure only once pyplot has been started."""
        return rendered(self, "png", 110)


def new_figure(height_inches: float, laid_out: bool = True) -> Figure:
    return _Figure((FIGURE_INCHES, height_inches), layout="constrained" if laid_out else None)


def new_axes(height_inches: float = 3.6) -> tuple[Figure, Axes]:
    figure = new_figure(height_inches)
    return figure, figure.add_subplot()


def fixed_axes(
    width_inches: float, height_inches: float, right_inches: float, legend_rows: int = 1
) -> tuple[Figure, Axes]:
    """Return a figure with axes of that size and room for labels and a legend. That is twice as fast as auto-layout."""
    left, below, above = 0.68, 0.6 + 0.17 * legend_rows, 0.1
    figure = _Figure((FIGURE_INCHES, below + height_inches + above))
    left += (FIGURE_INCHES - left - width_inches - right_inches) / 2
    across, up = figure.get_size_inches()
    axes = figure.add_axes((left / across, below / up, width_inches / across, height_inches / up))
    axes.xaxis.set_label_coords(0.5, -0.27 / height_inches)
    return figure, axes


def panels(count: int, across: int, height_inches: float) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = -(-count // across)
    figure = new_figure(down * height_inches + 0.2)
    return figure, [figure.add_subplot(down, across, number + 1) for number in range(count)]


def legend_below(figure: Figure, across: int = 4, title: str | None = None) -> None:
    """Add the legend of the first axes below the figure, where it hides no data."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    # A frame keeps a title from reading as a second line of the axis label.
    frame: dict[str, Any] = {"frameon": bool(title), "edgecolor": "#dfe4e9", "borderaxespad": 0.3}
    figure.legend(handles, labels, loc="outside lower center", ncols=across, title=title, columnspacing=1.4, **frame)


def one_line(text: object, longest: int = LONGEST_LABEL) -> str:
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return f"{line[: longest - 13]}…{line[-12:]}" if len(line) > longest else line


def literal(text: object, longest: int = LONGEST_LABEL) -> str:
    """Return a user's text as a label: one shortened line that matplotlib does not read as mathematics."""
    return one_line(text, longest).replace("$", r"\$")


def plain_number(value: float, _: object = None) -> str:
    """Return a tick label: 0.002 as it is, and a very small or large number with a power of ten."""
    digits, _, power = f"{value:g}".partition("e")
    factor = "" if digits == "1" else f"{digits}×"
    return f"{factor}10{str(int(power)).translate(SUPERSCRIPTS)}" if power else digits


def plain_log_ticks(axis: Axis, low: float, high: float, most: int = 8) -> None:
    """Label a logarithmic axis with plain numbers such as 0.2, 0.5 and 1, using up to about `most` ticks."""
    decades = np.log10(high / low)
    steps = (1, 2, 5) if 3 * decades < most else (1,)
    wide = ticker.LogLocator(subs=steps, numticks=most + 1)
    axis.set_major_locator(wide if decades > 0.7 else ticker.MaxNLocator(most - 2, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(ticker.FuncFormatter(plain_number))
    axis.set_minor_locator(ticker.NullLocator())


def spans_decades(values: ArrayLike, ratio: float = 15) -> bool:
    finite = np.asarray(values, float)[np.isfinite(np.asarray(values, float))]
    return bool(finite.size and finite.min() > 0 and finite.max() > ratio * finite.min())


def log_if_wide(axes: Axes, which: str, values: ArrayLike, ratio: float = 15) -> None:
    """Make the axes named in `which` ("x", "y" or "xy") logarithmic if the values span that ratio."""
    if spans_decades(values, ratio):
        numbers = np.asarray(values, float)
        for name in which:
            axes.set(**{f"{name}scale": "log"})
            plain_log_ticks(getattr(axes, f"{name}axis"), np.nanmin(numbers), np.nanmax(numbers))


def name_rows(axes: Axes, names: Sequence[object]) -> None:
    axes.set_yticks(range(len(names)), [literal(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def mark_on_x_axis(axes: Axes, x: ArrayLike, label: str) -> None:
    """Draw red crosses on the x axis, for points that have no value."""
    if np.size(x):
        along_axis = axes.get_xaxis_transform()
        axes.plot(x, np.zeros(np.size(x)), "x", color=RED, ms=6, clip_on=False, transform=along_axis, label=label)


@house_style()
def rendered(figure: Figure, kind: str, dpi: int) -> bytes:
    """Return the figure as the content of a file. `kind` is "png" or "svg"."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi, **SAVE_OPTIONS.get(kind, {}))
    return buffer.getvalue()


def write_figures(folder: Path, figures: Mapping[str, Figure], kinds: Sequence[str], dpi: int = 300) -> list[Path]:
    files = {folder / f"{name}.{kind}": rendered(each, kind, dpi) for name, each in figures.items() for kind in kinds}
    outputs.write("figure", files)
    return list(files)
