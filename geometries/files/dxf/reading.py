"""Reading a DXF file into a drawing of named areas and lines."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from ezdxf import recover, units
from ezdxf.document import Drawing as Document
from ezdxf.enums import InsertUnits
from ezdxf.lldxf.encoding import decode_dxf_unicode
from ezdxf.lldxf.tagger import binary_tags_loader, tag_compiler
from ezdxf.lldxf.types import DXFTag

from geometries.arrays import Floats
from geometries.errors import GeometryError
from geometries.files.drawing import Drawing, Piece
from geometries.files.dxf.edges import AXIS, Edge, Shape, Tolerance, edges_of, lines_of
from geometries.files.dxf.entities import Hatch, Stroke, strokes_of
from geometries.files.dxf.network import network
from geometries.files.dxf.regions import Regions, by_layer, check_count, loose_ends
from geometries.outline import Chain, Outline, curve_through

UNITS = {0: None, 1: "in", 4: "mm", 5: "cm", 6: "m"}
# These codes of $INSUNITS have no factor in ezdxf: microinches, mils, and the US survey units.
MILLIMETRES = {8: 25.4e-6, 9: 0.0254, 21: 1.2e6 / 3937, 22: 1e5 / 3937, 23: 3.6e6 / 3937, 24: 6.336e9 / 3937}
NO_OUTLINES = "The model space has no visible outlines. Draw the section there, on layers that are on and thawed."

# Without a handler, Python prints the library's warnings about every flaw that it repairs.
logging.getLogger("ezdxf").addHandler(logging.NullHandler())


def unit_of(name: str, content: bytes) -> str | None:
    """Return "mm", "cm", "m" or "in", None if no unit is stated, or "other" if `read_dxf` converts it to mm."""
    with _prefixing_errors(name):
        return UNITS.get(_parsed(content)[1], "other")


def read_dxf(name: str, content: bytes) -> Drawing:
    """Return the areas and lines of the model space, in the unit that `unit_of` gives."""
    with _prefixing_errors(name):
        document, unit = _parsed(content)
        with _reporting_damage():
            scale = 1 if unit in UNITS else _millimetres(unit)
            strokes, hatches = strokes_of(document, scale)
            tolerance = _tolerance([stroke for stroke in strokes if not stroke.is_centre_line])
            edges = [edge for number, stroke in enumerate(strokes) for edge in edges_of(stroke, number, tolerance)]
        stray_hatches = tuple(_stray_hatches(hatches, edges, tolerance))
        centre_lines = [edge for edge in edges if AXIS in edge.sources]
        edges = _outlines([edge for edge in edges if AXIS not in edge.sources], strokes, tolerance)
        if any(loose_ends(own) for own in by_layer(edges).values()):
            edges = network(edges + centre_lines + _coordinate_axis(edges, tolerance), tolerance)
        regions = Regions(edges)
        regions.close()
        axes = (curve_through(shapely.get_coordinates(edge.line)) for edge in centre_lines)
        warnings = (*stray_hatches, *_warnings(strokes))
        return Drawing(_pieces(regions, tolerance), tuple((start, end) for start, end in axes), warnings)


def _stray_hatches(hatches: list[Hatch], edges: list[Edge], tolerance: Tolerance) -> Iterator[str]:
    """Yield a warning for each layer with a hatched area whose corners mostly lie on no drawn curve."""
    drawn, warned = shapely.STRtree([edge.line for edge in edges]), set[str]()
    for layer, corners in hatches:
        near, _ = drawn.query(shapely.points(corners), "dwithin", 2 * tolerance.gap)
        if 2 * len(set(near)) < len(corners) and layer not in warned:
            warned.add(layer)
            x, y = corners[0]
            yield f'Layer "{layer}" has hatching but no outline at x = {x:g}, y = {y:g}, so that area is not a part.'


def _warnings(strokes: list[Stroke]) -> Iterator[str]:
    """Yield a warning for each layer that seems to hold a part which could not be read as one."""
    for layer in sorted({stroke.layer for stroke in strokes if stroke.is_wide}):
        yield f'Layer "{layer}" has a wide polyline, of which only the middle line was read.'
    marked = [stroke for stroke in strokes if stroke.is_centre_line]
    for layer in sorted({stroke.layer for stroke in marked}):
        ends = [stroke.at(np.array([0.0, 1.0]))[:, :2].round(6) for stroke in marked if stroke.layer == layer]
        chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(shapely.linestrings(ends))))
        if (shapely.get_num_points(chains) > 3).any():
            yield f'Layer "{layer}" has an outline of centre lines, which is not a part.'


def _millimetres(unit: int) -> float:
    return MILLIMETRES.get(unit) or units.conversion_factor(InsertUnits(unit), InsertUnits.Millimeters)


@contextmanager
def _prefixing_errors(name: str) -> Iterator[None]:
    try:
        yield
    except GeometryError as error:
        raise GeometryError(f"{name}: {error}") from error


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """Turn any error inside into a GeometryError, since ezdxf raises many kinds for a damaged file."""
    try:
        with np.errstate(all="ignore"):
            yield
    except GeometryError:
        raise
    except Exception as error:
        raise GeometryError(f"The file is damaged ({error}). Save it again as DXF from the CAD program.") from error


@lru_cache(maxsize=2)
def _parsed(content: bytes) -> tuple[Document, int]:
    """Return the document and its code of $INSUNITS, which is 0 if it has none."""
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip()
    is_binary = content.startswith(b"AutoCAD Binary DXF")
    if re.match(rb"AC\d[\d.]", content):
        raise GeometryError("The file is a DWG drawing. Save it as DXF from the CAD program.")
    if not is_binary and not re.search(rb"\n *SECTION\s", content):
        raise GeometryError("The file is not a DXF drawing. Save the section as DXF from the CAD program.")
    if b"ENTITIES" not in content or not re.search(rb"[\n\0] *(EOF\b|ENDSEC\W*\Z)", content):
        raise GeometryError("The file is truncated. Copy it again, or save it again from the CAD program.")
    with _reporting_damage():
        tags = list(tag_compiler(iter(binary_tags_loader(content, "replace"))) if is_binary else _repaired(content))
        tags = [DXFTag(tag.code, decode_dxf_unicode(tag.value)) if tag.code in (2, 8) else tag for tag in tags]
        unit = next((int(tag.value) for key, tag in pairwise(tags) if key.code == 9 and key.value == "$INSUNITS"), 0)
        return Document.from_tags(tags), unit if 0 < unit <= max(MILLIMETRES) else 0


def _repaired(content: bytes) -> Iterator[DXFTag]:
    """Yield the tags as ezdxf recovers them. Its audit is not run, since that deletes faulty geometry silently."""
    lines = [line.rstrip() for line in content.rstrip().splitlines()]
    recovered = recover.Recover.run(io.BytesIO(b"\n".join([*lines, b"0", b"EOF\n"])), errors="replace")
    for section in recovered.section_dict.values():
        for entity in section:
            yield from entity
        yield DXFTag(0, "ENDSEC")
    yield DXFTag(0, "EOF")


def _tolerance(strokes: list[Stroke]) -> Tolerance:
    """Return the tolerance that suits the drawing's size. Refuse a drawing that is empty or not flat."""
    if not strokes:
        raise GeometryError(NO_OUTLINES)
    samples = [stroke.at(np.linspace(0, 1, min(stroke.spans, 16) + 1)) for stroke in strokes]
    points = np.vstack(samples)

    def place(faults: Floats) -> str:
        k = int(faults.argmax())
        stroke = strokes[np.searchsorted(np.cumsum([len(each) for each in samples]), k, "right")]
        return 'A curve on layer "{}" passes x = {:g}, y = {:g}, z = {:g}'.format(stroke.layer, *points[k])

    if not (np.abs(points) < 1e12).all():
        raise GeometryError(f"{place(np.abs(points).max(axis=1))}, which is out of range. Delete that curve.")
    tolerance = Tolerance(min(1e-3 * float(np.ptp(points, axis=0).max()), 0.1))
    level = np.median(points[:, 2])
    if (heights := np.abs(points[:, 2] - level)).max() > tolerance.gap:
        raise GeometryError(
            f"{place(heights)}, so the drawing is not flat at z = {level:g}. Flatten it into the xy plane."
        )
    if not tolerance.gap:
        raise GeometryError(NO_OUTLINES)
    return tolerance


def _outlines(edges: list[Edge], strokes: list[Stroke], tolerance: Tolerance) -> list[Edge]:
    """Return the network of the continuous lines, and of those dashed lines that form closed outlines."""
    dashed = [edge for edge in edges if any(strokes[number].is_dashed for _, number in edge.sources)]
    kept = [edge for edge in edges if not any(strokes[number].is_dashed for _, number in edge.sources)]
    for own in by_layer(dashed).values():
        regions = Regions(network(own, tolerance))
        kept += regions.rim(regions.faces(regions.edges))
    if not (kept := network(kept, tolerance)):
        raise GeometryError(NO_OUTLINES)
    return kept


def _coordinate_axis(edges: list[Edge], tolerance: Tolerance) -> list[Edge]:
    """Return the line x = 0 or y = 0 as a border for half sections, or nothing if no loose end lies on either.

    The line with more loose ends is chosen. Only layers that lie on one side of it count.
    """
    votes = [0, 0]
    for own in by_layer(edges).values():
        low, high = shapely.total_bounds(lines_of(own)).reshape(2, 2)
        for k in (0, 1):
            if min(-low[k], high[k]) < tolerance.gap:
                votes[k] += sum(abs((end.real, end.imag)[k]) < tolerance.gap for end in loose_ends(own))
    left, bottom, right, top = shapely.total_bounds(lines_of(edges)) + 3 * tolerance.gap * np.array([-1, -1, 1, 1])
    ends = [complex(0, bottom), complex(0, top)] if votes[0] >= votes[1] else [complex(left), complex(right)]
    return [Edge(np.array(ends), False, frozenset([AXIS]))] if any(votes) else []


def _pieces(regions: Regions, tolerance: Tolerance) -> tuple[Piece, ...]:
    """Return the areas, largest first, and then the lines. They take their layer's name if there are several."""

    def chain(line: Shape) -> Chain:
        return tuple(edge.curve(tolerance)[:: 1 if is_forward else -1] for edge, is_forward in regions.path(line))

    def stacking(area: Shape) -> tuple[float, int, tuple[float, ...]]:
        # Equal parts must keep their order whatever the sampling and the rounding.
        size = float(f"{shapely.Polygon(area.exterior).area:.6g}")
        return -size, len(area.interiors), area.bounds

    areas = sorted(((k, area) for k, own in regions.areas.items() for area in own), key=lambda a: stacking(a[1]))
    lines = [(layer, *line) for layer in regions.layers for line in regions.lines(layer)]
    check_count(len(areas) + len(lines))
    is_named = len(regions.layers) > 1
    pieces = []
    for number, (layer, area) in enumerate(areas, 1):
        loops = shapely.get_rings(shapely.orient_polygons(area))
        pieces.append(Piece(layer if is_named else f"outline {number}", Outline(tuple(map(chain, loops)))))
    for number, (layer, line, is_unclosed) in enumerate(sorted(lines, key=lambda line: line[1].bounds), 1):
        pieces.append(Piece(layer if is_named else f"line {number}", Outline((chain(line),), False), is_unclosed))
    return tuple(pieces)
