"""Which straight segments stay within a medium, tested against the flat facets of its boundary."""

import numpy as np
from scipy.spatial import KDTree

from geometries.arrays import Floats, Indices, Mask, dot, unit_vectors
from geometries.meshing.mesh import flat_normals

# The facets are set back by this much [mm], so that a segment may touch a wall or run along it.
SETBACK = 1e-3
# This many bounding boxes share one box of the next level.
FAN_OUT = 8
SEGMENTS_AT_ONCE = 2000


class Obstacles:
    """A hierarchy of bounding boxes over facets, given by their corners in the order that faces out of the medium."""

    def __init__(self, points: Floats, facets: Indices) -> None:
        sums = np.zeros_like(points)
        np.add.at(sums, facets, flat_normals(points[facets])[:, None])
        corners = (points + SETBACK * unit_vectors(sums))[facets]
        self._facets = KDTree(corners.mean(axis=1), leafsize=2).indices
        self._corners = corners = corners[self._facets]
        self._normals = flat_normals(corners)
        low, high = corners.min(axis=1) - SETBACK, corners.max(axis=1) + SETBACK
        self._levels: list[Floats] = []
        """From the top down, the boxes [low or high, axis, parent, child]."""
        parents = len(low)
        while parents > (1 if self._levels else 0):
            count, parents = parents, -(-parents // FAN_OUT)
            # No segment meets the boxes that only fill up the last parent.
            boxes: Floats = np.full((2, points.shape[1], parents * FAN_OUT), np.nan)
            boxes[:, :, :count] = low.T, high.T
            self._levels.insert(0, boxes := boxes.reshape(2, -1, parents, FAN_OUT))
            low, high = np.nanmin(boxes[0], axis=2).T, np.nanmax(boxes[1], axis=2).T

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
        """Return the pairs of a segment and a facet whose bounding box it meets."""
        segments = np.arange(len(starts) if self._levels else 0)
        boxes, rates = np.zeros(len(segments), int), 1 / np.where(steps == 0, 1e-200, steps).T
        for level in self._levels:
            # The shares of its length at which each segment passes the planes of each box.
            shares = level.take(boxes, axis=2)
            shares -= starts.T.take(segments, axis=1)[:, :, None]
            shares *= rates.take(segments, axis=1)[:, :, None]
            enters, leaves = np.minimum(*shares).max(axis=0, initial=0), np.maximum(*shares).min(axis=0, initial=1)
            rows, columns = np.nonzero(enters <= leaves)
            segments, boxes = segments[rows], boxes[rows] * FAN_OUT + columns
        return segments, boxes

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
