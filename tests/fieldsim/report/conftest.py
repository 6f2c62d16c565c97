import os
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import meshio
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import fieldsim
from fieldsim.simulation.results.criteria import CRITERIA
from fieldsim.sweeps.tables import criterion_column

SMALL = {"electrodes.live.shape": "rod", "electrodes.ground.shape": "rod"}
EVENT_SHARES = {"corona_": 0.5, "": 1.0, "flashover_": 2.0}
FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # WebGL without a graphics card.
    "--enable-unsafe-swiftshader",
]


@pytest.fixture(scope="session")
def hostile():
    """Markup for HTML, for a script, for Jinja and for matplotlib, and a script that matplotlib's font lacks."""
    return "</script><img src=x onerror=alert(1)>$^$ {{7*7}} 湿度"


@pytest.fixture(scope="session")
def half_model(hostile):
    changes = {"name": hostile, "droplets.count": 2, "source.voltage_kv": 40}
    return fieldsim.run("clean", SMALL | changes | {"electrodes.ground.shape": "plate"})


@pytest.fixture(scope="session")
def whole_model():
    changes = {
        "droplets.positions_mm": [[-5, 0.5], [-2, -9]],
        "pollution.conductance_s": 1e-8,
        "pollution.dry_bands": [{"centre_mm": 6, "width_mm": 3}],
        "slab.width_mm": 30,
    }
    return fieldsim.run("clean", SMALL | changes)


@pytest.fixture(scope="session")
def air_gap():
    return fieldsim.run({"slab": {"material": "none"}, "electrodes": {"live": {"shape": "needle"}}}, check_mesh=True)


@pytest.fixture(scope="session")
def lab_table(tmp_path_factory, hostile):
    lab = pd.DataFrame(product([0.05, 0.1, 0.2, 0.3], [65, 75, 85, 95]), columns=["<b>$^$ 湿度", "humidity"])
    lab[hostile] = 5 * lab.iloc[:, 0] ** -0.3 * np.random.default_rng(0).lognormal(0, 0.01, 16)
    path = tmp_path_factory.mktemp("lab") / "made-up.csv"
    lab.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def training(lab_table, hostile):
    return fieldsim.train(lab_table, hostile, learner="gs-svr", folds=2)


@pytest.fixture(scope="session")
def comparison(lab_table, hostile):
    return fieldsim.compare(lab_table, hostile, learners=["tree"], resamples=6)


@pytest.fixture(scope="session")
def made_up_sweep(hostile):
    """A sweep's results from a formula, over the product of lists or over the rows of a frame."""

    def build(axes, formula, failed=()):
        rows = pd.DataFrame(product(*axes.values()), columns=list(axes)) if isinstance(axes, dict) else axes
        kv = pd.Series(formula(*(rows[key] for key in rows)), rows.index, float).mask(rows.index.isin(failed))
        table = rows.assign(label=hostile, status=np.where(kv.isna(), hostile, "ok"), kv_rms=kv, basis="model")
        table = table.assign(**{criterion_column(*each): kv for each in product(CRITERIA, ("rms", "peak"))})
        for (event, share), (end, factor) in product(EVENT_SHARES.items(), {"": 1, "low_": 0.9, "high_": 1.2}.items()):
            rms = share * factor * kv
            table = table.assign(**{f"{event}{end}kv_rms": rms, f"{event}{end}kv_peak": np.sqrt(2) * rms})
        return fieldsim.Sweep(Path("absent"), hostile, list(rows), table)

    return build


@pytest.fixture(scope="session")
def post():
    sizes = {"height_mm": 60, "diameter_mm": 30, "sheds": {"count": 1, "diameter_mm": 50}}
    return fieldsim.run({"insulator": sizes, "mesh": {"accuracy": "coarse"}})


@pytest.fixture(scope="session")
def wet_rod():
    """A plain cylinder under a uniform layer, whose current and heat are known exactly."""
    rod = {"height_mm": 60, "diameter_mm": 30, "sheds": {"count": 0}}
    case = {"insulator": rod, "pollution": {"conductance_s": 1e-5}, "mesh": {"accuracy": "coarse"}}
    return fieldsim.run(case | {"rating": {"service_kv": 12}})


@pytest.fixture(scope="session")
def stack_file(tmp_path_factory, hostile):
    """A flat mesh about y: between plates 20 apart, a column of radius 4 made of two solids and a metal disc."""
    x, y = np.meshgrid(np.arange(17.0), np.arange(21.0), indexing="ij")
    points, number = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]), np.arange(x.size).reshape(x.shape)
    a, b, c, d = (corner.ravel() for corner in (number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]))
    triangles = np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    r, height = points[triangles].mean(axis=1).T[:2]
    regions = np.where(r > 4, 1, 2 + np.digitize(height, [8, 12]))
    lines = np.vstack([np.column_stack([number[:-1, row], number[1:, row]]) for row in (0, -1)])
    groups = {"Air": (1, 2), hostile: (2, 2), "Disc": (3, 2), "glass 2": (4, 2), "GND": (5, 1), "HV electrode": (6, 1)}
    tags = [regions, np.repeat([5, 6], 16)]
    mesh = meshio.Mesh(
        points,
        [("triangle", triangles), ("line", lines)],
        cell_data={"gmsh:physical": tags, "gmsh:geometrical": tags},
        field_data={name: np.array(group) for name, group in groups.items()},
    )
    path = tmp_path_factory.mktemp("stack") / "stack.msh"
    meshio.gmsh.write(path, mesh, fmt_version="2.2")
    return path


@pytest.fixture(scope="session")
def stack(stack_file, hostile):
    parts = {"Air": "air", hostile: "epoxy", "Disc": "floating", "glass 2": "glass"}
    geometry = {"file": str(stack_file), "unit": "mm", "axis": "y"}
    geometry["parts"] = parts | {"GND": "ground", "HV electrode": "live"}
    return fieldsim.run({"geometry": geometry, "surroundings": {"kind": "insulating"}, "mesh": {"accuracy": "coarse"}})


@pytest.fixture(scope="session")
def round_cad(tmp_path_factory):
    """Along y, through x = 7 and z = 3: a cylinder whose ends lie in two balls."""
    path = tmp_path_factory.mktemp("cad") / "round.brep"
    script = (
        "import sys, gmsh; gmsh.initialize(); occ = gmsh.model.occ; occ.addSphere(7, -4, 3, 8); "
        "occ.addCylinder(7, 0, 3, 0, 20, 0, 5); occ.addSphere(7, 24, 3, 8); occ.synchronize(); gmsh.write(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True, capture_output=True)
    parts = {"solid 1": "ground", "solid 2": "epoxy", "solid 3": "live"}
    return fieldsim.run({"geometry": {"file": str(path), "unit": "mm", "parts": parts}, "mesh": {"accuracy": "coarse"}})


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a file, and checks all that holds for every page."""
    page, faults = browser.new_page(viewport={"width": 720, "height": 600}, offline=True), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.is_navigation_request() or r.url.startswith(("data:", "blob:")) or faults.append(r))

    def open_page(path, figures):
        assert path.stat().st_size < 10e6
        page.goto(path.as_uri())
        page.wait_for_function("!document.querySelector('.scene:not(.drawn), .map:not(.live)')")
        inked = page.evaluate("""[...document.images].map(image => {
            const pen = new OffscreenCanvas(200, 100).getContext("2d");
            pen.drawImage(image, 0, 0, 200, 100);
            return pen.getImageData(0, 0, 200, 100).data.filter(value => value < 230).length / 60000;
        })""")
        assert len(inked) == figures and all(0.005 < share < 1 for share in inked)
        return page

    yield open_page
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def with_report():
    """Return a result with other keys in [report], which need no new solution."""

    def changed(result, **keys):
        return fieldsim.Result(replace(result.assessment, case=fieldsim.load_case(result.case, {"report": keys})))

    return changed
