"""A field map, and the data with which `map.js` zooms into it and reads values from it in a browser."""

import base64
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from fieldsim.report.figures.canvas import COLOUR_MAP, METAL
from fieldsim.report.text.scale import Scale
from fieldsim.report.views.equipotentials import Equipotentials
from fieldsim.report.views.framing import Cut
from fieldsim.report.views.sections import FieldSection
from geometries.arrays import Floats

# The field is stored in 16 bits, as FIELD_STEPS · ln(E / LEAST_FIELD), with E in kV/cm at 1 kV.
FIELD_STEPS, LEAST_FIELD = 1000, 1e-12
# For three-node triangles, the mid-edge potential's deviation from linear is stored in steps of this size [kV].
BEND_STEP = 2e-4


@dataclass(frozen=True, eq=False)
class FieldMap:
    figure: Figure
    axes: Axes
    cut: Cut
    section: FieldSection
    scale: Scale
    equipotentials: Equipotentials
    colour_range: tuple[float, float]
    metal: Floats
    """The corners of the polygon within which a hole in the section is metal."""

    def map_data(self) -> dict[str, Any]:
        """Return the map's data as JSON can hold it."""
        view, patch, image, lines = self.cut.view, self.section.patch, self.section.image, self.equipotentials
        # Lengths start at the window's corner, so that 32 bits are enough for a small window far from the origin.
        corner = self.cut.window[0]
        origin = view.zero + corner @ view.axes[:2]
        marks = [line for line in sorted(self.axes.lines, key=Line2D.get_zorder) if np.size(line.get_xydata())]
        paths = [np.asarray(line.get_xydata()) - corner for line in marks]
        arrays: dict[str, NDArray[Any]] = {
            "points": (view.flat(patch.points) - corner).astype("<f4"),
            "triangles": patch.simplices.astype("<u2" if len(patch.values) <= 2**16 else "<u4"),
            "field": np.rint(FIELD_STEPS * np.log(self.section.own_kv_cm / LEAST_FIELD)).astype("<u2"),
            "potential": _rounded(patch.values[:, 4:]),
            "marks": np.vstack([np.empty((0, 2)), *paths]).astype("<f4"),
        }
        if patch.simplices.shape[1] == 3:
            corners = patch.potential_kv[patch.simplices]
            bends = self.section.mid_potentials_kv - (corners + np.roll(corners, -1, axis=1)) / 2
            arrays["bends"] = np.rint(np.array([bends.real.ravel(), bends.imag.ravel()]) / BEND_STEP).astype("<i2")
        return {
            "bendStep": BEND_STEP,
            "arrays": {name: _packed(values) for name, values in arrays.items()},
            "nodes": patch.simplices.shape[1],
            "fieldCode": [FIELD_STEPS, LEAST_FIELD],
            "mirror": image and [*(view.axes[:2] @ image.normal).tolist(), float(image.heights(origin))],
            "frame": list(self.axes.get_position().bounds),
            "inches": float(self.figure.get_figwidth()),
            "corner": corner.tolist(),
            "size": (self.cut.window[1] - corner).tolist(),
            "origin": origin.tolist(),
            "axes": view.axes[:2].tolist(),
            "labels": view.labels,
            "kv": self.scale.kv,
            "voltage": self.scale.words,
            "range": self.colour_range,
            "colours": base64.b64encode(colormaps[COLOUR_MAP](np.arange(256), bytes=True).tobytes()).decode(),
            "levels": {"low": lines.low, "high": lines.high, "step": lines.step, "phase": lines.phase_deg},
            "hasPhases": lines.has_phases or bool(lines.phase_deg) or lines.low < 0,
            "metal": {"colour": METAL, "outline": (self.metal - corner).round(4).tolist()},
            "marks": [_line_style(line) | {"count": len(path)} for line, path in zip(marks, paths, strict=True)],
        }


def _line_style(line: Line2D) -> dict[str, Any]:
    marked = line.get_marker() not in ("None", "", None)
    return {
        "colour": to_hex(line.get_color()),
        "width": 0 if line.get_linestyle() == "None" else line.get_linewidth(),
        "dashed": line.is_dashed(),
        "halo": bool(line.get_path_effects()),
        "dot": line.get_markersize() * marked,
        "hollow": line.get_fillstyle() == "none" or line.get_markerfacecolor() == "none",
    }


def _rounded(values: Floats) -> NDArray[np.float32]:
    """Return the values with 15 binary digits, and without the noise about zero, so that they compress well."""
    single = np.where(np.abs(values) < 1e-6, 0, values).astype("<f4")
    return np.asarray((single.view("<u4") + np.uint32(0x80)) & np.uint32(0xFFFFFF00)).view(np.float32)


def _packed(values: NDArray[Any]) -> dict[str, str]:
    """Return an array compressed for JSON. Its bytes are grouped by significance, since that compresses better."""
    planes = np.ascontiguousarray(values).reshape(-1, 1).view(np.uint8).T.tobytes()
    return {"type": values.dtype.name, "data": base64.b64encode(zlib.compress(planes, 1)).decode()}
