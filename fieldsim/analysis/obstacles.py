"""Which straight segments stay within a medium, tested against the flat facets of its boundary."""

import numpy as np
from scipy.spatial import KDTree

from geometries.arrays import Floats, Indices, Mask, dot, lengths, unit_vectors
from geometries.meshing.mesh import flat_normals

# The facets are set back by this much [mm], so that a segment may touch a wall or run along it.
SETBACK = 1e-3
# So many bounding spheres share one sphere of the next level.
FAN_OUT = 8
SEGMENTS_AT_ONCE = 2000


class Obstacles:
    """A hierarchy of bounding spheres over facets, given by their corners in the order that faces out of the medium."""

    def __init__(self, points: Floats, facets: Indices) -> None:
        sums = np.zeros_like(points)
        np.add.at(sums, facets, flat_normals(points[facets])[:, None])
        corners = (points + SETBACK * unit_vectors(sums))[facets]
        self._facets = KDTree(corners.mean(axis=1), leafsize=2).indices
        self._corners = corners = corners[self._facets]
        self._normals = flat_normals(corners)
        low, high = corners.min(axis=1), corners.max(axis=1)
        self._levels = [((low + high) / 2, lengths(high - low) / 2)]
        while len(low) > 2 * FAN_OUT:
            groups = np.arange(0, len(low), FAN_OUT)
            low, high = np.minimum.reduceat(low, groups), np.maximum.reduceat(high, groups)
            self._levels.insert(0, ((low + high) / 2, lengths(high - low) / 2))

    def clear(self, starts: Floats, ends: Floats) -> Mask:
        """Return which segments cross no facet."""
        return self.first_hits(starts, ends) < 0

    def first_hits(self, starts: Floats, ends: Floats, outward_only: bool = False) -> Indices:
        """Return the first facet that each segment crosses, or -1.

        With `outward_only`, a crossing counts only where the segment leaves the medium.
        """
        hits = np.full(len(starts), -1)
        for first in range(0, len(starts), SEGMENTS_AT_ONCE):
            own = slice(first, first + SEGMENTS_AT_ONCE)
            segments, facets = self._candidates(starts[own], ends[own] - starts[own])
            shares = self._crossings(starts[own][segments], ends[own][segments], facets, outward_only)
            last_first = np.argsort(-shares)[np.count_nonzero(np.isinf(shares)) :]
            hits[own][segments[last_first]] = self._facets[facets[last_first]]
        return hits

    def _candidates(self, starts: Floats, steps: Floats) -> tuple[Indices, Indices]:
        """Return the pairs of a segment and a facet whose bounding sphere it meets."""
        segments, spheres = np.arange(len(starts)), np.zeros(len(starts), int)
        headings, spans = unit_vectors(steps), lengths(steps)
        for level, (centres, radii) in enumerate(self._levels):
            count = FAN_OUT if level else len(radii)
            children = (spheres[:, None] * count + np.arange(count)).clip(max=len(radii) - 1)
            offsets = centres.take(children, axis=0) - starts.take(segments, axis=0)[:, None]
            along, length = np.einsum("sfx,sx->sf", offsets, headings.take(segments, axis=0)), spans[segments, None]
            nearest = np.minimum(np.maximum(along, 0), length)
            squares = dot(offsets, offsets) - nearest * (2 * along - nearest)
            rows, columns = np.nonzero(squares <= (radii.take(children) + SETBACK) ** 2)
            segments, spheres = segments[rows], children[rows, columns]
        return segments, spheres

    def _crossings(self, starts: Floats, ends: Floats, facets: Indices, outward_only: bool) -> Floats:
        """Return at which share of its length each segment crosses its facet, or infinity."""
        shares, origins, normals = np.full(len(facets), np.inf), self._corners[facets, 0], self._normals[facets]
        before, after = dot(starts - origins, normals), dot(ends - origins, normals)
        rows = np.flatnonzero((before * after < 0) & ((before < 0) | (not outward_only)))
        share = before[rows] / (before[rows] - after[rows])
        spokes = self._corners[facets[rows]] - (starts[rows] + share[:, None] * (ends - starts)[rows])[:, None]
        if spokes.shape[1] == 2:
            inside = dot(spokes[:, 0], spokes[:, 1]) <= 1e-12
        else:
            areas = dot(np.cross(spokes, np.roll(spokes, -1, axis=1)), normals[rows, None])
            inside = areas.min(axis=1) >= -1e-9 * areas.sum(axis=1)
        shares[rows[inside]] = share[inside]
        return shares
