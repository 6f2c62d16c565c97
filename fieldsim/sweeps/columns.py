"""From a sweep's solved problems to the columns of its results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.errors import InputError
from fieldsim.rating.checks import Verdict, checks_of
from fieldsim.rating.service_life import ServiceLife
from fieldsim.rating.weather_sensitivity import weather_losses, weather_warning
from fieldsim.simulation.meshes.refinement import MeshAccuracy
from fieldsim.sweeps.planning import Plan, Rated
from fieldsim.sweeps.store import Store
from fieldsim.sweeps.tables import OK, VOLTAGES, Record
from fieldsim.voltage.prediction import Events, predict_events
from fieldsim.voltage.quantities import columns_of
from predictor.model import Model

ROWS_AT_ONCE = 5000


def results_of(plan: Plan, store: Store, model: Model) -> pd.DataFrame:
    frames = []
    for start in range(0, len(plan.keys), ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        ratings, records = plan.ratings[some], [store.get(key) for key in plan.keys[some]]
        conditions = list({key for rated in ratings if rated for key in rated.keys.values()})
        found = _events(model, [*map(store.get, conditions)], [None] * len(conditions))
        by_key, own = dict(zip(conditions, found, strict=True)), _events(model, records, plan.applied_kv[some])
        points = zip(records, own, _in_worse_weather(model, records), ratings, strict=True)
        frames.append(pd.DataFrame(_row(*point, by_key, store) for point in points))
    table = pd.concat(frames, ignore_index=True)
    return table.reindex(columns=list(dict.fromkeys(["status", *VOLTAGES, "basis", *table])))


def _events(model: Model, records: list[Record], applied_kv: list[float | None]) -> list[Events | str]:
    """Return for each record its events, or the reason why it has none."""
    found: list[Events | str] = [record["status"] for record in records]
    if solved := [n for n, status in enumerate(found) if status == OK]:
        quantities = columns_of(pd.DataFrame([records[n]["quantities"] for n in solved]))
        errors = np.array([MeshAccuracy(*records[n]["mesh"]).error for n in solved])
        answers = predict_events(model, quantities, [applied_kv[n] for n in solved], errors)
        for n, answer in zip(solved, answers, strict=True):
            found[n] = str(answer) if isinstance(answer, InputError) else answer
    return found


def _in_worse_weather(model: Model, records: list[Record]) -> list[dict[str, Events | str]]:
    worse = [record | {"quantities": each} for record in records for each in record.get("worse", {}).values()]
    found = iter(_events(model, worse, [None] * len(worse)))
    return [{change: next(found) for change in record.get("worse", ())} for record in records]


def _row(
    record: Record,
    events: Events | str,
    worse: Mapping[str, Events | str],
    rated: Rated | None,
    by_key: Mapping[str, Events | str],
    store: Store,
) -> Record:
    """Return one row of results.csv. The columns of arc inception have no prefix."""
    if isinstance(events, str):
        return {"status": events}
    named: dict[str, Any] = {"": events.arc} | {f"{n}_": each for n, each in events.possible().items() if n != "arc"}
    if rated:
        conditions: dict[str, Events] = {}
        for name, key in rated.keys.items():
            if isinstance(found := by_key[key], str):
                return {"status": found}
            conditions[name] = found
        life = ServiceLife(**store.get(rated.keys["corona"])["service_life"]) if rated.requirements.service_kv else None
        checks = checks_of(rated.requirements, conditions, life)
        mesh = MeshAccuracy.worst(MeshAccuracy(*store.get(key)["mesh"]) for key in rated.keys.values())
        named["verdict_"] = Verdict.of(checks, rated.requirements, mesh)
        named |= {f"{name}_check_": check for name, check in checks.items()}
    values = ((prefix, name, value) for prefix, part in named.items() for name, value in vars(part).items())
    own = {prefix + name: value for prefix, name, value in values if value not in (None, "") and name != "unit"}
    notes = {name: own.pop(name) for name in list(own) if name.endswith("note")}
    warnings = [*record["warnings"], notes.get("verdict_note"), notes.get("service_check_note")]
    warnings.append(weather_warning(weather_losses(events, worse)))
    return {"status": OK, **own, **record["columns"], "warnings": " ".join(filter(None, warnings)) or None, **notes}
