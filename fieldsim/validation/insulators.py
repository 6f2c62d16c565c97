"""Trends and design values beside the predictions for insulators and long gaps, which lack measurements."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.physics.streamer import toepler_gliding
from fieldsim.progress import Progress
from fieldsim.rating.requirements import POLLUTION_CLASSES
from fieldsim.sweeps.workers import Workers
from fieldsim.validation.comparison import DESIGN, MEASURED, RECALLED, Comparison
from fieldsim.validation.findings import Findings, StudyTable
from fieldsim.validation.measurements import flashovers
from fieldsim.validation.products import CLEARANCES, ROD_TO_PLANE, insulator_of, type_tested_products

Changes = dict[str, Any]
Solve = Callable[..., pd.DataFrame]

CLASSES = {name: POLLUTION_CLASSES[name] for name in "abcd"}
# Paschen's curve for air as ELECTRA gives it: peak kV at each bar·mm.
PASCHEN = {0.01: 0.36, 0.02: 0.43, 0.05: 0.65, 0.1: 0.98}
PORCELAIN = {"insulator.material": "porcelain"}
INSULATORS = {
    "post": insulator_of(210, 62, 5, 100) | PORCELAIN,
    "stout post": insulator_of(500, 130, 8, 220) | PORCELAIN,
    "long rod": insulator_of(600, 30, 12, 110) | PORCELAIN,
}
POST, WET = INSULATORS["post"], {"pollution.state": "wet", "pollution.esdd_mg_cm2": 0.04, "pollution.nsdd_mg_cm2": 0.1}
IMPULSE = {"source.waveform": "impulse", "source.polarity": "positive"}


def _polluted(solve: Solve) -> Iterator[Comparison]:
    layers = [
        WET | {"pollution.esdd_mg_cm2": esdd, "pollution.nsdd_mg_cm2": nsdd} for _, esdd, nsdd in CLASSES.values()
    ]
    for name, insulator in INSULATORS.items():
        rows = solve(*(insulator | layer for layer in layers))
        for (letter, (creepage, *_)), row in zip(CLASSES.items(), rows.itertuples(), strict=True):
            ratio = row.kv / math.sqrt(2) / (row.creepage / creepage)
            yield Comparison(
                f"Porcelain {name}, class {letter}: flashover over service voltage", DESIGN, ratio, 0.9, 2.2, False
            )
        yield Comparison(
            f"Porcelain {name}: the interval's high end over its low", DESIGN, (rows.high / rows.low).max(), 1, 3, False
        )
    damp = {"insulator.material": "silicone", "pollution.esdd_mg_cm2": 0.06}
    wet, saltier, thinner, silicone, at_70, at_80 = solve(
        POST | WET,
        POST | WET | {"pollution.esdd_mg_cm2": 0.16},
        POST | WET | {"air.pressure_kpa": 70},
        POST | WET | {"insulator.material": "silicone"},
        *(POST | damp | {"air.relative_humidity_percent": humidity} for humidity in (70, 80)),
    ).kv
    yield Comparison("Wet post: the power of the ESDD", RECALLED, math.log(saltier / wet, 4), -0.4, -0.15, False)
    yield Comparison(
        "Wet post: the power of the pressure", MEASURED, math.log(thinner / wet, 70 / 101.325), 0.4, 0.8, False
    )
    yield Comparison("Wet post: silicone over porcelain", RECALLED, silicone / wet, 1.2, 4, False)
    yield Comparison("Salty silicone: 80 % humidity over 70 %", MEASURED, at_80 / at_70, 0.8, 0.93, False)


def _long_gaps(solve: Solve) -> Iterator[Comparison]:
    gaps = [ROD_TO_PLANE | {"electrodes.gap_mm": gap} for gap in (*CLEARANCES, 1000)]
    positive, negative = (
        solve(*(gap | IMPULSE | {"source.polarity": sign} for gap in gaps)).kv for sign in ("positive", "negative")
    )
    for (gap, withstand), kv in zip(CLEARANCES.items(), positive, strict=False):
        yield Comparison(
            f"Rod to plane, {gap} mm: positive impulse over the withstand", DESIGN, kv / withstand, 1.0, 1.3
        )
    yield Comparison(
        "Rod to plane, 1 m: positive impulse over 530 kV", DESIGN, positive.iloc[-1] / 530, 0.9, 1.1, False
    )
    yield Comparison(
        "Rod to plane: negative impulse over positive, at least", RECALLED, (negative / positive).min(), 1.4, 2.6, False
    )
    for metres, kv in zip((0.32, 1.0), solve(*gaps[-2:]).kv, strict=True):
        curve = 750 * math.sqrt(2) * math.log1p(0.55 * metres**1.2)
        yield Comparison(f"Rod to plane, {metres:g} m: AC over the design curve", DESIGN, kv / curve, 0.85, 1.15, False)


def _air(solve: Solve) -> Iterator[Comparison]:
    uniform = {
        "slab.material": "none",
        "air.temperature_c": 20,
        "air.pressure_kpa": 10,
        "air.relative_humidity_percent": 0,
    }
    found = solve(*(uniform | {"electrodes.gap_mm": 10 * reduced} for reduced in PASCHEN)).kv
    for (reduced, measured), kv in zip(PASCHEN.items(), found, strict=True):
        yield Comparison(
            f"Uniform gap, {reduced:g} bar·mm: over Paschen's curve", MEASURED, kv / measured, 0.85, 1.15, False
        )
    dry, moist = solve(*(POST | {"air.relative_humidity_percent": humidity} for humidity in (0, 64))).kv
    yield Comparison("Clean post: 64 % humidity over dry air", DESIGN, moist / dry, 1.1, 1.25, False)
    gliding = float(toepler_gliding(1000, 4 / 6, 1e-6 * 2 * np.pi * 50, 1))
    yield Comparison(
        "A spark of 1 m on 4 mm of glass: over one observation of 100 kV", MEASURED, gliding / 100, 0.7, 1.3
    )


def validate_insulators(workers: Workers, progress: Progress) -> Findings:
    solve, tables = partial(flashovers, workers, progress), {}
    note = "A check is not independent if a constant was fitted to it, read off it, or chosen with it in view."
    for name, title, checks in (
        ("products", "Standard clearances, posts, strings of discs and drops", type_tested_products()),
        ("polluted", "Wet, polluted insulators", _polluted(solve)),
        ("long_gaps", "Long air gaps", _long_gaps(solve)),
        ("air", "Short gaps, humidity and gliding sparks", _air(solve)),
    ):
        progress(title.lower())
        rows = pd.DataFrame(checks)
        tables[name] = StudyTable(title, rows.assign(holds=rows["found"].between(rows["low"], rows["high"])), note)
    rows = pd.concat(table.rows for table in tables.values())
    headline = {
        "checks": len(rows),
        "checks_that_hold": int(rows["holds"].sum()),
        "independent_checks": int(rows["independent"].sum()),
    }
    return Findings("insulators", "Trends and design values, most of which are no measurements", dict(headline), tables)
