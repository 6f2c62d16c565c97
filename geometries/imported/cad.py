"""STEP and BREP: the file's solids in the air of the case's surroundings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from geometries.arrays import Floats, lengths
from geometries.errors import GeometryError, MeshError, MesherUnavailableError
from geometries.imported.arrangement import Imported
from geometries.imported.files import MM_PER_UNIT, GeometryFile
from geometries.imported.parts import CONDUCTORS, Inventory, touching
from geometries.imported.revolution import common_axis
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.resident import MESHER
from geometries.meshing.scene import (
    CELLS_PER_TURN,
    MAX_RADIUS,
    Ball,
    Box,
    CadQuery,
    CadSource,
    Face,
    FileShape,
    Part,
    Refinement,
    Relief,
    Revolved,
    Scene,
    Solid,
    around,
    domain_outline,
)
from geometries.symmetry import Axial, Symmetry

# For each dimension: the far sphere's radius over the model's, and how fast cells grow.
FAR, GROWTH = {2: 12.0, 3: 7.0}, {2: 0.3, 3: 0.55}
# Solids that overlap or miss each other by less than this are joined: in mm, and as a share of the model.
WELD, WELD_SHARE = 0.02, 1e-3
# For each try: a factor on the cell sizes, and one on the weld.
TRIES = ((1.0, 1.0), (0.7, 0.3), (0.5, 2.0), (0.8, 0.0), (1.0, 5.0))
# To how many of the nearest other conductors each one's clearance is measured.
NEIGHBOURS = 3
BODIES = (*CONDUCTORS, "solid", "air")
# A damaged file can keep OpenCASCADE reading for ever.
READING_LIMIT_S, READING_S_PER_MB = 20.0, 10.0


@lru_cache(maxsize=4)
def inventory_of(file: GeometryFile) -> Inventory:
    """In the file's own numbers, or in mm if it states a unit that a case cannot name."""
    limit = READING_LIMIT_S + READING_S_PER_MB * len(file.content) / 1e6
    try:
        return Inventory.of(file.name, MESHER.ask(CadQuery(_source(file, 1.0)), round(limit)))
    except MeshError as error:
        if type(error) is MesherUnavailableError:
            raise
        raise GeometryError(
            f"{file.name} is damaged or truncated, and cannot be read ({error}). Export it again."
        ) from None


@lru_cache(maxsize=4)
def _clearances(query: CadQuery) -> list[tuple[float, ...]]:
    """For each pair its distance, and the two nearest points."""
    return list(MESHER.ask(query))


def _source(file: GeometryFile, scale: float) -> CadSource:
    """OpenCASCADE itself converts from a stated unit to mm."""
    return CadSource(file, scale / MM_PER_UNIT.get(file.stated_unit or "", 1.0))


@dataclass(frozen=True, kw_only=True)
class ImportedCad(Imported):
    cubic_relief = Relief(size=2.0, growth=2.2, largest=1.5)

    @property
    def inventory(self) -> Inventory:
        return inventory_of(self.file)

    @property
    def _weld(self) -> float:
        return min(WELD, WELD_SHARE * self.scale * self.inventory.size)

    def _named(self, *roles: str) -> list[tuple[int, str]]:
        """The numbers and keys of the parts that have these roles."""
        return [(number, key) for number, key in enumerate(self.keys) if key and dict(self.parts)[key] in roles]

    @cached_property
    def _revolved(self) -> Axial | None:
        """The axis that all solids share, if there is one. An enclosure is a cube, and so shares none."""
        normals = [self.inventory.parts[number].normals for number, _ in self._named(*BODIES)]
        samples = [each for each in normals if each is not None]
        if self.enclosure or len(samples) < len(normals):
            return None
        points, directions = np.vstack(samples).transpose(1, 0, 2)
        return common_axis(self.scale * points, directions, self._weld / 4)

    def symmetry_of(self, mesh: TaggedMesh) -> Symmetry:
        return (mesh.dimension == 2 and (self.placement or self._revolved)) or Symmetry()

    def _bounds(self, placement: Axial | None) -> tuple[Floats, Floats]:
        """The middle of the parts in the mesh's coordinates, and their points from there."""
        points = self.scale * np.vstack([self.inventory.parts[number].points for number, _ in self._named(*BODIES)])
        if placement:
            points = np.pad(placement.folded(points), ((0, 0), (0, 1)))
        middle = (points.min(axis=0) + points.max(axis=0)) / 2 * ((1, 0, 0) if placement else 1)
        return middle, points - middle

    def _gaps(self) -> list[tuple[str, str, tuple[float, ...]]]:
        """Between neighbouring conductors that are at different potentials."""
        roles, metal = dict(self.parts), self._named(*CONDUCTORS)
        points = [self.scale * self.inventory.parts[number].points for number, _ in metal]
        low, high = (np.array([end(each, axis=0) for each in points]) for end in (np.min, np.max))
        apart = lengths(np.maximum(low[:, None] - high, low - high[:, None]).clip(min=0))
        kinds = np.array([roles[key] for _, key in metal])
        apart[kinds[:, None] == kinds] = np.inf
        # The drawn triangles fall a little short of the true surfaces.
        reach = np.sort(apart, axis=1)[:, :NEIGHBOURS].T.clip(min=0.02 * lengths(high - low))
        near = np.isfinite(apart) & (apart <= reach[-1][:, None])
        pairs = [(metal[a], metal[b]) for a, b in np.argwhere(np.triu(near | near.T))]
        query = CadQuery(_source(self.file, self.scale), tuple((a[0], b[0]) for a, b in pairs))
        return [(a[1], b[1], gap) for (a, b), gap in zip(pairs, _clearances(query) if pairs else [], strict=True)]

    def check(self) -> None:
        if faces := [key for key, role in self.parts if role in ("insulating", "symmetry")]:
            raise GeometryError(
                f"geometry.parts: {faces[0]!r} can end a mesh, but CAD gets air all round. Give the whole part."
            )
        super().check()
        for a, b, (distance, *ends) in self._gaps():
            if 0 <= distance <= 2 * self._weld:
                raise GeometryError(touching(a, b, [round(each, 3) + 0.0 for each in ends[:3]]))
        self.check_room(float(np.abs(self._bounds(self.placement)[1]).max()))

    def scenes(self) -> Iterator[Scene]:
        if self._revolved:
            yield from self._scenes(self._revolved)
        yield from self._scenes(self.placement)

    def _scenes(self, placement: Axial | None) -> Iterator[Scene]:
        (middle, points), dimension, roles = self._bounds(placement), 2 if placement else 3, dict(self.parts)
        radius = float(np.linalg.norm(points, axis=1).max())
        size, centre = self.enclosure or min(FAR[dimension] * radius, MAX_RADIUS), (middle[0], middle[1], middle[2])
        domain: Solid = Ball(centre, size)
        if placement:
            domain = Revolved(domain_outline(self.enclosure, size), centre)
        elif self.enclosure:
            domain = Box(tuple(middle - size), tuple(middle + size))
        # Where parts overlap, metal wins over the rest and the smaller over the larger. Air that fills the file loses.
        order = sorted(
            self._named(*BODIES),
            key=lambda each: (roles[each[1]] in CONDUCTORS, -self.inventory.parts[each[0]].measure),
        )
        parts = [Part(key, (FileShape(number),), roles[key] in CONDUCTORS) for number, key in order]
        faces = (Face(self.own_name("axis"), (middle[0] - size, 0.0, 0.0), (middle[0] + size, 0.0, 0.0)),)
        sizes = [Refinement(tuple(middle + points.min(axis=0)), tuple(middle + points.max(axis=0)), radius / 5)]
        sizes += self._gap_sizes(radius, placement)
        for finer, weld in TRIES:
            yield Scene(
                (Part(self.own_name("air"), (domain,)), *parts),
                faces if placement else (),
                tuple(sizes),
                GROWTH[dimension],
                size / 2.5,
                axisymmetric=placement is not None,
                outer=self.own_name("outer"),
                source=CadSource(self.file, _source(self.file, self.scale).scale, placement, weld * self._weld),
                cells_per_turn=CELLS_PER_TURN[dimension],
            ).scaled(self.coarseness * finer)

    def _gap_sizes(self, radius: float, placement: Axial | None) -> Iterator[Refinement]:
        """Two curved surfaces stay close over about the root of their clearance times their radius."""
        for _, _, (distance, *ends) in self._gaps():
            for end in np.reshape(ends, (2, 3)) if distance > 0 else ():
                place = np.append(placement.folded(end[None])[0], 0.0) if placement else end
                yield around(tuple(place), min(0.3 * math.sqrt(distance * radius), radius))
