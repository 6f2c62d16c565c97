"""Constants that several models share. docs/physics.md lists the sources."""

import numpy as np
from numpy.typing import NDArray

Values = float | NDArray[np.float64]
"""Every formula takes numbers or arrays that broadcast."""

# The values are copied from scipy.constants, which takes longer to load than a case takes to check.
VACUUM_PERMITTIVITY = 8.8541878188e-12  # F/m, CODATA 2022
BOLTZMANN = 1.380649e-23  # J/K, exact in the SI
ZERO_CELSIUS = 273.15  # K
STANDARD_PRESSURE = 101.325  # kPa
WATER_PERMITTIVITY = 80.0  # relative, assumed
