"""For how many hours of a log a part is at risk, when that is worst, and how much heating prevents it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fieldsim.case.model import Case
from fieldsim.climatology.forecasting import RESULT_NAMES, Forecaster
from fieldsim.climatology.history import subcooling_of, unheated_climate, warmed
from fieldsim.climatology.log import WeatherLog
from fieldsim.progress import Progress
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.weather.climate import Climate
from predictor.model import Model

# The values of condensation.heating_k that are tried.
HEATINGS_K = (0.0, 1.0, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0)
# A surface counts as wet with dew from this mass upwards [g/m²].
DEW_FROM = 0.01
# Episodes are listed for the most severe event that reaches this probability.
NOTABLE = 0.01
MAX_EPISODES = 10


@dataclass(frozen=True, eq=False)
class Risk:
    """The risk of a case over a weather log."""

    case: Case
    log: WeatherLog
    simulation: Simulation
    """A simulation in one of the log's weathers, which is used to describe the part."""
    table: pd.DataFrame
    """The weather, the surface's state and the predicted events, with a row for each time."""
    heating: pd.DataFrame
    """The totals of the case as it is, and then with more and more heating."""
    notes: tuple[str, ...]

    @property
    def totals(self) -> dict[str, float]:
        return _totals(self.table)

    @property
    def most_severe_event(self) -> str:
        """The name of the most severe event whose probability ever reaches `NOTABLE`, or else "corona"."""
        notable = [name for name in RESULT_NAMES.values() if self.table[f"{name}_probability"].max() >= NOTABLE]
        return notable[-1] if notable else "corona"

    @property
    def episodes(self) -> pd.DataFrame:
        """The worst periods in which the most severe event's probability is in the upper half of its range."""
        table, name = self.table, self.most_severe_event
        chance = table[f"{name}_probability"]
        within = (chance >= NOTABLE) & (chance >= (chance.min() + chance.max()) / 2 - 1e-9)
        number = ((within != within.shift()) | self.log.restarts).cumsum()
        ends = table["time"] + pd.to_timedelta(table["hours"], "h").dt.round("s")
        spells = table.assign(end=ends, at_risk=chance * table["hours"])[within].groupby(number[within])
        found = spells.agg(
            start=("time", "first"),
            end=("end", "last"),
            hours=("hours", "sum"),
            hours_at_risk=("at_risk", "sum"),
            highest_probability=(f"{name}_probability", "max"),
            most_dew_g_m2=("dew_g_m2", "max"),
            most_rain_mm_h=("rain_mm_h", "max"),
        )
        return found.nlargest(MAX_EPISODES, "hours_at_risk").reset_index(drop=True)


def risk_of(case: Case, log: WeatherLog, model: Model | None, progress: Progress) -> Risk:
    """Return the risk of the case at each row of the log, and its totals with several levels of heating."""
    forecaster = Forecaster(case, log, Evaluator(progress=progress), model)
    unheated = unheated_climate(case, log)
    own_heating, subcooling = case.condensation.heating_k, subcooling_of(case, log)
    own_rise = -subcooling if own_heating is None else own_heating
    table = forecaster.table(warmed(unheated, own_rise))
    simulation = forecaster.simulation
    warmer = [each for each in HEATINGS_K if each > own_rise and simulation.geometry.solids]
    rows = []
    for number, kelvin in enumerate([own_heating, *warmer]):
        progress("trying more heating", number, len(warmer) + 1)
        climate = warmed(unheated, own_rise if kelvin is None else kelvin)
        totals = _totals(forecaster.table(climate) if number else table)
        power = _heating_power(log, climate, simulation, 0.0 if kelvin is None else kelvin + max(subcooling, 0.0))
        rows.append({"heating_k": kelvin, **power, **totals})
    return Risk(case, log, simulation, table, pd.DataFrame(rows, dtype=float), (*log.notes, *_notes(case, log, table)))


def _totals(table: pd.DataFrame) -> dict[str, float]:
    totals = {"dew_hours": float(table["hours"] @ (table["dew_g_m2"] >= DEW_FROM))}
    for name in RESULT_NAMES.values():
        totals[f"{name}_hours_at_risk"] = float(table["hours"] @ table[f"{name}_probability"])
    return totals


def _heating_power(log: WeatherLog, climate: Climate, simulation: Simulation, rise_k: float) -> dict[str, float]:
    """Return the mean power [W/m² and W] that keeps the exposed solids `rise_k` warmer than they would be."""
    areas = {name: 1e-6 * area for name, area in simulation.geometry.exposed_areas.items()}
    lengths = {name: simulation.problem.arrangement.surface_length(name) for name in areas}
    watts = sum(
        area * np.average(climate.heating(lengths[name], rise_k), weights=log.hours) for name, area in areas.items()
    )
    return {"heating_w_m2": watts / sum(areas.values()) if areas else 0.0, "heating_w": watts}


def _notes(case: Case, log: WeatherLog, table: pd.DataFrame) -> Iterator[str]:
    """Yield notes on settings of the case that override the log, and on weather that the case did not expect."""
    if log.rain_mm_h is not None and log.rain_mm_h.any() and not (case.rain or (case.rating and case.rating.outdoor)):
        yield "The log's rain falls on the part. For a part under a roof, add --column rain=none."
    if log.rain_mm_h is None and case.rain and case.rain.rate_mm_min:
        yield "The log has no rain, so the case's own rain falls at every time."
    if case.pollution.state != "auto" or case.pollution.conductance_s is not None:
        yield 'The case fixes the state of its layer. Only a deposit with pollution.state = "auto" wets and dries.'
    if case.droplets.meshed or case.droplets.layout == "anywhere":
        yield "The case's droplets stand on the surface at every time."
    if log.surface_temperature_c is not None:
        yield "The measured surface temperature replaces the time constant and any subcooling. Heating adds to it."
    if frost := float(table["hours"] @ table["frost"]):
        yield f"For {frost:,.4g} hours the water on the surface is below 0 °C. It is taken as melted, as in a thaw."
