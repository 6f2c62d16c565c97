"""The physics estimate: the criteria's onsets, with a few constants for what they leave out, and their intervals.

Every constant is applied after the solve and fitted to measurements on a 30 mm slab. Its bounds keep trends physical.
"""

from typing import NamedTuple

import numpy as np
import scipy

from fieldsim.physics.events import NEVER_KV, Onsets, events
from fieldsim.physics.streamer import frequency_factor
from fieldsim.voltage.quantities import Columns, onsets_of
from predictor.arrays import Floats

# The constants hold at this arcing distance [mm], and have faded at this factor from it.
FITTED_AT, FADED_AT = 30.0, 5.0
# Dew acts through log(1 + mass / DEW_SCALE), in g/m². Assumed.
DEW_SCALE = 10.0
# Below this dry share the limit of a water bridge takes over.
MIN_DRY_SHARE = 0.02
# The scatter of one measurement, on a log scale, against which the priors weigh.
SCATTER = 0.05
# Half-widths of the 90 % intervals on a log scale, where no measurement sets them. All are assumed.
ASSUMED_WIDTHS = Onsets(
    start=0.15, crossing=0.25, gliding=0.35, bridge=0.3, drying=0.5, striking=0.5, given_band=0.3, running=0.45
)
FREE_CROSSING_WIDTH = 0.2


class Constants(NamedTuple):
    """The defaults are the priors' centres: the criteria as they are, and round guesses."""

    log_crossing: float = 0.0
    """Scales the crossing voltage of air to that along the surface."""
    log_drying: float = 0.0
    """Scales dry-band onset."""
    corona: float = 0.1
    """The power of inception over crossing: early corona at a sharp electrode eases the crossing."""
    droplets: float = 0.5
    """The power of the gap's dry share."""
    dew: float = 0.2
    salt: float = 0.5
    """Per √(mg/cm²) of damp salt."""


PRIOR_WIDTHS = Constants(0.5, 1.0, 0.2, 0.5, 0.3, 1.0)
LOWEST = Constants(-np.inf, -np.inf, 0.0, 0.02, 0.02, 0.02)


def fitted_onsets(q: Columns, k: Constants, cautious: bool = False) -> Onsets:
    """The weights depend on the geometry alone, so that no weather can bend a trend by moving them.

    Moisture weakens a surface at smaller sizes too, and if `cautious` at larger ones.
    """
    o, size, on_a_surface = onsets_of(q), np.log(q["arcing_mm"] / FITTED_AT), q["creepage_mm"] > 0
    weight = on_a_surface * (1 - np.abs(size) / np.log(FADED_AT)).clip(min=0)
    share = np.maximum(q["dry_share"], 1e-9)
    clear = o.crossing / share
    along = np.exp(k.log_crossing) * clear * (o.start / clear) ** k.corona * share.clip(min=MIN_DRY_SHARE) ** k.droplets
    moisture = (1 + q["dew_g_m2"] / DEW_SCALE) ** k.dew * (1 + k.salt * np.sqrt(q["damp_salt_mg_cm2"]))
    moisture **= np.where(cautious | (size < 0), on_a_surface, weight)
    return o._replace(
        start=o.start / moisture,
        crossing=along**weight * o.crossing ** (1 - weight) / moisture,
        gliding=o.gliding / moisture,
        bridge=o.bridge / moisture,
        drying=o.drying * np.exp(weight * k.log_drying),
    )


def bounding_onsets(q: Columns, k: Constants, dry: Floats, wet: Floats) -> tuple[Onsets, Onsets]:
    """The low and high end of each, given the half-widths of crossing a surface and of drying a band."""
    wettest = {f"{name}_kv": q[f"wettest_{name}_kv"] for name in ("drying", "striking", "running")}
    low, high, on_a_surface = (
        fitted_onsets({**q, **wettest}, k, cautious=True),
        fitted_onsets(q, k),
        q["creepage_mm"] > 0,
    )
    widths = ASSUMED_WIDTHS._replace(crossing=np.where(on_a_surface, dry, FREE_CROSSING_WIDTH), drying=wet)
    # Read off the AIEE tables. Breakdown falls below inception in gaps of a few mm, and lies above it as the
    # field grows less uniform, where corona comes first.
    below = np.hypot((0.06 + 0.45 / q["arcing_mm"] ** 2).clip(max=0.4), on_a_surface * widths.start)
    above = np.hypot((0.06 + 0.35 * np.log(q["Eha"] / 1.35)).clip(0.06, 0.5), on_a_surface * widths.start)
    doubt = np.where(q["waveform"] == "ac", np.log(frequency_factor(q["frequency_hz"])), 0.0)
    return (
        Onsets(*(kv * np.exp(-np.hypot(w, doubt)) for kv, w in zip(low, widths._replace(start=below), strict=True))),
        Onsets(*(kv * np.exp(np.hypot(w, doubt)) for kv, w in zip(high, widths._replace(start=above), strict=True))),
    )


def estimate(q: Columns, k: Constants, event: str = "arc") -> Floats:
    """As the waveform quotes it."""
    return np.asarray(np.minimum(events(fitted_onsets(q, k))[event].kv_peak, NEVER_KV) / q["crest_factor"])


def fit_constants(q: Columns, measured: Floats, weights: Floats) -> Constants:
    """Least squares on a log scale. A constant that the rows say nothing about stays at its prior."""
    prior, widths = np.array(Constants()), np.array(PRIOR_WIDTHS)

    def misfit(values: Floats) -> Floats:
        residuals = np.sqrt(weights) * np.log(estimate(q, Constants(*values)) / measured)
        return np.append(residuals, SCATTER * (values - prior) / widths)

    return Constants(*scipy.optimize.least_squares(misfit, prior, bounds=(LOWEST, np.inf)).x.tolist())
