"""scikit-fem's second-order simplices, tabulated for use on many cells at once."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from skfem import ElementLineP2, ElementTetP2, ElementTriP2
from skfem.quadrature import get_quadrature

from geometries.arrays import Floats, Indices, Mask
from geometries.meshing.mesh import EDGES, normals_to

QUADRATURE_ORDER = 5
CYCLE = np.array([1, 2, 0, 1])


@dataclass(frozen=True, eq=False)
class Element:
    """The shape functions of a second-order simplex, as the polynomials N(ξ) = c + b·ξ + ½ ξ·H·ξ."""

    dimension: int
    nodes: Floats
    """The reference coordinates [node, axis]."""
    edges: Indices
    """The two corners that each mid-node lies between."""
    constant: Floats
    linear: Floats
    hessian: Floats
    quadrature: tuple[Floats, Floats]
    """The quadrature points [point, axis] and their weights, which are all positive."""

    @property
    def corners(self) -> int:
        return self.dimension + 1

    def gradients(self, xi: Floats) -> Floats:
        """Return the shape functions' gradients [point, axis, node] at the reference points `xi`."""
        return self.linear + (xi @ self.hessian.reshape(self.dimension, -1)).reshape(-1, *self.linear.shape)

    def values(self, xi: Floats) -> Floats:
        """Return the shape functions' values [point, node] at the reference points `xi`."""
        values: Floats = self.constant + np.einsum("pa,pan->pn", xi, self.gradients(xi / 2))
        return values

    def positions(self, nodes: Floats, xi: Floats) -> Floats:
        """Return the position of one reference point in each simplex, given the nodes [simplex, node, axis]."""
        positions: Floats = np.einsum("pn,pnx->px", self.values(xi), nodes)
        return positions

    def jacobians(self, points: Floats, simplices: Indices, xi: Floats) -> Floats:
        """Return the Jacobians [axis, reference axis, point, simplex] at the same reference points in each simplex."""
        slopes = self.gradients(xi).transpose(1, 0, 2).reshape(-1, simplices.shape[1])
        nodes = np.ascontiguousarray(points.take(simplices.T, axis=0).transpose(2, 0, 1))
        return np.asarray(slopes @ nodes).reshape(len(nodes), self.dimension, len(xi), len(simplices))

    def normals(self, nodes: Floats, xi: Floats) -> Floats:
        """Return the unit normal at one point of each facet. It points out of the cell for the order of `FACETS`."""
        return normals_to(self.gradients(xi) @ nodes)

    def is_curved(self, points: Floats, cells: Indices) -> Mask:
        unit = np.eye(cells.shape[1])
        offsets = (unit[self.edges].mean(axis=1) - unit[self.corners :]).T
        bends = (np.ascontiguousarray(x).take(cells) @ offsets for x in points.T)
        return np.asarray(sum(np.einsum("ce,ce->c", bend, bend) for bend in bends) > 1e-18)


@cache
def element(nodes: int) -> Element:
    """Return the second-order line (3 nodes), triangle (6) or tetrahedron (10)."""
    source = {3: ElementLineP2, 6: ElementTriP2, 10: ElementTetP2}[nodes]()
    dimension = source.doflocs.shape[1]
    samples = np.vstack([np.zeros(dimension), np.eye(dimension)])
    values, gradients = map(np.array, zip(*(source.lbasis(samples.T, n) for n in range(nodes)), strict=True))
    slopes = gradients.transpose(2, 1, 0)
    edges = EDGES[dimension + 1]
    xi, weights = get_quadrature(source.refdom, QUADRATURE_ORDER)
    return Element(dimension, source.doflocs, edges, values[:, 0], slopes[0], slopes[1:] - slopes[0], (xi.T, weights))


@cache
def lattice(corners: int, order: int) -> Indices:
    """Return the integer barycentric coordinates of the points that divide a simplex's edges into `order` parts."""
    return np.array([each for each in product(range(order + 1), repeat=corners) if sum(each) == order])


def adjugate(m: Floats) -> tuple[Floats, Floats]:
    """Return the adjugates and determinants of small matrices m[row, column, ...], far faster than NumPy's inverse."""
    if len(m) == 3:
        p = m.take(CYCLE, axis=0).take(CYCLE, axis=1)
        result = p[:3, :3] * p[1:, 1:]
        result -= p[:3, 1:] * p[1:, :3]
        result = result.swapaxes(0, 1)
    elif len(m) == 2:
        result = np.array([[m[1, 1], -m[0, 1]], [-m[1, 0], m[0, 0]]])
    else:
        result = np.ones_like(m)
    return result, np.einsum("j...,j...", m[0], result[:, 0])


def determinant(m: Floats) -> Floats:
    """Return the determinants of 2 × 2 or 3 × 3 matrices m[row, column, ...]."""
    if len(m) == 2:
        return np.asarray(m[0, 0] * m[1, 1] - m[0, 1] * m[1, 0])
    return np.asarray(sum(m[0, i] * (m[1, i - 2] * m[2, i - 1] - m[1, i - 1] * m[2, i - 2]) for i in range(3)))
