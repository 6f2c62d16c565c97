"""Cells that cannot be measurements: a meter's overload value, a mark for a missing one, or a slipped decimal point.

One such cell can spoil a whole model. The rule is that a value must be possible, and must not lie further from the
rest of its column than the rest can explain.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import scipy

from fieldsim.errors import InputError
from fieldsim.files.names import unit_of, words_of
from fieldsim.files.tables import Table
from predictor.arrays import Floats
from predictor.encoding import Encoding

# Instruments write an overload as about 10³⁸, and no quantity of a lab comes near that in any unit.
LARGEST = 1e30
# The range of a quantity, by a word of its name. Hygrometers read a little over 100 %.
POSSIBLE = {
    r"rh|relative humidity": (0.0, 105.0),
    r"humidity|gap|creepage|thickness|diameter|radius|[en]sdd|salinity|frequency": (0.0, LARGEST),
}
DISCHARGE = re.compile(r"\b(flashover|inception|breakdown|withstand|sparkover|fov|bdv|pdiv|voltage)\b")
COLDEST_C = -273.15
# What loggers write for a missing value: a run of one digit, or the end of an integer's range, such as 127.
MARK = re.compile(r"9{2,}|([1-8])\1{3,}|127|3276[78]|6553[56]|214748364[78]|4294967295")
# For each row that stands out with it, a value may be this many times the rest's largest, or smallest.
FACTOR_ABOVE, FACTOR_BELOW = 4.0, 200.0
# Fewer values than this show too little of a column's spread, which is then taken to span this factor.
FEW_VALUES, ASSUMED_SPAN = 4, 100.0
# A slip is within this factor of a power of ten times the others' trend, and this many times their scatter off it.
SLIP_FACTOR, SLIP_SCATTERS = 1.35, 10.0
MOST_NAMED = 5

Cell = tuple[int, str]
"""A row's number and a column's name."""


def refuse_outliers(table: Table, inputs: pd.DataFrame, targets: Sequence[Sequence[str]] = ()) -> None:
    """Raise InputError for such cells among the inputs and the targets. A target is one column, or several of shots."""
    numbers = inputs.select_dtypes("number")
    measured = [_cells({name: table.numbers(name, gaps=True) for name in names}) for names in targets]
    found: dict[Cell, str] = {}
    for name, column in numbers.items():
        found |= _implausible(_cells({str(name): column}), is_target=False)
    for cells in measured:
        found |= _implausible(cells, is_target=True)
    for cells in measured if not found else ():
        found |= _decimal_slips(cells, inputs.dropna(axis=1))
    _refuse(table, found, " If the table is right as it is, add `keep_outliers=True`.")


def refuse_impossible(table: Table, inputs: pd.DataFrame) -> None:
    """Raise InputError only for values that cannot be. A planned test may well lie far from the others."""
    columns = (_cells({str(name): column}) for name, column in inputs.select_dtypes("number").items())
    found = {
        (row, table.find(name)): why for cells in columns for (row, name), why in _impossible(cells, False).items()
    }
    _refuse(table, found)


def _refuse(table: Table, found: Mapping[Cell, str], remedy: str = "") -> None:
    if found:
        lines = [
            f"{table.where(*cell)}: {_as_written(table.cells.at[cell])} {why}." for cell, why in sorted(found.items())
        ]
        more = [f"{len(lines) - MOST_NAMED:,} more cells are like these."] if len(lines) > MOST_NAMED else []
        raise InputError("\n".join([*lines[:MOST_NAMED], *more, f"Correct the value or delete the row.{remedy}"]))


def _as_written(cell: object) -> str:
    return f"{cell:.8g}" if isinstance(cell, int | float) else str(cell)


def _cells(columns: Mapping[str, pd.Series]) -> pd.Series:
    """Return the filled cells, indexed by row and column."""
    return pd.concat(columns).swaplevel().dropna().astype(float)


def _impossible(cells: pd.Series, is_target: bool) -> dict[Cell, str]:
    wrong = cells.index[~cells.between(*_possible_range(cells, is_target))]
    return dict.fromkeys(wrong, "is not a possible value. It may mark an overload or a missing one")


def _implausible(cells: pd.Series, is_target: bool) -> dict[Cell, str]:
    if cells.empty:
        return {}
    found = _impossible(cells, is_target)
    possible = ~cells.index.isin(list(found)) & cells.notna()
    while len(far := cells[possible & cells.isin([*_far_values(cells[possible].to_numpy(), is_target)])]):
        possible &= ~cells.isin(far)
        rest = f"{cells[possible].min():g} to {cells[possible].max():g}"
        found |= dict.fromkeys(far.index, f"lies far from the other values, which run from {rest}")
    return found


def _possible_range(cells: pd.Series, is_target: bool) -> tuple[float, float]:
    name = cells.index[0][1]
    words = " ".join(words_of(name))
    is_change = re.search(r"\b(change|offset|difference|delta|error|deviation|log\w*|ln|coded|scaled)\b", words)
    # A discharge needs some voltage, and only a table of both polarities has more than a few of each sign.
    is_voltage = DISCHARGE.search(words) or unit_of(name) == "kv"
    if is_target and is_voltage and not is_change and (cells < 0).mean() < 0.15:
        return np.finfo(float).tiny, LARGEST
    if unit_of(name) in ("°c", "c") and re.search(r"\btemp", words):
        return COLDEST_C, LARGEST
    ranges = (each for pattern, each in POSSIBLE.items() if re.search(rf"\b({pattern})\b", words))
    low, high = next(ranges, (-LARGEST, LARGEST))
    # A column that mostly lies outside that range is another quantity than its name suggests, or is scaled.
    return (low, high) if cells.between(low, high).mean() > 0.75 and not is_change else (-LARGEST, LARGEST)


def _far_values(values: Floats, is_target: bool) -> Iterator[float]:
    """Yield the values at either end of a column that a wide gap parts from most of its rows."""
    for sign in (1, -1):
        levels, counts = np.unique(sign * values, return_counts=True)
        for first in range(max(len(levels) - 4, 1), len(levels)):
            rows = int(counts[first:].sum())
            if 2 * rows < len(values) and _stands_out(levels[first:], rows, levels[:first], is_target):
                yield from (sign * levels[first:]).tolist()
                return


def _stands_out(tail: Floats, rows: int, rest: Floats, is_target: bool) -> bool:
    """Return whether the highest values are too far above the rest."""
    value, gap, spread = tail[0], tail[0] - rest[-1], np.ptp(rest)
    sizes = np.abs(rest[rest != 0])
    if all(map(_is_a_mark, tail)) and gap > max(spread, 0.9 * sizes.max(initial=0)):
        return True
    # A result that keeps well clear of zero does not reach or pass it in one or two rows.
    if is_target and rest[-1] < 0 <= value and rows <= 2 < len(rest) - FEW_VALUES:
        return bool(gap > 3 * np.diff(rest).max())
    if not len(sizes) or not value:
        return False
    # Sizes are compared by their logarithms, so a column that spans decades may have gaps of decades.
    span = np.log(max(sizes.max() / sizes.min(), ASSUMED_SPAN if len(rest) < FEW_VALUES else 1.0))
    if value < 0:
        return bool(np.log(rest[-1] / value) > max(span, rows * np.log(FACTOR_BELOW)))
    return bool(np.log(value / sizes.max()) > max(span, rows * np.log(FACTOR_ABOVE)))


def _is_a_mark(value: float) -> bool:
    return abs(value) >= 99 and bool(MARK.fullmatch(re.sub(r"\D", "", f"{value:.12g}")))


def _decimal_slips(cells: pd.Series, inputs: pd.DataFrame) -> dict[Cell, str]:
    """Return the few cells of a target that are a power of ten off a trend which all the others follow."""
    if inputs.empty or (cells <= 0).any():
        return {}
    rows = inputs.loc[cells.index.get_level_values(0)]
    design, logs = np.column_stack([np.ones(len(rows)), Encoding(rows).apply(rows)]), np.log10(cells.to_numpy())
    weights = np.ones(len(logs))
    for _ in range(15):  # least absolute deviations, by reweighting
        fitted = scipy.linalg.lstsq(design.T @ (weights[:, None] * design), design.T @ (weights * logs))[0]
        residuals = logs - design @ fitted
        weights = 1 / np.abs(residuals).clip(min=1e-3)
    decades = residuals.round()
    slipped = (decades != 0) & (np.abs(residuals - decades) < np.log10(SLIP_FACTOR))
    freedom = len(logs) - slipped.sum() - np.linalg.matrix_rank(design)
    if not 0 < slipped.sum() <= max(2, len(logs) / 4) or freedom < 4:
        return {}
    # Several rows that an input sets apart are a regime of their own, such as wet ones.
    inside, outside = design[slipped], design[~slipped]
    if (
        slipped.sum() > 1
        and ((inside.min(axis=0) > outside.max(axis=0)) | (inside.max(axis=0) < outside.min(axis=0))).any()
    ):
        return {}
    if SLIP_SCATTERS * np.sqrt(np.sum(residuals[~slipped] ** 2) / freedom) > 1:
        return {}
    return {
        cell: f"is about {10**power:g} times what the other rows suggest, as if its decimal point had slipped"
        for cell, power in zip(cells.index[slipped], decades[slipped], strict=True)
    }
