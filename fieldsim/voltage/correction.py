"""The learned correction: a grid-search SVR on the difference between the measurements and the physics estimate."""

from dataclasses import replace
from typing import Any

import numpy as np

import predictor
from fieldsim.analysis.features import FEATURES
from fieldsim.voltage.applicability import WET_FROM, ApplicabilityDomain, closeness, coordinates, kinds, wet_share
from fieldsim.voltage.calibration import CALIBRATION_FOLDS, Forecast, half_widths
from fieldsim.voltage.quantities import Columns
from predictor.arrays import Floats, Rows
from predictor.search_options import SearchOptions
from predictor.splits import k_fold
from predictor.svr import SVR, held_out_residuals

# The search for log₂C and log₂γ starts on these ranges.
START = ((-5, 12), (-10, 2))
EPSILON = 0.02
# The correction is used only if it cuts the held-out error to this share. Less is within the luck of a search,
# and would only bend the physics' trends.
MIN_GAIN = 0.8
# An input is dropped if it varies by less than this, in the units of `coordinates`. That much is the mesh's noise.
NOISE = 0.1


class Correction:
    """A model of log(measured / estimated voltage). It applies only near the rows that it is fitted to."""

    def __init__(
        self,
        q: Columns,
        estimated: Floats,
        measured: Floats,
        groups: Rows,
        known: dict[str, Any],
        options: SearchOptions,
    ) -> None:
        """Fit the correction. `known` holds the `settings` of an earlier fit; missing ones are searched for."""
        self._seen, self._residuals, self._groups = ApplicabilityDomain.of(q), np.log(measured / estimated), groups
        self._kinds, self._wet = sorted(set(self._seen.kinds)), wet_share(q) > 0.5
        inputs = self._all_inputs(q, estimated)
        self._varying = np.ptp(inputs, axis=0) > NOISE
        self._varying[0] = True
        self._inputs, self.settings, self.search = inputs[:, self._varying], dict(known), None
        if "corrected" not in known:
            options = replace(options, epsilon=EPSILON) if options.epsilon is None else options
            self.search = predictor.grid_search.GridSearch(self._inputs, self._residuals, groups, options, START)
            gains = self.search.least_error < MIN_GAIN * np.sqrt(np.mean(self._residuals**2))
            self.settings |= {"corrected": bool(gains), **self.search.settings}
        self._chosen = {"epsilon": EPSILON} | self.settings
        self._svr = SVR(self._chosen, self._inputs, self._residuals) if self.settings["corrected"] else None

    def _all_inputs(self, q: Columns, estimated: Floats) -> Floats:
        """Return the SVR's inputs. They include the estimate, so that it can undo a trend that the rows do not show."""
        wet = wet_share(q)
        return np.column_stack(
            [
                np.log(estimated) / 0.2,
                coordinates(q),
                wet * np.log(q["film_s"] / WET_FROM + 1),
                q["surface_humidity_percent"] / 20,
                q["surface_temperature_c"] / 10,
                *(kinds(q) == kind for kind in self._kinds),
                # Compressed, so that a needle's peak does not flatten the rest.
                *(np.log1p(q[name]) / 0.5 for name in FEATURES),
            ]
        )

    def calibrate(self) -> None:
        """Set the half-widths of the intervals from held-out residuals."""
        left = self._residuals
        if self._svr:
            folds = k_fold(self._groups, CALIBRATION_FOLDS // 3, seed=1)
            left = held_out_residuals(self._chosen, self._inputs, self._residuals, folds)
        self.settings["own_half_widths"] = half_widths(left, self._wet)

    def applied(self, q: Columns, physics: Forecast) -> Forecast:
        """Return the physics forecast with the correction applied, as far as each case is near the rows."""
        here = ApplicabilityDomain.of(q)
        near = weight = closeness(self._seen.distance(here))
        shift = np.zeros(len(near))
        if self._svr:
            # The reported weight fades faster with distance than the correction does.
            applying, weight = (np.maximum(self._seen.reach(here, slowness), near) for slowness in (2.0, 1.0))
            margin = np.ptp(self._residuals) / 2
            learned = self._svr.predict(self._all_inputs(q, physics.kv / q["crest_factor"])[:, self._varying])
            shift = applying * learned.clip(self._residuals.min() - margin, self._residuals.max() + margin)
        widths, wet = self.settings.get("own_half_widths", {"dry": 0.0, "wet": 0.0}), wet_share(q)
        own, kv = wet * widths["wet"] + (1 - wet) * widths["dry"], physics.kv * np.exp(shift)
        # Away from the rows, the interval covers the physics interval both with and without the correction.
        low = (kv * np.exp(-own)) ** near * np.minimum(physics.low, kv * physics.low / physics.kv) ** (1 - near)
        high = (kv * np.exp(own)) ** near * np.maximum(physics.high, kv * physics.high / physics.kv) ** (1 - near)
        return Forecast(kv, low, high, physics.mechanism, np.maximum(weight, physics.weight))
