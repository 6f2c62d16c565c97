"""The film as a circuit: its separate islands, the gaps between them, and the layers that arcs join them into."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.leakage import Circuit, Film
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.paths import Polyline, shortest_paths
from fieldsim.discharge.route import NEGLIGIBLE, Route
from geometries.arrays import Floats, Indices, Mask, dot, lengths, marked
from geometries.meshing.mesh import flat_normals
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, EARTHED, Role

# An arc lands wherever the film is within this factor of a gap's least width. Assumed.
LANDING = 1.1
# A line leaves a facet into the gas if it dips below the facet by less than this slope.
GRAZING = 0.2
# Films whose conductances relate alike to within this share carry the same pattern of current.
CONDUCTANCE_STEP = 0.01


class LayerGap(NamedTuple):
    """A stretch of gas or of solid that an arc crosses, from one island to another or to a terminal."""

    islands: tuple[int, int]
    ends: Floats
    width: float
    solids: Mapping[str, float]
    """The share that each solid has in its width. The rest is gas."""
    given: bool = False
    """Whether it is a dry band that the case gives."""

    @property
    def in_solids(self) -> dict[str, float]:
        return {part: share * self.width for part, share in self.solids.items()}

    @property
    def in_gas(self) -> float:
        width = self.width * (1 - sum(self.solids.values()))
        return width if width > NEGLIGIBLE else 0.0


@dataclass(frozen=True, eq=False)
class WetLayer:
    """The islands that one leakage current passes, once arcs bridge the gaps between them."""

    geometry: GeometryAnalysis
    circuit: Circuit
    solids: Indices
    """The solid under each facet of the circuit, as a position in the specimen's names."""
    gaps: tuple[LayerGap, ...]
    creepage: Polyline
    route: Route
    """The creepage path with its gaps."""
    uniform_film: Film
    _films: dict[tuple[int, ...], Film] = field(default_factory=dict)

    @cached_property
    def parts(self) -> list[str]:
        """The solids that carry the layer, the one with the most facets first."""
        numbers, counts = np.unique(self.solids, return_counts=True)
        return [self.geometry.specimen.names[number] for number in numbers[np.argsort(-counts)]]

    def film(self, conductances: Mapping[str, float]) -> tuple[Film, float]:
        """Return the film for each part's sheet conductance [S], and the conductance that it refers to."""
        highest = max(conductances[part] for part in self.parts)
        shares = [max(conductances[part] / highest, 1e-9) if highest else 1.0 for part in self.parts]
        if not any(steps := tuple(round(np.log(share) / CONDUCTANCE_STEP) for share in shares)):
            return self.uniform_film, highest
        if steps not in self._films:
            by_region = np.zeros(len(names := self.geometry.specimen.names))
            by_region[[names.index(part) for part in self.parts]] = np.exp(CONDUCTANCE_STEP * np.array(steps))
            self._films[steps] = Film(self.geometry.specimen, self.geometry.order, self.circuit, by_region[self.solids])
        return self._films[steps], highest


class Islands:
    """The pieces of film, each with the floating metal that it touches. The two terminals have the first numbers."""

    def __init__(self, geometry: GeometryAnalysis) -> None:
        self._geometry, specimen = geometry, geometry.specimen
        self._points, boundary = specimen.mesh.points, specimen.boundary_facets
        wettable = specimen.has_role(boundary.inside, Role.SOLID) & specimen.has_role(boundary.face, Role.WETTABLE)
        self._film, self._solids = boundary.nodes[wettable], boundary.inside[wettable]
        self._terminals = [specimen.facets(Role.LIVE), specimen.facets(*EARTHED)]
        self._floating = [specimen.mesh.faces[name] for name in specimen.named(Role.FLOATING)]
        self._of_node = 2 + connected_parts(len(self._points), self._film, *(m.reshape(1, -1) for m in self._floating))
        self._touching = [set(np.unique(self._of_node[facets]).tolist()) for facets in self._terminals]
        self._nodes = np.flatnonzero(marked(len(self._points), self._film, *self._floating))
        self._tree = KDTree(self._points[self._nodes], balanced_tree=False)

    def at(self, points: Floats) -> Indices:
        """Return the island that is nearest to each point."""
        return np.asarray(self._of_node[self._nodes[self._tree.query(points)[1]]])

    def touch(self, a: int, b: int) -> bool:
        first, second = sorted((a, b))
        return first == second or (first <= EARTH and second in self._touching[first])

    def layer(self, islands: Collection[int], hops: Sequence[LayerGap]) -> WetLayer | None:
        """Return the layer of those islands, with an arc across each hop, or None if no current passes its film."""
        geometry, size = self._geometry, len(self._points)
        own = np.isin(self._of_node[self._film[:, 0]], list(islands))
        facets, solids, narrowest = self._film[own], self._solids[own], [self._narrowest(hop) for hop in hops]
        gaps, metal = tuple(gap for gap, _ in narrowest), [*self._terminals, *self._floating]
        # Metal and arcs each hold their nodes at one potential, and those that share a node merge.
        conducting = [each.reshape(1, -1) for each in (*metal, *(landing for _, landing in narrowest))]
        group, held = connected_parts(size, *conducting), np.flatnonzero(marked(size, *conducting))
        live, earthed = (group[each[0, 0]] for each in self._terminals)
        if live == earthed:
            return None
        between = [each for each in np.unique(group[held]) if each not in (live, earthed)]
        nodes = [held[group[held] == each] for each in (live, *between, earthed)]
        circuit = Circuit(facets, nodes[0], nodes[-1], nodes[1:-1])
        if not gaps and geometry.creepage and geometry.film and geometry.film.lies_on(facets):
            creepage, film = geometry.creepage, geometry.film
        else:
            stops = [_facets_within(np.vstack([*metal, facets]), each, size) for each in nodes]
            if not (paths := shortest_paths(self._points, facets, stops, geometry.specimen.symmetry)):
                return None
            own = self._beside(creepage := paths[-1], circuit)
            circuit, solids = circuit._replace(facets=facets[own]), solids[own]
            film = Film(geometry.specimen, geometry.order, circuit)
        return WetLayer(geometry, circuit, solids, gaps, creepage, self._route(creepage, gaps), film)

    def _beside(self, creepage: Polyline, circuit: Circuit) -> Mask:
        """Return which facets feed an arc on that path. Terminals cut off the others, such as a bushing's far half."""
        size = len(self._points)
        held = marked(size, circuit.live, circuit.earthed)[circuit.facets]
        free = np.take_along_axis(circuit.facets, held.argmin(axis=1)[:, None], axis=1)
        links = np.where(held, free, circuit.facets)[~held.all(axis=1)]
        branch = connected_parts(size, links, *(each[None] for each in circuit.joined))[free[:, 0]]
        samples = creepage.at(creepage.length * np.linspace(0.02, 0.98, 50))
        passed = FacetSurface(self._points, circuit.facets).nearest(samples).simplices
        return np.isin(branch, branch[passed])

    def _faces(self, island: int, across_solid: bool) -> tuple[Indices, Floats]:
        """Return the facets of an island from which a gap can start, and their normals into the gas.

        A gap across a solid may also end on buried metal, and leaves a facet on either side.
        """
        specimen, dimension = self._geometry.specimen, self._points.shape[1]
        boundary = specimen.boundary_facets
        roles = {LIVE: (Role.LIVE,), EARTH: EARTHED}.get(island, (Role.FLOATING,))
        metal = boundary.nodes[specimen.has_role(boundary.face, *roles) if across_solid else specimen.exposed(*roles)]
        facets, signs = np.vstack([metal, self._film]), np.repeat([-1, 1], [len(metal), len(self._film)])
        own = signs < 0 if island <= EARTH else self._of_node[facets[:, 0]] == island
        return facets[own], (not across_solid) * signs[own, None] * flat_normals(self._points[facets[own, :dimension]])

    def _narrowest(self, hop: LayerGap) -> tuple[LayerGap, Indices]:
        """Return a hop where its two islands are nearest, and the nodes that its arc joins."""
        sides = [self._faces(island, bool(hop.solids)) for island in hop.islands]
        best, reached = hop._replace(width=np.inf), []
        for (facets, normals), (others, _) in (sides, sides[::-1]):
            nodes, numbers = np.unique(facets, return_inverse=True)
            points, numbers = self._points[nodes], numbers.reshape(facets.shape)
            opposite = FacetSurface(self._points, others).nearest(points)
            rising = dot((opposite.points - points)[numbers], normals[:, None]) > -GRAZING * opposite.distances[numbers]
            widths = np.where(marked(len(nodes), numbers[rising]), opposite.distances, np.inf)
            if widths[nearest := widths.argmin()] < best.width:
                best = hop._replace(ends=np.array([points[nearest], opposite.points[nearest]]), width=widths[nearest])
            reached.append((nodes, widths, np.unique(facets[:, : self._points.shape[1]])))
        best = best if np.isfinite(best.width) else hop
        landing: list[Indices] = []
        for nodes, widths, corners in reached:
            nearest_corner = corners[lengths(self._points[corners, None] - best.ends).min(axis=1).argmin()]
            landing += [nodes[widths <= LANDING * best.width + NEGLIGIBLE], np.array([nearest_corner])]
        joined, specimen = np.concatenate(landing), self._geometry.specimen
        given = (specimen.nodes(Role.DRY_BAND) & ~specimen.nodes(*CONDUCTORS))[joined].any()
        return best._replace(width=float(best.width), given=bool(given)), joined

    def _route(self, creepage: Polyline, gaps: Sequence[LayerGap]) -> Route:
        """Return the creepage path as a route, which jumps over floating metal and over the gaps."""
        legs, between = creepage.legs(), [gap for gap in gaps if min(gap.islands) > EARTH]
        points, steps = [*legs[0]], [_ALONG] * (len(legs[0]) - 1)
        for leg in legs[1:]:
            gap = min(between, key=lambda each: lengths(each.ends - leg[0]).min(), default=None)
            is_gap = gap is not None and (not self._floating or lengths(leg[0] - points[-1]) < 2 * gap.width)
            points += list(leg)
            steps += [_over(gap) if gap and is_gap else _METAL] + [_ALONG] * (len(leg) - 1)
        for terminal, end in ((LIVE, 0), (EARTH, -1)):
            if gap := next((each for each in gaps if terminal in each.islands), None):
                metal = FacetSurface(self._points, self._faces(terminal, bool(gap.solids))[0])
                points.insert(terminal * len(points), metal.nearest(points[end][None]).points[0])
                steps.insert(terminal * len(steps), _over(gap))
        solids = {segment: dict(parts) for segment, (_, parts) in enumerate(steps) if parts}
        return Route(np.array(points), np.array([medium for medium, _ in steps]), solids=solids)


_Step = tuple[Medium, Mapping[str, float]]
_ALONG: _Step = (Medium.SURFACE, {})
_METAL: _Step = (Medium.METAL, {})


def _over(gap: LayerGap) -> _Step:
    return Medium.SOLID if gap.solids else Medium.GAS, gap.solids


def _facets_within(facets: Indices, nodes: Indices, size: int) -> Indices:
    """Return the facets that lie wholly on the nodes, and each node as a facet that has shrunk to a point."""
    return np.vstack([facets[marked(size, nodes)[facets].all(axis=1)], nodes[:, None].repeat(facets.shape[1], axis=1)])
