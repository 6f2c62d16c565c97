"""A design curve: one question, answered for each point of a sweep."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import pandas as pd

from fieldsim.case.model import Case
from fieldsim.case.parse import changed
from fieldsim.errors import InputError, located
from fieldsim.progress import Progress
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.sizing.question import Question
from fieldsim.sizing.solving import answer, check_askable
from fieldsim.solver.linear.threads import one_thread
from fieldsim.sweeps import engine
from fieldsim.sweeps.batches import failure
from fieldsim.sweeps.points import Points
from fieldsim.sweeps.tables import OK, Record
from fieldsim.sweeps.workers import Workers
from predictor.model import Model

MAX_POINTS = 10_000


def design_curve(
    base: Case, question: Question, points: Points, model: Model, workers: Workers, progress: Progress
) -> pd.DataFrame:
    """Return the table of design.csv, with the answer to the question at each point."""
    if both := question.ranges.keys() & points.keys:
        raise InputError(f"{min(both)} is in both `find=` and `vary=`. Keep one.")
    if len(points) > MAX_POINTS:
        raise InputError(f"This curve has {len(points):,} points, past the limit of {MAX_POINTS:,}.")
    batches, rows = [], defaultdict[str, Record](dict)
    for number, changes in enumerate(points.points()):
        with located(points.place(number, changes)):
            check_askable(case := _case_at(base, changes, question), question)
        batches.append({str(number): case})
        rows[str(number)] = {key: json.dumps(v) if isinstance(v, list | tuple) else v for key, v in changes.items()}
    progress("designing", 0, len(batches))
    for done, (number_text, record) in enumerate(engine.run(partial(_answers, question, model), batches, workers), 1):
        rows[number_text] |= record
        progress("designing", done, len(batches))
    columns = [*points.keys, *question.keys, "margin", "governing", "safe_side", "trials", "status", "note"]
    return pd.DataFrame(rows.values(), columns=columns)


def _case_at(base: Case, changes: Mapping[str, object], question: Question) -> Case:
    """Return the case at one point. The searched keys take values from their ranges, since the base's may not fit."""
    for share in (1.0, 0.0, 0.5):
        searched = {key: limits.rounded(limits.at(share)) for key, limits in question.ranges.items()}
        with suppress(InputError):
            return changed(base, {**changes, **searched})
    return changed(base, changes)


def _answers(question: Question, model: Model, batch: dict[str, Case]) -> Iterator[tuple[str, Record]]:
    for number, case in batch.items():
        try:
            with one_thread():
                found = answer(case, question, model, Evaluator())
        except Exception as error:  # one point must not take the others with it
            yield number, failure(error)
            continue
        record = {
            **(found.values or {}),
            question.key: found.value,
            "margin": found.margin,
            "governing": found.governing,
            "safe_side": found.safe_side,
            "trials": len(found.trials),
        }
        yield number, record | ({"status": OK, "note": found.note()} if found.passes else {"status": found.note()})
