"""Droplets as spherical caps: where they lie, how they meet, and how much of the gap they bridge."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from geometries.arrays import Floats
from geometries.cap import Cap
from geometries.meshing.scene import Ball, Refinement, around
from geometries.slab.electrodes import Electrode

Positions = tuple[tuple[float, float], ...]

# Random droplets lie within this distance [mm] of the path, as long as they find room there.
SCATTER_HALF_WIDTH = 30.0
# Droplets that are within this share of their radius from just touching are enlarged until they merge.
MERGE_SHARE = 0.01
# A dense row keeps only droplets this share of their radius apart. Its ridge then dips by 1 % of the radius.
RIDGE_STEP = 0.3


@dataclass(frozen=True)
class DropletLayout(Cap):
    """Equal droplets on a slab."""

    positions: Positions = ()
    sideways: bool = False

    @property
    def symmetric(self) -> bool:
        return set(self.positions) == {(x, -y) for x, y in self.positions}

    def spacings(self) -> Floats:
        """Return the matrix of distances between the droplets' centres [mm]."""
        centres = np.reshape(self.positions, (-1, 2))
        distances: Floats = np.linalg.norm(centres[:, None] - centres, axis=2)
        return distances

    def thinned(self) -> "DropletLayout":
        """Return a layout with fewer droplets and nearly the same shape, if they lie in one dense row along x."""
        row = sorted(self.positions)
        if len(row) < 3 or len({y for _, y in row}) > 1:
            return self
        kept = row[:1]
        for here, after in pairwise(row[1:]):
            if after[0] - kept[-1][0] > RIDGE_STEP * self.radius:
                kept.append(here)
        return replace(self, positions=(*kept, row[-1])) if len(kept) + 1 < len(row) else self

    @property
    def overlaps(self) -> int:
        """The number of pairs of droplets that overlap."""
        return int(np.triu(self.spacings() < 2 * self.reach, 1).sum())

    def solids(self) -> tuple[Ball, ...]:
        """Return each droplet's cap, slightly enlarged where it would otherwise just touch or just miss another."""
        spacings, swelling = self.spacings(), np.ones(len(self.positions))
        np.fill_diagonal(spacings, np.inf)
        for _ in range(4):
            both = swelling[:, None] + swelling
            near = [np.abs(spacings - both * r) < MERGE_SHARE * r for r in (self.radius, self.reach)]
            swelling[np.any(near, axis=(0, 1))] += MERGE_SHARE
        return tuple(
            Ball((x, y, k * self.centre_height), k * self.ball_radius, floor=0.0, sideways=self.sideways)
            for (x, y), k in zip(self.positions, swelling.tolist(), strict=True)
        )

    def refinements(self, gap: float, path_height: float) -> list[Refinement]:
        """Return the cell sizes at normal accuracy: fine where the path meets a droplet, and coarser away from it."""
        sizes, r = [], self.reach
        for x, y in self.positions:
            away = max(math.hypot(max(abs(x) - gap / 2, 0.0), y) - r, 0.0)
            size = min(0.33 * r + 0.1 * away, 0.6 * r)
            inner = 0.7 * r
            box = (x - inner, y - inner, 0), (x + inner, y + inner, 0.7 * self.height)
            sizes += [Refinement(*box, size), Refinement(*box, 0.66 * r, for_shape=True)]
            sizes += self._path_sizes(x, y, gap, path_height)
        return sizes + self._neck_sizes()

    def _path_sizes(self, x: float, y: float, gap: float, height: float) -> list[Refinement]:
        scale = min(height, self.radius / 2)
        rim = math.sqrt(max(self.radius**2 - y**2, 0.0))
        toward = math.copysign(max(abs(y) - self.radius, 0.0), y)
        # The field is singular on the wetted circle, which matters as far as the path comes near it.
        places = [(x + s * rim, toward, 0.0, 0.17 * math.hypot(scale, 1.5 * toward)) for s in (-1, 1)]
        chord = self.ball_radius**2 - y**2 - (height - self.centre_height) ** 2
        if chord > 0:
            places += [(x + s * math.sqrt(chord), 0.0, height, 0.08 * scale) for s in (-1, 1)]
        return [
            around((px, py, pz), size + 0.3 * max(abs(px) - gap / 2, 0.0), reach=size)
            for px, py, pz, size in dict.fromkeys(places)
            if size < 0.6 * self.radius and not self._submerged(px, py, pz)
        ]

    def _submerged(self, x: float, y: float, z: float) -> bool:
        centres = ((cx, cy, self.centre_height) for cx, cy in self.positions)
        return any(math.dist((x, y, z), centre) < 0.98 * self.ball_radius for centre in centres)

    def _neck_sizes(self) -> list[Refinement]:
        """Return the cell sizes for narrow clearances and shallow overlaps between neighbours."""
        clearances = np.abs(self.spacings() - 2 * self.reach)
        sizes = []
        for i, j in np.argwhere(np.triu(clearances < 0.2 * self.reach, 1)).tolist():
            x, y = ((a + b) / 2 for a, b in zip(self.positions[i], self.positions[j], strict=True))
            size = 0.7 * math.sqrt(max(clearances[i, j], MERGE_SHARE * self.reach) * self.reach)
            sizes.append(around((x, y, max(self.centre_height, 0.0)), size))
        return sizes

    def dry_hops(self, live: Electrode, ground: Electrode) -> Floats:
        """Return the matrix of dry distances [mm] between the live electrode (first), the droplets and the ground."""
        hops = np.full((len(self.positions) + 2,) * 2, live.gap)
        hops[1:-1, 1:-1] = self.spacings() - 2 * self.reach
        for end, electrode in ((0, live), (-1, ground)):
            hops[end, 1:-1] = hops[1:-1, end] = [electrode.distance(*p) - self.reach for p in self.positions]
        return hops.clip(min=0)


def on_line(count: int, gap: float) -> Positions:
    return tuple((gap * (i / (count + 1) - 0.5), 0.0) for i in range(1, count + 1))


# Checking and preparing a case both ask for its layout, and so does every weather of a sweep.
@lru_cache(maxsize=32)
def at_random(
    count: int,
    seed: int,
    reach: float,
    electrodes: tuple[Electrode, Electrode],
    slab: tuple[float, float],
    ribs: tuple[tuple[float, float], ...] = (),
) -> Positions:
    """Return random positions between the electrodes, clear of them, of each other and of the ribs' ranges of x.

    The area grows over the slab as it fills, and on a full slab the droplets overlap. A larger count keeps the droplets
    of a smaller one.
    """
    rng = np.random.default_rng(seed)
    limit = np.maximum(np.array(slab) / 2 - 1.1 * reach, 0)
    area = np.minimum((electrodes[0].gap / 2, SCATTER_HALF_WIDTH), limit)
    centres = np.empty((0, 2))
    while len(centres) < count:
        tries = (area * rng.uniform(-1, 1, (50, 2))).round(6)
        free = (np.linalg.norm(tries[:, None] - centres, axis=2) > 2.1 * reach).all(axis=1)
        for start, end in ribs:
            level = (tries[:, 0] < start - 1.1 * reach) | (tries[:, 0] > end + 1.1 * reach)
            if level.any():
                tries, free = tries[level], free[level]
            else:
                free[:] = False
        chosen = next((p for p in tries[free] if all(e.distance(*p) > 1.1 * reach for e in electrodes)), None)
        if chosen is None and (area < limit).any():
            area = np.minimum(1.1 * area, limit)
        else:
            centres = np.vstack([centres, tries[0] if chosen is None else chosen])
    return tuple((x, y) for x, y in centres.tolist())
