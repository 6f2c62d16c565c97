"""How far a mesh can be bisected before its field shows the angles between its facets, which the real part lacks."""

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.peaks import SHARP
from geometries.arrays import Floats, dot, lengths, unit_vectors
from geometries.elements import element
from geometries.specimen import Specimen


class FacetingError:
    """The angles between the facets of a first mesh. Bisection keeps them."""

    def __init__(self, specimen: Specimen) -> None:
        mesh, boundary = specimen.mesh, specimen.boundary_facets
        shape = element(boundary.nodes.shape[1])
        nodes, corners = mesh.points[boundary.nodes], shape.corners
        normals = np.stack([shape.normals(nodes, np.tile(xi, (len(nodes), 1))) for xi in shape.nodes[:corners]], 1)
        keys = specimen.facet_fans
        joint = np.unique(keys, return_inverse=True)[1].reshape(keys.shape)
        sums = np.column_stack([np.bincount(joint.ravel(), axis.ravel()) for axis in normals.transpose(2, 0, 1)])
        angles = 2 * np.arccos(dot(normals, unit_vectors(sums.astype(float))[joint]).clip(-1, 1))
        sharp = np.bincount(joint.ravel(), angles.ravel() > SHARP) > 0
        self._angles = np.where(sharp[joint], 0.0, angles).max(axis=1)
        self._sizes = lengths(nodes[:, :corners] - np.roll(nodes[:, :corners], 1, axis=1)).max(axis=1)
        self._tree = KDTree(nodes.mean(axis=1), balanced_tree=False)

    def finest(self, points: Floats, tolerance: float) -> Floats:
        """Return the smallest cell size [mm] at each point that keeps the faceting error within the tolerance.

        Where facets meet at the angle δ, the field rises as the distance to the power of −δ/π. Cells of half a facet's
        size do not show that yet.
        """
        reach, near = self._tree.query(points)
        sizes = self._sizes[near] / 2 * np.exp(-tolerance * np.pi / self._angles[near].clip(min=1e-3))
        return np.asarray(sizes * (reach < self._sizes[near]))
