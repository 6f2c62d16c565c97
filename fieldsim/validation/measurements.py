"""The measurements that ship with fieldsim, and the flashover voltages that studies compare with evidence."""

from typing import Any

import pandas as pd

from fieldsim.case.parse import build_case
from fieldsim.case.source import read_document, shipped_cases
from fieldsim.files.shipped import SHIPPED
from fieldsim.files.tables import Table, read_table
from fieldsim.progress import Progress
from fieldsim.sweeps.workers import Workers
from fieldsim.training.dataset import Dataset
from fieldsim.training.simulated import dataset_from_cases, simulate_rows
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import default_estimator

EPOXY = "epoxy-arc-inception.csv"


def shipped_table(name: str) -> Table:
    table = read_table(SHIPPED / name)
    return Table(name, table.cells, table.delimiter)


def epoxy_dataset(workers: Workers, progress: Progress) -> Dataset:
    """Return the epoxy paper's 28 measurements, each with its simulation."""
    base = build_case(read_document(shipped_cases()["clean"]))
    return dataset_from_cases(shipped_table(EPOXY), base, ["inception_kv"], {"group": "experiment"}, workers, progress)


def flashovers(workers: Workers, progress: Progress, *changes: dict[str, Any]) -> pd.DataFrame:
    """Solve variants of the default case. Return the flashover `Forecast` of each [kV peak], its f and its creepage."""
    q = columns_of(simulate_rows(build_case({}), list(changes), list(map(str, changes)), workers, progress))
    found = default_estimator().forecasts(q)["flashover"]
    return pd.DataFrame(found._asdict()).assign(f=q["Eha"], creepage=q["creepage_mm"])
