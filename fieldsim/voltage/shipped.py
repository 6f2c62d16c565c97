"""The two models that ship with fieldsim. Both are trained on the epoxy paper's 28 measurements."""

from functools import cache

from fieldsim.files.shipped import SHIPPED
from fieldsim.voltage.applicability import ApplicabilityDomain
from fieldsim.voltage.calibrated_model import CalibratedSVR, Measurements
from fieldsim.voltage.quantities import Columns, columns_of, rows_of
from fieldsim.voltage.storage import read_model, refitted
from predictor.model import Model

DEFAULT, PAPER = "default", "paper"
SHIPPED_MODELS = {name: SHIPPED / f"{name}-model.json" for name in (DEFAULT, PAPER)}
# Two rows this near to each other, in the units of `coordinates`, are one condition.
SAME_CONDITION = 0.05


@cache
def shipped_model(name: str) -> Model:
    return refitted(SHIPPED_MODELS[name], read_model(SHIPPED_MODELS[name]))


def default_estimator() -> CalibratedSVR:
    (target,) = shipped_model(DEFAULT).targets.values()
    assert isinstance(target.estimator, CalibratedSVR)
    return target.estimator


def shipped_measurements(table: Columns) -> Measurements | None:
    """Return the shipped measurements that the table lacks, so that none leaks into a held-out fold."""
    if not SHIPPED_MODELS[DEFAULT].exists():  # The default model is being trained again.
        return None
    model = shipped_model(DEFAULT)
    (target,), rows = model.targets.values(), columns_of(model.columns)
    kept = ApplicabilityDomain.of(table).distance(ApplicabilityDomain.of(rows)) > SAME_CONDITION
    return Measurements(rows_of(rows, kept), target.measured[kept], model.groups[kept])
