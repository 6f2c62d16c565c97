"""The default model: the calibrated physics estimate, corrected by a grid-search SVR near the measured cases."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fieldsim.voltage.calibration import Calibration, Forecast, in_order
from fieldsim.voltage.correction import Correction
from fieldsim.voltage.fitted_constants import estimate
from fieldsim.voltage.quantities import Columns, columns_of, rows_of
from predictor.arrays import Floats, Rows
from predictor.contract import Frame, Hyperparameters
from predictor.search_options import OPEN_SEARCH, SearchOptions
from predictor.splits import group_codes, inner_groups

CALIBRATED = "anchored-gs-svr"


@dataclass(frozen=True, eq=False)
class Measurements:
    """Arc inception voltages that were known before a user's table."""

    quantities: Columns
    measured: Floats
    groups: Rows


class CalibratedSVR:
    """Learns one event from a table of `Quantities`, and forecasts all three.

    It follows `predictor.contract.Estimator`, in kV rms under AC and peak kV under impulse. With `correct=False` it is
    the calibrated physics estimate alone. With `calibrate=False` no intervals are fitted.
    """

    def __init__(
        self,
        settings: Hyperparameters | None = None,
        event: str = "arc",
        earlier: Measurements | None = None,
        correct: bool = True,
        calibrate: bool = True,
        search: SearchOptions = OPEN_SEARCH,
    ) -> None:
        self._known, self._earlier, self._correct, self._calibrate = settings or {}, earlier, correct, calibrate
        self._options = search
        self.event: str = self._known.get("event", event)

    def fit(self, X: Frame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        q, measured = columns_of(X), np.asarray(y, dtype=float)
        codes = inner_groups(group_codes(np.array([*q.values()], object).T), groups)
        calibrating = Calibration.learns_from(q) & (self.event == "arc")
        if "constants" in self._known:
            self.calibration_ = Calibration.from_json(self._known)
        else:
            self.calibration_ = self._calibration(rows_of(q, calibrating), measured[calibrating], codes[calibrating])
        estimated = estimate(q, self.calibration_.constants, self.event)
        known = self._known if self._correct else self._known | {"corrected": False}
        correction = Correction(q, estimated, measured, codes, known, self._options)
        # On rows that the constants were fitted to, the correction is used only if it lowers the held-out error.
        self.correction_ = correction if correction.settings["corrected"] or not calibrating.all() else None
        if self.correction_ and self._calibrate and "own_half_widths" not in self._known:
            correction.calibrate()
        self.search_ = correction.search
        self.settings_ = {**correction.settings, "event": self.event, **self.calibration_.to_json()}
        return self

    def _calibration(self, q: Columns, measured: Floats, groups: Rows) -> Calibration:
        if earlier := self._earlier:
            q = {name: np.append(column, earlier.quantities[name]) for name, column in q.items()}
            measured = np.append(measured, earlier.measured)
            groups = np.append(groups, groups.max(initial=0) + 1 + earlier.groups)
        return Calibration.fitted(q, measured, groups, self._calibrate)

    def forecasts(self, q: Columns) -> dict[str, Forecast]:
        found = self.calibration_.forecasts(q)
        if self.correction_ is None:
            return found
        return in_order(found | {self.event: self.correction_.applied(q, found[self.event])}, self.event)

    def predict(self, X: Frame) -> Floats:
        q = columns_of(X)
        return np.asarray(self.forecasts(q)[self.event].kv / q["crest_factor"])

    def predict_interval(self, X: Frame) -> tuple[Floats, Floats]:
        q = columns_of(X)
        found = self.forecasts(q)[self.event]
        return found.low / q["crest_factor"], found.high / q["crest_factor"]
