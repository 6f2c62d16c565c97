"""The corners of a mesh as a graph, for finding the cheapest path from a conductor to every node.

A path on this graph is a zigzag that is some per cent too long. It tells which media a route passes and on which
side of each obstacle, and `straightening` then gives its true lengths.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from fieldsim.analysis.boundaries import BARE, LIVE, NO_BODY, Boundaries
from geometries.arrays import Floats, Indices, dot, lengths, marked, one_of_each, unit_vectors
from geometries.meshing.mesh import EDGES, FACETS, facet_keys
from geometries.specimen import EARTHED, Role, Specimen

# A step that costs nothing still needs a length [mm], to count as a step.
FREE = 1e-9
# The graph cannot tell paths apart that differ by this share.
GRAPH_ERROR = 0.08


class Medium(IntEnum):
    GAS = 0
    SOLID = 1
    WATER = 2
    METAL = 3
    SURFACE = 4
    """Along the surface of a solid, in the gas."""


MEDIA = {Role.GAS: Medium.GAS, Role.SOLID: Medium.SOLID, Role.WATER: Medium.WATER}


class _Edges(NamedTuple):
    tails: Indices
    heads: Indices
    lengths: Floats
    owners: Indices
    """What each edge lies in. Regions are numbered first, then floating metal, terminals and surface facets."""
    sideways: Floats
    """How far a step across a thin layer also moves along it."""


class GraphPath(NamedTuple):
    """The steps from a node to a terminal. Each step has the node that it leaves, and the last enters the terminal."""

    nodes: Indices
    media: Indices
    owners: Indices
    """The region that each step lies in or, for a step along the surface, its position in `MeshGraph.surface`."""
    lengths: Floats


@dataclass(frozen=True, eq=False)
class Tree:
    """The cheapest paths from one terminal."""

    costs: Floats
    last_edges: Indices
    """The edge by which each node is reached."""


class MeshGraph:
    """A graph whose edges run through the cells, across thin layers and along the solids' surface."""

    def __init__(self, specimen: Specimen) -> None:
        mesh, self.specimen = specimen.mesh, specimen
        self.boundaries = boundaries = Boundaries(specimen)
        self.surface = np.flatnonzero(~boundaries.of_solid & (boundaries.bodies == BARE))
        """The facets of `boundaries` at which the gas meets a solid."""
        self._media = np.array([*(MEDIA[specimen.roles[name]] for name in mesh.regions), Medium.METAL, Medium.METAL])
        self._size = len(mesh.points)
        groups = [*self._in_cells(), self._across_thin_layers(), *self._along_surface()]
        # Each conductor is one more node, which joins its own. Those of the terminals come last.
        hubs = boundaries.conductor_at.copy()
        for number, terminal in enumerate(specimen.terminals, boundaries.conductors):
            hubs[marked(self._size, *(mesh.faces[name] for name in terminal.faces))] = number
        metal, regions = np.flatnonzero((hubs != NO_BODY) & marked(self._size, boundaries.corners)), len(mesh.regions)
        free, is_held = np.full(len(metal), FREE), hubs[metal] >= boundaries.conductors
        groups.append(_Edges(self._size + hubs[metal], metal, free, regions + is_held, free))
        edges = _Edges(*map(np.concatenate, zip(*groups, strict=True)))
        # No path passes through a terminal, so edges only lead out of it.
        back = np.flatnonzero(edges.owners != regions + 1)
        tails, heads = np.append(edges.tails, edges.heads[back]), np.append(edges.heads, edges.tails[back])
        nodes = self._size + boundaries.conductors + len(specimen.terminals)
        order = np.argsort(tails, kind="stable")
        self._tails, self._heads = tails[order], heads[order].astype(np.int32)
        self._starts = np.searchsorted(self._tails, np.arange(nodes + 1)).astype(np.int32)
        self._edges, self._numbers = edges, np.append(np.arange(len(edges.tails)), back)[order]
        self.whole = self
        """The graph of the whole specimen. It differs from this one only in a gap's view."""
        self._trees: dict[object, Tree] = {}

    def seen_by(self, specimen: Specimen) -> "MeshGraph":
        """Return the graph for a gap's view of the specimen. All gaps share the paths from each terminal."""
        seen = copy(self)
        seen.specimen, seen.boundaries = specimen, self.boundaries.seen_by(specimen)
        return seen

    def _in_cells(self) -> list[_Edges]:
        """Return the cells' edges, and the diagonals between the far corners of neighbouring cells."""
        mesh, regions = self.specimen.mesh, self.specimen.mesh.region_numbers()
        count = mesh.dimension + 1
        keys = mesh.cells[:, count:].astype(np.int64) * len(mesh.regions) + regions[:, None]
        cells, columns = one_of_each(keys)[1:]
        own = self._straight(mesh.cells[cells, EDGES[count].T[:, columns]], regions[cells])
        facets = mesh.cells[:, FACETS[count]].reshape(-1, FACETS[count].shape[1])
        pairs = _equal_pairs(facet_keys(facets, self._size))
        neighbours, far_corners = np.divmod(pairs, count)
        # Near a wall a diagonal could cut through it.
        on_walls = marked(self._size, self.specimen.boundary_facets.nodes)[facets[pairs[0], : count - 1]]
        inner = on_walls.sum(axis=1) < mesh.dimension - 1
        return [own, self._straight(mesh.cells[neighbours, far_corners][:, inner], regions[neighbours[0, inner]])]

    def _straight(self, ends: Indices, owners: Indices) -> _Edges:
        points, (tails, heads) = self.specimen.mesh.points, ends
        return _Edges(tails, heads, lengths(points[heads] - points[tails]), owners, np.full(len(tails), FREE))

    def _across_thin_layers(self) -> _Edges:
        """Return steps across thin layers. Their cells are long and flat, so a step costs only the cell's height."""
        mesh, boundary = self.specimen.mesh, self.specimen.boundary_facets
        rows, surface = self.boundaries.rows, self.boundaries.facets
        apexes = mesh.cells[boundary.cells[rows], boundary.corners[rows]]
        facets = np.flatnonzero(marked(self._size, self.boundaries.corners)[apexes])
        apexes, corners = apexes[facets], self.boundaries.corners[facets]
        offsets = mesh.points[apexes] - surface.flat_points(*surface.best_of(mesh.points[apexes], facets[:, None]))
        heights = np.abs(dot(offsets, surface.flat_normals[facets]))
        edges = lengths(mesh.points[corners] - mesh.points[apexes, None])
        thin = np.maximum(heights, lengths(offsets)) < edges.max(axis=1) / 2
        sideways = np.sqrt((edges**2 - heights[:, None] ** 2).clip(min=FREE**2))
        owners = boundary.inside[rows[facets]]
        heads, across, owners = (each[thin].repeat(mesh.dimension) for each in (apexes, heights, owners))
        return _Edges(corners[thin].ravel(), heads, across.clip(min=FREE), owners, sideways[thin].ravel())

    def _along_surface(self) -> list[_Edges]:
        """Return the edges of the surface's facets, and in space the diagonals between neighbouring ones."""
        points, nodes = self.specimen.mesh.points, self.boundaries.facets.simplices[self.surface]
        count, first_owner = self.specimen.mesh.dimension, len(self._media)
        tails, heads, middles = (*(nodes[:, ends].ravel() for ends in EDGES[count].T), nodes[:, count:].ravel())
        curved = lengths(points[tails] - points[middles]) + lengths(points[heads] - points[middles])
        owners = first_owner + np.arange(len(nodes)).repeat(len(EDGES[count]))
        own = _Edges(tails, heads, curved, owners, np.full(len(tails), FREE))
        if count == 2:
            return [own]
        pairs, boundary = _equal_pairs(middles), self.specimen.boundary_facets
        rows = self.boundaries.rows[self.surface[pairs // count]]
        pairs = pairs[:, (np.ptp(boundary.face[rows], axis=0) == 0) & (np.ptp(boundary.beyond[rows], axis=0) == 0)]
        far = nodes[:, [2, 0, 1]].ravel()[pairs]
        hinge = points[heads[pairs[0]]] - points[tails[pairs[0]]]
        offsets = points[far] - points[tails[pairs[0]]]
        along = dot(offsets, unit_vectors(hinge))
        unfolded = np.hypot(along[0] - along[1], np.sqrt((dot(offsets, offsets) - along**2).clip(min=0)).sum(axis=0))
        return [own, _Edges(far[0], far[1], unfolded, owners[pairs[0]], np.full(len(unfolded), FREE))]

    def search(
        self,
        terminal: int,
        solids: Mapping[str, float] | None = None,
        surface: Floats | None = None,
        *,
        floating: bool = True,
        water: float = FREE,
        sideways: float = 1.0,
    ) -> Tree:
        """Return the cheapest paths from a terminal, where 1 mm of gas costs 1, and by default water costs nothing.

        `solids` gives the cost of 1 mm of each solid, and `surface` that along each facet of the surface. By default
        neither can be passed. Floating metal costs nothing if `floating` is true, and is an obstacle otherwise.
        A step across a thin layer also moves along it, which costs `sideways`.
        """
        specimen, roles = self.specimen, (Role.LIVE,) if terminal == LIVE else EARTHED
        terminals = enumerate(specimen.terminals, self._size + self.boundaries.conductors)
        sources = tuple(node for node, each in terminals if specimen.roles[each.name] in roles)
        costs = {Role.GAS: 1.0, Role.WATER: water}
        solids = solids or {}
        regions = [costs.get(specimen.roles[name]) or solids.get(name, np.inf) for name in specimen.mesh.regions]
        along = np.full(len(self.surface), np.inf) if surface is None else surface
        prices = np.concatenate([regions, [1.0 if floating else np.inf, 1.0], along])
        if surface is not None:
            return self._tree(sources, prices, sideways)
        if (key := (sources, *regions, floating, sideways)) not in self._trees:
            self._trees[key] = self._tree(sources, prices, sideways)
        return self._trees[key]

    def _tree(self, sources: tuple[int, ...], prices: Floats, sideways: float) -> Tree:
        edges = self._edges
        weights = (prices[edges.owners] * edges.lengths + sideways * edges.sideways)[self._numbers]
        graph = sparse.csr_array((weights, self._heads, self._starts), shape=(len(self._starts) - 1,) * 2)
        costs, before, _ = dijkstra(graph, indices=sources, return_predecessors=True, limit=1e100, min_only=True)
        used = np.flatnonzero(before[self._heads] == self._tails)
        used = used[np.argsort(-weights[used])]
        last_edges = np.full(len(costs), -1, np.int32)
        last_edges[self._heads[used]] = used
        return Tree(costs, last_edges)

    def path(self, tree: Tree, node: int) -> GraphPath:
        """Return the path from a node that the tree reaches to the tree's terminal."""
        edges = []
        while (edge := tree.last_edges[node]) >= 0:
            edges.append(edge)
            node = self._tails[edge]
        nodes, numbers = self._heads[edges], self._numbers[edges]
        owners, steps = self._edges.owners[numbers], self._edges.lengths[numbers]
        on_surface = owners >= len(self._media)
        media = np.where(on_surface, Medium.SURFACE, self._media[owners.clip(max=len(self._media) - 1)])
        real = nodes < self._size
        return GraphPath(nodes[real], media[real], (owners - on_surface * len(self._media))[real], steps[real])

    def path_between_terminals(self, from_earth: Tree) -> GraphPath | None:
        """Return the cheapest path from the live conductor to earth, if there is one."""
        costs = np.where(self.boundaries.conductor_at == LIVE, from_earth.costs[: self._size], np.inf)
        return self.path(from_earth, int(costs.argmin())) if np.isfinite(costs.min()) else None


def _equal_pairs(keys: Indices) -> Indices:
    """Return the positions [first or second, pair] of the keys that occur twice."""
    order = np.argsort(keys)
    twice = np.flatnonzero(np.diff(keys[order]) == 0)
    return np.array([order[twice], order[twice + 1]])
