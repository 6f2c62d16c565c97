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
"""Of a finished point, as JSON: `status`, and if it was solved its `quantities` and its other `columns`."""


def criterion_column(name: str, unit: str) -> str:
    """The event "flashover" has the plain name."""
    return f"{name.replace('flashover', 'flashover_criterion')}_kv_{unit}"


@dataclass(frozen=True, eq=False)
class SweepTables:
    folder: Path
    name: str
    keys: list[str]
    """The varied keys."""
    table: "pd.DataFrame"
    """results.csv: a row for each point."""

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
        """In which all points can be given: "rms", or "peak" if any is under impulse."""
        return "peak" if self.table["kv_rms"][self.table["status"] == OK].isna().any() else "rms"

    @property
    def other_events(self) -> list[str]:
        """Those beside arc inception. A part without gas has no corona, and a folder of version 0.1.0 has neither."""
        return [event for event in ("corona", "flashover") if f"{event}_low_kv_peak" in self.table]

    @property
    def summary(self) -> "pd.DataFrame | None":
        """summary.csv: where droplet layouts are drawn at random, the voltage's statistics over them."""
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
