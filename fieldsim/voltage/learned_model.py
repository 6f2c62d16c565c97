"""The three events from a model that has no physics of its own."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldsim.errors import InputError
from fieldsim.physics.constants import Values
from fieldsim.voltage.applicability import ApplicabilityDomain, most_different, wet_share
from fieldsim.voltage.calibration import Forecast, in_order
from fieldsim.voltage.coverage import PROTOCOL
from fieldsim.voltage.paper import PaperSVR
from fieldsim.voltage.quantities import Columns, columns_of
from fieldsim.voltage.shipped import default_estimator
from predictor.arrays import Floats
from predictor.model import Model

NOT_MODELLED = "not modelled"
# A case is refused where the applicability domain of the training rows gives it less than this weight.
MIN_REACH = 0.9
# It is refused too if its voltage, or its ratio to the physics estimate, is this factor outside the rows' range.
MAX_OVERSHOOT = 2.0
# Below this kernel similarity, a case lies between the rows of the paper's method.
AMONG_THE_ROWS = 0.99
# The model's weight is that similarity, but at least this.
LEAST_WEIGHT = 0.5


def forecasts(
    model: Model, event: str, q: Columns, physical: dict[str, Forecast], lacking: NDArray[np.str_]
) -> tuple[dict[str, Forecast], dict[int, InputError]]:
    """Return the three events, and by row the refusal of each case that is far from the training rows.

    The model predicts `event`. The default model's `physical` forecasts give the other two, and all three of a free air
    gap. `lacking` names for each case the aspect that no training row shares with it.
    """
    (target,), rows = model.targets.values(), columns_of(model.columns)
    predicted, own = target.estimator.predict(q), q["shape"] != "air gap"
    kv, low, high = (q["crest_factor"] * each for each in (predicted, *target.estimator.predict_interval(q)))
    similarity = target.estimator.similarity(q) if isinstance(target.estimator, PaperSVR) else np.ones(len(kv))
    physics, ratios = physical[event].kv, _over_physics(model, event)
    expected = physics * np.median(ratios)

    far = ApplicabilityDomain.of(rows).reach(ApplicabilityDomain.of(q)) < MIN_REACH
    # Only on a wet surface does the protocol change the voltage much.
    far |= (lacking != "") & ((lacking != PROTOCOL) | (wet_share(q) > 0.5))
    far |= _overshoots(predicted, target.measured.min(), target.measured.max())
    # The inputs may not show what sets a case apart, as the 21 features do not show how well a wet layer conducts.
    far |= _overshoots(kv, physics * ratios.min(), physics * ratios.max())
    # Between the rows a narrow kernel predicts a constant, which is accepted only if physics does not contradict it.
    far |= (similarity < AMONG_THE_ROWS) & ((expected < low) | (expected > high))

    learned: tuple[Any, ...] = (kv, low, high, NOT_MODELLED, np.maximum(similarity.round(3), LEAST_WEIGHT))
    found = Forecast(*(np.where(own, a, b) for a, b in zip(learned, physical[event], strict=True)))
    return in_order(physical | {event: found}, event), _refusals(model, q, own & far, lacking)


def _overshoots(values: Floats, least: Values, most: Values) -> NDArray[np.bool_]:
    return np.asarray(values != values.clip(least / MAX_OVERSHOOT, most * MAX_OVERSHOOT))


def _refusals(model: Model, q: Columns, refused: NDArray[np.bool_], lacking: NDArray[np.str_]) -> dict[int, InputError]:
    if not refused.any():
        return {}
    different, found = most_different(columns_of(model.columns), q), {}
    for row in np.flatnonzero(refused).tolist():
        reason = f"None shares its {lacking[row]}" if lacking[row] else f"It differs most in its {different[row]}"
        found[row] = InputError(
            f"This case is far from the {len(model.groups)} rows of the model. {reason}. The learner {model.learner} "
            "has no physics to fall back on. Use the default model or learner, or train on rows like this case."
        )
    return found


@lru_cache(maxsize=4)
def _over_physics(model: Model, event: str) -> Floats:
    """Return the measured and the fitted voltages of the model's rows, divided by their physics estimates."""
    (target,), rows = model.targets.values(), columns_of(model.columns)
    physics = default_estimator().forecasts(rows)[event].kv / rows["crest_factor"]
    return np.asarray(np.array([target.measured, target.estimator.predict(rows)]) / physics)
