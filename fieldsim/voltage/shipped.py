"""The shipped model, as far as a case needs it. `models.default_model` is the whole, and loads pandas."""

import json
from functools import cache

from fieldsim.files.shipped import SHIPPED
from fieldsim.voltage.calibrated_model import CalibratedSVR
from fieldsim.voltage.quantities import columns_of

DEFAULT_MODEL = SHIPPED / "default-model.json"


@cache
def shipped_estimator() -> CalibratedSVR:
    stored = json.loads(DEFAULT_MODEL.read_text(encoding="utf-8"))
    (target,) = stored["targets"].values()
    return CalibratedSVR(target["settings"]).fit(columns_of(stored["rows"]), target["measured"], stored["groups"])
