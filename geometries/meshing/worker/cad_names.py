"""Finding the names of a CAD file's parts."""

from collections import Counter

import gmsh
import numpy as np

from geometries.arrays import Floats, lengths
from geometries.files.body_names import named_bodies
from geometries.files.step_names import NO_NAME, label_and_path
from geometries.meshing.worker.solids import Entity, faces_of, owners_of

occ = gmsh.model.occ

# A shape's bounding box and centre may differ by this share of its size between two readings of a file.
SAME_SHAPE = 1e-4


def path_of(entity: Entity) -> str:
    """Return Gmsh's name for an entity, or "" if it cannot be decoded."""
    try:
        return str(gmsh.model.getEntityName(*entity))
    except UnicodeDecodeError:
        return ""


class NamedShapes:
    """The names and positions of the shapes that Gmsh holds from `named_copy`, to match with the original file's."""

    def __init__(self) -> None:
        shapes = [shape for shape in gmsh.model.getEntities(3) + gmsh.model.getEntities(2) if not owners_of(shape)]
        self._names = [label_and_path(path_of(shape)) for shape in shapes]
        self._signatures = np.reshape([_box_and_centre(shape) for shape in shapes], (-1, 3, 3))
        self._dimensions = np.array([dimension for dimension, _ in shapes])

    def take(self, shape: Entity) -> tuple[str, str] | None:
        """Return the label and the path of the shape in the same place. Each is given out only once.

        A solid that was made from a closed surface has the name of its faces.
        """
        if owners_of(shape):
            return None
        return self._take(shape) or (self._take((2, faces_of(shape)[0])) if shape[0] == 3 else None)

    def _take(self, shape: Entity) -> tuple[str, str] | None:
        if shape[0] not in self._dimensions:
            return None
        signature = _box_and_centre(shape)
        misses = np.where(self._dimensions == shape[0], lengths(self._signatures - signature).max(axis=1), np.inf)
        if misses.min() > SAME_SHAPE * lengths(signature[1] - signature[0]):
            return None
        self._dimensions[misses.argmin()] = -1
        return self._names[misses.argmin()]


def _box_and_centre(shape: Entity) -> Floats:
    return np.reshape([*occ.getBoundingBox(*shape), *occ.getCenterOfMass(*shape)], (3, 3))


def former_names(content: bytes, scale: float, parts: list[Entity]) -> list[tuple[str, str]]:
    """Return each part's label and path as earlier versions read them. Stored cases still use those."""
    paths, found = {part: path_of(part) for part in parts}, []
    bodies = _body_names(content, scale, paths)
    for part, path in paths.items():
        if part in bodies:
            found.append((bodies[part], f"{path}/{bodies[part]}".lstrip("/")))
        else:
            found.append((names[-1], path) if (names := names_in(path)) else ("", ""))
    return found


def names_in(path: str) -> list[str]:
    """Return the steps of one of Gmsh's paths that are names."""
    return [name.strip() for name in path.split("/") if not NO_NAME.fullmatch(name.strip())]


def _body_names(content: bytes, scale: float, paths: dict[Entity, str]) -> dict[Entity, str]:
    """Return names for the solids without a STEP product of their own, by matching the corners of the named bodies."""
    counts, corners, found = Counter(paths.values()), {}, dict[Entity, str]()
    for solid, path in paths.items():
        if solid[0] == 3 and (counts[path] > 1 or not names_in(path)):
            points = gmsh.model.getBoundary([solid], combined=False, oriented=False, recursive=True)
            corners[solid] = scale * np.reshape([gmsh.model.getValue(*point, []) for point in points], (-1, 3))
    for name, own in named_bodies(content) if corners else ():
        own, slack = own[:: len(own) // 50 + 1, None], 1e-6 * np.abs(own).max()
        solids = [solid for solid, points in corners.items() if (lengths(own - points) <= slack).any(axis=1).all()]
        if len(solids) == 1 and not NO_NAME.fullmatch(name):
            found[solids[0]] = "" if solids[0] in found else name
    return {solid: name for solid, name in found.items() if name}
