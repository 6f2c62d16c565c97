"""A mesh that is accurate enough: solve, estimate the error, refine where it decides a result, and repeat."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fieldsim.analysis.faceting import FacetingError
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.progress import Progress
from fieldsim.simulation.error_estimate import ErrorEstimate, Spots
from fieldsim.simulation.meshed_part import MeshedPart
from fieldsim.simulation.problem import Problem
from geometries.arrangement import Arrangement
from geometries.errors import MeshError, MesherUnavailableError
from geometries.meshing.refining import refined
from geometries.meshing.scene import Spot

# By dimension, at normal accuracy: the estimated error at which a mesh is accurate enough.
TOLERANCES = {2: 0.008, 3: 0.022}
# A mesh that was made for its arrangement is refined for a peak alone only beyond this many times that.
PEAK_SLACK = 1.35
# A refinement aims at this share of the tolerance, so that one is mostly enough.
AIM = float(__import__("os").environ.get("AIM",0.36))
MAX_ROUNDS = {2: 6, 3: int(__import__("os").environ.get("MR", 5))}
# Bisection looks at the longest edge of a cell, which is about this many times its size.
LONGEST_EDGE = 1.4
# By order, no refinement may pass this many cells at normal accuracy. They take about 2 GB.
MAX_CELLS = {2: 600_000, 3: 250_000}


@dataclass(frozen=True, eq=False)
class Refined:
    part: MeshedPart
    error: float
    """As a share: the largest of the capacitance's, the inceptions' and the peaks'."""
    at_limit: bool
    """Whether the refinement ended before it met its tolerance."""


def refined_until_accurate(part: MeshedPart, problem: Problem, progress: Progress) -> Refined:
    """The mesh follows the field without films, so that every weather shares it."""
    arrangement, dimension = problem.arrangement, part.geometry.specimen.mesh.dimension
    tolerance = TOLERANCES[dimension] * arrangement.coarseness**2
    budget = int(MAX_CELLS[arrangement.order] / min(arrangement.coarseness, 1.0))
    for done in range(MAX_ROUNDS[dimension] + 1):
        field = part.clean_field(problem)
        estimate = ErrorEstimate(part.finder(problem), field, problem.mesh_density, AIM * tolerance, done > 0)
        on_path = [*estimate.path_spots()] if arrangement.adaptive else []
        error, spots = estimate.error, [each for each in (*estimate.spots, *on_path) if len(each.sizes)]
        import os
        refined_until_accurate.last = getattr(refined_until_accurate, "last", [])[-10:] + [estimate] if os.environ.get("CAL") else None
        if os.environ.get("DBG"):
            print("   round", done, len(field.mesh.cells), {k: (round(100 * v.error, 2), sum(len(s.sizes) for s in v.spots)) for k, v in estimate.findings.items() if v.error > 0.6 * tolerance}, [round(p.peak(field).kv_cm,4) for p in part.geometry.peak_finders.values()])
        allowed = tolerance * (1 if arrangement.adaptive and not done else PEAK_SLACK)
        accurate = estimate.voltage_error <= tolerance and error <= allowed
        wanted = not accurate or (not done and any(len(each.sizes) for each in on_path))
        if not wanted or not spots or done == MAX_ROUNDS[dimension]:
            break
        progress(f"refining the mesh of {len(field.mesh.cells):,} cells, whose estimated error is {100 * error:.2g} %")
        arrangement = replace(arrangement, spots=arrangement.spots + tuple(chain(*map(_for_the_mesher, spots))))
        if not (geometry := _finer(part.geometry, arrangement, spots, tolerance, budget)):
            break
        del part, field, estimate  # or two meshes' matrices would be held at once
        part = MeshedPart(geometry)
    return Refined(part, error, not accurate)


def _for_the_mesher(spots: Spots) -> list[Spot]:
    places, sizes = np.pad(spots.places, ((0, 0), (0, 3 - spots.places.shape[1]))).tolist(), spots.sizes.tolist()
    return [Spot((x, y, z), size, spots.growth) for (x, y, z), size in zip(places, sizes, strict=True)]


def _finer(
    geometry: GeometryAnalysis, arrangement: Arrangement, spots: list[Spots], tolerance: float, budget: int
) -> GeometryAnalysis | None:
    """Return the geometry meshed anew, which follows its true shape. A mesh without a geometry is bisected."""
    mesh = geometry.specimen.mesh
    try:
        if arrangement.has_geometry:
            finer = GeometryAnalysis(arrangement.build(), geometry.order)
            return finer if len(finer.specimen.mesh.cells) <= budget else None
        places, sizes = np.vstack([each.places for each in spots]), np.concatenate([each.sizes for each in spots])
        finest = FacetingError(geometry.graph.specimen).finest(places, tolerance)
        bisected = refined(mesh, places, np.maximum(LONGEST_EDGE * sizes, finest), budget)[0]
    except MesherUnavailableError:
        raise
    except MeshError:
        return None
    return geometry.refined(bisected) if len(bisected.cells) > len(mesh.cells) else None
