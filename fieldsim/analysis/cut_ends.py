"""The end of a conductor that was cut short in the model, and goes on in the real part."""

import numpy as np

from fieldsim.errors import InputError
from geometries.arrays import Floats, Indices, Mask, dot, farthest_pair, lengths, marked
from geometries.meshing.mesh import flat_normals
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, Specimen
from geometries.symmetry import Axial, Symmetry

# The given point may miss the end's face by this distance [mm].
NEAR = 5.0
# A facet is flat, and lies in a face's plane, if its nodes miss that by less than this share of its size.
FLAT = 2e-3
# The end is assumed to reach one width back along the conductor, where its false peak has faded. A face is an end only
# if the conductor runs on behind it for this many widths, so that some of the conductor still counts.
LEAST_LENGTH = 2.5


def cut_end_nodes(specimen: Specimen, place: Floats) -> Indices:
    """Return the conductor's nodes that belong to the end at that place in space."""
    points, symmetry, boundary = specimen.mesh.points, specimen.symmetry, specimen.boundary_facets
    facets, at = boundary.nodes[specimen.has_role(boundary.face, *CONDUCTORS)], symmetry.folded(place[None])
    nodes, piece = points[facets], connected_parts(len(points), facets)
    normals, slack = flat_normals(nodes[:, : points.shape[1]]), FLAT * lengths(np.ptp(nodes, axis=1))
    untried = (np.ptp(dot(nodes, normals[:, None]), axis=1) < slack) & (np.abs(dot(nodes[:, 0] - at, normals)) <= NEAR)
    if isinstance(symmetry, Axial):
        untried &= np.abs(normals[:, 1]) < FLAT
    while untried.any():
        first = int(np.where(untried, lengths(nodes - at).min(axis=1), np.inf).argmin())
        inward, depths = normals[first], (points - nodes[first, 0]) @ normals[first]
        in_plane = np.abs(depths[facets]).max(axis=1) < slack
        face = _joined_to(first, facets, in_plane | (np.arange(len(facets)) == first))
        untried[face] = False
        own = _whole(symmetry, nodes[face].reshape(-1, points.shape[1]))
        one_side, other_side = farthest_pair(own)
        width, middle = float(lengths(other_side - one_side)), (one_side + other_side) / 2
        conductor = _whole(symmetry, points[piece == piece[facets[first, 0]]])
        length = ((conductor - own[0]) @ symmetry.placed_vectors(inward[None])[0]).max()
        if lengths(symmetry.placed(at)[0] - middle) <= 0.75 * width + NEAR and length >= LEAST_LENGTH * width:
            within = (depths < width) & (lengths(points - symmetry.folded(middle[None])) < 2 * width)
            reached = facets[_joined_to(first, facets, np.asarray(within[facets].any(axis=1)))]
            return np.flatnonzero(marked(len(points), reached) & within)
    raise InputError(
        f"geometry.cut_ends_mm: no conductor ends at {place.tolist()}. Give the middle of the flat face where it was "
        f"cut. The conductor must run on behind that face for at least {LEAST_LENGTH:g} times the face's width."
    )


def _whole(symmetry: Symmetry, points: Floats) -> Floats:
    """Return points of one body in space, with their images if those belong to the same body."""
    own, images = (symmetry.images(points, np.full(len(points), share)) for share in (0.0, 0.5))
    is_halved = isinstance(symmetry, Axial) or lengths(images - own).min() < NEAR
    return np.vstack([own, images]) if is_halved else own


def _joined_to(first: int, facets: Indices, among: Mask) -> Indices:
    """Return those of the facets `among` that are connected to the first."""
    piece = connected_parts(facets.max() + 1, facets[among])
    return np.flatnonzero(among & (piece[facets[:, 0]] == piece[facets[first, 0]]))
