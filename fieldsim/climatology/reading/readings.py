"""The readings of a weather log as one frame, and the handling of missing ones."""

import numpy as np
import pandas as pd

from fieldsim.climatology.reading.options import option
from fieldsim.climatology.reading.roles import role_text
from fieldsim.climatology.reading.steps import (
    HOLE_FACTOR,
    counted,
    interpolated,
    rows_text,
    time_between_known,
    usual_step,
)
from fieldsim.climatology.reading.values import Column, read_values
from fieldsim.climatology.reading.water import check_dew_point
from fieldsim.errors import InputError
from fieldsim.files.tables import Table
from geometries.arrays import Floats

_HOT_AIR = 50.0  # °C
FILLED_WITH = {"pressure": "its median", "wind": "its median", "surface_temperature": "the air's temperature"}


def read_readings(table: Table, chosen: dict[str, Column], notes: list[str]) -> pd.DataFrame:
    """Return the values of each role by row. The dew point is read only if some rows lack the humidity."""
    readings = pd.DataFrame({role: read_values(table, chosen[role], notes) for role in chosen if role != "dew_point"})
    lacking = readings["temperature"].notna() & (readings["humidity"].isna() if "humidity" in readings else True)
    if "dew_point" in chosen and lacking.any():
        dew_point = read_values(table, chosen["dew_point"], notes)
        readings["dew_point"] = dew_point.where(lacking | readings["temperature"].isna())
        check_dew_point(table, chosen["dew_point"], readings["dew_point"], readings["temperature"])
    if (usual := readings["temperature"].dropna().median()) > _HOT_AIR:
        notes.append(f"The air is typically at {usual:.0f} °C. Check that {chosen['temperature'].name!r} is not in °F.")
    empty = [role for role in readings if readings[role].isna().all()]
    for role in empty:
        if role == "temperature" or not set(readings).difference(empty) & {"humidity", "dew_point"}:
            raise InputError(
                f"{table.source}: the column {chosen[role].name!r} holds no readings. "
                f"Name another one with {option(role)}."
            )
        if role != "dew_point":
            notes.append(f"The column {chosen[role].name!r} holds no readings, so it was left out.")
    return readings.drop(columns=empty)


def without_empty_rows(readings: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the rows without empty ones, such as a logger's events, except where a reading was due."""
    empty = readings.isna().all(axis="columns")
    empty &= ~(time_between_known(~empty) > HOLE_FACTOR * usual_step(readings.index[~empty].to_numpy()))
    if empty.any():
        notes.append(f"There are no readings in {rows_text(empty)}. Such rows were left out.")
    return readings[~empty]


def with_temperature_and_humidity(readings: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the rows whose temperature and humidity are known or can be interpolated."""
    air = {role: interpolated(readings[role], notes) for role in ("temperature", "humidity")}
    if (lacking := air["temperature"].isna() | air["humidity"].isna()).any():
        notes.append(
            f"The temperature or the humidity is missing in {rows_text(lacking)}, and cannot be interpolated. "
            "Such rows were left out."
        )
    return readings.assign(**air)[~lacking]


def completed(readings: pd.DataFrame, role: str, notes: list[str]) -> Floats | None:
    """Return an optional quantity with every missing value filled in, or None if no usable row has one."""
    values = interpolated(readings[role], notes)
    if values.isna().all():
        notes.append(f"The {role_text(role)} is missing in all usable rows, so it was left out.")
        return None
    if missing := int(values.isna().sum()):
        notes.append(f"For {counted(missing, 'row')} without the {role_text(role)}, {FILLED_WITH[role]} was used.")
    return np.array(values.fillna(readings["temperature"] if role == "surface_temperature" else values.median()))
