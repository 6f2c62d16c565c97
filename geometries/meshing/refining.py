"""Refining a mesh on the same curved geometry, by Rivara's longest-edge bisection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from geometries.arrays import Floats, Indices, Mask, dot, lengths, marked
from geometries.elements import element
from geometries.meshing.curving import MidNodes, untangled
from geometries.meshing.mesh import EDGES, TaggedMesh, edge_keys

# This exceeds every node number, so that an edge keeps its key as nodes are added.
KEY_BASE = 2**31
# How fast cells grow away from a place. Bisection itself grades them further.
GROWTH = 1.6


class _Cuts:
    """The edges that have been cut, and the points that cut them."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        # The sorted keys end with a sentinel, so that every search lands on an entry.
        self.keys, self.middles = np.array([KEY_BASE**2]), np.array([-1])

    def middle_of(self, keys: Indices) -> Indices:
        """Return the node that cuts each edge, or -1 for an edge that is not cut."""
        at = np.searchsorted(self.keys, keys)
        return np.where(self.keys[at] == keys, self.middles[at], -1)

    def add(self, keys: Indices, places: Floats) -> None:
        keys, first = np.unique(keys, return_index=True)
        at = np.searchsorted(self.keys, keys)
        self.middles = np.insert(self.middles, at, len(self.points) + np.arange(len(keys)))
        self.keys, self.points = np.insert(self.keys, at, keys), np.vstack([self.points, places[first]])

    def longest(self, simplices: Indices) -> tuple[Indices, Indices]:
        """Return the two corners and the key of each simplex's longest edge. Neighbours break ties in the same way."""
        keys, edges = edge_keys(simplices, KEY_BASE), EDGES[simplices.shape[1]]
        chords = self.points[keys // KEY_BASE] - self.points[keys % KEY_BASE]
        squares = dot(chords, chords).astype(np.float32)
        chosen = np.where(squares == squares.max(axis=1, keepdims=True), keys, -1).argmax(axis=1)
        return edges[chosen], keys[np.arange(len(keys)), chosen]


def _halved(values: NDArray[Any], rows: Indices, ends: Indices, middles: NDArray[Any]) -> NDArray[Any]:
    """Return values [simplex, corner, ...] after bisecting `rows`. Each half has one end of the edge at its middle.

    One half keeps the row, and the other is appended.
    """
    values = np.concatenate([values, values[rows]])
    values[rows, ends[:, 0]] = values[np.arange(-len(rows), 0), ends[:, 1]] = middles
    return values


def refined(mesh: TaggedMesh, places: Floats, sizes: Floats, max_cells: int) -> TaggedMesh:
    """Return the mesh bisected until the cells near each place have its size [mm] and no node is hanging.

    Refinement stops early if the mesh would exceed `max_cells`.
    """
    shape = element(mesh.cells.shape[1])
    cuts = _Cuts(mesh.points)
    tree = KDTree(places)

    def too_large(simplices: Indices) -> Mask:
        points = cuts.points[simplices]
        longest = np.max([lengths(points[:, a] - points[:, b]) for a, b in shape.edges], axis=0)
        reach, near = tree.query(points.mean(axis=1), range(1, min(len(sizes), 3) + 1))
        return np.asarray(longest > (sizes[near] + GROWTH * (reach - longest[:, None] / 2).clip(min=0)).min(axis=1))

    # Each piece knows its corners, the old cell that it lies in, and its corners' reference coordinates there.
    corners, parents = mesh.cells[:, : shape.corners], np.arange(len(mesh.cells))
    xi = np.broadcast_to(shape.nodes[: shape.corners].astype(np.float32), (*corners.shape, shape.dimension))
    wanted, hanging, full = too_large(corners), np.zeros(len(corners), bool), False
    while True:
        # Neighbours that must follow add about as many cells again as are asked for.
        full |= len(corners) + 3 * int(np.count_nonzero(wanted)) > max_cells
        if not (due := hanging | (wanted & (not full))).any():
            break
        rows = np.flatnonzero(due)
        ends, keys = cuts.longest(corners[rows])
        middle = xi[rows[:, None], ends].mean(axis=1)
        new = cuts.middle_of(keys) < 0
        cuts.add(keys[new], shape.positions(mesh.points[mesh.cells[parents[rows[new]]]], middle[new].astype(float)))
        ends_cut = marked(len(cuts.points), keys[new] // KEY_BASE, keys[new] % KEY_BASE)
        corners, xi = _halved(corners, rows, ends, cuts.middle_of(keys)), _halved(xi, rows, ends, middle)
        parents, wanted = np.append(parents, parents[rows]), np.append(wanted, wanted[rows])
        halves = np.append(rows, np.arange(-len(rows), 0))
        wanted[halves] = too_large(corners[halves])
        hanging = np.asarray(sum(ends_cut.view(np.uint8).take(corner) for corner in corners.T) > 1)
        hanging[halves] = True
        hanging[hanging] = (cuts.middle_of(edge_keys(corners[hanging], KEY_BASE)) >= 0).any(axis=1)
    used, numbers = np.unique(corners, return_inverse=True)
    mid = MidNodes(cuts.points[used], numbers.reshape(corners.shape).astype(np.int32))
    bent, curved = mid.points.copy(), np.flatnonzero(shape.is_curved(mesh.points, mesh.cells)[parents])
    nodes = mesh.points[mesh.cells[parents[curved]]]
    for node, ends in enumerate(shape.edges, shape.corners):
        bent[mid.cells[curved, node]] = shape.positions(nodes, xi[curved][:, ends].mean(axis=1, dtype=float))
    region = mesh.region_numbers()[parents]
    regions = {name: np.flatnonzero(region == number) for number, name in enumerate(mesh.regions)}
    faces = {
        name: mid.complete(np.searchsorted(used, _cut_facets(facets[:, : mesh.dimension], cuts)))
        for name, facets in mesh.faces.items()
    }
    # The pieces of a valid cell are valid however flat they are, and straightening them would add faceting error.
    points = untangled(mid.points, bent, mid.cells, least=1e-6)
    return TaggedMesh(points, mid.cells, regions, faces, depth=mesh.depth)


def _cut_facets(facets: Indices, cuts: _Cuts) -> Indices:
    """Return the facets divided at the cut edges. A cell cuts a facet only at that facet's own longest edge."""
    whole = []
    while len(facets):
        ends, keys = cuts.longest(facets)
        middles = cuts.middle_of(keys)
        whole.append(facets[middles < 0])
        cut = middles >= 0
        facets = _halved(facets[cut], np.arange(np.count_nonzero(cut)), ends[cut], middles[cut])
    return np.vstack(whole)
