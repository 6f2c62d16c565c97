"""Whether solids in space are bodies of revolution about one axis, so that their section can be solved instead."""

import numpy as np

from geometries.arrays import Floats, dot, lengths, unit_vectors
from geometries.symmetry import Axial

# How far a normal may miss the axis, in radians. A circle that is fitted with four cubic splines misses by 2e-3.
SKEW, SPLINE_SKEW = 2e-5, 3e-3


def common_axis(points: Floats, normals: Floats, slack: float, spline_slacks: Floats) -> Axial | None:
    """Return the axis of revolution of closed surfaces, given samples of them, or None if they have none.

    Every normal must meet the axis within `slack` [mm], and that of a spline within its entry of `spline_slacks` more.
    A rotation moves p by a × p + b, and must move no point along its normal. That is a linear problem in a and b.
    """
    middle = points.mean(axis=0)
    moments = np.cross(points - middle, normals)
    shifts = np.linalg.lstsq(normals, -moments)[0]
    axis = np.linalg.svd(moments + normals @ shifts, full_matrices=False)[2][-1]
    # Where any axis will do, as for concentric balls, one of the file's own is the natural choice.
    for each in (*np.eye(3)[::-1], axis * np.sign(axis[np.abs(axis).argmax()])):
        origin = middle + np.cross(each, shifts @ each)
        moves = np.cross(each, points - origin)
        radii = lengths(moves)
        if (np.abs(dot(moves, normals)) <= SKEW * radii + slack + np.minimum(SPLINE_SKEW * radii, spline_slacks)).all():
            side = np.eye(3)[np.abs(each).argmin()]
            radial = unit_vectors(side - each * (side @ each))
            origin = (origin - each * (origin @ each)).round(9) + 0.0
            return Axial(*(tuple(vector.tolist()) for vector in (origin, each, radial)))
    return None
