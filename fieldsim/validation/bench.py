"""Time and memory of each stage, on ever finer meshes, on this machine."""

import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import pandas as pd
import psutil

from fieldsim.progress import Progress
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import Problem
from fieldsim.validation.findings import Findings, StudyTable

LADDER = (1.5, 1.0, 0.65, 0.45)


@contextmanager
def watching_memory(own: bool = True) -> Iterator[list[int]]:
    """Record every 20 ms the resident bytes of all child processes, and with `own` those of this process too."""
    readings: list[int] = []
    process, stop = psutil.Process(), threading.Event()

    def watch() -> None:
        while not stop.wait(0.02) or not readings:
            with suppress(psutil.Error):  # A child process has ended meanwhile.
                readings.append(sum(p.memory_info().rss for p in [process] * own + process.children(recursive=True)))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield readings
    finally:
        stop.set()
        watcher.join()


def _rung(problem: Problem, coarseness: float) -> dict[str, float]:
    with watching_memory() as memory:
        solved = Evaluator().evaluate(replace(problem, arrangement=replace(problem.arrangement, coarseness=coarseness)))
    return {
        "cell_size": coarseness,
        "order": problem.arrangement.order,
        "unknowns": solved.field.system.unknowns,
        "iterations": solved.field.iterations,
        **{f"{stage}_s": round(seconds, 3) for stage, seconds in solved.stages_s.items()},
        "peak_memory_mb": round(max(memory) / 1e6),
        "Emax": solved.features["Emax"],
    }


def time_stages(name: str, problem: Problem, progress: Progress, ladder: tuple[float, ...] = LADDER) -> Findings:
    rungs = []
    for number, coarseness in enumerate(ladder, 1):
        progress(f"mesh {number} of {len(ladder)}")
        rungs.append(_rung(problem, coarseness))
    note = (
        f"{platform.system()} on {platform.machine()}, {psutil.cpu_count()} cores. Cell size 1 is the normal accuracy. "
        "Memory includes Python's own and Gmsh's."
    )
    title = f"Time and memory of {name}"
    return Findings("bench", title, {}, {"ladder": StudyTable(title, pd.DataFrame(rungs), note)})
