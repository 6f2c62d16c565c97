"""Breakdown and ageing of solid insulation. Every constant here is recalled or assumed."""

import numpy as np
from numpy.typing import NDArray

from fieldsim.physics.constants import Values

# The strength falls as the inverse square root of the thickness, until the solid is this thick [mm].
BULK_THICKNESS = 100.0
# The peak that punctures a solid under each impulse, over the peak that does so at power frequency.
LIGHTNING_RATIO, SWITCHING_RATIO = 1.5, 1.25
# Above this frequency [Hz], dielectric heating and partial discharges lower the strength by this power of it.
HEATING_FROM, HEATING_POWER = 1e3, -0.2
# The rms field [kV/mm] that a polymer tolerates for its whole life, as a mean over this length [mm].
POLYMER_SERVICE_FIELD, SERVICE_FIELD_LENGTH = 3.0, 1.0


def puncture_voltage(thickness: Values, strength: Values) -> Values:
    """Return the peak kV that puncture `thickness` [mm] at power frequency, from the rms strength [kV/mm] at 1 mm."""
    return np.asarray(np.sqrt(2) * strength * thickness / np.sqrt(np.clip(thickness, 1e-12, BULK_THICKNESS)))


def graded_puncture_voltage(thicknesses: NDArray[np.float64], voltages: NDArray[np.float64]) -> float:
    """Return the peak kV that puncture layers in series, for a strength of 1 kV/mm.

    The layers share the voltage in the ratio of `voltages`. When the most stressed fails, the others take its share.
    """
    loads = np.maximum(voltages, 1e-12)
    holds = np.asarray(puncture_voltage(thicknesses, 1.0)) / loads
    last_first = np.argsort(-holds)
    return float((holds[last_first] * np.cumsum(loads[last_first])).max())


def frequency_factor(frequency: Values) -> Values:
    """Return the strength of a solid at a frequency [Hz], over its strength at power frequency."""
    return np.power(np.maximum(frequency / HEATING_FROM, 1.0), HEATING_POWER)
