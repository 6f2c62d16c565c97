"""Dry bands and arcs on a conducting layer. Lengths are in mm. All constants but those of water are assumed."""

from typing import NamedTuple

import numpy as np

from fieldsim.physics.constants import STANDARD_PRESSURE, Values

LATENT_HEAT = 2.501e6  # J/kg
HEAT_CAPACITY = 4188.0  # J/(kg·K)

FILM_WATER = 0.1  # kg/m²
HEATING = 75.0  # K, to the boil
EFFUSIVITY = 600.0  # W·√s/(m²·K), of a filled polymer
HEAT_TRANSFER = 10.0  # W/(m²·K), to the air
FIRST_BAND_WIDTH = 1.0
# The arc's gradient is A·I⁻ⁿ in V/cm for I in A, both rms, and its root carries this many A/cm². They are those of
# Topalis, Gonos and Stathopulos (2001), and of Wilkins (1969), as recalled.
ARC_A, ARC_N, ROOT_DENSITY = 124.8, 0.409, 1.45
# Flashover then falls as this power of the layer's conductance.
ARC_POWER = ARC_N / (ARC_N + 1)
# Flashover goes as this power of the pressure. Tests have given 0.4 to 0.8.
PRESSURE_POWER = 0.5
# One arc draws its current from a strip that is at most this many times as wide as it is long. From there on, Wilkins
# (as recalled) takes the layer to be endlessly wide.
WIDEST_STRIP = 3.0


class Layer(NamedTuple):
    """The sheet conductances [S] of a wet layer."""

    film_s: float
    """The conductance when the layer is first wetted. It sets the field, and where dry bands form."""
    arc_s: float
    """The conductance by the time that an arc propagates over the layer."""


def drying_power(time: Values) -> Values:
    """Return the Joule heat [W/m²] that dries the film within `time` [s], while solid and air draw heat too."""
    water = FILM_WATER * (LATENT_HEAT + HEAT_CAPACITY * HEATING) / time
    return water + HEATING * (EFFUSIVITY * np.sqrt(np.pi / (4 * time)) + HEAT_TRANSFER)


def drying_field(conductance: Values, time: Values) -> Values:
    """Return the rms field [kV/mm] that forms a dry band within `time` [s] in a layer of that conductance [S]."""
    return 1e-6 * np.sqrt(drying_power(time) / np.maximum(conductance, 1e-300))


def _arc_a(pressure: Values) -> Values:
    """Return the constant A of the arc's gradient at a pressure [kPa]."""
    return ARC_A * np.power(pressure / STANDARD_PRESSURE, PRESSURE_POWER * (ARC_N + 1))


def arc_sustaining_voltage(length: Values, resistance: Values, pressure: Values) -> Values:
    """Return the least rms kV that feeds an arc through a resistance [Ω], at a pressure [kPa] (Obenaus)."""
    arc_at_one_ampere = _arc_a(pressure) * length / 10
    return 1e-3 * (ARC_N + 1) * np.power(resistance / ARC_N, ARC_POWER) * np.power(arc_at_one_ampere, 1 - ARC_POWER)


def _critical_current(width: Values, conductance: Values, pressure: Values) -> Values:
    """Return the current [A] at which an arc has the same gradient as a strip of the layer."""
    return np.asarray(np.power(_arc_a(pressure) * width / 10 * np.maximum(conductance, 1e-300), 1 / (ARC_N + 1)))


def arc_gradient(width: Values, conductance: Values, pressure: Values) -> Values:
    """Return the least gradient [V/cm rms] at which an arc propagates over a strip of that sheet conductance [S]."""
    return np.asarray(_arc_a(pressure) * np.power(_critical_current(width, conductance, pressure), -ARC_N))


def obenaus_flashover(creepage: Values, form_factor: Values, conductance: Values, pressure: Values) -> Values:
    """Return the rms kV at which an arc, once ignited, propagates over a layer of that sheet conductance [S].

    The arc is in series with what is left of the layer, taken as a strip of the surface's length and form factor.
    The current's crowding at the arc's root adds to that resistance, as in Wilkins' closed form.
    """
    width = creepage / form_factor
    root = 10 * np.sqrt(_critical_current(width, conductance, pressure) / (np.pi * ROOT_DENSITY))
    crowding = np.log(np.maximum(width / (2 * np.pi * root), 1.0)) / (2 * np.pi * form_factor)
    return np.asarray(1e-4 * arc_gradient(width, conductance, pressure) * creepage * (1 + crowding))
