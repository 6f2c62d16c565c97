"""The AIEE spark-over tables for sphere and needle gaps, by physics alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fieldsim.files.tables import Table
from fieldsim.progress import Progress
from fieldsim.sweeps.workers import Workers
from fieldsim.validation.findings import Findings, StudyTable
from fieldsim.validation.measurements import flashovers, shipped_table
from predictor.grid_search import GridSearch
from predictor.splits import group_codes, leave_one_group_out
from predictor.svr import SVR

SHORTEST_GAP_MM = 5.0


def _predicted(table: Table, shape: str, workers: Workers, progress: Progress, waveform: str = "ac") -> pd.DataFrame:
    """Solve the gaps at the tables' 25 °C and 760 mmHg, with one electrode earthed and an assumed humidity of 50 %."""
    gaps, measured = table.numbers("gap_mm"), table.numbers("breakdown_kV_peak")
    sizes = pd.DataFrame({"diameter_mm": table.numbers("sphere_diameter_mm")} if shape == "sphere" else {}, gaps.index)
    changes = []
    for row, gap in gaps.items():
        electrode = {"shape": shape, **sizes.loc[row]}
        electrodes = {"gap_mm": gap, "live": electrode, "ground": electrode}
        changes.append({"slab.material": "none", "source.waveform": waveform, "electrodes": electrodes})
    found = flashovers(workers, progress, *changes).set_index(gaps.index)
    return sizes.assign(
        gap_mm=gaps,
        f=found["f"],
        measured_kv_peak=measured,
        physics_kv_peak=found["kv"],
        error_percent=100 * (found["kv"] / measured - 1),
        inside_interval=measured.between(found["low"], found["high"]),
        mechanism=found["mechanism"],
    )


def _corrected(spheres: pd.DataFrame) -> pd.Series:
    """Return each diameter's voltages, corrected by a GS-SVR that has seen only the other diameters."""
    inputs = np.log(spheres[["gap_mm", "f"]].to_numpy())
    residuals = np.log(spheres["measured_kv_peak"] / spheres["physics_kv_peak"]).to_numpy()
    diameters, correction = group_codes(spheres["diameter_mm"]), np.empty(len(spheres))
    for training, held_out in leave_one_group_out(diameters):
        X, y = inputs[training], residuals[training]
        correction[held_out] = SVR(GridSearch(X, y, diameters[training]).settings, X, y).predict(inputs[held_out])
    return spheres["physics_kv_peak"] * np.exp(correction)


def validate_air_gaps(workers: Workers, progress: Progress) -> Findings:
    table = shipped_table("aiee-sphere-gaps.csv")
    spheres = _predicted(table, "sphere", workers, progress)
    needles = _predicted(shipped_table("aiee-needle-gaps.csv"), "needle", workers, progress)
    diameters = spheres["diameter_mm"]
    standard = spheres["gap_mm"].between(SHORTEST_GAP_MM, diameters / 2)
    impulse = _predicted(replace(table, cells=table.cells[standard]), "sphere", workers, progress, "impulse")
    spheres["corrected_kv_peak"] = _corrected(spheres[standard])
    corrected = 100 * (spheres["corrected_kv_peak"] / spheres["measured_kv_peak"] - 1).abs()
    groups = {
        **{
            f"spheres of {d:g} mm, 5 mm to half a diameter": spheres[standard & (diameters == d)]
            for d in diameters.unique()
        },
        "all spheres, 5 mm to half a diameter": spheres[standard],
        "the same under lightning impulse": impulse,
        "all spheres, other gaps": spheres[~standard],
        "needles": needles,
    }
    summary = pd.DataFrame(
        {
            "gaps": name,
            "rows": len(rows),
            "physics_mape_percent": rows["error_percent"].abs().mean(),
            "corrected_mape_percent": np.nan if rows is needles or rows is impulse else corrected[rows.index].mean(),
            "inside_interval": int(rows["inside_interval"].sum()),
        }
        for name, rows in groups.items()
    )
    note = (
        "The correction is a study only: GS-SVR on the gap and f, with the whole diameter left out. The crossing "
        "formula and the intervals' widths were read off these tables, so the needle and interval figures are no test. "
        "The tables are for AC; that sphere gaps break down at the same peak under impulse is the test standards' rule."
    )
    headline = {
        "sphere_mape_percent": float(spheres["error_percent"][standard].abs().mean()),
        "sphere_corrected_mape_percent": float(corrected.mean()),
        "sphere_impulse_mape_percent": float(impulse["error_percent"].abs().mean()),
        "needle_mape_percent": float(needles["error_percent"].abs().mean()),
    }
    tables = {
        "spheres": StudyTable("Sphere gaps", spheres),
        "needles": StudyTable("Needle gaps", needles),
        "summary": StudyTable("Summary", summary, note),
    }
    return Findings("air-gaps", "The AIEE sphere and needle gaps", headline, tables)
