"""A sweep's results, and their statistics over random droplet layouts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

OK = "ok"
SEED = "droplets.seed"
VOLTAGES = ["kv_rms", "low_kv_rms", "high_kv_rms"]
LOW_PERCENTILE = 5
Record = dict[str, Any]
"""A finished point as JSON: its `status` and, if it was solved, its `quantities` and its other `columns`."""


def criterion_column(name: str, unit: str) -> str:
    """Return the column of a criterion. That of flashover is renamed, since the event has the plain name."""
    return f"{name.replace('flashover', 'flashover_criterion')}_kv_{unit}"


@dataclass(frozen=True, eq=False)
class SweepTables:
    folder: Path
    name: str
    keys: list[str]
    """The varied keys."""
    table: "pd.DataFrame"
    """The content of results.csv, with a row for each point."""

    @property
    def labels(self) -> list[str]:
        """The columns of the sweep's table that were carried along, and not applied."""
        columns = list(self.table)
        return [name for name in columns[: columns.index("status")] if name not in self.keys]

    @property
    def failed(self) -> int:
        return int((self.table["status"] != OK).sum())

    @property
    def unit(self) -> str:
        """The unit in which all points can be given: "rms", or "peak" if any is under impulse."""
        return "peak" if self.table["kv_rms"][self.table["status"] == OK].isna().any() else "rms"

    @property
    def other_events(self) -> list[str]:
        """The events besides arc inception. Parts without gas lack corona, and version 0.1.0 stored neither."""
        return [event for event in ("corona", "flashover") if f"{event}_low_kv_peak" in self.table]

    @property
    def summary(self) -> "pd.DataFrame | None":
        """The content of summary.csv: the voltage's statistics over random droplet layouts, if there are any."""
        if SEED not in self.keys:
            return None
        others = [key for key in self.keys if key != SEED]
        grouped = self.table.groupby(others or (lambda _: 0), sort=False, dropna=False)
        kv = f"kv_{self.unit}"
        statistics = {
            "layouts": (kv, "count"),
            f"mean_{kv}": (kv, "mean"),
            f"std_{kv}": (kv, "std"),
            f"p5_{kv}": (kv, lambda values: values.quantile(LOW_PERCENTILE / 100)),
            f"min_{kv}": (kv, "min"),
            f"mean_low_{kv}": (f"low_{kv}", "mean"),
            f"mean_high_{kv}": (f"high_{kv}", "mean"),
        }
        for event in self.other_events:
            statistics |= {f"mean_{event}_{end}{kv}": (f"{event}_{end}{kv}", "mean") for end in ("", "low_", "high_")}
            statistics[f"min_{event}_{kv}"] = (f"{event}_{kv}", "min")
        statistics |= {f"min_{name}": (name, "min") for name in ("margin", "verdict_margin") if name in self.table}
        return grouped.agg(**statistics).reset_index(drop=not others)
