"""The one way from a problem to its field, features and criteria."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from fieldsim.analysis.features import features
from fieldsim.analysis.gap_shape import Backing, backings, sharpness
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.inception import Inception, Tracer
from fieldsim.case.arrangement import geometry_errors
from fieldsim.physics.waveform import Sharpness
from fieldsim.simulation.materials import bare, materials
from fieldsim.simulation.onsets import Mechanisms
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.record import Simulation, Terminal
from fieldsim.simulation.refinement import adapted
from fieldsim.solver.field import Field
from fieldsim.solver.reduced import ReducedSolver
from fieldsim.solver.system import Materials
from fieldsim.solver.threads import together
from geometries.errors import GeometryError, MeshError


@dataclass(frozen=True)
class _Clean:
    """The same droplets without a film."""

    materials: dict[str, complex]
    inception: Inception
    ends: Sharpness


@dataclass
class _Shared:
    """What the problems on one mesh share."""

    geometry: GeometryAnalysis
    solver: ReducedSolver
    backings: list[Backing]
    estimated_error_percent: float | None = None
    clean_surfaces: dict[tuple[complex, ...], _Clean] = field(default_factory=dict)

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.geometry.airspace, self.geometry.arcing.length)


class Evaluator:
    """Keeps the meshes and matrices of its latest arrangements, and the solutions that were found on them."""

    def __init__(self, meshes_kept: int = 1) -> None:
        self._meshes_kept = meshes_kept
        self._kept: dict[tuple[object, ...], _Shared] = {}

    def evaluate(self, problem: Problem, upcoming: Problem | None = None) -> Simulation:
        """Gmsh meshes what is `upcoming` while this is solved."""
        clock = _Clock()
        shared = self._kept.pop(problem.mesh_key, None) or self._prepared(problem, upcoming, clock)
        self._kept[problem.mesh_key], geometry = shared, shared.geometry
        solved = solved_beside_the_path(shared.solver, geometry, materials(problem, geometry.specimen))
        clock.lap("solve")
        profile = geometry.sampler.profile(solved)
        found = features(profile.distance_cm, profile.magnitude_kv_cm)
        clock.lap("profile")
        clean, density = _on_a_clean_surface(problem, shared, solved), problem.surface.air_density
        inception = clean.inception if clean.materials == solved.materials else shared.tracer.inception(solved, density)
        mechanisms = Mechanisms(problem, geometry, clean.ends, shared.backings)
        least = min(inception.kv_peak, clean.inception.kv_peak)
        capacitance, conductance = problem.waveform.terminal(solved.admittance())
        terminal = Terminal(1e12 * capacitance, conductance)
        clock.lap("criteria")
        return Simulation(
            mechanisms, solved, profile, found, terminal, inception, least, clock.laps, shared.estimated_error_percent
        )

    def solve_ahead(self, problems: list[Problem]) -> None:
        """Solve for their fields alone, if their mesh is at hand, so that fields between them come cheaply."""
        for problem in filter(self.has_mesh, problems):
            shared = self._kept[problem.mesh_key]
            with suppress(Exception):  # it is that problem's own to report
                shared.solver.solve(materials(problem, shared.geometry.specimen))

    def has_mesh(self, problem: Problem) -> bool:
        return problem.mesh_key in self._kept

    def _prepared(self, problem: Problem, upcoming: Problem | None, clock: "_Clock") -> _Shared:
        while len(self._kept) >= self._meshes_kept:
            del self._kept[next(iter(self._kept))]
        with geometry_errors():
            geometry = GeometryAnalysis(problem.arrangement.build(), problem.arrangement.order)
        if upcoming:
            with suppress(GeometryError, MeshError):  # it is that problem's own to report
                upcoming.arrangement.begin()
        if problem.arrangement.adaptive:
            found = adapted(geometry, problem)
            clock.lap("mesh")
            return _Shared(found.geometry, found.solver, backings(found.geometry), 100 * found.estimated_error)
        clock.lap("mesh")
        solver = ReducedSolver(geometry.system)
        clock.lap("assembly")
        return _Shared(geometry, solver, backings(geometry))


def solved_beside_the_path(solver: ReducedSolver, geometry: GeometryAnalysis, materials: Materials) -> Field:
    """The path is sampled meanwhile, if a second core is free."""
    return together(partial(solver.solve, materials), lambda: geometry.sampler)[0]


class _Clock:
    def __init__(self) -> None:
        self.laps, self._last = {"mesh": 0.0, "assembly": 0.0}, time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now


def _on_a_clean_surface(problem: Problem, shared: _Shared, solved: Field) -> _Clean:
    clean = materials(bare(problem), shared.geometry.specimen)
    key = (density := problem.surface.air_density, *clean.values())
    if key not in shared.clean_surfaces:
        solved = solved if clean == solved.materials else shared.solver.solve(clean)
        shared.solver.full.release()
        inception, ends = shared.tracer.inception(solved, density), sharpness(shared.geometry, solved)
        shared.clean_surfaces[key] = _Clean(clean, inception, ends)
    return shared.clean_surfaces[key]
