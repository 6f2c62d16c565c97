"""The true and the estimated error of random built-in cases: python -m benchmarks.accuracy [--cases N] [--seed S]

The converged value comes from cubic elements on a mesh of about half the size, refined to a far lower tolerance.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

import fieldsim
from benchmarks.stress import Changes, electrodes, gaps, insulators, spread, valid_cases
from benchmarks.timing import log
from fieldsim.case.arrangement import COARSENESS
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import problem_of
from geometries.specimen import Role

# By accuracy, how far corona onset may be from its converged value, in %.
LIMITS = {"normal": 2.0, "coarse": 6.0}


def slabs(rng: Generator) -> Changes:
    """Return any two electrodes of any size on a slab, which may have droplets, a back plane or a rib."""
    gap = spread(rng, 3, 100)
    changes = electrodes(rng) | {"electrodes.gap_mm": gap, "electrodes.contact_depth_mm": spread(rng, 0.02, 0.3)}
    changes |= {"slab.length_mm": gap + spread(rng, 40, 150), "slab.thickness_mm": spread(rng, 1, 30)}
    changes |= {"slab.permittivity": spread(rng, 2, 8), "slab.back_plane": bool(rng.random() < 0.2)}
    sizes: dict[str, dict[str, tuple[float, float]]] = {
        "plate": {"edge_radius_mm": (0.2, 2.4), "width_mm": (10, 80)},
        "rod": {"radius_mm": (0.5, 10)},
        "needle": {"tip_radius_mm": (0.03, 1), "tilt_deg": (15, 70)},
        "sphere": {"diameter_mm": (4, 50)},
    }
    for side in ("electrodes.live", "electrodes.ground"):
        changes |= {f"{side}.{key}": spread(rng, *ends) for key, ends in sizes[str(changes[f"{side}.shape"])].items()}
    if rng.random() < 0.4:
        changes |= {"droplets.count": int(rng.integers(1, 6)), "droplets.layout": str(rng.choice(["line", "random"]))}
        changes |= {"droplets.radius_mm": spread(rng, 0.5, 2), "droplets.contact_angle_deg": spread(rng, 40, 130)}
    elif rng.random() < 0.15:
        changes["slab.ribs"] = [{"centre_mm": 0, "width_mm": gap / 5, "height_mm": gap * spread(rng, 0.1, 0.5)}]
    return changes


def clean_insulators(rng: Generator) -> Changes:
    return insulators(rng) | {"pollution.conductance_s": 0.0}


KINDS: dict[str, Callable[[Generator], Changes]] = {"insulators": clean_insulators, "gaps": gaps, "slabs": slabs}


def solved(changes: Changes, coarseness: float, order: int | None = None) -> tuple[list[float], float]:
    """Return corona onset, the capacitance and the peaks outside the water, and then their estimated error in %."""
    problem = problem_of(fieldsim.load_case({}, changes | ({"mesh.order": order} if order else {})))
    s = Evaluator().evaluate(replace(problem, arrangement=problem.arrangement.scaled(coarseness)))
    peaks = [s.peaks[name].kv_cm for name in s.specimen.named(Role.GAS, Role.SOLID)]
    return [float(s.onsets.partial_discharges[0].kv_peak), s.terminal.capacitance_pf, *peaks], s.estimated_error_percent


def errors_of(kind: str, changes: Changes) -> dict[str, tuple[float, float, float]]:
    """Return for each accuracy the error of corona onset, the largest error of all, and the estimate, in %."""
    converged, rows = solved(changes, 0.55 if kind == "slabs" else 0.35, order=3)[0], {}
    for accuracy, limit in LIMITS.items():
        values, estimate = solved(changes, COARSENESS[accuracy])
        errors = 100 * np.abs(np.divide(values, converged) - 1)
        rows[accuracy] = float(errors[0]), float(errors.max()), estimate
        if errors[0] > limit:
            log(f"{accuracy}: corona onset is {errors[0]:.1f} % off, estimated {estimate:.1f} %: {json.dumps(changes)}")
    return rows


def summary(rows: list[tuple[float, float, float]], limit: float) -> dict[str, float]:
    corona, worst, estimate = np.transpose(rows)
    figures = {
        "cases": len(rows),
        "corona_over_the_limit": int((corona > limit).sum()),
        "worst_corona_error_percent": corona.max(),
        "estimate_covers_corona": (corona <= estimate).mean(),
        "estimate_covers_all": (worst <= estimate).mean(),
        "median_estimate_percent": np.median(estimate),
        "worst_error_percent": worst.max(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=70, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--smoke", action="store_true", help="one air gap, to see that this runs")
    options = parser.parse_args()
    kinds, count = (["gaps"], 1) if options.smoke else (list(KINDS), options.cases)
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=partial(threadpool_limits, 1)) as workers:
        found = {
            kind: list(workers.map(partial(errors_of, kind), valid_cases(KINDS[kind], count, options.seed)))
            for kind in kinds
        }
    found["all"] = [row for rows in found.values() for row in rows]
    for accuracy, limit in LIMITS.items():
        for kind, rows in found.items():
            print(accuracy, kind, json.dumps(summary([row[accuracy] for row in rows], limit)))


if __name__ == "__main__":
    main()
