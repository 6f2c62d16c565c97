"""A STEP or BREP file as an arrangement: its solids, in the air of the case's surroundings."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NoReturn

import numpy as np

from geometries import imported
from geometries.arrays import Floats, lengths
from geometries.errors import GeometryError
from geometries.files.geometry_file import MM_PER_UNIT, GeometryFile
from geometries.files.inventory import CONDUCTOR_ROLES, REPAIR, Fault, FilePart, Inventory, touching
from geometries.imported.arrangement import Imported
from geometries.imported.reading import read_by_gmsh
from geometries.imported.revolution import common_axis
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.resident import MESHER
from geometries.meshing.scene import (
    MAX_RADIUS,
    SECTION_CELLS_PER_TURN,
    Ball,
    Box,
    CadQuery,
    CadSource,
    ClearanceQuery,
    Face,
    FileShape,
    MirrorQuery,
    Part,
    Refinement,
    Revolved,
    Scene,
    SizeFactors,
    Solid,
    around,
    domain_outline,
    plane_outline,
)
from geometries.specimen import Specimen
from geometries.symmetry import Axial, Flat, Mirror, Symmetry

# For each dimension: the far sphere's radius over the model's, and how fast cells grow.
FAR, GROWTH = {2: 12.0, 3: 7.0}, {2: 0.3, 3: 0.55}
# A planar section's field fades more slowly, and its far circle lets no flux through.
FAR_IN_A_PLANE = 40.0
# How much larger cubic cells are in 3D. A section keeps its small cells, which cost little and give better routes.
CUBIC_SIZES = SizeFactors(size=2.0, growth=1.55, largest=1.5)
# Solids that overlap or miss each other by less than this are joined: in mm, and as a share of the model.
WELD, WELD_SHARE = 0.02, 1e-3
# Each try has a factor on the cell sizes, a factor on the weld, and the least number of cells round a circle. That
# number rises because coarse facets cross each other where curved surfaces lie close together.
TRIES = ((1.0, 1.0, 0), (0.8, 0.3, 14), (0.7, 2.0, 28), (0.8, 0.0, 42), (1.0, 5.0, 20))
# In 3D, the first mesh has this many triangles on its curved faces, within a range of cells round a circle. Each
# triangle brings about four cells. Where the field is high, the curves get more later.
USUAL_TRIANGLES, CELLS_PER_TURN = 700, (6.0, 14.0)
# Above `MANY_TRIANGLES` a model gets fewer cells round a circle, down to the least. Above `MAX_TRIANGLES` it is
# refused.
MANY_TRIANGLES, MAX_TRIANGLES, LEAST_CELLS_PER_TURN = 3000, 70_000, 4.0
# Over this range of triangle counts, the growth of cells away from the curves rises by up to `CROWDED_GROWTH` times.
CROWDED_TRIANGLES, CROWDED_GROWTH = (500, 8000), 1.6
# A spline surface counts as axisymmetric if it deviates by less than this share of the conductors' clearance.
SPLINE_SHARE = 0.02
# Each conductor's clearance is measured to this many nearest conductors.
NEIGHBOURS = 3
# Two cut ends count as mirror images if they are off by less than this [mm].
CUT_END_SLACK = 5.0
BODIES = (*CONDUCTOR_ROLES, "solid", "air")


@lru_cache(maxsize=4)
def inventory_of(file: GeometryFile) -> Inventory:
    """Return the file's parts, in its own units, or in mm if it states a unit that a case cannot name."""
    return Inventory.of(file.name, read_by_gmsh(file, CadQuery(_source(file, 1.0))))


@lru_cache(maxsize=8)
def _answer(query: ClearanceQuery | MirrorQuery) -> list[Any]:
    return list(MESHER.ask(query))


def _source(file: GeometryFile, scale: float) -> CadSource:
    """Return the file with its scale for the import, in which OpenCASCADE already converts a stated unit to mm."""
    return CadSource(file, scale / MM_PER_UNIT.get(file.stated_unit or "", 1.0))


@dataclass(frozen=True, kw_only=True)
class ImportedCad(Imported):
    """Parts that Gmsh cuts against each other and meshes. Drawings and parts with droplets are its subclasses."""

    @property
    def inventory(self) -> Inventory:
        return inventory_of(self.file)

    @property
    def weld(self) -> float:
        """Solids that overlap or miss each other by less than this [mm] are joined."""
        return min(WELD, WELD_SHARE * self.scale * self.size)

    def with_role(self, *roles: str) -> list[tuple[int, str]]:
        """Return the inventory position and the case's name of each part that has one of these roles."""
        return [(number, key) for number, key in enumerate(self.keys) if key and dict(self.parts)[key] in roles]

    @cached_property
    def bodies(self) -> list[FilePart]:
        """The parts that have a role."""
        return [self.inventory.parts[number] for number, _ in self.with_role(*BODIES)]

    @property
    def _is_closed(self) -> bool:
        """Whether an insulating face bounds the model. Then no air is added round it, as for a mesh."""
        return "insulating" in dict(self.parts).values()

    @cached_property
    def shared_axis(self) -> Axial | None:
        """The axis of revolution that all solids share, if any. An enclosure is a cube, and so rules one out."""
        samples = [part.normals for part in self.bodies if part.normals is not None]
        if self.enclosure or self._is_closed or len(samples) < len(self.bodies):
            return None
        points, directions = np.vstack(samples).transpose(1, 0, 2)
        clearance = min((gap[0] for _, _, gap in self.gaps), default=math.inf)
        splines = np.repeat([part.has_splines for part in self.bodies], [len(each) for each in samples])
        slacks = np.where(splines, SPLINE_SHARE * clearance, 0.0)
        return common_axis(self.scale * points, directions, self.weld / 4, slacks)

    @cached_property
    def mirror(self) -> Mirror | None:
        """A plane that reflects each named part, and the cut ends, onto themselves."""
        if not self.use_symmetry or self._is_closed:
            return None
        groups = defaultdict(list)
        for number, key in self.with_role(*BODIES):
            groups[key].append(number)
        query = MirrorQuery(_source(self.file, self.scale), tuple(map(tuple, groups.values())), self.weld / 4)
        mirror: Mirror | None = _answer(query)[0]
        if mirror and not mirror.maps_onto_themselves(np.reshape(self.cut_ends, (-1, 3)), CUT_END_SLACK):
            return None
        # It must mirror the enclosure too, which is a cube about the parts' middle.
        return None if mirror and self.enclosure and max(mirror.normal) < 1 else mirror

    def _triangles(self, cells_per_turn: float) -> Floats:
        """Return about how many triangles the curved faces of each body need in 3D."""
        bending = np.array([part.bending for part in self.bodies]) / (2 if self.mirror else 1)
        return np.asarray(bending * (cells_per_turn / (2 * math.pi)) ** 2 / (math.sqrt(3) / 4))

    @property
    def _cells_per_turn(self) -> float:
        """The number of cells round a circle in 3D, at normal accuracy."""
        each = max(self._triangles(1.0).sum(), 1e-9)
        usual = np.clip(math.sqrt(USUAL_TRIANGLES / each), *CELLS_PER_TURN)
        return float(max(min(usual, math.sqrt(MANY_TRIANGLES / each)), LEAST_CELLS_PER_TURN))

    @property
    def section_cells_per_turn(self) -> float:
        return SECTION_CELLS_PER_TURN

    def symmetry_of(self, mesh: TaggedMesh) -> Symmetry:
        if mesh.dimension == 2:
            return self.placement or self.shared_axis or Symmetry()
        return (self.unused_name("symmetry") in mesh.faces and self.mirror) or Symmetry()

    def specimen(self, mesh: TaggedMesh) -> Specimen:
        specimen = super().specimen(mesh)
        if self._is_closed:
            imported.open_boundary.check_open_boundary(specimen, self.file.name)
        return specimen

    def bounds(self, placement: Flat | None) -> tuple[Floats, Floats]:
        """Return the centre of the parts in the mesh's coordinates, and their points relative to it."""
        points = self.scale * np.vstack([part.points for part in self.bodies])
        if placement:
            points = np.pad(placement.folded(points), ((0, 0), (0, 1)))
        middle = (points.min(axis=0) + points.max(axis=0)) / 2 * ((1, 0, 0) if isinstance(placement, Axial) else 1)
        return middle, points - middle

    @cached_property
    def gaps(self) -> list[tuple[str, str, tuple[float, ...]]]:
        """The neighbouring conductors at different potentials: two names, and (distance, two nearest points)."""
        metal = self.with_role(*CONDUCTOR_ROLES)
        points = [self.scale * self.inventory.parts[number].points for number, _ in metal]
        low, high = (np.array([end(each, axis=0) for each in points]) for end in (np.min, np.max))
        apart = lengths(np.maximum(low[:, None] - high, low - high[:, None]).clip(min=0))
        kinds = np.array([self.potential_of(key) for _, key in metal])
        apart[kinds[:, None] == kinds] = np.inf
        # The drawn triangles fall a little short of the true surfaces.
        reach = np.sort(apart, axis=1)[:, :NEIGHBOURS].T.clip(min=0.02 * lengths(high - low))
        near = np.isfinite(apart) & (apart <= reach[-1][:, None])
        pairs = [(metal[a], metal[b]) for a, b in np.argwhere(np.triu(near | near.T))]
        query = ClearanceQuery(_source(self.file, self.scale), tuple((a[0], b[0]) for a, b in pairs))
        return [(a[1], b[1], gap) for (a, b), gap in zip(pairs, _answer(query) if pairs else [], strict=True)]

    def check(self) -> None:
        if planes := [key for key, role in self.parts if role == "symmetry"]:
            raise GeometryError(
                f"geometry.parts: {planes[0]!r} can be the mirror plane of a mesh, but not of CAD. Give the whole part."
            )
        if foils := [key for number, key in self.with_role("insulating") if not self.inventory.parts[number].optional]:
            raise GeometryError(
                f"geometry.parts: {foils[0]!r} is a loose face, so the model cannot end there. Make it a conductor, "
                "or ignore it."
            )
        super().check()
        self.check_shapes()
        for a, b, (distance, *ends) in self.gaps:
            if 0 <= distance <= 2 * self.weld:
                self._check_inside_out(a, b, np.array(ends[:3]) / self.scale)
                raise GeometryError(touching(a, b, [round(each, 3) + 0.0 for each in ends[:3]]))
        self.check_room(float(np.abs(self.bounds(self.placement)[1]).max()))
        is_3d = not (self.placement or self.shared_axis)
        if is_3d and (counts := self._triangles(LEAST_CELLS_PER_TURN)).sum() > MAX_TRIANGLES:
            worst = self.bodies[counts.argmax()]
            cure = (
                f"All curved faces need about {round(counts.sum(), -3):,.0f} triangles, past the limit of "
                f"{MAX_TRIANGLES:,}, and this part needs {counts.max() / counts.sum():.0%} of them. Remove small "
                "fillets and holes. If only bolts keep the model from being a body of revolution, ignore those."
            )
            self._refuse(worst, Fault("is too detailed to mesh", worst.points.mean(axis=0), cure))

    def check_shapes(self) -> None:
        """Refuse a part that is faulty in itself."""
        for part in self.bodies:
            if part.fault:
                self._refuse(part, part.fault)

    def _check_inside_out(self, a: str, b: str, place: Floats) -> None:
        """Refuse a solid whose faces cross. It seems to fill the space round it, and so to touch distant parts."""
        for key in (a, b):
            parts = [self.inventory.parts[number] for number, own in self.with_role(*CONDUCTOR_ROLES) if own == key]
            points = np.vstack([part.points for part in parts])
            if (np.abs(place - points.mean(axis=0)) > np.ptp(points, axis=0) + 0.01 * self.inventory.size).any():
                self._refuse(parts[0], Fault("has faces that cross each other", points.mean(axis=0), REPAIR))

    def _refuse(self, part: FilePart, fault: Fault) -> NoReturn:
        place = ((self.scale * fault.place).round(1) + 0.0).tolist()
        raise GeometryError(f"{self.file.name}: the part {part.label!r} {fault.what} near {place} mm. {fault.cure}")

    def scenes(self) -> Iterator[Scene]:
        if self.shared_axis:
            yield from self._scenes(self.shared_axis)
        if not self.placement and self.mirror:
            yield from islice(self._scenes(None, self.mirror), 3)
        yield from self._scenes(self.placement)

    def _scenes(self, placement: Flat | None, mirror: Mirror | None = None) -> Iterator[Scene]:
        middle, points = self.bounds(placement)
        dimension = 2 if placement else 3
        is_axial = isinstance(placement, Axial)
        if mirror:
            shift = mirror.heights(middle) * np.array(mirror.normal)
            middle, points = middle - shift, points + shift
        radius = float(np.linalg.norm(points, axis=1).max())
        size = self.enclosure or min((FAR_IN_A_PLANE if self.depth else FAR[dimension]) * radius, MAX_RADIUS)
        centre = tuple(middle)
        domain: Solid = Ball(centre, size)
        if placement:
            domain = Revolved((plane_outline if self.depth else domain_outline)(self.enclosure, size), centre)
        elif self.enclosure:
            domain = Box(tuple(middle - size), tuple(middle + size))
        faces = (Face(self.unused_name("axis"), (middle[0] - size, 0.0, 0.0), (middle[0] + size, 0.0, 0.0)),)
        sizes = [Refinement(tuple(middle + points.min(axis=0)), tuple(middle + points.max(axis=0)), radius / 5)]
        sizes += self._gap_sizes(radius, placement)
        if placement:
            per_turn, crowding, most = self.section_cells_per_turn, 1.0, 0.0
        else:
            per_turn = self._cells_per_turn
            crowding = np.interp(self._triangles(LEAST_CELLS_PER_TURN).sum(), CROWDED_TRIANGLES, (1, CROWDED_GROWTH))
            most = math.sqrt(MAX_TRIANGLES / max(self._triangles(1.0).sum(), 1e-9))
        per_turn = max(per_turn / self.coarseness, LEAST_CELLS_PER_TURN)
        for finer, weld, least in TRIES:
            scene = Scene(
                (Part(self.unused_name("air"), (domain,)), *self.scene_parts()),
                faces if is_axial else (),
                tuple(sizes),
                GROWTH[dimension] * float(crowding),
                size / 2.5,
                axisymmetric=is_axial,
                outer=self.unused_name("outer"),
                source=replace(_source(self.file, self.scale), placement=placement, weld=weld * self.weld),
                mirror=mirror,
                mirror_face=self.unused_name("symmetry"),
                omits_domain=self._is_closed,
            )
            if self.order == 3 and not placement:
                scene = scene.resized(CUBIC_SIZES)
            yield replace(scene.scaled(self.coarseness * finer), cells_per_turn=max(per_turn / finer, min(least, most)))

    def scene_parts(self) -> list[Part]:
        """Return the parts ordered so that, in an overlap, metal wins over the rest and the smaller over the larger."""
        roles = dict(self.parts)
        order = sorted(
            self.with_role(*BODIES, "insulating"),
            key=lambda each: (roles[each[1]] in CONDUCTOR_ROLES, -self.inventory.parts[each[0]].measure),
        )
        return [Part(key, (FileShape(number),), roles[key] in CONDUCTOR_ROLES) for number, key in order]

    def _gap_sizes(self, radius: float, placement: Flat | None) -> Iterator[Refinement]:
        """Yield sizes for the gaps. Two curved surfaces stay close over a length of about √(clearance × radius)."""
        for _, _, (distance, *ends) in self.gaps:
            for end in np.reshape(ends, (2, 3)) if distance > 0 else ():
                place = np.append(placement.folded(end[None])[0], 0.0) if placement else end
                yield around(tuple(place), min(0.3 * math.sqrt(distance * radius), radius))
