"""The highest field as a mean over a stated length. Such a mean is finite at a sharp edge too. Fields are in 1/mm."""

from typing import NamedTuple

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.peaks import far_apart
from fieldsim.solver.elements.locate import Locations
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, dot, lengths, unit_vectors
from geometries.elements import element
from geometries.meshing.mesh import FACETS
from geometries.specimen import ENDS

SAMPLES = 40
FACETS_AT_ONCE = 200
# Lines along a surface start at this many places with the highest field, and run at this height [mm] above it.
STARTS, HEIGHT = 60, 0.02
# A line has reached the surface's end if the cosine between its step and its heading is below this.
SLIDING = 0.95


class HighestField(NamedTuple):
    field: float
    place: Floats
    """The point of that field, in the mesh's coordinates."""


def highest_in_region(geometry: GeometryAnalysis, field: Field, region: str, length: float) -> HighestField:
    """Return the highest mean along lines of `length` [mm] that are normal to a region's boundary."""
    specimen, boundary = geometry.specimen, geometry.specimen.boundary_facets
    own = (boundary.inside == specimen.names.index(region)) & ~specimen.has_role(boundary.face, *ENDS)
    return highest_across(geometry, field, np.flatnonzero(own), length)


def highest_across(geometry: GeometryAnalysis, field: Field, rows: Indices, length: float) -> HighestField:
    """Return the highest mean along lines that are normal to those boundary facets.

    Only the part of a line that lies in its first region counts, so a thin sheet gets the mean over its thickness.
    """
    rows, vectors, points, normals = _at_facets(geometry, field, rows)
    at_wall, best = lengths(vectors), HighestField(0.0, points[0])
    locator, boundary = field.system.locator, geometry.specimen.boundary_facets
    # The field changes fastest at the wall, so the samples crowd there.
    ends = length * np.linspace(0, 1, SAMPLES + 1) ** 2
    # The field is highest on the boundary, so a facet whose own field is below the best mean cannot improve on it.
    for some in np.array_split(np.arange(len(rows)), len(rows) // FACETS_AT_ONCE + 1):
        if at_wall[some[0]] <= best.field:
            break
        line = points[some, None] + (ends[1:] + ends[:-1])[:, None] / 2 * normals[some, None]
        found = locator.locate(geometry.specimen.symmetry.confined(line.reshape(-1, points.shape[1])), (8, 48))
        inside = locator.region_of[found.cells].reshape(len(some), -1) == boundary.inside[rows[some], None]
        weights = np.cumprod(inside, axis=1) * np.diff(ends)
        sums = (field.magnitude_at(found).reshape(weights.shape) * weights).sum(axis=1)
        means = np.where(inside[:, 0], sums / weights.sum(axis=1).clip(min=1e-30), at_wall[some])
        if means.max() > best.field:
            best = HighestField(float(means.max()), points[some[means.argmax()]])
    return best


def highest_along(geometry: GeometryAnalysis, field: Field, rows: Indices, length: float) -> HighestField:
    """Return the highest mean along lines that run over those boundary facets, in the direction of the field.

    A line that is shorter than `length` from one end of the surface to the other gets the mean over all of it.
    """
    surface = _Surface(geometry, field, rows)
    _, vectors, points, normals = _at_facets(geometry, field, rows)
    starts = far_apart(points, np.full(len(points), length / 4), STARTS)
    points, normals, vectors = points[starts], normals[starts], vectors[starts]
    ahead = _steered(np.linalg.svd(normals[:, None])[2][:, 1], vectors, normals)
    back, forth = (surface.walk(points + HEIGHT * normals, normals, side * ahead, length) for side in (-1, 1))
    lines = np.concatenate([back[:, :0:-1], forth], axis=1)
    middles, steps = (lines[:, 1:] + lines[:, :-1]) / 2, lengths(np.diff(lines, axis=1))
    # A chord of a convex surface dips into it, so each sample is offset from the surface again.
    strengths = lengths(surface.field_at(surface.above(middles.reshape(-1, points.shape[1]))[0])).reshape(steps.shape)
    windows = (_best_window(*each, length) for each in zip(middles, steps * (strengths > 0), strengths, strict=True))
    return max(windows, key=lambda each: each.field)


def _at_facets(geometry: GeometryAnalysis, field: Field, rows: Indices) -> tuple[Indices, Floats, Floats, Floats]:
    """Return the facets that count, the one with the highest field first, and their fields, centres and normals.

    A normal points into the facet's own region.
    """
    boundary, mesh = geometry.specimen.boundary_facets, field.mesh
    counted = ~geometry.leads[boundary.nodes[rows, 0]]
    rows = rows[counted] if counted.any() else rows
    cell, facet = element(mesh.cells.shape[1]), element(boundary.nodes.shape[1])
    centres = cell.nodes[FACETS[mesh.dimension + 1][:, : mesh.dimension]].mean(axis=1)[boundary.corners[rows]]
    vectors = _vectors(field, Locations(boundary.cells[rows], centres))
    order = np.argsort(-lengths(vectors))
    nodes = mesh.points[boundary.nodes[rows[order]]]
    centre = np.full((len(rows), facet.dimension), 1 / facet.corners)
    return rows[order], vectors[order], facet.positions(nodes, centre), -facet.normals(nodes, centre)


def _vectors(field: Field, places: Locations) -> Floats:
    """Return fields that have the phasor's length, and the direction that it has at its peak."""
    phasors = field.at(places)[1]
    at_peak = (phasors * np.exp(-0.5j * np.angle((phasors**2).sum(axis=1)))[:, None]).real
    return np.asarray(np.linalg.norm(phasors, axis=1)[:, None] * unit_vectors(at_peak))


def _steered(ahead: Floats, vectors: Floats, normals: Floats) -> Floats:
    """Return the direction of the field along the surface, on the side of `ahead`. Without one it stays `ahead`."""
    along = np.copysign(1, dot(vectors, ahead))[:, None] * unit_vectors(vectors) + 1e-6 * ahead
    return unit_vectors(along - dot(along, normals)[:, None] * normals)


class _Surface:
    """Some boundary facets, and the field just above them."""

    def __init__(self, geometry: GeometryAnalysis, field: Field, rows: Indices) -> None:
        self._field, self._symmetry, boundary = field, geometry.specimen.symmetry, geometry.specimen.boundary_facets
        self._facets = FacetSurface(field.mesh.points, boundary.nodes[rows])
        self._regions = np.unique(boundary.inside[rows])

    def above(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the nearest points that lie `HEIGHT` above the surface, and its normals there."""
        projections = self._facets.nearest(points)
        normals = -self._facets.normals(projections)
        return projections.points + HEIGHT * normals, normals

    def field_at(self, points: Floats) -> Floats:
        """Return the field at some points. It is zero at a point outside the regions above the surface."""
        locator = self._field.system.locator
        found = locator.locate(self._symmetry.confined(points), (8, 48))
        is_above = np.isin(locator.region_of[found.cells], self._regions)
        return np.where(is_above[:, None], _vectors(self._field, found), 0)

    def walk(self, points: Floats, normals: Floats, ahead: Floats, length: float) -> Floats:
        """Return lines [line, point, axis] that follow the field. A line stays where the surface ends."""
        track, step, rows = [points], length / SAMPLES, np.arange(len(points))
        for _ in range(SAMPLES):
            # Beyond a convex edge a lowered point finds the next face, and before a concave one a raised point does.
            aims = np.vstack([points + step * (ahead + rise * normals) for rise in (0.0, -1.5, 1.0)])
            tried, turned = (each.reshape(3, *points.shape) for each in self.above(aims))
            moves = lengths(tried - points)
            # No step leads backwards, or through the solid to its other side.
            moves *= (dot(tried - points, ahead) > -2 * HEIGHT) & (moves < 2 * step) & (dot(turned, normals) > -0.9)
            choice = np.where(moves[0] > step / 2, 0, moves.argmax(axis=0))
            move, turned = tried[choice, rows] - points, turned[choice, rows]
            is_sliding = np.hypot(dot(move, ahead), dot(move, normals)) < SLIDING * lengths(move)
            goes_on = ((moves[choice, rows] > 0) & ~is_sliding)[:, None]
            points, turned = points + move * goes_on, np.where(goes_on, turned, normals)
            # The direction turns as the normal does.
            turn = dot(ahead, turned) / (1 + dot(normals, turned)).clip(min=1e-3)
            ahead = ahead - turn[:, None] * (normals + turned)
            normals, ahead = turned, _steered(ahead, self.field_at(points) if points.shape[1] == 3 else ahead, turned)
            track.append(points)
        return np.stack(track, axis=1)


def _best_window(points: Floats, steps: Floats, strengths: Floats, length: float) -> HighestField:
    """Return the highest mean over any stretch of that length on one line, and the middle of that stretch."""
    along, sums = (np.append(0, np.cumsum(each)) for each in (steps, steps * strengths))
    window = max(min(length, along[-1]), 1e-30)
    starts = np.append(along, along - window).clip(0, max(along[-1] - window, 0))
    means = (np.interp(starts + window, along, sums) - np.interp(starts, along, sums)) / window
    middle = np.searchsorted(along[1:], starts[means.argmax()] + window / 2).clip(max=len(points) - 1)
    return HighestField(float(means.max()), points[middle])
