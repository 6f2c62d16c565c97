"""What the weather leaves on a surface, against tables and the documented formulas. Nothing is solved."""

import math

import pytest

import fieldsim
from fieldsim.physics.condensation import heating_power
from fieldsim.simulation.problem import problem_of

WET = {"pollution.state": "wet", "pollution.esdd_mg_cm2": 0.1, "pollution.wettability_class": 7}


def surface(changes):
    return problem_of(fieldsim.load_case("spacer", changes)).surfaces["insulator"]


@pytest.mark.parametrize(("wettability", "share"), [(7, 1), (6, 0.6), (4, 0.216)])
def test_each_wettability_class_below_7_leaves_0_6_of_the_conductance(wettability, share):
    """In class 7, 0.1 mg/cm² of salt have 13 µS under an arc, and the standard rain has 1 µS."""
    found = surface(WET | {"pollution.wettability_class": wettability, "rain.rate_mm_min": 1.5})
    assert (found.arc_conductance_s, found.rain_conductance_s) == pytest.approx((share * 13e-6, share * 1e-6), rel=1e-4)


def test_salt_and_inert_matter_both_raise_the_conductance_under_an_arc():
    """Sixteen times the salt conducts eight times as well, and 1 mg/cm² of inert matter adds 15 %."""
    found = surface(WET | {"pollution.esdd_mg_cm2": 1.6, "pollution.nsdd_mg_cm2": 1})
    assert found.arc_conductance_s == pytest.approx(13e-6 * 8 * 1.15, rel=1e-4)


def test_brine_conducts_two_percent_better_for_each_kelvin():
    cool, warm = (surface(WET | {"air.temperature_c": each}).sheet_conductance_s for each in (15, 25))
    assert warm / cool == pytest.approx(1.02**10, rel=5e-3)


def test_eight_times_the_rain_doubles_its_film():
    assert surface(WET | {"rain.rate_mm_min": 12}).rain_conductance_s == pytest.approx(2e-6)


def test_a_cold_surface_dries_the_air_to_its_own_saturation():
    """By the steam tables, vapour over water of 10 °C has 1,228 Pa."""
    found = surface({"air.temperature_c": 25, "air.relative_humidity_percent": 90, "condensation.subcooling_k": 15})
    assert found.absolute_humidity_g_m3 == pytest.approx(1e3 * 1228 / (461.5 * 298.15), rel=5e-3)


def test_without_convection_a_warm_surface_loses_what_stefan_and_boltzmann_give():
    radiated = 0.9 * 5.670e-8 * (math.pow(298.65, 4) - math.pow(297.65, 4))
    assert heating_power(0, 1, 0.3, 1e-9, 25) == pytest.approx(radiated, rel=1e-3)
