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
    """Return the climate at each row, without heating or subcooling. The case gives whatever the log lacks."""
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
    """Return how much colder [K] the surface is than in `unheated_climate`: 0 if its temperature is logged."""
    return 0.0 if log.surface_temperature_c is not None else case.condensation.subcooling_k


def warmed(climate: Climate, kelvin: float) -> Climate:
    return replace(climate, surface_c=climate.surface_c + kelvin)


def _steps_s(log: WeatherLog) -> Floats:
    """Return the time [s] since the previous row, or 0 at the start and after a gap."""
    return np.where(log.restarts, 0.0, 3600 * np.roll(log.hours, 1))


def _recurrence(step: Callable[..., float], *columns: NDArray[Any]) -> Floats:
    """Return the values of a recurrence from 0, in which `step` takes the previous value and the row's entries."""
    rows = zip(*(each.tolist() for each in columns), strict=True)
    return np.fromiter(accumulate(rows, lambda value, row: step(value, *row), initial=0.0), float)[1:]


def _lagging(log: WeatherLog, time_constant_s: float) -> Floats:
    """Return the temperature [°C] of a body that lags behind the air, which changes linearly between rows."""
    steps = np.where(log.restarts, np.inf, _steps_s(log) / max(time_constant_s, 1e-9))
    behind = np.diff(log.temperature_c, prepend=0) * np.expm1(-steps) / steps
    return log.temperature_c + _recurrence(lambda lag, kept, added: kept * lag + added, np.exp(-steps), behind)


def moisture_of(case: Case, log: WeatherLog, climate: Climate, length_mm: float) -> Moisture:
    """Return the moisture at each row. At the start and after a gap it is that of a single run in that weather."""
    rates = np.asarray(climate.condensing(length_mm))
    raining = np.asarray(climate.rain_mm_min) > 0
    condensed = np.where(
        log.restarts, case.condensation.duration_s * rates, _steps_s(log) * (rates + np.roll(rates, 1)) / 2
    )
    dew = _recurrence(lambda mass, goes_on, more: dew_after(goes_on * mass, more), 1.0 - log.restarts, condensed)
    is_wet = raining | (dew > 0)
    if raining.any():
        # Rain leaves as much water as a surface holds. That keeps the salt wet until it has dried off.
        dried = np.where(log.restarts, -np.inf, condensed.clip(max=0) * ~np.roll(raining, 1))
        is_wet |= _recurrence(lambda mass, wetted, lost: max(wetted, mass + lost), MAX_DEW * raining, dried) > 0
    humidity = np.where(is_wet, 100.0, climate.surface_humidity_percent)
    # Salt has hysteresis: it dissolves at a higher humidity than it dries out at, and in between it keeps its state.
    least, most = (np.asarray(pollution.in_solution(humidity, case.pollution.salt, each)) for each in (True, False))
    expected = _recurrence(_clamped, least, np.where(log.restarts, least, most))
    return Moisture(dew, humidity, expected, _recurrence(_clamped, np.where(log.restarts, most, least), most))


def _clamped(value: float, least: float, most: float) -> float:
    return least if value < least else min(value, most)
