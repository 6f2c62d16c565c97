"""A model's predictions for the rows of a table."""

from contextlib import suppress

import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.names import matching, name_key, without_unit
from fieldsim.files.tables import Table
from fieldsim.training.columns import read_categories
from fieldsim.training.outliers import refuse_impossible
from fieldsim.training.roles import is_label
from fieldsim.voltage.data_errors import as_input_error
from predictor.inputs import Input
from predictor.model import Model, Prediction

OUTSIDE = "outside_training_range"


def predict_table(model: Model, table: Table, *, to_suggest: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows' inputs and the table with predictions, for a model of the table's own columns."""
    X = _model_inputs(model, table)
    if to_suggest:
        refuse_impossible(table, X)
    with as_input_error(table.source):
        return X, with_predictions(table, {target: model.predict(X, target) for target in model.targets})


def with_predictions(table: Table, predictions: dict[str, Prediction], **more: object) -> pd.DataFrame:
    """Return the table with `predicted`, `low`, `high`, any `more` columns, and the inputs outside the training range.

    With several targets, the first three end in the target's name.
    """
    added: dict[str, object] = {}
    for target, result in predictions.items():
        suffix = f"_{target}" if len(predictions) > 1 else ""
        for name, values in (("predicted", result.predicted), ("low", result.low), ("high", result.high)):
            added[name + suffix] = [float(f"{value:.8g}") for value in values]
    added |= more | {OUTSIDE: ["; ".join(names) for names in result.outside]}
    if taken := [name for name in added if name in table.columns]:
        raise InputError(f"{table.source} already has a column {taken[0]!r}. Rename or delete it.")
    given = pd.DataFrame({name: _as_written(table, name) for name in table.columns})
    return given.reset_index(drop=True).assign(**added)


def _model_inputs(model: Model, table: Table) -> pd.DataFrame:
    """Return the model's inputs from the table's columns, matched by name."""
    columns: dict[str, object] = {}
    taken: dict[str, str] = {}
    for each in model.inputs:
        given = matching(each.name, table.columns)
        if each.categories and is_label(each.name) and (given or each.varies):
            # A row that names no specimen is one of a new specimen.
            columns[each.name] = table.written(table.find(each.name)).fillna("").map(str) if given else ""
        elif each.varies or given:
            name = _column_for(each, table)
            if taken.setdefault(name, each.name) != each.name:
                raise InputError(f"{table.source}: {name!r} could be {taken[name]!r} or {each.name!r}. Name it fully.")
            columns[each.name] = read_categories(table, name) if each.categories else table.numbers(name)
        else:
            columns[each.name] = each.categories[0] if each.categories else each.low
    return pd.DataFrame(columns, index=table.cells.index)


def _column_for(each: Input, table: Table) -> str:
    stem = name_key(without_unit(each.name))
    other_unit = [name for name in table.columns if name_key(without_unit(name)) == stem]
    if other_unit and not matching(each.name, table.columns):
        raise InputError(
            f"{table.source}: the model needs {each.name!r}, but the column is {other_unit[0]!r}. "
            "Convert it to the model's unit and rename it."
        )
    return table.find(each.name)


def _as_written(table: Table, name: str) -> pd.Series:
    """Return a column as written (007 stays 007), except that its decimal commas become points."""
    cells = table.cells[name]
    if any("," in str(cell) for cell in cells):
        with suppress(InputError):
            values = table.values(name)
            if not any(isinstance(value, str) for value in values):
                return values
    return cells
