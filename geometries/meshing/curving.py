"""Turning straight cells and curved faces into second-order cells, none of which is inverted."""

import numpy as np

from geometries.arrays import Floats, Indices, Mask, dot, lengths, marked
from geometries.elements import adjugate, determinant, element, lattice
from geometries.errors import MeshError
from geometries.meshing.mesh import StraightMesh, TaggedMesh, edge_keys, flat_normals

# A curved cell's Jacobian must stay above this share of the straight cell's.
MIN_JACOBIAN = 0.05
# A cell below the first share is squeezed, and its inner edges are bent until it has the second.
SQUEEZED_JACOBIAN, TARGET_JACOBIAN = 0.25, 0.35
# A mid-node moves by at most this share of its edge's length, in at most this many rounds.
MAX_BEND, BENDING_ROUNDS = 0.25, 6
# This many cells are evaluated at a time, so that the temporary arrays stay in the processor's cache.
BLOCK = 500


class MidNodes:
    """One new node on every edge of a straight mesh, numbered after the vertices."""

    def __init__(self, vertices: Floats, cells: Indices) -> None:
        self._count = len(vertices)
        self._keys, edge = np.unique(edge_keys(cells, self._count), return_inverse=True)
        first, second = np.divmod(self._keys, self._count)
        self.points: Floats = np.vstack([vertices, (vertices[first] + vertices[second]) / 2])
        self.cells: Indices = np.hstack([cells, self._count + edge.reshape(len(cells), -1)]).astype(np.int32)

    def _edges(self, simplices: Indices) -> Indices:
        """Return the number of each [simplex, edge], or -1 for an edge that the mesh lacks."""
        keys = edge_keys(simplices, self._count)
        edges = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[edges] == keys, edges, -1)

    def has(self, facets: Indices) -> Mask:
        """Return which straight facets have all their edges in the mesh."""
        return np.asarray((self._edges(facets) >= 0).all(axis=1))

    def complete(self, facets: Indices) -> Indices:
        """Return straight facets with their mid-nodes appended."""
        if ((edges := self._edges(facets)) < 0).any():
            raise MeshError("A surface of the model is missing from the volume mesh.")
        return np.hstack([facets, self._count + edges]).astype(np.int32)


def curved(straight: StraightMesh) -> TaggedMesh:
    """Return the second-order mesh. Edges on a surface have their mid-node on the true surface."""
    blocks = list(straight.regions.values())
    used, corners = np.unique(np.vstack(blocks), return_inverse=True)
    vertices, dimension = straight.points[used], straight.points.shape[1]
    mid = MidNodes(vertices, oriented(vertices, corners.reshape(-1, dimension + 1).astype(np.int32)))
    bent, faces = mid.points.copy(), {}
    is_smooth, smooth = marked(len(straight.points), straight.smooth), np.zeros(len(bent), bool)
    for name, nodes in straight.faces.items():
        faces[name] = mid.complete(np.searchsorted(used, nodes[:, :dimension]))
        bent[faces[name][:, dimension:]] = straight.points[nodes[:, dimension:]]
        smooth[faces[name]] = is_smooth[nodes]
    bent = bend_inner_edges(mid.points, bent, mid.cells, [*faces.values()])
    faces.pop("", None)
    rows = np.split(np.arange(len(mid.cells), dtype=np.int32), np.cumsum([len(block) for block in blocks])[:-1])
    regions = dict(zip(straight.regions, rows, strict=True))
    mesh = TaggedMesh(untangled(mid.points, bent, mid.cells), mid.cells, regions, faces, np.flatnonzero(smooth))
    volumes = measures(bent, mesh.cells)
    for name, modelled in straight.volumes.items():
        if abs((share := volumes[regions[name]].sum() / modelled) - 1) > 0.05:
            raise MeshError(f"The mesh of the {name} has {share:.0%} of its volume.")
    return mesh


def oriented(vertices: Floats, cells: Indices) -> Indices:
    """Return the straight cells with their corners ordered so that each volume is positive."""
    flipped = determinant((vertices[cells[:, 1:]] - vertices[cells[:, :1]]).T) < 0
    cells = cells.copy()
    cells[flipped, :2] = cells[flipped, 1::-1]
    return cells


def bend_inner_edges(straight: Floats, bent: Floats, cells: Indices, faces: list[Indices]) -> Floats:
    """Return the points after bending the inner edges of cells that a curved facet squeezes. No surface changes.

    Each round moves the free mid-nodes of such a cell just far enough to give its worst point `TARGET_JACOBIAN`.
    """
    shape = element(cells.shape[1])
    points = bent.copy()
    freedom = _allowed_motion(straight, bent, faces)
    samples = lattice(shape.corners, 3) / 3
    moved = np.abs(bent - straight).max(axis=1) > 1e-9
    for _ in range(BENDING_ROUNDS):
        suspects = cells[moved[cells[:, shape.corners :]].any(axis=1)]
        volumes = determinant((points[suspects[:, 1 : shape.corners]] - points[suspects[:, :1]]).T)
        shares = _jacobians(points, suspects, samples) / volumes[:, None]
        if not len(rows := np.flatnonzero(shares.min(axis=1, initial=1) < SQUEEZED_JACOBIAN)):
            break
        own, middles = suspects[rows], suspects[rows, shape.corners :]
        slopes = shape.gradients(samples[shares[rows].argmin(axis=1), 1:])
        cofactors = adjugate((slopes @ points[own]).transpose(2, 1, 0))[0]
        # How the determinant grows as each mid-node moves [cell, node, axis].
        growth = np.einsum("cnxy,ayc,can->cnx", freedom[middles], cofactors, slopes[:, :, shape.corners :])
        shortfalls = (TARGET_JACOBIAN - shares[rows].min(axis=1)) * volumes[rows]
        steps = shortfalls / np.square(growth).sum((1, 2)).clip(1e-300)
        shifts = steps[:, None, None] * growth
        # A cell that needs a larger bend is left as it is, and `untangled` straightens it if necessary.
        edges = lengths(points[own[:, shape.edges[:, 0]]] - points[own[:, shape.edges[:, 1]]])
        shifts[(lengths(shifts + points[middles] - straight[middles]) >= MAX_BEND * edges).any(axis=1)] = 0
        np.add.at(points, middles, shifts / np.sqrt(np.bincount(middles.ravel())[middles])[..., None])
        moved = marked(len(points), middles[lengths(shifts) > 0])
    return points


def _allowed_motion(straight: Floats, bent: Floats, named: list[Indices]) -> Floats:
    """Return each node's projection [node, axis, axis] onto the directions in which it may move."""
    dimension, facets = straight.shape[1], np.vstack(named)
    faces = np.repeat(np.arange(len(named)), [len(each) for each in named])
    freedom, middles = np.tile(np.eye(dimension), (len(straight), 1, 1)), facets[:, dimension:]
    freedom[middles] = 0
    if dimension == 3:
        # A node within a flat face may slide in it.
        normals, bends = flat_normals(straight[facets[:, :3]]), (bent - straight)[middles]
        one_normal = np.zeros_like(straight)
        one_normal[middles] = normals[:, None]
        flat = np.abs(dot(bends, normals[:, None])).max(axis=1, keepdims=True) < 1e-9
        slides = flat & (lengths(bends) < 1e-9) & (np.abs(dot(one_normal[middles], normals[:, None])) > 1 - 1e-9)
        # It must lie within one face, or the border between two would move.
        owners = np.zeros(len(straight), int)
        owners[middles] = faces[:, None]
        slides &= owners[middles] == faces[:, None]
        sliding = np.flatnonzero(marked(len(straight), middles) & ~marked(len(straight), middles[~slides]))
        freedom[sliding] = np.eye(3) - one_normal[sliding, :, None] * one_normal[sliding, None]
    return freedom


def untangled(straight: Floats, bent: Floats, cells: Indices, least: float = MIN_JACOBIAN) -> Floats:
    """Return the points with mid-nodes moved from `bent` back towards `straight` until no cell is inverted."""
    points = bent.copy()
    moved = np.abs(bent - straight).max(axis=1) > 1e-9
    for attempt in range(40):
        suspects = cells[moved[cells].sum(axis=1) > 0]
        bad = suspects[_worst_jacobian(points, suspects) < least]
        if not len(bad):
            return points
        moved[:] = False
        moved[bad] = True
        moved &= (points != straight).any(axis=1)
        keep = 0.7 if attempt < 8 else 0.0
        points[moved] = straight[moved] + keep * (points[moved] - straight[moved])
    raise MeshError("Some cells stay inverted when they are straightened.")


def measures(points: Floats, cells: Indices) -> Floats:
    """Return the volume (in 2D the area) of each second-order cell, accurately enough to notice a lost piece."""
    dimension = points.shape[1]
    # The degree-two Gauss rule of the triangle or the tetrahedron.
    spread = 1 / np.sqrt(dimension + 2)
    samples = (1 - spread) / (dimension + 1) + spread * np.eye(dimension + 1)
    volumes: Floats = _jacobians(points, cells, samples).mean(axis=1) / (2 if dimension == 2 else 6)
    return volumes


def _worst_jacobian(points: Floats, cells: Indices) -> Floats:
    """Return each cell's lowest Jacobian determinant, as a share of the straight cell's."""
    corners = points.shape[1] + 1
    straight = determinant((points[cells[:, 1:corners]] - points[cells[:, :1]]).T)
    worst: Floats = _jacobians(points, cells, lattice(corners, 3) / 3).min(axis=1) / np.abs(straight)
    # A squeezed cell can be inverted between those points.
    if len(rows := np.flatnonzero(worst < SQUEEZED_JACOBIAN)):
        worst[rows] = _jacobians(points, cells[rows], lattice(corners, 9) / 9).min(axis=1) / np.abs(straight[rows])
    return worst


def _jacobians(points: Floats, cells: Indices, barycentric: Floats) -> Floats:
    """Return the Jacobian determinants [cell, sample] of second-order cells."""
    shape, blocks = element(cells.shape[1]), np.array_split(cells, 1 + len(cells) // BLOCK)
    return np.hstack([determinant(shape.jacobians(points, block, barycentric[:, 1:])) for block in blocks]).T
