"""The 90 % interval of each onset. A width is a half-width on a log scale; docs/physics.md gives its evidence."""

from typing import NamedTuple

import numpy as np

from fieldsim.physics.events import Onsets
from fieldsim.physics.streamer import frequency_factor, log_ramp, uniform_inception, without_stabilisation
from fieldsim.voltage.applicability import wet_share
from fieldsim.voltage.fitted_constants import Constants, fitted_onsets, moisture_factor, slab_weight
from fieldsim.voltage.quantities import Columns
from predictor.arrays import Floats

# The widths of a streamer's crossing, in free air and along a clean surface. Positive ones depend on the waveform.
POSITIVE_WIDTHS = {"ac": (0.12, 0.2), "impulse": (0.05, 0.07), "switching": (0.08, 0.12)}
NEGATIVE_WIDTHS = (0.15, 0.2)
# The widths of crossing a short or damp surface, and of the mechanisms that no measurement here has tested.
DAMP_SURFACE_WIDTH, GLIDING_WIDTH, PUNCTURE_WIDTH, BRIDGE_WIDTH = 0.25, 0.35, 0.3, 0.3
DRY_BAND_WIDTH, PROPAGATION_WIDTH = 0.5, 0.45
# With this width, the low end of a 50 µl drop's corona is the design limit of composite insulators, 0.42 kV/mm rms.
DROP_WIDTH = 0.3
RAIN_WIDTH = 0.2
# A solid nearby adds this to the width of an inception.
SURFACE_INCEPTION_WIDTH = 0.15
# A surface counts as damp once moisture or droplets take this share of its strength.
DAMP_FROM = 0.1
# The width of a crossing grows by this much for each factor of e in the air's density.
DENSITY_WIDTH = 0.1
# Over these frequencies [Hz], and over these δ, corona stabilisation fades out of the interval's low end.
DOUBTED_FREQUENCIES, DOUBTED_DENSITIES = (1e3, 3e4), (1.3, 3.0)
# At those frequencies, a non-uniform field adds this to the width of its inception. It brings the low end of a sharp
# needle down to the withstand of IEC 60664-4.
HIGH_FREQUENCY_WIDTH = 0.5
# A field counts as uniform, and as fully non-uniform, where its inception is these shares of a uniform gap's.
UNIFORMITIES = (0.9, 0.6)


class MeasuredWidths(NamedTuple):
    """The widths that held-out residuals show. By default nothing has been measured."""

    closeness: Floats | float = 0.0
    """How close each case is to the measured rows, from 0 to 1."""
    crossing: float = 0.0
    dry_band: float = 0.0


def low_onsets(q: Columns, k: Constants, measured: MeasuredWidths) -> Onsets:
    """Return the low end of each onset, with the salt as wet as it can be. `q` comes from `by_route`."""
    wettest = {name.removeprefix("wettest_"): q[name] for name in q if name.startswith("wettest_")}
    middle = fitted_onsets({**q, **wettest}, k, cautious=True)
    # Read off the AIEE tables, in which breakdown falls below inception in gaps of a few mm.
    below = [(0.06 + 0.45 / q[length] ** 2).clip(max=0.4) for length in ("arcing_mm", "route_mm")]
    low = Onsets(*(kv * np.exp(-width) for kv, width in zip(middle, _widths(q, k, measured, *below), strict=True)))
    loss = np.maximum(_high_frequency(q), log_ramp(q["air_density"], DOUBTED_DENSITIES))
    unstable = without_stabilisation(low.crossing + low.gliding, low.inception, loss)
    return low._replace(crossing=unstable * low.crossing, gliding=unstable * low.gliding)


def high_onsets(q: Columns, k: Constants, measured: MeasuredWidths) -> Onsets:
    # In the same tables breakdown lies above inception as the field grows less uniform, where corona comes first.
    above = (0.06 + 0.35 * np.log(q["Eha"] / 1.35)).clip(0.06, 0.5)
    widths = _widths(q, k, measured, above, above)
    return Onsets(*(kv * np.exp(width) for kv, width in zip(fitted_onsets(q, k), widths, strict=True)))


def _high_frequency(q: Columns) -> Floats:
    return np.where(q["waveform"] == "ac", log_ramp(q["frequency_hz"], DOUBTED_FREQUENCIES), 0.0)


def _widths(q: Columns, k: Constants, measured: MeasuredWidths, first: Floats, on_route: Floats) -> Onsets:
    """Return each onset's width. `first` and `on_route` are those of `partial_discharge` and `inception` in air."""
    doubt = np.where(q["waveform"] == "ac", -np.log(frequency_factor(q["frequency_hz"])), 0.0)

    def of_inception(width: Floats, on_surface: Floats, kv: Floats, length: Floats) -> Floats:
        non_uniform = np.interp(-kv / uniform_inception(length, q["air_density"]), np.negative(UNIFORMITIES), (0, 1))
        frequency = doubt + HIGH_FREQUENCY_WIDTH * _high_frequency(q) * non_uniform
        return np.asarray(np.hypot(np.hypot(width, on_surface * SURFACE_INCEPTION_WIDTH), frequency))

    near = measured.closeness
    dry_band = near * measured.dry_band + (1 - near) * max(measured.dry_band, DRY_BAND_WIDTH)
    widths = Onsets(
        partial_discharge=of_inception(first, q["discharge_on_surface"], q["partial_discharge_kv"], q["arcing_mm"]),
        inception=of_inception(on_route, q["along_surface"], q["inception_kv"], q["route_mm"]),
        crossing=_crossing_width(q, k, measured),
        gliding=GLIDING_WIDTH,
        puncture=PUNCTURE_WIDTH,
        uniform_breakdown=on_route,
        water_bridge=BRIDGE_WIDTH,
        dry_band_formation=dry_band,
        arc_ignition=DRY_BAND_WIDTH,
        gap_arc=BRIDGE_WIDTH,
        arc_propagation=PROPAGATION_WIDTH,
        drop_corona=DROP_WIDTH,
        rain_flashover=RAIN_WIDTH,
    )
    # A high frequency makes every onset less sure. The two inceptions already include that.
    return Onsets(*widths[:2], *(np.hypot(width, doubt) for width in widths[2:]))._replace(paschen_minimum=0.0)


def _crossing_width(q: Columns, k: Constants, measured: MeasuredWidths) -> Floats:
    along, share = q["along_surface"], q["positive_share"]
    names, rows = np.unique(q["waveform"], return_inverse=True)
    positive = np.array([POSITIVE_WIDTHS[name.rpartition(" ")[2]] for name in names])[rows].T
    free, clean = (share * each + (1 - share) * other for each, other in zip(positive, NEGATIVE_WIDTHS, strict=True))
    like_the_slab = slab_weight(q["route_mm"], np.ones(1))
    moisture = np.log(moisture_factor(q, k)) + 1 - q["route_dry_share"]
    damp = (np.maximum(like_the_slab, wet_share(q)) + moisture / DAMP_FROM).clip(max=1)
    assumed = np.maximum(clean + damp * (DAMP_SURFACE_WIDTH - clean), like_the_slab * measured.crossing)
    on_surface = measured.closeness * measured.crossing + (1 - measured.closeness) * assumed
    density = DENSITY_WIDTH * np.log(q["air_density"]) * (1 - measured.closeness)
    return np.asarray(np.hypot(free + along * (on_surface - free), density))
