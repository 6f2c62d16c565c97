"""The applied voltage's shape in time, as far as the field and the criteria depend on it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from fieldsim.physics import solid, streamer, wet_layer
from fieldsim.physics.air import humidity_factor
from fieldsim.physics.constants import VACUUM_PERMITTIVITY, Values

# The time for a dry band to form. A held voltage acts for one night [s]. A ramp acts during its last fifth, but at
# least its last 4 kV: the epoxy paper's tests took 4 s over their last fifth at any voltage, on a ramp of 1 kV/s.
HELD_TIME, RAMP_SHARE, RAMP_MIN_KV = 8 * 3600.0, 0.2, 4.0
# The front times of the standard lightning and switching impulses, in s.
LIGHTNING_FRONT, SWITCHING_FRONT = 1.2e-6, 250e-6

Polarity = Literal["positive", "negative"]
POLARITIES: tuple[Polarity, ...] = ("positive", "negative")


@dataclass(frozen=True)
class Waveform(ABC):
    unit: ClassVar[Literal["rms", "peak"]]
    """How voltages of this waveform are quoted."""
    crest_factor: ClassVar[float]
    """The peak over the quoted value."""
    humidity_slope: ClassVar[float]
    """The relative change of a streamer's crossing voltage per g/m³ of humidity (IEC 60060-1)."""
    deforms_drops: ClassVar[bool] = False
    """Whether it lasts long enough to stretch a drop into a point."""
    rain_power: ClassVar[float]
    """Rain lowers a surface's strength by its factor under AC, raised to this power. Assumed."""

    frequency_hz: float
    ramp_kv_s: float | None = field(default=None, kw_only=True)
    """How fast an AC voltage is raised. It is None for one that is held, and for an impulse."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The name in a model's table. Measurements apply only to cases with the same name."""

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    def weakening(self) -> float:
        """The factor by which a high frequency lowers every breakdown voltage of air."""
        return 1.0

    @property
    def stabilisation_loss(self) -> float:
        """The share of corona stabilisation that this waveform takes away."""
        return 0.0

    @property
    @abstractmethod
    def solid_factor(self) -> float:
        """The peak voltage that punctures a solid, over that at power frequency."""

    @property
    def polarities(self) -> tuple[Polarity, ...]:
        """The polarities that the live conductor takes."""
        return POLARITIES

    @property
    def rise_per_us(self) -> float:
        """The voltage's steepest rise [1/µs], relative to its peak."""
        return 1e-6 * self._omega

    @abstractmethod
    def _crossing(self, length: Values, density: Values, positive_share: float, asymmetry: float) -> Values: ...

    def crossing(
        self, length: Values, density: Values, humidity: Values, positive_share: float, asymmetry: float
    ) -> Values:
        """Return the peak kV that carry a started streamer over `length` [mm], at an absolute humidity [g/m³].

        Positive streamers cross `positive_share` of it. `asymmetry` is 0 between like ends, and 1 from point to plane.
        """
        moisture = humidity_factor(humidity, density, self.humidity_slope)
        return self.weakening * moisture * self._crossing(length, density, positive_share, asymmetry)

    @abstractmethod
    def drying(self, conductance: Values, field: float) -> Values:
        """Return the peak kV that form a dry band in a layer of that conductance [S], in a `field` [1/mm] at 1 V."""

    @property
    def _omega(self) -> float:
        return 2 * math.pi * self.frequency_hz

    def admittivity(self, permittivity: float, conductivity: float) -> complex:
        """Return the relative admittivity ε_r + σ/(jωε₀), for a conductivity in S/m."""
        return complex(permittivity, -conductivity / (self._omega * VACUUM_PERMITTIVITY))

    def film_admittivity(self, capacity_mm: float, conductance_s: float) -> complex:
        """Return a film's relative admittivity × thickness [mm], from ε_r × thickness and its sheet conductance."""
        return self.admittivity(capacity_mm, 1e3 * conductance_s)

    def terminal(self, admittance_mm: complex) -> tuple[float, float]:
        """Return the capacitance [F] and conductance [S], from an admittance divided by jωε₀."""
        farad = VACUUM_PERMITTIVITY * 1e-3 * admittance_mm
        return farad.real, abs(farad.imag) * self._omega


@dataclass(frozen=True)
class Alternating(Waveform):
    unit, crest_factor, humidity_slope = "rms", math.sqrt(2), 0.012
    deforms_drops, rain_power = True, 1.0
    name = "ac"

    @property
    def description(self) -> str:
        return f"{self.frequency_hz:g} Hz, " + (f"raised by {self.ramp_kv_s:g} kV/s" if self.ramp_kv_s else "held")

    @property
    def weakening(self) -> float:
        return float(streamer.frequency_factor(self.frequency_hz))

    @property
    def stabilisation_loss(self) -> float:
        return float(streamer.log_ramp(self.frequency_hz, streamer.STABILISED_FREQUENCIES))

    @property
    def solid_factor(self) -> float:
        return float(solid.frequency_factor(self.frequency_hz))

    def _crossing(self, length: Values, density: Values, positive_share: float, asymmetry: float) -> Values:
        """Return the crossing voltage. Negative streamers are taken to need the same multiple as under impulse."""
        crossing = streamer.ac_crossing(length, density, asymmetry)
        if positive_share < 1:
            mixed, positive = (streamer.lightning_crossing(length, 1.0, share) for share in (positive_share, 1.0))
            crossing = crossing * mixed / positive
        return crossing

    def drying(self, conductance: Values, field: float) -> Values:
        rms = wet_layer.drying_field(conductance, HELD_TIME) / field
        if self.ramp_kv_s:
            for _ in range(12):  # the time depends on the voltage that is sought, so iterate
                time = np.maximum(RAMP_SHARE * rms, RAMP_MIN_KV) / self.ramp_kv_s
                rms = wet_layer.drying_field(conductance, np.minimum(time, HELD_TIME)) / field
        return self.crest_factor * rms


@dataclass(frozen=True)
class Impulse(Waveform):
    """An impulse voltage. Its field is that of the sine whose quarter period equals the front time."""

    unit, crest_factor, humidity_slope = "peak", 1.0, 0.010
    kind: ClassVar[str]

    polarity: Literal["positive", "negative", "worse"] = "worse"
    """The polarity of the live conductor."""

    @property
    def description(self) -> str:
        return f"{self.kind} impulse of {'the worse' if self.polarity == 'worse' else self.polarity} polarity"

    @property
    def polarities(self) -> tuple[Polarity, ...]:
        return POLARITIES if self.polarity == "worse" else (self.polarity,)

    def drying(self, conductance: Values, field: float) -> Values:
        """Return infinity, since an impulse gives a film no time to dry."""
        return math.inf


@dataclass(frozen=True)
class LightningImpulse(Impulse):
    kind, rain_power = "lightning", 0.1
    solid_factor = solid.LIGHTNING_RATIO

    frequency_hz: float = 1 / (4 * LIGHTNING_FRONT)

    @property
    def name(self) -> str:
        return f"{self.polarity} impulse"

    def _crossing(self, length: Values, density: Values, positive_share: float, asymmetry: float) -> Values:
        return streamer.lightning_crossing(length, density, positive_share, asymmetry)


@dataclass(frozen=True)
class SwitchingImpulse(Impulse):
    kind, rain_power = "switching", 0.5
    solid_factor = solid.SWITCHING_RATIO

    frequency_hz: float = 1 / (4 * SWITCHING_FRONT)

    @property
    def name(self) -> str:
        return f"{self.polarity} switching"

    def _crossing(self, length: Values, density: Values, positive_share: float, asymmetry: float) -> Values:
        return streamer.switching_crossing(length, density, positive_share, asymmetry)
