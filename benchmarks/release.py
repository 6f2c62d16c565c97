"""The same commands with this code and with another checkout's: python -m benchmarks.release FOLDER [--json]

Each runs as a new process, in this environment. The two sides take turns. The machine's speed drifts, so the ratio is
the median of each round's own.
"""

import argparse
import compileall
import json
import os
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import log, timed
from fieldsim.validation.bench import watching_memory

HERE = Path(__file__).parent.parent
# Each with its rounds.
COMMANDS = {
    "run": ("run standard", 11),
    "layouts": ("sweep standard --vary droplets.count=5,10,20,30 --seeds 3 --jobs 1 --no-report", 3),
    "films": ("sweep standard --vary pollution.conductance_s=log:1e-12:1e-4:300 --jobs 1 --no-report", 3),
    "post": ("run cubicle-post", 7),
    "sweep-droplets": ("sweep sweep-droplets", 3),
    "sweep-gap": ("sweep sweep-gap", 3),
    "sweep-pollution": ("sweep sweep-pollution", 3),
}
SMOKE = {"run": ("run sphere-gap --no-report", 1)}


def measured(checkout: Path, command: str) -> tuple[float, float]:
    """Seconds, and the peak MB with Gmsh."""
    arguments, environment = [sys.executable, "-m", "fieldsim", *shlex.split(command)], {"PYTHONPATH": str(checkout)}
    run = partial(subprocess.run, arguments, env=os.environ | environment, capture_output=True, check=True)
    with tempfile.TemporaryDirectory() as folder, watching_memory(own=False) as memory:
        seconds, _ = timed(partial(run, cwd=folder))
    return seconds, max(memory) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=HERE, help="the other checkout")
    parser.add_argument("--only", choices=COMMANDS, action="append")
    parser.add_argument("--smoke", action="store_true", help="one small case, to see that this runs")
    parser.add_argument("--json", action="store_true")
    options, document = parser.parse_args(), {}
    for side in (HERE, options.folder):
        # As an installation would.
        for package in ("fieldsim", "geometries", "predictor"):
            compileall.compile_dir(side / package, quiet=1)
    for name, (command, rounds) in (SMOKE if options.smoke else COMMANDS).items():
        if name in (options.only or COMMANDS):
            runs = [[measured(side, command) for side in (HERE, options.folder.resolve())] for _ in range(rounds)]
            (own_s, own_mb), (other_s, other_mb) = np.median(runs, axis=0).tolist()
            ratios = [other[0] / own[0] for own, other in runs]
            figures = {"own_s": own_s, "other_s": other_s, "own_mb": own_mb, "other_mb": other_mb}
            document[name] = figures | {"speedup": float(np.median(ratios)), "range": [min(ratios), max(ratios)]}
            log(f"fieldsim {command}: {float(np.median(ratios)):.2f} times as fast")
    print(json.dumps(document, indent=None if options.json else 1))


if __name__ == "__main__":
    main()
