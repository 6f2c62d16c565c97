"""Predictions beside published insulator data: python -m benchmarks.insulators [--workbook FILE] [--ratings FILE]

The workbook holds the flashover tests of LPA Science Inc and E. Ahani (github.com/LPA-Science/Flashover). It gives no
shed profile, and its voltages may be peak values, so it tests trends and training, not absolute values. The ratings
are a maker's catalogue figures against arcing distance and creepage, and no measurements.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq

import fieldsim
from geometries.arrays import lengths
from geometries.insulator.outlines import polygon
from geometries.insulator.sizes import Sheds

ESDD, HUMIDITY, KV = "pollution.esdd_mg_cm2", "air.relative_humidity_percent", "flashover_kv"
# Both files leave these open.
CORE_MM, SHED_PITCH_MM = 26.0, 45.0
# No plain sheds give more creepage for an arcing distance, so such a rating is left out.
MAX_CREEPAGE_FACTOR = 4.5


def like(arcing: float, creepage: float, material: str = "silicone") -> dict[str, Any]:
    """A long rod whose sheds give that creepage, and whose height gives about that arcing distance."""

    def case(height: float, widest: float) -> dict[str, Any]:
        sheds = {"count": max(round(arcing / SHED_PITCH_MM) - 1, 2), "diameter_mm": widest, "slope_deg": 8}
        return {"insulator": {"material": material, "height_mm": height, "diameter_mm": CORE_MM, "sheds": sheds}}

    def surface(height: float, widest: float) -> float:
        outline = Sheds(**case(height, widest)["insulator"]["sheds"]).surface(height, CORE_MM)
        return float(lengths(np.diff(polygon(outline, 0.05), axis=0)).sum())

    height = arcing
    for _ in range(3):
        widest = brentq(lambda d, h=height: surface(h, d) - creepage, CORE_MM + 8, 330, xtol=0.01)
        height *= (
            arcing / fieldsim.run(case(height, widest), {"mesh.accuracy": "coarse"}).simulation.geometry.shortest.length
        )
    return case(height, widest)


def workbook(path: Path, insulators: int) -> list[dict[str, Any]]:
    """Each insulator's 16 uniform, unaged rows, with one salt level left out at a time."""
    found, standard = [], fieldsim.run("standard").voltage.quoted[0]
    for name, sheet in list(pd.read_excel(path, sheet_name=None).items())[:insulators]:
        _, creepage, arcing, _, humidity, age, uneven, _, esdd, kv = (sheet[column] for column in sheet)
        rows = pd.DataFrame({HUMIDITY: humidity, ESDD: esdd, KV: kv})[(age == 0) & (uneven == 1)]
        base = like(arcing.iloc[0], creepage.iloc[0]) | {"source": {"ramp_kv_s": 2}}
        trained = fieldsim.train(rows, KV, base=base, event="flashover", group=ESDD, jobs=1)
        untrained = np.array(
            [fieldsim.run(base, row).flashover.quoted[0] for row in rows[[HUMIDITY, ESDD]].to_dict("records")]
        )
        trends = np.column_stack([np.ones(len(rows)), np.log(rows[ESDD]), rows[HUMIDITY]])
        (_, *measured), (_, *ours) = (np.linalg.lstsq(trends, np.log(each))[0] for each in (rows[KV], untrained))
        found.append(
            {
                "insulator": name,
                "held_out_mape_percent": trained.summary()["held_out_mape_percent"],
                "without_simulating_mape_percent": fieldsim.train(rows, KV, group=ESDD).summary()[
                    "held_out_mape_percent"
                ],
                "standard_case_change_percent": 100
                * (fieldsim.run(model=trained.model).voltage.quoted[0] / standard - 1),
                "measured_over_untrained": float(np.median(rows[KV] / untrained)),
                "esdd_power": {"measured": measured[0], "untrained": ours[0]},
                "per_percent_humidity": {"measured": measured[1], "untrained": ours[1]},
            }
        )
    return found


def ratings(path: Path) -> dict[str, list[float]]:
    """The least, median and greatest of the predicted flashover over the rating."""
    tests = {
        "impulse_positive_kv_peak": {"source.waveform": "impulse", "source.polarity": "positive"},
        "impulse_negative_kv_peak": {"source.waveform": "impulse", "source.polarity": "negative"},
        "ac_dry_kv_rms": {},
    }
    ratios: dict[str, list[float]] = {name: [] for name in tests}
    rows = pd.read_csv(path)
    for row in rows[rows["creepage_mm"] < MAX_CREEPAGE_FACTOR * rows["arcing_distance_mm"]].to_dict("records"):
        case = like(row["arcing_distance_mm"], row["creepage_mm"])
        for name, changes in tests.items():
            ratios[name].append(fieldsim.run(case, changes).flashover.quoted[0] / row[name])
    return {name: np.quantile(values, [0, 0.5, 1]).round(2).tolist() for name, values in ratios.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workbook", type=Path)
    parser.add_argument("--insulators", type=int, default=4, help="how many of the workbook's")
    parser.add_argument("--ratings", type=Path, help="a CSV with arcing_distance_mm, creepage_mm and the three ratings")
    options = parser.parse_args()
    if not (options.workbook or options.ratings):
        parser.error("give --workbook or --ratings")
    figures = {
        "workbook": options.workbook and workbook(options.workbook, options.insulators),
        "ratings": options.ratings and ratings(options.ratings),
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
