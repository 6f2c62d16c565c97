"""The user's own mesh as an arrangement. The mesh must include the air."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from geometries import imported
from geometries.errors import GeometryError, MeshError
from geometries.files.geometry_file import GeometryFile
from geometries.files.inventory import Inventory
from geometries.imported.arrangement import Imported
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.scene import Scene
from geometries.specimen import Specimen
from geometries.symmetry import Symmetry

# A mesh with more cells than this gets quadratic elements by default, which leaves the memory for refining it.
CUBIC_CELLS = 80_000


@dataclass(frozen=True, kw_only=True)
class ImportedMesh(Imported):
    @staticmethod
    def usual_order(file: GeometryFile) -> int:
        return 3 if len(imported.msh.read_mesh(file).mesh.cells) <= CUBIC_CELLS else 2

    @property
    def inventory(self) -> Inventory:
        return imported.msh.read_mesh(self.file).inventory

    def tagging(self) -> "imported.tagging.Tagging":
        return imported.tagging.Tagging(imported.msh.read_mesh(self.file), self.keys, dict(self.parts))

    def unnamed(self) -> list[str]:
        return self.tagging().unnamed()

    def check(self) -> None:
        if self.depth and (planes := [name for name, role in self.parts if role == "symmetry"]):
            raise GeometryError(
                f"geometry.parts: {planes[0]!r} cannot be a mirror line of a planar section. Mesh the whole section."
            )
        super().check()
        self.build()

    @property
    def mirror_faces(self) -> list[str]:
        return [] if self.placement else [name for name, role in self.parts if role == "symmetry"]

    def symmetry_of(self, mesh: TaggedMesh) -> Symmetry:
        planes = imported.mirror_planes.mirror_planes(mesh, self.mirror_faces)
        return planes[0] if planes else self.placement or Symmetry()

    def scenes(self) -> Iterator[Scene]:
        return iter(())

    def build(self, time_limit_s: float = 0.0) -> Specimen:
        return _built(self)


# Only the tagged mesh shows whether conductors touch, so checking a case builds it, and solving reuses it.
@lru_cache(maxsize=1)
def _built(recipe: ImportedMesh) -> Specimen:
    names = recipe.unused_name("outer"), recipe.unused_name("axis")
    try:
        mesh = recipe.tagging().tagged(recipe.scale, recipe.placement, *names)
        specimen = recipe.specimen(imported.mirror_planes.as_half(mesh, recipe.mirror_faces))
    except MeshError as error:
        raise GeometryError(f"{recipe.file.name}: {error} Mesh it again.") from None
    imported.open_boundary.check_open_boundary(specimen, recipe.file.name)
    return specimen
