"""Timing that treats both sides of a comparison alike."""

import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TextIO, TypeVar

import numpy as np

# A setting is dropped only if one run of it takes this many times the best, since a single time can be far off.
NOISE = 2.0
T = TypeVar("T")
Ladder = Sequence[tuple[str, Callable[[], T | None]]]
"""Ever finer meshes, each with its label. One that cannot be made gives None."""


class Choice(NamedTuple):
    seconds: float
    label: str
    work: Callable[[], object]


def log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def own_output() -> TextIO:
    """Netgen prints its complaints to standard output, so that goes to the log, and results to this copy of it."""
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return output


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def shortest(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each one's shortest time. They take turns, so that a slow spell of the machine hits all alike."""
    return list(np.min([[timed(work)[0] for work in works] for _ in range(rounds)], axis=0).tolist())


def quickest(name: str, ladders: Mapping[str, Ladder[T]], error_of: Callable[[T], float], tolerance: float) -> Choice:
    """The quickest mesh that is within the tolerance, as the next finer one is too."""
    choices: list[Choice] = []
    for series, ladder in ladders.items():
        passed = None
        for label, work in ladder:
            seconds, found = timed(work)
            if found is None:
                continue
            error = error_of(found)
            log(f"  {name}, {series}, {label}: {seconds:.3f} s, {100 * error:.2f} %")
            if error < tolerance and passed:
                least = min(passed.seconds, *shortest([passed.work], rounds=2))
                choices.append(passed._replace(seconds=least))
                break
            passed = Choice(seconds, f"{series}, {label}", work) if error < tolerance else None
            if choices and (passed.seconds if passed else seconds) > NOISE * min(choices).seconds:
                break
    if not choices:
        sys.exit(f"No mesh of {name} comes within {tolerance:.0%}.")
    return min(choices)
