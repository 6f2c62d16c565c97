import math

import numpy as np
import pytest

import fieldsim
from fieldsim.discharge.drop_response import DropResponse
from fieldsim.files.shipped import SHIPPED
from fieldsim.validation.products import string_of
from geometries.cap import Cap
from geometries.meshing.curving import measures

DROP = {"droplets.volume_ul": 50, "droplets.contact_angle_deg": 100}
ANYWHERE = DROP | {"droplets.layout": "anywhere"}
SILICONE = {"insulator.material": "silicone"}
POST = {"insulator": {"material": "silicone", "height_mm": 80, "diameter_mm": 30}, "mesh": {"accuracy": "coarse"}}
LONG_ROD = {
    "insulator": {
        "material": "silicone",
        "height_mm": 1650,
        "diameter_mm": 26,
        "sheds": {"count": 30, "diameter_mm": 130},
        **{end: {"diameter_mm": 90, "thickness_mm": 60} for end in ("live", "ground")},
    },
    "rating": {"highest_kv": 145, "outdoor": True},
}


def test_a_nearly_whole_ball_in_air_has_the_moments_of_a_conducting_sphere():
    """Its surface field is 3 E cos θ, in either direction."""
    cap = Cap(1.0, math.radians(168))
    along, across = DropResponse(cap.angle, 1.0).moments
    assert (along / cap.centroid_height, across) == pytest.approx((3 * cap.volume,) * 2, rel=0.04)


def test_in_a_uniform_field_a_drop_starts_at_taylors_limit_and_a_smaller_one_later(simulate):
    """The spacer is 20 mm high, and 3,875 V/cm · √cm gives 0.573 kV/mm rms for 50 µl."""
    fields = [
        simulate(SILICONE | ANYWHERE | {"droplets.volume_ul": each}, "spacer").criteria.drop_corona_kv_rms / 20
        for each in (50, 50 / 64)
    ]
    assert fields == pytest.approx([0.573, 2 * 0.573], rel=0.02)


@pytest.mark.parametrize("waveform", ["ac", "impulse"])
def test_anywhere_agrees_with_a_drop_that_is_meshed_there(simulate, waveform):
    source = {"source.waveform": waveform}
    anywhere = simulate(ANYWHERE | source, POST)
    meshed = simulate(DROP | source | {"droplets.positions_mm": [anywhere.criteria.drop_mm]}, POST)
    assert (anywhere.field.mesh.dimension, meshed.field.mesh.dimension) == (2, 3)
    assert anywhere.criteria.drop_corona_kv_peak == pytest.approx(meshed.criteria.drop_corona_kv_peak, rel=0.15)
    assert meshed.terminal.capacitance_pf == pytest.approx(anywhere.terminal.capacitance_pf, rel=0.01)


def test_an_impulse_is_too_short_to_deform_a_drop(simulate):
    ac, impulse = (simulate(ANYWHERE | {"source.waveform": each}, "spacer").criteria for each in ("ac", "impulse"))
    assert impulse.drop_corona_kv_peak > 1.5 * ac.drop_corona_kv_peak


def test_a_drop_sets_corona_and_starts_the_flashover_of_a_uniform_gap(events):
    dry, wet = events({}, "spacer"), events(ANYWHERE, "spacer")
    assert wet.corona.mechanism == "drop corona" and wet.flashover.kv_rms < 0.5 * dry.flashover.kv_rms


def test_no_place_is_worse_than_the_one_that_is_found(simulate):
    found = simulate(ANYWHERE, POST).drop_map
    assert found.worst.kv_peak <= found.kv_peak.min()
    assert found.worst.place_mm == pytest.approx((15, 0, 80 - 1.5 * found.cap.reach), abs=0.15)


def test_anywhere_replaces_the_droplets_of_a_base_case():
    assert fieldsim.load_case("standard", {"droplets.layout": "anywhere"}).droplets.meshed == 0


def water_volume(solved):
    mesh = solved.specimen.mesh
    return solved.specimen.symmetry.copies * measures(mesh.points, mesh.cells[mesh.regions["water"]]).sum()


def test_random_droplets_are_meshed_on_the_curved_surface_and_more_keep_the_first(simulate):
    scattered = {"droplets.layout": "random", "droplets.volume_ul": 10, "droplets.seed": 3}
    two, three = (simulate(scattered | {"droplets.count": count}, POST) for count in (2, 3))
    bases = three.specimen.droplets.bases
    assert np.hypot(*bases.T[:2]) == pytest.approx(15, abs=0.05)
    assert two.specimen.droplets.bases == pytest.approx(bases[:2], abs=0.05)
    assert water_volume(three) == pytest.approx(30, rel=0.12)


def test_a_sweep_over_the_count_works_on_an_insulator(tmp_path):
    table = fieldsim.sweep(POST, {"droplets.count": [0, 2]}, out=tmp_path, jobs=1).table
    assert table.status.tolist() == ["ok", "ok"] and table.drop_corona_kv_rms.notna().tolist() == [False, True]
    assert 0.9 < table.flashover_kv_rms[1] / table.flashover_kv_rms[0] < 1.01


def test_a_drawn_section_is_turned_and_a_drop_bridges_no_solid(tmp_path):
    """The drop under the disc is 20 mm from the cap through the porcelain, and far from it through the air."""
    disc = {"geometry": {"file": str(SHIPPED.parent / "tests/fieldsim/discharge/cases/string-1.brep")}}
    keys = {key: value for key, value in string_of(1).items() if key != "geometry.file"} | {"mesh.accuracy": "coarse"}
    dry, wet = (fieldsim.run(disc, keys | each) for each in ({}, {"droplets.positions_mm": [[60, -60]]}))
    assert wet.to_dict()["droplets_mm"][0] == pytest.approx([60, -60, 0], abs=3)
    assert wet.terminal.capacitance_pf == pytest.approx(dry.terminal.capacitance_pf, rel=0.02)
    assert wet.flashover.kv_rms == pytest.approx(dry.flashover.kv_rms, rel=0.05)


@pytest.mark.parametrize(
    ("case", "changes", "message"),
    [
        (POST, {"droplets.positions_mm": [[40, 0, 30]]}, r"25 mm from .* nearest point on it is \[15.0, 0.0, 30.0\]"),
        (POST, {"droplets.positions_mm": [[0, 0, 30]]}, "15 mm from"),
        (POST, {"droplets.count": 60}, "has room for only"),
        (POST, {"droplets.count": 101}, "past the limit of 100"),
        (POST, {"droplets.count": 3, "droplets.layout": "anywhere"}, "is one drop"),
        ("spacer", {"droplets.layout": "anywhere", "droplets.volume_ul": 5000}, "no exposed surface has room"),
        ("clean", {"droplets.positions_mm": [[0, 0, 3]]}, "not on the slab"),
        ("sphere-gap", {"droplets.layout": "anywhere"}, "no surface for a drop"),
    ],
)
def test_droplets_that_have_no_place_are_refused(case, changes, message):
    with pytest.raises(fieldsim.InputError, match=message):
        fieldsim.run(case, changes)


def test_a_long_rod_needs_a_ring_outdoors():
    bare = fieldsim.run(LONG_ROD)
    assert (bare.verdict.outcome, bare.verdict.governing) == ("fails", "drop_corona")
    assert "drop-corona" in bare.figures()
    ring = {f"insulator.live.ring_{key}_mm": size for key, size in (("diameter", 300), ("tube", 40), ("depth", 40))}
    ringed = fieldsim.run(LONG_ROD, ring)
    assert ringed.verdict.passed and {"drop_corona", "wet_withstand"} <= set(ringed.checks)


def test_the_outdoor_checks_apply_only_outdoors_and_drop_corona_only_to_polymers(tmp_path):
    rated = POST | {"rating": {"highest_kv": 7.2}}
    axes = {"rating.outdoor": [False, True], "insulator.material": ["silicone", "porcelain"]}
    table = fieldsim.sweep(rated, axes, out=tmp_path, jobs=1).table
    assert table.wet_withstand_check_margin.notna().tolist() == [False, False, True, True]
    assert table.drop_corona_check_margin.notna().tolist() == [False, False, True, False]
    single = fieldsim.run(rated, {"rating.outdoor": True}).checks["drop_corona"].margin
    assert table.drop_corona_check_margin[2] == pytest.approx(single, rel=1e-3)
