"""A slab with the default electrodes and droplets in an earthed cube, for Netgen's own mesher."""

import math
import operator
from functools import reduce
from itertools import pairwise, product
from typing import Any

import netgen.meshing
from netgen import occ

from benchmarks.ngsolve_peer import meshed
from geometries.shapes import Needle
from geometries.slab.arrangement import Slab

ORIGIN = occ.Pnt(0, 0, 0)


def _needle() -> Any:
    tip, angle, cone = 0.25, math.radians(15), Needle().cone_length
    outline = [(tip * math.sin(angle), tip * math.cos(angle)), (-cone, 1.5), (-25, 1.5), (-25, 0), (tip, 0)]
    points = [occ.Pnt(x, -r, 0) for x, r in outline]
    edges = [occ.ArcOfCircle(points[-1], occ.Pnt(tip * 0.8, -tip * 0.6, 0), points[0])]
    edges += [occ.Segment(a, b) for a, b in pairwise(points)]
    needle = occ.Face(occ.Wire(edges)).Revolve(occ.Axis(ORIGIN, occ.X), 360)
    needle = needle.Rotate(occ.Axis(ORIGIN, occ.Y), 30).Move((-15.25, 0, 0.2))
    needle.faces.Min(occ.X).maxh = 2  # or the rim of its flat end gets too few points to be meshed
    return needle


def _plate(start: float) -> Any:
    plate = occ.Box((start, -30, -0.05), (start + 10, 30, 4.95))
    return plate.MakeFillet(plate.edges, 1)


def own_mesh(slab: Slab, scale: float, order: int, grading: float) -> Any:
    """The half model where fieldsim takes that, refined at the path's ends and where it passes a droplet."""
    pointed, drops = isinstance(slab.live, Needle), slab.droplets
    live, ground, front = _needle() if pointed else _plate(-25), _plate(15), 0 if drops.symmetric else -1
    cube = occ.Box((-150, 150 * front, -150), (150, 150, 150))
    live.faces.name, ground.faces.name, cube.faces.name = "live", "ground", "outer"
    if drops.symmetric:
        cube.faces.Min(occ.Y).name = "symmetry"
    ball = occ.Sphere(ORIGIN, drops.ball_radius)
    if drops.symmetric:
        # Netgen stumbles on a pole and a seam that lie in the plane of symmetry, so they go below the slab's top.
        ball = ball.Rotate(occ.Axis(ORIGIN, occ.Y), 90)
    above, body = occ.Box((-50, 50 * front, 0), (50, 50, 5)), occ.Box((-50, 50 * front, -5), (50, 50, 0))
    water = [(ball.Move((x, y, drops.centre_height)) * above).mat("water") for x, y in drops.positions]
    for drop in () if drops.symmetric else water:
        drop.edges.maxh = drops.radius  # or a whole rim gets too few points, and Netgen aborts
    air = reduce(operator.sub, (body, live, ground, *water), cube)
    settings = netgen.meshing.MeshingParameters(
        maxh=80, grading=grading, curvaturesafety=0.7 / scale, segmentsperedge=0.3, optsteps2d=2, optsteps3d=1
    )
    settings.RestrictH(*((-15, 0, 0.25, 0.02 * scale) if pointed else (-15.5, 0, 0.1, 0.2 * scale)))
    settings.RestrictH(15.5, 0, 0.1, 0.2 * scale)
    for (x, y), side in product(drops.positions, (-1, 1)):
        if abs(y) < drops.radius:
            settings.RestrictH(x + 0.97 * side * math.sqrt(drops.radius**2 - y**2), 0, 0.1, 0.15 * scale)
    solids = [air.mat("air"), (body - live - ground).mat("slab"), *water]
    return meshed(occ.OCCGeometry(occ.Glue(solids)), settings, order)
