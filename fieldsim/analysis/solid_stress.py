"""The highest field in each solid, as a mean over a stated length. That mean is finite at a sharp edge too."""

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.solver.field import Field
from fieldsim.solver.locate import Locations
from geometries.arrays import Floats, Indices
from geometries.elements import element
from geometries.meshing.mesh import FACETS
from geometries.specimen import ENDS

SAMPLES = 10
FACETS_AT_ONCE = 200


def highest_mean_field(geometry: GeometryAnalysis, field: Field, region: str, length: float) -> float:
    """Return the highest mean field [1/mm] in a region, along lines of `length` [mm] that leave its boundary squarely.

    Only the part of a line that lies in the region counts, so a thin sheet gets the mean over its thickness.
    """
    specimen, skin, number = geometry.specimen, geometry.specimen.skin, geometry.specimen.names.index(region)
    rows = np.flatnonzero(
        (skin.inside == number) & ~specimen.having(skin.face, *ENDS) & ~geometry.leads[skin.nodes[:, 0]]
    )
    dimension, cell = specimen.mesh.dimension, element(specimen.mesh.cells.shape[1])
    centres = cell.nodes[FACETS[dimension + 1][:, :dimension]].mean(axis=1)[skin.corners[rows]]
    at_wall = np.linalg.norm(field.at(Locations(skin.cells[rows], centres))[1], axis=1)
    order, highest = np.argsort(-at_wall), 0.0
    # The field is highest on the boundary, so a facet whose own field is below the best mean cannot improve on it.
    for first in range(0, len(order), FACETS_AT_ONCE):
        some = order[first : first + FACETS_AT_ONCE]
        if at_wall[some[0]] <= highest:
            break
        highest = max(highest, float(_means(geometry, field, rows[some], at_wall[some], length).max()))
    return highest


def _means(geometry: GeometryAnalysis, field: Field, rows: Indices, at_wall: Floats, length: float) -> Floats:
    skin, locator = geometry.specimen.skin, field.system.locator
    facet, nodes = element(skin.nodes.shape[1]), field.mesh.points[skin.nodes[rows]]
    centre = np.full((len(rows), facet.dimension), 1 / facet.corners)
    depths = length * (np.arange(SAMPLES) + 0.5) / SAMPLES
    points = facet.positions(nodes, centre)[:, None] - depths[:, None] * facet.normals(nodes, centre)[:, None]
    found = locator.locate(geometry.specimen.symmetry.confined(points.reshape(-1, nodes.shape[2])), (8, 48))
    inside = np.cumprod(locator.region_of[found.cells].reshape(len(rows), -1) == skin.inside[rows, None], axis=1)
    sums = (np.linalg.norm(field.at(found)[1], axis=1).reshape(inside.shape) * inside).sum(axis=1)
    return np.where(inside[:, 0], sums / inside.sum(axis=1).clip(min=1), at_wall)
