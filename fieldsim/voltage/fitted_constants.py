"""The physics estimate: the criteria's onsets, with a few constants for what they leave out.

Every constant is applied after the solve and fitted to measurements on a 30 mm slab. Its bounds keep trends physical.
"""

from typing import NamedTuple

import numpy as np
import scipy

from fieldsim.physics.events import NEVER_KV, Onsets, weakest_events
from fieldsim.voltage.quantities import Columns, by_route, onsets_of
from predictor.arrays import Floats

# The constants hold at this arcing distance [mm], and have faded at this factor from it.
FITTED_AT, FADED_AT = 30.0, 5.0
# Dew acts through log(1 + mass / DEW_SCALE), in g/m². Assumed.
DEW_SCALE = 10.0
# Below this dry share the limit of a water bridge takes over.
MIN_DRY_SHARE = 0.02
# The scatter of one measurement, on a log scale, against which the priors weigh.
SCATTER = 0.05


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


def slab_weight(length: Floats, on_surface: Floats) -> Floats:
    """Return how far the constants hold for a discharge of that length [mm], from 1 on the measured slab to 0.

    It depends on the geometry alone, so that no weather can bend a trend by moving it.
    """
    return np.asarray(on_surface * (1 - np.abs(np.log(length / FITTED_AT)) / np.log(FADED_AT)).clip(min=0))


def moisture_factor(q: Columns, k: Constants) -> Floats:
    """Return by how much dew and damp salt divide the strength of the measured slab."""
    return np.asarray((1 + q["dew_g_m2"] / DEW_SCALE) ** k.dew * (1 + k.salt * np.sqrt(q["damp_salt_mg_cm2"])))


def fitted_onsets(q: Columns, k: Constants, cautious: bool = False) -> Onsets:
    """Return the onsets with the constants applied, from what `by_route` gives.

    Moisture weakens a surface that is shorter than the slab in full, and if `cautious` a longer one too.
    """

    def weakening(length: Floats, on_surface: Floats) -> Floats:
        power = np.where(cautious | (length < FITTED_AT), on_surface, slab_weight(length, on_surface))
        return np.asarray(moisture_factor(q, k) ** power)

    o, weight = onsets_of(q), slab_weight(q["route_mm"], q["along_surface"])
    share, crossing = np.maximum(q["route_dry_share"], 1e-9), np.maximum(o.crossing, 1e-9)
    clear = crossing / share
    along = (
        np.exp(k.log_crossing) * clear * (o.inception / clear) ** k.corona * share.clip(min=MIN_DRY_SHARE) ** k.droplets
    )
    on_the_route = weakening(q["route_mm"], q["along_surface"])
    return o._replace(
        partial_discharge=o.partial_discharge
        / weakening(q["arcing_mm"], q["discharge_on_surface"] * q["discharge_exposed"]),
        inception=o.inception / on_the_route,
        crossing=along**weight * crossing ** (1 - weight) / on_the_route,
        gliding=o.gliding / on_the_route,
        water_bridge=o.water_bridge / weakening(q["arcing_mm"], np.ones(1)),
        dry_band_formation=o.dry_band_formation * np.exp(slab_weight(q["arcing_mm"], np.ones(1)) * k.log_drying),
    )


def estimate(q: Columns, k: Constants, event: str = "arc") -> Floats:
    """Return the event's voltage in kV, as the waveform quotes it."""
    found = weakest_events(fitted_onsets(by_route(q), k))[event]
    return np.asarray(np.minimum(found.kv_peak, NEVER_KV) / q["crest_factor"])


def fit_constants(q: Columns, measured: Floats, weights: Floats) -> Constants:
    """Least squares on a log scale. A constant that the rows say nothing about stays at its prior."""
    prior, widths = np.array(Constants()), np.array(PRIOR_WIDTHS)

    def misfit(values: Floats) -> Floats:
        residuals = np.sqrt(weights) * np.log(estimate(q, Constants(*values)) / measured)
        return np.append(residuals, SCATTER * (values - prior) / widths)

    return Constants(*scipy.optimize.least_squares(misfit, prior, bounds=(LOWEST, np.inf)).x.tolist())
