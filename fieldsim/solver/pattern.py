"""The same few points in each of many cells, where a field is far quicker to read than at scattered ones."""

from functools import cached_property

import numpy as np

from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats, Indices
from geometries.elements import adjugate, element
from geometries.meshing.mesh import TaggedMesh


class Pattern:
    def __init__(self, mesh: TaggedMesh, cells: Indices, xi: Floats) -> None:
        self._mesh, self._cells, self._xi = mesh, cells, xi

    @cached_property
    def _inverse(self) -> Floats:
        """Of the Jacobian [reference axis, axis, point, cell]."""
        cells = self._mesh.cells.take(self._cells, axis=0)
        cofactors, determinant = adjugate(element(cells.shape[1]).jacobians(self._mesh.points, cells, self._xi))
        return cofactors / determinant

    def _parts(self, field: Field) -> Floats:
        """[axis, point, real or imaginary part, cell]"""
        nodal, slopes = field.on_cells(self._cells), -field.basis.gradients(self._xi).transpose(1, 0, 2)
        flat = slopes.reshape(-1, nodal.shape[1]) @ np.vstack([nodal.real, nodal.imag]).T
        return np.asarray(np.einsum("axpc,apic->xpic", self._inverse, flat.reshape(*slopes.shape[:2], 2, -1)))

    def vectors(self, field: Field) -> Complexes:
        """[cell, point, axis]"""
        parts = self._parts(field)
        return np.asarray((parts[:, :, 0] + 1j * parts[:, :, 1]).T)

    def magnitudes(self, field: Field) -> Floats:
        """[cell, point]"""
        parts = self._parts(field)
        return np.asarray(np.sqrt(np.einsum("xpic,xpic->pc", parts, parts)).T)
