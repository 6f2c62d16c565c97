"""The outlines of an insulator's body and fittings, as corners (x, r) with x along the axis."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from geometries.arrays import Floats, dot, lengths
from geometries.errors import GeometryError
from geometries.meshing.scene import Corner

Contour = tuple[Corner, ...]
"""The outline of a body of revolution, as its corners in order."""


@dataclass(frozen=True)
class Fitting:
    """A disc with a half-round rim, a pin with a hemispherical tip, and a ring. A size of 0 leaves the last two out."""

    diameter: float
    thickness: float
    insert_diameter: float = 0.0
    insert_depth: float = 0.0
    ring_diameter: float = 0.0
    """The ring's outer diameter [mm]."""
    ring_tube: float = 0.0
    ring_depth: float = 0.0
    """The distance of the tube's centre from the fitting's face, towards the other end [mm]."""

    def outlines(self, face: float, inward: int) -> tuple[Contour, ...]:
        """Return the outlines of the disc and any ring, for a face at x = `face` and a body towards `inward` = ±1."""

        def corner(depth: float, r: float, centre: tuple[float, float] | None = None) -> Corner:
            return Corner(face + inward * depth, r, centre and (face + inward * centre[0], centre[1]))

        half, pin, depth = self.thickness / 2, self.insert_diameter / 2, self.insert_depth
        flat = self.diameter / 2 - half
        front = [corner(0, 0)]
        if depth > pin:
            front = [corner(depth, 0), corner(depth - pin, pin, (depth - pin, 0)), corner(0, pin)]
        elif depth:
            front = [corner(depth, 0), corner(0, math.sqrt(depth * (2 * pin - depth)), (depth - pin, 0))]
        rim = (-half, flat)
        back = corner(-half, flat + half, rim), corner(-2 * half, flat, rim), corner(-2 * half, 0)
        disc = (*front, corner(0, flat), *back)
        if not self.ring_diameter:
            return (disc,)
        tube, (x, r) = self.ring_tube / 2, self._ring_centre
        quarters = ((tube, 0), (0, tube), (-tube, 0), (0, -tube))
        return disc, tuple(corner(x + a, r + b, (x, r)) for a, b in quarters)

    @property
    def _ring_centre(self) -> tuple[float, float]:
        return self.ring_depth, (self.ring_diameter - self.ring_tube) / 2

    def ring_clearance(self, other: "Fitting", height: float) -> float:
        """Return the distance from this fitting's ring to the disc and the ring of the fitting at the other end."""
        depth, r = self._ring_centre
        depth, half = height - depth, other.thickness / 2
        to_disc = math.hypot(depth + half, max(r - (other.diameter / 2 - half), 0.0)) - half
        to_ring = math.dist((depth, r), other._ring_centre) - other.ring_tube / 2 if other.ring_diameter else math.inf
        return min(to_disc, to_ring) - self.ring_tube / 2

    def check(self, key: str, surface: Floats, clearance: float) -> None:
        """Raise GeometryError if the fitting does not fit the body's surface, given as (depth from its face, r)."""
        half, pin = self.thickness / 2, self.insert_diameter / 2
        flat = self.diameter / 2 - half
        if flat < pin + clearance:
            raise GeometryError(
                f"{key}.diameter_mm = {self.diameter:g} leaves no room for its rim and its insert. "
                f"Use at least {2 * (half + pin + clearance):.4g}."
            )
        if self.insert_depth and (room := _distance(surface, -pin, self.insert_depth - pin, 0)) < pin + clearance:
            raise GeometryError(
                f"{key}.insert_diameter_mm = {2 * pin:g} breaks through the body's surface. "
                f"Use at most {2 * (room - clearance):.4g}."
            )
        behind = surface[surface[:, 0] < -1e-9]
        if len(behind) and lengths(behind - (-half, 0) - np.outer(behind[:, 1].clip(max=flat), (0, 1))).min() < half:
            raise GeometryError(f"insulator.profile_mm runs into {key}. Keep it between the two fittings.")
        if self.ring_diameter:
            x, r = self._ring_centre
            inside = r < surface[np.abs(surface[:, 0] - x).argmin(), 1] and 0 < x < surface[:, 0].max()
            if inside or r < self.ring_tube or _distance(surface, x, x, r) < self.ring_tube / 2 + clearance:
                raise GeometryError(
                    f"{key}.ring_diameter_mm = {self.ring_diameter:g} does not clear the body. Widen it."
                )


def _distance(polyline: Floats, low: float, high: float, r: float) -> float:
    """Return the distance [mm] from a polyline to the segment between two values of x at one r."""
    to_ends = segment_distances(polyline, np.array([(low, r), (high, r)]))
    beside = np.abs(polyline[(polyline[:, 0] >= low) & (polyline[:, 0] <= high), 1] - r)
    return float(min(to_ends.min(), beside.min(initial=np.inf)))


def segment_distances(polyline: Floats, points: Floats) -> Floats:
    """Return the distances [segment, point] from each segment of a polyline to each point."""
    steps, offsets = np.diff(polyline, axis=0)[:, None], points - polyline[:-1, None]
    return lengths(offsets - (dot(offsets, steps) / dot(steps, steps)).clip(0, 1)[..., None] * steps)


def shed(x: float, core: float, radius: float, thickness: float, top: float, underside: float) -> Contour:
    """Return one shed with a round rim, with its root centred on x. Both slopes [rad] fall outwards."""
    half = thickness / 2
    centre = radius - half
    low = (-half * math.cos(underside), centre - half * math.sin(underside))
    high = (half * math.cos(top), centre + half * math.sin(top))
    roots = low[0] + (low[1] - core) * math.tan(underside), high[0] + (high[1] - core) * math.tan(top)
    x -= sum(roots) / 2
    return (
        Corner(x + roots[0], core),
        Corner(x + low[0], low[1]),
        Corner(x, radius, (x, centre)),
        Corner(x + high[0], high[1], (x, centre)),
        Corner(x + roots[1], core),
    )


def polygon(outline: Contour, step: float = 0.3) -> Floats:
    """Return the points (x, r) of an outline, with its arcs divided into steps of at most `step` [rad]."""
    points = [(outline[0].x, outline[0].r)]
    for start, end in pairwise(outline):
        if end.centre:
            centre = complex(*end.centre)
            arm = complex(start.x, start.r) - centre
            angle = float(np.angle((complex(end.x, end.r) - centre) / arm))
            between = centre + arm * np.exp(1j * np.linspace(0, angle, math.ceil(abs(angle) / step) + 1)[1:-1])
            points += zip(between.real.tolist(), between.imag.tolist(), strict=True)
        points.append((end.x, end.r))
    return np.array(points)
