"""Compute the state of each solid's surface from the weather and the deposits on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from fieldsim.case.model import Case, Rain
from fieldsim.errors import InputError
from fieldsim.physics import air, condensation, pollution, water
from fieldsim.physics.constants import Values
from fieldsim.physics.pollution import FILM_CLASS
from fieldsim.physics.wet_layer import Layer
from fieldsim.simulation.weather.climate import Climate
from geometries.arrangement import Arrangement
from geometries.slab.electrodes import MIN_DEPTH

States = Mapping[str, Any]
"""The fields of `Surface` by name. Each is one value, or an array over the times of a log."""


class Moisture(NamedTuple):
    """What earlier weather has left on a surface."""

    dew_g_m2: Values
    humidity_percent: Values
    """The relative humidity of the air at the surface."""
    in_solution: Values
    most_in_solution: Values
    """The dissolved share of the salt: as expected, and at most, if the salt was wet before."""

    @classmethod
    def steady(cls, case: Case, climate: Climate, length_mm: float) -> Self:
        """Return what one weather leaves within the case's duration. Rain wets all salt."""
        dew = condensation.dew_after(0.0, float(climate.condensing(length_mm)) * case.condensation.duration_s)
        humidity = 100.0 if climate.rain_mm_min else climate.surface_humidity_percent
        rising, falling = (pollution.in_solution(humidity, case.pollution.salt, each) for each in (True, False))
        return cls(dew, humidity, rising, falling)


@dataclass(frozen=True)
class Surface:
    """The state of one solid's surface, and of the air beside it."""

    temperature_c: float
    relative_humidity_percent: float
    absolute_humidity_g_m3: float
    """Both humidities are those of the air at the surface. A cold surface dries that air to its own saturation."""
    pressure_kpa: float
    air_density: float
    """The density relative to that at 101.3 kPa and 20 °C."""
    heating_w_m2: float
    """The power that keeps a heated surface warmer than the air."""
    dew_g_m2: float
    frost: bool
    """Whether there is water on a surface below 0 °C. It is taken as melted."""
    wetness: float
    """The salt's conductance, as a share of its conductance under dew."""
    sheet_conductance_s: float
    arc_conductance_s: float
    """The two conductances of a `Layer`: when first wetted, and under an arc."""
    wetted_conductance_s: float
    wetted_arc_conductance_s: float
    """Those two if the salt is as wet as it can be in this weather: after a damper spell, or around droplets."""
    rain_conductance_s: float
    """The sheet conductance that rain adds where it reaches the surface."""
    sheet_capacity_mm: float
    """Relative permittivity × thickness of dew and deposit."""
    damp_salt_mg_cm2: float
    """The salt deposit, weighted from 0 to 1 by how near the humidity is to dissolving pure salt."""
    droplet_conductivity_s_m: float | None
    clean_water_conductivity_s_m: float | None
    """The droplets' conductivity before salt dissolves in them."""

    @classmethod
    def of(cls, states: States, row: int = 0) -> Self:
        """Return the state at one time."""
        values = {name: np.asarray(each) for name, each in states.items()}
        return cls(**{name: each.item(row if each.ndim else 0) for name, each in values.items()})

    @property
    def layer(self) -> Layer:
        return Layer(self.sheet_conductance_s, self.arc_conductance_s)

    @property
    def wettest_layer(self) -> Layer:
        return Layer(self.wetted_conductance_s, self.wetted_arc_conductance_s)


def surface_states(case: Case, arrangement: Arrangement) -> dict[str, Surface]:
    """Return the state of each solid's surface. Raises InputError where the case contradicts the physics."""
    climate, found = Climate.of(case), {}
    for name in case.materials or [""]:
        moisture = Moisture.steady(case, climate, arrangement.surface_length(name))
        found[name] = Surface.of(states_of(case, arrangement, name, climate, moisture))
    return found


def states_of(case: Case, arrangement: Arrangement, solid: str, climate: Climate, moisture: Moisture) -> States:
    """Return the state of one solid's surface."""
    deposit, dew, humidity = case.pollution, moisture.dew_g_m2, moisture.humidity_percent
    wettability = case.materials[solid].wettability_class if solid else FILM_CLASS
    height, rain = arrangement.droplet_height, case.rain or Rain()
    has_drops = height is not None or case.droplets.layout == "anywhere"
    if deposit.state == "dry" and deposit.esdd_mg_cm2 and np.any(climate.rain_mm_min):
        raise InputError('pollution.state = "dry" contradicts the rain, which wets the salt. Use "auto".')
    wetness, wettest = _wetness(case, moisture, has_drops)
    # Leakage current keeps the brine from being colder than the air, and a heated layer gives up water.
    dissolved = pollution.dissolved_conductance(deposit.esdd_mg_cm2, climate.temperature_c)
    layer, wetted = (_layer(case, wettability, moisture, dissolved, each) for each in (wetness, wettest))
    if case.electrodes.contact_depth_mm < MIN_DEPTH and np.any(layer[0] + climate.rain_mm_min > 0):
        raise InputError(
            f"electrodes.contact_depth_mm = {case.electrodes.contact_depth_mm:g} is a point contact, and under a "
            f"conducting film the contact's size governs the result. Use at least {MIN_DEPTH}."
        )
    has_water = (dew + climate.rain_mm_min > 0) | bool(has_drops or deposit.state == "wet" or deposit.conductance_s)
    drops = case.droplets.conductivity_s_m
    rain_film = water.rain_conductance(climate.rain_mm_min, rain.conductivity_s_m)
    return {
        "temperature_c": climate.surface_c,
        "relative_humidity_percent": humidity,
        "absolute_humidity_g_m3": climate.absolute_humidity_g_m3,
        "pressure_kpa": climate.pressure_kpa,
        "air_density": air.relative_density(climate.pressure_kpa, climate.temperature_c),
        "heating_w_m2": climate.heating(arrangement.surface_length(solid), max(-case.condensation.colder_k, 0.0)),
        "dew_g_m2": dew,
        "frost": (climate.surface_c < 0) & has_water,
        "wetness": wetness,
        "sheet_conductance_s": layer[0],
        "arc_conductance_s": layer[1],
        "wetted_conductance_s": wetted[0],
        "wetted_arc_conductance_s": wetted[1],
        "rain_conductance_s": rain_film * pollution.spreading(wettability),
        "sheet_capacity_mm": condensation.dew_capacity(dew)
        + pollution.layer_capacity(deposit.esdd_mg_cm2, deposit.nsdd_mg_cm2),
        "damp_salt_mg_cm2": deposit.esdd_mg_cm2 * np.clip(humidity / pollution.DELIQUESCENCE, wetness, 1.0),
        "droplet_conductivity_s_m": height and pollution.salted_conductivity(drops, dissolved, height),
        "clean_water_conductivity_s_m": height and drops,
    }


def _wetness(case: Case, moisture: Moisture, has_drops: bool) -> tuple[Values, Values]:
    """Return the expected and the highest wetness. No measurement says how far droplets wet the salt around them."""
    state, humidity = case.pollution.state, moisture.humidity_percent
    if not case.pollution.esdd_mg_cm2:
        return 0.0, 0.0
    if state == "dry" and (highest := np.max(humidity)).round(9) > pollution.DELIQUESCENCE:
        raise InputError(
            f'pollution.state = "dry" contradicts the weather: the humidity at the surface is {highest:.1f} %, '
            f'and salt dissolves above {pollution.DELIQUESCENCE} %. Use "auto", or a drier or warmer surface.'
        )
    if state == "auto":
        expected, worst = (
            pollution.wetness(each, humidity) for each in (moisture.in_solution, moisture.most_in_solution)
        )
    else:
        expected = worst = float(state == "wet")
    return expected, 1.0 if has_drops else worst


def _layer(case: Case, wettability: int, moisture: Moisture, dissolved: Values, wet: Values) -> tuple[Values, Values]:
    """Return the two conductances of a `Layer`. A surface that is given as wet conducts at least as rain does."""
    deposit, dew, spreading = case.pollution, moisture.dew_g_m2, pollution.spreading(wettability)
    if deposit.conductance_s is not None:
        return deposit.conductance_s, deposit.conductance_s
    always = dissolved * pollution.dry_leakage(moisture.humidity_percent) + condensation.dew_conductance(dew)
    film = wet * dissolved * pollution.continuity(deposit.nsdd_mg_cm2, dew, wettability)
    arc = wet * pollution.arc_conductance(deposit.esdd_mg_cm2, deposit.nsdd_mg_cm2)
    if deposit.state == "wet":
        clean = water.rain_conductance(water.STANDARD_RATE, (case.rain or Rain()).conductivity_s_m)
        film = np.maximum(film, clean * spreading)
        arc = np.maximum(arc, pollution.arc_conductance(pollution.equivalent_deposit(clean), deposit.nsdd_mg_cm2))
    return film + always, (arc + always) * spreading
