"""What a validation or a benchmark found: headline figures, and the tables behind them."""

import json
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fieldsim.simulation.record import Simulation


@dataclass(frozen=True, eq=False)
class StudyTable:
    title: str
    rows: pd.DataFrame
    note: str = ""
    listed: bool = True
    """Whether the rows are printed. The many points of a figure are not, and only the JSON holds them."""


@dataclass(frozen=True, eq=False)
class Findings:
    name: str
    title: str
    headline: dict[str, float]
    tables: dict[str, StudyTable]
    fields: dict[str, Simulation] = field(default_factory=dict)
    """The simulations whose field is drawn, by their titles."""

    def to_dict(self) -> dict[str, Any]:
        tables = {
            name: json.loads(e.rows.to_json(orient="records", double_precision=15)) for name, e in self.tables.items()
        }
        return {"format": 1, "name": self.name, **self.headline, **tables}
