"""The cheapest route from each site that can matter: through the gas, through solids, or along a backed surface.

One search from each terminal serves all sites. Its prices are linear in length, which the true costs are not. So
several searches give a few routes each, and the physics then costs every one of those.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from fieldsim.analysis.boundaries import EARTH, LIVE, OTHER
from fieldsim.analysis.mesh_graph import GRAPH_ERROR, GraphPath, Medium, MeshGraph, Tree
from fieldsim.analysis.straightening import RoughPath, Start, TautPath, straightened
from fieldsim.discharge.backing import Backing
from fieldsim.discharge.route import NEGLIGIBLE, Route
from fieldsim.discharge.screening import ScreenedSites
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.streamer import LIGHTNING_FIELD, NEGATIVE_FIELD, lightning_crossing
from geometries.arrays import Floats, Indices, lengths, lowest

# What 1 mm of a solid of ordinary strength [kV/mm] costs in mm of gas, from thick solids to thin foils.
SOLID_PRICES, ORDINARY_STRENGTH = (3.0, 20.0, 120.0), 20.0
# At this price a route prefers solids to gas. A route without a site must, since it has no streamer.
SOLID_ALONE_PRICE = 0.3
# A site is chosen for each of these factors on its inception. They span the waveforms, the intervals' ends and the
# screening's errors, so that the same routes serve all of those.
INCEPTION_FACTORS = np.array([0.55, 0.75, 0.9, 1.1, 1.5, 2.5])
# Sites far from the chosen one can be better than the graph makes them seem, so this many of them count too.
RIVALS = 2
# A spark glides towards a terminal only if the backed surface makes some path this much cheaper than the gas does.
LEAST_GLIDING_GAIN = 0.85


@dataclass(eq=False)
class Search:
    """The cheapest paths from both terminals at one set of prices, and the routes that have been asked of them."""

    graph: MeshGraph
    solids: Mapping[str, float] | None = None
    floating: bool = True
    surfaces: Mapping[int, Floats] = field(default_factory=dict)
    """For a gliding spark towards a terminal, the price of each facet of the surface."""
    backing: Backing | None = None
    routes: dict[int | None, Route | None] = field(default_factory=dict)
    """The routes found so far, by the number of their site. The route that has no site is under None."""
    _trees: dict[int, Tree] = field(default_factory=dict)
    _legs: WeakKeyDictionary[ScreenedSites, tuple[Floats, Indices]] = field(default_factory=WeakKeyDictionary)

    def tree(self, terminal: int) -> Tree:
        if terminal not in self._trees:
            surface = self.surfaces.get(terminal)
            self._trees[terminal] = self.graph.search(terminal, self.solids, surface, floating=self.floating)
        return self._trees[terminal]

    def legs(self, screened: ScreenedSites) -> tuple[Floats, Indices]:
        """Return the cost [terminal, site] from the screened sites to each terminal, and that path's first node."""
        if screened not in self._legs:
            self._legs[screened] = self._legs_from(screened)
        return self._legs[screened]

    def _legs_from(self, screened: ScreenedSites) -> tuple[Floats, Indices]:
        boundaries, points = self.graph.boundaries, self.graph.specimen.mesh.points
        corners, bodies = boundaries.corners[screened.walls.facets], boundaries.bodies[screened.walls.facets]
        onward = [self.tree(end).costs[corners] for end in (LIVE, EARTH)]
        costs = lengths(points[corners] - screened.points[:, None]) + onward
        nodes = corners[np.arange(len(corners)), costs.argmin(axis=2)]
        # A site on a third conductor belongs to that one's own gaps.
        least = np.where(bodies == OTHER, np.inf, costs.min(axis=2))
        return np.where(bodies == np.array([[LIVE], [EARTH]]), 0.0, least), nodes

    def rough_costs(self, screened: ScreenedSites, density: float) -> Floats:
        """Return the rough cost [polarity, site] of each screened site's route in kV, or infinity without a route."""
        legs = self.legs(screened)[0]
        usable = np.isfinite(legs).all(axis=0)
        if self.surfaces:
            usable &= np.any([legs[EARTH - terminal] == 0 for terminal in self.surfaces], axis=0)
        as_positive = np.where(usable, legs + NEGATIVE_FIELD / LIGHTNING_FIELD * legs[::-1], 0)
        return np.where(usable, lightning_crossing(as_positive, density, 1.0), np.inf)

    def promising(self, screened: ScreenedSites, inception_kv: Floats, density: float, count: int = 1) -> Indices:
        """Return the screened sites whose larger of inception and rough cost is lowest, for either polarity."""
        costs = self.rough_costs(screened, density)
        if not len(rows := np.flatnonzero(np.isfinite(costs[0]) & (inception_kv < NEVER_KV))):
            return rows
        inception, points = inception_kv[rows], screened.points[rows]
        route_lengths = costs[:, rows].min(axis=0) / (density * LIGHTNING_FIELD)
        chosen = [lowest(inception, count)]
        for cost in costs[:, rows]:
            # Of two sites with equal routes, the one that starts first is the better choice.
            scores = np.maximum(INCEPTION_FACTORS[:, None] * inception, cost) * inception**1e-3
            chosen.append(lowest(scores, count).ravel())
            chosen += _rivals(scores[len(scores) // 2], points, route_lengths)
        return np.unique(rows[np.concatenate(chosen)])

    def rough_legs(self, screened: ScreenedSites, row: int | None) -> list[RoughPath | None] | None:
        """Return the paths from a screened site to both terminals. A site on a terminal has only one of them."""
        price = float(np.mean([*self.solids.values()])) if self.solids else 1.0
        if row is None:
            steps = self.graph.path_between_terminals(self.tree(EARTH))
            return steps and [None, RoughPath(steps, None, price)]
        costs, nodes = (each[:, row] for each in self.legs(screened))
        start = Start(screened.walls.points[row], screened.walls.flat_points[row])
        paths = (self.graph.path(self.tree(end), nodes[end]) if costs[end] else None for end in (LIVE, EARTH))
        return [steps and RoughPath(steps, start, price) for steps in paths]

    @property
    def medium(self) -> Medium:
        """The medium that this search's routes must pass. The search through the gas finds all other routes."""
        return Medium.SOLID if self.solids else Medium.SURFACE if self.surfaces else Medium.GAS


def _rivals(scores: Floats, points: Floats, route_lengths: Floats) -> Iterator[Indices]:
    """Yield sites that score about as well as the best one, but lie somewhere else."""
    left = np.flatnonzero(scores < (1 + GRAPH_ERROR) * scores.min())
    for _ in range(1 + RIVALS):
        if len(left):
            best = left[[scores[left].argmin()]]
            left = left[lengths(points[left] - points[best]) > 0.15 * route_lengths[best]]
            yield best


class Searches:
    """The searches on one mesh that need no field."""

    def __init__(self, graph: MeshGraph, strengths: Mapping[str, float]) -> None:
        self._graph = graph
        # The voltage goes as the strength times the root of the thickness, so the thickness counts by its square.
        self._weights = {name: (strength / ORDINARY_STRENGTH) ** 2 for name, strength in strengths.items()}
        self.gas = Search(graph)

    @cached_property
    def solid_alone(self) -> list[Search]:
        return self._at(SOLID_ALONE_PRICE / max(self._weights.values(), default=1.0))

    @cached_property
    def puncturing(self) -> list[Search]:
        """The searches in which a solid shortens some path. If it does not at one price, it does not at a higher."""
        found, walls = [], self._graph.boundaries.corners[~self._graph.boundaries.of_solid]

        def shortens(search: Search, end: int) -> bool:
            return bool((search.tree(end).costs[walls] < (1 - 1e-9) * self.gas.tree(end).costs[walls]).any())

        for price in SOLID_PRICES:
            searches = self._at(price)
            if not (searches and any(shortens(searches[0], end) for end in (EARTH, LIVE))):
                break
            found += searches
        return found

    def gliding(self, backing: Backing) -> list[Search]:
        """Return the search for gliding sparks, if the backed surface leads towards either terminal."""
        search = Search(self._graph, surfaces={end: backing.prices(end) for end in (LIVE, EARTH)}, backing=backing)

        def gains(terminal: int) -> bool:
            if np.isinf(search.surfaces[terminal]).all():
                return False
            starts = self._graph.boundaries.conductor_at == EARTH - terminal
            along, through_gas = (each.tree(terminal).costs[: len(starts)][starts] for each in (search, self.gas))
            return bool((along < LEAST_GLIDING_GAIN * through_gas).any())

        search.surfaces = {terminal: prices for terminal, prices in search.surfaces.items() if gains(terminal)}
        return [search] if search.surfaces else []

    def _at(self, price: float) -> list[Search]:
        """Return searches with solids at a price, through floating metal and round it, as foils strengthen a solid."""
        solids = {name: price * weight for name, weight in self._weights.items()}
        choices = (True, False) if self._graph.boundaries.conductors > 2 else (True,)
        return [Search(self._graph, solids, floating) for floating in choices] if solids else []


def routes_of(screened: ScreenedSites, wanted: Sequence[tuple[Search, int | None]]) -> list[Route | None]:
    """Return the route of each search from a screened site. It is None if it does not pass the search's own medium."""
    keys = [None if row is None else int(screened.numbers[row]) for _, row in wanted]
    rough: dict[tuple[Search, int | None], list[RoughPath | None]] = {}
    for (search, row), key in zip(wanted, keys, strict=True):
        if key not in search.routes:
            search.routes[key], legs = None, search.rough_legs(screened, row) or []
            if any(leg and (search.medium == Medium.GAS or search.medium in leg.steps.media) for leg in legs):
                rough[search, key] = legs
    if rough:
        taut = iter(straightened(wanted[0][0].graph, [leg for legs in rough.values() for leg in legs if leg]))
        for (search, key), legs in rough.items():
            route = _joined(search, [leg and (leg, next(taut)) for leg in legs])
            search.routes[key] = route if search.medium == Medium.GAS or route.length_in(search.medium) else None
    return [search.routes[key] for (search, _), key in zip(wanted, keys, strict=True)]


def _joined(search: Search, legs: list[tuple[RoughPath, TautPath] | None]) -> Route:
    """Return one route from the live conductor to earth, from the two legs that leave its site."""
    points, media, parts, backing = list[Floats](), list[Indices](), list[dict[str, float]](), [np.empty((0, 3))]
    for terminal, leg in zip((LIVE, EARTH), legs, strict=True):
        if leg:
            (rough, taut), order = leg, -1 if terminal == LIVE else 1
            points.append(taut.points[::order][bool(points) :])
            media.append(taut.media[::order])
            parts += taut.solid_shares(search.graph, rough.steps)[::order]
            if search.backing:
                backing.append(_backing_along(search.backing, terminal, rough.steps, taut)[::order])
    site = len(media[0]) if legs[LIVE] else 0
    solids = {segment: shares for segment, shares in enumerate(parts) if shares}
    return Route(np.vstack(points), np.concatenate(media), site, solids, np.vstack(backing))


def _backing_along(backing: Backing, terminal: int, steps: GraphPath, taut: TautPath) -> Floats:
    """Return `Backing.behind` for each segment. Close to the terminal, the gas alone gives a high capacitance too."""
    to_go = np.cumsum(taut.lengths[::-1])[::-1] - taut.lengths / 2
    behind, on_surface = np.column_stack([to_go, to_go, 0 * to_go]), taut.media == Medium.SURFACE
    if on_surface.any():
        behind[on_surface] = backing.behind(terminal, steps.owners[taut.steps[:-1][on_surface]])
    behind[:, :2] = behind[:, :2].clip(max=to_go[:, None].clip(min=NEGLIGIBLE))
    return behind
