"""The routes of an arc over a wet layer. The arc bridges gaps in the layer, and jumps between close sheds.

An *island* is a connected piece of the wet layer. The search is for shortest paths, in which each medium has a *price*:
the length of gas that holds as much voltage as 1 mm of that medium.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.mesh_graph import GraphPath, Medium
from fieldsim.discharge.route import Route
from fieldsim.discharge.wet_layers import Islands, LayerGap, WetLayer
from geometries.arrays import runs
from geometries.specimen import Role

# What 1 mm of the layer costs in mm of gas, from a heavy layer with hairline gaps to a light one with wide gaps.
LAYER_PRICES = (1 / 512, 1 / 64, 1 / 16, 1 / 4)
# All but the lightest are searched again with solids at this price, since an arc can also puncture a coat or a sheet.
SOLID_PRICE = 3.0
# At most this many separate layers between the conductors are looked for, as on several insulators.
MAX_LAYERS = 6
# A path whose gas adds up to this share of the arcing distance is no wet route.
MOST_GAS = 0.8


class WetRoute(NamedTuple):
    layer: WetLayer
    route: Route
    creepage_mm: float
    short_cuts: tuple[LayerGap, ...] = ()
    """The gaps that it jumps although the layer runs round them."""


def wet_routes(geometry: GeometryAnalysis, prices: Mapping[str, float]) -> list[WetRoute]:
    """Return the routes that can be the weakest. `prices` compares what 1 mm of each solid's layer holds."""
    if not (geometry.specimen.named(Role.WETTABLE) and len(geometry.graph.surface)):
        return []
    return _Search(geometry).routes(prices)


class _Search:
    def __init__(self, geometry: GeometryAnalysis) -> None:
        self._graph, self._islands, self._arcing = geometry.graph, Islands(geometry), geometry.shortest.length
        self._points = self._graph.specimen.mesh.points
        nodes = self._graph.boundaries.facets.simplices[self._graph.surface, -1]
        self._facet_islands = self._islands.at(self._points[nodes])
        self._layers: dict[frozenset[object], WetLayer | None] = {}

    def routes(self, by_solid: Mapping[str, float]) -> list[WetRoute]:
        """Return all wet routes. The search is repeated without the layers found so far, to find the other layers."""
        graph, specimen, found = self._graph, self._graph.specimen, list[WetRoute]()
        boundary, rows = specimen.boundary_facets, graph.boundaries.rows[graph.surface]
        prices = np.array([by_solid.get(name, np.inf) for name in specimen.names])[boundary.beyond[rows]]
        prices[~specimen.has_role(boundary.face[rows], Role.WETTABLE)] = np.inf
        solids = dict.fromkeys(by_solid, SOLID_PRICE)
        searches = [*((each, None) for each in LAYER_PRICES), *((each, solids) for each in LAYER_PRICES[:-1])]
        for _ in range(MAX_LAYERS):
            trees = (graph.search(EARTH, passed, each * prices, water=each, sideways=each) for each, passed in searches)
            paths = [path for tree in trees if (path := graph.path_between_terminals(tree))]
            routes = {path.nodes.tobytes(): route for path in paths if (route := self._route_along(path))}
            if not routes:
                break
            found += [route for route in routes.values() if route.short_cuts]
            used = next(islands for path in paths if (islands := self._islands_on(path)))
            prices[np.isin(self._facet_islands, list(used))] = np.inf
            if np.isinf(prices).all():
                break
        return [WetRoute(each, each.route, each.creepage.length) for each in self._layers.values() if each] + found

    def _islands_on(self, path: GraphPath) -> set[int]:
        return set(self._facet_islands[path.owners[path.media == Medium.SURFACE]].tolist())

    def _hop(self, path: GraphPath, steps: slice, islands: tuple[int, int]) -> LayerGap:
        """Return a run of steps through gas and solids as a gap, as wide as the graph makes it."""
        width, in_solid = float(path.lengths[steps].sum()), path.media[steps] == Medium.SOLID
        by_region = np.bincount(path.owners[steps][in_solid], path.lengths[steps][in_solid])
        solids = {self._graph.specimen.names[number]: by_region[number] / width for number in np.flatnonzero(by_region)}
        return LayerGap(islands, self._points[path.nodes[[steps.start, steps.stop]]], width, solids)

    def _route_along(self, path: GraphPath) -> WetRoute | None:
        """Return the route that a path of the graph stands for, unless it is hardly wet."""
        points, gas, islands = self._points[path.nodes], path.media == Medium.GAS, self._islands_on(path)
        if not islands or path.lengths[gas].sum() > MOST_GAS * self._arcing:
            return None
        jumps = runs(gas | (path.media == Medium.SOLID))
        ends = self._islands.at(points[jumps.ravel()]).reshape(-1, 2)
        ends[jumps == 0], ends[jumps == len(points) - 1] = LIVE, EARTH
        hops = [self._hop(path, slice(*run), (a, b)) for run, (a, b) in zip(jumps.tolist(), ends.tolist(), strict=True)]
        gaps = [hop for hop in hops if not self._islands.touch(*hop.islands)]
        short_cuts = [hop for hop in hops if self._islands.touch(*hop.islands)]
        islands |= set(ends[ends > EARTH].tolist())
        key = frozenset([frozenset(islands), *(frozenset([*gap.islands, *gap.solids]) for gap in gaps)])
        if key not in self._layers:
            self._layers[key] = self._islands.layer(islands, gaps)
        if not (layer := self._layers[key]):
            return None
        names, through = self._graph.specimen.names, np.flatnonzero(path.media == Medium.SOLID).tolist()
        media = np.where(path.media == Medium.WATER, Medium.SURFACE, path.media)[:-1]
        route = Route(points, media, solids={step: {names[path.owners[step]]: 1.0} for step in through})
        length = min(route.length_in(Medium.SURFACE, Medium.GAS, Medium.SOLID), layer.creepage.length)
        return WetRoute(layer, route, length, tuple(short_cuts))
