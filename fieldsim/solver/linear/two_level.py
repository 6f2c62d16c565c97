"""Conjugate gradients for complex symmetric systems: Gauss–Seidel on all unknowns, around a coarse solve."""

from functools import partial

import numpy as np
from pyamg.relaxation.relaxation import gauss_seidel
from scipy import sparse

from fieldsim.errors import SolveError
from fieldsim.solver.linear.coarse import CoarseSolver, CoarseSpace
from fieldsim.solver.linear.multigrid import Vector
from fieldsim.solver.linear.threads import together

MAX_ITERATIONS = 300


class TwoLevel:
    """Solves (H + Hᵀ) x = b for the first `size` unknowns, among which H is a lower triangle. The others stay zero.

    With M the matrix of a forward sweep, the iteration runs on M⁻¹ (H + Hᵀ) M⁻ᵀ, as Eisenstat (1981) showed.
    Then a step takes two passes over a triangle, where plain sweeps and products take eight.
    """

    def __init__(self, half: sparse.csr_array, size: int, coarse: CoarseSpace) -> None:
        self._lower = _first_rows(half, size)
        (prolonged, self._coarse), (self._mirrored, self._diagonal) = together(
            partial(_coarsened, self._lower, coarse), partial(_mirrored, self._lower, size)
        )
        self._coupling = prolonged - sparse.diags_array(self._diagonal / 2, format="csr") @ coarse.prolong

    def solve(self, residual: Vector, tolerance: float, excess: sparse.csr_array | None = None) -> tuple[Vector, int]:
        """Return the solution and the number of iterations, once the estimated error is below `tolerance` everywhere.

        A residual norm would not do: it sees only the best conductor. `excess` is a small addition to H.
        """
        # A real problem has a real solution, so there any imaginary part is rounding.
        residual = _swept(self._lower, residual if np.iscomplexobj(self._diagonal) else residual.real)
        x, direction = np.zeros((2, len(residual)), residual.dtype)
        last, gathering = 1.0, self._coupling.T
        for iteration in range(MAX_ITERATIONS):
            z = self._coupling @ self._coarse(gathering @ residual)
            z += self._diagonal * residual
            # The products are not conjugated, because the matrix is symmetric and not Hermitian.
            product = (residual @ z).item()
            direction *= product / last
            direction += z
            change = _swept(self._mirrored, direction[::-1])[::-1]
            error = np.abs(change).max()
            if error < tolerance:
                return x + change, iteration + 1
            if not np.isfinite(error):
                break
            right = direction - self._diagonal * change
            if excess is not None:
                right += excess @ change + excess.T @ change
            image = _swept(self._lower, right)
            image += change
            step, last = product / (direction @ image), product
            x += step * change
            residual -= step * image
        raise SolveError(f"The field did not converge in {MAX_ITERATIONS} iterations. Try another mesh.accuracy.")


def _swept(half: sparse.csr_array, right: Vector) -> Vector:
    """Return one Gauss–Seidel sweep from zero. The relaxation makes up for the triangle's halved diagonal."""
    x = np.zeros(len(right), half.dtype)
    gauss_seidel(half, x, np.ascontiguousarray(right, half.dtype), omega=0.5)
    return x


def _first_rows(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Return the matrix with only its first rows, without a copy. A sweep skips the other, empty rows."""
    stop = matrix.indptr[count]
    return sparse.csr_array((matrix.data[:stop], matrix.indices[:stop], matrix.indptr.clip(max=stop)), matrix.shape)


def _coarsened(lower: sparse.csr_array, space: CoarseSpace) -> tuple[sparse.csr_array, CoarseSolver]:
    prolonged = lower @ space.prolong
    return prolonged, CoarseSolver(space.matrix(prolonged), space)


def _mirrored(lower: sparse.csr_array, size: int) -> tuple[sparse.csr_array, Vector]:
    """Return the transpose with its unknowns reversed, and the whole matrix's diagonal.

    The unknowns are reversed because a sweep backwards through memory takes three times as long.
    """
    last, held = lower.shape[0] - 1, lower.shape[0] - size
    upper = sparse.csc_array((lower.data, last - lower.indices, lower.indptr), lower.shape).tocsr()
    start = upper.indptr[held]
    columns = np.subtract(last, upper.indices[start:], out=upper.indices[start:])
    mirrored = sparse.csr_array((upper.data[start:], columns, (upper.indptr - start).clip(min=0)), lower.shape)
    # Each row starts with its diagonal entry.
    return mirrored, np.pad(2 * upper.data[upper.indptr[held:-1]][::-1], (0, held))
