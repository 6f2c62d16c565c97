"""How a dataset's rows are held out, scaled to its size."""

from dataclasses import dataclass

import numpy as np

from fieldsim.errors import InputError
from fieldsim.training.dataset import Dataset
from fieldsim.voltage.data_errors import as_input_error
from predictor import splits
from predictor.arrays import Rows, Split

_SMALL_TABLE_ROWS = 200
_MIN_TRAINING_CONDITIONS = 3


@dataclass(frozen=True)
class Validation:
    description: str
    groups: Rows
    """Each row's group number. A group stays on one side of every split, also within the grid search."""
    splits: list[Split]
    resampled: bool = False
    notes: tuple[str, ...] = ()


def cross_validation(data: Dataset, folds: int | None = None, seed: int = 0) -> Validation:
    """Return five folds, or leave one group out at a time if the dataset has groups and they are not too many."""
    groups, unit, notes = _groups(data)
    count = int(groups.max()) + 1
    if folds is None:
        affordable = 30 if groups.size <= _SMALL_TABLE_ROWS else 10
        folds = 5 if data.groups is None else count if count <= affordable else 10
    with as_input_error(data.source):
        parts = splits.leave_one_group_out(groups) if folds >= count else splits.k_fold(groups, folds, seed)
    if any(np.unique(data.conditions[training]).size < _MIN_TRAINING_CONDITIONS for training, _ in parts):
        raise InputError(
            f"{data.source}: too few rows. A split leaves fewer than {_MIN_TRAINING_CONDITIONS} conditions "
            "to learn from. Use more folds or another group."
        )
    if folds >= count:
        return Validation(f"one {unit} left out at a time ({count} splits)", groups, parts, notes=notes)
    return Validation(f"{folds}-fold, each {unit} kept in one fold", groups, parts, notes=notes)


def bootstrap(
    data: Dataset, resamples: int | None = None, generator: splits.Generator = "td-ercs", seed: int = 0
) -> Validation:
    """Return 100 resamples, as in the silicone paper. A large table's scores vary less, so it gets fewer."""
    groups, unit, notes = _groups(data)
    if resamples is None:
        resamples = min(100, max(10, 100 * _SMALL_TABLE_ROWS // groups.size))
    if resamples < 2:
        raise InputError(f"The bootstrap needs at least 2 resamples, not {resamples}.")
    with as_input_error(data.source):
        parts = splits.bootstrap(groups, resamples, generator, seed)
    description = f"bootstrap by {unit}, {resamples} resamples drawn by {generator}, scored out of bag"
    return Validation(description, groups, parts, resampled=True, notes=notes)


def _groups(data: Dataset) -> tuple[Rows, str, tuple[str, ...]]:
    """Return each row's group, the word for one group, and notes for the user."""
    if data.groups is None:
        return data.conditions, "condition", ()
    name, given = repr(data.groups.name), splits.group_codes(data.groups)
    if not given.any():
        raise InputError(f"{data.source}: the group column {name} is constant, so no group can be left out.")
    joined = splits.joined_groups(given, data.conditions)
    if joined.max() == given.max():
        return given, name, ()
    if joined.any():
        note = f"Groups of {name} that repeat one another's conditions are held out together."
        return joined, name, (note,)
    note = (
        f"All groups of {name} share conditions. The scores are for a new {name} under conditions "
        "already tested; without groups, new conditions are scored."
    )
    return given, name, (note,)
