"""The estimator contract, evaluation and model files, on made-up rows."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest

from predictor.comparison import LearnerResult
from predictor.errors import DataError
from predictor.evaluation import evaluate
from predictor.methods import BASELINE, DEFAULT, METHODS
from predictor.metrics import scores
from predictor.model import Model, Target
from predictor.model_file import parse, refit, to_document
from predictor.regressor import TableRegressor, table_learners
from predictor.splits import bootstrap, k_fold


def made_up(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "salt": rng.uniform(0.03, 0.3, rows),
            "idle": rng.uniform(-5, 5, rows),
            "rubber": rng.choice(["silicone", "epdm"], rows),
        }
    )
    kv = 5 * X.salt**-0.4 * np.where(X.rubber == "epdm", 0.7, 1) * rng.lognormal(0, 0.03, rows)
    return X, kv.to_numpy()


X, KV = made_up(40)
NEW, NEW_KV = made_up(500, seed=1)
ROWS = np.arange(40)


def mape_percent(measured, predicted):
    return scores(measured, predicted)["mape_percent"]


@cache
def fitted(method):
    return TableRegressor(method=method).fit(X, KV)


def document(method=DEFAULT):
    target = Target(KV, fitted(method), {"mape_percent": 3.0})
    return json.loads(json.dumps(to_document(Model(method, X, ROWS, {"kv": target}, "5-fold", {"base": [1]}))))


def opened(document):
    return refit(parse(document), table_learners())


@pytest.mark.parametrize("method", [name for name in METHODS if name != BASELINE])
def test_learner_halves_the_baselines_error_and_its_interval_holds(method):
    error, baseline = (mape_percent(NEW_KV, fitted(name).predict(NEW)) for name in (method, BASELINE))
    low, high = fitted(method).predict_interval(NEW)
    assert error < baseline / 2
    assert np.mean((low < NEW_KV) & (high > NEW_KV)) > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_volts_and_kilovolts_give_the_same_predictions(method):
    in_volts = TableRegressor(method=method, calibrate=False).fit(X, 1000 * KV)
    assert in_volts.predict(NEW) == pytest.approx(1000 * fitted(method).predict(NEW), rel=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_model_file_gives_the_same_model_back(method):
    model = opened(document(method))
    result = model.predict(NEW[["rubber", "idle", "salt"]])
    assert result.predicted == pytest.approx(fitted(method).predict(NEW))
    assert result.high == pytest.approx(fitted(method).predict_interval(NEW)[1])
    assert model.context == {"base": [1]} and model.targets["kv"].held_out == {"mape_percent": 3.0}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format=2), "format 2"),
        (lambda d: d.update(learner="os.system"), "not available"),
        (lambda d: d.pop("learner"), "not a model file"),
        (lambda d: d.pop("rows"), "damaged at rows"),
        (lambda d: d["rows"]["salt"].pop(), "incomplete"),
        (lambda d: d["inputs"][0].update(high=9), "do not describe"),
        (lambda d: d["targets"]["kv"]["settings"].pop("noise"), "cannot be refitted"),
        (lambda d: d["targets"]["kv"]["settings"].update(half_width=0.001), "no longer gives"),
        (lambda d: d["targets"]["kv"]["measured"].reverse(), "no longer gives"),
    ],
)
def test_damaged_model_file_is_refused(damage, message):
    stored = document()
    damage(stored)
    with pytest.raises(DataError, match=message):
        opened(stored)


def test_model_refuses_rows_without_its_inputs():
    with pytest.raises(DataError, match="not given: salt"):
        opened(document()).predict(NEW.drop(columns="salt"))


def test_rows_outside_the_range_are_flagged_and_widen_the_interval():
    rows = pd.DataFrame({"salt": [0.1, 0.5, 3, 0, 0.1], "idle": 0.0, "rubber": [*["EPDM"] * 4, "glass"]})
    result = opened(document()).predict(rows)
    width = np.log(result.high / result.low)
    assert result.outside == [[], ["salt"], ["salt"], ["salt"], ["rubber"]]
    assert np.all(width[1:] > 3 * width[0]) and width[2] > width[1]


def test_a_tree_predicts_beyond_single_precision_what_it_does_at_the_edge():
    beyond, edge = (fitted("tree").predict(NEW.assign(idle=value)) for value in (1e40, 5.0))
    assert beyond.tolist() == edge.tolist()


def test_a_target_of_either_sign_is_learned_as_it_is():
    predicted = TableRegressor(calibrate=False).fit(X, KV - 10).predict(NEW)
    assert np.mean(np.abs(predicted + 10 - NEW_KV)) < 0.5 and predicted.min() < 0


def test_held_out_intervals_cover_and_importance_finds_the_idle_input():
    rows = np.arange(200)
    result = evaluate(TableRegressor, NEW[:200], NEW_KV[:200], rows, k_fold(rows), importance=True)
    assert 87 <= result.scores["coverage_percent"] <= 93
    assert abs(result.importance["idle"]) < 0.05 * min(result.importance["salt"], result.importance["rubber"])


def test_held_out_targets_cannot_reach_their_prediction():
    split = k_fold(ROWS)[:1]
    changed = np.where(np.isin(ROWS, split[0][1]), 100 * KV, KV)
    first, second = (evaluate(TableRegressor, X, kv, ROWS, split) for kv in (KV, changed))
    assert np.array_equal(first.predicted, second.predicted) and np.array_equal(first.high, second.high)


def test_bootstrap_reports_the_papers_mean_and_deviation():
    learners = {name: table_learners(calibrate=False)[name] for name in (BASELINE, "polynomial-svm")}
    parts = bootstrap(ROWS, 10)
    baseline, best = (
        LearnerResult(name, evaluate(learner, X, KV, ROWS, parts, intervals=False), resampled=True)
        for name, learner in learners.items()
    )
    by_hand = [mape_percent(KV[out], np.exp(np.median(np.log(KV[bag])))) for bag, out in parts]
    spread = baseline.spreads["mape_percent"]
    assert best.scores["rmse"] < baseline.scores["rmse"]
    assert (baseline.scores["mape_percent"], spread.std) == pytest.approx((np.mean(by_hand), np.std(by_hand, ddof=1)))
    assert min(by_hand) < spread.low < spread.mean < spread.high < max(by_hand)


def test_reading_model_files_imports_no_unused_method():
    code = "import sys, predictor.model_file, predictor.regressor; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn.ensemble", "sklearn.neural_network", "sklearn.svm"} & set(modules.split())
