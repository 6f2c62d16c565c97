"""Which of a table's columns are inputs.

A row number or another result among the inputs gives a fine score and a useless model, and a condition that
is left out gives a poor one. So only what is unmistakable is left out, and the user is asked about the rest.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fieldsim.errors import InputError
from fieldsim.files.durations import CLOCK
from fieldsim.files.names import unit_of, words_of
from fieldsim.files.tables import Table, listed
from fieldsim.training.columns import holds_numbers, read_inputs
from predictor.inputs import category_keys

_COUNTED = (
    "sample|specimen|coupon|piece|probe|prüfling|batch|lot|experiment|exp|test|trial|attempt|run|row|serial|repeat"
    "|repetition|replicate|rep|shot|record|measurement|messung|versuch"
)
_NUMBER = "no|nr|num|number|#|id|idx|index|label|code|name"
_LABEL = re.compile(rf"(.* )?({_COUNTED}|insulator) ?({_NUMBER})|{_COUNTED}|{_NUMBER}|s ?n|s no|unnamed \d+")
_REMARK = re.compile(r"(\w+ )?(notes?|comments?|remarks?|operator|tester|technician|date|timestamp)( time)?")
_EVENT = (
    r"flashover|inception|breakdown|withstand|sparkover|puncture|extinction|leakage|predicted|fov|bdv|pdiv|[uv] ?50"
)
_ELECTRICAL = (
    r"voltage|spannung|current|resistance|strength|field|charge|volts?|[km]?v(rms|p|pk)?|[mμu]a|pc|[kmg]?(ohms?|ω)|u\d*"
)
_RESULT = re.compile(rf"(({_EVENT}|{_ELECTRICAL}|arc|corona|ac|dc|impulse|wet|dry|peak|rms|mean|kv [cm]m|\d+|%) )+")
_OUTCOME = r"results?|outcome|fail\w*|arc|spark|(temperature|temp) rise|std|stdev|sd|deviation|scatter|error"
_SETTING = r"applied|supply|source|rated|nominal|system|series|limiting|set|bias|ramp|rate|kv s|v s"
_CONDITION = (
    r"gap|distance|spacing|creepage|length|thickness|width|height|diameter|radius|angle|pressure|altitude|temp\w*"
    r"|humidity|rh|[en]sdd|salinity|frequency|ag(e|e?ing)|wetting|exposure|duration|number of|count|[cμm]m|kpa|bar"
)
_UNIT = re.compile(r"m|pa|hpa|mpa|torr|c|k|deg|%|percent|pct|s|min|h|hours|days|hz|khz|g|mg|ml|ul|phr")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|(?!\d{1,3}(\.\d{3})+(,\d+)?$)\d{1,4}([./-])\w{1,3}\3\d{2,4}.*")
_A_RESULT = "may be a condition that was set, or another result"


def choose_inputs(
    table: Table, candidates: Sequence[str], targets: pd.DataFrame, categories: Sequence[str], group: str | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the inputs among `candidates`, and why the others are none. `targets` has one value for each row."""
    undecided = [name for name in candidates if name not in categories]
    left_out = {name: why for name in undecided if (why := _why_no_input(table, name, targets))}
    # A held-out group's name is one that the model has never seen, so it can tell nothing.
    if group in undecided and not holds_numbers(table.values(group)):
        left_out[group] = "names the groups"
    doubts = {name: why for name in undecided if name not in left_out and (why := _doubt(table, name))}
    sure = read_inputs(table, [name for name in candidates if name not in left_out | doubts], categories)
    conditions = sure.groupby(list(sure)).ngroup() if sure.size else pd.Series(0, sure.index)

    doubts = {n: why for n, why in doubts.items() if not (why == _A_RESULT and _crossed(table.values(n), conditions))}
    for name in sure.select_dtypes("number"):
        if not _says(name, _CONDITION) and _follows(sure[name], sure.drop(columns=name), targets):
            doubts[name] = "follows both the target and the other columns, as another result would"
    for name in [name for name in left_out if is_label(name) and name != group]:
        if any(_sets_apart(table.cells[name], targets[target], conditions) for target in targets):
            doubts[name] = "may be a mere label, but its rows differ as kinds of specimen would (see `categories=`)"
    inputs = [name for name in candidates if name not in left_out or name in doubts]
    if doubts:
        raise InputError(_question(table, doubts, inputs, targets))
    return read_inputs(table, inputs, categories), left_out


def is_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(_words(name).strip()))


def _words(name: str) -> str:
    """Return the words of a header and of its unit, each followed by a space."""
    return "".join(f"{word} " for word in words_of(re.sub(r"[()\[\]]", " ", name)))


def _says(name: str, pattern: str) -> bool:
    return bool(re.search(rf"\b({pattern}) ", _words(name)))


def _why_no_input(table: Table, name: str, targets: pd.DataFrame) -> str | None:
    if _REMARK.fullmatch(_words(name).strip()):
        return "a date or a remark"
    cells = table.written(name).dropna()
    if cells.empty:
        return "empty"
    if all(_DATE.fullmatch(str(cell)) for cell in set(cells)):
        return "a date"
    if _clock_times(table, name) and cells.is_unique and re.fullmatch("time( of day)? |clock |uhrzeit ", _words(name)):
        return "a time of day"
    # Under Sample, A and S12 are labels, but epoxy says what the sample is.
    if is_label(name) and all(re.fullmatch(r"[\w #/-]*\d[\w /-]*|\w|[IVX]+", str(cell)) for cell in set(cells)):
        return "a label"
    values = table.values(name).dropna()
    if not holds_numbers(values):
        return "text that never repeats" if category_keys(values).is_unique else None
    # One who predicts a gap may well do so from the voltage that it has to hold.
    inverse = any(_says(target, _CONDITION) for target in targets)
    if _says(name, _EVENT) and _RESULT.fullmatch(_words(name)) and values.nunique() > len(values) / 3 and not inverse:
        return "another result"
    for target in targets if not _says(name, _CONDITION) else ():
        ratios = (pd.to_numeric(values, errors="coerce") / targets[target])[targets[target] != 0].to_numpy(float)
        for crest in (1, 2**0.5, 2**-0.5):
            if any(np.allclose(ratios, crest * 1000.0**power, rtol=2e-3, atol=0) for power in (-1, 0, 1)):
                return f"{target!r} again, or in another unit"
    return None


def _doubt(table: Table, name: str) -> str | None:
    values = table.values(name).dropna()
    if name in table.hidden:
        return "is hidden"
    if _says(name, f"{_EVENT}|{_OUTCOME}") and not _says(name, "distance|gap|ramp"):
        return _A_RESULT
    if not holds_numbers(values):
        rare = 2 * len(values) < len(table.cells) or category_keys(values).nunique() > len(values) / 2
        return "may be a category, or a remark" if rare else None
    if values.nunique() == 1:
        return None
    if _says(name, _ELECTRICAL) and not _says(name, _SETTING):
        return _A_RESULT
    if _says(name, _CONDITION):
        return None
    if _clock_times(table, name):
        return "may be a duration, or a time of day"
    has_unit = name.endswith((")", "]")) or _UNIT.fullmatch(unit_of(name)) or _says(name, _ELECTRICAL)
    if is_label(name) or (not has_unit and _counts_rows(values)):
        return "may be a quantity, or a row's number"
    return None


def _clock_times(table: Table, name: str) -> bool:
    """Return whether the cells look like times of day. Durations start within the first hour, or go on past a day."""
    matches = (CLOCK.fullmatch(str(cell)) for cell in table.cells[name].dropna())
    return all(match and 1 <= int(match[1]) < 24 for match in matches)


def _counts_rows(values: pd.Series) -> bool:
    """Return whether the values are distinct whole numbers and mostly consecutive, as row numbers are."""
    if not all(isinstance(value, int) for value in values):
        return False
    steps = np.diff(np.sort(values.to_numpy(float)))
    return bool(steps.min() == 1 == np.median(steps))


def _crossed(values: pd.Series, conditions: pd.Series) -> bool:
    """Return whether the same few numbers come back under every condition, which only a set value does."""
    levels = values.groupby(conditions).agg(frozenset)
    return holds_numbers(values) and len(levels) > 1 and levels.nunique() == 1 and len(levels.iloc[0]) > 1


def _follows(column: pd.Series, others: pd.DataFrame, targets: pd.DataFrame) -> bool:
    """Return whether, by rank, the column rises or falls with a target and the other inputs explain it."""
    if others.empty or column.nunique() < 5 or not (targets.rank().corrwith(column.rank()).abs() > 0.7).any():
        return False
    design = pd.get_dummies(others).rank().to_numpy(float)
    design, ranks = design - design.mean(axis=0), column.rank().to_numpy() - (len(column) + 1) / 2
    weights, _, used, _ = np.linalg.lstsq(design, ranks)
    # Values that mostly repeat look like settings, so it takes more rows to show that they are none.
    freedom, needed = len(column) - 1 - used, 4 if 2 * column.nunique() > len(column) else 12
    return bool(freedom >= needed and np.sum((ranks - design @ weights) ** 2) / freedom < 0.3 * ranks.var(ddof=1))


def _sets_apart(labels: pd.Series, target: pd.Series, conditions: pd.Series) -> bool:
    """Return whether the labels explain nearly all scatter under equal conditions, and differ by over a fifth."""
    offsets = (target - target.groupby(conditions).transform("mean")) / (target.abs().mean() or 1.0)
    means = offsets.groupby(labels.map(str)).transform("mean")
    return bool(labels.nunique() <= len(labels) / 3 and np.ptp(means) > 0.2 and means.var() > 0.8 * offsets.var())


def _question(table: Table, doubts: dict[str, str], inputs: list[str], targets: pd.DataFrame) -> str:
    lines = [f"{table.source}: column {name!r} {why}." for name, why in doubts.items()]
    lines.append("If it is no input, name it in `ignore=`.")
    lines.append(f"If it is one, name every input in `inputs=`. They would be {listed(inputs)}.")
    if {re.sub(r"\d", "", name) for name in doubts} & {re.sub(r"\d", "", name) for name in targets}:
        lines.append("If it holds further shots, name each such column in `target=`, and add `pool=True`.")
    return "\n".join(lines)
