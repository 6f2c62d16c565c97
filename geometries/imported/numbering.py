"""A file's cells and their facets, each numbered once however often the file lists it."""

import numpy as np

from geometries.arrays import Floats, Indices, Mask
from geometries.errors import GeometryError
from geometries.files.inventory import FLATNESS
from geometries.meshing.curving import MidNodes, oriented
from geometries.meshing.mesh import FACETS, facet_keys


class Numbering:
    """The unique cells and facets of a file's mesh, as second-order cells on straight `points` in the file's units."""

    def __init__(self, name: str, points: Floats, listed: Indices, dimension: int, entity_dimensions: Indices) -> None:
        self.name, self.dimension, corners = name, dimension, dimension + 1
        # Merge coincident nodes, since parts that were meshed separately may still meet node for node.
        grid = np.round((points - points.min(axis=0)) / (1e-9 * np.ptp(points, axis=0).max().clip(min=1e-300)))
        same = _first_of_equal_rows(grid)
        listed = same[listed]
        kept, self.of_listed = np.unique(_first_of_equal_rows(np.sort(listed[:, :corners])), return_inverse=True)
        used, cells = np.unique(listed[kept, :corners], return_inverse=True)
        flat = np.ptp(points[used], axis=0).argmin()
        self.plane = [axis for axis in range(3) if dimension == 3 or axis != flat]
        cells = oriented(points[used][:, self.plane], cells.reshape(-1, corners).astype(np.int32))
        self._mid = MidNodes(points[used], cells)
        self.points, self.cells = self._mid.points, self._mid.cells
        self.entity_dimensions = entity_dimensions[used]
        """The dimension of the CAD entity that each corner was meshed on, or that of the mesh if it is unknown."""
        self.bent: Floats | None = None
        """The points with the file's own mid-nodes, if it has any."""
        if listed.shape[1] > corners:
            self.bent = self.points.copy()
            given = np.searchsorted(used, listed[kept, :corners])
            self.bent[self._mid.complete(given)[:, corners:]] = points[listed[kept, corners:]]
        vertex = np.full(len(points), -1)
        vertex[used] = np.arange(len(used))
        self._vertex = vertex[same]
        self._find_facets()

    def _find_facets(self) -> None:
        facets = self.cells[:, FACETS[self.dimension + 1]].reshape(len(self.cells) * (self.dimension + 1), -1)
        keys = facet_keys(facets, len(self.points))
        order = np.argsort(keys, kind="stable")
        self._keys, first, count = np.unique(keys[order], return_index=True, return_counts=True)
        if count.max() > 2:
            raise GeometryError(f"{self.name} has cells that overlap. Cut its parts against each other before meshing.")
        self.facets, cell = facets[order[first]], order // (self.dimension + 1)
        self.sides = np.column_stack([cell[first], np.where(count == 2, cell[first + count - 1], -1)])
        """The cells on each facet's two sides. Its normal points out of the first, and the second may be -1."""

    def facet_numbers(self, listed: Indices) -> Indices:
        """Return the numbers of the facets with these corners in the file. Facets that bound no cell are left out."""
        corners = self._vertex[listed]
        on_cells = corners[(corners >= 0).all(axis=1)]
        keys = facet_keys(self._mid.complete(on_cells[self._mid.has(on_cells)]), len(self.points))
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        numbers: Indices = np.unique(at[self._keys[at] == keys])
        return numbers

    def on_axes(self) -> Mask:
        """Return which facets of a 2D mesh lie on a coordinate axis, about which the mesh could be revolved."""
        if self.dimension == 3:
            return np.zeros(len(self.facets), bool)
        points = self.points[:, self.plane]
        on_axis = np.abs(points) < FLATNESS * np.ptp(points, axis=0).max()
        return np.asarray(on_axis[self.facets].all(axis=1).any(axis=1))


def _first_of_equal_rows(rows: Floats | Indices) -> Indices:
    """Return, for each row, the number of the first row that equals it."""
    order = np.lexsort(rows.T)
    starts = np.append(True, (rows[order[1:]] != rows[order[:-1]]).any(axis=1))
    first = np.empty(len(rows), np.int64)
    first[order] = order[starts][np.cumsum(starts) - 1]
    return first
