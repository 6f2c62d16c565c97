"""Grouping the points that share work, and solving each group."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import TypeVar

from fieldsim.case.model import Case
from fieldsim.errors import FieldsimError
from fieldsim.rating.duty import Duty
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.record import Simulation
from fieldsim.solver.threads import one_thread
from fieldsim.sweeps.checking import Changes, Place, checked
from fieldsim.sweeps.tables import OK, Record, criterion_column
from geometries.arrangement import Arrangement

Batch = dict[str, Problem]
"""Problems on one mesh, by their keys."""
Task = TypeVar("Task")
Work = Callable[[dict[str, Task]], Iterator[tuple[str, Record]]]
"""What a worker does with a batch: it gives each task's record as that is finished."""

# More points on one geometry are split up, so that other workers can share them.
BATCH_POINTS = 1000
# The fields of so many points, spread over a long batch, are solved first, so that the reduced model interpolates.
SPREAD_POINTS = 16


@dataclass(frozen=True)
class Rated:
    duty: Duty
    keys: dict[str, str]
    """Of the problem of each of its conditions."""


@dataclass(frozen=True)
class Plan:
    """Points with equal keys have equal fields and criteria, so only one of them is solved."""

    base: Case
    keys: list[str]
    """One for each point."""
    applied_kv: list[float | None]
    ratings: list[Rated | None]
    geometries: list[Batch]
    """For each mesh, the distinct problems on it, in the order of their films."""

    @property
    def distinct(self) -> int:
        return sum(map(len, self.geometries))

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

    for problem, applied_kv, duty, conditions in checked(base, points, place):
        keys.append(added(problem))
        ratings.append(Rated(duty, {name: added(each) for name, each in conditions.items()}) if duty else None)
        applied.append(applied_kv)
    geometries = [dict(sorted(batch.items(), key=_film_order)) for batch in groups.values()]
    return Plan(base, keys, applied, ratings, geometries)


def _film_order(item: tuple[str, Problem]) -> tuple[object, ...]:
    """Neighbouring films follow each other, so that one preconditioner can check several."""
    problem, surface = item[1], item[1].surface
    water = surface.clean_water_conductivity_s_m or 0.0
    return problem.permittivities, problem.waveform.frequency_hz, water, surface.sheet_conductance_s


def usual_seconds(batch: Batch) -> float:
    """A rough guess. Each further point on a mesh takes about a twentieth of the first."""
    return next(iter(batch.values())).arrangement.usual_seconds * (1 + (len(batch) - 1) / 20)


def solve_batch(batch: Batch, upcoming: Batch | None = None) -> Iterator[tuple[str, Record]]:
    """Each point of one geometry as it is finished. A failure becomes that point's status."""
    evaluator, lost_mesh = Evaluator(), None
    following = next(iter(upcoming.values())) if upcoming else None
    with one_thread():
        for number, (key, problem) in enumerate(batch.items()):
            if number == 1 and len(batch) > 1.5 * SPREAD_POINTS:
                evaluator.rehearse(_spread([*batch.values()]))
            try:
                record = lost_mesh or _record(evaluator.evaluate(problem, following))
            except Exception as error:  # one point must not take the others with it
                record = failure(error)
                lost_mesh = None if evaluator.has_mesh(problem) else record
            yield key, record


def _spread(problems: list[Problem]) -> list[Problem]:
    """The last, the middle one, those between, and so on."""
    steps = sorted(range(1, SPREAD_POINTS + 1), key=lambda step: -math.gcd(step, SPREAD_POINTS))
    return [problems[step * (len(problems) - 1) // SPREAD_POINTS] for step in steps]


def failure(error: BaseException) -> Record:
    return {"status": " ".join((str(error) if isinstance(error, FieldsimError) else repr(error)).split())}


def _record(s: Simulation) -> Record:
    waveform = s.problem.waveform
    criteria = {
        criterion_column(name, unit): kv and kv / divisor
        for unit, divisor in {waveform.unit: waveform.crest_factor, "peak": 1.0}.items()
        for name, kv in s.criteria.kv_peak.items()
    }
    peaks = {f"peak_{name}_kv_cm": peak.kv_cm for name, peak in s.peaks.items()}
    columns = (
        criteria | {"governing": s.criteria.governing} | s.features | asdict(s.terminal) | asdict(s.distances) | peaks
    )
    return {"status": OK, "quantities": s.quantities.row(), "columns": columns}
