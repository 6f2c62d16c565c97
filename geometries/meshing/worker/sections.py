"""Cutting solids of revolution to their sections in the half plane (x, r)."""

import math

import gmsh
import numpy as np

from geometries.arrays import Floats, lengths
from geometries.errors import MeshError
from geometries.meshing.worker.solids import Entity, add_curve, bounding_boxes, curve_samples, curves_of, faces_of
from geometries.symmetry import Axial

occ = gmsh.model.occ

# An odd angle keeps the cut off the seams of round faces.
CUT_ANGLE = 1.0
SAMPLES = 65
# A curve counts as a line or an arc if it deviates from one by less than this share of the solid's size.
FIT = 2e-5
# A solid's edges must lie within this share of its size from the samples of its section.
MISS = 0.01


def sections(solids: dict[int, Entity], placement: Axial) -> dict[int, Entity]:
    """Replace the model with the solids' sections. They are redrawn, since a cut through a spline has ripples."""
    outlines = {number: _cut(solid, placement) for number, solid in solids.items()}
    gmsh.clear()
    return {number: (2, occ.addPlaneSurface(list(map(_loop, loops)))) for number, loops in outlines.items()}


def _cut(solid: Entity, placement: Axial) -> list[list[Floats]]:
    """Return the section's loops, the outer one first, as ordered samples (x, r) of their curves."""
    low, high = bounding_boxes([solid])[0]
    x = placement.folded((low + high)[None] / 2)[0, 0]
    reach = float(lengths(high - low))
    outward = math.cos(CUT_ANGLE) * np.array(placement.radial)
    outward += math.sin(CUT_ANGLE) * np.cross(placement.axis, placement.radial)
    frame = np.array([(x - reach, 0), (x + reach, 0), (x + reach, reach), (x - reach, reach)])
    points = [occ.addPoint(*corner) for corner in placement.origin + frame @ [placement.axis, outward]]
    plane = occ.addPlaneSurface([occ.addCurveLoop([occ.addLine(points[i - 1], points[i]) for i in range(4)])])
    curves = {curve for face in faces_of(solid) for curve in curves_of(face)}
    on_edges = placement.folded(np.vstack([curve_samples(curve, 5) for curve in curves]))
    faces = occ.intersect([(2, plane)], [solid], removeTool=False)[0]
    if len(faces) != 1:
        raise MeshError("A body of revolution could not be cut to its section.")
    occ.synchronize()
    loops = [
        _chained([placement.folded(curve_samples(curve, 16 * SAMPLES - 15)) for curve in np.abs(curves)])
        for curves in occ.getCurveLoops(faces[0][1])[1]
    ]
    outline = np.vstack([curve for loop in loops for curve in loop])
    if max(lengths(outline - point).min() for point in on_edges) > MISS * reach:
        raise MeshError("The section of a body of revolution misses some of its edges.")
    return sorted(loops, key=lambda loop: -np.vstack(loop)[:, 1].max())


def _chained(curves: list[Floats]) -> list[Floats]:
    """Return the curves ordered so that each starts where the one before it ends. A single closed curve is halved."""
    if len(curves) == 1:
        return [curves[0][: len(curves[0]) // 2 + 1], curves[0][len(curves[0]) // 2 :]]
    chain = [curves.pop()]
    while curves:
        number, turned = divmod(int(lengths(np.array([c[[0, -1]] for c in curves]) - chain[-1][-1]).argmin()), 2)
        chain.append(curves.pop(number)[:: -1 if turned else 1])
    return chain


def _loop(curves: list[Floats]) -> int:
    slack = FIT * float(np.ptp(np.vstack(curves), axis=0).max())
    curves = [curve for curve in curves if np.ptp(curve, axis=0).max() > slack]
    on_axis = min(10 * slack, 0.01 * np.vstack(curves)[:, 1].max())
    corners = [occ.addPoint(x, r if r > on_axis else 0.0, 0) for x, r in (curve[-1] for curve in curves)]
    return int(occ.addCurveLoop([_curve(corners[i - 1], corners[i], curve, slack) for i, curve in enumerate(curves)]))


def _curve(start: int, end: int, samples: Floats, slack: float) -> int:
    """Add a line, an arc or a spline through the samples, whichever is the first to fit."""
    z = samples @ (1, 1j)
    steps = np.diff(z)
    along = np.append(0, np.cumsum(np.abs(steps)))
    turned = np.append([0, 0], np.cumsum(np.abs(np.angle(steps[1:] * steps[:-1].conj()))))
    # A sharp tip needs as many points as a long, gentle stretch.
    effort = along / along[-1] + turned / math.pi
    inner = z[np.unique(np.searchsorted(effort, np.linspace(0, effort[-1], SAMPLES)[1:-1]).clip(1, len(z) - 2))]
    # The cut is least accurate at a pole, so samples near the axis are dropped.
    inner = inner[inner.imag >= 0.02 * min(z.imag.max(), along[-1])] if z.imag.min() < 10 * slack else inner
    chord = z[-1] - z[0]
    if np.abs(((inner - z[0]) / chord).imag).max(initial=0) * abs(chord) < slack:
        return int(occ.addLine(start, end))
    middle = inner[len(inner) // 2]
    ratio = (middle - z[0]) / chord
    centre = z[0] + chord * (ratio - abs(ratio) ** 2) / (2j * ratio.imag or 1e-30)
    is_arc = np.abs(np.abs(inner - centre) - abs(middle - centre)).max() < slack
    through = [occ.addPoint(each.real, each.imag, 0) for each in ([middle] if is_arc else inner)]
    return add_curve(start, through, end)
