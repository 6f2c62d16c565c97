import json
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldsim import InputError, load_case
from fieldsim.case.arrangement import arrangement_of
from fieldsim.case.keys import parse_assignments, settings
from geometries.slab.droplets import DropletLayout

BAD = [
    ("[droplets]\nraduis_mm = 1", "droplets.raduis_mm is not a setting. Did you mean droplets.radius_mm?"),
    ("gap_mm = 10", "Did you mean electrodes.gap_mm?"),
    ("[dropplets]\ncount = 1", "Did you mean droplets.count?"),
    ("[dropplets]", "Did you mean droplets?"),
    ('[electrodes]\ngap_mm = "30"', "electrodes.gap_mm = '30' is text. Write a number"),
    ("[electrodes]\ngap_mm = nan", "electrodes.gap_mm = nan is not allowed. It should be a finite number"),
    ("[electrodes]\ngap_mm = -3", "electrodes.gap_mm = -3 is not allowed. It should be greater than"),
    ("[electrodes]\ngap_mm = true", "electrodes.gap_mm = True is not allowed"),
    ("[electrodes]\ngap_mm = 120", "make slab.length_mm at least 122"),
    ('[electrodes]\nlive = "needle"', 'Write { shape = "needle" }'),
    ('[electrodes]\nlive = { shape = "cone" }', "electrodes.live.shape = 'cone' is not a shape"),
    ('[electrodes]\nlive = { shape = "rod", tilt_deg = 3 }', "electrodes.live.tilt_deg is not a setting of a rod"),
    ('[electrodes]\nlive = { shape = "rod", radius_mm = 0 }', "electrodes.live.radius_mm = 0 is not allowed"),
    ("[electrodes]\nground = { edge_radius_mm = 3 }", "electrodes.ground.edge_radius_mm = 3 does not fit"),
    ("[electrodes]\ncontact_depth_mm = 4.5", "Use at most 4."),
    ("[electrodes]\ncontact_depth_mm = 0\n[pollution]\nconductance_s = 1e-6", "point contact"),
    ("[air]\nrelative_humidity_percent = 120", "less than or equal to 100"),
    ("[air]\nrelative_humidity_percent = 60\ndew_point_c = 10", "air.dew_point_c cannot be combined with"),
    ("[air]\nrelative_humidity_percent = 0\ndew_point_c = 10", "air.dew_point_c cannot be combined with"),
    ("[air]\ndew_point_c = 30", "Use at most temperature_c"),
    ("[droplets]\ncount = 1000000000", "droplets.count = 1000000000 is not allowed"),
    ("[droplets]\ncount = 2.5", "valid integer"),
    ("[droplets]\npositions_mm = [[0, 49.5]]", "droplets: the droplet of radius 1.5 mm at [0, 49.5]"),
    ("[droplets]\npositions_mm = [[0]]", "Write each position as [x, y]"),
    ("[droplets]\ncount = 2\npositions_mm = [[0, 0]]", "Remove count"),
    ("[pollution]\nconductance_s = 1e-6\nesdd_mg_cm2 = 0.1", "cannot be combined with esdd_mg_cm2"),
    ("[pollution]\ndry_bands = [{ centre_mm = 60 }]", "leaves the slab"),
    ("[pollution]\ndry_bands = [{ center_mm = 0 }]", "Did you mean pollution.dry_bands.centre_mm?"),
    ('[air]\nrelative_humidity_percent = 90\n[pollution]\nesdd_mg_cm2 = 0.1\nstate = "dry"', "contradicts"),
    ('[condensation]\nsubcooling_k = 15\n[pollution]\nesdd_mg_cm2 = 0.1\nstate = "dry"', "contradicts"),
    ('[slab]\nmaterial = "none"\n[droplets]\ncount = 2', "no surface for droplets.count"),
    ('[surroundings]\nkind = "earthed"\nhalf_width_mm = 40', "Use at least 53"),
    ('[geometry]\nfile = "a.step"\nparts.A = { material = "epoxy", phase_deg = 1 }', "either a solid or a conductor"),
    ('[geometry]\nfile = "a.step"\ncut_ends_mm = [0, 0, 200]', "as in [[0, 0, 200]]"),
    ('[report]\ncuts = [{ through_mm = [0, 0], normal = "z" }]', "[0, 0]. Write the point as [x, y, z]."),
    ('[report]\ncuts = [{ through_mm = [0, 0, 1], normal = "-z" }]', "report.cuts.normal = '-z' is no direction."),
    ("[report]\ncuts = [{ through_mm = [0, 0, 1] }]", "report.cuts.normal is missing."),
    ("[electrodes\n", "is not valid TOML"),
    ("[electrodes]\ngap_mm = 2,5", "line 2"),
    ("air = 3", "air = 3 is not allowed"),
    ('name = ""', "visible text"),
    ("#" * 1_000_001, "at most 1,000,000 bytes"),
]


@pytest.mark.parametrize(("text", "message"), BAD, ids=lambda value: value[:30])
def test_bad_input_names_file_key_and_cure(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.toml: .*{re.escape(message)}"):
        load_case(tmp_path / "bad.toml")


def test_a_revision_may_be_a_number():
    assert load_case({"report": {"revision": 2}}).report.revision == "2"


def test_a_file_saved_by_notepad(tmp_path):
    text = "# 25 °C\r\n[droplets]\r\ncount = 3\r\n"
    (tmp_path / "Prüfung 1.toml").write_bytes(text.encode("utf-8-sig"))
    case = load_case(tmp_path / "Prüfung 1.toml")
    assert (case.name, case.droplets.count) == ("Prüfung 1", 3)
    for encoding in ("utf-16", "cp1252"):
        (tmp_path / "saved.toml").write_bytes(f'name\xa0=\xa0"25\xa0°C"\r\n{text}'.encode(encoding))
        case = load_case(tmp_path / "saved.toml")
        assert (case.name, case.droplets.count) == ("25 °C", 3)
    (tmp_path / "saved.toml").write_bytes(b"")
    with pytest.raises(InputError, match=r"saved\.toml: is empty"):
        load_case(tmp_path / "saved.toml")


def test_a_change_displaces_its_alternative():
    assert load_case("humid", {"air.dew_point_c": 5}).resolved()["air"]["relative_humidity_percent"] is None
    assert load_case("wet-pollution", {"pollution.conductance_s": 1e-6}).pollution.esdd_mg_cm2 == 0
    assert arrangement_of(load_case("standard", {"droplets.positions_mm": [[1, 2]]})).droplets.positions == ((1, 2),)


def test_a_new_shape_drops_the_old_sizes_but_the_same_shape_keeps_them():
    base = load_case("silicone-specimen")
    assert load_case(base, {"electrodes.live.shape": "needle"}).electrodes.live.length_mm == 25
    assert load_case(base, {"electrodes.live.shape": "rod"}).electrodes.live.length_mm == 6
    both = load_case(base, {"electrodes.live.tip_radius_mm": 0.1, "electrodes.live.shape": "needle"})
    assert both.electrodes.live.tip_radius_mm == 0.1


def test_values_as_typed_and_as_numpy_gives_them():
    typed = ["electrodes.live.shape=rod", "droplets.count = 4", "path.height_mm=.5", "name=007"]
    case = load_case("clean", parse_assignments(typed))
    assert (case.electrodes.live.shape, case.droplets.count, case.path.height_mm, case.name) == ("rod", 4, 0.5, "007")
    assert load_case("clean", {"droplets.count": np.float64(4)}).droplets.count == 4


def test_a_whole_electrode_can_be_set():
    case = load_case("rod-plate", parse_assignments(['electrodes.live={ shape = "sphere", diameter_mm = 10 }']))
    assert case.electrodes.live.diameter_mm == 10


junk = st.one_of(
    st.floats(),
    st.integers(-5, 600),
    st.booleans(),
    st.text(max_size=4),
    st.sampled_from(["needle", "sphere", "none", "wet", "dry", "random", "earthed"]),
    st.lists(st.lists(st.floats(-60, 60), max_size=3), max_size=3),
)


@given(st.dictionaries(st.sampled_from(sorted(settings())), junk, max_size=3))
def test_any_change_gives_a_finite_case_or_an_input_error(changes):
    try:
        case = load_case("standard", changes)
    except InputError as error:
        assert str(error).startswith("standard: ")
    else:
        json.dumps(case.resolved(), allow_nan=False)
        assert all(map(math.isfinite, np.ravel(getattr(arrangement_of(case), "droplets", DropletLayout()).positions)))


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "electrodes.gap_mm": st.floats(5, 60),
            "electrodes.live.shape": st.sampled_from(["plate", "rod", "needle", "sphere"]),
            "slab.material": st.sampled_from(["glass", "ptfe"]),
            "air.dew_point_c": st.floats(-20, 25),
            "droplets.volume_ul": st.floats(0.1, 20),
            "droplets.positions_mm": st.just([[1.0, 2.0], [-3, 0]]),
            "pollution.conductance_s": st.floats(0, 1e-3),
        },
    )
)
def test_the_resolved_case_loads_as_the_same_case(changes):
    case = load_case("standard", changes)
    again = load_case(json.loads(json.dumps(case.resolved())))
    assert again.resolved() == case.resolved() and arrangement_of(again) == arrangement_of(case)
