"""Which points a sweep has: lists, ranges, their product, Latin hypercube samples, or a table's rows."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy

from fieldsim.case.key_columns import key_columns, row_changes, warn_unused_columns
from fieldsim.case.keys import check_key, flattened, parse_assignments, parse_value, settings
from fieldsim.errors import InputError
from fieldsim.files.names import one_or_several
from fieldsim.files.tables import TableSource, read_table
from fieldsim.sweeps.tables import SEED

MAX_POINTS = 1_000_000
RANGE_FORMS = "linear:FROM:TO:COUNT or log:FROM:TO:COUNT"


@dataclass(frozen=True)
class Range:
    """The values from `low` to `high`, both included. Without `count` the range can only be sampled."""

    low: float
    high: float
    count: int | None = None
    log: bool = False

    def at(self, shares: Iterable[float]) -> list[float]:
        if self.log:
            values = (self.low * (self.high / self.low) ** share for share in shares)
        else:
            # Rounded at the scale of the ends, so that a range through zero has an exact one.
            digits = 13 - math.ceil(math.log10(max(abs(self.low), abs(self.high), 1e-300)))
            values = (round(self.low * (1 - share) + self.high * share, digits) + 0.0 for share in shares)
        return [float(f"{value:.12g}") for value in values]


Axis = Range | Sequence[Any]


@dataclass(frozen=True)
class Points:
    """The product of a table's rows, the axes (or `samples` drawn from them) and `seeds` droplet layouts."""

    axes: dict[str, Axis] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    labels: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(index=[0]))
    """The table's other columns, indexed by its row numbers."""
    table: str | None = None
    samples: int | None = None
    seeds: int | None = None

    def __len__(self) -> int:
        return len(self.rows) * self._per_row()

    def _per_row(self) -> int:
        sizes = ((axis.count or 1) if isinstance(axis, Range) else len(axis) for axis in self.axes.values())
        return (self.samples or math.prod(sizes)) * (self.seeds or 1)

    @property
    def keys(self) -> list[str]:
        seed = [SEED] if self.seeds else []
        return list(dict.fromkeys([*(key for row in self.rows for key in row), *self.axes, *seed]))

    def points(self) -> Iterator[dict[str, Any]]:
        """Yield the changes of each point. The last key varies fastest."""
        layouts = [{"droplets.layout": "random", SEED: seed} for seed in range(self.seeds)] if self.seeds else [{}]
        for row, values, layout in product(self.rows, self._combinations(), layouts):
            yield row | dict(zip(self.axes, values, strict=True)) | layout

    def point_labels(self) -> pd.DataFrame:
        return self.labels.iloc[np.arange(len(self)) // self._per_row()].reset_index(drop=True)

    def place(self, number: int, changes: Mapping[str, Any]) -> str:
        if self.table:
            return f"{self.table}, row {self.labels.index[number // self._per_row()]}"
        return f"point {number + 1} ({', '.join(f'{key} = {value}' for key, value in changes.items())})"

    def _combinations(self) -> Iterable[tuple[Any, ...]]:
        if not self.samples:
            return product(*(_values(key, axis) for key, axis in self.axes.items()))
        # A Latin hypercube: each key takes one value from each of `samples` equal slices of its range.
        shares = scipy.stats.qmc.LatinHypercube(len(self.axes), rng=0).random(self.samples).T.tolist()
        columns = (_sampled(key, axis, own) for (key, axis), own in zip(self.axes.items(), shares, strict=True))
        return zip(*columns, strict=True)


def _values(key: str, axis: Axis) -> Sequence[Any]:
    if not isinstance(axis, Range):
        return axis
    if axis.count is None:
        raise InputError(f"{key}: a range needs a count, as in {RANGE_FORMS}, unless `samples=` draws from it.")
    return axis.at(np.linspace(0, 1, axis.count).tolist())


def _sampled(key: str, axis: Axis, shares: Iterable[float]) -> Sequence[Any]:
    if not isinstance(axis, Range):
        return [axis[int(share * len(axis))] for share in shares]
    if settings()[key].annotation in (int, int | None):
        low, high = sorted((axis.low, axis.high))
        return [math.floor(value) for value in Range(low, high + 1, log=axis.log).at(shares)]
    return axis.at(shares)


def _axis(key: str, given: Any) -> Axis:
    """Return a key's checked values, from a list, an array, a `Range`, or text as --vary takes it."""
    if isinstance(given, str):
        kind, *numbers = (part.strip() for part in given.split(":"))
        if comma := re.search(r"(?<![\w.])\d+,0\d+", given):
            raise InputError(
                f"{key}: {comma[0]} looks like a decimal comma, but a comma separates the values here. Write "
                f"{comma[0].replace(',', '.')}."
            )
        if numbers:
            given = _range(key, given, kind, numbers)
        elif isinstance(listed := parse_value(key, f"[{given}]"), list):
            given = listed
        else:
            given = [parse_value(key, part) for part in given.split(",")]
    if isinstance(given, Range):
        ends_fit = math.isfinite(given.low + given.high) and (not given.log or min(given.low, given.high) > 0)
        if not ends_fit or (given.count is not None and given.count < 2):
            raise InputError(f"{key}: a range needs finite ends, above 0 on a log scale, and a count of at least 2.")
        return given
    values = given if isinstance(given, range) else given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(values, list | tuple | range) or not values:
        raise InputError(f"{key} = {given!r} gives no values. Write a list, or {RANGE_FORMS}.")
    return values


def _range(key: str, text: str, kind: str, numbers: list[str]) -> Range:
    try:
        if kind in ("linear", "log") and len(numbers) in (2, 3):
            return Range(float(numbers[0]), float(numbers[1]), int(numbers[2]) if numbers[2:] else None, kind == "log")
    except ValueError:
        pass
    raise InputError(f"{key} = {text} is not a range. Write {RANGE_FORMS}.")


def parse_flags(vary: Iterable[str], assignments: Iterable[str]) -> tuple[dict[str, str], dict[str, Any]]:
    """Return the keys that --vary varies, and the keys that --set changes."""
    return parse_vary(vary), parse_assignments(assignments)


def parse_vary(options: Iterable[str]) -> dict[str, str]:
    """Return the text of the values by key, from the command line's KEY=VALUES options."""
    vary: dict[str, str] = {}
    for option in options:
        key, equals, values = (part.strip() for part in option.partition("="))
        if not equals or key in vary:
            raise InputError(f"--vary {option}: name each key once, as KEY=V1,V2,... or KEY={RANGE_FORMS}.")
        vary[key] = values
    return vary


def points_of(
    vary: Mapping[str, Any] | None = None,
    table: TableSource | None = None,
    sheet: str | None = None,
    samples: int | None = None,
    seeds: int | None = None,
    ignore: Sequence[str] | None = None,
) -> Points:
    """Return a sweep's points after checking their form and number, without listing them yet."""
    for name, number in (("samples", samples), ("seeds", seeds)):
        if number is not None and (type(number) is not int or number < 1):
            raise InputError(f"{name} = {number!r} is not allowed. Use a whole number from 1 up.")
    axes = {key: _axis(check_key(key), given) for key, given in (vary or {}).items()}
    if samples and not axes:
        raise InputError("`samples=` draws from the ranges of `vary=`, and there are none.")
    if not (axes or seeds) and table is None:
        raise InputError(
            "There is nothing to sweep. Give `vary=`, `table=` or `seeds=`, or a [sweep] table in the case."
        )
    if table is None and (ignore or sheet):
        raise InputError("`ignore=` and `sheet=` are about the file of `table=`, and there is none.")
    result = Points(axes, samples=samples, seeds=seeds)
    taken = [SEED, "droplets.layout", "droplets.positions_mm"] if seeds else []
    if table is not None:
        rows = read_table(table, sheet)
        columns = key_columns(rows, [rows.find(name) for name in one_or_several(ignore)])
        labels = rows.cells.drop(columns=list(columns.values()))
        result = Points(axes, row_changes(rows, columns), labels, rows.source, samples, seeds)
        taken += columns
        warn_unused_columns(rows, labels)
    if twice := [key for key in {*taken, *axes} if [*taken, *axes].count(key) > 1]:
        raise InputError(f"{min(twice)} is set by more than one of `vary=`, `table=` and `seeds=`. Keep one.")
    if (size := len(result.rows) * result._per_row()) > MAX_POINTS:
        raise InputError(f"This sweep has {size:,} points, past the limit of {MAX_POINTS:,}. Try `samples=`.")
    return result


def options_in(section: object, folder: Path) -> dict[str, Any]:
    """Return the arguments of `points_of` from the [sweep] table of a case file in `folder`."""
    if not isinstance(section, dict):
        raise InputError("sweep must be a table: write [sweep] above its keys.")
    vary = flattened(section)
    options = {name: vary.pop(name) for name in ("table", "sheet", "samples", "seeds", "ignore") if name in vary}
    if not isinstance(options.get("ignore", []), list | str):
        raise InputError('sweep.ignore must list columns of the table, as in ["Voltage (kV)"].')
    if "table" in options:
        options["table"] = folder / str(options["table"])
    return options | {"vary": vary}
