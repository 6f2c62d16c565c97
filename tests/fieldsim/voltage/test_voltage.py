"""The shipped model's trends and limits, on cases unlike its training rows."""

import numpy as np
import pytest

from fieldsim.voltage.calibrated_model import CalibratedSVR
from fieldsim.voltage.fitted_constants import Constants, estimate, fit_constants
from fieldsim.voltage.paper import PaperSVR
from fieldsim.voltage.shipped import shipped_model

ESDD, HUMIDITY, COLD = "pollution.esdd_mg_cm2", "air.relative_humidity_percent", "condensation.subcooling_k"
SALT = {ESDD: 0.1, "pollution.nsdd_mg_cm2": 1.0}
WET = SALT | {"pollution.state": "wet"}


@pytest.fixture
def voltage(events):
    return lambda *args: events(*args).arc


@pytest.fixture
def series(voltage):
    return lambda key, values, base=None: np.array([voltage((base or {}) | {key: v}).kv_rms for v in values])


@pytest.mark.parametrize("base", [{}, WET], ids=["clean", "wet"])
def test_it_rises_with_the_gap(series, base):
    assert (np.diff(series("electrodes.gap_mm", [10, 25, 30, 40, 60], base)) > 0).all()


def test_it_rises_with_pressure(series):
    assert (np.diff(series("air.pressure_kpa", np.arange(60, 131, 10))) > 0).all()


def test_it_falls_with_droplets_until_they_bridge_the_gap(series, voltage):
    assert (np.diff(series("droplets.count", [0, 1, 5, 9, 22])) < 0).all()
    assert voltage({"droplets.count": 22}).mechanism == "water bridge"


def test_droplets_beside_the_path_count(voltage):
    assert voltage({"droplets.positions_mm": [[-5, 8], [5, 8], [-5, -8], [5, -8]]}).kv_rms < 0.98 * voltage({}).kv_rms


@pytest.mark.parametrize("state", ["dry", "wet"])
def test_it_falls_with_salt_and_tends_to_the_clean_value(series, voltage, state):
    found = series(ESDD, np.geomspace(1e-8, 1, 25), {"pollution.state": state, "pollution.nsdd_mg_cm2": 1.0})
    assert (np.diff(found) < 0).all() and (found[1:] / found[:-1]).min() > 0.6
    clean = voltage({"pollution.state": state, "pollution.nsdd_mg_cm2": 1.0})
    assert found[0] == pytest.approx(clean.kv_rms, rel=0.01)


def test_a_film_never_raises_it_and_takes_over_smoothly(series, voltage):
    found = series("pollution.conductance_s", np.geomspace(1e-13, 1e-3, 31))
    assert found.max() < 1.001 * voltage({}).kv_rms and (np.diff(found) < 1e-3).all()
    assert (found[1:] / found[:-1]).min() > 0.6


def test_wet_is_far_below_dry_and_dew_or_damp_air_wets_salt(voltage):
    wet = voltage(WET)
    assert wet.kv_rms < voltage(SALT | {"pollution.state": "dry"}).kv_rms / 5 and wet.mechanism == "dry-band arc"
    assert voltage(SALT | {HUMIDITY: 75, COLD: 10}).kv_rms == pytest.approx(wet.kv_rms, rel=0.1)
    assert wet.kv_rms < voltage(SALT | {HUMIDITY: 85}).kv_rms < 1.5 * wet.kv_rms


def test_heating_a_salty_surface_raises_it(series):
    assert (np.diff(series(COLD, [0, -2.5, -5, -10, -20], SALT | {HUMIDITY: 90})) > 0).all()


def test_heating_too_little_to_dry_the_salt_does_not_lower_it(series):
    assert (np.diff(series(COLD, [0, -1, -2, -3], SALT | {HUMIDITY: 100})) > -1e-6).all()


def test_salt_under_droplets_may_be_wet(voltage):
    found = voltage(SALT | {"droplets.count": 1, HUMIDITY: 20})
    assert found.low_kv_rms < voltage(WET).kv_rms < found.kv_rms / 5


def test_hours_of_dew_settle_between_wet_salt_and_fresh_dew(series, voltage):
    found = series("condensation.duration_s", [600, 3600, 8 * 3600, 80 * 3600], {HUMIDITY: 75, COLD: 10})
    assert (np.diff(found) < 0).all() and 3 * voltage(WET).kv_rms < found[-1] > 0.6 * found[-2]


def test_away_from_the_rows_it_rests_on_physics_and_says_so(voltage):
    near, far = (voltage({"electrodes.gap_mm": gap, "source.voltage_kv": 10}) for gap in (30, 60))
    assert (near.basis, far.basis) == ("model", "physics") and far.model_weight < 0.01
    assert np.log(near.kv_rms / near.low_kv_rms) < 0.13 and 0.2 < np.log(far.kv_rms / far.low_kv_rms) < 0.25
    assert near.margin == pytest.approx(near.low_kv_rms / 10)


def test_a_free_air_gap_gets_physics_alone(simulate, voltage):
    found = voltage({}, "sphere-gap")
    assert found.kv_rms == simulate({"mesh.accuracy": "coarse"}, "sphere-gap").criteria.arc_inception_kv_rms
    assert (found.basis, found.model_weight) == ("physics", 0) and found.low_kv_rms < 60 / 2**0.5 < found.high_kv_rms


def test_fitting_recovers_the_constants_of_made_up_voltages():
    q = {name: column.to_numpy() for name, column in shipped_model("default").rows.items()}
    truth = Constants(log_crossing=0.2, log_drying=-0.4, corona=0.03, droplets=0.3, dew=0.1, salt=1.2)
    assert fit_constants(q, estimate(q, truth), np.full(28, 1e4)) == pytest.approx(truth, abs=1e-3)


def test_the_correction_learns_what_the_physics_leaves_out():
    X = shipped_model("default").rows.iloc[[1] * 60].assign(dew_g_m2=np.linspace(0, 40, 60))
    bump = 1 + 0.2 * (np.log1p(X["dew_g_m2"] / 10) - 0.8) ** 2
    made_up = estimate({name: column.to_numpy() for name, column in X.items()}, Constants()) * bump
    fitted, physics = (CalibratedSVR(calibrate=False, correct=correct).fit(X, made_up) for correct in (True, False))
    assert np.std(fitted.predict(X) / made_up) < 0.2 * np.std(physics.predict(X) / made_up)


def test_the_papers_method_gives_no_negative_voltage():
    X = shipped_model("default").rows.iloc[[1] * 12].assign(Emax=np.arange(1.0, 13))
    falling = PaperSVR({"log2_c": 10, "log2_gamma": -6, "half_width": 1.0}).fit(X[:8], np.arange(8.0, 0, -1))
    low, high = falling.predict_interval(X[-1:])
    assert (low[0], falling.predict(X[-1:])[0], high[0]) == (0, 0, 1)


def test_the_papers_method_searches_within_one_group_as_without_groups():
    """One group is all that is left when the other of two is held out."""
    X, kv = shipped_model("default").rows.iloc[[1] * 12].assign(Emax=np.arange(1.0, 13)), np.arange(20.0, 8, -1)
    assert PaperSVR().fit(X, kv, np.zeros(12)).settings_ == PaperSVR().fit(X, kv).settings_


def test_no_measurement_speaks_for_a_slab_strewn_with_water(voltage):
    beside = [[x, y] for x in (-30, 0, 30) for y in (-40, 40)]
    assert voltage({"droplets.positions_mm": beside, "droplets.radius_mm": 4}).basis == "physics"


@pytest.mark.parametrize("shape", ["rod", "needle"])
def test_the_wet_measurements_speak_for_plates_only(voltage, shape):
    assert (voltage(WET).basis, voltage(WET | {"electrodes.live.shape": shape}).basis) == ("model", "physics")


def test_no_measurement_speaks_for_a_gap_that_inception_governs(voltage):
    found = voltage({f"electrodes.{side}": {"shape": "sphere", "diameter_mm": 60} for side in ("live", "ground")})
    assert (found.mechanism, found.basis) == ("streamer inception", "physics")
