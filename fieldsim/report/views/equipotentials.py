"""Which equipotentials the field maps draw. The potential is a phasor, so they are those of one instant."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geometries.arrays import Complexes, Floats

STEPS = 20
# The phases tried [°]. Phase 0 is drawn if its range of potentials has this share of the widest range.
PHASES, WIDE_ENOUGH = np.arange(0, 180, 15), 0.8
# A smaller imaginary part moves no line by as much as one step.
OUT_OF_PHASE = 0.05


@dataclass(frozen=True)
class Equipotentials:
    """The instant and the levels at which equipotentials are drawn. Potentials are per volt applied."""

    phase_deg: float
    low: float
    high: float
    """The lowest and the highest potential at that instant."""
    has_phases: bool
    """Whether the lines move during a period."""

    @classmethod
    def of(cls, extremes: Complexes, everywhere: Complexes) -> Self:
        """Choose the instant from `extremes`, the potentials on the conductors and on the model's outer faces."""
        instants = np.outer(np.exp(-1j * np.radians(PHASES)), np.unique(extremes.round(2))).real
        ranges = np.ptp(instants, axis=1)
        best = 0 if ranges[0] >= WIDE_ENOUGH * ranges.max() else int(ranges.argmax())
        moving = np.abs((everywhere * np.exp(-1j * np.radians(PHASES[best]))).imag).max() > OUT_OF_PHASE
        low, high = (round(float(each), 2) + 0.0 for each in (instants[best].min(), instants[best].max()))
        return cls(float(PHASES[best]), low, high, bool(moving))

    @property
    def step(self) -> float:
        return (self.high - self.low) / STEPS

    @property
    def levels(self) -> Floats:
        return self.low + self.step * np.arange(1.0, STEPS)

    def instant(self, potential: Complexes) -> Floats:
        """Return the values that phasors have at the instant that is drawn."""
        return np.asarray((potential * np.exp(-1j * np.radians(self.phase_deg))).real)

    @property
    def sentence(self) -> str:
        when = f" at the instant of phase {self.phase_deg:g}°" if self.has_phases or self.phase_deg else ""
        if (self.low, self.high) == (0, 1):
            return f"Thin white lines are equipotentials{when}, 5 % of the voltage apart."
        ends = f"{self.low:g} to {self.high:g}".replace("-", "−")
        return f"Thin white lines are equipotentials{when}. They divide {ends} times the voltage into steps of 5 %."
