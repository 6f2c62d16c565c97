"""Input columns as numbers or as categories."""

import re
from collections.abc import Sequence

import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.tables import Table
from predictor.inputs import category_keys

MAX_CATEGORIES = 50

_QUANTITY = re.compile(r"[<>~≈]?\s*[-+−]?\d[\d.,]*(\s*)([^\d\s.,][^\d]*2?)")


def read_inputs(table: Table, names: Sequence[str], categories: Sequence[str]) -> pd.DataFrame:
    columns = {}
    for name in names:
        if name not in categories and holds_numbers(table.values(name)):
            try:
                columns[name] = table.numbers(name)
            except InputError as error:
                raise InputError(f"{error} For the whole column, see `ignore=` and `categories=`.") from error
            continue
        columns[name] = read_categories(table, name)
        if (count := category_keys(columns[name]).nunique()) > MAX_CATEGORIES:
            raise InputError(
                f"{table.source}: column {name!r} has {count} categories, past the limit of {MAX_CATEGORIES}."
            )
    return pd.DataFrame(columns, index=table.cells.index)


def read_categories(table: Table, name: str) -> pd.Series:
    cells = table.written(name)
    if cells.isna().any():
        raise InputError(f"{table.where(cells.isna().idxmax(), name)} is empty. Fill it in or delete the row.")
    return cells.map(str)


def holds_numbers(values: pd.Series) -> bool:
    """Return whether any cell is a number, or all are quantities like "5 mm". A typing error then is no category."""
    cells = set(values.dropna())
    if not all(isinstance(cell, str) for cell in cells):
        return True
    matches = [match for cell in cells if (match := _QUANTITY.fullmatch(cell))]
    # "1A" and "2B" are names: a unit is either set apart or the same throughout.
    units = all(match[1] for match in matches) or len({match[2] for match in matches}) == 1
    return len(matches) == len(cells) > 1 and units
