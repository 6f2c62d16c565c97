"""The coarse level of the solver. It removes the errors that Gauss–Seidel is slow at: smooth ones, and in slivers."""

import numpy as np
from scipy import sparse

from fieldsim.solver.elements.space import Space
from fieldsim.solver.linear.multigrid import Multigrid, Vector, factorised
from geometries.arrays import Floats, Indices
from geometries.elements import adjugate

# A sliver is this many times as distorted as a regular cell. At most this share of the cells is solved directly, which
# saves a quarter of the iterations at order 3 and steadies the error estimate.
SLIVER, SLIVER_SHARE = 4.0, 0.03
# The distortion of a regular cell, by its dimension.
REGULAR = {2: 3.464, 3: 4.762}


class CoarseSpace:
    """The space of the first-order functions, followed by the unknowns of the slivers."""

    def __init__(self, points: Floats, space: Space) -> None:
        first_order = space.prolongation()
        picked = np.unique(space.cells.dofs[_slivers(points, space.cells.nodes[:, : points.shape[1] + 1])])
        picks = sparse.eye_array(space.size, format="csr")[:, picked[picked < space.unknowns]]
        self.prolong, self.corners = sparse.hstack([first_order, picks], format="csr"), first_order.shape[1]
        self.restrict = self.prolong.T.tocsr()

    def matrix(self, prolonged: sparse.csr_array) -> sparse.csr_array:
        """Return the coarse matrix Pᵀ (H + Hᵀ) P, given H P."""
        half = self.restrict @ prolonged
        return half + half.T


class CoarseSolver:
    """Applies multigrid to the first-order functions, and a direct solve to the slivers."""

    def __init__(self, matrix: sparse.csr_array, space: CoarseSpace) -> None:
        n = self._corners = space.corners
        self._multigrid, self._direct = Multigrid(matrix[:n, :n]), factorised(matrix[n:, n:])

    def __call__(self, residual: Vector) -> Vector:
        return np.append(self._multigrid.cycle(residual[: self._corners]), self._direct(residual[self._corners :]))


def _slivers(points: Floats, cells: Indices) -> Indices:
    """Return the rows of the most distorted cells: those whose faces are largest for their volume."""
    corners = points.T.take(cells.T, axis=1)
    cofactors, volumes = adjugate(corners[:, 1:] - corners[:, :1])
    areas = np.square(cofactors).sum(axis=(0, 1)) + np.square(cofactors.sum(axis=0)).sum(axis=0)
    distortion = areas / np.abs(volumes) ** (2 - 2 / len(corners))
    slivers = np.flatnonzero(distortion > SLIVER * REGULAR[len(corners)])
    return slivers[np.argsort(-distortion[slivers])[: int(SLIVER_SHARE * len(cells))]]
