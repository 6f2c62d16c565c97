"""An arrangement: a frozen recipe that checks itself and builds a specimen. Equal recipes give equal meshes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from geometries import meshing
from geometries.arrays import Floats, Indices
from geometries.errors import GeometryError, MeshError, MesherUnavailableError
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.resident import MESHER, TIME_LIMIT_S
from geometries.meshing.scene import OUTER, Scene, SizeFactors, SizePoint
from geometries.specimen import Role, Specimen

OUTER_ROLES = {"open": Role.OPEN, "earthed": Role.WALL, "insulating": Role.CLOSED}
# The rest of a rod or needle stands for its lead: its flat end has an edge that no real one has.
FRONT_SHARE = 0.6


@dataclass(frozen=True, kw_only=True)
class Arrangement(ABC):
    adaptive: ClassVar[bool] = False
    """Whether its first mesh is only a start, which the field nearly always asks to refine."""
    meshing_advice: ClassVar[str] = ""
    """What the user can try where Gmsh fails."""
    cubic_sizes: ClassVar[SizeFactors] = SizeFactors()

    surroundings: Literal["open", "earthed", "insulating"] = "open"
    enclosure: float | None = None
    """Half the width of the enclosure; None for open surroundings."""
    path_height: float = 0.0
    coarseness: float = 1.0
    """Multiplies every cell size."""
    order: int = 2
    """Of the elements that the cells are sized for."""
    use_symmetry: bool = True
    """Whether only half of it is meshed, if it has a mirror plane."""
    size_points: tuple[SizePoint, ...] = ()
    """Where a solved field has asked for smaller cells."""

    @property
    @abstractmethod
    def shape(self) -> str:
        """Its family. Measurements on one family do not speak for another."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A few words for a report."""

    @abstractmethod
    def surface_length(self, solid: str) -> float:
        """Return how far [mm] the wind runs along the solid of that name, which sets how fast dew forms."""

    @property
    def warnings(self) -> list[str]:
        """What may have been read otherwise than the user meant."""
        return []

    @property
    def droplet_height(self) -> float | None:
        """The mean height of a droplet, if it has any."""
        return None

    @property
    def usual_seconds(self) -> float:
        """A rough guess at the time to mesh and solve it, which decides only whether workers are started."""
        return (2.0 if self.adaptive else 0.15) / self.coarseness**2

    @abstractmethod
    def check(self) -> None:
        """Raises GeometryError where the parts do not fit together. It meshes nothing."""

    @abstractmethod
    def scenes(self) -> Iterator[Scene]:
        """What to ask of Gmsh: the first choice, and then others to try if that fails."""

    @abstractmethod
    def specimen(self, mesh: TaggedMesh) -> Specimen:
        """The roles of that mesh's parts."""

    def _scenes_for_order(self) -> Iterator[Scene]:
        for scene in self.scenes():
            sized = scene.resized(self.cubic_sizes) if self.order == 3 else scene
            yield replace(sized, size_points=sized.size_points + self.size_points)

    def begin(self, ahead: bool = False) -> None:
        """Set Gmsh to work, so that a later `build` has less to wait for. See `Mesher.begin` for `ahead`."""
        if scene := next(self._scenes_for_order(), None):
            MESHER.begin(scene, ahead)

    def build(self, time_limit_s: float = TIME_LIMIT_S) -> Specimen:
        """The time limit is for each try."""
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
        """The same, with every cell `factor` times as large."""
        return replace(self, coarseness=factor * self.coarseness)

    @property
    def outer_role(self) -> dict[str, Role]:
        return {OUTER: OUTER_ROLES[self.surroundings]}

    def check_room(self, extent: float) -> None:
        """For what reaches that far from the middle."""
        if self.enclosure and self.enclosure < 1.05 * extent:
            raise GeometryError(
                f"surroundings.half_width_mm = {self.enclosure:g} leaves no room for what is inside. "
                f"Use at least {math.ceil(1.05 * extent)}."
            )


def mesh_scene(scene: Scene, time_limit_s: float = TIME_LIMIT_S) -> TaggedMesh:
    MESHER.begin(scene)
    return meshing.curved(MESHER.ask(scene, time_limit_s))


def lead_nodes(facets: Indices, setbacks: Floats) -> Indices:
    """Of a rod's or needle's facets, given how far back each node of the mesh lies."""
    nodes = np.unique(facets)
    rear: Indices = nodes[setbacks[nodes] > setbacks[nodes].min() + FRONT_SHARE * np.ptp(setbacks[nodes])]
    return rear
