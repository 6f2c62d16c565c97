"""Placing droplets on curved solids."""

import math
from collections.abc import Sequence

import gmsh
import numpy as np

from geometries.arrays import Floats, lengths, unit_vectors
from geometries.errors import MeshError
from geometries.meshing.scene import Droplet
from geometries.meshing.worker.solids import Entity, bounding_boxes, rotate_onto

occ = gmsh.model.occ

# The search for the nearest shape tries this many nearest bounding boxes, and all boxes that contain the point.
CANDIDATES = 6
# A face's normal replaces that of the mesh if the cosine between them is above this.
SAME_FACE = 0.8
# Below this contact angle, a ball lies deep enough for its seam to be hidden in the solid.
BURIED_BELOW = math.radians(80)
# A direction that no normal is likely to have.
ASKEW = (0.6, 0.48, 0.64)


def standing_on(droplets: Sequence[Droplet], solids: list[Entity]) -> list[Entity]:
    """Return what the solids leave of each droplet's ball. A piece that pokes out on their far side is dropped."""
    occ.synchronize()
    faces = gmsh.model.getBoundary(solids, combined=False, oriented=False)
    boxes = bounding_boxes(faces)
    balls, tops = [], []
    for each in droplets:
        # The position comes from a mesh, which only approximates the true surface.
        face, base = _nearest(np.array(each.base), faces, boxes)
        normal = np.array(gmsh.model.getNormal(face[1], gmsh.model.getParametrization(*face, base)))
        agreement = float(normal @ each.normal)
        normal = np.sign(agreement) * normal if abs(agreement) > SAME_FACE else np.array(each.normal)
        balls.append(_ball(each, base, normal))
        tops.append(base + each.cap.height * normal)
    pieces = occ.cut(occ.fuse(balls[:1], balls[1:])[0] if balls[1:] else balls, solids, removeTool=False)[0]
    boxes = bounding_boxes(pieces)
    found = [_nearest(top, pieces, boxes) for top in tops] if pieces else []
    if not found or any(
        lengths(near - top) > each.cap.reach for (_, near), top, each in zip(found, tops, droplets, strict=True)
    ):
        raise MeshError("A droplet was lost where it meets the surface.")
    kept = list(dict.fromkeys(piece for piece, _ in found))
    occ.remove([piece for piece in pieces if piece not in kept], recursive=True)
    return kept


def _nearest(place: Floats, shapes: list[Entity], boxes: Floats) -> tuple[Entity, Floats]:
    """Return the nearest of the shapes, and its nearest point."""
    point = occ.addPoint(*place)
    apart = np.maximum(boxes[:, 0] - place, place - boxes[:, 1]).max(axis=1)
    near = np.union1d(np.argsort(apart)[:CANDIDATES], np.flatnonzero(apart < 0))
    found = {shapes[row]: occ.getDistance(0, point, *shapes[row]) for row in near}
    occ.remove([(0, point)])
    shape = min(found, key=lambda each: found[each][0] if found[each][0] >= 0 else math.inf)
    return shape, np.array(found[shape][4:])


def _ball(droplet: Droplet, base: Floats, normal: Floats) -> Entity:
    """Add a droplet's ball, with its seam inside the solid if possible, since a seamless face meshes most reliably."""
    across = unit_vectors(np.cross(normal, ASKEW))
    pole = unit_vectors(normal + droplet.lean * across)
    seam = np.cross(pole, across)
    if droplet.cap.angle < BURIED_BELOW and not droplet.lean:
        pole, seam = across, -normal
    ball = [(3, occ.addSphere(0, 0, 0, droplet.cap.ball_radius))]
    rotate_onto(ball, unit_vectors(seam), pole)
    occ.translate(ball, *base + droplet.cap.centre_height * normal)
    return ball[0]
