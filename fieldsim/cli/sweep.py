"""The `sweep` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fieldsim
from fieldsim import report, sweeps
from fieldsim.cli import options
from fieldsim.cli.console import log, out, print_table, progress_bar
from fieldsim.cli.reports import write_page
from fieldsim.sweeps.tables import OK

if TYPE_CHECKING:
    from fieldsim import Sweep

SHOWN_ROWS = 30
POINT_TABLES = {
    "Arc inception, in kV {}": ["kv_{}", "low_kv_{}", "high_kv_{}", "margin", "mechanism", "basis"],
    "The other events, in kV {}": ["corona_kv_{}", "flashover_kv_{}", "flashover_margin", "flashover_mechanism"],
    "Verdict": ["verdict_margin", "verdict_outcome", "verdict_governing"],
}
LAYOUT_TABLES = {
    "Arc inception, in kV {}": ["layouts", "mean_kv_{}", "std_kv_{}", "p5_kv_{}", "min_kv_{}", "min_margin"],
    "Flashover, in kV {}": ["mean_flashover_kv_{}", "min_flashover_kv_{}", "min_verdict_margin"],
}


def sweep(
    case: options.CaseName,
    vary: options.Vary = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="A point for each row; headers are keys.")] = None,
    sheet: options.Sheet = None,
    ignore: options.Labels = None,
    samples: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="A Latin hypercube of N points instead of the product.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Try N random droplet layouts at each point.")
    ] = None,
    settings: options.Assignments = None,
    model: options.ModelFile = None,
    folder: options.Folder = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    no_report: options.NoReport = False,
    figures: options.Figures = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count the points, and solve none.")] = False,
) -> None:
    """Run a case for many values of its keys. The same command goes on after an interruption."""
    axes, changes = sweeps.points.parse_flags(vary or [], settings or [])
    points: dict[str, Any] = {
        "vary": axes,
        "changes": changes,
        "table": table,
        "sheet": sheet,
        "ignore": ignore,
        "samples": samples,
        "seeds": seeds,
    }
    if dry_run:
        with progress_bar() as progress:
            plan = fieldsim.plan_sweep(case, progress=progress, **points)
        out.print(str(plan))
        return
    with progress_bar() as progress:
        result = fieldsim.sweep(
            case, model=model, out=folder, jobs=jobs, scheduler=scheduler, progress=progress, **points
        )
    _show(result)
    log.print(f"Wrote {result.folder}", soft_wrap=True)
    if figures or not no_report:
        page, kinds = None if no_report else result.folder / "report.html", ("png", "svg") if figures else ("png",)
        # The prefix keeps the figures clear of the user's own pictures in that folder.
        write_page(result, page, result.folder, "sweep-", kinds)
    if result.failed:
        first = next(status for status in result.table["status"] if status != OK)
        log.print(f"Error: {result.failed} of {len(result.table)} points failed. The first: {first}", soft_wrap=True)
        raise typer.Exit(1)


def _show(result: "Sweep") -> None:
    """Print the first rows, in tables that are narrow enough for 80 columns."""
    rows = result.table if (summary := result.summary) is None else summary
    keys, headers = [key for key in result.keys if key in rows], report.text.sweep_columns.headers(result.unit)
    count = (f"the first {SHOWN_ROWS} of " if len(rows) > SHOWN_ROWS else "") + f"{len(rows):,} rows"
    out.print(f"{result.name}: {count}" + f" over {', '.join(keys)}" * bool(keys) + "\n", soft_wrap=True)
    rows = report.text.sweep_columns.readable(rows, keys).head(SHOWN_ROWS)
    for title, names in (POINT_TABLES if summary is None else LAYOUT_TABLES).items():
        if columns := [name for name in (each.format(result.unit) for each in names) if name in rows]:
            header = [*map(report.text.key_labels.in_words, keys), *(headers[name] for name in columns)]
            print_table(title.format(result.unit), header, rows[[*keys, *columns]].itertuples(index=False))
    for caution in report.text.sweep_columns.cautions(result.table):
        out.print(caution, style="bold")
