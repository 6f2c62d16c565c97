"""The columns to predict, and repeated shots that stand side by side in several of them."""

import re
from collections.abc import Sequence

import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.names import unit_of, without_unit
from fieldsim.files.tables import Table, listed


def target_columns(table: Table, names: Sequence[str]) -> list[str]:
    if not names:
        raise InputError("Name the column to predict in `target=`.")
    return list(dict.fromkeys(map(table.find, names)))


def read_targets(table: Table, columns: list[str], pool: bool) -> pd.DataFrame:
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


def pooling_remarks(columns: list[str], measured: pd.DataFrame) -> tuple[str, ...]:
    pooled = len(columns) > len(measured.columns)
    return (f"{listed(columns)} are pooled as {len(measured):,} shots.",) if pooled else ()


def _shared_name(columns: list[str]) -> str:
    """Return the name that pooled columns share. For U1_kV and U2_kV it is U_kV."""
    stems = {" ".join(re.sub(r"(?<!\d)\d{1,2}(?!.*\d)", "", name).split()).strip("_") for name in columns}
    return (stems.pop().replace("__", "_") if len(stems) == 1 else "") or " / ".join(columns)
