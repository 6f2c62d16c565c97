import errno
import json
import tomllib
from dataclasses import replace

import meshio
import numpy as np
import pandas as pd
import pytest

import fieldsim
from fieldsim.report.exports.result_files import safe_names, write_msh
from fieldsim.report.exports.vtu import write_vtu

# Three times the parametric coordinates that vtkLagrangeTriangle and vtkLagrangeTetra give for their nodes.
VTK_NODES = {
    10: "00 30 03 10 20 21 12 02 01 11",
    20: "000 300 030 003 100 200 210 120 020 010 001 002 201 102 021 012 101 111 011 110",
}


@pytest.fixture(scope="module", params=["half_model", "whole_model", "air_gap", "post"])
def saved(request, tmp_path_factory):
    result, folder = request.getfixturevalue(request.param), tmp_path_factory.mktemp("saved")
    result.save(folder, msh=True, report=False)
    return result, folder


def test_vtu_holds_potential_field_and_named_regions(saved):
    result, folder = saved
    grid, mesh = meshio.read(folder / "field.vtu"), result.simulation.field.mesh
    (block,), cells = grid.cells, {name: values[0] for name, values in grid.cell_data.items()}
    potential = grid.point_data["potential_real_kv"] + 1j * grid.point_data["potential_imag_kv"]
    assert block.type == ("VTK_LAGRANGE_TRIANGLE" if mesh.dimension == 2 else "VTK_LAGRANGE_TETRAHEDRON")
    for name, own in (("live", 1), ("ground", 0)):
        assert np.array_equal(grid.point_data[f"conductor_{name}"] == 1, potential == own)
    assert {name: number.item() for name, number in grid.field_data.items()} == {
        name: number for number, name in enumerate(mesh.regions)
    }
    for number, (name, rows) in enumerate(mesh.regions.items()):
        assert (
            set(np.flatnonzero(cells[f"region_{name}"])) == set(rows) == set(np.flatnonzero(cells["region"] == number))
        )
    # The field times an edge is the drop in potential along it, which tests its unit and its sign.
    a, b = block.data[:, :2].T
    field = cells["E_real_kv_cm"] + 1j * cells["E_imag_kv_cm"]
    drops = np.einsum("cx,cx->c", field, grid.points[b] - grid.points[a]) / 10
    assert np.median((drops / (potential[a] - potential[b] + 1e-30)).real) == pytest.approx(1, abs=0.05)
    assert cells["E_kv_cm"] == pytest.approx(np.linalg.norm(field, axis=1), rel=1e-5, abs=1e-12)


def test_vtu_holds_the_cubic_solution_in_the_order_of_vtk(saved):
    result, grid = saved[0], meshio.read(saved[1] / "field.vtu")
    cells = grid.cells[0].data
    nodes = np.array([list(map(int, digits)) for digits in VTK_NODES[cells.shape[1]].split()]) / 3
    powers = np.rint(3 * nodes)
    # The cubic through the nodes, at a place that no exchange of nodes leaves alone.
    place = np.array([0.13, 0.24, 0.41])[: nodes.shape[1]]
    weights = np.linalg.solve((nodes ** powers[:, None]).prod(axis=2), (place**powers).prod(axis=1))
    potential = grid.point_data["potential_real_kv"] + 1j * grid.point_data["potential_imag_kv"]
    some = cells[:: len(cells) // 300]
    assert potential[some] @ weights == pytest.approx(
        result.field_at(weights @ grid.points[some]).potential_kv, abs=1e-5
    )
    assert len(np.unique(grid.points.round(9), axis=0)) == len(grid.points)


def test_vtu_of_a_quadratic_solution_has_quadratic_cells(post, tmp_path):
    result = fieldsim.run(post.case, {"mesh.order": 2})
    result.save(tmp_path, report=False)
    grid = meshio.read(tmp_path / "field.vtu")
    assert grid.cells[0].type == "triangle6"
    nodes = grid.points[grid.cells[0].data]
    assert np.median(np.abs(nodes[:, :3] + nodes[:, [1, 2, 0]] - 2 * nodes[:, 3:]), axis=0).max() < 1e-9
    assert grid.point_data["potential_real_kv"][::9] == pytest.approx(
        result.field_at(grid.points[::9]).potential_kv.real, abs=1e-4
    )


def test_msh_holds_every_region_and_face_by_name(saved):
    result, folder = saved
    model, mesh = meshio.read(folder / "mesh.msh", "gmsh"), result.simulation.field.mesh
    groups = {name: mesh.cells[rows] for name, rows in mesh.regions.items()} | dict(mesh.faces)
    assert set(model.field_data) == set(groups) >= {"air", "live", "ground", "outer"}
    assert (model.points == result.simulation.specimen.symmetry.placed(mesh.points)).all()
    for name, (tag, dimension) in model.field_data.items():
        blocks = zip(model.cells, model.cell_data["gmsh:physical"], strict=True)
        cells = [block.data[tags == tag] for block, tags in blocks if block.dim == dimension]
        assert np.array_equal(np.vstack(cells), groups[name])


def test_profile_integrates_to_its_drop_in_potential(saved):
    rows = pd.read_csv(saved[1] / "profile.csv", encoding="utf-8-sig")
    drop = rows.potential_real_kv.iloc[0] - rows.potential_real_kv.iloc[-1]
    along = sum(np.trapezoid(rows[f"E{axis}_real_kv_cm"], rows[f"{axis}_mm"] / 10) for axis in "xyz")
    assert along == pytest.approx(drop, rel=0.01)
    assert rows.E_kv_cm.max() == pytest.approx(saved[0].features["Emax"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_posts_mesh_stands_upright_and_is_a_geometry_again(post, tmp_path):
    post.save(tmp_path, msh=True, report=False)
    found = fieldsim.inspect(tmp_path / "mesh.msh")
    (body,) = [part for part in found.parts if part.label == "insulator"]
    assert body.size == pytest.approx([25, 0, 60], abs=0.2) and body.low == pytest.approx([0, 0, 0])
    assert tomllib.loads(found.case_text())["geometry"]["axis"] == "z"
    changes = {"geometry.unit": "mm", "geometry.parts.insulator": "epoxy", "mesh.accuracy": "coarse"}
    again = fieldsim.run(found.save_case(tmp_path), changes)
    assert again.terminal.capacitance_pf == pytest.approx(post.terminal.capacitance_pf, rel=0.005)
    # That mesh is now the user's input.
    mesh = (tmp_path / "mesh.msh").read_bytes()
    again.save(tmp_path, report=False)
    with pytest.raises(fieldsim.InputError, match="own geometry"):
        again.save(tmp_path, msh=True)
    assert (tmp_path / "mesh.msh").read_bytes() == mesh


def test_users_names_survive_in_both_files(stack, hostile, tmp_path, monkeypatch):
    names = {"Air": 'a "b" \\', "glass 2": "a _b_ _", hostile: hostile}
    specimen, field = stack.simulation.specimen, stack.simulation.field
    mesh = replace(specimen.mesh, regions={names[name]: rows for name, rows in specimen.mesh.regions.items()})
    monkeypatch.setattr(type(field), "mesh", mesh)
    write_vtu(tmp_path / "field.vtu", stack.simulation, safe_names([*mesh.regions, *mesh.faces]))
    write_msh(tmp_path / "mesh.msh", replace(specimen, mesh=mesh))
    labels = {part.label for part in fieldsim.inspect(tmp_path / "mesh.msh").parts if part.kind == "body"}
    masks = {name[7:] for name in meshio.read(tmp_path / "field.vtu").cell_data if name.startswith("region_")}
    assert labels == masks and len(labels) == 3 and {hostile, "a _b_ _"} < labels


@pytest.mark.parametrize("writer", ["fieldsim.report.exports.result_files.write_vtu", "meshio.gmsh.write"])
def test_a_full_disk_leaves_the_earlier_run_whole(air_gap, post, tmp_path, monkeypatch, writer):
    def full(path, *_, **__):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    air_gap.save(tmp_path, msh=True, report=False)
    before = contents(tmp_path)
    monkeypatch.setattr(writer, full)
    with pytest.raises(OSError, match=r"field\.vtu|mesh\.msh"):
        post.save(tmp_path, msh=True)
    assert contents(tmp_path) == before


def test_a_stale_mesh_goes_if_it_is_ours(air_gap, post, tmp_path):
    air_gap.save(tmp_path, msh=True, report=False)
    post.save(tmp_path, report=False)
    assert set(contents(tmp_path)) == {"result.json", "profile.csv", "field.vtu"}
    (tmp_path / "mesh.msh").write_text("$MeshFormat\nmine\n" * 9)
    air_gap.save(tmp_path, report=False)
    assert (
        "mesh.msh" in contents(tmp_path) and "insulator" not in json.loads(contents(tmp_path)["result.json"])["peaks"]
    )
