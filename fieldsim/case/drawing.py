"""Building the drawing that a case's parts describe, for given values of its parameters."""

import re
from collections.abc import Iterator, Mapping, Sequence

from fieldsim.case.expressions import Expression, evaluated, names_in
from fieldsim.case.parts import SHAPE_KEYS, Drawn, Geometry
from fieldsim.errors import InputError, located
from geometries.drawings import shapes
from geometries.errors import GeometryError
from geometries.files.drawing import MAX_PIECES, Drawing, Piece
from geometries.files.inventory import CONDUCTOR_ROLES
from geometries.outline import Outline

# In a repeated part, this name gives the number of the copy from 0, unless a parameter has the same name.
COPY_NUMBER = "i"
MAX_CURVES = 20_000


def drawing_of(geometry: Geometry, values: Mapping[str, float]) -> Drawing:
    pieces: list[Piece] = []
    curves, drawn = 0, geometry.drawn
    for name in geometry.parts:
        if name not in drawn and re.sub(r" \d+$", "", name) not in drawn:
            raise InputError(
                f"geometry.parts.{name} has no shape. Give it one of {', '.join(SHAPE_KEYS)}, or name a geometry.file."
            )
    for name, part in drawn.items():
        with located(f"geometry.parts.{name}"):
            if part.line_mm and geometry.roles[name] not in (*CONDUCTOR_ROLES, "ignore"):
                raise InputError("line_mm draws a foil, so its role must be live, ground or floating.")
            for outline in _copies(part, values, geometry.axis, room=MAX_PIECES - len(pieces)):
                pieces.append(Piece(name, outline))
                if (curves := curves + len(outline.chains[0])) > MAX_CURVES:
                    raise InputError(f"this part takes the drawing past the limit of {MAX_CURVES:,} lines and arcs.")
    return Drawing(tuple(pieces))


def counting_parameters(geometry: Geometry) -> set[str]:
    """Return the names that the counts of the repeated parts use."""
    return {name for part in geometry.drawn.values() if part.repeat for name in names_in(part.repeat.count)}


def _copies(part: Drawn, values: Mapping[str, float], axis: str | None, room: int) -> Iterator[Outline]:
    with located("repeat.count"):
        count = evaluated(part.repeat.count, values) if part.repeat else 1.0
    if count < 0 or abs(count - round(count)) > 1e-9:
        raise InputError(f"repeat.count is {count:g}. It must be a whole number, and at least 0.")
    if count > room:
        raise InputError(f"{count:g} copies take the drawing past the limit of {MAX_PIECES} parts. Use fewer.")
    earlier = None
    for number in range(round(count)):
        own = {COPY_NUMBER: float(number), **values} if part.repeat else values
        with located("repeat.step_mm"):
            step = complex(*(evaluated(each, own) for each in part.repeat.step_mm)) if part.repeat else 0j
        try:
            with located(part.shape_key):
                outline = _outline(part, own, number * step, axis)
        except GeometryError as error:
            raise InputError(f"{f'copy {number + 1} of ' * bool(part.repeat)}{part.shape_key} {error}") from None
        if outline == earlier:
            raise InputError(f"its copies coincide. Give repeat.step_mm, or use {COPY_NUMBER} in its lengths.")
        earlier = outline
        yield outline


def _outline(part: Drawn, values: Mapping[str, float], shift: complex, axis: str | None) -> Outline:
    def numbers(given: Sequence[Expression]) -> list[float]:
        return [evaluated(each, values) for each in given]

    if part.circle_mm:
        x, y, radius = numbers(part.circle_mm)
        return shapes.circle(complex(x, y) + shift, radius)
    if part.rectangle_mm:
        left, low, right, high = numbers(part.rectangle_mm)
        if left >= right or low >= high:
            raise GeometryError(
                f"is [{left:g}, {low:g}, {right:g}, {high:g}]. Give the lower left corner, and then the upper right."
            )
        points = [[left, low], [right, low], [right, high], [left, high]]
    else:
        points = [numbers(point) for point in part.polygon_mm or part.line_mm or ()]
    corners = [complex(x, y) + shift for x, y, *_ in points]
    usual = evaluated(part.corner_radius_mm or 0.0, values)
    # A corner on the axis is not an edge of the body of revolution, so it is not rounded by default.
    on_axis = [bool(axis) and abs(each.imag if axis == "x" else each.real) < shapes.SAME_POINT for each in corners]
    radii = [point[2] if point[2:] else usual * (not is_on) for point, is_on in zip(points, on_axis, strict=True)]
    return shapes.polyline(corners, radii, is_area=not part.line_mm)
