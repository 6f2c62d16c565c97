"""The pieces of a drawing as Shapely polygons, for checking what is covered or touches, and for pictures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Geometry

from geometries.files.drawing import Drawing
from geometries.files.inventory import FilePart, Inventory
from geometries.outline import Outline, sampled

# A polygon that is narrower than about this share of its length is a rounding artefact.
SLIVER = 2e-6


def polygon_of(outline: Outline) -> Geometry:
    outer, *holes = map(sampled, outline.chains)
    return shapely.Polygon(outer, holes) if outline.is_area else shapely.LineString(outer)


def uncovered(shapes: Sequence[Geometry]) -> list[Geometry]:
    """Return the visible part of each shape. Later areas cover earlier areas, but never a line."""
    tree, shown = shapely.STRtree(shapes), []
    for number, shape in enumerate(shapes):
        later = [shapes[n] for n in tree.query(shape) if n > number and shapes[n].area and shape.area]
        shown.append(without_slivers(shape.difference(shapely.union_all(later))) if later else shape)
    return shown


def without_slivers(shape: Geometry) -> Geometry:
    pieces = shapely.get_parts(shape)
    sizes = np.ptp(shapely.bounds(pieces).reshape(-1, 2, 2), axis=1).max(axis=1)
    return shapely.multipolygons(pieces[shapely.area(pieces) > SLIVER * sizes * shapely.length(pieces)])


def inventory_of(name: str, drawing: Drawing, shapes: Sequence[Geometry]) -> Inventory:
    """Return an inventory with one part for each piece. The parts have points and measures, but no triangles."""
    parts = []
    for piece, shape in zip(drawing.pieces, shapes, strict=True):
        dimension, measure = (2, shape.area) if piece.outline.is_area else (1, shape.length)
        points = np.pad(shapely.get_coordinates(shape), ((0, 0), (0, 1)))
        parts.append(FilePart(piece.name, piece.name, dimension, measure, points, np.empty((0, dimension + 1), int)))
    return Inventory.of(name, parts)


def triangulated(part: FilePart, shape: Geometry) -> FilePart:
    """Return the part with the triangles or line segments of `shape`, so that it can be plotted."""
    if shape.area:
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
        corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
        points, numbers = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
        simplices = numbers.reshape(-1, 3)
    else:
        points, lines = shapely.get_coordinates(shapely.get_parts(shape), return_index=True)
        simplices = np.flatnonzero(np.diff(lines) == 0)[:, None] + np.arange(2)
    return replace(
        part, measure=shape.area or shape.length, points=np.pad(points, ((0, 0), (0, 1))), simplices=simplices
    )


def picture_of(name: str, drawing: Drawing) -> Inventory:
    """Return the visible parts of a drawing, ready to be plotted before any of them has a role."""
    shapes = [polygon_of(piece.outline) for piece in drawing.pieces]
    inventory = inventory_of(name, drawing, shapes)
    shown = (shape if own.is_empty else own for shape, own in zip(shapes, uncovered(shapes), strict=True))
    return replace(inventory, parts=tuple(map(triangulated, inventory.parts, shown)))
