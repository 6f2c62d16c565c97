"""Which rows of a table of possible tests would improve a model most."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.tables import Table
from fieldsim.training.dataset import conditions_in
from fieldsim.training.outliers import refuse_impossible
from fieldsim.training.prediction import model_inputs, predict_table
from fieldsim.voltage.data_errors import as_input_error
from predictor import batch_design
from predictor.batch_design import Uncertainty
from predictor.model import Model

MAX_CANDIDATES, MAX_COUNT = 20_000, 500


def check_count(table: Table, count: int) -> None:
    """Refuse what is past a limit, before any row is simulated."""
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_COUNT:
        raise InputError(f"`count=` must be a whole number from 1 to {MAX_COUNT}, not {count!r}.")
    if (rows := len(table.cells)) > MAX_CANDIDATES:
        raise InputError(f"{table.source} has {rows:,} rows, past the limit of {MAX_CANDIDATES:,} possible tests.")
    if count > rows:
        raise InputError(f"{table.source} has {rows:,} rows, so `count=` cannot be {count}.")


def suggest_rows(model: Model, table: Table, count: int) -> pd.DataFrame:
    """Return the chosen rows with their predictions, for a model whose inputs are the table's own columns."""
    X = model_inputs(model, table)
    refuse_impossible(table, X)

    def uncertainties(possible: pd.DataFrame) -> list[Uncertainty]:
        return batch_design.of_table(model.rows, [target.measured for target in model.targets.values()], possible)

    with as_input_error(table.source):
        chosen = best_rows(table, X, model.rows, uncertainties, count)
    return predict_table(model, table).iloc[chosen]


def best_rows(
    table: Table,
    possible: pd.DataFrame,
    measured: pd.DataFrame,
    uncertainties: Callable[[pd.DataFrame], Sequence[Uncertainty]],
    count: int,
) -> list[int]:
    """Return positions in the table, the most useful first. Rows that are the same to the model count once."""
    conditions = conditions_in(pd.concat([possible, measured]))
    distinct, first = np.unique(conditions[: len(possible)], return_index=True)
    if count > len(first):
        raise InputError(
            f"{table.source}: the rows hold only {len(first)} tests that differ in what the model reads, so `count=` "
            f"cannot be {count}."
        )
    repeats = np.isin(distinct, conditions[len(possible) :])
    return [int(first[at]) for at in batch_design.best_batch(uncertainties(possible.iloc[first]), repeats, count)]
