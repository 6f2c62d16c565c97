"""How far each cell's field is from the truth, judged by how far it is from its neighbours'."""

from dataclasses import dataclass

import numpy as np

from fieldsim.solver.elements.cell_samples import CellSamples, towards_corners
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, lengths
from geometries.elements import element
from geometries.meshing.curving import measures
from geometries.meshing.mesh import EDGES

BLOCK = 1000
# The disagreement at a cell's corners over the error within it. Assumed: it only steers the refinement.
CORNER_EXCESS = 2.5
# By order. The first holds near a sphere, and the second is assumed.
SHARED_DIVISORS = {2: 8, 3: 24}


@dataclass(frozen=True, eq=False)
class CellErrors:
    """For each cell, in 1/mm and mm."""

    fields: Floats
    """The highest at its corners. It is never quite zero."""
    errors: Floats
    qualities: Floats
    """Its volume over that of a cube with its longest edge."""
    volumes: Floats
    centres: Floats
    sizes: Floats
    """The mean length of its edges."""


def cell_errors(field: Field, fans: Indices) -> CellErrors:
    """Zienkiewicz and Zhu's estimate. The field is averaged over each of the specimen's `fans`."""
    mesh, shape = field.mesh, element(field.mesh.cells.shape[1])
    corners, count = mesh.cells[:, : shape.corners], shape.corners
    order = field.basis.order
    xi, extension = towards_corners(shape.nodes[:count], order)
    blocks = np.array_split(np.arange(len(corners)), 1 + len(corners) // BLOCK)
    strength = np.vstack([extension @ _vectors(CellSamples(mesh, rows, xi), field) for rows in blocks])
    volumes = measures(mesh.points, mesh.cells)
    points = mesh.points[corners]
    edges = np.array([lengths(points[:, a] - points[:, b]) for a, b in EDGES[count]])
    # Small, well-shaped cells know the field at a node best.
    qualities = volumes / edges.max(axis=0) ** mesh.dimension
    weights = np.repeat(qualities / edges.max(axis=0) ** 2, count)
    sums = np.column_stack([np.bincount(fans.ravel(), weights * axis.ravel()) for axis in strength.transpose(2, 0, 1)])
    smooth = (sums / np.bincount(fans.ravel(), weights)[:, None])[fans]
    errors = np.sqrt((lengths(strength - smooth) ** 2).mean(axis=1)) / CORNER_EXCESS
    # An error that all neighbours share hides from that. It goes with a power of the relative drop.
    magnitudes = lengths(smooth)
    highest = magnitudes.max(axis=1) + 1e-300
    errors = np.maximum(errors, highest * (np.ptp(magnitudes, axis=1) / highest) ** order / SHARED_DIVISORS[order])
    centres = points.mean(axis=1)
    volumes *= mesh.breadth(centres[:, 1])
    return CellErrors(highest, errors, qualities, volumes, centres, edges.mean(axis=0))


def _vectors(pattern: CellSamples, field: Field) -> Floats:
    """Between phases, the imaginary parts stand beside the real ones. A single phase without films has none."""
    return np.ascontiguousarray(pattern.vectors(field)).view(float) if field.has_phases else pattern.real_vectors(field)
