"""One JSON format for every learner: the training rows and the chosen settings, refitted on loading.

A file holds no code and no library's internals. Stored predictions prove that the refit is the validated model.
"""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from predictor.arrays import Floats
from predictor.contract import Estimator, Frame, Hyperparameters, Learner, Learners
from predictor.errors import DataError
from predictor.inputs import Input
from predictor.metrics import Scores
from predictor.model import Model, Target
from predictor.splits import subsample

FORMAT = 1
MAX_ROWS = 20_000
_CHECKED_ROWS = 50
# Iterative solvers stop at an error of about 1e-3, and the exact point depends on the library's version.
_TOLERANCE = 5e-3


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class StoredTarget(_Stored):
    held_out: Scores
    settings: Hyperparameters
    measured: list[float]
    check: list[tuple[float, float, float]]
    """The prediction and its low and high end, for each of the checked rows."""


class StoredModel(_Stored):
    format: int
    learner: str
    context: dict[str, Any]
    inputs: list[Input]
    validation: str
    targets: dict[str, StoredTarget]
    checked_rows: list[int]
    groups: list[int]
    rows: dict[str, list[float] | list[str]]


def to_document(model: Model) -> dict[str, Any]:
    checked = subsample(len(model.rows), _CHECKED_ROWS)
    targets = {
        name: StoredTarget(
            held_out=target.held_out,
            settings=target.estimator.settings_,
            measured=target.measured.tolist(),
            check=_predictions(target.estimator, model.columns, checked.tolist()).tolist(),
        )
        for name, target in model.targets.items()
    }
    return StoredModel(
        format=FORMAT,
        learner=model.learner,
        context=model.context,
        inputs=model.inputs,
        validation=model.validation,
        targets=targets,
        checked_rows=checked.tolist(),
        groups=model.groups.tolist(),
        rows={
            each.name: model.rows[each.name].astype(str if each.categories else float).tolist() for each in model.inputs
        },
    ).model_dump(mode="json")


def refit(stored: StoredModel, learners: Learners) -> Model:
    if stored.learner not in learners:
        raise DataError(f"It needs the learner {stored.learner!r}, which is not available here.")
    rows = {name: np.array(cells) for name, cells in stored.rows.items()}
    targets = {name: _refit_target(learners[stored.learner], stored, rows, name) for name in stored.targets}
    model = Model(stored.learner, rows, np.array(stored.groups), targets, stored.validation, stored.context)
    if model.inputs != stored.inputs:
        raise DataError("It is damaged: its inputs do not describe its training rows. Train it again.")
    return model


def parse(document: object) -> StoredModel:
    """Return a model document's checked fields, without refitting the model."""
    if not isinstance(document, dict) or not {"format", "learner"} <= document.keys():
        raise DataError("It is not a model file.")
    if document["format"] != FORMAT:
        raise DataError(f"It has format {document['format']!r}; this version reads {FORMAT}. Upgrade to open it.")
    try:
        stored = StoredModel.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise DataError(f"It is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    columns = [*stored.rows.values(), *(target.measured for target in stored.targets.values())]
    if not (stored.rows and stored.targets) or {len(column) for column in columns} != {len(stored.groups)}:
        raise DataError("It is damaged: its training rows are incomplete. Train it again.")
    if len(stored.groups) > MAX_ROWS:
        raise DataError(f"It has more than the limit of {MAX_ROWS:,} training rows.")
    return stored


def _refit_target(learner: Learner, stored: StoredModel, rows: Frame, name: str) -> Target:
    target = stored.targets[name]
    measured = np.array(target.measured)
    try:
        estimator = learner(target.settings).fit(rows, measured, stored.groups)
        difference = np.abs(_predictions(estimator, rows, stored.checked_rows) - target.check)
    except (LookupError, TypeError, ValueError) as error:
        raise DataError(f"It is damaged: {name!r} cannot be refitted ({error!r}). Train it again.") from error
    # A positive target may span decades, and its small values matter as much as its large ones.
    size = np.abs(target.check).max(axis=1, keepdims=True) if measured.min() > 0 else measured.std()
    if not np.all(difference <= _TOLERANCE * size):
        raise DataError(
            f"Refitted from its rows, it no longer gives its stored predictions of {name!r}: "
            "the file was edited, or a library has changed. Train it again."
        )
    return Target(measured, estimator, target.held_out)


def _predictions(estimator: Estimator, table: Frame, positions: list[int]) -> Floats:
    rows = {name: np.asarray(table[name])[positions] for name in table}
    return np.column_stack([estimator.predict(rows), *estimator.predict_interval(rows)])
