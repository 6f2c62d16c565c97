"""The solved field on triangles, such as those that cover the surfaces of a model's bodies."""

from dataclasses import dataclass

import numpy as np

from fieldsim.report.views.outlines import revolved_triangles, straightened, thinned
from fieldsim.report.views.slicing import reaching, region_node_keys
from fieldsim.solver.elements.cell_samples import CellSamples
from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats, Indices, Mask, marked
from geometries.elements import element
from geometries.specimen import CONDUCTORS, Role, Specimen
from geometries.symmetry import Axial, Mirror

# The number of angular steps for a body of revolution. A detailed outline gets fewer.
MIN_TURNS, MAX_TURNS = 36, 64


@dataclass(frozen=True, eq=False)
class Patch:
    """Triangles with the field at their points, at 1 kV. Each region has its own points, since the field jumps."""

    values: Floats
    """A row for each point: x, y, z [mm], |E| [kV/cm] and, in a section, the real and imaginary potential [kV]."""
    simplices: Indices
    """The triangles, or the line segments of an outline that has yet to be revolved."""

    @property
    def points(self) -> Floats:
        return self.values[:, :3]

    @property
    def field_kv_cm(self) -> Floats:
        return self.values[:, 3]

    @property
    def potential_kv(self) -> Complexes:
        return self.values[:, 4] + 1j * self.values[:, 5]

    def with_image(self, mirror: Mirror) -> "Patch":
        """Return the patch together with its mirror image."""
        image = np.hstack([mirror.reflected(self.points), self.values[:, 3:]])
        simplices = np.vstack([self.simplices, self.simplices[:, ::-1] + len(self.values)])
        return Patch(np.vstack([self.values, image]), simplices)

    def with_simplices(self, simplices: Indices) -> "Patch":
        """Return a patch of these simplices, without the points that they do not use."""
        used, numbers = np.unique(simplices, return_inverse=True)
        return Patch(self.values[used], numbers.reshape(simplices.shape))

    def thinned(self, spacing: float) -> "Patch":
        return self.with_simplices(thinned(self.points, self.simplices, spacing))


def _nodal_values(specimen: Specimen, field: Field, cells: Indices) -> tuple[Indices, Floats]:
    """Return the sorted keys of the cells' nodes, and a row of `Patch.values` for each."""
    mesh, nodes = field.mesh, field.mesh.cells[cells]
    xi, blocks = element(nodes.shape[1]).nodes, np.array_split(cells, 1 + len(cells) // 500)
    strength = 10 * np.vstack([CellSamples(mesh, block, xi).magnitudes(field) for block in blocks])
    keys, numbers = np.unique(region_node_keys(mesh, nodes, cells), return_inverse=True)
    strength = np.nan_to_num(strength).clip(1e-12, 1e12)
    # At a corner whose three edges all lie on an electrode the gradient vanishes, so the cell's mean stands in.
    typical = np.sqrt(strength).mean(axis=1, keepdims=True) ** 2
    mean = mean_at_nodes(field, cells, numbers, np.where(strength < 1e-6 * typical, typical, strength))
    return keys, np.column_stack([specimen.symmetry.placed(mesh.points[keys % len(mesh.points)]), mean])


def mean_at_nodes(field: Field, cells: Indices, nodes: Indices, strength: Floats) -> Floats:
    """Return the field at each node, averaged over the values [simplex, node] that its cells give there."""
    weights = np.repeat(np.where(_are_slivers(field, cells), 1e-9, 1.0), strength.shape[1])
    # Square roots are averaged, because a curved cell can be nearly flat at a node and give a huge gradient there.
    roots = np.bincount(nodes.ravel(), weights * np.sqrt(strength.ravel())) / np.bincount(nodes.ravel(), weights)
    return roots**2


def _are_slivers(field: Field, cells: Indices) -> Mask:
    """Return which cells have all their nodes on one conductor, and therefore no field."""
    potentials = field.potential[field.mesh.cells[cells]]
    return np.asarray((potentials == potentials[:, :1]).all(axis=1))


def surface_patches(specimen: Specimen, field: Field, box: Floats, max_triangles: int) -> dict[str, Patch]:
    """Return the surface of each body that touches the gas and reaches into a box, with the field in the gas."""
    mesh, boundary, symmetry = field.mesh, specimen.boundary_facets, specimen.symmetry
    body = np.where(specimen.has_role(boundary.face, *CONDUCTORS), boundary.face, boundary.beyond)
    seen = specimen.has_role(boundary.inside, Role.GAS) & specimen.has_role(body, *CONDUCTORS, Role.SOLID, Role.WATER)
    on = np.flatnonzero(seen)[reaching(mesh.points, boundary.nodes[seen], box)]
    if not len(on):
        return {}
    cells = np.unique(boundary.cells[on])
    # A sliver's nodes get their field from the cells behind it.
    in_sliver = marked(len(mesh.points), mesh.cells[cells[_are_slivers(field, cells)], mesh.dimension + 1 :])
    cells = np.union1d(cells, np.flatnonzero(in_sliver[mesh.cells].any(axis=1)))
    keys, values = _nodal_values(specimen, field, cells)
    facets = np.searchsorted(keys, region_node_keys(mesh, boundary.nodes[on], boundary.cells[on]))
    budget = max_triangles // (2 * MIN_TURNS if isinstance(symmetry, Axial) else symmetry.copies)
    curved, patches = len(straightened(facets)) <= budget, {}
    for number in np.unique(body[on]):
        own = facets[body[on] == number]
        simplices = straightened(own) if curved else own[:, : mesh.dimension]
        patches[specimen.names[number]] = Patch(values, simplices).with_simplices(simplices)
    spacing = 2e-4 * float((box[1] - box[0]).max())
    while (count := sum(len(patch.simplices) for patch in patches.values())) > budget:
        patches, spacing = {name: patch.thinned(spacing) for name, patch in patches.items()}, 1.4 * spacing
    patches = {name: patch for name, patch in patches.items() if len(patch.simplices)}
    if isinstance(symmetry, Axial):
        turns = min(max_triangles // (2 * count), MAX_TURNS)
        return {name: _revolved(patch, symmetry, turns) for name, patch in patches.items()}
    if isinstance(symmetry, Mirror):
        return {name: patch.with_image(symmetry) for name, patch in patches.items()}
    return patches


def _revolved(outline: Patch, symmetry: Axial, turns: int) -> Patch:
    points, triangles = revolved_triangles(symmetry, symmetry.folded(outline.points), outline.simplices, turns)
    return Patch(np.column_stack([points, np.repeat(outline.field_kv_cm, turns)]), triangles)
