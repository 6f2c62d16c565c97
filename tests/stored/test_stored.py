"""Files as released versions wrote them. They must keep opening, so never write them again.

The voltages in gaps.csv and strip.csv are made up. Each predictions file is what its model gave for its own table.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fieldsim
from fieldsim.case.keys import flattened
from fieldsim.training.loading import case_model

FORMAT_1 = Path(__file__).parent / "format-1"


def test_a_results_case_loads_whole():
    stored = json.loads((FORMAT_1 / "result.json").read_text())["case"]
    assert flattened(stored).items() <= flattened(fieldsim.load_case(stored).resolved()).items()


def test_a_sweep_opens():
    sweep = fieldsim.load_sweep(FORMAT_1 / "sweep")
    assert sweep.keys == ["electrodes.gap_mm"] and not sweep.failed
    assert sweep.table.kv_rms.tolist() == pytest.approx([21.8, 40.5], abs=0.3)


def test_a_model_predicts_what_it_did():
    model = case_model(FORMAT_1 / "model.json")
    assert model.predict(model.rows).predicted[[1, 25]] == pytest.approx([15.75, 1.19], rel=0.05)


def test_a_sweep_with_its_database_opens_and_is_left_as_it_was(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "layouts", tmp_path / "layouts")
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    sweep = fieldsim.load_sweep(folder)
    assert len(sweep.table) == 4 and sweep.table.margin.tolist() == pytest.approx(sweep.table.low_kv_rms / 10)
    assert sweep.summary.mean_kv_rms.tolist() == pytest.approx([15.94, 15.71], abs=0.01)
    assert "voltage" in sweep.figures()
    with pytest.raises(fieldsim.InputError, match="another version of fieldsim"):
        fieldsim.sweep("droplets", {"droplets.count": [2, 4]}, seeds=2, out=folder)
    assert {name: (folder / name).read_bytes() for name in before} == before


@pytest.mark.parametrize(
    ("name", "table", "tolerance"), [("table", "gaps", 1e-4), ("case", "strip", 0.05), ("paper", "strip", 0.05)]
)
def test_a_trained_model_predicts_its_own_table_as_it_did(name, table, tolerance):
    """Models of cases are simulated again with today's physics, and are promised to within 5 %."""
    stored = pd.read_csv(FORMAT_1 / f"{name}-predictions.csv")
    found = fieldsim.predict(FORMAT_1 / f"{name}-model.json", FORMAT_1 / f"{table}.csv", jobs=1)
    # The paper's method had an interval of one width in kV, and the migrated model's is relative.
    for column in ("predicted",) if name == "paper" else ("predicted", "low", "high"):
        assert found[column].tolist() == pytest.approx(stored[column].tolist(), rel=tolerance)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("quantities-*/*-model.json")), ids=lambda path: "/".join(path.parts[-2:])
)
def test_a_model_of_earlier_quantities_predicts_between_its_rows_as_it_did(path):
    """Commits 1502c32, 8856740, 1cba8ec, d71bfec and 30c1eab trained them on made-up voltages, and predicted."""
    stored = pd.read_csv(path.with_name(path.name.replace("model.json", "between.csv")))[::2]
    found = fieldsim.predict(path, stored.iloc[:, :1], jobs=1)
    assert found.predicted.tolist() == pytest.approx(stored.predicted.tolist(), rel=0.05)


def test_a_sweep_that_was_killed_opens_with_its_finished_points(tmp_path):
    """Version 0.1.0 was killed after three points, before it wrote results.csv."""
    sweep = fieldsim.load_sweep(shutil.copytree(FORMAT_1 / "killed-sweep", tmp_path / "killed"))
    assert sweep.table["electrodes.gap_mm"].tolist() == pytest.approx([10, 100 / 7, 130 / 7]) and not sweep.failed
    assert sweep.table.kv_rms[0] == pytest.approx(21.7213) and sweep.table.capacitance_pf[0] == pytest.approx(7.96259)
    assert "voltage" in sweep.figures()


def test_the_locator_that_an_earlier_manual_showed_still_reads_the_field():
    result, point = fieldsim.run("clean", {"mesh.accuracy": "coarse"}), np.array([[0.0, 5.0, 2.0]])
    field = result.simulation.field
    places = field.system.locator.locate(point)
    potential, _ = field.at(places)
    assert (places.cells >= 0).all() and potential == pytest.approx(result.field_at(point).potential_kv)
