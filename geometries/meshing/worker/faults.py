"""Finding the faults that keep a part of a CAD file from being meshed, before any meshing is tried."""

import math

import gmsh
import numpy as np

from geometries.arrays import Floats, dot, lengths, unit_vectors
from geometries.files.inventory import REPAIR, Fault
from geometries.meshing.worker.solids import ANALYTIC, curve_samples, curves_of, face_samples

occ = gmsh.model.occ

# A face without any surface is a hole if its border is wider than this share of its part.
HOLE = 1e-3
# A thread's pitch is below this share of its radius, and so below the cells that its curvature asks for.
THREAD_PITCH = 0.5
# The edges of a thread make at least this many turns together.
THREAD_TURNS = 4.0


def fault_of(faces: list[int], size: float, scale: float) -> Fault | None:
    """Return what is wrong with the part that has these faces, if anything. The faces must be triangulated."""
    turns, on_thread = 0.0, np.zeros(3)
    for face in faces:
        curves = curves_of(face)
        if not len(gmsh.model.mesh.getElementsByType(2, face)[0]):
            border = np.vstack([curve_samples(curve, 9) for curve in curves])
            if np.linalg.svd(border - border.mean(axis=0))[1][1] > HOLE * size:
                return Fault("has a face without a surface", scale * border.mean(axis=0), REPAIR)
        elif (place := _through_its_axis(face)) is not None:
            return Fault("has a face that crosses itself", scale * place, REPAIR)
        elif gmsh.model.getType(2, face) not in ANALYTIC and (own := _thread_turns(face, curves)):
            turns, on_thread = turns + own, curve_samples(curves[0], 3)[1]
    if turns > THREAD_TURNS:
        cure = "That is too much detail to mesh. Replace it with a plain cylinder, or ignore the part."
        return Fault("has a thread", scale * on_thread, cure)
    return None


def _through_its_axis(face: int) -> Floats | None:
    """Return the point at which a surface of revolution crosses its own axis, if it does."""
    if gmsh.model.getType(2, face) not in ("Torus", "Surface of Revolution"):
        return None
    (u, low), (_, high) = gmsh.model.getParametrizationBounds(2, face)
    places = np.column_stack([np.full(24, u), np.linspace(low, high, 26)[1:-1]]).ravel()
    around = np.reshape(gmsh.model.getDerivative(2, face, places), (-1, 2, 3))[:, 0]
    radii = around @ around[lengths(around).argmax()]
    if radii.min() >= -1e-3 * radii.max():
        return None
    return np.asarray(np.reshape(gmsh.model.getValue(2, face, places), (-1, 3))[np.abs(radii).argmin()])


def _thread_turns(face: int, curves: list[int]) -> float:
    """Return how many turns the helical edges of a thread's flank make. Any other face, such as a wire's, has none."""
    curves = [curve for curve in curves if gmsh.model.getType(1, curve) not in ("Line", "Circle", "Ellipse")]
    if not (turns := sum(map(_helix_turns, curves))):
        return 0.0
    width = 2 * occ.getMass(2, face) / sum(occ.getMass(1, curve) for curve in curves)
    return turns if width * np.median(gmsh.model.getCurvature(2, face, face_samples(face, 3))) < 1 else 0.0


def _helix_turns(curve: int) -> float:
    """Return a curve's turns if it is a fine helix, with constant curvature and slope, and otherwise 0."""
    (start,), (end,) = gmsh.model.getParametrizationBounds(1, curve)
    # Uneven steps keep the samples from landing at the same angle of every turn.
    places = start + (end - start) * np.linspace(0.1, 0.9, 12) ** 1.37
    curvatures = gmsh.model.getCurvature(1, curve, places)
    if not curvatures.min() > 0.7 * curvatures.max():
        return 0.0
    tangents: Floats = unit_vectors(np.reshape(gmsh.model.getDerivative(1, curve, places), (-1, 3)))
    rises = dot(tangents, np.linalg.svd(tangents - tangents.mean(axis=0))[2][-1])
    rise = abs(rises.mean())
    if np.ptp(rises) < rise and 0.005 < 2 * math.pi * rise < THREAD_PITCH and lengths(tangents.std(axis=0)) > 0.1:
        return float(occ.getMass(1, curve) * np.median(curvatures) / (2 * math.pi))
    return 0.0
