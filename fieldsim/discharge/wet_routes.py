"""The routes of an arc over a wet layer. The arc bridges gaps in the layer, and jumps between close sheds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.mesh_graph import GraphPath, Medium
from fieldsim.discharge.route import Route
from fieldsim.discharge.wet_layers import Gap, Islands, WetLayer
from geometries.arrays import lengths
from geometries.specimen import Role

# What 1 mm of the layer costs in mm of gas, from a heavy layer with hairline gaps to a light one with wide gaps.
LAYER_PRICES = (1 / 512, 1 / 64, 1 / 16, 1 / 4)
# So many separate layers between the conductors are looked for, as on several insulators.
MAX_LAYERS = 6
# A path whose gas adds up to this share of the arcing distance is no wet route.
MOST_GAS = 0.8


class WetRoute(NamedTuple):
    layer: WetLayer
    route: Route
    creepage_mm: float
    short_cuts: tuple[float, ...] = ()
    """The widths [mm] of the gaps that it jumps although the layer runs round them."""


def wet_routes(geometry: GeometryAnalysis, prices: Mapping[str, float]) -> list[WetRoute]:
    """Return the routes that can be the weakest. `prices` compares what 1 mm of each solid's layer holds."""
    if not (geometry.specimen.named(Role.WETTABLE) and geometry.arcing and len(geometry.graph.surface)):
        return []
    return _Search(geometry).routes(prices)


class _Search:
    def __init__(self, geometry: GeometryAnalysis) -> None:
        self._graph, self._islands, self._arcing = geometry.graph, Islands(geometry), geometry.shortest.length
        self._points = self._graph.specimen.mesh.points
        self._facet_islands = self._islands.at(
            self._points[self._graph.boundaries.sheet.simplices[self._graph.surface, -1]]
        )
        self._layers: dict[frozenset[frozenset[int]], WetLayer | None] = {}

    def routes(self, by_solid: Mapping[str, float]) -> list[WetRoute]:
        """Search again without the islands of the cheapest route, until no wet route is left."""
        graph, specimen, found = self._graph, self._graph.specimen, list[WetRoute]()
        rows = graph.boundaries.rows[graph.surface]
        prices = np.array([by_solid.get(name, np.inf) for name in specimen.names])[specimen.skin.beyond[rows]]
        prices[~specimen.having(specimen.skin.face[rows], Role.WETTABLE)] = np.inf
        for _ in range(MAX_LAYERS):
            trees = (graph.search(EARTH, surface=each * prices, water=each, sideways=each) for each in LAYER_PRICES)
            paths = [path for tree in trees if (path := graph.path_between_terminals(tree))]
            routes = {path.nodes.tobytes(): route for path in paths if (route := self._route_along(path))}
            if not routes:
                break
            found += [route for route in routes.values() if route.short_cuts]
            prices[np.isin(self._facet_islands, list(self._islands_on(paths[0])))] = np.inf
            if np.isinf(prices).all():
                break
        return [WetRoute(each, each.route, each.creepage.length) for each in self._layers.values() if each] + found

    def _islands_on(self, path: GraphPath) -> set[int]:
        return set(self._facet_islands[path.owners[path.media == Medium.SURFACE]].tolist())

    def _route_along(self, path: GraphPath) -> WetRoute | None:
        """Return the route that a path of the graph stands for, unless it is hardly wet."""
        points, gas, islands = self._points[path.nodes], path.media == Medium.GAS, self._islands_on(path)
        if not islands or path.lengths[gas].sum() > MOST_GAS * self._arcing:
            return None
        runs = np.flatnonzero(np.diff(gas, prepend=False, append=False)).reshape(-1, 2)
        ends = self._islands.at(points[runs.ravel()]).reshape(-1, 2)
        ends[runs == 0], ends[runs == len(points) - 1] = LIVE, EARTH
        gaps, short_cuts = list[Gap](), list[float]()
        for (first, last), (a, b) in zip(runs.tolist(), ends.tolist(), strict=True):
            if self._islands.touch(a, b):
                short_cuts.append(float(path.lengths[first:last].sum()))
            else:
                gaps.append(
                    Gap((a, b), points[[first, last]], lengths(np.diff(points[first : last + 1], axis=0)).sum())
                )
        islands |= set(ends[ends > EARTH].tolist())
        key = frozenset([frozenset(islands), *(frozenset(gap.islands) for gap in gaps)])
        if key not in self._layers:
            self._layers[key] = self._islands.layer(islands, gaps)
        if not (layer := self._layers[key]):
            return None
        route = Route(points, np.where(path.media == Medium.WATER, Medium.SURFACE, path.media)[:-1])
        length = min(route.length_in(Medium.SURFACE, Medium.GAS), layer.creepage.length)
        return WetRoute(layer, route, length, tuple(short_cuts))
