"""Opening a model that was trained on the quantities of earlier physics. Its rows are simulated again.

It keeps its learner and settings if those still give its predictions. Otherwise the correction learns them.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.case.parse import build_case
from fieldsim.errors import InputError
from fieldsim.progress import Progress
from fieldsim.sweeps.workers import Workers
from fieldsim.training.earlier_models import RENAMED, earlier_predictions
from fieldsim.training.simulated import simulate_rows
from fieldsim.voltage.calibrated_model import CALIBRATED, CalibratedSVR
from fieldsim.voltage.learners import case_learners
from fieldsim.voltage.quantities import QUANTITIES_VERSION
from fieldsim.voltage.shipped import default_estimator
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.arrays import Floats, Rows
from predictor.contract import Estimator
from predictor.model import Model, Target
from predictor.model_file import StoredModel, StoredTarget
from predictor.regressor import table_learners

# A migrated model must give the earlier predictions of its rows back to within this share.
TOLERANCE = 0.015
# The correction takes the smoothest of these log₂γ that does so.
KERNELS = (-6, -4, -2, 0, 2, 4)
# Version 1 knew no protocol, so its rows speak for a ramp and for a held voltage alike.
BOTH_PROTOCOLS: list[dict[str, Any]] = [{"source.ramp_kv_s": 1.0}, {"source.ramp_kv_s": None}]


def migrated(path: Path, stored: StoredModel, origin: CaseOrigin, progress: Progress) -> Model:
    ((name, target),), version = stored.targets.items(), origin.quantities_version
    old = earlier_predictions(path, stored, version)
    protocols = BOTH_PROTOCOLS if version == 1 else [{}]
    changes = [change | protocol for protocol in protocols for change in _change_of_each_row(path, stored, origin)]

    def told(step: str, done: int = 0, total: int | None = None) -> None:
        progress(f"simulating the rows of {path.name} again, which training it anew would spare", done, total)

    places = [f"{path}, row {number % len(old) + 1}" for number in range(len(changes))]
    rows = simulate_rows(build_case(origin.base), changes, places, Workers(1), told)
    old, measured, groups = (np.resize(each, len(rows)) for each in (old, target.measured, stored.groups))
    learner = stored.learner
    estimator = _stored_learner(stored, version, rows, measured, groups) if version > 1 else None
    if not (estimator and _reproduces(estimator, rows, old)):
        learner, estimator = CALIBRATED, _fitted_to_old_predictions(target, origin, rows, old, groups)
    context = replace(origin, quantities_version=QUANTITIES_VERSION).as_context()
    targets = {name: Target(measured, estimator, target.held_out)}
    return Model(learner, rows, groups, targets, stored.validation, context)


def _change_of_each_row(path: Path, stored: StoredModel, origin: CaseOrigin) -> list[dict[str, Any]]:
    """Return the change of each stored row. Pooled shots are neighbouring equal rows that share one change."""
    rows, changes = list(zip(*stored.rows.values(), strict=True)), origin.changes
    if len(rows) == len(changes):
        return changes
    counts, distinct = [len(list(run)) for _, run in groupby(rows)], [change for change, _ in groupby(changes)]
    if len(counts) != len(distinct):
        counts, distinct = [len(rows) // len(changes)] * len(changes), changes
    if sum(counts) != len(rows):
        raise InputError(f"{path} is damaged: its cases do not match its rows. Train it again.")
    return [change for change, count in zip(distinct, counts, strict=True) for _ in range(count)]


def _reproduces(estimator: Estimator, rows: pd.DataFrame, predictions: Floats) -> bool:
    return bool(np.abs(estimator.predict(rows) / predictions - 1).max() < TOLERANCE)


def _stored_learner(
    stored: StoredModel, version: int, rows: pd.DataFrame, measured: Floats, groups: Rows
) -> Estimator | None:
    """Return the stored learner with its settings, on the new rows. A table's learner gets only the columns it had."""
    (target,), learner = stored.targets.values(), stored.learner
    if learner in case_learners():
        return case_learners()[learner](target.settings).fit(rows, measured, groups)
    # Its settings no longer fit if another set of those columns varies.
    with suppress(LookupError, ValueError):
        columns = [RENAMED.get(name, name) if version == 2 else name for name in stored.rows]
        return table_learners()[learner](target.settings).fit(rows[columns], measured, groups)
    return None


def _fitted_to_old_predictions(
    target: StoredTarget, origin: CaseOrigin, rows: pd.DataFrame, old: Floats, groups: Rows
) -> Estimator:
    """Return today's default learner, with a correction that is fitted to the earlier predictions."""
    settings = target.settings
    calibration = (
        settings if origin.quantities_version > 1 and "constants" in settings else default_estimator().settings_
    )
    low, high = np.log(np.maximum(np.transpose(target.check)[1:], 1e-3))
    usual = dict.fromkeys(("dry", "wet"), float(np.median(high - low) / 2))
    widths = settings.get("own_half_widths") or settings.get("half_widths") or usual
    chosen = calibration | {"corrected": True, "log2_c": 12, "own_half_widths": widths, "event": origin.event}
    for kernel in KERNELS:
        estimator = CalibratedSVR(chosen | {"log2_gamma": kernel}).fit(rows, old, groups)
        if _reproduces(estimator, rows, old):
            break
    return estimator
