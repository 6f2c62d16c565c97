"""The ribbed post, built in and from STEP, beside NGSolve: python -m benchmarks.parts [--json] [insulator] [step]

fieldsim runs at its defaults, from the case to the voltage. NGSolve gives only the capacitance and the field at the
insert's tip, on the quickest of many meshes that is accurate enough. Needs the extra `bench`.

fieldsim finds that the STEP file is a body of revolution. So it is also timed in 3D, in which NGSolve solves it.
"""

import argparse
import json
import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from unittest import mock

from threadpoolctl import threadpool_limits

import fieldsim
from benchmarks.timing import Ladder, log, own_output, quickest, timed
from fieldsim.validation.bench import watching_memory

FOLDER = Path(__file__).parent.parent / "tests/fieldsim/validation/reference"
REFERENCE = json.loads((FOLDER / "ribbed-post.json").read_text())
# For each part: its file, the name of its body, and the error that both sides must stay within.
PARTS = {
    "insulator": (FOLDER / "ribbed-post.toml", "insulator", 0.01),
    "step": (FOLDER / "ribbed-post.step", "Body", 0.02),
}
ROLES = {"HV": "live", "Base": "ground", "Body": {"permittivity": 4}}


def error_of(figures: tuple[float, float]) -> float:
    expected = REFERENCE["terminal"]["capacitance_pf"], REFERENCE["insert_tip_kv_cm"]
    return float(max(abs(found / value - 1) for found, value in zip(figures, expected, strict=True)))


def ours(part: str, smoke: bool) -> dict[str, Any]:
    (file, body, tolerance), times = PARTS[part], []

    def run(case: Any) -> tuple[fieldsim.Result, tuple[float, float]]:
        result = fieldsim.run(case)
        return result, (result.terminal.capacitance_pf, result.peaks[body].kv_cm)

    fieldsim.run("spacer")
    with tempfile.TemporaryDirectory() as folder, watching_memory() as memory:
        for round_ in range(1 if smoke else 5):
            # What is known of a file is kept by its content, so each round gets a file that differs.
            (copy := Path(folder) / f"{round_}{file.suffix}").write_bytes(file.read_bytes() + b"\n" * (round_ + 1))
            case = copy if part == "insulator" else {"geometry": {"file": str(copy), "parts": ROLES}}
            seconds, (result, figures) = timed(partial(run, case))
            log(f"  fieldsim: {seconds:.3f} s, {100 * error_of(figures):.2f} %")
            times.append(seconds)
            unknowns = result.simulation.field.system.unknowns
            del result
            if sum(times) > 10:
                break
    if error_of(figures) > tolerance:
        sys.exit(f"fieldsim is not within {tolerance:.0%}.")
    return {
        "fieldsim_s": min(times),
        "fieldsim_mb": max(memory) / 1e6,
        "fieldsim_unknowns": unknowns,
        "fieldsim_error_percent": 100 * error_of(figures),
    }


def ours_in_3d(part: str, smoke: bool) -> dict[str, Any]:
    with mock.patch("geometries.imported.cad.common_axis", return_value=None):
        return {key.replace("fieldsim", "fieldsim_in_3d"): value for key, value in ours(part, smoke).items()}


def theirs(part: str, smoke: bool) -> dict[str, Any]:
    import ngsolve

    from benchmarks import ngsolve_peer, ngsolve_post

    ngsolve.SetNumThreads(1)
    ngsolve.ngsglobals.msg_level = 0
    file, _, tolerance = PARTS[part]
    # Netgen cannot mesh the solids more coarsely.
    scales = (2.8, 2, 1.4, 1, 0.7, 0.5, 0.35, 0.25) if part == "insulator" else (1.2, 1, 0.8, 0.65, 0.5)
    settings = [ngsolve_peer.DIRECT] if part == "insulator" else ["bddc, vertex wirebasket", "multigrid"]
    choices = list(product((3, 4, 2), (0.5, 0.7), (0.3, 1.5), settings))
    ladders: dict[str, Ladder[ngsolve_post.Figures]] = {
        f"order {order}, grading {grading}, tip {tip}, {setting}": [
            (f"scale {scale}", partial(ngsolve_post.solve, file, scale, tip * scale, order, grading, setting))
            for scale in scales
        ]
        for order, grading, tip, setting in (choices[:1] if smoke else choices)
    }
    seconds, setting, _ = quickest("NGSolve", ladders, error_of, tolerance)
    return {"ngsolve_s": seconds, "ngsolve_setting": setting}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: both")
    parser.add_argument("--smoke", action="store_true", help="the built-in insulator once, to see that this runs")
    parser.add_argument("--json", action="store_true")
    options, output, document = parser.parse_args(), own_output(), {}
    for part in options.parts or (["insulator"] if options.smoke else PARTS):
        log(part)
        row: dict[str, Any] = {}
        for side in (ours, theirs) if part == "insulator" else (ours, ours_in_3d, theirs):
            # Each side has a process of its own, so that its libraries and its memory are its own too.
            context = multiprocessing.get_context("spawn")
            with ProcessPoolExecutor(1, context, partial(threadpool_limits, 1)) as process:
                row |= process.submit(side, part, options.smoke).result()
        ours_s = {key: value for key, value in row.items() if key.startswith("fieldsim") and key.endswith("_s")}
        document[part] = row | {f"{key[:-2]}_over_ngsolve": value / row["ngsolve_s"] for key, value in ours_s.items()}
    print(json.dumps(document, indent=None if options.json else 1), file=output, flush=True)


if __name__ == "__main__":
    main()
