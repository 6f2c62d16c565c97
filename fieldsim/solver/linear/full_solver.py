"""Solves for all unknowns, in real arithmetic where that is exact enough."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from fieldsim.solver.field import Field
from fieldsim.solver.linear.multigrid import Vector
from fieldsim.solver.linear.two_level import TwoLevel
from fieldsim.solver.system import Materials, System

# A solve stops at this estimated error in the potential, at 1 V applied.
TOLERANCE = 5e-7
# Real arithmetic is tried first if every loss is at least this many times every permittivity.
GOOD_CONDUCTOR = 1e3
# A preconditioner is reused while a film's admittivity [mm] changes by less than this, as under dew.
THIN_FILM = 0.1


class FullSolver:
    def __init__(self, system: System) -> None:
        self._system = system
        self._latest: tuple[dict[str, float], TwoLevel] | None = None

    def solve(
        self, weights: Mapping[str, complex], guess: Vector | None = None, tolerance: float = TOLERANCE
    ) -> tuple[Vector, int]:
        """Return the coefficient of every degree of freedom, and the number of iterations."""
        guess, iterations = self._system.space.applied if guess is None else guess, 0
        most = max(weight.real for weight in weights.values())
        if all(not w.imag or abs(w.imag) > GOOD_CONDUCTOR * most for w in weights.values()):
            guess, iterations, exact = self._solve_in_reals(weights, guess.real + guess.imag, tolerance)
            if exact:
                return guess, iterations
        step, more = self._new_solver(weights).solve(self._system.residual(weights, guess), tolerance)
        return guess + step, iterations + more

    def _solve_in_reals(
        self, weights: Mapping[str, complex], guess: Vector, tolerance: float
    ) -> tuple[Vector, int, bool]:
        """Return the solution, the iterations, and whether it is exact enough. It takes a third of a complex solve.

        The potential of (t A + B) φ = 0 is wanted at t = j, where A stores energy and B loses it. While B is the far
        larger, φ is linear in t, so its value and slope at t = 1 give it.
        """
        real, residual = real_stand_ins(weights), self._system.residual
        solver, excess = self._real_solver(real)
        step, iterations = solver.solve(residual(real, guess), tolerance, excess)
        potential = guess + step
        if real == weights:
            return potential, iterations, True
        stored = {name: weight.real for name, weight in weights.items()}
        slope, more = solver.solve(residual(stored, potential), tolerance, excess)
        return potential + (1j - 1) * slope, iterations + more, bool(10 * np.abs(slope).max() ** 2 < tolerance)

    def _real_solver(self, weights: dict[str, float]) -> tuple[TwoLevel, sparse.csr_array | None]:
        """Return a solver, reused if possible, and the half H of what must be added to its matrix."""
        if self._latest:
            change = {name: weights[name] - old for name, old in self._latest[0].items() if weights[name] != old}
            if all(name in self._system.boundaries.films and abs(step) < THIN_FILM for name, step in change.items()):
                return self._latest[1], self._system.half(change) if change else None
        self._latest = weights, self._new_solver(weights)
        return self._latest[1], None

    def release(self) -> None:
        """Free the memory of the kept preconditioner."""
        self._latest = None

    def _new_solver(self, weights: Mapping[str, complex]) -> TwoLevel:
        self.release()
        return TwoLevel(self._system.half(weights), self._system.unknowns, self._system.coarse_space)


def real_stand_ins(weights: Mapping[str, complex]) -> dict[str, float]:
    """Return real weights whose matrix is within a factor of √2 of the complex one, in every direction."""
    return {name: weight.real + abs(weight.imag) for name, weight in weights.items()}


def solve(system: System, materials: Materials) -> Field:
    return Field.of(system, materials, *FullSolver(system).solve(system.weights(materials)))
