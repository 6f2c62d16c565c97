"""Applying a model of cases to a table, whose rows are simulated from the model's own base case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.case.key_columns import key_columns, row_changes, warn_unused_columns
from fieldsim.case.keys import flattened
from fieldsim.case.parse import build_case, changed
from fieldsim.errors import InputError, located
from fieldsim.files.names import matching
from fieldsim.files.tables import Table
from fieldsim.progress import Progress
from fieldsim.simulation.meshes.refinement import MeshAccuracy
from fieldsim.sweeps.workers import Workers
from fieldsim.training.prediction import with_predictions
from fieldsim.training.simulated import places_of, refuse_air_gaps, solved_rows, target_per_quoted
from fieldsim.voltage.prediction import predict_events
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import SHIPPED_MODELS, shipped_model
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.model import Model, Prediction


def predict_cases(
    model: Model,
    origin: CaseOrigin,
    table: Table,
    ignore: Sequence[str],
    workers: Workers,
    progress: Progress,
    *,
    to_suggest: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows' quantities, and the table with predictions in the unit of the model's target column.

    A row that is too far from the training data is refused. Among tests `to_suggest`, it only gets no prediction.
    """
    with located("The model's base case"):
        base = build_case(origin.base)
    changes, places = _changes(model, origin, table, ignore), places_of(table)
    if to_suggest:
        refuse_air_gaps(table, base, changes)
    records = solved_rows(base, changes, places, workers, progress)
    inputs = pd.DataFrame([record["quantities"] for record in records])
    errors = np.array([MeshAccuracy(*record["mesh"]).error for record in records])

    quoted, bases = np.full((len(places), 3), np.nan), [""] * len(places)
    for row, answer in enumerate(predict_events(model, columns_of(inputs), [None] * len(places), errors)):
        if isinstance(answer, InputError):
            if not to_suggest:
                raise InputError(f"{places[row]}: {answer}")
        elif voltage := answer.possible().get(origin.event):
            quoted[row], bases[row] = voltage.quoted, voltage.basis
        else:
            raise InputError(f"{places[row]}: no gas lies in the field of this case, so it has no corona inception.")

    kv, low, high = target_per_quoted(origin, inputs) * quoted.T
    seen = pd.DataFrame(flattened(changed(base, change).resolved()) for change in origin.changes)
    outside = [[key for key, value in row.items() if not _within(value, seen.get(key))] for row in changes]
    predictions = dict.fromkeys(model.targets, Prediction(kv, low, high, outside))
    return inputs, with_predictions(table, predictions, prediction_basis=bases)


def _changes(model: Model, origin: CaseOrigin, table: Table, ignore: Sequence[str]) -> list[dict[str, Any]]:
    """Return the keys that each row changes in the model's base case."""
    known = [column for name in [*origin.labels, *model.targets] for column in matching(name, table.columns)]
    columns, trained = key_columns(table, [*known, *ignore]), origin.changes
    warn_unused_columns(table, [name for name in table.columns if name not in [*columns.values(), *known, *ignore]])
    missing = [key for key in trained[0] if key not in columns and len({str(row.get(key)) for row in trained}) > 1]
    # The user may have forgotten a column that they trained on. A shipped model's columns are not expected.
    if missing and model not in map(shipped_model, SHIPPED_MODELS):
        raise InputError(f"{table.source} has no column {', '.join(missing)}, which the model was trained on. Add it.")
    return row_changes(table, columns)


def _within(value: object, seen: pd.Series | None) -> bool:
    known = [] if seen is None else seen.dropna().tolist()
    return bool(min(known) <= value <= max(known)) if known and isinstance(value, int | float) else value in known
