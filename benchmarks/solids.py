"""Parts in 3D that no section can stand for, drawn with Gmsh. All sizes are made up, and are in mm."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gmsh
import numpy as np

from fieldsim.files.shipped import SHIPPED

occ = gmsh.model.occ
Roles = list[tuple[int, str]]
"""Each solid's tag, with its role."""


def _rounded(tag: int, radius: float) -> int:
    occ.synchronize()
    curves = gmsh.model.getBoundary(gmsh.model.getBoundary([(3, tag)]), combined=False, oriented=False)
    return int(occ.fillet([tag], sorted({curve for _, curve in curves}), [radius])[0][1])


def _fused(*tags: int) -> int:
    return int(occ.fuse([(3, tags[0])], [(3, tag) for tag in tags[1:]])[0][0][1])


def _cut(tag: int, *tools: int) -> int:
    return int(occ.cut([(3, tag)], [(3, tool) for tool in tools])[0][0][1])


def _rod(start: tuple[float, ...], end: tuple[float, ...], radius: float) -> int:
    """Return a cylinder with a half ball on each end."""
    length = math.dist(start, end)
    bottom, top = occ.addSphere(0, 0, 0, radius, angle2=0), occ.addSphere(0, 0, length, radius, angle1=0)
    rod = [(3, _fused(occ.addCylinder(0, 0, 0, 0, 0, length, radius), bottom, top))]
    x, y, z = np.subtract(end, start) / length
    if x or y:
        occ.rotate(rod, 0, 0, 0, -y, x, 0, math.acos(z))
    occ.translate(rod, *start)
    return rod[0][1]


def _post(x: float, y: float, height: float, radius: float, ribs: int) -> int:
    rings = (occ.addTorus(x, y, height * (n + 1) / (ribs + 1), radius, radius / 3) for n in range(ribs))
    return _fused(occ.addCylinder(x, y, 0, 0, 0, height, radius), *rings)


def bushing() -> Roles:
    """A bushing through a square wall with bolt holes."""
    holes = [occ.addCylinder(x, y, -10, 0, 0, 20, 6) for x in (-70, 70) for y in (-70, 70)]
    wall = _cut(_rounded(occ.addBox(-110, -110, -6, 220, 220, 12), 4), *holes)
    bore = _fused(occ.addCylinder(0, 0, -10, 0, 0, 20, 30), occ.addTorus(0, 0, 0, 30, 3))
    body = _fused(occ.addCone(0, 0, 0, 0, 0, 110, 36, 20), occ.addCone(0, 0, 0, 0, 0, -80, 36, 24))
    return [(_rod((0, 0, -130), (0, 0, 160), 10), "live"), (_cut(wall, bore), "ground"), (body, "epoxy")]


def busbar() -> Roles:
    """A bar that lies askew on a ribbed post, off the middle of a plate. It has no mirror plane."""
    bar = _rounded(occ.addBox(-25, -70, 120, 50, 190, 10), 3)
    occ.rotate([(3, bar)], 0, 0, 0, 0, 0, 1, math.radians(25))
    live = _fused(bar, _rod((0, 0, 90), (0, 0, 128), 7))
    return [
        (live, "live"),
        (_rounded(occ.addBox(-130, -110, -10, 340, 280, 10), 4), "ground"),
        (_post(0, 0, 120, 21, 2), "epoxy"),
    ]


def square_edges() -> Roles:
    """A block with sharp edges on a square spacer."""
    block, plate = occ.addBox(-20, -15, 30, 55, 30, 12), occ.addBox(-60, -50, -5, 130, 110, 5)
    return [(block, "live"), (plate, "ground"), (occ.addBox(-10, -10, 0, 20, 20, 30), "epoxy")]


def barrier() -> Roles:
    """A ball and a tilted rod, with a sheet between them."""
    ball, rod = occ.addSphere(0, 0, 0, 25), _rod((75, 10, 5), (190, 50, 60), 6)
    return [(rod, "live"), (ball, "ground"), (occ.addBox(45, -60, -50, 4, 130, 110), "epoxy")]


def switch() -> Roles:
    """An open disconnector: two contacts on two posts, on a common base."""
    contacts = (
        _rod((-110, 0, 108), (-30, 0, 108), 12),
        _fused(occ.addSphere(90, 0, 112, 22), _rod((90, 0, 70), (90, 0, 110), 6)),
    )
    base = _rounded(occ.addBox(-150, -60, -12, 300, 120, 12), 5)
    posts = [(_post(x, 0, 104, 18, 1), "porcelain") for x in (-80, 90)]
    return [(contacts[0], "live"), (contacts[1], "ground"), (base, "ground"), *posts]


DRAWINGS: dict[str, Callable[[], Roles]] = {
    each.__name__.replace("_", " "): each for each in (bushing, busbar, square_edges, barrier, switch)
}
PARTS = ("post in a cube", *DRAWINGS)


def case_of(part: str, folder: Path) -> dict[str, Any]:
    """Return the case of a part, whose STEP file is written into the folder."""
    if part not in DRAWINGS:
        parts = {"HV": "live", "Base": "ground", "Body": "epoxy"}
        geometry = {"file": str(SHIPPED / "ribbed-post.step"), "parts": parts}
        return {"geometry": geometry, "surroundings": {"kind": "earthed", "half_width_mm": 150}}
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    try:
        roles = [role for _, role in sorted(DRAWINGS[part]())]
        occ.synchronize()
        gmsh.write(str(path := folder / f"{part}.step"))
    finally:
        gmsh.finalize()
    return {"geometry": {"file": str(path), "parts": {f"solid {n}": role for n, role in enumerate(roles, 1)}}}
