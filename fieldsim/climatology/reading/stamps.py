"""Parsing dates and times of day as weather logs write them."""

import re

import numpy as np
import pandas as pd

from fieldsim.climatology.reading.options import option
from fieldsim.climatology.reading.steps import DAY, HOUR, usual_step
from fieldsim.errors import InputError
from fieldsim.files.tables import Table

_COMPACT = r"^((?:19|20)\d\d[01]\d[0-3]\d)[:T _]?([0-2]\d):?([0-5]\d)?([0-5]\d)?(Z?)$"
_DATE = (
    r"\d{1,4}[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d?)|(?:19|20)\d\d[01]\d[0-3]\d"
    r"|(?:\d\d?[-. ]+[^\W\d]{3,}[-. ]+|[^\W\d]{3,}\.? \d\d?,? )(?:\d{4}|\d\d)"
)
_STAMP = re.compile(rf"^(?:[^\W\d]+\.?,? )??(?P<date>{_DATE})(?!\d)[-\sT,_]*(?P<time>.*)$")
_TIME = re.compile(
    r"^(?:(?P<hour>\d\d?)(?:[:h.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?|h)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?)?\s*(?P<zone>Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<ahead>\d\d?):?(?P<more>\d\d)?)?\s*(?P<end>[a-z]{3,4}|)$",
    re.IGNORECASE,
)
DATE_ORDERS = {"dmy": ("day", "month", "year"), "mdy": ("month", "day", "year"), "ymd": ("year", "month", "day")}


def has_date(cell: object) -> bool:
    return bool(_STAMP.match(str(cell)) or re.match(_COMPACT, str(cell)))


def seconds_of(dates: pd.Series) -> pd.Series:
    """Return datetimes as seconds from the start of 1970, with NaN for NaT."""
    return (dates.dt.as_unit("s") - np.datetime64(0, "s")).dt.total_seconds()


def split_stamps(cells: pd.Series) -> pd.DataFrame:
    """Return the text of each cell's `date` and `time`, or NaN where a cell holds no date."""
    texts = cells.astype(str)
    if re.match(_COMPACT, texts.iloc[0]):
        parts = texts.str.extract(_COMPACT).fillna({2: "00", 3: "00"})
        return pd.DataFrame({"date": parts[0], "time": parts[1] + ":" + parts[2] + ":" + parts[3] + parts[4]})
    return texts.str.extract(_STAMP)


def times_of_day(texts: pd.Series) -> pd.DataFrame:
    """Return the `seconds` from midnight, and the `offset` [s] from UTC. Each is NaN where it cannot be read."""
    codes, distinct = pd.factorize(texts.fillna("?").astype(str))
    parts = pd.Series(distinct).str.extract(_TIME).astype(object)
    parts["second"] = parts["second"].str.replace(",", ".")
    hour, minute, second, ahead, more = (
        parts[name].astype(float).fillna(0) for name in ("hour", "minute", "second", "ahead", "more")
    )
    hours = hour.where(parts["half"].isna(), hour % 12 + 12 * parts["half"].isin(["p", "P"]))
    seconds = (hours * HOUR + minute * 60 + second).where(parts["end"].notna() & (hour <= 24))
    offset = (ahead * HOUR + more * 60) * np.where(parts["sign"] == "-", -1, 1)
    offset = offset.where(parts["zone"].notna() | parts["sign"].notna())
    return pd.DataFrame({"seconds": seconds, "offset": offset}).iloc[codes].set_axis(texts.index)


def dated(
    table: Table, column: str, dates: pd.Series, seconds: pd.Series, order: str | None, notes: list[str]
) -> pd.Series:
    """Return the times [s] from dates and seconds since midnight. The order of day and month is inferred if None."""
    codes, distinct = pd.factorize(dates.fillna("?"))
    texts = pd.Series(distinct).str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
    # Dates with dots start with the day. A leading year of two digits is rare, so it has to fit better than the rest.
    likely = [order] if order else ["dmy"] if "." in texts[0] else ["dmy", "mdy"]
    readings = {name: _days(texts, name).to_numpy()[codes] + seconds for name in likely + ([] if order else ["ymd"])}
    faults = {name: _faults(times) for name, times in readings.items()}
    if min(faults.values())[0]:
        return readings[min(likely, key=faults.__getitem__)]
    best = [name for name in readings if faults[name] == min(faults.values())]
    first, *others = [name for name in best if name in likely] or best
    if others and not readings[first].equals(other := readings[others[0]]):
        row = (readings[first] != other).idxmax()
        cure = f"Say which with {option('time', column, first)} or {option('time', column, others[0])}."
        if not np.array_equal(np.diff(readings[first]), np.diff(other)):
            raise InputError(f"{table.where(row, column)}: {dates[row]!r} may start with the day or the month. {cure}")
        notes.append(f"The date {dates[row]} was read with the day first, but it may start with the month. {cure}")
    return readings[first]


def _days(texts: pd.Series, order: str) -> pd.Series:
    """Return the start [s] of each date. A leading year of four digits or a month's name overrides the order."""
    numbers = texts.str.extract(r"^(\d+)\W+(\d+)\W+(\d+)$").astype(float)
    parts = numbers.set_axis(DATE_ORDERS[order], axis="columns")
    parts = parts.mask(
        numbers[0] > 999, numbers.set_axis(DATE_ORDERS["ymd"], axis="columns")[parts.columns], axis="index"
    )
    parts["year"] += np.select([parts["year"] < 69, parts["year"] < 100], [2000, 1900])
    named = texts.where(texts.str.contains(r"[^\W\d]"))
    return calendar_days(parts).fillna(seconds_of(pd.to_datetime(named, format="mixed", errors="coerce")))


def calendar_days(parts: pd.DataFrame) -> pd.Series:
    """Return the start [s] of each `year`, `month` and `day`, or NaN if there is no such date."""
    valid = parts["year"].between(1700, 2200) & parts["month"].between(1, 12) & parts["day"].between(1, 31)
    dates = pd.to_datetime(parts[["year", "month", "day"]].where(valid, 1, axis="index"), errors="coerce")
    return seconds_of(dates).where(valid)


def _faults(times: pd.Series) -> tuple[int, int]:
    """Count the dates that cannot be read, and the breaks of more than a day in the series."""
    known = times.dropna().to_numpy(np.int64)
    return len(times) - len(known), int((np.abs(np.diff(known)) > max(DAY, 1.5 * usual_step(known))).sum())
