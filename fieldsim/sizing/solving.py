"""Answering one design question about one case."""

from functools import partial

from fieldsim.case.check_names import ARC
from fieldsim.case.model import Case
from fieldsim.case.parse import changed
from fieldsim.errors import InputError, SolveError
from fieldsim.progress import Progress, silent
from fieldsim.rating.assessment import Assessment, assess
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.sizing.answer import Answer
from fieldsim.sizing.optimum import Optimiser, most_runs
from fieldsim.sizing.question import Question
from fieldsim.sizing.search import EdgeSearch, Margins, Point, least
from predictor.model import Model

# So many trials in a row that cannot be solved end a search, since the fault is then unlikely to be their shape.
MAX_FAILURES = 6


def check_askable(case: Case, question: Question) -> None:
    searches_the_rating = any(key.startswith(("rating.", "source.voltage_kv")) for key in question.ranges)
    if not (case.rating or case.applied_kv or searches_the_rating):
        raise InputError("There is no margin to reach. Give the case a [rating], or a source.voltage_kv.")


def _margins(found: Assessment, only: str | None) -> Margins:
    checks = {name: check.margin for name, check in found.checks.items()}
    if checks and not only:
        return checks
    known = checks | ({ARC: found.events.arc.margin} if found.events.arc.margin else {})
    if (only := only or ARC) not in known:
        raise InputError(f"This case has no margin for {only}. It has {', '.join(known) or 'no applied voltage'}.")
    return {only: known[only]}


class _Trials:
    """Runs and records the trials of one search. It keeps the full assessment only for the likeliest answer."""

    def __init__(self, case: Case, question: Question, model: Model, evaluator: Evaluator, progress: Progress) -> None:
        self._case, self._question, self._progress = case, question, progress
        self._assess = partial(assess, evaluator=evaluator, model=model)
        self._objective = partial(question.objective, case)
        self._made: dict[Point, Margins] = {}
        self._refusals: dict[Point, str] = {}
        self._kept: dict[Point, Assessment] = {}
        self._failures = 0

    def _case_at(self, point: Point) -> Case:
        return changed(self._case, self._question.values(point))

    def margins_at(self, point: Point) -> Margins:
        question = self._question
        self._made[point] = {}
        self._report_progress(point)
        case = None
        try:
            found = self._assess(case := self._case_at(point))
        except (InputError, SolveError) as error:
            self._failures += case is not None
            if self._failures == MAX_FAILURES:
                raise type(error)(f"{question.in_words(point)}: {error}") from error
            self._refusals[point] = str(error)
            return {}
        self._made[point], self._failures = _margins(found, question.check), 0
        is_worse = question.minimise and any(self._objective(each) < self._objective(point) for each in self._kept)
        if least(self._made[point]) >= question.margin and not is_worse:
            self._kept = {point: found}
        return self._made[point]

    def _report_progress(self, point: Point) -> None:
        question = self._question
        if not question.minimise:
            return self._progress(f"trying {question.in_words(point)}")
        best = next((f"the least {question.key} so far is {self._objective(each):.4g}" for each in self._kept), "")
        runs = len(self._made) - len(self._refusals) - 1
        return self._progress(best or "looking for a part that passes", runs, most_runs(len(point)))

    def answer(self, point: Point, beyond: Point | None = None) -> Answer:
        if point in self._refusals:
            keys, last = " and ".join(self._question.ranges), self._question.in_words(point)
            raise InputError(f"No value of {keys} in the range gives a case. At {last}: {self._refusals[point]}")
        assessment = self._kept.get(point) or self._assess(self._case_at(point))
        return Answer(self._question, self._made, self._refusals, point, assessment, beyond)


def answer(case: Case, question: Question, model: Model, evaluator: Evaluator, progress: Progress = silent) -> Answer:
    trials = _Trials(case, question, model, evaluator, progress)
    ranges = list(question.ranges.values())
    if question.minimise:
        optimiser = Optimiser(trials.margins_at, partial(question.objective, case), ranges, question.margin)
        return trials.answer(optimiser.best())
    value, beyond = EdgeSearch(lambda value: trials.margins_at((value,)), ranges[0], question.margin).edge()
    return trials.answer((value,), None if beyond is None else (beyond,))
