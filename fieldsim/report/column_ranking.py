"""Which columns of a table of cases matter. Its model sees only what was computed from them."""

import numpy as np
import pandas as pd

from fieldsim.case.keys import flattened
from fieldsim.report.sweep_axes import Key, explained_share
from fieldsim.training.dataset import Dataset
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.evaluation import HeldOut

MEANING = (
    "The share of the variance of the voltage's logarithm that each column explains alone, over the table's rows: "
    "in the measurements, and in their predictions by models that never saw them. Columns that vary together each "
    "get their joint effect, so the shares need not add up to 100 %. A column that changes in few rows "
    "explains little, however strong its effect there."
)


def key_columns(data: Dataset) -> pd.DataFrame | None:
    """The case keys that vary, with a row for each of the dataset's. None if it is no table of cases."""
    if not (origin := CaseOrigin.of(data.context)):
        return None
    base, keys = flattened(origin.base), dict.fromkeys(key for row in origin.changes for key in row)
    cells = ([row.get(key, base.get(key)) for key in keys] for row in origin.changes)
    table = pd.DataFrame([[str(v) if isinstance(v, list | tuple | dict) else v for v in row] for row in cells])
    table = table.set_axis(list(keys), axis=1)
    # Pooled shots repeat their row's number.
    return table.loc[:, table.nunique(dropna=False) > 1].iloc[pd.factorize(data.inputs.index)[0]]


def column_shares(columns: pd.DataFrame, held: HeldOut) -> pd.DataFrame:
    """In percent: a row for each key, the weightiest first. Nothing is fitted or chosen for it."""
    keys = [Key.of(column) for _, column in columns.iloc[held.rows].items()]
    shares = {
        name: [round(100 * explained_share(key, np.log(np.where(kv > 0, kv, np.nan))), 1) for key in keys]
        for name, kv in (("measured", held.measured), ("predicted, held out", held.predicted))
    }
    return pd.DataFrame(shares, columns.columns).sort_values("measured", ascending=False, kind="stable")
