"""Answering one design question about one case."""

from dataclasses import dataclass
from typing import Any

from fieldsim.case.model import Case
from fieldsim.case.parse import changed
from fieldsim.errors import InputError, SolveError
from fieldsim.progress import Progress, silent
from fieldsim.rating.assessment import Assessment, assess
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import problem_of
from fieldsim.sizing.question import ARC, Question
from fieldsim.sizing.search import Found, Margins, least, search
from predictor.model import Model


@dataclass(frozen=True, eq=False)
class Answer:
    question: Question
    found: Found
    refusals: dict[float, str]
    """Why a value that was tried gives no part."""
    assessment: Assessment
    """Of the answer or, if there is none, of the value that came closest."""

    @property
    def governing(self) -> str:
        """The check that fails just beyond the answer, or else the one with the least margin."""
        trials, found = self.found.trials, self.found
        margins = next(trials[x] for x in (found.beyond, found.value, found.best) if x is not None and trials[x])
        return min(margins, key=margins.__getitem__)

    @property
    def safe_side(self) -> str | None:
        """It is "above" or "below" the answer."""
        value, beyond = self.found.value, self.found.beyond
        if value is None:
            return None
        return "above" if (value == self.question.span.low if beyond is None else value > beyond) else "below"

    @property
    def note(self) -> str:
        key, span, found = self.question.key, self.question.span, self.found
        limit = "the margin of arc inception" if self.governing == ARC else f"the check {self.governing}"
        if found.value is None:
            return (
                f"No value of {key} from {span.low:g} to {span.high:g} reaches a margin of {self.question.margin:g}: "
                f"{limit} stops it. The closest is {least(found.trials[found.best]):.3g}, at {found.best:g}."
            )
        if found.beyond is None:
            text = f"The range ends at {found.value:g}, which still passes. Widen it to find the limit."
        elif found.beyond in self.refusals:
            text = f"{found.beyond:g} gives no part. {self.refusals[found.beyond]}"
        else:
            text = f"At {found.beyond:g}, {limit} falls short."
        failing = (value for value, margins in found.trials.items() if least(margins) < self.question.margin)
        if later := [value for value in failing if (value > found.value) == (self.safe_side == "above")]:
            text += f" It fails again at {min(later, key=lambda value: abs(value - (found.value or 0))):g}."
        verdict = self.assessment.verdict
        return f"{text} {verdict.note}" if verdict and verdict.note else text

    def trial_rows(self) -> list[dict[str, Any]]:
        return [
            {"value": value, "margin": least(margins), "margins": dict(margins), "refusal": self.refusals.get(value)}
            for value, margins in self.found.trials.items()
        ]


def check_askable(case: Case, question: Question) -> None:
    if not (case.rating or case.applied_kv or question.key.startswith(("rating.", "source.voltage_kv"))):
        raise InputError("There is no margin to reach. Give the case a [rating], or a source.voltage_kv.")


def _margins(found: Assessment, only: str | None) -> Margins:
    checks = {name: check.margin for name, check in found.checks.items()}
    if checks and not only:
        return checks
    known = checks | ({ARC: found.events.arc.margin} if found.events.arc.margin else {})
    if (only := only or ARC) not in known:
        raise InputError(f"This case has no margin for {only}. It has {', '.join(known) or 'no applied voltage'}.")
    return {only: known[only]}


def answer(case: Case, question: Question, model: Model, evaluator: Evaluator, progress: Progress = silent) -> Answer:
    """Every trial is a full run, and only the likeliest answer's is kept."""
    key, refusals = question.key, dict[float, str]()
    passed: dict[float, Assessment] = {}

    def assessed(value: float, trial: Case) -> Assessment:
        progress(f"trying {key} = {value:g}")
        try:
            return assess(trial, evaluator, model)
        except (InputError, SolveError) as error:
            raise type(error)(f"{key} = {value:g}: {error}") from error

    def margins_at(value: float) -> Margins:
        try:
            problem_of(trial := changed(case, {key: value}))
        except InputError as error:
            refusals[value] = str(error)
            return {}
        margins = _margins(found := assessed(value, trial), question.check)
        if least(margins) >= question.margin:
            passed.clear()
            passed[value] = found
        return margins

    found = search(margins_at, question.span, question.margin)
    if len(refusals) == len(found.trials):
        raise InputError(f"No value of {key} in the range gives a case. {refusals[question.span.high]}")
    shown = found.best if found.value is None else found.value
    return Answer(question, found, refusals, passed.get(shown) or assessed(shown, changed(case, {key: shown})))
