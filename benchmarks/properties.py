"""The five properties of the discharge model, over random shapes. It prints the worst violation of each.

python -m benchmarks.properties [--shapes 320] [--solids 24] [--seed 0]
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fieldsim
from benchmarks.shapes import CERAMICS, FAMILIES, POLYMERS, Body, Shape, ball, drawn, random_shape
from fieldsim.case.materials import MATERIALS
from fieldsim.physics.solid import puncture_voltage
from fieldsim.physics.streamer import PASCHEN_MINIMUM, bruce_breakdown
from fieldsim.rating.assessment import assess
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import problem_of

WET = {"pollution.state": "wet", "pollution.esdd_mg_cm2": 0.1, "pollution.nsdd_mg_cm2": 0.2}
CONDITIONS: dict[str, dict[str, Any]] = {
    "AC": {},
    "positive impulse": {"source.waveform": "impulse", "source.polarity": "positive"},
    "negative impulse": {"source.waveform": "impulse", "source.polarity": "negative"},
    "wet": WET,
}
# What each property allows, as a share of the voltage. Two meshes of one part differ by about the last.
LIMITS = {"locality": 0.02, "continuity": 0.04, "gap": 0.01, "sheet": 0.01, "one answer": 0.05}
QUANTITIES = ("corona", "flashover", "flashover's low end")

Voltages = dict[tuple[str, str], float]
"""In peak kV, by condition and quantity."""


class Violation(NamedTuple):
    share: float
    """By how much a voltage moved, beyond what the change itself may add."""
    where: str
    of_estimates: float
    """The same share, without the low end of the interval."""


def voltages(case: dict[str, Any]) -> Voltages:
    evaluator, found = Evaluator(), Voltages()
    for condition, changes in CONDITIONS.items():
        events = assess(fieldsim.load_case(case, changes), evaluator, None).events
        corona = events.corona or events.flashover
        values = (corona.kv_peak, events.flashover.kv_peak, events.flashover.low_kv_peak)
        found |= {(condition, name): value for name, value in zip(QUANTITIES, values, strict=True)}
    return found


def voltages_of(bodies: Sequence[Body], solid: bool = False) -> Voltages:
    with tempfile.TemporaryDirectory() as folder:
        return voltages({"geometry": drawn(bodies, Path(folder) / "part.brep", solid)})


def _change(before: Voltages, after: Voltages, what: object) -> Violation:
    shares = {key: abs(after[key] / kv - 1) for key, kv in before.items()}
    key = max(shares, key=shares.__getitem__)
    of_estimates = max(share for (_, quantity), share in shares.items() if quantity != QUANTITIES[-1])
    return Violation(shares[key], f"{key}: {before[key]:.4g} to {after[key]:.4g} kV; {what}", of_estimates)


def _rise(before: Voltages, after: Voltages, allowed: Callable[[str], float], what: object) -> Violation:
    """Of the flashover, over what is `allowed` under each condition."""
    pairs = {name: (before[name, "flashover"], after[name, "flashover"]) for name in CONDITIONS}
    share, where = max(
        ((new - allowed(name)) / old - 1, f"{name}: {old:.4g} to {new:.4g} kV; {what}")
        for name, (old, new) in pairs.items()
    )
    return Violation(share, where, share)


def locality(shape: Shape, before: Voltages, rng: np.random.Generator) -> Violation:
    """A small bead far above the part, of any material or of floating metal."""
    size = max(max(body.radii[1], *np.abs(body.heights)) for body in shape.bodies)
    bead = ball(str(rng.choice([*POLYMERS, *CERAMICS, "floating", "floating"])), size / 50, rng.uniform(2, 3) * size)
    return _change(before, voltages_of([*shape.bodies, bead]), (shape, bead))


def continuity(shape: Shape, before: Voltages, rng: np.random.Generator) -> Violation:
    name = str(rng.choice(list(shape.sizes)))
    return _change(before, voltages_of(shape.resized(name, 1.01).bodies), (shape, name))


def gap(shape: Shape, before: Voltages, rng: np.random.Generator) -> Violation:
    opened = replace(shape, gap=float(np.exp(rng.uniform(np.log(0.05), np.log(2)))))
    uniform = max(float(bruce_breakdown(opened.gap, 1.0)), PASCHEN_MINIMUM)
    return _rise(before, voltages_of(opened.bodies), lambda _: uniform, opened)


def sheet(shape: Shape, before: Voltages, rng: np.random.Generator) -> Violation:
    thickness = float(np.exp(rng.uniform(np.log(0.05), np.log(min(shape.sizes["gap"] / 4, 3)))))
    covered = replace(shape, sheet=thickness, sheet_place=float(rng.choice([0.0, rng.uniform(0.1, 0.95)])))
    own = float(puncture_voltage(thickness, MATERIALS[shape.material].strength_kv_mm))

    def allowed(condition: str) -> float:
        return own * problem_of(fieldsim.load_case({}, CONDITIONS[condition])).waveform.solid_factor

    return _rise(before, voltages_of(covered.bodies), allowed, covered)


def one_answer(rng: np.random.Generator, solid: bool) -> Violation:
    """A built-in post against its drawing, as a section or as solids."""
    height, radius, thickness = (float(rng.uniform(*ends)) for ends in ((60, 300), (12, 35), (8, 16)))
    rim, pin, depth = radius + rng.uniform(0.7, 1.5) * thickness, radius / 3, rng.uniform(0.2, 0.8) * height
    material, fitting = str(rng.choice([*POLYMERS, *CERAMICS])), {"diameter_mm": 2 * rim, "thickness_mm": thickness}
    insert = {"insert_diameter_mm": 2 * pin, "insert_depth_mm": depth}
    sizes = {"height_mm": height, "diameter_mm": 2 * radius, "live": fitting, "ground": fitting | insert}
    bodies = [
        Body("live", (0, rim), (height, height + thickness), thickness / 2),
        Body("ground", (0, rim), (-thickness, 0), thickness / 2),
        Body("ground", (0, pin), (-min(2 * pin, thickness) / 2, depth), min(pin, (depth + thickness / 2) / 2)),
        Body(material, (0, radius), (0, height)),
    ]
    built_in = voltages({"insulator": sizes | {"material": material}})
    return _change(built_in, voltages_of(bodies, solid), (material, sizes, "solids" if solid else "section"))


def trials(family: str, rng: np.random.Generator) -> Iterator[tuple[str, Violation]]:
    """Yield each property that a random shape of the family can be tested for, and its violation."""
    shape, own = random_shape(family, rng), FAMILIES[family]
    before = voltages_of(shape.bodies)
    for test in (locality, continuity, *[gap] * own.opens_a_gap, *[sheet] * own.takes_a_sheet):
        yield test.__name__, test(shape, before, rng)


def in_space(family: str, rng: np.random.Generator) -> Violation:
    shape = random_shape(family, rng)
    return _change(voltages_of(shape.bodies), voltages_of(shape.bodies, solid=True), (shape, "solids"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=320)
    parser.add_argument("--solids", type=int, default=24, help="How many are compared with their solids in 3D too.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--smoke", action="store_true", help="Two shapes, to see that it runs.")
    options, found = parser.parse_args(), {name: list[Violation]() for name in LIMITS}
    if options.smoke:
        options.shapes, options.solids = 2, 0

    def record(name: str, violation: Violation) -> None:
        found[name].append(violation)
        if violation.share > LIMITS[name]:
            print(f"{name}: {100 * violation.share:.1f} %, {violation.where}", flush=True)

    for number in range(options.shapes):
        rng, family = np.random.default_rng([options.seed, number]), list(FAMILIES)[number % len(FAMILIES)]
        for name, violation in trials(family, rng):
            record(name, violation)
        if family == "post":
            record("one answer", one_answer(rng, solid=number < options.solids))
        elif number < options.solids:
            record("one answer", in_space(family, rng))
    summary = {
        name: {
            "trials": len(each),
            "limit_percent": 100 * LIMITS[name],
            "over_the_limit": sum(violation.share > LIMITS[name] for violation in each),
            "worst_percent": round(100 * max(each).share, 2),
            "worst_estimate_percent": round(100 * max(violation.of_estimates for violation in each), 2),
            "worst": max(each).where,
        }
        for name, each in found.items()
        if each
    }
    print(json.dumps(summary, indent=1))


if __name__ == "__main__":
    main()
