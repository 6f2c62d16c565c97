"""The AIEE spark-over tables for sphere and needle gaps, by physics alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.case.parse import build_case
from fieldsim.files.tables import Table
from fieldsim.progress import Progress
from fieldsim.sweeps.workers import Workers
from fieldsim.training.simulated import places_of, simulate_rows
from fieldsim.validation.findings import Findings, StudyTable
from fieldsim.validation.measurements import shipped_table
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import default_estimator
from predictor.grid_search import GridSearch
from predictor.splits import group_codes, leave_one_group_out
from predictor.svr import SVR

SHORTEST_GAP_MM = 5.0


def _predicted(
    table: Table, shapes: list[dict[str, Any]], workers: Workers, progress: Progress, waveform: str = "ac"
) -> pd.DataFrame:
    """Solve the gaps at the tables' 25 °C and 760 mmHg, with one electrode earthed and an assumed humidity of 50 %."""
    changes = [
        {"electrodes.gap_mm": gap}
        | {f"electrodes.{side}.{k}": v for side in ("live", "ground") for k, v in shape.items()}
        for gap, shape in zip(table.numbers("gap_mm"), shapes, strict=True)
    ]
    base = build_case({"slab": {"material": "none"}, "source": {"waveform": waveform}})
    quantities, measured = (
        simulate_rows(base, changes, places_of(table), workers, progress),
        table.numbers("breakdown_kV_peak"),
    )
    found = default_estimator().forecasts(columns_of(quantities))["flashover"]
    peak, low, high = found.kv, found.low, found.high
    columns = {
        "gap_mm": table.numbers("gap_mm"),
        "f": quantities["Eha"].to_numpy(),
        "measured_kv_peak": measured,
        "physics_kv_peak": peak,
    }
    return pd.DataFrame(columns).assign(
        error_percent=100 * (peak / measured - 1),
        inside_interval=measured.between(low, high),
        mechanism=found.mechanism,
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
    sphere_table, needle_table = shipped_table("aiee-sphere-gaps.csv"), shipped_table("aiee-needle-gaps.csv")
    diameters = sphere_table.numbers("sphere_diameter_mm")
    shapes = [{"shape": "sphere", "diameter_mm": d} for d in diameters]
    spheres = _predicted(sphere_table, shapes, workers, progress)
    spheres.insert(0, "diameter_mm", diameters)
    needles = _predicted(needle_table, [{"shape": "needle"}] * len(needle_table.cells), workers, progress)
    standard = spheres["gap_mm"].between(SHORTEST_GAP_MM, diameters / 2)
    within = replace(sphere_table, cells=sphere_table.cells[standard])
    impulse = _predicted(
        within, [shape for shape, kept in zip(shapes, standard, strict=True) if kept], workers, progress, "impulse"
    )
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
