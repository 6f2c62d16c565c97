"""Running batches, in this process or on Dask, and handing back each point as it is finished."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from itertools import zip_longest

import joblib

from fieldsim import sweeps
from fieldsim.errors import InputError
from fieldsim.sweeps.batches import Plan, Task, Work, solve_batch, usual_seconds
from fieldsim.sweeps.tables import Record
from geometries.meshing.resident import MESHER

# About what it takes to start and to stop one.
SECONDS_PER_WORKER = 6.0


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes, or the cluster of a Dask scheduler. By default as many as pay off, up to one a core."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("`jobs=` starts local workers and `scheduler=` uses a cluster's. Give only one.")
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"`jobs=` must be at least 1, not {self.jobs}.")

    def count(self, batches: int, seconds: float = math.inf) -> int:
        """How many are worth starting for about so much work. None are where this process would do it alone."""
        if self.scheduler:
            return min(joblib.cpu_count(), batches)
        jobs = min(self.jobs or int(min(joblib.cpu_count(), seconds / SECONDS_PER_WORKER)), batches)
        return jobs if jobs > 1 else 0


def run(
    work: Work[Task], batches: list[dict[str, Task]], workers: Workers
) -> Generator[tuple[str, Record], None, None]:
    """The record of each task, once, by its key."""
    if jobs := workers.count(len(batches)):
        MESHER.stop()  # each worker has its own
        yield from sweeps.cluster.run(work, batches, workers.scheduler, jobs)
    else:
        for batch in batches:
            yield from work(batch)


def solve(plan: Plan, workers: Workers, done: Iterable[str] = ()) -> Generator[tuple[str, Record], None, None]:
    """Each distinct problem that is not done yet. A process on its own has the next meshed meanwhile."""
    if not (batches := plan.batches(done)):
        MESHER.stop()  # it may have begun on the first point
    if jobs := workers.count(len(batches), sum(map(usual_seconds, batches))):
        yield from run(solve_batch, batches, workers if workers.scheduler else Workers(jobs))
    else:
        for batch, upcoming in zip_longest(batches, batches[1:]):
            for number, finished in enumerate(solve_batch(batch, upcoming)):
                if number == 0 and len(batch) > 2 and not upcoming:
                    MESHER.stop()  # its memory goes to the reduced model
                yield finished
