"""Compare the predicted events with a rating: one `Check` for each requirement, and one `Verdict` over all.

assessment.py passes in the `Requirements`, and the `Events` of voltage/prediction.py under each test condition. A check
passes if the low end of its interval meets the requirement, fails if even the estimate does not, and is marginal in
between. The checks and the verdict go into the result, and their margins guide `sizing`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, get_args

from fieldsim.analysis.peaks import EDGE_RADIUS
from fieldsim.case.check_names import CHECKS, WET_TEST
from fieldsim.case.series import LEVELS
from fieldsim.physics import water
from fieldsim.rating.requirements import POLLUTION_CLASSES, Requirements, check_of

if TYPE_CHECKING:
    from fieldsim.rating.service_life import ServiceLife
    from fieldsim.simulation.meshes.refinement import MeshAccuracy
    from fieldsim.voltage.prediction import Events, Voltage

# The withstand over the voltage at which half of the tests flash over (IEC 60071-2). In standard deviations, it
# lies 3 × 3 % lower under AC, 1.3 × 3 % under lightning impulse, and 1.3 × 6 % under switching impulse.
WITHSTAND_SHARES = {"ac_withstand": 0.910, "impulse_withstand": 0.961, "switching_withstand": 0.922}
# Beyond this error, a mesh is too coarse even to tell its own error, so no part passes on it.
UNTRUSTED_ERROR = 0.2
# A limit on a screened part, which has no field at all, gets this margin.
HIGHEST_MARGIN = 1e6
NO_TYPE_TEST = "A verdict is a prediction, and does not replace a type test."

Outcome = Literal["fails", "marginal", "passes"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
"""The outcomes, from worst to best."""


@dataclass(frozen=True)
class Check:
    """One requirement, and what the part offers against it. `margin` is `available` divided by `required`."""

    required: float
    available: float
    """What the part offers at the low end of the interval."""
    estimate: float
    """What the part offers by the best estimate."""
    unit: str
    margin: float
    passed: bool
    outcome: Outcome
    mechanism: str | None
    note: str

    @classmethod
    def of(cls, required: float, ends: tuple[float, float], unit: str, mechanism: str | None, note: str = "") -> Check:
        """Return a check. `ends` are the estimate of what is available, and the low end of its interval."""
        estimate, low = ends
        outcome = _outcome(required, estimate, low)
        return cls(required, low, estimate, unit, low / required, low >= required, outcome, mechanism, note)

    @classmethod
    def against(cls, required: float, event: Voltage, share: float = 1.0, note: str = "") -> Check:
        """Return the check of a required voltage against `share` times an event's voltage."""
        estimate, low, _ = event.quoted
        return cls.of(required, (share * estimate, share * low), event.unit, event.mechanism, note)


@dataclass(frozen=True)
class Verdict:
    margin: float
    """The least of the checks' margins."""
    governing: str
    """The check that has that margin."""
    passed: bool
    outcome: Outcome
    """The worst of the checks' outcomes."""
    note: str

    @classmethod
    def of(cls, checks: Mapping[str, Check], requirements: Requirements, mesh: MeshAccuracy) -> Verdict:
        governing = min(checks, key=lambda name: checks[name].margin)
        outcomes, notes = [check.outcome for check in checks.values()], []
        if requirements.lacks_switching_test:
            outcomes.append("marginal")
            notes.append(
                f"Above Um = {max(LEVELS):g} kV the switching impulse often governs, so the part cannot pass without "
                "that test. Give rating.switching_withstand_kv."
            )
        if mesh_could_change_outcome(checks, mesh):
            outcomes.append("marginal")
            cure = "It cannot be refined further within its limits." if mesh.at_limit else "Try a finer mesh.accuracy."
            notes.append(f"The mesh's estimated error of {100 * mesh.error:.2g} % is too large to decide this. {cure}")
        outcome = min(outcomes, key=OUTCOMES.index)
        return cls(checks[governing].margin, governing, outcome == "passes", outcome, " ".join(notes))


def mesh_could_change_outcome(checks: Mapping[str, Check], mesh: MeshAccuracy) -> bool:
    """Return whether the checks might have another worst outcome on an exact mesh.

    The margins already allow for the mesh's error. So a pass is in doubt only if the mesh has missed its tolerance.
    """
    of_the_field = [check for name, check in checks.items() if name != "creepage"]
    others = [check.outcome for name, check in checks.items() if name == "creepage"]

    def outcome(factor: float) -> Outcome:
        moved = (_outcome(each.required, factor * each.estimate, factor * each.available) for each in of_the_field)
        return min([*moved, *others], key=OUTCOMES.index)

    if outcome(1.0) == "passes":
        return mesh.at_limit and (mesh.error > UNTRUSTED_ERROR or outcome(1 / (1 + mesh.error)) != "passes")
    return outcome(1 + mesh.error) != outcome(1.0)


def _outcome(required: float, estimate: float, low: float) -> Outcome:
    return "passes" if low >= required else "fails" if estimate < required else "marginal"


def checks_of(requirements: Requirements, events: Mapping[str, Events], life: ServiceLife | None) -> dict[str, Check]:
    """Return the checks that apply. `events` holds the events under each condition of `conditions_of`, by name."""
    checks = {}
    if requirements.service_kv and life:
        checks = _service_checks(requirements, requirements.service_kv, events, life)
    for name, condition in weakest_tests(events).items():
        checks[name] = flashover_check(requirements, name, events[condition].flashover)
    return {name: checks[name] for name in (*CHECKS, *requirements.limits) if name in checks}


def weakest_tests(events: Mapping[str, Events]) -> dict[str, str]:
    """Return for each withstand test the condition of its weakest phase."""
    weakest_last = sorted(events, key=lambda name: -events[name].flashover.low_kv_peak)
    return {check_of(name): name for name in weakest_last if check_of(name) in (*WITHSTAND_SHARES, WET_TEST)}


def flashover_check(requirements: Requirements, name: str, flashover: Voltage) -> Check:
    """Return the check of a flashover voltage against the service voltage or the withstand test of that name."""
    if name == "service":
        return Check.against(requirements.service_kv or 0.0, flashover)
    test = requirements.wet_test if name == WET_TEST and requirements.wet_test else name
    return Check.against(requirements.tests[test], flashover, WITHSTAND_SHARES[test])


def _service_checks(
    requirements: Requirements, kv: float, events: Mapping[str, Events], life: ServiceLife
) -> dict[str, Check]:
    """Return the checks at the service voltage `kv` [rms]: flashover, corona, stress, creepage and own limits."""
    arc, flashover = events["service"].arc, events["service"].flashover
    _, low, _ = arc.quoted
    arcs = arc.mechanism == "dry-band arc" and low < kv
    note = f"Dry-band arcs are to be expected in service: they may start from {low:.3g} kV rms." if arcs else ""
    checks = {"service": replace(flashover_check(requirements, "service", flashover), note=note)}
    if corona := events["corona"].corona:
        checks["corona"] = Check.against(kv, corona)
    if life.drop_corona_kv and life.drop_mm:
        place = ", ".join(f"{each:.1f}" for each in life.drop_mm)
        note = f"The worst place for a drop of {water.STANDARD_DROP[0]:g} µl is ({place}) mm."
        checks["drop_corona"] = Check.of(kv, life.drop_corona_kv, "kV rms", "drop corona", note)
    if life.field_kv_mm:
        note = f"The highest field in a polymer is in {life.stressed_part}."
        limits = life.limit_kv_mm, life.limit_kv_mm / (1 + life.field_error)
        checks["solid_stress"] = Check.of(kv * life.field_kv_mm, limits, "kV/mm rms", None, note)
    if requirements.pollution_class and life.creepage_mm:
        per_kv = POLLUTION_CLASSES[requirements.pollution_class].creepage_mm_kv
        note = f"Pollution class {requirements.pollution_class} asks for {per_kv:g} mm for each kV to earth."
        if round(across := life.creepage_voltage, 3) != 1:
            note += f" This creepage has {across:.3g} times that voltage across it."
        checks["creepage"] = Check.of(per_kv * kv * across, (life.creepage_mm,) * 2, "mm", None, note)
    for (name, limit), (kv_mm, at_mm, is_at_an_edge) in zip(requirements.limits.items(), life.limited, strict=True):
        where = f"in {limit.region}" if limit.region else f"on {limit.surface}"
        what = f"mean over {limit.over_mm:g} mm" if limit.over_mm else "field"
        note = f"The highest {what} {where} is at ({', '.join(f'{each:.1f}' for each in at_mm)}) mm."
        if is_at_an_edge:
            note += f" That is a sharp edge, where the mean within {EDGE_RADIUS:g} mm stands in."
        limits = limit.kv_mm, limit.kv_mm / (1 + life.field_error)
        checks[name] = Check.of(max(kv * kv_mm, limit.kv_mm / HIGHEST_MARGIN), limits, "kV/mm rms", None, note)
    return checks
