import numpy as np
import pytest
from sklearn import svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from predictor.errors import DataError
from predictor.grid_search import GridSearch
from predictor.search_options import SearchOptions
from predictor.splits import inner_groups, k_fold
from predictor.svr import SVR, held_out_residuals

RNG = np.random.default_rng(0)
X = RNG.uniform(size=(30, 2)) * [1, 500]
Y = 10 + np.sin(4 * X[:, 0]) + X[:, 1] / 500 + RNG.normal(0, 0.03, 30)


def searched(inputs, target, groups=None, start=None, **options):
    return GridSearch(inputs, target, inner_groups(inputs, groups), SearchOptions(**options), start)


def fitted(inputs, target):
    return SVR(searched(inputs, target).settings, inputs, target)


@pytest.fixture(scope="module")
def search():
    return searched(X, Y)


def test_score_and_fit_equal_a_plain_pipeline_scaled_inside_each_fold(search):
    c, gamma = np.exp2(search.best)
    pipeline = make_pipeline(MinMaxScaler(), svm.SVR(C=c, gamma=gamma, epsilon=0.05))
    plain, folds = TransformedTargetRegressor(pipeline, transformer=StandardScaler()), k_fold(np.arange(30))
    errors = Y - cross_val_predict(plain, X, Y, cv=folds)
    assert search.least_error == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.02)
    assert held_out_residuals(search.settings, X, Y, folds) == pytest.approx(errors, abs=5e-3)
    assert SVR(search.settings, X, Y).predict(X) == pytest.approx(plain.fit(X, Y).predict(X), abs=5e-3)


def test_search_spans_the_range_and_ends_at_a_tenth(search):
    points = search.tried
    assert (points.min(axis=0) <= [-5, -16]).all() and (points.max(axis=0) >= [17, 3]).all()
    distances = np.abs(points - search.best).max(axis=1)
    assert np.sort(distances)[:2] == pytest.approx([0, 0.1])


def test_volts_and_kilovolts_agree():
    assert fitted(X, 1000 * Y).predict(X) == pytest.approx(1000 * fitted(X, Y).predict(X), rel=1e-9)


def test_fixed_values_are_the_only_point_tried(search):
    fixed = searched(X, Y, log2_c=search.best[0], log2_gamma=search.best[1])
    assert len(fixed.tried) == 1 and fixed.settings == search.settings


def test_stored_weights_are_not_fitted_again():
    first = fitted(X, Y)
    assert SVR(first.settings, X, -Y).predict(X) == pytest.approx(first.predict(X))


def test_a_nearly_constant_column_gets_no_weight():
    noisy = np.column_stack([X, 5 + 1e-4 * np.cos(np.arange(30))])
    assert fitted(noisy, Y).predict(noisy + np.array([0, 0, 1])) == pytest.approx(fitted(X, Y).predict(X))


def test_copies_of_a_row_cannot_validate_each_other():
    inputs, noise = np.tile(X, (3, 1)), np.tile(np.random.default_rng(1).normal(size=30), 3)
    narrow = {"log2_c": (8, 8), "log2_gamma": (7, 8)}
    assert searched(inputs, noise, **narrow).least_error > 0.8 * noise.std()
    assert searched(inputs, noise, np.arange(90), **narrow).least_error < 0.5 * noise.std()


def test_an_open_search_widens_past_an_edge_and_a_given_range_is_kept(search):
    c, gamma = (-3, 0), (-6, -3)
    widened, kept = searched(X, Y, start=(c, gamma)), searched(X, Y, log2_c=c, log2_gamma=gamma)
    assert widened.least_error < 1.1 * search.least_error and widened.ranges_at_limit == []
    assert kept.best == (0, -3) and kept.ranges_at_limit == ["log2_c", "log2_gamma"]


def test_the_search_finds_detail_within_a_tight_cluster_of_rows():
    """Its error has a shallow valley of wide kernels, from which no slope leads to the deep one."""
    x = np.append(np.linspace(0, 0.01, 24), [0.5, 0.5001, 1, 1.0001])
    y = np.append(np.sin(900 * x[:24]), [3, 3, 6, 6])
    found = searched(x[:, None], y)
    assert found.settings["log2_gamma"] > 10
    assert found.least_error < 0.5 * searched(x[:, None], y, log2_gamma=(-16, 3)).least_error


def test_the_surface_covers_the_search_and_holds_no_clearly_better_point(search):
    surface, tried = search.surface(), search.tried
    assert [surface.columns[0], surface.index[0]] == tried.min(axis=0).tolist()
    assert [surface.columns[-1], surface.index[-1]] == tried.max(axis=0).tolist()
    assert surface.min(axis=None) == pytest.approx(search.least_error, rel=0.1)


@pytest.mark.parametrize(
    "options",
    [{"log2_c": (3, 1)}, {"log2_gamma": (0, 99)}, {"epsilon": -1}, {"folds": 1}, {"folds": 3.0}, {"log2_c": (None, 4)}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(DataError, match=next(iter(options))):
        SearchOptions(**options)


@pytest.mark.parametrize("given", [3, (3, 3), [3.0], np.array([3, 3])])
def test_one_number_fixes_a_range(given):
    assert SearchOptions(log2_c=given).log2_c == (3, 3)
