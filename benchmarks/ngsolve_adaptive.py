"""A STEP file in NGSolve, with its own adaptivity: bisection by the error of a flux that is recovered in H(div)."""

import time
from collections.abc import Iterator
from typing import Any

import netgen.meshing
import ngsolve as ng
import numpy as np
from netgen import occ
from scipy.constants import epsilon_0

from benchmarks import ngsolve_peer as peer
from geometries.arrays import Floats

# The open boundary's radius over the model's, as in fieldsim.
FAR = 7.0
# Cells are bisected if their error is above this share of the largest, as in NGSolve's tutorial.
MARKED_SHARE = 0.25


def _geometry(file: str, roles: list[str | float], enclosure: float | None) -> tuple[Any, float]:
    """Return the air and the solids, and the radius of the open boundary. A solid's role is its permittivity."""
    whole = occ.OCCGeometry(file).shape
    low, high = (np.array([each.x, each.y, each.z]) for each in whole.bounding_box)
    middle, radius = (low + high) / 2, FAR * float(np.linalg.norm(high - low)) / 2
    air = (
        occ.Box(tuple(middle - enclosure), tuple(middle + enclosure))
        if enclosure
        else occ.Sphere(tuple(middle), radius)
    )
    air.faces.name, parts = "ground" if enclosure else "outer", list(zip(whole.solids, roles, strict=True))
    metal = [solid for solid, role in parts if isinstance(role, str)]
    for solid, role in parts:
        if isinstance(role, str):
            solid.faces.name = role
    bodies = []
    for solid, role in parts:
        air -= solid
        if not isinstance(role, str):
            for conductor in metal:
                solid -= conductor
            bodies.append(solid.mat(str(role)))
    return occ.OCCGeometry(occ.Glue([air.mat("1.0"), *bodies])), radius


def steps(
    file: str, roles: list[str | float], enclosure: float | None, order: int, safety: float, setting: str
) -> Iterator[tuple[float, float, list[Floats]]]:
    """Give after each solve the seconds, the capacitance [pF], and three samplings of the field on metal [kV/cm]."""
    start = time.perf_counter()
    geometry, radius = _geometry(file, roles, enclosure)
    settings = netgen.meshing.MeshingParameters(
        grading=0.7, curvaturesafety=safety, segmentsperedge=0.3, optsteps2d=2, optsteps3d=1
    )
    if (mesh := peer.meshed(geometry, settings, order)) is None:
        return
    permittivity = ng.CF([float(name) for name in mesh.GetMaterials()])
    while True:
        with peer.threaded():
            space = peer.space_of(mesh, setting, order=order, dirichlet="live|ground")
            form = ng.BilinearForm(space, symmetric=True)
            form += ng.BFI("laplace", coef=permittivity)
            if not enclosure:
                form += space.TrialFunction() * space.TestFunction() / radius * ng.ds("outer")
            potential = peer.potential_of(form, setting, 1e-4)[0]
            energy = ng.InnerProduct(form.mat * potential.vec, potential.vec)
            in_air = ng.BoundaryFromVolumeCF(ng.Norm(ng.grad(potential)) * mesh.MaterialCF({"1.0": 1}, default=0))
            rules, metal = (ng.IntegrationRule(ng.TRIG, degree) for degree in (1, 2, 4)), mesh.Boundaries("live|ground")
            fields = [10 * in_air(mesh.MapToAllElements(rule, metal)) for rule in rules]
        yield time.perf_counter() - start, 1e9 * epsilon_0 * energy, fields
        with peer.threaded():
            flux, smooth = permittivity * ng.grad(potential), ng.GridFunction(ng.HDiv(mesh, order=order - 1))
            smooth.Set(flux)
            errors = ng.Integrate((flux - smooth) * (flux - smooth) / permittivity, mesh, element_wise=True).NumPy()
            mesh.ngmesh.Elements3D().NumPy()["refine"] = errors > MARKED_SHARE * errors.max()
            mesh.ngmesh.Elements2D().NumPy()["refine"] = False
            mesh.Refine()
            mesh.Curve(order)
