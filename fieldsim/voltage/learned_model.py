"""The three events from a model that has no physics of its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldsim.voltage.applicability import ApplicabilityDomain
from fieldsim.voltage.calibration import Forecast, in_order
from fieldsim.voltage.paper import PaperSVR
from fieldsim.voltage.quantities import Columns, columns_of
from fieldsim.voltage.shipped import default_estimator
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.arrays import Floats
from predictor.model import Model

NOT_MODELLED = "not modelled"
# A learner with no physics is refused where its rows reach less than this, or it leaves their voltages by this factor.
MIN_REACH, MAX_OVERSHOOT = 0.9, 2.0
# The paper's method is among its rows from this kernel value up. Its weight does not fall below the second value.
AMONG_THE_ROWS, LEAST_WEIGHT = 0.99, 0.5


def forecasts(model: Model, q: Columns) -> tuple[dict[str, Forecast], NDArray[np.bool_]]:
    """The default model gives the other two events, and all three of a free air gap. Also says which rows are far."""
    (target,), origin = model.targets.values(), CaseOrigin.of(model.context)
    assert origin
    found, predicted = default_estimator().forecasts(q), target.estimator.predict(q)
    own = q["shape"] != "air gap"
    plausible = predicted.clip(target.measured.min() / MAX_OVERSHOOT, MAX_OVERSHOOT * target.measured.max())
    far = ApplicabilityDomain.of(columns_of(model.columns)).reach(ApplicabilityDomain.of(q)) < MIN_REACH
    kv, low, high = (q["crest_factor"] * each for each in (predicted, *target.estimator.predict_interval(q)))
    likeness = target.estimator.likeness(q) if isinstance(target.estimator, PaperSVR) else np.ones(len(kv))
    if (between := likeness < AMONG_THE_ROWS).any():
        # A narrow kernel leaves a constant between the rows, which may only stand where physics does not contradict it.
        expected = found[origin.event].kv * _measured_over_physics(model, target.measured, origin.event)
        far |= between & ((expected < low) | (expected > high))
    learned: tuple[Any, ...] = (kv, low, high, NOT_MODELLED, np.maximum(likeness.round(3), LEAST_WEIGHT))
    found[origin.event] = Forecast(*(np.where(own, a, b) for a, b in zip(learned, found[origin.event], strict=True)))
    return in_order(found, origin.event), own & (far | (plausible != predicted))


def _measured_over_physics(model: Model, measured: Floats, event: str) -> float:
    rows = columns_of(model.columns)
    return float(np.median(measured * rows["crest_factor"] / default_estimator().forecasts(rows)[event].kv))
