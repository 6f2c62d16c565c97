"""Parts that are drawn in the case, and their parameters."""

import json
import math
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fieldsim
from fieldsim.case.expressions import evaluated
from fieldsim.case.parse import changed


def turned(parts, **tables):
    ends = {"Top": {"role": "live", "circle_mm": [0, 300, 10]}, "Low": {"role": "ground", "circle_mm": [0, -300, 10]}}
    return {"geometry": {"axis": "y", "parts": ends | parts}, **tables}


def measures(case, changes=None):
    return {part.label: part.measure for part in fieldsim.inspect(case, changes).parts}


@pytest.mark.parametrize(
    ("text", "value"),
    [("2 + 3 * a", 11), ("-a^2", -9), ("2 * a ** 2 / 4", 4.5), ("max(a, 7) − 1", 6), ("a * cos(radians(60))", 1.5)],
)
def test_arithmetic(text, value):
    assert evaluated(text, {"a": 3.0}) == pytest.approx(value)


@given(st.text("a1.+-*/^(), []_'e:%minx", max_size=12))
def test_any_text_gives_a_finite_number_or_an_input_error(text):
    try:
        value = evaluated(text, {"a": 3.0})
    except fieldsim.InputError as error:
        assert repr(text) in str(error)
    else:
        assert math.isfinite(value)


def test_shapes_have_their_exact_areas_and_later_ones_lie_on_top(no_meshing):
    parts = {
        "Block": {"material": "epoxy", "rectangle_mm": [0, 0, 40, 100], "corner_radius_mm": 10},
        "Void": {"role": "air", "circle_mm": [20, 20, 5], "repeat": {"count": "n", "step_mm": [0, 20]}},
        "Wedge": {"material": "glass", "polygon_mm": [[50, 0], [80, 0, 3], [80, 30], [50, 0]]},
        "Foil": {"role": "floating", "line_mm": [["90 + i", 0], ["90 + i", "10 * (i + 1)"]], "repeat": {"count": 2}},
    }
    found, corner = measures(turned(parts, parameters={"n": "m + 1", "m": 1}), {"parameters.m": 2}), 1 - math.pi / 4
    exact = {"Block": 4000 - 200 * corner - 75 * math.pi, "Wedge": 450 - 9 * corner, "Foil 1": 10, "Foil 2": 20}
    exact |= dict.fromkeys(["Top", "Low"], 50 * math.pi) | dict.fromkeys(["Void 1", "Void 2", "Void 3"], 25 * math.pi)
    assert found == pytest.approx(exact, rel=1e-4)


def test_a_thin_coat_on_a_long_rod_is_kept(no_meshing):
    coat = {"material": "ptfe", "rectangle_mm": [0, -250, 5.03, 250]}
    found = measures(turned({"Coat": coat, "Rod": {"role": "floating", "rectangle_mm": [0, -260, 5, 260]}}))
    assert found["Coat"] == pytest.approx(15)


def test_a_gap_of_15_micrometres_round_the_core_discharges(coax):
    case, parts = coax(), coax()["geometry"]["parts"]
    core = parts.pop("Core")
    case["geometry"]["parts"] = parts | {"Gap": {"role": "air", "circle_mm": [0, 0, "inner + 0.015"]}, "Core": core}
    found, share = fieldsim.run(case, {"parameters.inner": 20}), 4 * 0.015 / (20 * math.log(2))
    assert found.distances.arcing_mm is None
    # Paschen's curve gives about 0.36 kV for that gap.
    assert found.criteria.partial_discharge_kv_peak == pytest.approx(0.36 / share, rel=0.1)


def test_balls_that_reach_over_the_axis_are_a_spherical_capacitor(coax):
    found = fieldsim.run(coax(), {"geometry.axis": "x"})
    assert found.terminal.capacitance_pf == pytest.approx(4 * 0.111265 * 6 * 40 / 34, rel=2e-4)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"circle_mm": [9, 0, "rr"]}, "Body: circle_mm: 'rr' uses rr, which is no parameter. Did you mean r?"),
        ({"circle_mm": [9, 0, "r +"]}, "Body: circle_mm: 'r +' is no arithmetic expression"),
        ({"circle_mm": [9, 0, "2,5"]}, "decimal point"),
        ({"circle_mm": [9, 0, "open('made', 'w')"]}, "is no arithmetic expression"),
        ({"circle_mm": [9, 0, "r.real"]}, "is no arithmetic expression"),
        ({"circle_mm": [9, 0, "9^9^9^9"]}, "has no finite value"),
        ({"circle_mm": [9, 0, "1 / (r - 3)"]}, "divides by zero"),
        ({"circle_mm": [9, 0, "(" * 5000]}, "longer than the limit"),
        ({"circle_mm": [9, 0, "-r"]}, "Body: circle_mm has a radius of -3 mm"),
        ({"circle_mm": [9, 0]}, "Body.circle_mm = [9, 0] is not allowed. Write the centre and the radius"),
        ({"circle_mm": [9, 0, True]}, "Body.circle_mm = True is not allowed"),
        ({"circle_mm": [-6, 0, 3]}, "'Body' lies beyond the axis at x = 0"),
        ({"circle_mm": [0, 300, 20]}, "'Top' is wholly covered by 'Body'"),
        ({"circle_mm": [9, 0, 3], "repeat": {"count": 10**9, "step_mm": [0, 9]}}, "Body: 1e+09 copies take the"),
        ({"circle_mm": [9, 0, 3], "repeat": {"count": "r / 2", "step_mm": [0, 9]}}, "Body: repeat.count is 1.5"),
        ({"circle_mm": [9, 0, 3], "repeat": {"count": 2}}, "Body: its copies coincide"),
        (
            {"circle_mm": [9, 0, 3], "repeat": {"count": 2, "step": 1}},
            "Did you mean geometry.parts.Body.repeat.step_mm",
        ),
        ({"rectangle_mm": [0, 0, "r", 9], "corner_radius_mm": 4}, "Body: rectangle_mm has no room to round the side"),
        ({"rectangle_mm": [5, 0, 5, 9]}, "Body: rectangle_mm is [5, 0, 5, 9]"),
        ({"polygon_mm": [[0, 0], [8, 8], [8, 0], [0, 8]]}, "'Body' crosses itself near [4, 4]"),
        ({"polygon_mm": [[0, 0], [8, 8]]}, "Body.polygon_mm = [[0, 0], [8, 8]] is not allowed. Write 3 to 2000"),
        ({"line_mm": [[1, 0], [8, 8], [8, 0]]}, "Body: line_mm draws a foil"),
        ({"circle_mm": [9, 0, 3], "rectangle_mm": [0, 0, 1, 1]}, "Body.rectangle_mm cannot be combined with circle_mm"),
        ({"rectangle_mm": [0, 0, 9, 0.004]}, "'Body' is about 0.004 mm thick, and so below the limit of 0.01 mm"),
        ({}, "geometry.parts.Body has no shape"),
    ],
)
def test_a_bad_part_is_named_before_any_meshing(part, message, no_meshing):
    with pytest.raises(fieldsim.InputError, match=re.escape(message)):
        fieldsim.load_case(turned({"Body": {"material": "epoxy", **part}}, parameters={"r": 3}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters.inner": "outer / 2", "parameters.outer": "inner + 1"}, "cycle inner → outer → inner"),
        ({"parameters.innr": 3}, "parameters.innr is no parameter of this case, which has inner, outer"),
        ({"parameters.inner": 41}, "'Resin' is wholly covered by 'Core'"),
        ({"geometry.parts.Core.circle_mm": [34, 0, 6]}, "'Sheath' and 'Core' touch at ["),
        ({"geometry.depth_mm": "-inner"}, "geometry.depth_mm: -6 mm is not allowed"),
        ({"geometry.depth_mm": None}, "name its axis"),
        ({"geometry.file": "a.step"}, "geometry.file cannot be combined with drawn parts"),
    ],
)
def test_bad_changes(coax, changes, message, no_meshing):
    with pytest.raises(fieldsim.InputError, match=re.escape(message)):
        fieldsim.load_case(coax(), changes)


def test_a_change_keeps_the_shape_and_a_stored_case_loads_whole(coax, no_meshing):
    changes = {"geometry.parts.Resin": "glass", "geometry.parts.Core.amplitude": 2, "parameters.inner": "outer / 4"}
    case = changed(fieldsim.load_case(coax()), changes)
    assert case.materials["Resin"].permittivity == 6 and measures(case)["Core"] == pytest.approx(
        100 * math.pi, rel=1e-4
    )
    assert fieldsim.load_case(json.loads(json.dumps(case.resolved()))).resolved() == case.resolved()
    string = fieldsim.load_case("disc-string", {"geometry.parts.Disc.repeat.count": 4, "parameters.discs": 4})
    assert "Disc 4" in measures(string) and "Disc 5" not in measures(string)


def test_a_parameter_is_swept_and_trained_on(coax, tmp_path):
    case = coax("air", rating={"service_kv": 5, "limits": {"wire": {"surface": "Core", "kv_mm": 1}}})
    swept = fieldsim.sweep(case, {"parameters.inner": "linear:2:16:8"}, out=tmp_path / "sweep", jobs=1)
    radii = swept.table["parameters.inner"]
    exact = [5 / (each * math.log(40 / each)) for each in radii]
    assert swept.table.wire_check_required.tolist() == pytest.approx(exact, rel=0.005)
    assert "Field limit: wire" in [text.get_text() for text in swept.figures()["checks"].legends[0].texts]
    made_up = pd.DataFrame({"parameters.inner (mm)": radii, "kv": 1.2 * swept.table.kv_rms})
    model = fieldsim.train(made_up, "kv", base=coax("air"), jobs=1).model
    plain, taught = (fieldsim.run(coax("air"), {"parameters.inner": 7}, model=each).voltage for each in (None, model))
    assert taught.basis == "model" and taught.kv_rms == pytest.approx(1.2 * plain.kv_rms, rel=0.03)


def test_inspect_draws_a_case_and_writes_no_other(command, no_meshing):
    status, output, log = command("inspect disc-string --set parameters.discs=2 --out seen --json")
    roles = {part["label"]: part["role"] for part in json.loads(output)["parts"]}
    assert status == 0 and (roles["Disc 2"], roles["Cap"], roles["Line"]) == ("porcelain", "floating", "live")
    assert "inspect-disc-string.html" in log and ".toml" not in log


def test_a_drawn_body_of_revolution_takes_meshed_droplets():
    parts = {
        "Base": {"role": "ground", "rectangle_mm": [0, -10, 30, 20], "corner_radius_mm": 4},
        "Post": {"material": "silicone", "rectangle_mm": [0, 0, 15, 60]},
        "Ball": {"role": "live", "circle_mm": [0, 70, 20]},
    }
    case = {"geometry": {"axis": "y", "parts": parts}, "mesh": {"accuracy": "coarse"}}
    dry, wet = (fieldsim.run(case, changes) for changes in ({}, {"droplets.positions_mm": [[15, 38]]}))
    assert wet.terminal.capacitance_pf == pytest.approx(dry.terminal.capacitance_pf, rel=0.01)
    assert wet.corona_sites_kv_peak["droplet"] and wet.to_dict()["droplets_mm"] == [[15, 38, 0]]
