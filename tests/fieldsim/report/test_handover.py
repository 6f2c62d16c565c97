"""What makes a case's report fit to hand over: its title block, inputs and assumptions, its maps, and its print."""

import hashlib
import io
import re
from datetime import date
from importlib.metadata import version

import numpy as np
import pytest
from matplotlib.image import imread

import fieldsim
from fieldsim.report.text import summary
from fieldsim.report.text.assumptions import assumptions

READING = re.compile(r"x = (\S+), y = (\S+), z = (\S+) mm: (?:\|E\| = (\S+) kV/cm, potential = (\S+) kV)?")
# The width of an A4 page within its margins, in CSS pixels.
PRINTED_WIDTH = 672


@pytest.fixture(scope="module")
def titled(stack, with_report, hostile, tmp_path_factory):
    path, title = tmp_path_factory.mktemp("titled") / "report.html", f'</style>"; }} \\ {hostile}'
    cuts = [{"through_mm": [0, 4.5, 0], "normal": "y"}]
    with_report(stack, title=title, author=hostile, revision="{% B %}<b>", cuts=cuts).save_report(path)
    return path, title


def test_the_title_block_and_the_inputs(visit, titled, stack, stack_file, hostile):
    page = visit(titled[0], 5)
    assert page.inner_text("h1") == titled[1] and page.locator("b").count() == 0
    entries = dict(zip(*(page.locator(f".title-block {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True))
    assert (date.today() - date.fromisoformat(entries.pop("Date"))).days <= 1
    program = f"fieldsim {version('fieldsim')}"
    assert entries == {"Case": stack.case.name, "Author": hostile, "Revision": "{% B %}<b>", "Program": program}
    foot = page.evaluate("document.styleSheets[0].cssRules[0].cssRules[0].style.content")
    assert re.sub(r"\\(.)", r"\1", foot[1:-1]) == titled[1]
    inputs = page.inner_text("section:has(h2:text-is('Inputs'))")
    assert "stack.msh" in inputs and hashlib.sha256(stack_file.read_bytes()).hexdigest() in inputs
    assert stack_file.parent.name not in titled[0].read_text(encoding="utf-8")


def test_only_the_assumptions_that_apply_are_listed(air_gap, wet_rod):
    gap, rod = (" ".join(assumptions(each.assessment)) for each in (air_gap, wet_rod))
    assert all(words in gap and words in rod for words in ("type test", "90 % interval", "no space charge"))
    assert all(words in rod and words not in gap for words in ("solids", "recalled", "arc on a wet layer"))
    assert "withstand tests" not in rod


def test_leakage_that_dries_a_band_is_no_service_loss(wet_rod):
    watts = 1e-5 * np.pi * 30 / 60 * 12e3**2
    text = summary.service(wet_rod.assessment)["Leakage"]
    assert f"momentary {watts:.0f} W" in text and "not a service loss" in text and "within moments" in text
    gentle = fieldsim.run(wet_rod.case, {"source.voltage_kv": 0.05})
    assert "momentary" not in summary.service(gentle.assessment)["Leakage"]


def reading(page, figure, right, down):
    """Return the position, the field and the potential with the pointer at those shares of a map."""
    box = figure.locator(".area").bounding_box()
    page.mouse.move(box["x"] + right * box["width"], box["y"] + down * box["height"])
    found = READING.match(figure.locator("output").inner_text()).groups()
    return np.array([float((each or "nan").replace("−", "-")) for each in found])


def shown(page, name):
    page.set_viewport_size({"width": 720, "height": 900})
    figure = page.locator(f".map:has(img[alt={name}])")
    figure.evaluate("figure => figure.scrollIntoView()")
    return figure


def test_the_pointer_reads_the_solved_field(visit, half_model, with_report, tmp_path):
    with_report(half_model, cuts=[{"through_mm": [0, 0, 0], "normal": [1, 3, 0]}]).save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html", 8)
    # The 3D view is slow without a graphics card.
    page.evaluate("Plotly.purge(document.querySelector('.scene'))")
    for name in ("cut-1", "side-view", "top-view"):
        figure = shown(page, name)
        read = np.array([reading(page, figure, right, down) for right in (0.3, 0.45, 0.7) for down in (0.15, 0.85)])
        potential, field = half_model.field_at(read[:, :3])
        assert read[:, 3] == pytest.approx(40 * np.linalg.norm(field, axis=1), rel=0.04, nan_ok=True)
        assert read[:, 4] == pytest.approx(40 * np.abs(potential), rel=0.02, abs=0.04, nan_ok=True)


def test_a_map_zooms_pans_and_resets(visit, titled, stack):
    page = visit(titled[0], 5)
    figure = shown(page, "side-view")
    area, before = figure.locator(".area"), [reading(page, figure, *at) for at in ((0.5, 0.5), (0.75, 0.5))]
    # The middle lies in the floating disc.
    assert np.isnan(before[0][3:]).all() and "kV/cm" in figure.locator("output").inner_text()
    plain = imread(io.BytesIO(area.screenshot()))
    figure.get_by_label("Zoom in").click()
    zoomed = reading(page, figure, 0.75, 0.5)
    assert zoomed[0] == pytest.approx(before[1][0] / 2, abs=0.1)
    pixels = imread(io.BytesIO(area.screenshot()))
    rows, columns = np.array(plain.shape[:2]) // 8
    assert pixels[2 * rows, 7 * columns] == pytest.approx(plain[3 * rows, 11 * columns // 2], abs=0.25)
    assert pixels[4 * rows, 5 * columns, :3] == pytest.approx(np.array([0xC9, 0xCE, 0xD4]) / 255, abs=0.01)
    page.mouse.down()
    dragged = reading(page, figure, 0.6, 0.4)
    page.mouse.up()
    assert dragged[:3] == pytest.approx(zoomed[:3], abs=0.05)
    assert dragged[3] == pytest.approx(np.linalg.norm(stack.field_at(dragged[:3]).field_kv_cm), rel=0.03)
    beside = reading(page, figure, 0.3, 0.4)
    page.mouse.wheel(0, -120)
    page.evaluate("new Promise(requestAnimationFrame)")
    assert reading(page, figure, 0.6, 0.4)[0] - beside[0] < 0.8 * (dragged[0] - beside[0])
    figure.get_by_text("Reset").click()
    assert np.array_equal(reading(page, figure, 0.75, 0.5), before[1]) and figure.locator("canvas").is_hidden()


def test_without_scripts_the_pictures_stay(browser, titled):
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(titled[0].as_uri())
    assert page.locator("img:visible").count() == 5 and page.locator("button:visible, .scene:visible").count() == 0
    page.close()


def test_print_has_the_whole_pictures_and_fits_a4(visit, titled):
    page = visit(titled[0], 5)
    shown(page, "cut-1").get_by_label("Zoom in").click()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": PRINTED_WIDTH, "height": 990})
    assert page.locator("canvas:visible, button:visible, .scene:visible").count() == 0 and "3D" not in page.inner_text(
        "article"
    )
    boxes = page.evaluate(
        "[...document.querySelectorAll('table, figure, dl')].map(each => each.getBoundingClientRect())"
    )
    assert max(box["right"] for box in boxes) <= PRINTED_WIDTH and max(box["height"] for box in boxes) < 990
    sizes = re.findall(rb"/MediaBox \[0 0 (\S+) (\S+)\]", page.pdf(prefer_css_page_size=True))
    assert 4 <= len(sizes) <= 9 and np.array(sizes, float) == pytest.approx(np.tile([595, 842], (len(sizes), 1)), abs=1)
    page.emulate_media(media="screen")
