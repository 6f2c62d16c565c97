"""What Gauss–Seidel is slow at: the smooth part of an error, and its part in slivers."""

import numpy as np
from scipy import sparse

from fieldsim.solver.elements.space import Space
from fieldsim.solver.linear.multigrid import Multigrid, Vector, factorised
from geometries.arrays import Floats, Indices
from geometries.elements import adjugate

# A sliver is this many times as distorted as a regular cell. To solve directly for at most this share of the cells
# saves a quarter of a cubic's iterations, and steadies the error's estimate.
SLIVER, SLIVER_SHARE = 4.0, 0.03
# The distortion of a regular cell, by its dimension.
REGULAR = {2: 3.464, 3: 4.762}


class CoarseSpace:
    """The first-order functions, and then the unknowns of the worst cells."""

    def __init__(self, points: Floats, space: Space) -> None:
        first_order = space.prolongation()
        picked = np.unique(space.cells.dofs[_slivers(points, space.cells.nodes[:, : points.shape[1] + 1])])
        picks = sparse.eye_array(space.size, format="csr")[:, picked[picked < space.unknowns]]
        self.prolong, self.corners = sparse.hstack([first_order, picks], format="csr"), first_order.shape[1]
        self.restrict = self.prolong.T.tocsr()

    def matrix(self, prolonged: sparse.csr_array) -> sparse.csr_array:
        """Pᵀ (H + Hᵀ) P, from H P."""
        half = self.restrict @ prolonged
        return half + half.T


class CoarseSolver:
    """Multigrid on the first order, and beside it a direct solve on the slivers."""

    def __init__(self, matrix: sparse.csr_array, space: CoarseSpace) -> None:
        n = self._corners = space.corners
        self._multigrid, self._direct = Multigrid(matrix[:n, :n]), factorised(matrix[n:, n:])

    def __call__(self, residual: Vector) -> Vector:
        return np.append(self._multigrid.cycle(residual[: self._corners]), self._direct(residual[self._corners :]))


def _slivers(points: Floats, cells: Indices) -> Indices:
    """The rows of those whose faces are the largest for their volume."""
    corners = points.T.take(cells.T, axis=1)
    cofactors, volumes = adjugate(corners[:, 1:] - corners[:, :1])
    areas = np.square(cofactors).sum(axis=(0, 1)) + np.square(cofactors.sum(axis=0)).sum(axis=0)
    distortion = areas / np.abs(volumes) ** (2 - 2 / len(corners))
    slivers = np.flatnonzero(distortion > SLIVER * REGULAR[len(corners)])
    return slivers[np.argsort(-distortion[slivers])[: int(SLIVER_SHARE * len(cells))]]
