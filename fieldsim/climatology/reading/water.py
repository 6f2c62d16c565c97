"""The humidity and the rain of a weather log, from the several forms in which logs give them."""

import re

import numpy as np
import pandas as pd

from fieldsim.climatology.reading.options import option
from fieldsim.climatology.reading.roles import words_in
from fieldsim.climatology.reading.steps import counted
from fieldsim.climatology.reading.units import VALID_RANGES
from fieldsim.climatology.reading.values import Column, out_of_range_error
from fieldsim.errors import InputError
from fieldsim.files.tables import Table
from fieldsim.physics.air import magnus_pressure
from geometries.arrays import Floats, Mask

_DEW_POINT_TOLERANCE = 3.0  # K
_COUNTER = re.compile(r"cumul|accum|kumul|count|zahler|total|summe|daily|today|tages|week|month|year|since|event|storm")


def check_dew_point(table: Table, column: Column, dew_point: pd.Series, air: pd.Series) -> None:
    """Refuse a dew point [°C] that lies further above the air's temperature than a sensor's error explains."""
    if (above := dew_point - air > _DEW_POINT_TOLERANCE).any():
        row = above.idxmax()
        raise InputError(
            f"{table.where(row, column.name)}: the dew point of {dew_point[row]:.1f} °C is far above the air's "
            f"{air[row]:.1f} °C. Empty the cell, or give its unit with {option('dew_point', column.name, 'UNIT')}."
        )


def with_humidity(readings: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the readings with a humidity [%] of at most 100, from the dew point where the log gives none."""
    humidity = readings.get("humidity", pd.Series(np.nan, readings.index))
    if "dew_point" in readings:
        derived = 100 * magnus_pressure(readings["dew_point"]) / magnus_pressure(readings["temperature"])
        count = counted(int((humidity.isna() & pd.notna(derived)).sum()), "row")
        notes.append(f"The humidity of {count} was worked out from the dew point.")
        humidity = humidity.fillna(derived)
    if above := int((humidity > 100 + 1e-9).sum()):
        notes.append(f"The humidity is above 100 % in {counted(above, 'row')}, which was read as saturation.")
    return readings.assign(humidity=humidity.clip(upper=100.0))


def is_counter(table: Table, column: Column, rain: pd.Series) -> bool:
    """Return whether rain [mm], in order of time, is a running total. Refuse an impossible amount in one row."""
    rain = rain.dropna()
    steps, largest = rain.diff(), VALID_RANGES["rain"][1]
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    # Amounts per row fall as often as they rise, while a counter falls only when it is reset.
    named = _COUNTER.search(words_in(column.name))
    resets = rain[steps < 0] < rain.shift()[steps < 0] / 2
    steady = 5 * falls < (rain > 0).sum() and (resets.all() or (named and resets.mean() > 0.5))
    evident = rises >= falls + 2 or rain.median() > 50 or named
    counter = column.unit.name.endswith("-total") or bool(column.unit.name in ("mm", "in") and steady and evident)
    if (excessive := (steps if counter else rain) > largest).any():
        raise out_of_range_error(table, column, excessive.idxmax())
    return counter


def rain_rate(
    column: Column, rain: pd.Series, counter: bool, hours: Floats, restarts: Mask, notes: list[str]
) -> Floats:
    """Return the rain [mm/h] from amounts, rates or a counter. Missing rain is 0."""
    if missing := int(rain.isna().sum()):
        notes.append(f"The rain is missing in {counted(missing, 'row')} and was taken as 0.")
    if counter:
        steps = rain.ffill().diff()
        # A small drop in the count is noise and not a reset. Rain that fell during a gap belongs to no row.
        rain = steps.mask(rain < -steps, rain).clip(lower=0).mask(restarts, 0)
        per_row = option("rain", column.name, f"{column.unit.name[:2]}/row")
        notes.append(
            f"The column {column.name!r} was read as a counter, so its increases are the rain. "
            f"If it holds each row's own amount, say so with {per_row}."
        )
    return np.array(rain.fillna(0.0) / (1.0 if column.unit.name.endswith("/h") else hours))
