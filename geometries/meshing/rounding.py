"""Reconstructing the curved surfaces that the flat facets of a first-order mesh approximate."""

import math

import numpy as np
from scipy import sparse

from geometries.arrays import Floats, Indices, Mask, dot, lengths, unit_vectors
from geometries.meshing.mesh import EDGES, flat_normals

# Facets that meet at more than the first angle form a true edge (a crease). Within one CAD face, the second applies.
CREASE, CREASE_WITHIN_A_FACE = math.radians(35), math.radians(75)


def rounded(points: Floats, facets: Indices, patches: Indices, entity_dimensions: Indices) -> Floats:
    """Return the points with the facets' mid-nodes on the surface that their neighbours suggest, patch by patch.

    An edge bulges only as far as both of its ends agree, so a corner between two flat stretches stays sharp.
    `entity_dimensions` tells which corners lie within a face of the CAD, and which on its border.
    """
    dimension = points.shape[1]
    corners = points[facets[:, :dimension]]
    normals = flat_normals(corners)
    vertices = facets[:, :dimension]
    keys, entities = vertices * (patches.max() + 1) + patches[:, None], entity_dimensions[vertices]
    creases = CREASE + (entities == dimension - 1) * (CREASE_WITHIN_A_FACE - CREASE)
    ends, bordering = _corner_normals(corners, normals, keys, creases)
    if dimension == 3:
        ends = _extrapolated_normals(corners, ends, bordering, keys)
    bordering |= entities < dimension - 1
    a, b = EDGES[dimension].T
    chords = corners[:, b] - corners[:, a]
    at_a, at_b = -dot(ends[:, a], chords), dot(ends[:, b], chords)
    # A corner on a patch's border has neighbours on one side only, so the slope at the edge's other end is used.
    at_a, at_b = (
        np.where(bordering[:, a] & ~bordering[:, b], at_b, at_a),
        np.where(bordering[:, b] & ~bordering[:, a], at_a, at_b),
    )
    rises = _rises(at_a, at_b, lengths(chords))
    ups, along = ends[:, a] + ends[:, b], unit_vectors(chords)
    shifts = (rises[..., None] * unit_vectors(ups - dot(ups, along)[..., None] * along)).reshape(-1, dimension)
    # Of the facets that share an edge, the most curved moves it. A flat one across a crease keeps it in its plane.
    middles, order = facets[:, dimension:].ravel(), np.argsort(np.abs(rises).ravel())
    moved = np.zeros_like(points)
    moved[middles[order]] = shifts[order]
    if dimension == 3:
        on_curves, bulges = _border_bulges(points, facets, normals, patches, creases, entity_dimensions)
        moved[on_curves] = bulges
    planes = np.repeat(normals, len(a), axis=0)
    across = dot(unit_vectors(moved[middles]), planes)
    held = (np.abs(rises).ravel() < 1e-6 * lengths(chords).ravel()) & (np.abs(across) < np.cos(CREASE))
    moved[middles[held]] -= dot(moved[middles[held]], planes[held])[:, None] * planes[held]
    return points + moved


def _rises(at_a: Floats, at_b: Floats, chords: Floats) -> Floats:
    """Return how far the middle of each edge rises, from the slope at each of its ends times its length."""
    rises = np.where(at_a * at_b > 0, np.where(np.abs(at_a) < np.abs(at_b), at_a, at_b), 0) / 4
    # Where the ends nearly agree their mean is better, since the errors of their normals cancel in it.
    rises = np.where(np.abs(at_a - at_b) < 0.6 * np.abs(at_a + at_b), (at_a + at_b) / 8, rises)
    # So far the rise is that of a parabola. Convert it to that of a circular arc with the same slopes.
    return np.asarray(rises * 2 / (1 + np.sqrt((1 - (4 * rises / chords) ** 2).clip(min=0))))


def _extrapolated_normals(corners: Floats, normals: Floats, bordering: Mask, keys: Indices) -> Floats:
    """Return the corners' normals, with those on a border extrapolated along an arc from the corners further in.

    The facets on one side of a corner give a normal that leans towards them, and so a surface that is too flat.
    """
    normals, known = normals.copy(), ~bordering
    for _ in range(2):
        found = np.zeros_like(normals)
        for step in (1, 2):
            chords, theirs = unit_vectors(np.roll(corners, step, axis=1) - corners), np.roll(normals, step, axis=1)
            usable = ~known & np.roll(known, step, axis=1)
            found += usable[..., None] * (theirs - 2 * dot(theirs, chords)[..., None] * chords)
        unknown = ~known
        found[unknown] = _alignments(normals[unknown], keys[unknown], CREASE) @ found[unknown]
        reached = found.any(axis=2)
        normals[reached], known[reached] = unit_vectors(found[reached]), True
    return normals


def _border_bulges(
    points: Floats, facets: Indices, normals: Floats, patches: Indices, creases: Floats, entity_dimensions: Indices
) -> tuple[Indices, Floats]:
    """Return the mid-nodes on the curves where patches end or crease, and their shifts onto those curves.

    Each end of such an edge suggests the circle through itself and its two neighbours on the curve.
    """
    order = np.argsort(facets[:, 3:].ravel())
    middles, first, count = np.unique(facets[:, 3:].ravel()[order], return_index=True, return_counts=True)
    (one, edge), other = np.divmod(order[first], 3), order[first + count - 1] // 3
    least = np.cos(creases[one[:, None], EDGES[3][edge]].max(axis=1))
    is_border = (count != 2) | (patches[one] != patches[other]) | (np.abs(dot(normals[one], normals[other])) < least)
    ends = facets[one[:, None], EDGES[3][edge]][is_border]
    neighbours = np.bincount(ends.ravel(), ends[:, ::-1].ravel()).astype(int)
    is_through = (np.bincount(ends.ravel())[ends] == 2) & (entity_dimensions[ends] > 0)
    ahead = points[ends[:, ::-1]] - points[ends]
    behind = points[ends] - points[np.where(is_through, neighbours[ends] - ends[:, ::-1], ends[:, ::-1])]
    along, before = unit_vectors(ahead), unit_vectors(behind)
    is_through &= dot(along, before) > np.cos(CREASE)
    tangents = unit_vectors(along * lengths(behind)[..., None] + before * lengths(ahead)[..., None])
    slopes = (tangents - dot(tangents, along)[..., None] * along) * lengths(ahead)[..., None]
    slopes = np.where(is_through[..., None], slopes, slopes[:, ::-1])
    ups = unit_vectors(slopes.sum(axis=1))
    rises = _rises(dot(slopes[:, 0], ups), dot(slopes[:, 1], ups), lengths(ahead[:, 0]))
    return middles[is_border][is_through.any(axis=1)], (rises[:, None] * ups)[is_through.any(axis=1)]


def _corner_normals(corners: Floats, normals: Floats, keys: Indices, creases: Floats) -> tuple[Floats, Mask]:
    """Return the normals [facet, corner, axis], and which corners lie on a border.

    Each normal is a mean over the facets round the corner that lie on the same side of any crease. The weights are
    Nelson Max's, which are exact on a circle or a sphere.
    """
    count = corners.shape[1]
    ahead, behind = (np.roll(corners, step, axis=1) - corners for step in (-1, 1))
    weights, shares = 1 / lengths(ahead), np.full(corners.shape[:2], 0.5)
    if count == 3:
        weights = lengths(np.cross(ahead, behind)) / (dot(ahead, ahead) * dot(behind, behind))
        shares = np.arccos(dot(unit_vectors(ahead), unit_vectors(behind)).clip(-1, 1)) / (2 * np.pi)
    own = normals.repeat(count, axis=0)
    alignments = _alignments(own, keys.ravel(), creases.ravel())
    means = unit_vectors(alignments @ (weights.reshape(-1, 1) * own))
    around = abs(alignments) @ shares.ravel()
    return means.reshape(corners.shape), around.reshape(keys.shape) < 0.85


def _alignments(normals: Floats, keys: Indices, creases: Floats | float) -> sparse.csr_array:
    """Return a matrix [corner, corner] that is ±1 where two corners share a key and no crease lies between them.

    Facets may be oriented either way, so the sign is the one that aligns the two normals.
    """
    shape = (len(keys), len(keys))
    fans = np.unique(keys, return_inverse=True)[1]
    in_fan = sparse.csr_array((np.ones(len(keys)), (np.arange(len(keys)), fans)), shape)
    a, b = (in_fan @ in_fan.T).nonzero()
    cosines = dot(normals[a], normals[b])
    is_smooth = np.abs(cosines) > np.broadcast_to(np.cos(creases), len(keys))[a]
    return sparse.csr_array((np.sign(cosines) * is_smooth, (a, b)), shape)
