"""The report of one case."""

import re

from fieldsim.analysis.features import FEATURES
from fieldsim.analysis.peaks import EDGE_RADIUS
from fieldsim.physics.events import EVENTS
from fieldsim.rating.assessment import Assessment
from fieldsim.rating.checks import NO_TYPE_TEST
from fieldsim.report.figures import decision_figures, path_figures
from fieldsim.report.figures.canvas import house_style
from fieldsim.report.figures.drop_figure import drop_figure
from fieldsim.report.page import Block, Chart, Facts, Page, Section, Statements, Table, Text, Tile, kilovolts, shown
from fieldsim.report.pages.field_views import field_views, view_3d
from fieldsim.report.pages.inputs import inputs, titles
from fieldsim.report.text import summary
from fieldsim.report.text.assembly_tables import conductor_tables, gap_table
from fieldsim.report.text.assumptions import assumptions
from fieldsim.report.text.scale import PER_KV, Scale
from fieldsim.report.views.framing import Framing
from fieldsim.report.views.governing import Governing
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.results.conductors import Capacitances
from fieldsim.simulation.results.criteria import CRITERIA
from fieldsim.simulation.results.mesh_check import FLIP_PERCENT, MeshCheck
from fieldsim.versions import versions
from fieldsim.voltage.prediction import UNLIKE_THE_ROWS, Voltage, arcs_beside_the_paper
from fieldsim.voltage.shipped import DEFAULT, PAPER
from geometries.symmetry import Axial, Mirror, Planar

MARGIN_RULE = " A margin is that low end divided by the applied voltage. Probabilities are at the applied voltage."
CHECK_RULE = (
    "The available value comes from the low end of an interval. A check passes if that is enough, fails if even the "
    "estimate is not, and is marginal in between. The tests are on the clean part, at 20 °C and 11 g/m³."
)
MODEL_LABELS = {
    DEFAULT: "The default model: discharge physics with fitted constants",
    PAPER: "The paper's model: GS-SVR on the 21 features",
}
SYMMETRIES: dict[type, str] = {Axial: "about the axis", Mirror: "a mirror plane", Planar: "the same at every depth"}
# Drops and dry bands have their own criteria, so this one alone is not the corona inception.
CRITERION_WORDS = CRITERIA | {"partial_discharge": "Discharge inception in any gas, from the solved field"}
CHECKED = {f"{name}_kv": words for name, words in CRITERIA.items()} | {
    "kv": "Arc inception voltage",
    "low_kv": "Low end of its interval",
    "high_kv": "High end of its interval",
    "corona": EVENTS["corona"],
    "flashover": "Flashover voltage",
    "capacitance_pf": "Capacitance",
}


@house_style()
def case_page(a: Assessment, mesh_check: MeshCheck | None = None, capacitances: Capacitances | None = None) -> Page:
    case, s = a.case, a.simulation
    framing = Framing(s, Scale.of(a), Governing.of(a))
    tables = ([gap_table(a)] if a.gaps else []) + conductor_tables(a, capacitances)
    sections = [
        *(Section(each.title, [each]) for each in tables),
        Section("Assumptions", [Statements(assumptions(a))]),
        Section("The field", field_views(framing, case.report.cuts)),
        *_heating(framing, case.applied_kv),
        *_drops(a),
        *([] if s.field.mesh.depth else [Section("The arrangement in 3D", [view_3d(framing)])]),
        Section("The highest field in each region", _peaks(s, framing.scale)),
        *_along_surface(s, framing.scale),
        Section("Along the path", _path(framing)),
        Section("Discharge criteria", _criteria(s, framing.governing)),
        Section("The air" if s.geometry.solids is None else "The state of the surface", [_surface(s)]),
        *([Section("Mesh check", _mesh_check(mesh_check))] if mesh_check else []),
        Section("Inputs", inputs(case)),
        Section("How it was solved", _provenance(s)),
    ]
    events = a.events.possible()
    tiles = [_event_tile(EVENTS[name], voltage, coloured=a.verdict is None) for name, voltage in events.items()]
    if verdict := a.verdict:
        remark = f"{summary.verdict_reason(verdict, a.checks)} {NO_TYPE_TEST}"
        tiles.insert(0, Tile("Verdict", verdict.outcome.capitalize(), "", remark, outcome=verdict.outcome))
    headline = 0 if verdict else list(events).index("arc")
    title, block = titles(case.name, case.report)
    return Page("case", "Insulation report", title, tiles, _lead(a), sections, headline, block)


def _event_tile(words: str, v: Voltage, coloured: bool) -> Tile:
    """Return an event's tile. With a rating it has no warning colour, since a margin below 1 need not fail a check."""
    kv, low, high = map(kilovolts, v.quoted)
    remark = f"90 % interval: {low} to {high} kV" + (
        f". Margin {shown(v.margin, 3)}, probability {summary.percent(v.probability)}" if v.margin else ""
    )
    return Tile(words, kv, v.unit, remark, alarming=coloured and v.margin is not None and v.margin < 1)


def _lead(a: Assessment) -> list[Block]:
    s, applied = a.simulation, a.case.applied_kv
    caption = summary.INTERVAL + MARGIN_RULE * bool(applied)
    blocks: list[Block] = [Chart("events", decision_figures.events(a.events, applied), caption)]
    blocks += [Text(warning, caution=True) for warning in summary.warnings(a)]
    if a.checks:
        notes = [check.note for name, check in a.checks.items() if check.note and name != "service"]
        caption = "The verdict is no better than the worst outcome."
        blocks.append(Chart("checks", decision_figures.margins(a.checks), caption))
        blocks.append(Table(summary.CHECK_HEADER, summary.check_rows(a.checks), " ".join([CHECK_RULE, *notes])))
    by_note: dict[str, list[str]] = {}
    for name, voltage in a.events.possible().items():
        by_note.setdefault(voltage.note, []).append(EVENTS[name].lower())
    bases = {f"Basis of {', '.join(names)}" if len(by_note) > 1 else "Basis": note for note, names in by_note.items()}
    facts = {"Arrangement": f"{s.problem.arrangement.description}; {s.problem.waveform.description}."}
    facts |= summary.routes(a) | summary.water(a) | summary.service(a) | summary.facts(s, Scale.of(a))
    return [*blocks, *_model_comparison(s), Facts(facts | bases)]


def _model_comparison(s: Simulation) -> list[Block]:
    if not (arcs := arcs_beside_the_paper(s.quantities, s.accuracy.error)):
        return []
    rows = []
    for name, words in MODEL_LABELS.items():
        kv, low, high = map(kilovolts, arcs[name].quoted)
        rows.append((words, kv, f"{low} to {high}", arcs[name].basis))
    note = (
        "This case is near the epoxy paper's specimen, so both shipped models apply. Both are fitted to that paper's "
        "28 measurements. The default has the smaller error on measurements that it has not seen."
    ) + UNLIKE_THE_ROWS * (UNLIKE_THE_ROWS in arcs[PAPER].note)
    return [Table(["Arc inception by", arcs[DEFAULT].unit, "90 % interval", "Basis"], rows, note)]


def _heating(framing: Framing, applied_kv: float | None) -> list[Section]:
    if not (heating := framing.heating):
        return []
    caption = (
        "The heat from the leakage current while the whole layer is wet. A dry band must interrupt all of the current, "
        "so the mean along an equipotential decides. By physics alone, the first band forms at "
        f"{kilovolts(heating.drying_kv)} kV rms, and then takes nearly the whole voltage."
    )
    return [Section("Dry-band formation", [Chart("heating", path_figures.heating(heating, applied_kv), caption)])]


def _drops(a: Assessment) -> list[Section]:
    """Return the section on drop corona, for the case's own drops or else for the drop of the outdoor check."""
    s, found = a.simulation, a.simulation.drop_map
    if not found and a.in_service:
        s, found = a.in_service, a.in_service.outdoor_drop
    if not (found and found.worst.place_mm):
        return []
    caption = (
        f"The voltage at which one {'further ' * bool(s.specimen.droplets)}drop of {found.cap.volume:.3g} µl would "
        "start to discharge, from the field at each place. Metal is grey and water light blue. Pale places hold "
        "no such drop, because they are beside metal, in a corner or sheltered from the rain."
    )
    return [Section("Drop corona", [Chart("drop-corona", drop_figure(s, found), caption)])]


def _peaks(s: Simulation, scale: Scale) -> list[Block]:
    note = f"The path's Emax, {shown(s.features['Emax'])} kV/cm at {PER_KV.words}, is the highest on the path alone."
    if any(peak.edge for peak in s.peaks.values()):
        note += f" At a sharp edge the field is unbounded, so its mean within {EDGE_RADIUS:g} mm is given."
    if s.problem.rain or s.onsets.arcs:
        note += " A peak at the edge of a wet area depends on the mesh, and the estimated error does not cover it."
    return [Table(summary.peak_header(scale), summary.peak_rows(s.peaks, scale), note)]


def _along_surface(s: Simulation, scale: Scale) -> list[Section]:
    if not (s.geometry.solids and s.geometry.creepage):
        return []
    caption = (
        "The tangential field along the creepage path. Where the path meets metal or a sharp "
        "edge, the height of a spike depends on the mesh."
    )
    figure = path_figures.surface_field(s, s.geometry.solids, s.geometry.creepage, scale)
    return [Section("Along the surface", [Chart("surface-field", figure, caption)])]


def _path(framing: Framing) -> list[Block]:
    s, height = framing.simulation, f"{framing.specimen.path_height:g} mm"
    if framing.has_own_path:
        where = f"runs from electrode to electrode, {height} over the surface"
    elif s.geometry.creepage:
        where = f"follows the creepage path, {height} over the surface"
    else:
        between = "runs from electrode to electrode"
        where = "is the arcing path" if s.geometry.arcing and s.specimen.path is None else between
    rows = [
        (name, s.features[name], unit, f"{meaning} on the path" if name == "Emax" else meaning)
        for name, (unit, meaning) in FEATURES.items()
    ]
    note = "The 21 features of this profile, at 1 kV applied. They describe the path alone."
    return [
        Chart("profile", path_figures.path_profile(s), f"The field along the feature path, which {where}."),
        Table(["Feature", "Value", "Unit", "Meaning"], rows, note),
    ]


def _criteria(s: Simulation, governing: Governing) -> list[Block]:
    c = s.criteria
    note = (
        "From physics alone, before any fitting to measurements, so they can differ from the answer above. "
        "A dash marks what cannot happen in this case."
    )
    if mechanism := governing.corona_mechanism:
        note += f" The first row is not the corona inception, whose mechanism here is {mechanism}."
    facts = {"First by these criteria": c.governing}
    if c.streamer_starts_on and c.streamer_start_mm:
        start = summary.place(c.streamer_start_mm)
        facts["A streamer starts on"] = f"{summary.SITE_NAMES[c.streamer_starts_on]}, at (x, y, z) = ({start}) mm"
    unit, sites = f"kV {c.waveform.unit}", s.corona_sites.items()
    onsets = [(summary.SITE_NAMES[site].capitalize(), kv / c.waveform.crest_factor) for site, kv in sites]
    rows = list(zip(CRITERION_WORDS.values(), c.voltages().values(), strict=True))
    blocks: list[Block] = [Table(["Criterion", unit], rows, note), Facts(facts)]
    if onsets:
        blocks.append(Table(["Corona onset on", unit], onsets, "Each site alone, as if no other had started first."))
    return blocks


def _surface(s: Simulation) -> Facts:
    state, solid = s.surface, s.geometry.solids is not None
    rows: list[tuple[str, float | None, str]] = [
        ("Temperature", state.temperature_c, "°C"),
        ("Relative humidity", state.relative_humidity_percent, "%"),
        ("Absolute humidity", state.absolute_humidity_g_m3, "g/m³"),
        ("Air density", state.air_density, "of that at 101.3 kPa and 20 °C"),
    ]
    if solid:
        rows += [
            ("Dew", state.dew_g_m2, "g/m²"),
            ("Wetness of the salt", 100 * state.wetness, "%"),
            ("Sheet conductance", state.sheet_conductance_s, "S"),
            ("Sheet conductance when fully wet", state.wetted_conductance_s, "S"),
            ("Conductance added by rain", state.rain_conductance_s or None, "S"),
            ("Conductivity of the droplets", state.droplet_conductivity_s_m, "S/m"),
            ("Conductance at the live electrode", s.terminal.conductance_s, "S"),
        ]
    rows.append(("Capacitance at the live electrode", s.terminal.capacitance_pf, "pF"))
    return Facts({name: f"{shown(value, 3)} {unit}" for name, value, unit in rows if value is not None})


def _mesh_check(check: MeshCheck) -> list[Block]:
    percent = shown(round(next(iter(check.change_percent.values())), 2))
    sentence = f"On a finer mesh, with {check.unknowns:,} unknowns, the voltage changes by {percent} %."
    blocks: list[Block] = [Text(sentence)]
    if check.flipped:
        warning = f"These change by more than {FLIP_PERCENT:g} %, and so describe another place on the path"
        blocks.append(Text(f"{warning}: {', '.join(check.flipped)}.", alarming=True))
    rows = [
        (CHECKED.get(re.sub("_(rms|peak)$", "", name), name), round(change, 2))
        for name, change in check.change_percent.items()
    ]
    return [*blocks, Table(["Quantity", "Change (%)"], rows)]


def _provenance(s: Simulation) -> list[Facts]:
    field = s.field
    solution = {
        "unknowns": f"{field.system.unknowns:,}",
        "cells": f"{len(field.mesh.cells):,}",
        "symmetry used": SYMMETRIES.get(type(s.specimen.symmetry), "none"),
        **{f"{stage} time": f"{seconds:.2f} s" for stage, seconds in s.stages_s.items()},
    }
    return [Facts(solution, "Solution"), Facts(versions(), "Versions")]
