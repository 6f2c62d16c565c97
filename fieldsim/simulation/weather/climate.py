"""The air round a part, and the temperature of its surface: at one time, or at each time of a log."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fieldsim.case.model import Case
from fieldsim.errors import InputError
from fieldsim.physics import air, condensation
from fieldsim.physics.constants import Values


@dataclass(frozen=True, eq=False)
class Climate:
    temperature_c: Values
    vapour_pa: Values
    pressure_kpa: Values
    speed_m_s: Values
    rain_mm_min: Values
    surface_c: Values

    @classmethod
    def of(cls, case: Case) -> Self:
        given, pressure = case.air, pressure_of(case)
        if given.dew_point_c is None:
            vapour = air.magnus_pressure(given.temperature_c) * given.relative_humidity_percent / 100
        else:
            vapour = air.magnus_pressure(given.dew_point_c)
        if vapour > 1e3 * pressure:
            raise InputError(
                f"air.pressure_kpa = {pressure:g} is below the pressure of its own water vapour. "
                "Raise it, or lower the temperature or the humidity."
            )
        rain, surface = case.rain.rate_mm_min if case.rain else 0.0, given.temperature_c - case.condensation.colder_k
        return cls(given.temperature_c, vapour, pressure, given.speed_m_s, rain, surface)

    @cached_property
    def _saturation_pa(self) -> Values:
        return air.magnus_pressure(self.surface_c)

    @property
    def surface_humidity_percent(self) -> Values:
        return np.minimum(100 * self.vapour_pa / self._saturation_pa, 100.0)

    @property
    def absolute_humidity_g_m3(self) -> Values:
        """The humidity of the air at the surface. A cold surface dries that air to its own saturation."""
        return air.vapour_density(np.minimum(self.vapour_pa, self._saturation_pa), self.temperature_c)

    @property
    def _mean_c(self) -> Values:
        return (self.temperature_c + self.surface_c) / 2

    def condensing(self, length_mm: float) -> Values:
        """Return how fast [g/(m²·s)] dew forms on a surface of that length. It is negative where water dries off."""
        excess = air.vapour_density(self.vapour_pa - self._saturation_pa, self._mean_c)
        speed = np.maximum(self.speed_m_s, condensation.DRYING_DRAUGHT * (excess < 0))
        colder = self.temperature_c - self.surface_c
        return excess * condensation.mass_transfer(speed, colder, length_mm * 1e-3, self.pressure_kpa, self._mean_c)

    def heating(self, length_mm: float, excess_k: Values) -> Values:
        """Return the power [W/m²] that keeps a surface of that length `excess_k` warmer than the air."""
        return condensation.heating_power(self.speed_m_s, excess_k, length_mm * 1e-3, self.pressure_kpa, self._mean_c)


def pressure_of(case: Case) -> float:
    return case.air.pressure_kpa if case.air.altitude_m is None else float(air.pressure_at(case.air.altitude_m))
