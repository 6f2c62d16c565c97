"""The shape functions: combinations of scikit-fem's Lagrange elements that suit the solver, kept as polynomials."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import skfem
from skfem.quadrature import get_quadrature
from skfem.refdom import RefLine, RefTet

from geometries.arrays import Floats, Indices


def _cubic_nodes(corners: int, edges: list[list[int]], faces: list[list[int]]) -> Floats:
    unit = np.eye(corners)[:, 1:]
    on_edges = [(2 * unit[near] + unit[far]) / 3 for a, b in edges for near, far in ((a, b), (b, a))]
    return np.array([*unit, *on_edges, *(unit[face].mean(axis=0) for face in faces)])


class _Cubic(skfem.element.ElementH1):  # type: ignore[misc]
    """A cubic Lagrange element, which scikit-fem has only on triangles. It needs cells with sorted corners."""

    maxdeg = 3
    nodal_dofs = 1

    def lbasis(self, xi: Floats, node: int) -> tuple[Floats, Floats]:
        """Return a node's shape function and its gradient: the product of three planes through all other nodes."""
        shares = np.array([1 - xi.sum(axis=0), *xi])
        slopes = np.vstack([-np.ones(len(xi)), np.eye(len(xi))]).reshape(len(shares), len(xi), *[1] * (xi.ndim - 1))
        value, gradient = np.ones_like(xi[0]), np.zeros_like(xi)
        for share, slope, count in zip(shares, slopes, counts_of(self.doflocs, 3)[node], strict=True):
            for step in range(count):
                factor = (3 * share - step) / (step + 1)
                value, gradient = value * factor, gradient * factor + value * 3 * slope / (step + 1)
        return value, gradient


class ElementLineP3(_Cubic):
    interior_dofs, refdom, dofnames = 2, RefLine, ("u",) * 3
    doflocs = _cubic_nodes(2, [[0, 1]], [])


class ElementTetP3(_Cubic):
    edge_dofs, facet_dofs, refdom, dofnames = 2, 1, RefTet, ("u",) * 4
    doflocs = _cubic_nodes(4, RefTet.edges, RefTet.facets)


# The elements of each order, for one, two and three dimensions.
ELEMENTS: dict[int, tuple[Any, ...]] = {
    2: (skfem.ElementLineP2, skfem.ElementTriP2, skfem.ElementTetP2),
    3: (ElementLineP3, skfem.ElementTriP3, ElementTetP3),
}


# A cubic node's function gets these shares of those on the edges and faces that it lies on. That spans the same space
# with functions that overlap less in energy, and saves a quarter of the iterations. They were fitted on two meshes.
# The key is the highest count of each of the two nodes, and the second's count at the first's nearest corner.
CUBIC_MIXING = {(3, 2, 2): -0.05, (3, 2, 1): -0.07, (3, 1, 1): -0.13, (2, 2, 1): 0.18, (2, 1, 1): 0.2}


@dataclass(frozen=True, eq=False)
class Basis:
    """The shape functions on one simplex. They sum to one, and each is zero on the facets that lack its node."""

    order: int
    counts: Indices
    """Each node's barycentric coordinates [node, corner], times the order. The nodes are in the order of `keys`."""
    of_corners: Floats
    """The coefficients [node, corner] that make up the first-order function of each corner."""
    of_values: Floats
    of_gradients: Floats
    """The polynomial coefficients of the functions and of their gradients."""
    quadrature: tuple[Floats, Floats]
    """Points [point, axis] and positive weights."""

    def values(self, xi: Floats) -> Floats:
        """Return the shape functions [point, node] at reference points."""
        return _monomials(xi, self.order) @ self.of_values

    def gradients(self, xi: Floats) -> Floats:
        """Return their gradients [point, axis, node] in reference coordinates."""
        return (_monomials(xi, self.order - 1) @ self.of_gradients).reshape(*xi.shape, len(self.counts))


@cache
def basis(dimension: int, order: int) -> Basis:
    source = ELEMENTS[order][dimension - 1]()
    nodes = source.doflocs
    values, gradients = map(np.array, zip(*(source.lbasis(nodes.T, n) for n in range(len(nodes))), strict=True))
    lagrange = counts_of(nodes, order)
    counts = lagrange[np.argsort(keys(np.arange(dimension + 1)[None], lagrange, dimension + 1)[0])]
    mixing = np.array([[_mixing_weight(own, other) for own in counts] for other in lagrange])
    mixing *= np.linalg.solve(mixing, np.ones(len(nodes)))
    of_corners = np.linalg.solve(mixing, lagrange / order).round(14)
    of_values = np.linalg.solve(_monomials(nodes, order), values.T @ mixing)
    of_gradients = np.linalg.lstsq(_monomials(nodes, order - 1), (gradients.T @ mixing).reshape(len(nodes), -1))[0]
    # scikit-fem's next rules for a tetrahedron have negative weights, and this one is exact on a straight cell.
    xi, weights = get_quadrature(source.refdom, 5 if dimension == 3 else 3 * order - 1)
    return Basis(order, counts, of_corners, of_values, of_gradients, (xi.T, weights))


def keys(ranks: Indices, counts: Indices, size: int) -> Indices:
    """Return a key [simplex, node] that is the same in all simplices that share the node, from rising corner ranks.

    Its digits are the ranks of the corners whose mean the node is, so keys rise in one order in every simplex.
    """
    corners = np.array([np.repeat(np.arange(len(own)), own) for own in counts])
    return np.asarray(sum(ranks.take(digit, axis=1) * size**power for power, digit in enumerate(corners.T)))


def _mixing_weight(own: Indices, other: Indices) -> float:
    if (own == other).all():
        return 1.0
    shares = CUBIC_MIXING if own.sum() == 3 and other[own > 0].all() else {}
    return shares.get((own.max(), other.max(), other[own.argmax()]), 0.0)


def counts_of(nodes: Floats, order: int) -> Indices:
    """Return the barycentric coordinates [node, corner] times the order, from reference coordinates."""
    return np.asarray(np.rint(order * np.column_stack([1 - nodes.sum(axis=1), nodes])), int)


def _monomials(xi: Floats, degree: int) -> Floats:
    """Return all monomials [point, monomial] up to that degree."""
    factors = np.array(list(combinations_with_replacement(range(xi.shape[1] + 1), degree))).T
    with_one = np.concatenate([np.ones((1, len(xi))), xi.T])
    return np.asarray(with_one[factors].prod(axis=0).T)
