import gc
import io
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import KilledWorker
from filelock import FileLock

import fieldsim
from fieldsim.solver.system import System
from fieldsim.sweeps import cluster
from fieldsim.sweeps.points import parse_vary, points_of
from fieldsim.sweeps.workers import Workers
from geometries.arrangement import Arrangement

GAP = "electrodes.gap_mm"
QUICK = {"mesh.accuracy": "coarse"}
GAPS = {GAP: [8, 12, 16, 20], "air.pressure_kpa": [90, 100]}


def points(*vary, **options):
    return pd.DataFrame(points_of(parse_vary(vary), **options).points())


def test_workers_are_started_where_they_pay_or_are_asked_for(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    assert [Workers().count(100, seconds) for seconds in (5, 20, 1000)] == [0, 3, 8]
    assert Workers().count(1, 1000) == 0 and Workers(4).count(100, 1) == 4
    assert Workers(scheduler="tcp://127.0.0.1:1").count(1, 1) == 1


def test_lists_and_ranges_multiply_with_the_last_fastest():
    found = points("electrodes.live.shape=rod, needle", "pollution.conductance_s=log:1e-9:1e-7:3")
    assert found.to_numpy().tolist() == [[s, g] for s in ("rod", "needle") for g in (1e-9, 1e-8, 1e-7)]
    assert points(f"{GAP}=linear:10:20:3")[GAP].tolist() == [10, 15, 20]
    assert points("droplets.positions_mm=[[0,0]],[[1,2],[3,4]]").iloc[1, 0] == [[1, 2], [3, 4]]


def test_a_latin_hypercube_fills_every_slice():
    found = points(f"{GAP}=linear:10:30", "droplets.count=linear:0:4", "slab.material=glass,ptfe", samples=20)
    assert sorted(found[GAP].astype(int)) == list(range(10, 30))
    assert found["droplets.count"].value_counts().to_dict() == dict.fromkeys(range(5), 4)
    assert (found["slab.material"] == "glass").sum() == 10 and abs(found[GAP].corr(found["droplets.count"])) < 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"--vary {GAP}=10,20,-5", f"point 3 ({GAP} = -5): {GAP} = -5 is not allowed"),
        ("--vary electrodes.gap=10", f"Did you mean {GAP}?"),
        (f"--vary {GAP}=linear:10:20:100000000000 --vary path.height_mm=linear:1:2:100000000000", "past the limit"),
        (f"--vary {GAP}=10:20:5", "is not a range"),
        (f"--vary {GAP}=log:0:20:5", "above 0 on a log scale"),
        (f"--vary {GAP}=linear:10:20", "needs a count"),
        (f"--vary {GAP}=10 --vary {GAP}=20", "name each key once"),
        ("--vary droplets.seed=1,2 --seeds 3", "more than one"),
        ("--seeds 3 --set droplets.count=0", "no droplets"),
        ("", "nothing to sweep"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_point_is_solved(command, no_meshing, options, message):
    status, _, log = command(f"sweep standard {options}")
    assert status == 2 and message in log and not list(Path().iterdir())


@pytest.mark.parametrize(
    ("case", "count"),
    [
        ("sweep-droplets", "12 points on 12 meshes"),
        ("sweep-pollution", "56 points on 1 mesh"),
        ("sweep-gap", "11 points"),
    ],
)
def test_a_dry_run_counts(command, no_meshing, case, count):
    status, printed, _ = command(f"sweep {case} --dry-run")
    assert status == 0 and printed.startswith(count)


def test_film_points_share_one_mesh_and_agree_with_single_runs(tmp_path, monkeypatch):
    meshed, build = [], Arrangement.build
    monkeypatch.setattr(Arrangement, "build", lambda each, *limit: meshed.append(each) or build(each, *limit))
    vary = {"pollution.conductance_s": "log:1e-12:1e-4:25"}
    table = fieldsim.sweep("needle-needle", vary, changes=QUICK, out=tmp_path).table
    assert [bool(each.size_points) for each in meshed] in ([False], [False, True])
    row = table.iloc[14]
    single = fieldsim.run("needle-needle", QUICK | {"pollution.conductance_s": row["pollution.conductance_s"]})
    assert row.kv_rms == pytest.approx(single.voltage.kv_rms, rel=1e-4)
    assert row[["Emax", "Eave", "Estd", "Ss"]].to_dict() == pytest.approx(
        {name: single.features[name] for name in ("Emax", "Eave", "Estd", "Ss")}, rel=1e-4
    )
    pd.testing.assert_frame_equal(
        fieldsim.load_sweep(tmp_path).table[["kv_rms", "status"]], table[["kv_rms", "status"]]
    )


def test_a_sweep_opens_again_with_its_labels_as_written(tmp_path):
    (tmp_path / "rows.csv").write_text("specimen,site,air.pressure_kpa\n007,NA,90\n1.50,None,100\n")
    first = fieldsim.sweep("sphere-gap", table=tmp_path / "rows.csv", changes=QUICK, out=tmp_path / "out", jobs=1)
    again = fieldsim.load_sweep(tmp_path / "out").table
    assert again[["specimen", "site"]].to_numpy().tolist() == [["007", "NA"], ["1.50", "None"]]
    assert again.kv_rms.tolist() == pytest.approx(first.table.kv_rms.tolist(), rel=1e-12)
    (tmp_path / "out" / "results.csv").write_text("specimen;status;kv_rms\n007;ok;40,5\n")
    with pytest.raises(fieldsim.InputError, match="Run the sweep again"):
        fieldsim.load_sweep(tmp_path / "out")


def test_random_layouts_get_their_statistics(tmp_path):
    changes = QUICK | {"droplets.count": 4, "electrodes.gap_mm": 15}
    result = fieldsim.sweep("needle-needle", seeds=3, changes=changes, out=tmp_path, jobs=1)
    (summary,), values = pd.read_csv(tmp_path / "summary.csv").itertuples(), result.table.kv_rms
    assert summary.layouts == 3 and summary.std_kv_rms > 0
    assert [summary.mean_kv_rms, summary.p5_kv_rms] == pytest.approx([values.mean(), np.percentile(values, 5)])


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = "Plan 7\r\n\r\nNote;Electrodes.Gap_mm (mm); electrodes.live.shape\r\n=A1;12,5;Sphere\r\nb;20;needle\r\n"
    (tmp_path / "plan.csv").write_bytes(text.encode("utf-8-sig"))
    fieldsim.sweep("sphere-gap", table=tmp_path / "plan.csv", changes=QUICK, out=tmp_path / "out", jobs=1)
    found = pd.read_csv(tmp_path / "out/results.csv").iloc[:, :4].to_numpy().tolist()
    assert found == [[12.5, "sphere", "'=A1", "ok"], [20, "needle", "b", "ok"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("electrodes.gap_mm (cm)\n3", "the unit 'cm' is not that of"),
        ("electrodes.gap_mm,droplet.count\n3,1", "Did you mean droplets.count"),
        ("droplets.count,gap_mm\n3,1", "Did you mean electrodes.gap_mm"),
        ("electrodes.gap_mm,Pressure (kPa)\n10,50", "Did you mean air.pressure_kpa"),
        ("electrodes.gap_mm,pressure_bar\n10,1", "Did you mean air.pressure_kpa"),
        ("electrodes.gap_mm,RH (%)\n10,50", "Did you mean air.relative_humidity_percent"),
        ("electrodes.gap_mm,T (°C)\n10,50", "Did you mean air.temperature_c"),
        ("electrodes.gap_mm,ESDD (mg/cm²)\n10,0.1", "Did you mean pollution.esdd_mg_cm2"),
        ("electrodes.gap_mm,Number of drops\n10,2", "Did you mean droplets.count"),
        ("condensation.duration_s\n10:00", "'10:00' is unclear"),
        ("electrodes.gap_mm,droplets.count\n3,1\n,2", "row 3, column 'electrodes.gap_mm' is empty"),
        ("electrodes.gap_mm\n3\n\n300", "row 4: electrodes.gap_mm = 300"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, no_meshing, text, message):
    (tmp_path / "plan.csv").write_text(text)
    with pytest.raises(fieldsim.InputError, match=message):
        fieldsim.sweep(table=tmp_path / "plan.csv", out=tmp_path / "out")


def test_names_of_files_and_parts_keep_their_letter_case():
    rows = pd.DataFrame({"Geometry.File": ["Post A.STEP"], "geometry.parts.Body (1)": "Epoxy"})
    assert list(points_of(table=rows).points()) == [
        {"geometry.file": "Post A.STEP", "geometry.parts.Body (1)": "epoxy"}
    ]


def test_columns_that_are_not_applied_are_named(no_meshing, caplog):
    rows = pd.DataFrame({GAP: [10, 20], "Weather": "fine", "Count": 3, "t (s)": 5, "Voltage (kV)": 30})
    plan = fieldsim.plan_sweep("sphere-gap", table=rows, ignore=["voltage"])
    assert (plan.points, plan.meshes, plan.keys, plan.labels) == (2, 2, [GAP], list(rows)[1:])
    assert "not applied, only carried along as labels: 'Weather', 'Count'" in caplog.text


@pytest.fixture
def again(command, finished):
    """Repeats a finished sweep in the folder `out`."""
    shutil.copytree(finished, "out")
    return lambda: command(f"sweep sphere-gap --vary {GAP}=8,12 --set mesh.accuracy=coarse --out out --no-report")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return fieldsim.sweep(
        "sphere-gap", {GAP: [8, 12]}, changes=QUICK, out=tmp_path_factory.mktemp("two"), jobs=1
    ).folder


def test_notes_in_the_results_are_kept(again, no_meshing):
    results = Path("out/results.csv")
    ours = results.read_text()
    assert again()[0] == 0
    pd.read_csv(results).assign(note=["checked", None]).to_csv(results, index=False)
    status, _, log = again()
    assert status == 2 and "results.csv has been changed" in log
    assert fieldsim.load_sweep("out").table.note[0] == "checked"
    results.rename("out/noted.csv")
    assert again()[0] == 0 and results.read_text() == ours


@pytest.mark.parametrize("cut", [lambda text: 0, lambda text: -3, lambda text: text.rindex("\n", 0, -1) + 1])
def test_results_that_are_cut_short_are_named_and_mended(again, no_meshing, cut):
    results = Path("out/results.csv")
    ours = results.read_text()
    results.write_text(ours[: cut(ours)])
    with pytest.raises(fieldsim.InputError, match="cut short"):
        fieldsim.load_sweep("out")
    assert again()[0] == 0 and results.read_text() == ours


@pytest.mark.parametrize("size", [50, 5000, -100])
def test_a_database_that_is_cut_short_is_named(again, no_meshing, size):
    database, ours = Path("out/points.sqlite"), Path("out/results.csv").read_text()
    database.write_bytes(database.read_bytes()[:size])
    status, _, log = again()
    assert status == 2 and "points.sqlite is damaged" in log and Path("out/results.csv").read_text() == ours


def test_a_point_whose_workers_die_says_so():
    future = Mock(**{"result.side_effect": KilledWorker("task", Mock(), 3)})
    assert "lack of memory" in cluster._records_of(future, {"key": None})["key"]["status"]


def test_a_failed_point_is_a_row_and_is_tried_again(command, monkeypatch):
    tried, build = [], Arrangement.build

    def failing_once(layout):
        tried.append(layout.gap)
        if tried == [7]:
            raise fieldsim.SolveError("no mesh")
        return build(layout)

    monkeypatch.setattr(Arrangement, "build", failing_once)
    line = f"sweep sphere-gap --vary {GAP}=7,9 --jobs 1 --out out --no-report"
    assert command(line)[0] == 1 and pd.read_csv("out/results.csv").status.tolist() == ["no mesh", "ok"]
    assert command(line)[0] == 0 and tried == [7, 9, 7]


def test_a_folder_belongs_to_one_sweep(tmp_path, monkeypatch):
    def sweep(gap, out=tmp_path / "out"):
        return fieldsim.sweep("sphere-gap", {GAP: [gap]}, changes=QUICK, out=out)

    before = (sweep(9).folder / "results.csv").read_text()
    with pytest.raises(fieldsim.InputError, match="a sweep with other cases"):
        sweep(10)
    with FileLock(tmp_path / "out/.lock"), pytest.raises(fieldsim.InputError, match="Another sweep is running"):
        sweep(9)
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(fieldsim.InputError, match="not this sweep's"):
        sweep(9, tmp_path)
    monkeypatch.setattr("fieldsim.sweeps.running.code_version", lambda: "other")
    with pytest.raises(fieldsim.InputError, match="another version"):
        sweep(9)
    assert (tmp_path / "out/results.csv").read_text() == before


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    return (
        fieldsim.sweep("sphere-gap", GAPS, out=tmp_path_factory.mktemp("one"), jobs=1).folder / "results.csv"
    ).read_text()


def stored(folder):
    try:
        with closing(sqlite3.connect(f"file:{folder}/points.sqlite?mode=ro", uri=True)) as connection:
            return dict(connection.execute("select key, rowid from points"))
    except sqlite3.OperationalError:
        return {}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def started(*arguments, cwd, log=subprocess.DEVNULL):
    process = psutil.Popen([sys.executable, *map(str, arguments)], cwd=cwd, stderr=log)
    try:
        yield process
    finally:
        if process.poll() is None:
            for member in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


@contextmanager
def script(folder, vary=GAPS, **options):
    """With no guard on __main__, as people write them."""
    (folder / "study.py").write_text(f"import fieldsim\nfieldsim.sweep('sphere-gap', {vary}, out='out', **{options})\n")
    with (folder / "log").open("w") as log, started("study.py", cwd=folder, log=log) as process:
        yield process


def test_local_workers_listen_on_loopback_and_outlive_a_dead_one(tmp_path, serial):
    with script(tmp_path, jobs=2) as process:
        wait_for(lambda: stored(tmp_path / "out"))
        family = [member for member in (process, *process.children()) if member.is_running()]
        listening = {m: [c.laddr.ip for c in m.net_connections() if c.status == "LISTEN"] for m in family}
        assert {ip for ips in listening.values() for ip in ips} == {"127.0.0.1"}
        next(member for member in family[1:] if listening[member]).kill()
        assert process.wait(120) == 0
    assert (tmp_path / "out/results.csv").read_text() == serial


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_ctrl_c_in_a_terminal_prints_no_traceback(tmp_path):
    line = [sys.executable, "-m", "fieldsim", "sweep", "standard", "--vary", f"{GAP}=linear:10:60:60", "--jobs", "2"]
    own_group = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*line, "--out", tmp_path], stderr=subprocess.PIPE, text=True, **own_group) as process:
        wait_for(lambda: stored(tmp_path))
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_it_goes_on_after_being_stopped(tmp_path, serial, stop):
    longer = GAPS | {GAP: [*GAPS[GAP], *range(21, 47)]}
    with script(tmp_path, longer, jobs=1) as process:
        wait_for(lambda: len(stored(tmp_path / "out")) >= 2)
        process.send_signal(getattr(signal, stop))
        process.wait(60)
    before = stored(tmp_path / "out")
    table = fieldsim.sweep("sphere-gap", longer, out=tmp_path / "out", jobs=1).table
    assert len(before) < len(table) and before.items() <= stored(tmp_path / "out").items()
    assert table.kv_rms[:8].tolist() == pytest.approx(pd.read_csv(io.StringIO(serial)).kv_rms.tolist(), rel=1e-5)


def test_a_real_scheduler_with_two_workers_in_another_folder(tmp_path, serial):
    elsewhere, local = (
        tmp_path / "cluster",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    elsewhere.mkdir()
    card, shared = elsewhere / "scheduler.json", (*local, "--scheduler-file", "scheduler.json")
    worker = ("-m", "distributed.cli.dask_worker", "--nthreads", 1, "--no-nanny", *shared)
    with started("-m", "distributed.cli.dask_scheduler", "--port", 0, *shared, cwd=elsewhere):
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        with script(tmp_path, scheduler=json.loads(card.read_text())["address"]) as process:
            wait_for(lambda: "has no workers" in (tmp_path / "log").read_text())
            with started(*worker, cwd=elsewhere), started(*worker, cwd=elsewhere):
                assert process.wait(120) == 0
        assert list(elsewhere.iterdir()) == [card]
    assert (tmp_path / "out/results.csv").read_text() == serial


def test_a_range_through_zero_has_an_exact_one():
    points = points_of({"condensation.subcooling_k": "linear:-8:2:6"}).points()
    assert [point["condensation.subcooling_k"] for point in points] == [-8, -6, -4, -2, 0, 2]


def test_a_decimal_comma_among_the_values_is_refused():
    with pytest.raises(fieldsim.InputError, match=r"0,04 looks like a decimal comma.*Write 0\.04"):
        fieldsim.plan_sweep("standard", {"pollution.esdd_mg_cm2": "0.01,0,04"})
    assert fieldsim.plan_sweep("standard", {"pollution.esdd_mg_cm2": "0,0.04,0"}).points == 3


def test_a_row_has_the_notes_and_warnings_of_its_run(tmp_path):
    changes = {"pollution.salt": "nacl", "condensation.subcooling_k": 0, "mesh.accuracy": "coarse"}
    humidities = {"air.relative_humidity_percent": [40, 73, 95]}
    sweep = fieldsim.sweep("cubicle-post", humidities, changes=changes, out=tmp_path, jobs=1)
    for humidity, row in zip(
        *humidities.values(), sweep.table[["warnings", "note"]].fillna("").to_dict("records"), strict=True
    ):
        run = fieldsim.run("cubicle-post", changes | {"air.relative_humidity_percent": humidity})
        assert (row["warnings"], row["note"]) == (" ".join(run.to_dict()["warnings"]), run.voltage.note)
    assert "Slightly worse weather" in sweep.table.warnings[1] and "Dry-band arcs" in sweep.table.warnings[2]
    assert any("At 1 of 3 points, first at point 2" in getattr(block, "text", "") for block in sweep._page().lead)


def test_a_sweep_frees_each_mesh_without_the_garbage_collector(tmp_path):
    def systems():
        return sum(type(each) is System for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = systems()
        fieldsim.sweep("sphere-gap", {GAP: [11, 12, 13]}, out=tmp_path, jobs=1)
        assert systems() <= before
    finally:
        gc.enable()
