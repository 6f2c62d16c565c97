"""The `inspect` command."""

from pathlib import Path
from typing import Annotated

import typer

import fieldsim
from fieldsim.cli import options
from fieldsim.cli.console import log, out, print_json, print_table, progress_bar
from fieldsim.cli.reports import check_report, write_report
from fieldsim.files.paths import safe_name
from fieldsim.report.text import part_list

FOLDER_HELP = "The folder for the case and the report. Default: the case here, and the report in results."


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="STEP, BREP, DXF, Gmsh's .msh, or a case.")],
    settings: options.Assignments = None,
    folder: Annotated[Path | None, typer.Option("--out", metavar="DIR", help=FOLDER_HELP)] = None,
    no_report: options.NoReport = False,
    figures: options.Figures = False,
    as_json: options.AsJson = False,
) -> None:
    """List and draw the parts of a case or a geometry file. For a file, write a case to start from."""
    report = (folder or Path("results")) / f"inspect-{safe_name(file.stem)}.html"
    check_report(report, "inspect", not no_report)
    with progress_bar(file.name) as progress:
        progress("reading")
        found = fieldsim.inspect(file, fieldsim.parse_assignments(settings or []))
    case, document = file if found.roles else found.save_case(folder or Path()), found.to_dict()
    if as_json:
        print_json(document | {"case": str(case)})
    else:
        size = part_list.numbers(document["size"], found.inventory.size, " × ")
        print_table(f"{file.name}: {size}", part_list.HEADER, part_list.rows(document))
        out.print(part_list.unit_words(document), soft_wrap=True)
    if not found.roles:
        log.print(f'Wrote {case}. Check it, replace any "?" in it, and run it.', soft_wrap=True)
    write_report(found, report, not no_report, figures)
