"""One case in a few lines, which the terminal and the report share."""

from collections.abc import Mapping, Sequence

from fieldsim.analysis.peaks import Peak
from fieldsim.physics.events import EVENTS
from fieldsim.rating.assessment import Assessment
from fieldsim.rating.checks import CHECKS, Check
from fieldsim.report.page import kilovolts, shown
from fieldsim.report.scale import PER_KV, Scale
from fieldsim.simulation.criteria import CRITERIA
from fieldsim.simulation.record import Simulation
from fieldsim.voltage.prediction import Events
from geometries.specimen import Role

CHECK_HEADER = ("Check", "Required", "Available", "Unit", "Margin", "Passes")
KINDS = {False: "smooth", True: "sharp edge"}


def place(point: Sequence[float]) -> str:
    return ", ".join(f"{round(value, 2) + 0.0:g}" for value in point)


def facts(s: Simulation, scale: Scale) -> dict[str, str]:
    """The distances, the highest field in the gas, and how far the mesh can be trusted."""
    d, name = s.distances, max(s.specimen.named(Role.GAS), key=lambda name: s.peaks[name].kv_cm)
    distances = [f"arcing {d.arcing_mm:.4g} mm" + (" to the earthed wall" if s.geometry.arcs_to_wall else "")]
    if d.creepage_mm is not None:
        distances.append(f"creepage {d.creepage_mm:.4g} mm")
    if d.form_factor is not None:
        distances.append(f"form factor {d.form_factor:.3g}")
    edge = ", at a sharp edge" if s.peaks[name].edge else ""
    lines = {
        "Distances": ", ".join(distances),
        "Highest field": f"{scale.kv * s.peaks[name].kv_cm:.4g} kV/cm in the gas at {scale.words}{edge}",
    }
    if s.estimated_error_percent is not None:
        lines["Mesh"] = f"{s.field.system.unknowns:,} unknowns, estimated error {s.estimated_error_percent:.2g} %"
    return lines


def headline(a: Assessment) -> str:
    arc, verdict = a.events.arc, a.verdict
    decision = f"{'passes' if verdict.passed else 'fails'} with a margin of {verdict.margin:#.3g}; " if verdict else ""
    return f"{a.case.name}: {decision}arc inception at {kilovolts(arc.quoted[0])} {arc.unit}"


def event_header(events: Events) -> list[str]:
    return ["Event", events.arc.unit, "90 % interval", *(["Margin"] if events.arc.margin else []), "Mechanism", "Basis"]


def event_rows(events: Events) -> list[list[str]]:
    rows = []
    for name, words in EVENTS.items():
        v = getattr(events, name)
        kv, low, high = map(kilovolts, v.quoted)
        rows.append([words, kv, f"{low} to {high}", *([f"{v.margin:.3g}"] if v.margin else []), v.mechanism, v.basis])
    return rows


def check_rows(checks: Mapping[str, Check]) -> list[tuple[str, float, float, str, float, str]]:
    return [
        (CHECKS[name], c.required, c.available, c.unit, c.margin, "yes" if c.passed else "no")
        for name, c in checks.items()
    ]


def warnings(a: Assessment) -> list[str]:
    arcs = [a.checks["service"].note] if "service" in a.checks else []
    cliff = " ".join(["This case stands near a cliff.", *map(str, a.cliffs)]) if a.cliffs else ""
    return list(filter(None, [*arcs, cliff]))


def service(a: Assessment) -> dict[str, str]:
    """The leakage at the applied voltage, and what heating takes."""
    found, surface, applied = {}, a.simulation.problem.surface, a.applied
    if applied and applied.leakage_ma > 1e-6 and applied.loss_w:
        text = f"{shown(applied.leakage_ma, 3)} mA and {shown(applied.loss_w, 3)} W at {Scale.of(a).words}"
        if hottest := applied.hottest_band_w_m2:
            text += f" while no band is dry, and {shown(float(f'{hottest:.3g}'), 3)} W/m² in the hottest band"
        found["Leakage"] = text
    if surface.heating_w_m2:
        excess = -a.case.condensation.colder_k
        found["Heating"] = f"{surface.heating_w_m2:.3g} W/m² keep the surface {excess:g} K above the air"
    return found


def lines(a: Assessment) -> dict[str, str]:
    """What the terminal shows under the events."""
    s = a.simulation
    surface, f, found = s.problem.surface, s.features, {"Arc inception": a.events.arc.note}
    if a.events.flashover.note != a.events.arc.note:
        found["Flashover"] = a.events.flashover.note
    if s.geometry.solids:
        found["Surface"] = (
            f"{surface.temperature_c:.3g} °C, {surface.relative_humidity_percent:.3g} % humidity, "
            f"{surface.dew_g_m2:.2g} g/m² of dew, sheet conductance {surface.sheet_conductance_s:.2g} S"
        )
    path = f"Emax {f['Emax']:.4g} and Eave {f['Eave']:.4g} kV/cm at 1 kV, f = {f['Eha']:.3g}"
    return found | service(a) | facts(s, Scale.of(a)) | {"On the path alone": path}


def _with_one_kv(scale: Scale) -> list[Scale]:
    return list(dict.fromkeys([scale, PER_KV]))


def peak_header(scale: Scale) -> list[str]:
    fields = (f"kV/cm at {each.words.removesuffix(' applied')}" for each in _with_one_kv(scale))
    return ["Region", *fields, "At x, y, z (mm)", "Kind"]


def peak_rows(peaks: Mapping[str, Peak], scale: Scale) -> list[tuple[object, ...]]:
    return [
        (name, *(each.kv * peak.kv_cm for each in _with_one_kv(scale)), place(peak.at_mm), KINDS[peak.edge])
        for name, peak in peaks.items()
    ]


def criteria_rows(s: Simulation) -> list[tuple[str, float | None]]:
    return list(zip(CRITERIA.values(), s.criteria.voltages().values(), strict=True))
