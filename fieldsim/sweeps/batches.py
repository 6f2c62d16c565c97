"""Solving the points that share a mesh."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import TypeVar

from fieldsim.errors import FieldsimError
from fieldsim.rating.service_life import ServiceLife
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.record import Simulation
from fieldsim.solver.linear.threads import one_thread
from fieldsim.sweeps.planning import Batch
from fieldsim.sweeps.tables import OK, Record, criterion_column

Task = TypeVar("Task")
Work = Callable[[dict[str, Task]], Iterator[tuple[str, Record]]]
"""The function that a worker applies to a batch. It yields each task's key and record as soon as that is finished."""

# In a long batch, this many evenly spread points are solved first, so that the reduced basis covers the rest.
SPREAD_POINTS = 16


def usual_seconds(batch: Batch) -> float:
    """Return a rough guess of a batch's time [s]. Each further point takes about a twentieth of the first."""
    return next(iter(batch.values())).arrangement.usual_seconds * (1 + (len(batch) - 1) / 20)


def solve_batch(batch: Batch, upcoming: Batch | None = None) -> Iterator[tuple[str, Record]]:
    """Yield the key and record of each point on one mesh as it is finished. A failure becomes that point's status."""
    evaluator, mesh_failure = Evaluator(), None
    following = next(iter(upcoming.values())) if upcoming else None
    with one_thread():
        for number, (key, problem) in enumerate(batch.items()):
            if number == 1 and len(batch) > 1.5 * SPREAD_POINTS:
                evaluator.solve_ahead(_spread([*batch.values()]))
            try:
                record = mesh_failure or _record(evaluator.evaluate(problem, following))
            except Exception as error:  # one point must not take the others with it
                record = failure(error)
                mesh_failure = None if evaluator.has_mesh(problem) else record
            yield key, record


def _spread(problems: list[Problem]) -> list[Problem]:
    """Return evenly spread problems from coarse to fine: the last, the middle one, the quarters, and so on."""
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
    columns = criteria | {"governing": s.criteria.governing} | s.features
    columns |= asdict(s.terminal) | asdict(s.distances) | peaks
    columns["estimated_error_percent"] = s.estimated_error_percent
    life = {"service_life": asdict(ServiceLife.of(s))} if s.problem.ageing else {}
    worse = {change: each.row() for change, each in s.in_worse_weather.items()}
    own: Record = {"quantities": s.quantities.row(), "worse": worse, "columns": columns, "mesh": list(s.accuracy)}
    own["warnings"] = s.problem.arrangement.warnings
    return {"status": OK, **own, **life}
