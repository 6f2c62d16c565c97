"""The shipped model named paper, and what either shipped model counts as measured."""

import numpy as np
import pytest

import fieldsim
from fieldsim.voltage.paper import PaperSVR
from fieldsim.voltage.prediction import events_of
from fieldsim.voltage.shipped import shipped_model

COARSE = {"mesh.accuracy": "coarse"}
WET_SALT = {"pollution.esdd_mg_cm2": 0.1, "pollution.nsdd_mg_cm2": 1.0, "pollution.state": "wet"}


def test_it_is_what_the_code_fits_to_the_default_models_rows():
    model = shipped_model("paper")
    (target,) = model.targets.values()
    assert model.rows.equals(shipped_model("default").rows)
    fitted = target.estimator.predict(model.rows)
    again = PaperSVR().fit(model.rows, target.measured, model.groups)
    assert again.predict(model.rows) == pytest.approx(fitted, rel=0.02)
    assert np.abs(fitted / target.measured - 1)[:24].mean() < 0.07


def test_the_standard_case_gets_its_measured_voltage_and_both_models_in_its_report():
    result = fieldsim.run("standard", model="paper")
    assert result.voltage.kv_rms == pytest.approx(15.8, rel=0.03) and result.voltage.basis == "model"
    assert "GS-SVR on the 21 features" in result._repr_html_() and "The default model" in result._repr_html_()


def test_the_report_of_another_part_leaves_it_out():
    assert "GS-SVR on the 21 features" not in fieldsim.run("sphere-gap")._repr_html_()


@pytest.mark.parametrize(
    "changes",
    [
        {"electrodes.gap_mm": 60},
        WET_SALT | {"source.ramp_kv_s": None},
        WET_SALT | {"electrodes.gap_mm": 28},
        WET_SALT | {"pollution.esdd_mg_cm2": 0.005, "pollution.nsdd_mg_cm2": 0},
    ],
    ids=["a longer gap", "a held voltage on wet salt", "wet salt between the rows", "a trace of wet salt"],
)
def test_it_refuses_what_it_has_not_seen(simulate, changes):
    with pytest.raises(fieldsim.InputError, match="far from the 28 rows"):
        events_of(shipped_model("paper"), simulate(COARSE | changes).quantities)


def test_a_refusal_names_what_is_far(simulate):
    with pytest.raises(fieldsim.InputError, match="differs most in its size"):
        events_of(shipped_model("paper"), simulate(COARSE | {"electrodes.gap_mm": 60}).quantities)


def test_a_held_voltage_on_a_dry_surface_gets_an_answer_that_does_not_count_as_measured(simulate):
    arc = events_of(shipped_model("paper"), simulate(COARSE | {"source.ramp_kv_s": None}).quantities).arc
    assert arc.basis == "physics" and "another test protocol" in arc.note


def test_a_sweep_says_where_it_gives_only_its_constant(command):
    status, printed, _ = command("sweep standard --model paper --vary electrodes.gap_mm=28,30 --no-report")
    assert status == 0 and "At 1 of 2 points" in printed


def test_it_says_when_it_gives_only_its_constant(simulate):
    found = events_of(shipped_model("paper"), simulate(COARSE | {"electrodes.gap_mm": 28}).quantities)
    assert "constant term" in found.arc.note and found.arc.model_weight == 0.5


@pytest.mark.parametrize(
    ("changes", "basis", "note"),
    [
        (WET_SALT, "model", "close to the measurements"),
        ({"droplets.count": 2}, "model", "close to the measurements"),
        (WET_SALT | {"source.ramp_kv_s": None}, "physics", "not been compared"),
        ({"source.ramp_kv_s": None}, "physics", "test protocol"),
        ({"droplets.count": 2, "pollution.esdd_mg_cm2": 0.05}, "physics", "not been compared"),
        ({"droplets.count": 2, "pollution.esdd_mg_cm2": 0.001}, "physics", "surface state"),
    ],
)
def test_the_basis_is_the_model_only_for_a_kind_of_test_that_was_made(events, changes, basis, note):
    arc = events(changes).arc
    assert arc.basis == basis and note in arc.note


def test_an_unknown_name_lists_the_shipped_models(command, no_meshing):
    status, _, log = command("run standard --model papers")
    assert status == 2 and "default, paper" in log
