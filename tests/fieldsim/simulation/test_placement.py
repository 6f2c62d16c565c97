"""Nothing after the mesher may depend on where a specimen lies, or on what its parts are called."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import fieldsim
from fieldsim.simulation import Evaluator
from fieldsim.simulation.problem import problem_of
from fieldsim.voltage.prediction import events_of
from fieldsim.voltage.shipped import shipped_model
from geometries.meshing.mesh import TaggedMesh
from geometries.slab.arrangement import Slab
from geometries.symmetry import Mirror

TURN, SHIFT = Rotation.from_rotvec([0.7, -1.9, 0.4]), np.array([120.0, -45.0, 33.0])
# Each name goes to another part, so that nothing can be read from one.
NAMES = {"air": "slab", "slab": "water", "water": "air", "live": "ground", "ground": "live", "film": "outer"}
NAMES |= {"outer": "dry band", "dry band": "film"}


def possible(solved):
    return {name: kv for name, kv in solved.criteria.voltages().items() if kv}


def moved(points):
    return TURN.apply(points) + SHIFT


@dataclass(frozen=True, kw_only=True)
class Elsewhere(Slab):
    def specimen(self, mesh):
        old = super().specimen(mesh)

        def renamed(parts):
            return {NAMES.get(name, name): value for name, value in reversed(parts.items())}

        symmetry = old.symmetry
        if isinstance(symmetry, Mirror):
            symmetry = Mirror(tuple(moved(symmetry.origin)), tuple(TURN.apply(symmetry.normal)))
        mesh = TaggedMesh(moved(mesh.points), mesh.cells, renamed(mesh.regions), renamed(mesh.faces))
        changes = {"roles": renamed(old.roles), "path": moved(old.path), "centre": moved(old.centre)}
        if drops := old.droplets:
            changes["droplets"] = replace(drops, bases=moved(drops.bases), normals=TURN.apply(drops.normals))
        return replace(old, mesh=mesh, symmetry=symmetry, **changes)


@pytest.mark.parametrize(
    ("case", "changes"),
    [
        ("rod-plate", {}),
        ("needle-plate", {"droplets.layout": "random", "slab.ribs": [{"centre_mm": 5}]}),
        ("wet-pollution", {"pollution.dry_bands": [{"width_mm": 3}], "slab.width_mm": 30}),
    ],
)
def test_a_mesh_that_is_moved_turned_and_renamed(monkeypatch, case, changes):
    # The mesh is moved after it is made, so it cannot be made again with spots.
    monkeypatch.setattr("fieldsim.simulation.meshes.refinement.MAX_ROUNDS", {3: 0})
    here = Evaluator().evaluate(problem_of(fieldsim.load_case(case, changes | {"mesh.accuracy": "coarse"})))
    slab = here.problem.arrangement
    elsewhere = Elsewhere(**{field.name: getattr(slab, field.name) for field in fields(slab)})
    renamed = {key: {"water": getattr(here.problem, key)["slab"]} for key in ("materials", "surfaces")}
    there = Evaluator().evaluate(replace(here.problem, arrangement=elsewhere, **renamed))
    assert there.features == pytest.approx(here.features, rel=2e-3, abs=1e-5)
    assert possible(there) == pytest.approx(possible(here), rel=2e-3)
    assert vars(there.distances) == pytest.approx(vars(here.distances), rel=2e-3)
    assert there.peaks["slab"].kv_cm == pytest.approx(here.peaks["air"].kv_cm, rel=2e-3)
    assert there.accuracy.error == pytest.approx(here.accuracy.error, rel=0.01)
    assert there.criteria.streamer_starts_on == here.criteria.streamer_starts_on
    first, second = (events_of(shipped_model("default"), each.quantities).arc for each in (here, there))
    assert (second.low_kv_rms, second.kv_rms) == pytest.approx((first.low_kv_rms, first.kv_rms), rel=2e-3)
    assert (second.mechanism, second.basis) == (first.mechanism, first.basis)


def test_an_arrangement_is_a_value():
    first, second = (problem_of(fieldsim.load_case("ribbed-post")) for _ in range(2))
    assert first == second and len({first.arrangement, second.arrangement}) == 1 and first.key == second.key
