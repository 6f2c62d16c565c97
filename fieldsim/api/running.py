"""The `run` function, which takes one case from its file to its voltages. `rating.assessment` does the work."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fieldsim import rating, simulation, training
from fieldsim.api.cases import CaseSource, load_case
from fieldsim.api.result import Result
from fieldsim.progress import Progress, silent
from fieldsim.simulation.problem import problem_of

if TYPE_CHECKING:
    from predictor.model import Model


def run(
    case: CaseSource = "standard",
    changes: Mapping[str, Any] | None = None,
    *,
    model: Model | Path | str | None = None,
    check_mesh: bool = False,
    capacitances: bool = False,
    progress: Progress = silent,
) -> Result:
    """Solve one case and predict its three events, with the shipped model or your own. It writes no file."""
    case = load_case(case, changes)
    problem = problem_of(case)
    # The model is opened first, so that a bad one is refused before any meshing.
    predictor = None if model is None else training.loading.case_model(model, progress)
    problem.arrangement.begin()  # Gmsh meshes while the solver's libraries load.
    found = rating.assessment.assess_until_decided(case, simulation.Evaluator(progress=progress), predictor)
    matrix = simulation.results.conductors.capacitances_pf(found.simulation) if capacitances else None
    if check_mesh:
        progress("solving again on a finer mesh")
    return Result(found, simulation.check_mesh(found.simulation, predictor) if check_mesh else None, matrix)
