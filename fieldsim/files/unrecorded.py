"""Recognising fieldsim's output by its content, where an earlier version left no record or the file was moved.

This test can miss an edit that keeps the file's exact layout.
"""

import csv
import hashlib
import io
import json
import math
import struct
from collections.abc import Callable
from typing import Any

from fieldsim.files.atomic import json_text

# This mark ends each mesh.msh. Gmsh ignores it, and drops it from a mesh that the user saves.
MSH_MARK = b"$Comments\nWritten by fieldsim, in mm.\n$EndComments\n"
PROFILE_HEADER = b"distance_cm,x_mm,E_kv_cm,Ex_real_kv_cm,Ex_imag_kv_cm,Ey_real_kv_cm,Ey_imag_kv_cm,Ez_real_kv_cm,"
VTU_HEADER = (
    b'<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="0.1" byte_order="LittleEndian" compressor'
)
FIGURE_INCHES = 7.2
# A model stores its own checksum under this key of its context, the only place where format 1 allows new keys.
MODEL_CHECKSUM = "sha256"


def report_mark(kind: str) -> str:
    """Return the tag at the top of every report of that kind, such as "sweep report"."""
    return f'<meta name="generator" content="fieldsim {kind}">'


def model_checksum(document: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document).encode()).hexdigest()


def is_recognised(content: bytes, kind: str) -> bool:
    if kind.endswith("report"):
        return report_mark(kind).encode() in content[:400] and content.rstrip().endswith(b"</html>")
    try:
        return kind in _RECOGNISERS and _RECOGNISERS[kind](content)
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error, struct.error):
        return False


def _as_written(content: bytes) -> dict[str, Any]:
    """Return a JSON document, or an empty one if its layout differs from the one that fieldsim writes."""
    text = content.decode().replace("\r\n", "\n")
    document: dict[str, Any] = json.loads(text) if text.startswith('{\n "format":') else {}
    return document if text == json_text(document) else {}


def _is_result(content: bytes) -> bool:
    """Return whether this is a result.json. The last key is checked, since users mostly add keys at the end."""
    document = _as_written(content)
    last = ("timings_s", "capacitances_pf", "droplets_mm", "checks", "verdict", "applied", "mesh_check")
    return "fieldsim" in document["versions"] and "features" in document and [*document][-1] in last


def _is_model(content: bytes) -> bool:
    document = _as_written(content)
    stored = document["context"].pop(MODEL_CHECKSUM, None)
    return [*document][-1] == "rows" and "targets" in document and stored in (None, model_checksum(document))


def _is_profile(content: bytes) -> bool:
    """Return whether this is a field profile in which each row's strength still matches its components."""
    header, *rows = csv.reader(io.StringIO(content.decode()))
    is_whole = header[-1] in ("region", "z_mm") and all(len(row) == len(header) for row in rows)
    return (
        content.startswith(PROFILE_HEADER)
        and is_whole
        and all(math.isclose(float(row[2]), math.hypot(*map(float, row[3:9])), rel_tol=1e-12) for row in rows)
    )


def _is_figure(content: bytes) -> bool:
    """Return whether this is a Matplotlib figure of the width that all of fieldsim's figures have."""
    if not content.startswith(b"\x89PNG"):
        return f'width="{72 * FIGURE_INCHES:g}pt"'.encode() in content[:400] and b"Matplotlib v" in content[:2000]
    pixels, per_metre = (struct.unpack_from(">I", content, content.index(tag) + 4)[0] for tag in (b"IHDR", b"pHYs"))
    return b"Matplotlib version" in content[:400] and abs(pixels / (0.0254 * per_metre) - FIGURE_INCHES) < 0.02


_RECOGNISERS: dict[str, Callable[[bytes], bool]] = {
    "result": _is_result,
    "profile": _is_profile,
    "field file": lambda content: content.startswith(VTU_HEADER) and b'Name="E_kv_cm"' in content,
    "mesh": lambda content: content.endswith(MSH_MARK),
    "figure": _is_figure,
    "model": _is_model,
}
