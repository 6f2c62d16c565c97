"""Two electrodes that face each other on the x axis, in free air."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from geometries.arrangement import Arrangement, lead_nodes
from geometries.errors import GeometryError
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.scene import (
    MAX_RADIUS,
    Corner,
    Face,
    Part,
    Refinement,
    Revolved,
    Scene,
    SizeFactors,
    around,
    domain_outline,
    mirrored,
)
from geometries.shapes import Plate, Shape
from geometries.specimen import Role, Specimen
from geometries.symmetry import Axial

# How much the cell size grows per mm of distance, and the radius of the air domain over that of the electrodes.
GROWTH, FAR = 0.15, 12.0
# A plate is a disc. These are the radii of its flat face and its rim, as multiples of the gap plus the other electrode.
DISC_FLAT, DISC_RIM = 10.0, 1.0
# Between two discs, a tighter rim than this would have a higher field than the axis.
TWIN_DISC_RIM = 8.0


@dataclass(frozen=True, kw_only=True)
class AirGap(Arrangement):
    cubic_sizes = SizeFactors(size=1.6, growth=2.0, largest=1.5)

    gap: float
    live: Shape
    ground: Shape

    @property
    def shape(self) -> str:
        return "air gap"

    @property
    def description(self) -> str:
        return f"{self.live.shape.capitalize()} to {self.ground.shape}, {self.gap:g} mm apart in free air"

    def surface_length(self, solid: str) -> float:
        return self.gap

    def check(self) -> None:
        for side, shape in (("live", self.live), ("ground", self.ground)):
            if isinstance(shape, Plate) and shape.model_dump() != Plate().model_dump():
                raise GeometryError(
                    f"electrodes.{side}: in a free air gap a plate is a wide disc. Remove its size keys."
                )
        self.check_room(self._half_extent() if (self.enclosure or math.inf) > self.gap else self.gap)

    def _outlines(self) -> list[tuple[Corner, ...]]:
        """Return the outline of each electrode. It faces +x and starts at the foremost point."""
        outlines = [() if isinstance(shape, Plate) else shape.outline() for shape in (self.live, self.ground)]
        scale = self.gap + max((abs(c.x) + c.r for outline in outlines for c in outline), default=0.0)
        rounding = DISC_RIM if any(outlines) else TWIN_DISC_RIM
        if self.enclosure:
            scale = min(scale, 0.8 * (self.enclosure - self.gap / 2) / (DISC_FLAT + rounding))
        flat, rim = DISC_FLAT * scale, rounding * scale
        centre = (0.0, flat)
        disc = (
            Corner(rim, 0),
            Corner(rim, flat),
            Corner(0, flat + rim, centre),
            Corner(-rim, flat, centre),
            Corner(-rim, 0),
        )
        return [outline or disc for outline in outlines]

    def _half_extent(self) -> float:
        """Return how far [mm] the electrodes reach from the origin, axially or radially."""
        return max(max(self.gap / 2 + outline[0].x - c.x, c.r) for outline in self._outlines() for c in outline)

    def scenes(self) -> Iterator[Scene]:
        gap = self.gap
        size = self.enclosure or min(FAR * math.sqrt(2) * self._half_extent(), MAX_RADIUS)
        parts = [Part("air", (Revolved(domain_outline(self.enclosure, size)),))]
        sizes = [Refinement((-gap / 2, 0.0, 0.0), (gap / 2, 0.0, 0.0), gap / 30)]
        for name, side, outline in zip(("live", "ground"), (-1, 1), self._outlines(), strict=True):
            front = outline[0].x
            x = side * (gap / 2 + front)
            parts.append(Part(name, (Revolved(outline if side < 0 else mirrored(outline), (x, 0.0, 0.0)),), True))
            sizes += [
                around((side * gap / 2, 0.0, 0.0), front / 50),
                around((x, 0.0, 0.0), front / 10, reach=front),
                *(around((x - side * c.x, c.r, 0.0), c.r / 40) for c in outline if c.r),
            ]
            for start, end in pairwise(outline):
                if start.r == end.r:
                    # The field round a thin shank falls within a few of its radii, all along it.
                    low, high = sorted((x - side * start.x, x - side * end.x))
                    sizes.append(Refinement((low, end.r, 0.0), (high, end.r, 0.0), max(3 * end.r, (high - low) / 2000)))
            # Wide electrodes stay close to each other far from the axis.
            sizes.append(Refinement((0.0, 0.0, 0.0), (0.0, min(outline[1].r, 20 * gap), 0.0), gap / 2))
        axis = Face("axis", (-size, 0.0, 0.0), (size, 0.0, 0.0))
        scene = Scene(tuple(parts), (axis,), tuple(sizes), GROWTH, size / 8, axisymmetric=True)
        return (scene.scaled(self.coarseness * finer) for finer in (1.0, 0.9, 0.65))

    def specimen(self, mesh: TaggedMesh) -> Specimen:
        roles = {"air": Role.GAS, "live": Role.LIVE, "ground": Role.GROUND, "axis": Role.CLOSED, **self.outer_role}
        return Specimen(
            mesh,
            roles,
            Axial((0.0, 0.0, 0.0), axis=(1.0, 0.0, 0.0), radial=(0.0, 1.0, 0.0)),
            path=np.array([(-self.gap / 2, 0.0), (self.gap / 2, 0.0)]),
            centre=np.zeros(2),
            leads=lead_nodes(mesh, self.live, self.ground),
        )
