"""How a surface follows the weather of a log: its temperature, its dew, and how much of its salt is dissolved."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldsim.case.model import Case
from fieldsim.climatology.log import WeatherLog
from fieldsim.physics import air, pollution
from fieldsim.physics.condensation import MAX_DEW, dew_after
from fieldsim.simulation.weather.climate import Climate
from fieldsim.simulation.weather.surface import Moisture
from geometries.arrays import Floats


def unheated_climate(case: Case, log: WeatherLog) -> Climate:
    """Return the climate at each row. The case gives what the log lacks."""
    given, surface = Climate.of(case), log.surface_temperature_c
    if surface is None:
        surface = _lagging(log, case.condensation.time_constant_s)

    def column(logged: Floats | None, otherwise: Any) -> Floats:
        return np.full(len(log.times), otherwise) if logged is None else logged

    return Climate(
        log.temperature_c,
        air.magnus_pressure(log.temperature_c) * log.relative_humidity_percent / 100,
        column(log.pressure_kpa, given.pressure_kpa),
        column(log.wind_m_s, given.speed_m_s),
        column(log.rain_mm_h, 60 * given.rain_mm_min) / 60,
        surface,
    )


def subcooling_of(case: Case, log: WeatherLog) -> float:
    """Return how much colder [K] than `unheated_climate` the surface is. A measured temperature needs no such key."""
    return 0.0 if log.surface_temperature_c is not None else case.condensation.subcooling_k


def warmed(climate: Climate, kelvin: float) -> Climate:
    return replace(climate, surface_c=climate.surface_c + kelvin)


def _steps_s(log: WeatherLog) -> Floats:
    """Return the time since the row before. It is 0 where the log starts anew."""
    return np.where(log.restarts, 0.0, 3600 * np.roll(log.hours, 1))


def _in_turn(step: Callable[..., float], *columns: NDArray[Any]) -> Floats:
    """Return the value after each row, where `step` gives it from the value before and the row's entries."""
    rows = zip(*(each.tolist() for each in columns), strict=True)
    return np.fromiter(accumulate(rows, lambda value, row: step(value, *row), initial=0.0), float)[1:]


def _lagging(log: WeatherLog, time_constant_s: float) -> Floats:
    """Return the temperature of a body that follows the air, which changes steadily from one row to the next."""
    steps = np.where(log.restarts, np.inf, _steps_s(log) / max(time_constant_s, 1e-9))
    behind = np.diff(log.temperature_c, prepend=0) * np.expm1(-steps) / steps
    return log.temperature_c + _in_turn(lambda lag, kept, added: kept * lag + added, np.exp(-steps), behind)


def moisture_of(case: Case, log: WeatherLog, climate: Climate, length_mm: float) -> Moisture:
    """Return the moisture at each row. At the start and after a gap it is that of a single run in that weather."""
    rates, raining = np.asarray(climate.condensing(length_mm)), np.asarray(climate.rain_mm_min) > 0
    condensed = np.where(
        log.restarts, case.condensation.duration_s * rates, _steps_s(log) * (rates + np.roll(rates, 1)) / 2
    )
    dew = _in_turn(lambda mass, goes_on, more: dew_after(goes_on * mass, more), 1.0 - log.restarts, condensed)
    is_wet = raining | (dew > 0)
    if raining.any():
        # Rain leaves as much water as a surface holds. That keeps the salt wet until it has dried off.
        dried = np.where(log.restarts, -np.inf, condensed.clip(max=0) * ~np.roll(raining, 1))
        is_wet |= _in_turn(lambda mass, wetted, lost: max(wetted, mass + lost), MAX_DEW * raining, dried) > 0
    humidity = np.where(is_wet, 100.0, climate.surface_humidity_percent)
    # Salt dissolves along one curve, and dries out along another at a lower humidity. In between it stays as it is.
    least, most = (np.asarray(pollution.in_solution(humidity, case.pollution.salt, each)) for each in (True, False))
    expected = _in_turn(_held_between, least, np.where(log.restarts, least, most))
    return Moisture(dew, humidity, expected, _in_turn(_held_between, np.where(log.restarts, most, least), most))


def _held_between(value: float, least: float, most: float) -> float:
    return least if value < least else min(value, most)
