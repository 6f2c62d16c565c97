"""The solved field on flat triangles: on a plane through the model, or on the surfaces of its bodies."""

from dataclasses import dataclass, replace

import numpy as np

from fieldsim.report.outlines import NUDGE, mirror_of, straightened, thinned
from fieldsim.report.view import View
from fieldsim.solver.field import Field
from fieldsim.solver.pattern import Pattern
from geometries.arrays import Floats, Indices, Mask, marked
from geometries.elements import element
from geometries.meshing.curving import MidNodes
from geometries.meshing.mesh import edge_keys
from geometries.specimen import CONDUCTORS, Role, Specimen
from geometries.symmetry import Axial, Mirror

# A second-order tetrahedron as flat ones on the same nodes.
SUB_TETRAHEDRA = np.array(
    [[0, 4, 6, 7], [4, 1, 5, 8], [6, 5, 2, 9], [7, 8, 9, 3], [6, 8, 4, 5], [6, 8, 5, 9], [6, 8, 9, 7], [6, 8, 7, 4]]
)
# The edges that a plane cuts, as triangles, by how many of a tetrahedron's corners lie below it. Those come first.
CUT_EDGES = {
    1: [[(0, 1), (0, 2), (0, 3)]],
    2: [[(0, 2), (0, 3), (1, 3)], [(0, 2), (1, 3), (1, 2)]],
    3: [[(0, 3), (1, 3), (2, 3)]],
}
# Into how many steps a body of revolution is turned: with a detailed outline, and with a plain one.
MIN_TURNS, MAX_TURNS = 36, 64
# A section of more triangles than this is fine enough as it is.
MAX_QUARTERED = 6000


@dataclass(frozen=True, eq=False)
class Patch:
    """Values at 1 kV applied. Each region has its own points, since the field jumps between them."""

    values: Floats
    """[point, x y z |E| |φ|]"""
    simplices: Indices
    """Triangles, or the lines of an outline that is yet to be turned."""

    @property
    def points(self) -> Floats:
        return self.values[:, :3]

    @property
    def field_kv_cm(self) -> Floats:
        return self.values[:, 3]

    @property
    def potential_kv(self) -> Floats:
        return self.values[:, 4]

    def reflected(self, mirror: Mirror) -> "Patch":
        return Patch(np.hstack([mirror.reflected(self.points), self.values[:, 3:]]), self.simplices[:, ::-1])

    def joined(self, other: "Patch") -> "Patch":
        simplices = np.vstack([self.simplices, other.simplices + len(self.values)])
        return Patch(np.vstack([self.values, other.values]), simplices)

    def with_simplices(self, simplices: Indices) -> "Patch":
        """Without the points that they leave unused."""
        used, numbers = np.unique(simplices, return_inverse=True)
        return Patch(self.values[used], numbers.reshape(simplices.shape))

    def quartered(self) -> "Patch":
        mid = MidNodes(self.values, self.simplices)
        return Patch(mid.points, straightened(mid.cells))

    def thinned(self, spacing: float) -> "Patch":
        return self.with_simplices(thinned(self.points, self.simplices, spacing))


class _Nodal:
    """The values of a patch at the nodes of some cells."""

    def __init__(self, specimen: Specimen, field: Field, cells: Indices) -> None:
        self._field, mesh, nodes = field, field.mesh, field.mesh.cells[cells]
        xi, blocks = element(nodes.shape[1]).nodes, np.array_split(cells, 1 + len(cells) // 500)
        strength = 10 * np.vstack([Pattern(mesh, block, xi).magnitudes(field) for block in blocks])
        self._keys, numbers = np.unique(self._keys_of(nodes, cells).ravel(), return_inverse=True)
        # The mean of roots, because a curved cell can be nearly flat at a node and give a wild gradient there.
        roots = np.sqrt(np.nan_to_num(strength.ravel()).clip(1e-12, 1e12))
        # At a corner whose three edges all lie on an electrode the gradient vanishes, so the cell's mean stands in.
        typical = np.repeat(roots.reshape(nodes.shape).mean(axis=1), nodes.shape[1])
        roots = np.where(roots < 1e-3 * typical, typical, roots)
        weights = np.repeat(np.where(_are_slivers(field, cells), 1e-9, 1.0), nodes.shape[1])
        mean = (np.bincount(numbers, weights * roots) / np.bincount(numbers, weights)) ** 2
        own = self._keys % len(mesh.points)
        self.values = np.column_stack([specimen.symmetry.placed(mesh.points[own]), mean, np.abs(field.potential[own])])

    def _keys_of(self, nodes: Indices, cells: Indices) -> Indices:
        regions = self._field.system.locator.region_of[cells, None].astype(np.int64)
        return nodes + len(self._field.mesh.points) * regions

    def rows(self, nodes: Indices, cells: Indices) -> Indices:
        """In `values`, for nodes [simplex, node] as each simplex's cell has them."""
        return np.searchsorted(self._keys, self._keys_of(nodes, cells))

    def patch(self, simplices: Indices) -> Patch:
        return Patch(self.values, simplices).with_simplices(simplices)


def _are_slivers(field: Field, cells: Indices) -> Mask:
    """A cell with all its nodes on one conductor has no field."""
    potentials = field.potential[field.mesh.cells[cells]]
    return np.asarray((potentials == potentials[:, :1]).all(axis=1))


def _reaching(points: Floats, simplices: Indices, box: Floats) -> Indices:
    """The rows of the simplices whose bounds meet a box."""
    rows = np.arange(len(simplices))
    for axis in np.argsort(box[1] - box[0]):
        along = np.ascontiguousarray(points[:, axis])[simplices[rows]]
        rows = rows[(along.max(axis=1) >= box[0, axis]) & (along.min(axis=1) <= box[1, axis])]
    return rows


def section(specimen: Specimen, field: Field, view: View, window: Floats) -> Patch:
    """The view's plane through the whole model, as far as it shows in the window."""
    mirror = mirror_of(specimen.symmetry)
    if mirror is None:
        return _cut(specimen, field, view, window)
    if lies_in_mirror(specimen, view):
        return _mirror_plane(specimen, field, view, window)
    image = replace(
        view,
        axes=mirror.reflected(view.zero + view.axes) - mirror.reflected(view.zero[None]),
        zero=mirror.reflected(view.zero[None])[0],
    )
    if abs(view.normal @ mirror.normal) > 1e-9:
        return _cut(specimen, field, view, window).joined(_cut(specimen, field, image, window).reflected(mirror))
    # The plane is its own image, so one cut gives both halves.
    corners = np.array([(x, y) for x in window[:, 0] for y in window[:, 1]])
    corners = np.vstack([corners, view.flat(image.zero + corners @ image.axes[:2])])
    half = _cut(specimen, field, view, np.array([corners.min(axis=0), corners.max(axis=0)]))
    return half.joined(half.reflected(mirror))


def lies_in_mirror(specimen: Specimen, view: View) -> bool:
    mirror = specimen.symmetry
    return isinstance(mirror, Mirror) and bool(np.abs(mirror.heights(view.zero + view.axes[:2])).max() < NUDGE)


def _mirror_plane(specimen: Specimen, field: Field, view: View, window: Floats) -> Patch:
    """A half model's own facets, which are far fewer than the slivers that a cut beside them would give."""
    skin, local = specimen.skin, view.local(field.mesh.points)
    closed = np.flatnonzero(specimen.having(skin.face, Role.CLOSED))
    slack = 1e-3 * np.ptp(local[:, 2])
    on = closed[(np.abs(local[skin.nodes[closed], 2]) < slack).all(axis=1)]
    on = on[_reaching(local, skin.nodes[on], window)]
    nodal = _Nodal(specimen, field, skin.cells[on])
    patch = nodal.patch(straightened(nodal.rows(skin.nodes[on], skin.cells[on])))
    return _exact(patch, specimen, field)


def _exact(patch: Patch, specimen: Specimen, field: Field) -> Patch:
    """A cubic bends too much between the mesh's nodes to be interpolated. On borders the field has two values."""
    if field.basis.order == 2:
        return patch
    if not len(patch.simplices):  # a plane can miss one half of a mirrored model
        return patch
    patch = patch.quartered() if len(patch.simplices) < MAX_QUARTERED else patch
    keys = edge_keys(patch.simplices, len(patch.values))
    edges, uses = np.unique(keys, return_counts=True)
    inner = np.flatnonzero(~marked(len(patch.values), *np.divmod(edges[uses == 1], len(patch.values))))
    found, values = (
        field.system.locator.locate(specimen.symmetry.folded(patch.points[inner]), (8,)),
        patch.values.copy(),
    )
    (potential, strength), inside = field.at(found), found.strictly_inside
    exact = np.column_stack([10 * np.linalg.norm(strength, axis=1), np.abs(potential)])
    # Beside a curved border, a flat triangle's point can lie in the other region.
    inside &= np.abs(np.log(exact[:, 0].clip(min=1e-12) / values[inner, 3])) < np.log(2)
    values[inner[inside], 3:] = exact[inside]
    return Patch(values, patch.simplices)


def _cut(specimen: Specimen, field: Field, view: View, window: Floats) -> Patch:
    """Of the mesh itself. That of a body of revolution lies in the plane."""
    mesh = field.mesh
    box = window if mesh.dimension == 2 else np.insert(window, 2, NUDGE, axis=1)
    cells = _reaching(view.local(specimen.symmetry.placed(mesh.points)), mesh.cells, box)
    nodal = _Nodal(specimen, field, cells)
    values, rows = nodal.values, nodal.rows(mesh.cells[cells], cells)
    if mesh.dimension == 2:
        return Patch(values, straightened(rows))
    height, corners = view.local(values[:, :3])[:, 2] - NUDGE, rows[:, SUB_TETRAHEDRA].reshape(-1, 4)
    corners = corners[(height < 0)[corners].sum(axis=1) % 4 > 0]
    corners = np.take_along_axis(corners, height[corners].argsort(axis=1), axis=1)
    below = (height[corners] < 0).sum(axis=1)
    edges = np.vstack([corners[below == count][:, cut].reshape(-1, 2) for count, cut in CUT_EDGES.items()])
    _, first, numbers = np.unique(edges @ [len(values), 1], return_index=True, return_inverse=True)
    a, b = edges[first].T
    share = (height[a] / (height[a] - height[b]))[:, None]
    patch = Patch(values[a] + share * (values[b] - values[a]), numbers.reshape(-1, 3))
    return _exact(patch, specimen, field)


def skins(specimen: Specimen, field: Field, box: Floats, max_triangles: int) -> dict[str, Patch]:
    """The whole surface of each body that the gas meets, with the field in the gas, as far as it reaches a box."""
    mesh, skin, symmetry = field.mesh, specimen.skin, specimen.symmetry
    body = np.where(specimen.having(skin.face, *CONDUCTORS), skin.face, skin.beyond)
    seen = specimen.having(skin.inside, Role.GAS) & specimen.having(body, *CONDUCTORS, Role.SOLID, Role.WATER)
    on = np.flatnonzero(seen)[_reaching(mesh.points, skin.nodes[seen], box)]
    if not len(on):
        return {}
    cells = np.unique(skin.cells[on])
    # A sliver's nodes get their field from the cells behind it.
    in_sliver = marked(len(mesh.points), mesh.cells[cells[_are_slivers(field, cells)], mesh.dimension + 1 :])
    nodal = _Nodal(specimen, field, np.union1d(cells, np.flatnonzero(in_sliver[mesh.cells].any(axis=1))))
    facets = nodal.rows(skin.nodes[on], skin.cells[on])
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
