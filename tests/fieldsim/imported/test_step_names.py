"""STEP files as CAD programs name and arrange them, and drawings that hold no solid conductors."""

import math
import re

import pytest
from scipy.constants import epsilon_0

import fieldsim
from fieldsim import InputError
from fieldsim.case.arrangement import arrangement_of
from geometries.files.step_records import Records

BALLS_PF = 1.2755
TWO = {"HV": "live", "GND": "ground"}


def case(file, parts=TWO, **keys):
    return {"geometry": {"file": str(file), "parts": parts} | keys}


def labels(file):
    return [part.label for part in fieldsim.inspect(file).parts]


def two_balls(occ, scale=1):
    for z in (15, -15):
        occ.addSphere(0, 0, scale * z, scale * 10)


def two_pins(occ):
    for z in (5, -25):
        occ.addCylinder(0, 0, z, 0, 0, 20, 10)


def named(file, *names, encoding="utf-8"):
    """Gmsh writes an assembly, and then one product for each shape."""
    given = iter(("rig", *names))
    text = re.sub(r"\bPRODUCT\(\s*'[^']*',\s*'[^']*'", lambda _: f"PRODUCT('','{next(given)}'", file.read_text())
    file.write_text(text, encoding=encoding)
    return file


def as_one_product(file, names, placements=()):
    """Move all solids into the first product, named "spacer", and place that at each of these heights."""
    records = Records(named(file, "spacer", "other").read_bytes())
    solids = [number for number, record in records.items() if record.kind == "MANIFOLD_SOLID_BREP"]
    for number, name in zip(solids, names, strict=True):
        records[number].arguments = records[number].arguments.replace("''", f"'{name}'", 1)
    shape = records.of_kind("ADVANCED_BREP_SHAPE_REPRESENTATION")[0]
    shape.arguments = shape.arguments.replace(f"#{solids[0]}", ",".join(f"#{number}" for number in solids))
    uses = records.of_kind("NEXT_ASSEMBLY_USAGE_OCCURRENCE")
    links = [records[record.links[0]] for record in records.of_kind("CONTEXT_DEPENDENT_SHAPE_REPRESENTATION")]
    for pair in (uses, links):
        row = 1 if pair is uses else 0
        pair[1].arguments = re.sub(rf"#{pair[1].links[row]}\b", f"#{pair[0].links[row]}", pair[1].arguments)
    for move, z in zip(records.of_kind("ITEM_DEFINED_TRANSFORMATION"), placements, strict=True):
        records[records[move.links[1]].links[0]].arguments = f"('',(0.,0.,{z}.))"
    # The second product is no longer used.
    definition, shapes = list(records.products())[2]
    for number, record in list(records.items()):
        if number in (definition, *shapes) or {definition, *shapes} & set(record.links):
            del records[number]
    file.write_text(records.text())
    return file


@pytest.mark.parametrize(
    ("written", "encoding", "read"),
    [
        (("Spacer epoxy/air", "R & D, 5 %2F"), "utf-8", None),
        (("Ball 3/4 in", "Cap 3/4 in"), "utf-8", None),
        (("40711", "40712"), "utf-8", None),
        (("高压电极", "Base"), "utf-8", None),
        (("高压电极", "接地电极"), "gbk", None),
        (("Träger", "Gehäuse"), "cp1252", None),
        (("Изолятор", "Фланец"), "cp1251", None),
        ((r"K\S\|gel; #1 ''A''", r"a\\b /* c */"), "utf-8", ("Kügel; #1 'A'", r"a\b /* c */")),
        ((r"\X2\63A55730\X0\ ", r"\X\D8"), "utf-8", ("接地", "Ø")),
        ((r"\X2\63A5002F5730\X0\ air", r"a\X\2Fair"), "utf-8", ("接/地 air", "a/air")),
    ],
)
def test_a_product_keeps_its_whole_name_and_gets_no_role_from_a_piece_of_it(cad, written, encoding, read):
    file, names = named(cad("a.step", two_balls), *written, encoding=encoding), read or written
    assert [(part.label, part.role) for part in fieldsim.inspect(file).parts] == [(name, None) for name in names]
    loaded = fieldsim.load_case(case(file, dict(zip(names, TWO.values(), strict=True))))
    assert arrangement_of(loaded).keys == list(names)


def test_a_layer_is_no_part_of_a_name(cad):
    records = Records((file := named(cad("a.step", two_balls), *TWO)).read_bytes())
    solids = ",".join(f"#{number}" for number, record in records.items() if record.kind == "MANIFOLD_SOLID_BREP")
    records.add("PRESENTATION_LAYER_ASSIGNMENT", f"'7','visible',({solids})")
    file.write_text(records.text())
    assert labels(file) == ["HV", "GND"]


def test_the_bodies_of_a_product_that_is_placed_twice(cad):
    file = as_one_product(cad("a.step", two_balls), ("Resin", "Flange"), (100, 200))
    heights = {part.label: round(part.low[2]) for part in fieldsim.inspect(file).parts}
    assert heights == {"Resin 1": 105, "Flange 1": 75, "Resin 2": 205, "Flange 2": 175}
    for parts, keys in (
        ({"spacer": "epoxy", "Flange 1": "ground", "Flange 2": "live"}, ["spacer", "Flange 1", "spacer", "Flange 2"]),
        (dict.fromkeys(("solid 1", "solid 2", "solid 3"), "live") | {"solid 4": "ground"}, None),
    ):
        assert arrangement_of(fieldsim.load_case(case(file, parts))).keys == (keys or list(parts))


@pytest.mark.parametrize(
    ("written", "former"),
    [
        (("Spacer epoxy/air", "GND"), ("air", "GND")),
        (("Ball 3/4 in", "Cap 3/4 in"), ("4 in 1", "4 in 2")),
        (("40711", "40712"), ("rig 1", "rig 2")),
    ],
)
def test_the_labels_of_stored_cases_still_name_the_same_parts(cad, written, former):
    file = named(cad("a.step", two_balls), *written)
    loaded = fieldsim.load_case(case(file, dict(zip(former, TWO.values(), strict=True))))
    assert arrangement_of(loaded).keys == list(former)


@pytest.mark.parametrize("draw", [two_balls, two_pins])
def test_closed_surfaces_are_the_solids_that_they_enclose(cad, draw):
    file = named(cad("a.step", draw), *TWO)
    solid = fieldsim.run(case(file))
    text = re.sub(r"MANIFOLD_SOLID_BREP\('',(#\d+)\)", r"SHELL_BASED_SURFACE_MODEL('',(\1))", file.read_text())
    file.write_text(text.replace("ADVANCED_BREP_SHAPE", "MANIFOLD_SURFACE_SHAPE"))
    assert labels(file) == ["HV", "GND"]
    assert fieldsim.run(case(file)).terminal.capacitance_pf == pytest.approx(solid.terminal.capacitance_pf, rel=1e-3)


def test_two_foils_need_no_solid(cad):
    file = named(cad("a.step", lambda occ: [occ.addDisk(0, 0, z, 20, 20) for z in (10, 0)]), *TWO)
    found = fieldsim.run(case(file), {"mesh.accuracy": "coarse"})
    assert found.distances.arcing_mm == pytest.approx(10, rel=1e-3)
    assert found.field_at([0, 0, 5]).field_kv_cm.real[2] == pytest.approx(-1, rel=0.01)


def test_a_small_model_in_micrometres_is_believed(cad):
    file = named(cad("a.step", lambda occ: two_balls(occ, 60)), *TWO)
    file.write_text(file.read_text().replace(".MILLI.", ".MICRO."))
    assert fieldsim.run(case(file)).terminal.capacitance_pf == pytest.approx(0.06 * BALLS_PF, rel=2e-3)


def test_an_attached_drawing_is_no_missing_part(cad):
    records = Records((file := named(cad("a.step", two_balls), *TWO)).read_bytes())
    kind = records.add("DOCUMENT_TYPE", "''")
    records.add("DOCUMENT_FILE", f"'drawing.pdf','',$,{kind},'',$")
    file.write_text(records.text())
    assert labels(file) == ["HV", "GND"]
    file.write_text(records.text().replace("drawing.pdf", "flange.stp"))
    with pytest.raises(InputError, match="refers to other files for its parts"):
        fieldsim.inspect(file)
    shape = records.of_kind("ADVANCED_BREP_SHAPE_REPRESENTATION")[0]
    shape.arguments = shape.arguments.replace(f",#{shape.links[1]})", ")")
    file.write_text(records.text().replace("drawing.pdf", "flange.jt"))
    with pytest.raises(InputError, match="refers to other files for its parts"):
        fieldsim.inspect(file)


def test_the_edges_of_drawn_air_are_the_electrodes(cad):
    def draw(occ):
        balls = [(2, occ.addDisk(0, y, 0, 10, 10)) for y in (15, -15)]
        occ.cut([(2, occ.addRectangle(0, -60, 0, 60, 120))], balls)

    file = cad("a.brep", draw)
    arcs = [part for part in fieldsim.inspect(file).parts if 1 < part.size[0] < 11]
    parts = {"face 1": "air"} | {part.label: "live" if part.low[1] > 0 else "ground" for part in arcs}
    found = fieldsim.run(case(file, parts, unit="mm", axis="y"))
    assert found.terminal.capacitance_pf == pytest.approx(BALLS_PF, rel=2e-3)


@pytest.mark.parametrize("flat", [True, False])
def test_insulating_faces_end_the_drawn_air_of_a_coaxial_line(cad, flat):
    def draw(occ):
        if flat:
            occ.addRectangle(5, 0, 0, 15, 30)
        else:
            occ.cut(*([(3, occ.addCylinder(0, 0, 0, 0, 30, 0, radius))] for radius in (20, 5)))

    file, parts = cad("a.brep", draw), {}
    for part in fieldsim.inspect(file).parts:
        wall = "live" if part.low[0] + part.size[0] < 6 else "ground"
        parts[part.label] = "air" if part.kind == "body" else "insulating" if part.size[1] < 1 else wall
    found = fieldsim.run(case(file, parts, unit="mm", axis="y" if flat else None))
    assert found.terminal.capacitance_pf == pytest.approx(2e9 * math.pi * epsilon_0 * 30 / math.log(4), rel=5e-3)
