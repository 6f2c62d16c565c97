"""How much of a result's variance each column of a table explains, alone and beyond the other columns.

The share "alone" is Sobol's first-order index, from given data. Correlated columns each get their joint effect in it.
The share "beyond" is what an additive model of all columns loses without this one, so it holds no joint effect.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lstsq

from predictor.arrays import Floats, Rows
from predictor.intervals import NORMAL_HALF_WIDTH
from predictor.splits import group_codes

ALONE, BEYOND = "alone", "beyond"
# In a sample, a number's effect is a polynomial in its rank. The degree grows with the rows, up to this one.
MAX_DEGREE = 10
_JACKKNIFE_PARTS = 20


def variance_shares(columns: pd.DataFrame, values: ArrayLike, computed: bool = False) -> pd.DataFrame:
    """Return the shares of each column, the largest first. Rows without a finite value are left out.

    Both shares are in percent, with the ends of their 90 % intervals as `alone_low` and so on. Values that
    were `computed` for every combination are no sample, so their shares are exact and their intervals have no width.
    """
    known = np.isfinite(y := np.asarray(values, float))
    columns, y = columns[known], y[known]
    codes = [pd.factorize(column, sort=_is_numeric(column), use_na_sentinel=False)[0] for _, column in columns.items()]
    levels, conditions = [int(each.max()) + 1 for each in codes], group_codes(np.column_stack(codes))
    repeats = np.bincount(conditions)
    full = len(repeats) == np.prod(levels, dtype=float) and not np.ptp(repeats) and max(levels) < len(repeats)
    exact = full and computed
    degree = int(np.clip(np.sqrt(len(y) / len(codes)), 1, MAX_DEGREE))
    blocks = [
        _polynomial(each, degree) if _is_numeric(column) and not full else np.eye(count)[each, 1:]
        for (_, column), each, count in zip(columns.items(), codes, levels, strict=True)
    ]
    design = np.column_stack([np.ones(len(y)), *blocks, y - y.mean()])
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    shares = _shares(design.T @ design, owners, len(blocks), exact)
    error = 0.0 if exact else NORMAL_HALF_WIDTH * _jackknife_error(design, owners, len(blocks), conditions)
    found = {
        name + end: (100 * each[:, at].clip(0, 1)).round(1)
        for at, name in enumerate((ALONE, BEYOND))
        for end, each in (("", shares), ("_low", shares - error), ("_high", shares + error))
    }
    return pd.DataFrame(found, columns.columns).sort_values(ALONE, ascending=False, kind="stable")


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool(column.notna().all())


def _polynomial(ranks: Rows, degree: int) -> Floats:
    top = int(ranks.max())
    return np.asarray(np.polynomial.legendre.legvander(2 * ranks / max(top, 1) - 1, min(degree, top))[:, 1:])


def _shares(products: Floats, owners: Rows, count: int, exact: bool) -> Floats:
    """Return the shares [column, alone or beyond] from the cross-products of a constant, the terms and the values."""

    def residual_variance(terms: NDArray[np.bool_]) -> float:
        chosen = np.append(0, 1 + np.flatnonzero(terms))
        weights, _, rank, _ = lstsq(products[np.ix_(chosen, chosen)], products[chosen, -1], cond=1e-10)
        squares = max(products[-1, -1] - weights @ products[chosen, -1], 0)
        # In a sample even an irrelevant term explains a little by chance, so each costs a degree of freedom.
        return float(squares / (1 if exact else max(products[0, 0] - rank, 1)))

    total, rest = residual_variance(owners < 0), residual_variance(owners >= 0)
    gained = [(total - residual_variance(owners == at), residual_variance(owners != at) - rest) for at in range(count)]
    return np.array(gained) / total if total > 1e-18 else np.zeros((count, 2))


def _jackknife_error(design: Floats, owners: Rows, count: int, conditions: Rows) -> Floats:
    """Return the standard errors, from leaving out one part of the conditions at a time."""
    parts = np.random.default_rng(0).permutation(conditions.max() + 1)[conditions] % _JACKKNIFE_PARTS
    whole, left_out = design.T @ design, (design[parts == part] for part in np.unique(parts))
    each = np.array([_shares(whole - rows.T @ rows, owners, count, False) for rows in left_out])
    return np.asarray(np.sqrt((len(each) - 1) * each.var(axis=0)))
