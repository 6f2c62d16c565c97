"""The names of a STEP file's bodies as earlier versions read them, which stored cases still use."""

import re
from collections.abc import Iterator

import numpy as np

from geometries.arrays import Floats

TEXT = rb"'((?:[^']|'')*)'"
BODY = re.compile(rb"#\d+\s*=\s*(?:MANIFOLD_SOLID_BREP|BREP_WITH_VOIDS)\s*\(\s*" + TEXT + rb"\s*,\s*#(\d+)")
# These records lead from a body to the coordinates of its vertices.
LINK = re.compile(
    rb"#(\d+)\s*=\s*(CLOSED_SHELL|ADVANCED_FACE|FACE_BOUND|FACE_OUTER_BOUND|EDGE_LOOP|VERTEX_LOOP|ORIENTED_EDGE"
    rb"|EDGE_CURVE|VERTEX_POINT|CARTESIAN_POINT)\s*\(\s*" + TEXT + rb"([^;]*);"
)


def named_bodies(step: bytes) -> Iterator[tuple[str, Floats]]:
    """Yield each body's name, and the vertices by which the body can be recognised, in the file's unit."""
    bodies = [(name, shell) for name, shell in BODY.findall(step) if name.strip()]
    records = {number: (kind, rest) for number, kind, _, rest in LINK.findall(step)} if bodies else {}
    for name, shell in bodies:
        reached, seen, corners = {shell}, set[bytes](), []
        while reached := (reached & records.keys()) - seen:
            seen |= reached
            found = [records[number] for number in reached]
            corners += [re.findall(rb"[-+\d.eE]+", rest) for kind, rest in found if kind == b"CARTESIAN_POINT"]
            reached = {number for _, rest in found for number in re.findall(rb"#(\d+)", rest)}
        if corners and all(len(corner) == 3 for corner in corners):
            yield _unescaped(name), np.array(corners, float)


def _unescaped(name: bytes) -> str:
    text = re.sub(r"[\r\n]", "", name.decode(errors="replace")).replace("''", "'")
    text = re.sub(r"\\X2\\((?:[0-9A-F]{4})+)\\X0\\", lambda m: bytes.fromhex(m[1]).decode("utf-16-be", "replace"), text)
    return re.sub(r"\\X\\([0-9A-F]{2})", lambda m: chr(int(m[1], 16)), text).strip()
