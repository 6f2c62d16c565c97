"""A file's mesh with its named groups, and the inventory of parts that they form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull

from geometries.arrays import Floats, Indices, dot, lengths, marked
from geometries.files.inventory import FilePart, Inventory
from geometries.imported.numbering import Numbering
from geometries.meshing.mesh import flat_measures, flat_normals
from geometries.meshing.topology import connected_parts

# A facet lies on the convex hull if no node rises above its plane at more than this slope.
HULL_SLOPE = 0.15
HULL_SAMPLES = 200


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    name: str
    dimension: int
    simplices: Indices
    """The cells with all their nodes, or the facets with only their corners."""
    unlisted: bool = False


class GroupedMesh:
    """A mesh and its groups, with groups of cells first. `members` has the numbers of each group's cells or facets."""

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
        """Make a group of each piece of the boundary that is in none, since it may be a conductor's wall."""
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
        measure = float(flat_measures(mesh.points[simplices]).sum())
        shape = mesh.points[used], numbers.reshape(drawn.shape).astype(np.int32)
        optional = group.unlisted or (not is_body and self._needs_no_role(group, rows))
        return FilePart(group.label, group.name, group.dimension, measure, *shape, optional, unlisted=group.unlisted)

    def _needs_no_role(self, group: Group, facets: Indices) -> bool:
        """Return whether a face is optional. It is not if it may be a foil (in one region) or a wall (off the hull)."""
        sides = self.mesh.sides[facets]
        if group.name and np.equal(*self._regions[sides].T).any():
            return False
        outside = facets[(sides[:, 1] < 0) & ~self._on_axes[facets]]
        return not len(outside) or self._share_on_hull(outside) >= (0.5 if len(group.simplices) else 1e-9)

    @cached_property
    def _regions(self) -> Indices:
        """The smallest group of each cell, since one may hold the whole model. A last entry serves the index -1."""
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
