"""The `weather` function, which follows a case through a weather log."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fieldsim import climatology, report, training
from fieldsim.api.cases import CaseSource, load_case, place_of
from fieldsim.api.reporting import Reporting
from fieldsim.errors import InputError
from fieldsim.files import outputs
from fieldsim.files.atomic import json_text
from fieldsim.files.safe_csv import csv_text
from fieldsim.progress import Progress, silent
from fieldsim.simulation.problem import problem_of
from fieldsim.versions import versions

if TYPE_CHECKING:
    import pandas as pd

    from fieldsim.files.tables import TableSource
    from predictor.model import Model

WEATHER_FORMAT = 1
KIND = "weather result"
FILES = ("weather.json", "weather.csv", "heating.csv")


@dataclass(frozen=True, eq=False, repr=False)
class WeatherRisk(Reporting):
    """The hours for which a part is at risk in the weather of a log."""

    risk: climatology.risk.Risk

    @property
    def hours(self) -> float:
        """The time that the log covers, without its gaps."""
        return float(self.risk.log.hours.sum())

    @property
    def dew_hours(self) -> float:
        return self.risk.totals["dew_hours"]

    @property
    def hours_at_risk(self) -> dict[str, float]:
        """The probability of corona, of arc inception (`voltage`) and of flashover, summed over the hours."""
        totals = self.risk.totals
        return {name: totals[f"{name}_hours_at_risk"] for name in climatology.forecasting.RESULT_NAMES.values()}

    @property
    def table(self) -> pd.DataFrame:
        """The rows of weather.csv, one for each time of the log."""
        return self.risk.table

    @property
    def heating(self) -> pd.DataFrame:
        """The rows of heating.csv: the hours at risk of the case as it is, and then with more and more heating."""
        return self.risk.heating

    @property
    def episodes(self) -> pd.DataFrame:
        """The worst periods of the most severe event that is likely at any time."""
        return self.risk.episodes

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences that say what was left out of the log, filled in or assumed."""
        return self.risk.notes

    def to_dict(self) -> dict[str, Any]:
        """Return the content of weather.json."""
        case, log = self.risk.case, self.risk.log
        return {
            "format": WEATHER_FORMAT,
            "name": case.name,
            "case": case.resolved(),
            "versions": versions(),
            "log": {
                "source": log.source,
                "rows": len(log.times),
                "start": str(log.times[0]),
                "end": str(log.times[-1]),
                "columns": log.columns,
            },
            "applied_kv": case.applied_kv,
            "hours": self.hours,
            "dew_hours": self.dew_hours,
            "hours_at_risk": self.hours_at_risk,
            "episodes_of": self.risk.most_severe_event,
            "episodes": _records(self.episodes),
            "heating": _records(self.heating),
            "notes": list(self.notes),
        }

    def save(self, folder: Path | str, *, report: bool = True) -> None:
        """Write weather.json, weather.csv, heating.csv and report.html into the folder."""
        paths = [Path(folder) / name for name in FILES]
        texts = json_text(self.to_dict()), *(csv_text(each, digits=6) for each in (self.table, self.heating))
        outputs.write(KIND, dict(zip(paths, texts, strict=True)))
        if report:
            self.save_report(Path(folder) / "report.html")

    def _page(self) -> report.page.Page:
        return report.pages.weather_page.weather_page(self.risk)

    def __repr__(self) -> str:
        at_risk = ", ".join(f"{name} {hours:.4g}" for name, hours in self.hours_at_risk.items())
        return f"<WeatherRisk {self.risk.case.name}: hours at risk of {self.hours:.5g}: {at_risk}>"


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return list(json.loads(frame.to_json(orient="records", date_format="iso", date_unit="s", double_precision=15)))


def weather(
    case: CaseSource,
    log: TableSource,
    columns: Mapping[str, str] | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    model: Model | Path | str | None = None,
    progress: Progress = silent,
) -> WeatherRisk:
    """Follow a case through a weather log, and count the hours for which it is at risk. It writes no file.

    `columns` maps a role to "NAME" or "NAME:UNIT" where the log leaves either in doubt.
    """
    loaded = load_case(case, changes)
    if not loaded.applied_kv:
        raise InputError(
            f"{place_of(case)}: the hours at risk need an applied voltage. Give source.voltage_kv or a [rating]."
        )
    predictor = None if model is None else training.loading.case_model(model, progress)
    problem_of(loaded).arrangement.begin()
    progress("reading the log")
    read = climatology.log.read_log(log, columns, sheet)
    return WeatherRisk(climatology.risk.risk_of(loaded, read, predictor, progress))
