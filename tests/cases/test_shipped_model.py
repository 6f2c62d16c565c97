import pandas as pd
import pytest

import fieldsim
from fieldsim.case.key_columns import key_columns, row_changes
from fieldsim.training.dataset import Dataset
from fieldsim.validation.epoxy import validate_epoxy
from fieldsim.validation.measurements import shipped_table
from fieldsim.voltage.calibrated_model import CalibratedSVR
from fieldsim.voltage.prediction import predict_events
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import shipped_model

STALE = "The shipped model is stale. docs/architecture.md has the command that makes it again."
TABLE = shipped_table("epoxy-arc-inception.csv")


@pytest.mark.parametrize("sample", [16, 26])
def test_its_rows_are_what_the_code_computes(simulate, sample):
    solved = simulate(row_changes(TABLE, key_columns(TABLE))[sample - 1]).quantities.row()
    stored = shipped_model("default").rows.iloc[sample - 1].to_dict()
    # Gmsh builds differ slightly between systems, and the lengths at a peak feel that most.
    touchy = {"L75", "L90", "S75", "S90", "Lf", "Lh", "Sh", "Sl", "Emin", "Ela"}
    assert solved.keys() == stored.keys(), STALE
    assert (solved.pop("shape"), solved.pop("waveform")) == (stored.pop("shape"), stored.pop("waveform"))
    for name, value in stored.items():
        assert solved[name] == pytest.approx(value, rel=0.05 if name in touchy else 0.005, abs=1e-5), f"{name}: {STALE}"


def test_a_case_gets_the_same_answers_as_from_the_whole_model():
    model = shipped_model("default")
    q, unapplied = columns_of(model.rows), [None] * len(model.rows)
    assert predict_events(None, q, unapplied) == predict_events(model, q, unapplied)


def test_its_settings_are_what_the_code_fits():
    model = shipped_model("default")
    target = model.targets["inception_kv"]
    assert target.measured.tolist() == TABLE.numbers("inception_kv").tolist()
    again = CalibratedSVR().fit(model.rows, target.measured, model.groups)
    assert again.predict(model.rows) == pytest.approx(target.estimator.predict(model.rows), rel=1e-3), STALE
    assert again.settings_["half_widths"] == pytest.approx(target.estimator.settings_["half_widths"], rel=1e-2), STALE


def test_the_validation_of_its_rows():
    model = shipped_model("default")
    rows, measured = model.rows.set_index(TABLE.cells.index), pd.DataFrame(TABLE.numbers("inception_kv"))
    data = Dataset("epoxy", rows, measured, context=model.context)
    findings = validate_epoxy(data, 1, lambda *_: None, repeats=2)
    found = findings.headline
    assert found["held_out_mape_percent"] == pytest.approx(
        model.targets["inception_kv"].held_out["mape_percent"], abs=0.01
    )
    assert found["held_out_mape_percent"] <= 7
    assert found["dry_rows_in_interval"] >= 21 and found["wet_rows_in_interval"] == 4
    assert found["dry_median_half_width_percent"] <= 15
    assert found["gs_svr_paper_splits_mape_percent"] <= 10
    drawn = {"field", "profiles", "c-gamma", "splits", "splits-models", "importance", "importance-sets"}
    assert drawn < set(fieldsim.Study(findings).figures())
    assert findings.tables["predictions"].rows["sample"].tolist() == list(range(1, 29))
