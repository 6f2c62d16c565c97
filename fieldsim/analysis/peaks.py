"""The highest field in each region. It lies on the region's boundary, since the field inside is harmonic."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from fieldsim.solver.assembly import metric
from fieldsim.solver.field import Field
from fieldsim.solver.locate import Locations
from fieldsim.solver.pattern import Pattern, towards_corners
from geometries.arrays import Floats, Indices, Mask, dot, lengths, marked
from geometries.elements import element, lattice
from geometries.meshing.mesh import FACETS
from geometries.specimen import ENDS, Specimen

# At a sharp edge or a triple junction the field has no highest value. Its mean within this radius [mm] stands in.
EDGE_RADIUS = 0.1
# Facets that meet at more than this angle form an edge.
SHARP = np.radians(25)
EDGES_TRIED = 5
# Fields within this factor are tied. So an edge's mean counts only where it exceeds the smooth peak by more.
NOISE = 1.005


@dataclass(frozen=True)
class Peak:
    kv_cm: float
    """At 1 kV applied."""
    at_mm: tuple[float, ...]
    edge: bool
    """Whether it lies on a sharp edge, and so is the mean within `EDGE_RADIUS` of it."""


class PeakFinder:
    """What the search needs of one region's boundary, for any field."""

    def __init__(self, specimen: Specimen, region: str, leads: Mask) -> None:
        mesh, skin = specimen.mesh, specimen.skin
        self._specimen, self._rows, dimension = specimen, mesh.regions[region], mesh.dimension
        own = np.flatnonzero(skin.inside == specimen.names.index(region))
        on_edge = _edge_nodes(specimen, own) & ~leads
        own = own[~leads[skin.nodes[own]].any(axis=1)]
        own = own[np.argsort(skin.corners[own], kind="stable")]
        self._nodes, corner = np.unique(skin.nodes[own, :dimension], return_inverse=True)
        self._corner = corner.ravel()
        # The extension is the same on every facet.
        sides = element(mesh.cells.shape[1]).nodes[FACETS[dimension + 1][:, :dimension]]
        self._samples = []
        for opposite, facet in enumerate(sides):
            xi, self._extension = towards_corners(facet, order=2)
            self._samples.append(Pattern(mesh, skin.cells[own[skin.corners[own] == opposite]], xi))
        # A sliver with all its corners on a conductor has no field to speak of.
        corners = mesh.points[mesh.cells[skin.cells[own], : dimension + 1]]
        volumes = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1]))
        self._weights = np.repeat(volumes / lengths(corners - np.roll(corners, 1, 1)).max(1) ** dimension, dimension)
        self._on_edge, self._on_axis = on_edge[self._nodes], np.abs(mesh.points[self._nodes, 1]) < 1e-6
        self._smooth = ~self._on_edge
        if on_edge.any():
            reach = KDTree(mesh.points[on_edge]).query(mesh.points[self._nodes], distance_upper_bound=EDGE_RADIUS)[0]
            self._smooth = np.isinf(reach)
        touches = self._on_edge[corner].reshape(len(own), dimension)
        self.smooth_cells = skin.cells[own[self._smooth[corner].reshape(len(own), dimension).all(axis=1)]]
        """Those on the boundary that are clear of every edge."""
        facets, at = np.nonzero(touches)
        self.edge_cells, self.edge_nodes = skin.cells[own[facets]], skin.nodes[own[facets], at]
        """Those with a corner on an edge, and that corner."""
        self._balls: dict[int, tuple[Locations, Floats]] = {}

    def peak(self, field: Field) -> Peak:
        dimension = field.mesh.dimension
        inner = np.vstack([samples.magnitudes(field) for samples in self._samples])
        at_corners = (inner @ self._extension.T).ravel()
        nodal = np.bincount(self._corner, self._weights * at_corners) / np.bincount(self._corner, self._weights)
        best = int((nodal * self._smooth).argmax())
        value, node, edge = nodal[best] * self._smooth[best], int(self._nodes[best]), False
        # A maximum on the axis is so flat that noise would move it to a ring about that.
        if dimension == 2 and (on_axis := nodal * self._smooth * self._on_axis).max() * NOISE > value:
            node = int(self._nodes[on_axis.argmax()])
        for candidate in self._nodes[self._on_edge][np.argsort(-nodal[self._on_edge])[:EDGES_TRIED]].tolist():
            if candidate not in self._balls:
                self._balls[candidate] = self._ball_about(candidate)
            samples, weights = self._balls[candidate]
            mean = weights @ np.linalg.norm(field.at(samples)[1], axis=1)
            if mean > value * (1 if edge else NOISE):
                value, node, edge = mean, candidate, True
        place = self._specimen.symmetry.placed(field.mesh.points[[node]])[0]
        return Peak(10 * float(value), tuple((place.round(3) + 0.0).tolist()), edge)

    def _ball_about(self, node: int) -> tuple[Locations, Floats]:
        """Points and weights for the mean about a node, in this region alone. The weight falls to zero at the rim."""
        mesh = self._specimen.mesh
        shape, centre = element(mesh.cells.shape[1]), mesh.points[node]
        near = lengths(mesh.points - centre) < EDGE_RADIUS
        rows = self._rows[near[mesh.cells[self._rows, : shape.corners]].any(axis=1)]
        # Of a large cell, only the part about its nearest corner is sampled.
        spans = lengths(mesh.points[mesh.cells[rows, : shape.corners]] - centre)
        apex, shares = (
            np.eye(shape.corners)[spans.argmin(axis=1)],
            (2 * EDGE_RADIUS / spans.clip(min=1e-12)).clip(max=1),
        )
        corners = apex[:, None] + shares[:, :, None] * (np.eye(shape.corners) - apex[:, None])
        order = 9 if mesh.dimension == 2 else 6
        inner = (lattice(shape.corners, order) + 0.5) / (order + shape.corners / 2)
        samples = Locations(np.repeat(rows, len(inner)), (inner @ corners).reshape(-1, shape.corners)[:, 1:])
        offsets = shape.positions(mesh.points[mesh.cells[samples.cells]], samples.xi) - centre
        volumes = metric(mesh.points, mesh.cells[rows], inner[:, 1:].mean(axis=0)[None])[1][0] * shares.prod(axis=1)
        # In a section, a point stands for the ball's whole chord through it.
        falloff = (1 - dot(offsets, offsets) / EDGE_RADIUS**2).clip(min=0) ** (1.5 if mesh.dimension == 2 else 1)
        weights = np.repeat(volumes, len(inner)) * falloff
        inside = weights > 0
        return Locations(samples.cells[inside], samples.xi[inside]), weights[inside] / weights.sum()


def _edge_nodes(specimen: Specimen, facets: Indices) -> Mask:
    """Where the closed skin of one region bends sharply, or passes from one neighbour or face to another."""
    mesh, skin = specimen.mesh, specimen.skin
    nodes, shape = skin.nodes[facets], element(skin.nodes.shape[1])
    # Two facets meet at a mid-node, or in the plane at a corner.
    joints = np.arange(3, 6) if mesh.dimension == 3 else np.arange(2)
    order = np.argsort(nodes[:, joints].ravel(), kind="stable")
    meets = np.flatnonzero(np.diff(nodes[:, joints].ravel()[order]) == 0)
    (a, at_a), (b, at_b) = (np.divmod(order[meets + side], len(joints)) for side in (0, 1))
    normals = (shape.normals(mesh.points[nodes[f]], shape.nodes[joints[at]]) for f, at in ((a, at_a), (b, at_b)))
    angle = np.arccos(dot(*normals).clip(-1, 1))
    ends, face, beyond = specimen.having(skin.face[facets], *ENDS), skin.face[facets], skin.beyond[facets]
    sharp = (angle > SHARP) | (face[a] != face[b]) | (beyond[a] != beyond[b])
    # What meets a plane or axis of symmetry squarely goes on smoothly in its mirror image.
    sharp = np.where(ends[a] | ends[b], (ends[a] != ends[b]) & (np.abs(angle - np.pi / 2) > SHARP / 2), sharp)
    a, at_a = a[sharp], at_a[sharp]
    corners = nodes[a[:, None], shape.edges[at_a]] if mesh.dimension == 3 else nodes[a, at_a]
    return marked(len(mesh.points), corners, nodes[a, joints[at_a]])
