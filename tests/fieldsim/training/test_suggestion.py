"""Every table here is made up."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest

import fieldsim
from fieldsim import InputError

GRID = pd.DataFrame(product(np.linspace(20, 50, 16), np.linspace(40, 95, 12)), columns=["gap_mm", "RH (%)"])


def measured(rows):
    return rows.assign(U=rows["gap_mm"] ** 0.8 * (1.5 - np.tanh((rows["RH (%)"] - 75) / 15) / 2))


@pytest.fixture(scope="module")
def training():
    corner = GRID[(GRID["gap_mm"] < 30) & (GRID["RH (%)"] < 62)]
    return fieldsim.train(measured(corner.sample(10, random_state=0)), "U")


def test_suggested_tests_teach_more_than_the_most_uncertain_ones(training):
    def error(more):
        rows = measured(pd.concat([training.model.rows, more[list(GRID)]], ignore_index=True))
        predicted = fieldsim.predict(fieldsim.train(rows, "U").model, GRID)["predicted"]
        return (predicted / measured(GRID)["U"] - 1).abs().mean()

    chosen, every = fieldsim.suggest(training.model, GRID, 6), fieldsim.predict(training.model, GRID)
    assert chosen.equals(every.loc[chosen.index])
    uncertain = every.loc[(every["high"] / every["low"]).nlargest(6).index]
    assert error(chosen) < error(uncertain)
    assert (chosen[list(GRID)].std() > 2 * uncertain[list(GRID)].std()).all()


def test_copies_count_once_and_measured_rows_come_last(training):
    far, known = GRID.tail(1), training.model.rows.head(1)
    possible = pd.concat([known, far, far, far, GRID.iloc[[100]]], ignore_index=True).assign(name=list("abcde"))
    chosen = fieldsim.suggest(training.model, possible, 3)["name"].tolist()
    assert set(chosen[:2]) == {"b", "e"} and chosen[2] == "a"
    with pytest.raises(InputError, match="only 3 tests that differ"):
        fieldsim.suggest(training.model, possible, 4)


def test_a_new_category_is_tried():
    rows = measured(GRID.sample(20, random_state=0)).assign(rubber=["EPDM", "silicone"] * 10)
    possible = pd.concat(GRID.assign(rubber=name) for name in ("EPDM", "silicone", "epoxy"))
    assert fieldsim.suggest(fieldsim.train(rows, "U").model, possible, 1)["rubber"].tolist() == ["epoxy"]


@pytest.mark.parametrize(
    ("possible", "count", "message"),
    [
        (GRID, 0, "from 1 to 500"),
        (GRID.head(3), 4, "has 3 rows"),
        (pd.concat([GRID] * 105), 4, "limit of 20,000"),
        (GRID.replace({20.0: 9.9e37}), 4, r"gap_mm': 9.9e\+37 is not a possible value"),
        (GRID[["gap_mm"]], 4, "RH"),
    ],
)
def test_bad_input_is_refused(training, possible, count, message):
    with pytest.raises(InputError, match=message):
        fieldsim.suggest(training.model, possible, count)


def test_the_command_prints_csv_and_keeps_a_file_of_the_users(training, command, tmp_path):
    training.save(tmp_path / "model.json")
    GRID.to_csv(tmp_path / "possible.csv", index=False)
    line = "suggest model.json --from possible.csv --count 4"
    status, printed, _ = command(line)
    assert status == 0 and list(pd.read_csv(io.StringIO(printed)))[:5] == [*GRID, "predicted", "low", "high"]
    assert command(f"{line} --out next.csv")[0] == 0 and (tmp_path / "next.csv").read_text() == printed
    assert command(f"{line} --out possible.csv")[0] == 2 and len(pd.read_csv(tmp_path / "possible.csv")) == len(GRID)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_a_model_of_cases_is_sent_to_each_kind_of_test_that_it_lacks(model):
    dry, near = [(0.0, rh, "dry", 1.0) for rh in (50, 55, 60, 65)], [(0.1, 60, "wet", 1.0)]
    held = [(esdd, 60, "wet", 0.001) for esdd in (0.1, 0.11, 0.12)]
    keys = ["pollution.esdd_mg_cm2", "air.relative_humidity_percent", "pollution.state", "source.ramp_kv_s"]
    possible = pd.DataFrame([*dry, *near, *held], columns=keys).assign(**{"mesh.accuracy": "coarse"})
    chosen = fieldsim.suggest(model, possible, 3, jobs=1)
    assert (chosen["source.ramp_kv_s"] < 1).sum() == 1 and chosen["source.ramp_kv_s"].iloc[0] < 1
    assert (chosen["pollution.state"] == "dry").any()
    assert np.isnan(chosen["predicted"].iloc[0]) == (model == "paper")
