"""CAD in 3D with this code and with another checkout's: python -m benchmarks.cad [FOLDER] [--case FILE]

Each run is a new process, which has solved one small case before. It goes from the STEP file to all results.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import solids
from benchmarks.timing import log
from fieldsim.validation.bench import watching_memory

HERE = Path(__file__).parent.parent
# It uses only names that every version has.
PROGRAM = """
import json, sys, time, fieldsim
fieldsim.run("spacer")
start = time.perf_counter()
result = fieldsim.run(json.loads(sys.argv[1]), {"mesh.accuracy": sys.argv[2]}).to_dict()
print(json.dumps(result | {"seconds": time.perf_counter() - start}))
"""


def measured(checkout: Path, case: object, accuracy: str = "normal") -> dict[str, Any]:
    """Return the content of result.json, with its `seconds` and its peak memory in `mb`."""
    arguments, path = [sys.executable, "-P", "-c", PROGRAM, json.dumps(case), accuracy], {"PYTHONPATH": str(checkout)}
    with watching_memory(own=False) as memory:
        done = subprocess.run(arguments, env=os.environ | path, capture_output=True, check=True)
    return dict(json.loads(done.stdout), mb=max(memory) / 1e6)


def figures(result: dict[str, Any]) -> dict[str, float]:
    peaks = {f"peak in {name}": peak["kv_cm"] for name, peak in result["peaks"].items()}
    streamer = result["criteria"]["streamer_inception_kv_peak"]
    return {"capacitance": result["terminal"]["capacitance_pf"], "streamer inception": streamer, **peaks}


def compared(other: Path | None, case: object, rounds: int) -> dict[str, Any]:
    """The two sides take turns, and the ratio is the median of each round's own."""
    runs = [[measured(side, case) for side in (HERE, other) if side] for _ in range(rounds)]
    own, (seconds, mb) = (
        runs[0][0],
        (np.array([[each[key] for each in run] for run in runs]) for key in ("seconds", "mb")),
    )
    row = {"seconds": np.median(seconds, axis=0).round(2).tolist(), "mb": np.median(mb, axis=0).round().tolist()}
    row["estimated_error_percent"] = round(own["mesh"]["estimated_error_percent"], 2)
    if other:
        theirs = figures(runs[0][1])
        row["speedup"] = round(float(np.median(seconds[:, 1] / seconds[:, 0])), 2)
        row["difference_percent"] = {name: round(100 * (x / theirs[name] - 1), 2) for name, x in figures(own).items()}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", help="the other checkout; without it only this code is timed")
    parser.add_argument("--case", action="append", help="a case file, instead of the drawn parts")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--smoke", action="store_true", help="one part once, to see that this runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.case or (["barrier"] if options.smoke else solids.PARTS):
            case = name if options.case else solids.case_of(name, Path(folder))
            row = compared(options.folder and options.folder.resolve(), case, 1 if options.smoke else options.rounds)
            log(f"{name}: {json.dumps(row)}")


if __name__ == "__main__":
    main()
