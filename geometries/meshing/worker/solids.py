"""Building a scene's solids in OpenCASCADE, and sampling its shapes."""

import math

import gmsh
import numpy as np

from geometries.arrays import Floats, lengths, unit_vectors
from geometries.meshing.scene import Ball, Box, Cylinder, FileShape, Prism, Revolved, Solid
from geometries.outline import Chain, Outline
from geometries.symmetry import Mirror

occ = gmsh.model.occ
Entity = tuple[int, int]
ANALYTIC = ("Plane", "Cylinder", "Cone", "Sphere", "Torus")


def _add(solid: Solid, dimension: int, from_file: dict[int, Entity]) -> Entity:
    match solid:
        case FileShape(number):
            return from_file[number]
        case Outline():
            return _add_outline(solid)
        case Box(low, high, radius):
            tag = occ.addBox(*low, *np.subtract(high, low))
            if not radius:
                return 3, tag
            loops = [occ.getCurveLoops(face)[1][0] for face in occ.getSurfaceLoops(tag)[1][0]]
            rounded: Entity = occ.fillet([tag], sorted(set(np.abs(loops).flat)), [radius])[0]
            return rounded
        case Ball((x, y, z), radius, float(floor), sideways=True):
            ball = [(3, occ.addSphere(x, y, z, radius))]
            occ.rotate(ball, x, y, z, 0, 1, 0, math.pi / 2)
            above = occ.addBox(x - 2 * radius, y - 2 * radius, floor, 4 * radius, 4 * radius, 3 * radius)
            cap: Entity = occ.intersect(ball, [(3, above)])[0][0]
            return cap
        case Ball(centre, radius, floor, half):
            latitude = -math.pi / 2 if floor is None else math.asin((floor - centre[2]) / radius)
            return 3, occ.addSphere(*centre, radius, angle1=latitude, angle3=math.pi * (1 if half else 2))
        case Cylinder(centre, axis, radius):
            half_length = radius * np.array(axis)
            return 3, occ.addCylinder(*np.subtract(centre, half_length), *2 * half_length, radius)
        case Revolved():
            return _add_revolved(solid, dimension)
        case Prism(corners, half_width):
            points = [occ.addPoint(x, -half_width, z) for x, z in corners]
            loop = occ.addCurveLoop([occ.addLine(points[i - 1], point) for i, point in enumerate(points)])
            drawn: Entity = occ.extrude([(2, occ.addPlaneSurface([loop]))], 0, 2 * half_width, 0)[1]
            return drawn


def _add_outline(outline: Outline) -> Entity:
    """Add an area, or a line that consists of a single curve."""
    chains = [_add_chain(chain) for chain in outline.chains]
    if outline.is_area:
        return 2, occ.addPlaneSurface([occ.addCurveLoop(curves) for curves in chains])
    ((curve,),) = chains
    return 1, curve


def _add_chain(chain: Chain) -> list[int]:
    ends = {point: occ.addPoint(*point, 0) for point in dict.fromkeys([*(each[0] for each in chain), chain[-1][-1]])}
    curves = []
    for start, *between, end in chain:
        through = [occ.addPoint(*point, 0) for point in between]
        curves.append(add_curve(ends[start], through, ends[end]))
    return curves


def add_curve(start: int, through: list[int], end: int) -> int:
    """Add a line, an arc through one point, or a spline through several. The points in between are removed."""
    if len(through) == 1:
        curve = occ.addCircleArc(start, through[0], end, center=False)
    else:
        curve = occ.addSpline([start, *through, end]) if through else occ.addLine(start, end)
    occ.remove([(0, point) for point in through])
    return int(curve)


def _add_revolved(solid: Revolved, dimension: int) -> Entity:
    # In 3D the outline is drawn at y < 0, which puts the seam into the half that a half model drops.
    side = 1 if dimension == 2 else -1
    points = [occ.addPoint(corner.x, side * corner.r, 0) for corner in solid.outline]
    curves = []
    for i, corner in enumerate(solid.outline):
        if corner.centre is None:
            curves.append(occ.addLine(points[i - 1], points[i]))
        else:
            centre = occ.addPoint(corner.centre[0], side * corner.centre[1], 0)
            curves.append(occ.addCircleArc(points[i - 1], centre, points[i]))
            occ.remove([(0, centre)])
    body: Entity = (2, occ.addPlaneSurface([occ.addCurveLoop(curves)]))
    if dimension == 3:
        outline = body
        body = next(e for e in occ.revolve([outline], 0, 0, 0, 1, 0, 0, 2 * math.pi) if e[0] == 3)
        occ.remove([outline], recursive=True)
        occ.rotate([body], 0, 0, 0, 0, 1, 0, solid.tilt)
    occ.translate([body], *solid.origin)
    return body


def fused(solids: tuple[Solid, ...], dimension: int, from_file: dict[int, Entity]) -> list[Entity]:
    """Return the union of the solids, which keeps the thin lenses between overlapping ones out of the mesh.

    Each half of the list is fused first, since in a single call OpenCASCADE intersects every pair, even buried ones.
    """
    if len(solids) == 1:
        return [_add(solids[0], dimension, from_file)]
    middle = len(solids) // 2
    return list(occ.fuse(*(fused(half, dimension, from_file) for half in (solids[:middle], solids[middle:])))[0])


def halved(body: Entity, mirror: Mirror) -> Entity:
    """Return the half of a body that the mirror's normal points into. The plane must pass near its middle."""
    low, high = bounding_boxes([body])[0]
    middle, reach = (low + high) / 2, float(lengths(high - low))
    base = middle - mirror.heights(middle) * np.array(mirror.normal)
    half: Entity = occ.intersect([body], [(3, occ.addCylinder(*base, *reach * np.array(mirror.normal), reach))])[0][0]
    return half


def rotate_onto(shapes: list[Entity], x_to: Floats, z_to: Floats) -> None:
    """Rotate shapes about the origin, so that x and z come to lie along two orthogonal unit vectors."""
    pivot, x = np.cross((0.0, 0.0, 1.0), z_to), np.array([1.0, 0.0, 0.0])
    angle = math.atan2(lengths(pivot), z_to[2])
    pivot = unit_vectors(pivot) if lengths(pivot) > 1e-12 else x
    x = math.cos(angle) * x + math.sin(angle) * np.cross(pivot, x) + (1 - math.cos(angle)) * pivot[0] * pivot
    for axis, by in ((pivot, angle), (z_to, math.atan2(np.cross(x, x_to) @ z_to, x @ x_to))):
        if by:
            occ.rotate(shapes, 0, 0, 0, *axis, by)


def faces_of(part: Entity) -> list[int]:
    """Return the faces of a solid, or the face itself."""
    return np.abs(gmsh.model.getAdjacencies(*part)[1]).tolist() if part[0] == 3 else [part[1]]


def curves_of(face: int) -> list[int]:
    return sorted(set(np.abs(gmsh.model.getAdjacencies(2, face)[1]).tolist()))


def owners_of(entity: Entity) -> list[int]:
    """Return the entities of the next higher dimension that this one bounds."""
    return list(gmsh.model.getAdjacencies(*entity)[0])


def bounding_boxes(shapes: list[Entity]) -> Floats:
    """Return the corners [shape, low or high, axis]."""
    return np.reshape([occ.getBoundingBox(*shape) for shape in shapes], (-1, 2, 3))


def curve_samples(curve: int, count: int) -> Floats:
    """Return points along a curve, from end to end."""
    (start,), (end,) = gmsh.model.getParametrizationBounds(1, curve)
    return np.reshape(gmsh.model.getValue(1, curve, np.linspace(start, end, count)), (-1, 3))


def face_samples(face: int, count: int) -> Floats:
    """Return the parameters (u, v, u, v, ...) of a grid on a face's surface that avoids its poles and seams."""
    low, high = np.array(gmsh.model.getParametrizationBounds(2, face))
    return np.ravel(low + (high - low) * (np.array(list(np.ndindex(count, count))) + 0.4) / count)


def node_coordinates(dimension: int) -> Floats:
    """Return the coordinates of the nodes of Gmsh's mesh, indexed by node tag."""
    tags, coordinates, _ = gmsh.model.mesh.getNodes(returnParametricCoord=False)
    points = np.zeros((int(tags.max(initial=0)) + 1, dimension))
    points[tags] = coordinates.reshape(-1, 3)[:, :dimension]
    return points
