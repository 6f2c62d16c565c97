"""The field of any potentials, as a sum of one solution for each phase."""

from collections.abc import Sequence

import numpy as np

from fieldsim.solver.field import Field
from fieldsim.solver.linear.full_solver import FullSolver
from fieldsim.solver.reduction.reduced_solver import ReducedSolver
from fieldsim.solver.system import Materials, System

# Solutions are kept for this many sets of materials: the clean part's, and those with the latest film.
MATERIALS_KEPT = 2


class PhaseSolver:
    """Solves once for each phase at 1 V, and superposes those solutions."""

    def __init__(self, system: System, phases: Sequence[tuple[str, ...]]) -> None:
        """Each phase names the faces that share one potential. All phases share one preconditioner."""
        self.system, self.full, self._phases = system, FullSolver(system), phases
        self._solvers = [ReducedSolver(system, faces, self.full) for faces in phases]
        self._kept: dict[object, dict[tuple[complex, ...], Field]] = {}

    def solve(self, materials: Materials, potentials: tuple[complex, ...]) -> Field:
        """Return the field at these potentials of the phases. A recent request gets the same object again."""
        fields = self._kept.pop(key := tuple(materials.items()), {})
        self._kept = dict(list(self._kept.items())[1 - MATERIALS_KEPT :]) | {key: fields}
        units = list(map(tuple, np.eye(len(potentials), dtype=complex).tolist()))
        for unit, solver, potential in zip(units, self._solvers, potentials, strict=True):
            if potential and unit not in fields:
                fields[unit] = solver.solve(materials)
        if potentials not in fields:
            terms = [(each, fields[unit]) for unit, each in zip(units, potentials, strict=True) if each]
            values = np.sum([each * field.values for each, field in terms], axis=0)
            held = {name: each for faces, each in zip(self._phases, potentials, strict=True) for name in faces}
            iterations = sum(field.iterations for _, field in terms)
            fields[potentials] = Field(self.system, dict(materials), values, iterations, held)
        return fields[potentials]
