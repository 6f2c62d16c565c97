"""How long the stages of a simulation take."""

import time

STAGES = ("mesh", "assembly", "solve", "estimate", "profile", "criteria")


class Clock:
    """The seconds that each stage took, summed over the meshes."""

    def __init__(self) -> None:
        self.laps = dict.fromkeys(STAGES, 0.0)
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage] += now - self._last
        self._last = now
