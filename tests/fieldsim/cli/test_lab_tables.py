"""Tables and cases as labs keep them. All their numbers are made up."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import fieldsim
from fieldsim.files.tables import read_table

LAB = Path(__file__).parent / "lab-tables"


@pytest.fixture
def train(command):
    return lambda file, options: command(f"train --out m.json --json --no-report {options}", LAB / file)


@pytest.mark.parametrize(
    ("file", "options", "inputs", "mape"),
    [
        ("gap-1-to-10.csv", "--target breakdown_kV", ["gap_mm", "humidity_percent"], 0.6),
        ("ramp-rate.csv", "--target Breakdown", ["Gap (mm)", "Ramp (kV/s)", "Voltage type"], 0.2),
        ("life-test.csv", "--target hours", ["temperature", "voltage"], 6),
        ("merged-cells.xlsx", "--target Breakdown", ["Gap (mm)", "Humidity (%)"], 1),
        ("duration-column.xlsx", "--target Breakdown", ["Gap (mm)", "Humidity (%)", "Wetting time"], 1),
        ("blank-separated.dat", "--target breakdown_kV", ["gap_mm"], 2),
        ("excel-windows.csv", "--target Breakdown", ["Gap (mm)", "Temperature (°C)"], 1),
    ],
)
def test_the_inputs_are_found(train, file, options, inputs, mape):
    result = json.loads(train(file, options)[1])
    assert result["inputs"] == inputs and result["held_out_mape_percent"] < mape


@pytest.mark.parametrize(
    ("file", "options", "words"),
    [
        ("primary-voltage.csv", "--target breakdown_kV", ["'primary_V' may be", "--ignore", "--input"]),
        ("hidden-row.xlsx", "--target Breakdown", ["row 12 is hidden"]),
        ("uncached-input-formula.xlsx", "--target Breakdown", ["'Gap (mm)' is a formula with no saved value"]),
        ("repeats-in-columns.csv", "--target U1_kV", ["'U2_kV' may be", "add --pool"]),
        ("repeats-in-columns.csv", "--target U1_kV --target U3_kV", ["row 3, column 'U3_kV' is empty", "add --pool"]),
    ],
)
def test_what_is_unclear_is_asked(train, file, options, words):
    status, _, log = train(file, options)
    assert status == 2 and all(word in log for word in words) and not Path("m.json").exists()


def test_an_ignored_result_is_not_needed_to_predict(train, command):
    train("primary-voltage.csv", "--target breakdown_kV --ignore primary_V")
    (row,) = pd.read_csv(io.StringIO(command("predict m.json", LAB / "primary-voltage-planned.csv")[1])).itertuples()
    assert 60.7 < row.predicted < 67.7


def test_shots_in_columns_are_pooled_and_held_out_together():
    result = fieldsim.train(LAB / "repeats-in-columns.csv", ["U1_kV", "U2_kV", "U3_kV"], pool=True)
    assert (result.summary()["rows"], list(result.model.targets)) == (21, ["U_kV"])
    assert result.model.targets["U_kV"].measured[:5].tolist() == [13.6, 13.9, 13.2, 19.3, 19.7]
    gaps = result.data.inputs.gap_mm.to_numpy()
    assert not any(set(gaps[a]) & set(gaps[b]) for a, b in result.validation.splits)
    assert fieldsim.predict(result.model, pd.DataFrame({"gap_mm": [12]})).predicted[0] == pytest.approx(35.6, rel=0.02)


def test_files_that_windows_saves_read_as_utf_8_does(tmp_path):
    (tmp_path / "plain.txt").write_text((LAB / "excel-utf16.txt").read_text("utf-16"), "utf-8")
    pd.testing.assert_frame_equal(read_table(LAB / "excel-utf16.txt").cells, read_table(tmp_path / "plain.txt").cells)
    ansi, wide = (fieldsim.load_case(LAB / f"saved-{kind}.toml") for kind in ("ansi", "utf16"))
    assert ansi == wide and ansi.electrodes.gap_mm == 20.5


def test_a_dataframe_trains_as_its_file_does_and_keeps_its_index():
    frame = pd.read_csv(LAB / "ramp-rate.csv")
    ours, files = (fieldsim.train(table, "Breakdown", learner="tree") for table in (frame, LAB / "ramp-rate.csv"))
    assert ours.summary() == files.summary() and isinstance(ours, fieldsim.Training)
    assert "tree" in fieldsim.compare(frame, "Breakdown", learners="tree").summary()["targets"]["Breakdown (kV)"]
    new = frame[:2].set_axis(["b", "a"])
    predicted = fieldsim.predict(ours.model, new)
    pd.testing.assert_frame_equal(predicted[list(frame)], new)
    assert predicted.predicted.tolist() == fieldsim.predict(ours.model, LAB / "ramp-rate.csv").predicted[:2].tolist()


def python(*arguments, cwd, **environment):
    root = str(Path(fieldsim.__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": root} | environment
    return subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)


def test_output_redirected_on_windows(tmp_path):
    line = ["train", LAB / "ohm-header.csv", "--target", "Breakdown", "--out", "m.json", "--no-report"]
    done = python("-m", "fieldsim", *line, "--learner", "tree", cwd=tmp_path, PYTHONIOENCODING="cp1252")
    assert done.returncode == 0 and "Series resistor (k\\u03a9)" in done.stdout


@pytest.mark.parametrize("name", ["predictor", "geometries"])
def test_a_users_module_that_hides_one_of_ours_is_named(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("")
    assert f"{name}.py hides fieldsim's own package" in python("-c", "import fieldsim", cwd=tmp_path).stderr


def test_a_users_cases_module_is_left_alone(tmp_path):
    (tmp_path / "cases.py").write_text("raise SystemExit('imported')")
    done = python(
        "-c", "import fieldsim; fieldsim.init('.'); print(fieldsim.run('sphere-gap').case.name)", cwd=tmp_path
    )
    assert done.stdout == "sphere-gap\n"


@pytest.mark.parametrize(
    ("line", "unused"),
    [
        ("run sphere-gap --no-report", ["matplotlib", "sklearn", "distributed", "pandas"]),
        ("run spacer", ["sklearn", "pandas"]),
        ("sweep sphere-gap --vary electrodes.gap_mm=8,9,10 --no-report", ["matplotlib", "sklearn", "distributed"]),
        ("sweep standard --vary electrodes.gap_mm=20,30 --dry-run", ["skfem", "pyamg"]),
    ],
)
def test_a_command_loads_nothing_that_it_does_not_use(tmp_path, line, unused):
    done = python("-X", "importtime", "-m", "fieldsim", *line.split(), cwd=tmp_path)
    assert done.returncode == 0 and "numpy" in done.stderr
    assert not [name for name in unused if f" {name}" in done.stderr]


def test_help_loads_no_numerical_library(tmp_path):
    done = python("-X", "importtime", "-m", "fieldsim", "train", "--help", cwd=tmp_path)
    assert "--pool" in done.stdout and "numpy" not in done.stderr


@pytest.mark.parametrize(
    ("name", "columns", "rows"),
    [
        ("dashed-rule.txt", ["Gap / mm", "Field / kV/cm"], 10),
        ("percent-first-name.csv", ["gap (mm)", "r (mm)", "Emax (kV/cm)"], 12),
        ("percent-long-names.txt", ["r", "z", "es.normE (V/m) @ gap=10", "es.normE (V/m) @ gap=20"], 12),
        ("percent-two-columns.csv", ["gap (mm)", "Emax (kV/cm)"], 10),
        ("preamble-block.csv", ["time", "temperature_2m (°C)", "relative_humidity_2m (%)"], 12),
    ],
)
def test_the_header_is_found_below_comments_and_metadata_and_above_a_rule(name, columns, rows):
    table = read_table(LAB / name)
    assert table.columns == columns and len(table.numbers(columns[-1])) == rows


def test_a_shot_that_is_nan_counts_as_empty():
    assert len(fieldsim.train(LAB / "nan-shot.csv", ["U1_kV", "U2_kV", "U3_kV"], pool=True).model.rows) == 23
