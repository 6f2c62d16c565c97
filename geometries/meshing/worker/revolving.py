"""Revolving the section of an axisymmetric model into solids."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gmsh
import numpy as np

from geometries.meshing.scene import Part, RevolutionQuery
from geometries.meshing.worker.solids import Entity, rotate_onto
from geometries.outline import Outline

occ = gmsh.model.occ


def _uncovered(air: Entity, sections: list[tuple[Part, Entity]]) -> Iterator[tuple[Part, Entity]]:
    """Yield the visible part of each drawn section, since a file does not record which overlapping solid wins."""
    for number, (part, section) in enumerate(sections):
        pieces = [section]
        if isinstance(part.solids[0], Outline):
            later = [each for _, each in sections[number + 1 :] if each[0] == section[0] == 2]
            pieces = occ.intersect(occ.copy(pieces), occ.copy([air]))[0]
            pieces = occ.cut(pieces, occ.copy(later))[0] if later else pieces
        yield from ((part, piece) for piece in pieces)


def revolved(query: RevolutionQuery, sections: list[tuple[Part, Entity]]) -> tuple[bytes, list[str]]:
    """Return a BREP file, and the name of each of its solids and then of each of its free faces.

    The first section is that of the air.
    """
    placement, bodies = query.placement, []
    for part, section in sorted(_uncovered(sections[0][1], sections[1:]), key=lambda each: -each[1][0]):
        swept = occ.revolve(occ.copy([section]), 0, 0, 0, 1, 0, 0, 2 * math.pi)
        bodies.append((part.name, next(each for each in swept if each[0] == section[0] + 1)))
    shapes = [body for _, body in bodies]
    rotate_onto(shapes, np.array(placement.axis), np.cross(placement.axis, placement.radial))
    occ.translate(shapes, *placement.origin)
    for dimension in (3, 2, 1, 0):
        occ.remove([each for each in occ.getEntities(dimension) if each not in shapes])
    occ.synchronize()
    with tempfile.TemporaryDirectory() as folder:
        gmsh.write(str(path := Path(folder) / "part.brep"))
        return path.read_bytes(), [name for name, _ in sorted(bodies, key=lambda each: (-each[1][0], each[1][1]))]
