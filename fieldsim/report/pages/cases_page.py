"""The page that compares the cases of one run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fieldsim.analysis.distances import Distances
from fieldsim.analysis.features import FEATURES
from fieldsim.analysis.peaks import Peak
from fieldsim.case.check_names import check_title
from fieldsim.case.keys import flattened
from fieldsim.physics.events import EVENTS
from fieldsim.rating.assessment import Assessment
from fieldsim.rating.checks import NO_TYPE_TEST, Verdict
from fieldsim.report.figures import canvas
from fieldsim.report.page import Block, Chart, Page, Section, Table, Text, Tile, kilovolts
from fieldsim.report.pages.inputs import setting_text
from fieldsim.report.text import summary
from fieldsim.report.text.scale import PER_KV
from fieldsim.simulation.results.criteria import CRITERIA
from fieldsim.voltage.prediction import Events
from geometries.arrays import Floats

LINE_STYLES = ("-", "--", ":")
MAX_PROFILES = len(LINE_STYLES) * len(canvas.PALETTE)


@dataclass(frozen=True, eq=False)
class CaseSummary:
    """The values that the page needs of a case, so that its mesh can be freed."""

    name: str
    """A name that is unique within the run and valid as a folder name."""
    events: Events
    verdict: Verdict | None
    applied_kv: float | None
    settings: dict[str, Any]
    criteria_kv_peak: dict[str, float | None]
    features: dict[str, float]
    distances: Distances
    peaks: dict[str, Peak]
    estimated_error_percent: float
    distance_cm: Floats
    field_kv_cm: Floats

    @classmethod
    def of(cls, a: Assessment, name: str) -> Self:
        s = a.simulation
        settings, profile = flattened(a.case.resolved()), (s.profile.distance_cm, s.profile.magnitude_kv_cm)
        found = s.criteria.kv_peak, s.features, s.distances, s.peaks, s.estimated_error_percent
        return cls(name, a.events, a.verdict, a.case.applied_kv, settings, *found, *profile)


@canvas.house_style()
def cases_page(cases: Sequence[CaseSummary], failures: Sequence[str] = (), linked: bool = False) -> Page:
    """Return the page. `linked` means that each case has its own report, in a folder of its name beside the page."""
    ranked, names = sorted(cases, key=lambda case: case.events.arc.kv_peak), [case.name for case in cases]
    unit, crest = ("rms", math.sqrt(2)) if all(case.events.arc.kv_rms for case in cases) else ("peak", 1.0)
    tiles = [
        Tile(f"{label} arc inception voltage", kilovolts(case.events.arc.kv_peak / crest), f"kV {unit}", case.name)
        for label, case in (("Lowest", ranked[0]), ("Highest", ranked[-1]))
    ]
    if verdicts := [case.verdict.passed for case in cases if case.verdict]:
        count, total = str(sum(verdicts)), f"of {len(verdicts)}"
        tiles.insert(0, Tile("Rated cases that pass", count, total, NO_TYPE_TEST, not all(verdicts)))
    links = ("Each name opens its own report.", [f"{name}/report.html" for name in names]) if linked else ("", [])
    lead: list[Block] = [
        *(Text(f"Not solved: {failure}", alarming=True) for failure in failures),
        Chart("voltages", _voltages(cases, unit, crest), summary.INTERVAL),
        Table.of(_answers(cases, unit, crest), *links),
    ]
    if rated := [(case.name, v.outcome, v.margin, check_title(v.governing)) for case in cases if (v := case.verdict)]:
        lead.insert(len(failures), Table(["Case", "Outcome", "Margin", "Governing check"], rated))
    criteria = [
        (words, *((kv := case.criteria_kv_peak[name]) and kv / crest for case in cases))
        for name, words in CRITERIA.items()
    ]
    features = [(name, unit, *(case.features[name] for case in cases)) for name, (unit, _) in FEATURES.items()]
    caption = "The field along each path"
    if len(cases) > MAX_PROFILES:
        caption += f", for the first {MAX_PROFILES} cases"
    on_path = "At 1 kV applied. The features describe the path alone, and Emax is the highest field on it."
    peaks = [(case.name, *row) for case in cases for row in summary.peak_rows(case.peaks, PER_KV)]
    sections = [
        Section("What differs", [_differences(cases)]),
        Section("Distances", [Table.of(_distances(cases))]),
        Section("The highest field in each region", [Table(["Case", *summary.peak_header(PER_KV)], peaks)]),
        Section("Along the path", [Chart("profiles", _profiles(cases[:MAX_PROFILES]), f"{caption}.")]),
        Section("Features", [Table(["Feature", "Unit", *names], features, on_path)]),
        Section("Discharge criteria", [Table(["Criterion", *names], criteria, f"In kV {unit}, from physics alone.")]),
    ]
    title = f"{len(cases)} cases compared" if len(cases) > 1 else "1 case"
    return Page("run", "Insulation report", title, tiles, lead, sections)


def _answers(cases: Sequence[CaseSummary], unit: str, crest: float) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Case": case.name,
            **{
                f"{words} (kV {unit})": (v := getattr(case.events, name)) and v.kv_peak / crest
                for name, words in EVENTS.items()
            },
            "Arc margin": case.events.arc.margin,
            "Arc basis": case.events.arc.basis,
            "Arc mechanism": case.events.arc.mechanism,
        }
        for case in cases
    ).dropna(axis=1, how="all")


def _distances(cases: Sequence[CaseSummary]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Case": case.name,
            "Arcing (mm)": case.distances.arcing_mm,
            "Creepage (mm)": case.distances.creepage_mm,
            "Form factor": case.distances.form_factor,
            "Estimated error of the mesh (%)": round(case.estimated_error_percent, 2),
        }
        for case in cases
    ).dropna(axis=1, how="all")


def _differences(cases: Sequence[CaseSummary]) -> Block:
    keys = dict.fromkeys(key for case in cases for key in case.settings if key != "name")
    values = {key: [case.settings.get(key) for case in cases] for key in sorted(keys)}
    rows = [
        (key, *(None if value is None else setting_text(value) for value in row))
        for key, row in values.items()
        # A key that only some cases have does not count as a difference.
        if len({repr(case.settings[key]) for case in cases if key in case.settings}) > 1
    ]
    return Table(["Key", *(case.name for case in cases)], rows) if rows else Text("All settings are the same.")


def _voltages(cases: Sequence[CaseSummary], unit: str, crest: float) -> Figure:
    figure, axes = canvas.new_axes(1.1 + 0.42 * len(cases))
    ends = []
    for number, (name, words) in enumerate(EVENTS.items()):
        found = (getattr(case.events, name) for case in cases)
        peaks = [(v.kv_peak, v.low_kv_peak, v.high_kv_peak) if v else [np.nan] * 3 for v in found]
        value, low, high = np.transpose(peaks) / crest
        rows, colour = np.arange(len(cases)) + 0.24 * (number - 1), canvas.PALETTE[number]
        axes.hlines(rows, low, high, color=colour, linewidth=4, alpha=0.35)
        axes.plot(value, rows, canvas.MARKERS[number], color=colour, markersize=4.5, label=words)
        ends += [each for each in (*low, *high) if np.isfinite(each)]
    applied = [
        (case.applied_kv * case.events.arc.kv_peak / case.events.arc.quoted[0] / crest, row)
        for row, case in enumerate(cases)
        if case.applied_kv
    ]
    if applied:
        axes.plot(*np.transpose(applied), "|", color=canvas.INK, markersize=20, mew=1.4, label="Applied")
    canvas.name_rows(axes, [case.name for case in cases])
    axes.set_xlabel(f"Voltage, with its 90 % interval (kV {unit})")
    canvas.log_if_wide(axes, "x", ends, 20)
    canvas.legend_below(figure)
    return figure


def _profiles(cases: Sequence[CaseSummary]) -> Figure:
    figure, axes = canvas.new_axes(3.4 + 0.06 * len(cases))
    for number, case in enumerate(cases):
        style, colour = divmod(number, len(canvas.PALETTE))
        share = 100 * case.distance_cm / case.distance_cm[-1]
        # The space keeps a name that starts with an underscore in the legend.
        label = f" {canvas.literal(case.name, 30)}"
        axes.plot(share, case.field_kv_cm, LINE_STYLES[style], color=canvas.PALETTE[colour], lw=1.2, label=label)
    ends = min(case.features["Eave"] for case in cases) / 5, 1.2 * max(case.features["Emax"] for case in cases)
    canvas.log_if_wide(axes, "y", ends, 50)
    axes.set_ylim(ends[0] if axes.get_yscale() == "log" else 0, ends[1])
    axes.set(xlabel="Distance from the live end (% of the path)", ylabel=PER_KV.field_label)
    axes.grid(axis="y")
    canvas.legend_below(figure, 2 if len(cases) == 4 else 3)
    return figure
