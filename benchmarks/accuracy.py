"""The true and the estimated error of random built-in cases: python -m benchmarks.accuracy [--cases N] [--seed S]"""

from collections.abc import Callable

from numpy.random import Generator

from benchmarks.stress import Changes, electrodes, gaps, insulators, spread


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
