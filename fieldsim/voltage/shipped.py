"""The two models that ship with fieldsim. Both are trained on the epoxy paper's 28 measurements."""

from functools import cache

from fieldsim.files.shipped import SHIPPED
from fieldsim.voltage.calibrated_model import CalibratedSVR, Measurements
from fieldsim.voltage.quantities import Columns, columns_of
from fieldsim.voltage.storage import read_model, refitted
from predictor.model import Model

DEFAULT, PAPER = "default", "paper"
SHIPPED_MODELS = {name: SHIPPED / f"{name}-model.json" for name in (DEFAULT, PAPER)}


@cache
def shipped_model(name: str) -> Model:
    return refitted(SHIPPED_MODELS[name], read_model(SHIPPED_MODELS[name]))


def default_estimator() -> CalibratedSVR:
    (target,) = shipped_model(DEFAULT).targets.values()
    assert isinstance(target.estimator, CalibratedSVR)
    return target.estimator


def shipped_measurements(table: Columns) -> Measurements | None:
    """Return the shipped measurements that the table lacks, or None while the default model is being retrained."""
    if not SHIPPED_MODELS[DEFAULT].exists():
        return None
    model = shipped_model(DEFAULT)
    (target,) = model.targets.values()
    return Measurements(columns_of(model.columns), target.measured, model.groups).apart_from(table)
