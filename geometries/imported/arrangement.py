"""What imported CAD and imported meshes share: units, the parts' roles, and the faces that nobody names."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from geometries import imported
from geometries.arrangement import OUTER_ROLES, Arrangement
from geometries.arrays import Floats, Point
from geometries.errors import GeometryError
from geometries.files.geometry_file import MM_PER_UNIT, GeometryFile
from geometries.files.inventory import FilePart, Inventory, listed
from geometries.meshing.mesh import TaggedMesh
from geometries.specimen import Role, Specimen
from geometries.symmetry import Flat, Symmetry

ROLES = {
    "live": Role.LIVE,
    "ground": Role.GROUND,
    "floating": Role.FLOATING,
    "solid": Role.SOLID,
    "air": Role.GAS,
    "insulating": Role.CLOSED,
    "symmetry": Role.CLOSED,
}
# The range of model sizes that are solved [mm]. Below the last size, the unit in a file's header is doubted.
SIZES, DOUBTFUL_BELOW = (0.2, 200_000.0), 5.0
# Drafting programs say metres or inches by default. A DXF file that this makes larger [mm] was likely drawn in mm.
DOUBTFUL_ABOVE = 5000.0


def is_doubtful(file: GeometryFile, size: float) -> bool:
    """Return whether the unit in a file's header is implausible for a model of that size in the file's units."""
    if (unit := file.stated_unit) not in MM_PER_UNIT:
        return False
    if file.kind == "dxf" and unit in ("m", "in") and MM_PER_UNIT[unit] * size > DOUBTFUL_ABOVE:
        return True
    return unit != "m" and MM_PER_UNIT[unit] * size < DOUBTFUL_BELOW


@dataclass(frozen=True, kw_only=True)
class Imported(Arrangement):
    """An arrangement that comes from the user's file or drawing."""

    adaptive: ClassVar[bool] = True

    file: GeometryFile
    unit: str | None
    axis: str | None
    depth: float = 0.0
    """The depth of a planar section [mm], or 0."""
    parts: tuple[tuple[str, str], ...]
    """The name of each part, with its role: a key of `ROLES`, or "ignore"."""
    phases: tuple[tuple[str, ...], ...] = ()
    """The names of the live parts that share each potential. By default all share one."""
    cut_ends: tuple[Point, ...] = ()

    @property
    @abstractmethod
    def inventory(self) -> Inventory: ...

    @abstractmethod
    def symmetry_of(self, mesh: TaggedMesh) -> Symmetry: ...

    @property
    def shape(self) -> str:
        return f"file {self.file.sha256[:12]}" + " as a planar section" * bool(self.depth)

    @property
    def description(self) -> str:
        return ", ".join(filter(None, [self.file.name, self.section]))

    @property
    def section(self) -> str:
        """How a flat file or a drawing is solved, in a few words."""
        return f"turned about {self.axis}" if self.axis else f"planar, {self.depth:g} mm deep" * bool(self.depth)

    def shown_parts(self) -> dict[int, FilePart]:
        """Return the parts as a picture shows them, by their positions in the inventory."""
        return dict(enumerate(self.inventory.parts))

    def as_solved(self) -> dict[FilePart, str]:
        """Return the parts that are not left out, in mm, each with its name in the case."""
        return {
            replace(part, points=self.scale * part.points, measure=self.scale**part.dimension * part.measure): key
            for number, part in self.shown_parts().items()
            if (key := self.keys[number]) and dict(self.parts)[key] != "ignore"
        }

    def surface_length(self, solid: str) -> float:
        solids = [part.points for part, key in zip(self.inventory.parts, self.keys, strict=True) if key == solid]
        return self.scale * max((float((p.max(0) - p.min(0)).max()) for p in solids), default=self.size)

    @property
    def size(self) -> float:
        """The model's extent, in the file's units."""
        return self.inventory.size

    @property
    def scale(self) -> float:
        """The factor from the inventory's lengths to mm."""
        return MM_PER_UNIT[self.unit or self.file.stated_unit or ""] if self.file.stated_unit != "other" else 1.0

    @cached_property
    def placement(self) -> Flat | None:
        return self.inventory.placement(self.axis, self.depth, self.scale)

    @cached_property
    def keys(self) -> list[str | None]:
        """The name in the case of each part of the inventory, or None if the case does not name it."""
        return self.inventory.keys(dict(self.parts))

    def unused_name(self, name: str) -> str:
        """Return a name for a generated region or face, with stars added if the case already uses it for a part."""
        while name in dict(self.parts) and (name, dict(self.parts)[name]) != ("air", "air"):
            name += "*"
        return name

    def piece_names(self, key: str, pieces: Sequence[Floats], symmetry: Symmetry) -> list[str]:
        """Return a name for each separate piece of a region, given its points in the mesh.

        It is the label of the file's part in that place. If the file does not tell the pieces apart, they are numbered
        along their row.
        """
        parts = [part for part, own in zip(self.inventory.parts, self.keys, strict=True) if own == key]
        drawn = [symmetry.folded(self.scale * part.points) for part in parts]
        boxes, known = (np.array([(p.min(axis=0), p.max(axis=0)) for p in each]) for each in (pieces, drawn))
        labels = [parts[np.abs(known - box).sum(axis=(1, 2)).argmin()].label for box in boxes]
        if len(set(labels)) < len(labels):
            centres = symmetry.placed(boxes.mean(axis=1))
            ranks = centres[:, np.ptp(centres, axis=0).argmax()].argsort().argsort()
            labels = [f"{key} {rank + 1}" for rank in ranks]
        return [self.unused_name(label) for label in labels]

    def potential_of(self, key: str) -> str:
        """Return a key for a conductor's potential. Conductors with the same key may touch."""
        return dict(self.parts)[key] + "".join(str(number) for number, own in enumerate(self.phases) if key in own)

    def unnamed(self) -> list[str]:
        """Return the labels of the parts that need a role and have none."""
        parts = zip(self.inventory.parts, self.keys, strict=True)
        return [part.label for part, key in parts if key is None and not part.optional]

    def check(self) -> None:
        # The roles come first, since a drawing's size is that of the parts that have one.
        self._check_roles()
        self._check_unit()
        _ = self.placement

    def _check_roles(self) -> None:
        if labels := self.unnamed():
            raise GeometryError(
                f"geometry.parts gives no role to {listed(labels)} of {self.file.name}. Make each live, ground, "
                "floating, air, a material or ignore. `fieldsim inspect` lists the parts."
            )
        roles = dict(self.parts).values()
        if "live" not in roles:
            raise GeometryError('geometry.parts has no live conductor. Give a part the role "live".')
        if "ground" not in roles and self.surroundings != "earthed" and len(self.phases) < 2:
            raise GeometryError(
                'geometry.parts has no earthed conductor. Give a part the role "ground", or another phase or amplitude.'
            )

    def _check_unit(self) -> None:
        name, stated, size = self.file.name, self.file.stated_unit, self.size
        if self.unit is None and stated is None:
            raise GeometryError(
                f"geometry.unit is missing, and {name} states none. It is {size:.4g} across: give m, cm, mm or in."
            )
        if self.unit and stated == "other":
            raise GeometryError(f"geometry.unit: {name} states other units, which are converted. Remove the key.")
        size *= self.scale
        fits = SIZES[0] <= size <= SIZES[1]
        limits = f"from {SIZES[0]:g} mm to {SIZES[1] / 1000:g} m are solved"
        if self.file.kind == "drawing" and not fits:
            raise GeometryError(
                f"geometry.parts: the drawing is {size:.4g} mm across, and only sizes {limits}. Give its lengths in mm."
            )
        if stated == "other" and not fits:
            raise GeometryError(
                f"{name} is {size:.4g} mm across by its header's unit, and only sizes {limits}. "
                "Export it again with the right unit."
            )
        if not fits or (self.unit is None and is_doubtful(self.file, self.size)):
            source = f'geometry.unit = "{self.unit}"' if self.unit else f"its header's unit, {stated}"
            raise GeometryError(
                f"{name} is {size:.4g} mm across by {source}. Give the geometry.unit that its numbers are in. "
                f"Sizes {limits}."
            )

    @property
    def roles(self) -> dict[str, Role]:
        """The role of each region and face that the mesh can have, apart from the films."""
        own = {"air": Role.GAS, "axis": Role.CLOSED, "symmetry": Role.CLOSED, "outer": OUTER_ROLES[self.surroundings]}
        given = {name: ROLES[role] for name, role in self.parts if role in ROLES}
        return {self.unused_name(name): role for name, role in own.items()} | given

    def specimen(self, mesh: TaggedMesh) -> Specimen:
        mesh = replace(mesh, depth=self.depth)
        bare = Specimen(mesh, self.roles, self.symmetry_of(mesh), path_height=self.path_height, cut_ends=self.cut_ends)
        bare = imported.faces.with_phases(bare, self.phases)
        return imported.faces.completed(
            bare, self.unused_name("film"), partial(self.piece_names, symmetry=bare.symmetry)
        )
