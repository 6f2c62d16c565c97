"""The highest field as a mean over a stated length. Such a mean is finite at a sharp edge too. Fields are in 1/mm."""

from typing import NamedTuple

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.nearest import Sheet
from fieldsim.analysis.peaks import far_apart
from fieldsim.solver.field import Field
from fieldsim.solver.locate import Locations
from geometries.arrays import Floats, Indices, dot, lengths, unit_vectors
from geometries.elements import element
from geometries.meshing.mesh import FACETS
from geometries.specimen import ENDS

SAMPLES = 40
FACETS_AT_ONCE = 200
# Along a surface, lines start from so many of the places with the highest field, and run this high [mm] above it.
STARTS, HEIGHT = 60, 0.02


class HighestField(NamedTuple):
    field: float
    place: Floats
    """In the mesh's coordinates."""


def highest_in_region(geometry: GeometryAnalysis, field: Field, region: str, length: float) -> HighestField:
    """Return the highest mean along lines of `length` [mm] that leave a region's boundary squarely."""
    specimen, skin = geometry.specimen, geometry.specimen.skin
    own = (skin.inside == specimen.names.index(region)) & ~specimen.having(skin.face, *ENDS)
    return highest_across(geometry, field, np.flatnonzero(own), length)


def highest_across(geometry: GeometryAnalysis, field: Field, rows: Indices, length: float) -> HighestField:
    """Return the highest mean along lines that leave those boundary facets squarely.

    Only the part of a line that lies in its first region counts, so a thin sheet gets the mean over its thickness.
    """
    rows, vectors, points, normals = _at_facets(geometry, field, rows)
    at_wall, best = lengths(vectors), HighestField(0.0, points[0])
    locator, skin = field.system.locator, geometry.specimen.skin
    # The field changes fastest at the wall, so the samples crowd there.
    ends = length * np.linspace(0, 1, SAMPLES + 1) ** 2
    # The field is highest on the boundary, so a facet whose own field is below the best mean cannot improve on it.
    for some in np.array_split(np.arange(len(rows)), len(rows) // FACETS_AT_ONCE + 1):
        if at_wall[some[0]] <= best.field:
            break
        line = points[some, None] + (ends[1:] + ends[:-1])[:, None] / 2 * normals[some, None]
        found = locator.locate(geometry.specimen.symmetry.confined(line.reshape(-1, points.shape[1])), (8, 48))
        inside = locator.region_of[found.cells].reshape(len(some), -1) == skin.inside[rows[some], None]
        weights = np.cumprod(inside, axis=1) * np.diff(ends)
        sums = (np.linalg.norm(field.at(found)[1], axis=1).reshape(weights.shape) * weights).sum(axis=1)
        means = np.where(inside[:, 0], sums / weights.sum(axis=1).clip(min=1e-30), at_wall[some])
        if means.max() > best.field:
            best = HighestField(float(means.max()), points[some[means.argmax()]])
    return best


def highest_along(geometry: GeometryAnalysis, field: Field, rows: Indices, length: float) -> HighestField:
    """Return the highest mean along lines that run over those boundary facets, in the direction of the field.

    A surface that is shorter than `length` gets the mean over all of it.
    """
    skin = geometry.specimen.skin
    surface = Sheet(field.mesh.points, skin.nodes[rows])
    rows, vectors, points, normals = _at_facets(geometry, field, rows)
    starts = far_apart(points, np.full(len(points), length / 4), STARTS)
    points, normals, vectors = points[starts], normals[starts], vectors[starts]
    ahead = _tangential(vectors, normals)
    ahead = _tangential(ahead + 1e-9 * lengths(vectors)[:, None] * np.linalg.svd(normals[:, None])[2][:, 1], normals)
    back, forth = (_walk(surface, points, normals, side * ahead, length) for side in (-1, 1))
    lines = np.concatenate([back[:, :0:-1], forth], axis=1)
    middles, steps = (lines[:, 1:] + lines[:, :-1]) / 2, lengths(np.diff(lines, axis=1))
    # A chord of a convex surface dips into it, so each sample is lifted again.
    samples = _above(surface, middles.reshape(-1, points.shape[1]))[0]
    found = field.system.locator.locate(geometry.specimen.symmetry.confined(samples), (8, 48))
    is_valid = np.isin(field.system.locator.region_of[found.cells], skin.inside[rows])
    steps *= is_valid.reshape(steps.shape)
    strengths = np.where(is_valid, np.linalg.norm(field.at(found)[1], axis=1), 0.0).reshape(steps.shape)
    windows = (_best_window(*each, length) for each in zip(middles, steps, strengths, strict=True))
    return max(windows, key=lambda each: each.field)


def _at_facets(geometry: GeometryAnalysis, field: Field, rows: Indices) -> tuple[Indices, Floats, Floats, Floats]:
    """Return the facets that count, the one with the highest field first, and their fields, centres and normals.

    A normal points into the facet's own region. A field has the phasor's length, and its direction at its peak.
    """
    skin, mesh = geometry.specimen.skin, field.mesh
    counted = ~geometry.leads[skin.nodes[rows, 0]]
    rows = rows[counted] if counted.any() else rows
    cell, facet = element(mesh.cells.shape[1]), element(skin.nodes.shape[1])
    centres = cell.nodes[FACETS[mesh.dimension + 1][:, : mesh.dimension]].mean(axis=1)[skin.corners[rows]]
    phasors = field.at(Locations(skin.cells[rows], centres))[1]
    strengths = np.linalg.norm(phasors, axis=1)
    at_peak = (phasors * np.exp(-0.5j * np.angle((phasors**2).sum(axis=1)))[:, None]).real
    order = np.argsort(-strengths)
    nodes, centre = mesh.points[skin.nodes[rows[order]]], np.full((len(rows), facet.dimension), 1 / facet.corners)
    vectors = (strengths[:, None] * unit_vectors(at_peak))[order]
    return rows[order], vectors, facet.positions(nodes, centre), -facet.normals(nodes, centre)


def _tangential(vectors: Floats, normals: Floats) -> Floats:
    return np.asarray(vectors - dot(vectors, normals)[:, None] * normals)


def _above(surface: Sheet, points: Floats) -> tuple[Floats, Floats]:
    """Return the nearest points that lie `HEIGHT` above the surface, and its normals there."""
    feet = surface.nearest(points)
    normals = -surface.normals(feet)
    return feet.points + HEIGHT * normals, normals


def _walk(surface: Sheet, points: Floats, normals: Floats, ahead: Floats, length: float) -> Floats:
    """Return geodesics [line, point, axis]. A line stays where the surface ends."""
    track, step, ahead = [points + HEIGHT * normals], length / SAMPLES, unit_vectors(ahead)
    for _ in range(SAMPLES):
        # Beyond a convex edge the lowered point finds the next face, and before a concave one the raised point does.
        tries = [_above(surface, track[-1] + step * (ahead + lift * normals)) for lift in (0.0, -1.5, 1.0)]
        moves = np.array(
            [lengths(each - track[-1]) * (dot(each - track[-1], ahead) > -2 * HEIGHT) for each, _ in tries]
        )
        choice = np.where(moves[0] > step / 2, 0, moves.argmax(axis=0))
        here, turned = (np.array(each)[choice, np.arange(len(choice))] for each in zip(*tries, strict=True))
        # The direction turns as the normal does.
        ahead = ahead - (dot(ahead, turned) / (1 + dot(normals, turned)).clip(min=1e-3))[:, None] * (normals + turned)
        normals, ahead = turned, unit_vectors(_tangential(ahead, turned))
        track.append(here)
    return np.stack(track, axis=1)


def _best_window(points: Floats, steps: Floats, strengths: Floats, length: float) -> HighestField:
    along, sums = (np.append(0, np.cumsum(each)) for each in (steps, steps * strengths))
    span = max(min(length, along[-1]), 1e-30)
    starts = np.append(along, along - span).clip(0, max(along[-1] - span, 0))
    means = (np.interp(starts + span, along, sums) - np.interp(starts, along, sums)) / span
    middle = np.searchsorted(along[1:], starts[means.argmax()] + span / 2).clip(max=len(points) - 1)
    return HighestField(float(means.max()), points[middle])
