"""The shortest path over a surface, from one conductor to another.

Each facet, here called a cell, carries a lattice of points on its boundary. Straight steps join them, and Dijkstra's
algorithm finds the path. It is then found again on finer lattices, in the cells that are nearest to a shortest path.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from geometries.arrays import Floats, Indices, dot, farthest_pair, lengths, marked
from geometries.elements import element, lattice
from geometries.symmetry import Mirror, Symmetry

# By the dimension of space: into how many parts each lattice cuts an edge, and how many facets the next one covers.
LATTICES = {2: ((1, None),), 3: ((2, 300), (5, 150), (10, None))}
# Steps that cost nothing still need a length, to count as steps.
FREE = 1e-12
# The coarsest lattice cannot tell paths apart that differ by this share.
ROUGH_TIE = 0.02


@dataclass(frozen=True, eq=False)
class Polyline:
    """A polyline. A step through floating metal adds nothing to `distances`."""

    points: Floats
    distances: Floats
    """The distance [mm] of each point from the start."""

    @classmethod
    def through(cls, points: Floats) -> "Polyline":
        return cls(points, np.append(0, np.cumsum(lengths(np.diff(points, axis=0)))))

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def at(self, distances: Floats) -> Floats:
        return np.column_stack([np.interp(distances, self.distances, axis) for axis in self.points.T])

    def legs(self) -> list[Floats]:
        """Return the stretches between floating conductors."""
        jumps = (np.diff(self.distances) == 0) & (lengths(np.diff(self.points, axis=0)) > 1e-9)
        return np.split(self.points, np.flatnonzero(jumps) + 1)

    @classmethod
    def joining(cls, legs: Sequence[Floats]) -> "Polyline":
        parts = [cls.through(leg).distances for leg in legs]
        starts = np.cumsum([0, *(part[-1] for part in parts)])
        return cls(np.vstack(legs), np.concatenate([start + part for start, part in zip(starts, parts, strict=False)]))


def shortest_paths(points: Floats, cells: Indices, conductors: Sequence[Indices], symmetry: Symmetry) -> list[Polyline]:
    """Return paths from the first conductor to the last. Each conductor is given by its facets; those between float.

    The list is empty without a path, and otherwise ends with the shortest. If many paths tie, the middle one is first.
    """
    (order, count), *finer = LATTICES[points.shape[1]]
    rough = _Graph(points, cells, conductors, order)
    if not np.isfinite(rough.length):
        return []
    via = rough.middle_of_ties(symmetry) if points.shape[1] == 3 else None
    paths = []
    for stops in ([0, via, rough.last], [0, rough.last]) if via else ([0, rough.last],):
        graph, next_count = rough, count
        for order, later_count in finer:
            graph = _Graph(points, graph.corridor(stops, next_count), conductors, order)
            stops, next_count = [0, rough.last], later_count
        paths.append(graph.path(stops))
    return paths


def middle_of(points: Floats, symmetry: Symmetry) -> Floats:
    """Return the middle of the two points that are farthest apart. It does not depend on where the points are dense."""
    if isinstance(symmetry, Mirror):
        points = np.vstack([points, symmetry.reflected(points)])
    first, second = farthest_pair(points)
    middle: Floats = (first + second) / 2
    return middle - symmetry.heights(middle) * np.array(symmetry.normal) if isinstance(symmetry, Mirror) else middle


class _Graph:
    """A graph of lattice points, called stops, and the steps between them. Stops 0 to `last` are the conductors."""

    def __init__(self, points: Floats, cells: Indices, conductors: Sequence[Indices], order: int) -> None:
        self._points, self._cells, self._shape, self.last = points, cells, element(cells.shape[1]), len(conductors) - 1
        weights = lattice(self._shape.corners, order)
        weights = weights[weights.min(axis=1) == 0]
        self._xi, self._stops = weights[:, 1:] / order, _stops(cells, weights, conductors, len(points))
        self._places, each = self._shape.values(self._xi) @ points[cells], len(weights)
        # A row of the graph holds the steps from one stop, through every cell that has it.
        self._rows = rows = np.argsort(self._stops.ravel(), kind="stable")
        starts = each * np.append(0, np.cumsum(np.bincount(self._stops.ravel(), minlength=self.last + 1)))
        edges = _steps(self._places).reshape(-1, each)[rows].ravel(), self._stops[rows // each].ravel()
        self._graph = sparse.csr_array((*edges, starts.astype(np.int32)), shape=(len(starts) - 1,) * 2)
        self._searched: dict[int, tuple[Floats, Indices]] = {}
        self.length = float(self._from(0)[0][self.last])

    def _from(self, stop: int) -> tuple[Floats, Indices]:
        """Return every stop's distance from this one, and its predecessor on the shortest path."""
        if stop not in self._searched:
            self._searched[stop] = dijkstra(self._graph, indices=stop, return_predecessors=True)
        return self._searched[stop]

    def _route(self, stops: Sequence[int]) -> tuple[Indices, Indices, Indices]:
        """Return the cell and the two lattice points of each step on the shortest path through the stops."""
        graph, taken = self._graph, []
        for stop, origin in pairwise(stops[::-1]):
            before = self._from(origin)[1]
            while stop != origin:
                own = slice(*graph.indptr[before[stop] : before[stop] + 2])
                taken.append(own.start + np.where(graph.indices[own] == stop, graph.data[own], np.inf).argmin())
                stop = before[stop]
        row, end = np.divmod(taken[::-1], len(self._xi))
        cell, start = np.divmod(self._rows[row], len(self._xi))
        return cell, start, end

    def path(self, stops: Sequence[int]) -> Polyline:
        cell, start, end = self._route(stops)
        return _traced(self._points[self._cells[cell]], self._xi[start], self._xi[end])

    def corridor(self, stops: Sequence[int], count: int | None) -> Indices:
        """Return the cells that lie nearest to the shortest path through the stops."""
        legs = [self._from(a)[0] + self._from(b)[0] - self._from(a)[0][b] for a, b in pairwise(stops)]
        slack = np.min(legs, axis=0)[self._stops]
        slack[self._stops <= self.last] = np.inf  # a conductor is on every path
        # Cells that share an edge with the path's own let it move sideways.
        own = marked(len(self._points), self._cells[self._route(stops)[0]])
        beside = own[self._cells[:, self._shape.corners :]].any(axis=1)
        return self._cells[marked(len(self._cells), np.argsort(slack.min(axis=1))[:count]) | beside]

    def middle_of_ties(self, symmetry: Symmetry) -> int | None:
        """Return a stop half-way along the middle one of the tied paths, or None if that is the shortest itself."""
        ahead, behind = (self._from(stop)[0][self._stops] for stop in (0, self.last))
        tied = (ahead + behind < (1 + ROUGH_TIE) * self.length) & (self._stops > self.last)
        tied &= np.abs(ahead - self.length / 2) < self.length / 10
        if not tied.any():
            return None
        places = self._places[tied]
        offsets = lengths(places - middle_of(places, symmetry))
        found = self.path([0, self.last]).at(np.linspace(0.35, 0.65, 13) * self.length)
        # Paths round a body of revolution have no middle.
        if offsets.min() > offsets.max() / 2 or lengths(found - places[offsets.argmin()]).min() < self.length / 20:
            return None
        return int(self._stops[tied][offsets.argmin()])


def _stops(cells: Indices, weights: Indices, conductors: Sequence[Indices], node_count: int) -> Indices:
    """Return the stop [cell, point] of each lattice point. A whole conductor is one stop, and those come first."""
    # A weighted sum of random labels identifies a lattice point in every cell that has it.
    labels = np.random.default_rng(0).integers(2**58, size=node_count)
    distinct, stops = np.unique(labels[cells[:, : weights.shape[1]]] @ weights.T, return_inverse=True)
    numbers, near = np.arange(len(distinct), dtype=np.int32) + len(conductors), marked(len(labels), cells)
    for number, facets in enumerate(conductors):
        corners = facets[:, : element(facets.shape[1]).corners]
        whole = lattice(corners.shape[1], int(weights[0].sum()))
        names = (labels[corners[near[corners].any(axis=1)]] @ whole.T).ravel()
        at = np.searchsorted(distinct, names).clip(max=len(distinct) - 1)
        numbers[at[distinct[at] == names]] = number
    return np.asarray(numbers[stops.reshape(len(cells), -1)])


def _steps(places: Floats) -> Floats:
    """Return the distances [cell, point, point] between each cell's lattice points."""
    offsets = places - places[:, :1]
    squares, steps = dot(offsets, offsets), offsets @ (-2 * offsets.transpose(0, 2, 1))
    steps += squares[:, :, None]
    steps += squares[:, None, :]
    return np.sqrt(steps.clip(min=FREE**2, out=steps), out=steps)


def _traced(nodes: Floats, starts: Floats, ends: Floats) -> Polyline:
    """Return the polyline of some steps, given each one's cell and its ends in that. A step follows a curved cell."""
    shape = element(nodes.shape[1])
    points = np.stack([shape.positions(nodes, starts + share * (ends - starts)) for share in (0, 0.5, 1)], axis=1)
    jumps = np.flatnonzero(lengths(points[1:, 0] - points[:-1, -1]) > 1e-9 * np.abs(points).max()) + 1
    legs = (np.vstack([leg[0, 0], leg[:, 1:].reshape(-1, nodes.shape[2])]) for leg in np.split(points, jumps))
    return Polyline.joining(list(legs))
