"""Tables whose rows are cases: they are simulated, and a model learns from what was computed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.case.key_columns import key_columns, row_changes
from fieldsim.case.model import Case
from fieldsim.errors import InputError, SolveError
from fieldsim.files.names import one_or_several
from fieldsim.files.tables import Table
from fieldsim.physics.events import EVENTS
from fieldsim.progress import Progress
from fieldsim.sweeps import engine
from fieldsim.sweeps.planning import plan
from fieldsim.sweeps.tables import OK, Record
from fieldsim.sweeps.workers import Workers
from fieldsim.training.dataset import Dataset
from fieldsim.training.measured import read_measured
from fieldsim.training.options import TableOptions
from fieldsim.training.outliers import refuse_outliers
from fieldsim.voltage.fitted_constants import Constants, estimate
from fieldsim.voltage.quantities import QUANTITIES_VERSION, columns_of
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.arrays import Floats

# A target is in kV if it is within this factor of what physics gives, from its event up to flashover.
PLAUSIBLE = 20.0


def simulate_rows(
    base: Case, changes: list[dict[str, Any]], places: list[str], workers: Workers, progress: Progress
) -> pd.DataFrame:
    """Return the simulated quantities of each row. `places` name the rows in messages."""
    return pd.DataFrame([record["quantities"] for record in solved_rows(base, changes, places, workers, progress)])


def solved_rows(
    base: Case, changes: list[dict[str, Any]], places: list[str], workers: Workers, progress: Progress
) -> list[Record]:
    points = plan(base.model_copy(update={"rating": None}), changes, lambda number, _: places[number])
    records, total = {}, points.distinct
    progress("solving", 0, total)
    for key, record in engine.solve(points, workers):
        records[key] = record
        progress("solving", len(records), total)
    for place, key in zip(places, points.keys, strict=True):
        if records[key]["status"] != OK:
            raise SolveError(f"{place}: {records[key]['status']}")
    return [records[key] for key in points.keys]


def places_of(table: Table) -> list[str]:
    return [f"{table.source}, row {row}" for row in table.cells.index]


def dataset_from_cases(
    table: Table, base: Case, targets: Sequence[str], options: TableOptions, workers: Workers, progress: Progress
) -> Dataset:
    """Return a dataset with one simulation of `base` for each row, changed by the columns that are case keys.

    The target is converted to kV, which is rms under AC and peak under impulse.
    """
    shot_columns, measured, groups, pooling = read_measured(table, targets, options)
    event, peak = options.get("event") or "arc", bool(options.get("peak"))
    if len(measured.columns) > 1:
        raise InputError(
            "With `base=` there is one target, the voltage of one event. For repeated shots of it, add `pool=True`."
        )
    (target,) = measured.columns
    if (measured[target] <= 0).any():
        raise InputError(f"{table.where(measured[target].idxmin(), target)}: a voltage must be above 0.")
    columns = key_columns(table, [*shot_columns, *map(table.find, one_or_several(options.get("ignore")))])
    changes = row_changes(table, columns)
    if not options.get("keep_outliers"):
        refuse_outliers(table, pd.DataFrame(changes, table.cells.index).rename(columns=columns), [shot_columns])
    refuse_air_gaps(table, base, changes)
    under_ac = any(change.get("source.waveform", base.source.waveform) == "ac" for change in changes)
    if "peak" in target.casefold() and under_ac and not peak:
        raise InputError(f"{table.source}: {target!r} is named as a peak voltage. Add `peak=True`, or rename it.")
    shots = measured.index
    inputs = simulate_rows(base, changes, places_of(table), workers, progress).set_index(table.cells.index).loc[shots]
    in_volts = _in_volts(table, target, measured[target], inputs, event)
    remarks = [f"Simulated from {base.name} with {', '.join(columns)}.", *pooling]
    if in_volts:
        remarks.append(f"{target!r} is in volts; the model works in kV.")
    if peak and under_ac:
        remarks.append(f"{target!r} holds peak values; the model works in kV rms.")
    if event != "flashover" and "flash" in target.casefold():
        remarks.append(f"{target!r} is taken as {EVENTS[event].lower()}. If it is flashover, train with that event.")
    others = [name for name in table.columns if name not in columns.values()]
    origin = CaseOrigin(QUANTITIES_VERSION, base.resolved(), changes, 1000 if in_volts else 1, peak, event, others)
    left_out = {name: "a label, not a case key" for name in others if name not in shot_columns}
    quoted = measured.div(target_per_quoted(origin, inputs), axis=0)
    return Dataset(table.source, inputs, quoted, groups, left_out, origin.as_context(), tuple(remarks))


def refuse_air_gaps(table: Table, base: Case, changes: list[dict[str, Any]]) -> None:
    for place, change in zip(places_of(table), changes, strict=True):
        if change.get("slab.material", base.slab.material) == "none":
            raise InputError(f"{place}: a free air gap gets physics alone, so it cannot train a model.")


def target_per_quoted(origin: CaseOrigin, inputs: pd.DataFrame) -> Floats:
    """Return the factor from each row's voltage in kV (rms under AC) to the unit of the user's target column."""
    return np.asarray(origin.target_per_kv * inputs["crest_factor"].to_numpy() ** origin.peak)


def _in_volts(table: Table, target: str, measured: pd.Series, inputs: pd.DataFrame, event: str) -> bool:
    own, flashover = (estimate(columns_of(inputs), Constants(), name) for name in (event, "flashover"))
    most, least = (float(np.median(measured / each)) for each in (own, flashover))
    for per_kv in (1, 1000):
        if most > per_kv / (2.5 * PLAUSIBLE) and least < per_kv * PLAUSIBLE:
            return per_kv > 1
    raise InputError(
        f"{table.source}: {target!r} is typically {most:.3g} times the physics estimate in kV, so it is not "
        f"the {EVENTS[event].lower()} voltage of these cases in kV or V. Check the column and `base=`."
    )
