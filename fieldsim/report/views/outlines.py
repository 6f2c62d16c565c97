"""The outlines of a specimen's bodies. Results are in space and include mirror images, unless stated otherwise."""

import numpy as np

from fieldsim.report.views.view import View
from geometries.arrays import Floats, Indices, Mask
from geometries.meshing.mesh import EDGES, edge_keys
from geometries.specimen import CONDUCTORS, Role, Specimen
from geometries.symmetry import Axial, Mirror, Symmetry

# How a second-order line or triangle splits into straight ones, by its number of nodes.
STRAIGHT = {3: np.array([[0, 2], [2, 1]]), 6: np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]])}
# A cutting plane is moved by this much, in mm, so that it passes through no node.
NUDGE = 1.2345e-5
# The number of angular steps in which an outline is revolved to find where its label points.
TURNS = 24


def straightened(simplices: Indices) -> Indices:
    """Return second-order lines or triangles split into straight ones on the same nodes."""
    pieces = STRAIGHT[simplices.shape[1]]
    return simplices[:, pieces].reshape(-1, pieces.shape[1])


def thinned(points: Floats, simplices: Indices, spacing: float) -> Indices:
    """Return fewer straight simplices, by merging all points within each cube of side `spacing` [mm]."""
    _, first, cube = np.unique(np.round(points / spacing), axis=0, return_index=True, return_inverse=True)
    moved: Indices = first[cube.ravel()][simplices]
    return moved.compress((moved != np.roll(moved, 1, axis=1)).all(axis=1), axis=0)


def mirror_of(symmetry: Symmetry) -> Mirror | None:
    """Return the mirror that completes a picture, if any. A body of revolution is mirrored across its axis."""
    if isinstance(symmetry, Axial):
        return Mirror(symmetry.origin, symmetry.radial)
    return symmetry if isinstance(symmetry, Mirror) else None


def unfolded(symmetry: Symmetry, shapes: Floats, flip: bool = False) -> Floats:
    """Return mesh points [shape, ..., axis] in space with their mirror images. `flip` keeps normals outward."""
    placed, mirror = symmetry.placed(shapes), mirror_of(symmetry)
    if mirror is None:
        return placed
    image = mirror.reflected(placed.reshape(-1, 3)).reshape(placed.shape)
    return np.concatenate([placed, image[:, ::-1] if flip else image])


def free_edges(triangles: Indices) -> Indices:
    """Return the edges that belong to only one of the straight triangles."""
    size = int(triangles.max(initial=0)) + 1
    keys, counts = np.unique(edge_keys(triangles, size), return_counts=True)
    return np.column_stack(np.divmod(keys[counts == 1], size))


def off_seam(mirror: Mirror | None, segments: Floats) -> Floats:
    """Return the segments, without those in the mirror plane, where the two halves of a model meet."""
    if mirror:
        return segments.compress(np.abs(mirror.heights(segments)).max(axis=1, initial=0) > NUDGE, axis=0)
    return segments


def rim(specimen: Specimen, facets: Indices, hidden: Mask | None = None) -> Floats:
    """Return the segments [segment, end, axis] around a surface in 3D, except those between `hidden` nodes."""
    edges = free_edges(straightened(facets))
    if hidden is not None:
        edges = edges[~hidden[edges].all(axis=1)]
    return off_seam(mirror_of(specimen.symmetry), unfolded(specimen.symmetry, specimen.mesh.points[edges]))


def trace(specimen: Specimen, facets: Indices, view: View) -> Floats:
    """Return the segments [segment, end, right or up] in which facets meet the view's plane."""
    simplices = straightened(facets)
    corners = view.local(unfolded(specimen.symmetry, specimen.mesh.points[simplices]))
    if specimen.mesh.dimension == 2:
        if not isinstance(specimen.symmetry, Axial) or np.abs(corners[..., 2]).max(initial=0) < 100 * NUDGE:
            return corners[..., :2]
        used, segments = np.unique(simplices, return_inverse=True)
        points, triangles = revolved_triangles(specimen.symmetry, specimen.mesh.points[used], segments.reshape(-1, 2))
        corners = view.local(points)[triangles]
    ends = corners[:, EDGES[3]]
    heights = ends[..., 2] - NUDGE
    crossing = (heights[..., 0] < 0) != (heights[..., 1] < 0)
    (a, b), (low, high) = ends[crossing].transpose(1, 0, 2), heights[crossing].T
    return np.asarray(a + (low / (low - high))[:, None] * (b - a)).reshape(-1, 2, 3)[..., :2]


def revolved_triangles(axial: Axial, points: Floats, segments: Indices, turns: int = TURNS) -> tuple[Floats, Indices]:
    """Return the points in space and the triangles that segments of a 2D mesh sweep in one revolution."""
    turn = np.arange(turns)
    rings = axial.images(np.repeat(points, turns, axis=0), np.tile(turn / turns, len(points)))
    a, b, c, d = (turns * ends[:, None] + (turn + step) % turns for step in (0, 1) for ends in segments.T)
    return rings, np.stack([a, b, d, a, d, c], axis=2).reshape(-1, 3)


def joined(segments: Floats) -> Floats:
    """Return segments as one polyline, with a row of NaN between them so that they are drawn apart."""
    return np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, segments.shape[2])


def chained(legs: list[Floats]) -> Floats:
    """Return polylines as one, with a row of NaN between them."""
    return np.vstack([row for leg in legs for row in (leg, np.nan * leg[0])][:-1])


def bodies(specimen: Specimen) -> dict[str, Indices]:
    """Return the facets that bound each conductor and each solid."""
    facets = specimen.boundary_facets
    solids = {name: facets.nodes[facets.inside == specimen.names.index(name)] for name in specimen.named(Role.SOLID)}
    return {name: specimen.mesh.faces[name] for name in specimen.named(*CONDUCTORS)} | solids


def body_label(specimen: Specimen, name: str) -> str:
    """Return a body's label: its name, followed by a conductor's role if that differs from the name."""
    role = specimen.roles[name]
    if role == Role.WALL:
        return "earthed wall"
    return f"{name} ({role})" if role in CONDUCTORS and name != role else name
