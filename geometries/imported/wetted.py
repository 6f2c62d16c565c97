"""CAD with meshed droplets on its surface. An axisymmetric section is first revolved into CAD."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache

import numpy as np

from geometries.arrangement import Arrangement
from geometries.arrays import Floats, Point, unit_vectors
from geometries.cap import Cap
from geometries.files.geometry_file import GeometryFile
from geometries.imported.arrangement import Imported
from geometries.imported.cad import CUT_END_SLACK, ImportedCad
from geometries.meshing.resident import MESHER
from geometries.meshing.scene import Cylinder, Droplet, Part, RevolutionQuery, Scene, SizePoint
from geometries.specimen import Role, Specimen
from geometries.symmetry import Axial, Mirror

# The cell size on a droplet, as a share of its radius, and how fast cells grow away from it.
DROPLET_CELLS, DROPLET_GROWTH = 0.55, 0.7
# Droplets count as mirror images if they are off by less than this [mm].
MIRROR_SLACK = 1e-3
LEANS = (0.0, 0.4, -0.25)
PART_ROLES = {Role.LIVE: "live", Role.GROUND: "ground", Role.SOLID: "solid"}


@dataclass(frozen=True, kw_only=True)
class WettedCad(ImportedCad):
    cap: Cap
    bases: tuple[Point, ...]
    normals: tuple[Point, ...]
    """The centre of each droplet's wetted circle, and the surface normal there."""
    turned_about: Axial | None = None
    names: tuple[str, ...] = ()
    """For a file that was made by revolving a section, `turned_about` is its axis, and these are its parts' names."""

    @cached_property
    def keys(self) -> list[str | None]:
        return [*self.names] or super().keys

    @cached_property
    def shared_axis(self) -> None:
        return None

    @cached_property
    def mirror(self) -> Mirror | None:
        axial = self.turned_about
        mirror = Mirror(axial.origin, _point(np.negative(axial.radial))) if axial else super().mirror
        places = (self.bases, MIRROR_SLACK), (self.cut_ends, CUT_END_SLACK)
        fits = mirror and all(mirror.maps_onto_themselves(np.reshape(each, (-1, 3)), slack) for each, slack in places)
        return mirror if fits and self.use_symmetry else None

    @property
    def roles(self) -> dict[str, Role]:
        return super().roles | {self.unused_name("water"): Role.WATER}

    def scenes(self) -> Iterator[Scene]:
        """Yield each scene with several tilts of the droplets' poles, since OpenCASCADE can fail near a pole."""
        bases, normals = np.array(self.bases), np.array(self.normals)
        for scene, lean in ((scene, lean) for scene in super().scenes() for lean in LEANS):
            kept = scene.mirror.heights(bases) > -self.cap.reach if scene.mirror else np.ones(len(bases), bool)
            droplets = (Droplet(self.bases[row], self.normals[row], self.cap, lean) for row in np.flatnonzero(kept))
            size = DROPLET_CELLS * self.cap.reach * self.coarseness * (1 if self.order == 3 else 0.6)
            outlines = self._outlines(bases[kept], normals[kept])
            size_points = (SizePoint(_point(each), size, DROPLET_GROWTH) for each in outlines)
            air, *others = scene.parts
            if (axial := self.turned_about) and self.enclosure:
                middle = axial.placed(axial.folded(self.bounds(None)[0][None]) * (1, 0))[0]
                air = replace(air, solids=(Cylinder(_point(middle), axial.axis, self.enclosure),))
            parts = (air, Part(self.unused_name("water"), droplets=tuple(droplets)), *others)
            yield replace(scene, parts=parts, size_points=(*scene.size_points, *size_points))

    def _outlines(self, bases: Floats, normals: Floats) -> Floats:
        """Return points round each droplet's contact line, and its top."""
        tangents, turns = np.linalg.svd(normals[:, None])[2][:, 1:], np.arange(8) * np.pi / 4
        rims = bases[:, None] + self.cap.radius * np.column_stack([np.cos(turns), np.sin(turns)]) @ tangents
        return np.vstack([*rims, bases + self.cap.height * normals])


def wetted(dry: Arrangement, specimen: Specimen, cap: Cap, bases: Floats, normals: Floats) -> WettedCad:
    """Return an axisymmetric arrangement, or CAD, with droplets added. `specimen` is any mesh of the dry one."""
    inherited = fields(Imported if isinstance(dry, Imported) else Arrangement)
    settings = {each.name: getattr(dry, each.name) for each in inherited}
    if isinstance(axial := specimen.symmetry, Axial):
        # The seams lie at a right angle to the first droplet, in the half that a mirror plane through it leaves out.
        outward = unit_vectors(np.cross(np.cross(axial.axis, bases[0] - axial.origin), axial.axis))
        axial = replace(axial, radial=_point(np.cross(outward if outward.any() else axial.radial, axial.axis)))
        file, names = _revolved_file(RevolutionQuery(next(replace(dry, coarseness=1.0).scenes()), axial))
        settings |= {"file": file, "unit": "mm", "axis": None, "turned_about": axial, "names": names}
        if "parts" not in settings:
            settings["parts"] = tuple((name, PART_ROLES[specimen.roles[name]]) for name in dict.fromkeys(names))
    return WettedCad(cap=cap, bases=tuple(map(_point, bases)), normals=tuple(map(_point, normals)), **settings)


@lru_cache(maxsize=4)
def _revolved_file(query: RevolutionQuery) -> tuple[GeometryFile, tuple[str, ...]]:
    content, names = MESHER.ask(query)
    return GeometryFile("brep", hashlib.sha256(content).hexdigest(), "the part", content), tuple(names)


def _point(vector: Floats) -> Point:
    x, y, z = (vector.round(9) + 0.0).tolist()
    return x, y, z
