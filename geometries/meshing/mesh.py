"""The tagged mesh, and how the nodes of its simplices are numbered."""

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
# The nodes of the facet opposite each corner, by the number of corners, in the order that faces out of the cell.
FACETS = {
    3: np.array([[1, 2, 4], [2, 0, 5], [0, 1, 3]]),
    4: np.array([[1, 2, 3, 5, 9, 8], [0, 3, 2, 7, 9, 6], [0, 1, 3, 4, 8, 7], [0, 2, 1, 6, 5, 4]]),
}


@dataclass(frozen=True, eq=False)
class TaggedMesh:
    """Second-order simplices, numbered as in VTK and scikit-fem, with named regions and faces.

    A mesh with two coordinates is a planar section if it has a `depth`. Otherwise it is the half plane of a body of
    revolution: along the axis, and from it.
    No two regions or faces share a name, and no two faces share a facet.
    """

    points: Floats
    cells: Indices
    regions: Mapping[str, Indices]
    """Row numbers in `cells`."""
    faces: Mapping[str, Indices]
    """Node numbers of second-order facets."""
    smooth: Indices = field(default_factory=lambda: np.empty(0, int))
    """The mid-nodes at which the true surface is known to be smooth, however the facets bend there."""
    depth: float = 0.0

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    @property
    def is_axisymmetric(self) -> bool:
        return self.dimension == 2 and not self.depth

    def breadth(self, y: Floats) -> Floats | float:
        """Return the length that a point with this second coordinate stands for: a ring's, the depth, or 1 in 3D."""
        return 2 * np.pi * y if self.is_axisymmetric else self.depth or 1.0

    def region_numbers(self) -> Indices:
        """Each cell's position in `regions`."""
        numbers = np.empty(len(self.cells), np.int32)
        for number, rows in enumerate(self.regions.values()):
            numbers[rows] = number
        return numbers


@dataclass(frozen=True, eq=False)
class StraightMesh:
    """Straight cells, and second-order facets where the true surface is known. Unused points do no harm."""

    points: Floats
    regions: Mapping[str, Indices]
    """The corners of each region's cells."""
    faces: Mapping[str, Indices]
    """Second-order facets. Those under the empty name only give their shape."""
    volumes: Mapping[str, float]
    """What each region should hold, where that is known."""
    smooth: Indices = field(default_factory=lambda: np.empty(0, int))


def edge_keys(simplices: Indices, size: int) -> Indices:
    """A number [simplex, edge] for each edge of straight simplices, which is the same from all that share it."""
    first, second = (simplices[:, ends].astype(np.int64) for ends in EDGES[simplices.shape[1]].T)
    keys: Indices = np.minimum(first, second) * size + np.maximum(first, second)
    return keys


def facet_keys(facets: Indices, size: int) -> Indices:
    """A number for each second-order facet, whatever the order of its nodes. Two mid-nodes settle a triangle."""
    middles = facets[:, 3:] if facets.shape[1] == 6 else facets[:, 2:]
    keys: Indices = middles.min(axis=1).astype(np.int64) * size + middles.max(axis=1)
    return keys


def edges_on(triangles: Indices, nodes: Mask) -> Indices:
    """The second-order edges of triangles that run along the marked nodes."""
    edges = triangles[:, FACETS[3]].reshape(-1, 3)
    along: Indices = edges[nodes[edges[:, 2]]]
    return along


def flat_normals(corners: Floats) -> Floats:
    """Of straight facets [facet, corner, axis]. They leave the cell for corners in the order of `FACETS`."""
    return normals_to(corners[:, 1:] - corners[:, :1])


def normals_to(tangents: Floats) -> Floats:
    """Unit normals, from one tangent in the plane or two in space [point, tangent, axis]."""
    if tangents.shape[1] == 1:
        return unit_vectors(tangents[:, 0, ::-1] * (1, -1))
    return unit_vectors(np.cross(tangents[:, 0], tangents[:, 1]))
