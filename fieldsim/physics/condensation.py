"""Dew on a cold surface, and the heat that keeps one warm. Masses are in g/m², which for water is also µm."""

import math

import numpy as np

from fieldsim.physics.air import diffusivity
from fieldsim.physics.constants import ZERO_CELSIUS, Values

GRAVITY = 9.80665  # m/s²
# Diffusivities in air at 0 °C, m²/s.
VAPOUR, HEAT, MOMENTUM = 2.12e-5, 1.90e-5, 1.33e-5
# The mass of dew that a surface holds before it runs off. Published for leaves; assumed here.
MAX_DEW = 100.0
# The share of that mass at which drops start to join into a film. Assumed.
COALESCENCE = 0.5
# Moist air is lighter than dry air, so water dries off even in still air. This draught [m/s] stands for that. Assumed.
DRYING_DRAUGHT = 0.05
AIR_CONDUCTIVITY = 0.026  # W/(m·K), near 25 °C; assumed
STEFAN_BOLTZMANN = 5.670374e-8  # W/(m²·K⁴)
EMISSIVITY = 0.9  # of polymers and glazes; assumed
DEW_CONDUCTIVITY = 0.02  # S/m, coastal dew (Muselli et al., 2021)


def _boundary_layer(
    diffusing: float, buoyant: float, speed: Values, excess: Values, length: Values, pressure: Values, celsius: Values
) -> Values:
    """Return the Nusselt number of a plate `excess` K warmer or colder than the air, or its Sherwood number.

    McAdams' Nu = `buoyant` · Ra^¼ and the laminar Nu = 0.664 Re^½ Pr^⅓ are assumed to add in cubes.
    """
    own, heat, momentum = (diffusivity(d, pressure, celsius) for d in (diffusing, HEAT, MOMENTUM))
    rayleigh = GRAVITY * np.abs(excess) / (celsius + ZERO_CELSIUS) * length**3 / (momentum * heat)
    natural = buoyant * np.power(rayleigh, 0.25) * np.cbrt(heat / own)
    forced = 0.664 * np.sqrt(speed * length / momentum) * np.cbrt(momentum / own)
    return np.cbrt(natural**3 + forced**3)


def mass_transfer(speed: Values, subcooling: Values, length: Values, pressure: Values, temperature: Values) -> Values:
    """Return the mass-transfer coefficient [m/s] of a cold plate facing up, of `length` [m], in a wind [m/s]."""
    sherwood = _boundary_layer(VAPOUR, 0.27, speed, subcooling, length, pressure, temperature)
    return sherwood * diffusivity(VAPOUR, pressure, temperature) / length


def heating_power(speed: Values, excess: Values, length: Values, pressure: Values, temperature: Values) -> Values:
    """Return the heat loss [W/m²] of an upright surface `excess` K above air and walls. McAdams' 0.59 is assumed."""
    convection = _boundary_layer(HEAT, 0.59, speed, excess, length, pressure, temperature) * AIR_CONDUCTIVITY / length
    return excess * (convection + 4 * EMISSIVITY * STEFAN_BOLTZMANN * (temperature + ZERO_CELSIUS) ** 3)


def dew_after(mass: float, condensed: float) -> float:
    """Return the dew after `condensed` more has formed, or dried if negative. Exponential saturation is assumed."""
    return mass - (MAX_DEW - mass) * math.expm1(-condensed / MAX_DEW) if condensed > 0 else max(mass + condensed, 0.0)


def dew_capacity(mass: Values) -> Values:
    """Return permittivity × thickness [mm] of separate drops. A conducting hemisphere polarises as 3 volumes."""
    return 3 * mass * 1e-3


def dew_conductance(mass: Values) -> Values:
    """Return the sheet conductance [S]. It is zero until drops join, then grows as the excess⁴ (assumed)."""
    joined = np.maximum(mass / MAX_DEW - COALESCENCE, 0.0) / (1 - COALESCENCE)
    return DEW_CONDUCTIVITY * mass * 1e-6 * joined**4
