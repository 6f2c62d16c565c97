"""The field maps and the 3D view of one case, with their captions."""

from collections.abc import Iterator, Sequence

import numpy as np

from fieldsim.case import model
from fieldsim.report.figures.field_figures import field_map
from fieldsim.report.figures.view_3d import scene
from fieldsim.report.page import Block, Chart, Text, View3D, shown
from fieldsim.report.text.summary import place
from fieldsim.report.views.framing import Cut, Framing
from fieldsim.report.views.user_cuts import user_cut
from fieldsim.report.views.view import bounds
from geometries.symmetry import Axial, Mirror, Planar

OWN_SCALE = "This figure has a colour scale of its own."


def field_views(framing: Framing, cuts: Sequence[model.Cut]) -> list[Block]:
    """Return the field maps: first the user's cuts, and then the automatic views."""
    key = (
        f"The maps show the field at {framing.scale.words}. Metal is grey. {framing.equipotentials.sentence} "
        "The colour scale is logarithmic, and fields beyond its ends take the end's colour."
    )
    own = [_user_view(framing, number, asked) for number, asked in enumerate(cuts, 1)]
    return [Text(key), *own, *_automatic_views(framing)]


def view_3d(framing: Framing) -> View3D:
    drying = " Amber marks where a dry band forms." if framing.heating else ""
    caption = (
        "Surfaces are coloured by the field in the gas beside them. The flashover route is pink, and the creepage and "
        f"arcing paths are white.{drying} Distant parts are cut off. Drag to turn the view; its toolbar pans and zooms."
    )
    return View3D(scene(framing), caption)


def _user_view(framing: Framing, number: int, asked: model.Cut) -> Block:
    normal = asked.normal if isinstance(asked.normal, str) else f"({', '.join(f'{each:g}' for each in asked.normal)})"
    plane = f"the plane through ({place(asked.through_mm)}) mm with the normal {normal}"
    if isinstance(framing.specimen.symmetry, Planar):
        return Text(f"Cut {number} is not drawn, because the side view shows the whole field of a planar section.")
    if not (result := user_cut(framing, asked)):
        box = bounds(framing.in_space(bounds(framing.specimen.mesh.points))).round(3) + 0.0
        x, y, z = (f"{name} = {low:.4g} to {high:.4g}" for name, (low, high) in zip("xyz", box.T, strict=True))
        return Text(
            f"Cut {number} is not drawn, because {plane} misses the model or lies wholly in metal. With the gas round "
            f"it, the model spans {x}, {y} and {z} mm.",
            caution=True,
            hint="Change through_mm in report.cuts.",
        )
    cut, found = result
    # Far from the gap, the common scale would leave the whole map dark.
    weak = bool(framing.scale.kv * np.percentile(found.patch.field_kv_cm, 98) < 2 * framing.field_range[0])
    caption = f"Cut {number} shows {plane}."
    if not cut.view.equation:
        caption += " An axis of the picture that is not x, y or z starts at that point."
    drawn = field_map("cut", framing, cut, weak, found)
    return Chart(f"cut-{number}", drawn.figure, caption + f" {OWN_SCALE}" * weak, drawn.map_data)


def _plane(cut: Cut) -> str:
    return f", {cut.view.equation}" if cut.view.equation else ""


def _what_governs(framing: Framing) -> str:
    governing, sentences = framing.governing, []
    if governing.streamer:
        sentences.append(f"The {governing.start} starts on the critical field line.")
        if governing.corona_mechanism:
            sentences.append(f"Corona inception has another mechanism, which is {governing.corona_mechanism}.")
    if governing.drying:
        sentences.append("The first dry band forms where the creepage path is amber.")
    sentences += [f"The {label} consists of {route}." for label, route in governing.routes.items()]
    return " ".join(sentences)


def _automatic_views(framing: Framing) -> Iterator[Chart]:
    def chart(kind: str, cut: Cut, caption: str, own_scale: bool = False) -> Chart:
        drawn = field_map(kind, framing, cut, own_scale)
        return Chart(kind, drawn.figure, caption + f" {OWN_SCALE}" * own_scale, drawn.map_data)

    specimen, start, what = framing.specimen, framing.critical_line[:1], framing.governing.start
    plane = "the axis" if isinstance(specimen.symmetry, Axial) else f"the gap{_plane(framing.side)}"
    subject = "The planar section" if isinstance(specimen.symmetry, Planar) else f"A plane through {plane}"
    side = f"{subject}. {_what_governs(framing)}"
    if framing.side.rotation_axis:
        side += " The part is round, so lines and marks are turned about its axis into this plane."
    if off_plane := framing.governing.streamer and framing.side.is_off_plane(start):
        aside = shown(abs(framing.side.view.local(start)[0, 2]), 3)
        side += f" The {what} starts {aside} mm off this plane; see the next view."
    yield chart("side-view", framing.side, side)
    if cut := framing.top:
        top = f"From above, at the height of the path{_plane(cut)}."
        if off_plane and isinstance(specimen.symmetry, Mirror):
            top += " The mirror image of the critical field line is just as critical."
        yield chart("top-view", cut, top)
    if cut := framing.across:
        yield chart("cross-section", cut, f"Across the gap, where the {what} starts{_plane(cut)}.")
    if cut := framing.close:
        where = "" if specimen.mesh.dimension == 2 else _plane(cut)
        yield chart("close-up", cut, f"Close-up where the {what} starts{where}.", own_scale=True)
    if cut := framing.close_to_route:
        yield chart("route-close-up", cut, "Close-up of the route.", own_scale=True)
