"""The columns to predict, the repeated shots that stand side by side in several of them, and their groups."""

import re
from collections.abc import Sequence

import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.names import unit_of, without_unit
from fieldsim.files.tables import Table, listed
from fieldsim.training.columns import read_categories
from fieldsim.training.options import TableOptions
from predictor.inputs import category_keys
from predictor.model_file import MAX_ROWS

MIN_ROWS = 8


def read_measured(
    table: Table, names: Sequence[str], options: TableOptions
) -> tuple[list[str], pd.DataFrame, pd.Series | None, tuple[str, ...]]:
    """Return the columns of those names, and from them the `targets`, `groups` and `remarks` of a `Dataset`."""
    if not names:
        raise InputError("Name the column to predict in `target=`.")
    columns, pool = list(dict.fromkeys(map(table.find, names))), bool(options.get("pool"))
    targets, group = _read_targets(table, columns, pool), options.get("group")
    groups = None if group is None else _read_groups(table, group).loc[targets.index]
    _check_targets(table.source, targets)
    remarks = (f"{listed(columns)} are pooled as {len(targets):,} shots.",) if pool else ()
    return columns, targets, groups, remarks


def _read_targets(table: Table, columns: list[str], pool: bool) -> pd.DataFrame:
    """Return the targets by row number. Pooled columns become one target, in which each shot repeats that number."""
    if not pool:
        if len(columns) > 1 and len({re.sub(r"\d", "", name) for name in columns}) == 1:
            for column in columns:
                if (empty := table.cells[column].isna()).any():
                    raise InputError(
                        f"{table.where(empty.idxmax(), column)} is empty. Fill it in, or add `pool=True` "
                        "if these columns are repeated shots."
                    )
        return pd.DataFrame({column: table.numbers(column) for column in columns})
    if len(columns) < 2:
        raise InputError("`pool=True` joins several columns of repeated shots. Name each of them in `target=`.")
    if len({unit_of(name) for name in columns if without_unit(name) != name or unit_of(name) in ("v", "kv")}) > 1:
        raise InputError(f"{table.source}: {listed(columns)} differ in their unit, so they cannot be pooled.")
    each = [table.numbers(column, gaps=True) for column in columns]
    if (empty := pd.concat(each, axis=1).isna().all(axis=1)).any():
        raise InputError(f"{table.source}, row {empty.idxmax()} has no shot. Fill one in or delete the row.")
    return pd.concat(each).dropna().loc[table.cells.index].to_frame(_shared_name(columns))


def _check_targets(source: str, targets: pd.DataFrame) -> None:
    rows = len(targets)
    if rows < MIN_ROWS:
        raise InputError(f"{source}: too few rows. It has {rows}; training needs at least {MIN_ROWS}.")
    if rows > MAX_ROWS:
        raise InputError(f"{source} has {rows:,} rows, past the limit of {MAX_ROWS:,} for training.")
    for name, values in targets.items():
        if values.nunique() == 1:
            raise InputError(
                f"{source}: the target {name!r} is constant ({values.iloc[0]:g} in every row), "
                "so there is nothing to learn."
            )


def _read_groups(table: Table, name: str) -> pd.Series:
    column = table.find(name)
    read_categories(table, column)
    # By value, so that 0.1 and 0.10 are one group.
    return table.values(column).map(lambda cell: cell if isinstance(cell, str) else float(cell)).pipe(category_keys)


def _shared_name(columns: list[str]) -> str:
    """Return the name that pooled columns share. For U1_kV and U2_kV it is U_kV."""
    stems = {" ".join(re.sub(r"(?<!\d)\d{1,2}(?!.*\d)", "", name).split()).strip("_") for name in columns}
    return (stems.pop().replace("__", "_") if len(stems) == 1 else "") or " / ".join(columns)
