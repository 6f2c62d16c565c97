"""The report of a validation or a benchmark: its tables, each under the figure that suits it."""

from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure

from fieldsim.report.figures import canvas, epoxy_figures, field_figures, learning_figures
from fieldsim.report.page import Block, Chart, Facts, Page, Section, Table, Text, Tile, shown
from fieldsim.report.text.score_labels import heading
from fieldsim.report.views.framing import Framing
from fieldsim.validation.findings import Findings
from fieldsim.versions import versions


def _default_model(rows: pd.DataFrame) -> Figure:
    interval = rows["low"], rows["high"]
    return learning_figures.parity(rows["measured_kv"], rows["default"], interval, "voltage (kV rms)")


def _all_models(rows: pd.DataFrame) -> Figure:
    models = rows.drop(columns=["sample", "measured_kv", "low", "high"], errors="ignore").T.drop_duplicates().T
    return learning_figures.parities({name: (rows["measured_kv"], models[name]) for name in models}, "voltage (kV rms)")


def _dots(rows: pd.DataFrame, label: str) -> Figure:
    """Return a dot plot with a line for each row, named by its first cell, and a marker for each other column."""
    figure, axes = canvas.new_axes(1.1 + 0.28 * len(rows))
    values = rows.iloc[:, 1:].abs()
    for name, colour, marker in zip(values, canvas.PALETTE, canvas.MARKERS, strict=False):
        words = heading(name.removesuffix("_percent"))
        axes.plot(values[name], range(len(rows)), marker, color=colour, ms=5.5, fillstyle="none", mew=1.2, label=words)
    canvas.name_rows(axes, rows.iloc[:, 0].tolist())
    canvas.log_if_wide(axes, "x", values.where(values > 0))
    axes.set_xlabel(label)
    axes.grid()
    canvas.legend_below(figure)
    return figure


def _gaps(rows: pd.DataFrame) -> Figure:
    figure, (left, right) = canvas.panels(2, 2, 3.3)
    sizes = rows["diameter_mm"].map("{:g} mm spheres".format) if "diameter_mm" in rows else ["needles"] * len(rows)
    groups = rows.groupby(sizes, sort=False)
    for (name, gaps), colour, marker in zip(groups, canvas.PALETTE, canvas.MARKERS, strict=False):
        left.plot(gaps["gap_mm"], gaps["physics_kv_peak"], color=colour, linewidth=1)
        left.plot(gaps["gap_mm"], gaps["measured_kv_peak"], marker, color=colour, fillstyle="none", label=name)
        right.plot(gaps["gap_mm"], gaps["error_percent"], f"{marker}-", color=colour, linewidth=0.8, markersize=3)
    right.axhline(0, color=canvas.GREY, linewidth=0.8, zorder=1)
    canvas.log_if_wide(left, "y", rows["measured_kv_peak"])
    for axes, label in ((left, "Breakdown voltage (kV peak)"), (right, "Error (% of measured)")):
        canvas.log_if_wide(axes, "x", rows["gap_mm"])
        axes.set(xlabel="Gap (mm)", ylabel=label)
        axes.grid()
    canvas.legend_below(figure)
    return figure


def _stages(rows: pd.DataFrame) -> Figure:
    figure, axes = canvas.new_axes(3.0)
    stages, names = rows.filter(regex="_s$"), [f"{count:,} unknowns" for count in rows["unknowns"]]
    for name, colour in zip(stages, canvas.PALETTE, strict=False):
        before = stages.cumsum(axis=1)[name] - stages[name]
        axes.barh(range(len(rows)), stages[name], 0.66, before, color=colour, label=name.removesuffix("_s"))
    canvas.name_rows(axes, names)
    axes.set_xlabel("Time (s)")
    canvas.legend_below(figure, 5)
    return figure


_GAPS = "Markers on the left are the table's values, and lines are from physics alone."
# For each of a study's tables, its figures: the file name, the function that draws it, and the caption.
CHARTS: dict[str, list[tuple[str, Callable[[pd.DataFrame], Figure], str]]] = {
    "predictions": [
        ("predictions", _default_model, "The default model, with its 90 % intervals."),
        ("models", _all_models, "The models side by side."),
    ],
    "profiles": [("profiles", epoxy_figures.profiles, "At 1 kV applied.")],
    "error_surface": [("c-gamma", epoxy_figures.error_surface, "Grey marks fits that do not converge.")],
    "split_predictions": [
        ("splits", lambda rows: epoxy_figures.on_splits(rows.iloc[:, :4]), "Figure 8: the paper's method."),
        ("splits-models", epoxy_figures.on_splits, "Figure 9: with the paper's two other learners and our default."),
    ],
    "importance": [("importance", epoxy_figures.importance, "Each feature shuffled alone.")],
    "importance_of_sets": [("importance-sets", epoxy_figures.importance, "Each set shuffled as one.")],
    "leave_one_factor_out": [
        ("factors", lambda rows: _dots(rows, "MAPE (%)"), "Each model on a factor that it has never seen varied.")
    ],
    "spheres": [("spheres", _gaps, _GAPS)],
    "needles": [("needles", _gaps, _GAPS)],
    "exact": [
        (
            "errors",
            lambda rows: _dots(rows.filter(regex="^problem$|_percent$"), "Size of the error (%)"),
            "Errors against the exact solutions.",
        )
    ],
    "ladder": [("stages", _stages, "The time of each stage.")],
}
# These tables answer the study's question, so they come first.
FIRST = ("paper_split_means", "leave_one_experiment_out", "predictions", "leave_one_factor_out", "summary")


@canvas.house_style()
def study_page(study: Findings) -> Page:
    tiles = [
        Tile(_capital(heading(name.removesuffix("_percent"))), shown(value, 3), "%" * name.endswith("_percent"))
        for name, value in study.headline.items()
    ]
    sections = []
    for name in dict.fromkeys([*(name for name in FIRST if name in study.tables), *study.tables]):
        source = study.tables[name]
        blocks: list[Block] = [Chart(stem, draw(source.rows), text) for stem, draw, text in CHARTS.get(name, [])]
        rows = Table.of(source.rows.rename(columns=heading), source.note) if source.listed else Text(source.note)
        sections += _fields(study) if name == "profiles" else []
        sections.append(Section(source.title, [*blocks, rows]))
    sections.append(Section("The software", [Facts(versions(), "Versions")]))
    subject = "Benchmark" if study.name == "bench" else "Validation report"
    return Page("study", subject, study.title, tiles, [], sections)


def _fields(study: Findings) -> list[Section]:
    caption = "A plane through the gap. Thin white lines are equipotentials, 5 % of the voltage apart."
    framings = {title: Framing(simulation) for title, simulation in study.fields.items()}
    return [
        Section(title, [Chart("field", field_figures.field_map("side-view", each, each.side).figure, caption)])
        for title, each in framings.items()
    ]


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
