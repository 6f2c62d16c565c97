"""Who solves a sweep's points."""

import math
from dataclasses import dataclass

import joblib

from fieldsim.errors import InputError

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
