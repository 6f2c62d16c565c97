"""Running batches, in this process or on Dask, and handing back each point as it is finished."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from itertools import zip_longest

import joblib

from fieldsim import sweeps
from fieldsim.errors import InputError
from fieldsim.sweeps.batches import Plan, Task, Work, solve_batch
from fieldsim.sweeps.tables import Record
from geometries.meshing.resident import MESHER


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes (by default one for each core), or the cluster of a Dask scheduler."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("`jobs=` starts local workers and `scheduler=` uses a cluster's. Give only one.")
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"`jobs=` must be at least 1, not {self.jobs}.")

    def count(self, batches: int) -> int:
        """How many are worth starting. None are where this process would do the work alone."""
        jobs = min(self.jobs or joblib.cpu_count(), batches)
        return jobs if self.scheduler or jobs > 1 else 0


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
    if workers.count(len(batches := plan.batches(done))):
        yield from run(solve_batch, batches, workers)
    else:
        for batch, upcoming in zip_longest(batches, batches[1:]):
            yield from solve_batch(batch, upcoming)
