"""The visible curves of a DXF document, with its blocks put in place."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from ezdxf.document import Drawing as Document
from ezdxf.math import OCS, BSpline, Matrix44, Vec3, arc_angle_span_deg, bulge_to_arc, ellipse_param_span
from ezdxf.path import from_hatch

from geometries.arrays import Floats
from geometries.errors import GeometryError

MAX_CURVES = 20_000
TOO_MANY = f"The drawing has more than {MAX_CURVES} curves or crossings. Save the section alone in a new file."
ANNOTATION = re.compile(
    r".*(TEXT|DIMENSION|LEADER|UNDERLAY|TABLE)|ATTDEF|ATTRIB|TOLERANCE|HATCH|MPOLYGON|SOLID|TRACE|SHAPE"
    r"|POINT|XLINE|RAY|IMAGE|WIPEOUT|OLE2?FRAME|VIEWPORT|LIGHT"
)
CENTRE_LAYER = re.compile(r"ax[ie]s|cent(re|er)([ _-]?lines?)?|cl|mittellinien?|achsen?", re.I)
CENTRE_TYPE = re.compile(r"CENT(ER|RE)|DASH_?DOT|CHAIN|MITTE|STRICHPUNKT|ISO(0[45689]|1[0-5])W", re.I)
HIDDEN_TYPE = re.compile(r"HIDDEN|VERDECKT|PHANTOM", re.I)


@dataclass(frozen=True)
class Stroke:
    """One smooth curve of the file."""

    at: Callable[[Floats], Floats]
    """A function that returns the curve's points in 3D for parameters from 0 to 1."""
    spans: int = 1
    """The number of equal parameter steps that capture the curve's rough shape. A straight line has one."""
    is_arc: bool = False
    layer: str = ""
    is_centre_line: bool = False
    is_dashed: bool = False
    """True if the linetype is that of a centre line or a hidden line."""
    is_wide: bool = False


class Hatch(NamedTuple):
    layer: str
    corners: Floats
    """The ends (x, y) of the curves of its outer boundary."""


def strokes_of(document: Document, scale: float) -> tuple[list[Stroke], list[Hatch]]:
    """Return the curves of the model space, with their coordinates multiplied by `scale`, and its hatched areas."""
    layers = {layer.dxf.name.casefold(): layer for layer in document.layers}
    spellings = {key: layer.dxf.name for key, layer in layers.items()}
    strokes: list[Stroke] = []
    hatches: list[Hatch] = []
    visits = count()

    def walk(entities: Iterable[Any], matrix: Matrix44, host: str, host_type: str, blocks: tuple[str, ...]) -> None:
        for entity in entities:
            kind = entity.dxftype()
            # Entities are counted as well as curves, since a huge array of blocks may hold no curve at all.
            if next(visits) > 5 * MAX_CURVES:
                raise GeometryError(TOO_MANY)
            if ANNOTATION.fullmatch(kind) and kind != "HATCH":
                continue
            own, linetype, is_invisible = _appearance(entity)
            layer = host if own == "0" else spellings.setdefault(own.casefold(), own)
            entry = layers.get(layer.casefold())
            # A layer that is off still shows those parts of its blocks that lie on other layers.
            is_off = entry is not None and (entry.is_frozen() or (entry.is_off() and kind != "INSERT"))
            if is_off or is_invisible or layer.casefold() == "defpoints":
                continue
            if kind == "HATCH":
                for boundary in islice(from_hatch(entity), 1):
                    ends = matrix.transform_vertices(command.end for command in boundary)
                    hatches.append(Hatch(layer, np.reshape([end.xyz for end in ends], (-1, 3))[:, :2]))
                continue
            inherited = {"BYLAYER": entry.dxf.linetype if entry else "", "BYBLOCK": host_type}
            linetype = inherited.get(linetype.upper(), linetype)
            if kind == "INSERT":
                block = _block(entity, layer, blocks)
                for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
                    walk(block, copy.matrix44() @ matrix, layer, linetype, (*blocks, block.name))
                continue
            if layer == "0":
                layer = next((name for name in reversed(blocks) if not name.startswith("*")), layer)
            is_axis_layer = bool(CENTRE_LAYER.fullmatch(layer))
            is_centre = is_axis_layer or bool(CENTRE_TYPE.search(linetype))
            is_dashed = is_centre or bool(HIDDEN_TYPE.search(linetype))
            is_wide = bool(getattr(entity, "has_width", False))
            for stroke in _curves(entity, layer, matrix):
                is_centre_line = is_centre and stroke.spans == 1
                if is_centre_line or not (is_axis_layer or (is_dashed and HIDDEN_TYPE.match(layer))):
                    look = {"is_centre_line": is_centre_line, "is_dashed": is_dashed, "is_wide": is_wide}
                    strokes.append(replace(stroke, layer=layer, **look))  # type: ignore[arg-type]
                if len(strokes) > MAX_CURVES:
                    raise GeometryError(TOO_MANY)

    walk(document.modelspace(), Matrix44.scale(scale), "0", "", ())
    return strokes, hatches


def _appearance(entity: Any) -> tuple[str, str, bool]:
    """Return the layer, the linetype, and whether the entity is invisible."""
    if entity.dxf.is_supported("layer"):
        return entity.dxf.layer, entity.dxf.linetype, bool(entity.dxf.invisible)
    # ezdxf keeps an entity that it does not know as plain tags.
    return next((tag.value for tag in entity.xtags if tag.code == 8), "0"), "", False


def _block(insert: Any, layer: str, parents: tuple[str, ...]) -> Any:
    block = insert.block()
    place = f'The block "{insert.dxf.name}" on layer "{layer}"'
    if block is None or block.name in parents:
        fault = "is not defined" if block is None else "contains itself"
        raise GeometryError(f"{place} {fault}. Delete it, or repair the drawing in the CAD program.")
    if block.block.is_xref or block.block.is_xref_overlay:
        raise GeometryError(f"{place} refers to another file. Bind it into the drawing, or freeze its layer.")
    if insert.mcount > MAX_CURVES:
        raise GeometryError(TOO_MANY)
    return block


def _curves(entity: Any, layer: str, matrix: Matrix44) -> Iterator[Stroke]:
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "LINE":
        yield _line(dxf.start, dxf.end, matrix)
    elif kind in ("ARC", "CIRCLE"):
        first, last = (dxf.start_angle, dxf.end_angle) if kind == "ARC" else (0, 360)
        span = math.radians(arc_angle_span_deg(first, last))
        yield _arc(entity.ocs(), dxf.center, abs(dxf.radius), math.radians(first), span, matrix)
    elif kind == "ELLIPSE":
        span = ellipse_param_span(dxf.start_param, dxf.end_param)
        yield _ellipse(dxf.center, dxf.major_axis, entity.minor_axis, dxf.start_param, span, matrix)
    elif kind == "SPLINE":
        yield from _spline(entity.construction_tool().transform(matrix))
    elif kind == "LWPOLYLINE" or (kind == "POLYLINE" and (entity.is_2d_polyline or entity.is_3d_polyline)):
        yield from _polyline(entity, matrix)
    else:
        raise GeometryError(
            f'Layer "{layer}" holds an entity of the type {"POLYLINE mesh" if kind == "POLYLINE" else kind}, which '
            "cannot be read as an outline. Explode it into lines, arcs and splines, or freeze its layer."
        )


def _line(start: Vec3, end: Vec3, matrix: Matrix44) -> Stroke:
    a, b = np.array([matrix.transform(start).xyz, matrix.transform(end).xyz])
    return Stroke(lambda t: a + t[:, None] * (b - a))


def _arc(plane: OCS, centre: Vec3, radius: float, first: float, span: float, matrix: Matrix44) -> Stroke:
    return _ellipse(plane.to_wcs(centre), plane.ux * radius, plane.uy * radius, first, span, matrix)


def _ellipse(centre: Vec3, major: Vec3, minor: Vec3, first: float, span: float, matrix: Matrix44) -> Stroke:
    """Return an elliptic arc. Both half axes are transformed, so mirrored, stretched and sheared blocks work."""
    c, u, v = np.array([matrix.transform(centre).xyz, *(matrix.transform_direction(a).xyz for a in (major, minor))])
    is_arc = bool(abs(u @ u - v @ v) + abs(u @ v) <= 1e-9 * (u @ u))
    # Steps of under 2° let the chords of a half circle turn by more than 175°.
    spans = 4 * (int(math.degrees(span) / 8) + 1)
    return Stroke(
        lambda t: c + np.outer(np.cos(first + span * t), u) + np.outer(np.sin(first + span * t), v), spans, is_arc
    )


def _polyline(entity: Any, matrix: Matrix44) -> Iterator[Stroke]:
    if entity.dxftype() == "LWPOLYLINE":
        corners = [(Vec3(x, y, entity.dxf.elevation), bulge) for x, y, bulge in entity.get_points("xyb")]
    else:
        # A smoothed polyline also stores its control points, which do not lie on it.
        drawn = [each.dxf for each in entity.vertices if not each.dxf.flags & each.SPLINE_FRAME_CONTROL_POINT]
        height = Vec3(entity.dxf.elevation).z
        corners = [(v.location.replace(z=height) if entity.is_2d_polyline else v.location, v.bulge) for v in drawn]
    plane = OCS() if getattr(entity, "is_3d_polyline", False) else entity.ocs()
    for (start, bulge), (end, _) in pairwise(corners + corners[:1] if entity.is_closed else corners):
        if abs(bulge) < 1e-6 or start.isclose(end):
            yield _line(plane.to_wcs(start), plane.to_wcs(end), matrix)
        else:
            centre, first, _, radius = bulge_to_arc(start, end, bulge)
            yield _arc(plane, Vec3(centre.x, centre.y, start.z), radius, first, 4 * math.atan(abs(bulge)), matrix)


def _spline(spline: BSpline) -> Iterator[Stroke]:
    """Yield the smooth parts of a spline, which is split at corners and where separate curves were joined."""

    def at(parameters: Floats) -> Floats:
        return np.array([point.xyz for point in spline.points(parameters.tolist())])

    def part(first: float, last: float, spans: int) -> Stroke:
        return Stroke(lambda t: at(first + t * (last - first)), spans)

    knots, repeats = np.unique(spline.knots()[spline.degree : spline.count + 1], return_counts=True)
    step = 1e-3 * np.diff(knots).min()
    breaks = [0]
    for i in range(1, len(knots) - 1):
        before, after = np.diff(at(knots[i] + step * np.array([-1, 0, 1])), axis=0)
        if repeats[i] >= spline.degree or before @ after < 0.99 * np.linalg.norm(before) * np.linalg.norm(after):
            breaks.append(i)
    for i, j in pairwise([*breaks, len(knots) - 1]):
        yield part(knots[i], knots[j], 1 if spline.degree == 1 else 24 + 8 * (j - i))
