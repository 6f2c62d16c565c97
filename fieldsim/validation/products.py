"""Parts that pass their type tests in practice: standard clearances and posts, and strings of discs."""

import math
from collections.abc import Iterator
from typing import Any

from fieldsim.case.parse import build_case
from fieldsim.files.shipped import SHIPPED
from fieldsim.rating.assessment import Assessment, assess
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.validation.comparison import DESIGN, RATING, RECALLED, Comparison

# IEC 60071: the clearance [mm] of a rod against a plane for each lightning impulse withstand [kV].
CLEARANCES = {90: 60, 120: 75, 160: 95, 220: 125, 320: 170}
# IEC 60273's indoor posts by Um [kV]: the standard height, and a typical core, count of sheds and shed [mm].
POSTS = {12: (130, 60, 4, 78), 24: (210, 62, 6, 88), 36: (300, 70, 9, 98)}
# The dry AC [kV rms], impulse [kV peak] and wet AC [kV rms] flashover ratings of strings of 254 × 146 mm porcelain
# discs, from github.com/murphy2d/Transmission-Line-Design.
STRINGS = {3: (215, 355, 130), 5: (325, 525, 210), 7: (435, 695, 290)}
REFERENCE_AIR = {"air.temperature_c": 20, "air.relative_humidity_percent": 64}
ROD_TO_PLANE = {"slab.material": "none", "electrodes.live.shape": "rod", **REFERENCE_AIR}


def _assessed(changes: dict[str, Any], evaluator: Evaluator | None = None) -> Assessment:
    return assess(build_case({}, changes, SHIPPED), evaluator or Evaluator(), None)


def _margin(changes: dict[str, Any]) -> float:
    verdict = _assessed(changes).verdict
    assert verdict
    return verdict.margin


def clearances() -> Iterator[Comparison]:
    """Compare the standard clearances, two ways each.

    The width of a positive impulse's interval in free air was chosen on the first comparison of each pair.
    """
    for gap, kv in CLEARANCES.items():
        whole, short = (
            _margin(ROD_TO_PLANE | {"electrodes.gap_mm": each, "rating.impulse_withstand_kv": kv})
            for each in (gap, 0.75 * gap)
        )
        yield Comparison(f"Clearance of {gap} mm for {kv} kV: impulse margin", DESIGN, whole, 1.0, 1.2, False)
        yield Comparison(f"Clearance of {gap} mm for {kv} kV: at three quarters of it", DESIGN, short, 0.0, 1.0, False)


def insulator_of(height: float, core: float, sheds: int, widest: float) -> dict[str, Any]:
    sizes = {"height_mm": height, "diameter_mm": core, "sheds.count": sheds, "sheds.diameter_mm": widest}
    return {f"insulator.{key}": value for key, value in sizes.items()}


def posts() -> Iterator[Comparison]:
    """Compare the standard posts. The interval of a positive impulse along a clean surface was chosen on these."""
    for um, (height, *sizes) in POSTS.items():
        margin = _margin(insulator_of(height, *sizes) | {"rating.highest_kv": um})
        yield Comparison(f"Post of {height} mm for {um} kV: the verdict's margin", DESIGN, margin, 0.95, 1.2, False)


def string_of(discs: int) -> dict[str, Any]:
    """Return the keys of a shipped string. Its faces are the cap, the joints, the pin and the discs."""
    roles = ["ground", *["floating"] * (discs - 1), "live", *["porcelain"] * discs]
    parts = {f"face {number}": role for number, role in enumerate(roles, 1)}
    return {
        "geometry.file": f"disc-string-{discs}.brep",
        "geometry.unit": "mm",
        "geometry.axis": "y",
        "geometry.parts": parts,
    }


def strings() -> Iterator[Comparison]:
    """Compare strings of discs with their ratings, which hold in the American standard air, of 25 °C and 15 g/m³.

    The gap factor under lightning impulse was adopted with the impulse ratings in view. The wet ratings belong to
    the American rain of 5 mm/min, and the constants of rain were chosen on them.
    """
    air = {"air.temperature_c": 25, "air.relative_humidity_percent": 65}
    tests: tuple[tuple[str, dict[str, Any], float, float], ...] = (
        ("dry AC", {}, 0.85, 1.1),
        ("impulse", {"source.waveform": "impulse"}, 0.85, 1.1),
        ("wet AC", {"rain.rate_mm_min": 5}, 0.78, 1.12),
    )
    for discs, ratings in STRINGS.items():
        evaluator = Evaluator()
        for (words, changes, low, high), kv in zip(tests, ratings, strict=True):
            found = _assessed(string_of(discs) | air | changes, evaluator).events.flashover.quoted[0]
            subject = f"String of {discs} discs: {words} flashover over its rating"
            yield Comparison(subject, RATING, found / kv, low, high, not changes)


def drops() -> Iterator[Comparison]:
    """Compare drop corona in a spacer's uniform field with the 0.44 to 0.72 kV/mm of Phillips and others."""
    drop = {"droplets.layout": "anywhere", "droplets.volume_ul": 50, "droplets.contact_angle_deg": 100}
    plate = {"diameter_mm": 300, "thickness_mm": 10}
    spacer = {"insulator": {"material": "silicone", "height_mm": 40, "diameter_mm": 30, "live": plate, "ground": plate}}
    field = _assessed(spacer | drop).simulation.onsets.drop.kv_peak / math.sqrt(2) / 40
    yield Comparison("Drop of 50 µl on silicone: the field at its corona onset, kV/mm rms", RECALLED, field, 0.35, 0.7)


def switching_and_high_frequency() -> Iterator[Comparison]:
    long_rod = ROD_TO_PLANE | {"electrodes.live.radius_mm": 15, "electrodes.live.length_mm": 3000}
    for metres in (1, 2):
        found = _assessed(
            long_rod | {"electrodes.gap_mm": 1000 * metres, "source.waveform": "switching"}
        ).events.flashover
        ratio = found.kv_peak / (1080 * math.log1p(0.46 * metres))
        yield Comparison(
            f"Rod to plane, {metres} m: switching impulse over the design curve", DESIGN, ratio, 0.9, 1.1, False
        )
    needle = {"electrodes.live.shape": "needle", "electrodes.live.tip_radius_mm": 0.03, "electrodes.gap_mm": 11}
    for frequency in (5e4, 1e6):
        low = _assessed(ROD_TO_PLANE | needle | {"source.frequency_hz": frequency}).events.flashover.low_kv_peak
        words = f"Needle to plane, 11 mm at {frequency / 1e3:g} kHz: the low end over IEC 60664-4's 2 kV"
        yield Comparison(words, RECALLED, low / 2, 0.7, 1.0, False)


def type_tested_products() -> Iterator[Comparison]:
    for group in (clearances, posts, strings, drops, switching_and_high_frequency):
        yield from group()
