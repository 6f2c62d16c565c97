"""The ends of the intervals, against the half-widths and the rules of docs/physics.md."""

import math

import numpy as np
import pytest

from fieldsim.voltage.fitted_constants import Constants, fitted_onsets
from fieldsim.voltage.intervals import MeasuredWidths, high_onsets, low_onsets
from fieldsim.voltage.prediction import events_of
from fieldsim.voltage.quantities import by_route

# It is too long for the fitted constants to act on its estimate.
POST = {"insulator": {"height_mm": 200, "diameter_mm": 40}, "mesh": {"accuracy": "coarse"}}
# With these, 30 g/m² of dew halve the strength of the measured slab.
CONSTANTS = Constants(dew=0.5)


@pytest.fixture
def clean(simulate):
    return simulate({}, POST).quantities


def ends(quantities, onset, **changes):
    """Return the low end, the estimate and the high end of one onset, on the weakest route."""
    row = quantities.row() | {"air_density": 1.0} | changes
    q = by_route({name: np.array([value]) for name, value in row.items()})
    low, high = (end(q, CONSTANTS, MeasuredWidths()) for end in (low_onsets, high_onsets))
    return [getattr(each, onset)[0, 0] for each in (low, fitted_onsets(q, CONSTANTS), high)]


@pytest.mark.parametrize(
    ("onset", "width"),
    [
        ("crossing", 0.2),
        ("gliding", 0.35),
        ("puncture", 0.3),
        ("water_bridge", 0.3),
        ("gap_arc", 0.3),
        ("dry_band_formation", 0.5),
        ("arc_propagation", 0.45),
        ("drop_corona", 0.3),
        ("rain_flashover", 0.2),
    ],
)
def test_each_onset_has_its_documented_half_width(clean, onset, width):
    found = ends(clean, onset, **{name: 100.0 for name in clean.row() if name.endswith(f"{onset}_kv_1")})
    assert found == pytest.approx([100 * math.exp(-width), 100, 100 * math.exp(width)])


def test_dew_lowers_the_low_end_of_a_long_surface_in_full_and_leaves_its_estimate(clean):
    """A damp surface has a half-width of 0.25."""
    low, estimate, _ = ends(clean, "crossing", crossing_kv_1=100.0, dew_g_m2=30.0)
    assert (low, estimate) == pytest.approx((100 / 2 * math.exp(-0.25), 100))


def test_the_low_end_takes_the_salt_as_wet_as_it_can_be(clean):
    low, estimate, _ = ends(clean, "arc_propagation", arc_propagation_kv_1=100.0, wettest_arc_propagation_kv_1=10.0)
    assert (low, estimate) == pytest.approx((10 * math.exp(-0.45), 100))


def test_a_crossing_is_less_sure_in_thin_air(clean):
    low, estimate, _ = ends(clean, "crossing", air_density=1 / math.e)
    assert math.log(estimate / low) == pytest.approx(math.hypot(0.2, 0.1))


def test_from_three_times_the_density_the_low_end_of_a_crossing_is_that_of_its_inception(clean):
    dense = {"air_density": 3.0, "inception_kv_1": 20.0, "crossing_kv_1": 100.0}
    assert ends(clean, "crossing", **dense)[0] == pytest.approx(ends(clean, "inception", **dense)[0])


def test_the_error_of_the_mesh_joins_a_half_width_as_the_root_of_the_sum_of_their_squares(clean):
    exact, rough = (events_of(None, clean, mesh_error=error).flashover for error in (0.0, 0.1))
    for end in ("low_kv_peak", "high_kv_peak"):
        before, after = (abs(math.log(getattr(each, end) / exact.kv_peak)) for each in (exact, rough))
        assert after == pytest.approx(math.hypot(before, math.log(1.1)))
