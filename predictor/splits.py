"""Splits into training and held-out rows. Each keeps a group on one side, and is reproducible from its seed."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csgraph

from predictor import td_ercs
from predictor.arrays import Rows, Split
from predictor.errors import DataError

Generator = Literal["td-ercs", "numpy"]


def group_codes(groups: ArrayLike) -> Rows:
    """Number the groups from 0 in order of appearance. In a 2-D array, equal rows are one group."""
    labels = np.asarray(groups)
    keys = map(tuple, labels.tolist()) if labels.ndim == 2 else labels.tolist()
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.intp)


def inner_groups(inputs: ArrayLike, groups: ArrayLike | None) -> Rows:
    """Return the group codes for inner folds. With fewer than two groups, rows with equal inputs form the groups."""
    codes = None if groups is None else group_codes(groups)
    return codes if codes is not None and codes.any() else group_codes(inputs)


def joined_groups(first: ArrayLike, second: ArrayLike) -> Rows:
    """Return the finest grouping that splits neither a group of `first` nor one of `second`."""
    a, b = group_codes(first), group_codes(second)
    links = coo_array((np.ones(a.size), (a, b + a.size)), shape=(2 * a.size, 2 * a.size))
    return group_codes(csgraph.connected_components(links, directed=False)[1][a])


def k_fold(groups: ArrayLike, folds: int = 5, seed: int = 0) -> list[Split]:
    """Return shuffled K-fold splits of whole groups. With fewer groups than folds, each group is one fold."""
    codes, count = _at_least_two(groups)
    if folds < 2:
        raise DataError(f"K-fold validation needs at least 2 folds, not {folds}.")
    fold = np.random.default_rng(seed).permutation(count)[codes] % folds
    return [_split(fold == index) for index in range(min(folds, count))]


def leave_one_group_out(groups: ArrayLike) -> list[Split]:
    codes, count = _at_least_two(groups)
    return [_split(codes == code) for code in range(count)]


def random_hold_out(groups: ArrayLike, held_out: int, seed: int = 0) -> Split:
    """Hold out `held_out` groups drawn at random."""
    return stratified_hold_out(groups, np.zeros(len(np.asarray(groups))), held_out, seed)


def stratified_hold_out(groups: ArrayLike, strata: ArrayLike, held_out: int, seed: int = 0) -> Split:
    """Hold out `held_out` groups, from each stratum in proportion to its size (epoxy paper, section 2.2).

    Shares are rounded by largest remainder. A group belongs to the stratum of its first row.
    """
    codes, count = _at_least_two(groups)
    if not 0 < held_out < count:
        raise DataError(f"Cannot hold out {held_out} of {count} groups: each side needs at least one.")
    rng = np.random.default_rng(seed)
    stratum = group_codes(np.asarray(strata)[np.unique(codes, return_index=True)[1]])
    quota, remainder = np.divmod(np.bincount(stratum) * held_out, count)
    quota[np.lexsort((rng.random(quota.size), -remainder))[: held_out - quota.sum()]] += 1
    chosen = [rng.choice(np.flatnonzero(stratum == s), size, replace=False) for s, size in enumerate(quota)]
    return _split(np.isin(codes, np.concatenate(chosen)))


def bootstrap(groups: ArrayLike, resamples: int = 100, generator: Generator = "td-ercs", seed: int = 0) -> list[Split]:
    """Draw as many groups as there are, with replacement, and hold out those not drawn.

    Training positions repeat. A draw that leaves nothing out, or only one group in, is drawn again.
    """
    codes, count = _at_least_two(groups)
    if count < 3:
        raise DataError("The bootstrap needs at least 3 groups of rows; there are 2.")
    splits: list[Split] = []
    while len(splits) < resamples:
        size = (resamples - len(splits)) * count
        if generator == "td-ercs":
            draws = td_ercs.integers(count, size, seed)
        else:
            draws = np.random.default_rng(seed).integers(count, size=size)
        for draw in draws.reshape(-1, count):
            copies = np.bincount(draw, minlength=count)
            if 1 < np.count_nonzero(copies) < count:
                training = np.repeat(np.arange(codes.size), copies[codes])
                splits.append((training, np.flatnonzero(copies[codes] == 0)))
        seed += 1
    return splits


def subsample(size: int, limit: int, seed: int = 0) -> Rows:
    """Return the sorted positions of a random sample of at most `limit` out of `size` rows."""
    return np.sort(np.random.default_rng(seed).permutation(size)[:limit])


def _at_least_two(groups: ArrayLike) -> tuple[Rows, int]:
    codes = group_codes(groups)
    count = int(codes.max(initial=-1)) + 1
    if count < 2:
        raise DataError(f"Holding rows out needs at least 2 groups of rows; there is {count}.")
    return codes, count


def _split(held_out: ArrayLike) -> Split:
    return np.flatnonzero(np.logical_not(held_out)), np.flatnonzero(held_out)
