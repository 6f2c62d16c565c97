"""The user's own limits on the field."""

import math
import re

import pytest

import fieldsim

LOG = math.log(40 / 6)


def required(case, kv, **limits):
    limits = {name: {"kv_mm": 2, **limit} for name, limit in limits.items()}
    checks = fieldsim.run(case, {"rating.service_kv": kv, "rating.limits": limits}).checks
    return {name: checks[name].required for name in limits}


def test_peaks_and_means_in_a_coaxial_cable(coax):
    found = required(
        coax(),
        20,
        resin={"region": "Resin"},
        mean={"region": "Resin", "over_mm": 10},
        wall={"region": "Resin", "over_mm": 100},
        core={"surface": "Core"},
        near={"surface": "Core", "over_mm": 10},
        sheath={"surface": "Sheath"},
    )
    peak, mean = 20 / (6 * LOG), 20 * math.log(16 / 6) / (10 * LOG)
    exact = {"resin": peak, "mean": mean, "core": peak, "near": mean, "sheath": 20 / (40 * LOG)}
    assert found.pop("wall") == pytest.approx(20 / 34, rel=0.03) and found == pytest.approx(exact, rel=0.004)


def test_the_mean_along_a_solid_follows_its_surface(coax):
    """A sector leaves the field radial, so the mean along its side is the voltage over the length."""
    case = coax("air")
    core = case["geometry"]["parts"].pop("Core")
    sector = {"material": "epoxy", "polygon_mm": [[0, 0], [41, 0], [41, 9]]}
    sheath = {"role": "ground", "rectangle_mm": [40, -0.5, 42, 9.5]}
    case["geometry"]["parts"] |= {"Spacer": sector, "Shoe": sheath, "Core": core}
    found = required(case, 20, side={"surface": "Spacer", "over_mm": 10}, peak={"surface": "Spacer"})
    assert found["side"] == pytest.approx(20 * math.log(16 / 6) / (10 * LOG), rel=0.01)
    assert found["peak"] == pytest.approx(20 / (6 * LOG), rel=0.02)


def test_a_name_covers_all_copies_and_air_covers_all_gas(coax):
    case = coax("air")
    core = case["geometry"]["parts"]["Core"]
    assert required(case, 20, gas={"region": "air"})["gas"] == pytest.approx(20 / (6 * LOG), rel=0.004)
    core |= {"circle_mm": [-15, 0, "inner - 4 * i"], "repeat": {"count": 2, "step_mm": [30, 0]}}
    case["geometry"]["parts"]["Core 2"] = {"phase_deg": 180}
    found = required(case, 20, both={"surface": "Core"}, thin={"surface": "Core 2"})
    assert found["both"] == found["thin"]


def test_a_limit_decides_the_verdict_at_the_service_voltage_of_the_clean_part(coax):
    case = coax(rating={"service_kv": 20, "limits": {"resin": {"region": "Resin", "kv_mm": 2}}})
    assert fieldsim.run(case).verdict.passed
    found = fieldsim.run(case, {"rating.limits.resin.kv_mm": 1.7, "source.waveform": "impulse", "source.voltage_kv": 1})
    assert (found.verdict.governing, found.verdict.outcome) == ("resin", "fails")
    assert found.checks["resin"].margin == pytest.approx(1.7 * 6 * LOG / 20, rel=0.005)
    assert "The highest field in Resin is at" in found.checks["resin"].note


def test_limits_on_a_built_in_insulator_and_in_3d():
    found = required("spacer", 10, side={"surface": "insulator", "over_mm": 5}, inside={"region": "insulator"})
    assert found == pytest.approx({"side": 0.5, "inside": 0.5}, rel=1e-3)
    slab = required("standard", 10, whole={"surface": "slab", "over_mm": 30}, edge={"surface": "live"})
    # The field at the contact lines has a large normal part, which the voltage over the gap leaves out.
    assert 10 / 30 < slab["whole"] < 1.5 * 10 / 30 and slab["edge"] > 2 * slab["whole"]


@pytest.mark.parametrize(
    ("rating", "message"),
    [
        (
            {"limits": {"a": {"region": "Rsin", "kv_mm": 2}}},
            "limits.a.region = 'Rsin' is not allowed. Use 'air', 'Resin'",
        ),
        ({"limits": {"a": {"region": "Core", "kv_mm": 2}}}, "so use surface"),
        ({"limits": {"a": {"kv_mm": 2}}}, "rating.limits.a.region or surface must name a part"),
        ({"limits": {"a": {"region": "Resin"}}}, "rating.limits.a.kv_mm is missing"),
        ({"limits": {"a": {"region": "Resin", "kv_cm": 2}}}, "Did you mean rating.limits.a.kv_mm?"),
        ({"limits": {"corona": {"region": "Resin", "kv_mm": 2}}}, "'corona' cannot name a check"),
        ({"service_kv": None, "ac_withstand_kv": 9, "limits": {"a": {"region": "air", "kv_mm": 2}}}, "service voltage"),
    ],
)
def test_bad_limits(coax, rating, message, no_meshing):
    with pytest.raises(fieldsim.InputError, match=re.escape(message)):
        fieldsim.load_case(coax(rating={"service_kv": 20} | rating))
