"""How uncertain a model of cases is about possible tests, for the choice of the next ones.

The error of the log voltage is taken as a Gaussian process. Its size is that of the physics' own interval, and two
cases share it as far as they are alike. All numbers here are assumed. They rank tests, and enter no prediction.
"""

import numpy as np
from scipy.spatial.distance import cdist

from fieldsim.voltage.applicability import coordinates, kinds, wet_share
from fieldsim.voltage.coverage import surface_states
from fieldsim.voltage.prediction import event_of, measured_by, physics_of
from fieldsim.voltage.quantities import Columns, columns_of
from predictor.arrays import Floats
from predictor.batch_design import Uncertainty
from predictor.model import Model

# Half of the error is local and half is a trend. These are their correlation lengths, in the units of `coordinates`.
LENGTHS = (1.0, 4.0)
# In the same units: the step to another kind of part or waveform, and that to another mechanism or surface state.
OTHER_KIND, OTHER_STATE = 10.0, 1.0
# A ramp of this rate [kV/s] is halfway between a held voltage and a fast test.
SLOW_RAMP = 0.1
# The scatter of one test, as a share of the variance of the error.
NOISE = 0.05


def of_cases(model: Model, possible: Columns) -> Uncertainty:
    """Return the Gaussian process over the measured rows and the `possible` tests."""
    event = event_of(model)
    tables = [possible, *(columns_of(each.columns) for each in measured_by(model) if event_of(each) == event)]
    q = {name: np.concatenate([table[name] for table in tables]) for name in possible}
    found = physics_of(model).forecasts(q)[event]
    size = np.log(found.high / found.low.clip(min=1e-30)).clip(0.05, 3.0)
    # Only on a wet surface does the protocol change the voltage much.
    protocol = (0.3 + 2 * wet_share(q)) * SLOW_RAMP / (q["ramp_kv_s"] + SLOW_RAMP)
    states = OTHER_STATE * np.column_stack([surface_states(q), _one_hot(found.mechanism), protocol])
    points = np.column_stack([size, coordinates(q), OTHER_KIND * _one_hot(kinds(q)), states])
    count = len(possible["shape"])
    return Uncertainty(_covariance, lambda each: NOISE * each[:, 0] ** 2, points[count:], points[:count])


def _one_hot(names: np.typing.NDArray[np.str_]) -> Floats:
    """Return coordinates in which two different names are 1 apart."""
    return np.asarray((names[:, None] == np.unique(names)) / np.sqrt(2))


def _covariance(a: Floats, b: Floats) -> Floats:
    squares = cdist(a[:, 1:], b[:, 1:], "sqeuclidean")
    alike = sum(np.exp(-squares / (2 * length**2)) for length in LENGTHS) / len(LENGTHS)
    return np.asarray(np.outer(a[:, 0], b[:, 0]) * alike)
