"""The shipped drawings in a warm process, and the search for the smallest bushing: python -m benchmarks.sections"""

import argparse
from functools import partial

import fieldsim
from benchmarks.timing import log, shortest, timed

CASES = ("wall-bushing", "cable-end", "graded-bushing", "disc-string")
RANGES = {"parameters.rod": (5, 20), "parameters.screen": (15, 60), "parameters.length": (120, 400)}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name, seconds in zip(CASES, shortest([partial(fieldsim.run, each) for each in CASES], rounds=4), strict=True):
        log(f"{name}: {seconds:.2f} s")
    seconds, found = timed(partial(fieldsim.design, "wall-bushing", RANGES, minimise="parameters.volume"))
    log(f"The smallest bushing: {seconds:.0f} s for {len(found.answer.trials)} trials, and {found.value:.4g} litres")


if __name__ == "__main__":
    main()
