"""Write and read a sweep's CSV files. An edited file is never overwritten, and a damaged one is refused."""

import io
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fieldsim.analysis.features import FEATURES
from fieldsim.errors import InputError
from fieldsim.files import outputs
from fieldsim.files.safe_csv import csv_text
from fieldsim.sweeps.store import RESULTS, SUMMARY, stored_records
from fieldsim.sweeps.tables import OK, VOLTAGES, Record, SweepTables
from geometries.text import decoded

KIND = "sweep table"
KILLED = "The sweep was killed, so this is the criterion of physics alone, with no interval. Run the sweep again."
STORED_KEYS = {
    "electrodes.gap_mm": "gap_mm",
    "slab.permittivity": "permittivity",
    "source.frequency_hz": "frequency_hz",
    "path.height_mm": "path_height_mm",
}


def write_tables(tables: SweepTables) -> None:
    """Write results.csv and summary.csv. An altered file is replaced only if it is the start of the new text."""
    frames = {RESULTS: tables.table, SUMMARY: tables.summary}
    texts = {tables.folder / name: csv_text(frame) for name, frame in frames.items() if frame is not None}
    for path, text in texts.items():
        if not _altered(path):
            continue
        if not text.encode().startswith(path.read_bytes()):
            raise InputError(
                f"{path} has been changed since the sweep wrote it, so it is kept. "
                "Rename it and run the sweep again: no finished point is solved twice."
            )
        path.unlink()
    outputs.write(KIND, texts)


def mend_tables(folder: Path, current: Callable[[], SweepTables]) -> None:
    """Complete a file that was cut short, or raise InputError for one that was edited, before any point is solved."""
    if any(_altered(folder / name) for name in (RESULTS, SUMMARY)):
        write_tables(current())


def _altered(path: Path) -> bool:
    return path.exists() and not outputs.is_own(path, KIND)


def read_results(folder: Path, manifest: dict[str, Any]) -> pd.DataFrame:
    path = folder / RESULTS
    if not path.exists() and (records := stored_records(folder)):
        return _from_records(records, manifest["keys"])
    try:
        text = decoded(path.read_bytes())
        # Labels stay as written: a specimen 007 is no number, and NA no gap in the data.
        read = partial(pd.read_csv, keep_default_na=False, na_values=[""])
        columns = list(read(io.StringIO(text), nrows=0))
        labels = set(columns[: columns.index("status")]) - set(manifest["keys"])
        table = read(io.StringIO(text), dtype=dict.fromkeys(labels, str))
        # Every point has peak values, except in a folder of version 0.1.0.
        whole = [name.replace("rms", "peak") for name in VOLTAGES] if "kv_peak" in table else VOLTAGES
        voltages = table.loc[table["status"] == OK, whole].astype(float)
    except (OSError, ValueError, KeyError):
        raise _damaged(path, "is missing, cut short or changed") from None
    # A folder of version 0.1.0 does not say how many points it has, but its database holds no more than that.
    points = manifest.get("points") or len(stored_records(folder))
    if len(table) < max(points, 1) or not text.endswith("\n"):
        raise _damaged(path, "is cut short")
    if not isinstance(table.index, pd.RangeIndex) or table["status"].isna().any() or voltages.isna().any(axis=None):
        raise _damaged(path, "has rows whose cells are missing or shifted")
    return table


def _from_records(records: list[Record], keys: list[str]) -> pd.DataFrame:
    """Return the finished points of a sweep that was killed before it wrote its table.

    They hold no voltage of a model, so the criterion of arc inception stands in. A varied key has its value only if
    that is one of the stored quantities.
    """
    rows = []
    for record in records:
        quantities = record.get("quantities", {})
        # Version 0.1.0 kept its columns in three places.
        features = {name: quantities[name] for name in FEATURES if name in quantities}
        columns = record.get("columns") or record.get("criteria", {}) | features | record.get("terminal", {})
        rms = columns.get("arc_inception_kv_rms")
        peak = columns.get("arc_inception_kv_peak") or (rms and math.sqrt(2) * rms)
        mechanism = columns.get("governing")
        own = {"kv_rms": rms, "kv_peak": peak, "basis": "physics", "mechanism": mechanism, "note": KILLED}
        given = {key: quantities.get(STORED_KEYS.get(key)) for key in keys}
        rows.append(given | {"status": record["status"]} | (own | columns if columns else {}))
    table = pd.DataFrame(rows)
    ends = [f"{end}kv_{unit}" for unit in ("rms", "peak") for end in ("", "low_", "high_")]
    return table.reindex(columns=list(dict.fromkeys([*keys, "status", *ends, *table])))


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(f"{path} {fault}. Run the sweep again to write it anew.")
