"""The insulating materials that a case can name. All values are assumed; docs/physics.md gives their background."""

from dataclasses import dataclass
from typing import Literal

MaterialName = Literal["epoxy", "silicone", "ptfe", "glass", "porcelain"]


@dataclass(frozen=True)
class Material:
    """The properties of one solid part."""

    permittivity: float
    """The permittivity relative to that of vacuum."""
    strength_kv_mm: float
    """The short-time AC strength (rms) of a sheet that is 1 mm thick."""
    wettability_class: int
    """The class after years of service: from 1, where water stands in beads, to 7, where it spreads into a film."""
    polymer: bool
    """True for a polymer, which partial discharges and a high field age. Glass and porcelain do not age so."""


MATERIALS: dict[str, Material] = {
    "epoxy": Material(4.0, 20.0, 6, polymer=True),
    "silicone": Material(3.2, 20.0, 4, polymer=True),
    "ptfe": Material(2.1, 25.0, 4, polymer=True),
    "glass": Material(6.0, 30.0, 7, polymer=False),
    "porcelain": Material(6.0, 28.0, 7, polymer=False),
}
