"""Minimising over several keys."""

import json
import math
import random
import re
import shutil
from pathlib import Path

import pytest

import fieldsim
from fieldsim.files.shipped import SHIPPED
from fieldsim.sizing.optimum import Optimiser, most_runs
from fieldsim.sizing.search import SearchRange, least

COAX = """
[parameters]
inner = 6
outer = 40
area = "pi * outer^2"
[geometry]
depth_mm = 1000
[geometry.parts]
Sheath = { role = "ground", circle_mm = [0, 0, "outer + 2"] }
Resin = { material = "epoxy", circle_mm = [0, 0, "outer"] }
Core = { role = "live", circle_mm = [0, 0, "inner"] }
[rating]
service_kv = 20
limits.resin = { region = "Resin", kv_mm = 2 }
"""
FIND = "--find parameters.inner=2:30 --find parameters.outer=10:100"


def against_a_wall(radius, screen, length):
    """The optimum lies where the parts just fit, at a screen of 6 e^1.5."""
    if screen > radius - 4 or screen < 8:
        return {}
    return {"resin": 6 * math.log(screen / 6) / 9, "impulse": (length + radius / 2) / 260}


def sheds(count, overhang, height):
    return {} if height / count < 25 else {"creepage": (height + 2 * count * overhang) / 900, "impulse": height / 210}


@pytest.mark.parametrize("noise", [0, 0.003])
@pytest.mark.parametrize(
    ("margins", "objective", "ranges", "optimum"),
    [
        (
            against_a_wall,
            lambda p: p[0] ** 2 * p[2],
            [SearchRange(20, 80), SearchRange(8, 60), SearchRange(100, 500)],
            30.89**2 * 244.55,
        ),
        (
            sheds,
            lambda p: p[2] * (25 + p[1]) ** 2,
            [SearchRange(2, 20, True), SearchRange(10, 80), SearchRange(150, 600)],
            500 * 35**2,
        ),
        (
            lambda a, b: {"island": 1.08 - ((a - 3) ** 2 + (b - 7) ** 2) / 30},
            sum,
            [SearchRange(0, 10), SearchRange(-5, 10)],
            10 - math.sqrt(4.8),
        ),
    ],
    ids=["beside points with no part", "with a whole number", "on a small island"],
)
def test_known_optima(margins, objective, ranges, optimum, noise):
    made, rng = {}, random.Random(0)

    def margins_at(point):
        made[point] = {name: max(each, 0.01) * rng.gauss(1, noise) for name, each in margins(*point).items()}
        return made[point]

    best = Optimiser(margins_at, objective, ranges, 1.0).best()
    assert least(made[best]) >= 1 and objective(best) == pytest.approx(optimum, rel=0.015)
    assert sum(map(bool, made.values())) <= most_runs(len(ranges))
    assert all(type(value) is int for value, span in zip(best, ranges, strict=True) if span.whole)


def test_the_thinnest_coaxial_cable_has_radii_in_the_ratio_e(command):
    Path("coax.toml").write_text(COAX)
    status, output, log = command(f"design coax.toml {FIND} --minimise parameters.area --out best --json")
    found = json.loads(output)
    inner, outer = found["values"].values()
    assert status == 0 and found == json.loads(Path("best/design.json").read_text()), log
    assert outer == pytest.approx(10 * math.e, rel=0.01) and outer / inner == pytest.approx(math.e, rel=0.1)
    assert found["value"] == pytest.approx(math.pi * outer**2) and found["binding"] == ["resin"]
    assert any(trial["refusal"] for trial in found["trials"])
    again = fieldsim.run("coax.toml", found["values"]).verdict
    assert again.passed and again.margin == found["result"]["verdict"]["margin"]
    page = Path("best/report.html").read_text(encoding="utf-8")
    assert "limited by the check “Field limit: resin”" in page and "Each row is a full run" in page


def test_nothing_passes_and_a_curve(command):
    Path("coax.toml").write_text(COAX)
    narrow = "design coax.toml --find parameters.inner=8:12 --minimise parameters.outer --set mesh.accuracy=coarse"
    status, output, log = command(f"{narrow} --find parameters.outer=15:20 --json")
    assert status == 1 and json.loads(output)["values"] is None and "“Field limit: resin” stops it" in log
    status, output, _ = command(
        f"{narrow} --find parameters.outer=20:40 --vary rating.service_kv=18,22 --json --jobs 1"
    )
    assert [point["parameters.outer"] for point in json.loads(output)["points"]] == pytest.approx(
        [24.5, 29.9], rel=0.02
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (FIND, "Say with --minimise"),
        (f"{FIND} --minimise air.temperature_c", "which the search does not change"),
        (f"{FIND} --find parameters.inner=1:2 --minimise parameters.inner", "given twice"),
        ("--find outer=10:20", "Did you mean parameters.outer?"),
        ("--find parameters.outr=10:20", "parameters.outr is no parameter"),
        ("--find parameters.inner=50:60 --find parameters.outer=10:20 --minimise parameters.outer", "wholly covered"),
    ],
)
def test_bad_questions(command, options, message, no_meshing):
    Path("coax.toml").write_text(COAX)
    status, _, log = command(f"design coax.toml {options}")
    assert status == 2 and re.search(re.escape(message), log)


def test_the_geometry_file_is_read_once_for_a_search(tmp_path):
    file = Path(shutil.copy(SHIPPED / "ribbed-post.step", tmp_path))
    geometry = {"file": str(file), "parts": {"HV": "live", "Base": "ground", "Body": "epoxy"}}
    case = {"geometry": geometry, "rating": {"service_kv": 10}, "mesh": {"accuracy": "coarse"}}
    found = fieldsim.design(case, "rating.service_kv=1:200", progress=lambda *_: file.unlink(missing_ok=True))
    assert found.value and found.to_dict()["values"] == {"rating.service_kv": found.value}
    with pytest.raises(fieldsim.InputError, match="no such file"):
        fieldsim.run(found.result.case)
