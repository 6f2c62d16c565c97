"""The voltage at which fields are shown."""

from dataclasses import dataclass
from typing import Self

from fieldsim.rating.assessment import Assessment
from fieldsim.report.page import kilovolts


@dataclass(frozen=True)
class Scale:
    """The voltage [kV] to which fields are scaled, and its text for labels."""

    kv: float = 1.0
    words: str = "1 kV applied"

    @classmethod
    def of(cls, a: Assessment) -> Self:
        """Return the case's applied voltage, or 1 kV if it has none."""
        kv = a.case.applied_kv
        return cls(kv, f"{kilovolts(kv)} {a.events.arc.unit}") if kv else cls()

    @property
    def field_label(self) -> str:
        return f"|E| at {self.words} (kV/cm)"


PER_KV = Scale()
