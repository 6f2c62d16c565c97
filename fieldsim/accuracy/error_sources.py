"""From the errors of cells and facets to the error of a result, and to the cell sizes that would lower it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fieldsim.accuracy.cell_errors import cell_errors
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, lengths
from geometries.elements import element, lattice

# Away from a size point, the cell size may grow by this much per mm.
GROWTH = 0.6
# A facet is refined if this many times its error could carry it past the best one.
RIVAL_MARGIN = 2.5
# Gmsh's cells come out this many times as large as they are asked for.
OVERSIZE = 1.25
# No cell is asked to get more than this many times smaller at once, except at an edge.
MAX_SHRINKING = 4.0
# The error of the field on a quadratic facet that turns by one radian. It goes with the cube of that angle.
FACETING_ERROR = 0.08


class SizePoints(NamedTuple):
    """Places, with the size of cell that each needs."""

    places: Floats
    sizes: Floats
    growth: float = GROWTH


class ErrorSource(NamedTuple):
    """The error of one result."""

    error: float
    size_points: Iterable[SizePoints]
    """The cell sizes that would lower it. They are computed lazily, and can be read only once."""


class SolvedMesh:
    """A field with the errors of its cells. The size points that it gives would bring an error down to `aim`."""

    def __init__(self, geometry: GeometryAnalysis, field: Field, aim: float) -> None:
        self.geometry, self.field, self.aim = geometry, field, aim
        self.cells = cell_errors(field, geometry.specimen.fans)

    @cached_property
    def facet_errors(self) -> Floats:
        """The error [1/mm] on each boundary facet: that of the cells round its corners, or that of its own shape."""
        per_cell, boundary, mesh = self.cells, self.geometry.specimen.boundary_facets, self.field.mesh
        shape, nodes = element(boundary.nodes.shape[1]), mesh.points[boundary.nodes]
        keys = self.geometry.specimen.facet_fans
        corners, cells = np.unique(keys, return_inverse=True)[1].ravel(), boundary.cells.repeat(shape.corners)
        weights = per_cell.qualities[cells]
        nodal = np.bincount(corners, weights * per_cell.errors[cells]) / np.bincount(corners, weights)
        a, b = nodes[:, shape.edges[:, 0]], nodes[:, shape.edges[:, 1]]
        turns = 4 * np.arctan(2 * lengths(nodes[:, shape.corners :] - (a + b) / 2) / lengths(b - a)).max(axis=1)
        faceting = FACETING_ERROR * turns**3 * per_cell.fields[boundary.cells]
        return np.asarray(np.maximum(nodal[corners].reshape(keys.shape).mean(axis=1), faceting))

    def size_points_in_cells(
        self, points: Floats, cells: Indices, errors: Floats, growth: float = GROWTH
    ) -> SizePoints:
        """Return the size points that some points need, given their cells and their errors."""
        wanted = errors > self.aim
        return SizePoints(points[wanted], self.cells.sizes[cells[wanted]] / self._shrinking(errors[wanted]), growth)

    def among_facets(self, facets: Indices, errors: Floats, behind: Floats) -> ErrorSource:
        """Return the error of a result that is decided by the best of some boundary facets.

        Each facet lies `behind` the best one by a share, and counts as far as its error could carry it past that.
        """
        error = float((errors - behind).max(initial=0))
        return ErrorSource(error, self._size_points_on_facets(facets, errors, behind) if error > self.aim else [])

    def _size_points_on_facets(self, facets: Indices, errors: Floats, behind: Floats) -> Iterator[SizePoints]:
        # A new mesh draws all facets anew, so those that are just good enough must be kept from growing.
        wanted = (behind < np.maximum(RIVAL_MARGIN * errors, 3 * self.aim)) & (errors > self.aim / 3)
        nodes = self.field.mesh.points[self.geometry.specimen.boundary_facets.nodes[facets[wanted]]]
        shape = element(nodes.shape[1])
        corners, shrinking = nodes[:, : shape.corners], self._shrinking(errors[wanted])
        sizes = lengths(corners - np.roll(corners, 1, axis=1)).mean(axis=1) / shrinking
        # The smaller the new cells, the more size points it takes to cover a facet.
        steps = np.rint(shrinking - 0.7).astype(int)
        for count in np.unique(steps).tolist():
            shares = lattice(shape.corners, count) + 0.5
            places = shape.values((shares / shares.sum(axis=1, keepdims=True))[:, 1:]) @ nodes[steps == count]
            yield SizePoints(places.reshape(-1, nodes.shape[2]), sizes[steps == count].repeat(len(shares)))

    def _shrinking(self, errors: Floats) -> Floats:
        """Return the factor by which cells must shrink. The error falls with the size to the power of the order."""
        return np.asarray((OVERSIZE * (errors / self.aim) ** (1 / self.geometry.order)).clip(max=MAX_SHRINKING))
