"""Suggested tests against random ones, on LPA Science's polymer-insulator workbook.

    python -m benchmarks.suggestions PATH [--seeds N] [--learner NAME]
    python -m benchmarks.suggestions --smoke

For each seed, a third of the workbook's conditions is set aside to score on. A model is trained on 12 random rows of
the rest. Then 12 more are added, either at random or as `suggest` chooses them, and the model is trained again.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import fieldsim
from benchmarks.learners import TARGET, made_up_table
from fieldsim.cli.console import out, print_table
from fieldsim.files.tables import Table, read_table
from fieldsim.training.dataset import dataset_from_columns
from predictor.model import Model


def trial(rows: pd.DataFrame, conditions: np.ndarray, seed: int, batch: int, learner: str | None) -> list[float]:
    """Return the MAPE of the first rows alone, with random ones and with suggested ones, and the time to suggest."""
    random, inputs = np.random.default_rng(seed), list(rows.drop(columns=TARGET))
    aside = random.permutation(conditions.max() + 1)[conditions] % 3 == 0
    scored, pool = rows[aside], rows[~aside].sample(frac=1, random_state=random)

    def trained(tests: pd.DataFrame) -> Model:
        return fieldsim.train(tests, TARGET, inputs=inputs, learner=learner, keep_outliers=True).model

    def error(model: Model) -> float:
        predicted = fieldsim.predict(model, scored[inputs])["predicted"]
        return float(100 * (predicted / scored[TARGET] - 1).abs().mean())

    first, start = trained(pool[:batch]), time.perf_counter()
    chosen = fieldsim.suggest(first, pool[batch:][inputs], batch)
    seconds, suggested = time.perf_counter() - start, pd.concat([pool[:batch], pool.loc[chosen.index]])
    return [error(first), error(trained(pool[: 2 * batch])), error(trained(suggested)), seconds]


def run(table: Table, seeds: int, batch: int, learner: str | None) -> None:
    data = dataset_from_columns(table, [TARGET])
    rows = pd.concat([data.inputs[data.used], data.targets.set_axis([TARGET], axis=1)], axis=1).reset_index(drop=True)
    found = np.array([trial(rows, data.conditions, seed, batch, learner) for seed in range(seeds)])
    header = ["Seed", f"{batch} random", f"{2 * batch} random", f"{batch} random, {batch} suggested", "Sec"]
    means = found.mean(axis=0)
    print_table("MAPE in %", header, [*([seed, *row] for seed, row in enumerate(found)), ["mean", *means]])
    better = (found[:, 2] < found[:, 1]).sum()
    out.print(f"Suggested over random: {means[2] / means[1]:.3f}. It is better for {better} of {seeds} seeds.")
    ratios = [part[:, 2].sum() / part[:, 1].sum() for part in np.array_split(found, max(seeds // 8, 1))]
    out.print(f"Eight seeds at a time give from {min(ratios):.2f} to {max(ratios):.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("path", type=Path, nargs="?")
    source.add_argument("--smoke", action="store_true", help="a few made-up rows, to see that this runs")
    parser.add_argument("--seeds", type=int, default=96)
    parser.add_argument("--learner", help="default: that of train")
    arguments = parser.parse_args()
    if arguments.smoke:
        run(made_up_table(), 1, 8, "tree")
    else:
        run(read_table(arguments.path, "Whole samples"), arguments.seeds, 12, arguments.learner)


if __name__ == "__main__":
    main()
