"""The base class of all arrangements, and the step from an arrangement to its mesh."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from geometries import meshing
from geometries.arrays import Indices
from geometries.errors import GeometryError, MeshError, MesherUnavailableError
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.resident import MESHER, TIME_LIMIT_S
from geometries.meshing.scene import OUTER, Scene, SizeFactors, SizePoint
from geometries.shapes import Needle, Rod, Shape
from geometries.specimen import Role, Specimen

OUTER_ROLES = {"open": Role.OPEN, "earthed": Role.WALL, "insulating": Role.CLOSED}
# Only this front share of a rod or needle is the electrode. The rest represents its lead, whose flat end has an edge
# that no real lead has.
FRONT_SHARE = 0.6


@dataclass(frozen=True, kw_only=True)
class Arrangement(ABC):
    """An immutable recipe for a geometry, which checks itself and builds a specimen. Equal ones give equal meshes."""

    adaptive: ClassVar[bool] = False
    """Whether the first mesh is coarse, so that it nearly always needs adaptive refinement."""
    meshing_advice: ClassVar[str] = ""
    """What the user can try where Gmsh fails."""
    cubic_sizes: ClassVar[SizeFactors] = SizeFactors()
    """How much larger the cells are for cubic elements than for quadratic ones."""

    surroundings: Literal["open", "earthed", "insulating"] = "open"
    enclosure: float | None = None
    """Half the width of the enclosure [mm], or None for open surroundings."""
    path_height: float = 0.0
    coarseness: float = 1.0
    """A factor on every cell size."""
    order: int = 2
    """The order of the finite elements that the cells are sized for."""
    use_symmetry: bool = True
    """Whether only one half is meshed, if the geometry has a mirror plane."""
    size_points: tuple[SizePoint, ...] = ()
    """The places at which adaptive refinement has asked for smaller cells."""

    @property
    @abstractmethod
    def shape(self) -> str:
        """The name of its family of shapes. Measurements on one family do not apply to another."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A few words for a report."""

    @abstractmethod
    def surface_length(self, solid: str) -> float:
        """Return how far [mm] the wind runs along the solid of that name, which sets how fast dew forms."""

    @property
    def warnings(self) -> list[str]:
        """Messages about input that may have been read differently from what the user meant."""
        return []

    @property
    def droplet_height(self) -> float | None:
        """The mean height of a droplet [mm], or None without droplets."""
        return None

    @property
    def usual_seconds(self) -> float:
        """A rough estimate of the time to mesh and solve it [s], which only decides whether workers are started."""
        return (2.0 if self.adaptive else 0.15) / self.coarseness**2

    @abstractmethod
    def check(self) -> None:
        """Raise GeometryError if the parts do not fit together. This generates no mesh."""

    @abstractmethod
    def scenes(self) -> Iterator[Scene]:
        """Yield the scenes for Gmsh to mesh: first the preferred one, then the fallbacks."""

    @abstractmethod
    def specimen(self, mesh: TaggedMesh) -> Specimen:
        """Return the specimen that gives each region and face of this mesh its role."""

    def _scenes_for_order(self) -> Iterator[Scene]:
        for scene in self.scenes():
            sized = scene.resized(self.cubic_sizes) if self.order == 3 else scene
            yield replace(sized, size_points=sized.size_points + self.size_points)

    def begin(self, ahead: bool = False) -> None:
        """Start meshing in the background, so that `build` waits less. See `Mesher.begin` for `ahead`."""
        if scene := next(self._scenes_for_order(), None):
            MESHER.begin(scene, ahead)

    def build(self, time_limit_s: float = TIME_LIMIT_S) -> Specimen:
        """Return the specimen of the first scene that Gmsh can mesh. The time limit applies to each try."""
        reasons = []
        for scene in self._scenes_for_order():
            try:
                return self.specimen(mesh_scene(scene, time_limit_s))
            except MesherUnavailableError:
                raise
            except MeshError as error:
                reasons.append(str(error).rstrip("."))
        raise MeshError(
            f"Gmsh could not mesh this geometry in {len(reasons)} tries: {reasons[-1]}.{self.meshing_advice}"
        )

    def scaled(self, factor: float) -> Self:
        """Return a copy with every cell `factor` times as large."""
        return replace(self, coarseness=factor * self.coarseness)

    @property
    def outer_role(self) -> dict[str, Role]:
        return {OUTER: OUTER_ROLES[self.surroundings]}

    def check_room(self, extent: float) -> None:
        """Raise GeometryError if the enclosure is too small for parts that reach `extent` [mm] from its centre."""
        if self.enclosure and self.enclosure < 1.05 * extent:
            raise GeometryError(
                f"surroundings.half_width_mm = {self.enclosure:g} leaves no room for what is inside. "
                f"Use at least {math.ceil(1.05 * extent)}."
            )


def mesh_scene(scene: Scene, time_limit_s: float = TIME_LIMIT_S) -> TaggedMesh:
    MESHER.begin(scene)  # Gmsh works while the next line imports scikit-fem
    return meshing.curved(MESHER.ask(scene, time_limit_s))


def lead_nodes(mesh: TaggedMesh, live: Shape, ground: Shape) -> Indices:
    """Return the nodes on the rear part of each rod or needle. The live one extends to -x, and the ground to +x."""
    leads = [np.empty(0, int)]
    for name, side, shape in (("live", -1, live), ("ground", 1, ground)):
        if isinstance(shape, Rod | Needle):
            nodes = np.unique(mesh.faces[name])
            setbacks = side * mesh.points[nodes, 0]
            leads.append(nodes[setbacks > setbacks.min() + FRONT_SHARE * np.ptp(setbacks)])
    return np.concatenate(leads)
