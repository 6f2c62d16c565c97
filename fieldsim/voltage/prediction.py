"""Predict the three events of a case: corona inception, arc inception and flashover.

`Quantities` come in from simulation/quantities.py. The model applies its fitted constants and lets the mechanisms
compete (calibration.py), and may add a learned correction (correction.py). This module widens the intervals by the
mesh's error and says what each voltage rests on. `Events` go out, to the result and to rating/checks.py.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fieldsim.errors import InputError
from fieldsim.physics.constants import Values
from fieldsim.physics.events import EVENTS
from fieldsim.voltage import coverage, learned_model
from fieldsim.voltage.calibrated_model import CalibratedSVR
from fieldsim.voltage.calibration import Forecast
from fieldsim.voltage.learned_model import NOT_MODELLED
from fieldsim.voltage.probability import has_corona, probabilities
from fieldsim.voltage.quantities import Columns, Quantities, columns_of
from fieldsim.voltage.shipped import DEFAULT, PAPER, default_estimator, shipped_model
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.model import Model

UNLIKE_THE_ROWS = " No row has features like this case's, so the GS-SVR gives mostly its constant term."
OTHER_PROTOCOL = " They had another test protocol, which by physics alone makes no difference on a dry surface."
UNMEASURED = "so it rests on physics that has not been compared with measurements of its kind."
# A correction of at least this share counts as moving a voltage.
CORRECTED_FROM = 0.02
# The range in which the criteria of free air gaps have been compared with measurements.
COMPARED_AIR_GAPS = {"arcing_mm": (3.0, 600.0), "air_density": (0.85, 1.15), "frequency_hz": (15.0, 100.0)}


@dataclass(frozen=True)
class Voltage:
    """The voltage of one event, with a 90 % interval for the mean of repeated tests."""

    kv_peak: float
    low_kv_peak: float
    high_kv_peak: float
    kv_rms: float | None
    low_kv_rms: float | None
    high_kv_rms: float | None
    """The three rms values are None under impulse."""
    mechanism: str
    basis: str
    """It is "model" near training rows of the same surface state, mechanism and protocol, and otherwise "physics"."""
    model_weight: float
    """How far the voltage rests on those rows, from 0 to 1."""
    margin: float | None
    """The low end of the interval divided by `source.voltage_kv`."""
    note: str
    probability: float | None = None
    """The chance that the event occurs at or below `source.voltage_kv`."""

    @property
    def unit(self) -> str:
        """The unit in which voltages of this waveform are quoted."""
        return "kV peak" if self.kv_rms is None else "kV rms"

    @property
    def quoted(self) -> tuple[float, float, float]:
        """The voltage and the two ends of its interval, in `unit`."""
        return self.kv_rms or self.kv_peak, self.low_kv_rms or self.low_kv_peak, self.high_kv_rms or self.high_kv_peak


@dataclass(frozen=True)
class Events:
    """The three events of a case. Each voltage is at most the next, and so are the ends of their intervals."""

    corona: Voltage | None
    """Partial-discharge (corona) inception, of any kind in the gas. It is None where no gas lies in the field."""
    arc: Voltage
    """Arc inception: the first arc, which may span only a dry band."""
    flashover: Voltage
    """A discharge spans the conductors, through the gas or through a solid."""

    def possible(self) -> dict[str, Voltage]:
        """Return the events that can happen, by the names of `EVENTS`."""
        return {name: voltage for name, voltage in vars(self).items() if voltage}


def events_of(
    model: Model | None, quantities: Quantities, applied_kv: float | None = None, mesh_error: float = 0.0
) -> Events:
    """Return the events of one case, or raise InputError if the model refuses it. See `predict_events`."""
    q = {name: np.array([value]) for name, value in quantities.row().items()}
    (found,) = predict_events(model, q, [applied_kv], mesh_error)
    if isinstance(found, InputError):
        raise found
    return found


def arcs_beside_the_paper(quantities: Quantities, mesh_error: float) -> dict[str, Voltage]:
    """Return arc inception by each shipped model's name, or nothing where the paper's model does not apply."""
    if quantities.case.shape != "slab":
        return {}
    try:
        return {name: events_of(shipped_model(name), quantities, None, mesh_error).arc for name in (PAPER, DEFAULT)}
    except InputError:
        return {}


def predict_events(
    model: Model | None, q: Columns, applied_kv: list[float | None], mesh_errors: Values = 0.0
) -> list[Events | InputError]:
    """Return the events of each row, or the error that says why the model refuses that row.

    A `model` of None is the default model. The estimated relative error of each row's mesh widens its intervals.
    """
    model = model or shipped_model(DEFAULT)
    physical = physics_of(model).forecasts(q)
    forecasts, refusals = _final_forecasts(model, q, physical, mesh_errors)
    lacking = _unmeasured(model, q, physical)
    chances = probabilities(forecasts, q, np.array(applied_kv, float))
    in_gas = has_corona(q)

    def events(row: int, applied: float | None) -> Events:
        corona, arc, flashover = (
            _voltage(model, name, forecasts[name], str(lacking[name][row]), q, row, applied, chances[name][row])
            for name in EVENTS
        )
        return Events(corona if in_gas[row] else None, arc, flashover)

    return [refusals.get(row) or events(row, applied) for row, applied in enumerate(applied_kv)]


def forecasts_of(
    model: Model | None, q: Columns, mesh_error: float
) -> tuple[dict[str, Forecast], dict[int, InputError]]:
    """Return the three events of many rows as arrays, and the error of each row that the model refuses."""
    model = model or shipped_model(DEFAULT)
    return _final_forecasts(model, q, physics_of(model).forecasts(q), mesh_error)


def _final_forecasts(
    model: Model, q: Columns, physical: dict[str, Forecast], mesh_errors: Values
) -> tuple[dict[str, Forecast], dict[int, InputError]]:
    """Return the model's forecasts with the mesh's error, and its refusals. `physical` comes from `physics_of`."""
    forecasts, refusals = physical, dict[int, InputError]()
    if not _has_physics(model):
        event = event_of(model)
        forecasts, refusals = learned_model.forecasts(model, event, q, physical, _unmeasured(model, q, physical)[event])
    return {name: _with_mesh_error(each, mesh_errors) for name, each in forecasts.items()}, refusals


def _unmeasured(model: Model, q: Columns, physical: dict[str, Forecast]) -> dict[str, NDArray[np.str_]]:
    """Return, for each event and case, the aspect that no measurement shares with it, or "" if one shares all.

    Where the model's correction moves a voltage, that voltage rests on the model's own rows alone.
    """
    physics = physics_of(model)
    own, *shipped = (_tests_of(each, physics) for each in measured_by(model))
    lacking = {name: coverage.unmeasured(own.union(*shipped), q, each.mechanism) for name, each in physical.items()}
    if physics.correction_:
        for name, uncorrected in physics.calibration_.forecasts(q).items():
            moved = ~np.isclose(physical[name].kv, uncorrected.kv, rtol=CORRECTED_FROM)
            lacking[name] = np.where(moved, coverage.unmeasured(own, q, physical[name].mechanism), lacking[name])
    return lacking


def _has_physics(model: Model) -> bool:
    return all(isinstance(target.estimator, CalibratedSVR) for target in model.targets.values())


def physics_of(model: Model) -> CalibratedSVR:
    """Return the estimator that names the mechanisms: the model's own, or else the default one."""
    (estimator,) = (target.estimator for target in model.targets.values())
    return estimator if isinstance(estimator, CalibratedSVR) else default_estimator()


def event_of(model: Model) -> str:
    """Return the event that the model's rows measured."""
    origin = CaseOrigin.of(model.context)
    assert origin
    return origin.event


def measured_by(model: Model) -> list[Model]:
    """Return the models on whose rows this one rests. Its physics is calibrated on the shipped rows too."""
    return list(dict.fromkeys([model, shipped_model(DEFAULT)])) if _has_physics(model) else [model]


@lru_cache(maxsize=8)
def _tests_of(model: Model, physics: CalibratedSVR) -> set[coverage.Test]:
    rows = columns_of(model.columns)
    return coverage.tests_in(rows, physics.forecasts(rows)[event_of(model)].mechanism)


def _with_mesh_error(found: Forecast, error: Values) -> Forecast:
    """Return the forecast with wider intervals. Mesh and model errors are independent, so their squares add."""
    kv = found.kv.clip(min=1e-30)
    below, above = (np.hypot(np.log(end.clip(min=1e-30) / kv), np.log1p(error)) for end in (found.low, found.high))
    return found._replace(low=np.minimum(found.low, kv * np.exp(-below)), high=kv * np.exp(above))


def _voltage(
    model: Model, event: str, found: Forecast, lacking: str, q: Columns, row: int, applied: float | None, chance: float
) -> Voltage:
    """Return one row of a forecast as a `Voltage`. `lacking` is that row's entry from `_unmeasured`."""
    kv, low, high, weight = (float(each[row]) for each in (found.kv, found.low, found.high, found.weight))
    crest, mechanism = float(q["crest_factor"][row]), str(found.mechanism[row])
    rms, low_rms, high_rms = (each / crest if q["waveform"][row] == "ac" else None for each in (kv, low, high))
    note = _note(model, event, mechanism, weight, lacking, q, row)
    weight *= not lacking
    if q["frost"][row]:
        note += " The surface is below 0 °C. Its frost or ice is taken as melted, as it is in a thaw."
    basis = "model" if weight >= 0.5 else "physics"
    margin = applied and low / crest / applied
    probability = applied and float(chance)
    return Voltage(kv, low, high, rms, low_rms, high_rms, mechanism, basis, weight, margin, note, probability)


def _note(model: Model, event: str, mechanism: str, weight: float, lacking: str, q: Columns, row: int) -> str:
    """Return the sentence that tells the user what a voltage rests on."""
    if mechanism == NOT_MODELLED:
        note = f"{model.learner}, fitted to {len(model.groups)} measurements, with no physics to fall back on."
        note += OTHER_PROTOCOL * (lacking == coverage.PROTOCOL)
        return note + UNLIKE_THE_ROWS * (weight <= learned_model.LEAST_WEIGHT)
    if weight >= 0.5 and lacking:
        return f"No measurement that the model was fitted to shares this case's {lacking}, {UNMEASURED}"
    if weight >= 0.5:
        return "This case is close to the measurements that the model was fitted to."
    compared = all(low <= q[name][row] <= high for name, (low, high) in COMPARED_AIR_GAPS.items())
    if compared and (q["shape"][row], q["waveform"][row]) == ("air gap", "ac") and event != "corona":
        return "A free air gap gets the criteria alone. They have been compared with measured sphere and needle gaps."
    if mechanism == "pollution flashover":
        return f"This model of a wet layer is fitted to a standard's design values, {UNMEASURED}"
    if mechanism == "rain flashover":
        return f"This model of rain has been compared only with the wet ratings of strings of discs, {UNMEASURED}"
    if mechanism == "drop corona":
        return f"A drop's onset follows a recalled limit for free drops, {UNMEASURED}"
    if mechanism == "puncture":
        return f"The strength of a solid is a recalled value unless the case gives it, {UNMEASURED}"
    return f"The measurements that the model was fitted to do not cover this case and event, {UNMEASURED}"
