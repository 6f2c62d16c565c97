"""The chance that each event occurs at or below an applied voltage."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from fieldsim.physics.constants import Values
from fieldsim.physics.events import EVENTS, NEVER_KV
from fieldsim.voltage.calibration import Forecast
from fieldsim.voltage.quantities import Columns
from predictor.arrays import Floats
from predictor.intervals import NORMAL_HALF_WIDTH


def has_corona(q: Columns) -> NDArray[np.bool_]:
    """Return in which rows some gas lies in the field."""
    return np.asarray(np.minimum(q["partial_discharge_kv_1"], q["dry_band_formation_kv_1"]) < NEVER_KV)


def probabilities(forecasts: Mapping[str, Forecast], q: Columns, applied_kv: Values) -> dict[str, Floats]:
    """Return each event's chance at an applied voltage [kV rms under AC, peak under impulse].

    The event's logarithm is taken as normal on each side of its estimate. So the chance is 5 % at the interval's low
    end, 50 % at the estimate, and 95 % at the high end. An event is at least as likely as any later one.
    """
    found, later = {}, np.zeros(len(q["crest_factor"]))
    for name in reversed(EVENTS):
        kv, low, high = (np.log(each.clip(min=1e-30)) for each in forecasts[name][:3])
        excess = np.log(applied_kv * q["crest_factor"]) - kv
        width = np.where(excess < 0, kv - low, high - kv).clip(min=1e-9)
        found[name] = later = np.maximum(ndtr(NORMAL_HALF_WIDTH * excess / width), later)
    return found | {"corona": found["corona"] * has_corona(q)}
