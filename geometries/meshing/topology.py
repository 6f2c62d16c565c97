"""The connected components of a mesh."""

import numpy as np
import scipy  # It loads its parts on first use, so checking a case does not wait for them.

from geometries.arrays import Indices


def connected_parts(size: int, *simplices: Indices) -> Indices:
    """Return a component number for each of `size` nodes. Nodes that the simplices connect have the same number."""
    pairs = np.hstack([[np.repeat(each[:, 0], each.shape[1]), each.ravel()] for each in simplices])
    graph = scipy.sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(size, size))
    parts: Indices = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    return parts
