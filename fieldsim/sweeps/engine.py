"""Running batches, in this process or on Dask, and handing back each point as it is finished."""

from collections.abc import Generator, Iterable, Iterator
from itertools import zip_longest

from fieldsim import sweeps
from fieldsim.sweeps.batches import Task, Work, solve_batch, usual_seconds
from fieldsim.sweeps.planning import Plan
from fieldsim.sweeps.tables import Record
from fieldsim.sweeps.workers import Workers
from geometries.meshing.resident import MESHER


def run(work: Work[Task], batches: list[dict[str, Task]], workers: Workers) -> Iterator[tuple[str, Record]]:
    """Yield the key and the record of each task, once each."""
    if jobs := workers.count(len(batches)):
        MESHER.stop()  # each worker has its own
        yield from sweeps.cluster.run(work, batches, workers.scheduler, jobs)
    else:
        for batch in batches:
            yield from work(batch)


def solve(plan: Plan, workers: Workers, done: Iterable[str] = ()) -> Generator[tuple[str, Record], None, None]:
    """Yield the key and record of each distinct problem not yet done. Without workers, Gmsh meshes one batch ahead."""
    batches = plan.batches(done)
    if jobs := workers.count(len(batches), sum(map(usual_seconds, batches))):
        yield from run(solve_batch, batches, workers if workers.scheduler else Workers(jobs))
    else:
        for batch, upcoming in zip_longest(batches, batches[1:]):
            for number, finished in enumerate(solve_batch(batch, upcoming)):
                if number == 0 and len(batch) > 2 and not upcoming:
                    MESHER.stop()  # its memory goes to the reduced basis
                yield finished
