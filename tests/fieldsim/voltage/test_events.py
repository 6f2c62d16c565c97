"""The three events: their order, their trends, and what the physics must give far from the measured rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fieldsim
from fieldsim.physics import events as competition
from fieldsim.physics.events import EVENTS, Onsets

ESDD, HUMIDITY, COLD = "pollution.esdd_mg_cm2", "air.relative_humidity_percent", "condensation.subcooling_k"
POST = {"insulator": {"material": "porcelain", "height_mm": 220, "sheds": {"count": 4, "diameter_mm": 90}}}
RODS = {"live": {"shape": "rod", "length_mm": 5}, "ground": {"shape": "rod", "length_mm": 5}, "gap_mm": 20}
STRIP = {"electrodes": RODS, "slab": {"length_mm": 40, "width_mm": 16}}
SURFACES = [POST, "spacer", STRIP, STRIP | {"droplets": {"count": 2}}]
WET = {"pollution.state": "wet", ESDD: 0.04, "pollution.nsdd_mg_cm2": 0.1}
ROD_TO_PLANE = {"slab": {"material": "none"}, "electrodes": {"live": {"shape": "rod"}, "gap_mm": 220}}
IMPULSE = {"source.waveform": "impulse"}

weather = st.fixed_dictionaries(
    {
        ESDD: st.just(0.0) | st.floats(-4, 0).map(lambda power: 10**power),
        "pollution.nsdd_mg_cm2": st.sampled_from([0, 0.1, 2]),
        HUMIDITY: st.floats(10, 98),
        COLD: st.floats(-5, 12),
        "air.temperature_c": st.floats(-5, 45),
        "air.altitude_m": st.floats(0, 4000),
        "source.waveform": st.sampled_from(["ac", "ac", "impulse"]),
        "source.ramp_kv_s": st.sampled_from([None, 1]),
    }
)


def numbers(found):
    """[event, value or low or high]"""
    return np.array([(v.kv_peak, v.low_kv_peak, v.high_kv_peak) for v in (getattr(found, name) for name in EVENTS)])


@given(st.lists(st.floats(1e-3, 1e5), min_size=11, max_size=11), st.integers(0, 10))
def test_any_onsets_give_events_in_order_that_fall_with_each(onsets, lowered):
    before = [event.kv_peak for event in competition.events(Onsets(*onsets)).values()]
    onsets[lowered] *= 0.9
    after = np.array([event.kv_peak for event in competition.events(Onsets(*onsets)).values()])
    assert before == sorted(before) and (after <= before).all() and (after >= 0.899 * np.array(before)).all()


@pytest.mark.parametrize("case", SURFACES, ids=["post", "spacer", "strip", "droplets"])
@settings(max_examples=12)
@given(weather, st.sampled_from([(ESDD, 1.05, 1e-7), (HUMIDITY, 1, 0.2), (COLD, 1, 0.03), ("air.altitude_m", 1, 100)]))
def test_the_order_holds_and_slightly_worse_weather_never_helps_or_jumps(events, case, changes, step):
    key, factor, added = step
    before, after = (numbers(events(each, case)) for each in (changes, changes | {key: factor * changes[key] + added}))
    assert (np.diff(before, axis=0) >= 0).all() and (before[:, 1] <= before[:, 0]).all()
    assert (before[:, 0] <= before[:, 2]).all() and after == pytest.approx(before, rel=0.1)
    # Humid air itself holds more, and any film shifts the field a little.
    assert (after[:, 0] <= 1.002 * before[:, 0]).all()


def test_a_wall_nearer_than_the_other_electrode_governs(events):
    wall = {"surroundings.kind": "earthed", "surroundings.half_width_mm": 37}
    small = {"slab.length_mm": 70, "slab.width_mm": 60, "electrodes.live.width_mm": 40, "electrodes.live.length_mm": 20}
    earthed = {"electrodes.ground.width_mm": 40, "electrodes.ground.length_mm": 20}
    assert events(wall | small | earthed).flashover.kv_rms < 6


def test_beyond_the_rows_the_low_end_reaches_the_criterion(simulate, events):
    changes = {"electrodes.live.shape": "rod", "droplets.count": 8, "mesh.accuracy": "coarse"}
    assert events(changes).flashover.low_kv_rms <= 1.0001 * simulate(changes).criteria.flashover_kv_rms


def test_a_long_clean_surface_gets_its_criterion(simulate, events):
    criterion = simulate({"mesh.accuracy": "coarse"}, POST).criteria.flashover_kv_rms
    assert events({}, POST).flashover.kv_rms == pytest.approx(criterion)


def test_wet_flashover_follows_salt_pressure_and_material(events):
    def flashover(changes):
        return events(WET | changes, POST).flashover

    wet = flashover({})
    assert wet.mechanism == "pollution flashover" and wet.high_kv_rms < 3 * wet.low_kv_rms
    assert -0.4 < np.log(flashover({ESDD: 0.4}).kv_rms / wet.kv_rms) / np.log(10) < -0.15
    assert 0.3 < np.log(flashover({"air.pressure_kpa": 70}).kv_rms / wet.kv_rms) / np.log(70 / 101.325) < 0.8
    assert flashover({"insulator.material": "silicone"}).kv_rms > 1.3 * wet.kv_rms
    assert flashover({"insulator.diameter_mm": 70}).kv_rms < wet.kv_rms


def test_wetting_the_salt_brings_the_first_discharge_sooner(events):
    assert events(WET, POST).corona.kv_rms < events(WET | {"pollution.state": "dry"}, POST).corona.kv_rms / 3


def test_a_held_voltage_dries_a_band_sooner_than_a_ramp(events):
    assert events(WET, POST).arc.kv_rms < 0.5 * events(WET | {"source.ramp_kv_s": 1}, POST).arc.kv_rms


def test_an_impulse_is_quoted_in_peaks_and_knows_its_polarity(events):
    positive, negative, worse = (
        events(IMPULSE | {"source.polarity": sign, "source.voltage_kv": 100}, ROD_TO_PLANE).flashover
        for sign in ("positive", "negative", "worse")
    )
    assert 125 < positive.kv_peak < 1.3 * 125 and negative.kv_peak > 1.5 * positive.kv_peak and worse == positive
    assert positive.kv_rms is None and positive.margin == pytest.approx(positive.low_kv_peak / 100)


def test_a_sphere_gap_holds_the_same_peak_under_both_waveforms(events):
    assert events(IMPULSE, "sphere-gap").flashover.kv_peak == pytest.approx(events({}, "sphere-gap").flashover.kv_peak)


def test_a_film_has_no_time_to_dry_under_impulse(events):
    assert events(WET | IMPULSE, POST).flashover.mechanism.startswith("streamer")


def test_a_rod_holds_less_against_a_plane_than_against_a_rod(events):
    two_rods = events({"electrodes.ground.shape": "rod"}, ROD_TO_PLANE).flashover.kv_rms
    assert 0.7 < events({}, ROD_TO_PLANE).flashover.kv_rms / two_rods < 0.92


def test_a_short_gap_in_thin_air_follows_paschen(events):
    gap = {"slab.material": "none", "electrodes.gap_mm": 0.1, "air.pressure_kpa": 10, "air.temperature_c": 20}
    assert events(gap).flashover.kv_peak == pytest.approx(0.36, rel=0.15)


def test_over_a_back_plane_a_longer_gap_gains_little(events):
    backed = {"slab.back_plane": True, "slab.thickness_mm": 3, "slab.length_mm": 700, "slab.width_mm": 500}
    backed["slab.strength_kv_mm"] = 100  # or it would puncture first
    short, long = (events(backed | {"electrodes.gap_mm": gap}, STRIP).flashover for gap in (100, 200))
    assert long.mechanism == "gliding spark" and 1 < long.kv_rms / short.kv_rms < 1.25


def test_a_high_frequency_holds_less(events):
    assert events({"source.frequency_hz": 40e3}, POST).flashover.kv_rms < 0.9 * events({}, POST).flashover.kv_rms


def test_frost_is_named(events):
    assert "frost" in events({"air.temperature_c": -18, HUMIDITY: 90, COLD: 5}, POST).arc.note


def test_direct_voltage_is_refused_with_its_reason():
    with pytest.raises(fieldsim.InputError, match=r"source\.waveform = 'dc' is not modelled.*conductivities"):
        fieldsim.load_case("clean", {"source.waveform": "dc"})
