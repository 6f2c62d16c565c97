"""Checking every point, and grouping the points that share work. Nothing here needs the solver."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fieldsim.case.model import Case
from fieldsim.case.parse import changed
from fieldsim.errors import InputError, located
from fieldsim.rating.requirements import Requirements, conditions_of, requirements_of
from fieldsim.simulation.problem import Problem, problem_of
from fieldsim.sweeps.tables import SEED
from geometries.arrangement import Arrangement
from geometries.errors import GeometryError, MeshError

Changes = Mapping[str, Any]
Place = Callable[[int, Changes], str]
"""A function that names a point in an error message, given its number from 0 and its changes."""
Batch = dict[str, Problem]
"""Problems on one mesh, by their keys."""

# More points on one geometry are split up, so that other workers can share them.
BATCH_POINTS = 1000


class CheckedPoint(NamedTuple):
    problem: Problem
    applied_kv: float | None
    requirements: Requirements | None
    conditions: dict[str, Problem]
    """The problem of each of the rating's test conditions."""


def checked(base: Case, points: Iterable[Changes], place: Place) -> Iterator[CheckedPoint]:
    seeded = scattered = False
    for number, changes in enumerate(points):
        with located(place(number, changes)):
            case = changed(base, changes)
            problem, requirements = problem_of(case), requirements_of(case)
            conditions = conditions_of(case, requirements) if requirements else {}
        yield CheckedPoint(problem, case.applied_kv, requirements, conditions)
        seeded |= SEED in changes
        scattered |= case.droplets.layout == "random" and case.droplets.count > 0
    if seeded and not scattered:
        raise InputError(f'{SEED} varies, but no droplets lie at random. Set droplets.count and layout = "random".')


def count_meshes(points: Iterable[CheckedPoint]) -> int:
    return len({problem.mesh_key for point in points for problem in (point.problem, *point.conditions.values())})


@dataclass(frozen=True)
class Rated:
    """The requirements of a point that has a rating."""

    requirements: Requirements
    keys: dict[str, str]
    """The key of the problem of each test condition."""


@dataclass(frozen=True)
class Plan:
    """The problems of a sweep. Points with equal keys have equal results, so only one of them is solved."""

    base: Case
    keys: list[str]
    """The key of each point's problem."""
    applied_kv: list[float | None]
    ratings: list[Rated | None]
    geometries: list[Batch]
    """For each mesh, the distinct problems on it, in the order of their films."""

    @property
    def distinct(self) -> int:
        return sum(map(len, self.geometries))

    def begin(self) -> None:
        """Set Gmsh to work on the first mesh."""
        with suppress(GeometryError, MeshError):  # it is reported when that point's turn comes
            next(iter(self.geometries[0].values())).arrangement.begin()

    def batches(self, done: Iterable[str] = ()) -> list[Batch]:
        done = set(done)
        left = ([item for item in points.items() if item[0] not in done] for points in self.geometries)
        return [dict(items[i : i + BATCH_POINTS]) for items in left for i in range(0, len(items), BATCH_POINTS)]


def plan(base: Case, points: Iterable[Changes], place: Place) -> Plan:
    keys, applied, ratings = [], [], list[Rated | None]()
    groups: dict[object, Batch] = defaultdict(dict)
    arrangements: dict[Arrangement, Arrangement] = {}

    def added(problem: Problem) -> str:
        # Equal arrangements are kept once.
        problem = replace(problem, arrangement=arrangements.setdefault(problem.arrangement, problem.arrangement))
        groups[problem.mesh_key].setdefault(key := problem.key, problem)
        return key

    for problem, applied_kv, requirements, conditions in checked(base, points, place):
        keys.append(added(problem))
        condition_keys = {name: added(each) for name, each in conditions.items()}
        ratings.append(Rated(requirements, condition_keys) if requirements else None)
        applied.append(applied_kv)
    geometries = [dict(sorted(batch.items(), key=_film_order)) for batch in groups.values()]
    return Plan(base, keys, applied, ratings, geometries)


def _film_order(item: tuple[str, Problem]) -> tuple[object, ...]:
    """Return a sort key that puts similar films side by side, so that they reuse field lines and error checks."""
    problem, surface = item[1], item[1].air
    water = surface.clean_water_conductivity_s_m or 0.0
    return problem.permittivities, problem.waveform.frequency_hz, water, surface.sheet_conductance_s
