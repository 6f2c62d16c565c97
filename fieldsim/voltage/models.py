"""Trained voltage models: which learners make them, and the one that ships."""

from functools import cache, partial

import pandas as pd

from fieldsim.voltage.calibrated_model import CALIBRATED, CalibratedSVR, Measurements
from fieldsim.voltage.paper import PAPER, PaperSVR
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import DEFAULT_MODEL
from fieldsim.voltage.storage import load_model
from predictor.contract import Learner
from predictor.model import Model

PHYSICS = "physics"


def case_learners(
    calibrate: bool = True, event: str = "arc", earlier: Measurements | None = None
) -> dict[str, Learner]:
    """The learners that work on the quantities of simulated cases."""
    calibrated = partial(CalibratedSVR, event=event, earlier=earlier, calibrate=calibrate)
    return {
        CALIBRATED: calibrated,
        PAPER: partial(PaperSVR, calibrate=calibrate),
        PHYSICS: partial(calibrated, correct=False),
    }


@cache
def default_model() -> Model:
    return load_model(DEFAULT_MODEL, case_learners())


def shipped_measurements(table: pd.DataFrame) -> Measurements | None:
    """What a model of that table starts from. There are none while the shipped model is being made anew."""
    if not DEFAULT_MODEL.exists():
        return None
    model = default_model()
    (target,) = model.targets.values()
    return Measurements(columns_of(model.rows), target.measured, model.groups).apart_from(table)
