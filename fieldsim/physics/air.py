"""Moist air. Temperatures are in °C and pressures in kPa."""

import numpy as np

from fieldsim.physics.constants import BOLTZMANN, STANDARD_PRESSURE, ZERO_CELSIUS, Values

VAPOUR_GAS_CONSTANT = 461.5  # J/(kg·K)
# The range of h/δ [g/m³] in which the test standards' humidity factor holds.
HUMIDITY_RANGE = (1.0, 15.0)
STANDARD_HUMIDITY = 11.0
SCALE_HEIGHT = 8150.0  # m


def magnus_pressure(temperature: Values) -> Values:
    """Return the saturation vapour pressure [Pa] over water, with the constants of Alduchov and Eskridge (1996)."""
    return 610.94 * np.exp(17.625 * temperature / (temperature + 243.04))


def vapour_density(vapour_pressure: Values, temperature: Values) -> Values:
    """Return the absolute humidity [g/m³] at a vapour pressure [Pa], by the ideal gas law."""
    return 1e3 * vapour_pressure / (VAPOUR_GAS_CONSTANT * (temperature + ZERO_CELSIUS))


def pressure_at(altitude: Values) -> Values:
    """Return the mean pressure [kPa] at an altitude [m], as in the altitude correction of IEC 60071-2."""
    return STANDARD_PRESSURE * np.exp(-altitude / SCALE_HEIGHT)


def relative_density(pressure: Values, temperature: Values) -> Values:
    """Return the relative air density δ of IEC 60060-1, which is 1 at 101.3 kPa and 20 °C."""
    return pressure / 101.3 * 293 / (273 + temperature)


def number_density(density: Values) -> Values:
    """Return the molecules per cm³ at the relative density δ, by the ideal gas law."""
    return density * 101.3e3 / (BOLTZMANN * 293) * 1e-6


def humidity_factor(humidity: Values, density: Values, slope: Values) -> Values:
    """Return 1 + slope·(h/δ − 11) of IEC 60060-1, for h in g/m³. It is held constant outside the standard's range."""
    return np.asarray(1 + slope * (np.clip(humidity / density, *HUMIDITY_RANGE) - STANDARD_HUMIDITY))


def diffusivity(at_freezing: Values, pressure: Values, temperature: Values) -> Values:
    """Return a diffusivity in air from its value at 0 °C and standard pressure (Monteith and Unsworth, 2013)."""
    return at_freezing * np.power(1 + temperature / ZERO_CELSIUS, 1.75) * STANDARD_PRESSURE / pressure
