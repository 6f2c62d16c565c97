"""Solves on one mesh that learn from each other: a reduced model, checked by its residual."""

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
# One case has at most so many fields, and for those a span is not worth its making.
SERIES_FROM = 2
# Under a strong film the projection magnifies the errors of its span, so a series needs closer solutions.
SERIES_TOLERANCE = 1e-7
# A coarse solver judges errors only for admittivities within this factor of its own.
STALE_FACTOR = 4.0


class ReducedSolver:
    """Projects each new problem on the span of the earlier solutions, and solves in full where that fails."""

    def __init__(self, system: System, live: tuple[str, ...] = (), full: FullSolver | None = None) -> None:
        """The faces `live` are at 1 V, and all other held ones are earthed. By default the system says which."""
        self.system, self._held = system, dict.fromkeys(live or system.boundaries.live, 1 + 0j)
        self._applied = system.space.on(system.nodes_of(tuple(self._held))).astype(float)
        self.full_solves, self.full = 0, full or FullSolver(system)
        self._unlearned: list[Vector] = []

    @cached_property
    def _span(self) -> ReducedBasis:
        return ReducedBasis(self.system, self._applied)

    @cached_property
    def _judge(self) -> "_Judge":
        return _Judge(self.system)

    def solve(self, materials: Materials) -> Field:
        system, weights = self.system, self.system.weights(materials)
        if self.full_solves < SERIES_FROM:
            found, iterations = self.full.solve(weights, self._unlearned[-1] if self._unlearned else self._applied)
        else:
            while self._unlearned:
                self._span.learn(self._unlearned.pop(), SERIES_TOLERANCE)
            shares = self._span.shares(weights)
            guess = self._span.potential(shares)
            if self._judge.error(weights, self._span.residual(weights, shares)) < ACCEPTED_ERROR:
                return Field(system, dict(materials), guess, 0, self._span.energies(shares), self._held)
            found, iterations = self.full.solve(weights, guess, SERIES_TOLERANCE)
        self._unlearned.append(found)
        self.full_solves += 1
        return Field(system, dict(materials), found.astype(complex, copy=False), iterations, {}, self._held)


class _Judge:
    """Estimates the error that leaves a residual, from the diagonal and the first order alone.

    It must see all rows: the projection can magnify the errors of its span anywhere.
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
