"""The pages in a real browser."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import fieldsim
from fieldsim.analysis.features import FEATURES
from fieldsim.files.shipped import SHIPPED
from fieldsim.report.pages.cases_page import CaseSummary, cases_page
from fieldsim.report.pages.document import write_page
from fieldsim.validation.findings import Findings, StudyTable


def coloured_share(view):
    pixels = imread(io.BytesIO(view.screenshot()))[:-90, :, :3]
    return (np.ptp(pixels, axis=2) > 0.2).mean()


def test_a_case_gives_its_answer_first_and_turns_in_3d(visit, half_model, hostile, tmp_path):
    half_model.save_report(tmp_path / "report.html")
    page, voltage = visit(tmp_path / "report.html", 7), half_model.voltage
    assert page.inner_text("h1") == hostile and page.title() == f"{hostile} · fieldsim"
    answer = page.inner_text(".tiles")
    assert all(f"{kv:.1f}" in answer for kv in (voltage.kv_rms, voltage.low_kv_rms, voltage.high_kv_rms))
    assert f"{voltage.low_kv_rms / 40:.3g}" in page.inner_text(".tile.alarming.headline")
    assert page.inner_text("article").count("type test") == 1
    rows = [
        row.split("\t") for row in page.locator("table:has(th:text('Feature'))").locator("tbody tr").all_inner_texts()
    ]
    assert {row[0]: row[2] for row in rows} == {name: unit for name, (unit, _) in FEATURES.items()}
    assert {row[0]: float(row[1].replace("−", "-")) for row in rows} == pytest.approx(half_model.features, rel=1e-3)

    view = page.locator(".scene")
    assert coloured_share(view) > 0.15
    eye = "document.querySelector('.scene').layout.scene.camera.eye.x"
    before, box = page.evaluate(eye), view.bounding_box()
    # The camera follows the mouse frame by frame and is read on release, so each step waits for its frame.
    for _ in range(5):
        page.mouse.move(box["x"] + 400, box["y"] + 300)
        page.mouse.down()
        for x in (420, 480, 550):
            page.mouse.move(box["x"] + x, box["y"] + 300)
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 100)))")
        page.mouse.up()
        if abs(page.evaluate(eye) - before) > 0.1:
            break
    else:
        pytest.fail("dragging does not turn the view")


def test_a_rated_case_leads_with_its_verdict(visit, wet_rod, tmp_path):
    wet_rod.save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html", 6)
    assert "Fails" in page.inner_text(".tile") and "type test" in page.inner_text(".tile")
    assert page.locator("h2").all_inner_texts()[:4] == [
        "Gaps, the weakest first",
        "Assumptions",
        "The field",
        "Dry-band formation",
    ]
    assert "streamer start" not in page.locator(".annotation-text").all_text_contents()


def test_a_free_air_gap_with_its_mesh_check(visit, air_gap, tmp_path):
    air_gap.save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html", 4)
    assert coloured_share(page.locator(".scene")) > 0.005
    assert f"{air_gap.mesh_check.unknowns:,} unknowns" in page.inner_text("section:has(h2:text('Mesh check'))")


def test_cases_side_by_side_link_to_their_reports(visit, half_model, whole_model, air_gap, hostile, tmp_path):
    digests = [
        CaseSummary.of(r.assessment, name)
        for name, r in {"a #1": half_model, "_b": whole_model, "湿度": air_gap}.items()
    ]
    write_page(tmp_path / "report.html", cases_page(digests, [hostile], linked=True))
    page = visit(tmp_path / "report.html", 2)
    links = page.evaluate("[...document.links].map(link => link.href)")
    assert links == [(tmp_path / each.name / "report.html").as_uri() for each in digests]
    assert hostile in page.inner_text("p.alarming")
    differences = page.inner_text("section")
    assert "slab.material\tepoxy\tepoxy\tnone" in differences and "gap_mm" not in differences


def test_python_puts_results_side_by_side(post, air_gap):
    overview = fieldsim.side_by_side(result for result in (post, air_gap))
    page = overview._repr_html_()
    assert list(overview.figures()) == ["voltages", "profiles"] and "case-2" in page and "<a " not in page
    assert f"{post.distances.creepage_mm:.4g}" in page and f"{post.peaks['insulator'].kv_cm:.4g}" in page


def test_an_imported_part_shows_its_distances_peaks_and_names(visit, stack, hostile, tmp_path):
    stack.save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html", len(stack.figures()))
    text = page.inner_text("article")
    assert "arcing 16 mm, creepage 16 mm" in text and "estimated error" in text and "The path's Emax" in text
    assert f"{hostile}\t{stack.peaks[hostile].kv_cm:.4g}" in text
    labels = page.locator(".annotation-text").all_text_contents()
    assert "Disc (floating)" in labels and any(label.startswith("</script><img") for label in labels)


def test_an_inspected_file_shows_its_parts(visit, tmp_path):
    fieldsim.inspect(SHIPPED / "ribbed-post.step").save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html", 2)
    assert set(page.locator(".annotation-text").all_text_contents()) == {"HV", "Base", "Body"}
    assert coloured_share(page.locator(".scene")) > 0.03


@pytest.fixture
def sweep(made_up_sweep):
    axes = {"name": ["<i>$^$", "_b", "湿度"], "electrodes.gap_mm": [10, 20, 30]}
    return made_up_sweep(axes, lambda _, gap: gap / 2, failed=[4])


@pytest.fixture
def study(hostile):
    rows = pd.DataFrame({"feature": [hostile, "Lf"], "share_percent": [70.0, 30.0], "low": 20.0, "high": 80.0})
    return fieldsim.Study(
        Findings("made-up", "Made up", {"mape_percent": 3.0}, {"importance": StudyTable("Rank", rows, hostile)})
    )


@pytest.mark.parametrize(("kind", "figures"), [("sweep", 4), ("training", 3), ("comparison", 4), ("study", 1)])
def test_other_reports_keep_users_text_as_text(visit, kind, figures, request, hostile, tmp_path):
    request.getfixturevalue(kind).save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html", figures)
    assert hostile in page.inner_text("article") and page.locator("script, b, i").count() == 0


def test_a_notebook_display_needs_no_script_and_leaves_its_host_alone(visit, air_gap, tmp_path):
    host = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><h2 id="host">Notebook</h2>'
    (tmp_path / "notebook.html").write_text(host + air_gap._repr_html_(), encoding="utf-8")
    page = visit(tmp_path / "notebook.html", 4)
    assert page.locator("script").count() == 0 and "3D" not in page.inner_text("article")
    assert page.evaluate("getComputedStyle(host).borderBottomStyle") == "none"
