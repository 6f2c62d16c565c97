"""The highest field in each region. It lies on the region's boundary, since the field inside is harmonic."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.spatial import KDTree

from fieldsim.solver.elements.assembly import metric
from fieldsim.solver.elements.cell_samples import CellSamples, towards_corners
from fieldsim.solver.elements.locate import Locations
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, Mask, dot, lengths, marked
from geometries.elements import element, lattice
from geometries.meshing.mesh import FACETS, edge_keys, edges_on
from geometries.specimen import ENDS, Specimen

# At a sharp edge or a triple junction the field has no highest value. Its mean within this radius [mm] stands in.
EDGE_RADIUS = 0.1
# Facets that meet at more than this angle form an edge.
SHARP = np.radians(25)
# The mean is taken about this many edge nodes with the highest field, and about this many that lie apart.
EDGES_TRIED, EDGES_APART = 3, 5
# Each mean uses about this many sample points.
BALL_SAMPLES = 900
# A facet has half its weight at a corner if its field changes by this share between half-way and the corner.
STEADY = 0.08
# Fields within this factor are tied. So an edge's mean counts only where it exceeds the smooth peak by more.
NOISE = 1.005


@dataclass(frozen=True)
class Peak:
    kv_cm: float
    """The highest field, at 1 kV applied."""
    at_mm: tuple[float, ...]
    edge: bool
    """Whether it lies on a sharp edge, and so is the mean within `EDGE_RADIUS` of it."""


class PeakFinder:
    """Finds the highest field on one region's boundary. It is prepared once, and serves any field on the mesh."""

    def __init__(self, specimen: Specimen, region: str, left_out: Mask) -> None:
        """The facets at the nodes that are `left_out` do not count."""
        mesh, boundary = specimen.mesh, specimen.boundary_facets
        self._specimen, self._rows, dimension = specimen, mesh.regions[region], mesh.dimension
        own = np.flatnonzero(boundary.inside == specimen.names.index(region))
        on_edge = _edge_nodes(specimen, own) & ~left_out
        own = own[~left_out[boundary.nodes[own]].any(axis=1)]
        own = own[np.argsort(boundary.corners[own], kind="stable")]
        _, first, corner = np.unique(specimen.facet_fans[own], return_index=True, return_inverse=True)
        self._nodes = boundary.nodes[own, :dimension].ravel()[first]
        self._corner = corner.ravel()
        # The extrapolation to the corners is the same on every facet.
        sides = element(mesh.cells.shape[1]).nodes[FACETS[dimension + 1][:, :dimension]]
        self._samples = []
        for opposite, facet in enumerate(sides):
            xi, self._extension = towards_corners(facet, order=2)
            cells = boundary.cells[own[boundary.corners[own] == opposite]]
            self._samples.append(CellSamples(mesh, cells, xi))
        # A sliver with all its corners on a conductor has no field to speak of.
        corners = mesh.points[mesh.cells[boundary.cells[own], : dimension + 1]]
        volumes = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1]))
        self._weights = np.repeat(volumes / lengths(corners - np.roll(corners, 1, 1)).max(1) ** dimension, dimension)
        # A facet on a plane or axis of symmetry counts only at nodes that lie on no wall.
        self._weights *= np.where(specimen.has_role(boundary.face[own], *ENDS), 1e-6, 1).repeat(dimension)
        sizes = np.bincount(self._corner, np.repeat(volumes ** (1 / dimension), dimension)) / np.bincount(self._corner)
        # The smaller the cells at an edge, the further the field at its nodes rises above the mean about them.
        self._mean_over_nodal = np.cbrt(sizes / (sizes + 3 * EDGE_RADIUS))
        # The mean scatters in larger cells, so there it must be higher by a little to count.
        self._scatter_factors = 1 + (0.03 * sizes / EDGE_RADIUS).clip(max=0.04)
        self._on_edge, self._on_axis = on_edge[self._nodes], np.abs(mesh.points[self._nodes, 1]) < 1e-6
        edge_tree = KDTree(mesh.points[on_edge])
        reach = edge_tree.query(mesh.points[self._nodes], distance_upper_bound=3 * EDGE_RADIUS)[0]
        self._smooth = reach >= EDGE_RADIUS
        # The field may still rise from a node to where the edge's own zone begins, so it is interpolated to there.
        pairs = corner.reshape(len(own), dimension)[:, list(permutations(range(dimension), 2))].reshape(-1, 2)
        outer, inner = reach[pairs].T
        crossing = (outer >= EDGE_RADIUS) & (outer < np.inf) & (inner < EDGE_RADIUS) & (inner > EDGE_RADIUS / 2)
        self._crossings = pairs[crossing].T, (outer[crossing] - EDGE_RADIUS) / (outer[crossing] - inner[crossing])
        touches = self._on_edge[corner].reshape(len(own), dimension)
        self.smooth_facets = own[self._smooth[corner].reshape(len(own), dimension).all(axis=1)]
        """The rows of the boundary facets that are clear of every edge."""
        facets, at = np.nonzero(touches)
        self.edge_cells, self.edge_nodes = boundary.cells[own[facets]], boundary.nodes[own[facets], at]
        """The cells with a corner on an edge, and that corner."""
        self.edge_segments = edges_on(boundary.nodes[own], on_edge) if dimension == 3 else np.empty((0, 3), int)
        """The second-order lines along those edges, in 3D."""
        self._balls: dict[int, tuple[Locations, Floats]] = {}

    def _at_corners(self, field: Field) -> tuple[Floats, Floats]:
        """Return the field [1/mm] at each corner node of the boundary, and halfway from it to the facets' centres.

        Both are means over the facets round the node.
        """
        near = np.vstack([each.magnitudes(field) for each in self._samples])
        at, near = (near @ self._extension.T).ravel(), near.ravel()
        # A facet whose field changes steeply towards a corner is misshapen, and counts for less than the others.
        weights = self._weights / (1 + ((at - near) / (STEADY * near + 1e-300)).clip(-1e6, 1e6) ** 2)
        total = np.bincount(self._corner, weights)
        return np.bincount(self._corner, weights * at) / total, np.bincount(self._corner, weights * near) / total

    def on_smooth_facets(self, field: Field) -> tuple[Floats, Floats]:
        """Return the highest field [1/mm] at the corners of each of `smooth_facets`, and how far that stands out.

        A field that stands out from the facets round its node is a fault of their shape, or a peak that is too narrow.
        """
        (at, near), corners = self._at_corners(field), self._corner.reshape(-1, field.mesh.dimension)
        corners = corners[self._smooth[corners].all(axis=1)]
        highest = np.take_along_axis(corners, at[corners].argmax(axis=1)[:, None], axis=1).ravel()
        return at[highest], (at - near)[highest]

    def is_at_an_edge(self, point: Floats) -> bool:
        """Return whether a point lies where the mean about an edge stands in for the field."""
        return bool((lengths(self._specimen.mesh.points[self.edge_nodes] - point) < 2 * EDGE_RADIUS).any())

    def ball_about(self, node: int) -> tuple[Locations, Floats]:
        """Return points and weights for the mean within `EDGE_RADIUS` of a node, in this region alone."""
        if node not in self._balls:
            self._balls[node] = self._ball_about(node)
        return self._balls[node]

    def mean_about(self, field: Field, node: int) -> float:
        """Return the mean field [1/mm] within `EDGE_RADIUS` of a node."""
        samples, weights = self.ball_about(node)
        return float(weights @ field.magnitude_at(samples))

    def peak(self, field: Field) -> Peak:
        nodal = self._at_corners(field)[0]
        smooth, ((outer, inner), shares) = nodal * self._smooth, self._crossings
        np.maximum.at(smooth, outer, nodal[outer] + shares * (nodal[inner] - nodal[outer]))
        value, node, edge = smooth.max(), int(self._nodes[smooth.argmax()]), False
        # A maximum on the axis is so flat that noise would move it to a ring about that.
        if field.mesh.is_axisymmetric and (on_axis := smooth * self._on_axis).max() * NOISE > value:
            node = int(self._nodes[on_axis.argmax()])
        rows = np.flatnonzero(self._on_edge & (nodal > value / 2))
        ranked = rows[np.argsort(-(nodal * self._mean_over_nodal)[rows])]
        reaches = np.full(len(ranked), 2 * EDGE_RADIUS)
        apart = ranked[far_apart(field.mesh.points[self._nodes[ranked]], reaches, EDGES_APART)]
        tried = np.unique(np.concatenate([rows[np.argsort(-nodal[rows])[:EDGES_TRIED]], apart]))
        means = np.array([self.mean_about(field, each) for each in self._nodes[tried].tolist()])
        if len(tried) and means[best := (means / self._scatter_factors[tried]).argmax()] > value * NOISE:
            value, node, edge = means[best], int(self._nodes[tried[best]]), True
        place = self._specimen.symmetry.placed(field.mesh.points[[node]])[0]
        return Peak(10 * float(value), tuple((place.round(3) + 0.0).tolist()), edge)

    def _ball_about(self, node: int) -> tuple[Locations, Floats]:
        """Return sample points round a node, and weights that fall to zero at `EDGE_RADIUS`."""
        mesh = self._specimen.mesh
        shape, centre = element(mesh.cells.shape[1]), mesh.points[node]
        is_near = lengths(mesh.points - centre) < EDGE_RADIUS
        rows = self._rows[is_near[mesh.cells[self._rows, : shape.corners]].any(axis=1)]
        # Of a large cell, only the part about its nearest corner is sampled.
        distances = lengths(mesh.points[mesh.cells[rows, : shape.corners]] - centre)
        apex = np.eye(shape.corners)[distances.argmin(axis=1)]
        shares = (2 * EDGE_RADIUS / distances.clip(min=1e-12)).clip(max=1)
        corners = apex[:, None] + shares[:, :, None] * (np.eye(shape.corners) - apex[:, None])
        order = next(n for n in range(9, 0, -1) if n == 1 or len(rows) * len(lattice(shape.corners, n)) <= BALL_SAMPLES)
        # At this spread, points of equal weight give the exact mean of a quadratic.
        spread = np.sqrt(order * (order + shape.corners))
        inner = (lattice(shape.corners, order) - order / shape.corners) / spread + 1 / shape.corners
        samples = Locations(np.repeat(rows, len(inner)), (inner @ corners).reshape(-1, shape.corners)[:, 1:])
        offsets = shape.positions(mesh.points[mesh.cells[samples.cells]], samples.xi) - centre
        volumes = metric(mesh, mesh.cells[rows], inner[:, 1:].mean(axis=0)[None])[1][0] * shares.prod(axis=1)
        # In a section, a point stands for the ball's whole chord through it.
        falloff = (1 - dot(offsets, offsets) / EDGE_RADIUS**2).clip(min=0) ** (1.5 if mesh.dimension == 2 else 1)
        weights = np.repeat(volumes, len(inner)) * falloff
        inside = weights > 0
        return Locations(samples.cells[inside], samples.xi[inside]), weights[inside] / weights.sum()


def far_apart(points: Floats, reaches: Floats, count: int) -> list[int]:
    """Return the positions of the first `count` points that lie beyond the reach of those taken before them."""
    free, taken = np.ones(len(points), bool), list[int]()
    while len(taken) < count and free.any():
        taken.append(first := int(free.argmax()))
        free &= lengths(points - points[first]) > reaches[first]
    return taken


def _edge_nodes(specimen: Specimen, facets: Indices) -> Mask:
    """Return the nodes at which a region's boundary bends sharply, or passes from one neighbour or face to another."""
    mesh, boundary = specimen.mesh, specimen.boundary_facets
    nodes, shape = boundary.nodes[facets], element(boundary.nodes.shape[1])
    # Two facets meet at a mid-node, or in the plane at a corner. The two sides of a foil meet only at its rim.
    joints = np.arange(3, 6) if mesh.dimension == 3 else np.arange(2)
    fans = specimen.facet_fans[facets]
    keys = (edge_keys(fans, fans.max() + 1) if mesh.dimension == 3 else fans).ravel()
    order = np.argsort(keys, kind="stable")
    meets = np.flatnonzero(np.diff(keys[order]) == 0)
    (a, at_a), (b, at_b) = (np.divmod(order[meets + side], len(joints)) for side in (0, 1))
    normals = (shape.normals(mesh.points[nodes[f]], shape.nodes[joints[at]]) for f, at in ((a, at_a), (b, at_b)))
    angle = np.arccos(dot(*normals).clip(-1, 1))
    face, beyond = boundary.face[facets], boundary.beyond[facets]
    ends = specimen.has_role(face, *ENDS)
    bends = (angle > SHARP) & ~marked(len(mesh.points), mesh.smooth)[nodes[a, joints[at_a]]]
    sharp = bends | (face[a] != face[b]) | (beyond[a] != beyond[b])
    # A surface that meets a plane or axis of symmetry at a right angle goes on smoothly in its mirror image.
    slanting = np.abs(angle - np.pi / 2) > (SHARP if len(mesh.smooth) else SHARP / 2)
    sharp = np.where(ends[a] | ends[b], (ends[a] != ends[b]) & slanting, sharp)
    a, at_a = a[sharp], at_a[sharp]
    corners = nodes[a[:, None], shape.edges[at_a]] if mesh.dimension == 3 else nodes[a, at_a]
    return marked(len(mesh.points), corners, nodes[a, joints[at_a]])
