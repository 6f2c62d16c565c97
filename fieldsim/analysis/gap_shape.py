"""What a spark meets on its way: how sharp the gap's two ends are, and whether a conductor lies behind the surface."""

from dataclasses import dataclass

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.nearest import Sheet
from fieldsim.physics.waveform import ON_A_SOLID, Sharpness
from fieldsim.solver.field import Field
from geometries.arrays import dot, unit_vectors
from geometries.specimen import EARTHED, Role

# An end counts as a point once its field is this many times the gap's weakest, and not at all below the first.
SHARP_RATIOS = (1.2, 3.0)
# The shares of the arcing path between which the mean field is taken. The first and last stretch are the ends.
STRETCHES = np.array([0, 0.02, 0.15, 0.3, 0.5, 0.7, 0.85, 0.98, 1])
# An end lies on a solid up to the first of these shares of the arcing distance from it, and not from the second.
BESIDE_A_SOLID = (0.3, 0.6)
# A conductor lies behind a surface if it is within this cosine of straight inwards.
BEHIND = 0.9
BACKING_SAMPLES = 200


@dataclass(frozen=True)
class Backing:
    """The part of the creepage path that has the opposite conductor behind it, as over a back plane or on a bushing."""

    length: float
    share: float
    thickness: float
    """Of the solid there, as a harmonic mean."""


def sharpness(geometry: GeometryAnalysis, field: Field) -> Sharpness:
    """From the potential along the arcing path, which converges even where the path starts on an edge."""
    if geometry.specimen.named(Role.FLOATING):
        # Floating metal has ends of its own, and a sharp one can start a streamer of either polarity.
        return Sharpness(1.0, 1.0)
    way = geometry.arcing
    found = field.system.locator.locate(way.at(way.length * STRETCHES[1:-1]))
    inside = np.concatenate([[True], found.cells >= 0, [True]])
    potential = np.concatenate([[1], field.potential_at(found), [0]])[inside]
    means = np.abs(np.diff(potential)) / np.diff(STRETCHES[inside])
    ends = np.interp(np.log(means[[0, -1]].clip(min=1e-12) / max(means.min(), 1e-12)), np.log(SHARP_RATIOS), (0, 1))
    if geometry.solids:
        clearances = geometry.solids.nearest(way.points[[0, -1]]).distances / way.length
        ends = np.maximum(ends, np.interp(clearances, BESIDE_A_SOLID, (ON_A_SOLID, 0)))
    return Sharpness(*ends.tolist())


def backings(geometry: GeometryAnalysis) -> list[Backing]:
    """One for sparks from the live end over earthed metal, and one for the reverse, as far as there are any."""
    way, specimen, found = geometry.creepage, geometry.specimen, []
    if not (way and geometry.solids):
        return []
    points, skin = way.at((np.arange(BACKING_SAMPLES) + 0.5) * way.length / BACKING_SAMPLES), specimen.skin
    inwards = -geometry.solids.normals(geometry.solids.nearest(points))
    for roles in (EARTHED, (Role.LIVE,)):
        buried = skin.nodes[specimen.having(skin.inside, Role.SOLID) & specimen.having(skin.face, *roles)]
        if len(buried):
            feet = Sheet(specimen.mesh.points, buried).nearest(points)
            behind = dot(unit_vectors(feet.points - points), inwards) > BEHIND
            # An electrode's own footprint, pressed a little into the solid, is behind nothing.
            behind &= feet.distances > 0.1
            if behind.any():
                share = float(behind.mean())
                found.append(Backing(share * way.length, share, float(1 / np.mean(1 / feet.distances[behind]))))
    return found
