"""A spherical capacitor: live at r = 10 mm, epoxy to 15, air to 30, and earth there."""

import math
import re

import meshio
import numpy as np
import pytest
from scipy.constants import epsilon_0

import fieldsim
from fieldsim import InputError
from geometries.imported import msh

AIR = {10: None, 30: "Gas"}
WALLS = {10: "HV", 30: "Tank"}
ROLES = {"Gas": "air", "HV": "live", "Tank": "ground"}


def case(file, parts=ROLES, more=None, **keys):
    return {"geometry": {"file": str(file), "unit": "mm", "parts": parts} | keys, "mesh": {"accuracy": "coarse"}} | (
        more or {}
    )


def check(result, elastance=1 / 10 - 1 / 30, peak_at=10, rel=0.015):
    """The elastance is ∫ dr / (ε r²)."""
    assert result.terminal.capacitance_pf == pytest.approx(4e9 * math.pi * epsilon_0 / elastance, rel=rel / 3)
    assert max(peak.kv_cm for peak in result.peaks.values()) == pytest.approx(10 / elastance / peak_at**2, rel=rel)


@pytest.mark.parametrize(
    ("options", "unit"),
    [
        ({"MshFileVersion": 2.2}, "mm"),
        ({"MshFileVersion": 2.2, "Binary": 1, "order": 2, "scale": 0.1}, "cm"),
        ({"MshFileVersion": 4.1, "order": 2, "scale": 1 / 25.4}, "in"),
        ({"MshFileVersion": 4.1, "Binary": 1, "scale": 1e-3}, "m"),
    ],
)
def test_every_format_order_and_unit(shells, options, unit):
    result = fieldsim.run(case(shells(AIR, WALLS, flat=True, **options), unit=unit, axis="y"))
    check(result, rel=0.005)
    assert result.distances.arcing_mm == pytest.approx(20, rel=1e-3) and result.distances.creepage_mm is None
    assert result.field_at([0, 0, 15]).field_kv_cm.real == pytest.approx([0, 0, 150 / 15**2], abs=0.01)


@pytest.mark.parametrize("order", [1, 2])
def test_in_space_and_anywhere(shells, order):
    result = fieldsim.run(case(shells(AIR, WALLS, move=True, order=order)))
    check(result, rel=0.03)
    assert np.linalg.norm(np.subtract(result.peaks["Gas"].at_mm, (500, -70, 20))) == pytest.approx(10, rel=0.01)
    assert result.to_dict()["mesh"]["estimated_error_percent"] < 3


def test_meshed_metal_a_floating_shell_and_unnamed_outer_faces(shells):
    file = shells({10: "HV", 15: "Gas", 20: "Screen", 30: "More gas"}, flat=True)
    parts = {"HV": "live", "Gas": "air", "More gas": "air", "Screen": "floating"}
    result = fieldsim.run(case(file, parts, {"surroundings": {"kind": "earthed"}}, axis="y"))
    check(result, 1 / 10 - 1 / 15 + 1 / 20 - 1 / 30, rel=0.005)
    assert result.distances.arcing_mm == pytest.approx(15, rel=2e-3)
    assert result.field_at([0, 20, 0]).potential_kv == pytest.approx(1 / 3, rel=1e-3)


def test_groups_without_names_and_no_groups_at_all(shells):
    unnamed = shells({10: None, 30: ""}, {10: "", 30: ""}, flat=True)
    check(fieldsim.run(case(unnamed, {"region 1": "air", "face 1": "live", "face 2": "ground"}, axis="y")))
    bare = shells(AIR, flat=True, name="bare.msh")
    with pytest.raises(InputError, match=r"no role to 'boundary \d'"):
        fieldsim.load_case(case(bare, {"Gas": "air"}, axis="y"))
    parts = msh.read_mesh(
        fieldsim.load_case(
            case(bare, {"Gas": "air", "boundary 1": "live", "boundary 2": "ground"}, axis="y")
        ).geometry_file
    ).inventory.parts
    assert sorted(part.measure for part in parts[1:]) == pytest.approx([10 * math.pi, 30 * math.pi], rel=0.01)
    whole = shells({10: "", 30: ""}, flat=True, ungrouped=True, name="whole.msh")
    with pytest.raises(InputError, match=r"no role to 'surface \d', 'surface \d'"):
        fieldsim.load_case(case(whole, {}, axis="y"))


def test_a_buried_conductor_flashes_over_by_puncture(shells):
    file = shells({10: None, 15: "Coat", 30: "Gas"}, WALLS, flat=True)
    found = fieldsim.run(case(file, ROLES | {"Coat": "epoxy"}, axis="y"))
    assert found.distances.arcing_mm is None and found.criteria.streamer_crossing_kv_peak is None
    assert found.flashover.mechanism == "puncture" and found.route.starts_on == "solid"
    assert [(each.medium, round(each.length_mm, 1)) for each in found.route.stretches] == [("solid", 5), ("gas", 15)]


def test_a_part_without_gas_has_no_corona(shells, tmp_path):
    file = shells({10: None, 19: "Gas"}, {10: WALLS[10], 19: WALLS[30]}, flat=True)
    rated = case(file, ROLES | {"Gas": "epoxy"}, axis="y") | {"rating": {"service_kv": 10, "ac_withstand_kv": 30}}
    found = fieldsim.run(rated)
    assert found.corona is None and found.to_dict()["corona"] is None and found.voltage == found.flashover
    assert found.flashover.kv_rms == pytest.approx(20 * 9**0.5, rel=1e-3)
    # Between concentric spheres the drop over the first mm is (1/10 − 1/11) / (1/10 − 1/19) of the voltage.
    assert found.checks["solid_stress"].required == pytest.approx(10 * (1 / 10 - 1 / 11) / (1 / 10 - 1 / 19), rel=0.01)
    assert list(found.checks) == ["service", "solid_stress", "ac_withstand"] and found.verdict.outcome == "passes"
    found.save(tmp_path / "run")
    swept = fieldsim.sweep(rated, {"geometry.parts.Gas.strength_kv_mm": [10, 20]}, out=tmp_path / "sweep", jobs=1)
    assert swept.table.verdict_outcome.tolist() == ["fails", "passes"] and "events" in swept.figures()


@pytest.mark.parametrize(
    ("parts", "keys", "message"),
    [
        ({"Gas": "air", "Tank": "ground"}, {}, "gives no role to 'HV' of shells.msh"),
        ({"HV": "live", "Tank": "ground"}, {}, "gives no role to 'Gas'"),
        (ROLES | {"Tnak": "ground"}, {}, "has no part 'Tnak'. Did you mean 'Tank'?"),
        (ROLES | {"HV": "ground"}, {}, "has no live conductor"),
        (ROLES | {"Tank": "floating"}, {}, "has no earthed conductor"),
        (ROLES | {"HV": "epoxy"}, {}, "'HV' is a face of shells.msh"),
        (ROLES | {"HV": "lvie"}, {}, "geometry.parts.HV = 'lvie' is not a role"),
        (ROLES | {"Gas": {"permitivity": 3}}, {}, "geometry.parts.Gas.permitivity is not a setting"),
        (ROLES, {"unit": None}, "geometry.unit is missing, and shells.msh states none. It is 60 across"),
        (
            ROLES,
            {"axis": None},
            'a body of revolution, name its axis, as in geometry.axis = "y"',
        ),
        (ROLES, {"axis": "x"}, "lies on both sides of that axis"),
        (ROLES, {"axis": "z"}, "does not lie in the plane"),
        (ROLES, {"sha256": "0"}, "has changed since this case was stored"),
    ],
)
def test_refusals_before_any_solve(shells, parts, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fieldsim.load_case(case(shells(AIR, WALLS, flat=True), parts, **{"axis": "y"} | keys))


def test_conductors_that_touch_are_refused_on_loading(shells):
    file = shells({10: "HV", 15: "Screen", 30: "Gas"}, {30: "Tank"}, flat=True)
    with pytest.raises(InputError, match=r"conductors ('HV' and 'Screen'|'Screen' and 'HV') touch at"):
        fieldsim.load_case(case(file, ROLES | {"Screen": "floating"}, axis="y"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"RecombineAll": 1}, "has quadrilaterals, which are not supported"),
        ({"SaveAll": 1, "MshFileVersion": 2.2}, "Mesh.SaveAll"),
        ({"MshFileVersion": 3.0}, "Save it as MSH 4.1 or 2.2"),
    ],
)
def test_meshes_that_are_not_supported(shells, options, message):
    with pytest.raises(InputError, match=message):
        fieldsim.load_case(case(shells(AIR, WALLS, flat=True, **options), axis="y"))


@pytest.mark.parametrize(
    "options", [{"MshFileVersion": version, "Binary": binary} for version in (2.2, 4.1) for binary in (0, 1)]
)
def test_a_damaged_file_is_named_as_such(shells, options):
    file = shells(AIR, WALLS, flat=True, **options)
    whole = file.read_bytes()
    for content in (b"", b"hello", whole[: len(whole) // 2], whole[:600] + whole[1500:], whole[:-400] + whole[-14:]):
        file.write_bytes(content)
        with pytest.raises(InputError, match=r"shells\.msh is (damaged|truncated|not a MSH file)"):
            fieldsim.load_case(case(file, axis="y"))


def test_too_many_cells_are_refused_by_their_count(tmp_path):
    (tmp_path / "a.msh").write_text("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Elements\n5000000\n$EndElements\n")
    with pytest.raises(InputError, match="5,000,000 cells, past the limit of 600,000"):
        fieldsim.load_case(case(tmp_path / "a.msh"))


def test_nothing_in_or_beside_a_file_is_run(shells, tmp_path):
    file, script = shells(AIR, WALLS, flat=True), f'Printf("ran") > "{tmp_path.as_posix()}/ran.txt";\n'
    for name in ("shells.msh.opt", "part.geo", "script.step", "script.brep", "script.msh"):
        (tmp_path / name).write_text(script)
        if not name.endswith(".opt"):
            with pytest.raises(InputError, match=r"is a script|does not start like one"):
                fieldsim.load_case(case(tmp_path / name))
    fieldsim.run(case(file, axis="y"))
    assert not (tmp_path / "ran.txt").exists()


def test_bodies_that_share_no_nodes_are_refused(tmp_path):
    def square(x, steps):
        points = [(x + i / steps, j / steps, 0) for i in range(steps + 1) for j in range(steps + 1)]
        n = steps + 1
        corners = [i * n + j for i in range(steps) for j in range(steps)]
        return np.array(points), np.array([t for c in corners for t in ((c, c + n, c + 1), (c + n, c + n + 1, c + 1))])

    (a, first), (b, second) = square(0, 2), square(1, 3)
    cells = [
        ("triangle", first),
        ("triangle", second + len(a)),
        ("line", np.array([[0, 3]])),
        ("line", np.array([[2, 5]])),
    ]
    tags = [np.full(len(block), tag) for tag, (_, block) in enumerate(cells, 1)]
    mesh = meshio.Mesh(np.vstack([a, b]), cells, cell_data={"gmsh:physical": tags, "gmsh:geometrical": tags})
    meshio.gmsh.write(tmp_path / "a.msh", mesh, fmt_version="2.2")
    parts = {"region 1": "epoxy", "region 2": "air", "face 3": "ground", "face 4": "live"}
    with pytest.raises(InputError, match="without sharing their nodes"):
        fieldsim.load_case(case(tmp_path / "a.msh", parts, unit="cm", axis="y"))


def test_every_key_of_a_geometry_is_part_of_the_problem(shells, simulate):
    quarter = case(shells({10: None, 15: "Coat", 30: "Gas"}, WALLS, flat=True), ROLES | {"Coat": "air"}, axis="y")
    other = str(shells({12: None, 15: "Coat", 30: "Gas"}, {12: "HV", 30: "Tank"}, flat=True, name="other.msh"))
    changes = [
        {},
        {"geometry.unit": "cm"},
        {"geometry.file": other},
        {"geometry.parts.Coat": "live", "geometry.parts.HV": "ignore"},
    ]
    solved = [simulate(each, quarter) for each in changes]
    assert len({each.problem.key for each in solved}) == 4
    assert [each.distances.arcing_mm for each in solved] == pytest.approx([20, 200, 18, 15], rel=2e-3)


@pytest.mark.parametrize("version", [2.2, 4.1])
def test_four_straight_facets_on_a_half_circle_stand_for_it(shells, version):
    result = fieldsim.run(case(shells(AIR, WALLS, flat=True, size=0.8, MshFileVersion=version), axis="y"))
    check(result, rel=0.03)
    assert not result.peaks["Gas"].edge


def test_a_mesh_as_an_editor_saves_it(shells):
    file = shells({10: None, 30: "Gas außen"}, WALLS, flat=True)
    text, parts = file.read_text(encoding="utf-8"), {"Gas außen": "air", "HV": "live", "Tank": "ground"}
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    check(fieldsim.run(case(file, parts, axis="y")))
    file.write_text(text, encoding="cp1252")
    check(fieldsim.run(case(file, parts, axis="y")))


def test_floating_foils_in_a_cast_part_solve(shells):
    file = shells(
        {10: None, 13: "A", 13.2: "Foil", 16: "B", 16.2: "Second foil", 19: "C"},
        {10: "HV", 19: "Tank"},
        flat=True,
        size=0.1,
    )
    parts = {"HV": "live", "Tank": "ground", "Foil": "floating", "Second foil": "floating"} | dict.fromkeys(
        "ABC", "epoxy"
    )
    found = fieldsim.run(case(file, parts, axis="y"))
    assert found.corona is None and found.flashover.mechanism == "puncture"
    assert found.flashover.kv_rms >= 20 * 8.6**0.5


def test_points_in_a_thin_curved_liner_are_found(cad):
    def draw(occ):
        def half_disc(radius):
            return occ.intersect(
                [(2, occ.addDisk(0, 0, 0, radius, radius))], [(2, occ.addRectangle(0, -99, 0, 99, 198))]
            )[0]

        half_disc(20)
        for inner, outer in ((60, 62), (59.9, 60)):
            occ.cut(half_disc(outer), half_disc(inner))

    parts = {"face 1": "live", "face 2": "ground", "face 3": {"material": "epoxy", "permittivity": 4}}
    found = fieldsim.run(case(cad("a.brep", draw), parts, axis="y", unit="mm"))
    angles = np.linspace(0.1, 3, 40)
    locator = found.simulation.field.system.locator
    cells = locator.locate(59.95 * np.column_stack([np.cos(angles), np.sin(angles)])).cells
    assert (locator.region_of[cells] == list(found.simulation.specimen.mesh.regions).index("face 3")).all()
    assert found.flashover.mechanism == "puncture"
