"""One case in full: its field, its three events, and its checks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from fieldsim.case.model import Case
from fieldsim.rating.checks import Check, Verdict, checks_of
from fieldsim.rating.duty import conditions_of, duty_of
from fieldsim.rating.service_life import ServiceLife
from fieldsim.rating.weather_sensitivity import Cliff, cliffs
from fieldsim.simulation.applied import Applied
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.governing_route import GoverningRoute
from fieldsim.simulation.problem import problem_of
from fieldsim.simulation.record import Simulation
from fieldsim.voltage.prediction import Events, events_of

if TYPE_CHECKING:
    from predictor.model import Model


@dataclass(frozen=True, eq=False)
class Assessment:
    case: Case
    model: Model | None
    """None for the shipped one."""
    simulation: Simulation
    events: Events
    checks: dict[str, Check]
    """Empty without a rating."""
    verdict: Verdict | None = None
    test_route: GoverningRoute | None = None
    """The route of the withstand test that governs the verdict, if one does."""

    @cached_property
    def route(self) -> GoverningRoute:
        return self.simulation.route(self.events.flashover.mechanism)

    @property
    def applied(self) -> Applied | None:
        return Applied.of(self.simulation, self.case.applied_kv) if self.case.applied_kv else None

    @cached_property
    def cliffs(self) -> list[Cliff]:
        return cliffs(self.case, self.simulation, self.events, self.model)


def assess(case: Case, evaluator: Evaluator, model: Model | None) -> Assessment:
    """Return a case's simulation and its three events. Under a rating, each check's condition gets its own of both."""
    own = problem_of(case)
    simulation = evaluator.evaluate(own)
    events = events_of(model, simulation.quantities, case.applied_kv)
    if not (duty := duty_of(case)):
        return Assessment(case, model, simulation, events, {})
    conditions = conditions_of(case, duty)
    solved = {name: simulation if each == own else evaluator.evaluate(each) for name, each in conditions.items()}
    under = {name: events_of(model, each.quantities) for name, each in solved.items()}
    checks = checks_of(duty, under, ServiceLife.of(solved["corona"]) if duty.service_kv else None)
    verdict = Verdict.of(checks, duty)
    test = verdict.governing
    route = solved[test].route(under[test].flashover.mechanism) if test in duty.tests else None
    return Assessment(case, model, simulation, events, checks, verdict, route)
