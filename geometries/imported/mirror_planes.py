"""The mirror planes of a half, a quarter or an eighth of a model that the user has meshed."""

from collections.abc import Sequence

import numpy as np

from geometries.arrays import marked
from geometries.errors import GeometryError
from geometries.meshing.mesh import TaggedMesh
from geometries.symmetry import Mirror

# A node lies in a plane if it is within this share of the mesh's extent across that plane.
SLACK = 1e-3
# These node orders restore the orientation of a reflected facet and of a reflected cell.
FACET_IMAGE = [0, 2, 1, 5, 4, 3]
CELL_IMAGE = [0, 2, 1, 3, 6, 5, 4, 7, 9, 8]


def mirror_planes(mesh: TaggedMesh, faces: Sequence[str]) -> list[Mirror]:
    """Return the planes in which the named faces lie. One face may hold several."""
    named = (own for name, own in mesh.faces.items() if name in faces)
    facets, planes = np.vstack([np.empty((0, 6), int), *named]), list[Mirror]()
    while len(facets):
        corners = mesh.points[facets[:, :3]]
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        largest = int(np.linalg.norm(areas, axis=1).argmax())
        origin, normal = corners[largest, 0], areas[largest] / np.linalg.norm(areas[largest])
        normal *= np.sign(((mesh.points - origin) @ normal).sum())
        plane = Mirror(tuple(origin.tolist()), tuple(normal.tolist()))
        heights = plane.heights(mesh.points)
        if heights.min() < -SLACK * np.ptp(heights) or any(abs(normal @ each.normal) > SLACK for each in planes):
            raise GeometryError(
                f"geometry.parts: {' and '.join(map(repr, faces))} must be planes that end the mesh, at right angles "
                f"to each other, which the facet at {(origin.round(3) + 0.0).tolist()} mm is not. "
                'Make any other plane of symmetry "insulating".'
            )
        planes.append(plane)
        facets = facets[~(heights[facets[:, :3]] < SLACK * np.ptp(heights)).all(axis=1)]
    return planes


def as_half(mesh: TaggedMesh, faces: Sequence[str]) -> TaggedMesh:
    """Return a half model, by joining a quarter or an eighth to its images until one mirror plane is left."""
    for plane in mirror_planes(mesh, faces)[1:]:
        mesh = _with_image(mesh, plane, faces)
    return mesh


def _with_image(mesh: TaggedMesh, plane: Mirror, faces: Sequence[str]) -> TaggedMesh:
    heights, count = plane.heights(mesh.points), len(mesh.points)
    near = heights < SLACK * np.ptp(heights)
    inner = {name: near[own[:, :3]].all(axis=1) & (name in faces) for name, own in mesh.faces.items()}
    seam = marked(count, *(facets[inner[name]] for name, facets in mesh.faces.items()))
    image = np.where(seam, np.arange(count), count + np.cumsum(~seam) - 1).astype(mesh.cells.dtype)
    kept = {name: facets[~inner[name]] for name, facets in mesh.faces.items() if not inner[name].all()}
    return TaggedMesh(
        np.vstack([mesh.points, plane.reflected(mesh.points[~seam])]),
        np.vstack([mesh.cells, image[mesh.cells[:, CELL_IMAGE]]]),
        {name: np.concatenate([rows, rows + len(mesh.cells)]) for name, rows in mesh.regions.items()},
        {name: np.vstack([facets, image[facets[:, FACET_IMAGE]]]) for name, facets in kept.items()},
        np.union1d(mesh.smooth, image[mesh.smooth]),
    )
