"""The places where a discharge can start: every facet that borders on a gas."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.solver.elements.locate import Locations
from geometries.arrays import Floats, Indices, Mask, dot, marked, unit_vectors
from geometries.elements import element
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, ENDS, Role

# A line that comes down on a solid runs on at this height above it, in mm: about an avalanche's radius
# (assumed), which also keeps it off the singular field of a contact line.
GLIDE_HEIGHT = 0.02
# A field line starts this share of its cell's height off the wall.
OFF_THE_WALL = 0.003
CONDUCTOR_KINDS = {Role.LIVE: "live", Role.GROUND: "ground", Role.WALL: "wall", Role.FLOATING: "floating"}
SOLID_KINDS = ("solid", "void")


@dataclass(frozen=True, eq=False)
class StartPoints:
    """Points just off a wall, at which field lines start."""

    locations: Locations
    points: Floats
    normals: Floats
    """The wall's normals, which point into the gas."""

    def of(self, rows: Indices) -> "StartPoints":
        locations = Locations(self.locations.cells[rows], self.locations.xi[rows])
        return StartPoints(locations, self.points[rows], self.normals[rows])


class WallPoints(NamedTuple):
    """Where some sites lie on the boundaries of the mesh graph."""

    facets: Indices
    points: Floats
    flat_points: Floats


class Sites:
    """The facets round the gas of one specimen. A site is a position in these arrays."""

    def __init__(self, geometry: GeometryAnalysis) -> None:
        self.geometry, specimen = geometry, geometry.specimen
        boundary, has_role, size = specimen.boundary_facets, specimen.has_role, len(specimen.mesh.points)
        self.locator = geometry.system.locator
        self._is_gas = has_role(self.locator.region_of, Role.GAS)
        on_metal, on_solid = has_role(boundary.face, *CONDUCTORS), has_role(boundary.beyond, Role.SOLID)
        walls = has_role(boundary.inside, Role.GAS) & (on_metal | has_role(boundary.beyond, Role.SOLID, Role.WATER))
        walls &= ~has_role(boundary.face, *ENDS)
        # The walls of a sealed void are connected, and no film lies on any of them.
        piece = connected_parts(size, boundary.nodes[walls])[boundary.nodes[:, 0]]
        wettable = has_role(boundary.face, Role.WETTABLE)
        sealed = (marked(size, piece[walls & on_solid]) & ~marked(size, piece[walls & wettable]))[piece]
        kinds = {kind: has_role(boundary.face, role) for role, kind in CONDUCTOR_KINDS.items()}
        driven = [specimen.names.index(name) for phase in specimen.phases for name in phase]
        kinds["live"] = np.isin(boundary.face, driven)
        kinds["droplet"] = has_role(boundary.beyond, Role.WATER)
        kinds["film edge"] = wettable & specimen.nodes(Role.DRY_BAND)[boundary.nodes].any(axis=1)
        kinds["void"] = sealed
        at_a_lead = geometry.leads[boundary.nodes[:, 0]]
        rows = np.flatnonzero(walls & ~(on_metal & at_a_lead))
        self.active: Mask = ~at_a_lead[rows]
        """Which sites can start a discharge. A solid beside a lead cannot, but a spark may glide over it."""
        self.kinds = np.select([each[rows] for each in kinds.values()], list(kinds), "solid")
        present = np.unique(self.kinds[self.active])
        self.by_kind = {str(kind): np.flatnonzero(self.active & (self.kinds == kind)) for kind in present}
        faces = ([specimen.names.index(name) for name in each.faces] for each in specimen.terminals)
        self.by_terminal = [np.flatnonzero(self.active & np.isin(boundary.face[rows], own)) for own in faces]
        self.sealed: Mask = sealed[rows]
        self.on_metal: Mask = on_metal[rows]
        self.beyond: Indices = np.where(on_metal, -1, boundary.beyond)[rows]
        """The region behind each site, as a position in the specimen's names. It is -1 for metal."""
        self.facets = rows
        """Each site's row in the specimen's boundary facets."""
        self._cells, self._corners = boundary.cells[rows], boundary.corners[rows]
        dimension = specimen.mesh.dimension
        self.centres = self.start_points(np.arange(len(rows)), np.full((1, dimension), 1 / dimension))

    def on_graph(self, sites: Indices) -> WallPoints:
        """Return where some sites lie on the graph's walls. The graph may belong to a coarser mesh."""
        graph, points = self.geometry.graph, self.centres.points[sites]
        walls = graph.boundaries.gas_facets
        if graph.specimen is self.geometry.specimen or not len(sites):
            own = np.searchsorted(graph.boundaries.rows[: len(walls.simplices)], self.facets[sites])
            found = walls.projections(points, *walls.best_of(points, own[:, None]))
        else:
            found = walls.nearest(points, -self.centres.normals[sites])
        return WallPoints(found.simplices, found.points, walls.flat_points(found.simplices, found.xi))

    def in_gas(self, locations: Locations) -> Mask:
        return self._is_gas[locations.cells]

    def confined(self, points: Floats, near: Mask | None = None) -> tuple[Floats, Floats]:
        """Keep points above the solids, and on the meshed side of a plane or axis of symmetry.

        It also returns the solid's normal where a point has come down on one, and zeros elsewhere.
        Points that are known not to be `near` a solid are not looked at.
        """
        points, normals = self.geometry.specimen.symmetry.confined(points), np.zeros_like(points)
        rows = np.arange(len(points)) if near is None else np.flatnonzero(near)
        if (solids := self.geometry.solids) and len(rows):
            projections = solids.nearest(points[rows])
            up = solids.normals(projections)
            height = dot(points[rows] - projections.points, up)
            # If the nearest point is far to the side, the solid has ended or gone under a conductor.
            landed = (height <= GLIDE_HEIGHT * (1 + 1e-6)) & (projections.distances < 2 * np.abs(height) + GLIDE_HEIGHT)
            normals[rows[landed]] = up[landed]
            points[rows[landed]] += (GLIDE_HEIGHT - height[landed, None]) * up[landed]
        return points, normals

    def start_points(self, sites: Indices, shares: Floats) -> StartPoints:
        """Return the same points on each site's facet, site by site, from their barycentric coordinates."""
        mesh, sites = self.geometry.specimen.mesh, sites.repeat(len(shares))
        shape, opposite = element(mesh.cells.shape[1]), self._corners[sites]
        unit = np.eye(shape.corners)
        corners = unit[(opposite[:, None] + 1 + np.arange(shape.dimension)) % shape.corners]
        on_facet = np.einsum("pk,pkc->pc", np.resize(shares, corners.shape[:2]), corners)
        xi = ((1 - OFF_THE_WALL) * on_facet + OFF_THE_WALL * unit[opposite])[:, 1:]
        nodes = mesh.points[mesh.cells[self._cells[sites]]]
        # The opposite corner's barycentric coordinate rises along the normal.
        slopes = (unit[:, 1:] - unit[:, :1])[opposite]
        normals = np.linalg.solve(shape.gradients(xi) @ nodes, slopes[:, :, None])[:, :, 0].astype(float)
        return StartPoints(Locations(self._cells[sites], xi), shape.positions(nodes, xi), unit_vectors(normals))


def deflected(directions: Floats, up: Floats) -> Floats:
    """Return unit vectors along the directions, without any part that would lead into the solid below."""
    return unit_vectors(directions - dot(directions, up).clip(max=0)[:, None] * up)
