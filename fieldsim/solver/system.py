"""The assembled problem of one mesh, ready for any materials."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import sparse

from fieldsim.errors import SolveError
from fieldsim.solver import assembly
from fieldsim.solver.coarse import CoarseSpace
from fieldsim.solver.locate import Locator
from fieldsim.solver.multigrid import Vector
from fieldsim.solver.space import Space
from fieldsim.solver.twolevel import TwoLevel
from geometries.arrays import Complexes, Indices, Mask, marked
from geometries.meshing.mesh import TaggedMesh

# Of the estimated error in the potential, at 1 V applied.
TOLERANCE = 5e-7
# From this ratio of every loss to every permittivity up, real arithmetic is tried first.
GOOD_CONDUCTOR = 1e3

Materials = Mapping[str, complex]
"""The relative admittivity ε_r + σ/(jωε₀) of each region by name, and the same in mm of each film."""


@dataclass(frozen=True)
class Boundaries:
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

    def __init__(self, mesh: TaggedMesh, boundaries: Boundaries, copies: int = 1, order: int = 2) -> None:
        """The whole model is `copies` mirror images of the mesh."""
        self.mesh, self.boundaries, self.copies = mesh, boundaries, copies
        b = boundaries
        if missing := {*b.live, *b.earthed, *b.floating, *b.films, *b.open} - set(mesh.faces):
            raise SolveError(f"The mesh has no face named {', '.join(sorted(missing))}.")
        floating = [mesh.faces[name] for name in b.floating]
        self.space = Space(mesh.cells, self.nodes_of(b.live), self.nodes_of(b.earthed), floating, order)
        self.unknowns = self.space.unknowns
        self.coarse_space = CoarseSpace(mesh.points, self.space)
        self.terms = self._assemble()
        """The half of each matrix, as `assembly` gives it."""

    def nodes_of(self, names: tuple[str, ...]) -> Mask:
        return marked(len(self.mesh.points), *(self.mesh.faces[name] for name in names))

    def _assemble(self) -> dict[str, sparse.csr_array]:
        mesh, space = self.mesh, self.space
        groups = {name: space.cells[rows] for name, rows in mesh.regions.items()}
        groups |= {name: space.ordered(mesh.faces[name]) for name in self.boundaries.films}
        terms = {name: assembly.stiffness(mesh.points, cells, space) for name, cells in groups.items()}
        centre = np.array(self.boundaries.centre[: mesh.dimension])
        for name in self.boundaries.open:
            terms[name] = assembly.open_boundary(mesh.points, space.ordered(mesh.faces[name]), space, centre)
        return terms

    @cached_property
    def cell_dofs(self) -> Indices:
        return self.space.unturned(self.space.cells)

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.mesh)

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
        scaled = (self.terms[name] * (weights[name].real if real else weights[name]) for name in names)
        return reduce(operator.add, scaled)

    def solver(self, weights: Mapping[str, complex]) -> TwoLevel:
        return TwoLevel(self.half(weights), self.unknowns, self.coarse_space)

    def residual(self, weights: Mapping[str, complex], potential: Vector) -> Vector:
        """Of all degrees of freedom, though only that of the unknowns should vanish."""
        return -combined(weights, {name: self._product(name, potential) for name, weight in weights.items() if weight})

    def solve(
        self, weights: Mapping[str, complex], guess: Vector | None = None, tolerance: float = TOLERANCE
    ) -> tuple[Vector, int]:
        """The potential of every degree of freedom, and the iterations that it took."""
        guess, iterations = self.space.applied if guess is None else guess, 0
        most = max(weight.real for weight in weights.values())
        if all(not w.imag or abs(w.imag) > GOOD_CONDUCTOR * most for w in weights.values()):
            guess, iterations, exact = self._solve_in_reals(weights, guess.real + guess.imag, tolerance)
            if exact:
                return guess, iterations
        step, more = self.solver(weights).solve(self.residual(weights, guess), tolerance)
        return guess + step, iterations + more

    def _solve_in_reals(
        self, weights: Mapping[str, complex], guess: Vector, tolerance: float
    ) -> tuple[Vector, int, bool]:
        """In a third of the time, where each material is lossless or a good conductor. Also says if that held.

        The potential of (t A + B) φ = 0 is wanted at t = j, where A stores energy and B loses it. While B is the far
        larger, φ is linear in t, so its value and slope at t = 1 give it.
        """
        real = real_stand_ins(weights)
        solver = self.solver(real)
        step, iterations = solver.solve(self.residual(real, guess), tolerance)
        potential = guess + step
        if real == weights:
            return potential, iterations, True
        stored = {name: weight.real for name, weight in weights.items()}
        slope, more = solver.solve(self.residual(stored, potential), tolerance)
        return potential + (1j - 1) * slope, iterations + more, bool(10 * np.abs(slope).max() ** 2 < tolerance)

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


def real_stand_ins(weights: Mapping[str, complex]) -> dict[str, float]:
    """Their matrix is within a factor of √2 of the complex one, in every direction."""
    return {name: weight.real + abs(weight.imag) for name, weight in weights.items()}


def combined(weights: Mapping[str, complex], parts: Mapping[str, Vector]) -> Vector:
    """The weighted sum of what each region and film contributes."""
    return np.asarray(sum(weights[name] * part for name, part in parts.items()))
