"""The built-in ribbed post beside NGSolve: python -m benchmarks.parts [--json]

fieldsim runs at its defaults, from the case to the voltage. NGSolve gives only the capacitance and the field at the
insert's tip, on the quickest of many meshes that is accurate enough. Needs the extra `bench`.
"""

import argparse
import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import fieldsim
from benchmarks.timing import Ladder, own_output, quickest, timed
from fieldsim.validation.bench import watching_memory

FOLDER = Path(__file__).parent.parent / "tests/fieldsim/validation/reference"
REFERENCE = json.loads((FOLDER / "ribbed-post.json").read_text())
CASE, TOLERANCE = FOLDER / "ribbed-post.toml", 0.01


def error_of(figures: tuple[float, float]) -> float:
    expected = REFERENCE["terminal"]["capacitance_pf"], REFERENCE["insert_tip_kv_cm"]
    return float(max(abs(found / value - 1) for found, value in zip(figures, expected, strict=True)))


def ours(smoke: bool) -> dict[str, Any]:
    fieldsim.run("spacer")
    with watching_memory() as memory:
        seconds, result = min((timed(partial(fieldsim.run, CASE)) for _ in range(1 if smoke else 5)), key=itemgetter(0))
    if (error := error_of((result.terminal.capacitance_pf, result.peaks["insulator"].kv_cm))) > TOLERANCE:
        sys.exit(f"fieldsim is not within {TOLERANCE:.0%}.")
    return {"fieldsim_s": seconds, "fieldsim_mb": max(memory) / 1e6, "fieldsim_error_percent": 100 * error}


def theirs(smoke: bool) -> dict[str, Any]:
    import ngsolve

    from benchmarks import ngsolve_post

    ngsolve.SetNumThreads(1)
    ngsolve.ngsglobals.msg_level = 0
    choices = list(product((3, 4, 2), (0.5, 0.7), (0.3, 1.5)))
    ladders: dict[str, Ladder[ngsolve_post.Figures]] = {
        f"order {order}, grading {grading}, tip {tip}": [
            (f"scale {scale}", partial(ngsolve_post.solve, CASE, scale, tip * scale, order, grading))
            for scale in (2.8, 2, 1.4, 1, 0.7, 0.5, 0.35, 0.25)
        ]
        for order, grading, tip in (choices[:1] if smoke else choices)
    }
    seconds, setting, _ = quickest("NGSolve", ladders, error_of, TOLERANCE)
    return {"ngsolve_s": seconds, "ngsolve_setting": setting}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--smoke", action="store_true", help="each side once, to see that this runs")
    parser.add_argument("--json", action="store_true")
    options, output, row = parser.parse_args(), own_output(), dict[str, Any]()
    for side in (ours, theirs):
        # Each side has a process of its own, so that its libraries and its memory are its own too.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), partial(threadpool_limits, 1)) as process:
            row |= process.submit(side, options.smoke).result()
    row["fieldsim_over_ngsolve"] = row["fieldsim_s"] / row["ngsolve_s"]
    print(json.dumps({"insulator": row}, indent=None if options.json else 1), file=output, flush=True)


if __name__ == "__main__":
    main()
