import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import fieldsim
from fieldsim import InputError
from fieldsim.case.arrangement import arrangement_of
from fieldsim.validation.exact import sphere_sphere
from geometries.files.geometry_file import read_file
from geometries.imported.cad import inventory_of

POST = Path(__file__).parent.parent / "validation/reference/ribbed-post.step"
ROLES = {"HV": "live", "Base": "ground", "Body": "epoxy"}
THREE = {"solid 1": "live", "solid 2": "ground", "solid 3": "epoxy"}


def possible(solved):
    return {name: kv for name, kv in solved.criteria.voltages().items() if kv}


def case(file, parts=ROLES, **keys):
    return {"geometry": {"file": str(file), "parts": parts} | keys, "mesh": {"accuracy": "coarse"}}


def spacer_section(occ, radius=15.0, sign=1):
    """Half the section of a spacer between two discs, about y."""
    for y in (20, -10):
        disc = occ.addRectangle(0 if sign > 0 else -55, y, 0, 55, 10)
        occ.fuse([(2, disc)], [(2, occ.addDisk(sign * 55, y + 5, 0, 5, 5))])
    occ.addRectangle(0 if sign > 0 else -radius, 0, 0, radius, 20)


FLAT = {"face 1": "live", "face 2": "ground", "face 3": "epoxy"}


def test_two_spheres_in_metres_under_a_header_that_says_mm(cad):
    file = cad("a.step", lambda occ: [occ.addSphere(0.3 + x * 0.6, 0.2 + x * 0.8, -0.1, 0.01) for x in (0, 0.03)])
    spheres = case(file, {"solid 1": "live", "solid 2": "ground"})
    with pytest.raises(
        InputError, match=r"a\.step is 0\.04\d* mm across by its header's unit, mm\. Give the geometry.unit"
    ):
        fieldsim.load_case(spheres)
    result, exact = fieldsim.run(spheres, {"geometry.unit": "m"}), sphere_sphere()
    assert result.distances.arcing_mm == pytest.approx(10, rel=2e-3) and result.distances.creepage_mm is None
    assert result.simulation.field.admittance() == pytest.approx(exact.admittance, rel=0.01)
    assert result.peaks["air"].kv_cm == pytest.approx(10 * exact.field_x(np.array([-5.0]))[0], rel=0.03)
    on_the_live_sphere = np.subtract(result.peaks["air"].at_mm, (300, 200, -100)) / 10
    assert on_the_live_sphere @ (0.6, 0.8, 0) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("name", "sign"), [("a.step", 1), ("a.brep", -1)])
def test_a_flat_drawing_turned_about_y_is_the_built_in_insulator(cad, name, sign):
    file = cad(name, lambda occ: spacer_section(occ, sign=sign))
    wet = {"pollution.conductance_s": 1e-6, "mesh.accuracy": "normal"}
    drawn = fieldsim.run(case(file, FLAT, axis="y", unit="mm"), wet, check_mesh=True)
    disc = {"diameter_mm": 120, "thickness_mm": 10}
    built_in = fieldsim.run({"insulator": {"height_mm": 20, "diameter_mm": 30, "live": disc, "ground": disc}}, wet)
    assert vars(drawn.terminal) == pytest.approx(vars(built_in.terminal), rel=3e-3, abs=0)
    assert vars(drawn.distances) == pytest.approx(vars(built_in.distances), rel=1e-3)
    assert possible(drawn) == pytest.approx(possible(built_in), rel=0.01)
    assert drawn.peaks["air"].at_mm[:2] == pytest.approx(
        np.array(built_in.peaks["air"].at_mm)[[0, 2]] * (sign, 1), abs=0.7
    )
    assert abs(drawn.mesh_check.change_percent["streamer_inception_kv_rms"]) < 0.5


@pytest.mark.parametrize("slip", [0.004, -0.004])
def test_solids_that_overlap_or_miss_by_microns(cad, slip):
    def draw(occ):
        occ.addBox(-12, -12, 10 + slip, 24, 24, 3), occ.addBox(-12, -12, -3, 24, 24, 3 - slip)
        occ.addCylinder(0, 0, 0, 0, 0, 10, 4)

    found = fieldsim.run(case(cad("a.step", draw), THREE))
    assert vars(found.distances) == pytest.approx(
        {"arcing_mm": 10, "creepage_mm": 10, "form_factor": 10 / (8 * math.pi)}, rel=5e-3
    )
    assert found.peaks["solid 3"].kv_cm == pytest.approx(1, rel=0.03) and found.peaks["air"].edge


def test_a_floating_ring_a_buried_insert_and_a_foil(cad):
    def draw(occ):
        occ.addCylinder(0, 0, 14, 0, 0, 12, 2)  # the body is not cut away for it
        occ.addCylinder(0, 0, 0, 0, 0, 20, 6)
        occ.addCylinder(0, 0, 8, 0, 0, 2, 7)
        occ.addSphere(40, 0, 0, 1)
        occ.addDisk(0, 0, 0, 9, 9)

    parts = {"solid 1": "live", "solid 2": "epoxy", "solid 3": "floating", "solid 4": "ignore", "face 1": "ground"}
    found = fieldsim.run(case(cad("a.brep", draw), parts, unit="mm"))
    assert found.distances.creepage_mm == pytest.approx(4 + 10 + 8, rel=5e-3)
    assert found.distances.form_factor == pytest.approx((math.log(3) + 18 / 6) / (2 * math.pi), rel=0.01)
    assert found.distances.arcing_mm == pytest.approx(math.hypot(4, 0) + 10 + 8, rel=0.01)
    ring = found.field_at([[7.001, 0, 9], [0, -7.001, 9], [40, 0, 0]]).potential_kv.real
    assert 0.1 < ring[0] < 0.5 and ring[1] == pytest.approx(ring[0], abs=2e-3) and np.isfinite(ring[2])


def test_parts_have_the_files_names_and_sizes():
    parts = inventory_of(read_file(POST)).parts
    assert [part.label for part in parts] == ["HV", "Base", "Body"]
    assert np.ptp(parts[2].points, axis=0) == pytest.approx([84, 84, 130], rel=0.01)
    for names in (("HV", "Base", "Body"), [part.path for part in parts]):
        fieldsim.load_case(case(POST, dict(zip(names, ROLES.values(), strict=True))))
    fieldsim.load_case(case(POST, {"post": "ground", "HV": "live", "Body": "epoxy"}))


def test_a_file_in_metres_is_converted(tmp_path):
    text = POST.read_text()
    (tmp_path / "m.step").write_text(text.replace("SI_UNIT(.MILLI.,.METRE.)", "SI_UNIT($,.METRE.)"))
    large, taken_back = (fieldsim.load_case(case(tmp_path / "m.step", unit=unit)) for unit in (None, "mm"))
    assert [arrangement_of(each).surface_length("Body") for each in (large, taken_back)] == pytest.approx(
        [130_000, 130]
    )


@pytest.mark.parametrize(
    ("parts", "keys", "message"),
    [
        ({"HV": "live", "Base": "ground"}, {}, "gives no role to 'Body' of ribbed-post.step"),
        ({"hv": "live", "Base": "ground", "Body": "epoxy"}, {}, "has no part 'hv'. Did you mean 'HV'?"),
        (ROLES | {"Body": "floating"}, {}, "the conductors 'HV' and 'Body' touch at"),
        (ROLES | {"Base": "live"}, {}, "no earthed conductor"),
        (ROLES, {"axis": "z"}, "is in 3D"),
        (ROLES, {"file": "nowhere.step"}, "nowhere.step: no such file"),
        (ROLES, {"file": "post.stl"}, "not a known kind"),
    ],
)
def test_refusals_before_any_meshing(parts, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fieldsim.load_case({"geometry": {"file": str(POST), "parts": parts} | keys})


def test_a_brep_needs_its_unit_and_a_flat_drawing_its_axis(cad):
    file = cad("a.brep", spacer_section)
    with pytest.raises(InputError, match=r"geometry\.unit is missing"):
        fieldsim.load_case(case(file, FLAT, axis="y"))
    with pytest.raises(InputError, match="is flat"):
        fieldsim.load_case(case(file, FLAT, unit="mm"))


def test_damaged_files(cad, tmp_path):
    for file in (Path(shutil.copy(POST, tmp_path)), cad("a.brep", spacer_section)):
        file.chmod(0o644)
        whole = file.read_bytes()
        for content in (whole[: len(whole) // 2], whole[:-200], whole[:400] + whole[-100:], b"\0" * 99):
            file.write_bytes(content)
            with pytest.raises(InputError, match=rf"{file.name}\W+(is (damaged|truncated|not a)|has no solids)"):
                fieldsim.load_case(case(file, unit="mm"))


def test_sweeps_and_models_find_the_file_and_notice_when_it_changes(cad, command, tmp_path):
    (tmp_path / "parts").mkdir()
    cad("parts/a.step", spacer_section)
    text = '[geometry]\nfile = "a.step"\naxis = "y"\n[geometry.parts]\n' + "".join(
        f'"{k}" = "{v}"\n' for k, v in FLAT.items()
    )
    Path("parts/a.toml").write_text(text + '[mesh]\naccuracy = "coarse"\n')
    sweep = ("sweep parts/a.toml --no-report --jobs 1 --out s --vary", "geometry.parts.face 3.permittivity=2,5")
    assert command(*sweep)[0] == 0
    assert np.diff(pd.read_csv("s/results.csv").capacitance_pf) == pytest.approx(
        3 * 8.854e-3 * math.pi * 225 / 20, rel=0.01
    )
    rows = "".join(f"{p},{0.3 * p:.1f}\n" for p in range(60, 110, 5))
    Path("lab.csv").write_text(f"air.pressure_kpa,kv\n{rows}")
    assert command("train lab.csv --target kv --base parts/a.toml --jobs 1 --no-report --out m.json")[0] == 0
    assert json.loads(command("run parts/a.toml --model m.json --no-report --json")[1])["voltage"]["basis"] == "model"
    stored = json.loads(Path("results/a/result.json").read_text())["case"]
    assert fieldsim.load_case(stored).resolved() == stored

    cad("parts/a.step", lambda occ: spacer_section(occ, radius=16))
    for line in (sweep, ("predict m.json lab.csv --jobs 1",)):
        status, _, log = command(*line)
        assert status == 2 and re.search("other cases|a.step has changed", log)
    assert json.loads(command("run parts/a.toml --model m.json --no-report --json")[1])["voltage"]["basis"] == "physics"


def test_the_bodies_of_one_product_keep_their_names(cad):
    file = cad("a.step", lambda occ: [occ.addCylinder(0, 0, z, 0, 0, 5, 9) for z in (0, 5, 10)])
    names = iter([r"\X2\63A55730\X0\ / PE", "St\\X\\FCtzer ''A''", "HV"])
    text = re.sub(r"(?<=MANIFOLD_SOLID_BREP\(')", lambda _: next(names), file.read_text())
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    bottoms = {part.label: part.points[:, 2].min() for part in inventory_of(read_file(file)).parts}
    assert bottoms == pytest.approx({"接地 / PE": 0, "Stützer 'A'": 5, "HV": 10})


def ring_on_a_post(occ, turned=False, scale=1.0):
    occ.fuse([(3, occ.addCylinder(0, 0, 40, 0, 0, 6, 17))], [(3, occ.addTorus(0, 0, 43, 17, 3))])
    occ.fuse([(3, occ.addCylinder(0, 0, -6, 0, 0, 6, 17))], [(3, occ.addTorus(0, 0, -3, 17, 3))])
    occ.addCone(0, 0, 0, 0, 0, 40, 14, 10), occ.addTorus(0, 0, 38, 36, 4)
    if turned:
        occ.rotate(occ.getEntities(3), 0, 0, 0, 0, 0.6, 0.8, 2), occ.translate(occ.getEntities(3), 5000, -9000, 300)
    if scale != 1:
        occ.dilate(occ.getEntities(3), 0, 0, 0, scale, scale, scale)  # which turns every face into a spline


@pytest.mark.parametrize(("unit", "options"), [("mm", {"turned": True}), ("in", {"scale": 1 / 25.4})])
def test_solids_of_revolution_are_solved_in_their_section(cad, unit, options):
    file = cad("a.step", lambda occ: ring_on_a_post(occ, **options))
    drawn = fieldsim.run(case(file, THREE | {"solid 4": "live"}, unit=unit))
    disc, ring = {"diameter_mm": 40, "thickness_mm": 6}, {"ring_diameter_mm": 80, "ring_tube_mm": 8, "ring_depth_mm": 2}
    built_in = fieldsim.run({"insulator": {"profile_mm": [[14, 0], [10, 40]], "live": disc | ring, "ground": disc}})
    assert drawn.simulation.specimen.mesh.dimension == 2
    assert drawn.terminal.capacitance_pf == pytest.approx(built_in.terminal.capacitance_pf, rel=2e-3)
    assert vars(drawn.distances) == pytest.approx(vars(built_in.distances), rel=1e-3)
    assert drawn.peaks["air"].kv_cm == pytest.approx(built_in.peaks["air"].kv_cm, rel=0.01)
    place = np.array(drawn.peaks["air"].at_mm)
    if options.get("turned"):
        place = Rotation.from_rotvec([0, -1.2, -1.6]).apply(place - (5000, -9000, 300))
    assert (math.hypot(*place[:2]), 0, place[2]) == pytest.approx(built_in.peaks["air"].at_mm, abs=0.7)


@pytest.mark.parametrize(
    "extra",
    [
        lambda occ: occ.addSphere(0.1, 0, 60, 5),
        lambda occ: occ.addBox(-5, -5, 60, 10, 10, 10),
        lambda occ: occ.addTorus(0, 0, 60, 20, 2, angle=6),
        lambda occ: occ.cut([(3, occ.addCylinder(0, 0, 60, 0, 0, 5, 20))], [(3, occ.addSphere(10, 0, 65, 0.3))]),
    ],
)
def test_a_part_that_is_not_round_keeps_the_model_in_space_unless_it_is_ignored(cad, extra):
    file = cad("a.step", lambda occ: (ring_on_a_post(occ), extra(occ)))
    for role, axisymmetric in (("live", False), ("ignore", True)):
        loaded = fieldsim.load_case(case(file, THREE | {"solid 4": "live", "solid 5": role}))
        assert next(arrangement_of(loaded).scenes()).axisymmetric == axisymmetric


def test_a_square_rim_gives_the_same_in_space_and_in_its_section(cad, monkeypatch):
    def draw(occ):
        occ.addCylinder(0, 0, 6, 0, 0, 2, 3), occ.addCylinder(0, 0, -2, 0, 0, 2, 6)

    discs = case(cad("a.step", draw), {"solid 1": "live", "solid 2": "ground"})
    section = fieldsim.run(discs, {"mesh.accuracy": "fine"}).simulation
    monkeypatch.setattr("geometries.imported.cad.common_axis", lambda *_: None)
    space = fieldsim.run(discs, {"mesh.accuracy": "normal"}).simulation
    assert space.specimen.mesh.dimension == 3 and space.peaks["air"].edge
    errors = [
        space.peaks["air"].kv_cm / section.peaks["air"].kv_cm,
        space.inception.kv_peak / section.inception.kv_peak,
    ]
    # At a sharp edge the section is no more exact than the solid, so both estimates count.
    estimate = np.hypot(space.estimated_error_percent, section.estimated_error_percent)
    assert 100 * np.abs(np.subtract(errors, 1)).max() < estimate < 3


def test_a_thin_wire_in_a_tube(cad):
    def draw(occ):
        occ.addCylinder(0, 0, -150, 0, 0, 300, 0.4)
        occ.cut([(3, occ.addCylinder(0, 0, -100, 0, 0, 200, 22))], [(3, occ.addCylinder(0, 0, -100, 0, 0, 200, 20))])

    coaxial = case(cad("a.step", draw), {"solid 1": "live", "solid 2": "ground"})
    field = fieldsim.run(coaxial).field_at([[0, r, 0] for r in (0.401, 1, 10)]).field_kv_cm.real[:, 1]
    assert field == pytest.approx(10 / np.log(20 / 0.4) / np.array([0.401, 1, 10]), rel=0.02)


def test_one_property_of_a_part_is_set_and_the_others_stay(cad):
    file = cad("post.step", lambda occ: [occ.addCylinder(0, 0, z, 0, 0, 10, 5) for z in (0, 10, 20)])
    parts = {"solid 1": "live", "solid 2": "porcelain", "solid 3": "ground"}
    first = fieldsim.load_case(case(file, parts), {"geometry.parts.solid 2.permittivity": 7})
    second = fieldsim.load_case(first, {"geometry.parts.solid 2.wettability_class": 3.0})
    assert vars(second.materials["solid 2"]) == {
        "permittivity": 7,
        "strength_kv_mm": 28,
        "wettability_class": 3,
        "polymer": False,
    }
    assert fieldsim.load_case(second.resolved()).materials == second.materials
    with pytest.raises(InputError, match=r"strength_kv_mm is a property of a solid, but 'solid 1' is 'live'"):
        fieldsim.load_case(first, {"geometry.parts.solid 1.strength_kv_mm": 7})
