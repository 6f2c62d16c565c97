"""The solved field on a plane through the model, for both the drawn field map and its interactive version."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fieldsim.report.views import slicing
from fieldsim.report.views.outlines import NUDGE, STRAIGHT, free_edges, off_seam, straightened
from fieldsim.report.views.patches import Patch, mean_at_nodes
from fieldsim.report.views.slicing import Triangles
from fieldsim.report.views.view import View, bounds
from fieldsim.solver.elements.locate import Locations
from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats
from geometries.elements import element
from geometries.meshing.curving import MidNodes
from geometries.specimen import Specimen
from geometries.symmetry import Axial, Mirror, Planar

# A section of more straight triangles than this is drawn without nodes on their edges.
MAX_QUARTERED = 6000
# A nearly flat curved cell can give a huge gradient, so values are capped at this multiple of the median.
MAX_OVER_MEDIAN = 4.0
# The number of points evaluated at a time, which keeps the temporary arrays small.
BLOCK = 2000


@dataclass(frozen=True, eq=False)
class FieldSection:
    """The field and the potential on a plane, at 1 kV applied."""

    patch: Patch
    """Triangles of three or six nodes, on which the field is averaged between the cells of each region."""
    own_kv_cm: Floats
    """The field at the corners and mid-nodes [triangle, node], from each triangle's cell without averaging."""
    mid_potentials_kv: Complexes
    """The potential [triangle, edge] at the mid-nodes, which `patch` may lack."""
    image: Mirror | None = None
    """The mirror that gives the other half of the section, if `patch` is only one half."""
    seam: Mirror | None = None
    """The plane in which two halves meet, where the edges of the triangles are no border."""
    is_coarse: bool = False
    """Whether the triangles are so few that each is split into four for drawing."""

    @property
    def is_empty(self) -> bool:
        return not len(self.patch.simplices)

    @cached_property
    def drawn(self) -> Patch:
        """The whole section in straight triangles."""
        patch = _quartered(self.patch) if self.is_coarse else self.patch
        if patch.simplices.shape[1] == 6:
            patch = Patch(patch.values, straightened(patch.simplices))
        return patch.with_image(self.image) if self.image else patch

    @property
    def borders(self) -> Floats:
        """The segments [segment, end, axis] around each region."""
        return off_seam(self.seam, self.drawn.points[free_edges(self.drawn.simplices)])

    def within(self, view: View, window: Floats) -> "FieldSection":
        """Return the part that shows in a window."""
        box = _with_image(view, window, self.image) if self.image else window
        rows = slicing.reaching(view.flat(self.patch.points), self.patch.simplices, box)
        patch = self.patch.with_simplices(self.patch.simplices[rows])
        own, mid = self.own_kv_cm[rows], self.mid_potentials_kv[rows]
        return replace(self, patch=patch, own_kv_cm=own, mid_potentials_kv=mid)


def section(specimen: Specimen, field: Field, view: View, window: Floats) -> FieldSection:
    """Return the view's plane through the whole model, as far as it shows in the window.

    A view of a planar section must lie in its plane.
    """
    mesh, mirror = field.mesh, specimen.symmetry
    if isinstance(mirror, Axial):
        return _of_revolution(mirror, field, view, window)
    if isinstance(mirror, Planar):
        return _of_cells(slicing.of_drawing(mesh, mirror.placed(mesh.points), view, window), field)
    if not isinstance(mirror, Mirror):
        return _of_cut(slicing.through_tetrahedra(mesh, view, window), field)
    if np.abs(mirror.heights(view.zero + np.vstack([np.zeros(3), view.axes[:2]]))).max() < NUDGE:
        return _of_cells(slicing.of_mirror_plane(specimen, view, window), field)
    if abs(view.normal @ mirror.normal) < 1e-9:
        # The plane is its own image, so one cut gives both halves.
        half = _of_cut(slicing.through_tetrahedra(mesh, view, _with_image(view, window, mirror)), field)
        return replace(half, image=mirror, seam=mirror)
    zero = mirror.reflected(view.zero[None])
    image = replace(view, axes=mirror.reflected(view.zero + view.axes) - zero, zero=zero[0])
    near, far = (slicing.through_tetrahedra(mesh, each, window) for each in (view, image))
    both = Triangles(
        np.vstack([near.points, mirror.reflected(far.points)]),
        np.vstack([near.simplices, far.simplices + len(near.points)]),
        np.concatenate([near.cells, far.cells]),
        np.vstack([near.xi, far.xi]),
    )
    return replace(_of_cut(both, field), seam=mirror)


def _of_revolution(symmetry: Axial, field: Field, view: View, window: Floats) -> FieldSection:
    aside = tuple(slicing.facing(symmetry, view)[1].tolist())
    mirror = Mirror(symmetry.origin, aside)
    window, on_axis = _with_image(view, window, mirror), symmetry.placed(np.array([[0.0, 0.0], [100.0, 0.0]]))
    if np.abs(view.local(on_axis)[:, 2]).max() < 100 * NUDGE:
        placed = replace(symmetry, radial=aside).placed(field.mesh.points)
        half = _of_cells(slicing.of_drawing(field.mesh, placed, view, window), field)
    else:
        rings = slicing.through_rings(field.mesh, symmetry, view)
        half = _of_cut(rings.only(slicing.reaching(view.flat(rings.points), rings.simplices, window)), field)
    return replace(half, image=mirror, seam=mirror)


def _with_image(view: View, window: Floats, mirror: Mirror) -> Floats:
    """Return the window that also holds its own mirror image."""
    corners = np.array([(x, y) for x in window[:, 0] for y in window[:, 1]])
    return bounds(corners, view.flat(mirror.reflected(view.zero + corners @ view.axes[:2])))


def _of_cells(triangles: Triangles, field: Field) -> FieldSection:
    few = 0 < 4 * len(triangles.cells) < MAX_QUARTERED
    return replace(_sampled(triangles, field), is_coarse=few and field.basis.order > 2)


def _of_cut(triangles: Triangles, field: Field) -> FieldSection:
    """Return the field on cut triangles. It is sampled at mid-nodes too, which are drawn only if triangles are few."""
    if not len(triangles.cells):
        return _sampled(triangles, field)
    found = _sampled(triangles.with_mid_nodes(), field)
    if len(triangles.cells) < MAX_QUARTERED and field.basis.order > 2:
        return found
    return replace(found, patch=found.patch.with_simplices(found.patch.simplices[:, :3]))


def _sampled(triangles: Triangles, field: Field) -> FieldSection:
    points, nodes, cells = triangles.points, triangles.simplices, triangles.cells
    if not len(cells):
        return FieldSection(Patch(np.empty((0, 6)), nodes), np.empty((0, 6)), np.empty((0, 3), complex))
    keys = cells[:, None].astype(np.int64) * len(points) + nodes
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    holders, xi = cells[first // nodes.shape[1]], triangles.xi.reshape(nodes.size, -1)[first]
    with np.errstate(divide="ignore", invalid="ignore"):
        read = [field.at(Locations(holders[at : at + BLOCK], xi[at : at + BLOCK])) for at in range(0, len(xi), BLOCK)]
    potential = np.empty(len(points), complex)
    potential[nodes.ravel()[first]] = np.concatenate([each for each, _ in read])
    strength = 10 * np.concatenate([np.linalg.norm(each, axis=1) for _, each in read])
    own = np.nan_to_num(strength).clip(1e-12, 1e12)[numbers].reshape(nodes.shape)
    typical = np.sort(own, axis=1)[:, nodes.shape[1] // 2, None]
    # At a corner whose three edges all lie on an electrode the gradient vanishes, so the median stands in.
    own = np.where(own < 1e-6 * typical, typical, np.minimum(own, MAX_OVER_MEDIAN * typical))
    values = np.column_stack([points, mean_at_nodes(field, cells, nodes, own), potential.real, potential.imag])
    return FieldSection(Patch(values, nodes), own, potential[nodes[:, 3:]])


def _quartered(patch: Patch) -> Patch:
    """Return each second-order triangle as four, whose new nodes lie on the same quadratics."""
    shape, mid = element(6), MidNodes(patch.values, straightened(patch.simplices))
    places = shape.nodes[STRAIGHT[6]][:, shape.edges].mean(axis=2).reshape(-1, 2)
    values, old = mid.points.copy(), patch.values[patch.simplices]
    new = shape.values(places) @ old
    new[..., 3] = np.maximum(new[..., 3], old[..., 3].min(axis=1, keepdims=True) / 2)
    values[mid.cells[:, 3:].reshape(len(old), -1)] = new
    return Patch(values, mid.cells)
