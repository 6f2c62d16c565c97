"""The error of each cell's field, estimated from how much it differs from its neighbours'."""

from dataclasses import dataclass

import numpy as np

from fieldsim.solver.elements.cell_samples import CellSamples, towards_corners
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, lengths
from geometries.elements import element
from geometries.meshing.curving import measures
from geometries.meshing.mesh import EDGES

BLOCK = 1000
# The ratio of the disagreement at a cell's corners to the error within it. Assumed: it only steers the refinement.
CORNER_EXCESS = 2.5
# Divisors of the error that neighbours share, by order. The first holds near a sphere, and the second is assumed.
SHARED_DIVISORS = {2: 8, 3: 24}


@dataclass(frozen=True, eq=False)
class CellErrors:
    """The field [1/mm], its error [1/mm] and the geometry [mm] of each cell."""

    fields: Floats
    """The highest field at the cell's corners. It is never quite zero."""
    errors: Floats
    qualities: Floats
    """The cell's volume over that of a cube with its longest edge."""
    volumes: Floats
    centres: Floats
    sizes: Floats
    """The mean length of the cell's edges."""


def cell_errors(field: Field, fans: Indices) -> CellErrors:
    """Return Zienkiewicz and Zhu's error estimate. The field is averaged over each of the specimen's `fans`."""
    mesh, shape = field.mesh, element(field.mesh.cells.shape[1])
    corners, count = mesh.cells[:, : shape.corners], shape.corners
    order = field.basis.order
    xi, extension = towards_corners(shape.nodes[:count], order)
    blocks = np.array_split(np.arange(len(corners)), 1 + len(corners) // BLOCK)
    # Without several phases, the imaginary part is too small to matter.
    sampled = (CellSamples(mesh, rows, xi).components(field, imaginary=field.has_phases) for rows in blocks)
    strength = np.concatenate([extension @ each for each in sampled], axis=2).T
    volumes = measures(mesh.points, mesh.cells)
    points = mesh.points[corners]
    edges = np.array([lengths(points[:, a] - points[:, b]) for a, b in EDGES[count]])
    # Small, well-shaped cells give the field at a node most exactly.
    qualities = volumes / edges.max(axis=0) ** mesh.dimension
    weights = np.repeat(qualities / edges.max(axis=0) ** 2, count)
    sums = np.column_stack([np.bincount(fans.ravel(), weights * axis.ravel()) for axis in strength.transpose(2, 0, 1)])
    smooth = (sums / np.bincount(fans.ravel(), weights)[:, None])[fans]
    errors = np.sqrt((lengths(strength - smooth) ** 2).mean(axis=1)) / CORNER_EXCESS
    # That misses an error that all neighbours share, which goes with a power of the field's relative drop.
    magnitudes = lengths(smooth)
    highest = magnitudes.max(axis=1) + 1e-300
    errors = np.maximum(errors, highest * (np.ptp(magnitudes, axis=1) / highest) ** order / SHARED_DIVISORS[order])
    centres = points.mean(axis=1)
    volumes *= mesh.breadth(centres[:, 1])
    return CellErrors(highest, errors, qualities, volumes, centres, edges.mean(axis=0))
