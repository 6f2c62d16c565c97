from pathlib import Path

import pytest

from fieldsim.files.tables import Table
from fieldsim.sweeps.workers import Workers
from fieldsim.validation import air_gaps


def test_every_seventh_row_of_the_aiee_tables(monkeypatch):
    whole = air_gaps.shipped_table
    monkeypatch.setattr(air_gaps, "shipped_table", lambda name: Table(name, whole(name).cells.iloc[3::7]))
    findings = air_gaps.validate_air_gaps(Workers(1), lambda *_: None)
    assert findings.headline["sphere_mape_percent"] < 3 and findings.headline["needle_mape_percent"] < 5
    spheres = findings.tables["spheres"].rows.dropna()
    assert spheres.corrected_kv_peak.tolist() == pytest.approx(spheres.measured_kv_peak.tolist(), rel=0.06)
    assert spheres.diameter_mm.nunique() == 4 and spheres.inside_interval.all()


def test_a_gap_of_a_metre_between_a_long_rod_and_a_plane(simulate):
    solved = simulate(case=Path(__file__).parent.parent / "simulation/long-rod-gap.toml")
    assert solved.distances.arcing_mm == pytest.approx(1000) and 250 < solved.criteria.flashover_kv_rms < 400
