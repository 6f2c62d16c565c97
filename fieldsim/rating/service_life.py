"""What the checks of a part's service life need besides its events: the stress in its polymers, and its creepage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fieldsim.analysis.mean_fields import highest_in_region
from fieldsim.discharge.drops import DropOnset
from fieldsim.physics import solid
from fieldsim.rating.limits import HighestField, limited_field
from fieldsim.rating.requirements import POLLUTION_CLASSES
from fieldsim.simulation.mechanisms import Mechanisms
from fieldsim.simulation.record import Simulation
from fieldsim.voltage.intervals import DROP_WIDTH


@dataclass(frozen=True)
class ServiceLife:
    """The highest field in a polymer, the shortest creepage and the onset of drop corona, all of the clean part."""

    stressed_part: str | None
    """The polymer with the highest field. It is None if the part has no polymer."""
    field_kv_mm: float
    """That field at 1 kV applied, as a mean over `solid.SERVICE_FIELD_LENGTH`."""
    field_error: float
    """The estimated relative error of that field."""
    limit_kv_mm: float
    creepage_mm: float | None
    drop_corona_kv: tuple[float, float] | None = None
    """Outdoors: the rms onset of the worst drop on a polymer, and the low end of its interval."""
    drop_mm: tuple[float, ...] | None = None
    creepage_voltage: float = 1.0
    """The voltage across that creepage path, as a share of the source's voltage."""
    limited: Sequence[HighestField] = ()
    """The field that each of the user's own limits applies to."""

    @classmethod
    def of(cls, s: Simulation) -> Self:
        regions = s.specimen.mesh.regions
        polymers = [name for name, each in s.problem.materials.items() if each.polymer and name in regions]
        length = solid.SERVICE_FIELD_LENGTH
        fields = {name: highest_in_region(s.geometry, s.field, name, length).field for name in polymers}
        part = max(fields, key=fields.__getitem__, default=None)
        limit = solid.POLYMER_SERVICE_FIELD * s.problem.waveform.solid_factor
        drop, error = s.outdoor_drop.worst if s.outdoor_drop else DropOnset(), s.accuracy.error
        rms = drop.kv_peak / math.sqrt(2)
        onsets = (rms, rms * math.exp(-math.hypot(DROP_WIDTH, math.log1p(error)))) if drop.place_mm else None
        field = fields[part] if part else 0.0
        creepage, across = _least_creepage(s)
        limited = [limited_field(s, each) for each in s.problem.limited]
        return cls(part, field, s.accuracy.overall, limit, creepage, onsets, drop.place_mm, across, limited)


def _least_creepage(s: Simulation) -> tuple[float | None, float]:
    """Return the creepage that is shortest for the voltage across it, and that voltage over the source's.

    It may cross gaps in the surface. A wide gap counts as the creepage that holds as much as it does.
    """
    if not s.problem.polluted:
        return None, 1.0
    least_per_kv, lengths = min(site.creepage_mm_kv for site in POLLUTION_CLASSES.values()), []
    mechanisms = Mechanisms.of(s.problem)
    for pair, across in s.geometry.stressed_gaps(s.field).items():
        own = [pair.geometry.creepage.length] if pair.geometry.creepage else []
        for layer in dict.fromkeys(route.layer for route in s.finder.wet_routes(pair)):
            gaps_kv = sum(map(mechanisms.hop_breakdown, layer.gaps)) / math.sqrt(2)
            own.append(max(layer.creepage.length + sum(gap.width for gap in layer.gaps), least_per_kv * gaps_kv))
        lengths += [(each, across) for each in own]
    return min(lengths, key=lambda each: each[0] / each[1], default=(None, 1.0))
