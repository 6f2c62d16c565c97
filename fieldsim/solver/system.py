"""The assembled problem of one mesh, ready for any materials."""

import operator
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
from scipy import sparse

from fieldsim.errors import SolveError
from fieldsim.solver.elements import assembly
from fieldsim.solver.elements.locate import Locator
from fieldsim.solver.elements.space import Space
from fieldsim.solver.linear.coarse import CoarseSpace
from fieldsim.solver.linear.multigrid import Vector
from fieldsim.solver.linear.threads import together
from geometries.arrays import Complexes, Indices, Mask, marked
from geometries.meshing.mesh import TaggedMesh

Materials = Mapping[str, complex]
"""The relative admittivity ε_r + σ/(jωε₀) of each region by name, and the same in mm of each film."""


@dataclass(frozen=True)
class BoundaryConditions:
    """The names of the faces of each kind. Live ones are at 1 V, and unlisted outer faces carry no current."""

    live: tuple[str, ...] = ("live",)
    earthed: tuple[str, ...] = ("ground",)
    floating: tuple[str, ...] = ()
    """Each of these is one conductor with no net charge."""
    films: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The point from which the potential falls as 1/r beyond the open faces."""


class System:
    """One real matrix for each region and film, so that other materials only recombine them."""

    def __init__(self, mesh: TaggedMesh, boundaries: BoundaryConditions, copies: int = 1, order: int = 2) -> None:
        """The whole model is `copies` mirror images of the mesh."""
        self.mesh, self.boundaries, self.copies = mesh, boundaries, copies
        named = {*boundaries.live, *boundaries.earthed, *boundaries.floating, *boundaries.films, *boundaries.open}
        if missing := named - set(mesh.faces):
            raise SolveError(f"The mesh has no face named {', '.join(sorted(missing))}.")
        live, earthed = self.nodes_of(boundaries.live), self.nodes_of(boundaries.earthed)
        space = partial(Space, mesh.cells, live, earthed, [mesh.faces[name] for name in boundaries.floating], order)
        self.space, self.locator = together(space, partial(Locator, mesh))
        self.unknowns = self.space.unknowns
        largest, *others = sorted(mesh.regions, key=lambda name: -len(mesh.regions[name]))

        def other_terms() -> tuple[dict[str, sparse.csr_array], CoarseSpace]:
            terms = {name: self._term(name) for name in (*others, *boundaries.films, *boundaries.open)}
            return terms, CoarseSpace(mesh.points, self.space)

        bulk, rest = together(partial(self._term, largest), other_terms)
        terms, self.coarse_space = rest
        self.terms = {largest: bulk, **terms}
        """The half of each matrix, as `assembly` gives it."""

    def with_films(self, films: Mapping[str, Indices]) -> "System":
        """Return the same system with more films, on any facets of the mesh."""
        wider, mesh = copy(self), self.mesh
        wider.boundaries = replace(self.boundaries, films=(*self.boundaries.films, *films))
        added = {name: assembly.stiffness(mesh, self.space.ordered(each), self.space) for name, each in films.items()}
        wider.terms = self.terms | added
        return wider

    def nodes_of(self, names: tuple[str, ...]) -> Mask:
        return marked(len(self.mesh.points), *(self.mesh.faces[name] for name in names))

    def _term(self, name: str) -> sparse.csr_array:
        mesh, space = self.mesh, self.space
        simplices = space.cells[mesh.regions[name]] if name in mesh.regions else space.ordered(mesh.faces[name])
        if name in self.boundaries.open:
            centre = np.array(self.boundaries.centre[: mesh.dimension])
            return assembly.open_boundary(mesh, simplices, space, centre)
        return assembly.stiffness(mesh, simplices, space)

    @cached_property
    def cell_dofs(self) -> Indices:
        return self.space.in_mesh_order(self.space.cells)

    def weights(self, materials: Materials) -> dict[str, complex]:
        """Return the factor on each matrix. An open boundary lies in air, and a film that is not given gets 0."""
        if missing := set(self.mesh.regions) - set(materials):
            raise SolveError(f"No material is given for the region {', '.join(sorted(missing))}.")
        given = {**dict.fromkeys(self.boundaries.open, 1.0), **materials}
        return {name: complex(given.get(name, 0.0)) for name in self.terms}

    def products(self, vector: Vector) -> dict[str, Vector]:
        """Return each matrix times a vector over the degrees of freedom."""
        return {name: self._product(name, vector) for name in self.terms}

    def _product(self, name: str, vector: Vector) -> Vector:
        if np.iscomplexobj(vector):
            # scipy would make a complex copy of the whole matrix.
            return self._product(name, vector.real.copy()) + 1j * self._product(name, vector.imag.copy())
        half = self.terms[name]
        return np.asarray(half @ vector + half.T @ vector)

    def half(self, weights: Mapping[str, complex]) -> sparse.csr_array:
        """Return the half H of the weighted sum of the matrices, which is H + Hᵀ."""
        real = not any(weight.imag for weight in weights.values())
        # The smallest are added first, so that the largest is copied only once.
        names = sorted((name for name in weights if weights[name]), key=lambda name: self.terms[name].nnz)
        scaled = (_scaled(self.terms[name], weights[name].real if real else weights[name]) for name in names)
        return reduce(operator.add, scaled)

    def residual(self, weights: Mapping[str, complex], potential: Vector) -> Vector:
        """Return the residual at all degrees of freedom. In a solution it vanishes only at the unknown ones."""
        return -combined(weights, {name: self._product(name, potential) for name, weight in weights.items() if weight})

    def fluxes(self, potential: Complexes, materials: Materials) -> dict[str, complex]:
        """Return the current over jωε₀ [V·mm] that enters the whole model through each electrode and open face."""
        products = self.products(potential)
        nodal = combined(self.weights(materials), products)
        held = (*self.boundaries.live, *self.boundaries.earthed)
        fluxes = {name: nodal[self.space.on(self.nodes_of((name,)))].sum() for name in held}
        fluxes |= {name: -products[name].sum() for name in self.boundaries.open}
        return {name: self.copies * complex(flux) for name, flux in fluxes.items()}


def _scaled(half: sparse.csr_array, weight: complex) -> sparse.csr_array:
    """Return the matrix times a weight, without copying its indices."""
    return half if weight == 1 else sparse.csr_array((half.data * weight, half.indices, half.indptr), half.shape)


def combined(weights: Mapping[str, complex], parts: Mapping[str, Vector]) -> Vector:
    """Return the weighted sum of what each region and film contributes."""
    return np.asarray(sum(weights[name] * part for name, part in parts.items()))
