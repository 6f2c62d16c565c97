"""Against hand calculation. Electrodes lie 0.05 mm deep, so a plate touches 0.688 mm behind its foremost point."""

import math
from pathlib import Path

import numpy as np
import pytest

import fieldsim
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.case.arrangement import arrangement_of
from geometries.slab.ribs import Rib, detours

PLATE, ROD = 1 - math.sqrt(1 - 0.95**2), 3 - math.sqrt(9 - 2.95**2)
FREE = {"slab.material": "none", "electrodes.live.shape": "sphere", "electrodes.ground.shape": "rod"}
WALLS = {"surroundings.kind": "earthed", "surroundings.half_width_mm": 45}


def surveyed(changes, case="clean"):
    return GeometryAnalysis(arrangement_of(fieldsim.load_case(case, changes | {"mesh.accuracy": "coarse"})).build())


@pytest.mark.parametrize(
    ("changes", "arcing", "creepage", "form_factor"),
    [
        ({"slab.width_mm": 40}, 30, 30 + 2 * PLATE, (30 + 2 * PLATE) / 40),
        ({"electrodes.live.shape": "rod", "droplets.count": 3}, 30, 30 + ROD + PLATE, ...),
        ({"droplets.positions_mm": [[0, 7]], "electrodes.gap_mm": 5}, 5, 5 + 2 * PLATE, ...),
        ({"slab.length_mm": 80, "slab.width_mm": 70} | WALLS, 15, 30 + 2 * PLATE, ...),
        # From the rounded top edge of each plate, whose centre is 3.95 mm high, to the rib's corner.
        ({"slab.ribs": [{"height_mm": 9}]}, 2 * (math.hypot(14.5, 5.05) - 1) + 3, 48 + 2 * PLATE, ...),
        ({"slab.ribs": [{"height_mm": -2, "width_mm": 0.1}]}, 30, 34 + 2 * PLATE, ...),
        # Sideways from the plate's edge, and down the slab's side.
        ({"slab.back_plane": True}, math.hypot(21, 0.95) - 1 + 5, 20 + PLATE + 5, ...),
        (FREE, 30, None, None),
        (FREE | {"electrodes.ground.shape": "sphere"} | WALLS, 10, None, None),
    ],
)
def test_slabs_air_gaps_and_enclosures(changes, arcing, creepage, form_factor):
    found = surveyed(changes).distances
    for value, by_hand in zip(vars(found).values(), (arcing, creepage, form_factor), strict=True):
        assert by_hand is ... or value == (by_hand and pytest.approx(by_hand, rel=4e-3))


def test_a_cone_and_a_shed_that_hangs_down():
    cone = surveyed({"insulator.profile_mm": [[30, 0], [10, 40]]}, {"insulator": {}}).distances
    slant = math.hypot(20, 40)
    assert (cone.creepage_mm, cone.form_factor) == pytest.approx(
        (slant, slant / 20 * math.log(3) / (2 * math.pi)), rel=1e-3
    )
    profile = [[10, 0], [10, 50], [40, 30], [42, 33], [10, 60], [10, 100]]
    discs = {"diameter_mm": 30, "thickness_mm": 4}
    hung = surveyed({"insulator.profile_mm": profile}, {"insulator": {"live": discs, "ground": discs}}).distances
    assert hung.creepage_mm == pytest.approx(np.linalg.norm(np.diff(profile, axis=0), axis=1).sum(), rel=1e-6)
    by_hand = math.dist((13, 102), (42, 33)) + math.dist((42, 33), (40, 30)) + math.dist((40, 30), (13, -2)) - 4
    assert hung.arcing_mm == pytest.approx(by_hand, rel=3e-3)


def test_the_path_keeps_its_height_over_ribs_and_sheds():
    for geometry in (
        surveyed({"slab.ribs": [{"centre_mm": -5}, {"centre_mm": 5, "height_mm": -2}]}),
        surveyed({}, "ribbed-post"),
    ):
        heights = geometry.solids.heights(geometry.path.at(np.linspace(0, geometry.path.length, 3000)))
        # Only where it cuts across a concave corner is it higher.
        assert np.quantile(heights, [0, 0.995]) == pytest.approx(0.25, rel=0.02) and heights.max() < 0.3
        assert geometry.path.length == pytest.approx(geometry.creepage.length, rel=0.05)


@pytest.mark.parametrize(("name", "most"), [("box-2mm", 5.7), ("box-8mm", 17.9)])
def test_a_plate_near_an_earthed_wall_holds_no_more_than_the_air_between(name, most):
    result = fieldsim.run(Path(__file__).parent.parent / "simulation" / f"{name}.toml")
    assert result.voltage.kv_rms < most and result.criteria.flashover_kv_rms < most
    assert result.voltage.margin < 1 and result.voltage.basis == "physics"


def test_a_rods_lead_counts_where_it_is_nearest_to_the_wall(simulate):
    rods = FREE | {"electrodes.live.shape": "rod", "electrodes.live.radius_mm": 10}
    found = simulate(rods | WALLS | {"surroundings.half_width_mm": 53})
    assert found.distances.arcing_mm == pytest.approx(3) and found.criteria.flashover_kv_rms < 8


@pytest.mark.parametrize("droplets", [[], [[9, 20]]], ids=["half", "whole"])
def test_of_the_paths_over_a_long_rib_the_middle_one_is_taken(droplets):
    geometry = surveyed({"slab.ribs": [{"height_mm": 7}], "droplets.positions_mm": droplets})
    assert max(np.abs(path.points[:, 1]).max() for path in (geometry.arcing, geometry.creepage)) < 3


def test_a_dry_hop_goes_over_every_rib_or_round_their_ends():
    ribs = [Rib(centre_mm=-4, width_mm=2, height_mm=5), Rib(width_mm=1, height_mm=2), Rib(centre_mm=4, height_mm=4)]
    # Two flat spots, and a plate that is taller than the ribs.
    places = np.array([(-8, 0, 0, 1), (8.5, 0, 0, 1), (-12, 0, 20, 30)])
    over = math.hypot(3, 5) + 2 + math.hypot(8.5, 1) + math.hypot(3, 4)
    assert detours(ribs, places, 50)[1] == pytest.approx([over - 16.5, 0, 5 - 3])
    assert detours(ribs, places, 3)[0, 1] == pytest.approx(math.hypot(16.5, 4) - 16.5)
