"""The map of the voltage at which a drop starts to discharge, over a part's surface."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LogNorm, to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fieldsim.physics.events import NEVER_KV
from fieldsim.report.figures import canvas
from fieldsim.report.figures.canvas import GREY, INK, PALE, SKY
from fieldsim.report.page import kilovolts
from fieldsim.report.views.outlines import unfolded
from fieldsim.report.views.view import View, bounds, grown
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.water import DropMap
from geometries.arrays import Floats, dot
from geometries.specimen import Role, Specimen
from geometries.symmetry import Axial, Flat

# The colour scale ends at this multiple of the lowest onset.
RANGE = 10.0
# The directions from which a part in 3D may be seen, in order of preference.
SIDES = ((0, -1, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))
# A surface that rises by less than this [mm] towards the viewer hides nothing.
HIDING = 2.0
# The room for the whole part, and the side of the close-up.
WHOLE_INCHES, CLOSE_INCHES = np.array([2.75, 3.6]), 2.1


def drop_figure(s: Simulation, found: DropMap) -> Figure:
    """Return a map of the whole surface, beside a close-up of the place with the lowest onset."""
    specimen, crest, worst = s.specimen, s.problem.waveform.crest_factor, np.array(found.worst.place_mm)
    least, colours = found.worst.kv_peak / crest, colormaps[canvas.COLOUR_MAP].reversed()
    scale = ScalarMappable(LogNorm(least, RANGE * least), colours)
    painted = np.where(found.kv_peak[:, None] < NEVER_KV, scale.to_rgba(found.kv_peak / crest), to_rgba(PALE))
    surface = _in_space(specimen, found.corners)
    view = _view(specimen, surface.reshape(-1, 3), worst)
    local, painted = view.local(surface), np.resize(painted, (len(surface), 4))
    box = bounds(local.reshape(-1, 3))
    metal = specimen.exposed(Role.LIVE, Role.GROUND, Role.FLOATING)
    for rows, colour in ((metal, GREY), (specimen.has_role(specimen.boundary_facets.beyond, Role.WATER), SKY)):
        corners = specimen.boundary_facets.nodes[rows, : found.corners.shape[1]]
        own = view.local(_in_space(specimen, specimen.mesh.points[corners]))
        # An enclosure would hide the part.
        own = own[own[..., 2].min(axis=1) <= box[1, 2] + 0.1 * np.ptp(box, axis=0).max()]
        local, painted = np.vstack([local, own]), np.vstack([painted, np.tile(to_rgba(colour), (len(own), 1))])
    order, size = np.argsort(local[..., 2].mean(axis=1)), np.ptp(box, axis=0)[:2].max()
    shapes, painted = local[order, :, :2], painted[order]
    whole = grown(box[:, :2], np.full(2, 0.1 * size))
    close = grown(np.tile(view.flat(worst), (2, 1)), np.full(2, max(6 * found.cap.reach, 0.04 * size)))
    width, height = np.ptp(whole, axis=0) * min(WHOLE_INCHES / np.ptp(whole, axis=0))
    figure = canvas.new_figure((tall := max(height, CLOSE_INCHES)) + 0.9, laid_out=False)
    for window, left, inches in ((whole, 2.05 - width / 2, (width, height)), (close, 4.15, (CLOSE_INCHES,) * 2)):
        frame = np.array([left, 0.78 + (tall - inches[1]) / 2, *inches])
        axes = figure.add_axes(tuple(frame / np.tile(figure.get_size_inches(), 2)))
        _paint(axes, shapes, painted, window, 3.5 if window is close else 1.8)
        label = f"lowest onset, {kilovolts(least)} kV"
        axes.plot(*view.flat(worst), "o", color=INK, markerfacecolor="none", markersize=9, label=label)
        axes.set(xlim=window[:, 0], ylim=window[:, 1], xlabel=view.labels[0], ylabel=view.labels[1])
        for axis, length in zip((axes.xaxis, axes.yaxis), inches, strict=True):
            axis.set_major_locator(MaxNLocator(1 + int(2 * length), steps=[1, 2, 5, 10], min_n_ticks=1))
    label = f"Onset of drop corona (kV {s.problem.waveform.unit})"
    bar = figure.colorbar(scale, cax=axes.inset_axes((1.06, 0, 0.06, 1)), extend="max", label=label)
    canvas.plain_log_ticks(bar.ax.yaxis, least, RANGE * least)
    canvas.legend_below(figure)
    return figure


def _paint(axes: Axes, shapes: Floats, colours: Floats, window: Floats, line_width: float) -> None:
    """Draw lines or triangles, the later over the earlier."""
    seen = ((shapes.max(axis=1) > window[0]) & (shapes.min(axis=1) < window[1])).all(axis=1)
    if shapes.shape[1] == 2:
        axes.add_collection(LineCollection(list(shapes[seen]), colors=colours[seen], lw=line_width, rasterized=True))
    else:
        look: dict[str, Any] = {"facecolors": colours[seen], "linewidths": 0, "antialiased": False, "rasterized": True}
        # One array becomes paths several times faster than a list of them.
        triangles: Any = shapes[seen]
        axes.add_collection(PolyCollection(triangles, **look), autolim=False)


def _in_space(specimen: Specimen, corners: Floats) -> Floats:
    """Return facets [facet, corner, axis] of the mesh in space, followed by any mirror images."""
    symmetry = specimen.symmetry
    return symmetry.placed(corners) if isinstance(symmetry, Axial) else unfolded(symmetry, corners)


def _view(specimen: Specimen, points: Floats, worst: Floats) -> View:
    """Return the front view of a 2D section, or else the view along the axis that hides the worst place least."""
    names = ("across", "along")
    if isinstance(symmetry := specimen.symmetry, Flat):
        right, up = symmetry.frame[:: -1 if isinstance(symmetry, Axial) else 1]
        return View.through(np.array(symmetry.origin), right, up, names)
    directions, offsets = np.array(SIDES, float), points - worst
    depths = offsets @ directions.T
    aside = np.sqrt((dot(offsets, offsets)[:, None] - depths**2).clip(min=0))
    normal = directions[(depths - 3 * aside).max(axis=0).clip(min=HIDING).argmin()] + 0.0
    up = np.eye(3)[1 if normal[2] else 2]
    return View.through(worst, np.cross(up, normal) + 0.0, up, names)
