"""The processes that solve a sweep's points."""

import math
from dataclasses import dataclass

import joblib

from fieldsim.errors import InputError

# Starting and stopping one worker takes about this long.
SECONDS_PER_WORKER = 6.0


@dataclass(frozen=True)
class Workers:
    """`jobs` local processes, or a Dask scheduler's cluster. By default as many as pay off, at most one per core."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("`jobs=` starts local workers and `scheduler=` uses a cluster's. Give only one.")
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"`jobs=` must be at least 1, not {self.jobs}.")

    def count(self, batches: int, seconds: float = math.inf) -> int:
        """Return how many workers to start for about that much work, or 0 if this process should do it alone."""
        if self.scheduler:
            return min(joblib.cpu_count(), batches)
        jobs = min(self.jobs or int(min(joblib.cpu_count(), seconds / SECONDS_PER_WORKER)), batches)
        return jobs if jobs > 1 else 0
