"""A weather log as arrays in known units, from the files that stations, loggers and weather services export."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fieldsim.climatology.reading.changes import LAYOUT, at_even_steps, by_sensor
from fieldsim.climatology.reading.columns import choose_columns
from fieldsim.climatology.reading.options import choices_of
from fieldsim.climatology.reading.order import each_time_once, on_one_clock
from fieldsim.climatology.reading.readings import (
    FILLED_WITH,
    completed,
    read_readings,
    with_temperature_and_humidity,
    without_empty_rows,
)
from fieldsim.climatology.reading.steps import counted, durations
from fieldsim.climatology.reading.table import log_table
from fieldsim.climatology.reading.times import read_times
from fieldsim.climatology.reading.water import is_counter, rain_rate, with_humidity
from fieldsim.errors import InputError
from fieldsim.files.tables import Table, TableSource
from geometries.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class WeatherLog:
    """The weather row by row. No array holds NaN, and a quantity that the log lacks is None."""

    source: str
    """The file's path, or "DataFrame"."""
    times: NDArray[np.datetime64]
    """Strictly rising times in seconds, on the clock of the first row and without a time zone."""
    hours: Floats
    """The number of hours that each row stands for."""
    restarts: Mask
    """True at the first row and at each row that follows a gap."""
    temperature_c: Floats
    relative_humidity_percent: Floats
    pressure_kpa: Floats | None
    """The pressure at the station."""
    wind_m_s: Floats | None
    rain_mm_h: Floats | None
    """The rain is 0 throughout if the user left the rain out, as for a part under a roof."""
    surface_temperature_c: Floats | None
    columns: dict[str, str]
    """The column that was used for each role, with its unit."""
    notes: tuple[str, ...]
    """Sentences on everything that was left out, filled in, merged, reversed or assumed."""


def read_log(source: TableSource, columns: Mapping[str, str] | None = None, sheet: str | None = None) -> WeatherLog:
    """Read a weather log. `columns` maps a role to "NAME" or "NAME:UNIT" where the log leaves either in doubt."""
    notes: list[str] = []
    table = log_table(source, sheet, list((columns or {}).values()))
    sensors = by_sensor(table)
    table = sensors or table
    choices = choices_of(table, columns or {})
    try:
        chosen = choose_columns(table, choices, notes)
    except InputError as error:
        raise InputError(f"{error} {LAYOUT}" if sensors else str(error)) from None
    times = read_times(table, choices.get("time"), notes)
    _require_two_rows(table, len(times.seconds))
    seconds = on_one_clock(times.seconds, times.local, notes)
    table = replace(table, cells=table.cells.loc[seconds.index, list({column.name for column in chosen.values()})])

    readings = read_readings(table, chosen, notes)
    used = {"time": ", ".join(times.columns)} | {role: str(chosen[role]) for role in readings}
    counter = "rain" in readings and is_counter(
        table, chosen["rain"], readings["rain"].loc[seconds.sort_values().index]
    )
    readings = readings.set_axis(seconds.to_numpy())
    if sensors:
        reported = pd.DataFrame({role: table.cells[chosen[role].name].notna() for role in readings})
        readings = at_even_steps(readings, reported, notes)
    readings = without_empty_rows(each_time_once(readings, table.source, notes), notes)
    readings = with_temperature_and_humidity(with_humidity(readings, notes), notes)
    _require_two_rows(table, len(readings))

    hours, restarts = durations(readings.index.to_numpy(), notes)
    optional = {role: completed(readings, role, notes) for role in FILLED_WITH if role in readings}
    if "rain" in readings:
        optional["rain"] = rain_rate(chosen["rain"], readings["rain"], counter, hours, restarts, notes)
    elif "rain" in choices and choices["rain"].column is None:
        optional["rain"] = np.zeros(len(hours))
    return WeatherLog(
        source="DataFrame" if isinstance(source, pd.DataFrame) else str(source),
        times=readings.index.to_numpy().astype("datetime64[s]"),
        hours=hours,
        restarts=restarts,
        temperature_c=np.array(readings["temperature"]),
        relative_humidity_percent=np.array(readings["humidity"]),
        pressure_kpa=optional.get("pressure"),
        wind_m_s=optional.get("wind"),
        rain_mm_h=optional.get("rain"),
        surface_temperature_c=optional.get("surface_temperature"),
        columns=used,
        notes=tuple(notes),
    )


def _require_two_rows(table: Table, rows: int) -> None:
    if rows < 2:
        raise InputError(
            f"{table.source} has {counted(rows, 'row')} with a time, a temperature and a humidity. "
            "A log needs at least two, at different times."
        )
