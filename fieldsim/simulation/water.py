"""The onsets [peak kV] of drop corona and rain flashover, which onsets.py adds to those of the routes."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.geometry import Gap
from fieldsim.discharge.drops import DropCriterion, DropOnset, DropPlaces
from fieldsim.discharge.finder import DischargeFinder, Discharges
from fieldsim.discharge.rain_routes import RainRoute
from fieldsim.errors import InputError
from fieldsim.physics.events import NEVER_KV
from fieldsim.simulation.mechanisms import Mechanisms
from fieldsim.simulation.problem import STANDARD_DROP, Problem
from geometries.arrays import Floats
from geometries.cap import Cap


class RainFlashover(NamedTuple):
    kv_peak: float = NEVER_KV
    route: RainRoute | None = None
    gap: Gap | None = None


class DropMap(NamedTuple):
    """The onset of one drop on each facet of the wettable surface."""

    cap: Cap
    corners: Floats
    """The corners of the facets as [facet, corner, axis], in the mesh's coordinates."""
    kv_peak: Floats
    worst: DropOnset


def drop_coronas(problem: Problem, finder: DischargeFinder, found: Discharges) -> list[DropOnset]:
    """Return the lowest corona onset of any drop. If a drop may stand anywhere, each other solid's lowest follows.

    A film may dry, so the field without films counts too.
    """
    onsets, mechanisms, on_pieces = [DropOnset()], Mechanisms.of(problem), []
    for field, inceptions in {found.field: found.inceptions, found.clean_field: found.clean_inceptions}.items():
        if meshed := finder.meshed_drops:
            screened = inceptions.screening.screened
            own = screened.sites.kinds[screened.numbers] == "droplet"
            streamers = np.asarray(mechanisms.streamer_inception(inceptions.streamer_kv[own]))
            onsets.append(meshed.worst(field, problem.waveform.deforms_drops, streamers, screened.points[own]))
        if cap := problem.drop:
            places = finder.drop_places(cap)
            on_pieces.append(places.worst_on_each_piece(field, _criterion(problem, cap)) if places else [])
            if not any(each.place_mm for each in on_pieces[-1]):
                raise InputError(
                    f'droplets.layout = "anywhere": no exposed surface has room for a drop of {cap.volume:.3g} µl '
                    "clear of the metal. Make the drop smaller."
                )
        elif problem.rain and (places := finder.drop_places(STANDARD_DROP, problem.rain)):
            onsets.append(places.worst(field, _criterion(problem, STANDARD_DROP)))
    by_voltage = attrgetter("kv_peak")
    own = [min(in_fields, key=by_voltage) for in_fields in zip(*on_pieces, strict=True)]
    return list(dict.fromkeys([min(onsets + own, key=by_voltage), *own]))


def _criterion(problem: Problem, cap: Cap) -> DropCriterion:
    factor = float(Mechanisms.of(problem).streamer_inception(1.0))
    return DropCriterion(cap, problem.air.air_density, factor, problem.waveform.deforms_drops)


def drop_map(problem: Problem, places: DropPlaces | None, found: Discharges) -> DropMap | None:
    """Return a drop's onsets in the field with films or in that without them, whichever gives the lower onset."""
    if not places:
        return None
    criterion = _criterion(problem, places.cap)
    onsets = {field: places.onsets(places.on_facets, field, criterion) for field in (found.field, found.clean_field)}
    field = min(onsets, key=lambda each: onsets[each].min())
    return DropMap(places.cap, places.sheet.corners, onsets[field], places.worst(field, criterion))


def rain_flashover(
    problem: Problem, finder: DischargeFinder, gap: Gap, across: float, inception_kv: float
) -> RainFlashover:
    """Return a gap's weakest route in rain. It needs a streamer, so its voltage is at least `inception_kv`."""
    mechanisms = Mechanisms.of(problem)
    films = {name: surface.rain_conductance_s for name, surface in problem.surfaces.items()}
    routes = finder.rain_routes(gap, problem.rain) if problem.rain else []
    costs = (RainFlashover(float(mechanisms.in_rain(each, films)) / across, each, gap) for each in routes)
    weakest = min(costs, key=lambda each: each.kv_peak, default=RainFlashover())
    return weakest._replace(kv_peak=max(weakest.kv_peak, inception_kv))
