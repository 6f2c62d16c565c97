"""Rendering a page as HTML: a self-contained file, or a fragment for a notebook."""

import base64
from functools import cache
from importlib import resources
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from fieldsim.files import outputs
from fieldsim.files.unrecorded import report_mark
from fieldsim.report.figures.canvas import house_style, one_line
from fieldsim.report.page import Chart, Page, View3D
from fieldsim.report.pages.page_svg import page_svg
from fieldsim.versions import versions


def _image(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(page_svg(figure)).decode()


def _css_text(text: str) -> str:
    """Return the text as one short line, escaped for a string in a style sheet."""
    return "".join(each if each.isalnum() else f"\\{ord(each):x} " for each in one_line(text, 70))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("fieldsim.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"image": _image, "css_text": _css_text, "kind": lambda block: type(block).__name__}
    environment.globals |= {"version": versions()["fieldsim"]}
    return environment


@house_style()
def write_page(path: Path, page: Page) -> None:
    kind, spatial = f"{page.kind} report", any(isinstance(block, View3D) for block in page.blocks)
    maps = any(isinstance(block, Chart) and block.map_data for block in page.blocks)
    template = _templates().get_template("file.html")
    html = template.render(page=page, spatial=spatial, maps=maps, mark=report_mark(kind)).encode()
    if spatial:
        # Its 5 MB go in as bytes, which saves decoding, copying and encoding them.
        plotly = resources.files("plotly") / "package_data" / "plotly.min.js"
        html = html.replace(b"<!-- plotly.min.js -->", plotly.read_bytes())
    outputs.write(kind, {path: html})


@house_style()
def fragment(page: Page) -> str:
    """Return a page's HTML for a notebook. It has no zoom and no 3D view, whose scripts would add 5 MB to a cell."""
    return _templates().get_template("page.html").render(page=page, spatial=False, maps=False)
