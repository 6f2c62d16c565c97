"""The commands that learn from a table: `train` and `compare`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fieldsim
from fieldsim.cli.console import log, out, print_json, print_table, progress_bar
from fieldsim.cli.options import AsJson, Figures, Jobs, NoReport, ReportFile, Scheduler, Sheet, TablePath
from fieldsim.cli.reports import check_report, write_report
from fieldsim.files.paths import safe_name
from fieldsim.report.text.score_labels import LEGEND, METRIC_LABELS, spread_rows

if TYPE_CHECKING:
    from fieldsim import Comparison, Training
    from fieldsim.training.dataset import Dataset

_LEARNERS = (
    "gaussian-process, gs-svr, polynomial-svm, gaussian-svm, ann, tree, boosting, random-forest, baseline; "
    "with --base also anchored-gs-svr, paper-gs-svr and physics"
)
MOST_RANKED = 12
# Short enough for the comparison to fit 80 columns.
_FORMATS = (".3g", ".3f", ".2f", ".4f", ".4f", ".3f")


class Generator(StrEnum):
    TD_ERCS = "td-ercs"
    NUMPY = "numpy"


def _columns(flag: str, text: str) -> object:
    return typer.Option(flag, metavar="COLUMN", help=f"{text} Repeat it for several.")


def _range(text: str) -> tuple[float, float]:
    low, colon, high = text.partition(":")
    try:
        return float(low), float(high if colon else low)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is neither a range such as -5:17, nor one number.") from None


def _searched(name: str) -> object:
    text = f"GS-SVR: keep the search to this range of log₂ {name}. Default: it widens as far as that helps."
    return typer.Option(metavar="LOW:HIGH", parser=_range, help=text)


Targets = Annotated[list[str], _columns("--target", "The column to predict.")]


def _table_options(
    *,
    base: Annotated[
        str | None, typer.Option(metavar="CASE", help="Simulate each row: this case, changed by the key columns.")
    ] = None,
    event: Annotated[
        str | None,
        typer.Option(metavar="corona|arc|flashover", help="With --base: what the target measured. Default: arc."),
    ] = None,
    peak: Annotated[bool, typer.Option("--peak", help="With --base: the target holds peak voltages, not rms.")] = False,
    pool: Annotated[bool, typer.Option("--pool", help="The targets are repeated shots of one quantity.")] = False,
    keep_outliers: Annotated[
        bool, typer.Option("--keep-outliers", help="Use values that look like an overload, a missing value or a slip.")
    ] = False,
    sheet: Sheet = None,
    group: Annotated[str | None, typer.Option(metavar="COLUMN", help="Hold out whole groups of this column.")] = None,
    inputs: Annotated[list[str] | None, _columns("--input", "Use only the inputs named.")] = None,
    ignore: Annotated[list[str] | None, _columns("--ignore", "A column that is not an input.")] = None,
    categories: Annotated[list[str] | None, _columns("--category", "An input whose numbers are names.")] = None,
    folds: Annotated[int | None, typer.Option(min=2, max=100, help="Default: 5, or one for each group.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the random validation splits.")] = 0,
    log2_c: Annotated[Any, _searched("C")] = None,
    log2_gamma: Annotated[Any, _searched("γ")] = None,
    epsilon: Annotated[
        float | None,
        typer.Option(help="GS-SVR: errors within this many standard deviations of the target cost nothing."),
    ] = None,
    search_folds: Annotated[
        int | None, typer.Option(min=2, max=100, help="GS-SVR: the folds of its grid search. Default: 5.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Declare the options that `train` and `compare` share. Only the signature of this function is used."""


def _with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the shared options in place of the command's `**options`."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = inspect.signature(_table_options).parameters.values()
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ |= _table_options.__annotations__
    return command


@_with_table_options
def train(
    table: TablePath,
    target: Targets,
    model_path: Annotated[Path, typer.Option("--out", metavar="FILE", help="The model file to write.")],
    learner: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"{_LEARNERS}. Default: gaussian-process, or with --base anchored-gs-svr."),
    ] = None,
    no_report: NoReport = False,
    figures: Figures = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Fit a model to a table of measurements, and score it on held-out rows."""
    ending = ".report.html" if model_path.suffix.lower() == ".html" else ".html"
    report = model_path.parent / f"{model_path.stem}{ending}"
    check_report(report, "training", not no_report)
    with progress_bar() as progress:
        result = fieldsim.train(table, target, learner=learner, out=model_path, progress=progress, **options)
    if as_json:
        print_json(result.summary())
    else:
        _show_training(result)
    log.print(f"Wrote {model_path}", soft_wrap=True)
    write_report(result, report, not no_report, figures)


@_with_table_options
def compare(
    table: TablePath,
    target: Targets,
    learner: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"{_LEARNERS}. Default: all.")] = None,
    bootstrap: Annotated[bool, typer.Option("--bootstrap", help="Score out of bag instead of by folds.")] = False,
    resamples: Annotated[
        int | None,
        typer.Option(min=2, max=1000, help="The number of bootstrap resamples. Default: 100, fewer above 200 rows."),
    ] = None,
    generator: Annotated[
        Generator | None, typer.Option(help="The bootstrap's random numbers. Default: td-ercs.")
    ] = None,
    report: ReportFile = None,
    no_report: NoReport = False,
    figures: Figures = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score every learner on the same held-out rows."""
    report = report or Path("results") / f"compare-{safe_name(table.stem)}.html"
    check_report(report, "comparison", not no_report)
    with progress_bar() as progress:
        result = fieldsim.compare(
            table,
            target,
            learners=learner or (),
            bootstrap=bootstrap,
            resamples=resamples,
            generator=generator.value if generator else None,
            progress=progress,
            **options,
        )
    if as_json:
        print_json(result.summary())
    else:
        _show_comparison(result)
    write_report(result, report, not no_report, figures)


def _show_data(data: "Dataset", validation: str) -> None:
    lines = [f"{data.source}: {len(data.inputs):,} rows", f"Inputs: {', '.join(data.users_inputs)}"]
    lines += [f"Not used: {name}: {why}" for name, why in data.left_out.items()]
    out.print(*lines, f"Validation: {validation}", "", sep="\n", soft_wrap=True)


def _show_notes(notes: Sequence[str]) -> None:
    out.print(LEGEND, soft_wrap=True)
    for note in notes:
        out.print(f"Note: {note}", soft_wrap=True)


def _cells(scores: Mapping[str, float | None]) -> list[str | None]:
    values = (scores[metric] for metric in METRIC_LABELS)
    return [
        None if value is None else format(value, form if abs(value) < 1e5 else ".3g")
        for value, form in zip(values, _FORMATS, strict=True)
    ]


def _show_training(trained: "Training") -> None:
    _show_data(trained.data, trained.validation.description)
    for name, result in trained.targets.items():
        scores, baseline = result.held_out.scores, result.baseline.scores
        rows = [[label, scores[metric], baseline[metric]] for metric, label in METRIC_LABELS.items()]
        rows.append(["Inside the 90 % interval, %", scores["coverage_percent"], None])
        print_table(f"{name}, held out", ["Score", trained.model.learner, "baseline"], rows)
        if result.search:
            c, gamma = result.search.best
            out.print(f"The grid search chose log₂ C = {c:g} and log₂ γ = {gamma:g}.\n", soft_wrap=True)
        if result.shares is not None:
            header = ["Column", "Alone", "90 % from", "to", "Beyond the others", "90 % from", "to"]
            title = "Importance: % of the variance of log voltage that a column explains"
            print_table(title, header, result.shares.head(MOST_RANKED).itertuples())
        else:
            rises = [(" + ".join(each.inputs), each.rise, each.low, each.high) for each in result.held_out.together]
            title = "Importance: the rise in RMSE when an input is shuffled. Correlated inputs are shuffled together."
            print_table(title, ["Inputs", "Rise", "90 % from", "to"], rises[:MOST_RANKED])
    _show_notes(trained.notes)


def _show_comparison(comparison: "Comparison") -> None:
    _show_data(comparison.data, comparison.validation.description)
    for name, results in comparison.targets.items():
        rows = [[each.name, *_cells(each.scores), f"{each.held_out.seconds:.2f}"] for each in results]
        print_table(f"{name}, held out", ["Learner", *METRIC_LABELS.values(), "Sec"], rows)
        if comparison.validation.resampled:
            header = ["Score", "Learner", "Mean", "Std", "95 % from", "to"]
            print_table(f"{name}, over the resamples", header, spread_rows(results))
    _show_notes(comparison.notes)
