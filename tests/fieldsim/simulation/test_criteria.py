import math

import numpy as np
import pytest
from scipy.optimize import brentq

from fieldsim.physics import streamer
from fieldsim.simulation.mechanisms import Mechanisms, cheapest_path
from fieldsim.validation.exact import sphere_plane, sphere_sphere

COARSE = {"mesh.accuracy": "coarse"}
FREE = {"slab.material": "none", "electrodes.gap_mm": 10}
SPHERES = {"electrodes.live.shape": "sphere", "electrodes.ground.shape": "sphere"}


def inception_along(field_per_mm, density):
    """Of a 10 mm line sampled at 2,000 midpoints."""
    steps = np.full((2000, 1), 10 / 2000)
    return brentq(lambda kv: streamer.avalanche_size(kv * field_per_mm[:, None], steps, density)[0] - 9.2, 1, 100)


def test_traced_inception_matches_the_exact_field_of_two_spheres(simulate):
    solved = simulate(FREE | SPHERES)
    exact = sphere_sphere().field_x(-5 + (np.arange(2000) + 0.5) / 200)
    assert solved.inception.kv_peak == pytest.approx(inception_along(exact, solved.surface.air_density), rel=5e-3)
    assert solved.criteria.streamer_starts_on == "live" and solved.criteria.governing == "streamer inception"


def test_two_discs_give_a_uniform_field_and_its_breakdown(simulate):
    solved = simulate(FREE)
    assert solved.features["Emax"] == pytest.approx(1, rel=1e-4)
    uniform = inception_along(np.full(2000, 0.1), solved.surface.air_density)
    assert solved.inception.kv_peak == pytest.approx(uniform, rel=5e-3)


def test_an_earthed_needle_starts_corona_long_before_the_gap_arcs(simulate):
    found = simulate(FREE | {"electrodes.gap_mm": 50, "electrodes.ground.shape": "needle"}).criteria
    assert found.streamer_starts_on == "ground" and found.streamer_start_mm[0] == pytest.approx(25, abs=0.1)
    assert found.streamer_inception_kv_rms < found.arc_inception_kv_rms / 3
    assert found.governing == "streamer crossing" and found.dry_band_onset_kv_rms is None


def test_a_film_between_plates_as_wide_as_the_slab_is_a_plain_resistor(simulate):
    solved = simulate(COARSE | {"slab.width_mm": 40, "pollution.conductance_s": 1e-5})
    length = 30 + 2 * (1 - math.sqrt(1 - 0.95**2))  # between the contact lines
    assert solved.terminal.conductance_s == pytest.approx(1e-5 * 40 / length, rel=1e-3)
    assert solved.geometry.film.band_field == pytest.approx(1 / length, rel=1e-3)
    assert solved.criteria.governing == "dry-band arc"
    assert solved.criteria.flashover_kv_rms >= solved.criteria.arc_inception_kv_rms


def test_a_dry_band_never_arcs_below_paschens_minimum(simulate):
    found = simulate(COARSE | {"slab.width_mm": 40, "pollution.conductance_s": 0.1}).criteria
    assert found.dry_band_onset_kv_rms == found.arc_inception_kv_rms == pytest.approx(0.327 / math.sqrt(2))


def test_a_given_band_arcs_only_where_the_film_can_feed_it(simulate):
    band = COARSE | {"slab.width_mm": 40, "pollution.dry_bands": [{"centre_mm": 0, "width_mm": 4}]}
    wet, faint = (simulate(band | {"pollution.conductance_s": g}) for g in (1e-5, 1e-11))
    breakdown = Mechanisms.of(wet.problem).crossing(4) / math.sqrt(2)
    assert wet.criteria.arc_inception_kv_rms == pytest.approx(breakdown, rel=1e-3)
    assert wet.criteria.streamer_starts_on == "film edge"
    assert breakdown < wet.inception.kv_peak < streamer.bruce_breakdown(np.array(4), wet.surface.air_density)
    assert wet.terminal.conductance_s < 1e-10 and faint.criteria.governing == "streamer crossing"


def test_the_cheapest_path_takes_free_hops():
    costs = np.array([[0, 2, 9, 10], [2, 0, 0, 9], [9, 0, 0, 3], [10, 9, 3, 0]], float)
    assert cheapest_path(costs) == pytest.approx(5)


def test_an_electrode_that_stands_in_a_dry_band_arcs_to_its_edge(simulate):
    band = {"slab.width_mm": 20, "pollution.dry_bands": [{"centre_mm": -16, "width_mm": 8}]}
    solved = simulate(COARSE | band | {"electrodes.live.shape": "needle", "pollution.conductance_s": 1e-5})
    to_edge = math.hypot(15.25 - 12, 0.2) - 0.25  # from the ball of its tip
    breakdown = Mechanisms.of(solved.problem).crossing(to_edge) / math.sqrt(2)
    assert solved.criteria.arc_inception_kv_rms == pytest.approx(breakdown, rel=0.01)


def test_a_disc_is_wide_enough_to_be_a_plane(simulate):
    solved = simulate(FREE | {"electrodes.live.shape": "sphere"})
    assert solved.features["Emax"] == pytest.approx(10 * sphere_plane().field_x(np.array([-10.0]))[0], rel=2e-3)
