"""The planes that a case asks for in `report.cuts`, and how much of each is shown."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from fieldsim.case import model
from fieldsim.report.views.framing import Cut, Framing
from fieldsim.report.views.sections import FieldSection, section
from fieldsim.report.views.view import View, aligned_axis, bounds, grown, perpendicular_part, widened
from geometries.arrays import Floats, unit_vectors
from geometries.specimen import Role
from geometries.symmetry import Axial

NAMES = ("Across the cut", "Up the cut")


def view_of(asked: model.Cut, upwards: Sequence[Floats]) -> View:
    """Return a view of the plane. The first of `upwards` that is not normal to the plane points up."""
    given = np.eye(3)["xyz".index(asked.normal)] if isinstance(asked.normal, str) else np.array(asked.normal)
    normal = unit_vectors(given / np.abs(given).max())
    upward = next(each for each in (*upwards, *np.eye(3)[::-1]) if abs(each @ normal) < 0.999)
    if np.count_nonzero(normal) == 1:
        right, up = np.eye(3)[normal == 0]
        right, up = (up, right) if abs(right @ upward) > abs(up @ upward) else (right, up)
    else:
        up = unit_vectors(perpendicular_part(upward, normal)).round(14) + 0.0
        right = np.cross(up, normal).round(14)
        right = right * np.sign(right[np.abs(right).argmax()]) + 0.0
    return View.through(np.array(asked.through_mm), right, up, NAMES)


def _upwards(framing: Framing) -> list[Floats]:
    """Return the preferred upward directions: z, unless the part is round about y, and then the side view's."""
    symmetry, side = framing.specimen.symmetry, framing.orientation.side.axes[1]
    about_y = isinstance(symmetry, Axial) and aligned_axis(np.array(symmetry.axis)) == 1
    return [side] if about_y else [np.eye(3)[2], side]


def user_cut(framing: Framing, asked: model.Cut) -> tuple[Cut, FieldSection] | None:
    """Return the plane with the field on it, or None if it meets neither gas nor solid."""
    specimen, view = framing.specimen, view_of(asked, _upwards(framing))
    around = view.local(framing.in_space(bounds(specimen.mesh.points)))
    if not around[:, 2].min() <= 1e-6 or not around[:, 2].max() >= -1e-6:
        return None
    found = section(specimen, framing.simulation.field, view, grown(bounds(around[:, :2]), 0.1 * np.ptp(around)))
    if found.is_empty:
        return None
    flat = view.flat(found.drawn.points)
    try:
        outline = flat[ConvexHull(flat).vertices]
    except QhullError:  # the plane only grazes the model
        return None
    extent, point = bounds(outline), view.flat(np.array([asked.through_mm]))
    part = bounds(view.flat(framing.in_space(framing.scene_box)))
    if ((point >= extent[0]) & (point <= extent[1])).all():
        part = bounds(part, point)
    size = np.ptp(part, axis=0).max()
    window = widened(grown(part, 0.1 * size), size * np.array([0.62, 0.4]))
    window = window.clip(*grown(extent, 0.02 * size if specimen.named(Role.WALL) else 0.0))
    if np.ptp(window, axis=0).min() < 0.05 * size or found.within(view, window).is_empty:
        window = widened(extent, np.full(2, 0.2 * np.ptp(extent, axis=0).max()))
    return Cut(view, window, outline=outline), found.within(view, window)
