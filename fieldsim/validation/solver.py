"""The solver against exact solutions, and the checks that every solved case must pass."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from fieldsim.analysis.paths import Polyline
from fieldsim.analysis.profile import PathSampler
from fieldsim.case.parse import build_case
from fieldsim.case.source import read_document, shipped_cases
from fieldsim.physics.constants import VACUUM_PERMITTIVITY
from fieldsim.progress import Progress
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import problem_of
from fieldsim.simulation.record import Simulation
from fieldsim.solver.linear.full_solver import solve
from fieldsim.solver.system import System
from fieldsim.validation.exact import PROBLEMS, ExactProblem
from fieldsim.validation.findings import Findings, StudyTable
from geometries.arrangement import mesh_scene
from geometries.arrays import lengths
from geometries.slab.arrangement import Slab
from geometries.specimen import Role
from geometries.symmetry import Symmetry

LADDER = (4.0, 2.8, 2.0, 1.4)
MAIN_FEATURES = ("Emax", "Eave", "Estd", "Ss")


def errors(problem: ExactProblem, coarseness: float, order: int) -> dict[str, float]:
    """Return the errors in % and degrees. One is NaN where the problem has no exact value."""
    system = System(mesh_scene(problem.scene.scaled(coarseness)), problem.boundaries, problem.copies, order)
    field = solve(system, problem.materials)
    span = Polyline.through(np.outer(problem.span, np.eye(system.mesh.dimension)[0]))
    profile = PathSampler(system.locator, span, Symmetry()).profile(field)
    x, solved = profile.points_mm[:, 0], profile.field_kv_cm[:, 0] / 10
    exact = problem.field_x(x)
    # Within a hair of an interface, the meshed and the true surface disagree about the side.
    jumps = x[:-1][profile.regions[1:] != profile.regions[:-1]]
    clear = (np.abs(x[:, None] - jumps) > 5e-3).all(axis=1)
    spread = np.trapezoid(clear * np.abs(solved - exact) ** 2, x) / np.trapezoid(np.abs(exact) ** 2, x)
    fine = problem.field_x(np.linspace(*problem.span, 100_001))
    peak = solved[np.abs(solved).argmax()] / fine[np.abs(fine).argmax()]
    admittance = field.admittance() / (problem.admittance or math.nan)
    return {
        "unknowns": system.unknowns,
        "peak_error_percent": 100 * (abs(peak) - 1),
        "peak_phase_error_deg": math.degrees(cmath.phase(peak)),
        "field_rms_error_percent": 100 * math.sqrt(spread),
        "admittance_error_percent": 100 * (abs(admittance) - 1),
        "admittance_phase_error_deg": math.degrees(cmath.phase(admittance)),
    }


def convergence(name: str, ladder: tuple[float, ...] = LADDER, order: int = 3) -> dict[str, object]:
    """Return the errors on the finest mesh, and the orders of convergence."""
    steps = pd.DataFrame(errors(PROBLEMS[name](), coarseness, order) for coarseness in ladder)
    logs = np.log(steps[["field_rms_error_percent", "admittance_error_percent"]].abs().to_numpy())
    sizes = np.log(ladder) - np.log(ladder).mean()
    rates = sizes @ logs / (sizes @ sizes)
    return {"problem": name, **steps.to_dict("records")[-1], "field_rate": rates[0], "admittance_rate": rates[1]}


def current_imbalance(simulation: Simulation) -> float:
    """Return the net current into the model, as a share of the live electrode's current."""
    field = simulation.field
    fluxes = field.system.fluxes(field.values, field.materials)
    return abs(sum(fluxes.values()) / sum(fluxes[name] for name in simulation.specimen.named(Role.LIVE)))


def path_mismatch(simulation: Simulation) -> float:
    """Return the relative difference between ∫ E·ds and the voltage between the path's ends."""
    profile = simulation.profile
    means = (profile.field_kv_cm[1:] + profile.field_kv_cm[:-1]) / 2
    # A jump over floating metal adds nothing to the path's length, and is left out.
    is_step = lengths(np.diff(profile.points_mm, axis=0)) < 20 * np.diff(profile.distance_cm)
    drop = -np.diff(profile.potential_kv)[is_step].sum()
    steps = np.diff(profile.points_mm, axis=0) * is_step[:, None]
    return float(abs((means * steps).sum() / 10 / drop - 1))


def half_model_difference(simulation: Simulation) -> float:
    """Return the largest relative change in a main feature or the capacitance when the whole model is meshed."""
    arrangement = simulation.problem.arrangement
    if not isinstance(arrangement, Slab) or simulation.specimen.symmetry.copies == 1:
        return math.nan
    whole = Evaluator().evaluate(replace(simulation.problem, arrangement=replace(arrangement, use_symmetry=False)))
    ratios = [whole.features[name] / simulation.features[name] for name in MAIN_FEATURES]
    ratios.append(whole.terminal.capacitance_pf / simulation.terminal.capacitance_pf)
    return max(abs(ratio - 1) for ratio in ratios)


def _invariants(name: str) -> dict[str, object]:
    simulation = Evaluator().evaluate(problem_of(build_case(read_document(shipped_cases()[name]))))
    return {
        "case": name,
        "current_imbalance_percent": 100 * current_imbalance(simulation),
        "path_integral_error_percent": 100 * path_mismatch(simulation),
        "half_against_whole_percent": 100 * half_model_difference(simulation),
    }


def uniform_spacer() -> pd.DataFrame:
    """The shipped spacer: a cylinder between wide plates leaves their field uniform, whatever it is made of."""
    changes = [{"insulator.permittivity": 1.0}, {"insulator.permittivity": 4, "pollution.conductance_s": 1e-6}]
    evaluator, document = Evaluator(), read_document(shipped_cases()["spacer"])
    empty, filled = (evaluator.evaluate(problem_of(build_case(document, each))) for each in changes)
    (radius, _), (_, height) = document["insulator"]["profile_mm"]
    added = 1e9 * VACUUM_PERMITTIVITY * (4 - 1) * math.pi * radius**2 / height
    rows = [
        ("highest field in the spacer, kV/cm", filled.peaks["insulator"].kv_cm, 10 / height),
        ("Emin on the path, kV/cm", filled.features["Emin"], 10 / height),
        ("capacitance that it adds, pF", filled.terminal.capacitance_pf - empty.terminal.capacitance_pf, added),
        ("conductance of its film, S", filled.terminal.conductance_s, 1e-6 * 2 * math.pi * radius / height),
        ("arcing distance, mm", filled.distances.arcing_mm, height),
        ("creepage, mm", filled.distances.creepage_mm, height),
        ("form factor", filled.distances.form_factor, height / (2 * math.pi * radius)),
    ]
    table = pd.DataFrame(rows, columns=["quantity", "solved", "exact"])
    return table.assign(error_percent=100 * (table["solved"] / table["exact"] - 1))


def validate_solver(
    jobs: int | None, progress: Progress, ladder: tuple[float, ...] = LADDER, cases: Sequence[str] = ()
) -> Findings:
    """Compare the solver with exact solutions, and check the given cases, or else all shipped ones."""
    with Parallel(jobs or -1) as parallel:
        progress("solving the exact problems on four meshes each")
        exact = pd.DataFrame(parallel(delayed(convergence)(name, ladder) for name in PROBLEMS))
        progress("checking the shipped cases")
        checks = pd.DataFrame(parallel(map(delayed(_invariants), cases or shipped_cases())))
    headline = {
        "worst_peak_error_percent": float(exact["peak_error_percent"].abs().max()),
        "worst_capacitance_error_percent": float(exact["admittance_error_percent"].abs().max()),
    }
    note = "Errors are on the finest of four cubic meshes. The field's rate is 3, or less where the shape limits it."
    tables = {
        "exact": StudyTable("Exact solutions", exact, note),
        "spacer": StudyTable("A uniform spacer", uniform_spacer()),
        "invariants": StudyTable("The shipped cases", checks),
    }
    return Findings("solver", "The field solver against exact solutions", headline, tables)
