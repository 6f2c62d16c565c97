"""The fields that the user's own limits apply to."""

from typing import NamedTuple

import numpy as np

from fieldsim.analysis.mean_fields import highest_across, highest_along, highest_in_region
from fieldsim.errors import InputError
from fieldsim.simulation.problem import LimitedField
from fieldsim.simulation.record import Simulation


class FoundField(NamedTuple):
    kv_mm: float
    """At 1 kV applied."""
    at_mm: tuple[float, ...]
    is_at_an_edge: bool
    """Whether it is a peak on a sharp edge, where a mean stands in."""


def limited_field(s: Simulation, limited: LimitedField) -> FoundField:
    """Return the highest field in that region or on that surface."""
    geometry, (region, surface, length) = s.geometry, limited
    rows = s.specimen.surface_of(surface) if surface else np.empty(0, int)
    if region not in s.specimen.mesh.regions and not len(rows):
        raise InputError(f"rating.limits: {region or surface!r} has no field, since no such part meets air or a solid.")
    if length is None:
        peaks = [s.peaks[region]] if region else [each.peak(s.field) for each in geometry.surface_peak_finders(surface)]
        peak = max(peaks, key=lambda each: each.kv_cm)
        return FoundField(peak.kv_cm / 10, peak.at_mm, peak.edge)
    if region:
        found = highest_in_region(geometry, s.field, region, length)
    else:
        is_solid = surface in s.specimen.mesh.regions
        found = (highest_along if is_solid else highest_across)(geometry, s.field, rows, length)
    place = s.specimen.symmetry.placed(found.place[None])[0].round(3) + 0.0
    return FoundField(found.field, tuple(place.tolist()), False)
