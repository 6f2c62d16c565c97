"""The `design` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fieldsim
from fieldsim import report, sweeps
from fieldsim.cli import options
from fieldsim.cli.console import log, out, print_json, print_table, progress_bar
from fieldsim.cli.reports import check_report, write_report
from fieldsim.cli.run import show_result
from fieldsim.files import outputs
from fieldsim.files.paths import safe_name
from fieldsim.sweeps.tables import OK
from fieldsim.versions import digest

if TYPE_CHECKING:
    from fieldsim import Design, DesignCurve


def design(
    case: options.CaseName,
    find: Annotated[
        list[str], typer.Option(metavar="KEY=LOW:HIGH", help="A key to find, and its range. Repeat for several.")
    ],
    minimise: Annotated[
        str | None,
        typer.Option(
            "--minimise", "--minimize", metavar="KEY", help="The key or parameter to make as small as possible."
        ),
    ] = None,
    margin: Annotated[float, typer.Option(metavar="M", help="The margin to reach.")] = 1.0,
    check: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one check that counts, or arc for arc inception.")
    ] = None,
    vary: options.Vary = None,
    settings: options.Assignments = None,
    model: options.ModelFile = None,
    folder: options.Folder = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_report: options.NoReport = False,
    figures: options.Figures = False,
    as_json: options.AsJson = False,
) -> None:
    """Find the value at which a case just passes, or the smallest part that does. With --vary, draw a design curve."""
    axes, changes = sweeps.points.parse_flags(vary or [], settings or [])
    base = fieldsim.load_case(case, changes)
    question = digest(base, find, minimise, margin, check, axes, model)[:8]
    folder = folder or Path("results") / f"{safe_name(base.name)}-design-{question}"
    outputs.check_files({folder / ("design.csv" if axes else "design.json"): "design"})
    if not axes:
        outputs.check_files(report.exports.result_files.result_files(folder / "result", msh=False))
    check_report(folder / "report.html", "design", not no_report)
    with progress_bar(base.name) as progress:
        found: Design | DesignCurve = fieldsim.design(
            base,
            find,
            minimise=minimise,
            margin=margin,
            check=check,
            vary=axes,
            model=model,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    found.save(folder, report=False)
    if as_json:
        print_json(found.to_dict())
    elif isinstance(found, fieldsim.DesignCurve):
        _show_curve(found)
    elif found.value is not None:
        _show_answer(found)
    log.print(f"Wrote {folder}", soft_wrap=True)
    write_report(found, folder / "report.html", not no_report, figures)
    if faults := _faults(found):
        first = f"{len(faults)} points have no answer. The first: " if len(faults) > 1 else ""
        log.print(f"Error: {first}{faults[0]}", soft_wrap=True)
        raise typer.Exit(1)


def _show_answer(found: "Design") -> None:
    side = f" or {found.answer.safe_side}" if found.answer.safe_side else ""
    for key, value in ({found.key: found.value} | (found.values or {})).items():
        out.print(f"{key} = {value:g}{side}", style="bold", soft_wrap=True)
    out.print(f"{found.answer.note(report.text.summary.quoted_title)} It took {len(found.answer.trials)} trials.\n")
    show_result(found.result)


def _show_curve(found: "DesignCurve") -> None:
    keys = [*found.keys, *found.question.keys]
    rows = report.text.sweep_columns.readable(found.table, found.keys, "governing")
    header = [*map(report.text.key_labels.in_words, keys), "Margin", "Governing check", "Safe side"]
    title = f"{found.case.name}: {found.key} for a margin of {found.question.margin:g}"
    print_table(title, header, rows[[*keys, "margin", "governing", "safe_side"]].itertuples(index=False))


def _faults(found: "Design | DesignCurve") -> list[str]:
    """Return the reason for each answer that is missing."""
    title, faults = report.text.summary.quoted_title, []
    if isinstance(found, fieldsim.Design):
        return [found.answer.note(title)] if found.value is None else []
    for row in found.table[found.table["status"] != OK].to_dict("records"):
        point, check = ", ".join(f"{key} = {row[key]}" for key in found.keys), row["governing"]
        reason = row["status"].replace(f"the check {check} ", f"the check {title(check)} ")
        faults.append(f"At {point}: {reason}")
    return faults
