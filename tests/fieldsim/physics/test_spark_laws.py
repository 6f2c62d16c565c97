"""Sparks in air and over solids, against the published formulas that docs/physics.md cites."""

import math

import numpy as np
import pytest

from fieldsim.physics import air, streamer
from fieldsim.physics.waveform import Alternating, LightningImpulse, SwitchingImpulse

ROD_TO_PLANE = {"positive_share": 1.0, "asymmetry": 1.0}
# F/cm², of an air gap of 1 mm.
ONE_MM_OF_AIR = 8.854e-13


@pytest.mark.parametrize("metres", [2, 4, 8])
def test_a_leader_limits_a_long_gap_to_the_standards_ac_curve(metres):
    rms = Alternating(50).crossing(1000 * metres, 1.0, 11.0, **ROD_TO_PLANE) / math.sqrt(2)
    assert rms == pytest.approx(750 * math.log(1 + 0.55 * metres**1.2))


@pytest.mark.parametrize(("asymmetry", "gap_factor"), [(1.0, 1.0), (0.0, 1.3)])
def test_a_leader_limits_a_long_gap_to_the_standards_switching_curve(asymmetry, gap_factor):
    peak = SwitchingImpulse().crossing(5000, 1.0, 11.0, 1.0, asymmetry)
    assert peak == pytest.approx(gap_factor * 1080 * math.log(1 + 0.46 * 5), rel=1e-4)


def test_a_negative_spark_needs_less_for_each_metre_of_a_long_gap():
    assert LightningImpulse().crossing(4000, 1.0, 11.0, 0.0, 0.0) == pytest.approx(950 * 4**0.8)
    assert SwitchingImpulse().crossing(4000, 1.0, 11.0, 0.0, 0.0) == pytest.approx(1180 * 4**0.45)


@pytest.mark.parametrize(
    ("waveform", "gain"), [(Alternating(50), 1.048), (LightningImpulse(), 1.04), (SwitchingImpulse(), 1.04)]
)
def test_four_more_grams_of_vapour_raise_a_crossing_by_the_standards_factor(waveform, gain):
    damp, standard = (waveform.crossing(300, 1.0, vapour, 1.0, 0.0) for vapour in (15.0, 11.0))
    assert damp / standard == pytest.approx(gain)


def test_the_pressure_falls_with_altitude_as_the_standard_corrects_for_it():
    assert air.pressure_at(2000) == pytest.approx(101.325 * math.exp(-2000 / 8150))


@pytest.mark.parametrize("density", [0.3, 3.0])
def test_an_avalanche_is_the_same_where_field_and_density_scale_alike_and_its_length_inversely(density):
    """This is Townsend's similarity law. The third step is too weak to ionise, and ends the avalanche."""
    fields, steps = np.array([[6.0], [4.0], [2.0], [6.0]]), np.ones((4, 1))
    scaled = streamer.avalanche_size(density * fields, steps / density, density)
    assert scaled == pytest.approx(streamer.avalanche_size(fields, steps, 1.0))


def test_a_gliding_spark_starts_at_toeplers_rms_voltage():
    peak = streamer.toepler_gliding(0.01, 1.0, Alternating(50).rise_per_us, 1.0)
    assert peak / math.sqrt(2) == pytest.approx(1.36e-4 / ONE_MM_OF_AIR**0.44, rel=1e-4)


def test_a_gliding_spark_reaches_as_far_as_toepler_found():
    kv = 150
    kv_per_us = kv * 2 * math.pi * 50e-6
    reach_cm = 39e15 * ONE_MM_OF_AIR**2 * kv**5 * kv_per_us**0.25
    assert streamer.toepler_gliding(10 * reach_cm, 1.0, Alternating(50).rise_per_us, 1.0) == pytest.approx(kv, rel=1e-4)


def test_a_gliding_spark_goes_as_the_root_of_the_density():
    thin, normal = (streamer.toepler_gliding(100, 1.0, 1.0, density) for density in (0.64, 1.0))
    assert thin / normal == pytest.approx(0.8)
