"""Logs with one row for each change of each sensor, as Home Assistant exports them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fieldsim.climatology.reading.roles import role_of
from fieldsim.climatology.reading.steps import HOUR, usual_step
from fieldsim.climatology.reading.table import LIMITS
from fieldsim.errors import InputError
from fieldsim.files.names import name_key
from fieldsim.files.tables import Table

LAYOUT = (
    "The log has one row for each change of each sensor, as Home Assistant exports it, "
    "so each sensor's name serves as the name of a column."
)
_SENSOR = ("entityid", "parameter", "variable", "quantity", "measurement", "field", "sensor", "sensorid", "name")
_VALUE = ("state", "value", "reading", "wert", "messwert", "valeur")
_UNIT = ("unit", "units", "unitofmeasurement", "einheit")
_MAX_SENSORS = 50
_LONGEST_SILENCE = 12 * HOUR
_STEPS = np.array([1, 2, 5, 10, 15, 30, 60]) * 60


def by_sensor(table: Table) -> Table | None:
    """Return the same rows with a column for each sensor, or None if the log does not have this layout."""
    keys = {name_key(column): column for column in table.columns}
    sensor, value, unit = (next((keys[key] for key in kind if key in keys), None) for kind in (_SENSOR, _VALUE, _UNIT))
    if sensor is None or value is None or "temperature" in map(role_of, table.columns):
        return None
    names = table.cells[sensor].dropna().astype(str)
    if unit is not None:
        names += " (" + table.cells.loc[names.index, unit].fillna("").astype(str) + ")"
    if names.nunique() > _MAX_SENSORS:
        raise InputError(f"{table.source} holds more than {_MAX_SENSORS} sensors. Export only those of the weather.")
    states = table.written(value).where(lambda cells: cells.notna(), "unknown")
    sensors = {name: states[rows] for name, rows in names.groupby(names, sort=False).groups.items()}
    return replace(table, cells=table.cells.drop(columns=[sensor, value]).assign(**sensors))


def at_even_steps(readings: pd.DataFrame, reported: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the readings at even time steps, holding each sensor's value from one report until its next.

    Both frames are indexed by time [s]. `reported` marks the rows in which each role's sensor reported.
    """
    changes = {role: readings[role][reported[role].to_numpy()].sort_index(kind="stable") for role in readings}
    pace = min(usual_step(series.index.to_numpy()) or HOUR for series in changes.values())
    step = int(_STEPS[np.abs(np.log(_STEPS / pace)).argmin()])
    step *= int(np.ptp(readings.index.to_numpy()) / step / LIMITS.rows) + 1
    for series in changes.values():
        series.index = (series.index + step // 2) // step * step
    reports = np.unique(np.concatenate([series.index for series in changes.values()]))
    times = np.arange(reports[0], reports[-1] + 1, step)
    silence = reports[np.searchsorted(reports, times)] - reports[np.searchsorted(reports, times, "right") - 1]
    times = times[silence <= _LONGEST_SILENCE]
    notes.append(f"{LAYOUT} Each value was held until the next change and read every {step // 60} min.")
    last = {role: series[~series.index.duplicated(keep="last")] for role, series in changes.items()}
    return pd.DataFrame({role: series.reindex(times, method="ffill") for role, series in last.items()})
