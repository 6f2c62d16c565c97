"""The routes of a spark in rain. It follows wet surfaces, which hold little voltage, and crosses the air between."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.boundaries import EARTH
from fieldsim.analysis.mesh_graph import GraphPath, Medium, MeshGraph
from fieldsim.analysis.shelter import Shelter
from fieldsim.analysis.straightening import RoughPath, straightened
from fieldsim.discharge.route import Route
from geometries.arrays import Floats, lengths, runs

# What 1 mm of wet surface costs in mm of gas, from salt water on porcelain to a lightning impulse.
WET_PRICES = (0.05, 0.15, 0.3, 0.55, 0.85)


class RainRoute(NamedTuple):
    route: Route
    dry_mm: float
    """Its length through the gas and along sheltered surfaces."""
    wet_mm: dict[str, float]
    """Its length on the wet surface of each solid."""
    gaps_mm: dict[str, list[tuple[float, float]]]
    """The length and the vertical fall of each stretch of gas below the wet surface of each solid."""


def rain_routes(graph: MeshGraph, shelter: Shelter, prices: Mapping[str, float]) -> list[RainRoute]:
    """Return the routes that can be the weakest. `prices` compares what 1 mm of each solid's wet surface holds."""
    names, shares = graph.specimen.names, shelter.shares[graph.surface]
    solids = graph.specimen.boundary_facets.beyond[graph.boundaries.rows[graph.surface]]
    own = np.array([prices.get(name, np.inf) for name in names])[solids]
    paths = {}
    for price in WET_PRICES if shares.any() else ():
        along = np.where(shares > 0, 1 + shares * (np.minimum(price * own, 1.0) - 1), np.inf)
        path = graph.path_between_terminals(graph.search(EARTH, surface=along))
        if path and Medium.SURFACE in path.media:
            paths[path.nodes.tobytes()] = path
    found = []
    for path, taut in zip(paths.values(), straightened(graph, list(map(RoughPath, paths.values()))), strict=True):
        route, on_surface = Route(taut.points, taut.media), path.media == Medium.SURFACE
        facets, steps = path.owners[on_surface], path.lengths[on_surface]
        wet = np.bincount(solids[facets], shares[facets] * steps)
        dry = route.length_in(Medium.GAS) + steps.sum() - wet.sum()
        gaps = defaultdict(list)
        for step, length, fall in _falling_gaps(path, graph.specimen.mesh.points, shelter.up):
            if shares[facet := path.owners[step]]:
                gaps[names[solids[facet]]].append((length, fall))
        found.append(RainRoute(route, float(dry), {names[n]: float(wet[n]) for n in np.flatnonzero(wet)}, dict(gaps)))
    return found


def _falling_gaps(path: GraphPath, points: Floats, up: Floats) -> Iterator[tuple[int, float, float]]:
    """Yield for each stretch of gas the surface step above it, its length [mm] and its vertical fall [mm]."""
    for start, end in runs(path.media == Medium.GAS):
        chord = points[path.nodes[start]] - points[path.nodes[end]]
        above = start - 1 if chord @ up > 0 else end
        if above >= 0 and path.media[above] == Medium.SURFACE:
            yield above, float(lengths(chord)), abs(float(chord @ up))
