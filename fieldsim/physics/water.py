"""Drops in a field, and rain on a surface. Lengths are in mm."""

from typing import NamedTuple

import numpy as np

from fieldsim.physics.constants import Values
from fieldsim.physics.streamer import STABILITY_FIELD
from fieldsim.physics.wet_layer import arc_gradient

# Taylor's and Macky's limit E √r of a free drop, 3,875 V/cm · √cm, in peak kV/mm · √mm. Recalled, and so assumed.
INSTABILITY = 0.3875 * np.sqrt(10)
# The standard wet test of IEC 60060-1: mm/min, S/m, and degrees from the vertical. Recalled, and so assumed.
STANDARD_RATE, STANDARD_CONDUCTIVITY, STANDARD_ANGLE = 1.5, 0.01, 45.0
# Rain always strays from the vertical by at least so many degrees. Assumed.
LEAST_ANGLE = 3.0
# The drop that stands on an outdoor part: µl, and its contact angle in degrees. Assumed.
STANDARD_DROP = (50.0, 100.0)
# The film of the standard rain. Nusselt's falling film has about this thickness after 50 mm of a 15° slope. Assumed.
STANDARD_FILM = 0.1
# The width of wet surface that feeds an arc in rain. It was chosen with the wet ratings of discs in view.
FEEDING_WIDTH = 100.0
# Water that runs off a rim hangs into the gap below. In the standard rain it conducts over this length, and it
# bridges at most this share of the gap. Both were chosen on the wet ratings of strings of three to seven discs.
STREAM_LENGTH, STREAM_SHARE = 48.0, 0.4


class Rainfall(NamedTuple):
    """The upward direction and the directions that rain comes from, as unit vectors in space."""

    up: tuple[float, ...]
    directions: tuple[tuple[float, ...], ...]


def taylor_field(volume: Values) -> Values:
    """Return the peak field [kV/mm] in which a drop of that volume [µl] stretches into a point.

    It is the field that would be there without the drop.
    """
    return np.asarray(INSTABILITY / np.sqrt(np.cbrt(3 * volume / (4 * np.pi))))


def rain_conductance(rate: Values, conductivity: float) -> Values:
    """Return the sheet conductance [S] of an unbroken film of rain, at a rate [mm/min] and conductivity [S/m].

    The thickness of a falling film goes as the cube root of its flow (Nusselt).
    """
    return np.asarray(conductivity * 1e-3 * STANDARD_FILM * np.cbrt(rate / STANDARD_RATE))


def stream_length(conductance: Values, gap: float, fall: float) -> Values:
    """Return the length [mm] of a gap that run-off from a film [S] bridges, at most `fall`. Linearity is assumed."""
    standard = rain_conductance(STANDARD_RATE, STANDARD_CONDUCTIVITY)
    return np.asarray(np.minimum(STREAM_LENGTH * conductance / standard, min(STREAM_SHARE * gap, fall)))


def wet_strength(conductance: Values, pressure: Values, density: Values) -> Values:
    """Return the strength of a rain film [S] under a steady voltage, relative to that of the same length of air.

    The film withstands the least gradient at which an arc can propagate over it.
    """
    gradient = np.sqrt(2) * 1e-4 * arc_gradient(FEEDING_WIDTH, conductance, pressure)
    return np.asarray(np.minimum(gradient / (STABILITY_FIELD * density), 1.0))
