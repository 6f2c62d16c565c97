"""Planes, windows and marks follow the specimen, wherever it lies and whatever its parts are called."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import fieldsim
from fieldsim.report.figures.canvas import rendered
from fieldsim.report.views.framing import Framing
from fieldsim.report.views.surface_field import along_surface
from fieldsim.simulation import Evaluator
from geometries.meshing.mesh import TaggedMesh
from geometries.symmetry import Mirror

TURN, SHIFT = Rotation.from_rotvec([0.5, -0.9, 0.7]), np.array([100.0, -40.0, 7.0])


def line(figure, label):
    (found,) = [each for each in figure.axes[0].lines if each.get_label().startswith(label)]
    return found.get_xydata()


def length(points):
    return np.nansum(np.linalg.norm(np.diff(points, axis=0), axis=1))


def words(figure):
    return list(ElementTree.fromstring(rendered(figure, "svg", 30)).itertext())


def test_a_moved_turned_and_renamed_mesh_gets_the_same_pictures(half_model, monkeypatch):
    before, specimen = half_model.simulation, half_model.simulation.specimen
    names = {name: "slab" if name == "slab" else f"part {n}" for n, name in enumerate(specimen.names)}
    regions, faces = ({names[k]: v for k, v in each.items()} for each in (specimen.mesh.regions, specimen.mesh.faces))
    moved = replace(
        specimen,
        mesh=TaggedMesh(TURN.apply(specimen.mesh.points) + SHIFT, specimen.mesh.cells, regions, faces),
        roles={new: specimen.roles[old] for old, new in names.items()},
        symmetry=Mirror(tuple(SHIFT), tuple(TURN.apply([0.0, 1.0, 0.0]))),
        path=TURN.apply(specimen.path) + SHIFT,
        centre=SHIFT,
    )
    monkeypatch.setattr(type(before.problem.arrangement), "build", lambda _: moved)
    after = Evaluator().evaluate(before.problem)
    for name in ("side", "top"):
        old, new = (getattr(Framing(each), name) for each in (before, after))
        assert new.view.axes == pytest.approx(TURN.apply(old.view.axes), abs=0.01)
        assert np.ptp(new.window, axis=0) == pytest.approx(np.ptp(old.window, axis=0), rel=0.03)
    figures = fieldsim.Result(replace(half_model.assessment, simulation=after)).figures()
    assert list(figures) == list(half_model.figures()) and f"{names['live']} (live)" in words(figures["top-view"])


def test_a_post_stands_upright_and_whole_with_its_paths(post):
    figures = post.figures()
    side = figures["side-view"]
    assert side.axes[0].get_ylabel() == "z (mm)" and {"surface-field", "profile"} < set(figures)
    assert side.axes[0].viewLim.contains(-25, 0) and side.axes[0].viewLim.contains(25, 60)
    creepage, arcing = line(side, "creepage path"), line(side, "arcing path")
    assert creepage[[0, -1], 1] == pytest.approx([60, 0]) and creepage[:, 0].max() == pytest.approx(25, abs=0.01)
    assert (length(creepage), length(arcing)) == pytest.approx((post.distances.creepage_mm, post.distances.arcing_mm))


def test_paths_leap_floating_metal_and_parts_keep_their_names(stack):
    side = stack.figures()["side-view"]
    assert side.axes[0].get_ylabel() == "y (mm)" and length(line(side, "creepage path")) == pytest.approx(16)
    assert {"Disc (floating)", "HV electrode (live)", "GND (ground)", "glass 2"} < set(words(side))
    assert any(word.startswith("</script><img") for word in words(side))


def test_round_cad_is_cut_through_its_axis_and_its_paths_are_turned_into_the_cut(round_cad):
    framing = Framing(round_cad.simulation)
    assert framing.side.view.local(np.array([[7.0, 0, 3], [7, 20, 3]]))[:, 2] == pytest.approx([0, 0], abs=0.1)
    figures = round_cad.figures()
    arcing = line(figures["side-view"], "arcing path")
    assert figures["side-view"].axes[0].get_ylabel() == "y (mm)" and "top-view" not in figures
    assert length(arcing) == pytest.approx(round_cad.distances.arcing_mm, rel=0.02)


def test_the_tangential_field_of_a_spacer_is_uniform():
    s = fieldsim.run("spacer").simulation
    distances, strength, potential, _ = along_surface(
        s.field.mesh, s.field.potential, s.geometry.solids, s.geometry.creepage
    )
    assert strength == pytest.approx(0.5, rel=1e-3) and potential == pytest.approx(1 - distances / 20, abs=1e-3)


def test_the_tangential_field_adds_up_to_the_voltage_in_3d(half_model):
    s = half_model.simulation
    distances, strength, _, _ = along_surface(s.field.mesh, s.field.potential, s.geometry.solids, s.geometry.creepage)
    assert np.trapezoid(strength, distances / 10) == pytest.approx(1, rel=0.02)
