import math
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

import geometries
from geometries.air_gap import AirGap
from geometries.arrangement import mesh_scene
from geometries.errors import MeshError, MesherUnavailableError
from geometries.meshing import curving
from geometries.meshing.resident import MESHER, Mesher
from geometries.meshing.scene import Ball, Part, Scene
from geometries.shapes import Needle, Plate, Rod, Sphere
from geometries.slab.arrangement import TRIES, Slab
from geometries.slab.droplets import DropletLayout, at_random, on_line

SIZES = {"gap": 30.0, "contact_depth": 0.05, "size": (100.0, 100.0, 5.0), "path_height": 0.25, "coarseness": 1.6}
SLAB = Slab(live=Needle(), ground=Rod(), surroundings="earthed", enclosure=150.0, **SIZES)
GAP = AirGap(gap=10.0, live=Sphere(), ground=Rod(), coarseness=2.0)


def build_mesh(arrangement):
    return arrangement.build().mesh


def volume(mesh, region):
    return (1 + ("symmetry" in mesh.faces)) * curving.measures(mesh.points, mesh.cells[mesh.regions[region]]).sum()


@pytest.mark.parametrize(
    ("live", "ground"),
    [(Plate(), Needle()), (Sphere(), Rod()), (Needle(tilt_deg=5), Needle(tilt_deg=75, half_angle_deg=40))],
)
def test_electrodes_stand_where_the_case_says(live, ground):
    mesh = build_mesh(replace(SLAB, live=live, ground=ground))
    for name, side in (("live", -1), ("ground", 1)):
        x, _, z = mesh.points[np.unique(mesh.faces[name])].T
        assert (side * x).min() == pytest.approx(15, abs=0.02)
        assert z.min() == pytest.approx(-0.05, abs=0.005)
    assert volume(mesh, "slab") == pytest.approx(100 * 100 * 5, rel=1e-3)


def test_the_same_arrangement_gives_the_same_mesh_whatever_was_meshed_before():
    wet = replace(SLAB, droplets=DropletLayout(1.5, 1.2, ((0.0, 0.0),)))
    MESHER.stop()
    first, _, second = map(build_mesh, (wet, GAP, wet))
    assert np.array_equal(first.points, second.points) and np.array_equal(first.cells, second.cells)
    assert first.points[:, 1].min() > -1e-9


def test_overlapping_hemispheres_have_the_volume_of_their_union():
    mesh = build_mesh(replace(SLAB, droplets=DropletLayout(2.0, math.pi / 2, ((0.0, 5.0), (2.0, 5.0))), coarseness=1.0))
    lens = math.pi * (4 * 2 + 2) * (2 * 2 - 2) ** 2 / 12
    assert "symmetry" not in mesh.faces
    assert volume(mesh, "water") == pytest.approx((2 * 4 / 3 * math.pi * 8 - lens) / 2, rel=5e-3)


def test_droplets_that_just_touch_merge_and_may_touch_an_electrode():
    caps = DropletLayout(1.5, math.radians(70), ((-14.0, 0.0), (0.0, 0.0), (3.0, 0.0)))
    mesh = build_mesh(replace(SLAB, droplets=caps))
    water = np.unique(mesh.cells[mesh.regions["water"]])
    assert np.intersect1d(water, mesh.faces["live"]).size
    assert np.abs(mesh.points[water, 0] - 1.5).min() < 1e-6
    assert volume(mesh, "water") == pytest.approx(3 * caps.volume, rel=0.06)


def test_a_droplet_whose_top_just_meets_an_electrode():
    caps = DropletLayout(0.8, math.radians(23.1), ((-20.912, 23.649),))
    mesh = build_mesh(replace(SLAB, gap=41.07, live=Plate(), ground=Needle(), droplets=caps))
    assert 0.4 * caps.volume < volume(mesh, "water") < 0.9 * caps.volume


def test_a_dry_band_is_cut_out_of_the_film():
    mesh = build_mesh(replace(SLAB, dry_bands=((1.0, 6.0),)))
    band, film = (mesh.points[mesh.faces[name], 0].mean(axis=1) for name in ("dry band", "film"))
    assert ((band > 1) & (band < 6)).all() and ((film < 1) | (film > 6)).all()


def test_a_hang_becomes_an_error():
    with pytest.raises(MesherUnavailableError, match="did not finish within"):
        MESHER.ask(next(SLAB.scenes()), time_limit_s=0.01)


def test_a_lost_electrode_is_an_error():
    parts = (Part("air", (Ball((0, 0, 0), 1),)), Part("live", (Ball((9, 0, 0), 1),), conductor=True))
    with pytest.raises(MeshError, match="live electrode is missing"):
        mesh_scene(Scene(parts, (), (), 0.3, 1.0))


def meshers_of(process):
    return [child for child in process.children() if "geometries.meshing.worker.mesher" in " ".join(child.cmdline())]


def test_a_failure_is_tried_again_and_then_explained(monkeypatch):
    scenes = []

    def fail(_, scene, _limit):
        scenes.append(scene)
        raise MeshError("Gmsh stopped with status -11.")

    monkeypatch.setattr(Mesher, "begin", lambda *_: None)
    monkeypatch.setattr(Mesher, "ask", fail)
    with pytest.raises(MeshError, match="in 8 tries: Gmsh stopped with status -11"):
        SLAB.build()
    assert len(set(scenes)) == 2 * len(TRIES)


def test_a_slab_that_cannot_be_cut_in_half_is_meshed_whole(simulate):
    plate = {"shape": "plate", "edge_radius_mm": 0.583, "width_mm": 59.1}
    needle = {"shape": "needle", "tip_radius_mm": 0.0794, "tilt_deg": 49.4}
    case = {
        "electrodes": {"gap_mm": 6.35, "contact_depth_mm": 0.271, "live": plate, "ground": needle},
        "slab": {"length_mm": 61.95, "thickness_mm": 30},
        "droplets": {"count": 4, "layout": "line", "radius_mm": 1.45, "contact_angle_deg": 43.3},
        "mesh": {"accuracy": "coarse"},
    }
    assert simulate(case=case).distances.arcing_mm == pytest.approx(6.35, rel=0.02)


def test_one_mesher_serves_all_and_comes_back_after_an_abort():
    cells = len(build_mesh(GAP).cells)
    (mesher,) = meshers_of(psutil.Process())
    build_mesh(replace(GAP, gap=11.0))
    assert meshers_of(psutil.Process()) == [mesher]
    SLAB.begin()
    mesher.kill()
    assert len(build_mesh(GAP).cells) == cells


def test_the_mesher_ends_when_its_parent_is_killed():
    script = (
        "import fieldsim, time; from fieldsim.case.arrangement import arrangement_of\n"
        "arrangement_of(fieldsim.load_case()).scaled(0.1).begin(); print(flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (mesher,) = meshers_of(psutil.Process(parent.pid))
        time.sleep(1.5)
        os.kill(parent.pid, signal.SIGKILL)
    for _ in range(100):
        if not mesher.is_running() or mesher.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    mesher.kill()
    pytest.fail("the mesher outlived its parent")


@pytest.mark.parametrize(
    ("file", "code", "message"),
    [
        ("gmsh.py", "raise OSError('libGLU.so.1: cannot open')", r"libGLU\.so.*apt-get install libglu1-mesa"),
        # As Gmsh's own wrapper behaves when it finds no library.
        ("gmsh.py", "class model: occ = None\ndef initialize(**_): raise AttributeError('symbol')", "cannot be loaded"),
        ("queue.py", "raise ImportError('a stale copy')", r"process for Gmsh cannot start \(ImportError: a stale"),
    ],
)
def test_a_mesher_that_cannot_start_is_not_blamed_on_the_geometry(tmp_path, monkeypatch, file, code, message):
    (tmp_path / file).write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    MESHER.stop()
    with pytest.raises(MesherUnavailableError, match=message):
        GAP.build()


def test_what_lies_beside_the_installed_package_hides_no_standard_module(tmp_path, monkeypatch):
    shutil.copytree(Path(geometries.__file__).parent, tmp_path / "geometries")
    (tmp_path / "pathlib.py").write_text("from collections import Sequence")
    monkeypatch.setattr(geometries, "__file__", str(tmp_path / "geometries/__init__.py"))
    MESHER.stop()
    try:
        assert len(build_mesh(GAP).cells) > 100
    finally:
        MESHER.stop()


def test_an_inverted_cell_is_relaxed_and_no_further_than_needed():
    mid = curving.MidNodes(np.array([[0.0, 0], [1, 0], [0, 1]]), np.array([[0, 1, 2]], np.int32))
    curved, node = mid.points.copy(), mid.cells[0, 3]
    curved[node, 1] = 0.6
    # The Jacobian at the second corner is 1 - 4 y.
    assert 0.15 < curving.untangled(mid.points, curved, mid.cells)[node, 1] < 0.25


def test_droplet_formulas():
    assert DropletLayout.of_volume(2 / 3 * math.pi * 8, math.pi / 2).radius == pytest.approx(2)
    assert [x for x, _ in on_line(2, 30)] == pytest.approx([-5, 5])


def test_random_droplets_keep_clear_and_a_larger_count_keeps_the_smaller():
    few, many = (at_random(count, 3, 1.5, SLAB.electrodes, (100, 100)) for count in (10, 200))
    assert many[:10] == few != at_random(10, 4, 1.5, SLAB.electrodes, (100, 100))
    assert np.abs(few).max(axis=0)[0] < 15 and np.abs(many).max() < 48.5
    assert np.sort(DropletLayout(positions=many).spacings(), axis=1)[:, 1].min() > 3
