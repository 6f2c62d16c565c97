"""Applying a trained model to new rows."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fieldsim import training
from fieldsim.files.names import one_or_several
from fieldsim.files.tables import TableSource, read_table
from fieldsim.progress import Progress, silent
from fieldsim.sweeps.workers import Workers
from fieldsim.training.prediction import predict_table
from fieldsim.training.prediction_file import check_predictions_path, write_predictions
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.model import Model


def predict(
    model: Model | Path | str,
    table: TableSource,
    *,
    sheet: str | None = None,
    ignore: Sequence[str] | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The table with `predicted`, `low` and `high` added, in the unit of the column that was trained on.

    A DataFrame keeps its index and its types. `ignore` names labels that look like case keys. `out` is a CSV
    file to write, which replaces unchanged predictions and nothing else.
    """
    rows = read_table(table, sheet)
    labels = [rows.find(name) for name in one_or_several(ignore)]
    if out is not None:
        check_predictions_path(Path(out), rows)
    model = training.loading.open_model(model, progress)
    if origin := CaseOrigin.of(model.context):
        workers = Workers(jobs, scheduler)
        result = training.simulated.predict_cases(model, origin, rows, workers, progress, labels)
    else:
        result = predict_table(model, rows)
    if out is not None:
        write_predictions(Path(out), result, rows)
    if isinstance(table, pd.DataFrame):
        return table.assign(**{name: result[name].to_numpy() for name in result if name not in rows.columns})
    return result
