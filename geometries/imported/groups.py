"""A mesh of named groups, and the parts that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull

from geometries.arrays import Floats, Indices, dot, lengths, marked
from geometries.files.inventory import FilePart, Inventory
from geometries.imported.numbering import Numbering
from geometries.meshing.mesh import flat_normals
from geometries.meshing.topology import connected_parts

# A facet is on the outside of everything if no node rises over its plane at more than this slope.
HULL_SLOPE = 0.15
HULL_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    name: str
    dimension: int
    simplices: Indices
    """Cells with all their nodes, or the corners of facets."""
    unlisted: bool = False


class GroupedMesh:
    """`members` has the numbers of each group's cells or facets. The groups of cells come first."""

    def __init__(self, name: str, points: Floats, groups: Sequence[Group], entity_dimensions: Indices) -> None:
        self.groups = [group for group in groups if group.dimension == groups[0].dimension]
        self._bodies, listed = len(self.groups), [group.simplices for group in self.groups]
        self.mesh = mesh = Numbering(name, points, np.vstack(listed), groups[0].dimension, entity_dimensions)
        self.members = [np.unique(rows) for rows in np.split(mesh.of_listed, np.cumsum(list(map(len, listed)))[:-1])]
        for group in groups[self._bodies :]:
            if len(found := mesh.facet_numbers(group.simplices)):
                self.groups.append(group)
                self.members.append(found)
        self._on_axes = mesh.on_axes()
        self._add_unnamed_boundaries()

    def _add_unnamed_boundaries(self) -> None:
        """Each piece of the boundary that is in no group becomes a part, since it may be a conductor's wall."""
        mesh = self.mesh
        loose = (mesh.sides[:, 1] < 0) & ~marked(len(mesh.facets), *self.members[self._bodies :])
        facets = np.flatnonzero(loose & ~self._on_axes)
        piece = connected_parts(len(mesh.points), mesh.facets[facets])[mesh.facets[facets, 0]]
        for number, each in enumerate(np.unique(piece), 1):
            self.groups.append(Group(f"boundary {number}", "", mesh.dimension - 1, np.empty((0, 0), int)))
            self.members.append(facets[piece == each])

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory.of(self.mesh.name, list(map(self._part, self.groups, self.members)))

    def _part(self, group: Group, rows: Indices) -> FilePart:
        mesh, is_body = self.mesh, group.dimension == self.mesh.dimension
        drawn = simplices = (mesh.cells if is_body else mesh.facets)[rows, : group.dimension + 1]
        if group.dimension == 3:
            inside = marked(len(mesh.cells) + 1, rows)[mesh.sides]
            drawn = mesh.facets[inside[:, 0] != inside[:, 1], :3]
        used, numbers = np.unique(drawn, return_inverse=True)
        sides = mesh.points[simplices[:, 1:]] - mesh.points[simplices[:, :1]]
        measure = np.sqrt(np.linalg.det(sides @ sides.transpose(0, 2, 1)).clip(min=0)).sum()
        shape = mesh.points[used], numbers.reshape(drawn.shape).astype(np.int32)
        optional = group.unlisted or (not is_body and self._needs_no_role(group, rows))
        measure /= (1, 1, 2, 6)[group.dimension]
        return FilePart(
            group.label, group.name, group.dimension, float(measure), *shape, optional, unlisted=group.unlisted
        )

    def _needs_no_role(self, group: Group, facets: Indices) -> bool:
        """A named face within one region may be a foil, and one that is not on the hull a conductor's wall."""
        sides = self.mesh.sides[facets]
        if group.name and np.equal(*self._regions[sides].T).any():
            return False
        outside = facets[(sides[:, 1] < 0) & ~self._on_axes[facets]]
        return not len(outside) or self._share_on_hull(outside) >= (0.5 if len(group.simplices) else 1e-9)

    @cached_property
    def _regions(self) -> Indices:
        """Each cell's smallest group, since one may hold the whole model. One more entry answers for the number -1."""
        regions = np.full(len(self.mesh.cells) + 1, -1)
        for number, rows in enumerate(sorted(self.members[: self._bodies], key=len, reverse=True)):
            regions[rows] = number
        return regions

    @cached_property
    def _hull(self) -> Floats:
        mesh = self.mesh
        points = mesh.points[marked(len(mesh.points), mesh.facets[mesh.sides[:, 1] < 0])][:, mesh.plane]
        hull: Floats = points[ConvexHull(points).vertices]
        return hull[:: len(hull) // 5000 + 1]

    def _share_on_hull(self, facets: Indices) -> float:
        mesh = self.mesh
        sample = mesh.points[mesh.facets[facets[:: len(facets) // HULL_SAMPLES + 1], : mesh.dimension]][..., mesh.plane]
        offsets = self._hull - sample.mean(axis=1)[:, None]
        rises = dot(offsets, flat_normals(sample)[:, None]) - HULL_SLOPE * lengths(offsets)
        return float((rises.max(axis=1) < 0).mean())
