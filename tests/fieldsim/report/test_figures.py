import subprocess
import sys
from itertools import product
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import fieldsim
from fieldsim.report.figures.canvas import rendered
from fieldsim.report.text.sweep_columns import readable
from fieldsim.training.dataset import Dataset
from fieldsim.validation.findings import Findings, StudyTable
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.variance_shares import variance_shares

GAP, FILM, SHAPE, SEED = "electrodes.gap_mm", "pollution.conductance_s", "electrodes.live.shape", "droplets.seed"


def drawn(figure, label):
    (artist,) = [child for child in figure.axes[0].get_children() if str(child.get_label()).strip() == label]
    return artist


def words(figure):
    return [text for text in ElementTree.fromstring(rendered(figure, "svg", 30)).itertext() if text.strip()]


def test_the_profile_shades_droplets_and_marks_its_levels(half_model):
    figure, caps = half_model.figures()["profile"], half_model.simulation.problem.arrangement.droplets
    chord = 2 * np.sqrt(caps.ball_radius**2 - (0.25 - caps.centre_height) ** 2)
    spans = [(patch.get_x() + patch.get_width() / 2, patch.get_width()) for patch in figure.axes[0].patches]
    assert np.array(spans) == pytest.approx(np.array([(-5, chord), (5, chord)]), abs=0.02)
    for share in (75, 90):
        assert (
            drawn(figure, f"{share} % of the path's Emax").get_ydata()[0] == share / 100 * half_model.features["Emax"]
        )


def test_the_critical_line_is_in_both_views_and_in_sight(whole_model):
    figures, line = whole_model.figures(), whole_model.simulation.inception.line_mm
    for name, axis in (("side-view", 2), ("top-view", 1)):
        axes = figures[name].axes[0]
        (shown,) = [each for each in axes.lines if each.get_label().startswith("critical")]
        assert np.array_equal(shown.get_xydata(), line[:, [0, axis]])
        assert axes.viewLim.contains(*line[0, [0, axis]])
        band = drawn(figures[name], "dry band").get_xdata()
        assert (np.nanmin(band), np.nanmax(band)) == pytest.approx((4.5, 7.5))


def test_a_needle_does_not_wash_out_its_gap(air_gap):
    figures = air_gap.figures()
    assert list(figures) == ["events", "side-view", "close-up", "profile"] and air_gap.features["Eha"] > 30
    colours = figures["side-view"].axes[0].collections[0]
    assert 0.3 < colours.norm(air_gap.features["Eave"]) < 0.7


def test_figures_are_saved_for_print_whatever_the_users_settings(air_gap, tmp_path):
    theirs = {"text.usetex": True, "figure.facecolor": "black", "savefig.bbox": "tight", "svg.fonttype": "path"}
    with matplotlib.rc_context(theirs):
        before = dict.copy(matplotlib.rcParams)
        files = air_gap.save_figures(tmp_path)
        assert dict.copy(matplotlib.rcParams) == before
    assert sorted(files) == sorted(tmp_path.glob("[!.]*")) and len(files) == 8
    pixels = imread(tmp_path / "profile.png")
    assert pixels.shape[1] == 7.2 * 300 and (pixels[0, 0] == 1).all()
    assert "|E| at 1 kV applied (kV/cm)" in ElementTree.parse(tmp_path / "profile.svg").getroot().itertext()


def test_neither_pyplot_nor_plotly_figures_nor_anything_for_help_is_loaded(tmp_path):
    script = """
import sys, fieldsim.cli.app
assert not {"numpy", "pandas", "matplotlib", "jinja2"} & set(sys.modules)
import fieldsim
fieldsim.run("sphere-gap").save(".")
assert not {"matplotlib.pyplot", "plotly.graph_objs._figure"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "report.html").exists()


def test_training_figures_keep_headers_as_text(training):
    figures = training.figures()
    assert list(figures) == ["predictions", "importance", "c-gamma"]
    assert "<b>$^$ 湿度" in words(figures["importance"])
    assert figures["importance"].axes[0].get_yticklabels()[1].get_text() == "humidity"
    assert figures["importance"]._repr_png_().startswith(b"\x89PNG")
    (target,) = training.model.targets.values()
    chosen = figures["c-gamma"].axes[0].lines[-1].get_xydata()[0]
    assert chosen.tolist() == [target.estimator.settings_[name] for name in ("log2_c", "log2_gamma")]


def test_bootstrap_histograms_count_every_resample(comparison):
    figure = comparison.figures()["bootstrap-rmse"]
    assert {axes.get_title(): sum(bar.get_height() for bar in axes.patches) for axes in figure.axes} == {
        "tree": 6,
        "baseline": 6,
    }


@pytest.mark.parametrize(
    ("axes", "names"),
    [
        ({GAP: [10]}, ["events", "voltage"]),
        ({GAP: [10, 20], SHAPE: ["rod"]}, ["events", "voltage", "criteria"]),
        ({SHAPE: ["rod", None, "needle"]}, ["events", "voltage", "criteria"]),
        ({GAP: [10, 20, 30], SHAPE: ["rod", "needle"]}, ["voltage", "corona", "flashover"]),
        (
            {"slab.material": ["glass", "ptfe", "epoxy"], SHAPE: ["rod", "needle", "plate"]},
            ["voltage", "map", "corona", "flashover"],
        ),
        ({GAP: range(10, 30), FILM: np.logspace(-9, -4, 14)}, ["map", "corona-map", "flashover-map"]),
        (pd.DataFrame({GAP: range(10, 22), FILM: np.logspace(-9, -4, 12)}), ["sensitivity", "effects"]),
        ({GAP: [10, 20], FILM: [0, 1e-6], SHAPE: ["rod", "needle"]}, ["sensitivity", "effects"]),
        ({SEED: range(9)}, ["layouts"]),
        (
            {GAP: [10, 20, 30], FILM: [1e-9, 1e-6, 1e-3], SEED: range(3)},
            ["voltage", "map", "map-low", "corona", "flashover"],
        ),
    ],
)
def test_a_sweep_gets_the_figures_that_suit_its_keys(made_up_sweep, axes, names):
    sweep = made_up_sweep(axes, lambda first, *_: 10 + first.index % 7, failed=[1])
    figures = sweep.figures()
    assert list(figures) == names
    assert all(any("kV rms" in word or "variance" in word for word in words(figure)) for figure in figures.values())


@pytest.mark.parametrize(
    ("values", "scale"),
    [(np.logspace(-12, -4, 9), "log"), ([0, 1e-9, 1e-7, 1e-5], "symlog"), (np.linspace(1e-6, 1e-4, 9), "linear")],
)
def test_an_axis_is_logarithmic_where_its_values_are(made_up_sweep, values, scale):
    axes = made_up_sweep({FILM: values}, lambda film: 10 - film).figures()["voltage"].axes[0]
    assert (axes.get_xscale(), axes.get_xlabel()) == (scale, "Layer conductance (S)")


def test_a_curve_is_sorted_and_shows_its_failed_point(made_up_sweep):
    figure = made_up_sweep({GAP: [30, 10, 20, 40]}, lambda gap: gap / 2, failed=[2]).figures()["voltage"]
    assert np.array_equal(drawn(figure, "predicted").get_ydata(), [5, np.nan, 15, 20], equal_nan=True)
    assert list(drawn(figure, "failed").get_xdata()) == [20]


def test_random_layouts_show_their_mean_and_low_percentile(made_up_sweep):
    figure = made_up_sweep({GAP: [10, 20], SEED: range(21)}, lambda gap, seed: gap + seed).figures()["voltage"]
    assert list(drawn(figure, "mean").get_ydata()) == [20, 30]
    assert list(drawn(figure, "5th percentile").get_ydata()) == [11, 21]


def test_the_applied_voltage_is_a_line_also_where_it_is_the_key(made_up_sweep):
    sweep = made_up_sweep({"source.voltage_kv": [30.0, 10.0, 20.0]}, lambda kv: 25)
    sweep.table["margin"] = sweep.table["low_kv_rms"] / sweep.table["source.voltage_kv"]
    assert drawn(sweep.figures()["events"], "applied").get_xydata().tolist() == [[10, 10], [20, 20], [30, 30]]
    sweep.table["margin"] = sweep.table["low_kv_rms"] / 12
    assert set(drawn(sweep.figures()["events"], "applied, 12.0 kV").get_ydata()) == {12}


def test_one_point_under_impulse_puts_a_sweep_in_peak_values(made_up_sweep):
    sweep = made_up_sweep({"source.waveform": ["ac", "impulse"]}, lambda _: 10)
    sweep.table.loc[1, sweep.table.columns.str.endswith("_rms")] = np.nan
    figure = sweep.figures()["voltage"]
    assert "kV peak" in figure.axes[0].get_ylabel()
    assert drawn(figure, "predicted").get_ydata() == pytest.approx([14.142] * 2, abs=1e-3)


def test_a_range_through_zero_shows_zero_but_a_tiny_value_stays():
    table = pd.DataFrame({"colder": [-2, 4e-16, 2], FILM: [1e-20, 1e-9, 1.0]})
    assert readable(table, list(table)).to_dict("list") == {"colder": [-2, 0, 2], FILM: [1e-20, 1e-9, 1.0]}


def test_a_table_of_cases_has_its_own_columns_ranked():
    rows = pd.DataFrame(product([10, 20, 40], ["rod", "needle"], [0.0, 5.0]), columns=[GAP, SHAPE, "air.speed_m_s"])
    changes = [{key: value for key, value in row.items() if value} for row in rows.to_dict("records")]
    kv = np.repeat((rows[GAP] * np.where(rows[SHAPE] == "rod", 1.2, 1)).to_numpy(), 2)
    origin = CaseOrigin(1, {"air": {"speed_m_s": 0.0}}, changes, 1, False)
    shots = pd.DataFrame({"Emax": 1 / kv, "kv": kv, "row": np.repeat(rows.index, 2)}, np.repeat(rows.index + 2, 2))
    data = Dataset("pooled", shots[["Emax", "row"]].astype(float), shots[["kv"]], context=origin.as_context())
    shares = variance_shares(data.case_keys, np.log(kv), computed=True)["alone"]
    gap, shape = np.log([10, 20, 40]).var(), np.log([1.2, 1]).var()
    assert list(shares.index) == data.users_inputs == [GAP, SHAPE, "air.speed_m_s"]
    assert list(shares) == pytest.approx(100 * np.array([gap, shape, 0]) / (gap + shape), abs=0.1)


def test_a_sweep_with_no_solved_point_still_gives_its_reasons(made_up_sweep):
    sweep = made_up_sweep({GAP: [10, 20]}, lambda gap: gap, failed=[0, 1])
    assert sweep.figures() == {} and "2 of 2 points failed" in sweep._repr_html_()


def test_a_study_draws_the_exhibits_that_it_knows():
    kv = np.array([0.5, 2, 12, 15])
    gaps = pd.DataFrame({"gap_mm": 2 * kv, "measured_kv_peak": kv, "physics_kv_peak": kv, "error_percent": 0.0})
    tables = {
        "predictions": pd.DataFrame(
            {"sample": range(4), "measured_kv": kv, "default": kv + 1, "low": kv / 2 + 1, "high": kv + 2, "other": -kv}
        ),
        "importance": pd.DataFrame(
            {"feature": ["L90", "Lf"], "share_percent": [70.0, 30.0], "low": 20.0, "high": 80.0}
        ),
        "leave_one_factor_out": pd.DataFrame({"factor": ["wind", "all"], "default": [5.0, 900.0]}),
        "spheres": gaps.assign(diameter_mm=[25, 25, 50, 50]),
        "needles": gaps,
        "exact": pd.DataFrame({"problem": ["coax", "ball"], "peak_error_percent": [-0.1, np.nan]}),
        "ladder": pd.DataFrame({"unknowns": [10, 20], "mesh_s": [1.0, 2.0], "solve_s": [0.5, 2.0]}),
        "unknown": pd.DataFrame({"a": [1]}),
    }
    study = fieldsim.Study(Findings("all", "All", {}, {name: StudyTable(name, rows) for name, rows in tables.items()}))
    texts = {name: words(figure) for name, figure in study.figures().items()}
    assert set(texts) == {"predictions", "models", "importance", "factors", "spheres", "needles", "errors", "stages"}
    assert "measured outside the 90 % interval (1)" in texts["predictions"] and "4 below the axis" in texts["models"]
    assert "50 mm spheres" in texts["spheres"]
