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
    """Names of faces. The live ones are at 1 V; outer faces that are not listed carry no current."""

    live: tuple[str, ...] = ("live",)
    earthed: tuple[str, ...] = ("ground",)
    floating: tuple[str, ...] = ()
    """Each is one conductor with no net charge."""
    films: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)
    """From where the potential falls as 1/r beyond the open faces."""


class System:
    """One real matrix for each region and film, so that other materials only recombine them."""

    def __init__(self, mesh: TaggedMesh, boundaries: BoundaryConditions, copies: int = 1, order: int = 2) -> None:
        """The whole model is `copies` mirror images of the mesh."""
        self.mesh, self.boundaries, self.copies = mesh, boundaries, copies
        b = boundaries
        if missing := {*b.live, *b.earthed, *b.floating, *b.films, *b.open} - set(mesh.faces):
            raise SolveError(f"The mesh has no face named {', '.join(sorted(missing))}.")
        floating = [mesh.faces[name] for name in b.floating]
        space = partial(Space, mesh.cells, self.nodes_of(b.live), self.nodes_of(b.earthed), floating, order)
        self.space, self.locator = together(space, partial(Locator, mesh))
        self.unknowns = self.space.unknowns
        largest, *others = sorted(mesh.regions, key=lambda name: -len(mesh.regions[name]))

        def the_rest() -> tuple[dict[str, sparse.csr_array], CoarseSpace]:
            terms = {name: self._term(name) for name in (*others, *b.films, *b.open)}
            return terms, CoarseSpace(mesh.points, self.space)

        bulk, rest = together(partial(self._term, largest), the_rest)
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
        return self.space.unturned(self.space.cells)

    def weights(self, materials: Materials) -> dict[str, complex]:
        """The factor of each matrix. An open boundary lies in air, and a film may be absent."""
        if missing := set(self.mesh.regions) - set(materials):
            raise SolveError(f"No material is given for the region {', '.join(sorted(missing))}.")
        given = {**dict.fromkeys(self.boundaries.open, 1.0), **materials}
        return {name: complex(given.get(name, 0.0)) for name in self.terms}

    def products(self, vector: Vector) -> dict[str, Vector]:
        """Each matrix times a vector over the degrees of freedom."""
        return {name: self._product(name, vector) for name in self.terms}

    def rows(self) -> dict[str, Indices]:
        """The degrees of freedom that each matrix touches."""
        return {name: np.flatnonzero(np.diff(half.indptr)) for name, half in self.terms.items()}

    def _product(self, name: str, vector: Vector) -> Vector:
        if np.iscomplexobj(vector):
            # scipy would make a complex copy of the whole matrix.
            return self._product(name, vector.real.copy()) + 1j * self._product(name, vector.imag.copy())
        half = self.terms[name]
        return np.asarray(half @ vector + half.T @ vector)

    def half(self, weights: Mapping[str, complex]) -> sparse.csr_array:
        """H of the matrix H + Hᵀ."""
        real = not any(weight.imag for weight in weights.values())
        # The smallest first, so that the largest is copied once.
        names = sorted((name for name in weights if weights[name]), key=lambda name: self.terms[name].nnz)
        scaled = (_scaled(self.terms[name], weights[name].real if real else weights[name]) for name in names)
        return reduce(operator.add, scaled)

    def residual(self, weights: Mapping[str, complex], potential: Vector) -> Vector:
        """Of all degrees of freedom, though only that of the unknowns should vanish."""
        return -combined(weights, {name: self._product(name, potential) for name, weight in weights.items() if weight})

    def energy(self, potential: Complexes, materials: Materials, known: Mapping[str, float]) -> complex:
        """∫ κ |∇φ|² over the whole model: the admittance of the live electrode over jωε₀, in mm.

        `known` has φ* A φ of any matrices for which that is at hand.
        """
        parts, total = (potential.real.copy(), potential.imag.copy()), 0j
        for name, weight in self.weights(materials).items():
            half = self.terms[name]
            if weight.imag:
                # A conductor is almost at one potential. Rows sum to zero, so differences give its energy
                # without the cancellation in φ·Kφ.
                steps = np.repeat(potential, np.diff(half.indptr)) - potential[half.indices]
                total -= weight * float(half.data @ (steps.real**2 + steps.imag**2))
            elif name in known:
                total += weight * known[name]
            elif weight:
                total += weight * sum(float(2 * x @ (half @ x)) for x in parts if x.any())
        return self.copies * complex(total)

    def fluxes(self, potential: Complexes, materials: Materials) -> dict[str, complex]:
        """The current over jωε₀ [V·mm] that enters the whole model through each electrode and open face."""
        products = self.products(potential)
        nodal = combined(self.weights(materials), products)
        held = (*self.boundaries.live, *self.boundaries.earthed)
        fluxes = {name: nodal[self.space.on(self.nodes_of((name,)))].sum() for name in held}
        fluxes |= {name: -products[name].sum() for name in self.boundaries.open}
        return {name: self.copies * complex(flux) for name, flux in fluxes.items()}


def _scaled(half: sparse.csr_array, weight: complex) -> sparse.csr_array:
    """It shares what it can with the original."""
    return half if weight == 1 else sparse.csr_array((half.data * weight, half.indices, half.indptr), half.shape)


def combined(weights: Mapping[str, complex], parts: Mapping[str, Vector]) -> Vector:
    """The weighted sum of what each region and film contributes."""
    return np.asarray(sum(weights[name] * part for name, part in parts.items()))
