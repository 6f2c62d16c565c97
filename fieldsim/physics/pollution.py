"""A deposit of salt (ESDD) and inert matter (NSDD), both in mg/cm². Humidities are relative, in %, at the surface."""

from typing import Literal

import numpy as np

from fieldsim.physics.constants import Values

Salt = Literal["sea", "nacl"]

MOLAR_CONDUCTIVITY = 126.4e-4  # S·m²/mol, NaCl at 25 °C and infinite dilution
MOLAR_MASS = 58.44  # g/mol
TEMPERATURE_COEFFICIENT = 0.02  # 1/K
BRINE_CONDUCTIVITY = 25.1  # S/m, saturated at 25 °C
DELIQUESCENCE = 75.3  # of pure NaCl
FILM_CLASS = 7  # the wettability class in which water spreads into a film

# Half of the salt is in solution at the first humidity while it rises, and at the second while it falls. Sea spray
# dissolves from 30 to 74 %, and dries out between 51 and 33 % (Wu et al., 2023); the curve through that is assumed.
WETTING, STAYING_WET, TRANSITION = 60.0, 45.0, 3.0
# Pure NaCl dissolves within one such transition above its deliquescence (assumed). It dries out within one above
# this humidity (recalled, and so assumed).
EFFLORESCENCE = 44.0
# The conductance grows by this share per % of humidity, as the solution takes up more water. Read off the flashover
# tests of LPA Science and E. Ahani.
SWELLING = 0.04
# The conductance [S] under an arc at 0.1 mg/cm², and its power of the ESDD. Fitted to the creepages of IEC 60815.
ARC_LAYER, ARC_LAYER_POWER = 13e-6, 0.75

# The rest are assumed.
WETTABILITY_STEP = 0.6  # the conductance of each class over that of the next
ARC_LAYER_PER_INERT = 0.15  # per mg/cm², up to 2
DRY_LEAKAGE = 1e-7  # of full dissolution, just below deliquescence
HUMIDITY_PER_DECADE = 10.0
WATER_PER_INERT = 2.0  # by mass
BARE_CONTINUITY = 1 / 12  # on a wholly wettable surface
CONTINUOUS_WATER = 50.0  # g/m²
INERT_DENSITY = 1.3  # g/cm³
INERT_PERMITTIVITY = 4.0


def dissolved_conductance(esdd: Values, temperature: Values) -> Values:
    """Return the sheet conductance [S] with all salt dissolved in an unbroken film at that °C (Kohlrausch's law)."""
    return MOLAR_CONDUCTIVITY * 10 * esdd / MOLAR_MASS * np.exp(TEMPERATURE_COEFFICIENT * (temperature - 25))


def equivalent_deposit(conductance: Values) -> Values:
    """Return the ESDD whose solution has that sheet conductance [S] at 25 °C."""
    return conductance / dissolved_conductance(1.0, 25.0)


def in_solution(humidity: Values, salt: Salt, rising: bool) -> Values:
    """Return the share of the salt that is dissolved, while the humidity rises from dry air or falls from dew."""
    if salt == "nacl":
        return np.asarray(np.clip((humidity - (DELIQUESCENCE if rising else EFFLORESCENCE)) / TRANSITION, 0, 1) ** 3)
    half = WETTING if rising else STAYING_WET
    return np.asarray((1 + np.exp((half - 100) / TRANSITION)) / (1 + np.exp((half - humidity) / TRANSITION)))


def wetness(dissolved: Values, humidity: Values) -> Values:
    """Return the salt's conductance with that share of it dissolved, relative to its conductance under dew."""
    return np.asarray(dissolved * np.exp(SWELLING * (humidity - 100)))


def spreading(wettability_class: Values) -> Values:
    """Return a layer's conductance relative to that in wettability class 7, where water spreads into a film."""
    return np.power(WETTABILITY_STEP, FILM_CLASS - wettability_class)


def continuity(nsdd: Values, dew: Values, wettability_class: Values) -> Values:
    """Return the share of a freshly wetted layer's salt that carries current.

    On a bare polymer water gathers into beads. Inert matter and dew [g/m²] join them into a film.
    """
    water = WATER_PER_INERT * 10 * nsdd + dew
    return 1 - (1 - BARE_CONTINUITY * spreading(wettability_class)) * np.exp(-water / CONTINUOUS_WATER)


def arc_conductance(esdd: Values, nsdd: Values) -> Values:
    """Return the sheet conductance [S] of a wet layer of class 7 by the time that an arc propagates over it.

    Leakage current has then dried and washed the layer, and a heavier layer more so.
    """
    return ARC_LAYER * np.power(esdd / 0.1, ARC_LAYER_POWER) * (1 + ARC_LAYER_PER_INERT * np.minimum(nsdd, 2.0))


def dry_leakage(humidity: Values) -> Values:
    """Return the conductance from adsorbed moisture alone, relative to that with all salt dissolved."""
    return DRY_LEAKAGE * np.power(10, np.minimum(humidity - DELIQUESCENCE, 0.0) / HUMIDITY_PER_DECADE)


def layer_capacity(esdd: Values, nsdd: Values) -> Values:
    """Return permittivity × thickness [mm] of the solid deposit."""
    return INERT_PERMITTIVITY * (esdd + nsdd) / INERT_DENSITY * 1e-2


def salted_conductivity(conductivity: Values, dissolved: Values, mean_height: Values) -> Values:
    """Return the conductivity [S/m] of a droplet of `mean_height` [mm] that dissolves the layer [S] beneath it."""
    return conductivity + np.minimum(dissolved / (mean_height * 1e-3), BRINE_CONDUCTIVITY)
