"""Simulate one problem. Start reading at `simulate`; `Evaluator` only supplies it with an accurate mesh.

A `Problem` comes in from problem.py, and a `Simulation` (record.py) goes out. One voltage passes these steps:

1. `simulate` solves the field, and `discharge.finder` finds the routes that a discharge can take.
2. onsets.py gives each route its onsets: the voltage at which each mechanism can happen on it.
3. mechanisms.py computes those onsets with the formulas of `physics`.
4. quantities.py packs three routes and the state of the surface into one row of numbers.
5. voltage/prediction.py turns that row into corona inception, arc inception and flashover, with intervals.
6. rating/checks.py compares those three events with the part's rating.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from fieldsim.analysis.features import features
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.case.arrangement import geometry_errors
from fieldsim.progress import Progress, silent
from fieldsim.simulation.admittivities import without_films
from fieldsim.simulation.clock import Clock
from fieldsim.simulation.meshes.meshed_part import MeshedPart
from fieldsim.simulation.meshes.refinement import MeshAccuracy, refined_until_accurate
from fieldsim.simulation.onsets import route_onsets
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.record import Simulation
from geometries.errors import GeometryError, MeshError


def simulate(problem: Problem, part: MeshedPart, accuracy: MeshAccuracy, clock: Clock) -> Simulation:
    """Return the field of a problem, its features, and the voltage at which each discharge can happen.

    `events_of` turns the result's quantities into the three events, and `rating.assessment` checks those.
    """
    finder = part.finder(problem)
    clean_field, field = part.clean_field(problem), part.field(problem)
    clock.lap("solve")
    profile = part.geometry.sampler.profile(field)
    path_features = features(profile.distance_cm, profile.magnitude_kv_cm)
    clock.lap("profile")
    # The field at the edge of a rain film depends on the mesh, so discharges are sought in the field without rain. Rain
    # enters through drop corona and rain flashover instead.
    without_rain = part.field(replace(problem, rain=None)) if problem.rain else field
    discharges = finder.discharges(without_rain, clean_field, problem.air.air_density)
    onsets = route_onsets(problem, finder, discharges)
    clock.lap("criteria")
    return Simulation(problem, finder, field, profile, path_features, discharges, onsets, clock.laps, accuracy)


@dataclass
class _Meshes:
    """The meshes that are kept for one arrangement."""

    first: MeshedPart | None
    """The mesh before refinement. It is kept only if it is likely to suit other materials too."""
    part: MeshedPart
    """The refined mesh, on which problems are solved."""
    accuracy: MeshAccuracy
    refined_for: tuple[object, ...]


class Evaluator:
    """Meshes and simulates problems. It keeps its latest meshes, with their matrices and solutions, for reuse."""

    def __init__(self, meshes_kept: int = 1, progress: Progress = silent) -> None:
        self._meshes_kept, self._progress = meshes_kept, progress
        self._kept: dict[tuple[object, ...], _Meshes] = {}

    def evaluate(self, problem: Problem, upcoming: Problem | None = None) -> Simulation:
        """Return the simulation of a problem. Meanwhile Gmsh meshes the `upcoming` problem, if one is given."""
        clock = Clock()
        meshes = self._kept.pop(problem.mesh_key, None)
        is_new = not meshes or meshes.refined_for != _refinement_key(problem)
        if not meshes or is_new:
            meshes = self._meshed(problem, meshes.first if meshes else None, upcoming, clock)
        self._kept[problem.mesh_key] = meshes
        simulation = simulate(problem, meshes.part, meshes.accuracy, clock)
        if is_new:
            meshes.part.solver.full.release()
        return simulation

    def solve_ahead(self, problems: list[Problem]) -> None:
        """Solve the fields of those problems whose mesh is kept, so that the reduced basis covers the ones between."""
        for problem in filter(self.has_mesh, problems):
            with suppress(Exception):  # it is reported when that problem's turn comes
                part = self._kept[problem.mesh_key].part
                part.clean_field(problem)  # the solver keeps each solution
                part.field(problem)

    def has_mesh(self, problem: Problem) -> bool:
        return problem.mesh_key in self._kept

    def _meshed(self, problem: Problem, first: MeshedPart | None, upcoming: Problem | None, clock: Clock) -> _Meshes:
        while len(self._kept) >= self._meshes_kept:
            del self._kept[next(iter(self._kept))]
        with geometry_errors():
            if not (first or problem.arrangement.adaptive):
                first = self._first_mesh(problem, upcoming, clock)
            # No variable may hold an adaptive first mesh, so that its memory is freed once it is refined.
            part, accuracy = refined_until_accurate(
                first or self._first_mesh(problem, None, clock), problem, clock, self._progress
            )
        if not first:
            _start_meshing(upcoming)
        return _Meshes(first, part, accuracy, _refinement_key(problem))

    def _first_mesh(self, problem: Problem, upcoming: Problem | None, clock: Clock) -> MeshedPart:
        self._progress("meshing")
        specimen = problem.arrangement.build()
        clock.lap("mesh")
        part = MeshedPart(GeometryAnalysis(specimen, problem.arrangement.order))
        _start_meshing(upcoming)  # not earlier, since the assembly uses both cores
        return part


def _start_meshing(upcoming: Problem | None) -> None:
    if upcoming:
        with suppress(GeometryError, MeshError):  # it is reported when that problem's turn comes
            upcoming.arrangement.begin(ahead=True)


def _refinement_key(problem: Problem) -> tuple[object, ...]:
    """Return the inputs on which the refinement depends. If they change, the first mesh is refined again."""
    water = without_films(problem).air.droplet_conductivity_s_m
    return (
        problem.permittivities,
        problem.mesh_potentials,
        problem.mesh_density,
        problem.limited_surfaces,
        water and problem.waveform.admittivity(1.0, water),
    )
