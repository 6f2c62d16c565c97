"""The types of arrays, and small operations on arrays of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float, float]
Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Indices = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


def dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("...x,...x", a, b)
    return products


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit_vectors(vectors: Floats) -> Floats:
    unit: Floats = vectors / lengths(vectors).clip(min=1e-300)[..., None]
    return unit


def marked(size: int, *indices: Indices) -> Mask:
    """Return a mask that is true at the indices. On a mesh's nodes this is far faster than `np.isin` or `np.unique`."""
    mask = np.zeros(size, bool)
    for each in indices:
        mask[each] = True
    return mask


def one_of_each(numbers: Indices) -> tuple[Indices, Indices, Indices]:
    """Return the distinct numbers in a 2D array, and the row and the column of one occurrence of each."""
    places = np.full(numbers.max() + 1, -1, np.int32)
    places[numbers.ravel()] = np.arange(numbers.size, dtype=np.int32)
    distinct = np.flatnonzero(places >= 0)
    return distinct, *np.divmod(places[distinct], numbers.shape[1])


def lowest(values: Floats, count: int) -> Indices:
    """Return the positions of up to `count` lowest values along the last axis, in any order."""
    return values.argpartition(min(count, values.shape[-1]) - 1, axis=-1)[..., :count]


def farthest_pair(points: Floats) -> tuple[Floats, Floats]:
    """Return two of the points that are about as far apart as any two."""
    first = points[lengths(points - points.mean(axis=0)).argmax()]
    return first, points[lengths(points - first).argmax()]


def runs(mask: Mask) -> Indices:
    """Return the start and the stop [run, 2] of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
