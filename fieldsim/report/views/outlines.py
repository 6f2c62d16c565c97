"""Lines and shapes that a specimen gives without any field. All are in space, and of the whole model."""

import numpy as np

from fieldsim.report.views.view import View
from geometries.arrays import Floats, Indices, Mask
from geometries.meshing.mesh import EDGES
from geometries.specimen import CONDUCTORS, Role, Specimen
from geometries.symmetry import Axial, Mirror, Symmetry

# Second-order lines and triangles as straight ones on the same nodes, by the number of nodes.
STRAIGHT = {3: np.array([[0, 2], [2, 1]]), 6: np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]])}
# A cutting plane is moved by this much, in mm, so that it passes through no node.
NUDGE = 1.2345e-5
# The steps in which an outline is turned about its axis, to find where its label points.
TURNS = 24


def straightened(simplices: Indices) -> Indices:
    pieces = STRAIGHT[simplices.shape[1]]
    return simplices[:, pieces].reshape(-1, pieces.shape[1])


def thinned(points: Floats, simplices: Indices, spacing: float) -> Indices:
    """Straight simplices that use one point in each cube of that size."""
    _, first, cube = np.unique(np.round(points / spacing), axis=0, return_index=True, return_inverse=True)
    moved: Indices = first[cube.ravel()][simplices]
    return moved.compress((moved != np.roll(moved, 1, axis=1)).all(axis=1), axis=0)


def mirror_of(symmetry: Symmetry) -> Mirror | None:
    """What completes a drawing: for a body of revolution, the other half of the plane through its axis."""
    if isinstance(symmetry, Axial):
        return Mirror(symmetry.origin, symmetry.radial)
    return symmetry if isinstance(symmetry, Mirror) else None


def whole(symmetry: Symmetry, shapes: Floats, flip: bool = False) -> Floats:
    """Points of the mesh [shape, ..., axis] with their mirror images. `flip` keeps triangles facing outwards."""
    placed, mirror = symmetry.placed(shapes), mirror_of(symmetry)
    if mirror is None:
        return placed
    image = mirror.reflected(placed.reshape(-1, 3)).reshape(placed.shape)
    return np.concatenate([placed, image[:, ::-1] if flip else image])


def free_edges(triangles: Indices) -> Indices:
    """The edges that only one of the straight triangles has."""
    edges = np.sort(triangles[:, EDGES[3]].reshape(-1, 2)).astype(np.int64)
    _, first, count = np.unique(edges @ [edges.max(initial=0) + 1, 1], return_index=True, return_counts=True)
    return np.asarray(edges[first[count == 1]])


def off_seam(symmetry: Symmetry, segments: Floats) -> Floats:
    """Without the segments in space along which the two halves of a model meet."""
    if mirror := mirror_of(symmetry):
        return segments.compress(np.abs(mirror.heights(segments)).max(axis=1, initial=0) > NUDGE, axis=0)
    return segments


def rim(specimen: Specimen, facets: Indices, hidden: Mask | None = None) -> Floats:
    """Segments [segment, end, axis] round a piece of surface in 3D, except between `hidden` nodes."""
    edges = free_edges(straightened(facets))
    if hidden is not None:
        edges = edges[~hidden[edges].all(axis=1)]
    return off_seam(specimen.symmetry, whole(specimen.symmetry, specimen.mesh.points[edges]))


def trace(specimen: Specimen, facets: Indices, view: View) -> Floats:
    """Segments [segment, end, right or up] in which facets meet the view's plane."""
    shapes = specimen.mesh.points[straightened(facets)]
    corners = view.local(whole(specimen.symmetry, shapes))
    if specimen.mesh.dimension == 2:
        if not isinstance(specimen.symmetry, Axial) or np.abs(corners[..., 2]).max(initial=0) < 100 * NUDGE:
            return corners[..., :2]
        corners = view.local(_revolved(specimen.symmetry, shapes))
    ends = corners[:, EDGES[3]]
    heights = ends[..., 2] - NUDGE
    crossing = (heights[..., 0] < 0) != (heights[..., 1] < 0)
    (a, b), (low, high) = ends[crossing].transpose(1, 0, 2), heights[crossing].T
    return np.asarray(a + (low / (low - high))[:, None] * (b - a)).reshape(-1, 2, 3)[..., :2]


def _revolved(symmetry: Axial, segments: Floats) -> Floats:
    """Return the triangles [triangle, corner, axis] that segments of the drawing sweep in one turn."""
    shares = np.tile(np.arange(TURNS) / TURNS, 2 * len(segments))
    rings = symmetry.images(np.repeat(segments.reshape(-1, 2), TURNS, axis=0), shares).reshape(-1, 2, TURNS, 3)
    a, b, c, d = (np.roll(rings[:, end], step, axis=1) for step in (0, 1) for end in (0, 1))
    return np.stack([a, b, d, a, d, c], axis=2).reshape(-1, 3, 3)


def points_within(outline: Floats, heights: Floats) -> Floats:
    """Inside a closed outline of segments in a plane: at each height, the middle of the first stretch from the left."""
    points = []
    for height in heights:
        a, b = outline[(outline[:, 0, 1] < height) != (outline[:, 1, 1] < height)].transpose(1, 2, 0)
        if len(crossings := np.sort(a[0] + (height - a[1]) / (b[1] - a[1]) * (b[0] - a[0]))) > 1:
            points.append((crossings[:2].mean(), height))
    return np.reshape(points, (-1, 2))


def joined(segments: Floats) -> Floats:
    """One polyline, in which NaN lifts the pen."""
    return np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, segments.shape[2])


def chained(legs: list[Floats]) -> Floats:
    """The same of polylines."""
    return np.vstack([row for leg in legs for row in (leg, np.nan * leg[0])][:-1])


def bodies(specimen: Specimen) -> dict[str, Indices]:
    """The facets that bound each conductor and each solid."""
    boundary_facets = specimen.boundary_facets
    solids = {
        name: boundary_facets.nodes[boundary_facets.inside == specimen.names.index(name)]
        for name in specimen.named(Role.SOLID)
    }
    return {name: specimen.mesh.faces[name] for name in specimen.named(*CONDUCTORS)} | solids


def body_label(specimen: Specimen, name: str) -> str:
    """Its name, and for a conductor its role unless the name is that."""
    role = specimen.roles[name]
    if role == Role.WALL:
        return "earthed wall"
    return f"{name} ({role})" if role in CONDUCTORS and name != role else name
