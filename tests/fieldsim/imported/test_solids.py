"""CAD in 3D: mirror planes, splines, and parts that cannot be meshed."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fieldsim
from fieldsim import InputError
from fieldsim.simulation import Evaluator
from fieldsim.simulation.problem import problem_of
from geometries.errors import MesherTimeoutError
from geometries.meshing.resident import MESHER
from geometries.symmetry import Axial, Mirror

THREE = {"solid 1": "live", "solid 2": "ground", "solid 3": "epoxy"}


def case(file, parts=THREE):
    return {"geometry": {"file": str(file), "parts": parts}}


def ball_over_a_block(occ, turned=False):
    occ.addSphere(8, 0, 30, 10), occ.addSphere(0, 0, -40, 25), occ.addBox(-20, -15, 2, 30, 30, 6)
    if turned:
        occ.rotate(occ.getEntities(3), 0, 0, 0, 0.6, 0, 0.8, 1), occ.translate(occ.getEntities(3), 300, -70, 20)


def test_half_of_a_part_in_any_position_gives_the_whole(cad):
    problem = problem_of(fieldsim.load_case(case(cad("a.step", lambda occ: ball_over_a_block(occ, turned=True)))))
    half = Evaluator().evaluate(problem)
    whole = Evaluator().evaluate(replace(problem, arrangement=replace(problem.arrangement, use_symmetry=False)))
    assert isinstance(half.specimen.symmetry, Mirror) and whole.specimen.symmetry.copies == 1
    assert half.terminal.capacitance_pf == pytest.approx(whole.terminal.capacitance_pf, rel=3e-3)
    assert half.inception.kv_peak == pytest.approx(whole.inception.kv_peak, rel=0.01)
    assert half.peaks["air"].kv_cm == pytest.approx(whole.peaks["air"].kv_cm, rel=0.02)


@pytest.mark.parametrize(
    ("extras", "roles", "mirrored"),
    [
        ([(30, 20, 0, 2), (30, -20, 0, 2)], ["ground", "ground"], False),
        ([(30, 0, 0, 2)], ["ground"], True),
        ([(30, 20, 0, 2), (30, -20, 0, 2)], ["glass", "ptfe"], False),
        ([(30, 20, 0, 2), (30, -20, 0.05, 2)], ["ground", "ground"], False),
        ([(8, 3, 20.3, 0.3)], ["live"], False),
        ([(8, 3, 20.3, 0.3)], ["ignore"], True),
    ],
)
def test_only_an_exact_mirror_plane_is_used(cad, extras, roles, mirrored):
    file = cad("a.step", lambda occ: (ball_over_a_block(occ), [occ.addSphere(*each) for each in extras]))
    parts = THREE | {f"solid {number}": role for number, role in enumerate(roles, 4)}
    scene = next(problem_of(fieldsim.load_case(case(file, parts))).arrangement.scenes())
    assert bool(scene.mirror) == mirrored


def test_a_round_post_that_was_saved_as_splines_is_solved_in_its_section(cad):
    def draw(occ, splines):
        (
            occ.addCylinder(0, 0, 30, 0, 0, 5, 20),
            occ.addCylinder(0, 0, -5, 0, 0, 5, 30),
            occ.addCone(0, 0, 0, 0, 0, 30, 14, 9),
        )
        if splines:
            occ.convertToNURBS(occ.getEntities(3))

    exact, fitted = (fieldsim.run(case(cad(f"{n}.step", lambda occ, n=n: draw(occ, n)))) for n in (0, 1))
    assert isinstance(fitted.simulation.specimen.symmetry, Axial)
    assert fitted.terminal.capacitance_pf == pytest.approx(exact.terminal.capacitance_pf, rel=1e-3)


def test_a_face_without_a_surface_is_named_unless_its_part_is_ignored():
    file, parts = Path(__file__).with_name("faulty-solid.step"), {"Resin": "live", "Wall": "ground"}
    with pytest.raises(InputError, match=r"'Conductor' has a face without a surface near \[\S+ \S+ 275.0\] mm"):
        fieldsim.load_case(case(file, {"Conductor": "live", "Resin": "epoxy", "Wall": "ground"}))
    assert fieldsim.load_case(case(file, parts | {"Conductor": "ignore"})).geometry.parts["Conductor"] == "ignore"


def helix(occ, profile, radius, pitch, turns):
    angles = np.linspace(0, 2 * math.pi * turns, 16 * turns + 1)
    points = [occ.addPoint(radius * math.cos(a), radius * math.sin(a), pitch * a / (2 * math.pi)) for a in angles]
    return occ.addPipe([(2, profile)], occ.addWire([occ.addSpline(points)]), "Frenet")


def test_a_thread_is_named_and_a_coil_of_wire_is_not(cad):
    def screw(occ):
        corners = [occ.addPoint(x, 0, z) for x, z in ((5.6, -0.8), (6.9, -0.1), (6.9, 0.1), (5.6, 0.8))]
        flank = occ.addPlaneSurface([occ.addCurveLoop([occ.addLine(corners[i - 1], corners[i]) for i in range(4)])])
        occ.fuse([(3, occ.addCylinder(0, 0, -3, 0, 0, 14, 6))], helix(occ, flank, 6, 1.75, 3))

    def coil(occ):
        helix(occ, occ.addDisk(20, 0, 0, 2, 2, zAxis=[0, 1, 0]), 20, 6, 6)

    def with_a_plate(occ, draw):
        draw(occ)
        occ.addBox(-40, -40, -30, 80, 80, 5)
        for dimension in (2, 1, 0):
            occ.remove(occ.getEntities(dimension))

    parts = {"solid 1": "live", "solid 2": "ground"}
    with pytest.raises(InputError, match=r"'solid 1' has a thread near \[.*\] mm"):
        fieldsim.load_case(case(cad("screw.step", lambda occ: with_a_plate(occ, screw)), parts))
    fieldsim.load_case(case(cad("coil.step", lambda occ: with_a_plate(occ, coil)), parts))


def test_the_part_with_too_many_curves_is_named(cad):
    file = cad("a.step", lambda occ: (ball_over_a_block(occ), occ.addTorus(0, 50, 500, 3000, 0.5)))
    with pytest.raises(InputError, match=r"'solid 4' is too detailed to mesh near \[.*100% of them"):
        fieldsim.load_case(case(file, THREE | {"solid 4": "ground"}))


def test_a_mesh_is_bisected_where_gmsh_fails_on_its_size_points(cad, monkeypatch):
    source, ask = case(cad("a.step", ball_over_a_block)), MESHER.ask
    remeshed = fieldsim.run(source)

    def failing(request, *limit):
        if getattr(request, "size_points", None):
            raise MesherTimeoutError("Gmsh did not finish.")
        return ask(request, *limit)

    monkeypatch.setattr(
        MESHER, "begin", lambda request, *_, own=MESHER.begin: getattr(request, "size_points", None) or own(request)
    )
    monkeypatch.setattr(MESHER, "ask", failing)
    bisected = fieldsim.run(source)
    assert bisected.simulation.geometry.graph.specimen is not bisected.simulation.specimen
    assert bisected.corona.kv_peak == pytest.approx(remeshed.corona.kv_peak, rel=0.02)


def test_the_tip_of_a_spline_stays_smooth_in_the_section(cad):
    """A charge simulation gives 4.298 kV/cm at this spheroid's tip."""

    def draw(occ):
        occ.dilate([(3, occ.addSphere(0, 0, 0, 10))], 0, 0, 0, 1, 1, 8), occ.addSphere(0, 0, -100, 10)

    found = fieldsim.run(case(cad("a.step", draw), {"solid 1": "live", "solid 2": "ground"}))
    assert found.peaks["air"].kv_cm == pytest.approx(4.298, rel=0.01)


def bow_tie(occ):
    corners = [occ.addPoint(x, y, 0) for x, y in ((0, 0), (30, 20), (30, 0), (0, 25))]
    outline = occ.addCurveLoop([occ.addLine(corners[i], corners[(i + 1) % 4]) for i in range(4)])
    occ.extrude([(2, occ.addPlaneSurface([outline]))], 0, 0, 10)


@pytest.mark.parametrize("draw", [bow_tie, lambda occ: occ.addTorus(0, 0, 0, 8, 10)])
def test_a_solid_that_crosses_itself_is_named(cad, draw):
    file = cad("a.step", lambda occ: (draw(occ), occ.addSphere(40, 10, 50, 10)))
    with pytest.raises(InputError, match=r"'solid 1' has .* cross.* near \["):
        fieldsim.load_case(case(file, {"solid 1": "live", "solid 2": "ground"}))
