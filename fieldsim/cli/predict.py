"""The commands that apply a model to a table: `predict` and `suggest`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fieldsim
from fieldsim import files, training
from fieldsim.cli import options
from fieldsim.cli.console import log, progress_bar

if TYPE_CHECKING:
    import pandas as pd

ModelPath = Annotated[Path, typer.Argument(help="A file written by train, or a shipped model: default or paper.")]
CsvPath = Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Write the CSV here.")]


def predict(
    model: ModelPath,
    table: options.TablePath,
    sheet: options.Sheet = None,
    ignore: options.Labels = None,
    csv_path: CsvPath = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Print a table as CSV with a model's predictions and their 90 % intervals added."""
    with progress_bar() as progress:
        frame = fieldsim.predict(
            model, table, sheet=sheet, ignore=ignore, out=csv_path, jobs=jobs, scheduler=scheduler, progress=progress
        )
    _show(frame, csv_path)


def suggest(
    model: ModelPath,
    table: Annotated[Path, typer.Option("--from", metavar="TABLE", help="The possible tests, one in each row.")],
    count: Annotated[int, typer.Option(metavar="N", help="How many tests to choose.")],
    sheet: options.Sheet = None,
    ignore: options.Labels = None,
    csv_path: CsvPath = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Print as CSV the possible tests that would improve a model most, the best first."""
    with progress_bar() as progress:
        frame = fieldsim.suggest(
            model,
            table,
            count,
            sheet=sheet,
            ignore=ignore,
            out=csv_path,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    if refused := int(frame["predicted"].isna().sum() if "predicted" in frame else 0):
        log.print(
            f"No prediction for {refused} of {len(frame)} rows, which are too far from the model's.", soft_wrap=True
        )
    _show(frame, csv_path)


def _show(frame: "pd.DataFrame", csv_path: Path | None) -> None:
    column = training.prediction.OUTSIDE
    if outside := int((frame[column] != "").sum()):
        log.print(f"Outside the training range: {outside} of {len(frame)} rows. See {column}.", soft_wrap=True)
    if csv_path is None:
        # As bytes, so that a redirect on Windows gets UTF-8 too.
        sys.stdout.buffer.write(files.safe_csv.csv_text(frame).encode())
    else:
        log.print(f"Wrote {csv_path}", soft_wrap=True)
