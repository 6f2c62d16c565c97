"""The ribbed post in NGSolve, from its profile. Cells are made finer at the tip that is asked for."""

import math
import tomllib
from pathlib import Path
from typing import Any

import netgen.meshing
import ngsolve as ng
from netgen import occ
from scipy.constants import epsilon_0

from benchmarks import ngsolve_peer as peer

# The radius of the open boundary, about the post's middle, and the height of the live insert's tip.
FAR, MIDDLE, TIP = 600.0, 65.0, 95.0
Figures = tuple[float, float]
"""The capacitance in pF, and the field at the live insert's tip in kV/cm at 1 kV."""


def _fitting(sizes: dict[str, float], face: float, inward: int) -> Any:
    pin, depth, half = sizes["insert_diameter_mm"] / 2, sizes["insert_depth_mm"], sizes["thickness_mm"] / 2
    flat = sizes["diameter_mm"] / 2 - half

    def at(r: float, deep: float) -> Any:
        return occ.Pnt(r, face + inward * deep, 0)

    edges = [
        occ.ArcOfCircle(at(0, depth), at(0.6 * pin, depth - 0.2 * pin), at(pin, depth - pin)),
        occ.Segment(at(pin, depth - pin), at(pin, 0)),
        occ.Segment(at(pin, 0), at(flat, 0)),
        occ.ArcOfCircle(at(flat, 0), at(flat + half, -half), at(flat, -2 * half)),
        occ.Segment(at(flat, -2 * half), at(0, -2 * half)),
        occ.Segment(at(0, -2 * half), at(0, depth)),
    ]
    return occ.Face(occ.Wire(edges))


def _section(case: Path) -> Any:
    sizes = tomllib.loads(case.read_text())["insulator"]
    height, pen = sizes["profile_mm"][-1][1], occ.WorkPlane().MoveTo(0, 0)
    for r, z in (*sizes["profile_mm"], (0, height)):
        pen.LineTo(r, z)
    live, ground, body = _fitting(sizes["live"], height, -1), _fitting(sizes["ground"], 0, 1), pen.Close().Face()
    air = occ.WorkPlane().MoveTo(0, MIDDLE - FAR).Arc(FAR, 180).Close().Face()
    air.edges.Max(occ.X).name, live.edges.name, ground.edges.name = "outer", "live", "ground"
    air, body = air - body - live - ground, body - live - ground
    air.faces.name, body.faces.name = "air", "body"
    return occ.OCCGeometry(occ.Glue([air, body]), dim=2)


def solve(file: Path, scale: float, at_tip: float, order: int, grading: float) -> Figures | None:
    settings = netgen.meshing.MeshingParameters(
        maxh=FAR / 2, grading=grading, curvaturesafety=1 / scale, segmentsperedge=0.3, optsteps2d=2, optsteps3d=1
    )
    settings.RestrictH(0, TIP, 0, at_tip)
    if (mesh := peer.meshed(_section(file), settings, order)) is None:
        return None
    space = peer.space_of(mesh, peer.DIRECT, order=order, dirichlet="live|ground")
    form, ring = ng.BilinearForm(space, symmetric=True), 2 * math.pi * ng.x
    form += ng.BFI("laplace", coef=ring * mesh.MaterialCF({"body": 4.0}, default=1.0))
    form += ring / FAR * space.TrialFunction() * space.TestFunction() * ng.ds("outer")
    potential = peer.potential_of(form, peer.DIRECT, 1e-4)[0]
    energy = ng.InnerProduct(form.mat * potential.vec, potential.vec)
    # A hair inside the body, where the search for a cell cannot fail.
    place = mesh(1e-3, TIP - 1e-2)
    return (1e9 * epsilon_0 * energy, 10 * math.hypot(*ng.grad(potential)(place))) if place.nr >= 0 else None
