"""From a STEP file to the capacitance and the air's peak within 1 %, beside NGSolve: python -m benchmarks.adaptivity

Neither side is told where the peak is, and both have two threads. NGSolve gets the best of several settings and of
three ways to read the peak. It is stopped at the first solve that is within 1 %, as the next one is too. fieldsim is
timed at its default accuracy, and by that same rule at its cheapest accuracy. It always gives its voltages too. The
converged values are fieldsim's at `fine`. Needs the extra `bench`.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import product
from multiprocessing import get_context
from operator import itemgetter
from pathlib import Path
from typing import Any

import fieldsim
from benchmarks import solids
from benchmarks.cad import HERE, measured
from benchmarks.timing import NOISE, log, own_output

TOLERANCE = 0.01
# A setting of NGSolve is given up after this many seconds.
PATIENCE = 8.0
# Netgen leaves some badly curved cells. NGSolve is spared their fields, from this many times the true peak up.
WILD = 1.1
# A sharp edge has no highest field for NGSolve to converge to.
PARTS = ("post in a cube", "barrier", "switch", "busbar")
Figures = tuple[float, float]


def figures_of(result: dict[str, Any]) -> Figures:
    return result["terminal"]["capacitance_pf"], result["peaks"]["air"]["kv_cm"]


def error_of(found: Figures, converged: Figures) -> float:
    return max(abs(a / b - 1) for a, b in zip(found, converged, strict=True))


def with_ngsolve(problem: tuple[Any, ...], setting: tuple[Any, ...], converged: Figures, limit: float) -> float | None:
    """Return the seconds to the first solve that is within the tolerance, or None if it takes longer than the limit."""
    import ngsolve

    from benchmarks import ngsolve_adaptive

    ngsolve.SetNumThreads(2)
    ngsolve.ngsglobals.msg_level = 0
    passed = None
    for seconds, capacitance, samplings in ngsolve_adaptive.steps(*problem, *setting):
        peaks = (float(each[each < WILD * converged[1]].max()) for each in samplings)
        error = min(error_of((capacitance, peak), converged) for peak in peaks)
        log(f"  NGSolve, {setting}: {seconds:.2f} s, {100 * error:.2f} %")
        if error < TOLERANCE and passed:
            return passed
        passed = seconds if error < TOLERANCE else None
        if seconds > limit and not passed:
            break
    return None


def compared(case: dict[str, Any], smoke: bool) -> dict[str, Any]:
    converged, loaded = figures_of(measured(HERE, case, "normal" if smoke else "fine")), fieldsim.load_case(case)
    runs = {
        accuracy: min((measured(HERE, case, accuracy) for _ in range(1 if smoke else 3)), key=itemgetter("seconds"))
        for accuracy in ("coarse", "normal")
    }
    errors = {accuracy: error_of(figures_of(run), converged) for accuracy, run in runs.items()}
    cheapest = "coarse" if max(errors.values()) < TOLERANCE else "normal"
    # The cases list their parts in the file's order.
    parts = case["geometry"]["parts"].items()
    roles = [loaded.materials[name].permittivity if name in loaded.materials else role for name, role in parts]
    problem = case["geometry"]["file"], roles, case.get("surroundings", {}).get("half_width_mm")
    settings, times = list(product((3, 4, 2), (1.0, 1.5, 2.0), ("bddc, vertex wirebasket",))), dict[str, float]()
    for setting in settings[:1] if smoke else settings:
        limit = 0.0 if smoke else min(PATIENCE, NOISE * min(times.values(), default=PATIENCE))
        # Netgen's OpenCASCADE cannot share a process with Gmsh's, and it crashes on some meshes.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            try:
                if seconds := process.submit(with_ngsolve, problem, setting, converged, limit).result():
                    times[str(setting)] = seconds
            except BrokenProcessPool:
                log(f"  NGSolve, {setting}: crashed")
    best = min(times, key=times.__getitem__, default=None)
    return {
        "fieldsim_s": {accuracy: round(run["seconds"], 2) for accuracy, run in runs.items()},
        "fieldsim_error_percent": {accuracy: round(100 * error, 2) for accuracy, error in errors.items()},
        "ngsolve_s": best and round(times[best], 2),
        "ngsolve_setting": best,
        "speedup_at_the_default": best and round(times[best] / runs["normal"]["seconds"], 2),
        "speedup_at_the_cheapest": best and round(times[best] / runs[cheapest]["seconds"], 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--smoke", action="store_true", help="one solve on each side, to see that this runs")
    options, output = parser.parse_args(), own_output()
    with tempfile.TemporaryDirectory() as folder:
        for part in options.part or (["barrier"] if options.smoke else PARTS):
            row = compared(solids.case_of(part, Path(folder)), options.smoke)
            print(f"{part}: {json.dumps(row)}", file=output, flush=True)


if __name__ == "__main__":
    main()
