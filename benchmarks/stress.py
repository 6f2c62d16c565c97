"""Solve seeded random valid cases, and list those that fail: python -m benchmarks.stress [KIND ...] [--share S]"""

import argparse
import json
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

import fieldsim
from fieldsim.case.keys import settings
from fieldsim.sweeps import engine
from fieldsim.sweeps.planning import plan
from fieldsim.sweeps.workers import Workers
from geometries.shapes import SHAPES

Changes = dict[str, Any]
SURROUNDINGS = ("open", "earthed", "insulating")


def spread(rng: Generator, low: float, high: float) -> float:
    """Evenly on a log scale, to three digits."""
    return min(max(float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.3g}"), low), high)


def allowed(rng: Generator, field: Any) -> float:
    """From the whole range that a key allows."""
    bounds = {name: getattr(each, name) for each in field.metadata for name in ("ge", "le") if hasattr(each, name)}
    return spread(rng, bounds["ge"], bounds["le"]) if bounds["ge"] > 0 else round(rng.uniform(*bounds.values()), 1)


def film(rng: Generator) -> Changes:
    return {"pollution.conductance_s": 0.0 if rng.random() < 0.3 else 10 ** rng.uniform(-13, -3)}


def electrodes(rng: Generator) -> Changes:
    return {f"electrodes.{side}.shape": str(rng.choice(list(SHAPES))) for side in ("live", "ground")}


def droplets(rng: Generator) -> Changes:
    """They lie on the line, scattered clear of each other, or anywhere: overlapping and under electrodes."""
    gap, number = round(rng.uniform(5, 60), 2), int(201 ** rng.random()) if rng.random() < 0.9 else 0
    changes = electrodes(rng) | {
        "electrodes.gap_mm": gap,
        "surroundings.kind": str(rng.choice(SURROUNDINGS)),
        "droplets.contact_angle_deg": round(rng.uniform(20, 150), 1),
        "droplets.radius_mm": round(rng.uniform(0.4, 2), 2),
        **film(rng),
    }
    layout = str(rng.choice(["line", "random", "anywhere"]))
    if layout == "anywhere":
        positions = rng.uniform(-1, 1, (number, 2)) * (gap / 2 + 2, min(5 + number / 2, 45))
        return changes | {"droplets.positions_mm": positions.round(3).tolist()}
    return changes | {"droplets.layout": layout, "droplets.count": number, "droplets.seed": int(rng.integers(1000))}


def insulators(rng: Generator) -> Changes:
    """From sizes or from a jagged profile, with fittings that may be narrower than the body, inserts and rings."""
    height = allowed(rng, settings()["insulator.height_mm"])
    core = min(max(height * spread(rng, 0.01, 10), 1.0), 2000.0)
    changes = film(rng) | {"surroundings.kind": str(rng.choice(SURROUNDINGS))}
    changes["surroundings.half_width_mm"] = max(height, core) * spread(rng, 1, 10)
    if rng.random() < 0.3:
        steps = np.cumsum(rng.uniform(-0.15, 1, rng.integers(1, 30)))
        z = np.append(0, height * steps / steps[-1])
        changes["insulator.profile_mm"] = np.column_stack([core * rng.uniform(0.3, 1, len(z)), z]).round(3).tolist()
    else:
        count, widest = int(60 ** rng.random()) - 1, core * spread(rng, 1.1, 6)
        changes |= {"insulator.height_mm": height, "insulator.diameter_mm": core, "insulator.sheds.count": count}
        changes |= {"insulator.sheds.diameter_mm": widest, "insulator.sheds.underside_deg": rng.uniform(-10, 25)}
        if rng.random() < 0.5:
            changes["insulator.sheds.small_diameter_mm"] = rng.uniform(core, widest)
    for side in ("live", "ground"):
        sizes = {
            "diameter_mm": core * spread(rng, 0.5, 5),
            "thickness_mm": core * spread(rng, 0.02, 0.5),
            "insert_depth_mm": height * rng.uniform(0.01, 0.49),
            "ring_diameter_mm": core * spread(rng, 3, 12) if rng.random() < 0.3 else None,
        }
        changes |= {f"insulator.{side}.{key}": size for key, size in sizes.items() if size and rng.random() < 0.6}
    return changes


def ribs(rng: Generator) -> Changes:
    gap = allowed(rng, settings()["electrodes.gap_mm"])
    thickness, edges = spread(rng, 0.2, 100), np.sort(rng.uniform(-gap / 2, gap / 2, 2 * rng.integers(1, 5)))
    heights = [-thickness * rng.random() if rng.random() < 0.3 else gap * spread(rng, 0.01, 1.5) for _ in edges[::2]]
    return electrodes(rng) | {
        "electrodes.gap_mm": gap,
        "slab.length_mm": min(gap * spread(rng, 1.05, 3) + 30, 2000),
        "slab.width_mm": spread(rng, 5, 2000),
        "slab.thickness_mm": thickness,
        "slab.back_plane": bool(rng.random() < 0.3),
        "slab.ribs": [
            {"centre_mm": (a + b) / 2, "width_mm": b - a, "height_mm": height}
            for a, b, height in zip(edges[::2].tolist(), edges[1::2].tolist(), heights, strict=True)
        ],
        "droplets.count": int(rng.choice([0, 0, 3])),
        "droplets.layout": "random",
        **film(rng),
    }


def gaps(rng: Generator) -> Changes:
    """Every size from the whole range that its key allows."""
    changes = electrodes(rng) | {"slab.material": "none", "surroundings.kind": str(rng.choice(SURROUNDINGS))}
    changes["electrodes.gap_mm"] = allowed(rng, settings()["electrodes.gap_mm"])
    changes["surroundings.half_width_mm"] = spread(rng, 10, 100_000)
    for side in ("live", "ground"):
        if (shape := changes[f"electrodes.{side}.shape"]) != "plate":
            sizes = {key: field for key, field in SHAPES[shape].model_fields.items() if key != "shape"}
            changes |= {f"electrodes.{side}.{key}": allowed(rng, field) for key, field in sizes.items()}
    return changes


KINDS: dict[str, tuple[Callable[[Generator], Changes], int]] = {
    "droplets": (droplets, 200),
    "insulators": (insulators, 100),
    "ribs": (ribs, 50),
    "gaps": (gaps, 50),
}


def valid_cases(draw: Callable[[Generator], Changes], count: int, seed: int) -> list[Changes]:
    """Draws that the case's own checks refuse are drawn again."""
    rng, cases = np.random.default_rng(seed), list[Changes]()
    while len(cases) < count:
        try:
            fieldsim.load_case({}, changes := draw(rng))
        except fieldsim.InputError:
            continue
        cases.append(changes)
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"of {', '.join(KINDS)}; default: all")
    parser.add_argument("--share", type=float, default=1.0, help="of each kind's number of cases")
    parser.add_argument("--smoke", action="store_true", help="draw one case of each kind, and solve only a gap")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if options.smoke:
        for draw, _ in KINDS.values():
            valid_cases(draw, 1, options.seed)
        options.kinds, options.share, options.jobs = ["gaps"], 0.01, 1
    for kind in options.kinds or KINDS:
        draw, count = KINDS[kind]
        points, start = valid_cases(draw, math.ceil(options.share * count), options.seed), time.perf_counter()
        checked, failed = plan(fieldsim.load_case({}), points, lambda number, _: f"case {number}"), 0
        for key, record in engine.solve(checked, Workers(options.jobs)):
            if record["status"] != "ok":
                failed += 1
                number = checked.keys.index(key)
                print(f"{kind} {number}: {record['status']}\n  {json.dumps(points[number])[:700]}", flush=True)
        print(f"{kind}: {len(points) - failed} of {len(points)} solved, in {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
