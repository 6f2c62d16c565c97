"""The manual's commands and snippets, run as a reader would."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

import fieldsim
from fieldsim.case.reference import reference_page
from fieldsim.case.series import LEVELS
from fieldsim.cli.app import app
from fieldsim.rating.requirements import POLLUTION_CLASSES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def assert_quoted(quotation, printed):
    """Each quoted line was printed, with numbers that differ by no more than another mesh makes them."""
    number = r"\d+(?:\.\d+)?"
    found = {}
    for line in printed.splitlines():
        found.setdefault(tuple(re.sub(number, "#", line).split()), list(map(float, re.findall(number, line))))
    for line in filter(None, quotation.splitlines()):
        quoted = list(map(float, re.findall(number, line)))
        assert found[tuple(re.sub(number, "#", line).split())] == pytest.approx(quoted, rel=0.03)


def test_the_tutorial_and_the_readme_which_quotes_it(command):
    page, printed = ROOT / "docs/tutorial.md", ""
    Path("post.toml").write_text(*blocks(page, "toml"))
    assert fieldsim.load_case("post.toml") == fieldsim.load_case("cubicle-post", {"name": "post"})
    for line, quotation in zip(blocks(page, "sh"), blocks(page, "text"), strict=True):
        status, output, log = command("", *shlex.split(line)[1:], "--set", "mesh.accuracy=coarse")
        assert status == 0, log
        assert_quoted(quotation, output)
        printed += output
    assert all(Path(folder, "report.html").exists() for folder in ("results/post", "height", "heating"))
    assert_quoted(blocks(ROOT / "README.md", "text")[0].replace("cubicle-post", "post"), printed)


def test_the_bushing_tutorial(command):
    page = ROOT / "docs/bushing-tutorial.md"
    Path("bushing.toml").write_text(*blocks(page, "toml"))
    assert (
        fieldsim.load_case("bushing.toml", {"name": "wall-bushing"}).resolved()
        == fieldsim.load_case("wall-bushing").resolved()
    )
    for line, quotation in zip(blocks(page, "sh"), blocks(page, "text"), strict=True):
        status, output, log = command("", *shlex.split(line)[1:], "--no-report")
        assert status == 0, log
        assert_quoted(quotation, output)
    assert set(json.loads(Path("smallest/design.json").read_text())["binding"]) == {"resin", "impulse_withstand"}


def test_the_weather_tutorial(command):
    page = ROOT / "docs/weather.md"
    init, weather = (shlex.split(line)[1:] for line in blocks(page, "sh")[0].splitlines())
    assert command("", *init)[0] == 0
    status, output, log = command("", *weather)
    assert status == 0, log
    headline, _, *rows = filter(None, blocks(page, "text")[0].replace(",", "").splitlines())
    assert_quoted(headline, output.replace(",", ""))
    printed = {line.split()[0]: line for line in output.replace(",", "").splitlines() if line.strip()}
    for row in rows:
        quoted, found = ([float(each) for each in line.split()[1:]] for line in (row, printed[row.split()[0]]))
        assert found == pytest.approx(quoted, rel=0.05, abs=0.02)


def test_the_design_page_has_the_series_and_the_classes():
    text = (ROOT / "docs/design.md").read_text(encoding="utf-8")
    for row in (LEVELS, *zip(*LEVELS.values(), strict=True), *zip(*POLLUTION_CLASSES.values(), strict=True)):
        assert " | ".join(f"{value:g}" for value in row).replace("inf", "more") in text


def test_the_cad_tutorial(command):
    page = ROOT / "docs/cad-tutorial.md"
    init, inspect, run, *cubicle = (shlex.split(line)[1:] for line in "".join(blocks(page, "sh")).splitlines())
    assert command("", *init)[0] == 0
    status, listed, _ = command("", *inspect)
    assert status == 0 and blocks(page, "text")[0].split() == [word for word in listed.split() if "─" not in word]
    assert command("", *run)[0] == 2
    Path(run[1]).write_text(blocks(page, "toml")[0])
    assert command("", *run)[0] == 0
    result = json.loads(Path("results/post/result.json").read_text())
    quoted = re.findall(r"(?:arcing|creepage|^ air|^ Body) +([\d.]+) ", blocks(page, "text")[1], re.MULTILINE)
    found = [result["distances"][name] for name in ("arcing_mm", "creepage_mm")]
    found += [result["applied"]["peaks_kv_cm"][name] for name in ("air", "Body")]
    assert list(map(float, quoted)) == pytest.approx(found, rel=0.05)

    assert command("", *cubicle[0])[0] == 0
    Path(cubicle[1][1]).write_text(blocks(page, "toml")[1])
    assert command("", *cubicle[1])[0] == 0
    result = json.loads(Path("results/cubicle/result.json").read_text())
    gaps = {tuple(gap["conductors"]): gap for gap in result["gaps"]}
    assert len(gaps) == 6 and result["verdict"]["outcome"] == "passes"
    for a, b, arcing, _, kv, _, margin in map(str.split, blocks(page, "text")[2].splitlines()[1:]):
        found = gaps[a, b]["arcing_mm"], gaps[a, b]["flashover"]["kv_rms"], gaps[a, b]["margin"]
        assert tuple(map(float, (arcing, kv, margin))) == pytest.approx(found, rel=0.03)
    report = Path("results/cubicle/report.html").read_text(encoding="utf-8")
    assert "Cubicle 24 kV, busbar supports" in report and "Gaps, the weakest first" in report


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_snippets(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks(page, "python")), {})
    assert list(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_cases_load_commands_parse_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fieldsim.init("shipped")
    text = page.read_text(encoding="utf-8")
    for block in blocks(page, "toml"):
        fieldsim.load_case(tomllib.loads(block))
    for line in re.findall(r"^    fieldsim (\w.*)$", text, re.MULTILINE):
        name, *arguments = shlex.split(line)
        get_command(app).commands[name].make_context(name, arguments)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_key_reference_is_current():
    assert (ROOT / "docs/case-keys.md").read_text(encoding="utf-8") == reference_page()
