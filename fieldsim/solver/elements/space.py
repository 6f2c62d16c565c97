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
    """Cells or facets, each turned so that its unknowns rise. Its lower triangle then falls into the whole matrix's."""

    nodes: Indices
    dofs: Indices
    turns: Indices
    """Each one's row in `_turns`."""

    def __getitem__(self, rows: Indices) -> "Ordered":
        return Ordered(*(each.take(rows, axis=0) for each in (self.nodes, self.dofs, self.turns)))

    @property
    def signs(self) -> Floats:
        """-1 where the turn is a reflection."""
        return np.asarray(_turns(self.nodes.shape[1], 2).signs[self.turns])


class Space:
    """Continuous functions of order 2 or 3 on second-order simplices. A floating conductor has one unknown.

    Degrees of freedom are numbered along a front through the mesh, which keeps neighbours close in memory.
    The unknown ones come first, and those of known potential last.
    """

    def __init__(
        self, cells: Indices, live: Mask, earthed: Mask, floating: Sequence[Indices] = (), order: int = 2
    ) -> None:
        if (live & earthed).any():
            raise SolveError("The live electrode touches earth.")
        self.order, self._ranks = order, _front(cells, len(live))
        nodes, turns = self._turned(cells)
        slots = self._slots(nodes)
        used, cell, column = one_of_each(slots)
        own_keys = self._keys_of(nodes)[cell, column]
        along = np.argsort(own_keys)
        self._keys, used, cell, column = own_keys[along], used[along], cell[along], column[along]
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
        by_slot = np.empty(used.max() + 1, np.int32)
        by_slot[used] = self._dofs
        self.cells = Ordered(nodes, by_slot.take(slots), turns)
        self.size, self.shared = len(first), bool(floating)
        self.unknowns = self.size - int(np.count_nonzero(held))
        self.applied: Floats = self.on(live).astype(float)

    def ordered(self, facets: Indices) -> Ordered:
        nodes, turns = self._turned(facets)
        return Ordered(nodes, self._dofs[np.searchsorted(self._keys, self._keys_of(nodes))], turns)

    def unturned(self, simplices: Ordered) -> Indices:
        """Their degrees of freedom [simplex, node of the basis], with the corners as the mesh has them."""
        columns = _turns(simplices.nodes.shape[1], self.order).of_basis[simplices.turns]
        return np.take_along_axis(simplices.dofs, columns, axis=1)

    def on(self, nodes: Mask) -> Mask:
        """The degrees of freedom that lie on a face, given its nodes."""
        return np.asarray(nodes[self._supports].all(axis=0))

    def prolongation(self) -> sparse.csr_array:
        """From the unknowns at corners, which span the first-order functions, to all degrees of freedom."""
        functions = basis(element(self.cells.nodes.shape[1]).dimension, self.order)
        cell, column = (each[: self.unknowns] for each in self._places)
        corners = self.cells.dofs[:, functions.counts.argmax(axis=0)][cell]
        starts = corners.shape[1] * np.arange(self.size + 1, dtype=np.int32).clip(max=self.unknowns)
        entries = functions.of_corners[column].ravel(), corners.ravel(), starts
        shares = sparse.csr_array(entries, shape=(self.size, self.size))
        shares.eliminate_zeros()
        return shares[:, np.flatnonzero(functions.counts.max(axis=1)[column] == self.order)]

    def _turned(self, simplices: Indices) -> tuple[Indices, Indices]:
        """Their nodes with the corners in the order of the front, and their turns."""
        turns = _turn_numbers(self._ranks.take(simplices[:, : element(simplices.shape[1]).corners]))
        return np.take_along_axis(simplices, _turns(simplices.shape[1], self.order).of_mesh[turns], axis=1), turns

    def _keys_of(self, turned: Indices) -> Indices:
        shape = element(turned.shape[1])
        counts = basis(shape.dimension, self.order).counts
        return keys(self._ranks.take(turned[:, : shape.corners]), counts, self._ranks.max() + 1)

    def _slots(self, turned: Indices) -> Indices:
        """Numbers like the keys, but small ones. An edge's mid-node names its two, and two mid-nodes name a face."""
        counts = basis(element(turned.shape[1]).dimension, self.order).counts
        supports, size = _supports(turned.shape[1], self.order), np.int64(len(self._ranks))
        slots = 2 * turned.take(supports[0], axis=1) + (counts.argmax(axis=1) > (counts > 0).argmax(axis=1))
        on_faces = np.count_nonzero(counts, axis=1) == 3
        middles = turned.T[supports[:, on_faces]]
        faces = (middles.max(axis=0) * size + middles.min(axis=0)).T
        slots[:, on_faces] = 2 * size + np.unique(faces, return_inverse=True)[1].reshape(faces.shape)
        return np.asarray(slots)


def _front(cells: Indices, size: int) -> Indices:
    """For each corner among the mesh's nodes, when a breadth-first front reaches it."""
    shape = element(cells.shape[1])
    _, cell, edge = one_of_each(cells[:, shape.corners :])
    ends = cells[cell, shape.edges.T[:, edge]]
    numbers = np.cumsum(marked(size, ends), dtype=np.int32) - 1
    graph = sparse.csr_array((np.ones(len(edge), np.int8), tuple(numbers[ends])), shape=(numbers[-1] + 1,) * 2)
    return np.asarray(np.argsort(reverse_cuthill_mckee(graph))[numbers])


def _turn_numbers(ranks: Indices) -> Indices:
    """A bit for each edge, which says whether it rises."""
    pairs = zip(*np.triu_indices(ranks.shape[1], 1), strict=True)
    return np.asarray(sum((ranks[:, a] < ranks[:, b]) * np.uint8(1 << bit) for bit, (a, b) in enumerate(pairs)))


@dataclass(frozen=True)
class _Turns:
    of_mesh: Indices
    """For each of a turned simplex's nodes, its column before the turn."""
    of_basis: Indices
    """For each node of the basis, its column after the turn."""
    signs: Floats


@cache
def _turns(nodes: int, order: int) -> _Turns:
    shape, rows = element(nodes), 1 << 6
    own, counts = counts_of(shape.nodes, 2), basis(shape.dimension, order).counts
    turns = _Turns(np.zeros((rows, nodes), np.int8), np.zeros((rows, len(counts)), np.int8), np.zeros(rows))
    ranks = np.array(list(permutations(range(shape.corners))))
    for row, rank in zip(_turn_numbers(ranks), ranks, strict=True):
        turns.of_mesh[row] = (own[:, None, rank] == own).all(axis=2).argmax(axis=1)
        turns.of_basis[row] = (counts[:, None] == counts[:, rank]).all(axis=2).argmax(axis=1)
        turns.signs[row] = round(np.linalg.det(np.eye(shape.corners)[rank]))
    return turns


@cache
def _supports(nodes: int, order: int) -> Indices:
    """Three of a simplex's columns [3, node of the basis], whose nodes all lie on a face just if that node does."""
    own = counts_of(element(nodes).nodes, 2)
    within = (np.flatnonzero(~own[:, counts == 0].any(axis=1)) for counts in basis(own.shape[1] - 1, order).counts)
    return np.array([np.resize(columns[::-1], 3) for columns in within]).T
