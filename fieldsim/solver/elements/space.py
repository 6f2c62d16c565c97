"""The unknowns on a mesh: where they lie, which are held at a potential, and which share one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from fieldsim.errors import SolveError
from fieldsim.solver.elements.basis import basis, counts_of, keys
from geometries.arrays import Floats, Indices, Mask, marked, one_of_each
from geometries.elements import element


@dataclass(frozen=True, eq=False)
class Ordered:
    """Cells or facets whose nodes are permuted so that their degrees of freedom are in rising order.

    The lower triangle of each one's matrix then falls into the lower triangle of the whole matrix.
    """

    nodes: Indices
    dofs: Indices
    permutation: Indices
    """Each one's permutation, as a row of `_permutations`."""

    def __getitem__(self, rows: Indices) -> "Ordered":
        return Ordered(*(each.take(rows, axis=0) for each in (self.nodes, self.dofs, self.permutation)))

    @property
    def signs(self) -> Floats:
        """The sign of each permutation: -1 where it mirrors the simplex."""
        return np.asarray(_permutations(self.nodes.shape[1], 2).signs[self.permutation])


class Space:
    """Continuous functions of order 2 or 3 on second-order simplices. A floating conductor has one unknown.

    Degrees of freedom are numbered in reverse Cuthill–McKee order, which keeps neighbours close in memory.
    The unknown ones come first, and those of known potential last.
    """

    def __init__(
        self, cells: Indices, live: Mask, earthed: Mask, floating: Sequence[Indices] = (), order: int = 2
    ) -> None:
        if (live & earthed).any():
            raise SolveError("The live electrode touches earth.")
        self.order, self._ranks = order, _corner_ranks(cells, len(live))
        nodes, permutation = self._permuted(cells)
        all_keys = self._keys_of(nodes)
        self._keys, key_numbers = np.unique(all_keys, return_inverse=True)
        _, cell, column = one_of_each(key_numbers := key_numbers.reshape(all_keys.shape))
        supports = nodes[cell, _supports(cells.shape[1], order)[:, column]]
        held, leader = (live | earthed)[supports].all(axis=0), np.arange(len(self._keys))
        for conductor in floating:
            own = np.flatnonzero(marked(len(live), conductor)[supports].all(axis=0))
            leader[own] = own[0]
        distinct = leader == np.arange(len(leader))
        first = np.concatenate([np.flatnonzero(distinct & ~held), np.flatnonzero(distinct & held)])
        numbers = np.empty(len(leader), np.int32)
        numbers[first] = np.arange(len(first))
        self._dofs, self._supports, self._places = numbers[leader], supports[:, first], (cell[first], column[first])
        self.cells = Ordered(nodes, self._dofs[key_numbers], permutation)
        self.size, self.shared = len(first), bool(floating)
        self.unknowns = self.size - int(np.count_nonzero(held))
        self.applied: Floats = self.on(live).astype(float)

    def ordered(self, facets: Indices) -> Ordered:
        nodes, permutation = self._permuted(facets)
        return Ordered(nodes, self._dofs[np.searchsorted(self._keys, self._keys_of(nodes))], permutation)

    def in_mesh_order(self, simplices: Ordered) -> Indices:
        """Return the degrees of freedom [simplex, node of the basis], with the corners in the mesh's own order."""
        columns = _permutations(simplices.nodes.shape[1], self.order).of_basis[simplices.permutation]
        return np.take_along_axis(simplices.dofs, columns, axis=1)

    def on(self, nodes: Mask) -> Mask:
        """Return which degrees of freedom lie on a face, given the face's nodes."""
        return np.asarray(nodes[self._supports].all(axis=0))

    def prolongation(self) -> sparse.csr_array:
        """Return the matrix that maps first-order functions, given at the corners, to all degrees of freedom."""
        functions = basis(element(self.cells.nodes.shape[1]).dimension, self.order)
        cell, column = (each[: self.unknowns] for each in self._places)
        corners = self.cells.dofs[:, functions.counts.argmax(axis=0)][cell]
        starts = corners.shape[1] * np.arange(self.size + 1, dtype=np.int32).clip(max=self.unknowns)
        entries = functions.of_corners[column].ravel(), corners.ravel(), starts
        shares = sparse.csr_array(entries, shape=(self.size, self.size))
        shares.eliminate_zeros()
        return shares[:, np.flatnonzero(functions.counts.max(axis=1)[column] == self.order)]

    def _permuted(self, simplices: Indices) -> tuple[Indices, Indices]:
        """Return the simplices' nodes with their corners in rising rank, and the permutation that gives that."""
        permutation = _permutation_numbers(self._ranks.take(simplices[:, : element(simplices.shape[1]).corners]))
        columns = _permutations(simplices.shape[1], self.order).of_mesh[permutation]
        return np.take_along_axis(simplices, columns, axis=1), permutation

    def _keys_of(self, permuted: Indices) -> Indices:
        shape = element(permuted.shape[1])
        counts = basis(shape.dimension, self.order).counts
        return keys(self._ranks.take(permuted[:, : shape.corners]), counts, self._ranks.max() + 1)


def _corner_ranks(cells: Indices, size: int) -> Indices:
    """Return each corner node's rank in the reverse Cuthill–McKee order."""
    shape = element(cells.shape[1])
    _, cell, edge = one_of_each(cells[:, shape.corners :])
    ends = cells[cell, shape.edges.T[:, edge]]
    numbers = np.cumsum(marked(size, ends), dtype=np.int32) - 1
    graph = sparse.csr_array((np.ones(len(edge), np.int8), tuple(numbers[ends])), shape=(numbers[-1] + 1,) * 2)
    return np.asarray(np.argsort(reverse_cuthill_mckee(graph))[numbers])


def _permutation_numbers(ranks: Indices) -> Indices:
    """Return a number for the order of each simplex's corners: one bit for each edge along which the rank rises."""
    pairs = zip(*np.triu_indices(ranks.shape[1], 1), strict=True)
    return np.asarray(sum((ranks[:, a] < ranks[:, b]) * np.uint8(1 << bit) for bit, (a, b) in enumerate(pairs)))


@dataclass(frozen=True)
class _Permutations:
    of_mesh: Indices
    """For each node of a permuted simplex, its column before the permutation."""
    of_basis: Indices
    """For each node of the basis, its column after the permutation."""
    signs: Floats


@cache
def _permutations(nodes: int, order: int) -> _Permutations:
    shape, rows = element(nodes), 1 << 6
    own, counts = counts_of(shape.nodes, 2), basis(shape.dimension, order).counts
    table = _Permutations(np.zeros((rows, nodes), np.int8), np.zeros((rows, len(counts)), np.int8), np.zeros(rows))
    ranks = np.array(list(permutations(range(shape.corners))))
    for row, rank in zip(_permutation_numbers(ranks), ranks, strict=True):
        table.of_mesh[row] = (own[:, None, rank] == own).all(axis=2).argmax(axis=1)
        table.of_basis[row] = (counts[:, None] == counts[:, rank]).all(axis=2).argmax(axis=1)
        table.signs[row] = round(np.linalg.det(np.eye(shape.corners)[rank]))
    return table


@cache
def _supports(nodes: int, order: int) -> Indices:
    """Return three mesh nodes [3, node of the basis] that all lie on a face only if that node of the basis does."""
    own = counts_of(element(nodes).nodes, 2)
    within = (np.flatnonzero(~own[:, counts == 0].any(axis=1)) for counts in basis(own.shape[1] - 1, order).counts)
    return np.array([np.resize(columns[::-1], 3) for columns in within]).T
