"""One bad cell is refused by its row and column, and honest tables of any span still train. All values are made up."""

import numpy as np
import pandas as pd
import pytest

import fieldsim
from fieldsim.files.shipped import SHIPPED
from fieldsim.files.tables import read_table
from fieldsim.training.dataset import dataset_from_columns

GAP, RH, KV = "Gap (mm)", "RH (%)", "U (kV)"
MARKS = [9.9e37, -9.9e37, 9.91e37, 1e30, 1e9, 99999, 9999, 999.9, 999, -99, -999, -9999, 65535, -32768, 8888]


def lab_table():
    gap, humidity = (each.ravel() for each in np.meshgrid([10.0, 15, 20, 25, 30], [40.0, 55, 70, 85]))
    scatter = np.random.default_rng(0).normal(1, 0.02, 20)
    return pd.DataFrame({GAP: gap, RH: humidity, KV: 2.4 * gap**0.8 * (1.1 - humidity / 200) * scatter}).round(2)


def read(frame, **options):
    return dataset_from_columns(read_table(frame), [frame.columns[-1]], inputs=list(frame.columns[:-1]), **options)


@pytest.mark.parametrize("column", [GAP, RH, KV])
@pytest.mark.parametrize("rows", [[7], [3, 11, 12]], ids=["once", "thrice"])
def test_marks_are_refused_by_row_and_column(column, rows):
    for mark in MARKS:
        frame = lab_table()
        frame.loc[rows, column] = mark
        with pytest.raises(fieldsim.InputError, match="keep_outliers") as refusal:
            read(frame)
        named = [line.partition(":")[0] for line in str(refusal.value).splitlines()[:-1]]
        assert named == [f"DataFrame, row {row}, column {column!r}" for row in rows], mark


@pytest.mark.parametrize("row", [0, 7, 15, 19])
@pytest.mark.parametrize("factor", [1000, 10, 0.1, 0.001, 0, -1])
def test_a_slipped_or_lost_voltage_is_refused(row, factor):
    frame = lab_table()
    frame.loc[row, KV] *= factor
    with pytest.raises(fieldsim.InputError, match=f"^DataFrame, row {row}, column 'U"):
        read(frame)


@pytest.mark.parametrize(("column", "value"), [(RH, 150), (RH, -1), (GAP, -1)])
def test_an_impossible_input_is_refused_however_near_it_lies(column, value):
    frame = lab_table()
    frame.loc[4, column] = value
    with pytest.raises(fieldsim.InputError, match=r"row 4.*not a possible value"):
        read(frame)


def test_a_batch_of_rows_in_volts_is_refused():
    frame = lab_table()
    frame.loc[[2, 6, 13, 15], KV] *= 1000
    with pytest.raises(fieldsim.InputError, match="row 2, column 'U"):
        read(frame)


def test_a_bad_shot_is_named_by_its_own_column():
    frame = lab_table().rename(columns={KV: "U1_kV"}).assign(U2_kV=lambda each: each.U1_kV + 0.1)
    frame.loc[5, "U2_kV"] = 9999
    with pytest.raises(fieldsim.InputError, match="row 5, column 'U2_kV': 9999"):
        fieldsim.train(frame, ["U1_kV", "U2_kV"], pool=True)


def test_rows_of_cases_are_checked_before_they_are_simulated(no_meshing):
    frame = pd.DataFrame({"air.temperature_c": np.arange(10, 37, 3), "kv": [*np.linspace(16, 15, 8), 9.9e37]})
    with pytest.raises(fieldsim.InputError, match="row 8, column 'kv'"):
        fieldsim.train(frame, "kv", base="standard")


@pytest.mark.parametrize(
    "levels",
    [
        [0, 1e-12, 1e-10, 1e-8, 1e-6, 1e-4],
        [50, 60, 400, 1000],
        [5, 10, 15, 20, 100],
        [0, 10, 100, 1000, 10000],
        [-20, 0, 5, 10, 20],
        [-1, 1],
        [0, 0, 0, 0, 0, 24],
        [60, 70, 80, 99],
        [999, 1004, 1009, 1013],
    ],
)
def test_the_levels_of_a_design_pass(levels):
    x, other = (each.ravel() for each in np.meshgrid(levels, [1.0, 2, 3, 4]))
    assert len(read(pd.DataFrame({"x": x, "z": other, "y": 10 + other + x / np.ptp(x)})).inputs) == len(x)


def test_random_tables_that_span_decades_pass():
    rng = np.random.default_rng(0)
    for _ in range(60):
        x = 10 ** rng.uniform(-rng.integers(1, 9), 3, size := rng.integers(15, 60))
        y = x ** rng.uniform(-2, 2) * rng.lognormal(0, rng.uniform(0.01, 1), size)
        assert len(read(pd.DataFrame({"x": x, "z": rng.normal(size=size), "y": y})).inputs) == size


@pytest.mark.parametrize("wet", [[24, 25, 26, 27], [24], [27], [25, 27]])
def test_the_epoxy_table_passes_with_any_of_its_wet_rows(wet):
    frame = pd.read_csv(SHIPPED / "epoxy-arc-inception.csv").drop(columns=["sample", "experiment", "published_f"])
    assert len(read(frame.loc[[*range(24), *wet]]).inputs) == 24 + len(wet)


def test_a_refusal_can_be_overruled_and_that_model_opens(tmp_path):
    frame = lab_table()
    frame.loc[7, KV] = 9.9e37
    trained = fieldsim.train(frame, KV, keep_outliers=True, out=tmp_path / "model.json")
    assert trained.model.targets[KV].measured.max() == 9.9e37
    assert len(fieldsim.predict(tmp_path / "model.json", frame)) == 20
