"""What a model learns from, and how a table's own columns become that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Unpack

import pandas as pd

from fieldsim.case.keys import flattened
from fieldsim.errors import InputError
from fieldsim.files.names import one_or_several
from fieldsim.files.tables import Table
from fieldsim.training.columns import read_inputs
from fieldsim.training.measured import read_measured
from fieldsim.training.options import TableOptions
from fieldsim.training.outliers import refuse_outliers
from fieldsim.training.roles import choose_inputs
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.arrays import Rows
from predictor.inputs import category_keys, inputs_of
from predictor.splits import group_codes

MIN_CONDITIONS = 5
MAX_INPUTS = 100


@dataclass(frozen=True)
class Dataset:
    """The inputs and targets that a model learns from.

    All frames are indexed by the row numbers in `source`. A row with pooled shots appears once for each shot.
    """

    source: str
    inputs: pd.DataFrame
    """Numbers, or text for categories. A constant column is not learned from, but it limits the training range."""
    targets: pd.DataFrame
    groups: pd.Series | None = None
    """The user's groups, named after their column. Repeats stay together with or without them."""
    left_out: dict[str, str] = field(default_factory=dict)
    """For each column that is no input, the reason."""
    context: dict[str, Any] = field(default_factory=dict)
    """Data that the model file keeps as JSON, such as the base case."""
    remarks: tuple[str, ...] = ()
    """Sentences for the user on how the table was read."""

    def __post_init__(self) -> None:
        if not self.used:
            reasons = "".join(f" {name!r}: {why}." for name, why in self.left_out.items())
            raise InputError(f"{self.source} has no input that varies.{reasons} Name inputs in `inputs=`.")
        if len(self.used) > MAX_INPUTS:
            raise InputError(f"{self.source} has {len(self.used)} inputs, past the limit of {MAX_INPUTS}.")
        if (count := self.conditions.max() + 1) < MIN_CONDITIONS:
            raise InputError(
                f"{self.source}: too few conditions. The rows repeat {count} combinations of "
                f"{', '.join(map(repr, self.used))}; validation needs at least {MIN_CONDITIONS}."
            )

    @cached_property
    def used(self) -> list[str]:
        """The inputs that vary."""
        return [each.name for each in inputs_of(self.inputs) if each.varies]

    @cached_property
    def case_keys(self) -> pd.DataFrame | None:
        """The case keys that vary, with a row for each of the dataset's. None if it is no table of cases."""
        if not (origin := CaseOrigin.of(self.context)):
            return None
        base, keys = flattened(origin.base), dict.fromkeys(key for row in origin.changes for key in row)
        cells = ([row.get(key, base.get(key)) for key in keys] for row in origin.changes)
        table = pd.DataFrame([[str(v) if isinstance(v, list | tuple | dict) else v for v in row] for row in cells])
        table = table.set_axis(list(keys), axis=1)
        # Pooled shots repeat their row's number.
        return table.loc[:, table.nunique(dropna=False) > 1].iloc[pd.factorize(self.inputs.index)[0]]

    @property
    def users_inputs(self) -> list[str]:
        """The columns of the user's table that the model rests on, and not what was computed from them."""
        return self.used if self.case_keys is None else list(self.case_keys)

    @cached_property
    def conditions(self) -> Rows:
        return conditions_in(self.inputs)

    @property
    def notes(self) -> list[str]:
        """The remarks, and a note on each category that only one row has, since it may be a typing error."""
        return list(self.remarks) + [
            f"Row {row} is the only one with {cell!r} in {name!r}; check its spelling."
            for name, column in self.inputs.select_dtypes(exclude=["number", "bool"]).items()
            for row, cell in column[~category_keys(column).duplicated(keep=False)].items()
        ]


def conditions_in(inputs: pd.DataFrame) -> Rows:
    """Return a number for each row, equal where the inputs are."""
    keys = inputs.apply(lambda column: column if column.dtype == float else category_keys(column))
    return group_codes(keys.to_numpy(object))


def dataset_from_columns(table: Table, targets: Sequence[str], **options: Unpack[TableOptions]) -> Dataset:
    """Return a dataset of the table's own columns: those named in `inputs`, or else all that look like conditions."""
    columns, measured, groups, remarks = read_measured(table, targets, options)
    chosen, ignored, textual = (
        [table.find(name) for name in one_or_several(names)]
        for names in (options.get("inputs"), options.get("ignore"), options.get("categories"))
    )
    for name in chosen + textual:
        if name in columns or name in ignored:
            role = "a target" if name in columns else "ignored"
            raise InputError(f"{table.source}: {name!r} cannot be both an input and {role}.")

    left_out = dict.fromkeys(ignored, "ignored")
    rest = [name for name in table.columns if name not in columns and name not in ignored]
    if chosen:
        X = read_inputs(table, [name for name in rest if name in chosen + textual], textual)
        left_out |= {name: "not chosen" for name in rest if name not in X}
    else:
        means = measured.groupby(level=0, sort=False).mean()
        X, reasons = choose_inputs(table, rest, means, textual, None if groups is None else groups.name)
        left_out |= reasons
    if not options.get("keep_outliers"):
        refuse_outliers(table, X, [columns] if options.get("pool") else [[name] for name in columns])
    left_out |= {each.name: f"constant ({each.range_text})" for each in inputs_of(X) if not each.varies}
    return Dataset(table.source, X.loc[measured.index], measured, groups, left_out, remarks=remarks)
