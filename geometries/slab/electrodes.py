"""An electrode placed on the slab: its solid, its extent, and the cell sizes that it needs."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from geometries.arrays import Point
from geometries.meshing.scene import Ball, Box, Refinement, Revolved, Solid, around, for_shape, mirrored
from geometries.shapes import Needle, Plate, Rod, Round, Shape, Sphere

# A true point contact is a cusp that cannot be meshed.
MIN_DEPTH = 0.002
# The cell size [mm] where the contact line has its highest field. The peak there is a mean over 0.1 mm for any shape.
EDGE_SIZE = 0.03


@dataclass(frozen=True)
class Electrode:
    """An electrode that is sunk `depth` [mm] into the slab. `side` is -1 for the live one and +1 for the ground.

    A setback is a distance along x behind the electrode's foremost point [mm].
    """

    shape: Shape
    side: int
    gap: float
    depth: float

    def x(self, setback: float) -> float:
        return self.side * (self.gap / 2 + setback)

    @property
    def tilt(self) -> float:
        return math.radians(self.shape.tilt_deg) if isinstance(self.shape, Needle) else 0.0

    def _rim(self, shape: Round) -> list[tuple[float, float]]:
        """Return (setback, height), relative to the tip's centre, of the points that can be outermost, nose first."""
        r, cos, sin = shape.nose_radius, math.cos(self.tilt), math.sin(self.tilt)
        corners = [(c.x, sign * c.r) for c in shape.outline() for sign in (-1, 1)]
        return [(0.0, -r), (-r, 0.0), (0.0, r), *((-x * cos - z * sin, z * cos - x * sin) for x, z in corners)]

    @cached_property
    def nose(self) -> tuple[float, float]:
        """The setback and the height of the centre of the tip, or of a plate's lower front edge."""
        if isinstance(self.shape, Plate):
            return self.shape.nose_radius, self.shape.nose_radius - self.depth
        rim = self._rim(self.shape)
        return -min(s for s, _ in rim), -min(z for _, z in rim) - self.depth

    @cached_property
    def contact(self) -> float:
        """The setback of the foremost of its lowest points."""
        if isinstance(self.shape, Plate):
            return self.nose[0]
        return self.nose[0] + min(self._rim(self.shape), key=lambda p: round(p[1], 9))[0]

    @cached_property
    def extent(self) -> Point:
        """The length behind the foremost point, the half width, and the height of the top [mm]."""
        if isinstance(self.shape, Plate):
            return self.shape.length_mm, self.shape.width_mm / 2, self.shape.height_mm - self.depth
        rim = self._rim(self.shape)
        half_width = max(corner.r for corner in self.shape.outline())
        return self.nose[0] + max(s for s, _ in rim), half_width, self.nose[1] + max(z for _, z in rim)

    @property
    def _patch(self) -> float:
        """The approximate half width of the contact patch with the slab [mm]."""
        r = self.shape.nose_radius
        return math.sqrt(r * min(2 * self.depth, r))

    def distance(self, x: float, y: float) -> float:
        """Return the distance [mm] from a point to the electrode as seen from above, ignoring a needle's shank."""
        r = self.shape.nose_radius
        length, half_width = (2 * r, r) if isinstance(self.shape, Needle) else self.extent[:2]
        setback = self.side * x - self.gap / 2
        along = max(r - setback, setback - (length - r), 0.0)
        return math.hypot(along, max(abs(y) - (half_width - r), 0.0)) - r

    def solid(self) -> Solid:
        if isinstance(self.shape, Plate):
            length, half_width, top = self.extent
            low, high = sorted((self.x(0), self.x(length)))
            return Box((low, -half_width, -self.depth), (high, half_width, top), self.shape.edge_radius_mm)
        centre = (self.x(self.nose[0]), 0.0, self.nose[1])
        if isinstance(self.shape, Sphere):
            return Ball(centre, self.shape.nose_radius)
        outline = self.shape.outline()
        return Revolved(outline if self.side < 0 else mirrored(outline), centre, -self.side * self.tilt)

    def refinements(self, path_height: float) -> list[Refinement]:
        """Return the cell sizes at normal accuracy."""
        r, patch, reach = self.shape.nose_radius, self._patch, self._field_scale(path_height)
        sizes = [
            around((self.x(0), 0.0, path_height), (0.07 if isinstance(self.shape, Plate) else 0.045) * reach),
            around((self.x(self.contact - patch), 0.0, 0.0), min(0.6 * patch, 0.2 * r)),
        ]
        if isinstance(self.shape, Plate):
            return for_shape(*sizes) + self._plate_sizes(self.shape)
        # The air wedge under a fine tip is smaller still, and the short field line that breaks down first lies in it.
        size = min(EDGE_SIZE, 0.13 * r)
        sizes += [around((self.x(setback), 0.0, 0.0), size, reach=EDGE_SIZE) for setback in self._ends_of_contact()]
        return for_shape(*sizes, *self._round_sizes(self.shape, patch))

    def _ends_of_contact(self) -> list[float]:
        """Return the setback at which a round electrode meets the slab, and that at which a needle's cone leaves it."""
        ends, r = [self.contact - self._patch], self.shape.nose_radius
        if isinstance(self.shape, Needle) and (rise := self.tilt - math.radians(self.shape.half_angle_deg)) > 0:
            sunk = self.depth - r * (1 - math.cos(rise))
            ends.append(self.contact + (r * math.sin(rise) + sunk / math.tan(rise) if sunk > 0 else self._patch))
        return ends

    def cubic_refinements(self, path_height: float) -> list[Refinement]:
        """Return extra sizes for cubic cells, whose fast growth would distort the metal at the path's end."""
        r = self.shape.nose_radius
        if not isinstance(self.shape, Plate):
            reach = self._field_scale(path_height)
            return for_shape(around((self.x(0), 0.0, path_height), 0.1 * reach, reach=0.25 * reach))
        return for_shape(
            around((self.x(-0.15 * r), 0.0, path_height), 0.1 * r, reach=0.08 * r),
            self._box((-0.6 * r, 0), (0, 0), 0.25 * r, 0.13 * r),
            self._box((0, r), (-2 * r, 2 * r), 0.3 * r, 0.27 * r),
            self._box((0, r), (-3 * r, 3 * r), self.extent[2] - 0.3 * r, 0.7 * r),
        )

    def _field_scale(self, path_height: float) -> float:
        """Return the length [mm] over which the field varies at the path's end. It is at most the nose's radius."""
        return min(self.shape.nose_radius, math.hypot(max(self.contact - self._patch, 0.0), path_height))

    def _box(self, setbacks: tuple[float, float], y: tuple[float, float], z: float, size: float) -> Refinement:
        """Return a refinement at the height `z`, between two setbacks and two values of y."""
        low, high = sorted(map(self.x, setbacks))
        return Refinement((low, y[0], z), (high, y[1], z), size)

    def _plate_sizes(self, plate: Plate) -> list[Refinement]:
        (length, half_width, top), r = self.extent, plate.edge_radius_mm
        edge = max(r, max(length, 2 * half_width) / 60)
        # The wedge under the front edge is nearly singular, and the field at the path's end depends on it.
        wedge = r - self._patch
        sizes = [self._box((wedge, wedge), (-0.6 * r, 0.6 * r), 0.0, 0.07 * r)]
        for z, size in ((0.0, 1.3 * edge), (top, 2.2 * edge)):
            sizes.append(self._box((r / 2, r / 2), (-half_width, half_width), z, 0.8 * size))
            sizes.append(self._box((length, length), (-half_width, half_width), z, 1.3 * size))
            sizes += [self._box((0, length), (y, y), z, 1.2 * size) for y in (-half_width, half_width)]
        # Streamers start at the front corners: under them on a clean slab, and on top over a film.
        for y in (0.45 * r - half_width, half_width - 0.45 * r):
            sizes += for_shape(around((self.x(0.65 * r), y, 0.0), 0.11 * r, reach=0.15 * r))
            contact = (self.x(r - 0.7 * self._patch), math.copysign(half_width - r + 0.7 * self._patch, y), 0.0)
            sizes += for_shape(around(contact, EDGE_SIZE, reach=EDGE_SIZE))
            sizes += for_shape(around((self.x(0.4 * r), y, top - 0.4 * r), 0.3 * r, reach=0.4 * r))
        return sizes

    def _round_sizes(self, shape: Round, patch: float) -> list[Refinement]:
        (setback, height), r = self.nose, shape.nose_radius
        sizes = [
            around((self.x(setback), 0.0, height), 0.35 * r, reach=0.7 * r),
            self._box((self.contact - patch, self.contact + patch), (-patch, patch), 0.0, 0.6 * patch),
        ]
        if isinstance(shape, Rod):
            strip = max(1.5 * patch, 0.25 * r)
            sizes.append(self._box((setback, setback + shape.length_mm), (-patch, patch), 0.0, strip))
        cos, sin = math.cos(self.tilt), math.sin(self.tilt)
        for start, end in pairwise(shape.outline()[1:-1]):
            count = min(math.ceil((start.x - end.x) / end.r), 60) + 1
            for x, radius in np.linspace((start.x, start.r), (end.x, end.r), count).tolist():
                sizes.append(around((self.x(setback - x * cos), 0.0, height - x * sin), 0.7 * radius, radius / 2))
        return sizes


def placed(live: Shape, ground: Shape, gap: float, depth: float) -> tuple[Electrode, Electrode]:
    depth = max(depth, MIN_DEPTH)
    return Electrode(live, -1, gap, depth), Electrode(ground, 1, gap, depth)
