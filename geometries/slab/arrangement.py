"""Two electrodes on a slab whose top is z = 0, with the gap along x."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

import numpy as np

from geometries.arrangement import Arrangement, lead_nodes
from geometries.arrays import Floats, Point
from geometries.cap import Cap
from geometries.errors import GeometryError
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.scene import (
    Ball,
    Box,
    Face,
    Part,
    Prism,
    Refinement,
    Scene,
    SizeFactors,
    Solid,
    around,
    for_shape,
)
from geometries.shapes import Shape, Sphere
from geometries.slab.droplets import DropletLayout
from geometries.slab.electrodes import Electrode, placed
from geometries.slab.ribs import Rib, detours, offset_path, top_outline
from geometries.specimen import Droplets, Role, Specimen
from geometries.symmetry import Mirror, Symmetry

GROWTH = 0.42
# The far sphere's radius over the model's. The error of the Robin condition falls with the cube of this ratio.
FAR = 6.0
# Each try has a factor on the cell sizes, since the triangles of surfaces that nearly touch can cross. It also has a
# factor on the droplets' radius, to avoid a chance tangency, and says whether their poles are turned sideways, since
# OpenCASCADE cannot cut a surface that passes through a pole.
TRIES = ((1.0, 1.0, False), (0.9, 1.0, True), (0.8, 1.002, False), (0.65, 1.006, True))
# The least distance [mm] between ribs and dry bands, and between ribs and electrodes.
CLEARANCE = 0.05
# OpenCASCADE takes about half a minute to join so many pairs of droplets.
MAX_OVERLAPS = 2000
ROLES = {
    "air": Role.GAS,
    "slab": Role.SOLID,
    "water": Role.WATER,
    "live": Role.LIVE,
    "ground": Role.GROUND,
    "back plane": Role.GROUND,
    "film": Role.WETTABLE,
    "dry band": Role.DRY_BAND,
    "symmetry": Role.CLOSED,
}


@dataclass(frozen=True, kw_only=True)
class Slab(Arrangement):
    cubic_sizes = SizeFactors(size=2.0, shape=1.1, growth=2.5, largest=1.5)

    gap: float
    live: Shape
    ground: Shape
    contact_depth: float
    size: Point
    """The length, width and thickness [mm]."""
    ribs: tuple[Rib, ...] = ()
    """The ribs and grooves, ordered by x."""
    back_plane: bool = False
    droplets: DropletLayout = field(default_factory=DropletLayout)
    dry_bands: tuple[tuple[float, float], ...] = ()
    """The start and the end of each band along x [mm], in order."""

    @property
    def electrodes(self) -> tuple[Electrode, Electrode]:
        return placed(self.live, self.ground, self.gap, self.contact_depth)

    @property
    def shape(self) -> str:
        traits = {
            "ribs": bool(self.ribs),
            "a back plane": self.back_plane,
            "a sphere": isinstance(self.live, Sphere) or isinstance(self.ground, Sphere),
        }
        return " with ".join(["slab", *(trait for trait, present in traits.items() if present)])

    @property
    def description(self) -> str:
        counts = {
            "rib": sum(rib.height_mm > 0 for rib in self.ribs),
            "groove": sum(rib.height_mm < 0 for rib in self.ribs),
            "back plane": int(self.back_plane),
            "droplet": len(self.droplets.positions),
            "dry band": len(self.dry_bands),
        }
        extras = [f"{count} {name}" if count == 1 else f"{count} {name}s" for name, count in counts.items() if count]
        words = f"{self.live.shape.capitalize()} to {self.ground.shape}, {self.gap:g} mm apart on a slab"
        return f"{words}, with {' and '.join(extras)}" if extras else words

    def surface_length(self, solid: str) -> float:
        return self.size[0]

    @property
    def droplet_height(self) -> float | None:
        return self.droplets.mean_height if self.droplets.positions else None

    @property
    def usual_seconds(self) -> float:
        return (0.8 + len(self.droplets.positions) / 25) * (3 if self.order == 2 else 1) / self.coarseness**2

    def check(self) -> None:
        self._check_contact()
        self._check_ribs()
        self._check_droplets()
        self._check_dry_bands()
        self.check_room(max(self._half_extent()))

    def _check_contact(self) -> None:
        length, _, thickness = self.size
        most = 0.8 * min(thickness, *(electrode.extent[2] + electrode.depth for electrode in self.electrodes))
        if self.contact_depth > most:
            raise GeometryError(
                f"electrodes.contact_depth_mm = {self.contact_depth:g} buries an electrode or cuts through the slab. "
                f"Use at most {most:g}."
            )
        needed = self.gap + 2 * max(electrode.contact for electrode in self.electrodes)
        if needed > length:
            raise GeometryError(
                f"electrodes.gap_mm = {self.gap:g} puts an electrode off the slab, which both must touch. "
                f"Shorten the gap, or make slab.length_mm at least {math.ceil(needed)}."
            )

    def _check_ribs(self) -> None:
        previous, half_length = -self.size[0] / 2, self.size[0] / 2
        taken = [(min(ends), max(ends)) for ends in ((e.x(0), e.x(e.extent[0])) for e in self.electrodes)]
        for rib in self.ribs:
            start, end = rib.span
            place = f"slab.ribs: the one from x = {start:g} to {end:g} mm"
            if start < previous + CLEARANCE or end > half_length - CLEARANCE:
                raise GeometryError(f"{place} leaves the slab or meets another. Move it, or merge the two.")
            if _overlaps(rib.span, taken, CLEARANCE):
                raise GeometryError(
                    f"{place} meets an electrode. Keep it within ±{self.gap / 2 - CLEARANCE:g} mm, or widen the gap."
                )
            if rib.height_mm < -0.95 * self.size[2]:
                raise GeometryError(f"{place} cuts through the slab. Keep height_mm above {-0.95 * self.size[2]:g}.")
            previous = end

    def _check_droplets(self) -> None:
        half_length, half_width, drops = self.size[0] / 2, self.size[1] / 2, self.droplets
        if len(drops.positions) ** 2 > MAX_OVERLAPS and (overlaps := drops.thinned().overlaps) > MAX_OVERLAPS:
            raise GeometryError(
                f"droplets: {overlaps:,} pairs of them overlap, past the limit of {MAX_OVERLAPS:,}. Use fewer or "
                "smaller ones, or describe a flooded surface by pollution.conductance_s."
            )
        for x, y in drops.positions:
            place = f"droplets: the droplet of radius {drops.radius:.3g} mm at [{x:g}, {y:g}]"
            if abs(x) + 1.05 * drops.radius > half_length or abs(y) + 1.05 * drops.radius > half_width:
                raise GeometryError(
                    f"{place} is not wholly on the slab, which spans ±{half_length:g} by ±{half_width:g} mm. "
                    "Change droplets.positions_mm or droplets.radius_mm, or enlarge the slab."
                )
            if _overlaps((x, x), [rib.span for rib in self.ribs], 1.05 * drops.reach):
                raise GeometryError(
                    f"{place} meets one of slab.ribs, and droplets lie only on the level between them. "
                    'Give droplets.positions_mm, or use layout = "random".'
                )

    def _check_dry_bands(self) -> None:
        previous, half_length = -math.inf, self.size[0] / 2
        for start, end in self.dry_bands:
            place = f"pollution.dry_bands: the band from x = {start:g} to {end:g} mm"
            if start < -half_length or end > half_length or start < previous + CLEARANCE:
                raise GeometryError(f"{place} leaves the slab or meets another. Move it, or merge the two.")
            if _overlaps((start, end), [rib.span for rib in self.ribs], CLEARANCE):
                raise GeometryError(f"{place} meets one of slab.ribs. Move it to the level between them.")
            previous = end

    def _half_extent(self) -> Point:
        """Return how far [mm] the slab and everything on it reach from the origin along each axis."""
        reaches = [(self.gap / 2 + e.extent[0], *e.extent[1:]) for e in self.electrodes]
        path = self.path_height + max((0.0, *(rib.height_mm for rib in self.ribs)))
        height = max(self.size[2], path, self.droplets.height if self.droplets.positions else 0.0)
        x, y, z = map(max, zip((self.size[0] / 2, self.size[1] / 2, height), *reaches, strict=True))
        return x, y, z

    def scenes(self) -> Iterator[Scene]:
        """Yield half models and then whole ones, since OpenCASCADE cannot cut some models in half."""
        halves = (True, False) if self.use_symmetry and self.droplets.symmetric else (False,)
        for half, (finer, swelling, sideways) in product(halves, TRIES):
            droplets = replace(self.droplets.thinned(), radius=self.droplets.radius * swelling, sideways=sideways)
            yield replace(self, droplets=droplets)._scene(half).scaled(self.coarseness * finer)

    def _scene(self, half: bool) -> Scene:
        x, y, thickness = self.size[0] / 2, self.size[1] / 2, self.size[2]
        size = self.enclosure or FAR * math.hypot(*self._half_extent())
        top = top_outline(self.ribs, x)
        domain: Solid
        if self.enclosure:
            domain = Box((-size, 0.0 if half else -size, -size), (size, size, size))
        else:
            domain = Ball((0.0, 0.0, 0.0), size, half=half)
        body: Solid = Box((-x, -y, -thickness), (x, y, 0))
        if self.ribs:
            body = Prism((*top, (x, -thickness), (-x, -thickness)), y)
        parts = [Part("air", (domain,)), Part("slab", (body,))]
        if drops := tuple(d for d in self.droplets.solids() if not half or d.centre[1] > -d.radius):
            parts.append(Part("water", drops))
        for name, electrode in zip(("live", "ground"), self.electrodes, strict=True):
            parts.append(Part(name, (electrode.solid(),), conductor=True))
        faces = [Face("dry band", (a, -y, 0.0), (b, y, 0.0), imprint=True) for a, b in self.dry_bands]
        faces += [Face("film", (a, -y, min(za, zb)), (b, y, max(za, zb))) for (a, za), (b, zb) in pairwise(top)]
        if self.back_plane:
            faces.append(Face("back plane", (-x, -y, -thickness), (x, y, -thickness)))
        if half:
            faces.append(Face("symmetry", (-2 * size, 0.0, -2 * size), (2 * size, 0.0, 2 * size)))
        # A film leaks down the slab's sides only where they lead to earth.
        sides = "film" if self.back_plane else ""
        return Scene(tuple(parts), tuple(faces), tuple(self._sizes()), GROWTH, size / 2.5, surface=sides)

    def _sizes(self) -> list[Refinement]:
        gap, height = self.gap, self.path_height
        x, y, thickness = self.size[0] / 2, self.size[1] / 2, self.size[2]
        sizes = [
            Refinement((-gap / 2, 0.0, height), (gap / 2, 0.0, height), gap / 40),
            Refinement((-x, -y, -thickness), (x, y, 0.0), max(x, y) / 5),
            # The field is singular along the slab's rim if a film ends there.
            *(Refinement((-x, side, 0.0), (x, side, 0.0), max(x, y) / 14) for side in (-y, y)),
            *(Refinement((side, -y, 0.0), (side, y, 0.0), max(x, y) / 10) for side in (-x, x)),
            *self.droplets.refinements(gap, height),
        ]
        for electrode in self.electrodes:
            sizes += electrode.refinements(height) + (electrode.cubic_refinements(height) if self.order == 3 else [])
        for start, end in self.dry_bands:
            # The field is singular at a film's edge.
            for edge in (start, end):
                size = min(max((end - start) / 5, y / 125), y / 40)
                sizes.append(Refinement((edge, -y, 0.0), (edge, y, 0.0), size))
                sizes += for_shape(Refinement((edge, 0.0, 0.0), (edge, 0.0, height), 0.15 * min(height, end - start)))
        for rib in self.ribs:
            (start, end), z = rib.span, rib.height_mm
            sizes += for_shape(Refinement((start, 0.0, min(z, 0.0)), (end, 0.0, max(z, 0.0)), max(gap, abs(z)) / 40))
            across = max(min(rib.width_mm, abs(z)), y / 25)
            for edge, level in ((start, 0.0), (start, z), (end, z), (end, 0.0)):
                sizes += for_shape(Refinement((edge, -y, level), (edge, y, level), across))
                sizes.append(around((edge, 0.0, level), 0.4 * height, reach=height))
        if self.back_plane:
            # The field is singular at the back plane's edge, and varies across the slab's thickness under the
            # electrode.
            z, size = -thickness, max(x, y) / 40
            sizes += [Refinement((-x, side, z), (x, side, z), size) for side in (-y, y)]
            sizes += [Refinement((side, -y, z), (side, y, z), size) for side in (-x, x)]
            sizes.append(Refinement((-gap / 2, 0.0, z), (-gap / 2, 0.0, 0.0), thickness / 4))
        return sizes

    def specimen(self, mesh: TaggedMesh) -> Specimen:
        track = offset_path(top_outline(self.ribs, self.size[0] / 2), self.path_height, -self.gap / 2, self.gap / 2)
        drops = self.droplets
        cap = Cap(drops.radius, drops.angle)
        bases = np.array([(x, y, 0.0) for x, y in drops.positions])
        return Specimen(
            mesh,
            ROLES | self.outer_role,
            Mirror((0.0, 0.0, 0.0), (0.0, 1.0, 0.0)) if "symmetry" in mesh.faces else Symmetry(),
            path=np.insert(track, 1, 0.0, axis=1),
            path_height=self.path_height,
            centre=np.zeros(3),
            leads=lead_nodes(mesh, self.live, self.ground),
            droplets=Droplets(self._dry_hops(), cap, bases, 0 * bases + (0, 0, 1)) if drops.positions else None,
        )

    def _dry_hops(self) -> Floats:
        """Return `Droplets.hops`. Earth is the nearest of the ground electrode, an earthed wall and the back plane."""
        drops, centres = self.droplets, np.array(self.droplets.positions)
        live, ground = ((e.x(0), 0.0, e.extent[2], e.extent[1]) for e in self.electrodes)
        places = np.array([live, *((x, y, drops.height, drops.reach) for x, y in drops.positions), ground])
        hops = drops.dry_hops(*self.electrodes) + (detours(self.ribs, places, self.size[1] / 2) if self.ribs else 0)
        to_earth = [hops[-1, 1:-1]]
        if self.surroundings == "earthed" and self.enclosure:
            to_earth.append(self.enclosure - np.abs(centres).max(axis=1) - drops.reach)
        if self.back_plane:
            to_rim = (np.array(self.size[:2]) / 2 - np.abs(centres)).min(axis=1)
            to_earth.append(to_rim - drops.reach + self.size[2])
        hops[-1, 1:-1] = hops[1:-1, -1] = np.min(to_earth, axis=0).clip(min=0)
        return hops


def _overlaps(span: tuple[float, float], others: list[tuple[float, float]], clearance: float) -> bool:
    return any(span[0] < end + clearance and span[1] > start - clearance for start, end in others)
