"""A basis of earlier solutions, in which a problem with other materials has only a few dozen unknowns."""

from collections.abc import Mapping

import numpy as np

from fieldsim.solver.linear.multigrid import Vector
from fieldsim.solver.system import System, combined
from geometries.arrays import Complexes, Floats

MAX_VECTORS = 80


class ReducedBasis:
    """Its first vector is the applied potential. The others are orthonormal, and zero on the electrodes."""

    def __init__(self, system: System, applied: Floats) -> None:
        self._system, self._size = system, 0
        self._rows = {name: np.flatnonzero(np.diff(half.indptr)) for name, half in system.terms.items()}
        # Memory is only taken as it is written to.
        self._vectors = np.empty((MAX_VECTORS, system.space.size))
        self._images = {name: np.empty((MAX_VECTORS, len(rows))) for name, rows in self._rows.items()}
        self._projected = {name: np.empty((MAX_VECTORS, MAX_VECTORS)) for name in self._rows}
        self._append(applied)

    def add(self, potential: Vector, least: float) -> None:
        """Add the part of a solution that the basis lacks, if it exceeds `least`. A full basis is emptied first."""
        if self._size + 2 > MAX_VECTORS:
            self._size = 1
        for vector in (potential.real - self._vectors[0], potential.imag):
            for _ in range(2):
                vector = vector - (self._vectors[1 : self._size] @ vector) @ self._vectors[1 : self._size]
            if np.abs(vector).max() > least:
                self._append(vector / np.linalg.norm(vector))

    def _append(self, vector: Floats) -> None:
        last, self._size = self._size, self._size + 1
        self._vectors[last] = vector
        for name, product in self._system.products(vector).items():
            rows, images, projected = self._rows[name], self._images[name], self._projected[name]
            images[last] = product[rows]
            projected[last, : self._size] = projected[: self._size, last] = images[: self._size] @ vector[rows]

    def solve(self, weights: Mapping[str, complex]) -> Complexes:
        """Return the coefficient of each vector in the best solution that the basis can give."""
        matrix = combined(weights, {name: each[: self._size, : self._size] for name, each in self._projected.items()})
        return np.append(1 + 0j, np.linalg.solve(matrix[1:, 1:], -matrix[1:, 0]))

    def potential(self, coefficients: Complexes) -> Complexes:
        real, imaginary = _mixed(coefficients, self._vectors)
        return np.asarray(real + 1j * imaginary)

    def residual(self, weights: Mapping[str, complex], coefficients: Complexes) -> Floats:
        """Return the residual [real or imaginary part, degree of freedom]."""
        residual = np.zeros((2, self._vectors.shape[1]))
        for name, rows in self._rows.items():
            for part, own in zip(residual, _mixed(weights[name] * coefficients, self._images[name]), strict=True):
                part[rows] -= own
        return residual

    def energies(self, coefficients: Complexes) -> dict[str, float]:
        """Return φ* A φ of each matrix."""
        own = slice(self._size)
        return {
            name: float((coefficients.conj() @ each[own, own] @ coefficients).real)
            for name, each in self._projected.items()
        }


def _mixed(coefficients: Complexes, rows: Floats) -> list[Floats]:
    """Return the real and imaginary parts of the rows' weighted sum. NumPy would copy the rows as complex."""
    return [part.copy() @ rows[: len(coefficients)] for part in (coefficients.real, coefficients.imag)]
