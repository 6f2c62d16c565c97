"""Maps of the field on the planes through one case."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation
from scipy.spatial import ConvexHull

from fieldsim.report.figures import canvas
from fieldsim.report.figures.canvas import AMBER, INK, METAL, PINK, RED, SKY
from fieldsim.report.figures.field_map import FieldMap
from fieldsim.report.figures.part_labels import Label, name_parts, points_within
from fieldsim.report.views.framing import Cut, Framing
from fieldsim.report.views.governing import FLASHOVER_ROUTE
from fieldsim.report.views.outlines import body_label, chained, joined, rim, straightened, trace, unfolded
from fieldsim.report.views.sections import FieldSection, section
from fieldsim.report.views.view import bounds
from geometries.arrays import Floats, marked
from geometries.meshing.mesh import flat_normals
from geometries.specimen import CONDUCTORS, ENDS, Role

ROUTE_MEDIA = (("gas", "water", "surface", "wet layer"), ("solid",))
MAX_MAP_INCHES, MAX_UPRIGHT_MAP_INCHES = np.array([5.52, 4.6]), np.array([5.52, 6.2])
DRY_BAND_LOOK: dict[str, Any] = {"color": AMBER, "linewidth": 4, "solid_capstyle": "butt", "zorder": 2.5}


def _halo(width: float, colour: str) -> list[Any]:
    return [patheffects.withStroke(linewidth=width, foreground=colour)]


def field_map(
    kind: str, framing: Framing, cut: Cut, own_scale: bool = False, found: FieldSection | None = None
) -> FieldMap:
    """Return a map of the field with the `OVERLAYS` of that kind. Conductors are holes through which grey shows."""
    specimen, view, window = framing.specimen, cut.view, cut.window
    found = found or section(specimen, framing.simulation.field, view, window)
    patch, lines = found.drawn, framing.equipotentials
    size = window[1] - window[0]
    strength = framing.scale.kv * patch.field_kv_cm
    peak = float(np.percentile(strength, 98))
    low, high = (peak / 30, peak) if own_scale else framing.field_range
    if own_scale and cut.outline is not None:
        # Far from the gap the field hardly varies, and would all take one colour.
        low = float(np.clip(np.percentile(strength, 2), low, high / 1.5))
    tall = cut is framing.side and size[1] > 1.3 * size[0]
    width, height = size * min((MAX_UPRIGHT_MAP_INCHES if tall else MAX_MAP_INCHES) / size)
    rows = 1 if own_scale or cut.outline is not None else 3
    figure, axes = canvas.fixed_axes(width, height, 1.0, legend_rows=rows)
    flat = view.flat(patch.points)
    grid = Triangulation(flat[:, 0], flat[:, 1], patch.simplices)
    colours = axes.tripcolor(
        grid, strength, shading="gouraud", norm=LogNorm(low, high), cmap=canvas.COLOUR_MAP, rasterized=True
    )
    look: dict[str, Any] = {"colors": "w", "linewidths": 0.4, "linestyles": "-", "alpha": 0.6, "zorder": 1.1}
    axes.tricontour(grid, lines.instant(patch.potential_kv), lines.levels, **look)
    axes.plot(*joined(view.flat(found.borders)).T, color=INK, linewidth=0.55, solid_capstyle="round", zorder=1.2)
    metal = _metal(framing, cut)
    axes.fill(*metal.T, color=METAL, linewidth=0, zorder=0.5)
    # Equipotentials and borders become pixels too, since they have a corner in every triangle.
    axes.set_rasterization_zorder(1.5)
    axes.set_axisbelow(False)
    axes.set(xlim=window[:, 0], ylim=window[:, 1], aspect="equal", xlabel=view.labels[0], ylabel=view.labels[1])
    for axis, inches in ((axes.xaxis, width), (axes.yaxis, height)):
        axis.set_major_locator(MaxNLocator(3 + int(0.9 * inches), steps=[1, 2, 5, 10]))
    axes.spines[:].set_visible(True)
    bar_axes = axes.inset_axes((1 + 0.14 / width, 0, 0.14 / width, 1))
    figure.colorbar(colours, cax=bar_axes, extend="both", label=framing.scale.field_label)
    canvas.plain_log_ticks(bar_axes.yaxis, low, high)
    for overlay in OVERLAYS[kind]:
        overlay(axes, framing, cut)
    canvas.legend_below(figure, 3)
    return FieldMap(figure, axes, cut, found, framing.scale, lines, (low, high), metal)


def _metal(framing: Framing, cut: Cut) -> Floats:
    """Return the polygon that holds all metal. Beyond the mesh's end there is none, unless that is an earthed wall."""
    specimen = framing.specimen
    if specimen.named(Role.WALL):
        return np.column_stack([cut.window[[0, 1, 1, 0], 0], cut.window[[0, 0, 1, 1], 1]])
    if cut.outline is not None:
        return cut.outline
    corners = specimen.mesh.points[marked(len(specimen.mesh.points), specimen.facets(*ENDS, *CONDUCTORS)[:, :2])]
    flat = cut.view.flat(unfolded(specimen.symmetry, corners))
    return np.asarray(flat[ConvexHull(flat).vertices])


def _plot(axes: Axes, cut: Cut, legs: list[Floats], label: str, **style: Any) -> None:
    """Draw polylines in space. Those that leave the plane are projected onto it, and the label says so."""
    label = f"{label}, projected" if cut.is_off_plane(np.vstack(legs)) else label
    axes.plot(*cut.view.flat(cut.rotated_into_plane(chained(legs))).T, label=label, **style)


def _mark_paths(axes: Axes, framing: Framing, cut: Cut) -> None:
    geometry, placed = framing.geometry, framing.specimen.symmetry.placed
    if geometry.creepage:
        legs = [placed(leg) for leg in geometry.creepage.legs()]
        _plot(axes, cut, legs, "creepage path", color="w", linewidth=0.9, path_effects=_halo(1.9, INK))
    if geometry.arcing:
        legs = [placed(leg) for leg in geometry.arcing.legs()]
        _plot(axes, cut, legs, "arcing path", color="w", linewidth=0.9, linestyle=":", path_effects=_halo(1.9, INK))
    _mark_routes(axes, framing, cut)
    if framing.heating and framing.heating.legs:
        look = DRY_BAND_LOOK | {"path_effects": _halo(5.2, INK)}
        # At a sharp electrode the stretch is too short to be seen as a line.
        if max(np.ptp(leg, axis=0).max() for leg in framing.heating.legs) < 0.01 * np.ptp(cut.window, axis=0).max():
            look |= {"marker": "o", "markevery": [0], "markersize": 7, "linestyle": ""}
        _plot(axes, cut, [placed(leg) for leg in framing.heating.legs], "dry-band formation", **look)
    if framing.has_own_path:
        dashes = {"color": INK, "gapcolor": "w", "linewidth": 0.6, "linestyle": (0, (6, 4))}
        _plot(axes, cut, [placed(geometry.path.points)], "feature path", **dashes)


def _mark_routes(axes: Axes, framing: Framing, cut: Cut) -> None:
    """Draw the governing routes. A puncture gets markers at its ends, since it can be too short to see as a line."""
    for label, route in framing.governing.routes.items():
        look: dict[str, Any] = {"linewidth": 2.2, "linestyle": "-" if label == FLASHOVER_ROUTE else "--", "zorder": 2.2}
        outside, inside = (
            [np.array(each.points_mm) for each in route.stretches if each.medium in media] for media in ROUTE_MEDIA
        )
        if outside:
            _plot(axes, cut, outside, label, color=PINK, **look)
        if inside:
            marks = {"marker": "s", "markersize": 3.5, "mec": INK, "mew": 0.6, "path_effects": _halo(3.2, INK)}
            _plot(axes, cut, inside, f"{label}: puncture", color=SKY, **look, **marks)


def _mark_streamer(axes: Axes, framing: Framing, cut: Cut) -> None:
    if not framing.governing.streamer:
        return
    line = framing.critical_line
    _plot(axes, cut, [line], "critical field line", color=RED, linewidth=1.6, path_effects=_halo(2.8, "w"))
    start = cut.view.flat(cut.rotated_into_plane(line[:1]))[0]
    label = "streamer start" if framing.governing.corona_mechanism else "corona inception"
    axes.plot(*start, "o", markersize=9, fillstyle="none", color=RED, mew=1.4, label=label)


def _mark_peaks(axes: Axes, framing: Framing, cut: Cut) -> None:
    """Mark each region's highest field, if it lies in the picture's plane."""
    peaks = framing.simulation.peaks
    places = [np.array([peaks[name].at_mm]) for name in framing.specimen.named(Role.GAS, Role.SOLID)]
    in_plane = [cut.rotated_into_plane(place) for place in places if not cut.is_off_plane(place)]
    flat = cut.view.flat(np.reshape(in_plane, (-1, 3)))
    if len(flat := flat[cut.shows(flat)]):
        axes.plot(*flat.T, "D", markersize=3.6, color="w", mec=INK, mew=0.8, label="peak field of a region")


def _name_bodies(axes: Axes, framing: Framing, cut: Cut, outlines: dict[str, Floats] | None = None) -> None:
    """Label the bodies at their `outlines`, by default where the plane cuts them. A single solid gets no label."""
    if outlines is None:
        outlines = {name: trace(framing.specimen, facets, cut.view) for name, facets in framing.bodies.items()}
    specimen, solids, labels = framing.specimen, framing.specimen.named(Role.SOLID), []
    for name, ends in outlines.items():
        points = (ends[:, 0] + np.linspace(0, 1, 4)[:, None, None] * (ends[:, 1] - ends[:, 0])).reshape(-1, 2)
        if (name,) == solids or not len(points):
            continue
        if name in solids:
            low, high = bounds(points)[:, 1].clip(*cut.window[:, 1])
            points = points_within(ends, low + (high - low) * np.array([0.51, 0.36, 0.66, 0.21, 0.81]))
        labels.append(Label(body_label(specimen, name), points[cut.shows(points)], within=name in solids))
    name_parts(axes, labels)


def _mark_dry_bands(axes: Axes, framing: Framing, cut: Cut) -> None:
    if len(bands := trace(framing.specimen, framing.specimen.facets(Role.DRY_BAND), cut.view)):
        axes.plot(*joined(bands).T, label="dry band", **DRY_BAND_LOOK)


def _outline_from_above(axes: Axes, framing: Framing, cut: Cut) -> None:
    """Draw and label the conductors, the solid's edges and the dry bands as seen from above."""
    specimen, boundary = framing.specimen, framing.specimen.boundary_facets
    shadows = _shade_conductors(axes, framing, cut)
    solid = boundary.nodes[specimen.has_role(boundary.inside, Role.SOLID)]
    level = solid[flat_normals(specimen.mesh.points[solid[:, :3]]) @ cut.view.normal > 0.999]
    edges = cut.view.flat(rim(specimen, level, hidden=specimen.nodes(Role.LIVE, Role.GROUND, Role.FLOATING)))
    if cut.shows(edges).any():
        axes.plot(*joined(edges).T, color="#aab2ba", linewidth=0.7, zorder=1.3, label="solid's edge")
    if len(bands := cut.view.flat(rim(specimen, specimen.facets(Role.DRY_BAND)))):
        axes.plot(*joined(bands).T, color=AMBER, linewidth=1, zorder=1.3, label="dry band")
    walls = {name: trace(specimen, framing.bodies[name], cut.view) for name in specimen.named(Role.WALL)}
    _name_bodies(axes, framing, cut, shadows | walls)


def _shade_conductors(axes: Axes, framing: Framing, cut: Cut) -> dict[str, Floats]:
    """Shade the conductors that rise above the plane, and return the segments around each."""
    specimen, boundary = framing.specimen, framing.specimen.boundary_facets
    outlines = {}
    for name in specimen.named(Role.LIVE, Role.GROUND, Role.FLOATING):
        facets = boundary.nodes[boundary.face == specimen.names.index(name)]
        corners = specimen.mesh.points[facets[:, :3]]
        # The normals of boundary facets point into the metal.
        on_top = (flat_normals(corners) @ cut.view.normal < -0.01) & (cut.view.local(corners)[..., 2].max(axis=1) > 0)
        if not on_top.any():
            continue
        triangles = cut.view.flat(unfolded(specimen.symmetry, specimen.mesh.points[straightened(facets[on_top])], True))
        axes.add_artist(PathPatch(Path.make_compound_path_from_polys(triangles), fc=(METAL, 0.7), lw=0, zorder=1.4))
        edges = cut.view.flat(rim(specimen, facets[on_top]))
        axes.plot(*joined(edges).T, color=INK, linewidth=0.6, solid_capstyle="round", zorder=1.45)
        outlines[name] = edges
    return outlines


# What each kind of map marks on the field. A user's cut has no paths, since they need not lie near its plane.
OVERLAYS: dict[str, list[Callable[[Axes, Framing, Cut], None]]] = {
    "side-view": [_mark_dry_bands, _mark_paths, _mark_streamer, _mark_peaks, _name_bodies],
    "top-view": [_mark_paths, _mark_streamer, _outline_from_above],
    "cross-section": [_mark_paths, _mark_streamer, _name_bodies],
    "close-up": [_mark_streamer],
    "route-close-up": [_mark_routes],
    "cut": [_mark_peaks, _name_bodies],
}
