"""Putting the rows of a weather log in order of time, with each time only once."""

import numpy as np
import pandas as pd

from fieldsim.climatology.reading.steps import DAY, HOUR, Seconds, counted, time_text, usual_step
from fieldsim.errors import InputError

_YEAR = 365.25 * DAY
# Between them, these zones have the usual rules for daylight saving.
_ZONES = ("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "Australia/Sydney", "Pacific/Auckland")
_SUNDAY = 6


def on_one_clock(times: pd.Series, local: bool, notes: list[str]) -> pd.Series:
    """Return the times [s], oldest first, without the jumps of a typical year or of daylight saving if `local`."""
    if np.sign(np.diff(times)).sum() < 0:
        times = times.iloc[::-1]
        notes.append("The log starts with its newest row, so it was read from the end.")
    seconds = _in_one_year(times.to_numpy(), notes)
    return pd.Series(_without_daylight_saving(seconds, notes) if local else seconds, times.index)


def _in_one_year(times: Seconds, notes: list[str]) -> Seconds:
    """Return the times of a typical meteorological year, whose months come from different years, in one year."""
    usual, steps, dates = usual_step(times), np.diff(times), pd.to_datetime(times, unit="s")
    years = np.round(steps / _YEAR)
    seams = (dates.day[1:] == 1) & (dates.month[1:] > 1) & (np.abs(steps - years * _YEAR) < 2 * DAY + usual)
    joined = np.where(seams & (np.abs(steps) > DAY), usual, steps)
    if not years[seams].any() or joined.min() < 0 or joined.sum() > 366 * DAY:
        return times
    # Typical years have no 29 February.
    start = dates[0] - pd.DateOffset(years=int(dates[0].is_leap_year))
    notes.append(
        "The year jumps between months, as in a typical year. "
        f"The rows were kept in their order and dated from {start:%Y-%m-%d}."
    )
    return np.cumsum(np.insert(joined, 0, int(start.timestamp())), dtype=np.int64)


def _without_daylight_saving(times: Seconds, notes: list[str]) -> Seconds:
    """Undo the clock changes of a time zone, if that makes the steps more even."""
    usual, steps, dates = usual_step(times), np.diff(times), pd.to_datetime(times, unit="s")
    if not ((np.abs(steps - usual) == HOUR) & (dates.day_of_week[1:] == _SUNDAY) & (dates.hour[1:] < 6)).any():
        return times
    readings, summer = [times], ~dates.duplicated()
    for zone in _ZONES:
        zoned = dates.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
        if not zoned.hasnans:
            universal = zoned.as_unit("s").asi8
            readings.append(universal - universal[0] + times[0])
    best = min(readings, key=lambda reading: np.count_nonzero(np.diff(reading) != usual))
    if best is not times:
        notes.append(
            f"The clock changes for daylight saving, first at {time_text(times[(best != times).argmax()])}. "
            "All times are given on the clock of the first row."
        )
    return best


def each_time_once(readings: pd.DataFrame, source: str, notes: list[str]) -> pd.DataFrame:
    """Return the readings sorted by their index of time [s]. Rows that share a time are averaged."""
    if back := int((np.diff(readings.index) < 0).sum()):
        notes.append(f"The time steps back in {counted(back, 'place')}, so the rows were sorted.")
    if readings.index.is_unique:
        return readings.sort_index()
    groups = readings.groupby(level=0)
    merged, differing = groups.mean(), (groups.max() > groups.min()).any(axis="columns")
    # A fast logger may write its times to the minute only, and its rows can be averaged.
    if differing.mean() > 0.5 and usual_step(merged.index.to_numpy()) > 60:
        raise InputError(
            f"{source}: most times have several rows with different readings, first {time_text(differing.idxmax())}. "
            "Keep the rows of one station or sensor only, and see that the times include the time of day."
        )
    first = time_text(readings.index[readings.index.duplicated()].min())
    repeats = counted(len(readings) - len(merged), "row")
    notes.append(f"A time is repeated in {repeats}, first {first}. Rows with the same time were averaged.")
    return merged
