"""The five checks, and their verdict."""

from collections.abc import Mapping
from dataclasses import dataclass

from fieldsim.rating.duty import SITES, Duty
from fieldsim.voltage.prediction import Events, Voltage

CHECKS = {
    "corona": "No discharge when clean and dry",
    "service": "No flashover in this weather",
    "ac_withstand": "AC withstand test",
    "impulse_withstand": "Lightning impulse test",
    "creepage": "Creepage for the pollution class",
}
# The withstand over the voltage at which half of the tests flash over: 3 and 1.3 deviations of 3 % (IEC 60071-2).
AC_WITHSTAND, IMPULSE_WITHSTAND = 0.910, 0.961
NO_TYPE_TEST = "A verdict is a prediction, and no type test."


@dataclass(frozen=True)
class Check:
    required: float
    available: float
    """From the low end of the event's interval."""
    unit: str
    margin: float
    passed: bool
    mechanism: str | None
    note: str

    @classmethod
    def of(cls, required: float, available: float, unit: str, mechanism: str | None, note: str = "") -> "Check":
        return cls(required, available, unit, available / required, available >= required, mechanism, note)

    @classmethod
    def against(cls, required: float, event: Voltage, share: float = 1.0, note: str = "") -> "Check":
        return cls.of(required, share * event.quoted[1], event.unit, event.mechanism, note)


@dataclass(frozen=True)
class Verdict:
    margin: float
    """The least of the checks'."""
    governing: str
    passed: bool

    @classmethod
    def of(cls, checks: Mapping[str, Check]) -> "Verdict":
        name = min(checks, key=lambda each: checks[each].margin)
        return cls(checks[name].margin, name, checks[name].passed)


def checks_of(duty: Duty, events: Mapping[str, Events], creepage_mm: float | None) -> dict[str, Check]:
    """`events` are those under each of the duty's conditions. A check that does not apply is left out."""
    checks = {}
    if duty.service_kv:
        arc, flashover = events["service"].arc, events["service"].flashover
        _, low, _ = arc.quoted
        arcs = arc.mechanism == "dry-band arc" and low < duty.service_kv
        note = f"Dry-band arcs are to be expected in service: they may start from {low:.3g} kV rms." if arcs else ""
        checks["corona"] = Check.against(duty.service_kv, events["dry"].corona)
        checks["service"] = Check.against(duty.service_kv, flashover, note=note)
    if duty.ac_withstand_kv:
        checks["ac_withstand"] = Check.against(duty.ac_withstand_kv, events["dry"].flashover, AC_WITHSTAND)
    if kv := duty.impulse_withstand_kv:
        checks["impulse_withstand"] = Check.against(kv, events["impulse"].flashover, IMPULSE_WITHSTAND)
    if duty.service_kv and duty.pollution_class and creepage_mm:
        per_kv = SITES[duty.pollution_class].creepage_mm_kv
        note = f"Pollution class {duty.pollution_class} asks for {per_kv:g} mm for each kV to earth."
        checks["creepage"] = Check.of(per_kv * duty.service_kv, creepage_mm, "mm", None, note)
    return checks
