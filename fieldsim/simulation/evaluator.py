"""From a problem to the onsets of its routes. `simulate` calls each stage in order; the rest keeps their results."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from fieldsim.analysis.features import features
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.case.arrangement import geometry_errors
from fieldsim.discharge.finder import DischargeFinder
from fieldsim.simulation.admittivities import admittivities, without_films
from fieldsim.simulation.onsets import route_onsets
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.refinement import refined_until_settled
from fieldsim.solver.field import Field
from fieldsim.solver.reduced import ReducedSolver
from fieldsim.solver.system import Materials
from fieldsim.solver.threads import together
from geometries.errors import GeometryError, MeshError


def simulate(problem: Problem, meshed: "MeshedPart", clock: "Clock") -> Simulation:
    """Return the field of a problem, its features, and the voltage at which each discharge can happen.

    `voltage.events_of` turns the result's quantities into the three events, and `rating.assess` checks those.
    """
    specimen, finder = meshed.geometry.specimen, meshed.finder(problem)
    field = meshed.field(admittivities(problem, specimen))
    clean_field = meshed.clean_field(admittivities(without_films(problem), specimen), field)
    clock.lap("solve")
    profile = meshed.geometry.sampler.profile(field)
    path_features = features(profile.distance_cm, profile.magnitude_kv_cm)
    clock.lap("profile")
    discharges = finder.discharges(field, clean_field, problem.air.air_density)
    onsets = route_onsets(problem, finder, discharges)
    clock.lap("criteria")
    return Simulation(
        problem, finder, field, profile, path_features, discharges, onsets, clock.laps, meshed.error_percent
    )


class MeshedPart:
    """What the problems on one mesh share."""

    def __init__(self, geometry: GeometryAnalysis, solver: ReducedSolver, error_percent: float | None = None) -> None:
        self.geometry, self.solver, self.error_percent = geometry, solver, error_percent
        self._clean: Field | None = None
        self._finders: dict[object, DischargeFinder] = {}

    def field(self, materials: Materials) -> Field:
        if self._clean and self._clean.materials == materials:
            return self._clean
        return solve_while_sampling_path(self.solver, self.geometry, materials)

    def clean_field(self, materials: Materials, solved: Field) -> Field:
        """Return the field without films. It is kept, since every weather has the same."""
        if not (self._clean and self._clean.materials == materials):
            self._clean = solved if solved.materials == materials else self.solver.solve(materials)
            self.solver.full.release()
        return self._clean

    def finder(self, problem: Problem) -> DischargeFinder:
        """The routes depend on all of the solids' properties but the permittivity."""
        key = tuple(replace(material, permittivity=1.0) for material in problem.materials.values())
        if key not in self._finders:
            self._finders = {key: DischargeFinder(self.geometry, problem.materials)}
        return self._finders[key]


class Evaluator:
    """Keeps the meshes and matrices of its latest arrangements, and the solutions that were found on them."""

    def __init__(self, meshes_kept: int = 1) -> None:
        self._meshes_kept = meshes_kept
        self._kept: dict[tuple[object, ...], MeshedPart] = {}

    def evaluate(self, problem: Problem, upcoming: Problem | None = None) -> Simulation:
        """Gmsh meshes what is `upcoming` while this problem is solved."""
        clock = Clock()
        meshed = self._kept.pop(problem.mesh_key, None) or self._prepared(problem, upcoming, clock)
        self._kept[problem.mesh_key] = meshed
        return simulate(problem, meshed, clock)

    def solve_ahead(self, problems: list[Problem]) -> None:
        """Solve for their fields alone, if their mesh is at hand, so that the reduced basis covers those between."""
        for problem in filter(self.has_mesh, problems):
            meshed = self._kept[problem.mesh_key]
            with suppress(Exception):  # it is reported when that problem's turn comes
                meshed.solver.solve(admittivities(problem, meshed.geometry.specimen))

    def has_mesh(self, problem: Problem) -> bool:
        return problem.mesh_key in self._kept

    def _prepared(self, problem: Problem, upcoming: Problem | None, clock: "Clock") -> MeshedPart:
        while len(self._kept) >= self._meshes_kept:
            del self._kept[next(iter(self._kept))]
        with geometry_errors():
            geometry = GeometryAnalysis(problem.arrangement.build(), problem.arrangement.order)
        if upcoming:
            with suppress(GeometryError, MeshError):  # it is reported when that problem's turn comes
                upcoming.arrangement.begin()
        if problem.arrangement.adaptive:
            found = refined_until_settled(geometry, problem)
            clock.lap("mesh")
            return MeshedPart(found.geometry, found.solver, 100 * found.estimated_error)
        clock.lap("mesh")
        solver = ReducedSolver(geometry.system)
        clock.lap("assembly")
        return MeshedPart(geometry, solver)


def solve_while_sampling_path(solver: ReducedSolver, geometry: GeometryAnalysis, materials: Materials) -> Field:
    """Return the field. The path is sampled meanwhile, if a second core is free."""
    return together(partial(solver.solve, materials), lambda: geometry.sampler)[0]


class Clock:
    """The seconds that each stage took."""

    def __init__(self) -> None:
        self.laps, self._last = {"mesh": 0.0, "assembly": 0.0}, time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now
