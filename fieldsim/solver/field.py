"""A solved potential: its value and field anywhere, and what the live terminal sees."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fieldsim.solver.elements.basis import Basis, basis
from fieldsim.solver.elements.locate import Locations
from fieldsim.solver.linear.multigrid import Vector
from fieldsim.solver.system import Materials, System
from geometries.arrays import Complexes, Floats, Indices, lengths
from geometries.elements import adjugate, element
from geometries.meshing.mesh import TaggedMesh


@dataclass(frozen=True, eq=False)
class Field:
    """A solution, as phasors for 1 V of the source. The electric field is therefore in 1/mm."""

    system: System
    materials: dict[str, complex]
    values: Complexes
    """The coefficient of each degree of freedom."""
    iterations: int
    held: Mapping[str, complex]
    """The potential of each face that is held at one. Held faces that are not listed are earthed."""
    energies: Mapping[str, float] | None = None
    """φ* A φ of each of the system's matrices, if the reduced basis gave them at no cost."""

    @classmethod
    def of(cls, system: System, materials: Materials, values: Vector, iterations: int) -> "Field":
        """Return the field that has all live faces at 1 V."""
        held = dict.fromkeys(system.boundaries.live, 1 + 0j)
        return cls(system, dict(materials), values.astype(complex, copy=False), iterations, held)

    @property
    def has_phases(self) -> bool:
        """Whether its conductors reach their peaks at different times."""
        return any(each.imag for each in self.held.values())

    def potential_of(self, face: str) -> complex:
        """Return the potential of a conductor's face."""
        if face not in self.system.boundaries.floating:
            return self.held.get(face, 0j)
        return complex(self.values[self.system.space.ordered(self.mesh.faces[face][:1]).dofs[0, 0]])

    @property
    def mesh(self) -> TaggedMesh:
        return self.system.mesh

    @property
    def basis(self) -> Basis:
        return basis(self.mesh.dimension, self.system.space.order)

    @cached_property
    def real_and_imaginary(self) -> list[Floats]:
        """The real part of `values`, and their imaginary part unless it is zero. Real arithmetic is faster."""
        return [self.values.real.copy(), self.values.imag.copy()][: 1 + bool(self.values.imag.any())]

    def on_cells(self, cells: Indices) -> Complexes:
        """Return the coefficients [cell, node of the basis] on some cells."""
        return self.values.take(self.system.cell_dofs.take(cells, axis=0))

    @cached_property
    def potential(self) -> Complexes:
        """The potential at each node of the mesh."""
        cells, potential = self.mesh.cells, np.empty(len(self.mesh.points), complex)
        potential[cells] = self.values[self.system.cell_dofs] @ self.basis.values(element(cells.shape[1]).nodes).T
        # A conductor has one potential, without the sum's rounding errors.
        faces = self.system.boundaries
        for name in (*faces.live, *faces.earthed, *faces.floating):
            potential[self.mesh.faces[name]] = self.potential_of(name)
        return potential

    def potential_at(self, places: Locations) -> Complexes:
        """Return the potential at some points. It is meaningless outside the mesh."""
        return self._read(places, _values)[:, 0]

    def at(self, places: Locations) -> tuple[Complexes, Complexes]:
        """Return the potential [point] and the field [point, axis]. Both are meaningless outside the mesh."""
        found = self._read(places, _values_and_fields)
        return found[:, 0], found[:, 1:]

    def magnitude_at(self, places: Locations) -> Floats:
        """Return the field's magnitude [1/mm] at some points."""
        return lengths(self.at(places)[1].view(float))

    def _read(self, places: Locations, table: Callable[[TaggedMesh, Basis, Locations], Floats]) -> Complexes:
        if (key := (table, self.basis)) not in places.tabulated:
            places.tabulated[key] = table(self.mesh, self.basis, places)
        nodal = self.on_cells(places.cells)
        return np.asarray(places.tabulated[key] @ nodal.view(float).reshape(*nodal.shape, 2)).view(complex)[:, :, 0]

    def admittance(self) -> complex:
        """Return the admittance that the source sees, over jωε₀ [mm]. That is ∫ κ |∇φ|² over the whole model.

        It comes from stored and lost energy, since a sum of currents would bury the smaller in the larger.
        """
        total = 0j
        for name, weight in self.system.weights(self.materials).items():
            half = self.system.terms[name]
            if weight.imag:
                # A conductor is almost at one potential. Rows sum to zero, so differences give its energy
                # without the cancellation in φ·Kφ.
                steps = (np.repeat(x, np.diff(half.indptr)) - x.take(half.indices) for x in self.real_and_imaginary)
                total -= weight * sum(float(half.data @ step**2) for step in steps)
            elif self.energies:
                total += weight * self.energies[name]
            elif weight:
                total += weight * sum(float(2 * x @ (half @ x)) for x in self.real_and_imaginary)
        return self.system.copies * complex(total)


def _values(mesh: TaggedMesh, functions: Basis, places: Locations) -> Floats:
    return functions.values(places.xi)[:, None]


def _values_and_fields(mesh: TaggedMesh, functions: Basis, places: Locations) -> Floats:
    """Return the shape functions and their negative gradients [point, 1 + axis, node]."""
    cells = mesh.cells.take(places.cells, axis=0)
    jacobian = element(cells.shape[1]).gradients(places.xi) @ mesh.points.take(cells, axis=0)
    cofactors, determinant = adjugate(jacobian.transpose(2, 1, 0))
    fields = np.ascontiguousarray((cofactors / -determinant).T) @ functions.gradients(places.xi)
    return np.concatenate([_values(mesh, functions, places), fields], axis=1)
