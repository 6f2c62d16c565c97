"""What a user's rows may change, and what not. Their voltages are made up."""

import pandas as pd
import pytest

import fieldsim

POST = {"insulator": {"height_mm": 125, "sheds": {"count": 3}}, "mesh": {"accuracy": "coarse"}}
ROWS = pd.DataFrame(
    [(esdd, humidity) for esdd in (0.03, 0.06, 0.12, 0.24) for humidity in (70, 80, 90)],
    columns=["pollution.esdd_mg_cm2", "air.relative_humidity_percent"],
)
TABLE = ROWS.assign(kv=40 * (ROWS.iloc[:, 0] / 0.1) ** -0.15 * 0.99 ** (ROWS.iloc[:, 1] - 80))


def trained(**options):
    return fieldsim.train(TABLE, "kv", base=POST, event="flashover", jobs=1, **options).model


def test_wet_rows_are_followed_and_leave_a_dry_part_alone():
    model = trained()
    assert fieldsim.predict(model, TABLE, jobs=1).predicted.tolist() == pytest.approx(TABLE.kv.tolist(), rel=0.03)
    own, shipped = (fieldsim.run(POST, model=each).flashover for each in (model, None))
    assert own.kv_rms == pytest.approx(shipped.kv_rms, rel=0.01) and own.basis == "physics"


def test_a_learner_with_no_physics_refuses_a_far_case():
    with pytest.raises(fieldsim.InputError, match="far from the 12 rows"):
        fieldsim.run(POST, {"insulator.height_mm": 600}, model=trained(learner="paper-gs-svr"))


def test_a_model_of_the_physics_alone_opens_again(tmp_path):
    path = tmp_path / "model.json"
    model = trained(learner="physics", out=path)
    assert fieldsim.predict(path, TABLE, jobs=1).equals(fieldsim.predict(model, TABLE, jobs=1))


def test_a_voltage_that_held_rows_have_corrected_does_not_count_as_measured_under_a_ramp():
    ramp = fieldsim.load_case("standard", {"mesh.accuracy": "coarse"})
    held = fieldsim.load_case(ramp, {"source.ramp_kv_s": None})
    rows = pd.DataFrame({"air.temperature_c": range(18, 36, 2)})
    model = fieldsim.train(rows.assign(kv=5 + rows.iloc[:, 0] / 5), "kv", base=held, jobs=1).model
    same, other = (fieldsim.run(case, model=model).voltage for case in (held, ramp))
    assert same.kv_rms == pytest.approx(10, rel=0.03) and (same.basis, other.basis) == ("model", "physics")
