import json
import math

import pandas as pd
import pytest

import fieldsim
from fieldsim.rating.requirements import requirements_of
from fieldsim.simulation.evaluator import Evaluator

COARSE = {"mesh.accuracy": "coarse"}
CLEAN = COARSE | {"pollution.esdd_mg_cm2": 0, "pollution.nsdd_mg_cm2": 0, "condensation.subcooling_k": 0}


@pytest.fixture(scope="module")
def rated():
    return fieldsim.run("cubicle-post", COARSE)


def test_each_check_is_the_low_end_of_its_own_run(rated, events):
    dry = events(CLEAN, "cubicle-post")
    reference = CLEAN | {"air.temperature_c": 20, "air.relative_humidity_percent": 63.78}  # 11 g/m³
    ac, impulse = (events(reference | {"source.waveform": each}, "cubicle-post") for each in ("ac", "impulse"))
    assert {name: (check.required, check.available) for name, check in rated.checks.items()} == {
        "corona": pytest.approx((24 / math.sqrt(3), dry.corona.low_kv_rms), rel=1e-4),
        "service": pytest.approx((24 / math.sqrt(3), rated.flashover.low_kv_rms)),
        "solid_stress": (rated.checks["solid_stress"].required, 3 / (1 + rated.simulation.accuracy.overall)),
        "ac_withstand": pytest.approx((50, 0.91 * ac.flashover.low_kv_rms), rel=1e-4),
        "impulse_withstand": pytest.approx((125, 0.961 * impulse.flashover.low_kv_peak), rel=1e-4),
        "creepage": pytest.approx((27.8 * 24 / math.sqrt(3), rated.distances.creepage_mm)),
    }
    assert rated.verdict.margin == min(check.margin for check in rated.checks.values()) < 1
    assert (rated.verdict.governing, rated.verdict.passed) == ("creepage", False)


def test_a_labs_protocol_has_no_say_in_the_checks(rated):
    for source in ({"source.ramp_kv_s": 1}, {"source.waveform": "impulse", "source.polarity": "negative"}):
        margins = [check.margin for check in fieldsim.run("cubicle-post", COARSE | source).checks.values()]
        assert margins == pytest.approx([check.margin for check in rated.checks.values()], rel=1e-4)


def test_all_checks_share_one_mesh(monkeypatch):
    meshes, prepared = [], Evaluator._meshed
    monkeypatch.setattr(Evaluator, "_meshed", lambda *args: meshes.append(1) or prepared(*args))
    assert len(fieldsim.run("cubicle-post", COARSE).checks) == 6 and len(meshes) == 1


def test_a_failing_part_is_a_result(command):
    status, printed, _ = command("run cubicle-post --set mesh.accuracy=coarse --no-report")
    assert status == 0 and "cubicle-post: the part fails" in printed and "Dry-band arcs are to be expected" in printed
    assert printed.count("does not replace a type test") == 1
    stored = json.loads(command("run cubicle-post --set mesh.accuracy=coarse --no-report --json")[1])
    assert set(stored["checks"]["service"]) >= {"required", "available", "margin", "passed"}
    assert fieldsim.load_case(stored["case"]).rating.highest_kv == 24


def test_only_what_is_asked_and_applies_is_checked():
    assert list(fieldsim.run("sphere-gap", {"rating.impulse_withstand_kv": 40}).checks) == ["impulse_withstand"]
    assert "creepage" not in fieldsim.run("cubicle-post", CLEAN).checks


@pytest.mark.parametrize(
    ("rating", "voltages"),
    [
        ({"highest_kv": 12}, (6.928, 28, 75)),
        ({"highest_kv": 20}, (11.547, 50, 125)),
        ({"highest_kv": 245, "impulse_withstand_kv": 950}, (141.45, 460, 950)),
    ],
)
def test_the_standard_series(rating, voltages):
    assert fieldsim.load_case({"rating": rating}).rating.voltages == pytest.approx(voltages, rel=1e-4)


@pytest.mark.parametrize(
    ("rating", "needed"),
    [
        ({"highest_kv": 245}, False),
        ({"highest_kv": 246}, True),
        ({"service_kv": 142}, False),
        ({"service_kv": 173}, True),
    ],
)
def test_the_switching_test_is_needed_above_245_kv(rating, needed):
    case = fieldsim.load_case({"rating": rating | {"ac_withstand_kv": 460, "impulse_withstand_kv": 1050}})
    assert requirements_of(case).lacks_switching_test == needed


@pytest.mark.parametrize(("rating", "cause"), [({}, "is missing"), ({"highest_kv": 420}, "ends at 245")])
def test_a_rating_that_asks_too_little_is_refused(rating, cause):
    with pytest.raises(fieldsim.InputError, match=rf"rating\.highest_kv.*{cause}"):
        fieldsim.load_case({"rating": rating})


@pytest.mark.parametrize(
    ("deposit", "letter"),
    [
        ({"esdd_mg_cm2": 0.04}, "b"),
        ({"esdd_mg_cm2": 0.041}, "c"),
        ({"esdd_mg_cm2": 0.01, "nsdd_mg_cm2": 2}, "e"),
        ({"conductance_s": 30e-6}, "d"),
    ],
)
def test_the_pollution_class(deposit, letter):
    assert (
        requirements_of(fieldsim.load_case({"pollution": deposit, "rating": {"highest_kv": 24}})).pollution_class
        == letter
    )


def test_a_sweep_carries_the_checks_of_a_run(rated, tmp_path):
    sweep = fieldsim.sweep("cubicle-post", {"rating.highest_kv": [12, 24]}, changes=COARSE, out=tmp_path, jobs=1)
    table = pd.read_csv(tmp_path / "results.csv")
    assert table.verdict_passed.tolist() == [True, False] and "checks" in sweep.figures()
    for name, check in rated.checks.items():
        assert table[f"{name}_check_margin"][1] == pytest.approx(check.margin, rel=1e-4)


def test_the_leakage_is_that_of_the_layers_resistance(rated):
    ohms, volts = rated.distances.form_factor / rated.surface.sheet_conductance_s, 24e3 / math.sqrt(3)
    assert (rated.applied.leakage_ma, rated.applied.loss_w) == pytest.approx(
        (1e3 * volts / ohms, volts**2 / ohms), 0.01
    )
    on_the_core = (volts / ohms / (math.pi * 0.062)) ** 2 / rated.surface.sheet_conductance_s
    assert 0.7 * on_the_core < rated.applied.hottest_band_w_m2 <= on_the_core


def test_heating_is_a_negative_subcooling_with_its_cost(simulate):
    heated, negative = (
        simulate(COARSE | {key: value}, "cubicle-post").surface
        for key, value in (("condensation.heating_k", 5), ("condensation.subcooling_k", -5))
    )
    assert heated == negative and heated.temperature_c == 25 and 30 < heated.heating_w_m2 < 60


def test_a_cliff_is_named_with_the_loss_that_a_run_shows(rated, events):
    colder = events(COARSE | {"condensation.subcooling_k": 3}, "cubicle-post")
    cliff = next(each for each in rated.cliffs if "colder" in each.change)
    loss = 100 * (1 - getattr(colder, cliff.event).kv_rms / getattr(rated.events, cliff.event).kv_rms)
    assert cliff.loss_percent == pytest.approx(loss, abs=0.5)
    assert not fieldsim.run("cubicle-post", CLEAN | {"air.relative_humidity_percent": 50}).cliffs


@pytest.mark.parametrize(("kv", "outcome"), [(120, "passes"), (128, "marginal"), (140, "fails")])
def test_the_outcome_tells_the_low_end_from_the_estimate(kv, outcome):
    """Along a post of 210 mm a positive impulse needs about 137 kV, of which 0.961 are withstood."""
    post = {"insulator": {"height_mm": 210, "sheds": {"count": 4}}, "rating": {"impulse_withstand_kv": kv}}
    found = fieldsim.run(post, COARSE)
    assert (found.verdict.outcome, found.verdict.passed) == (outcome, outcome == "passes")
    assert f'class="tile {outcome} headline"' in found._repr_html_()


def test_the_withstand_tests_know_only_the_pressure_of_the_case(rated):
    def margins(changes):
        checks = fieldsim.run("cubicle-post", COARSE | changes).checks
        return [checks[name].margin for name in ("ac_withstand", "impulse_withstand", "corona")]

    *tests, corona = margins({})
    *others, weaker = margins(
        {"air.temperature_c": 45, "air.relative_humidity_percent": 10, "source.frequency_hz": 1e5}
    )
    assert others == pytest.approx(tests, rel=1e-3) and weaker < 0.8 * corona
    assert margins({"air.altitude_m": 2000})[1] < 0.85 * tests[1]
