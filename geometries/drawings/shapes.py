"""The outlines of circles, and of polygons and lines with rounded corners. Points are complex numbers here."""

import cmath
import math
from collections.abc import Sequence

from geometries.errors import GeometryError
from geometries.outline import Curve, Outline

# Points that lie closer than this [mm] are one point.
SAME_POINT = 1e-6


def circle(centre: complex, radius: float) -> Outline:
    if radius <= SAME_POINT:
        raise GeometryError(f"has a radius of {radius:g} mm. It must be above 0.")
    points = [centre + radius * turn for turn in (-1j, 1, 1j, -1, -1j)]
    return Outline(((_curve(*points[:3]), _curve(*points[2:])),))


def polyline(corners: Sequence[complex], radii: Sequence[float], is_area: bool) -> Outline:
    """Return a polygon or an open line. Each corner is rounded with its own radius, which may be 0."""
    kept = [n for n in range(len(corners)) if not n or abs(corners[n] - corners[n - 1]) > SAME_POINT]
    if is_area and abs(corners[kept[-1]] - corners[0]) <= SAME_POINT:
        kept.pop()
    if len(kept) < 2 + is_area:
        raise GeometryError(f"has no {'area' if is_area else 'length'}, since its points coincide.")
    points = [corners[n] for n in kept]
    count = len(points)
    radii = [radii[n] if is_area or 0 < at < count - 1 else 0.0 for at, n in enumerate(kept)]
    fillets = [_fillet(points[n - 1], points[n], points[(n + 1) % count], radii[n]) for n in range(count)]
    curves: list[list[complex]] = []
    for n in range(not is_area, count):
        start, end, side = fillets[n - 1][-1], fillets[n][0], points[n] - points[n - 1]
        room = ((end - start) / side).real * abs(side)
        if room < -SAME_POINT:
            raise GeometryError(
                f"has no room to round the side from {_point_text(points[n - 1])} to {_point_text(points[n])}, "
                f"which is {abs(side):.4g} mm long. Its corners need {abs(side) - room:.4g} mm. Use a smaller radius."
            )
        if room > SAME_POINT:
            curves.append([start, end])
        if len(fillets[n]) == 3:
            curves.append(fillets[n])
    starts = [curves[n - 1][-1] if n or is_area else curves[0][0] for n in range(len(curves))]
    return Outline((tuple(_curve(start, *own[1:]) for start, own in zip(starts, curves, strict=True)),), is_area)


def _fillet(before: complex, corner: complex, after: complex, radius: float) -> list[complex]:
    """Return the start, middle and end of a corner's rounding arc, or only the corner if it is sharp."""
    if radius < 0:
        raise GeometryError(f"has a corner radius of {radius:g} mm. It must be at least 0.")
    if not radius or radius * abs(turn := cmath.phase((after - corner) / (corner - before))) < 100 * SAME_POINT:
        return [corner]
    ahead = (corner - before) / abs(corner - before)
    start = corner - ahead * radius * math.tan(abs(turn) / 2)
    centre = start + 1j * ahead * math.copysign(radius, turn)
    return [centre + (start - centre) * cmath.rect(1, turn * share) for share in (0, 0.5, 1)]


def _curve(*points: complex) -> Curve:
    return tuple((round(point.real, 9) + 0.0, round(point.imag, 9) + 0.0) for point in points)


def _point_text(point: complex) -> str:
    return f"[{point.real:.4g}, {point.imag:.4g}]"
