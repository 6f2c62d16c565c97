"""Reuses earlier solutions on the same mesh as a reduced basis, and checks each result by its residual."""

from functools import cached_property

import numpy as np

from fieldsim.solver.field import Field
from fieldsim.solver.linear.full_solver import FullSolver, real_stand_ins
from fieldsim.solver.linear.multigrid import Multigrid, Vector
from fieldsim.solver.reduction.reduced_basis import ReducedBasis
from fieldsim.solver.system import Materials, System, combined
from geometries.arrays import Floats

# The estimated error in the potential, at 1 V applied, up to which a reduced solution is accepted.
ACCEPTED_ERROR = 4e-6
# The first solves are always full ones. A single case needs no more, so a reduced basis would not pay off.
FULL_SOLVES_FIRST = 2
# Under a strong film the projection magnifies errors of the basis, so later full solves use this tolerance.
BASIS_TOLERANCE = 1e-7
# The error estimator is rebuilt when an admittivity has changed by more than this factor.
STALE_FACTOR = 4.0


class ReducedSolver:
    """Projects each new problem on the reduced basis, and solves it in full where the error is too large."""

    def __init__(self, system: System, live: tuple[str, ...] = (), full: FullSolver | None = None) -> None:
        """The faces `live` are at 1 V, and all other held ones are earthed. The default is the system's live faces."""
        self.system, self._held = system, dict.fromkeys(live or system.boundaries.live, 1 + 0j)
        self._applied = system.space.on(system.nodes_of(tuple(self._held))).astype(float)
        self.full = full or FullSolver(system)
        self.full_solves = 0
        self._not_in_basis: list[Vector] = []

    @cached_property
    def _basis(self) -> ReducedBasis:
        return ReducedBasis(self.system, self._applied)

    @cached_property
    def _estimator(self) -> "_ErrorEstimator":
        return _ErrorEstimator(self.system)

    def solve(self, materials: Materials) -> Field:
        system, weights, pending = self.system, self.system.weights(materials), self._not_in_basis
        if self.full_solves < FULL_SOLVES_FIRST:
            found, iterations = self.full.solve(weights, pending[-1] if pending else self._applied)
        else:
            while pending:
                self._basis.add(pending.pop(), BASIS_TOLERANCE)
            coefficients = self._basis.solve(weights)
            guess = self._basis.potential(coefficients)
            if self._estimator.error(weights, self._basis.residual(weights, coefficients)) < ACCEPTED_ERROR:
                return Field(system, dict(materials), guess, 0, self._held, self._basis.energies(coefficients))
            found, iterations = self.full.solve(weights, guess, BASIS_TOLERANCE)
        pending.append(found)
        self.full_solves += 1
        return Field(system, dict(materials), found.astype(complex, copy=False), iterations, self._held)


class _ErrorEstimator:
    """Estimates the error in the potential from a residual, using only the diagonal and the first-order functions.

    It must see all rows, because the projection can magnify errors of the basis anywhere.
    """

    def __init__(self, system: System) -> None:
        coarse, own = system.coarse_space, slice(system.coarse_space.corners)
        self._restrict, self._unknowns = coarse.restrict[own], system.unknowns
        self._diagonals = {name: 2 * half.diagonal()[: system.unknowns] for name, half in system.terms.items()}
        self._matrices = {name: coarse.matrix(half @ coarse.prolong)[own, own] for name, half in system.terms.items()}
        self._weights: dict[str, float] = {}

    def error(self, weights: dict[str, complex], residuals: Floats) -> float:
        real = real_stand_ins(weights)
        pairs = ((real[name], old) for name, old in self._weights.items())
        if not self._weights or any(max(pair) > STALE_FACTOR * min(pair) for pair in pairs):
            self._multigrid = Multigrid(sum(real[name] * each for name, each in self._matrices.items()))
            self._diagonal, self._weights = combined(real, self._diagonals), real
        smooth = [self._multigrid.cycle(self._restrict @ residual) for residual in residuals]
        return float(np.abs(smooth).max() + np.abs(residuals[:, : self._unknowns] / self._diagonal).max())
