"""Which rows of a table of possible tests would improve a model most."""

import numpy as np
import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.tables import Table
from fieldsim.training.dataset import conditions_in
from fieldsim.voltage import uncertainty
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.training_cases import CaseOrigin
from predictor import batch_design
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


def best_rows(model: Model, table: Table, possible: pd.DataFrame, count: int) -> list[int]:
    """Return positions in the table, the most useful first. Rows with the same inputs in `possible` count once."""
    conditions = conditions_in(pd.concat([possible, model.rows]))
    distinct, first = np.unique(conditions[: len(possible)], return_index=True)
    if count > len(first):
        raise InputError(
            f"{table.source}: the rows hold only {len(first)} tests that differ in what the model reads, so `count=` "
            f"cannot be {count}."
        )
    repeats = np.isin(distinct, conditions[len(possible) :])
    if CaseOrigin.of(model.context):
        uncertainties = [uncertainty.of_cases(model, columns_of(possible.iloc[first]))]
    else:
        measured = [target.measured for target in model.targets.values()]
        uncertainties = batch_design.of_table(model.rows, measured, possible.iloc[first])
    return [int(first[at]) for at in batch_design.best_batch(uncertainties, repeats, count)]
