"""Each point of a sweep as the problems that it poses. Nothing here needs the solver."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from fieldsim.case.model import Case
from fieldsim.case.parse import changed, located
from fieldsim.errors import InputError
from fieldsim.rating.duty import Duty, conditions_of, duty_of
from fieldsim.simulation.problem import Problem, problem_of
from fieldsim.sweeps.tables import SEED

Changes = Mapping[str, Any]
Place = Callable[[int, Changes], str]
"""Names a point, by its number from 0, for an error message."""


class CheckedPoint(NamedTuple):
    problem: Problem
    applied_kv: float | None
    duty: Duty | None
    conditions: dict[str, Problem]
    """What the duty asks to be solved."""


def checked(base: Case, points: Iterable[Changes], place: Place) -> Iterator[CheckedPoint]:
    seeded = scattered = False
    for number, changes in enumerate(points):
        with located(place(number, changes)):
            case = changed(base, changes)
            problem, duty = problem_of(case), duty_of(case)
            conditions = conditions_of(case, duty) if duty else {}
        yield CheckedPoint(problem, case.applied_kv, duty, conditions)
        seeded |= SEED in changes
        scattered |= case.droplets.layout == "random" and case.droplets.count > 0
    if seeded and not scattered:
        raise InputError(f'{SEED} varies, but no droplets lie at random. Set droplets.count and layout = "random".')


def count_meshes(points: Iterable[CheckedPoint]) -> int:
    return len({problem.mesh_key for point in points for problem in (point.problem, *point.conditions.values())})
