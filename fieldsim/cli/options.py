"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CASE_HELP = "A case file, or the name of a shipped case."

CaseName = Annotated[str, typer.Argument(help=CASE_HELP)]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the case. Repeat for several.")
]
Vary = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUES", help="V1,V2,... or linear:FROM:TO:COUNT or log:FROM:TO:COUNT.")
]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", metavar="MODEL", help="A file from train --base, or paper: the epoxy paper's GS-SVR."),
]
TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A text table, such as CSV, or an xlsx file.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--ignore",
        metavar="COLUMN",
        help="A column that looks like a case key but is only a label. Repeat for several.",
    ),
]
Folder = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The folder to write. Default: one under results.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Local processes. Default: up to one for each core.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Solve on this Dask cluster instead.")]
NoReport = Annotated[bool, typer.Option("--no-report", help="Write no HTML report.")]
Figures = Annotated[bool, typer.Option("--figures", help="Also write the report's figures as PNG and SVG.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="The HTML report to write. Default: one in results.")
]
