import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fieldsim.errors import SolveError
from fieldsim.files.paths import distinct_names
from geometries.air_gap import AirGap
from geometries.meshing.resident import MESHER

AIR_GAP = '[slab]\nmaterial = "none"\n[mesh]\naccuracy = "coarse"\n[electrodes]\nlive = { shape = "sphere" }\n'


def test_the_standard_case(command):
    status, printed, _ = command("run --json --no-report --set source.voltage_kv=10")
    result = json.loads(printed)
    assert status == 0 and result == json.loads(Path("results/standard/result.json").read_text())
    assert {"format", "name", "case", "versions", "voltage", "criteria", "features", "terminal"} < set(result)
    voltage = result["voltage"]
    assert voltage["low_kv_rms"] < 15.8 < voltage["high_kv_rms"] and voltage["basis"] == "model"
    assert voltage["margin"] == pytest.approx(voltage["low_kv_rms"] / 10)
    assert set(result["timings_s"]) == {"mesh", "solve", "analysis"} and result["case"]["slab"]["permittivity"] == 4
    profile = pd.read_csv("results/standard/profile.csv")
    assert np.trapezoid(profile.E_kv_cm, profile.distance_cm) / 3 == pytest.approx(result["features"]["Eave"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run missing.toml", "missing.toml: no such case file"),
        ("run --set air.relative_humidity_percent=120", "air.relative_humidity_percent = 120"),
        ("run --set droplets.count", "write KEY=VALUE"),
        ("run --set droplets.count=501", "less than or equal to 500"),
        ("run --model missing.json", "no such model file"),
        ("validate paper", "insulators"),
    ],
)
def test_bad_input_exits_with_2_before_any_meshing(command, no_meshing, line, message):
    status, printed, log = command(line)
    assert (status, printed) == (2, "") and message in log and "Traceback" not in log


def test_names_stay_inside_out_and_apart(command, tmp_path):
    for file, gap in (("a.toml", 10), ("b.toml", 20)):
        Path(file).write_text(f'name = "../../[red]up"\n{AIR_GAP}gap_mm = {gap}\n')
    status, printed, _ = command("run a.toml b.toml --out deep/out --no-report")
    written = sorted(tmp_path.parent.glob(f"{tmp_path.name}/**/result.json"))
    assert status == 0 and [path.parent.parent for path in written] == [tmp_path / "deep/out"] * 2
    assert {json.loads(path.read_text())["case"]["electrodes"]["gap_mm"] for path in written} == {10, 20}
    assert "../../[red]up: arc inception at" in printed


def test_folder_names_are_valid_and_distinct_on_every_system():
    assert distinct_names(["Wet", "wet", "..", "NUL", "C:\\x", "é" * 200]) == [
        "Wet",
        "wet-2",
        "_",
        "_NUL",
        "C_x",
        "é" * 60,
    ]


def test_one_failure_does_not_lose_the_others(command, monkeypatch):
    for name, gap in (("fails", 11), ("good", 10), ("bad", -1)):
        Path(f"{name}.toml").write_text(f"{AIR_GAP}gap_mm = {gap}\n")
    build = AirGap.build

    def failing(arrangement):
        if arrangement.gap == 11:
            raise SolveError("no mesh")
        return build(arrangement)

    monkeypatch.setattr(AirGap, "build", failing)
    status, printed, log = command("run fails.toml good.toml --json --no-report")
    assert status == 1 and json.loads(printed)["name"] == "good" and "fails: no mesh" in log
    status, printed, log = command("run bad.toml good.toml --json --no-report")
    assert status == 2 and json.loads(printed)["name"] == "good" and "bad.toml: electrodes.gap_mm" in log


def test_the_summary_tells_the_highest_field_from_the_paths_and_gmsh_has_stopped(command):
    status, printed, _ = command("run ribbed-post --no-report --set mesh.accuracy=coarse")
    result, text = json.loads(Path("results/ribbed-post/result.json").read_text()), " ".join(printed.split())
    assert status == 0 and f"Along the path Emax {result['features']['Emax']:.4g}" in text
    assert f"Highest field {13.9 * result['peaks']['air']['kv_cm']:.4g} kV/cm in the gas at 13.9 kV rms" in text
    assert max(map(len, printed.splitlines())) <= 80
    assert f"creepage {result['distances']['creepage_mm']:.4g} mm" in text and MESHER._process is None


def test_init_keeps_what_is_there(command):
    Path("standard.toml").write_text("# mine")
    assert command("init")[0] == 0
    assert Path("standard.toml").read_text() == "# mine" and "[pollution]" in Path("wet-pollution.toml").read_text()


def test_help_loads_nothing_heavy():
    code = "import sys, fieldsim.cli.app; print({'numpy', 'pandas', 'pydantic', 'gmsh'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def test_bench_shows_each_stage(command):
    status, printed, _ = command("bench sphere-gap --json")
    ladder = pd.DataFrame(json.loads(printed)["ladder"])
    assert status == 0 and ladder.unknowns.is_monotonic_increasing and ladder.iterations.max() < 20
    assert (ladder[["mesh_s", "assembly_s", "solve_s", "peak_memory_mb"]] > 0).all(axis=None)
