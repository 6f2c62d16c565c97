"""The commands that examine fieldsim itself: `validate` and `bench`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fieldsim
from fieldsim.cli import options
from fieldsim.cli.console import out, print_json, print_table, progress_bar
from fieldsim.cli.reports import check_report, write_report
from fieldsim.files.paths import safe_name
from fieldsim.report.text.score_labels import heading

if TYPE_CHECKING:
    from fieldsim import Study


def validate(
    subject: Annotated[str, typer.Argument(metavar="epoxy|air-gaps|insulators|solver")],
    jobs: options.Jobs = None,
    report: options.ReportFile = None,
    no_report: options.NoReport = False,
    figures: options.Figures = False,
    as_json: options.AsJson = False,
) -> None:
    """Test fieldsim against published measurements, design values or exact solutions."""
    report = report or Path("results") / f"validate-{safe_name(subject)}.html"
    check_report(report, "study", not no_report)
    with progress_bar() as progress:
        study = fieldsim.validate(subject, jobs=jobs, progress=progress)
    _show(study, as_json)
    write_report(study, report, not no_report, figures)


def bench(
    case: options.CaseName = "standard",
    settings: options.Assignments = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the time and memory of each stage on this machine, on ever finer meshes."""
    with progress_bar() as progress:
        study = fieldsim.bench(case, fieldsim.parse_assignments(settings or []), progress=progress)
    _show(study, as_json)


def _show(study: "Study", as_json: bool) -> None:
    if as_json:
        print_json(study.to_dict())
        return
    for table in (each for each in study.exhibits.values() if each.listed):
        header = [heading(name) for name in table.rows]
        print_table(table.title, header, table.rows.itertuples(index=False))
        if table.note:
            out.print(table.note, end="\n\n")
    for name, value in study.headline.items():
        out.print(f"{name}: {value:.3g}")
