"""The 3D view of one case."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib import colormaps, colors, ticker

from fieldsim.report.figures import plotly_json
from fieldsim.report.figures.canvas import AMBER, COLOUR_MAP, GREY, INK, PINK, RED
from fieldsim.report.figures.plotly_json import Json
from fieldsim.report.views.framing import Framing
from fieldsim.report.views.orientation import ACROSS, ALONG
from fieldsim.report.views.outlines import body_label, chained, joined, rim, unfolded
from fieldsim.report.views.patches import Patch, surface_patches
from fieldsim.report.views.view import View, aligned_axis, bounds
from geometries.arrays import Floats, dot, lengths, unit_vectors
from geometries.meshing.mesh import flat_normals
from geometries.specimen import CONDUCTORS, Role
from geometries.symmetry import Axial, Mirror

# This many triangles take about 3 MB of the page.
MAX_TRIANGLES = 120_000
MAX_LABELS = 8
# Lines on a surface are offset by this share of the view's size, or the surface would hide parts of them.
LINE_OFFSET = 1.5e-3


def scene(framing: Framing) -> Json:
    specimen, side = framing.specimen, framing.orientation.side
    ground, titles = _ground_plan(framing)
    patches = surface_patches(specimen, framing.simulation.field, framing.scene_box, MAX_TRIANGLES)
    if not framing.geometry.arcs_to_wall:
        patches = {name: patch for name, patch in patches.items() if specimen.roles[name] != Role.WALL}
    lines = [(name, ground.local(points), colour, width) for name, points, colour, width in _lines(framing)]
    limits = bounds(ground.local(framing.in_space(framing.scene_box)))
    points = {name: ground.local(patch.points).clip(*limits) for name, patch in patches.items()}
    box = bounds(*points.values(), *(line[np.isfinite(line[:, 0])] for _, line, _, _ in lines)).clip(*limits)
    covering = _covering(framing, points)
    data = [_body(framing, name, patch, ground, covering) for name, patch in patches.items()]
    data += [plotly_json.line(*line) for line in lines]
    right = ground.axes @ side.axes[0]
    front = np.cross(right, (0, 0, 1))
    labels = _labels(framing, points, right, front)
    if framing.governing.streamer:
        start, marker = ground.local(framing.critical_line[:1]), {"size": 4, "color": RED}
        data.append(plotly_json.line("streamer start", start, RED, 1) | {"mode": "markers", "marker": marker})
        behind = (start[0] - box.mean(axis=0)) @ front < -0.03 * np.ptp(box, axis=0).max()
        aside = (70, -25) if framing.orientation.upright else (20, -55 if behind else 55)
        labels.append(plotly_json.label("streamer start", start[0], *aside, RED))
    layout = plotly_json.layout(box, titles, _eye(framing) @ np.array([right, front, (0, 0, 1)]), labels)
    layout |= {
        "coloraxis": _colour_axis(*framing.field_range, framing.scale.field_label),
        "margin": layout["margin"] | {"b": 70},
    }
    return {"data": data, "layout": layout}


def _ground_plan(framing: Framing) -> tuple[View, list[str]]:
    """Return the view from above, whose three coordinates are the scene's, and the titles of its axes."""
    side = framing.orientation.side
    if aligned_axis(side.axes[1]) is None:
        plan = View.through(side.zero, side.axes[0], 0.0 - side.normal, (ACROSS, "Depth"))
        return plan, [side.labels[0], "Depth (mm)", side.labels[1]]
    up = side.axes[1]
    if framing.specimen.mesh.dimension == 2 and not framing.orientation.upright:
        up = np.array([0.0, 0.0, 1.0])
    plan = View.facing(np.zeros(3), up, (ALONG, ACROSS))
    return plan, [*plan.labels, View.through(np.zeros(3), up, plan.axes[0], (ALONG, ACROSS)).labels[0]]


def _eye(framing: Framing) -> Floats:
    """Return the camera's position: right, forward and up. An upright part is seen from the side of its paths."""
    if framing.orientation.level:
        return np.array([0.32, 1.6, 0.96])
    if not framing.orientation.upright:
        return np.array([0.2, 1.7, 0.45])
    path = framing.orientation.side.flat(framing.specimen.symmetry.placed(framing.geometry.path.points))
    return np.array([np.copysign(0.95, path[:, 0].mean() - framing.side.window[:, 0].mean()), 1.45, 0.3])


def _body(framing: Framing, name: str, patch: Patch, plan: View, covering: list[str]) -> Json:
    specimen = framing.specimen
    shiny = specimen.roles[name] != Role.SOLID or specimen.mesh.dimension == 2
    body = plotly_json.surface(body_label(specimen, name), plan.local(patch.points), patch.simplices, shiny)
    if _encloses(framing, name):
        return body | {"color": GREY, "opacity": 0.18, "hoverinfo": "skip", "hovertemplate": ""}
    if name in covering:
        body |= {"opacity": 0.4}
    intensity = plotly_json.packed(np.log10(framing.scale.kv * patch.field_kv_cm))
    return body | {"intensity": intensity, "coloraxis": "coloraxis"}


def _covering(framing: Framing, points: dict[str, Floats]) -> list[str]:
    """Return the conductors that cover the solids like a roof, and are therefore drawn translucent."""
    if not (solids := [points[name] for name in framing.specimen.named(Role.SOLID) if name in points]):
        return []
    part, boxes = bounds(*solids), {name: bounds(own) for name, own in points.items()}
    room = np.ptp(part, axis=0).max() / 2
    return [
        name
        for name, (low, high) in boxes.items()
        if low[2] > part[:, 2].mean() and (low < part[0] - room)[:2].all() and (high > part[1] + room)[:2].all()
    ]


def _encloses(framing: Framing, name: str) -> bool:
    """Return whether a conductor surrounds the gas, as a wall, a tank or a pipe does, and so must be translucent."""
    specimen, boundary = framing.specimen, framing.specimen.boundary_facets
    facets = boundary.nodes[boundary.face == specimen.names.index(name)]
    if specimen.roles[name] != Role.GROUND:
        return specimen.roles[name] == Role.WALL
    corners = specimen.mesh.points[facets[:, : specimen.mesh.dimension]]
    middle = framing.geometry.shortest.at(np.array([framing.geometry.shortest.length / 2]))
    # The normals point into the metal, so this keeps the facets that face the gap.
    normals = flat_normals(corners)
    normals = normals[dot(normals, unit_vectors(corners.mean(axis=1) - middle)) > 0.7]
    if isinstance(specimen.symmetry, Axial):
        return bool((normals[:, 1] > 0.95).any() and corners[..., 1].max() > framing.scene_box[1, 1] / 1.3)
    if isinstance(specimen.symmetry, Mirror):
        normals = unfolded(replace(specimen.symmetry, origin=(0.0, 0.0, 0.0)), normals)
    normals = normals[:: len(normals) // 300 + 1]
    return bool((normals @ normals.T).min(initial=1) < -0.9)


def _lines(framing: Framing) -> Iterator[tuple[str, Floats, str, float]]:
    """Yield the name, the points in space, the colour and the width of each line."""
    specimen, geometry, boundary = framing.specimen, framing.geometry, framing.specimen.boundary_facets
    offset = LINE_OFFSET * float(np.ptp(framing.scene_box, axis=0).max())
    placed = specimen.symmetry.placed
    if geometry.solids and geometry.creepage:
        solids = geometry.solids

        def raised(legs: list[Floats], height: float) -> Floats:
            return placed(chained([leg + height * solids.normals(solids.nearest(leg)) for leg in legs]))

        yield "creepage path", raised(geometry.creepage.legs(), offset), "white", 4
        if framing.heating and framing.heating.legs:
            yield "dry-band formation", raised(framing.heating.legs, 2 * offset), AMBER, 9
    if geometry.arcing:
        yield "arcing path", placed(chained(geometry.arcing.legs())), "white", 2
    for label, route in framing.governing.routes.items():
        yield label, route.points, PINK, 6
    if framing.has_own_path:
        yield "feature path", placed(geometry.path.points), "white", 1.5
    if framing.governing.streamer:
        yield "critical field line", framing.critical_line, RED, 7
    if specimen.mesh.dimension == 3:
        # Droplets are coloured much like the solid beneath them, so each gets a rim.
        wetted = specimen.has_role(boundary.inside, Role.WATER) & specimen.has_role(boundary.beyond, Role.SOLID)
        rims = (("droplet", boundary.nodes[wetted], INK, 1.5), ("dry band", specimen.facets(Role.DRY_BAND), AMBER, 4))
        for name, facets, colour, width in rims:
            if len(facets):
                yield name, joined(rim(specimen, facets)) + offset * framing.orientation.side.axes[1], colour, width


def _labels(framing: Framing, points: dict[str, Floats], right: Floats, front: Floats) -> list[Json]:
    """Return labels for the conductors, and for the solids if there are several: on top, or beside an upright part."""
    if not points:
        return []
    specimen, labels = framing.specimen, []
    solids = [name for name in specimen.named(Role.SOLID) if name in points]
    names = [name for name in specimen.named(*CONDUCTORS) if name in points] + (solids if len(solids) > 1 else [])
    middle = bounds(*points.values()).mean(axis=0)
    left = unit_vectors(-_eye(framing)[1] * right + _eye(framing)[0] * front)
    for name in names[:MAX_LABELS]:
        own, upright = points[name], framing.orientation.upright
        side = -1 if (own @ left).max() < middle @ left else 1
        reach = side * own @ left if upright else own[:, 2]
        farthest = own[reach > reach.max() - 1e-3 * np.ptp(reach) - 1e-6]
        place = farthest[lengths(farthest - farthest.mean(axis=0)).argmin()] if upright else farthest.mean(axis=0)
        offset = (-55 * side, 0) if upright else (-16 if (place - middle) @ right < 0 else 22, -26)
        if not upright and np.ptp(reach) < 1e-6:  # a foil, which may lie under all the rest
            place, offset = own[(own @ front - 0.2 * np.abs((own - middle) @ right)).argmax()], (40, 30)
        labels.append(plotly_json.label(body_label(specimen, name), place, *offset))
    return labels


def _colour_axis(low: float, high: float, label: str) -> Json:
    ticks = [tick for tick in ticker.LogLocator(subs=(1, 3)).tick_values(low, high) if low <= tick <= high]
    return {
        "cmin": np.log10(low),
        "cmax": np.log10(high),
        "colorscale": [[share, colors.to_hex(colormaps[COLOUR_MAP](share))] for share in np.linspace(0, 1, 33)],
        "colorbar": {
            "title": {"text": label, "side": "top"},
            "tickvals": np.log10(ticks).tolist(),
            "ticktext": [f"{tick:g}" for tick in ticks],
            "orientation": "h",
            "y": 0.0,
            "yanchor": "top",
            "lenmode": "pixels",
            "len": 310,
            "thickness": 10,
            "outlinewidth": 0,
        },
    }
