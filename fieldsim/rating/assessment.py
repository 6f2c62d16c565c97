"""One case in full: its field, its three events, and its checks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from fieldsim.case.model import Case
from fieldsim.rating.checks import Check, Verdict, checks_of
from fieldsim.rating.cliffs import Cliff, cliffs
from fieldsim.rating.duty import conditions_of, duty_of
from fieldsim.simulation.applied import Applied
from fieldsim.simulation.evaluator import Evaluator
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

    @property
    def verdict(self) -> Verdict | None:
        return Verdict.of(self.checks) if self.checks else None

    @property
    def applied(self) -> Applied | None:
        return Applied.of(self.simulation, self.case.applied_kv) if self.case.applied_kv else None

    @cached_property
    def cliffs(self) -> list[Cliff]:
        return cliffs(self.case, self.simulation, self.events, self.model)


def assess(case: Case, evaluator: Evaluator, model: Model | None) -> Assessment:
    own, duty = problem_of(case), duty_of(case)
    simulation = evaluator.evaluate(own)
    events, checks = events_of(model, simulation.quantities, case.applied_kv), {}
    if duty:
        under = {
            name: events if problem == own else events_of(model, evaluator.evaluate(problem).quantities)
            for name, problem in conditions_of(case, duty).items()
        }
        checks = checks_of(duty, under, simulation.distances.creepage_mm)
    return Assessment(case, model, simulation, events, checks)
