"""Several cases on one page."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fieldsim import report
from fieldsim.api.reporting import Reporting
from fieldsim.api.result import Result
from fieldsim.errors import InputError
from fieldsim.files.paths import distinct_names


@dataclass(frozen=True, eq=False, repr=False)
class Overview(Reporting):
    """Summaries of several results, for one page that compares them. It holds no meshes."""

    cases: Sequence[report.pages.cases_page.CaseSummary]
    failures: Sequence[str] = ()
    linked: bool = False
    """Whether each case has its report in a folder of its name, beside the page."""

    def _page(self) -> report.page.Page:
        return report.pages.cases_page.cases_page(self.cases, self.failures, self.linked)

    def __repr__(self) -> str:
        return f"<Overview of {', '.join(case.name for case in self.cases)}>"


def side_by_side(results: Iterable[Result]) -> Overview:
    """Return a page that compares results. Pass a generator to keep only one mesh in memory at a time."""
    cases = [report.pages.cases_page.CaseSummary.of(r.assessment, r.case.name) for r in results]
    if not cases:
        raise InputError("There is no result to show. Give a list of what fieldsim.run returns.")
    names = distinct_names(case.name for case in cases)
    return Overview([replace(case, name=name) for case, name in zip(cases, names, strict=True)])
