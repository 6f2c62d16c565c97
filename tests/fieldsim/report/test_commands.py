import json
from pathlib import Path

import pandas as pd
import pytest

import fieldsim
from fieldsim.case.check_names import CHECKS
from fieldsim.report.figures import decision_figures
from fieldsim.sizing.question import question_of
from fieldsim.validation.findings import Findings, StudyTable


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("[!.]*") if path.is_file())


@pytest.fixture
def solved(monkeypatch, air_gap):
    """Every case gets the same solution at once."""
    monkeypatch.setattr("fieldsim.run", lambda *_, **__: air_gap)


@pytest.fixture
def broken(monkeypatch):
    def fail(*_):
        raise RuntimeError("no ink")

    monkeypatch.setattr("fieldsim.report.pages.document.write_page", fail)


@pytest.fixture
def lab(command):
    pd.DataFrame({"gap": [2.5 * n for n in range(1, 13)], "kv": [2.0 * n + n % 3 for n in range(1, 13)]}).to_csv(
        "lab.csv", index=False
    )
    return "lab.csv --target kv --learner tree"


def test_run_writes_report_and_figures_and_leaves_no_stale_report(command, solved):
    assert command("run --figures")[0] == 0
    assert {"report.html", "figures/profile.png", "figures/side-view.svg"} < set(files("results/standard"))
    assert not Path("results/report.html").exists()
    assert command("run --no-report")[0] == 0
    assert not Path("results/standard/report.html").exists()


def test_a_case_named_like_the_comparing_page_does_not_clash(command, solved):
    assert command("run sphere-gap sphere-gap --set name=report.html")[0] == 0
    page = Path("results/report.html").read_text(encoding="utf-8")
    for folder in ("report.html-2", "report.html-3"):
        assert f'href="./{folder}/report.html"' in page and Path("results", folder, "report.html").is_file()


def test_sweep_writes_report_and_plots_which_a_run_leaves_alone(command, solved):
    assert command("sweep sphere-gap --vary electrodes.gap_mm=7,9 --jobs 1 --out out")[0] == 0
    names = ["criteria", "events", "voltage"]
    assert [name for name in files("out") if name.startswith("sweep-")] == [f"sweep-{name}.png" for name in names]
    report = Path("out/report.html").read_bytes()
    assert b"[electrodes]" in report and sorted(fieldsim.load_sweep("out").figures()) == names
    assert command("run clean hot --out out")[0] == 0
    assert Path("out/report.html").read_bytes() == report and Path("out/cases.html").is_file()


def test_figures_are_built_once_for_the_page_and_for_their_files(command, solved, monkeypatch):
    built, events = [], decision_figures.events
    monkeypatch.setattr(decision_figures, "events", lambda *given: built.append(given) or events(*given))
    assert command("run --figures")[0] == 0 and len(built) == 1


def test_a_rated_sweep_fits_80_columns_and_shows_zero_as_0(command):
    keys = "--vary condensation.subcooling_k=linear:-8:2:6 --vary air.relative_humidity_percent=40,90"
    status, printed, _ = command(f"sweep cubicle-post {keys} --set mesh.accuracy=coarse --jobs 1 --out out --no-report")
    assert status == 0 and max(len(line) for line in printed.splitlines()[1:]) <= 80
    arc, others, verdict = (" ".join(row) for row in map(str.split, printed.splitlines()) if row[:2] == ["0", "90"])
    point = pd.read_csv("out/results.csv").iloc[9]
    assert f"{point.margin:.4g} dry-band arc" in arc and point.flashover_mechanism in others
    assert verdict.endswith(f"{point.verdict_margin:.4g} {point.verdict_outcome} {CHECKS[point.verdict_governing]}")
    assert list(fieldsim.load_sweep("out").figures()) == ["verdict", "voltage", "corona", "flashover"]


def test_a_design_curve_marks_what_governs_and_what_has_no_answer():
    rows = {"air.altitude_m": [0, 1000, 2000], "electrodes.gap_mm": [100, 120, None], "margin": [1, 1, 0.9]}
    rows |= {"governing": ["corona", "ac_withstand", "corona"], "status": ["ok", "ok", "Too short"]}
    table = pd.DataFrame(rows).assign(safe_side="above", note="")
    case = fieldsim.load_case({"name": "gap", "report": {"author": "Office"}})
    curve = fieldsim.DesignCurve(
        case, question_of(case, "electrodes.gap_mm=50:125", 1, None), ["air.altitude_m"], table
    )
    marks = {line.get_label(): list(line.get_xdata()) for line in curve.figures()["design"].axes[0].lines}
    assert (marks["AC withstand test"], marks["no answer in the range"]) == ([1000], [2000])
    assert "Too short" in curve._repr_html_()


def test_a_failing_report_loses_no_result(command, solved, broken, lab):
    status, printed, log = command("run clean hot --json")
    assert status == 1 and len(printed.splitlines()) == 2 and "The results stand" in log and "no ink" in log
    assert files("results/hot") == ["field.vtu", "profile.csv", "result.json"]
    status, printed, _ = command(f"train {lab} --out model.json --json")
    assert status == 1 and json.loads(printed)["rows"] == 12 and Path("model.json").is_file()


def test_train_and_compare_write_their_reports(command, lab):
    assert command(f"train {lab} --out model.json --figures")[0] == 0
    assert command(f"train {lab} --out odd.html")[0] == 0
    assert command(f"compare {lab}")[0] == 0
    assert command(f"compare {lab} --report unwanted.html --no-report")[0] == 0
    assert [name for name in files(".") if not name.endswith(".svg")] == [
        "lab.csv",
        "model-figures/importance.png",
        "model-figures/predictions.png",
        "model.html",
        "model.json",
        "odd.html",
        "odd.report.html",
        "results/compare-lab.html",
    ]


def test_validate_writes_its_report_again_and_again(command, monkeypatch):
    study = fieldsim.Study(
        Findings("solver", "Exact", {"worst_percent": 0.1}, {"a": StudyTable("A", pd.DataFrame({"b": [1]}))})
    )
    monkeypatch.setattr("fieldsim.validate", lambda *_, **__: study)
    assert [command(f"validate solver {more}")[0] for more in ("", "", "--report mine.html")] == [0, 0, 0]
    assert files(".") == ["mine.html", "results/validate-solver.html"]


@pytest.mark.parametrize("line", ["train {} --out mine.json", "compare {} --report mine.html", "compare {} --report ."])
def test_a_file_of_the_users_is_kept_and_refused_before_the_work(command, lab, line):
    Path("mine.html").write_text("<p>My notes</p>")
    status, printed, log = command(line.format(lab))
    assert (status, printed) == (2, "") and "--no-report" in log
    assert Path("mine.html").read_text() == "<p>My notes</p>" and files(".") == ["lab.csv", "mine.html"]


def test_design_prints_checks_by_their_titles(command):
    line = "design cubicle-post --set mesh.accuracy=coarse --check creepage --no-report --find insulator.height_mm="
    status, printed, _ = command(f"{line}200:240")
    assert status == 0 and "the check “Creepage for the pollution class” falls short" in " ".join(printed.split())
    status, printed, log = command(f"{line}190:200 --vary rating.highest_kv=12,24 --jobs 1")
    assert status == 1 and printed.count("Creepage for the pollution class") == 2
    assert "At rating.highest_kv = 24" in log and "the check “Creepage for the pollution class” stops it" in log


def test_the_verdict_and_the_events_each_have_their_own_headline(command):
    printed = command("run cubicle-post --set mesh.accuracy=coarse --no-report")[1]
    verdict, events = printed.split("cubicle-post: arc inception at ")
    assert verdict.startswith("cubicle-post: the part fails\nThe check “Creepage for the pollution class” fails")
    assert "Lightning impulse test" in verdict and "divided by the applied 13.9 kV rms" in events
