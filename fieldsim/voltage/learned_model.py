"""The three events from a model that has no physics of its own."""

from functools import lru_cache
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
# A learner with no physics is refused where its rows reach less than this, or where it leaves their voltages,
# or their ratios to the physics estimate, by this factor.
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
    # The inputs may not show what sets a case apart, as the 21 features do not show how well a wet layer conducts.
    physics, ratios = found[origin.event].kv, _over_physics(model, origin.event)
    far |= (kv < physics * ratios.min() / MAX_OVERSHOOT) | (kv > physics * ratios.max() * MAX_OVERSHOOT)
    # A narrow kernel leaves a constant between the rows, which may only stand where physics does not contradict it.
    expected = physics * np.median(ratios)
    far |= (likeness < AMONG_THE_ROWS) & ((expected < low) | (expected > high))
    learned: tuple[Any, ...] = (kv, low, high, NOT_MODELLED, np.maximum(likeness.round(3), LEAST_WEIGHT))
    found[origin.event] = Forecast(*(np.where(own, a, b) for a, b in zip(learned, found[origin.event], strict=True)))
    return in_order(found, origin.event), own & (far | (plausible != predicted))


@lru_cache(maxsize=4)
def _over_physics(model: Model, event: str) -> Floats:
    """Return the measured and the fitted voltages of the model's rows, over those that physics gives them."""
    (target,), rows = model.targets.values(), columns_of(model.columns)
    physics = default_estimator().forecasts(rows)[event].kv / rows["crest_factor"]
    return np.asarray(np.array([target.measured, target.estimator.predict(rows)]) / physics)
