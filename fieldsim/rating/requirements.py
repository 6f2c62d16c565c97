"""What a rating asks of a part, and the problems that must be solved to see whether it holds."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fieldsim.case.check_names import WET_TEST
from fieldsim.case.model import Air, Case, Condensation, Droplets, Limit, Pollution, Rain, Source
from fieldsim.case.series import LEVELS
from fieldsim.physics import air, pollution
from fieldsim.simulation.problem import Problem, problem_of
from fieldsim.simulation.weather.climate import pressure_of

# Type tests are made at power frequency, and are corrected to 20 °C and 11 g/m³ (IEC 60060-1).
TEST_SOURCES = {
    "ac_withstand": Source(),
    "impulse_withstand": Source(waveform="impulse"),
    "switching_withstand": Source(waveform="switching"),
}
_SATURATED = float(air.vapour_density(air.magnus_pressure(20.0), 20.0))
REFERENCE_AIR = Air(temperature_c=20.0, relative_humidity_percent=100 * air.STANDARD_HUMIDITY / _SATURATED)
# A service voltage may be rounded up from Um / √3 by this share.
ROUNDING = 0.005


class Site(NamedTuple):
    """The bounds of one site pollution class, and the creepage that it requires."""

    creepage_mm_kv: float
    """The creepage distance for each kV rms to earth."""
    esdd_mg_cm2: float
    nsdd_mg_cm2: float
    """The highest ESDD and NSDD that belong to the class."""


# IEC 60815's, from secondary copies. The standard draws the bounds as bands on a chart; these are one reading of it.
POLLUTION_CLASSES = {
    "a": Site(22.0, 0.01, 0.03),
    "b": Site(27.8, 0.04, 0.1),
    "c": Site(34.7, 0.15, 0.3),
    "d": Site(43.3, 0.4, 0.8),
    "e": Site(53.7, float("inf"), float("inf")),
}


@dataclass(frozen=True)
class Requirements:
    """The voltages [kV], pollution class and field limits that a rating requires. None marks what it does not."""

    service_kv: float | None
    tests: dict[str, float]
    """The voltage of each withstand test that is asked, by the name of its check."""
    pollution_class: str | None
    lacks_switching_test: bool
    wet_test: str | None = None
    """The name of the withstand test that is repeated in rain."""
    limits: dict[str, Limit] = field(default_factory=dict)


def requirements_of(case: Case) -> Requirements | None:
    if not (rating := case.rating):
        return None
    service, *others = rating.voltages
    tests = {name: kv for name, kv in zip(TEST_SOURCES, (*others, rating.switching_withstand_kv), strict=True) if kv}
    highest = rating.highest_kv or math.sqrt(3) * (service or 0.0) / (1 + ROUNDING)
    lacking = highest > max(LEVELS) and not rating.switching_withstand_kv
    # Up to the end of the series the wet test is made under AC, and above it under switching impulse.
    wet = "switching_withstand" if highest > max(LEVELS) and not lacking else "ac_withstand"
    wet_test = wet if rating.outdoor and wet in tests else None
    return Requirements(service, tests, _class_of(case.pollution), lacking, wet_test, rating.limits)


def _class_of(deposit: Pollution) -> str | None:
    """Return the lightest pollution class that covers both deposits and the given conductance, or None if clean."""
    if not (deposit.esdd_mg_cm2 or deposit.nsdd_mg_cm2 or deposit.conductance_s):
        return None
    return next(
        name
        for name, (_, esdd, nsdd) in POLLUTION_CLASSES.items()
        if deposit.esdd_mg_cm2 <= esdd
        and deposit.nsdd_mg_cm2 <= nsdd
        and (deposit.conductance_s or 0.0) <= pollution.arc_conductance(esdd, nsdd)
    )


def conditions_of(case: Case, requirements: Requirements) -> dict[str, Problem]:
    """Return the problem of each test condition by its name, whatever the case's own source.

    The condition `corona` also serves `drop_corona`, `solid_stress`, `creepage` and the user's limits. All conditions
    share the case's mesh, unless it has meshed droplets.
    """
    held = case.model_copy(update={"source": Source(frequency_hz=case.source.frequency_hz)})
    clean = Pollution(dry_bands=case.pollution.dry_bands, wettability_class=case.pollution.wettability_class)
    no_weather = {"droplets": Droplets(), "condensation": Condensation(), "pollution": clean, "rain": None}
    dry = held.model_copy(update=no_weather)
    problems = {}
    if requirements.service_kv and case.rating:
        problems["service"] = problem_of(held)
        problems["corona"] = replace(
            problem_of(dry), ageing=True, outdoor=case.rating.outdoor, polluted=bool(requirements.pollution_class)
        )
    lab = dry.model_copy(update={"air": REFERENCE_AIR.model_copy(update={"pressure_kpa": pressure_of(case)})})
    tests = {name: problem_of(lab.model_copy(update={"source": TEST_SOURCES[name]})) for name in requirements.tests}
    if requirements.wet_test:
        in_rain = lab.model_copy(update={"source": TEST_SOURCES[requirements.wet_test], "rain": Rain()})
        tests[WET_TEST] = problem_of(in_rain)
    for number, potentials in enumerate(_each_phase_alone(case.potentials)):
        problems |= {f"{name} {number}": replace(each, potentials=potentials) for name, each in tests.items()}
    return problems


def check_of(condition: str) -> str:
    """Return the name of the check that a condition belongs to. A withstand test has one condition for each phase."""
    return condition.partition(" ")[0]


def _each_phase_alone(potentials: tuple[complex, ...]) -> Iterator[tuple[complex, ...]]:
    """Yield the potentials of each test. Parts of one phase keep their ratio, and the highest gets the test voltage."""
    angles = [round(cmath.phase(each), 6) for each in potentials]
    for angle in dict.fromkeys(angles):
        sizes = [abs(each) * (own == angle) for each, own in zip(potentials, angles, strict=True)]
        yield tuple(complex(each / max(sizes)) for each in sizes)
