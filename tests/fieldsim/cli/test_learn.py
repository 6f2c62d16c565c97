import io
import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fieldsim.cli import learn
from fieldsim.cli.app import main
from fieldsim.voltage.learners import case_learners
from predictor.methods import DEFAULT, METHODS


@pytest.fixture
def fieldsim(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lab = pd.DataFrame(product([0.05, 0.1, 0.2, 0.3], [65, 75, 85, 95]), columns=["esdd", "humidity"])
    kv = lab.esdd**-0.3 * (2 - lab.humidity / 100) * np.random.default_rng(0).lognormal(0, 0.01, 16)
    lab.assign(inception=5 * kv, flashover=9 * kv, note="=1+1").to_csv("made-up.csv", index=False)

    def run(command):
        monkeypatch.setattr("sys.argv", ["fieldsim", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_train_then_predict(fieldsim):
    status, printed, _ = fieldsim("train made-up.csv --target inception --out model.json --json")
    result = json.loads(printed)
    assert status == 0 and result["inputs"] == ["esdd", "humidity"] and result["held_out_mape_percent"] < 3
    rows = pd.read_csv(io.StringIO(fieldsim("predict model.json made-up.csv")[1]))
    assert rows.predicted.tolist() == pytest.approx(rows.inception.tolist(), rel=0.03)
    assert ((rows.low < rows.predicted) & (rows.predicted < rows.high)).all()
    assert set(rows.note) == {"'=1+1"}


def test_several_targets(fieldsim):
    _, printed, _ = fieldsim("train made-up.csv --target inception --target flashover --out model.json")
    assert "Inputs: esdd, humidity\n" in printed and "Not used: note" in printed
    fieldsim("predict model.json made-up.csv --out predicted.csv")
    rows = pd.read_csv("predicted.csv")
    assert (rows.predicted_flashover / rows.predicted_inception).tolist() == pytest.approx([1.8] * 16)


def test_compare_by_bootstrap(fieldsim):
    command = "compare made-up.csv --target inception --learner polynomial-svm --resamples 10"
    scores = json.loads(fieldsim(f"{command} --json")[1])["targets"]["inception"]
    assert list(scores) == ["polynomial-svm", "baseline"]
    assert scores["baseline"]["rmse"] == scores["baseline"]["over_splits"]["rmse"]["mean"]
    printed = fieldsim(f"{command} --generator numpy")[1]
    assert "10 resamples drawn by numpy" in printed and "95 % from" in printed


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train made-up.csv --target incepton --out m.json", "Did you mean 'inception'"),
        ("train made-up.csv --target inception --out m.json --learner svm", "Choose from"),
        ("train made-up.csv --target inception --out made-up.csv", "is not a model as fieldsim wrote it"),
        ("train absent.csv --target inception --out m.json", "no such file"),
        ("compare made-up.csv --target inception --bootstrap --folds 3", "Choose one"),
        ("predict made-up.csv made-up.csv", "not a model file"),
    ],
)
def test_bad_input_exits_with_2(fieldsim, command, message):
    status, printed, logged = fieldsim(command)
    assert (status, printed) == (2, "") and message in logged
    assert not Path("m.json").exists()


def test_help_names_every_learner_with_the_default_first():
    assert re.split(", | and |; with --base also ", learn._LEARNERS) == [*METHODS, *case_learners()]
    assert next(iter(METHODS)) == DEFAULT


def test_the_grid_search_keeps_to_the_options(fieldsim):
    line = "train made-up.csv --target inception --out model.json --no-report --json --learner gs-svr"
    status, printed, _ = fieldsim(f"{line} --log2-c -4:-2 --log2-gamma 1 --epsilon 0.2 --search-folds 3")
    summary = json.loads(printed)
    assert status == 0 and any("edge of the range given for log2_c" in note for note in summary["notes"])
    assert (
        summary["targets"]["inception"]["settings"].items() >= {"log2_c": -2, "log2_gamma": 1, "epsilon": 0.2}.items()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--learner gs-svr --log2-c 5:1", "--log2-c needs a low and a high end"),
        ("--learner gs-svr --log2-gamma wide", "neither a range"),
        ("--epsilon 0.1", "'gaussian-process' does not make"),
    ],
)
def test_options_that_no_search_can_follow_are_refused(fieldsim, options, message):
    status, _, log = fieldsim(f"train made-up.csv --target inception --out model.json {options}")
    assert status == 2 and message in log
