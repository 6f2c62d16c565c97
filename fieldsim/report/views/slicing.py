"""The triangles in which a plane cuts the cells of a mesh, with their reference coordinates in those cells."""

from dataclasses import dataclass, replace

import numpy as np

from fieldsim.report.views.outlines import NUDGE, STRAIGHT
from fieldsim.report.views.view import View, perpendicular_part
from geometries.arrays import Floats, Indices, lengths, unit_vectors
from geometries.elements import element
from geometries.meshing.curving import MidNodes
from geometries.meshing.mesh import TaggedMesh
from geometries.specimen import Role, Specimen
from geometries.symmetry import Axial

# How a second-order tetrahedron splits into eight straight ones on the same nodes.
SUB_TETRAHEDRA = np.array(
    [[0, 4, 6, 7], [4, 1, 5, 8], [6, 5, 2, 9], [7, 8, 9, 3], [6, 8, 4, 5], [6, 8, 5, 9], [6, 8, 9, 7], [6, 8, 7, 4]]
)
# The cut edges that form each triangle, by the number of corners below the plane. Those corners come first.
CUT_EDGES = {
    1: [[(0, 1), (0, 2), (0, 3)]],
    2: [[(0, 2), (0, 3), (1, 3)], [(0, 2), (1, 3), (1, 2)]],
    3: [[(0, 3), (1, 3), (2, 3)]],
}
# The rising cosines of the angles that divide half a turn about an axis into sectors.
SECTORS = np.cos(np.linspace(np.pi, 0, 42))
# A plane across an axis is tilted by this angle [rad], so that it meets the drawing in a thin wedge and not in a line.
LEAST_TILT = 1e-7


@dataclass(frozen=True, eq=False)
class Triangles:
    """The triangles of a section. Each region has its own points, since the field jumps between regions."""

    points: Floats
    """The points in space [mm]."""
    simplices: Indices
    """The three or six nodes of each triangle."""
    cells: Indices
    xi: Floats
    """The reference coordinates [triangle, node, axis] in each triangle's cell."""

    def only(self, rows: Indices) -> "Triangles":
        """Return those triangles, without the points that they leave unused."""
        used, numbers = np.unique(self.simplices[rows], return_inverse=True)
        simplices = numbers.reshape(-1, self.simplices.shape[1])
        return Triangles(self.points[used], simplices, self.cells[rows], self.xi[rows])

    def with_mid_nodes(self) -> "Triangles":
        mid = MidNodes(self.points, self.simplices)
        xi = np.hstack([self.xi, self.xi[:, element(6).edges].mean(axis=2)])
        return replace(self, points=mid.points, simplices=mid.cells, xi=xi)


def reaching(points: Floats, simplices: Indices, box: Floats) -> Indices:
    """Return the rows of the simplices whose bounds meet a box."""
    rows = np.arange(len(simplices))
    for axis in np.argsort(box[1] - box[0]):
        along = np.ascontiguousarray(points[:, axis])[simplices[rows]]
        rows = rows[(along.max(axis=1) >= box[0, axis]) & (along.min(axis=1) <= box[1, axis])]
    return rows


def region_node_keys(mesh: TaggedMesh, nodes: Indices, cells: Indices) -> Indices:
    """Return a key for each node [simplex, node] of those cells. A node has a different key in each region."""
    return np.asarray(nodes + len(mesh.points) * mesh.region_numbers()[cells, None].astype(np.int64))


def _mesh_triangles(mesh: TaggedMesh, placed: Floats, nodes: Indices, cells: Indices) -> Triangles:
    """Return second-order triangles of the mesh itself, which are cells or their facets."""
    used, numbers = np.unique(region_node_keys(mesh, nodes, cells), return_inverse=True)
    columns = (nodes[:, :, None] == mesh.cells[cells, None]).argmax(axis=2)
    xi = element(mesh.cells.shape[1]).nodes[columns]
    return Triangles(placed[used % len(placed)], numbers.reshape(nodes.shape), cells, xi)


def of_drawing(mesh: TaggedMesh, placed: Floats, view: View, window: Floats) -> Triangles:
    """Return the cells of a flat mesh whose points lie at `placed`, in the view's plane."""
    cells = reaching(view.flat(placed), mesh.cells, window)
    return _mesh_triangles(mesh, placed, mesh.cells[cells], cells)


def of_mirror_plane(specimen: Specimen, view: View, window: Floats) -> Triangles:
    """Return a half model's facets in its mirror plane. A cut just beside them would give far more triangles."""
    mesh, boundary = specimen.mesh, specimen.boundary_facets
    local, closed = view.local(mesh.points), np.flatnonzero(specimen.has_role(boundary.face, Role.CLOSED))
    on = closed[(np.abs(local[boundary.nodes[closed], 2]) < 1e-3 * np.ptp(local[:, 2])).all(axis=1)]
    on = on[reaching(local, boundary.nodes[on], window)]
    return _mesh_triangles(mesh, mesh.points, boundary.nodes[on], boundary.cells[on])


def _between(ends: Floats, shares: Floats) -> Floats:
    """Return the points at those fractions of the length of segments [..., end, axis]."""
    return np.asarray(ends[..., 0, :] + shares[..., None] * (ends[..., 1, :] - ends[..., 0, :]))


def through_tetrahedra(mesh: TaggedMesh, view: View, window: Floats) -> Triangles:
    """Return the triangles in which the view's plane cuts a 3D mesh within the window."""
    local = view.local(mesh.points)
    heights = local[:, 2] - NUDGE
    cells = reaching(local, mesh.cells, np.insert(window, 2, NUDGE, axis=1))
    corners = heights[mesh.cells[cells]][:, SUB_TETRAHEDRA]
    below = (corners < 0).sum(axis=2)
    rows, pieces = np.nonzero(below % 4)
    rising = np.take_along_axis(SUB_TETRAHEDRA[pieces], corners[rows, pieces].argsort(axis=1), axis=1)
    kinds = [(below[rows, pieces] == count, edges) for count, cuts in CUT_EDGES.items() for edges in cuts]
    columns = np.vstack([rising[chosen][:, edges] for chosen, edges in kinds])
    cells = cells[np.concatenate([rows[chosen] for chosen, _ in kinds])]
    ends = mesh.cells[cells[:, None, None], columns]
    shares = heights[ends[..., 0]] / (heights[ends[..., 0]] - heights[ends[..., 1]])
    keys = region_node_keys(mesh, ends[..., 0], cells) * len(mesh.points) + ends[..., 1]
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    points = _between(mesh.points[ends.reshape(-1, 2)[first]], shares.ravel()[first])
    return Triangles(points, numbers.reshape(-1, 3), cells, _between(element(10).nodes[columns], shares))


def facing(symmetry: Axial, view: View) -> tuple[Floats, Floats]:
    """Return two unit vectors at right angles to the axis: one towards the plane's normal, and one in the plane."""
    axis = np.array(symmetry.axis)
    tilt = perpendicular_part(view.normal, axis)
    outward = unit_vectors(tilt) if lengths(tilt) > LEAST_TILT else np.array(symmetry.radial)
    aside = np.cross(axis, outward)
    return outward, aside if aside @ symmetry.radial >= 0 else -aside


def through_rings(mesh: TaggedMesh, symmetry: Axial, view: View) -> Triangles:
    """Return one half of any plane through a body of revolution. The other half is its mirror image.

    A point of the drawing turns on a circle, which meets the plane at the angle whose cosine is `reach / radius`.
    Lines of equal angle are straight in the drawing, so they divide each triangle into polygons, one for each sector.
    """
    (outward, aside), (along, radius) = facing(symmetry, view), mesh.points.T
    heights = view.local(np.array(symmetry.origin))[2] + along * (view.normal @ symmetry.axis)
    reach, radius = (NUDGE - heights) / max(view.normal @ outward, LEAST_TILT), radius.clip(min=1e-12)
    cells, columns = np.repeat(np.arange(len(mesh.cells)), 4), np.tile(STRAIGHT[6], (len(mesh.cells), 1))
    sector_of = np.searchsorted(SECTORS, reach / radius)
    spans = sector_of[mesh.cells[cells[:, None], columns]]
    low, high = spans.min(axis=1).clip(min=1), spans.max(axis=1).clip(max=len(SECTORS) - 1)
    rows = np.repeat(np.arange(len(cells)), (high - low + 1).clip(min=0))
    sector = (low[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows))[:, None]
    cells, columns = cells[rows], columns[rows][:, [[0, 1], [1, 2], [2, 0]]]
    # A walk round a triangle can meet three things on each edge: its first corner, and the sector's two lines.
    start, end = sector_of[mesh.cells[cells[:, None, None], columns]].transpose(2, 0, 1)
    lines = np.stack([0 * start - 1, sector - (start < end), sector - (start >= end)], axis=2)
    met = (start[..., None] <= lines) != (end[..., None] <= lines)
    met[..., 0] = start == sector
    polygon, edge, _ = np.nonzero(met)
    line, columns, cells = lines[met], columns[polygon, edge], cells[polygon]
    columns[line < 0, 1] = columns[line < 0, 0]
    ends = mesh.cells[cells[:, None], columns]
    misses = reach[ends] - SECTORS[line, None] * radius[ends]
    shares = misses[:, 0] / np.where(line < 0, np.inf, misses[:, 0] - misses[:, 1])
    keys = region_node_keys(mesh, ends.min(axis=1)[:, None], cells)[:, 0] * len(mesh.points) + ends.max(axis=1)
    _, first, numbers = np.unique(keys * (len(SECTORS) + 1) + line + 1, return_index=True, return_inverse=True)
    cosine = np.where(line < 0, (reach / radius)[ends[:, 0]], SECTORS[line])[first, None]
    flat = _between(mesh.points[ends[first]], shares[first])
    spokes = cosine * outward + np.sqrt(1 - cosine**2) * aside
    points = symmetry.origin + flat[:, :1] * symmetry.axis + flat[:, 1:] * spokes
    hub = np.searchsorted(polygon, polygon)
    last = np.flatnonzero(np.arange(len(hub)) > hub + 1)
    fans = np.column_stack([hub[last], last - 1, last])
    return Triangles(points, numbers[fans], cells[last], _between(element(6).nodes[columns], shares)[fans])
