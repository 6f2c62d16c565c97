"""Applying a trained model to new rows, and choosing which of them to test next."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fieldsim import training
from fieldsim.files import outputs
from fieldsim.files.names import one_or_several
from fieldsim.files.safe_csv import csv_text
from fieldsim.files.tables import Table, TableSource, read_table
from fieldsim.progress import Progress, silent
from fieldsim.sweeps.workers import Workers
from fieldsim.training.prediction import predict_table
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
    """Return the table with `predicted`, `low` and `high` added, in the unit of the column that was trained on.

    A DataFrame keeps its index and its types. `ignore` names labels that look like case keys. `out` is a CSV
    file to write, which replaces unchanged predictions and nothing else.
    """
    return _answered(model, table, read_table(table, sheet), None, ignore, out, Workers(jobs, scheduler), progress)


def suggest(
    model: Model | Path | str,
    table: TableSource,
    count: int,
    *,
    sheet: str | None = None,
    ignore: Sequence[str] | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Return the `count` rows of a table of possible tests that would improve the model most, the best first.

    They come with their predictions. The other arguments are those of `predict`.
    """
    rows = read_table(table, sheet)
    training.suggestion.check_count(rows, count)
    return _answered(model, table, rows, count, ignore, out, Workers(jobs, scheduler), progress)


def _answered(
    source: Model | Path | str,
    table: TableSource,
    rows: Table,
    count: int | None,
    ignore: Sequence[str] | None,
    out: Path | str | None,
    workers: Workers,
    progress: Progress,
) -> pd.DataFrame:
    """Return every row with its prediction, or the `count` most useful ones."""
    labels = [rows.find(name) for name in one_or_several(ignore)]
    if out is not None:
        outputs.check_replaceable(Path(out), "table of predictions")
    model = training.loading.open_model(source, progress)
    if origin := CaseOrigin.of(model.context):
        inputs, result = training.case_predictions.predict_cases(
            model, origin, rows, labels, workers, progress, to_suggest=bool(count)
        )
    else:
        inputs, result = predict_table(model, rows, to_suggest=bool(count))
    if count:
        progress("choosing")
        result = result.iloc[training.suggestion.best_rows(model, rows, inputs, count)]
    if out is not None:
        outputs.write("table of predictions", {Path(out): csv_text(result)})
    if isinstance(table, pd.DataFrame):
        added = {name: result[name].to_numpy() for name in result if name not in rows.columns}
        return table.iloc[result.index].assign(**added)
    return result
