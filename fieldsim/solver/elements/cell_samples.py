"""Evaluating a field at the same reference points in many cells, which is far quicker than at scattered points."""

from functools import cached_property

import numpy as np

from fieldsim.solver.field import Field
from fieldsim.solver.linear.multigrid import Vector
from geometries.arrays import Complexes, Floats, Indices, lengths
from geometries.elements import adjugate, element
from geometries.meshing.mesh import TaggedMesh


class CellSamples:
    """The reference points ξ in each of some cells. Fields are in 1/mm."""

    def __init__(self, mesh: TaggedMesh, cells: Indices, xi: Floats) -> None:
        self._mesh, self._cells, self._xi = mesh, cells, xi

    @cached_property
    def _inverse(self) -> Floats:
        """The inverse Jacobian [reference axis, axis, point, cell]."""
        cells = self._mesh.cells.take(self._cells, axis=0)
        cofactors, determinant = adjugate(element(cells.shape[1]).jacobians(self._mesh.points, cells, self._xi))
        return cofactors / determinant

    def vectors(self, field: Field) -> Complexes:
        """Return the field's phasors [cell, point, axis]."""
        return np.asarray(self._negative_gradients(field, field.values).T, complex)

    def components(self, field: Field, imaginary: bool = True) -> Floats:
        """Return the field in real numbers [component, point, cell]: its real parts, and then any imaginary ones."""
        wanted = field.real_and_imaginary if imaginary else field.real_and_imaginary[:1]
        return np.vstack([self._negative_gradients(field, values) for values in wanted])

    def magnitudes(self, field: Field) -> Floats:
        """Return the field's magnitude [cell, point]."""
        return lengths(self.components(field).T)

    def _negative_gradients(self, field: Field, values: Vector) -> Vector:
        nodal = values.take(field.system.cell_dofs.take(self._cells, axis=0))
        slopes = -field.basis.gradients(self._xi).transpose(1, 0, 2) @ nodal.T
        return np.asarray(np.einsum("axpc,apc->xpc", self._inverse, slopes))


def towards_corners(corners: Floats, order: int) -> tuple[Floats, Floats]:
    """Return points in a simplex, and the matrix [corner, point] that extrapolates a field from them to its corners.

    A curved cell can be nearly flat at a corner, where its gradient is then useless. In a straight cell this is exact.
    """
    centre, unit = corners.mean(axis=0), np.eye(len(corners))
    if order == 2:
        return (corners + centre) / 2, 2 * unit - 1 / len(corners)
    # Fit a parabola through the centre and the points at one and two thirds of the distance to the corner.
    points = np.vstack([centre, (2 * centre + corners) / 3, (centre + 2 * corners) / 3])
    return points, np.hstack([np.ones((len(corners), 1)), -3 * unit, 3 * unit])
