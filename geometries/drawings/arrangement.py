"""The arrangement of a 2D drawing: a body of revolution or a planar section, surrounded by air."""

import graphlib
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NoReturn

import numpy as np
import shapely
from shapely import Geometry, affinity

from geometries.arrays import Floats
from geometries.drawings.areas import SLIVER, inventory_of, polygon_of, triangulated, uncovered, without_slivers
from geometries.errors import GeometryError
from geometries.files.drawing import Drawing
from geometries.files.inventory import CONDUCTOR_ROLES, FilePart, Inventory, listed
from geometries.imported.cad import BODIES, ImportedCad
from geometries.meshing.scene import SECTION_CELLS_PER_TURN, Part
from geometries.symmetry import Axial, Flat, Planar

# A centre line may be tilted, and a half may differ from its mirror image, by this share of the drawing's size.
SLACK = 1e-3
# A drawing is exact, so only gaps as small as rounding errors are welded shut [mm].
WELD = 0.002
# A part must be at least this many times as thick as the weld distance.
THINNEST = 5
# A drawing whose curves add up to many full circles starts with fewer cells on each. 20 cells cost about 0.3 %.
CROWDED_TURNS, CELLS_PER_TURN = (6, 20), (SECTION_CELLS_PER_TURN, 20)


@lru_cache(maxsize=8)
def _polygons(drawing: Drawing) -> list[Geometry]:
    return [polygon_of(piece.outline) for piece in drawing.pieces]


@dataclass(frozen=True, kw_only=True)
class DrawnSection(ImportedCad):
    """A section that is drawn in a case file or read from DXF."""

    drawing: Drawing
    axis_at: float | None = None
    """The position of the axis across its own direction, in the drawing's unit."""

    @cached_property
    def inventory(self) -> Inventory:
        return inventory_of(self.file.name, self.drawing, _polygons(self.drawing))

    @cached_property
    def _extent(self) -> Floats:
        """The bounding box of the parts that have a role, as [[x_min, y_min], [x_max, y_max]]."""
        shapes = [_polygons(self.drawing)[number] for number, _ in self.with_role(*BODIES)]
        return np.reshape(shapely.total_bounds(shapes), (2, 2))

    @cached_property
    def placement(self) -> Flat:
        if self.axis == "z":
            raise GeometryError(f'geometry.axis = "z" does not lie in the plane of {self.file.name}. Use "x" or "y".')
        x, y = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
        if not self.axis:
            self.inventory.check_depth(self.depth)
            return Planar((0.0, 0.0, 0.0), x, y)
        along, outward = (x, np.array(y)) if self.axis == "x" else (y, np.array(x))
        low, high = self._extent[:, int(self.axis == "x")] - self._axis_at
        side = -1.0 if low + high < -SLACK * (high - low) else 1.0
        return Axial(
            tuple((self.scale * self._axis_at * outward).tolist()), along, tuple((side * outward + 0).tolist())
        )

    @cached_property
    def _axis_at(self) -> float:
        """The position of the axis: as given, or else that of the nearest long centre line of a DXF file, or 0."""
        if self.axis_at is not None or self.file.kind != "dxf":
            return self.axis_at or 0.0
        across = int(self.axis == "x")
        lines = np.reshape(self.drawing.centre_lines, (-1, 2, 2))
        spans = np.ptp(lines, axis=1)
        lengths = np.where(spans[:, across] < SLACK * spans[:, 1 - across], spans[:, 1 - across], 0.0)
        low, high = self._extent[:, across]
        places = lines[..., across].mean(axis=1)
        if len(long := np.flatnonzero(lengths > np.ptp(self._extent[:, 1 - across]) / 2)):
            distances = np.maximum(low - places, places - high).clip(min=SLACK * self.size)
            return float(places[min(long, key=lambda each: (distances[each], -lengths[each]))])
        if max(low, -high) > (high - low) / 2:
            raise GeometryError(
                f"{self.file.name} has no centre line along {self.axis}, and lies far from {'xy'[across]} = 0, between "
                f"{low:.6g} and {high:.6g}. Say where its axis lies, as in geometry.axis_at = {low:.6g}."
            )
        return 0.0

    @cached_property
    def _halves(self) -> tuple[Geometry, Geometry]:
        """Two half-planes as large rectangles: the side of the axis that is solved, and the opposite side."""
        assert isinstance(self.placement, Axial)
        reach = 2 * np.abs(self.scale * self._extent - self.placement.origin[:2]).max()
        corners = reach * np.array([(-1, 0), (1, 0), (1, 1), (-1, 1)])
        own, other = (self.placement.placed(corners * (1, side))[:, :2] / self.scale for side in (1, -1))
        return shapely.Polygon(own), shapely.Polygon(other)

    @cached_property
    def shown(self) -> dict[int, Geometry]:
        """The visible shape of each piece that has a role, by piece number from the bottom up. A shape may be empty."""
        numbers = self._stacked()
        shapes = uncovered([_polygons(self.drawing)[number] for number in numbers])
        if self.axis:
            halves = (each.intersection(self._halves[0]) for each in shapes)
            shapes = [without_slivers(half) if whole.area else half for whole, half in zip(shapes, halves, strict=True)]
        return dict(zip(numbers, shapes, strict=True))

    def _stacked(self) -> list[int]:
        """Return the numbers of the pieces from the bottom to the top.

        A DXF file has no order. There a piece lies on top of any piece that contains it, and otherwise metal is on top.
        """
        numbers = [number for number, _ in self.with_role(*BODIES)]
        if self.file.kind != "dxf":
            return numbers
        shapes = _polygons(self.drawing)
        metal = dict(self.with_role(*CONDUCTOR_ROLES))
        below: dict[int, list[int]] = {number: [] for number in numbers}
        for a, b in combinations(numbers, 2):
            if (shared := shapely.intersection(shapes[a], shapes[b]).area) > SLIVER * shapes[b].area:
                is_inside = shared > (1 - SLACK) * shapes[b].area
                lower, upper = (b, a) if a in metal and b not in metal and not is_inside else (a, b)
                below[upper].append(lower)
        try:
            return list(graphlib.TopologicalSorter(below).static_order())
        except graphlib.CycleError as error:
            first, *others = (self.inventory.parts[number].label for number in error.args[1][1:])
            self._refuse_piece(first, f"overlaps {listed(others)} in no clear order. Trim them to each other.")

    @property
    def section(self) -> str:
        is_shifted = self.axis and self._axis_at
        return super().section + (f" at {'y' if self.axis == 'x' else 'x'} = {self._axis_at:g}" if is_shifted else "")

    @property
    def warnings(self) -> list[str]:
        if self.file.kind != "dxf":
            return []
        found = [*self.drawing.warnings]
        if self.unit is None and self.file.stated_unit in ("m", "in"):
            found.append(
                f'Its header gives the unit "{self.file.stated_unit}", which may be only a default, and makes it '
                f"{self.scale * self.size:.4g} mm across. Give geometry.unit to confirm or correct that."
            )
        inner = self.placement.folded(self.scale * np.vstack([part.points for part in self.bodies]))[:, 1].min()
        if self.axis and self.axis_at is None and inner > SLACK * self.scale * self.size:
            found.append(
                f"No part reaches the axis, so all are rings with a bore of {2 * inner:.4g} mm or more. Give "
                "geometry.axis_at to confirm or correct where the axis lies."
            )
        return [f"{self.file.name}: {each}" for each in found]

    @property
    def weld(self) -> float:
        return min(WELD, super().weld)

    def shown_parts(self) -> dict[int, FilePart]:
        return {
            n: triangulated(self.inventory.parts[n], shape) for n, shape in self.shown.items() if not shape.is_empty
        }

    @property
    def size(self) -> float:
        """The largest extent of the parts that have a role, so an ignored title block does not count."""
        return float(np.ptp(self._extent, axis=0).max())

    def check(self) -> None:
        roles = dict(self.parts)
        for piece, part in zip(self.drawing.pieces, self.inventory.parts, strict=True):
            role = roles.get(part.label) or roles.get(piece.name, "ignore")
            if not piece.outline.is_area and role != "ignore" and (piece.is_unclosed or role in ("solid", "air")):
                start, end = (_point_text(each) for each in part.points[[0, -1]])
                self._refuse_piece(
                    piece.name,
                    f"is an open outline, with loose ends at {start} and {end}. Close it. A foil must be a conductor, "
                    "and turn by less than 175° on one layer.",
                )
        if ends := [key for key, role in self.parts if role == "insulating"]:
            self._refuse_piece(ends[0], 'cannot end a drawing. Use surroundings.kind = "insulating".')
        super().check()

    def check_shapes(self) -> None:
        shapes, named = _polygons(self.drawing), self.with_role(*BODIES)
        for number, _ in named:
            label, shape = self.inventory.parts[number].label, shapes[number]
            if not shape.is_valid:
                place = re.findall(r"-?\d[\d.e+-]*", shapely.is_valid_reason(shape))
                self._refuse_piece(
                    label, f"crosses itself near {_point_text(np.array(place, float))}. Check its corners."
                )
        for key in dict.fromkeys(key for _, key in named):
            own = [number for number, each in named if each == key]
            whole = shapely.union_all([shapes[number] for number in own])
            if self.axis:
                self._check_side(key, whole)
            if all(self.shown[number].is_empty for number in own):
                later = [each for n, each in named if each != key and self.shown[n].intersection(whole).area]
                cure = "Later parts lie on top of earlier ones, so list the larger first."
                self._refuse_piece(key, f"is wholly covered by {listed(list(dict.fromkeys(later)))}. {cure}")
            thickness = 2 * self.scale * whole.area / whole.length
            if 0 < thickness < THINNEST * self.weld:
                least = THINNEST * self.weld
                self._refuse_piece(key, f"is about {thickness:.2g} mm thick, and so below the limit of {least:.2g} mm.")

    def _check_side(self, key: str, shape: Geometry) -> None:
        """Refuse a part that reaches over the axis, unless the excess only mirrors the side that is solved."""
        across, slack = int(self.axis == "x"), SLACK * self.size
        beyond = shape.intersection(self._halves[1])
        image = affinity.scale(beyond, *np.where(np.arange(2) == across, -1, 1), origin=(self._axis_at,) * 2)
        if not (image.is_empty or shape.buffer(slack).covers(image)):
            moved = " or say where the axis lies with geometry.axis_at," * (self.file.kind == "dxf")
            self._refuse_piece(
                key,
                f"lies beyond the axis at {'xy'[across]} = {self._axis_at:.6g}. Draw a body of revolution on one side "
                f"of its axis,{moved} or give geometry.depth_mm instead of geometry.axis for a planar section.",
            )
        if not shape.area and shape.difference(self._halves[1].buffer(SLIVER * slack)).is_empty:
            self._refuse_piece(key, "lies on the axis, where a foil has no surface. Draw a rod as a rectangle.")

    def _refuse_piece(self, label: str, fault: str) -> NoReturn:
        place = f"{self.file.name}: the part {label!r}" if self.file.kind == "dxf" else f"geometry.parts: {label!r}"
        raise GeometryError(f"{place} {fault}")

    @property
    def section_cells_per_turn(self) -> float:
        outlines = (self.drawing.pieces[number].outline for number, _ in self.with_role(*BODIES))
        return float(np.interp(sum(each.turns for each in outlines), CROWDED_TURNS, CELLS_PER_TURN))

    @cached_property
    def gaps(self) -> list[tuple[str, str, tuple[float, ...]]]:
        """The shortest line between conductors of different potentials: both keys, and its length and ends [mm]."""
        metal: dict[str, list[Geometry]] = {}
        for number, key in self.with_role(*CONDUCTOR_ROLES):
            metal.setdefault(key, []).append(self.shown[number])
        whole = {key: shapely.union_all(shapes) for key, shapes in metal.items()}
        found = []
        shapely.prepare(list(whole.values()))
        for a, b in combinations(whole, 2):
            if self.potential_of(a) != self.potential_of(b):
                line = shapely.shortest_line(whole[a], whole[b])
                ends = np.pad(shapely.get_coordinates(line), ((0, 0), (0, 1)))
                found.append((a, b, tuple((self.scale * np.append(line.length, ends)).tolist())))
        return found

    def scene_parts(self) -> list[Part]:
        def in_the_mesh(points: Floats) -> Floats:
            placed = np.pad(self.scale * points, ((0, 0), (0, 1))) - self.placement.origin
            return np.asarray(placed @ self.placement.frame.T)

        roles, pieces = dict(self.parts), self.drawing.pieces
        return [
            Part(key, (outline,), roles[key] in CONDUCTOR_ROLES)
            for number, shape in self.shown.items()
            if not shape.is_empty and (key := self.keys[number])
            for outline in pieces[number].outline.mapped(in_the_mesh).entities()
        ]


def _point_text(point: Floats) -> str:
    return f"[{point[0] + 0:.6g}, {point[1] + 0:.6g}]"
