"""Refine a mesh until it is accurate enough: solve, estimate the error, refine where it matters, and repeat."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fieldsim.accuracy.error_sources import SizePoints
from fieldsim.accuracy.estimate import ErrorEstimate
from fieldsim.accuracy.faceting import FacetingError
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.progress import Progress
from fieldsim.simulation.clock import Clock
from fieldsim.simulation.meshes.meshed_part import MeshedPart
from fieldsim.simulation.problem import Problem
from fieldsim.solver.linear.threads import together
from geometries.arrangement import Arrangement
from geometries.errors import MeshError, MesherUnavailableError
from geometries.meshing.refining import refined
from geometries.meshing.scene import SizePoint

# By dimension, at normal accuracy: the estimated error at which a mesh is accurate enough.
TOLERANCES = {2: 0.008, 3: 0.022}
# The tolerance for peak fields, on a mesh that is built in or has been refined.
PEAK_TOLERANCES = {2: 0.015, 3: 0.03}
# A built-in mesh is fine where its edges are likeliest to peak. Another place counts if its field is this share higher.
BUILT_IN_EDGE_LEAD = 0.15
# A refinement aims at this share of the tolerance, so that one is mostly enough.
AIM = 0.36
MAX_ROUNDS = {2: 8, 3: 5}
# From the fourth mesh on, refinement stops if the error stays above this share of the least so far.
STALLED_SHARE = 0.9
# An error that leaps by this factor lies at a place that has not been refined yet.
NEW_PLACE = 5.0
# By element order, the most cells that refinement may reach at normal accuracy. They take about 2.5 GB.
MAX_CELLS = {2: 600_000, 3: 250_000}
# Each size point adds about this many cells in 3D.
CELLS_PER_SIZE_POINT = 6
# Gmsh can hang on fine cells in a cusp. So remeshing gets these seconds, plus this multiple of the first mesh's time.
REMESHING_S, REMESHING_FACTOR = 20.0, 10.0
# Bisection looks at the longest edge of a cell, which is about this many times the size that Gmsh is asked for.
LONGEST_EDGE = 1.7


class MeshAccuracy(NamedTuple):
    error: float
    """The relative error that widens the voltages' intervals. It omits peaks in solids, which no voltage uses."""
    at_limit: bool
    """Whether the refinement met its limits before that error met its tolerance."""
    overall: float
    """The largest estimated error of the capacitance, the inception voltages and all peaks."""

    @classmethod
    def worst(cls, each: Iterable["MeshAccuracy"]) -> "MeshAccuracy":
        errors, limits, overall = zip(*each, strict=True)
        return cls(max(errors), any(limits), max(overall))


def refined_until_accurate(
    part: MeshedPart, problem: Problem, clock: Clock, progress: Progress
) -> tuple[MeshedPart, MeshAccuracy]:
    """Return the refined part and its accuracy. The field without films guides it, so all weathers share the mesh."""
    arrangement, first = problem.arrangement, part.geometry.specimen.mesh
    first_s = clock.laps["mesh"]
    errors: list[float] = []  # of the meshes so far
    tolerance = TOLERANCES[first.dimension] * arrangement.coarseness**2
    peak_tolerance = PEAK_TOLERANCES[first.dimension] * arrangement.coarseness**2
    budget = int(max(MAX_CELLS[arrangement.order] / min(arrangement.coarseness, 1.0), 1.15 * len(first.cells)))
    while True:
        clock.lap("assembly")
        progress(f"solving for {part.geometry.system.unknowns:,} unknowns")
        solve = partial(part.clean_field, replace(problem, potentials=problem.mesh_potentials))
        field = together(solve, partial(part.prepare, problem))[0]
        clock.lap("solve")
        is_rough = arrangement.adaptive and not errors
        # After a refinement, the likeliest places on the edges have been tried.
        lead = np.inf if errors else 0.0 if is_rough else BUILT_IN_EDGE_LEAD
        aim, surfaces = AIM * tolerance, problem.limited_surfaces
        estimate = ErrorEstimate(part.finder(problem), field, problem.mesh_density, aim, lead, surfaces)
        allowed = tolerance if is_rough else peak_tolerance
        accurate = estimate.error_without_peaks <= tolerance and estimate.error <= allowed
        on_path = estimate.path_size_points() if arrangement.adaptive and (is_rough or not accurate) else []
        unsettled = estimate.error_without_peaks > tolerance or estimate.error_without_solids > peak_tolerance
        accuracy = MeshAccuracy(estimate.error_without_solids, unsettled, estimate.error)
        clock.lap("estimate")
        stalled = len(errors) > 2 and STALLED_SHARE * min(errors[1:]) < estimate.error < NEW_PLACE * errors[-1]
        is_done = (accurate and not on_path) or stalled or len(errors) == MAX_ROUNDS[first.dimension]
        if is_done or not (size_points := estimate.size_points + on_path):
            return part, accuracy
        progress(f"refining a mesh whose estimated error is {100 * estimate.error:.3g} %")
        errors.append(estimate.error)
        added = _within_budget(size_points, budget - len(field.mesh.cells))
        arrangement = replace(arrangement, size_points=arrangement.size_points + added)
        geometry = _remeshed(part.geometry, arrangement, first_s)
        if not geometry or len(geometry.specimen.mesh.cells) > budget:
            geometry = _bisected(part.geometry, size_points, tolerance, budget)
        clock.lap("mesh")
        if not geometry:
            return part, accuracy
        del part, solve, field, estimate  # or the matrices of two meshes would be held at once
        part = MeshedPart(geometry)


def _within_budget(size_points: list[SizePoints], room: int) -> tuple[SizePoint, ...]:
    """Return the size points as the mesher takes them. Their sizes grow if they would add more than `room` cells."""
    factor = max(np.sqrt(CELLS_PER_SIZE_POINT * sum(len(each.sizes) for each in size_points) / max(room, 1)), 1.0)
    return tuple(
        SizePoint((place[0], place[1], place[2] if len(place) == 3 else 0.0), float(factor * size), each.growth)
        for each in size_points
        for place, size in zip(each.places.tolist(), each.sizes.tolist(), strict=True)
    )


def _remeshed(geometry: GeometryAnalysis, arrangement: Arrangement, first_s: float) -> GeometryAnalysis | None:
    """Return the part meshed anew, which follows its true shape and takes the fewest cells.

    Return None where bisection must do instead: for a mesh file, for the section of a file, and where Gmsh fails.
    """
    is_bisected = geometry.graph.specimen is not geometry.specimen
    is_file_section = arrangement.adaptive and geometry.specimen.mesh.dimension == 2
    if is_bisected or is_file_section or not any(arrangement.scenes()):
        return None
    try:
        return geometry.remeshed(arrangement.build(REMESHING_S + REMESHING_FACTOR * first_s))
    except MeshError as error:
        if type(error) is MesherUnavailableError:
            raise
        return None


def _bisected(
    geometry: GeometryAnalysis, size_points: list[SizePoints], tolerance: float, budget: int
) -> GeometryAnalysis | None:
    """Return the part with its cells bisected near the size points, or None if no cell can be cut."""
    places = np.vstack([each.places for each in size_points])
    sizes = np.concatenate([each.sizes for each in size_points])
    finest, mesh = FacetingError(geometry.graph.specimen).finest(places, tolerance), geometry.specimen.mesh
    try:
        finer = refined(mesh, places, np.maximum(LONGEST_EDGE * sizes, finest), budget)
    except MeshError:  # a sliver's halves came out inverted
        return None
    return geometry.bisected(finer) if len(finer.cells) > len(mesh.cells) else None
