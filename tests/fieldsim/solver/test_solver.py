import threading
from dataclasses import replace

import numpy as np
import pytest
import skfem
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

import fieldsim
from fieldsim.case.arrangement import arrangement_of
from fieldsim.solver.elements import assembly, weak_form
from fieldsim.solver.elements.basis import ELEMENTS, basis
from fieldsim.solver.elements.cell_samples import CellSamples, towards_corners
from fieldsim.solver.elements.locate import Locations, Locator
from fieldsim.solver.elements.space import Space
from fieldsim.solver.field import Field
from fieldsim.solver.linear import full_solver, two_level
from fieldsim.solver.linear.full_solver import solve
from fieldsim.solver.linear.threads import together
from fieldsim.solver.reduction.reduced_solver import ReducedSolver
from fieldsim.solver.system import BoundaryConditions, System
from geometries.elements import element
from geometries.meshing.curving import MidNodes, oriented
from geometries.meshing.mesh import TaggedMesh

MATERIALS = {"air": 1, "slab": 4, "water": 80 - 3.6e6j, "film": 0.1 - 3e3j}
SOLVED_TO = {2: 1e-6, 3: 4e-6}


@pytest.fixture(scope="module", params=[2, 3], ids=["quadratic", "cubic"])
def system(request):
    arrangement = arrangement_of(
        fieldsim.load_case("needle-needle", {"droplets.count": 1, "mesh.order": request.param})
    )
    boundaries = BoundaryConditions(films=("film",), open=("outer",))
    return System(arrangement.scaled({2: 2.2, 3: 1.5}[request.param]).build().mesh, boundaries, order=request.param)


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize(
    ("straight", "curved"),
    [(skfem.MeshTet().refined(1), skfem.MeshTet2), (skfem.MeshTri().refined(2), skfem.MeshTri2)],
    ids=["3D", "axisymmetric"],
)
def test_the_kernel_gives_the_matrices_of_the_weak_form(straight, curved, order):
    straight, dimension = type(straight)(straight.p, np.sort(straight.t, axis=0)), straight.dim()
    mesh = curved.from_mesh(straight.translated([1.0] * straight.dim()))
    bent = mesh.doflocs.copy()
    bent[-1] += 0.2 * np.maximum(bent[0] - 1.5, 0) ** 2  # half of the cells stay straight
    mesh = replace(mesh, doflocs=bent)
    shape = ELEMENTS[order][dimension - 1]()
    cells = skfem.Basis(mesh, shape, intorder=5 if dimension == 3 else 3 * order - 1)
    boundary = skfem.FacetBasis(mesh, shape, intorder=3 * order - 1)
    points, nodes = bent.T.copy(), mesh.dofs.element_dofs.T.astype(np.int32)
    # scikit-fem's cells have either orientation.
    corners = mesh.dim() + 1
    flipped = np.linalg.det(points[nodes[:, 1:corners]] - points[nodes[:, :1]]) < 0
    nodes[flipped] = nodes[flipped][:, [1, 0, 2, 3, 4, 6, 5, 8, 7, 9] if corners == 4 else [1, 0, 2, 3, 5, 4]]
    middle = {
        frozenset(cell[edge]): cell[k] for cell in nodes for k, edge in enumerate(element(len(cell)).edges, corners)
    }
    edges = element(3 * (corners - 2)).edges
    facets = np.array([[*f, *(middle[frozenset(f[e])] for e in edges)] for f in mesh.facets[:, boundary.find].T])
    space = Space(nodes, *np.zeros((2, len(points)), bool), order=order)
    # Our functions at scikit-fem's nodes.
    dofs, functions = space.in_mesh_order(space.cells), basis(dimension, order).values(shape.doflocs)
    same = KDTree(cells.doflocs.T).query(element(nodes.shape[1]).values(shape.doflocs) @ points[nodes])[1]
    mixed = np.zeros((cells.N, space.size))
    mixed[same[:, :, None], dofs[:, None]] = functions
    assert np.linalg.matrix_rank(mixed) == cells.N == space.size
    facets, tagged = space.ordered(facets), TaggedMesh(points, nodes, {}, {})
    for ours, theirs in (
        (assembly.stiffness(tagged, space.cells, space), weak_form.volume.assemble(cells)),
        (assembly.stiffness(tagged, facets, space), weak_form.film.assemble(boundary)),
        (
            assembly.open_boundary(tagged, facets, space, np.zeros(mesh.dim())),
            weak_form.open_boundary.assemble(boundary),
        ),
    ):
        assert abs(ours + ours.T - mixed.T @ theirs @ mixed).max() < 1e-7 * abs(theirs).max()
        assert not sparse.triu(ours, 1).nnz


@pytest.mark.parametrize("film", [0, -0.1j, -2e5j, -3e8j])
def test_the_iteration_agrees_with_a_direct_solve_at_any_contrast(system, film):
    materials, n = MATERIALS | {"film": film}, system.unknowns
    half, applied = system.half(system.weights(materials)), system.space.applied
    whole = (half + half.T).tocsc()
    direct = np.append(splu(whole[:n, :n], "MMD_AT_PLUS_A", 0.0).solve(-(whole @ applied)[:n]), applied[n:])
    field = solve(system, materials)
    assert (
        np.abs(field.potential - Field.of(system, materials, direct, 0).potential).max() < SOLVED_TO[system.space.order]
    )
    assert field.iterations < {2: 30, 3: 45}[system.space.order]


def test_the_reduced_model_follows_a_film_with_few_full_solves(system):
    reduced = ReducedSolver(system)
    films = np.geomspace(1e-1, 1e8, 61)
    for number, film in enumerate([*films[::4], *films]):
        materials = MATERIALS | {"film": -1j * film}
        field = reduced.solve(materials)
        if number % 7 == 3:
            whole = solve(system, materials)
            assert np.abs(field.potential - whole.potential).max() < 1e-5
            found, expected = field.admittance(), whole.admittance()
            assert (found.real, found.imag) == pytest.approx((expected.real, expected.imag), rel=1e-3)
    assert reduced.full_solves < 30


def test_the_reduced_model_notices_what_it_has_not_seen(system):
    reduced = ReducedSolver(system)
    for materials in (MATERIALS, MATERIALS | {"film": 0, "water": 80}, MATERIALS | {"film": 0, "water": 80 - 50j}):
        assert np.abs(reduced.solve(materials).potential - solve(system, materials).potential).max() < 1e-5


def test_a_thin_film_shares_its_preconditioner_with_the_bare_surface(system, monkeypatch):
    made, make = [], full_solver.TwoLevel
    monkeypatch.setattr(full_solver, "TwoLevel", lambda *parts: made.append(1) or make(*parts))
    reduced, bare = ReducedSolver(system), MATERIALS | {"film": 0}
    dewy, found = reduced.solve(bare | {"film": 0.09}), reduced.solve(bare)
    assert len(made) == 1 and np.abs(dewy.potential - found.potential).max() > 1e-3
    assert np.abs(found.potential - solve(system, bare).potential).max() < SOLVED_TO[system.space.order]


def test_cubic_iterations_do_not_grow_with_the_mesh():
    arrangement, boundaries = arrangement_of(fieldsim.load_case("standard")), BoundaryConditions(open=("outer",))
    systems = [System(arrangement.scaled(size).build().mesh, boundaries, order=3) for size in (1.6, 0.7)]
    assert systems[1].unknowns > 4 * systems[0].unknowns
    assert max(solve(each, MATERIALS).iterations for each in systems) < 25


def test_threads_follow_the_limit_on_blas_and_change_no_result(system):
    names, fields = {}, {}
    for count in (1, 2):
        with threadpool_limits(count):
            names[count] = set(together(threading.get_ident, threading.get_ident))
            fields[count] = solve(System(system.mesh, system.boundaries, order=system.space.order), MATERIALS)
            with pytest.raises(ZeroDivisionError):
                together(int, lambda: 1 / 0)
    assert [len(names[count]) for count in (1, 2)] == [1, 2]
    assert np.abs(fields[1].potential - fields[2].potential).max() < SOLVED_TO[system.space.order]


def test_a_pattern_extends_the_field_to_the_corners_of_straight_cells(system):
    field, corners = solve(system, MATERIALS), element(10).nodes[:4]
    cells = np.flatnonzero(~element(10).is_curved(system.mesh.points, system.mesh.cells))[::20]
    xi, extension = towards_corners(corners, system.space.order)
    expected = field.at(Locations(np.repeat(cells, 4), np.tile(corners, (len(cells), 1))))[1].reshape(-1, 4, 3)
    assert extension @ CellSamples(system.mesh, cells, xi).vectors(field) == pytest.approx(expected, abs=1e-9)
    assert CellSamples(system.mesh, cells, corners).magnitudes(field) == pytest.approx(np.linalg.norm(expected, axis=2))


def test_points_are_found_in_curved_cells_and_not_in_electrodes(system):
    mesh, rng = system.mesh, np.random.default_rng(0)
    cells = rng.choice(np.flatnonzero(element(10).is_curved(mesh.points, mesh.cells)), 500)
    xi = 0.05 + 0.8 * rng.dirichlet(np.ones(4), 500)[:, 1:]
    found = system.locator.locate(np.einsum("pn,pnx->px", element(10).values(xi), mesh.points[mesh.cells[cells]]))
    assert np.array_equal(found.cells, cells) and found.xi == pytest.approx(xi, abs=1e-6)
    assert system.locator.locate(np.array([[-15.25, 0.0, 0.2], [1e4, 0, 0]])).cells.tolist() == [-1, -1]


def test_no_convergence_is_an_error(system, monkeypatch):
    monkeypatch.setattr(two_level, "MAX_ITERATIONS", 3)
    with pytest.raises(fieldsim.SolveError, match="did not converge"):
        solve(system, MATERIALS)


def test_an_inverted_cell_is_an_error(system):
    points = system.mesh.points.copy()
    points[system.mesh.cells[0, 4]] += 50
    with pytest.raises(fieldsim.SolveError, match="inverted cell"):
        System(replace(system.mesh, points=points), system.boundaries)


def test_a_missing_region_or_face_is_an_error(system):
    with pytest.raises(fieldsim.SolveError, match="No material is given for the region water"):
        solve(system, {"air": 1, "slab": 4})
    with pytest.raises(fieldsim.SolveError, match="no face named shield"):
        System(system.mesh, BoundaryConditions(earthed=("shield",)))


def test_a_point_in_a_large_cell_is_found_beside_many_small_ones():
    grid = skfem.MeshTri.init_tensor(np.append(np.linspace(0, 1, 400), 100), np.array([1, 1.5, 2]))
    mid = MidNodes(grid.p.T, oriented(grid.p.T, grid.t.T))
    found = Locator(TaggedMesh(mid.points, mid.cells, {}, {})).locate(np.array([[1.5, 1.2], [-1, 1.2]]))
    assert found.strictly_inside.tolist() == [True, False]
    assert element(6).positions(mid.points[mid.cells[found.cells]], found.xi)[0] == pytest.approx([1.5, 1.2])
