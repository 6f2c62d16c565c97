"""The `design` function, which finds the values of some keys at which a part just passes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from fieldsim import report, simulation, sizing, sweeps, training
from fieldsim.api.cases import CaseSource, load_case
from fieldsim.api.reporting import Reporting
from fieldsim.api.result import Result
from fieldsim.case.model import Case
from fieldsim.files import outputs
from fieldsim.files.atomic import json_text
from fieldsim.files.safe_csv import csv_text
from fieldsim.progress import Progress, silent
from fieldsim.sweeps.tables import OK
from fieldsim.sweeps.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

    from fieldsim.sizing.question import Find
    from predictor.model import Model

DESIGN_FORMAT = 1
ANSWER, CURVE = "design.json", "design.csv"


@dataclass(frozen=True, eq=False, repr=False)
class Design(Reporting):
    """The values at which a part just passes, with the trials that led to them."""

    answer: sizing.answer.Answer

    @property
    def key(self) -> str:
        """The key that was minimised, or else the only one."""
        return self.answer.question.key

    @property
    def value(self) -> float | None:
        """The value of `key` that was found. If nothing passes it is None, and `note` says which check fails."""
        return self.answer.value

    @property
    def values(self) -> dict[str, float] | None:
        """The value of each key that was searched, or None if nothing passes."""
        return self.answer.values

    @property
    def note(self) -> str:
        return self.answer.note()

    @property
    def result(self) -> Result:
        """The full run of that value or, if there is none, of the one that came closest."""
        return Result(self.answer.assessment)

    def to_dict(self) -> dict[str, Any]:
        """Return the content of design.json."""
        question = self.answer.question
        ranges = {key: [span.low, span.high] for key, span in question.ranges.items()}
        return {
            "format": DESIGN_FORMAT,
            "key": self.key,
            "value": self.value,
            "values": self.values,
            "range": ranges.get(self.key),
            "ranges": ranges,
            "minimise": question.minimise,
            "target_margin": question.margin,
            "safe_side": self.answer.safe_side,
            "governing": self.answer.governing,
            "binding": self.answer.binding,
            "note": self.note,
            "trials": self.answer.trial_rows(),
            "result": self.result.to_dict(),
        }

    def save(self, folder: Path | str, *, report: bool = True) -> None:
        """Write design.json and report.html into the folder, and the answer's run into its folder `result`."""
        with outputs.writing({Path(folder) / ANSWER: "design"}) as (answer,):
            answer.write_bytes(json_text(self.to_dict()).encode())
            self.result.save(Path(folder) / "result", report=False)
        if report:
            self.save_report(Path(folder) / "report.html")

    def _page(self) -> report.page.Page:
        return report.pages.design_page.design_page(self.answer)

    def __repr__(self) -> str:
        return f"<Design {self.key} = {self.value}. {self.note}>"


@dataclass(frozen=True, eq=False, repr=False)
class DesignCurve(Reporting):
    """A design curve: the value that just passes at each point of `vary`."""

    case: Case
    question: sizing.question.Question
    keys: list[str]
    """The varied keys."""
    table: pd.DataFrame
    """The rows of design.csv, one for each point. The answer stands in the column that is named after its key."""

    @property
    def key(self) -> str:
        return self.question.key

    @property
    def failed(self) -> int:
        """The number of points that have no answer."""
        return int((self.table["status"] != OK).sum())

    def to_dict(self) -> dict[str, Any]:
        rows = self.table.assign(value=self.table[self.key]).astype(object)
        points = rows.where(rows.notna(), None).to_dict("records")
        return {"format": DESIGN_FORMAT, "key": self.key, "target_margin": self.question.margin, "points": points}

    def save(self, folder: Path | str, *, report: bool = True) -> None:
        """Write design.csv and report.html into the folder."""
        outputs.write("design", {Path(folder) / CURVE: csv_text(self.table)})
        if report:
            self.save_report(Path(folder) / "report.html")

    def _page(self) -> report.page.Page:
        return report.pages.design_page.curve_page(self.case, self.question, self.keys, self.table)

    def __repr__(self) -> str:
        return f"<DesignCurve of {self.key}: {len(self.table)} points, {self.failed} with no answer>"


@overload
def design(case: CaseSource, find: Find, *, vary: None = None, **options: Any) -> Design: ...
@overload
def design(case: CaseSource, find: Find, *, vary: Mapping[str, Any], **options: Any) -> DesignCurve: ...
def design(  # type: ignore[misc]
    case: CaseSource,
    find: Find,
    *,
    minimise: str | None = None,
    margin: float = 1.0,
    check: str | None = None,
    vary: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    model: Model | Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Design | DesignCurve:
    """Find the value of a key at which the part reaches `margin`.

    The margin is that of the verdict. A case without a rating uses the margin of its arc inception.

    `find` is {key: (low, high)} or "key=low:high". With `vary`, as in `sweep`, it does so for each point.
    With `minimise`, it finds the values of one or several keys that pass and make that key as small as possible.
    `check` names the one check that counts, or "arc" for the voltage's margin. It writes no file.
    """
    base = load_case(case, changes)
    question = sizing.question.question_of(base, find, margin, check, minimise)
    predictor, workers = training.loading.case_model(model, progress), Workers(jobs, scheduler)
    if vary:
        points = sweeps.points.points_of(vary)
        table = sizing.curve.design_curve(base, question, points, predictor, workers, progress)
        return DesignCurve(base, question, points.keys, table)
    sizing.solving.check_askable(base, question)
    # A rated case with droplets has a second mesh, without them.
    evaluator = simulation.Evaluator(meshes_kept=2)
    return Design(sizing.solving.answer(base, question, predictor, evaluator, progress))
