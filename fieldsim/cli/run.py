"""The commands for single cases: `run` and `init`."""

import gc
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

import fieldsim
from fieldsim import report, simulation, training
from fieldsim.cli import options
from fieldsim.cli.console import log, out, print_error, print_json, print_table, progress_bar
from fieldsim.cli.reports import write_page
from fieldsim.errors import FieldsimError, InputError
from fieldsim.files import outputs
from fieldsim.files.paths import distinct_names
from geometries.meshing.resident import MESHER

if TYPE_CHECKING:
    from fieldsim import Overview, Result

REPORT = "report.html"
# Where the page that compares cases goes if the folder is a sweep's, or has a report.html of another kind.
OTHER_REPORT = "cases.html"
FIGURES = "cases-figures"


def run(
    cases: Annotated[
        list[str] | None, typer.Argument(metavar="CASE", help=f"{options.CASE_HELP} Default: standard.")
    ] = None,
    settings: options.Assignments = None,
    model: options.ModelFile = None,
    check_mesh: Annotated[
        bool, typer.Option("--check-mesh", help="Solve again on a finer mesh, and show what changes.")
    ] = False,
    capacitances: Annotated[
        bool, typer.Option("--capacitances", help="Also give the capacitances between all conductors.")
    ] = False,
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="Each case gets a folder in it.")] = Path(
        "results"
    ),
    msh: Annotated[bool, typer.Option("--msh", help="Also write the mesh, as mesh.msh.")] = False,
    no_report: options.NoReport = False,
    figures: options.Figures = False,
    as_json: options.AsJson = False,
) -> None:
    """Predict corona inception, arc inception and flashover of one or more cases, and check any rating."""
    changes, status, loaded = fieldsim.parse_assignments(settings or []), 0, []
    summaries, failures, compared = [], [], len(cases or ()) > 1 and not no_report
    outputs.check_folder(folder)
    for source in cases or ["standard"]:
        try:
            loaded.append(fieldsim.load_case(source, changes))
        except InputError as error:
            status = _failed(error)
            failures.append(str(error))
    predictor = None if model is None else training.loading.case_model(model)
    if loaded and (figures or not no_report):
        with suppress(Exception):  # The run below meets the same error, and reports it.
            simulation.problem.problem_of(loaded[0]).arrangement.begin()
            import_module("fieldsim.report.pages.case_page")  # matplotlib loads while Gmsh works.
    names = distinct_names((case.name for case in loaded), taken=[REPORT, OTHER_REPORT, FIGURES])
    for case, name in zip(loaded, names, strict=True):
        own = folder / name
        try:
            outputs.check_files(report.exports.result_files.result_files(own, msh))
            with progress_bar(case.name) as progress:
                result = fieldsim.run(
                    case, model=predictor, check_mesh=check_mesh, capacitances=capacitances, progress=progress
                )
                if name == names[-1]:
                    MESHER.stop()  # This frees memory for the files and the report.
                progress("writing")
                result.save(own, msh=msh, report=False)
        except Exception as error:  # One case that fails must not stop the others.
            error_type = InputError if isinstance(error, InputError) else FieldsimError
            expected = isinstance(error, FieldsimError | OSError)
            status = max(status, _failed(error_type(f"{case.name}: {error}") if expected else error))
            failures.append(f"{case.name}: {error}")
            continue
        if as_json:
            print_json(result.to_dict())
        else:
            show_result(result)
        if compared:
            summaries.append(report.pages.cases_page.CaseSummary.of(result.assessment, name))
        try:
            write_page(result, None if no_report else own / REPORT, own / "figures" if figures else None)
        except FieldsimError as error:
            status = max(status, _failed(error))
        del result  # Its mesh and matrices would otherwise stay in memory while the next case is solved.
        if name != names[-1]:
            gc.collect()  # Figures hold cycles of references, so only this frees them.
        log.print(f"Wrote {own}", soft_wrap=True)
    if summaries:
        _write_overview(fieldsim.Overview(summaries, failures, linked=True), folder, figures)
    raise typer.Exit(status)


def _write_overview(overview: "Overview", folder: Path, figures: bool) -> None:
    path = folder / REPORT
    if (folder / "sweep.json").exists() or (path.exists() and not outputs.is_own(path, "run report")):
        path = folder / OTHER_REPORT
    write_page(overview, path, folder / FIGURES if figures else None)
    log.print(f"Wrote {path}", soft_wrap=True)


def _failed(error: Exception) -> int:
    if "--debug" in sys.argv:
        log.print_exception()
    return print_error(error)


def show_result(result: "Result") -> None:
    found, summary = result.assessment, report.text.summary
    if verdict := result.verdict:
        print_table(summary.verdict_headline(found, verdict), summary.CHECK_HEADER, summary.check_rows(result.checks))
    print_table(summary.events_headline(found), summary.event_header(result.events), summary.event_rows(result.events))
    tables = report.text.assembly_tables
    gaps = [tables.gap_table(found)] if len(result.gaps) > 1 else []
    for each in gaps + tables.conductor_tables(found, result.capacitances_pf):
        print_table(each.title, each.header, each.values)
    for warning in summary.warnings(found):
        out.print(warning, style="bold")
    grid = Table.grid(padding=(0, 2))
    for label, text in summary.lines(found).items():
        grid.add_row(label, text)
    out.print(grid, "")
    scale = report.text.scale.Scale.of(found)
    print_table("Highest field in each region", summary.peak_header(scale), summary.peak_rows(result.peaks, scale))
    if check := result.mesh_check:
        changes = [
            (name, f"{change:+.2f}", "flips" if name in check.flipped else "")
            for name, change in check.change_percent.items()
        ]
        print_table(f"With {check.unknowns:,} unknowns", ["Quantity", "Change in %", ""], changes)


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path()) -> None:
    """Copy the shipped cases, and the files to try them on, into a folder. Existing files are kept."""
    written = fieldsim.init(folder)
    out.print(*written, sep="\n", soft_wrap=True)
    log.print(f"Wrote {len(written)} new files. Try: fieldsim run {folder / 'standard.toml'}", soft_wrap=True)
