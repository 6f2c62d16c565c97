import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR

from predictor.errors import DataError
from predictor.search_options import SearchOptions
from predictor.splits import k_fold
from predictor.svr import GridSearchSVR

RNG = np.random.default_rng(0)
X = RNG.uniform(size=(30, 2)) * [1, 500]
Y = 10 + np.sin(4 * X[:, 0]) + X[:, 1] / 500 + RNG.normal(0, 0.03, 30)


@pytest.fixture(scope="module")
def fitted():
    return GridSearchSVR().fit(X, Y)


def test_score_and_fit_equal_a_plain_pipeline_scaled_inside_each_fold(fitted):
    pipeline = make_pipeline(MinMaxScaler(), SVR(C=2**fitted.log2_c_, gamma=2**fitted.log2_gamma_, epsilon=0.05))
    plain = TransformedTargetRegressor(pipeline, transformer=StandardScaler())
    errors = cross_val_predict(plain, X, Y, cv=k_fold(np.arange(30))) - Y
    assert fitted.search_.least_error == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.02)
    assert fitted.predict(X) == pytest.approx(plain.fit(X, Y).predict(X), abs=5e-3)


def test_search_spans_the_range_and_ends_at_a_tenth(fitted):
    points = fitted.search_.tried
    assert (points.min(axis=0) <= [-5, -16]).all() and (points.max(axis=0) >= [17, 3]).all()
    distances = np.abs(points - [fitted.log2_c_, fitted.log2_gamma_]).max(axis=1)
    assert np.sort(distances)[:2] == pytest.approx([0, 0.1])


def test_volts_and_kilovolts_agree(fitted):
    assert clone(fitted).fit(X, 1000 * Y).predict(X) == pytest.approx(1000 * fitted.predict(X), rel=1e-9)


def test_fixed_values_skip_the_search_and_refit_alike(fitted):
    refit = GridSearchSVR((fitted.log2_c_,) * 2, (fitted.log2_gamma_,) * 2).fit(X, Y)
    assert refit.search_ is None
    assert refit.predict(X) == pytest.approx(fitted.predict(X))


def test_a_nearly_constant_column_gets_no_weight(fitted):
    noisy = np.column_stack([X, 5 + 1e-4 * np.cos(np.arange(30))])
    assert GridSearchSVR().fit(noisy, Y).predict(noisy + np.array([0, 0, 1])) == pytest.approx(fitted.predict(X))


def test_copies_of_a_row_cannot_validate_each_other():
    inputs, noise = np.tile(X, (3, 1)), np.tile(np.random.default_rng(1).normal(size=30), 3)
    search = GridSearchSVR(log2_c=(8, 8), log2_gamma=(7, 8))
    assert search.fit(inputs, noise).search_.least_error > 0.8 * noise.std()
    assert search.fit(inputs, noise, groups=np.arange(90)).search_.least_error < 0.5 * noise.std()


def test_an_open_search_widens_past_an_edge_and_a_given_range_is_kept(fitted):
    narrow = ((-3, 0), (-6, -3))
    widened, kept = GridSearchSVR(start=narrow).fit(X, Y), GridSearchSVR(*narrow).fit(X, Y)
    assert widened.search_.least_error < 1.1 * fitted.search_.least_error and widened.search_.ranges_at_limit == []
    assert (kept.log2_c_, kept.log2_gamma_) == (0, -3) and kept.search_.ranges_at_limit == ["log2_c", "log2_gamma"]


def test_the_search_finds_detail_within_a_tight_cluster_of_rows():
    """Its error has a shallow valley of wide kernels, from which no slope leads to the deep one."""
    x = np.append(np.linspace(0, 0.01, 24), [0.5, 0.5001, 1, 1.0001])
    y = np.append(np.sin(900 * x[:24]), [3, 3, 6, 6])
    found = GridSearchSVR().fit(x[:, None], y)
    assert found.log2_gamma_ > 10
    assert found.search_.least_error < 0.5 * GridSearchSVR(log2_gamma=(-16, 3)).fit(x[:, None], y).search_.least_error


def test_the_surface_covers_the_search_and_holds_no_clearly_better_point(fitted):
    surface, tried = fitted.search_.surface(), fitted.search_.tried
    assert [surface.columns[0], surface.index[0]] == tried.min(axis=0).tolist()
    assert [surface.columns[-1], surface.index[-1]] == tried.max(axis=0).tolist()
    assert surface.min(axis=None) == pytest.approx(fitted.search_.least_error, rel=0.1)


@pytest.mark.parametrize(
    "options",
    [{"log2_c": (3, 1)}, {"log2_gamma": (0, 99)}, {"epsilon": -1}, {"folds": 1}, {"folds": 3.0}, {"log2_c": (None, 4)}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(DataError, match=next(iter(options))):
        GridSearchSVR(**options).fit(X, Y)


@pytest.mark.parametrize("given", [3, (3, 3), [3.0], np.array([3, 3])])
def test_one_number_fixes_a_range(given):
    assert SearchOptions(log2_c=given).log2_c == (3, 3)
