import math
import re

import numpy as np
import pytest

import fieldsim
from fieldsim import InputError

CYLINDER = [[10, 0], [10, 50]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"profile_mm": [[10, 0], [30, 30], [30, 10], [10, 20], [10, 50]]},
            "profile_mm crosses or touches itself near",
        ),
        ({"profile_mm": [[10, 0], [10, 20], [30, 20], [20, 20], [10, 50]]}, "crosses or touches itself"),
        ({"profile_mm": [[10, 0], [10, 50], [20, 50], [10, 0]]}, "do not close the outline"),
        ({"profile_mm": [[10, 0], [-5, 20], [10, 50]]}, "has the point [-5.0, 20.0]"),
        ({"profile_mm": [[10, 0], [10]]}, "Write each position as [r, z]"),
        ({"profile_mm": [[10, 0], [12, -3], [14, 5], [10, 50]]}, "runs into insulator.ground"),
        ({"profile_mm": CYLINDER, "height_mm": 50}, "profile_mm cannot be combined with height_mm"),
        ({"sheds": {"count": 4, "diameter_mm": 50}}, "sheds.diameter_mm = 50 does not stand out"),
        ({"sheds": {"count": 40, "thickness_mm": 4}}, "Use fewer, thinner or flatter sheds"),
        ({"sheds": {"cuont": 4}}, "Did you mean insulator.sheds.count?"),
        ({"live": {"insert_depth_mm": 70}, "ground": {"insert_depth_mm": 60}}, "make the conductors touch"),
        ({"live": {"insert_diameter_mm": 50, "diameter_mm": 90}}, "insert_diameter_mm = 50 breaks through"),
        ({"ground": {"diameter_mm": 10, "thickness_mm": 10}}, "ground.diameter_mm = 10 leaves no room"),
        ({"live": {"ring_diameter_mm": 55}}, "does not clear the body"),
        ({"live": {"ring_tube_mm": 5}}, "no ring_diameter_mm"),
        ({"material": "none"}, "insulator.material = 'none' is not allowed"),
    ],
)
def test_sizes_that_do_not_fit_are_refused(no_meshing, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fieldsim.load_case({"insulator": keys})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pollution.dry_bands": [{}]}, "cannot have pollution.dry_bands"),
        ({"electrodes.gap_mm": 20}, "[insulator] cannot be combined with [electrodes]"),
        ({"surroundings.kind": "earthed", "surroundings.half_width_mm": 100}, "Use at least 121"),
    ],
)
def test_what_an_insulator_cannot_have(no_meshing, changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fieldsim.load_case("ribbed-post", changes)


def test_one_size_does_not_silently_replace_a_profile():
    with pytest.raises(InputError, match="profile_mm cannot be combined with height_mm"):
        fieldsim.load_case("spacer", {"insulator.height_mm": 30})
    assert fieldsim.load_case("ribbed-post", {"insulator.profile_mm": [[31, 0], [31, 200]]}).insulator.sheds.count == 0


def test_a_profile_may_hang_start_on_the_axis_or_lie_anywhere(simulate):
    fittings = {"live": {"insert_depth_mm": 15}, "ground": {"diameter_mm": 60}}
    plain, *others = (
        simulate(case={"insulator": fittings | {"profile_mm": profile}})
        for profile in (CYLINDER, [[0, 7], [10, 7], [10, 7], [10, 57], [0, 57]], [[10, 100], [10, 50]])
    )
    assert [each.terminal for each in others] == [plain.terminal] * 2
    assert [each.peaks["insulator"].at_mm[2] for each in (plain, *others)] == pytest.approx([35, 42, 65], abs=0.05)


def test_sheds_have_their_sizes(simulate):
    sheds = {"count": 3, "diameter_mm": 100, "small_diameter_mm": 80, "thickness_mm": 4, "slope_deg": 0}
    solved = simulate(case={"insulator": {"sheds": sheds}})
    by_hand = 130 - 3 * 4 + 2 * (23 + 13 + 23) + 3 * math.pi * 2
    assert solved.distances.creepage_mm == pytest.approx(by_hand, rel=1e-3)
    assert np.abs(solved.profile.points_mm[:, 0]).max() == pytest.approx(50.25, abs=0.01)


def test_a_grading_ring_eases_the_fitting(simulate):
    rod = {"height_mm": 300, "diameter_mm": 20}
    bare, ringed = (simulate(case={"insulator": rod | {"live": live}}) for live in ({}, {"ring_diameter_mm": 140}))
    assert ringed.criteria.streamer_inception_kv_rms > 2 * bare.criteria.streamer_inception_kv_rms
    assert ringed.distances.arcing_mm < bare.distances.arcing_mm


def test_the_resolved_case_loads_as_the_same_problem():
    for name in ("ribbed-post", "spacer"):
        resolved = fieldsim.load_case(name).resolved()
        assert fieldsim.load_case(resolved).resolved() == resolved and "slab" not in resolved
