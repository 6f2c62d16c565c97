"""Finding a mirror plane of the solids in a CAD file."""

from collections.abc import Iterator

import gmsh
import numpy as np

from geometries.arrays import Floats, lengths, unit_vectors
from geometries.meshing.worker.solids import Entity, curve_samples, curves_of, face_samples, faces_of
from geometries.symmetry import Mirror

occ = gmsh.model.occ

# OpenCASCADE's centre of a spline solid can be off by this share of its size.
CENTRE_ERROR = 0.01
# A face can bulge out of the bounds of its samples by this share of their size.
BULGE = 0.15


def mirror_plane(groups: list[list[Entity]], slack: float) -> Mirror | None:
    """Return a plane that reflects each group of parts onto itself, to within `slack` [mm]."""
    bodies = [_Group(parts) for parts in groups]
    for plane in _candidates(bodies):
        if all(body.balances_on(plane) for body in bodies) and all(body.is_mirrored(plane, slack) for body in bodies):
            return plane
    return None


def _candidates(groups: list["_Group"]) -> Iterator[Mirror]:
    """Yield the planes to try. A mirror plane contains the centre of mass and is normal to a principal axis."""
    low, high = np.min([each.low for each in groups], axis=0), np.max([each.high for each in groups], axis=0)
    centre = np.mean([each.centre for each in groups], axis=0)
    inertia = sum(each.inertia_about(centre) for each in groups)
    # The seams and poles of round faces mostly lie in the plane y = 0, and OpenCASCADE cuts best along those.
    axes, seen = np.eye(3)[[1, 0, 2]], set()
    planes = [((low + high) / 2, axis) for axis in axes] + [(centre, axis) for axis in axes]
    for origin, axis in planes + [(centre, axis) for axis in np.linalg.eigh(inertia)[1].T]:
        normal = unit_vectors(axis.round(9) * np.sign(axis[np.abs(axis).argmax()])) + 0.0
        point = round(origin @ normal, 6) * normal + 0.0
        plane = Mirror(tuple(point.tolist()), tuple(normal.tolist()))
        if plane not in seen:
            seen.add(plane)
            yield plane


class _Group:
    """Parts that a reflection may swap with each other."""

    def __init__(self, parts: list[Entity]) -> None:
        self._parts, self._faces = parts, [face for part in parts for face in faces_of(part)]
        self._samples = [_points_on(face) for face in self._faces]
        # OpenCASCADE's own bounds of a part of a torus can be too small.
        self._boxes = np.array([(each.min(axis=0), each.max(axis=0)) for each in self._samples])
        self.low, self.high = self._boxes[:, 0].min(axis=0), self._boxes[:, 1].max(axis=0)
        self._masses = np.abs([occ.getMass(*part) for part in parts])
        self._centres = np.array([occ.getCenterOfMass(*part) for part in parts])
        self.centre = self._masses @ self._centres / self._masses.sum()

    def inertia_about(self, point: Floats) -> Floats:
        """Return the inertia tensor about a point, per unit mass."""
        own = np.reshape([occ.getMatrixOfInertia(*part) for part in self._parts], (-1, 3, 3)).sum(axis=0)
        arms = (self._centres - point) * np.sqrt(self._masses)[:, None]
        return np.asarray((own + np.square(arms).sum() * np.eye(3) - arms.T @ arms) / self._masses.sum())

    def balances_on(self, plane: Mirror) -> bool:
        return bool(abs(plane.heights(self.centre)) < CENTRE_ERROR * lengths(self.high - self.low))

    def is_mirrored(self, plane: Mirror, slack: float) -> bool:
        """Return whether the image of every face lies on the group's faces, however their seams divide them."""
        # Small details are the likeliest to lack an image.
        rows = np.argsort(lengths(self._boxes[:, 1] - self._boxes[:, 0]))
        return all(self._contains(plane.reflected(self._samples[row]), slack) for row in rows)

    def _contains(self, points: Floats, slack: float) -> bool:
        low, high = self._boxes.transpose(1, 0, 2)
        beyond = np.maximum(low - points[:, None], points[:, None] - high).max(axis=2)
        within = beyond < slack + BULGE * lengths(high - low)
        # A face's mirror image has nearly the same bounds as these points, so the most similar face is tried first.
        mismatch = lengths(self._boxes - (points.min(axis=0), points.max(axis=0))).sum(axis=1)
        for row in np.argsort(mismatch):
            if (near := np.flatnonzero(within[:, row])).size:
                closest = np.reshape(gmsh.model.getClosestPoint(2, self._faces[row], points[near].ravel())[0], (-1, 3))
                found = near[lengths(closest - points[near]) <= slack] if len(closest) == len(near) else near[:0]
                points, within = np.delete(points, found, axis=0), np.delete(within, found, axis=0)
            if not len(points):
                return True
        return False


def _points_on(face: int) -> Floats:
    """Return points on a face's border, and also within it if it is doubly curved."""
    points = [curve_samples(curve, 5) for curve in curves_of(face)]
    if gmsh.model.getType(2, face) not in ("Plane", "Cylinder", "Cone"):
        places = face_samples(face, 4).reshape(-1, 2)
        inside = [each for each in places if gmsh.model.isInside(2, face, each, parametric=True)]
        points.append(np.reshape(gmsh.model.getValue(2, face, np.ravel(inside)), (-1, 3)))
    return np.vstack(points)
