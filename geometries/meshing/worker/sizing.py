"""Turning a scene's cell sizes into Gmsh's size fields."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import gmsh
import numpy as np

from geometries.meshing.scene import SECTION_CELLS_PER_TURN, Refinement, Scene

field = gmsh.model.mesh.field
# By dimension: how fast cells may grow with the distance. Gmsh cannot follow a steeper size field, and then joins
# small facets straight to far nodes by slivers.
MAX_GROWTH = {2: 0.8, 3: 1.6}
# Gmsh's algorithms for surfaces. The frontal one gives more even triangles, but leaves slivers above these growths.
DELAUNAY, FRONTAL, FRONTAL_GROWTH, SLAB_FRONTAL_GROWTH = 5, 6, 0.6, 1.1
# MeshAdapt is slower, but does not fold triangles round a small hole in a narrow, round face, as the other two can.
MESH_ADAPT = 1
# Size points share a field if their sizes are within this factor.
SIZE_STEP = 1.35
# A curve that stays nearer to the axis than this, in mm, is the axis.
THINNEST_ROD = 0.02


def set_sizes(scene: Scene) -> None:
    scene = replace(scene, growth=min(scene.growth, MAX_GROWTH[scene.dimension]))
    for _, face in gmsh.model.getEntities(2):
        # A slab's sizes span a narrow range, and on its curved faces they hardly vary.
        is_slab = scene.dimension == 3 and not scene.source
        is_gentle = is_slab and (scene.growth < SLAB_FRONTAL_GROWTH or gmsh.model.getType(2, face) != "Plane")
        is_steep = scene.growth > FRONTAL_GROWTH and not is_gentle
        method = DELAUNAY if is_steep else FRONTAL
        gmsh.model.mesh.setAlgorithm(2, face, MESH_ADAPT if _bears_droplets(scene, face) else method)
    smallest = _field("Min", FieldsList=[*_boxes(scene), *_size_points(scene), *_curvature(scene)])
    field.setAsBackgroundMesh(smallest)
    gmsh.option.setNumber("Mesh.MeshSizeMax", scene.largest)


def _bears_droplets(scene: Scene, face: int) -> bool:
    """Return whether a face is curved, and has more than the four edges of a plain one, so that droplets may cut it."""
    is_wet = any(part.droplets for part in scene.parts) and gmsh.model.getType(2, face) != "Plane"
    return is_wet and len(gmsh.model.getAdjacencies(2, face)[1]) > 4


def clear_sizes() -> None:
    """Remove the fields and their points, so that the same model can be meshed with other sizes."""
    for tag in field.list():
        field.remove(tag)
    points = [each for each in gmsh.model.getEntities(0) if gmsh.model.getType(*each) == "Discrete point"]
    gmsh.model.removeEntities(points)


def _field(kind: str, **settings: float | list[int]) -> int:
    tag: int = field.add(kind)
    for name, value in settings.items():
        (field.setNumbers if isinstance(value, list) else field.setNumber)(tag, name, value)
    return tag


def _boxes(scene: Scene) -> Iterator[int]:
    for each in (*scene.refinements, *_thin_rods(scene)):
        if each.size < scene.largest:
            bounds = dict(zip(("XMin", "YMin", "ZMin", "XMax", "YMax", "ZMax"), each.low + each.high, strict=True))
            thickness = (scene.largest - each.size) / scene.growth
            yield _field("Box", VIn=each.size, VOut=scene.largest, Thickness=thickness, **bounds)


def _thin_rods(scene: Scene) -> Iterator[Refinement]:
    """Yield sizes for thin rods, whose curvature Gmsh cannot see in the straight lines of an axisymmetric section."""
    for curve in gmsh.model.getEntities(1) if scene.axisymmetric and scene.cells_per_turn else ():
        low, high = np.reshape(gmsh.model.getBoundingBox(*curve), (2, 3))
        if THINNEST_ROD < high[1] < (length := high[0] - low[0]) / 10:
            size = max(0.6 * high[1], length / 4000) * SECTION_CELLS_PER_TURN / scene.cells_per_turn
            yield Refinement(tuple(low), tuple(high), size)


def _size_points(scene: Scene) -> Iterator[int]:
    groups = defaultdict(list)
    for size_point in scene.size_points:
        if size_point.size < scene.largest:
            groups[round(math.log(size_point.size, SIZE_STEP)), min(size_point.growth, scene.growth)].append(size_point)
    for (_, growth), size_points in groups.items():
        points = [gmsh.model.addDiscreteEntity(0) for _ in size_points]
        for point, size_point in zip(points, size_points, strict=True):
            gmsh.model.setCoordinates(point, *size_point.centre)
        size = float(np.median([size_point.size for size_point in size_points]))
        distance = _field("Distance", PointsList=points)
        reach = (scene.largest - size) / growth
        yield _field("Threshold", InField=distance, SizeMin=size, SizeMax=scene.largest, DistMin=0, DistMax=reach)


def _curvature(scene: Scene) -> Iterator[int]:
    """Turn on sizing by curvature, and yield the field that extends those sizes into the surfaces and volumes."""
    if scene.cells_per_turn:
        gmsh.option.setNumber("Mesh.MeshSizeFromCurvature", round(scene.cells_per_turn))
        gmsh.option.setNumber("Mesh.MeshSizeMin", 1e-6 * scene.largest)
        curves = [tag for _, tag in gmsh.model.getEntities(1)]
        surfaces = [tag for _, tag in gmsh.model.getEntities(2)] if scene.dimension == 3 else []
        reach = scene.largest / scene.growth
        yield _field("Extend", CurvesList=curves, SurfacesList=surfaces, DistMax=reach, SizeMax=scene.largest, Power=1)
