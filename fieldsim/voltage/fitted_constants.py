"""The physics estimate: the criteria's onsets, with a few constants for what they leave out.

Every constant is applied after the solve and fitted to measurements on a 30 mm slab. Its bounds keep trends physical.
"""

from typing import NamedTuple

import numpy as np
import scipy

from fieldsim.physics.events import NEVER_KV, Onsets, weakest_events
from fieldsim.voltage.quantities import Columns, by_route, onsets_of
from predictor.arrays import Floats

# The constants were fitted at this arcing distance [mm]. Their weight is zero at this factor above or below it.
FITTED_AT, FADED_AT = 30.0, 5.0
# Dew acts through log(1 + mass / DEW_SCALE), in g/m². Assumed.
DEW_SCALE = 10.0
# Below this dry share the limit of a water bridge takes over.
MIN_DRY_SHARE = 0.02
# The scatter of one measurement on a log scale. It sets the weight of the priors against the measurements.
SCATTER = 0.05


class Constants(NamedTuple):
    """The fitted constants, called `k` in formulas. The defaults are the centres of their priors.

    The two logarithms start at 0, which leaves the criteria as they are. The other defaults are round guesses.
    """

    log_crossing: float = 0.0
    """The logarithm of the crossing voltage along the surface over that in free air."""
    log_drying: float = 0.0
    """The logarithm of the factor on the voltage of dry-band formation."""
    corona: float = 0.1
    """The exponent of inception over crossing voltage: early corona at a sharp electrode eases the crossing."""
    droplets: float = 0.5
    """The exponent of the gap's dry share."""
    dew: float = 0.2
    salt: float = 0.5
    """The weakening per √(mg/cm²) of damp salt."""


PRIOR_WIDTHS = Constants(0.5, 1.0, 0.2, 0.5, 0.3, 1.0)
LOWEST = Constants(-np.inf, -np.inf, 0.0, 0.02, 0.02, 0.02)


def slab_weight(length: Floats, on_surface: Floats) -> Floats:
    """Return the weight of the constants for a discharge of that length [mm], from 1 on the measured slab to 0.

    It depends on the geometry alone, so that it cannot distort a trend with the weather.
    """
    return np.asarray(on_surface * (1 - np.abs(np.log(length / FITTED_AT)) / np.log(FADED_AT)).clip(min=0))


def moisture_factor(q: Columns, k: Constants) -> Floats:
    """Return by how much dew and damp salt divide the strength of the measured slab."""
    return np.asarray((1 + q["dew_g_m2"] / DEW_SCALE) ** k.dew * (1 + k.salt * np.sqrt(q["damp_salt_mg_cm2"])))


def fitted_onsets(q: Columns, k: Constants, cautious: bool = False) -> Onsets:
    """Return the onsets with the constants applied. `q` comes from `by_route`.

    Moisture acts in full on a surface shorter than the slab. On a longer one its effect fades, unless `cautious`.
    """

    def weakening(length: Floats, on_surface: Floats) -> Floats:
        power = np.where(cautious | (length < FITTED_AT), on_surface, slab_weight(length, on_surface))
        return np.asarray(moisture_factor(q, k) ** power)

    o, weight = onsets_of(q), slab_weight(q["route_mm"], q["along_surface"])
    share, crossing = np.maximum(q["route_dry_share"], 1e-9), np.maximum(o.crossing, 1e-9)
    clear = crossing / share
    by_droplets = share.clip(min=MIN_DRY_SHARE) ** k.droplets
    along = np.exp(k.log_crossing) * clear * (o.inception / clear) ** k.corona * by_droplets
    at_the_site = weakening(q["arcing_mm"], q["discharge_on_surface"] * q["discharge_exposed"])
    on_the_route = weakening(q["route_mm"], q["along_surface"])
    return o._replace(
        partial_discharge=o.partial_discharge / at_the_site,
        inception=o.inception / on_the_route,
        crossing=along**weight * crossing ** (1 - weight) / on_the_route,
        gliding=o.gliding / on_the_route,
        water_bridge=o.water_bridge / weakening(q["arcing_mm"], np.ones(1)),
        dry_band_formation=o.dry_band_formation * np.exp(slab_weight(q["arcing_mm"], np.ones(1)) * k.log_drying),
    )


def estimate(q: Columns, k: Constants, event: str = "arc") -> Floats:
    """Return the event's voltage [kV rms under AC, peak under impulse]."""
    found = weakest_events(fitted_onsets(by_route(q), k))[event]
    return np.asarray(np.minimum(found.kv_peak, NEVER_KV) / q["crest_factor"])


def fit_constants(q: Columns, measured: Floats, weights: Floats) -> Constants:
    """Return the constants by least squares on a log scale. One that the rows do not determine stays at its prior."""
    prior, widths = np.array(Constants()), np.array(PRIOR_WIDTHS)

    def misfit(values: Floats) -> Floats:
        residuals = np.sqrt(weights) * np.log(estimate(q, Constants(*values)) / measured)
        return np.append(residuals, SCATTER * (values - prior) / widths)

    return Constants(*scipy.optimize.least_squares(misfit, prior, bounds=(LOWEST, np.inf)).x.tolist())
