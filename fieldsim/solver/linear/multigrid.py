"""Smoothed-aggregation multigrid for the P1 matrix, from pyamg's parts.

pyamg's own set-up either estimates an eigenvalue at random, so that results do not repeat, or damps by
real row sums, which loses the phase of a film and doubles the iterations.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyamg.aggregation import standard_aggregation
from pyamg.relaxation.relaxation import gauss_seidel
from pyamg.strength import symmetric_strength_of_connection
from scipy import sparse
from scipy.sparse.linalg import splu

Vector = NDArray[Any]

DIRECT_BELOW = 1000
# Weaker couplings are ignored, or aggregates would straddle a droplet's surface and convergence stall.
STRENGTH = 0.05
DAMPING = 0.62


def factorised(matrix: sparse.sparray) -> Callable[[Vector], Vector]:
    """Return a direct solver for a symmetric matrix."""
    factors = splu(
        matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, relax=1, panel_size=4, options={"SymmetricMode": True}
    )
    solve: Callable[[Vector], Vector] = factors.solve
    return solve


class Multigrid:
    def __init__(self, matrix: sparse.csr_array) -> None:
        self._levels: list[tuple[sparse.csr_array, ...]] = []
        while matrix.shape[0] > DIRECT_BELOW:
            strong = symmetric_strength_of_connection(abs(matrix), STRENGTH / 2 ** len(self._levels))
            groups = standard_aggregation(strong)[0].astype(matrix.dtype)
            smoothing = sparse.diags_array(DAMPING / matrix.diagonal()) @ (matrix @ groups)
            prolong = (groups - smoothing).tocsr()
            restrict = prolong.T.tocsr()
            self._levels.append((matrix, prolong, restrict))
            matrix = restrict @ (matrix @ prolong)
        self._direct = factorised(matrix)

    def cycle(self, b: Vector, depth: int = 0) -> Vector:
        """Return the result of one symmetric V-cycle from zero."""
        if depth == len(self._levels):
            return self._direct(b)
        matrix, prolong, restrict = self._levels[depth]
        x = np.zeros_like(b)
        gauss_seidel(matrix, x, b, sweep="forward")
        x += prolong @ self.cycle(restrict @ (b - matrix @ x), depth + 1)
        gauss_seidel(matrix, x, b, sweep="backward")
        return x
