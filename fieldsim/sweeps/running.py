"""A whole sweep: check it, solve what its folder lacks, and write its tables."""

import json
from contextlib import closing
from pathlib import Path

import pandas as pd

from fieldsim.files.paths import safe_name
from fieldsim.progress import Progress
from fieldsim.sweeps import engine, store
from fieldsim.sweeps.columns import results_of
from fieldsim.sweeps.planning import Plan
from fieldsim.sweeps.points import Points
from fieldsim.sweeps.results_file import mend_tables, write_tables
from fieldsim.sweeps.tables import SweepTables
from fieldsim.sweeps.workers import Workers
from fieldsim.versions import code_version, digest, versions
from predictor.model import Model
from predictor.model_file import to_document


def run_sweep(
    points: Points, plan: Plan, model: Model, folder: Path | None, workers: Workers, progress: Progress
) -> tuple[Path, pd.DataFrame]:
    """Run a sweep, and return its folder and its table of results. By default the folder is named after the sweep."""
    settings = _settings(points)
    fitted = to_document(model)
    for target in fitted["targets"].values():
        del target["check"]  # recomputed, so its last digits depend on the machine
    identity = {
        "points": digest(plan.keys, plan.applied_kv, plan.ratings, settings.to_csv()),
        "model": digest(fitted),
        "code": code_version(),
    }
    name = plan.base.name
    folder = folder or Path("results") / f"{safe_name(name)}-sweep-{digest(identity)[:8]}"
    manifest = {
        "name": name,
        "keys": points.keys,
        "points": len(plan.keys),
        "identity": identity,
        "versions": versions(),
        "case": plan.base.resolved(),
    }
    with store.opened(folder, manifest) as kept:

        def tables() -> SweepTables:
            return SweepTables(folder, name, points.keys, _joined(settings, results_of(plan, kept, model)))

        mend_tables(folder, tables)
        done, total = kept.solved(), plan.distinct
        progress("solving", len(done), total)
        try:
            with closing(engine.solve(plan, workers, done)) as arrivals, kept.adding() as add:
                for finished, (key, record) in enumerate(arrivals, len(done) + 1):
                    add(key, record)
                    progress("solving", finished, total)
        finally:
            write_tables(result := tables())
    return folder, result.table


def _settings(points: Points) -> pd.DataFrame:
    """Return a table of each point's varied keys, with lists as text, followed by its labels."""
    rows = (
        [json.dumps(value) if isinstance(value := point.get(key), list | tuple) else value for key in points.keys]
        for point in points.points()
    )
    return pd.DataFrame(rows, columns=points.keys).join(points.point_labels())


def _joined(settings: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Return both tables side by side. A label that has the name of a result gets the suffix "(given)"."""
    return settings.rename(columns={name: f"{name} (given)" for name in results}).join(results)
