"""The voltages of single mechanisms, against values worked out by hand from the documented formulas."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

from fieldsim.discharge.wet_layers import LayerGap
from fieldsim.physics.events import NEVER_KV, Onsets, events
from fieldsim.physics.waveform import Alternating, LightningImpulse, SwitchingImpulse
from fieldsim.simulation.mechanisms import Mechanisms, WetOnsets

STANDARD = Mechanisms(Alternating(50), 1.0, 11.0, 101.325, (("weak", 10.0), ("strong", 30.0)))
# The spacer is 20 mm high and 94 mm round, in a uniform field. One arc draws on a strip of three times its height.
HEIGHT_CM, STRIP_CM, SHEET_S = 2.0, 6.0, 1e-7


@pytest.fixture
def wet_spacer(simulate):
    return lambda changes=None: simulate({"pollution.conductance_s": SHEET_S} | (changes or {}), "spacer")


def arc_v_cm(amperes):
    return 124.8 * amperes**-0.409


def test_inception_rises_by_0_35_percent_for_each_gram_of_vapour():
    assert replace(STANDARD, humidity_g_m3=15.0).streamer_inception(100.0) == pytest.approx(101.4)


@pytest.mark.parametrize("length", [0.02, 10.0], ids=["Paschen", "streamer"])
def test_a_uniform_gap_holds_15_percent_less_at_40_khz(length):
    fast = replace(STANDARD, waveform=Alternating(40e3))
    assert fast.uniform_breakdown(length) / STANDARD.uniform_breakdown(length) == pytest.approx(0.85)


def test_the_squared_voltages_of_a_walls_parts_add():
    """Alone they hold 10 · √9 and 30 · √4 kV rms."""
    assert STANDARD.wall_breakdown({"weak": 9, "strong": 4}) == pytest.approx(math.sqrt(2) * math.hypot(30, 60))


@pytest.mark.parametrize(
    ("waveform", "ratio"), [(LightningImpulse(), 1.5), (SwitchingImpulse(), 1.25), (Alternating(32e3), 0.5)]
)
def test_a_solid_holds_more_under_a_shorter_impulse_and_less_at_a_high_frequency(waveform, ratio):
    assert replace(STANDARD, waveform=waveform).wall_breakdown({"weak": 1}) == pytest.approx(ratio * 10 * math.sqrt(2))


@pytest.mark.parametrize(("band", "ignition"), [(3.0, 7.0), (7.0, 3.0)])
def test_a_dry_band_arc_needs_both_a_band_and_a_layer_that_feeds_it(band, ignition):
    nothing = Onsets(*[NEVER_KV] * (len(Onsets._fields) - len(Onsets._field_defaults)))
    assert events(nothing._replace(dry_band_formation=band, arc_ignition=ignition))["arc"].kv_peak == 7


def test_a_band_dries_where_the_rms_field_gives_the_heat_that_a_night_needs(wet_spacer):
    night = 8 * 3600
    water = 0.1 * (2.501e6 + 4188 * 75) / night
    solid = 75 * 600 * math.sqrt(math.pi / night) / 2  # the steady flux that warms a half-space's face by 75 K
    volts_per_m = math.sqrt((water + solid + 75 * 10) / SHEET_S)
    assert wet_spacer().criteria.dry_band_onset_kv_rms == pytest.approx(1e-5 * volts_per_m * HEIGHT_CM, rel=2e-3)


def test_the_peak_that_feeds_an_arc_is_root_two_times_the_least_rms_voltage_of_its_circuit(wet_spacer):
    """The first arc is 1 mm long, and in series with the strip."""
    amperes = np.geomspace(1e-7, 1, 5000)
    volts = 0.1 * arc_v_cm(amperes) + amperes * HEIGHT_CM / STRIP_CM / SHEET_S
    assert wet_spacer().onsets.arcs[0].onsets.arc_ignition == pytest.approx(math.sqrt(2) * volts.min() / 1e3, rel=1e-4)


def test_an_arc_runs_once_the_strip_and_the_crowding_at_its_root_pass_the_critical_current(wet_spacer):
    """At that current the arc and the strip have the same gradient. The root's resistance is Wilkins'."""
    amperes = brentq(lambda each: arc_v_cm(each) - each / (SHEET_S * STRIP_CM), 1e-9, 1)
    root_cm = math.sqrt(amperes / (1.45 * math.pi))
    ohms = (HEIGHT_CM / STRIP_CM + math.log(STRIP_CM / (2 * math.pi * root_cm)) / (2 * math.pi)) / SHEET_S
    assert wet_spacer().criteria.obenaus_kv_rms == pytest.approx(amperes * ohms / 1e3, rel=1e-3)


def test_an_arc_needs_the_root_of_the_pressure(wet_spacer):
    thin, normal = (wet_spacer({"air.pressure_kpa": each}).onsets.arcs[0].onsets for each in (64, 100))
    assert thin.arc_ignition / normal.arc_ignition == pytest.approx(0.8)


def test_a_short_cut_adds_its_own_breakdown_to_what_the_layer_holds(wet_spacer):
    """It passes 1 mm of epoxy, which holds 20 kV rms."""
    solved = wet_spacer()
    arc, sheet = solved.onsets.arcs[0], LayerGap((2, 2), np.zeros((2, 2)), 1.0, {"insulator": 1.0})
    found = Mechanisms.of(solved.problem).of_wet_route(
        arc.wet._replace(short_cuts=(sheet,)), {"insulator": solved.surface.layer}, solved.discharges.inceptions, 1.0
    )
    assert WetOnsets(*found).arc_propagation - arc.onsets.arc_propagation == pytest.approx(20 * math.sqrt(2))


def test_at_five_times_the_density_a_crossing_has_fallen_half_way_to_its_inception_on_a_log_scale(simulate):
    solved = simulate({"slab.material": "none", "electrodes.live.shape": "needle", "mesh.accuracy": "coarse"})
    dense, spark = replace(STANDARD, density=5.0, humidity_g_m3=55.0), solved.onsets.sparks[0].spark
    found = dense.of_spark(spark.route, spark.shape, 10.0, 1.0)
    point_to_plane = 5 * (0.45 * 30 + 12 * math.tanh(30 / 34))
    assert found.crossing == pytest.approx(math.sqrt(10 * point_to_plane), rel=0.03)


def test_the_dry_hops_of_a_water_bridge_hold_15_percent_less_at_40_khz(simulate):
    geometry = simulate({"droplets.count": 4}, "clean").geometry
    fast = replace(STANDARD, waveform=Alternating(40e3))
    assert fast.water_bridge(geometry, 10.0, 1.0) / STANDARD.water_bridge(geometry, 10.0, 1.0) == pytest.approx(0.85)
