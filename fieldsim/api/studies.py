"""The `validate` and `bench` functions, which examine fieldsim itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fieldsim import report, validation
from fieldsim.api.cases import CaseSource, load_case
from fieldsim.api.reporting import Reporting
from fieldsim.errors import InputError
from fieldsim.progress import Progress, silent
from fieldsim.simulation.problem import problem_of
from fieldsim.sweeps.workers import Workers
from fieldsim.validation.findings import Findings, StudyTable


@dataclass(frozen=True, eq=False, repr=False)
class Study(Reporting):
    """The headline figures and the tables of a validation or a benchmark."""

    findings: Findings

    @property
    def name(self) -> str:
        return self.findings.name

    @property
    def headline(self) -> dict[str, float]:
        return self.findings.headline

    @property
    def exhibits(self) -> dict[str, StudyTable]:
        """The study's tables by name. Each has a `title`, a DataFrame of `rows` and a `note`."""
        return self.findings.tables

    def to_dict(self) -> dict[str, Any]:
        return self.findings.to_dict()

    def _page(self) -> "report.page.Page":
        return report.pages.study_page.study_page(self.findings)

    def __repr__(self) -> str:
        return f"<Study {self.name}: {', '.join(f'{name} = {value:.3g}' for name, value in self.headline.items())}>"


def validate(subject: str, *, jobs: int | None = None, progress: Progress = silent) -> Study:
    """Test fieldsim against "epoxy" measurements, "air-gaps" tables, "insulators"' design values or the "solver"."""
    workers = Workers(jobs)
    match subject:
        case "epoxy":
            data = validation.measurements.epoxy_dataset(workers, progress)
            return Study(validation.epoxy.validate_epoxy(data, jobs, progress))
        case "air-gaps":
            return Study(validation.air_gaps.validate_air_gaps(workers, progress))
        case "insulators":
            return Study(validation.insulators.validate_insulators(workers, progress))
        case "solver":
            return Study(validation.solver.validate_solver(jobs, progress))
    raise InputError(f"There is no validation {subject!r}. Choose epoxy, air-gaps, insulators or solver.")


def bench(
    case: CaseSource = "standard", changes: Mapping[str, Any] | None = None, *, progress: Progress = silent
) -> Study:
    """Time each stage of a case on this machine, over four ever finer meshes."""
    case = load_case(case, changes)
    return Study(validation.bench.time_stages(case.name, problem_of(case), progress))
