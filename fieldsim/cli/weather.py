"""The `weather` command."""

from pathlib import Path
from typing import Annotated

import typer

import fieldsim
from fieldsim import report
from fieldsim.cli import console, options
from fieldsim.cli.reports import check_report, write_report
from fieldsim.errors import InputError
from fieldsim.files import outputs
from fieldsim.files.paths import safe_name


def weather(
    case: options.CaseName,
    log: Annotated[Path, typer.Argument(help="A table of time, air temperature, and humidity or dew point.")],
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="ROLE=NAME[:UNIT]", help="Such as temperature=TT_TU:C. Repeat for several."),
    ] = None,
    sheet: options.Sheet = None,
    settings: options.Assignments = None,
    model: options.ModelFile = None,
    folder: options.Folder = None,
    no_report: options.NoReport = False,
    figures: options.Figures = False,
    as_json: options.AsJson = False,
) -> None:
    """Count the hours of a weather log for which a part is at risk, and how much heating prevents them."""
    from fieldsim.api.weather_risk import FILES, KIND  # Only here, because it loads pandas.

    changes, roles = fieldsim.parse_assignments(settings or []), _roles(columns or [])
    name = fieldsim.load_case(case, changes).name
    folder = folder or Path("results") / safe_name(f"{name}-weather-{log.stem}")
    outputs.check_files({folder / each: KIND for each in FILES})
    check_report(folder / "report.html", "weather", not no_report)
    with console.progress_bar(name) as progress:
        found = fieldsim.weather(case, log, roles, changes=changes, sheet=sheet, model=model, progress=progress)
    found.save(folder, report=False)
    if as_json:
        console.print_json(found.to_dict())
    else:
        console.out.print(report.text.weather_summary.headline(found.risk), style="bold", soft_wrap=True)
        console.print_table("Hours at risk against heating", *report.text.weather_summary.heating_table(found.risk))
    used = (f"{role.replace('_', ' ')} from {column}" for role, column in found.risk.log.columns.items())
    console.log.print(f"Read the {'; '.join(used)}.", soft_wrap=True)
    for note in found.notes:
        console.log.print(f"Note: {note}", soft_wrap=True)
    console.log.print(f"Wrote {folder}", soft_wrap=True)
    write_report(found, folder / "report.html", not no_report, figures)


def _roles(columns: list[str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for option in columns:
        role, equals, name = (each.strip() for each in option.partition("="))
        if not (equals and name):
            raise InputError(f"--column {option}: write ROLE=NAME or ROLE=NAME:UNIT, such as temperature=TT_TU:C.")
        if roles.setdefault(role, name) != name:
            raise InputError(f"--column names {role} twice. Keep one.")
    return roles
