"""The time of each row of a weather log, from whichever columns give it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fieldsim.climatology.reading.options import Choice, option
from fieldsim.climatology.reading.roles import role_of, words_in
from fieldsim.climatology.reading.stamps import DATE_ORDERS, calendar_days, dated, has_date, split_stamps, times_of_day
from fieldsim.climatology.reading.steps import DAY, HOUR, counted, time_text
from fieldsim.climatology.reading.units import Unit, unit_in
from fieldsim.climatology.reading.values import plain_numbers
from fieldsim.errors import InputError
from fieldsim.files.names import without_unit
from fieldsim.files.tables import Table, listed

_PARTS = {
    "year": "year|yr|yyyy|yy|jahr|annee|an",
    "month": "month|mon|mo|mm|monat|mois",
    "day": "day|dy|dd|tag|jour",
    "hour": "hours?|hr|hh|hhmm|stunde|heure",
    "minute": "minute|min|mi|mn",
    "second": "second|sec|ss|sekunde|seconde",
}
_SAMPLE_ROWS = 50
_UNKNOWN_START = int(pd.Timestamp("2001-01-01").timestamp())
_LATEST = pd.Timestamp("2200-01-01").timestamp()


@dataclass(frozen=True)
class Times:
    seconds: pd.Series
    """The seconds from the start of 1970, by row. Rows without a time are left out."""
    columns: tuple[str, ...]
    local: bool = True
    """Whether the clock may change for daylight saving without saying so."""


def read_times(table: Table, choice: Choice | None, notes: list[str]) -> Times:
    """Return the times from a date with its time of day, from separate parts, or from a count of seconds."""
    named = [name for name in table.columns if role_of(name) == "time"]
    candidates = [choice.column] if choice and choice.column else named
    given = choice.unit if choice else None
    parts = _parts(table)
    searched = candidates if choice else named + [name for name in table.columns[:3] if role_of(name) is None]
    dates = [name for name in searched if _mostly(table, name, has_date)]
    clocks = [name for name in (*candidates, *named, *parts.values()) if _mostly(table, name, _is_clock)]
    if choice and choice.column in (*clocks, parts.get("hour")):
        dates = [name for name in named if _mostly(table, name, has_date)]
    if dates and (given is None or given.name in DATE_ORDERS):
        hours = [*clocks, *filter(None, [parts.get("hour")]), *(name for name in named if name not in dates)]
        times = _from_dates(table, dates, hours, given, notes)
    elif {"month", "day"} <= parts.keys() and (not choice or choice.column in (*parts.values(), *clocks)):
        times = _from_parts(table, parts, clocks, notes)
    elif candidates:
        times = _from_counts(table, candidates[0], given, notes)
    else:
        raise InputError(
            f"{table.source}: No column was recognised as the time. Name it with {option('time')}. "
            f"The columns are {listed(table.columns)}."
        )
    return _checked(table, times, notes)


def _parts(table: Table) -> dict[str, str]:
    others = [name for name in reversed(table.columns) if role_of(name) in (None, "time")]
    names = {name: re.sub(r" (utc|lst|local)$", "", words_in(without_unit(name))) for name in others}
    return {part: name for part, words in _PARTS.items() for name in names if re.fullmatch(words, names[name])}


def _is_clock(cell: object) -> bool:
    return bool(re.match(r"\d\d?([:h]\d\d| ?[AaPp][Mm])", str(cell)))


def _mostly(table: Table, name: str, test: Callable[[object], bool]) -> bool:
    sample = table.cells[name].dropna().head(_SAMPLE_ROWS)
    return 2 * sum(map(test, sample)) > len(sample)


def _from_dates(table: Table, dates: list[str], hours: list[str], given: Unit | None, notes: list[str]) -> Times:
    """Return the times from the first column with both date and time, or else from a date and an hour column."""
    timed = [name for name in dates if split_stamps(table.cells[name].dropna().head(_SAMPLE_ROWS))["time"].any()]
    name = (timed or dates)[0]
    stamps = split_stamps(table.written(name).dropna()).dropna()
    hours = [] if timed else hours[:1]
    day = _time_of_day(table, hours[0]).loc[stamps.index] if hours else times_of_day(stamps["time"])
    stamps, day = stamps[day["seconds"].notna()], day[day["seconds"].notna()]
    if stamps.empty:
        return Times(day["seconds"], (name, *hours))
    unit = given or unit_in("time", name)
    order = unit.name if unit and unit.name in DATE_ORDERS else None
    seconds = dated(table, name, stamps["date"], day["seconds"], order, notes)
    offsets = day["offset"].ffill().bfill()
    if offsets.nunique() > 1 and seconds.notna().any():
        seconds += offsets[(seconds - offsets).idxmin()] - offsets
        notes.append("The offset from UTC changes within the log. All times are given on the clock of the first row.")
    return Times(seconds, (name, *hours), local=bool(offsets.isna().all()))


def _time_of_day(table: Table, name: str) -> pd.DataFrame:
    """Read a column of clock times, of hours or of numbers such as 1330, with the columns of minutes and seconds."""
    if _mostly(table, name, _is_clock):
        return times_of_day(table.written(name))
    hours, parts = plain_numbers(table.written(name)), _parts(table)
    seconds = hours // 100 * HOUR + hours % 100 * 60 if hours.median() > 24 else hours * HOUR
    for part, length in (("minute", 60), ("second", 1)):
        if part in parts:
            seconds += plain_numbers(table.written(parts[part])) * length
    return pd.DataFrame({"seconds": seconds.where(seconds.between(0, DAY + HOUR)), "offset": np.nan})


def _from_parts(table: Table, parts: dict[str, str], clocks: list[str], notes: list[str]) -> Times:
    names = {part: parts[part] for part in ("year", "month", "day") if part in parts}
    date = pd.DataFrame({part: plain_numbers(table.written(name)) for part, name in names.items()})
    if "year" not in date:
        date["year"] = 2001 + (date["month"].diff() == -11).cumsum()
        notes.append("The log gives no year, so it was dated from 2001.")
    hours = [*clocks, *filter(None, [parts.get("hour")])][:1]
    seconds = calendar_days(date) + (_time_of_day(table, hours[0])["seconds"] if hours else 0)
    return Times(seconds, (*names.values(), *hours))


def _from_counts(table: Table, name: str, given: Unit | None, notes: list[str]) -> Times:
    """Read Unix times, a spreadsheet's day numbers, elapsed times, or times of day that have no date."""
    numbers, unit = plain_numbers(table.written(name)), given or unit_in("time", name)
    # The Unix times from 2001 to 2033 have ten digits, or three or six more if they count parts of a second.
    ticks = next((tick for tick in (1, 1e3, 1e6, 1e9) if 1e9 <= numbers.dropna().median() / tick < 2e9), None)
    if (unit and unit.name == "unix") or (ticks and not given):
        notes.append(f"The column {name!r} was read as Unix time, so all times are in UTC.")
        return Times(numbers / (ticks or 1), (name,), local=False)
    if unit and unit.name == "excel":
        return Times(unit.converted(numbers), (name,))
    if _mostly(table, name, _is_clock):
        seconds = times_of_day(table.written(name))["seconds"].dropna()
        seconds += (seconds.diff() < -DAY / 2).cumsum() * DAY
    elif unit and unit.name not in DATE_ORDERS:
        seconds = unit.converted(numbers)
    elif numbers.notna().any():
        raise InputError(
            f"{table.source}: The time in {name!r} is a number without a unit. Give it as s, min or h for elapsed "
            f"time, unix for Unix time or excel for a spreadsheet's days, as in {option('time', name, 'h')}."
        )
    else:
        return Times(numbers, (name,))
    notes.append(f"The log gives no date, so its times are counted from {time_text(_UNKNOWN_START)}.")
    return Times(seconds + _UNKNOWN_START, (name,), local=False)


def _checked(table: Table, times: Times, notes: list[str]) -> Times:
    """Refuse a time that cannot be read, and leave out rows such as totals and footnotes, which have none."""
    seconds = times.seconds[times.seconds.abs() < _LATEST]
    others = table.cells.drop(index=seconds.index)
    for row, *cells in others[list(times.columns)].itertuples():
        text = " ".join(str(cell) for cell in cells if pd.notna(cell))
        if re.match(r"\W*\d", text) or has_date(text) or role_of(text) == "time" or (seconds.empty and text):
            raise InputError(
                f"{table.where(row, times.columns[0])}: {text!r} cannot be read as a time. Write it as "
                f"2025-03-31 14:00, delete the row, or name another column with {option('time')}."
            )
    if len(others):
        notes.append(
            f"No time is given in {counted(len(others), 'row')}, first row {others.index[0]}. Such rows were left out."
        )
    return replace(times, seconds=seconds.round().astype(np.int64))
