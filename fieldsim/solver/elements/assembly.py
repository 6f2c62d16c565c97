"""The matrices of `weak_form`, from one reference tensor for all cells.

Each matrix is stored as a half H, so that the whole is H + Hᵀ. Among the unknowns, H is a lower triangle.
"""

from functools import cache

import numpy as np
from scipy import sparse

from fieldsim.errors import SolveError
from fieldsim.solver.elements.basis import basis
from fieldsim.solver.elements.space import Ordered, Space
from geometries.arrays import Floats, Indices, dot
from geometries.elements import adjugate, element
from geometries.meshing.mesh import TaggedMesh

# Cells per block, so that the temporaries stay in the processor's cache.
BLOCK = 2048


def stiffness(mesh: TaggedMesh, cells: Ordered, space: Space) -> sparse.csr_array:
    """Return the half of ∫ ∇u·∇v over cells, or of the same with tangential gradients over facets."""
    shape = element(cells.nodes.shape[1])
    # The axisymmetric weight varies within a cell, so there no cell is integrated as a straight one.
    curved = shape.is_curved(mesh.points, cells.nodes) | mesh.is_axisymmetric
    cells = cells[np.argsort(cells.dofs[:, -1] + space.size * curved)]
    signs, count, first_curved = cells.signs, len(curved), int(np.count_nonzero(~curved))
    entries = np.empty((count, len(np.tril_indices(cells.dofs.shape[1])[0])))
    for start, stop, is_curved in ((0, first_curved, False), (first_curved, count, True)):
        xi, tensor = _reference_tensor(shape.dimension, space.order, is_curved)
        block = BLOCK * 4 // (len(xi) + 3)
        for first in range(start, stop, block):
            rows = slice(first, min(first + block, stop))
            inverse_metric, measure = metric(mesh, cells.nodes[rows], xi, signs[rows])
            factors = inverse_metric[np.triu_indices(shape.dimension)] * measure
            np.matmul(factors.reshape(len(tensor), -1).T, tensor, out=entries[rows])
    return _summed(entries, cells.dofs, space)


def open_boundary(mesh: TaggedMesh, facets: Ordered, space: Space, centre: Floats) -> sparse.csr_array:
    """Return the half of ∫ u v |r·n| / r² over far facets, where r runs from the centre."""
    shape, nodes = element(facets.nodes.shape[1]), mesh.points[facets.nodes]
    functions = basis(shape.dimension, space.order)
    xi, weights = functions.quadrature
    values = functions.values(xi)
    r = (shape.values(xi) @ nodes - centre).transpose(1, 0, 2)
    normals = np.array([shape.normals(nodes, np.tile(each, (len(nodes), 1))) for each in xi])
    weighted = metric(mesh, facets.nodes, xi)[1] * weights[:, None] * np.abs(dot(r, normals)) / dot(r, r)
    return _summed(weighted.T @ _half(values[:, :, None] * values[:, None]), facets.dofs, space)


def metric(mesh: TaggedMesh, cells: Indices, xi: Floats, signs: Floats | int = 1) -> tuple[Floats, Floats]:
    """Return (JᵀJ)⁻¹ [axis, axis, point, cell], and the ratio [point, cell] of true to reference volume or area.

    `signs` is -1 for a cell whose nodes are in mirror order.
    """
    shape, points = element(cells.shape[1]), mesh.points
    jacobian = shape.jacobians(points, cells, xi)
    if len(jacobian) == shape.dimension:
        cofactors, measure = adjugate(jacobian)
        if not ((measure := measure * signs) > 0).all():
            place = points[cells[measure.min(axis=0).argmin(), 0]].round(3).tolist()
            raise SolveError(f"The mesh has an inverted cell near {place} mm.")
        inverse = np.einsum("ax...,bx...->ab...", cofactors, cofactors) / measure**2
    else:
        cofactors, determinant = adjugate(np.einsum("xa...,xb...->ab...", jacobian, jacobian))
        inverse, measure = cofactors / determinant, np.sqrt(determinant)
    if len(jacobian) == 2:
        measure = measure * mesh.breadth(shape.values(xi) @ points[cells.T, 1])
    return inverse, measure


def facet_areas(mesh: TaggedMesh, facets: Indices) -> Floats:
    """Return each facet's area [mm²], from the metric at its centre."""
    centre = np.full((1, mesh.dimension - 1), 1 / mesh.dimension)
    return np.asarray(metric(mesh, facets, centre)[1][0] / (mesh.dimension - 1))


@cache
def _reference_tensor(dimension: int, order: int, curved: bool) -> tuple[Floats, Floats]:
    """Return the points at which to take the metric, and the matrix that turns it into half a cell's matrix."""
    functions = basis(dimension, order)
    xi, weights = functions.quadrature
    slopes = functions.gradients(xi)
    products = np.einsum("q,qai,qbj->abqij", weights, slopes, slopes)
    a, b = np.triu_indices(dimension)
    paired = (products[a, b] + products[b, a]) * np.where(a == b, 0.5, 1.0)[:, None, None, None]
    tensor = _half(paired)
    return (xi, tensor.reshape(-1, tensor.shape[2])) if curved else (xi[:1], tensor.sum(axis=1))


def _half(matrices: Floats) -> Floats:
    i, j = np.tril_indices(matrices.shape[-1])
    return np.asarray(matrices[..., i, j] * np.where(i == j, 0.5, 1.0))


def _summed(entries: Floats, dofs: Indices, space: Space) -> sparse.csr_array:
    """Return the sum of the cells' matrices. A sparse product takes half as long as sorting their entries."""
    width, steps = dofs.shape[1], np.arange(dofs.size + 1, dtype=np.int32)
    starts = np.append(steps[0], np.cumsum(np.tile(steps[1 : width + 1], len(dofs)), dtype=np.int32))
    columns = dofs.take(np.tril_indices(width)[1], axis=1).ravel()
    rows = sparse.csr_array((entries.ravel(), columns, starts), shape=(dofs.size, space.size))
    gather = sparse.csc_array((np.ones(dofs.size), dofs.ravel(), steps), shape=(space.size, dofs.size))
    half = gather.tocsr() @ rows
    # A floating conductor's one unknown cannot be in order with all its neighbours.
    return (sparse.tril(half) + sparse.triu(half, 1).T).tocsr() if space.shared else half
