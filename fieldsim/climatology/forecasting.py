"""Predicting the three discharge events at each row of a log. Rows of similar weather share one simulation."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from fieldsim.case.model import Case
from fieldsim.climatology.history import moisture_of
from fieldsim.climatology.log import WeatherLog
from fieldsim.errors import InputError
from fieldsim.physics.events import EVENTS
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import problem_of, rainfall_of
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.weather.climate import Climate
from fieldsim.simulation.weather.nearby_weather import quantities_nearby
from fieldsim.simulation.weather.surface import States, Surface, states_of
from fieldsim.voltage.prediction import forecasts_of
from fieldsim.voltage.probability import probabilities
from geometries.arrays import Indices
from predictor.model import Model

# The name that results give each event.
RESULT_NAMES = dict(zip(EVENTS, ("corona", "voltage", "flashover"), strict=True))
# Rows share a simulation if their air densities and film conductances fall into the same bins of these ratios.
DENSITY_STEP, FILM_STEP = 1.12, 4.0
# Beyond these conductances [S] a film no longer changes the field, at power frequency.
FILM_RANGE = (1e-13, 1e-6)
ROWS_AT_ONCE = 5000


class Forecaster:
    """Predicts the events over a log for any climate, and keeps its simulations for reuse."""

    def __init__(self, case: Case, log: WeatherLog, evaluator: Evaluator, model: Model | None) -> None:
        self._case, self._log, self._evaluator, self._model = case, log, evaluator, model
        self._problem = problem_of(case)
        self._simulations: dict[bytes, Simulation] = {}

    @property
    def simulation(self) -> Simulation:
        """The first simulation that `table` made. It serves to describe the part."""
        return next(iter(self._simulations.values()))

    def table(self, climate: Climate) -> pd.DataFrame:
        """Return the weather, the state of the main part's surface and the events, with a row for each time."""
        log, states = self._log, self._states(climate)
        events = pd.concat(self._events(simulation, states, rows) for simulation, rows in self._groups(states))
        state = states[self.simulation.main_part]
        columns = {
            "time": log.times,
            "hours": log.hours,
            "temperature_c": log.temperature_c,
            "relative_humidity_percent": log.relative_humidity_percent,
            "pressure_kpa": climate.pressure_kpa,
            "wind_m_s": climate.speed_m_s,
            "rain_mm_h": 60 * climate.rain_mm_min,
            "surface_temperature_c": climate.surface_c,
            "surface_humidity_percent": state["relative_humidity_percent"],
            "dew_g_m2": state["dew_g_m2"] * bool(self.simulation.geometry.solids),
            **{name: state[name] for name in ("wetness", "sheet_conductance_s", "frost")},
        }
        return pd.DataFrame(columns).join(events)

    def _events(self, simulation: Simulation, states: Mapping[str, States], rows: Indices) -> pd.DataFrame:
        """Return each event's voltage, interval, mechanism and probability, for the rows that share a simulation."""
        quantities = quantities_nearby(simulation, {name: _rows_of(each, rows) for name, each in states.items()})
        forecasts, refusals = forecasts_of(self._model, quantities, simulation.accuracy.error)
        for row, refusal in refusals.items():
            raise InputError(f"{self._log.source}, at {self._log.times[rows[row]].item():%Y-%m-%d %H:%M}: {refusal}")
        chances = probabilities(forecasts, quantities, self._case.applied_kv or 0.0)
        waveform = self._problem.waveform
        columns: dict[str, object] = {}
        for event, name in RESULT_NAMES.items():
            found = forecasts[event]
            for end, kv in (("", found.kv), ("low_", found.low), ("high_", found.high)):
                columns[f"{name}_{end}kv_{waveform.unit}"] = kv / waveform.crest_factor
            columns |= {f"{name}_mechanism": found.mechanism, f"{name}_probability": chances[event]}
        return pd.DataFrame(columns, rows)

    def _states(self, climate: Climate) -> dict[str, States]:
        """Return the surface states of each solid. Solids of equal size and wettability share theirs."""
        case, arrangement = self._case, self._problem.arrangement
        found: dict[object, States] = {}
        states = {}
        for name in self._problem.surfaces:
            length = arrangement.surface_length(name)
            if (key := (round(length, 3), name and case.materials[name].wettability_class)) not in found:
                found[key] = states_of(case, arrangement, name, climate, moisture_of(case, self._log, climate, length))
            states[name] = found[key]
        return states

    def _groups(self, states: Mapping[str, States]) -> Iterator[tuple[Simulation, Indices]]:
        """Yield rows of similar weather, with the simulation of a typical one of them."""
        distinct = list({id(each): each for each in states.values()}.values())
        size = len(self._log.times)
        scale = self._problem.waveform.frequency_hz / 50
        steps = [np.log(distinct[0]["air_density"]) / np.log(DENSITY_STEP)]
        for each in distinct:
            for film in (each["sheet_conductance_s"], each["rain_conductance_s"]):
                steps.append(np.where(film > 0, np.log(np.clip(film / scale, *FILM_RANGE)) / np.log(FILM_STEP), 0))
            steps.append(np.sign(each["wetted_conductance_s"]))
        keys = np.column_stack([np.broadcast_to(np.round(each), size) for each in steps]).astype(np.int8)
        groups = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_inverse=True)[1]
        order = np.lexsort((np.broadcast_to(distinct[0]["sheet_conductance_s"], size), groups))
        for rows in np.split(order, np.cumsum(np.bincount(groups))[:-1]):
            if (key := keys[rows[0]].tobytes()) not in self._simulations:
                self._simulations[key] = self._simulated(states, int(rows[len(rows) // 2]))
            yield from ((self._simulations[key], some) for some in np.array_split(rows, 1 + len(rows) // ROWS_AT_ONCE))

    def _simulated(self, states: Mapping[str, States], row: int) -> Simulation:
        surfaces = {name: Surface.of(each, row) for name, each in states.items()}
        rain = rainfall_of(self._case) if any(each.rain_conductance_s for each in surfaces.values()) else None
        return self._evaluator.evaluate(replace(self._problem, surfaces=surfaces, rain=rain))


def _rows_of(states: States, rows: Indices) -> States:
    return {name: each[rows] if np.ndim(each) else each for name, each in states.items()}
