"""The field along a path, sampled as finely as the mesh resolves it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fieldsim.analysis.paths import Polyline
from fieldsim.errors import SolveError
from fieldsim.solver.elements.locate import Locations, Locator
from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats
from geometries.symmetry import Symmetry

SAMPLES_PER_CELL = 8
# Samples are added at an interface until the two beside it are this share of a cell apart.
INTERFACE_SHARE = 1e-3
MAX_SPLITS = 12


@dataclass(frozen=True, eq=False)
class Profile:
    """The field at 1 kV applied, from the live end of the path to the ground end. Vectors are [sample, x y z]."""

    distance_cm: Floats
    points_mm: Floats
    potential_kv: Complexes
    field_kv_cm: Complexes
    regions: NDArray[np.str_]

    @property
    def magnitude_kv_cm(self) -> Floats:
        return np.asarray(np.linalg.norm(self.field_kv_cm, axis=1))


class PathSampler:
    """Sample points along a path. They depend on the mesh alone, so every field on it shares them."""

    def __init__(self, locator: Locator, path: Polyline, symmetry: Symmetry, per_cell: int = SAMPLES_PER_CELL) -> None:
        def locate(distances: Floats) -> Locations:
            found = locator.locate(path.at(distances))
            if (found.cells < 0).any():
                place = symmetry.placed(path.at(distances[found.cells < 0]))[0].round(3).tolist()
                raise SolveError(f"The path leaves the mesh at {place} mm. Try another path.height_mm.")
            return found

        along = np.linspace(0, path.length, 129)
        found = locate(along)
        while True:
            size, region = locator.sizes(found.cells), locator.region_of[found.cells]
            share = np.where(np.diff(region) != 0, INTERFACE_SHARE, 1 / per_cell)
            steps = np.diff(along)
            pieces = np.ceil(steps / (share * np.minimum(size[1:], size[:-1]))).clip(max=MAX_SPLITS)
            wide, piece = np.nonzero(np.arange(1, MAX_SPLITS) < pieces[:, None])
            if not len(wide):
                break
            added = along[wide] + steps[wide] * (piece + 1) / pieces[wide]
            more, order = locate(added), np.argsort(np.append(along, added))
            along = np.append(along, added)[order]
            found = Locations(np.append(found.cells, more.cells)[order], np.vstack([found.xi, more.xi])[order])
        self.locations, self.points, self._symmetry = found, path.at(along), symmetry
        self._along, self._placed, self._region = along, symmetry.placed(self.points), region

    def profile(self, field: Field) -> Profile:
        potential, strength = field.at(self.locations)
        strength, regions = 10 * self._symmetry.placed_vectors(strength), np.array(list(field.mesh.regions))
        return Profile(self._along / 10, self._placed, potential, strength, regions[self._region])
