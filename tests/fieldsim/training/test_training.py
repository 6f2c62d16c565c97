"""Every table here is made up."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from fieldsim.errors import InputError
from fieldsim.files.tables import read_table
from fieldsim.training.dataset import dataset_from_columns
from fieldsim.training.fitting import Fit, Ranking
from fieldsim.training.loading import open_model
from fieldsim.training.prediction import predict_table
from fieldsim.training.validation import bootstrap, cross_validation
from fieldsim.voltage.storage import save_model

RNG = np.random.default_rng(0)
INPUTS = ["ESDD (mg/cm2)", "RH (%)", "Rubber"]
LAB = pd.DataFrame(product([0.05, 0.1, 0.2, 0.3], [65, 75, 85, 95], ["silicone", "EPDM"]), columns=INPUTS)
TRUTH = 5 * LAB[INPUTS[0]] ** -0.3 * (2 - LAB["RH (%)"] / 100) * np.where(LAB.Rubber == "EPDM", 0.8, 1)
LAB["U"] = (TRUTH * RNG.lognormal(0, 0.02, 32)).round(2)


@pytest.fixture
def table(tmp_path):
    def table(frame):
        frame.to_csv(tmp_path / "made-up.csv", index=False)
        return read_table(tmp_path / "made-up.csv")

    return table


def predicted(model, table):
    return predict_table(model, table)[1]


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("Messung", RNG.permutation(32) + 100, "a label"),
        ("Sample No.", np.arange(32) // 4, "a label"),
        ("specimen_id", [f"S{row // 4}" for row in range(32)], "a label"),
        ("Specimen", list("ABCD") * 8, "a label"),
        ("flashover_kv", RNG.uniform(20, 30, 32), "another result"),
        ("Leakage current (µA)", RNG.uniform(20, 30, 32), "another result"),
        ("U2", LAB.U * 1000, "another unit"),
        ("Crest", (LAB.U * 2**0.5).round(2), "another unit"),
        ("When", ["05.03.2024", "06.03.2024"] * 16, "date"),
        ("Time", [f"10:{minute:02}" for minute in range(32)], "time of day"),
        ("Seen", ["wet spot"] + [None] * 31, "never repeats"),
        ("Pressure", 101.3, "constant (101.3)"),
    ],
)
def test_columns_that_are_no_conditions_are_left_out_with_a_reason(table, name, values, reason):
    data = dataset_from_columns(table(LAB.assign(**{name: values})), ["u"])
    assert data.used == INPUTS
    assert reason in data.left_out[name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Number of droplets", np.arange(32) % 3),
        ("Room temperature", RNG.uniform(18, 25, 32)),
        ("Applied voltage (kV)", [10, 20] * 16),
        ("Ageing (day)", np.arange(32) * 13 % 32),
        ("Coating", ["1A", "2B"] * 16),
        ("gap", np.arange(32)),
        ("soak_h", np.arange(32) * 13 % 32),
        ("Leakage distance (mm)", [300, 400] * 16),
        ("Pollution index", [1, 2, 3, 4] * 8),
        ("Sample", ["moulded", "cast"] * 16),
        ("Material ID", ["M1", "M2"] * 16),
        ("Voltage type", ["AC", "DC"] * 16),
        ("ramp_kV_s", [0.5, 2] * 16),
        ("Soak", ["0:30:00", "2:00:00"] * 16),
    ],
)
def test_conditions_are_kept(table, name, values):
    assert dataset_from_columns(table(LAB.assign(**{name: values})), ["U"]).used == [*INPUTS, name]


@pytest.mark.parametrize(
    ("name", "values", "doubt"),
    [
        ("Rs (MΩ)", RNG.uniform(20, 30, 32), "or another result"),
        ("Time to breakdown (s)", RNG.uniform(20, 30, 32), "or another result"),
        ("Applied voltage at flashover", RNG.uniform(20, 30, 32), "or another result"),
        ("Outcome", ["pass", "fail"] * 16, "or another result"),
        ("Dial", (TRUTH**2 * RNG.lognormal(0, 0.05, 32)).round(-1), "follows both the target"),
        ("Supply (V)", (LAB.U * 3).round(), "follows both the target"),
        ("k", RNG.permutation(32), "or a row's number"),
        ("Began", ["9:00", "14:30"] * 16, "or a time of day"),
        ("Coating", ["RTV"] * 8 + [None] * 24, "or a remark"),
    ],
)
def test_a_column_that_may_be_either_is_asked_about(table, name, values, doubt):
    lab = table(LAB.assign(**{name: values}))
    with pytest.raises(InputError, match=f"(?s){re.escape(repr(name))}.*{doubt}.*`ignore=`.*`inputs=`"):
        dataset_from_columns(lab, ["U"])
    assert dataset_from_columns(lab, ["U"], ignore=[name]).used == INPUTS


def test_a_result_is_not_dropped_where_a_condition_is_predicted(table):
    with pytest.raises(InputError, match=r"'Flashover \(kV\)' may be a condition"):
        dataset_from_columns(table(LAB.rename(columns={"U": "Flashover (kV)"})), ["ESDD"])


def test_labels_that_stand_for_different_materials_are_asked_about(table):
    lab = LAB.rename(columns={"Rubber": "Sample"}).replace({"silicone": "R1", "EPDM": "R2"})
    lab = table(lab.assign(U=lab.U * np.where(lab.Sample == "R2", 0.7, 1)))
    with pytest.raises(InputError, match="'Sample' may be a mere label"):
        dataset_from_columns(lab, ["U"])
    assert dataset_from_columns(lab, ["U"], categories=["sample"]).used == [*INPUTS[:2], "Sample"]


def test_a_model_that_knows_specimens_predicts_rows_that_name_none(table):
    lab = LAB.rename(columns={"Rubber": "Specimen"})
    model = Fit.of(dataset_from_columns(table(lab), ["U"])).model
    known = predicted(model, table(lab[:2])).predicted
    for rows in (lab[:1].drop(columns="Specimen"), lab[:1].assign(Specimen=None), lab[:1].assign(Specimen=7)):
        (new,) = predicted(model, table(rows)).itertuples()
        assert known.min() < new.predicted < known.max() and new.outside_training_range == "Specimen"


def test_options_choose_ignore_and_retype_columns(table):
    lab = table(LAB.assign(Row=range(32)))
    assert dataset_from_columns(lab, ["U"], inputs=["row", "esdd"]).used == [INPUTS[0], "Row"]
    data = dataset_from_columns(lab, ["U"], ignore=["rubber"], categories=["rh"])
    assert data.used == INPUTS[:2] and data.inputs["RH (%)"].iloc[0] == "65"
    assert list(data.left_out) == ["Rubber", "Row"]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (LAB[:4], {}, "too few rows"),
        (pd.concat([LAB[:3]] * 4), {}, "too few conditions"),
        (pd.concat([LAB] * 626), {}, "limit of 20,000"),
        (LAB.assign(U=3), {}, "'U' is constant"),
        (LAB.drop(columns="U"), {}, "no column 'U'"),
        (LAB.assign(U=LAB.U.mask(LAB.index == 5)), {}, "row 7, column 'U' is empty"),
        (LAB.assign(Gap=[10, 20] * 15 + ["1O", 20]), {}, "row 32, column 'Gap': '1O' is not a number"),
        (LAB.assign(Gap=["10 mm", "2 cm"] * 16), {}, "a unit belongs in the header"),
        (LAB[["U"]].assign(Gap=1), {}, "no input that varies"),
        (LAB, {"inputs": ["U"]}, "both an input and a target"),
        (LAB.assign(Rig="a"), {"group": "Rig"}, "no group can be left out"),
    ],
)
def test_unusable_tables_are_refused(table, frame, options, message):
    with pytest.raises(InputError, match=message):
        cross_validation(dataset_from_columns(table(frame), ["U"], **options))


def test_a_category_in_one_row_only_is_pointed_out(table):
    data = dataset_from_columns(table(LAB.assign(Rubber=["silicon", *LAB.Rubber[1:]])), ["U"])
    assert data.notes == ["Row 2 is the only one with 'silicon' in 'Rubber'; check its spelling."]


def test_repeats_stay_together_even_across_the_users_groups(table):
    repeated = pd.concat([LAB, LAB[:8].assign(Rubber=LAB.Rubber.str.upper())]).assign(Run=np.arange(40) // 8)
    plain, grouped = (dataset_from_columns(table(repeated), ["U"], group=group) for group in (None, "Run"))
    condition = np.arange(40) % 32
    for plan in (cross_validation(plain), bootstrap(plain), cross_validation(grouped), bootstrap(grouped)):
        assert not any(set(condition[a]) & set(condition[b]) for a, b in plan.splits)
    assert len(cross_validation(grouped).splits) == 4 and len(bootstrap(plain).splits) == 100


def test_shuffled_targets_give_no_skill_even_with_repeats(table):
    shuffled = LAB.assign(U=np.random.default_rng(1).permutation(LAB.U))
    data = dataset_from_columns(table(pd.concat([shuffled] * 2)), ["U"])
    rmse = {result.name: result.scores["rmse"] for result in Ranking.of(data).targets["U"]}
    assert list(rmse.values()) == sorted(rmse.values())
    assert len(rmse) == 9 and min(rmse.values()) > 0.9 * rmse["baseline"]
    assert "no better than its median" in Fit.of(data).notes[0]


def test_the_smallest_table_can_be_searched(table):
    data = dataset_from_columns(table(pd.concat([LAB[::7]] * 2)), ["U"])
    result = Fit.of(data, "gs-svr", cross_validation(data, folds=3)).targets["U"]
    assert np.all(result.held_out.low < result.held_out.high) and np.isfinite(result.search.least_error)


def test_predictions_match_columns_by_name_and_flag_the_range(table, tmp_path):
    training = Fit.of(dataset_from_columns(table(LAB.assign(Pressure=100)), ["U"], group="ESDD"))
    save_model(tmp_path / "model.json", training.model)
    model = open_model(tmp_path / "model.json")
    new = pd.DataFrame({"Tag": "007", "rubber": "Silicone", "rh": [80, 20], "ESDD [mg/cm²]": "0,15"})
    result = predicted(model, table(new))
    assert result.predicted.iloc[0] == pytest.approx(5 * 0.15**-0.3 * 1.2, rel=0.03)
    assert result.outside_training_range.tolist() == ["", "RH (%)"]
    assert result.iloc[0, :4].tolist() == ["007", "Silicone", "80", 0.15]
    assert predicted(model, table(new.assign(Pressure=80))).outside_training_range.iloc[0] == "Pressure"
    with pytest.raises(InputError, match="model's unit"):
        predicted(model, table(new.rename(columns={"ESDD [mg/cm²]": "ESDD (g/m2)"})))


def test_a_model_of_an_unknown_learner_is_refused(table, tmp_path):
    model = Fit.of(dataset_from_columns(table(LAB), ["U"]), "baseline").model
    save_model(tmp_path / "model.json", replace(model, learner="mean"))
    with pytest.raises(InputError, match="needs the learner 'mean'"):
        open_model(tmp_path / "model.json")
