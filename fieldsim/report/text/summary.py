"""One case in a few lines, which the terminal and the report share."""

import math
from collections.abc import Mapping, Sequence

from fieldsim.analysis.peaks import Peak
from fieldsim.case.check_names import check_title
from fieldsim.physics.events import EVENTS
from fieldsim.rating.assessment import Assessment
from fieldsim.rating.checks import NO_TYPE_TEST, Check, Verdict
from fieldsim.rating.requirements import ROUNDING
from fieldsim.rating.weather_sensitivity import weather_warning
from fieldsim.report.page import kilovolts, shown
from fieldsim.report.text.scale import PER_KV, Scale
from fieldsim.simulation.record import Simulation
from fieldsim.voltage.prediction import Events
from geometries.specimen import Role

INTERVAL = "A 90 % interval is for the mean of repeated tests. Its low end is not a withstand voltage."
CHECK_HEADER = ("Check", "Required", "Available", "Unit", "Margin", "Outcome")
SITE_NAMES = {
    "live": "the live electrode",
    "ground": "the ground electrode",
    "wall": "the earthed enclosure",
    "floating": "a floating conductor",
    "droplet": "a droplet",
    "film edge": "the edge of a dry band",
    "solid": "the surface of a solid",
    "void": "the wall of a sealed void",
}
METAL_SITES = {"live", "ground", "wall", "floating"}
OUTCOME_VERBS = {"passes": "passes", "marginal": "is marginal", "fails": "fails"}
# This heat [W/m²] evaporates a wet layer of 100 g/m² in about two minutes.
QUICK_DRYING = 2000.0
KINDS = {False: "smooth", True: "sharp edge"}


def place(point: Sequence[float]) -> str:
    """Return a point's coordinates as text, to 0.01 mm."""
    return ", ".join(f"{round(value, 2) + 0.0:g}" for value in point)


def percent(probability: float | None) -> str:
    """Return a probability as text. Digits below 0.1 % and above 99.9 % mean little, so only the bound is given."""
    value = 100 * (probability or 0.0)
    return "< 0.1 %" if value < 0.1 else "> 99.9 %" if value > 99.9 else f"{value:.{0 if 9.95 <= value < 99 else 1}f} %"


def water(a: Assessment) -> dict[str, str]:
    """Return labelled lines on the onset of drop corona and on the rain."""
    s, found = a.simulation, {}
    if (drop := s.onsets.drop).place_mm:
        kv = kilovolts(drop.kv_peak / s.problem.waveform.crest_factor)
        found["Drop corona"] = f"from {kv} {a.events.arc.unit}, first on a drop at ({place(drop.place_mm)}) mm"
    if s.problem.rain and a.case.rain:
        reached = s.geometry.shelter(s.problem.rain).wet_share
        found["Rain"] = (
            f"{a.case.rain.rate_mm_min:g} mm/min, which wets {100 * reached:.0f} % of the exposed insulation"
        )
    return found


def facts(s: Simulation, scale: Scale) -> dict[str, str]:
    """Return labelled lines on the distances, the highest field in the gas and the mesh's estimated error."""
    d, to_wall = s.distances, " to the earthed wall" * s.geometry.arcs_to_wall
    distances = ["no path through the gas" if d.arcing_mm is None else f"arcing {d.arcing_mm:.4g} mm{to_wall}"]
    if d.creepage_mm is not None:
        distances.append(f"creepage {d.creepage_mm:.4g} mm")
    if d.form_factor is not None:
        distances.append(f"form factor {d.form_factor:.3g}")
    to_earth = " to earth" * (len(s.specimen.phases) > 1 and any(gap.ground.phase is None for gap in s.geometry.gaps))
    lines = {f"Distances{to_earth}": ", ".join(distances)}
    if peak := max((s.peaks[name] for name in s.specimen.named(Role.GAS)), key=lambda each: each.kv_cm, default=None):
        edge = ", at a sharp edge" if peak.edge else ""
        lines["Highest field"] = f"{scale.kv * peak.kv_cm:.4g} kV/cm in the gas at {scale.words}{edge}"
    error = f"{s.estimated_error_percent:.{1 if s.estimated_error_percent < 10 else 0}f} %"
    limit = ", and refinement has reached its limit" * s.accuracy.at_limit
    if s.accuracy.overall > 1.5 * s.accuracy.error:
        limit = f" at a peak in a solid, and {100 * s.accuracy.error:.1f} % elsewhere{limit}"
    lines["Mesh"] = f"{s.field.system.unknowns:,} unknowns, estimated error {error}{limit}"
    return lines


def quoted_title(check: str) -> str:
    return f"“{check_title(check)}”"


def verdict_headline(a: Assessment, verdict: Verdict) -> str:
    """Return the lines that the terminal shows above the table of checks."""
    decision = f"{a.case.name}: the part {OUTCOME_VERBS[verdict.outcome]}"
    return "\n".join([decision, verdict_reason(verdict, a.checks), NO_TYPE_TEST])


def events_headline(a: Assessment) -> str:
    """Return the lines that the terminal shows above the table of events."""
    arc = a.events.arc
    margins = f"\nEach margin is the interval's low end divided by the applied {Scale.of(a).words}." * bool(arc.margin)
    return f"{a.case.name}: arc inception at {kilovolts(arc.quoted[0])} {arc.unit}{margins}"


def verdict_reason(verdict: Verdict, checks: Mapping[str, Check]) -> str:
    """Return a sentence that names the check with the least margin among those that have the verdict's outcome."""
    alike = [name for name, check in checks.items() if check.outcome == verdict.outcome]
    if verdict.passed or not alike:
        doubt = "" if verdict.passed else ", but see the warning below"
        least = f"The least margin is {verdict.margin:#.3g}, in the check {quoted_title(verdict.governing)}."
        return f"Every check passes{doubt}. {least}"
    name, others = min(alike, key=lambda each: checks[each].margin), len(alike) - 1
    weakest = checks[name]
    text = f"The check {quoted_title(name)} {OUTCOME_VERBS[verdict.outcome]}, with a margin of {weakest.margin:#.3g}."
    if name == "creepage" and weakest.note:
        text += f" {weakest.note}"
    more = "One other check has the same outcome." if others == 1 else f"{others} other checks have the same outcome."
    return f"{text} {more}" if others else text


def event_header(events: Events) -> list[str]:
    margin = ["Margin"] if events.arc.margin else []
    return ["Event", events.arc.unit, "90 % interval", *margin, "Mechanism", "Basis"]


def event_rows(events: Events) -> list[list[str]]:
    rows = []
    for name, v in events.possible().items():
        kv, low, high = map(kilovolts, v.quoted)
        margin = [f"{v.margin:.3g}"] if v.margin else []
        rows.append([EVENTS[name], kv, f"{low} to {high}", *margin, v.mechanism, v.basis])
    return rows


def check_rows(checks: Mapping[str, Check]) -> list[tuple[str, float, float, str, float, str]]:
    return [(check_title(name), c.required, c.available, c.unit, c.margin, c.outcome) for name, c in checks.items()]


def _voltage_mismatch(a: Assessment) -> str:
    """Return a warning if the rated voltage, which the verdict uses, differs from the applied voltage."""
    rating, source = a.case.rating, a.case.source
    if not (rating and source.voltage_kv):
        return ""
    service = rating.voltages[0]
    if service and source.waveform == "ac" and math.isclose(service, source.voltage_kv, rel_tol=ROUNDING):
        return ""
    rated = f", with {kilovolts(service)} kV rms in service" if service else "'s test voltages"
    return (
        f"The verdict is for the rating{rated}. It does not judge the applied {Scale.of(a).words}, which the events' "
        "margins and probabilities and the field maps use."
    )


def warnings(a: Assessment) -> list[str]:
    found = [*a.simulation.problem.arrangement.warnings, a.verdict.note if a.verdict else "", _voltage_mismatch(a)]
    if "service" in a.checks:
        found.append(a.checks["service"].note)
    found.append(weather_warning(a.weather_losses))
    return [warning for warning in found if warning]


def routes(a: Assessment) -> dict[str, str]:
    """Return the route of the flashover, and that of a withstand test that governs the verdict, in words."""
    found, several = {}, len(a.simulation.geometry.gaps) > 1
    for label, route in (("Route", a.route), ("Route in the test", a.test_route)):
        if route:
            live, other = route.conductors
            at = f"at ({place(route.start_mm)}) mm"
            found[label] = f"{route} between {live} and {other}" if several else str(route)
            if several and route.starts_on in METAL_SITES:
                # A site's kind names its end of the gap, which need not be that conductor's role.
                found[label] += f", starting {at}"
            elif route.starts_on:
                live = live if several else "live"
                found[label] += f", from {SITE_NAMES[route.starts_on]} {at}, while {live} is {route.polarity}"
    return found


def _dries_a_band(s: Simulation, kv: float) -> bool:
    """Return whether this voltage forms a dry band. Layers that are already interrupted do not count."""
    unbroken = (arc for arc in s.onsets.arcs if not arc.wet.layer.gaps)
    return any(arc.onsets.dry_band_formation <= kv * s.problem.waveform.crest_factor for arc in unbroken)


def service(a: Assessment) -> dict[str, str]:
    """Return labelled lines on the leakage current at the applied voltage, and on the heating power."""
    found, surface, applied = {}, a.simulation.surface, a.applied
    if applied and applied.leakage_ma > 1e-6 and applied.loss_w:
        current, power = f"{shown(applied.leakage_ma, 3)} mA", f"{shown(applied.loss_w, 3)} W"
        text = f"{current} and {power} at {Scale.of(a).words}"
        hottest = f"{shown(float(f'{applied.hottest_band_w_m2 or 0:.3g}'), 3)} W/m²"
        if _dries_a_band(a.simulation, applied.voltage_kv):
            when = "within moments" if (applied.hottest_band_w_m2 or 0) > QUICK_DRYING else "in time"
            text = (
                f"{current} at {Scale.of(a).words}, only at the moment of wetting. The momentary {power} "
                f"({hottest} in the hottest band) is not a service loss, because dry bands end it {when}."
            )
        elif applied.hottest_band_w_m2:
            text += f" while no band is dry, and {hottest} in the hottest band"
        elif a.case.pollution.dry_bands:
            text += ". This is the steady current, since the given bands are already dry."
        found["Leakage"] = text
    if surface.heating_w_m2:
        excess = -a.case.condensation.colder_k
        found["Heating"] = f"{surface.heating_w_m2:.3g} W/m² keep the surface {excess:g} K above the air"
    return found


def lines(a: Assessment) -> dict[str, str]:
    """Return the labelled lines that the terminal shows under the table of events."""
    s = a.simulation
    surface, f, found = s.surface, s.features, {"Arc inception": a.events.arc.note}
    if a.events.flashover.note != a.events.arc.note:
        found["Flashover"] = a.events.flashover.note
    if a.case.applied_kv:
        each = (f"{EVENTS[name].lower()} {percent(v.probability)}" for name, v in a.events.possible().items())
        found["Probability"] = f"at {Scale.of(a).words}: {', '.join(each)}"
    if s.geometry.solids:
        found["Surface"] = (
            f"{surface.temperature_c:.3g} °C, {surface.relative_humidity_percent:.3g} % humidity, "
            f"{surface.dew_g_m2:.2g} g/m² of dew, sheet conductance {surface.sheet_conductance_s:.2g} S"
        )
        if surface.arc_conductance_s and surface.arc_conductance_s != surface.sheet_conductance_s:
            found["Surface"] += f" ({surface.arc_conductance_s:.2g} S under an arc, which sets the flashover)"
    path = f"Emax {f['Emax']:.4g} and Eave {f['Eave']:.4g} kV/cm at 1 kV, a ratio of {f['Eha']:.3g}"
    return found | routes(a) | water(a) | service(a) | facts(s, Scale.of(a)) | {"Along the path": path}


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
