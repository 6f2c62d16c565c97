"""DXF files, written with ezdxf, against exact areas, radii and names."""

import io
import math
from itertools import pairwise

import ezdxf
import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from geometries.errors import GeometryError
from geometries.files.dxf.reading import read_dxf, unit_of

PI = math.pi


class Sheet:
    def __init__(self, version="R2010"):
        self.doc = ezdxf.new(version)
        self.space = self.doc.modelspace()

    def path(self, layer, *points, **attributes):
        for start, end in pairwise(points):
            self.space.add_line(start, end, dxfattribs={"layer": layer, **attributes})
        return self

    def box(self, layer, x0, y0, x1, y1, **attributes):
        return self.path(layer, (x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0), **attributes)

    def circle(self, layer, centre, radius, **attributes):
        self.space.add_circle(centre, radius, dxfattribs={"layer": layer, **attributes})
        return self

    def content(self, fmt="asc"):
        stream = io.StringIO() if fmt == "asc" else io.BytesIO()
        self.doc.write(stream, fmt)
        return self.doc.encode(stream.getvalue()) if fmt == "asc" else stream.getvalue()

    def read(self):
        return read_dxf("part.dxf", self.content())


def radius(arc):
    a, b, c = (complex(*point) for point in arc)
    return abs(a - b) * abs(b - c) * abs(c - a) / abs(2 * ((b - a).conjugate() * (c - a)).imag)


def swept(curve):
    """Return the signed area between the origin and a curve."""
    z = np.array([complex(*point) for point in curve])
    if len(z) == 3:
        angle = 2 * np.angle((z[2] - z[1]) / (z[1] - z[0]))
        return (z[0].conjugate() * z[2]).imag / 2 + radius(curve) ** 2 * (angle - math.sin(angle)) / 2
    if len(z) > 3:
        along = np.append(0, np.abs(np.diff(z)).cumsum())
        z = CubicSpline(along, z)(np.linspace(0, along[-1], 2000))
    return (z[:-1].conjugate() * z[1:]).imag.sum() / 2


def summary(drawing):
    """Return the name of each piece with its area, or with "foil" or "unclosed", and check that its chains join."""
    rows = []
    for piece in drawing.pieces:
        chains, is_area = piece.outline.chains, piece.outline.is_area
        for chain in chains:
            assert all(a[-1] == b[0] for a, b in pairwise(chain + chain[:1] if is_area else chain))
        outer, *holes = (abs(sum(map(swept, chain))) for chain in chains)
        rows.append((piece.name, outer - sum(holes) if is_area else "unclosed" if piece.is_unclosed else "foil"))
    return rows


def expect(drawing, *rows, rel=1e-6):
    assert summary(drawing) == [(k, v if isinstance(v, str) else pytest.approx(v, rel=rel)) for k, v in rows]


def curves(piece):
    return [curve for chain in piece.outline.chains for curve in chain]


@pytest.mark.parametrize("fmt", ["asc", "bin"])
@pytest.mark.parametrize("version", ["R12", "R2000", "R2018"])
def test_versions_and_encodings(version, fmt):
    sheet = Sheet(version).box("Gießharz", 0, 0, 40, 20).circle("电极", (10, 10), 5)
    expect(read_dxf("part.dxf", sheet.content(fmt)), ("Gießharz", 800), ("电极", 25 * PI))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.replace(b"\n", b"  \n"),
        lambda content: b"\xef\xbb\xbf" + content + b"\x1a junk",
        lambda content: content.removesuffix(b"  0\nEOF\n"),
        lambda content: content.replace(b"  0\nENDSEC\n", b"", 1),
    ],
)
def test_slight_damage_is_repaired(damage):
    expect(read_dxf("part.dxf", damage(Sheet().box("0", 0, 0, 4, 2).content())), ("outline 1", 8))


def test_other_files_are_refused():
    sheet = Sheet().box("0", 0, 0, 4, 2)
    text, binary = sheet.content(), sheet.content("bin")
    for content, cause in [
        (text[: text.index(b"AcDbLine")], "truncated"),
        (binary[: len(binary) // 2], "truncated"),
        (text.replace(b"AcDbLine\n", b"AcDbLine\nwhat\n"), "damaged"),
        (text.replace(b" 11\n4.0", b" 11\nnan"), "out of range"),
        (b"AC1032\0\0\0", "DWG"),
        (b"", "not a DXF"),
        (Sheet().content(), "no visible outlines"),
    ]:
        with pytest.raises(GeometryError, match=rf"^part\.dxf: .*{cause}"):
            read_dxf("part.dxf", content)


@pytest.mark.parametrize(
    ("code", "unit", "scale"),
    [(0, None, 1), (1, "in", 1), (6, "m", 1), (2, "other", 304.8), (9, "other", 0.0254), (13, "other", 1e-3)],
)
def test_units(code, unit, scale):
    sheet = Sheet().box("0", 0, 0, 4, 2)
    sheet.doc.header["$INSUNITS"] = code
    content = sheet.content()
    assert unit_of("part.dxf", content) == unit
    expect(read_dxf("part.dxf", content), ("outline 1", 8 * scale**2))


def test_a_file_without_a_header_has_no_unit():
    content = b"0\nSECTION\n2\nENTITIES\n0\nCIRCLE\n8\n0\n10\n0\n20\n0\n40\n2\n0\nENDSEC\n0\nEOF\n"
    assert unit_of("part.dxf", content) is None
    expect(read_dxf("part.dxf", content), ("outline 1", 4 * PI))


@pytest.mark.parametrize("adder", ["add_lwpolyline", "add_polyline2d"])
def test_bulges_are_true_arcs_in_a_mirrored_plane(adder):
    sheet = Sheet()
    corners = [(10, 0, 0), (30, 0, 1), (30, 10, 0), (10, 10, -1)]
    getattr(sheet.space, adder)(corners, format="xyb", close=True, dxfattribs={"extrusion": (0, 0, -1)})
    drawing = sheet.read()
    expect(drawing, ("outline 1", 200))
    assert [radius(curve) for curve in curves(drawing.pieces[0]) if len(curve) == 3] == pytest.approx([5, 5])
    assert min(x for curve in curves(drawing.pieces[0]) for x, _ in curve) == pytest.approx(-35)


def test_ellipses_and_splines():
    sheet = Sheet()
    sheet.space.add_ellipse((0, 100), (30, 0), 0.2, dxfattribs={"layer": "Ellipse"})
    # A parabola, a corner and a straight span, all in one spline.
    corners = [(0, 0), (15, 20), (30, 0), (15, 0), (0, 0)]
    sheet.space.add_open_spline(corners, 2, [0, 0, 0, 1, 1, 2, 2, 2], dxfattribs={"layer": "Arch"})
    sheet.space.add_spline([(50, 0), (52, 2), (60, 10)], dxfattribs={"layer": "Foil"})
    drawing = sheet.read()
    expect(drawing, ("Ellipse", 180 * PI), ("Arch", 200), ("Foil", "foil"), rel=2e-5)
    assert min(map(len, curves(drawing.pieces[1]))) == len(curves(drawing.pieces[2])[0]) == 2


def test_blocks():
    sheet = Sheet()
    sheet.doc.blocks.new("Pin", base_point=(1, 0)).add_circle((3, 0), 1)
    sheet.doc.blocks.new("Pair").add_blockref("Pin", (0, 0)).grid((1, 2), (0, 10))
    sheet.space.add_blockref("Pair", (0, 0), {"xscale": -2, "yscale": 2, "rotation": 90, "layer": "Rods"})
    sheet.space.add_blockref("Pin", (50, 0), {"xscale": 3})
    drawing = sheet.read()
    expect(drawing, ("Rods", 4 * PI), ("Rods", 4 * PI), ("Pin", 3 * PI), rel=1e-4)
    for piece, centre in zip(drawing.pieces, [(0, -24), (0, -4)], strict=False):
        assert np.mean([curve[0] for curve in curves(piece)], axis=0) == pytest.approx(centre)
        assert [radius(curve) for curve in curves(piece)] == pytest.approx([2, 2])


def test_annotation_is_left_out():
    sheet = Sheet().box("Part", 0, 0, 40, 20).circle("Off", (0, 0), 3).circle("Frozen", (0, 0), 4)
    sheet.circle("Defpoints", (0, 0), 5).circle("Part", (0, 0), 6, invisible=1).circle("Axis", (0, 0), 7)
    sheet.path("Part", (5, 0), (5, 20), linetype="HIDDEN2").path("ACHSE", (-5, 10), (45, 10))
    sheet.path("Marks", (20, -5), (20, 25))
    sheet.doc.layers.add("Marks", linetype="ACAD_ISO04W100")
    sheet.doc.layers.add("Off").off()
    sheet.doc.layers.add("Frozen").freeze()
    sheet.space.add_text("M12")
    sheet.space.add_linear_dim((0, -5), (0, 0), (40, 0)).render()
    sheet.space.add_hatch(dxfattribs={"layer": "Hatch"}).paths.add_polyline_path([(0, 0), (9, 0), (9, 9)])
    sheet.doc.paperspace().add_circle((0, 0), 8)
    drawing = sheet.read()
    expect(drawing, ("outline 1", 800))
    assert drawing.centre_lines == (((-5, 10), (45, 10)), ((20, -5), (20, 25)))
    expect(sheet.circle("Void", (30, 5), 2, linetype="HIDDEN").read(), ("Part", 800), ("Void", 4 * PI))


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (lambda s: s.space.add_3dface([(0, 0), (1, 0), (1, 1)], {"layer": "Cap"}), '"Cap".*3DFACE'),
        (lambda s: s.space.add_polyface(), "POLYLINE mesh"),
        (lambda s: s.space.add_polyline3d([(0, 0, 0), (1, 2, 3)]), "x = 1, y = 2, z = 3.*not flat"),
        (lambda s: s.space.add_blockref("Lost", (0, 0)), '"Lost".*not defined'),
        (lambda s: (s.doc.add_xref_def("cap.dxf", "Cap"), s.space.add_blockref("Cap", (0, 0))), '"Cap".*another file'),
        (lambda s: [each.add_blockref("A", (0, 0)) for each in (s.doc.blocks.new("A"), s.space)], "contains itself"),
        (lambda s: (s.doc.blocks.new("A"), s.space.add_blockref("A", (0, 0)).grid((9999, 9999), (1, 1))), "20000"),
        (lambda s: [s.path("0", (k, 0), (k, 20)).path("0", (0, k), (20, k)) for k in range(21)], "300 areas"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(add, cause):
    sheet = Sheet().box("0", 0, 0, 4, 2)
    add(sheet)
    with pytest.raises(GeometryError, match=cause):
        sheet.read()


def test_nesting_and_order():
    one = Sheet().circle("0", (0, 0), 10).circle("0", (0, 0), 30).path("0", (40, 0), (40, 9))
    expect(one.read(), ("outline 1", 800 * PI), ("outline 2", 100 * PI), ("line 1", "foil"))
    several = Sheet().circle("Tube", (0, 0), 20).circle("Tube", (0, 0), 30).circle("tube", (0, 0), 5)
    expect(several.circle("Z", (0, 0), 30).read(), ("Z", 900 * PI), ("Tube", 500 * PI), ("Tube", 25 * PI))


def test_crossings_lie_on_the_true_curves():
    drawing = Sheet().circle("0", (0, 0), 100).path("0", (37, -99), (37, 99)).read()
    segment = 1e4 * math.acos(0.37) - 37 * math.sqrt(1e4 - 37**2)
    expect(drawing, ("outline 1", 1e4 * PI - segment), ("outline 2", segment), rel=1e-5)
    assert all(abs(math.hypot(*point) - 100) < 3e-4 for curve in curves(drawing.pieces[1]) for point in curve)


def test_gaps_overshoots_and_doubles_are_healed():
    sheet = Sheet().path("0", (10, 10), (109.95, 10)).path("0", (110, 10.04), (110, 65))
    sheet.path("0", (113, 60), (10, 60), (10, 10)).path("0", (40, 10.06), (40, 59.95)).path("0", (9.97, 20), (9.96, 50))
    expect(sheet.read(), ("outline 1", 3500), ("outline 2", 1500))
    expect(Sheet().circle("0", (0, 0), 50).circle("0", (0.005, 0), 50.005).read(), ("outline 1", 2500 * PI), rel=1e-3)


def test_thin_parts_survive():
    sheet = Sheet().box("Plate", 0, 0, 200, 10).box("Coat", 0, 10, 200, 10.05).circle("Wire", (50, 50), 0.05)
    expect(sheet.read(), ("Plate", 2000), ("Coat", 10), ("Wire", 0.0025 * PI))


def test_shared_edges_are_drawn_once():
    sheet = Sheet().box("Base", 10, 10, 60, 20).path("Resin", (20, 20), (20, 80), (50, 80), (50, 20))
    sheet.path("Cap", (25, 80), (25, 90), (45, 90), (45, 80)).path("Foil", (20, 50), (50, 50))
    rows = ("Resin", 1800), ("Base", 500), ("Cap", 200), ("Foil", "foil")
    expect(sheet.read(), *rows)
    expect(sheet.box("Frame", -50, -50, 150, 150).read(), ("Frame", 40000), *rows)


def test_a_sheet_closes_a_part_that_stands_on_it():
    sheet = Sheet().path("Earth", (5, 5), (45, 5)).path("Post", (10, 5), (10, 9), (40, 9), (40, 5))
    expect(sheet.read(), ("Post", 120), ("Earth", "foil"))


@pytest.mark.parametrize("x", [0, 70])
def test_a_half_section_is_closed_by_its_axis(x):
    sheet = Sheet().path("Resin", (x, 5), (x + 30, 5), (x + 30, 65), (x, 65)).path("Foil", (x, 15), (x + 30, 15))
    sheet.path("Cap", (x + 20, 65), (x + 20, 70), (x, 70))
    sheet.space.add_arc((x, 40), 10, -90, 90, dxfattribs={"layer": "Ball"})
    if x:
        sheet.path("0", (x, -5), (x, 80), linetype="CENTER").path("0", (x - 5, 40), (x + 35, 40), linetype="CENTER")
    expect(sheet.read(), ("Resin", 1800), ("Ball", 50 * PI), ("Cap", 100), ("Foil", "foil"))


def test_a_hollow_half_section_stays_hollow():
    sheet = Sheet().box("Earth", 0, -50, 10, -49)
    for r in (20, 30):
        sheet.space.add_arc((0, 0), r, -90, 90, dxfattribs={"layer": "Shell"})
    expect(sheet.read(), ("Shell", 250 * PI), ("Earth", 10))


def test_unclosed_outlines_are_marked():
    gap = Sheet().path("0", (50, 22), (50, 40), (10, 40), (10, 10), (50, 10), (50, 20)).path("CL", (30, 0), (30, 50))
    expect(gap.read(), ("line 1", "unclosed"))
    crossed = Sheet().path("0", (10, 9), (10, 41)).path("0", (9, 40), (51, 40)).path("0", (50, 41), (50, 9))
    assert "unclosed" in dict(summary(crossed.read())).values()
    either_side = Sheet().box("Tube", 5, 5, 45, 45).box("Tube", 10, 10, 40, 40).path("Fill", (10, 20), (40, 20))
    expect(either_side.read(), ("Tube", 700), ("Fill", "unclosed"))
    expect(Sheet().path("0", (5, 5), (9, 5), (9, 9), (15, 9)).read(), ("line 1", "foil"))


def untidy_section(seed, jitter):
    random = np.random.default_rng(seed)
    resin = [(10, 10), (60, 10), (60, 100)], [(50, 110), (10, 110), (10, 10)]
    paths = [("Resin", resin[0]), ("Resin", resin[1]), ("Cap", [(20, 110), (20, 125), (50, 125), (50, 110)])]
    paths.append(("Foil", [(10, 30), (60, 30)]))
    lines = [(layer, np.array(ends, float), None) for layer, path in paths for ends in pairwise(path)]
    arcs = [("Resin", np.array([0.0, 90]), (50, 100, 10)), ("Rod", np.array([0.0, 360]), (35, 60, 15))]
    parts = []
    for layer, (start, end), circle in lines + arcs:
        for _ in range(random.integers(1, 3)):
            stops = [0, random.uniform(0.2, 0.8), 1] if random.random() < 0.5 else [0, 1]
            parts += [(layer, start + a * (end - start), start + b * (end - start), circle) for a, b in pairwise(stops)]
    sheet = Sheet("R12")
    for k in random.permutation(len(parts)):
        layer, start, end, circle = parts[k]
        a, b = random.uniform(-jitter, jitter, (2, 2))
        if circle:
            sheet.space.add_arc(circle[:2] + a, circle[2], start, end, dxfattribs={"layer": layer})
        else:
            sheet.path(layer, *[start + a, end + b][:: random.choice([1, -1])])
    return sheet


@pytest.mark.parametrize("jitter", [0, 1e-5, 0.003, 0.03])
@pytest.mark.parametrize("seed", range(4))
def test_an_untidy_section_gives_the_same_pieces(seed, jitter):
    drawing = untidy_section(seed, jitter).read()
    rows = ("Resin", 4900 + 25 * PI), ("Rod", 225 * PI), ("Cap", 450), ("Foil", "foil")
    expect(drawing, *rows, rel=1e-5 + jitter / 4)
    assert min(math.dist(curve[0], curve[-1]) for piece in drawing.pieces for curve in curves(piece)) > 0.02


def test_hatching_warns_only_where_it_has_no_outline():
    sheet = Sheet().box("Resin", 0, 0, 40, 20)
    outlined, stray = [(0, 0), (40, 0), (40, 20), (0, 20)], [(5, 5), (9, 5), (9, 9), (5, 9)]
    sheet.space.add_hatch(dxfattribs={"layer": "Sections"}).paths.add_polyline_path(outlined)
    assert not sheet.read().warnings
    sheet.space.add_hatch(dxfattribs={"layer": "Resin"}).paths.add_polyline_path(stray)
    assert sheet.read().warnings == (
        'Layer "Resin" has hatching but no outline at x = 9, y = 5, so that area is not a part.',
    )
