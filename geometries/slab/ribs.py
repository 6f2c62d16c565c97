"""Ribs and grooves across a slab, described by its outline in the x-z plane."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pydantic import Field, field_validator

from geometries.arrays import Floats
from geometries.shapes import Settings

MIN_HEIGHT = 0.05


class Rib(Settings):
    """A wall of the slab's own material, across its whole width."""

    centre_mm: float = Field(0.0, description="The x of the rib's centre.")
    width_mm: float = Field(3.0, ge=0.1, le=2000, description="The width along x.")
    height_mm: float = Field(
        5.0, ge=-500, le=500, description="The height above the slab. It is negative for a groove."
    )

    @field_validator("height_mm")
    @classmethod
    def _stands_out(cls, height: float) -> float:
        if 0 < abs(height) < MIN_HEIGHT:
            raise ValueError(f"is too small to mesh. Use 0, or at least {MIN_HEIGHT} either way.")
        return height

    @property
    def span(self) -> tuple[float, float]:
        return self.centre_mm - self.width_mm / 2, self.centre_mm + self.width_mm / 2


def top_outline(ribs: Sequence[Rib], half_length: float) -> list[tuple[float, float]]:
    """Return the corners (x, z) of the slab's top from end to end. The ribs must be ordered by x."""
    corners = [(-half_length, 0.0)]
    for rib in ribs:
        start, end = rib.span
        corners += [(start, 0.0), (start, rib.height_mm), (end, rib.height_mm), (end, 0.0)]
    return [*corners, (half_length, 0.0)]


def offset_path(top: Sequence[tuple[float, float]], height: float, start: float, end: float) -> Floats:
    """Return the polyline (x, z) that is offset by `height` from the top, between two values of x."""
    levels = np.array([(a, b, z) for (a, z), (b, _) in pairwise(top) if b > a])
    # Go round each edge in steps of 15°, and climb beside it between two points of nearly the same x.
    offsets = height * np.append(np.sin(np.radians(np.arange(-90, 91, 15))) * (1 - 1e-9), (-1 - 1e-6, 1 + 1e-6))
    x = np.unique(np.append((levels[1:, :1] + offsets).ravel(), (start, end)).clip(start, end))
    beside = np.maximum(levels[:, :1] - x, x - levels[:, 1:2]).clip(min=0)
    z = np.where(beside < height, levels[:, 2:] + np.sqrt((height**2 - beside**2).clip(min=0)), -np.inf)
    return np.column_stack([x, z.max(axis=0)])


def detours(ribs: Sequence[Rib], places: Floats, half_width: float) -> Floats:
    """Return the matrix of the least lengths [mm] that ribs add to the straight path between objects on the slab.

    Each row of `places` is an object: its x and y, its height, and its half width.
    """
    x, y, heights, reaches = places.T
    corners = np.array([(edge, rib.height_mm) for rib in ribs if rib.height_mm > 0 for edge in rib.span]).reshape(-1, 2)
    xs, zs = np.append(x, corners[:, 0]), np.append(heights, corners[:, 1])
    # The path over the ribs is the shortest chain of straight steps that pass below none of their corners.
    run, rise = xs - xs[:, None], zs - zs[:, None]
    # The path need not start at an object's top, so it never climbs to one.
    climb = np.where(np.arange(len(xs)) < len(x), 0, rise.clip(min=0))
    climb[len(x) :, len(x) :] = np.abs(rise[len(x) :, len(x) :])
    steps = np.hypot(run, np.maximum(climb, climb.T))
    for edge, top in corners:
        between = np.outer(edge - xs, edge - xs) < 0
        steps[between & (np.abs(run) * (top - 1e-9 - zs[:, None]) > rise * np.abs(edge - xs)[:, None])] = np.inf
    for corner in range(len(x), len(xs)):
        steps = np.minimum(steps, steps[:, corner, None] + steps[corner])
    run, across = np.abs(run[: len(x), : len(x)]), y - y[:, None]
    over = np.hypot(steps[: len(x), : len(x)], across) - np.hypot(run, across)
    aside = (half_width - np.abs(y) - reaches).clip(min=0)
    round_the_side = np.hypot(run, aside + aside[:, None]) - np.hypot(run, across)
    return np.asarray(np.minimum(over, round_the_side).clip(min=0))
