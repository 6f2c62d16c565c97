"""The three events from a model that has no physics of its own."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fieldsim.voltage.applicability import ApplicabilityDomain
from fieldsim.voltage.calibration import Forecast, in_order
from fieldsim.voltage.quantities import Columns, columns_of
from fieldsim.voltage.shipped import shipped_estimator
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.model import Model

# A learner with no physics is refused where its rows reach less than this, or it leaves their voltages by this factor.
MIN_REACH, MAX_OVERSHOOT = 0.9, 2.0


def forecasts(model: Model, q: Columns) -> tuple[dict[str, Forecast], NDArray[np.bool_]]:
    """The shipped model gives the other two events, and all three of a free air gap. Also says which are refused."""
    (target,), origin = model.targets.values(), CaseOrigin.of(model.context)
    assert origin
    found, prediction = shipped_estimator().forecasts(q), model.predict(pd.DataFrame(q))
    own = q["shape"] != "air gap"
    plausible = prediction.predicted.clip(target.measured.min() / MAX_OVERSHOOT, MAX_OVERSHOOT * target.measured.max())
    far = ApplicabilityDomain.of(columns_of(model.rows)).reach(ApplicabilityDomain.of(q)) < MIN_REACH
    voltages = (q["crest_factor"] * kv for kv in (prediction.predicted, prediction.low, prediction.high))
    learned: tuple[Any, ...] = (*voltages, "not modelled", 1.0)
    found[origin.event] = Forecast(*(np.where(own, a, b) for a, b in zip(learned, found[origin.event], strict=True)))
    return in_order(found, origin.event), own & (far | (plausible != prediction.predicted))
