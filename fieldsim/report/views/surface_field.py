"""The field along a path on a solid's surface."""

import numpy as np

from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.paths import Polyline
from geometries.arrays import Complexes, Floats, Indices
from geometries.elements import element
from geometries.meshing.mesh import TaggedMesh

SURFACE_SAMPLES = 1500


def along_surface(
    mesh: TaggedMesh, potential: Complexes | Floats, solids: FacetSurface, path: Polyline
) -> tuple[Floats, Floats, Floats, Indices]:
    """Return samples along a surface path: distance [mm], tangential field [kV/cm], potential and facet, at 1 kV."""
    # The samples crowd towards the ends, where the field changes fastest.
    even = path.length * (1 - np.cos(np.pi * (np.arange(SURFACE_SAMPLES) + 0.5) / SURFACE_SAMPLES)) / 2
    steps = np.flatnonzero(np.diff(path.distances) > 1e-6 * path.length)
    distances = np.union1d(even, (path.distances[steps] + path.distances[steps + 1]) / 2)
    projections = solids.nearest(path.at(distances))
    facets = solids.simplices[projections.simplices]
    shape, nodal = element(facets.shape[1]), potential[facets]
    slopes = shape.gradients(projections.xi)
    tangents, drops = slopes @ mesh.points[facets], slopes @ nodal[..., None]
    squared = (drops.conj() * np.linalg.solve(tangents @ tangents.transpose(0, 2, 1), drops)).real.sum(axis=(1, 2))
    return distances, 10 * np.sqrt(squared), np.abs((shape.values(projections.xi) * nodal).sum(axis=1)), facets
