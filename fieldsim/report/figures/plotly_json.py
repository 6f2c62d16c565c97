"""Building 3D views directly as plotly's JSON, because its Python classes are slow to load."""

import base64
import html
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldsim.report.figures.canvas import INK, one_line
from geometries.arrays import Floats, Indices

Json = dict[str, Any]


def packed(values: NDArray[Any], kind: str = "f4") -> Json:
    return {"dtype": kind, "bdata": base64.b64encode(values.astype(f"<{kind}").tobytes()).decode()}


def plain(text: str) -> str:
    """Return a user's text, escaped so that plotly reads no tag and no template in it."""
    return html.escape(one_line(text), quote=False).replace("%", "&#37;")


def surface(name: str, points: Floats, triangles: Indices, shiny: bool) -> Json:
    index = "u2" if len(points) < 2**16 else "u4"
    return {
        "type": "mesh3d",
        "name": plain(name),
        **dict(zip("xyz", map(packed, points.T), strict=True)),
        **{key: packed(corner, index) for key, corner in zip("ijk", triangles.T, strict=True)},
        "flatshading": not shiny,
        "lighting": {
            "ambient": 0.72,
            "diffuse": 0.42,
            "specular": 0.35 if shiny else 0.0,
            "roughness": 0.35,
            "fresnel": 0.05,
            # The defaults leave small triangles unlit.
            "facenormalsepsilon": 0,
            "vertexnormalsepsilon": 0,
        },
        "lightposition": {"x": 2e3, "y": 5e3, "z": 1e4},
        "hovertemplate": f"{plain(name)}<br>%{{x:.4g}}, %{{y:.4g}}, %{{z:.4g}}<extra></extra>",
    }


def line(name: str, points: Floats, colour: str, width: float) -> Json:
    return {
        "type": "scatter3d",
        "mode": "lines",
        "name": plain(name),
        **dict(zip("xyz", map(packed, points.T), strict=True)),
        "line": {"color": colour, "width": width},
        "hovertemplate": f"{plain(name)}<extra></extra>",
    }


def label(text: str, point: Floats, right: float, down: float, colour: str = INK) -> Json:
    return {
        "text": plain(text),
        **dict(zip("xyz", point.tolist(), strict=True)),
        "ax": right,
        "ay": down,
        "arrowhead": 0,
        "arrowwidth": 1,
        "arrowcolor": colour,
        "font": {"color": colour},
        "bgcolor": "rgba(255,255,255,0.9)",
    }


def layout(box: Floats, titles: Sequence[str], eye: Floats, labels: list[Json]) -> Json:
    """Return a true-to-scale layout with the third axis up. For a tall box the camera moves back from `eye`."""
    extents = np.maximum(box[1] - box[0], 1e-3 * (box[1] - box[0]).max())
    low, high = box.mean(axis=0) - 0.52 * extents, box.mean(axis=0) + 0.52 * extents
    sizes = 2 * extents / np.linalg.norm(extents)
    axes = {
        f"{name}axis": {
            "title": {"text": title},
            "range": [start, end],
            "nticks": 2 + int(5 * size),
            "showspikes": False,
            "zeroline": False,
            "gridcolor": "#dfe4e9",
        }
        for name, title, start, end, size in zip("xyz", titles, low, high, sizes, strict=True)
    }
    camera = {
        "eye": dict(zip("xyz", (eye * (1 + 0.5 * max(sizes[2] - 0.3, 0))).tolist(), strict=True)),
        "center": {"x": 0, "y": 0, "z": -0.25 * eye[2] / max(1.0, sizes[2])},
    }
    return {
        "scene": {
            **axes,
            "aspectmode": "manual",
            "aspectratio": dict(zip("xyz", sizes.tolist(), strict=True)),
            "camera": camera,
            "dragmode": "turntable",
            "annotations": labels,
        },
        "showlegend": False,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    }
