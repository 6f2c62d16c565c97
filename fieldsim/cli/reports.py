"""How commands write their reports: last, so that a report that fails costs no result."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fieldsim import report as reports
from fieldsim.cli.console import log
from fieldsim.errors import FieldsimError, InputError
from fieldsim.files.outputs import check_replaceable

if TYPE_CHECKING:
    from fieldsim.api.reporting import Reporting


def check_report(path: Path, kind: str, wanted: bool) -> None:
    """Refuse a report that would replace a user's file now, because the work can take minutes."""
    try:
        if wanted:
            check_replaceable(path, f"{kind} report")
    except InputError as error:
        raise InputError(f"{error} Or add --no-report.") from None


def write_page(
    result: "Reporting", path: Path | None, folder: Path | None, prefix: str = "", kinds: Sequence[str] = ("png", "svg")
) -> None:
    """Write the report to `path` and its figures into `folder`, where each is given. They are built only once."""
    if not (path or folder):
        return
    try:
        page = result._page()
        if path:
            reports.pages.document.write_page(path, page)
        if folder:
            figures = {prefix + name: figure for name, figure in page.figures.items()}
            reports.figures.canvas.write_figures(folder, figures, kinds)
    except Exception as error:
        reason = error if isinstance(error, FieldsimError | OSError) else repr(error)
        raise FieldsimError(f"The results stand, but their report could not be written: {reason}") from error


def write_report(result: "Reporting", path: Path, report: bool, figures: bool) -> None:
    """Write the report and its figures, as far as they are wanted. The figures get a folder named after the report."""
    places = path if report else None, path.with_name(f"{path.stem}-figures") if figures else None
    write_page(result, *places)
    for place in filter(None, places):
        log.print(f"Wrote {place}", soft_wrap=True)
