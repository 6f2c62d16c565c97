"""A sweep's columns as a reader sees them, on a page or in the terminal."""

from collections.abc import Sequence

import pandas as pd

from fieldsim.case.check_names import check_title
from fieldsim.physics.events import EVENTS
from fieldsim.sweeps.tables import LOW_PERCENTILE
from fieldsim.voltage.learned_model import LEAST_WEIGHT, NOT_MODELLED

PERCENTILE = f"{LOW_PERCENTILE}th percentile"
HEADERS = {
    "corona_kv_{}": EVENTS["corona"],
    "kv_{}": "Arc",
    "low_kv_{}": "90 % from",
    "high_kv_{}": "to",
    "margin": "Margin",
    "mechanism": "Mechanism",
    "basis": "Basis",
    "flashover_kv_{}": "Flashover",
    "flashover_margin": "Flashover margin",
    "flashover_mechanism": "Flashover mechanism",
    "verdict_margin": "Verdict margin",
    "verdict_passed": "Passes",
    "verdict_outcome": "Outcome",
    "verdict_governing": "Governing check",
    "layouts": "Layouts",
    "mean_kv_{}": "Mean",
    "std_kv_{}": "Standard deviation",
    "p5_kv_{}": PERCENTILE,
    "min_kv_{}": "Lowest",
    "min_margin": "Least margin",
    "mean_low_kv_{}": "90 % from",
    "mean_high_kv_{}": "to",
    "mean_flashover_kv_{}": "Mean flashover",
    "min_flashover_kv_{}": "Lowest flashover",
    "min_verdict_margin": "Least verdict margin",
}


def headers(unit: str) -> dict[str, str]:
    """Return the heading for each column name of results.csv and summary.csv."""
    return {name.format(unit): header for name, header in HEADERS.items()}


def readable(table: pd.DataFrame, keys: Sequence[str], check_column: str = "verdict_governing") -> pd.DataFrame:
    """Return the table with checks by their titles, and with 0 where a key's range misses zero by a rounding error."""
    signed = [key for key in keys if table[key].dtype.kind == "f" and table[key].min() < 0]
    columns = {key: table[key].mask(table[key].abs() < -1e-12 * table[key].min(), 0.0) for key in signed}
    if check_column in table:
        columns[check_column] = table[check_column].map(check_title, "ignore")
    return table.assign(**columns)


def cautions(table: pd.DataFrame) -> list[str]:
    """Return a sweep's warnings: those of its points, and one for points outside the model's applicability domain."""
    found = []
    warnings = table.reindex(columns=["warnings"])["warnings"].dropna().astype(str)
    # Warnings that differ only in their numbers are of one kind.
    for _, alike in warnings.groupby(warnings.str.replace(r"[\d.]+", "", regex=True), sort=False):
        found.append(
            f"At {len(alike):,} of {len(table):,} points, first at point {alike.index[0] + 1}: {alike.iloc[0]}"
        )
    weights = table["model_weight"][table["mechanism"] == NOT_MODELLED] if "model_weight" in table else pd.Series()
    if count := int((weights == LEAST_WEIGHT).sum()):
        found.append(
            f"At {count:,} of {len(table):,} points no training row has similar features, so the GS-SVR gives mostly "
            "its constant term. A flat curve there does not mean that a key has no effect. The default model shows "
            "the trend."
        )
    return found
