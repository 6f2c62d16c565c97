"""Straightens the paths of the mesh graph like taut strings, many at once.

A path keeps its sequence of media. Its stretches in the gas become straight between the walls that they bend round,
a stretch in a solid becomes one straight line, and the junctions between media slide over their boundaries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.boundaries import BARE, NO_BODY
from fieldsim.analysis.mesh_graph import GraphPath, Medium, MeshGraph
from geometries.arrays import Floats, Indices, Mask, dot, lengths, unit_vectors

MAX_ROUNDS = 10
# Straightening ends when a round shortens no path by more than this share.
SETTLED = 3e-4
# A bend tries to cut its corner at these shares [segment, try, 1] of its two segments.
CUTS = np.reshape(np.meshgrid(*[(0.2, 0.5, 0.8)] * 2), (2, -1, 1))


class Start(NamedTuple):
    """A fixed point on a wall of the gas, from which a path leads to its first node."""

    point: Floats
    flat_point: Floats
    """The same place on the flat facet."""


class RoughPath(NamedTuple):
    """A path on the graph that is yet to be straightened."""

    steps: GraphPath
    start: Start | None = None
    """Where the path starts. Without it, the first node may slide over its conductor."""
    solid_price: float = 1.0
    """The cost of 1 mm of solid, in mm of gas."""


@dataclass(frozen=True, eq=False)
class TautPath:
    points: Floats
    media: Indices
    """The medium of each segment between two points."""
    steps: Indices
    """For each point, the step of the graph's path that began there."""

    @property
    def lengths(self) -> Floats:
        return lengths(np.diff(self.points, axis=0))

    def solid_shares(self, graph: MeshGraph, rough: GraphPath) -> list[dict[str, float]]:
        """Return for each segment the share that each solid has in its length.

        It comes from how far the rough path advances along that segment within each solid.
        """
        shares: list[dict[str, float]] = [{} for _ in self.media]
        steps = np.diff(graph.specimen.mesh.points[rough.nodes], axis=0)
        for segment in np.flatnonzero(self.media == Medium.SOLID):
            own, chord = slice(*self.steps[segment : segment + 2]), self.points[segment + 1] - self.points[segment]
            advances = np.bincount(rough.owners[own], steps[own] @ chord).clip(min=0)
            advances = advances if advances.any() else np.bincount(rough.owners[own], rough.lengths[own])
            shares[segment] = {graph.specimen.names[n]: advances[n] / advances.sum() for n in np.flatnonzero(advances)}
        return shares


def straightened(graph: MeshGraph, paths: Sequence[RoughPath]) -> list[TautPath]:
    if not paths:
        return []
    chains = _Chains(graph.whole, paths)
    chains.drop_needless_bends()
    for _ in range(MAX_ROUNDS):
        before = chains.costs()
        chains.slide_junctions()
        chains.shift_solids()
        for parity in (0, 1):
            chains.move_bends(parity)
            chains.split_bends(parity)
        if (before - chains.costs() <= SETTLED * before).all():
            break
    return chains.paths()


def _vertex_type(dimension: int) -> np.dtype[np.void]:
    """Return the record of a vertex. Walls are tested as flat facets, so it also has a place `flat` on those."""
    places = [(name, float, dimension) for name in ("point", "flat")]
    return np.dtype([*places, ("price", float), *((name, int) for name in ("path", "step", "medium", "facet"))])


def _vertices(graph: MeshGraph, path: RoughPath, number: int) -> np.ndarray:
    """Return a path's vertices, each with the medium that follows it, and with a facet if it can slide."""
    nodes, media, boundaries = path.steps.nodes, path.steps.media, graph.boundaries
    before = np.append(Medium.GAS if path.start else Medium.METAL, media[:-1])
    kept = np.flatnonzero((before != media) | (media == Medium.GAS) | (media == Medium.SURFACE))
    nodes, sides = nodes[kept], np.array([before[kept], media[kept]])
    gas, solid, water, metal = ((sides == medium).any(axis=0) for medium in list(Medium)[:4])
    numbers = boundaries.conductor_at[nodes], boundaries.water_at[nodes], BARE
    bodies = np.select([metal, water, gas & solid], numbers, NO_BODY)
    vertices = np.zeros(len(kept) + bool(path.start), _vertex_type(graph.specimen.mesh.dimension))
    own = vertices[bool(path.start) :]
    own["point"] = own["flat"] = graph.specimen.mesh.points[nodes]
    own["step"], own["medium"] = kept, media[kept]
    own["facet"] = np.where((gas | solid) & (bodies != NO_BODY), boundaries.facets_at(nodes, bodies, solid), -1)
    if path.start:
        vertices[0] = (*path.start, 0.0, 0, 0, Medium.GAS, -1)
    vertices["price"] = np.array([1.0, path.solid_price, 0.0, 0.0, 0.0])[vertices["medium"]]
    vertices["path"], vertices["medium"][-1], vertices["price"][-1] = number, Medium.METAL, 0.0
    return vertices


class _Chains:
    """The vertices of all paths in one array. Each path ends on metal, so the step to the next one costs nothing."""

    def __init__(self, graph: MeshGraph, paths: Sequence[RoughPath]) -> None:
        self._boundaries = graph.boundaries
        self._v = np.concatenate([_vertices(graph, path, number) for number, path in enumerate(paths)])

    def paths(self) -> list[TautPath]:
        each = np.split(self._v, np.flatnonzero(np.diff(self._v["path"])) + 1)
        return [TautPath(v["point"].copy(), v["medium"][:-1].copy(), v["step"].copy()) for v in each]

    def costs(self) -> Floats:
        return np.bincount(self._v["path"], _segment_costs(self._v)).astype(float)

    def _are_bends(self) -> Mask:
        gas = self._v["medium"] == Medium.GAS
        return np.asarray(gas & np.roll(gas, 1))

    def drop_needless_bends(self) -> None:
        """Keep the vertex that is farthest from each blocked chord, until all chords are clear (Douglas–Peucker)."""
        points, undecided = self._v["flat"], self._are_bends()
        kept = ~undecided
        while len(inner := np.flatnonzero(undecided)):
            ends = np.flatnonzero(kept)
            chords, chord = np.unique(np.searchsorted(ends, inner), return_inverse=True)
            first, last = points[ends[chords - 1]], points[ends[chords]]
            blocked = ~self._boundaries.obstacles.clear(first, last)
            offsets = lengths(points[inner] - _nearest_on_segments(points[inner], first[chord], last[chord]))
            farthest = inner[np.lexsort((offsets, chord))[np.cumsum(np.bincount(chord)) - 1]][blocked]
            kept[farthest], undecided[farthest], undecided[inner[~blocked[chord]]] = True, False, False
        self._v = self._v[kept]

    def slide_junctions(self) -> None:
        """Move each junction to the nearest point to its neighbour in the more costly medium."""
        for side in (-1, 1):
            v = self._v
            ahead = (v["medium"] == Medium.SOLID) | (np.roll(v["price"], 1) == 0)
            rows = np.flatnonzero((v["facet"] >= 0) & (ahead == (side == 1)))
            if len(rows):
                self._accept(self._slid(v.copy(), rows, v["point"][rows + side]), rows, rows)

    def shift_solids(self) -> None:
        """Move both ends of each stretch in a solid towards the straight line of the gas on either side of it."""
        v, gas = self._v, self._v["medium"] == Medium.GAS
        free = (v["facet"] >= 0) & (np.roll(v["facet"], -1) >= 0)
        rows = np.flatnonzero((v["medium"] == Medium.SOLID) & free & (np.roll(gas, 1) | np.roll(gas, -1)))
        if len(rows):
            before = np.where(gas[rows - 1], rows - 1, rows + 2)
            after = np.where(gas[rows + 1], rows + 2, rows - 1)
            targets = _nearest_on_segments(v["point"][rows], v["point"][before], v["point"][after])
            trial = self._slid(v.copy(), rows, targets)
            self._accept(self._slid(trial, rows + 1, trial["point"][rows]), rows, rows + 1)

    def _slid(self, v: np.ndarray, rows: Indices, targets: Floats) -> np.ndarray:
        projections = self._boundaries.slide(v["facet"][rows], targets)
        v["facet"][rows], v["point"][rows] = projections.simplices, projections.points
        v["flat"][rows] = self._boundaries.facets.flat_points(projections.simplices, projections.xi)
        return v

    def _accept(self, trial: np.ndarray, first: Indices, last: Indices) -> None:
        """Accept each trial run of vertices from `first` to `last` that is cheaper, unless a wall blocks its gas."""
        gains = _segment_costs(self._v) - _segment_costs(trial)
        better = gains[first - 1] + gains[first] + (last > first) * gains[last] > 0
        segments = np.array([first - 1, last])
        tested = better & (trial["medium"][segments] == Medium.GAS)
        if tested.any():
            blocked, own = np.zeros(tested.shape, bool), segments[tested]
            blocked[tested] = ~self._boundaries.obstacles.clear(trial["flat"][own], trial["flat"][own + 1])
            better &= ~blocked.any(axis=0)
        rows = np.append(first[better], last[better])
        self._v[rows] = trial[rows]

    def move_bends(self, parity: int) -> None:
        """Remove every second bend if its neighbours see each other, or else move it to the best place near it."""
        rows, v = np.flatnonzero(self._are_bends())[parity::2], self._v
        if not len(rows):
            return
        before, here, after = (v["flat"][rows + step][:, None] for step in (-1, 0, 1))
        corners, chord = self._boundaries.corners_near(here[:, 0]), _nearest_on_segments(here, before, after)
        between = _best_between(here, corners, before, after)
        places = np.hstack([chord, (here + chord) / 2, (3 * here + chord) / 4, corners, between])
        gains = lengths(here - before) + lengths(here - after) - lengths(places - before) - lengths(places - after)
        bend, place = np.nonzero((gains > 1e-6) | (np.arange(gains.shape[1]) == 0))
        ends = np.vstack([before[bend, 0], after[bend, 0]])
        clear = self._boundaries.obstacles.clear(ends, np.tile(places[bend, place], (2, 1))).reshape(2, -1).all(axis=0)
        allowed = np.full(gains.shape, -np.inf)
        allowed[bend[clear], place[clear]] = gains[bend[clear], place[clear]]
        moved = np.flatnonzero(np.isfinite(allowed).any(axis=1))
        v["point"][rows[moved]] = v["flat"][rows[moved]] = places[moved, allowed[moved].argmax(axis=1)]
        self._v = np.delete(v, rows[np.isfinite(allowed[:, 0])])

    def split_bends(self, parity: int) -> None:
        """Cut the corner of every second bend that hangs in the gas, because two different walls hold it there."""
        rows, v = np.flatnonzero(self._are_bends())[parity::2], self._v
        rows = rows[(self._boundaries.corners_near(v["flat"][rows])[:, 0] != v["flat"][rows]).any(axis=1)]
        if not len(rows):
            return
        before, here, after = (v["flat"][rows + step][:, None] for step in (-1, 0, 1))
        first, second = here + CUTS[0] * (before - here), here + CUTS[1] * (after - here)
        gains = lengths(first - here) + lengths(second - here) - lengths(second - first)
        worthwhile = gains > SETTLED * lengths(after - before)
        worthwhile[worthwhile] = self._boundaries.obstacles.clear(first[worthwhile], second[worthwhile])
        cut = np.flatnonzero(worthwhile.any(axis=1))
        best, added = (cut, (gains * worthwhile)[cut].argmax(axis=1)), v[rows[cut]]
        added["point"] = added["flat"] = first[best]
        v["point"][rows[cut]] = v["flat"][rows[cut]] = second[best]
        self._v = np.insert(v, rows[cut], added)


def _segment_costs(v: np.ndarray) -> Floats:
    return np.asarray(v["price"] * lengths(np.roll(v["point"], -1, axis=0) - v["point"]))


def _best_between(starts: Floats, ends: Floats, before: Floats, after: Floats) -> Floats:
    """Return the point of each segment that gives the shortest path from `before` to `after`, by unfolding the two."""
    heading = unit_vectors(ends - starts)
    offsets = np.array([before - starts, after - starts])
    along = dot(offsets, heading)
    aside = lengths(offsets - along[..., None] * heading)
    best = (along[0] * aside[1] + along[1] * aside[0]) / (aside[0] + aside[1]).clip(min=1e-30)
    return np.asarray(starts + best.clip(0, lengths(ends - starts))[..., None] * heading)


def _nearest_on_segments(points: Floats, starts: Floats, ends: Floats) -> Floats:
    steps = ends - starts
    shares = dot(points - starts, steps) / dot(steps, steps).clip(min=1e-30)
    return np.asarray(starts + shares.clip(0, 1)[..., None] * steps)
