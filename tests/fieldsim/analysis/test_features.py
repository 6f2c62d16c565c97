import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldsim.analysis.features import FEATURES, features
from fieldsim.analysis.profile import PathSampler

X = np.linspace(0, 3, 3001)


def test_a_straight_line_from_two_samples():
    found = features(np.array([0.0, 3.0]), np.array([4.0, 1.0]))
    expected = {"Emax": 4, "Emin": 1, "Eave": 2.5, "Evar": 0.75, "Estd": 0.75**0.5, "Ed": 0.6, "R": 3, "Cr": 1.2}
    expected |= {"Cv": 0.75**0.5 / 2.5, "Eha": 1.6, "Ela": 0.4, "Ss": 21, "Ssa": 7, "Sh": 7.5, "Sl": 0}
    expected |= {"S75": 3.5, "S90": 1.52, "L75": 1, "L90": 0.4, "Lh": 3, "Lf": 2}
    assert list(found) == list(FEATURES) and found == pytest.approx(expected)


def test_a_parabola():
    found = features(X, 1 + (X - 1) ** 2)
    expected = {"Eave": 2, "Ss": 15.6, "Lh": 1, "Sh": 4 / 3, "Sl": 14 / 3, "L75": 2 - 2.75**0.5, "Lf": 2 - 1.5**0.5}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_a_uniform_field():
    found = features(X, np.ones_like(X))
    assert [found[name] for name in ("Estd", "L90", "Lf", "Lh")] == pytest.approx([0, 3, 3, 1.5], abs=1e-9)


def test_the_width_is_that_of_the_highest_peak_alone():
    field = np.exp(-(((X - 2) / 0.1) ** 2)) + 0.8 * np.exp(-(((X - 0.7) / 0.3) ** 2)) + 1e-9
    assert features(X, field)["Lf"] == pytest.approx(0.2 * np.sqrt(np.log(2)), rel=1e-4)


@pytest.mark.parametrize("tilt", [-1e-4, 0, 1e-4])
def test_noise_cannot_flip_ties(tilt):
    in_droplet = (np.abs(X - 1) < 0.15) | (np.abs(X - 2) < 0.15)
    field = np.where(in_droplet, 1e-7 * (2 + np.sin(1e6 * tilt * X)), (0.3 + (X - 1.5) ** 4) * (1 + tilt * X))
    found = features(X, field)
    assert found["Lh"] == pytest.approx(1, abs=2e-3)
    assert found["Lf"] == pytest.approx(1.5 - ((1.5**4 - 0.3) / 2) ** 0.25, rel=2e-3)


profiles = st.lists(st.tuples(st.floats(0.01, 1), st.floats(0.001, 30)), min_size=2, max_size=25).map(
    lambda pairs: (np.cumsum([p[0] for p in pairs]) - pairs[0][0], np.array([p[1] for p in pairs]))
)


@given(profiles)
def test_identities(profile):
    f, gap = features(*profile), profile[0][-1]
    assert f["Cr"] == pytest.approx(f["Eha"] - f["Ela"]) and f["Ed"] == pytest.approx(f["Eha"] - 1)
    assert f["Sh"] + f["Sl"] == pytest.approx(f["Eave"] * gap)
    assert f["Ssa"] == pytest.approx(f["Evar"] + f["Eave"] ** 2)
    slack = 1 + 1e-9
    assert 0 < f["L90"] <= f["L75"] * slack <= gap * slack**2 and 0 <= f["Lh"] <= gap and 0 < f["Lf"] <= gap * slack
    assert 0.75 * f["Emax"] * f["L75"] <= f["S75"] * slack <= f["Emax"] * f["L75"] * slack**2


@given(profiles)
def test_more_samples_of_the_same_profile_change_nothing(profile):
    distance, field = profile
    dense = np.union1d(distance, np.linspace(0, distance[-1], 500))
    assert features(dense, np.interp(dense, distance, field)) == pytest.approx(features(*profile), rel=1e-6, abs=1e-6)


def test_the_sampling_of_a_needle_is_converged(simulate):
    solved = simulate(case="needle-plate")
    sampler = PathSampler(solved.field.system.locator, solved.geometry.path, solved.specimen.symmetry, per_cell=64)
    dense = sampler.profile(solved.field)
    assert len(dense.distance_cm) > 5 * len(solved.profile.distance_cm)
    assert solved.features == pytest.approx(features(dense.distance_cm, dense.magnitude_kv_cm), rel=3e-3, abs=1e-6)
