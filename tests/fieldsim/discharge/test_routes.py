"""Routes through several materials, over floating metal and over wet layers, against lengths worked out by hand."""

import math

import pytest

import fieldsim
from benchmarks.shapes import Body, ball, drawn

CAPS = [Body("live", (0, 30), (100, 110), 4), Body("ground", (0, 30), (-10, 0), 4)]
WET = {"pollution.state": "wet", "pollution.esdd_mg_cm2": 0.1, "pollution.nsdd_mg_cm2": 0.2}
AIR = {"air.temperature_c": 20, "air.relative_humidity_percent": 64}


@pytest.fixture
def run(tmp_path):
    files = (tmp_path / f"{number}.brep" for number in range(100))
    return lambda bodies, changes=None: fieldsim.run({"geometry": drawn(bodies, next(files))}, AIR | (changes or {}))


def post(*sections):
    return [*CAPS, *(Body(material, (0, 20), heights) for material, heights in sections)]


def test_a_joint_makes_a_solid_no_stronger(run):
    whole, halves = (run(post(*each)) for each in ([("epoxy", (0, 100))], [("epoxy", (0, 50)), ("epoxy", (50, 100))]))
    assert whole.criteria.puncture_kv_rms == halves.criteria.puncture_kv_rms == pytest.approx(20 * math.sqrt(100))


def test_each_part_has_its_own_strength(run):
    found = run(post(("epoxy", (0, 50)), ("porcelain", (50, 100))), {"geometry.parts.face 3.strength_kv_mm": 10})
    assert found.criteria.puncture_kv_rms == pytest.approx(math.sqrt(10**2 * 50 + 28**2 * 50), rel=0.02)


def test_a_metal_particle_makes_a_solid_no_stronger(run):
    found = run([*post(("epoxy", (0, 100))), ball("floating", 1, 50)])
    assert found.criteria.puncture_kv_rms == pytest.approx(20 * math.sqrt(100), rel=0.005)


def test_floating_metal_on_a_route_costs_nothing(run):
    rods = [Body("live", (0, 2), (100, 300), 2), Body("ground", (0, 2), (-200, 0), 2)]
    found = run([*rods, Body("floating", (0, 2), (30, 70), 2)], {"source.waveform": "impulse"})
    assert [(each.medium, round(each.length_mm)) for each in found.route.stretches] == [
        ("gas", 30),
        ("floating metal", 40),
        ("gas", 30),
    ]
    assert found.flashover.kv_peak == pytest.approx(0.53 * 60 + 24 * math.tanh(60 / 34), rel=0.01)


def test_a_nearer_point_does_not_hide_a_plane(run):
    gap = [Body("live", (0, 1.5), (70, 400), 1.5), Body("ground", (0, 400), (-30, 0), 15)]
    stubbed = run([*gap, Body("ground", (29, 30), (-1, 9), 0.5)])
    assert stubbed.distances.arcing_mm < 69 and stubbed.flashover.kv_rms == pytest.approx(
        run(gap).flashover.kv_rms, rel=0.01
    )


def test_a_buried_core_leaves_the_surface_alone(run):
    housing = post(("silicone", (0, 100)))
    plain, cored = run(housing, WET), run([*housing, Body("glass", (0, 8), (0, 100))], WET)
    assert cored.surface == plain.surface and cored.flashover.kv_rms == pytest.approx(plain.flashover.kv_rms, rel=1e-3)


def test_two_wettabilities_in_series_add_their_resistances(run):
    """Silicone's layer conducts 0.6³ of porcelain's."""
    mixed = run(post(("silicone", (0, 50)), ("porcelain", (50, 100))), WET)
    alone = run(post(("porcelain", (0, 100))), WET)
    same = run(
        post(("porcelain", (0, 100))), {"pollution.conductance_s": alone.surface.arc_conductance_s * 2 / (1 + 0.6**-3)}
    )
    assert mixed.criteria.obenaus_kv_rms == pytest.approx(same.criteria.obenaus_kv_rms, rel=0.01)
    assert mixed.flashover.kv_rms > 1.2 * alone.flashover.kv_rms


def test_a_parts_own_wettability_overrides_the_cases(run):
    own = run(
        post(("silicone", (0, 100))),
        WET | {"geometry.parts.face 3.wettability_class": 7, "pollution.wettability_class": 1},
    )
    assert own.flashover.kv_rms == pytest.approx(run(post(("porcelain", (0, 100))), WET).flashover.kv_rms, rel=1e-3)


def test_an_arc_bridges_an_open_joint(run):
    closed, opened = (run(post(("epoxy", (0, 50)), ("epoxy", (50 + gap, 100))), WET) for gap in (0, 0.3))
    assert opened.flashover.kv_rms == pytest.approx(closed.flashover.kv_rms, rel=0.01)
    assert [each.medium for each in opened.route.stretches] == ["wet layer", "gas", "wet layer"]


def test_an_arc_jumps_between_close_sheds(run):
    """A slot of 0.2 mm adds 78 mm of creepage, but holds only what 0.2 mm of air does."""
    sheds = [Body("porcelain", (19, 60), heights, 1) for heights in ((45, 49.9), (50.1, 55))]
    slotted = run([*post(("porcelain", (0, 100))), *sheds], WET)
    filled = run([*post(("porcelain", (0, 100))), Body("porcelain", (19, 60), (45, 55), 1)], WET)
    assert slotted.distances.creepage_mm > filled.distances.creepage_mm + 75
    assert slotted.flashover.kv_peak < filled.flashover.kv_peak + 2


def test_the_weaker_of_two_separate_layers_governs(run):
    """The porcelain tube has the longer creepage, and still flashes over first."""
    caps = [Body("live", (0, 70), (100, 110), 4), Body("ground", (0, 70), (-10, 0), 4)]
    rod, tube = (
        Body("ptfe", (0, 8), (0, 100)),
        [Body("porcelain", (45, 55), (0, 100)), Body("porcelain", (40, 60), (48, 52))],
    )
    both, alone = run([*caps, rod, *tube], WET), run([*caps, *tube], WET)
    assert both.distances.creepage_mm == pytest.approx(100) and alone.distances.creepage_mm == pytest.approx(110)
    assert both.flashover.kv_rms == pytest.approx(alone.flashover.kv_rms, rel=1e-3)


def test_the_result_names_the_route(run):
    route = run([Body("live", (0, 2), (50, 300), 2), Body("ground", (0, 300), (-20, 0), 10)]).to_dict()["route"]
    assert (route["polarity"], route["starts_on"]) == ("positive", "live") and route["start_mm"] == pytest.approx(
        [0, 50, 0], abs=0.3
    )
    (stretch,) = route["stretches"]
    assert (stretch["medium"], stretch["length_mm"]) == ("gas", pytest.approx(50, abs=0.05))


def test_a_rod_on_a_plane_holds_little_more_under_a_negative_impulse():
    """Its earthed fitting lies in too weak a field to start a streamer by itself. Catalogues give about 1.1."""
    rod = {"insulator": {"height_mm": 400, "diameter_mm": 26}, "source": {"waveform": "impulse"}}
    positive, negative = (fieldsim.run(rod, {"source.polarity": each}).flashover for each in ("positive", "negative"))
    assert 1.0 < negative.kv_peak / positive.kv_peak < 1.2


def test_a_coat_on_the_live_point_adds_at_most_its_puncture(run):
    gap = [Body("live", (0, 5), (150, 400), 5), Body("ground", (0, 400), (-20, 0), 10)]
    bare, coated = run(gap), run([*gap, Body("epoxy", (0, 5.3), (149.7, 400.3), 5.3)])
    assert bare.flashover.kv_rms < coated.flashover.kv_rms < bare.flashover.kv_rms + 1.01 * 20 * math.sqrt(0.3)


def test_a_coat_on_a_fitting_does_not_stop_a_wet_flashover(run):
    bodies = post(("porcelain", (0, 100)))
    bare, coated = run(bodies, WET), run([*bodies, Body("epoxy", (0, 30.1), (99.9, 110.1), 4.1)], WET)
    assert coated.flashover.kv_rms < bare.flashover.kv_rms + 1.01 * 20 * math.sqrt(0.1)


def test_the_arcing_path_goes_round_a_thin_sheet(run):
    rods = [Body("live", (0, 2), (100, 300), 2), Body("ground", (0, 2), (-200, 0), 2)]
    found = run([*rods, Body("ptfe", (0, 50), (50, 50.05))])
    assert found.distances.arcing_mm == pytest.approx(2 * (math.hypot(50, 52) - 2), rel=0.003)


def test_a_housing_that_has_come_off_its_core_is_no_stronger(run):
    housing = [Body("silicone", (9.1, 13), (0, 100)), Body("silicone", (12, 50), (45, 52), 1)]
    loose, bonded = (run([*CAPS, Body("epoxy", (0, core), (0, 100)), *housing]) for core in (9, 9.1))
    assert loose.distances.creepage_mm == pytest.approx(100) and loose.flashover.kv_rms < 1.01 * bonded.flashover.kv_rms


def test_the_low_end_allows_for_a_gliding_spark_that_does_not_yet_govern():
    """The insert backs the surface. A spark that glides over one tiny facet must not stand for that."""
    post = {"height_mm": 170, "diameter_mm": 35, "ground": {"insert_depth_mm": 125, "insert_diameter_mm": 12}}
    found = fieldsim.run({"insulator": post | {"material": "porcelain"}, "source": {"waveform": "impulse"}}, AIR)
    assert found.flashover.mechanism == "streamer crossing"
    assert found.flashover.low_kv_peak < 0.9 * found.flashover.kv_peak


def test_a_low_ring_in_a_weak_field_does_not_hide_a_plane(run):
    gap = [Body("live", (0, 3.3), (244, 1460), 3.3), Body("ground", (0, 1460), (-122, 0), 61)]
    ringed = run([*gap, Body("ground", (99.9, 100.9), (-1, 29.6), 0.5)])
    assert ringed.flashover.kv_rms == pytest.approx(run(gap).flashover.kv_rms, rel=0.01)
