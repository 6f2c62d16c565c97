"""From a problem to the onsets of its routes. `simulate` calls each stage in order; the rest keeps their results."""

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

    `voltage.events_of` turns the result's quantities into the three events, and `rating.assess` checks those.
    """
    finder = part.finder(problem)
    clean_field, field = part.clean_field(problem), part.field(problem)
    clock.lap("solve")
    profile = part.geometry.sampler.profile(field)
    path_features = features(profile.distance_cm, profile.magnitude_kv_cm)
    clock.lap("profile")
    # Where the film of rain ends, its field depends on the mesh. The drops and the route in rain stand for that film.
    without_rain = part.field(replace(problem, rain=None)) if problem.rain else field
    discharges = finder.discharges(without_rain, clean_field, problem.air.air_density)
    onsets = route_onsets(problem, finder, discharges)
    clock.lap("criteria")
    return Simulation(problem, finder, field, profile, path_features, discharges, onsets, clock.laps, accuracy)


@dataclass
class _Meshes:
    """Those of one arrangement."""

    first: MeshedPart | None
    """It is kept if other materials are likely to do with it too."""
    part: MeshedPart
    accuracy: MeshAccuracy
    refined_for: tuple[object, ...]


class Evaluator:
    """Keeps the meshes and matrices of its latest arrangements, and the solutions that were found on them."""

    def __init__(self, meshes_kept: int = 1, progress: Progress = silent) -> None:
        self._meshes_kept, self._progress = meshes_kept, progress
        self._kept: dict[tuple[object, ...], _Meshes] = {}

    def evaluate(self, problem: Problem, upcoming: Problem | None = None) -> Simulation:
        """Gmsh meshes what is `upcoming` while this problem is solved."""
        clock, meshes = Clock(), self._kept.pop(problem.mesh_key, None)
        is_new = not meshes or meshes.refined_for != _refinement_key(problem)
        if not meshes or is_new:
            meshes = self._meshed(problem, meshes.first if meshes else None, upcoming, clock)
        self._kept[problem.mesh_key] = meshes
        simulation = simulate(problem, meshes.part, meshes.accuracy, clock)
        if is_new:
            meshes.part.solver.full.release()
        return simulation

    def solve_ahead(self, problems: list[Problem]) -> None:
        """Solve for their fields alone, if their mesh is at hand, so that the reduced basis covers those between."""
        for problem in filter(self.has_mesh, problems):
            with suppress(Exception):  # it is reported when that problem's turn comes
                part = self._kept[problem.mesh_key].part
                part.clean_field(problem)  # asking for it keeps it
                part.field(problem)

    def has_mesh(self, problem: Problem) -> bool:
        return problem.mesh_key in self._kept

    def _meshed(self, problem: Problem, first: MeshedPart | None, upcoming: Problem | None, clock: Clock) -> _Meshes:
        while len(self._kept) >= self._meshes_kept:
            del self._kept[next(iter(self._kept))]
        with geometry_errors():
            if not (first or problem.arrangement.adaptive):
                first = self._first_mesh(problem, upcoming, clock)
            # An adaptive first mesh is handed over without being kept, so that its memory is freed in time.
            refined = refined_until_accurate(
                first or self._first_mesh(problem, None, clock), problem, clock, self._progress
            )
        if not first:
            _begin(upcoming)
        return _Meshes(first, *refined, _refinement_key(problem))

    def _first_mesh(self, problem: Problem, upcoming: Problem | None, clock: Clock) -> MeshedPart:
        self._progress("meshing")
        specimen = problem.arrangement.build()
        _begin(upcoming)
        clock.lap("mesh")
        return MeshedPart(GeometryAnalysis(specimen, problem.arrangement.order))


def _begin(upcoming: Problem | None) -> None:
    if upcoming:
        with suppress(GeometryError, MeshError):  # it is reported when that problem's turn comes
            upcoming.arrangement.begin(ahead=True)


def _refinement_key(problem: Problem) -> tuple[object, ...]:
    """Return what the field without films and its inceptions depend on, besides the mesh."""
    water = without_films(problem).air.droplet_conductivity_s_m
    return (
        problem.permittivities,
        problem.mesh_potentials,
        problem.mesh_density,
        problem.limited_surfaces,
        water and problem.waveform.admittivity(1.0, water),
    )
