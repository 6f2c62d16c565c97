"""The problems on which fieldsim and NGSolve are compared: droplets on a slab, in an earthed cube."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import fieldsim
from fieldsim.analysis.features import features
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.profile import Profile
from fieldsim.simulation.meshes.meshed_part import MeshedPart
from fieldsim.simulation.problem import Problem, problem_of
from fieldsim.solver.field import Field
from geometries.arrays import Floats
from geometries.slab.arrangement import Slab
from geometries.specimen import Specimen


@dataclass(frozen=True)
class Example:
    changes: dict[str, Any]
    reference: dict[str, float]
    """From NGSolve 6.2.2608 on its own mesh, at order 4 with 600,000 to 1,100,000 unknowns."""

    @cached_property
    def problem(self) -> Problem:
        return problem_of(fieldsim.load_case("clean", self.changes | {"surroundings.kind": "earthed"}))

    @property
    def slab(self) -> Slab:
        assert isinstance(self.problem.arrangement, Slab)
        return self.problem.arrangement

    def built(self, coarseness: float, order: int) -> Specimen:
        return replace(self.slab, coarseness=coarseness, order=order).build()

    def solved(self, specimen: Specimen, order: int) -> tuple[Field, Profile]:
        """The evaluator's own steps, as far as the profile."""
        geometry = GeometryAnalysis(specimen, order)
        field = MeshedPart(geometry).field(self.problem)
        return field, geometry.sampler.profile(field)

    def error_of(self, profile: tuple[Floats, Floats]) -> float:
        x, strength = profile
        found = features((x - x[0]) / 10, strength)
        return max(abs(found[name] / value - 1) for name, value in self.reference.items())


EXAMPLES = {
    "needle": Example(
        {"electrodes.live.shape": "needle", "droplets.count": 4},
        {"Emax": 23.581, "Eave": 0.34275, "Estd": 1.3065, "Ss": 5.473},
    ),
    "plates": Example({"droplets.count": 2}, {"Emax": 1.4223, "Eave": 0.33489, "Estd": 0.23274, "Ss": 0.49896}),
    "scattered": Example(
        {"droplets.count": 12, "droplets.layout": "random"},
        {"Emax": 1.4257, "Eave": 0.33324, "Estd": 0.15939, "Ss": 0.40937},
    ),
}
