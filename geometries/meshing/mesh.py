"""The tagged mesh, and how the nodes of its simplices are numbered."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from geometries.arrays import Floats, Indices, Mask, unit_vectors

# The two corners that each mid-node lies between, by the number of corners.
EDGES = {
    2: np.array([(0, 1)]),
    3: np.array([(0, 1), (1, 2), (0, 2)]),
    4: np.array([(0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3)]),
}
# The nodes of the facet opposite each corner, by the number of corners. In this order, normals point out of the cell.
FACETS = {
    3: np.array([[1, 2, 4], [2, 0, 5], [0, 1, 3]]),
    4: np.array([[1, 2, 3, 5, 9, 8], [0, 3, 2, 7, 9, 6], [0, 1, 3, 4, 8, 7], [0, 2, 1, 6, 5, 4]]),
}


@dataclass(frozen=True, eq=False)
class TaggedMesh:
    """Second-order simplices, numbered as in VTK and scikit-fem, with named regions and faces.

    A 2D mesh is a planar section if it has a `depth`. Otherwise it is axisymmetric, with coordinates (axial, radial).
    No two regions or faces share a name, and no two faces share a facet.
    """

    points: Floats
    cells: Indices
    regions: Mapping[str, Indices]
    """The rows in `cells` of each region."""
    faces: Mapping[str, Indices]
    """The node numbers of each face's second-order facets."""
    smooth: Indices = field(default_factory=lambda: np.empty(0, int))
    """The mid-nodes at which the true surface is known to be smooth, even if the facets meet at an angle."""
    depth: float = 0.0

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    @property
    def is_axisymmetric(self) -> bool:
        return self.dimension == 2 and not self.depth

    def breadth(self, y: Floats) -> Floats | float:
        """Return the length [mm] that a point at `y` represents: its ring's circumference, the depth, or 1 in 3D."""
        return 2 * np.pi * y if self.is_axisymmetric else self.depth or 1.0

    def region_numbers(self) -> Indices:
        """Return each cell's position in `regions`."""
        numbers = np.empty(len(self.cells), np.int32)
        for number, rows in enumerate(self.regions.values()):
            numbers[rows] = number
        return numbers


@dataclass(frozen=True, eq=False)
class StraightMesh:
    """Gmsh's output: straight cells, and second-order facets on the true surfaces. It may have unused points."""

    points: Floats
    regions: Mapping[str, Indices]
    """The corners of each region's cells."""
    faces: Mapping[str, Indices]
    """The second-order facets of each face. Those under the empty name only curve the mesh, and form no face."""
    volumes: Mapping[str, float]
    """The volume of each region in the CAD model, against which the mesh is checked."""
    smooth: Indices = field(default_factory=lambda: np.empty(0, int))


def edge_keys(simplices: Indices, size: int) -> Indices:
    """Return a key [simplex, edge] for each edge of straight simplices. It is the same in all that share the edge."""
    first, second = (simplices[:, ends].astype(np.int64) for ends in EDGES[simplices.shape[1]].T)
    keys: Indices = np.minimum(first, second) * size + np.maximum(first, second)
    return keys


def facet_keys(facets: Indices, size: int) -> Indices:
    """Return a key for each second-order facet, whatever the order of its nodes. Two mid-nodes identify a triangle."""
    middles = facets[:, 3:] if facets.shape[1] == 6 else facets[:, 2:]
    keys: Indices = middles.min(axis=1).astype(np.int64) * size + middles.max(axis=1)
    return keys


def edges_on(triangles: Indices, nodes: Mask) -> Indices:
    """Return those second-order edges of the triangles whose mid-node is marked in `nodes`."""
    edges = triangles[:, FACETS[3]].reshape(-1, 3)
    along: Indices = edges[nodes[edges[:, 2]]]
    return along


def flat_normals(corners: Floats) -> Floats:
    """Return the unit normals of straight facets [facet, corner, axis], outward for the order of `FACETS`."""
    return normals_to(corners[:, 1:] - corners[:, :1])


def flat_measures(corners: Floats) -> Floats:
    """Return the length, area or volume of each straight simplex [simplex, corner, axis]."""
    sides = corners[:, 1:] - corners[:, :1]
    gram = sides @ sides.transpose(0, 2, 1)
    return np.asarray(np.sqrt(np.linalg.det(gram).clip(min=0)) / math.factorial(sides.shape[1]))


def normals_to(tangents: Floats) -> Floats:
    """Return unit normals, given one tangent in the plane or two in space [point, tangent, axis]."""
    if tangents.shape[1] == 1:
        return unit_vectors(tangents[:, 0, ::-1] * (1, -1))
    return unit_vectors(np.cross(tangents[:, 0], tangents[:, 1]))
