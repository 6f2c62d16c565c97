"""Point location: finding the cell that holds a point, and the point's reference coordinates in it."""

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
# Each round of the search tries this many of the nearest cells. `None` tries every cell that could hold the point.
CANDIDATES = (8, 48, None)
# Early rounds accept neighbours that are this fraction further away than the true ones, which halves the search.
NEIGHBOUR_SLACK = 1.0
# Cells whose sizes are within this factor are searched together, and at most this many of them are tried.
SIZE_CLASS, PER_CLASS = 1.5, 150
# Newton's method has found a point when its step is below this. The error is then about the step's square.
LAST_STEP = 1e-5
# It starts from the cell's centre if the point lies further than this outside the straight cell.
FAR_OUTSIDE = 0.6
# Points are located in blocks of this size, so that the temporaries stay in the processor's cache.
BLOCK = 800


@dataclass(frozen=True)
class Locations:
    """The cell of each point (-1 outside the mesh), and the point's reference coordinates in that cell."""

    cells: Indices
    xi: Floats
    tabulated: dict[object, Floats] = field(default_factory=dict, init=False, repr=False)
    """A cache of the shape functions at these points, which all fields on the mesh share."""

    @property
    def strictly_inside(self) -> Mask:
        """Which points lie in their cell. A point just outside the mesh also has a cell, but is not inside it."""
        return (self.cells >= 0) & (_depth(self.xi) >= -INSIDE)


class Locator:
    """Finds the cells of one mesh in which points lie."""

    def __init__(self, mesh: TaggedMesh) -> None:
        self._mesh = mesh
        self._shape = element(mesh.cells.shape[1])
        self._corners = mesh.cells[:, : self._shape.corners].copy()
        self._centres = mesh.points.take(self._corners.T, axis=0).mean(axis=0)
        self._tree = KDTree(self._centres, balanced_tree=False)

    @cached_property
    def region_of(self) -> Indices:
        """Each cell's position in `mesh.regions`. A last entry of -1 serves points outside the mesh."""
        return np.append(self._mesh.region_numbers(), -1)

    def sizes(self, cells: Indices) -> Floats:
        """Return each cell's size [mm]: the root mean square length of the edges at its first corner."""
        corners = self._mesh.points[self._corners[cells]]
        return np.asarray(np.sqrt(((corners[:, 1:] - corners[:, :1]) ** 2).sum(axis=2).mean(axis=1)))

    def locate(self, points: Floats, candidates: tuple[int | None, ...] = CANDIDATES) -> Locations:
        blocks = [self._locate(block, candidates) for block in np.array_split(points, 1 + len(points) // BLOCK)]
        return Locations(*map(np.concatenate, zip(*blocks, strict=True)))

    def _locate(self, points: Floats, candidates: tuple[int | None, ...]) -> tuple[Indices, Floats]:
        cells, xi = np.full(len(points), -1), np.zeros(points.shape)
        depth = np.full(len(points), -NEARLY_INSIDE)
        for count in candidates:
            if not len(lost := np.flatnonzero(depth < -INSIDE)):
                break
            if count is None:
                near = self._within_reach(points[lost])
            else:
                ranks = range(1, min(count, len(self._corners)) + 1)
                near = self._tree.query(points[lost], ranks, eps=NEIGHBOUR_SLACK * (count != candidates[-1]))[1]
            shares = self._straight_shares(near, points[lost])
            rows, columns = np.nonzero((shares + self._bulges.take(near, axis=0).T).min(axis=0).T > -NEARLY_INSIDE)
            rows, tried, trial_xi = lost[rows], near[rows, columns], shares[1:, columns, rows].T
            if len(bent := np.flatnonzero(self._is_curved[tried])):
                trial_xi[bent] = self._curved_inverse(tried[bent], points[rows[bent]], trial_xi[bent], count is None)
            trial_depth = _depth(trial_xi)
            better = np.flatnonzero(trial_depth > depth[rows])
            # Of a point's cells, the one that holds it deepest is written last.
            best = better[np.argsort(trial_depth[better])]
            cells[rows[best]], xi[rows[best]], depth[rows[best]] = tried[best], trial_xi[best], trial_depth[best]
        return cells, xi

    @cached_property
    def _slopes(self) -> Floats:
        """The gradients [cell, corner, axis] of the barycentric coordinates, if the cells were straight."""
        corners = self._mesh.points.T.take(self._corners.T, axis=1)
        cofactors, determinant = adjugate(corners[:, 1:] - corners[:, :1])
        slopes = np.concatenate([-cofactors.sum(axis=0, keepdims=True), cofactors]) / determinant
        return np.ascontiguousarray(slopes.transpose(2, 0, 1))

    def _straight_shares(self, near: Indices, points: Floats) -> Floats:
        """Return the barycentric coordinates [corner, candidate, point] in the straight cells [point, candidate]."""
        offsets = points[:, None] - self._centres.take(near, axis=0)
        shares = np.einsum("pkcx,pkx->ckp", self._slopes.take(near, axis=0), offsets)
        return np.ascontiguousarray(shares + 1 / self._shape.corners)

    @cached_property
    def _is_curved(self) -> Mask:
        return self._shape.is_curved(self._mesh.points, self._mesh.cells)

    @cached_property
    def _bulges(self) -> Floats:
        """How far a cell can reach out of its straight cell [cell, corner], in barycentric coordinates.

        The shape functions of the mid-nodes add up to at most 1.5.
        """
        nodes, shape = self._mesh.points.take(self._mesh.cells[self._is_curved], axis=0), self._shape
        bends = nodes[:, shape.corners :] - (nodes[:, shape.edges[:, 0]] + nodes[:, shape.edges[:, 1]]) / 2
        bulges = np.zeros(self._corners.shape)
        bulges[self._is_curved] = -1.5 * (bends @ self._slopes[self._is_curved].transpose(0, 2, 1)).min(axis=1)
        return bulges.clip(min=0)

    @cached_property
    def _classes(self) -> list[tuple[KDTree, Indices, float]]:
        """For each size class: a tree of the cells' centres, the cells, and how far they reach from their centres."""
        reaches = 1.1 * np.max([lengths(self._mesh.points[corner] - self._centres) for corner in self._corners.T], 0)
        classes = np.ceil(np.log(reaches) / np.log(SIZE_CLASS))
        members = (np.flatnonzero(classes == each) for each in np.unique(classes))
        return [(KDTree(self._centres[rows], balanced_tree=False), rows, reaches[rows].max()) for rows in members]

    def _within_reach(self, points: Floats) -> Indices:
        """Return the cells [point, candidate] that could hold each point, including large ones with far centres."""
        found = []
        for tree, rows, reach in self._classes:
            count = min(tree.query_ball_point(points, reach, return_length=True).max(), PER_CLASS)
            if count:
                near = tree.query(points, range(1, count + 1), distance_upper_bound=reach)[1]
                found.append(np.append(rows, -1)[near])
        cells = np.sort(np.hstack([np.zeros((len(points), 1), int), *found]), axis=1)
        return np.asarray(cells[:, cells.max(axis=0) >= 0].clip(min=0))

    def _curved_inverse(self, cells: Indices, points: Floats, guess: Floats, patient: bool) -> Floats:
        """Return the reference coordinates in curved cells by Newton's method, or -1 where it does not converge."""
        shape, nodes = self._shape, self._mesh.points.take(self._mesh.cells.take(cells, axis=0).T, axis=0)
        # The map is quadratic: its Jacobian [axis, reference axis, point] changes linearly with ξ.
        target, nodes = (points - nodes[0]).T, np.ascontiguousarray((nodes - nodes[0]).transpose(2, 0, 1))
        at_origin, change = shape.linear @ nodes, shape.hessian[:, None] @ nodes
        xi = np.where(_depth(guess) > -FAR_OUTSIDE, guess.T, 1 / shape.corners)
        for attempt in range(16 if patient else 6):
            jacobian = at_origin + np.einsum("bxap,bp->xap", change, xi)
            miss = target - np.einsum("xap,ap->xp", at_origin + jacobian, xi / 2)
            cofactors, determinant = adjugate(jacobian)
            step = np.einsum("axp,xp->ap", cofactors, miss) / np.maximum(determinant, 1e-30)
            # The method can stray in a bent sliver. If `patient`, slow points restart at the centre with short steps.
            size, longest = np.abs(step).max(axis=0), 0.5 if attempt < 6 else 0.2
            xi += step * (longest / np.maximum(size, longest))
            if size.max() < LAST_STEP:
                break
            if attempt == 5 and patient:
                xi[:, size > 0.01] = 1 / shape.corners
        return np.where(size < LAST_STEP, xi, -1.0).T


def _depth(xi: Floats) -> Floats:
    """Return each point's smallest barycentric coordinate, which is negative outside the cell."""
    return np.asarray(np.min([1 - sum(xi.T), *xi.T], axis=0))
