"""Every table here is made up."""

import numpy as np
import pandas as pd
import pytest

from predictor.evaluation import evaluate
from predictor.regressor import table_learners
from predictor.splits import k_fold
from predictor.variance_shares import variance_shares


def test_shares_match_the_sobol_indices_of_the_ishigami_function():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-np.pi, np.pi, (20_000, 3)), columns=list("abc"))
    shares = variance_shares(X, np.sin(X.a) + 7 * np.sin(X.b) ** 2 + 0.1 * X.c**4 * np.sin(X.a))
    assert shares["alone"].to_dict() == pytest.approx({"a": 31.39, "b": 44.24, "c": 0}, abs=2)


def test_shares_of_a_sum_over_a_full_product_are_exact():
    X = pd.DataFrame({"a": [0, 0, 1, 1], "b": ["rod", "needle"] * 2})
    shares = variance_shares(X, 2.0 * X.a + (X.b == "rod"), computed=True)
    assert shares.to_numpy().tolist() == [[80] * 6, [20] * 6]


def test_measurements_of_every_combination_are_still_a_sample():
    X = pd.DataFrame({"a": np.repeat(range(4), 4), "b": np.tile(range(4), 4)})
    found = variance_shares(X, X.a + X.b + np.random.default_rng(0).normal(size=16)).loc["a"]
    assert found["alone_high"] - found["alone_low"] > 10


def test_a_column_that_only_follows_another_explains_nothing_beyond_it():
    cause, other, noise = np.random.default_rng(0).normal(size=(3, 300))
    X = pd.DataFrame({"cause": cause, "follower": cause + 0.5 * noise, "other": other})
    shares = variance_shares(X, 2 * cause + other)
    assert shares.at["follower", "alone"] > 55 and shares.at["follower", "beyond_high"] < 2
    assert shares.at["cause", "beyond_low"] > 8


def test_the_intervals_of_shares_hold_the_true_value_about_nine_times_in_ten():
    held = []
    for seed in range(60):
        X = pd.DataFrame(np.random.default_rng(seed).random((80, 3)), columns=list("abc"))
        found = variance_shares(X, 2 * X.a + X.b).loc["a"]
        held.append(found["alone_low"] <= 80 <= found["alone_high"])
    assert 0.8 <= np.mean(held) < 1


def test_correlated_inputs_are_shuffled_together_and_an_idle_one_shows_no_rise():
    a, b, idle, noise = 1 + np.random.default_rng(0).random((4, 80))
    X, rows = pd.DataFrame({"a": a, "twin": a + 0.05 * noise, "b": b, "idle": idle}), np.arange(80)
    learner = table_learners(calibrate=False)["gaussian-process"]
    first, second, last = evaluate(learner, X, 3 * a + b, rows, k_fold(rows), intervals=False, importance=True).together
    assert (first.inputs, second.inputs, last.inputs) == (("a", "twin"), ("b",), ("idle",))
    # Shuffling adds twice the variance of an input's effect.
    assert first.low < 3 * np.sqrt(2 / 12) < first.high and first.low > second.high and abs(last.high) < 0.01
