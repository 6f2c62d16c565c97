"""One section as a drawing, as DXF, as CAD and as a mesh."""

import math
import re
import tomllib
from pathlib import Path

import ezdxf
import gmsh
import pytest

import fieldsim

ROLES = {"Wall": "ground", "Resin": "epoxy", "Rod": "live"}
RATED = {"rating": {"service_kv": 10, "limits": {"resin": {"region": "Resin", "kv_mm": 2}}}}
QUARTER = math.tan(math.pi / 8)
# Corners as x, y and bulge. The resin's inner side is drawn only by the rod.
OUTLINES = {
    "Wall": [(30, -5, 0), (95, -5, 1), (95, 5, 0), (30, 5, 0)],
    "Resin": [(8, -80, 0), (24, -80, QUARTER), (30, -74, 0), (30, 74, QUARTER), (24, 80, 0), (8, 80, 0)],
    "Rod": [(0, -120, QUARTER), (8, -112, 0), (8, 112, QUARTER), (0, 120, 0)],
}
DRAWN = {
    "Wall": {"role": "ground", "rectangle_mm": [0, -5, 100, 5], "corner_radius_mm": 5},
    "Resin": {"material": "epoxy", "rectangle_mm": [0, -80, 30, 80], "corner_radius_mm": 6},
    "Rod": {"role": "live", "rectangle_mm": [0, -120, 8, 120], "corner_radius_mm": 8},
}


def figures(geometry):
    found = fieldsim.run({"geometry": geometry, **RATED})
    voltages = (each.kv_rms for each in (found.corona, found.flashover))
    return [found.terminal.capacitance_pf, *voltages, found.checks["resin"].required, found.distances.creepage_mm]


@pytest.fixture(scope="module")
def drawn():
    return figures({"axis": "y", "parts": DRAWN})


def dxf(path, units=4, scale=1.0, shift=0.0, centre_line=False, mirrored=False, closed=("Wall", "Rod")):
    document = ezdxf.new(units=units, setup=["linetypes"])
    space = document.modelspace()
    for layer, corners in OUTLINES.items():
        for side in (1, -1)[: 1 + mirrored]:
            points = [(scale * (side * x + shift), scale * y, side * bulge) for x, y, bulge in corners]
            space.add_lwpolyline(points, "xyb", close=layer in closed, dxfattribs={"layer": layer})
    if centre_line:
        space.add_line((shift - 700, -600), (shift - 700, 600), dxfattribs={"linetype": "DASHDOT", "layer": "Frame"})
        space.add_line((shift, -140), (shift, 140), dxfattribs={"linetype": "CENTER"})
        space.add_lwpolyline(
            [(-900, -600), (900, -600), (900, 600), (-900, 600)], close=True, dxfattribs={"layer": "Frame"}
        )
    space.add_text("Bushing")
    document.saveas(path)
    return {"file": str(path), "axis": "y", "parts": ROLES | ({"Frame": "ignore"} if centre_line else {})}


@pytest.mark.parametrize(
    ("saved", "keys"),
    [
        ({}, {}),
        ({"units": 1, "scale": 1 / 25.4}, {}),
        ({"shift": 310, "centre_line": True, "mirrored": True}, {}),
        ({"shift": -310, "units": 0}, {"axis_at": -310, "unit": "mm"}),
    ],
    ids=["plain", "inches", "both halves on a sheet", "no unit and no centre line"],
)
def test_dxf_gives_the_results_of_the_drawing(tmp_path, drawn, saved, keys):
    assert figures(dxf(tmp_path / "bushing.dxf", **saved) | keys) == pytest.approx(drawn, rel=0.005)


def test_step_gives_the_results_of_the_drawing(tmp_path, drawn):
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    occ = gmsh.model.occ
    try:
        rounded = [
            occ.addRectangle(-x, -y, 0, 2 * x, 2 * y, roundedRadius=r)
            for x, y, r in ((100, 5, 5 - 1e-4), (30, 80, 6), (8, 120, 8 - 1e-4))
        ]
        wall, resin, rod = (
            occ.intersect([(2, each)], [(2, occ.addRectangle(0, -200, 0, 200, 400))])[0] for each in rounded
        )
        occ.cut(wall, resin, removeTool=False)
        occ.cut(resin, rod, removeTool=False)
        occ.synchronize()
        gmsh.write(str(tmp_path / "flat.step"))
    finally:
        gmsh.finalize()
    widths = {
        round(part.low[0] + part.size[0]): part.label
        for part in fieldsim.inspect(tmp_path / "flat.step").parts
        if part.kind == "body"
    }
    parts = {widths[100]: "ground", widths[30]: "epoxy", widths[8]: "live"}
    limit = {"rating.limits.resin.region": widths[30]}
    found = fieldsim.run(
        {"geometry": {"file": str(tmp_path / "flat.step"), "axis": "y", "parts": parts}, **RATED}, limit
    )
    own = [found.terminal.capacitance_pf, found.corona.kv_rms, found.flashover.kv_rms, found.checks["resin"].required]
    assert [*own, found.distances.creepage_mm] == pytest.approx(drawn, rel=0.005)


@pytest.mark.parametrize("suffix", ["step", "msh"])
def test_flat_cad_and_flat_meshes_are_planar_with_a_depth(tmp_path, suffix):
    """The cable lies in the plane of x and z, away from the origin."""
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    occ, file = gmsh.model.occ, tmp_path / f"cable.{suffix}"
    try:
        discs = [(2, occ.addDisk(70, 3, -20, r, r, zAxis=[0, 1, 0])) for r in (6, 40, 42)]
        occ.fragment(discs[:1], discs[1:])
        occ.synchronize()
        if suffix == "msh":
            gmsh.option.setNumber("Mesh.MeshSizeFromCurvature", 40)
            gmsh.model.mesh.generate(2)
        gmsh.write(str(file))
    finally:
        gmsh.finalize()
    bodies = sorted(
        (part for part in fieldsim.inspect(file).parts if part.kind == "body"), key=lambda part: part.size[0]
    )
    parts = {part.label: role for part, role in zip(bodies, ("live", "epoxy", "ground"), strict=True)}
    found = fieldsim.run({"geometry": {"file": str(file), "unit": "mm", "depth_mm": 500, "parts": parts}, "rain": {}})
    log = math.log(40 / 6)
    assert found.terminal.capacitance_pf == pytest.approx(4 * math.pi * 8.8541878 / log, rel=0.003)
    assert found.peaks[bodies[1].label].kv_cm == pytest.approx(10 / (6 * log), rel=0.01)
    assert found.field_at([[70, 0]]).potential_kv == pytest.approx(math.log(2) / log, rel=0.003)
    assert found.simulation.problem.rain.up == (0, 0, 1)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ({"units": 6}, "bushing.dxf is 2.4e+05 mm across by its header's unit, m. Give the geometry.unit"),
        ({"units": 1}, "bushing.dxf is 6096 mm across by its header's unit, in"),
        ({"units": 0}, "geometry.unit is missing"),
        ({"shift": 310}, "Say where its axis lies, as in geometry.axis_at = 310"),
        ({"shift": -20}, "lies beyond the axis at x = 0"),
    ],
)
def test_what_a_dxf_file_leaves_in_doubt(tmp_path, saved, message, no_meshing):
    with pytest.raises(fieldsim.InputError, match=re.escape(message)):
        fieldsim.load_case({"geometry": dxf(tmp_path / "bushing.dxf", **saved)})


@pytest.mark.parametrize("role", ["epoxy", "floating"])
def test_an_open_outline_is_refused_by_name(tmp_path, role, no_meshing):
    geometry = dxf(tmp_path / "bushing.dxf")
    document = ezdxf.readfile(geometry["file"])
    document.modelspace().add_lwpolyline(
        [(50, 50), (70, 50), (70, 70), (50, 70), (50, 52)], dxfattribs={"layer": "Ring"}
    )
    document.save()
    with pytest.raises(fieldsim.InputError, match=r"the part 'Ring' is an open outline, with loose ends at \[50, 5"):
        fieldsim.load_case({"geometry": geometry}, {"geometry.parts.Ring": role})
    assert fieldsim.load_case({"geometry": geometry}, {"geometry.parts.Ring": "ignore"})


def sheet(path, *boxes, units=4):
    document = ezdxf.new(units=units, setup=["linetypes"])
    for layer, x0, y0, x1, y1, *look in boxes:
        corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        document.modelspace().add_lwpolyline(corners, close=True, dxfattribs={"layer": layer, **dict(*look)})
    document.saveas(path)
    return {"geometry": {"file": str(path), "axis": "y", "parts": ROLES}}


def test_metal_wins_where_outlines_cross(tmp_path, no_meshing):
    case = sheet(tmp_path / "a.dxf", ("Rod", 0, -500, 15, 500), ("Resin", 0, -100, 40, 100), ("Wall", 40, -5, 90, 5))
    areas = {part.label: part.measure for part in fieldsim.inspect(case).parts}
    assert areas == pytest.approx({"Rod": 15_000, "Resin": 5000, "Wall": 500})


def test_what_may_be_misread_is_said(tmp_path, no_meshing):
    parts = ("Rod", 1, -9, 2, 9), ("Resin", 2, -5, 4, 5), ("Wall", 4, -1, 9, 1, {"const_width": 0.2})
    case = sheet(tmp_path / "a.dxf", *parts, ("Insert", 2.5, 2, 3, 3, {"linetype": "DASHDOT"}), units=1)
    said = " ".join(fieldsim.inspect(case).warnings)
    assert all(
        each in said for each in ('"Wall" has a wide', '"Insert" has an outline', "457.2 mm across", "bore of 50.8")
    )
    assert len(fieldsim.inspect(case, {"geometry.unit": "in", "geometry.axis_at": 0}).warnings) == 2


def test_inspect_writes_a_case_for_a_dxf_file(command, no_meshing):
    dxf(Path("bushing.dxf"))
    status, output, log = command("inspect bushing.dxf")
    written = tomllib.loads(Path("bushing.toml").read_text())["geometry"]
    assert status == 0 and "Lengths are in mm" in output, log
    assert written == {"file": "bushing.dxf", "axis": "y", "parts": dict.fromkeys(ROLES, "?")}
