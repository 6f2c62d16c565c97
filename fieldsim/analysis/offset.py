"""A path that follows a surface at a fixed height above it."""

import numpy as np

from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.paths import Polyline
from fieldsim.solver.elements.locate import Locator
from geometries.arrays import Floats, Mask, lengths, runs, unit_vectors
from geometries.specimen import FLUIDS, Specimen

# The offset path keeps its height to within this share.
SLACK = 0.01


def offset_path(path: Polyline, specimen: Specimen, solids: FacetSurface, locator: Locator) -> Polyline | None:
    """Return the path offset by the specimen's `path_height`, or None where a crevice leaves no room for it.

    It rounds convex edges, cuts across concave ones, and ends where it meets a conductor.
    """

    def in_the_open(points: Floats) -> Mask:
        found = locator.locate(points)
        return specimen.has_role(locator.region_of[found.cells], *FLUIDS) & found.strictly_inside

    legs, height = [], specimen.path_height
    for leg in path.legs():
        if len(points := _offset(leg, height, specimen, solids)) < 2:
            continue
        for first, stop in runs(in_the_open(points)):
            ends, beyond = points[[first, stop - 1]], points[[max(first - 1, 0), min(stop, len(points) - 1)]]
            while lengths(ends - beyond).max() > SLACK * height:
                middles = (ends + beyond) / 2
                reached = in_the_open(middles)[:, None]
                ends, beyond = np.where(reached, middles, ends), np.where(reached, beyond, middles)
            legs.append(np.vstack([ends[0], points[first:stop], ends[1]]))
    offset = Polyline.joining(legs) if legs else None
    return offset if offset and offset.length else None


def _offset(leg: Floats, height: float, specimen: Specimen, solids: FacetSurface) -> Floats:
    path = Polyline.through(leg)
    leg = path.at(np.union1d(path.distances, np.linspace(0, path.length, 17)))
    leg = leg[np.append(True, lengths(np.diff(leg, axis=0)) > 1e-9 * path.length)]
    # A step's normal is that of its middle, since at its ends two facets meet.
    normals = solids.normals(solids.nearest((leg[1:] + leg[:-1]) / 2))
    points = (np.stack([leg[:-1], leg[1:]], axis=1) + height * normals[:, None]).reshape(-1, leg.shape[1])
    points = _pushed(points, height, specimen, solids)
    for _ in range(5):
        middles = (points[1:] + points[:-1]) / 2
        if not (len(middles) and len(low := np.flatnonzero(solids.heights(middles) < (1 - SLACK) * height))):
            break
        points = np.insert(points, low + 1, middles[low], axis=0)
        points = _pushed(points, height, specimen, solids)
    return points.compress(lengths(np.diff(points, axis=0, prepend=np.inf)) > SLACK * height, axis=0)


def _pushed(points: Floats, height: float, specimen: Specimen, solids: FacetSurface) -> Floats:
    """Move points that are too low away from the nearest solid, and drop those in a crevice with no room."""
    points, low = points.copy(), np.arange(len(points))
    for _ in range(12):
        projections = solids.nearest(points[low])
        normals, away = solids.normals(projections), unit_vectors(points[low] - projections.points)
        outside = (np.einsum("px,px->p", away, normals) > 0) & (projections.distances > SLACK * height)
        moves = ~outside | (projections.distances < (1 - SLACK) * height)
        low, raised = low[moves], (projections.points + height * np.where(outside[:, None], away, normals))[moves]
        if not len(low):
            break
        points[low] = raised
    return specimen.symmetry.confined(np.delete(points, low, axis=0))
