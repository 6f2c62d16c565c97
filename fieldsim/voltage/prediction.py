"""A model's three events for cases, in the terms of a result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fieldsim import voltage
from fieldsim.errors import InputError
from fieldsim.physics.constants import Values
from fieldsim.physics.events import EVENTS, NEVER_KV
from fieldsim.voltage.calibrated_model import CalibratedSVR
from fieldsim.voltage.calibration import Forecast
from fieldsim.voltage.quantities import Columns, Quantities
from fieldsim.voltage.shipped import shipped_estimator

if TYPE_CHECKING:
    from predictor.model import Model

UNMEASURED = "so it rests on physics that has not been compared with measurements of its kind."
# The range in which the criteria of free air gaps have been compared with measurements.
COMPARED_AIR_GAPS = {"arcing_mm": (3.0, 600.0), "air_density": (0.85, 1.15), "frequency_hz": (15.0, 100.0)}


@dataclass(frozen=True)
class Voltage:
    """One event, with a 90 % interval for the mean of repeated tests."""

    kv_peak: float
    low_kv_peak: float
    high_kv_peak: float
    kv_rms: float | None
    low_kv_rms: float | None
    high_kv_rms: float | None
    """None under impulse."""
    mechanism: str
    basis: str
    """Near the training rows "model", otherwise "physics"."""
    model_weight: float
    """How far it rests on those rows, from 0 to 1."""
    margin: float | None
    """The low end over `source.voltage_kv`."""
    note: str

    @property
    def unit(self) -> str:
        """In which the waveform is quoted."""
        return "kV peak" if self.kv_rms is None else "kV rms"

    @property
    def quoted(self) -> tuple[float, float, float]:
        """The voltage and the two ends of its interval, in `unit`."""
        return self.kv_rms or self.kv_peak, self.low_kv_rms or self.low_kv_peak, self.high_kv_rms or self.high_kv_peak


@dataclass(frozen=True)
class Events:
    """Each is at most the next, and so are the ends of their intervals."""

    corona: Voltage | None
    """The first discharge of any kind in the gas. It is None where no gas lies in the field."""
    arc: Voltage
    flashover: Voltage
    """A discharge spans the conductors, through the gas or through a solid."""

    def possible(self) -> dict[str, Voltage]:
        """Return the events that can happen, by the names of `EVENTS`."""
        return {name: voltage for name, voltage in vars(self).items() if voltage}


def events_of(
    model: Model | None, quantities: Quantities, applied_kv: float | None = None, mesh_error: float = 0.0
) -> Events:
    q = {name: np.array([value]) for name, value in quantities.row().items()}
    (found,) = predict_events(model, q, [applied_kv], mesh_error)
    if isinstance(found, InputError):
        raise found
    return found


def predict_events(
    model: Model | None, q: Columns, applied_kv: list[float | None], mesh_errors: Values = 0.0
) -> list[Events | InputError]:
    """For each row its events, or why the model cannot say. None is the shipped model.

    The estimated error of each row's mesh, as a share, widens its intervals.
    """
    (estimator,) = [target.estimator for target in model.targets.values()] if model else [shipped_estimator()]
    if isinstance(estimator, CalibratedSVR):
        forecasts, refused = estimator.forecasts(q), np.zeros(len(applied_kv), bool)
    else:
        assert model
        forecasts, refused = voltage.learned_model.forecasts(model, q)
    forecasts = {name: _widened(each, mesh_errors) for name, each in forecasts.items()}
    return [
        InputError(
            f"This case is far from the {len(model.rows)} rows of the model, and its learner {model.learner} has no "
            "physics to fall back on. Train with the default learner, or add rows like this case."
        )
        if model and refused[row]
        else _events(model, forecasts, q, row, applied)
        for row, applied in enumerate(applied_kv)
    ]


def _widened(found: Forecast, error: Values) -> Forecast:
    """The mesh's error is independent of the model's, so their squares add on a log scale."""
    kv = found.kv.clip(min=1e-30)
    below, above = (np.hypot(np.log(end.clip(min=1e-30) / kv), np.log1p(error)) for end in (found.low, found.high))
    return found._replace(low=np.minimum(found.low, kv * np.exp(-below)), high=kv * np.exp(above))


def _events(model: Model | None, forecasts: dict[str, Forecast], q: Columns, row: int, applied: float | None) -> Events:
    corona, arc, flashover = (_voltage(model, name, forecasts[name], q, row, applied) for name in EVENTS)
    in_gas = min(q["partial_discharge_kv_1"][row], q["dry_band_formation_kv_1"][row]) < NEVER_KV
    return Events(corona if in_gas else None, arc, flashover)


def _voltage(model: Model | None, event: str, found: Forecast, q: Columns, row: int, applied: float | None) -> Voltage:
    kv, low, high, weight = (float(each[row]) for each in (found.kv, found.low, found.high, found.weight))
    crest, mechanism = float(q["crest_factor"][row]), str(found.mechanism[row])
    rms, low_rms, high_rms = (each / crest if q["waveform"][row] == "ac" else None for each in (kv, low, high))
    note = _note(model, event, mechanism, weight, q, row)
    if q["frost"][row]:
        note += " The surface is below 0 °C. Its frost or ice is taken as melted, as it is in a thaw."
    basis = "model" if weight >= 0.5 else "physics"
    margin = applied and low / crest / applied
    return Voltage(kv, low, high, rms, low_rms, high_rms, mechanism, basis, weight, margin, note)


def _note(model: Model | None, event: str, mechanism: str, weight: float, q: Columns, row: int) -> str:
    if model and mechanism == "not modelled":
        return f"{model.learner}, fitted to {len(model.rows)} measurements, with no physics to fall back on."
    if weight >= 0.5:
        return "This case is close to the measurements that the model was fitted to."
    compared = all(low <= q[name][row] <= high for name, (low, high) in COMPARED_AIR_GAPS.items())
    if compared and (q["shape"][row], q["waveform"][row]) == ("air gap", "ac") and event != "corona":
        return "A free air gap gets the criteria alone. They have been compared with measured sphere and needle gaps."
    if mechanism == "pollution flashover":
        return f"This model of a wet layer is fitted to a standard's design values, {UNMEASURED}"
    if mechanism == "puncture":
        return f"The strength of a solid is a recalled value unless the case gives it, {UNMEASURED}"
    return f"The measurements that the model was fitted to do not cover this case and event, {UNMEASURED}"
