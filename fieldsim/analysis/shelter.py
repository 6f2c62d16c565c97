"""Which surfaces rain reaches, and which lie in the shelter of other parts."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import ConvexHull

from fieldsim.analysis.boundaries import NO_BODY
from fieldsim.analysis.mesh_graph import MeshGraph
from fieldsim.analysis.obstacles import Obstacles
from fieldsim.physics.water import Rainfall
from fieldsim.solver.elements.assembly import facet_areas
from geometries.arrays import Floats, Indices, Mask, dot, lengths
from geometries.meshing.mesh import flat_normals
from geometries.specimen import Specimen
from geometries.symmetry import Axial, Flat, Mirror, Planar, Symmetry

# A ray starts this far [mm] off its facet.
OFF_THE_WALL = 0.01
# A straight ray is a curve in a section. It is followed through these shares of the model's size.
RAY_STEPS = np.append(0, np.geomspace(0.005, 1, 7))
# The rain's direction is tried from this many sides of a body of revolution, from windward to lee.
TURNS = 5
# Water runs down a surface until the sine of its overhang reaches this. Assumed.
DRIPPING = 0.3


class Shelter:
    """The share of each facet that rain wets, by falling on it or by running down to it.

    A symmetric mesh stands for its wettest side.
    """

    def __init__(self, graph: MeshGraph, rain: Rainfall) -> None:
        specimen, self._facets = graph.specimen, graph.boundaries.gas_facets
        self._points, self._symmetry = specimen.mesh.points, specimen.symmetry
        facets, normals = self._facets.simplices[:, : specimen.mesh.dimension], -self._facets.flat_normals
        is_end = graph.boundaries.bodies[: len(facets)] == NO_BODY
        own = np.flatnonzero(~is_end & ~_encloses(self._whole(), self._facets.corners.mean(axis=1), normals))
        self.shares = np.zeros(len(facets))
        """The wet share of each facet of the gas in the graph's boundaries."""
        self.up = np.mean(_ups(np.array(rain.up), self._symmetry), axis=0)
        """The upward direction, in the mesh's coordinates."""
        if len(own):
            self.shares[own] = self._struck(facets[own], normals[own], np.array(rain.directions))
            for up in _ups(np.array(rain.up), self._symmetry):
                self.shares[own[self._downstream(facets[own], normals[own], up, self.shares[own] == 1)]] = 1
        areas = facet_areas(specimen.mesh, self._facets.simplices[graph.surface])
        self.wet_share = float(self.shares[graph.surface] @ areas / areas.sum()) if len(areas) else 0.0
        """The wet share of the solids' whole surface."""

    def reaches(self, points: Floats, normals: Floats) -> Mask:
        """Return which points of a surface are wet. The normals point into the gas."""
        return np.asarray(self.shares[self._facets.nearest(points, -normals).simplices] >= 0.5)

    def wet_facets(self, specimen: Specimen, face: str) -> Indices:
        """Return the wet facets of a solid's face, on any mesh of the same shape."""
        boundary, solid = specimen.boundary_facets, specimen.names.index(specimen.solid_under[face])
        facets = boundary.nodes[(boundary.face == specimen.names.index(face)) & (boundary.inside == solid)]
        corners = specimen.mesh.points[facets[:, : specimen.mesh.dimension]]
        return np.asarray(facets[self.reaches(corners.mean(axis=1), flat_normals(corners))])

    def _whole(self) -> Floats:
        """Return the mesh's points, and then their images beyond its plane or axis of symmetry."""
        points, symmetry = self._points, self._symmetry
        if isinstance(symmetry, Mirror):
            return np.vstack([points, symmetry.reflected(points)])
        return np.vstack([points, points * (1, -1)]) if isinstance(symmetry, Axial) else points

    def _struck(self, facets: Indices, normals: Floats, directions: Floats) -> Floats:
        """Return the share of each facet's samples from which some ray reaches the sky."""
        symmetry, each, corners = self._symmetry, facets.shape[1], self._points[facets]
        normals = normals.repeat(each, axis=0)
        starts = ((1 / each + np.eye(each)) / 2 @ corners).reshape(-1, each) + OFF_THE_WALL * normals
        size, steps = 2 * float(lengths(np.ptp(symmetry.placed(starts), axis=0))), np.array([0.0, 1.0])
        if isinstance(symmetry, Mirror):
            facets = np.vstack([facets, facets[:, ::-1] + len(self._points)])
            mirrored = directions - 2 * np.outer(directions @ symmetry.normal, symmetry.normal)
            directions = np.vstack([directions, mirrored])
        elif isinstance(symmetry, Axial):
            directions, steps = _turned(directions, symmetry), RAY_STEPS
        obstacles, struck = Obstacles(self._whole(), facets), np.zeros(len(starts), bool)
        for direction in np.unique(directions.round(6) + 0.0, axis=0):
            rows = np.flatnonzero(~struck & (symmetry.placed_vectors(normals) @ direction > 1e-3))
            here = starts[rows]
            for step in steps[1:]:
                ahead = symmetry.placed(starts[rows]) + size * step * direction
                ahead = symmetry.folded(ahead) if isinstance(symmetry, Flat) else ahead
                clear = obstacles.clear(here, ahead)
                rows, here = rows[clear], ahead[clear]
            struck[rows] = True
        return np.asarray(struck.reshape(-1, each).mean(axis=1))

    def _downstream(self, facets: Indices, normals: Floats, up: Floats, sources: Mask) -> Mask:
        """Return which facets water runs down to from the sources."""
        owners = np.arange(len(facets)).repeat(facets.shape[1])
        at_nodes = sparse.csr_array((np.ones(facets.size), (owners, facets.ravel())))
        tails, heads = (at_nodes @ at_nodes.T >= facets.shape[1] - 1).nonzero()
        heights, slopes = self._points[facets].mean(axis=1) @ up, normals @ up
        runs = (heights[heads] < heights[tails] - 1e-6) & (np.minimum(slopes[tails], slopes[heads]) > -DRIPPING)
        flow = sparse.csr_array((np.ones(runs.sum()), (tails[runs], heads[runs])), shape=(len(facets),) * 2)
        return np.isfinite(dijkstra(flow, indices=np.flatnonzero(sources), min_only=True)) if sources.any() else sources


def _encloses(points: Floats, centres: Floats, normals: Floats) -> Mask:
    """Return which facets have the whole mesh in front of them. They only end the model, and keep no rain off."""
    hull = points[ConvexHull(points).vertices]
    slack = 0.01 * np.ptp(hull, axis=0).max()
    blocks = np.array_split(hull, len(hull) // 50 + 1)
    behind = [dot(centres, normals) - (normals @ block.T).min(axis=1) for block in blocks]
    return np.asarray(np.max(behind, axis=0) < slack)


def _ups(up: Floats, symmetry: Symmetry) -> list[Floats]:
    """Return the upward direction in the mesh's coordinates. A round part has two: for its top and its underside."""
    if isinstance(symmetry, Planar):
        return [symmetry.frame @ up]
    if not isinstance(symmetry, Axial):
        return [up]
    along = float(np.clip(up @ symmetry.axis, -1, 1))
    return [np.array([along, side * np.sqrt(1 - along**2)]) for side in (1, -1)]


def _turned(directions: Floats, symmetry: Axial) -> Floats:
    """Return the directions as each side of a body of revolution sees them."""
    along, turns = (directions @ symmetry.axis).clip(-1, 1)[:, None, None], np.linspace(0, np.pi, TURNS)[:, None]
    outward = np.cos(turns) * symmetry.radial + np.sin(turns) * np.cross(symmetry.axis, symmetry.radial)
    return np.asarray((along * symmetry.axis + np.sqrt(1 - along**2) * outward).reshape(-1, 3))
