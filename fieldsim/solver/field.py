"""A solved potential: its value and field anywhere, and what the live terminal sees."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fieldsim.solver.elements.basis import Basis, basis
from fieldsim.solver.elements.locate import Locations
from fieldsim.solver.linear.multigrid import Vector
from fieldsim.solver.system import Materials, System
from geometries.arrays import Complexes, Floats, Indices
from geometries.elements import adjugate, element
from geometries.meshing.mesh import TaggedMesh


@dataclass(frozen=True, eq=False)
class Field:
    """Phasors for 1 V of the source, so the field is in 1/mm."""

    system: System
    materials: dict[str, complex]
    values: Complexes
    """Of the degrees of freedom."""
    iterations: int
    energies: Mapping[str, float]
    """φ* A φ of each of the system's matrices, if that came with the solution."""
    held: Mapping[str, complex]
    """The potential of each held face. Those that it lacks are earthed."""

    @classmethod
    def of(cls, system: System, materials: Materials, values: Vector, iterations: int) -> "Field":
        """Return the field that has all live faces at 1 V."""
        held = dict.fromkeys(system.boundaries.live, 1 + 0j)
        return cls(system, dict(materials), values.astype(complex, copy=False), iterations, {}, held)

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

    def on_cells(self, cells: Indices) -> Complexes:
        """[cell, node of the basis]"""
        return self.values.take(self.system.cell_dofs.take(cells, axis=0))

    @cached_property
    def potential(self) -> Complexes:
        """At the mesh's nodes."""
        cells, potential = self.mesh.cells, np.empty(len(self.mesh.points), complex)
        potential[cells] = self.values[self.system.cell_dofs] @ self.basis.values(element(cells.shape[1]).nodes).T
        # A conductor has one potential, without the sum's rounding errors.
        b = self.system.boundaries
        for name in (*b.live, *b.earthed, *b.floating):
            potential[self.mesh.faces[name]] = self.potential_of(name)
        return potential

    def potential_at(self, places: Locations) -> Complexes:
        """Meaningless outside the mesh."""
        return self._read(places, _values)[:, 0]

    def at(self, places: Locations) -> tuple[Complexes, Complexes]:
        """Potential [point] and field [point, axis]. Both are meaningless outside the mesh."""
        found = self._read(places, _values_and_fields)
        return found[:, 0], found[:, 1:]

    def _read(self, places: Locations, table: Callable[[TaggedMesh, Basis, Locations], Floats]) -> Complexes:
        if (key := (table, self.basis)) not in places.tabulated:
            places.tabulated[key] = table(self.mesh, self.basis, places)
        nodal = self.on_cells(places.cells)
        return np.asarray(places.tabulated[key] @ nodal.view(float).reshape(*nodal.shape, 2)).view(complex)[:, :, 0]

    def admittance(self) -> complex:
        """As the source sees it, over jωε₀, in mm.

        It comes from stored and lost energy, since a sum of currents would bury the smaller in the larger.
        """
        return self.system.energy(self.values, self.materials, self.energies)


def _values(mesh: TaggedMesh, functions: Basis, places: Locations) -> Floats:
    return functions.values(places.xi)[:, None]


def _values_and_fields(mesh: TaggedMesh, functions: Basis, places: Locations) -> Floats:
    """[point, 1 + axis, node]"""
    cells = mesh.cells.take(places.cells, axis=0)
    jacobian = element(cells.shape[1]).gradients(places.xi) @ mesh.points.take(cells, axis=0)
    cofactors, determinant = adjugate(jacobian.transpose(2, 1, 0))
    fields = np.ascontiguousarray((cofactors / -determinant).T) @ functions.gradients(places.xi)
    return np.concatenate([_values(mesh, functions, places), fields], axis=1)
