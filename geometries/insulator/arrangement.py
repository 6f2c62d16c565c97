"""A body of revolution about the z axis, between two fittings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from geometries.arrangement import Arrangement
from geometries.arrays import Floats, dot, lengths, unit_vectors
from geometries.errors import GeometryError
from geometries.insulator.outlines import Contour, Fitting, polygon, segment_distances
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.scene import (
    Corner,
    Face,
    Part,
    Refinement,
    Revolved,
    Scene,
    SizeFactors,
    SizePoint,
    domain_outline,
)
from geometries.specimen import Role, Specimen
from geometries.symmetry import Axial

# How much the cell size grows per mm of distance, and the radius of the air domain over that of the insulator.
GROWTH, FAR = 0.42, 12.0
# The cell size at a sharp edge [mm], and on an arc of metal and of the body, as a share of the arc's radius.
EDGE_SIZE, METAL_ARC, BODY_ARC = 0.015, 0.09, 0.3
# The least distance [mm] from metal to the other metal, and to the body's surface where it does not touch it.
CLEARANCE = 0.05
ROLES = {
    "air": Role.GAS,
    "insulator": Role.SOLID,
    "live": Role.LIVE,
    "ground": Role.GROUND,
    "film": Role.WETTABLE,
    "axis": Role.CLOSED,
}


@dataclass(frozen=True, kw_only=True)
class Insulator(Arrangement):
    cubic_sizes = SizeFactors(size=1.4, growth=2.2, largest=1.5)

    surface: Contour
    """The body's outline from the ground end at x = 0 to the live end, with x along the axis."""
    live: Fitting
    ground: Fitting
    base: float = 0.0
    """The z of the ground end."""
    upright: bool = True
    """Whether the live end is the upper one."""

    @property
    def height(self) -> float:
        return self.surface[-1].x

    @property
    def shape(self) -> str:
        return "insulator"

    @property
    def description(self) -> str:
        widest = 2 * max(corner.r for corner in self.surface)
        return f"An insulator {self.height:g} mm between its fittings and {widest:.4g} mm across"

    def surface_length(self, solid: str) -> float:
        return self.height

    def _metal(self, end: str) -> tuple[Contour, ...]:
        if end == "live":
            return self.live.outlines(self.height, inward=-1)
        return self.ground.outlines(0.0, inward=1)

    def _half_extent(self) -> float:
        corners = [c for outline in (self.surface, *self._metal("live"), *self._metal("ground")) for c in outline]
        return max(max(abs(c.x - self.height / 2), c.r) for c in corners)

    def check(self) -> None:
        surface = polygon(self.surface)
        closed = np.vstack([(0.0, 0.0), surface, (self.height, 0.0)])
        if crossing := _crossing(closed):
            z = self.base + crossing[0] * (1 if self.upright else -1)
            raise GeometryError(
                f"insulator.profile_mm crosses or touches itself near [{crossing[1]:.4g}, {z:.4g}]. "
                "List the points in order along the surface, from the ground end to the live end."
            )
        room = self.height - self.live.insert_depth - self.ground.insert_depth
        if room < CLEARANCE:
            raise GeometryError(
                f"insulator.live.insert_depth_mm and insulator.ground.insert_depth_mm make the conductors touch. "
                f"Together they must stay below the height, {self.height:g} mm."
            )
        self.live.check("insulator.live", np.column_stack([self.height - surface[:, 0], surface[:, 1]]), CLEARANCE)
        self.ground.check("insulator.ground", surface, CLEARANCE)
        for end, own, other in (("live", self.live, self.ground), ("ground", self.ground, self.live)):
            if own.ring_diameter and own.ring_clearance(other, self.height) < CLEARANCE:
                raise GeometryError(
                    f"insulator.{end}: the grading ring reaches the other end's metal, so the conductors touch. "
                    "Lower ring_depth_mm, or widen the ring."
                )
        self.check_room(self._half_extent())

    def scenes(self) -> Iterator[Scene]:
        """Return the scenes to try, with their origin at the middle of the body."""
        size = self.enclosure or FAR * math.sqrt(2) * self._half_extent()
        origin = (-self.height / 2, 0.0, 0.0)
        body = (Corner(0.0, 0.0), *self.surface, Corner(self.height, 0.0))
        parts = [
            Part("air", (Revolved(domain_outline(self.enclosure, size)),)),
            Part("insulator", (Revolved(body, origin),)),
            *(Part(end, tuple(Revolved(o, origin) for o in self._metal(end)), True) for end in ("live", "ground")),
        ]
        widest = max(corner.r for corner in self.surface)
        scene = Scene(
            tuple(parts),
            (Face("axis", (-size, 0.0, 0.0), (size, 0.0, 0.0)),),
            (Refinement(origin, (self.height / 2, widest, 0.0), max(self.height / 25, widest / 40)),),
            GROWTH,
            size / 5,
            axisymmetric=True,
            surface="film",
            size_points=tuple(SizePoint((x + origin[0], r, 0.0), cell) for x, r, cell in self._size_points()),
        )
        return (scene.scaled(self.coarseness * finer) for finer in (1.0, 0.8, 0.5))

    def _size_points(self) -> Iterator[tuple[float, float, float]]:
        """Yield (x, r, cell size) for the places that need small cells."""
        edge = min(EDGE_SIZE, self.height / 100)
        metal = [(outline, METAL_ARC) for outline in (*self._metal("live"), *self._metal("ground"))]
        for outline, share in [(self.surface, BODY_ARC), *metal]:
            for start, end in pairwise(outline):
                if end.centre:
                    cell = share * math.dist(end.centre, (end.x, end.r))
                    yield from ((x, r, cell) for x, r in polygon((Corner(start.x, start.r), end), share).tolist())
        for fitting, junction in ((self.live, self.surface[-1]), (self.ground, self.surface[0])):
            # This is the triple junction. If the fitting is narrower than the body, it lies where the rim leaves the
            # body.
            yield junction.x, min((fitting.diameter - fitting.thickness) / 2, junction.r), edge
        points = polygon(self.surface)
        headings = unit_vectors(np.diff(points, axis=0))
        turns = np.arccos(dot(headings[1:], headings[:-1]).clip(-1, 1))
        steps = lengths(np.diff(points, axis=0))
        # The more a corner turns, the stronger its singularity is. The path passes it at a distance of `path_height`.
        sizes = min(1.8 * edge, 0.5 * self.path_height) * (np.pi / 2 / turns.clip(min=1e-3)) ** 2
        sizes = np.minimum(sizes, 2 * np.minimum(steps[1:], steps[:-1]))
        drawn = {(corner.x, corner.r) for corner in self.surface}
        for (x, r), cell in zip(points[1:-1].tolist(), sizes.tolist(), strict=True):
            if (x, r) in drawn:
                yield x, r, cell
        yield from ((corner.x, corner.r, 2 * edge) for corner in (self.surface[0], self.surface[-1]))

    def specimen(self, mesh: TaggedMesh) -> Specimen:
        up = 1.0 if self.upright else -1.0
        symmetry = Axial((0.0, 0.0, self.base + up * self.height / 2), axis=(0.0, 0.0, up), radial=(1.0, 0.0, 0.0))
        return Specimen(mesh, ROLES | self.outer_role, symmetry, path_height=self.path_height, centre=np.zeros(2))


def _crossing(points: Floats) -> tuple[float, float] | None:
    """Return a place where a polyline crosses or touches itself or doubles back, if there is one."""
    starts, steps = points[:-1], np.diff(points, axis=0)

    def side(of: Floats) -> Floats:
        offsets = of - starts[:, None]
        return np.asarray(steps[:, None, 0] * offsets[..., 1] - steps[:, None, 1] * offsets[..., 0])

    straddles = side(points[:-1]) * side(points[1:]) < 0
    if len(crossed := np.flatnonzero((straddles & straddles.T).any(axis=1))):
        x, r = starts[crossed[0]] + steps[crossed[0]] / 2
        return x, r
    near = segment_distances(points, points) < 1e-4
    own = np.arange(len(steps))
    near[own, own] = near[own, own + 1] = False
    return tuple(points[near.any(axis=0)][0]) if near.any() else None
