"""What the problems on one mesh share: its analysis, its solver, its clean field and its routes."""

from dataclasses import replace

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.discharge.finder import DischargeFinder
from fieldsim.physics.water import Rainfall
from fieldsim.simulation.admittivities import admittivities, in_rain, without_films
from fieldsim.simulation.problem import Problem
from fieldsim.solver.field import Field
from fieldsim.solver.superposition import PhaseSolver


class MeshedPart:
    def __init__(self, geometry: GeometryAnalysis) -> None:
        self.geometry = geometry
        self.solver = PhaseSolver(geometry.system, geometry.specimen.phases)
        self._in_rain: dict[Rainfall, PhaseSolver] = {}
        self._finders: dict[object, DischargeFinder] = {}

    def field(self, problem: Problem) -> Field:
        solver = self._solver_in(problem.rain) if problem.rain else self.solver
        return solver.solve(admittivities(problem, self.geometry.specimen), problem.potentials)

    def _solver_in(self, rain: Rainfall) -> PhaseSolver:
        """Return the solver for the mesh with one more film, on the facets that the rain reaches."""
        if rain not in self._in_rain:
            specimen, shelter = self.geometry.specimen, self.geometry.shelter(rain)
            wet = {in_rain(face): shelter.wet_facets(specimen, face) for face in specimen.solid_under}
            system = self.geometry.system.with_films({name: facets for name, facets in wet.items() if len(facets)})
            self._in_rain = {rain: PhaseSolver(system, specimen.phases)}
        return self._in_rain[rain]

    def clean_field(self, problem: Problem) -> Field:
        """Return the field without films, which every weather shares."""
        return self.field(without_films(problem))

    def finder(self, problem: Problem) -> DischargeFinder:
        """Return the finder of routes. It is reused while the solids differ only in their permittivity."""
        key = tuple(replace(material, permittivity=1.0) for material in problem.materials.values())
        if key not in self._finders:
            self._finders = {key: DischargeFinder(self.geometry, problem.materials)}
        return self._finders[key]

    def prepare(self, problem: Problem) -> None:
        """Work out now what the stages after a solve will need of the geometry. None of it depends on the field."""
        geometry = self.geometry
        _ = self.finder(problem), geometry.shortest, geometry.sampler, geometry.peak_finders
