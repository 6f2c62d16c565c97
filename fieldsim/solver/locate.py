"""Which cell a point lies in, and where in it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from geometries.arrays import Floats, Indices, Mask, lengths
from geometries.elements import adjugate, element
from geometries.meshing.mesh import TaggedMesh

# A point counts as inside up to this far out of a cell, in barycentric coordinates. The second bound is
# for points on an electrode's true surface, which the mesh follows only to second order.
INSIDE, NEARLY_INSIDE = 1e-7, 0.02
# How many of the nearest cells to try, for the points that are still not placed. None is all that could hold them.
CANDIDATES = (8, 48, None)
# Cells whose sizes are within this factor are searched together, and at most this many of them are tried.
SIZE_CLASS, PER_CLASS = 1.5, 150
# In each round, how much further out of a straight cell than of the best one a point may lie, for the
# curved cell to be tried.
MARGINS = (0.1, 0.6, np.inf)
# A point that lies further out of a straight cell than this is not in the curved one, unless that is a sliver.
OUTSIDE = 0.6
# Points at a time, so that the temporaries stay in the processor's cache.
BLOCK = 800


@dataclass(frozen=True)
class Locations:
    """For each point its cell (-1 outside the mesh) and its reference coordinates."""

    cells: Indices
    xi: Floats
    tabulated: dict[object, Floats] = field(default_factory=dict, init=False, repr=False)
    """Where a field keeps its shape functions at these points, for the next field on the mesh."""

    @property
    def strictly_inside(self) -> Mask:
        """Without the points that lie just outside and were given the nearest cell."""
        return (self.cells >= 0) & (_depth(self.xi) >= -INSIDE)


class Locator:
    def __init__(self, mesh: TaggedMesh) -> None:
        self._mesh = mesh
        self._shape = element(mesh.cells.shape[1])
        self._corners, self._axes = mesh.cells[:, : self._shape.corners].copy(), mesh.points.T.copy()
        self._centres = mesh.points.take(self._corners.T, axis=0).mean(axis=0)
        self._tree = KDTree(self._centres, balanced_tree=False, compact_nodes=False)

    @cached_property
    def region_of(self) -> Indices:
        """Each cell's position in `mesh.regions`. One more entry, -1, answers for the cell number -1."""
        return np.append(self._mesh.region_numbers(), -1)

    def sizes(self, cells: Indices) -> Floats:
        """The root mean square length of the edges that leave each cell's first corner."""
        corners = self._mesh.points[self._corners[cells]]
        sizes: Floats = np.sqrt(((corners[:, 1:] - corners[:, :1]) ** 2).sum(axis=2).mean(axis=1))
        return sizes

    def locate(self, points: Floats, candidates: tuple[int | None, ...] = CANDIDATES) -> Locations:
        blocks = [self._locate(block, candidates) for block in np.array_split(points, 1 + len(points) // BLOCK)]
        return Locations(*map(np.concatenate, zip(*blocks, strict=True)))

    def _locate(self, points: Floats, candidates: tuple[int | None, ...]) -> tuple[Indices, Floats]:
        cells, xi = np.full(len(points), -1), np.zeros(points.shape)
        depth = np.full(len(points), -NEARLY_INSIDE)
        for count, margin in zip(candidates, MARGINS, strict=False):
            if not len(lost := np.flatnonzero(depth < -INSIDE)):
                break
            if count is None:
                near = self._within_reach(points[lost])
            else:
                near = self._tree.query(points[lost], range(1, min(count, len(self._corners)) + 1))[1]
            trial_xi = self._straight_inverse(near.ravel(), np.repeat(points[lost], near.shape[1], axis=0))
            # The straight cell stands in for the curved one well enough to make a short list.
            trial_depth = _depth(trial_xi)
            deepest = trial_depth.reshape(near.shape).max(axis=1).repeat(near.shape[1])
            lowest = -OUTSIDE - (0 if count else self._bulges[near.ravel()])
            short = np.flatnonzero(trial_depth > np.maximum(deepest - margin, lowest))
            trial_xi[trial_depth <= -OUTSIDE] = 1 / self._shape.corners
            trial_xi[short] = self._curved_inverse(
                near.ravel()[short], points[lost[short // near.shape[1]]], trial_xi[short], patient=count is None
            )
            trial_depth[short] = _depth(trial_xi[short])
            best = trial_depth.reshape(near.shape).argmax(axis=1) + np.arange(0, near.size, near.shape[1])
            better = trial_depth[best] > depth[lost]
            lost, best = lost[better], best[better]
            cells[lost], xi[lost], depth[lost] = near.ravel()[best], trial_xi[best], trial_depth[best]
        return cells, xi

    @cached_property
    def _bulges(self) -> Floats:
        """How far each curved cell may reach out of its straight cell: twice as far as its nodes do."""
        cells, points = np.arange(len(self._corners)), self._mesh.points
        depths = [_depth(self._straight_inverse(cells, points[nodes])) for nodes in self._mesh.cells.T]
        return np.asarray(-2 * np.min(depths, axis=0))

    @cached_property
    def _classes(self) -> list[tuple[KDTree, Indices, float]]:
        """For each class of size, its centres, its cells, and how far those reach from their centres."""
        reaches = 1.1 * np.max([lengths(self._mesh.points[corner] - self._centres) for corner in self._corners.T], 0)
        classes = np.ceil(np.log(reaches) / np.log(SIZE_CLASS))
        members = (np.flatnonzero(classes == each) for each in np.unique(classes))
        return [(KDTree(self._centres[rows], balanced_tree=False), rows, reaches[rows].max()) for rows in members]

    def _within_reach(self, points: Floats) -> Indices:
        """[point, candidate]. Beside small cells, the centre of a large one is not among the nearest."""
        found = []
        for tree, rows, reach in self._classes:
            count = min(tree.query_ball_point(points, reach, return_length=True).max(), PER_CLASS)
            if count:
                near = tree.query(points, range(1, count + 1), distance_upper_bound=reach)[1]
                found.append(np.append(rows, -1)[near])
        cells = np.sort(np.hstack([np.zeros((len(points), 1), int), *found]), axis=1)
        return np.asarray(cells[:, cells.max(axis=0) >= 0].clip(min=0))

    def _straight_inverse(self, cells: Indices, points: Floats) -> Floats:
        corners = self._axes.take(self._corners.take(cells, axis=0).T, axis=1)
        cofactors, determinant = adjugate(corners[:, 1:] - corners[:, :1])
        xi: Floats = (np.einsum("axp,xp->ap", cofactors, points.T - corners[:, 0]) / determinant).T
        return xi

    def _curved_inverse(self, cells: Indices, points: Floats, xi: Floats, patient: bool) -> Floats:
        """Newton's method from the straight cell's answer; far outside where it finds none."""
        shape, nodes = self._shape, self._mesh.points.take(self._mesh.cells.take(cells, axis=0), axis=0)
        todo = np.arange(len(cells))
        for attempt in range(16 if patient else 6):
            miss = points - shape.positions(nodes, xi[todo])
            far = np.einsum("px,px->p", miss, miss) > 1e-18
            todo, nodes, points = todo[far], nodes[far], points[far]
            if not len(todo):
                break
            cofactors, determinant = adjugate((shape.gradients(xi[todo]) @ nodes).transpose(2, 1, 0))
            step = np.einsum("axp,px->pa", cofactors, miss[far]) / determinant.clip(min=1e-30)[:, None]
            # In a bent sliver the method can stray, so with patience a slow one starts again, with short steps.
            longest = 0.5 if attempt < 6 else 0.2
            xi[todo] += step * longest / np.abs(step).max(axis=1, keepdims=True).clip(min=longest)
            if attempt == 5 and patient:
                xi[todo[np.abs(step).max(axis=1) > 0.01]] = 1 / shape.corners
        xi[todo] = -1.0
        return xi


def _depth(xi: Floats) -> Floats:
    """The smallest barycentric coordinate."""
    depth = 1 - sum(xi.T)
    for column in xi.T:
        depth = np.minimum(depth, column)
    return np.asarray(depth)
