"""Each gap of an assembly has its own sites, drops, creepage and current, and a cut end hides only itself."""

import math

import pytest

import fieldsim
from fieldsim import InputError

SECOND_PHASE = {"role": "live", "phase_deg": 120}


def run(file, *roles, **changes):
    parts = {f"solid {number}": role for number, role in enumerate(roles, 1)}
    given = {"geometry": {"file": str(file), "parts": parts}, "mesh": {"accuracy": "coarse"}}
    return fieldsim.run(given, {key.replace("__", "."): value for key, value in changes.items()})


def posts(*lengths):
    """Draws a stack of posts, with a rounded plate at each end and between them. The plates come first."""

    def draw(occ):
        levels = [sum(lengths[:count]) + 20 * count for count in range(len(lengths) + 1)]
        for level in levels:
            plate = occ.addCylinder(0, 0, level - 20, 0, 0, 20, 45)
            edges = occ.getEntitiesInBoundingBox(-46, -46, level - 21, 46, 46, level + 1, 1)
            occ.fillet([plate], [tag for _, tag in edges if occ.getMass(1, tag) > 99], [5])
        for level, length in zip(levels, lengths, strict=False):
            occ.addCylinder(0, 0, level, 0, 0, length, 30)

    return draw


def gap_of(result, *numbers):
    return next(gap for gap in result.gaps if set(gap.conductors) == {f"solid {each}" for each in numbers})


def test_a_site_that_faces_a_narrow_gap_does_not_weaken_the_wide_one_behind_it(cad):
    file = cad("a.step", lambda occ: [occ.addSphere(x, 0, 0, 20) for x in (-55, 0, 80)])
    both, alone = (run(file, first, "live", SECOND_PHASE) for first in ({"phase_deg": 240}, "ignore"))
    assert gap_of(both, 1, 2).flashover.kv_peak == both.flashover.kv_peak < 0.7 * alone.flashover.kv_peak
    assert gap_of(both, 2, 3).flashover.kv_peak == pytest.approx(alone.flashover.kv_peak, rel=0.1)


@pytest.mark.parametrize("amplitude", [0.46, 0.479, 0.5])
def test_a_check_is_no_better_than_its_weakest_gap(cad, amplitude):
    roles = "ground", {"amplitude": amplitude}, "live", "epoxy", "epoxy"
    result = run(cad("a.step", posts(100, 100)), *roles, rating__highest_kv=24)
    assert result.checks[result.gaps[0].governing].margin == pytest.approx(result.gaps[0].margin, rel=1e-3)


def test_a_drop_may_stand_on_any_post(cad):
    file, drop = cad("a.step", posts(100, 500)), {"droplets__layout": "anywhere", "droplets__volume_ul": 50}
    roles = [("live", "ground", SECOND_PHASE | {"amplitude": each}, "epoxy", "epoxy") for each in (0.5, 1.5)]
    on_the_short, on_the_long = (run(file, *each, **drop) for each in roles)
    assert on_the_short.criteria.drop_mm[2] < 100 < on_the_long.criteria.drop_mm[2]
    dry, *wet = (gap_of(each, 1, 2).flashover.kv_peak for each in (run(file, *roles[0]), on_the_short, on_the_long))
    assert wet[1] == pytest.approx(wet[0], rel=0.05) and wet[0] < 0.9 * dry


def test_a_spacer_between_phases_carries_more_current_and_needs_more_creepage(cad):
    file, layer = cad("a.step", posts(200)), {"pollution__esdd_mg_cm2": 0.1, "pollution__state": "wet"}
    to_earth, spacer = (
        run(file, "live", end, "epoxy", rating__highest_kv=24, **layer) for end in ("ground", SECOND_PHASE)
    )
    assert spacer.applied.leakage_ma == pytest.approx(math.sqrt(3) * to_earth.applied.leakage_ma, rel=0.01)
    needed, creepage = to_earth.checks["creepage"].required, spacer.checks["creepage"]
    assert (creepage.required, creepage.available) == pytest.approx((math.sqrt(3) * needed, 200), rel=1e-3)


def test_conductors_that_are_listed_as_one_say_so(cad):
    file = cad("a.step", lambda occ: [occ.addSphere(0, 0, 50 * level, 10) for level in range(12)])
    (gap,) = run(file, *["live", "ground"] * 6).gaps
    assert all(name.endswith(" and 5 more") for name in gap.conductors)


def tube_in_a_ring(occ):
    occ.cut([(3, occ.addCylinder(0, 0, -200, 0, 0, 400, 20))], [(3, occ.addCylinder(0, 0, -200, 0, 0, 400, 17))])
    occ.addTorus(0, 0, 0, 90, 30)


@pytest.mark.parametrize("end", [(0, 0, 200), (18.5, 0, 200), (0, 20, 197)])
def test_the_cut_ends_of_a_tube_hide_nothing_of_its_middle(cad, end):
    x, y, z = end
    result = run(cad("a.step", tube_in_a_ring), "live", "ground", geometry__cut_ends_mm=[[x, y, z], [x, y, -z]])
    assert result.peaks["air"].at_mm == pytest.approx((20, 0, 0), abs=8)


@pytest.mark.parametrize(
    ("draw", "place"),
    [
        (tube_in_a_ring, (20, 0, 0)),
        (tube_in_a_ring, (0, 0, 180)),
        (tube_in_a_ring, (60, 0, 0)),
        (posts(50), (0, 0, -20)),
    ],
)
def test_a_side_or_a_fitting_is_no_cut_end(cad, draw, place):
    roles = ["live", "ground", "epoxy"][: 2 if draw is tube_in_a_ring else 3]
    with pytest.raises(InputError, match=r"cut_ends_mm: no conductor ends at"):
        run(cad("a.step", draw), *roles, geometry__cut_ends_mm=[place])


@pytest.mark.parametrize(
    ("first", "second", "across"),
    [({}, {"role": "live", "phase_deg": 120}, 3**0.5), ({"amplitude": 10}, {}, 10), ({"amplitude": 0.5}, {}, 0.5)],
)
def test_paschens_minimum_holds_across_the_gap_and_not_at_the_source(first, second, across):
    """This layer is so heavy that it dries a band at any voltage."""
    parts = {
        "Block": {"material": "epoxy", "rectangle_mm": [-30, 0, 30, 16]},
        "A": {"role": "live", "circle_mm": [-9, 15, 4], **first},
        "B": {"role": "ground", "circle_mm": [9, 15, 4], **second},
    }
    case = {"geometry": {"depth_mm": 200, "parts": parts}, "pollution": {"conductance_s": 1e-3}}
    result = fieldsim.run(case, {"mesh.accuracy": "coarse"})
    assert across * result.corona.kv_peak == pytest.approx(0.327)
    assert across * result.criteria.kv_peak["dry_band_onset"] == pytest.approx(0.327)
