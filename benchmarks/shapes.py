"""Random round parts, drawn as sections or as solids, for testing the properties that any discharge model must have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import gmsh
import numpy as np

Sizes = dict[str, float]
POLYMERS, CERAMICS = ("epoxy", "silicone", "ptfe"), ("glass", "porcelain")


class Body(NamedTuple):
    """A rectangle with rounded corners, turned about the y axis. Lengths are in mm."""

    role: str
    radii: tuple[float, float]
    """The inner and the outer one. A body on the axis has an inner radius of 0."""
    heights: tuple[float, float]
    rounding: float = 0.0


def ball(role: str, radius: float, height: float, off_axis: float = 0.0) -> Body:
    """Return a ball on the axis, or a ring of that tube radius."""
    return Body(role, (max(off_axis - radius, 0.0), off_axis + radius), (height - radius, height + radius), radius)


@dataclass(frozen=True)
class Shape:
    family: str
    sizes: Sizes
    material: str
    gap: float = 0.0
    """The width of an air gap that is opened between the live conductor and a solid, or within a solid."""
    sheet: float = 0.0
    """The thickness of a sheet that is put across the gas."""
    sheet_place: float = 0.5

    @property
    def bodies(self) -> list[Body]:
        return FAMILIES[self.family].draw(self, **self.sizes)

    def resized(self, name: str, factor: float) -> "Shape":
        return replace(self, sizes=self.sizes | {name: factor * self.sizes[name]})


def _plane(radius: float) -> Body:
    return Body("ground", (0, radius), (-radius / 12, 0), radius / 24)


def _sheet(s: Shape, radii: tuple[float, float], gap: float) -> list[Body]:
    low = s.sheet_place * (gap - s.sheet)
    return [Body(s.material, radii, (low, low + s.sheet))] if s.sheet else []


def _rod_and_plane(s: Shape, gap: float, radius: float) -> list[Body]:
    return [Body("live", (0, radius), (gap, 6 * gap), radius), _plane(6 * gap), *_sheet(s, (0, 3 * gap), gap)]


def _point_and_ring(s: Shape, gap: float, radius: float, ring_gap: float) -> list[Body]:
    ring = ball("live", 0.8 * gap, (0.8 + ring_gap) * gap, 4 * gap)
    return [Body("live", (0, radius), (gap, 6 * gap), radius), ring, _plane(9 * gap), *_sheet(s, (0, 2.5 * gap), gap)]


def _rod_and_stub(s: Shape, gap: float, radius: float, stub: float, offset: float) -> list[Body]:
    """The rod faces a plane, on which a sharp, earthed ring stands about as near to it."""
    ring = Body("ground", (offset * gap, offset * gap + 1), (-1, stub * gap), 0.5)
    return [Body("live", (0, radius), (gap, 6 * gap), radius), _plane(6 * gap), ring]


def _two_balls(s: Shape, gap: float, radius: float) -> list[Body]:
    radius *= gap
    return [ball("live", radius, gap + radius), ball("ground", radius, -radius), *_sheet(s, (0, 3 * radius), gap)]


def _post(s: Shape, height: float, radius: float, overhang: float, cap: float, insert: float) -> list[Body]:
    top, rim = height + s.gap, cap * radius
    sheds = [
        Body(s.material, (radius - 1, radius + overhang), (y - 2, y + 2), 1.5) for y in height * np.array([0.3, 0.7])
    ]
    return [
        Body("live", (0, rim), (top, top + 10), 4),
        Body("ground", (0, rim), (-10, 0), 4),
        Body("ground", (0, radius / 3), (-5, insert * height + 2 * radius / 3), radius / 3),
        Body(s.material, (0, radius), (0, height)),
        *sheds,
    ]


def _bushing(s: Shape, length: float, radius: float, wall: float, flange: float) -> list[Body]:
    bore = radius + s.gap
    return [
        Body("live", (0, radius), (-1.4 * length, 1.4 * length), radius),
        Body("ground", (bore + wall, bore + wall + flange), (-8, 8), 1),
        Body(s.material, (bore, bore + wall), (-length, length)),
    ]


def _cast_balls(s: Shape, web: float, radius: float, void: float) -> list[Body]:
    """Two balls in a block of resin, with a flat void between them."""
    half, reach = (web + s.gap) / 2, web + 3 * radius
    return [
        ball("live", radius, half + radius),
        ball("ground", radius, -half - radius),
        Body(s.material, (0, reach), (-reach, reach), 3),
        Body("air", (0, radius / 3), (-(void * web + s.gap) / 2, (void * web + s.gap) / 2)),
    ]


def _coated_balls(s: Shape, gap: float, radius: float, coat: float) -> list[Body]:
    centre = gap / 2 + coat + radius
    metal = [ball("live", radius, centre), ball("ground", radius, -centre)]
    return (
        metal
        + [ball(s.material, radius + coat, height) for height in (centre, -centre)]
        + _sheet(s, (0, 2 * radius), 0)
    )


class Family(NamedTuple):
    draw: Callable[..., list[Body]]
    ranges: dict[str, tuple[float, float]]
    opens_a_gap: bool = False
    takes_a_sheet: bool = False


FAMILIES = {
    "rod and plane": Family(_rod_and_plane, {"gap": (20, 400), "radius": (0.5, 12)}, takes_a_sheet=True),
    "point and ring": Family(
        _point_and_ring, {"gap": (40, 200), "radius": (0.5, 4), "ring_gap": (0.9, 1.05)}, False, True
    ),
    "rod and stub": Family(
        _rod_and_stub, {"gap": (60, 300), "radius": (1, 4), "stub": (0.12, 0.15), "offset": (0.4, 0.53)}
    ),
    "two balls": Family(_two_balls, {"gap": (10, 100), "radius": (0.4, 4)}, takes_a_sheet=True),
    "post": Family(
        _post,
        {"height": (60, 400), "radius": (12, 40), "overhang": (3, 25), "cap": (1.0, 1.8), "insert": (0.02, 0.5)},
        opens_a_gap=True,
    ),
    "bushing": Family(_bushing, {"length": (60, 300), "radius": (6, 20), "wall": (4, 25), "flange": (20, 60)}, True),
    "cast balls": Family(_cast_balls, {"web": (4, 20), "radius": (8, 20), "void": (0.03, 0.2)}, opens_a_gap=True),
    "coated balls": Family(_coated_balls, {"gap": (0.5, 20), "radius": (10, 40), "coat": (0.5, 4)}, takes_a_sheet=True),
}


def random_shape(family: str, rng: np.random.Generator) -> Shape:
    sizes = {name: float(np.exp(rng.uniform(*np.log(ends)))) for name, ends in FAMILIES[family].ranges.items()}
    return Shape(family, sizes, str(rng.choice([*POLYMERS, *CERAMICS])))


def drawn(bodies: Sequence[Body], path: Path, solid: bool = False) -> dict[str, Any]:
    """Write the bodies to a BREP file, and return its [geometry] table.

    Solids come with a small cube of air beside them, which keeps them from being solved in their section.
    """
    occ = gmsh.model.occ
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    try:
        for body in bodies:
            face = _face(body)
            if solid:
                occ.revolve([face], 0, 0, 0, 0, 1, 0, 2 * np.pi)
        if solid:
            reach = max(body.radii[1] for body in bodies)
            occ.addBox(reach, max(body.heights[1] for body in bodies), reach / 3, *[reach / 8] * 3)
            occ.remove(occ.getEntities(2))
        occ.synchronize()
        gmsh.write(str(path))
    finally:
        gmsh.finalize()
    roles = [body.role for body in bodies] + ["air"] * solid
    parts = {f"{'solid' if solid else 'face'} {number}": role for number, role in enumerate(roles, 1)}
    return {"file": str(path), "unit": "mm", "parts": parts} | ({} if solid else {"axis": "y"})


def _face(body: Body) -> tuple[int, int]:
    """Return the section of a body. Its corners on the axis stay square."""
    occ, (inner, outer), (low, high) = gmsh.model.occ, body.radii, body.heights
    corners = np.array([(inner, low), (outer, low), (outer, high), (inner, high)], float)
    outline: list[tuple[tuple[float, ...], tuple[float, ...] | None]] = []
    for before, corner, after in zip(np.roll(corners, 1, axis=0), corners, np.roll(corners, -1, axis=0), strict=True):
        radius = body.rounding if corner[0] else 0.0
        back, ahead = (radius * np.sign(each - corner) for each in (before, after))
        for point, centre in ((corner + back, None), (corner + ahead, corner + back + ahead)):
            if not outline or not np.allclose(point, outline[-1][0]):
                outline.append((tuple(point), None if centre is None else tuple(centre)))
    closed = np.allclose(outline[0][0], outline[-1][0])
    tags = [occ.addPoint(*point, 0) for point, _ in outline[: -1 if closed else None]]
    curves = []
    for number, (_, centre) in enumerate(outline[1:] + ([] if closed else outline[:1])):
        ends = tags[number], tags[(number + 1) % len(tags)]
        if centre is None:
            curves.append(occ.addLine(*ends))
        else:
            curves.append(occ.addCircleArc(ends[0], middle := occ.addPoint(*centre, 0), ends[1]))
            occ.remove([(0, middle)])
    return 2, occ.addPlaneSurface([occ.addCurveLoop(curves)])
