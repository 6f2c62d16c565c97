"""The nearest point of a curved surface or curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from geometries.arrays import Floats, Indices, Mask, dot, lengths
from geometries.elements import element
from geometries.meshing.mesh import flat_normals

CANDIDATES = 8
# A ball has room if this share of its radius is clear. The rest allows for a coarse mesh.
ROOM = 0.9


@dataclass(frozen=True, eq=False)
class Projections:
    """The nearest point of a surface to each of some points: its simplex, reference coordinates and distance."""

    simplices: Indices
    xi: Floats
    points: Floats
    distances: Floats


class FacetSurface:
    """A surface or curve of second-order triangles or lines, on which nearest points can be found."""

    def __init__(self, points: Floats, simplices: Indices) -> None:
        self.simplices, self._shape = simplices, element(simplices.shape[1])
        self._nodes = points[simplices]
        self._curved = self._shape.is_curved(points, simplices)
        self.corners = corners = self._nodes[:, : self._shape.corners]
        self._origins, self._sides = corners[:, 0], corners[:, 1:] - corners[:, :1]
        self._metric = self._sides @ self._sides.transpose(0, 2, 1)
        is_facet = self._shape.corners == points.shape[1]
        self.flat_normals = flat_normals(corners) if is_facet else np.zeros_like(self._origins)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.corners.mean(axis=1), balanced_tree=False, compact_nodes=False)

    def nearest(self, points: Floats, normals: Floats | None = None) -> Projections:
        """Return the nearest points. With `normals`, only the facets that face in about those directions count."""
        count = min(CANDIDATES if normals is None else 2 * CANDIDATES, len(self._nodes))
        near = self._tree.query(points, range(1, count + 1))[1]
        if normals is not None:
            agreement = dot(self.flat_normals[near], normals[:, None])
            near = np.where(agreement > 0.5, near, np.take_along_axis(near, agreement.argmax(axis=1)[:, None], axis=1))
        return self.projections(points, *self.best_of(points, near))

    def best_of(self, points: Floats, near: Indices) -> tuple[Indices, Floats]:
        """Return the nearest of each point's candidate simplices, taken as flat, and the nearest place ξ on it."""
        offsets = points[:, None] - self._origins.take(near, axis=0)
        pull = np.einsum("pkax,pkx->pka", self._sides.take(near, axis=0), offsets)
        xi, gain = _in_simplex(self._metric.take(near, axis=0), pull)
        # Beside a sharp edge two facets are equally near. The one that faces the point is preferred.
        squared = dot(offsets, offsets) - gain - 1e-4 * dot(offsets, self.flat_normals.take(near, axis=0)) ** 2
        best = np.arange(len(points)), squared.argmin(axis=1)
        return near[best], xi[best]

    def flat_points(self, simplices: Indices, xi: Floats) -> Floats:
        """Return where those places would lie if the simplices were flat."""
        return np.asarray(self._origins[simplices] + np.einsum("pa,pax->px", xi, self._sides[simplices]))

    def projections(self, points: Floats, simplices: Indices, xi: Floats) -> Projections:
        """Return the nearest point of one curved simplex for each point, starting from the guess ξ."""
        nodes = self._nodes[simplices]
        if len(bent := np.flatnonzero(self._curved[simplices])):
            for _ in range(2):
                tangents = self._shape.gradients(xi[bent]) @ nodes[bent]
                miss = points[bent] - self._shape.positions(nodes[bent], xi[bent])
                metric = tangents @ tangents.transpose(0, 2, 1)
                pull = np.einsum("pax,px->pa", tangents, miss) + np.einsum("pab,pb->pa", metric, xi[bent])
                # Far from a curved surface this step overshoots, so it is taken only where it comes nearer.
                trial = _in_simplex(metric, pull)[0]
                nearer = lengths(points[bent] - self._shape.positions(nodes[bent], trial)) < lengths(miss)
                xi[bent[nearer]] = trial[nearer]
        projections = self._shape.positions(nodes, xi)
        return Projections(simplices, xi, projections, lengths(points - projections))

    def normals(self, projections: Projections) -> Floats:
        return self._shape.normals(self._nodes[projections.simplices], projections.xi)

    def leaves_room(self, centres: Floats, radius: float) -> Mask:
        """Return which balls of that radius, resting on the surface, do not cut deeply into another part of it."""
        return np.asarray(self.heights(centres) > ROOM * radius)

    def heights(self, points: Floats) -> Floats:
        """Return each point's distance [mm] from the surface, which is negative behind the facets."""
        projections = self.nearest(points)
        return np.copysign(projections.distances, dot(points - projections.points, self.normals(projections)))


def _in_simplex(metric: Floats, pull: Floats) -> tuple[Floats, Floats]:
    """Return the ξ in the reference simplex that maximises 2 ξ·pull − ξ·metric·ξ, and that maximum."""
    a, p = metric[..., 0, 0], pull[..., 0]
    if pull.shape[-1] == 1:
        u = (p / a).clip(0, 1)
        return u[..., None], u * (2 * p - a * u)
    b, c, q = metric[..., 0, 1], metric[..., 1, 1], pull[..., 1]
    determinant = a * c - b * b
    # The candidates are the best point of the whole plane, and the best on each of the three edges.
    u, v = xi = np.zeros((2, 4, *p.shape))
    u[0], v[0] = (c * p - b * q) / determinant, (a * q - b * p) / determinant
    u[1], v[2], v[3] = p / a, q / c, (q - p + a - b) / (a - 2 * b + c)
    xi[:, 1:].clip(0, 1, out=xi[:, 1:])
    u[3] = 1 - v[3]
    gain = u * (2 * p - a * u - 2 * b * v) + v * (2 * q - c * v)
    gain[0][(u[0] < 0) | (v[0] < 0) | (u[0] + v[0] > 1)] = -np.inf
    best = gain.argmax(axis=0) * p.size + np.arange(p.size).reshape(p.shape)
    return np.stack([u.take(best), v.take(best)], axis=-1), gain.take(best)
