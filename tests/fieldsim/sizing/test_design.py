import json
from pathlib import Path

import pandas as pd
import pytest

import fieldsim
from fieldsim.simulation.evaluator import Evaluator

COARSE = {"mesh.accuracy": "coarse"}
ROD_TO_PLANE = {"slab": {"material": "none"}, "electrodes": {"live": {"shape": "rod"}}}
POST = "design cubicle-post --set mesh.accuracy=coarse"


@pytest.mark.parametrize(("highest", "clearance"), [(12, 120), (24, 220)])
def test_a_rod_to_plane_gap_comes_near_the_standards_clearance(highest, clearance):
    case = ROD_TO_PLANE | {"rating": {"highest_kv": highest}}
    found = fieldsim.design(case, {"electrodes.gap_mm": (20, 1000)})
    assert 0.85 < found.value / clearance < 1.5 and len(found.answer.trials) <= 10
    at, below = (fieldsim.run(case, {"electrodes.gap_mm": share * found.value}).verdict for share in (1, 0.93))
    assert at.passed and not below.passed and at.margin == pytest.approx(found.result.verdict.margin)


def test_heating_is_found_on_one_mesh(monkeypatch):
    meshes, prepared = [], Evaluator._meshed
    monkeypatch.setattr(Evaluator, "_meshed", lambda *args: meshes.append(1) or prepared(*args))
    found = fieldsim.design("cubicle-post", "condensation.heating_k=0:30", check="arc", changes=COARSE)
    assert len(meshes) == 1 and 1 <= found.result.voltage.margin < 1.1 and found.result.surface.heating_w_m2 > 0


def test_the_command_finds_a_whole_number_and_keeps_an_edited_answer(command):
    line = f"{POST} --find insulator.sheds.count=0:40 --check creepage --out d --json"
    status, printed, _ = command(line)
    found = json.loads(printed)
    assert status == 0 and (found["key"], found["value"]) == ("insulator.sheds.count", 6)
    assert found["result"]["checks"]["creepage"]["passed"] and Path("d/result/field.vtu").exists()
    assert "Number of sheds" in Path("d/report.html").read_text(encoding="utf-8")
    Path("d/design.json").write_text("mine")
    assert command(line)[0] == 2 and Path("d/design.json").read_text() == "mine"


def test_where_nothing_passes_the_check_is_named(command):
    status, printed, log = command(f"{POST} --find condensation.heating_k=0:20 --json --no-report")
    assert status == 1 and json.loads(printed)["value"] is None and "pollution class” stops it" in log


def test_a_curve_has_the_answers_of_single_questions(command):
    vary = "--vary pollution.esdd_mg_cm2=0.1,0.4 --jobs 2 --out d"
    assert command(f"{POST} --find source.voltage_kv=0.1:50 --check arc {vary}")[0] == 0
    curve = pd.read_csv("d/design.csv")
    low = fieldsim.run("cubicle-post", COARSE | {"pollution.esdd_mg_cm2": 0.4}).voltage.low_kv_rms
    assert 0.98 * low <= curve["source.voltage_kv"][1] <= low < curve["source.voltage_kv"][0]
    assert set(curve.safe_side) == {"below"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cubicle-post --find insulator.height_mm", "KEY=LOW:HIGH"),
        ("cubicle-post --find insulator.heigth_mm=1:2", "Did you mean insulator.height_mm"),
        ("cubicle-post --find insulator.material=1:2", "is no number"),
        ("cubicle-post --find insulator.height_mm=-5:200", "= -5 is not allowed"),
        ("cubicle-post --find insulator.height_mm=5:nan", "finite"),
        ("cubicle-post --find insulator.sheds.count=0.5:9", "= 0.5 is not allowed"),
        ("cubicle-post --find insulator.height_mm=100:200 --margin 0", "--margin must"),
        ("cubicle-post --find insulator.height_mm=100:200 --check rain", "--check is 'rain'"),
        ("cubicle-post --find electrodes.gap_mm=100:200", "cannot be combined with"),
        ("cubicle-post --find air.altitude_m=0:9 --vary air.altitude_m=1,2", "both --find and --vary"),
        ("clean --find electrodes.gap_mm=10:50", "no margin to reach"),
    ],
)
def test_a_bad_question_is_refused_before_any_work(command, no_meshing, line, cause):
    status, _, log = command(f"design {line}")
    assert status == 2 and cause in log
