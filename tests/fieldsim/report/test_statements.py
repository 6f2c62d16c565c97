"""What a report says and shows is true of the case at hand."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import fieldsim
from fieldsim.case.check_names import CHECKS
from fieldsim.rating.checks import Check, Verdict
from fieldsim.report.figures import sweep_figures
from fieldsim.report.figures.sweep_axes import Key
from fieldsim.report.page import Page, Table, Text
from fieldsim.report.pages.design_page import design_page
from fieldsim.report.pages.document import write_page
from fieldsim.report.text import summary
from fieldsim.report.text.assembly_tables import capacitance_tables
from fieldsim.report.text.assumptions import assumptions
from fieldsim.report.views.framing import Framing
from fieldsim.sizing.answer import Answer
from fieldsim.sizing.question import question_of

ROD = {"insulator": {"height_mm": 60, "diameter_mm": 30, "sheds": {"count": 0}}, "mesh": {"accuracy": "coarse"}}


def changed(result, changes):
    return replace(result.assessment, case=fieldsim.load_case(result.case, changes))


def legend(figure):
    return {each.get_label() for each in figure.axes[0].lines}


@pytest.fixture(scope="module")
def bars(tmp_path_factory):
    """Two phases along y, on a block over an earthed plate."""
    path = tmp_path_factory.mktemp("bars") / "bars.brep"
    script = (
        "import sys, gmsh; gmsh.initialize(); occ = gmsh.model.occ; occ.addBox(-60, -30, 0, 120, 60, 40); "
        "[occ.addCylinder(x, -20, 47, 0, 40, 0, 8) for x in (-30, 30)]; occ.addBox(-80, -50, -5, 160, 100, 5); "
        "occ.synchronize(); gmsh.write(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True, capture_output=True)
    parts = {"solid 1": "epoxy", "solid 2": "live", "solid 3": {"phase_deg": 180}, "solid 4": "ground"}
    ends = [[x, y, 47] for x in (-30, 30) for y in (-20, 20)]
    geometry = {"file": str(path), "unit": "mm", "parts": parts, "cut_ends_mm": ends}
    return fieldsim.run({"geometry": geometry, "mesh": {"accuracy": "coarse"}})


@pytest.mark.parametrize(
    ("service", "creepage", "outcome", "words"),
    [
        ((1.1, 0.6), 0.8, "fails", "The check “Creepage for the pollution class” fails, with a margin of 0.800.$"),
        ((0.9, 0.6), 0.8, "fails", "weather” fails, with a margin of 0.600. One other check has the same outcome.$"),
        ((1.1, 0.6), 2.0, "marginal", "weather” is marginal"),
        ((1.5, 1.2), 2.0, "marginal", "Every check passes, but see the warning"),
        ((1.5, 1.2), 2.0, "passes", "Every check passes. The least margin is 1.20"),
    ],
)
def test_the_verdict_names_a_check_that_has_its_outcome(service, creepage, outcome, words):
    checks = {"service": Check.of(1, service, "kV", None), "creepage": Check.of(1, (creepage,) * 2, "mm", None)}
    verdict = Verdict(service[1], "service", outcome == "passes", outcome, "")
    assert re.search(words, summary.verdict_reason(verdict, checks))


@pytest.mark.parametrize(("kv", "warned"), [(150, True), (12.01, False), (None, False)])
def test_a_voltage_that_the_verdict_does_not_judge_brings_a_warning(wet_rod, kv, warned):
    text = " ".join(summary.warnings(changed(wet_rod, {"source.voltage_kv": kv})))
    assert ("12.0 kV rms in service. It does not judge the applied" in text) == warned


def test_a_wide_matrix_comes_in_blocks_that_hold_every_entry():
    matrix = {f"solid {row}": {f"solid {column}": 100.0 * row + column for column in range(22)} for row in range(22)}
    blocks = capacitance_tables(matrix)
    assert max(len(each.header) for each in blocks) == 7
    assert [value for each in blocks for value in each.values[3][1:]] == list(matrix["solid 3"].values())


def test_print_has_whole_words_and_columns_and_no_advice(visit, tmp_path):
    header = [f"Mechanism{number}" for number in range(24)]
    lead = [Table(header, [["pollution flashover"] * 24]), Text("No cut.", hint="Change the key.")]
    write_page(tmp_path / "report.html", Page("sweep", "Sweep report", "Wide", [], lead))
    page = visit(tmp_path / "report.html", 0)
    assert page.locator("table:visible").count() == 1 and "Change the key." in page.inner_text("article")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 672, "height": 990})
    cells = page.locator("th:visible")
    assert set(cells.all_inner_texts()) == {"Row", *header} and "Change the key." not in page.inner_text("article")
    boxes = cells.evaluate_all("cells => cells.map(each => each.getBoundingClientRect())")
    assert max(box["right"] for box in boxes) <= 672 and max(box["height"] for box in boxes) < 20
    page.emulate_media(media="screen")


def test_given_values_are_not_called_recalled(wet_rod):
    rated = {"rating.highest_kv": 24}
    given = {"rating.ac_withstand_kv": 50, "rating.impulse_withstand_kv": 125, "insulator.strength_kv_mm": 18}
    recalled, own = (" ".join(assumptions(changed(wet_rod, each))) for each in (rated, rated | given))
    assert all(words in recalled and words not in own for words in ("test levels", "strengths of the solids"))
    assert "open space" not in own


def test_a_wet_part_qualifies_its_peaks_and_its_criteria(wet_rod, post):
    wet, dry = wet_rod._repr_html_(), post._repr_html_()
    assert all(words in wet and words not in dry for words in ("edge of a wet area", "here is dry-band discharge"))
    assert "The corona starts" in dry and "Corona inception: a discharge" not in wet


def test_a_streamer_is_not_the_corona_inception_if_a_drop_comes_first():
    result = fieldsim.run(ROD, {"insulator.material": "silicone", "insulator.sheds.count": 1, "rain.rate_mm_min": 1.5})
    assert result.events.corona.mechanism == "drop corona"
    assert "streamer start" in legend(result.figures()["side-view"]) and "The corona starts" not in result._repr_html_()


def test_the_current_past_a_given_dry_band_is_steady():
    pollution = {"conductance_s": 1e-6, "dry_bands": [{"centre_mm": 0, "width_mm": 3}]}
    case = {"slab": {"back_plane": False}, "pollution": pollution, "mesh": {"accuracy": "coarse"}}
    text = summary.service(fieldsim.run(case, {"source.voltage_kv": 10}).assessment)["Leakage"]
    assert "steady current" in text and "moment" not in text


def test_an_assembly_is_drawn_upright_through_its_phases(bars, with_report):
    view = Framing(bars.simulation).side.view
    assert view.axes[:2] == pytest.approx(np.eye(3)[[0, 2]]) and abs(view.zero[1]) < 18
    figures = with_report(bars, cuts=[{"through_mm": [0, 10, 0], "normal": "y"}]).figures()
    assert "top-view" not in figures and figures["cut-1"].axes[0].get_ylabel() == "z (mm)"


def test_a_cut_has_z_up_unless_the_part_turns_about_y(air_gap, stack, with_report):
    for result, x, label in ((air_gap, 0, "z (mm)"), (stack, 1, "y (mm)")):
        figures = with_report(result, cuts=[{"through_mm": [x, 5, 0], "normal": "x"}]).figures()
        assert figures["cut-1"].axes[0].get_ylabel() == label


def test_an_assembly_gives_a_start_no_role_and_explains_its_cut_ends(bars):
    a = bars.assessment
    assert "electrode" not in summary.routes(a)["Route"] and "left out of the highest field" in " ".join(assumptions(a))


def test_a_sweep_has_the_title_block(tmp_path):
    case = ROD | {"report": {"title": "Post 7", "author": "Office", "revision": "B"}}
    page = fieldsim.sweep(case, vary={"air.temperature_c": [20]}, out=tmp_path / "sweep", jobs=1)._page()
    assert (page.title, page.title_block["Author"], page.title_block["Revision"]) == ("Post 7", "Office", "B")


def test_a_design_draws_every_check_and_names_it_in_words(wet_rod):
    trials = {(50.0,): dict.fromkeys(CHECKS, 2.0) | {"service": 0.9}, (60.0,): dict.fromkeys(CHECKS, 2.0)}
    question = question_of(wet_rod.case, "insulator.height_mm=50:60", 1, None)
    page = design_page(Answer(question, trials, {}, (60.0,), wet_rod.assessment, beyond=(50.0,)))
    assert set(CHECKS.values()) < legend(page.figures["search"])
    assert f"the check “{CHECKS['service']}” falls short" in page.lead[0].text


def test_a_sweep_draws_every_check(made_up_sweep):
    rows = made_up_sweep({"electrodes.gap_mm": [10, 20]}, lambda gap: gap).table
    points = rows[["kv_rms"]].set_axis(["value"], axis=1)
    margins = [sweep_figures.Quantity(name, "", points) for name in CHECKS]
    figure = sweep_figures.together(Key.of(rows["electrodes.gap_mm"]), margins, "Margin")
    assert len(figure.legends[0].texts) == len(CHECKS)
