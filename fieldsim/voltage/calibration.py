"""Calibrate the physics estimate on measurements, and forecast the three events of any case with it.

`Calibration.forecasts` applies fitted_constants.py and intervals.py to the onsets in a table of quantities, and lets
the mechanisms compete in `physics.events`. Its forecasts go through calibrated_model.py to prediction.py.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fieldsim.physics.events import EVENTS, band_arc, spark, weakest_events
from fieldsim.voltage import fitted_constants as physics
from fieldsim.voltage.applicability import ApplicabilityDomain, closeness
from fieldsim.voltage.fitted_constants import Constants
from fieldsim.voltage.intervals import DAMP_SURFACE_WIDTH, DRY_BAND_WIDTH, MeasuredWidths, high_onsets, low_onsets
from fieldsim.voltage.quantities import Columns, by_route, onsets_of, rows_of
from predictor.arrays import Floats, Rows
from predictor.intervals import NORMAL_HALF_WIDTH, half_width
from predictor.splits import group_codes, k_fold

CALIBRATION_FOLDS, CONFORMAL_FROM = 30, 9
ASSUMED = {"dry": DAMP_SURFACE_WIDTH, "wet": DRY_BAND_WIDTH}
# Between these distances from the rows, the interval's low end is extended until it includes the unfitted criterion.
BEYOND_THE_ROWS = (0.5, 0.8)


class Forecast(NamedTuple):
    """One event of many cases, in peak kV."""

    kv: Floats
    low: Floats
    high: Floats
    mechanism: NDArray[np.str_]
    weight: Floats
    """How far each voltage rests on measurements, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Calibration:
    constants: Constants
    half_widths: dict[str, float]
    """The intervals' half-widths on a log scale, for arcs through air ("dry") and over a dry band ("wet")."""
    seen: ApplicabilityDomain

    @staticmethod
    def learns_from(q: Columns) -> NDArray[np.bool_]:
        """Return which rows the constants may be fitted to: those of a slab under AC with a gap near 30 mm."""
        near_the_length = np.abs(q["arcing_mm"] / physics.FITTED_AT - 1) < 0.1
        return np.asarray((q["shape"] == "slab") & (q["waveform"] == "ac") & near_the_length)

    @classmethod
    def fitted(cls, q: Columns, measured: Floats, groups: Rows, calibrate: bool) -> Self:
        """Return the calibration on measured arc inception voltages. Its intervals come from held-out rows."""
        seen = ApplicabilityDomain.of(q)
        if not len(measured):
            return cls(Constants(), ASSUMED, seen)
        # A condition counts once, however often it was repeated.
        conditions = group_codes(seen.points)
        weights = 1 / np.bincount(conditions)[conditions]
        constants, widths = physics.fit_constants(q, measured, weights), ASSUMED
        if calibrate and len(np.unique(groups)) > 2:
            residuals, onsets = np.empty(len(measured)), physics.fitted_onsets(by_route(q), constants)
            for training, held_out in k_fold(groups, CALIBRATION_FOLDS):
                without = physics.fit_constants(rows_of(q, training), measured[training], weights[training])
                residuals[held_out] = np.log(measured[held_out] / physics.estimate(rows_of(q, held_out), without))
            widths = half_widths(residuals, band_arc(onsets).kv_peak.min(axis=0) < spark(onsets).kv_peak.min(axis=0))
        return cls(constants, widths, seen)

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        seen = ApplicabilityDomain.from_json(document["seen"])
        return cls(Constants(**document["constants"]), document["half_widths"], seen)

    def to_json(self) -> dict[str, Any]:
        return {"constants": self.constants._asdict(), "half_widths": self.half_widths, "seen": self.seen.to_json()}

    def forecasts(self, q: Columns) -> dict[str, Forecast]:
        """Return the three events. The mechanisms compete three times: at their estimates, low ends and high ends."""
        distance = self.seen.distance(ApplicabilityDomain.of(q))
        near, beyond = closeness(distance), np.interp(distance, BEYOND_THE_ROWS, (0, 1))
        measured = MeasuredWidths(near, self.half_widths["dry"], self.half_widths["wet"])
        q = by_route(q)
        criteria = weakest_events(onsets_of(q))
        middle = weakest_events(physics.fitted_onsets(q, self.constants))
        lows = weakest_events(low_onsets(q, self.constants, measured))
        highs = weakest_events(high_onsets(q, self.constants, measured))
        found = {}
        for name in EVENTS:
            low = lows[name].kv_peak ** (1 - beyond) * np.minimum(lows[name].kv_peak, criteria[name].kv_peak) ** beyond
            weight = near * (middle[name].kv_peak == middle["arc"].kv_peak)
            found[name] = Forecast(middle[name].kv_peak, low, highs[name].kv_peak, middle[name].mechanism, weight)
        return in_order(found, "flashover")


def in_order(found: dict[str, Forecast], fixed: str) -> dict[str, Forecast]:
    """Return the events moved so that corona ≤ arc ≤ flashover, keeping `fixed`. The mechanism moves along."""
    names, found = list(EVENTS), dict(found)
    at = names.index(fixed)
    for side, pick in ((names[at::-1], np.minimum), (names[at:], np.maximum)):
        for nearer, name in pairwise(side):
            own, other = found[name], found[nearer]
            kv, low, high = (pick(a, b) for a, b in zip(own[:3], other[:3], strict=True))
            moved = kv != own.kv
            mechanism = np.where(moved, other.mechanism, own.mechanism)
            weight = np.where(moved, other.weight, own.weight)
            found[name] = Forecast(kv, np.minimum(low, kv), np.maximum(high, kv), mechanism, weight)
    return found


def half_widths(residuals: Floats, wet: NDArray[np.bool_]) -> dict[str, float]:
    """Return the dry and wet half-widths on a log scale, from held-out residuals."""
    widths = dict(ASSUMED)
    for kind, own in (("dry", residuals[~wet]), ("wet", residuals[wet])):
        if len(own):
            # Too few residuals for a conformal quantile can agree by luck, so the assumed scatter joins them.
            padded = own if len(own) >= CONFORMAL_FROM else np.append(own, ASSUMED[kind] / NORMAL_HALF_WIDTH)
            widths[kind] = half_width(padded)
    return widths
