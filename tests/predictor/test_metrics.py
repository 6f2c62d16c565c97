import math

import numpy as np
import pytest

from predictor import metrics
from predictor.errors import DataError
from predictor.intervals import half_width


def test_metrics_match_a_hand_calculation():
    # Errors are -1, 2 and 0; relative errors -0.1, 0.1 and 0.
    assert metrics.scores([10, 20, 30], [11, 18, 30]) == pytest.approx(
        {
            "rmse": math.sqrt(5 / 3),
            "nrmse": math.sqrt(0.02 / 3),
            "mape_percent": 20 / 3,
            "mspe_epoxy_paper": math.sqrt(0.02) / 3,
            "r_silicone_paper": 1 - (1 / 60) ** 2,
            "r2": 1 - 5 / 200,
        }
    )


def test_the_papers_r_lets_errors_cancel_and_r2_does_not():
    found = metrics.scores([1, 3], [3, 1])
    assert (found["r_silicone_paper"], found["r2"]) == (1, -3)


def test_scores_that_would_divide_by_zero_are_none():
    assert [name for name, value in metrics.scores([0, 0], [1, 1]).items() if value is not None] == ["rmse"]


@pytest.mark.parametrize(("count", "expected"), [(9, 9), (19, 18), (99, 90)])
def test_half_width_is_the_conformal_rank(count, expected):
    assert half_width(-np.arange(1, count + 1)) == expected


def test_few_residuals_use_the_tabulated_student_t():
    assert half_width([1, -1, 1, -1]) == pytest.approx(2.132, abs=1e-3)


@pytest.mark.parametrize("count", [2, 4, 8, 9, 29])
def test_interval_holds_nine_in_ten_new_errors(count):
    draws = np.random.default_rng(count).normal(size=(3000, count + 1))
    assert np.mean([abs(row[0]) <= half_width(row[1:]) for row in draws]) == pytest.approx(0.9, abs=0.02)


def test_one_residual_gives_no_interval():
    with pytest.raises(DataError, match="at least 2"):
        half_width([1.0])
