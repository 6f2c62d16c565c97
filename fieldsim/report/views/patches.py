"""The solved field on triangles, such as those that cover the surfaces of a model's bodies."""

from dataclasses import dataclass

import numpy as np

from fieldsim.report.views.outlines import straightened, thinned
from fieldsim.report.views.slicing import reaching
from fieldsim.solver.elements.cell_samples import CellSamples
from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats, Indices, Mask, marked
from geometries.elements import element
from geometries.specimen import CONDUCTORS, Role, Specimen
from geometries.symmetry import Axial, Mirror

# Into how many steps a body of revolution is turned: with a detailed outline, and with a plain one.
MIN_TURNS, MAX_TURNS = 36, 64


@dataclass(frozen=True, eq=False)
class Patch:
    """Values at 1 kV applied. Each region has its own points, since the field jumps between them."""

    values: Floats
    """[point, x y z |E|]. On a plane, the real and the imaginary part of the potential follow."""
    simplices: Indices
    """Triangles, or the lines of an outline that is yet to be turned."""

    @property
    def points(self) -> Floats:
        return self.values[:, :3]

    @property
    def field_kv_cm(self) -> Floats:
        return self.values[:, 3]

    @property
    def potential_kv(self) -> Complexes:
        return self.values[:, 4] + 1j * self.values[:, 5]

    def reflected(self, mirror: Mirror) -> "Patch":
        return Patch(np.hstack([mirror.reflected(self.points), self.values[:, 3:]]), self.simplices[:, ::-1])

    def joined(self, other: "Patch") -> "Patch":
        simplices = np.vstack([self.simplices, other.simplices + len(self.values)])
        return Patch(np.vstack([self.values, other.values]), simplices)

    def with_simplices(self, simplices: Indices) -> "Patch":
        """Without the points that they leave unused."""
        used, numbers = np.unique(simplices, return_inverse=True)
        return Patch(self.values[used], numbers.reshape(simplices.shape))

    def thinned(self, spacing: float) -> "Patch":
        return self.with_simplices(thinned(self.points, self.simplices, spacing))


class _Nodal:
    """The values of a patch at the nodes of some cells."""

    def __init__(self, specimen: Specimen, field: Field, cells: Indices) -> None:
        self._field, mesh, nodes = field, field.mesh, field.mesh.cells[cells]
        xi, blocks = element(nodes.shape[1]).nodes, np.array_split(cells, 1 + len(cells) // 500)
        strength = 10 * np.vstack([CellSamples(mesh, block, xi).magnitudes(field) for block in blocks])
        self._keys, numbers = np.unique(self._keys_of(nodes, cells).ravel(), return_inverse=True)
        # The mean of roots, because a curved cell can be nearly flat at a node and give a wild gradient there.
        roots = np.sqrt(np.nan_to_num(strength.ravel()).clip(1e-12, 1e12))
        # At a corner whose three edges all lie on an electrode the gradient vanishes, so the cell's mean stands in.
        typical = np.repeat(roots.reshape(nodes.shape).mean(axis=1), nodes.shape[1])
        roots = np.where(roots < 1e-3 * typical, typical, roots)
        weights = np.repeat(np.where(are_slivers(field, cells), 1e-9, 1.0), nodes.shape[1])
        mean = (np.bincount(numbers, weights * roots) / np.bincount(numbers, weights)) ** 2
        own = self._keys % len(mesh.points)
        self.values = np.column_stack([specimen.symmetry.placed(mesh.points[own]), mean])

    def _keys_of(self, nodes: Indices, cells: Indices) -> Indices:
        regions = self._field.system.locator.region_of[cells, None].astype(np.int64)
        return nodes + len(self._field.mesh.points) * regions

    def rows(self, nodes: Indices, cells: Indices) -> Indices:
        """In `values`, for nodes [simplex, node] as each simplex's cell has them."""
        return np.searchsorted(self._keys, self._keys_of(nodes, cells))

    def patch(self, simplices: Indices) -> Patch:
        return Patch(self.values, simplices).with_simplices(simplices)


def are_slivers(field: Field, cells: Indices) -> Mask:
    """A cell with all its nodes on one conductor has no field."""
    potentials = field.potential[field.mesh.cells[cells]]
    return np.asarray((potentials == potentials[:, :1]).all(axis=1))


def surface_patches(specimen: Specimen, field: Field, box: Floats, max_triangles: int) -> dict[str, Patch]:
    """The whole surface of each body that the gas meets, with the field in the gas, as far as it reaches a box."""
    mesh, boundary_facets, symmetry = field.mesh, specimen.boundary_facets, specimen.symmetry
    body = np.where(specimen.having(boundary_facets.face, *CONDUCTORS), boundary_facets.face, boundary_facets.beyond)
    seen = specimen.having(boundary_facets.inside, Role.GAS) & specimen.having(
        body, *CONDUCTORS, Role.SOLID, Role.WATER
    )
    on = np.flatnonzero(seen)[reaching(mesh.points, boundary_facets.nodes[seen], box)]
    if not len(on):
        return {}
    cells = np.unique(boundary_facets.cells[on])
    # A sliver's nodes get their field from the cells behind it.
    in_sliver = marked(len(mesh.points), mesh.cells[cells[are_slivers(field, cells)], mesh.dimension + 1 :])
    nodal = _Nodal(specimen, field, np.union1d(cells, np.flatnonzero(in_sliver[mesh.cells].any(axis=1))))
    facets = nodal.rows(boundary_facets.nodes[on], boundary_facets.cells[on])
    budget = max_triangles // (2 * MIN_TURNS if isinstance(symmetry, Axial) else symmetry.copies)
    curved, patches = len(straightened(facets)) <= budget, {}
    for number in np.unique(body[on]):
        own = facets[body[on] == number]
        patches[specimen.names[number]] = nodal.patch(straightened(own) if curved else own[:, : mesh.dimension])
    spacing = 2e-4 * float((box[1] - box[0]).max())
    while (count := sum(len(patch.simplices) for patch in patches.values())) > budget:
        patches, spacing = {name: patch.thinned(spacing) for name, patch in patches.items()}, 1.4 * spacing
    patches = {name: patch for name, patch in patches.items() if len(patch.simplices)}
    if isinstance(symmetry, Axial):
        turns = min(max_triangles // (2 * count), MAX_TURNS)
        return {name: _turned(patch, symmetry, turns) for name, patch in patches.items()}
    if isinstance(symmetry, Mirror):
        return {name: patch.joined(patch.reflected(symmetry)) for name, patch in patches.items()}
    return patches


def _turned(outline: Patch, symmetry: Axial, turns: int) -> Patch:
    angles, turn = np.linspace(0, 2 * np.pi, turns, endpoint=False)[:, None], np.arange(turns)
    spokes = np.cos(angles) * symmetry.radial + np.sin(angles) * np.cross(symmetry.axis, symmetry.radial)
    along, radius = symmetry.folded(outline.points).T[:, :, None, None]
    values = np.repeat(outline.values, turns, axis=0)
    values[:, :3] = (symmetry.origin + along * symmetry.axis + radius * spokes).reshape(-1, 3)
    a, b, c, d = (turns * ends[:, None] + (turn + step) % turns for step in (0, 1) for ends in outline.simplices.T)
    return Patch(values, np.stack([a, b, d, a, d, c], axis=2).reshape(-1, 3))
