"""What the checks require and allow, mostly on a spacer of 20 mm whose uniform field is known."""

import math
from dataclasses import replace

import pytest

import fieldsim
from fieldsim.rating.checks import checks_of
from fieldsim.rating.requirements import requirements_of
from fieldsim.rating.service_life import ServiceLife

RATED = {"rating.service_kv": 10, "rating.limits": {"bulk": {"region": "insulator", "kv_mm": 2}}}


@pytest.fixture(scope="module")
def outdoors():
    return fieldsim.run("spacer", RATED | {"insulator.material": "silicone", "rating.outdoor": True})


def test_drop_corona_is_checked_in_rms_and_its_low_end_is_the_design_limit_of_composite_insulators(outdoors):
    """Taylor's limit is 0.573 kV/mm rms for 50 µl, and that design limit is 0.42 kV/mm rms."""
    check = outdoors.checks["drop_corona"]
    assert (check.estimate, check.available) == pytest.approx((0.573 * 20, 0.42 * 20), rel=0.02)


def test_the_error_of_the_mesh_lowers_every_limit_on_a_field(outdoors):
    life = replace(ServiceLife.of(outdoors.assessment.in_service), field_error=0.25)
    checks = checks_of(requirements_of(outdoors.case), dict.fromkeys(("service", "corona"), outdoors.events), life)
    assert (checks["solid_stress"].available, checks["bulk"].available) == pytest.approx((3 / 1.25, 2 / 1.25))


def test_a_polymer_tolerates_half_the_field_at_32_khz():
    """From 1 kHz its 3 kV/mm fall as the frequency to the power of −0.2."""
    check = fieldsim.run("spacer", RATED | {"source.frequency_hz": 32e3}).checks["solid_stress"]
    assert (check.required, check.estimate) == pytest.approx((10 / 20, 1.5), rel=2e-3)


def test_a_gap_in_the_surface_counts_as_22_mm_of_creepage_for_each_kv_rms_that_it_holds():
    """By Bruce's formula a uniform gap of 10 mm holds 30.3 kV peak. The post under it has 60 mm of creepage."""
    parts = {
        "Base": {"role": "ground", "rectangle_mm": [0, -20, 60, 0], "corner_radius_mm": 8},
        "Post": {"material": "porcelain", "rectangle_mm": [0, 0, 15, 60]},
        "Cap": {"role": "live", "rectangle_mm": [0, 70, 60, 90], "corner_radius_mm": 8},
    }
    case = {"geometry": {"axis": "y", "parts": parts}, "pollution": {"esdd_mg_cm2": 0.1}, "rating": {"service_kv": 10}}
    found = fieldsim.run(case, {"air.temperature_c": 20, "air.relative_humidity_percent": 64})
    assert found.checks["creepage"].available == pytest.approx(22 * 30.3 / math.sqrt(2), rel=0.05)


@pytest.mark.parametrize("lows", [(40.0, 60.0), (60.0, 40.0)])
def test_a_withstand_test_is_as_good_as_its_weakest_phase(outdoors, lows):
    def flashing_from(low):
        return replace(outdoors.events, flashover=replace(outdoors.flashover, low_kv_peak=low, low_kv_rms=None))

    requirements = requirements_of(fieldsim.load_case({"rating": {"impulse_withstand_kv": 40}}))
    phases = {f"impulse_withstand {number}": flashing_from(low) for number, low in enumerate(lows)}
    assert checks_of(requirements, phases, None)["impulse_withstand"].available == pytest.approx(0.961 * 40)


def test_a_gap_has_the_margin_of_its_hardest_test():
    """A uniform gap of 20 mm holds about 57 kV peak by Bruce's formula: far more than 20 kV, and less than 100."""
    rating = {"rating.ac_withstand_kv": 20 / math.sqrt(2), "rating.impulse_withstand_kv": 100}
    (gap,) = fieldsim.run("spacer", rating).gaps
    assert (gap.governing, gap.outcome) == ("impulse_withstand", "fails")
