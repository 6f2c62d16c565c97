"""Every learner on the 6,656 flashover voltages of LPA Science's polymer-insulator workbook.

    python -m benchmarks.learners PATH [--learner NAME]... [--seed N]
    python -m benchmarks.learners --smoke

The workbook is at github.com/LPA-Science/Flashover (LPA Science Inc and E. Ahani, CC0). It is read as
published, with the columns that `fieldsim train` chooses by itself.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from fieldsim.cli.console import log, out, print_table
from fieldsim.errors import InputError
from fieldsim.files.tables import Table, read_table
from fieldsim.training.dataset import dataset_from_columns
from fieldsim.training.fitting import Fit, Ranking
from fieldsim.training.validation import cross_validation
from predictor.methods import METHODS

TARGET = "Flashover Voltage"
GROUPS = {
    "Random 5-fold": None,
    "Unseen salt": "Salt Deposit Density",
    "Unseen insulator": "Polymeric Insulator Sample Number",
}


def made_up_table() -> Table:
    """A few rows with the workbook's headers."""
    insulator, salt, humidity = np.array(list(product([1, 2, 3], [0.03, 0.1, 0.3], [65, 80, 95]))).T
    creepage = 600 + 20 * insulator
    columns = {
        "Polymeric Insulator Sample Number": insulator,
        "Creepage Distance": creepage,
        "Relative Humidity": humidity,
        "Salt Deposit Density": salt,
        TARGET: 8 * creepage * salt**-0.25 / humidity,
    }
    return read_table(pd.DataFrame(columns))


def run(table: Table, learners: list[str], seed: int) -> None:
    mapes: dict[str, list[str]] = {}
    seconds: dict[str, float] = {}
    for label, group in GROUPS.items():
        log.print(f"{label}...")
        data = dataset_from_columns(table, [TARGET], group=group)
        (results,) = Ranking.of(data, learners, cross_validation(data, seed=seed)).targets.values()
        for result in results:
            mapes.setdefault(result.name, []).append(f"{result.scores['mape_percent']:.3f}")
            seconds.setdefault(result.name, result.held_out.seconds)
    rows = [[name, *mapes[name], f"{seconds[name]:.1f}"] for name in mapes]
    print_table("Held-out MAPE in %, and the time of the 5 folds", ["Learner", *GROUPS, "Sec"], rows)

    start = time.perf_counter()
    data = dataset_from_columns(table, [TARGET])
    training = Fit.of(data, validation=cross_validation(data, seed=seed))
    elapsed = time.perf_counter() - start
    (trained,) = training.targets.values()
    out.print(
        f"train with {training.model.learner} on {len(data.inputs):,} rows: {elapsed:.0f} s. "
        f"Its 90 % intervals hold {trained.held_out.scores['coverage_percent']:.1f} % of held-out rows.",
        soft_wrap=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("path", type=Path, nargs="?")
    source.add_argument("--smoke", action="store_true", help="a few made-up rows, to see that this runs")
    parser.add_argument("--learner", action="append", default=[], choices=METHODS, help="default: all")
    parser.add_argument("--seed", type=int, default=0, help="draws the random folds")
    arguments = parser.parse_args()
    try:
        if arguments.smoke:
            run(made_up_table(), arguments.learner or ["tree"], arguments.seed)
        else:
            run(read_table(arguments.path, "Whole samples"), arguments.learner, arguments.seed)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
