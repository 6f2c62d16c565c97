"""Assess one case in full: simulate it, predict its three events, and check them against its rating."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from fieldsim.case.arrangement import COARSENESS
from fieldsim.case.check_names import check_title
from fieldsim.case.model import Case
from fieldsim.errors import InputError, located
from fieldsim.rating.checks import Check, Verdict, checks_of, mesh_could_change_outcome, weakest_tests
from fieldsim.rating.gaps import GapMargin, gap_margins
from fieldsim.rating.requirements import check_of, conditions_of, requirements_of
from fieldsim.rating.service_life import ServiceLife
from fieldsim.rating.weather_sensitivity import WeatherLoss, weather_losses
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.meshes.refinement import MeshAccuracy
from fieldsim.simulation.problem import problem_of
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.results.applied import Applied
from fieldsim.simulation.results.governing_route import GoverningRoute
from fieldsim.voltage.prediction import Events, events_of
from predictor.model import Model


@dataclass(frozen=True, eq=False)
class Assessment:
    case: Case
    model: Model | None
    """The voltage model, or None for the default one."""
    simulation: Simulation
    events: Events
    checks: dict[str, Check]
    """The checks by name. There are none without a rating."""
    verdict: Verdict | None = None
    test_route: GoverningRoute | None = None
    """The route of the withstand test that governs the verdict, if one does."""
    needs_a_finer_mesh: bool = False
    """Whether the mesh's error could change the outcome, and a finer mesh can still be made."""
    conditions: dict[str, Simulation] = field(default_factory=dict)
    """The simulation of each of the rating's conditions."""

    @property
    def in_service(self) -> Simulation | None:
        """The simulation of the clean part in service, if the part is rated for outdoors."""
        return next((each for each in self.conditions.values() if each.problem.outdoor), None)

    @cached_property
    def gaps(self) -> list[GapMargin]:
        return gap_margins(self.case, self.simulation, self.conditions, self.model)

    @cached_property
    def route(self) -> GoverningRoute:
        return self.simulation.route(self.events.flashover.mechanism)

    @property
    def applied(self) -> Applied | None:
        return Applied.of(self.simulation, self.case.applied_kv) if self.case.applied_kv else None

    @cached_property
    def weather_losses(self) -> list[WeatherLoss]:
        worse = {}
        for change, quantities in self.simulation.in_worse_weather.items():
            with suppress(InputError):  # a model of the user's may refuse that weather
                worse[change] = events_of(self.model, quantities)
        return weather_losses(self.events, worse)


def assess(case: Case, evaluator: Evaluator, model: Model | None) -> Assessment:
    """Return a case's simulation and events. With a rating, each test condition is simulated and checked too."""
    own = problem_of(case)
    simulation = evaluator.evaluate(own)
    events = events_of(model, simulation.quantities, case.applied_kv, simulation.accuracy.error)
    if not (requirements := requirements_of(case)):
        return Assessment(case, model, simulation, events, {})
    conditions = conditions_of(case, requirements)
    solved = {name: simulation if each == own else evaluator.evaluate(each) for name, each in conditions.items()}
    predicted = {}
    for name, each in solved.items():
        with located(f"The rating's check {check_title(check_of(name))!r}"):
            predicted[name] = events_of(model, each.quantities, mesh_error=each.accuracy.error)
    checks = checks_of(requirements, predicted, ServiceLife.of(solved["corona"]) if requirements.service_kv else None)
    accuracy = MeshAccuracy.worst(each.accuracy for each in solved.values())
    verdict = Verdict.of(checks, requirements, accuracy)
    test = weakest_tests(predicted).get(verdict.governing)
    route = solved[test].route(predicted[test].flashover.mechanism) if test else None
    undecided = mesh_could_change_outcome(checks, accuracy) and not accuracy.at_limit
    return Assessment(case, model, simulation, events, checks, verdict, route, undecided, solved)


def assess_until_decided(case: Case, evaluator: Evaluator, model: Model | None) -> Assessment:
    """Return `assess`, repeated at finer accuracies while the mesh's error is too large to decide the verdict."""
    found, levels = assess(case, evaluator, model), list(COARSENESS)
    for accuracy in levels[levels.index(case.mesh.accuracy) + 1 :]:
        if not found.needs_a_finer_mesh:
            break
        finer = case.model_copy(update={"mesh": case.mesh.model_copy(update={"accuracy": accuracy})})
        del found  # or two meshes would be held at once
        found = replace(assess(finer, evaluator, model), case=case)
    return found
