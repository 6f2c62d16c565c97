"""Small details of a part, and what each must do to its voltages. All shapes in `cases` are made up."""

import math
from functools import cache
from pathlib import Path

import pytest

import fieldsim

CASES = Path(__file__).parent / "cases"
WET = {"pollution.state": "wet", "pollution.esdd_mg_cm2": 0.1}


@cache
def run(name, **changes):
    return fieldsim.run(CASES / f"{name}.toml", {key.replace("__", "."): value for key, value in changes.items()})


def flashover(name, **changes):
    return run(name, **changes).flashover.quoted[0]


def media(result):
    return [(each.medium, round(each.length_mm, 2)) for each in result.route.stretches]


def test_an_arc_bridges_the_gap_under_a_lifted_cap():
    closed, lifted = run("post-cap-gap-0"), run("post-cap-gap-0.03")
    assert 0 <= lifted.flashover.kv_rms - 0.999 * closed.flashover.kv_rms < 0.6
    assert media(lifted) == [("gas", 0.03), ("wet layer", 290)] and lifted.distances.creepage_mm == pytest.approx(
        290, abs=0.03
    )
    assert closed.verdict.outcome == lifted.verdict.outcome == "fails"
    assert lifted.checks["creepage"].margin == pytest.approx(closed.checks["creepage"].margin, rel=1e-3)


def test_play_round_a_conductor_changes_neither_a_wet_arc_nor_a_gliding_spark():
    assert flashover("bushing-play-0.5-polluted") == pytest.approx(flashover("bushing-play-0-polluted"), abs=0.2)
    assert flashover("bushing-play-0.05-impulse") == pytest.approx(flashover("bushing-play-0-impulse"), rel=0.03)
    assert run("bushing-play-0.05-impulse").flashover.mechanism == "gliding spark"


def test_a_blunt_ring_does_not_hide_a_point():
    alone, ringed = run("point-alone-rated"), run("point-and-ring-rated")
    assert ringed.verdict.margin == pytest.approx(alone.verdict.margin, rel=0.01) and ringed.verdict.outcome == "fails"
    assert ringed.distances.arcing_mm == pytest.approx(100) and media(ringed) == [("gas", 105)]
    assert flashover("point101-and-ring-impulse") == pytest.approx(flashover("point99-and-ring-impulse"), rel=0.02)
    assert flashover("point99-and-ring-impulse") == pytest.approx(0.53 * 99 + 24, rel=0.01)


@pytest.mark.parametrize("name", ["rodplane-200-far-float-ac", "rodplane-200-washer-ac"])
def test_a_bead_or_a_washer_leaves_the_gap_factor_alone(name):
    assert flashover(name) == pytest.approx((0.45 * 200 + 12) / math.sqrt(2), rel=0.01)


def test_a_far_bead_lends_the_bushing_neither_its_permittivity_nor_its_wettability():
    assert run("far-bead").verdict.margin == pytest.approx(run("far-bead-ignored").verdict.margin, rel=0.02)
    with_bead, without = (fieldsim.run(CASES / f"{name}.toml", WET) for name in ("far-bead", "far-bead-ignored"))
    assert with_bead.surface == without.surface
    assert with_bead.flashover.kv_rms == pytest.approx(without.flashover.kv_rms, rel=0.02)


def test_a_dry_band_outside_the_gap_stops_no_current():
    without = fieldsim.run(CASES / "band-outside.toml", {"pollution.dry_bands": []})
    assert flashover("band-outside") == pytest.approx(without.flashover.kv_rms, rel=0.02)


@pytest.mark.parametrize(
    ("name", "kv_rms", "site"),
    [("coated-gap-2", 9.4, "solid"), ("void-1mm", 14.4, "void"), ("ball-on-sheet-0.05", 0.48, "live")],
)
def test_corona_starts_in_gaps_voids_and_wedges_by_paschens_curve(name, kv_rms, site):
    assert run(name).corona.kv_rms == pytest.approx(kv_rms, rel=0.08)
    assert run(name).simulation.inception.starts_on == site


def test_no_weather_reaches_a_void():
    assert "film" in run("void-1mm").simulation.specimen.mesh.faces
    wet = fieldsim.run(CASES / "void-1mm.toml", WET)
    assert wet.corona_sites_kv_peak["void"] == pytest.approx(run("void-1mm").corona_sites_kv_peak["void"], rel=0.05)


def test_a_discharge_in_a_wedge_launches_no_streamer():
    found = run("ball-on-sheet-0.05").criteria
    assert found.partial_discharge_kv_peak < 0.5 * found.streamer_inception_kv_peak


def test_a_wedge_on_glass_is_reported_but_fails_no_check():
    rated = {"rating.service_kv": 0.5}
    epoxy, glass = (
        fieldsim.run(CASES / "ball-on-sheet-0.05.toml", rated | {"geometry.parts.face 2": each})
        for each in ("epoxy", "glass")
    )
    assert max(epoxy.corona.kv_rms, glass.corona.kv_rms) < 0.5
    assert (epoxy.checks["corona"].outcome, glass.checks["corona"].outcome) == ("fails", "passes")
    assert "solid_stress" in epoxy.checks and "solid_stress" not in glass.checks


def test_a_thin_web_punctures():
    found = run("puncture-web-0.5")
    assert found.flashover.kv_rms == pytest.approx(28 * math.sqrt(0.5), rel=1e-3) and media(found) == [("solid", 0.5)]
    assert found.verdict.outcome == "fails" and found.corona.mechanism == found.voltage.mechanism == "puncture"
    assert found.criteria.partial_discharge_kv_rms > 4 * found.corona.kv_rms
    assert flashover("puncture-web-0.5", source__waveform="impulse") == pytest.approx(1.5 * found.flashover.kv_peak)


def test_a_barrier_adds_its_own_puncture_voltage():
    bare = flashover("barrier-none-ac")
    assert flashover("barrier-0.2mm-on-tip-ac") == pytest.approx(bare + 20 * math.sqrt(0.2), rel=0.01)
    assert 2 < flashover("barrier-5mm-ac") / bare < 3
    assert media(run("barrier-5mm-ac", mesh__accuracy="fine")) == [("gas", 25), ("solid", 5), ("gas", 30)]


def test_a_disc_flashes_over_before_it_punctures():
    found = run("string-1-ac")
    assert (
        found.criteria.puncture_kv_rms == pytest.approx(28 * math.sqrt(16), rel=0.01) and found.flashover.kv_rms < 100
    )


def test_a_needle_at_high_frequency_passes_no_more_than_the_standard_allows():
    found = run("hf-needle-11mm-1MHz-rated")
    assert max(check.available for check in found.checks.values()) < 1.4 and not found.verdict.passed
    assert "have been compared" not in found.flashover.note


def test_a_needle_in_compressed_air_is_trusted_only_up_to_its_inception():
    found = run("hf-needle-11mm-1MHz-rated", source__frequency_hz=50, air__pressure_kpa=500)
    assert found.flashover.low_kv_peak < found.criteria.streamer_inception_kv_peak < found.flashover.kv_peak
    assert "have been compared" not in found.flashover.note
    assert "have been compared" in run("hf-needle-11mm-1MHz-rated", source__frequency_hz=50).flashover.note


def test_above_245_kv_nothing_passes_without_a_switching_test():
    untested, tested = run("rodplane-5200-800kV"), run("rodplane-5200-800kV", rating__switching_withstand_kv=1300)
    assert untested.verdict.margin > 1 and (untested.verdict.outcome, untested.verdict.passed) == ("marginal", False)
    assert "rating.switching_withstand_kv" in untested.verdict.note
    assert (tested.verdict.outcome, tested.verdict.governing, tested.verdict.note) == (
        "fails",
        "switching_withstand",
        "",
    )
    assert tested.checks["switching_withstand"].estimate == pytest.approx(
        0.922 * 1080 * math.log1p(0.46 * 5.2), rel=0.01
    )
