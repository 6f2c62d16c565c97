"""An insulator or CAD with droplets in its mesh. Their places are found on the dry part, which is then meshed in 3D."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

from fieldsim import simulation
from fieldsim.case.model import Case, Droplets
from geometries.arrangement import Arrangement
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.scene import Scene
from geometries.specimen import Specimen


@dataclass(frozen=True, kw_only=True)
class WithDroplets(Arrangement):
    adaptive: ClassVar[bool] = True
    meshing_advice = " A droplet may lie too near an edge. Try another droplets.seed, count or position."

    dry: Arrangement
    """The part without droplets, always at normal accuracy so that the droplets' places do not change with it."""
    droplets: Droplets

    @property
    def shape(self) -> str:
        return self.dry.shape

    @property
    def description(self) -> str:
        return f"{self.dry.description}, with {self.droplets.meshed} droplet{'s' * (self.droplets.meshed > 1)}"

    @property
    def warnings(self) -> list[str]:
        return self.dry.warnings

    def surface_length(self, solid: str) -> float:
        return self.dry.surface_length(solid)

    @property
    def droplet_height(self) -> float:
        return self.droplets.cap.mean_height

    @property
    def usual_seconds(self) -> float:
        return (5 + self.droplets.meshed / 2) / self.coarseness**2

    def check(self) -> None:
        self.dry.check()

    def begin(self, ahead: bool = False) -> None:
        """Do nothing. This mesh takes several calls to Gmsh in turn, so it cannot start in the background."""

    def scenes(self) -> Iterator[Scene]:
        return replace(simulation.meshes.wetted_part.wetted_part(self.dry, self.droplets), **_settings(self)).scenes()

    def specimen(self, mesh: TaggedMesh) -> Specimen:
        return simulation.meshes.wetted_part.wetted_specimen(self.dry, self.droplets, mesh)


def with_droplets(case: Case, arrangement: Arrangement) -> Arrangement:
    """Return the arrangement with the case's meshed droplets. A slab has them already."""
    if not (case.droplets.meshed and (case.insulator or case.geometry)):
        return arrangement
    # Settings that do not change the mesh are reset, so that equal meshes have equal arrangements.
    shaping = {"conductivity_s_m": 0.0, **({} if case.droplets.layout == "random" else {"seed": 0})}
    dry = replace(arrangement, coarseness=1.0, order=3)
    return WithDroplets(dry=dry, droplets=case.droplets.model_copy(update=shaping), **_settings(arrangement))


def _settings(arrangement: Arrangement) -> dict[str, Any]:
    return {each.name: getattr(arrangement, each.name) for each in fields(Arrangement)}
