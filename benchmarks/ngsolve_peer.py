"""The benchmark problem in NGSolve: on fieldsim's mesh, and from the geometry with Netgen's own mesher."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import netgen.meshing
import ngsolve as ng
import numpy as np
from ngsolve.krylovspace import CGSolver

from fieldsim.solver.system import Materials
from geometries.arrays import Floats
from geometries.meshing.mesh import TaggedMesh

# Netgen numbers the mid-nodes of a tetrahedron 01, 02, 03, 12, 13, 23, and its orientation is the opposite of ours.
TET10, TRI6 = [1, 0, 2, 3, 4, 5, 8, 6, 7, 9], [0, 1, 2, 4, 5, 3]
CONDUCTORS = "live|ground|outer"
# NGSolve's own preconditioners, as (name, flags of the space, flags of the preconditioner).
# Plain h1amg is left out: it is over ten times slower than the best here, and stalls on some meshes.
BUILT_IN: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "bddc": ("bddc", {}, {}),
    "bddc, vertex wirebasket": ("bddc", {"wb_withedges": False}, {}),
    "bddc, vertex wirebasket, h1amg": ("bddc", {"wb_withedges": False}, {"coarsetype": "h1amg"}),
    "multigrid": ("multigrid", {}, {}),
}
OURS, DIRECT = "fieldsim's two-level", "sparsecholesky"


@contextmanager
def threaded() -> Iterator[None]:
    """Only while NGSolve works, since its idle threads keep their cores busy."""
    with ng.TaskManager():
        yield


def imported(mesh: TaggedMesh) -> Any:
    """The same curved cells, node for node."""
    corner = np.zeros(len(mesh.points), bool)
    corner[mesh.cells[:, :4]] = True
    assert corner[: corner.sum()].all(), "Netgen wants the corners first"
    result = netgen.meshing.Mesh(dim=3)
    result.AddPoints(np.ascontiguousarray(mesh.points))
    ids = [netgen.meshing.PointId(number + 1) for number in range(len(mesh.points))]
    for name, rows in mesh.regions.items():
        index = result.AddRegion(name, dim=3)
        for cell in mesh.cells[rows][:, TET10].tolist():
            result.Add(netgen.meshing.Element3D(index, [ids[node] for node in cell]))
    for name, facets in mesh.faces.items():
        index = result.AddRegion(name, dim=2)
        for facet in facets[:, TRI6].tolist():
            result.Add(netgen.meshing.Element2D(index, [ids[node] for node in facet]))
    return ng.Mesh(result)


class TwoLevel(ng.BaseMatrix):  # type: ignore[misc]
    """Gauss–Seidel on all unknowns around a solve on the vertices, in NGSolve's own compiled operators."""

    def __init__(self, matrix: Any, space: Any) -> None:
        super().__init__()
        vertices = ng.BitArray(space.FreeDofs())
        vertices[space.mesh.nv :] = False
        self.matrix, self.smoother = matrix, matrix.CreateSmoother(space.FreeDofs())
        self.coarse = matrix.Inverse(vertices, inverse="sparsecholesky")

    def Mult(self, residual: Any, correction: Any) -> None:
        correction[:] = 0
        self.smoother.Smooth(correction, residual)
        correction.data += self.coarse * (residual - self.matrix * correction)
        self.smoother.SmoothBack(correction, residual)

    def Shape(self) -> Any:
        return self.matrix.shape

    def CreateVector(self, column: bool) -> Any:
        return self.matrix.CreateVector(column)


def space_of(mesh: Any, setting: str, **flags: Any) -> Any:
    return ng.H1(mesh, **flags, **(BUILT_IN[setting][1] if setting in BUILT_IN else {}))


def potential_of(form: Any, setting: str, tolerance: float) -> tuple[Any, int]:
    """Assembles the form, and solves it for 1 V on the face "live". Also gives the iterations."""
    space, mesh = form.space, form.space.mesh
    name, _, flags = BUILT_IN.get(setting, (None, {}, {}))
    preconditioner = ng.Preconditioner(form, name, **flags) if name else None
    form.Assemble()
    potential = ng.GridFunction(space)
    live = np.flatnonzero(np.array(list(space.GetDofs(mesh.Boundaries("live"))))[: mesh.nv])
    potential.vec.FV().NumPy()[live] = 1
    if setting == DIRECT:
        potential.vec.data -= form.mat.Inverse(space.FreeDofs(), inverse=DIRECT) * (form.mat * potential.vec)
        return potential, 1
    approximate = preconditioner.mat if preconditioner else TwoLevel(form.mat, space)
    inverse = CGSolver(form.mat, approximate, tol=tolerance, maxiter=400, conjugate=False)
    potential.vec.data -= inverse * (form.mat * potential.vec)
    return potential, inverse.iterations


@threaded()
def solve(
    mesh: Any, materials: Materials, x: Floats, height: float, setting: str, tolerance: float, order: int = 2
) -> tuple[Floats, int]:
    """Assembly, solve and profile. Returns |E| [kV/cm at 1 kV] at the path's points `x`, and the iterations."""
    # Water conducts so well that its admittivity's magnitude gives the same field, in real arithmetic.
    space = space_of(mesh, setting, order=order, dirichlet=CONDUCTORS)
    admittivity = ng.CF([abs(materials[region]) for region in mesh.GetMaterials()])
    # The hand-coded integrator is quicker than the symbolic one.
    form = ng.BilinearForm(space, symmetric=True)
    form += ng.BFI("laplace", coef=admittivity)
    potential, iterations = potential_of(form, setting, tolerance)
    # A hair off the plane of symmetry, where the search for a cell can fail.
    strength = ng.grad(potential)(mesh(x, np.full_like(x, 1e-7), np.full_like(x, height)))
    return 10 * np.linalg.norm(strength, axis=1), iterations


@threaded()
def meshed(geometry: Any, settings: Any, order: int) -> Any:
    """None where Netgen fails, as it does on some coarse meshes."""
    try:
        mesh = ng.Mesh(geometry.GenerateMesh(settings))
    except netgen.meshing.NgException:
        return None
    cells = mesh.ngmesh.Elements3D() if mesh.dim == 3 else mesh.ngmesh.Elements2D()
    if len(np.unique(cells.NumPy()["index"])) < len(mesh.GetMaterials()):
        return None  # it has left a solid empty, and a solve would crash
    mesh.Curve(order)
    return mesh
