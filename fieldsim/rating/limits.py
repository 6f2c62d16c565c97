"""The fields that the user's own limits apply to."""

from typing import NamedTuple

from fieldsim.analysis.mean_fields import highest_across, highest_along, highest_in_region
from fieldsim.errors import InputError
from fieldsim.simulation.problem import LimitedField
from fieldsim.simulation.record import Simulation


class HighestField(NamedTuple):
    kv_mm: float
    """The field at 1 kV applied."""
    at_mm: tuple[float, ...]
    is_at_an_edge: bool
    """Whether the peak lies on a sharp edge, where a local mean replaces it."""


def limited_field(s: Simulation, limited: LimitedField) -> HighestField:
    """Return the highest field in those regions or on those surfaces."""
    geometry, specimen, length = s.geometry, s.specimen, limited.over_mm
    regions = [name for name in limited.regions if name in specimen.mesh.regions]
    surfaces = {name: rows for name in limited.surfaces if len(rows := specimen.surface_of(name))}
    if not (regions or surfaces):
        name = (*limited.regions, *limited.surfaces)[0]
        raise InputError(f"rating.limits: {name!r} has no field, since it meets neither air nor a solid.")
    if length is None:
        peaks = [finder.peak(s.field) for name in surfaces for finder in geometry.surface_peak_finders(name)]
        peak = max([*peaks, *map(s.peaks.__getitem__, regions)], key=lambda each: each.kv_cm)
        return HighestField(peak.kv_cm / 10, peak.at_mm, peak.edge)
    means = [highest_in_region(geometry, s.field, name, length) for name in regions]
    for name, rows in surfaces.items():
        highest_mean = highest_along if name in specimen.mesh.regions else highest_across
        means.append(highest_mean(geometry, s.field, rows, length))
    highest = max(means, key=lambda each: each.field)
    place = specimen.symmetry.placed(highest.place[None])[0].round(3) + 0.0
    return HighestField(highest.field, tuple(place.tolist()), False)
