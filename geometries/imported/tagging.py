"""Turning a file's mesh into a tagged mesh, given the roles of its groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from geometries.arrays import Floats, Indices, Mask, dot, lengths
from geometries.errors import GeometryError
from geometries.files.inventory import CONDUCTOR_ROLES, FLATNESS, touching
from geometries.imported.groups import GroupedMesh
from geometries.meshing.curving import bend_inner_edges, oriented, untangled
from geometries.meshing.mesh import TaggedMesh, flat_normals
from geometries.meshing.rounding import rounded
from geometries.symmetry import Axial, Flat


class Tagging:
    """The assignment of a mesh's cells and facets to the case's parts. `keys` has each group's name in `roles`."""

    def __init__(self, source: GroupedMesh, keys: Sequence[str | None], roles: Mapping[str, str]) -> None:
        self._source, self._mesh, self._keys, self._roles = source, source.mesh, keys, roles
        self._cell, self._face = self._owners(bodies=True), self._owners(bodies=False)[:-1]
        # The three extra entries serve the outer face, the axis and the index -1.
        self._kinds = np.array([*roles.values(), "", "", ""])
        self._metal = np.isin(self._kinds, CONDUCTOR_ROLES)[self._cell]

    def _owners(self, bodies: bool) -> Indices:
        """Return the position in `roles` of each cell's or facet's part, or -1. A last entry serves the index -1."""
        mesh, roles, names = self._mesh, self._roles, list(self._roles)
        owners = np.full(len(mesh.cells if bodies else mesh.facets) + 1, -1)
        for group, rows, key in zip(self._source.groups, self._source.members, self._keys, strict=True):
            if key is None or (group.dimension == mesh.dimension) != bodies:
                continue
            for other in (names[number] for number in np.unique(owners[rows]) if number >= 0):
                agree = roles[other] == roles[key] != "solid"
                if other != key and not agree and "ignore" not in (roles[other], roles[key]):
                    raise GeometryError(
                        f"geometry.parts: {other!r} and {key!r} share cells of {mesh.name}. Name only one of them."
                    )
            owners[rows[(owners[rows] < 0) | (roles[key] != "ignore")]] = names.index(key)
        return owners

    def unnamed(self) -> list[str]:
        """Return the parts that need a role and have none. A part whose cells all belong to other parts needs none."""
        inventory, settled = self._source.inventory, (self._face >= 0) | self._metal[self._mesh.sides].any(axis=1)
        return [
            part.label
            for part, rows in zip(inventory.parts, self._source.members, strict=True)
            if not part.optional and not (self._cell[rows] >= 0 if inventory.is_body(part) else settled[rows]).all()
        ]

    def tagged(self, scale: float, placement: Flat | None, outer: str, axis: str) -> TaggedMesh:
        """Return the tagged mesh [mm]. Metal becomes a hole, and ignored parts are left out."""
        source, names = self._mesh, [*self._roles, outer, axis]
        kept = np.isin(self._kinds, ("solid", "air"))[self._cell]
        face = self._faces(scale)
        straight = self._placed(source.points, scale, placement)
        loose = (kept[source.sides].sum(axis=1) == 1) & (face < 0)
        self._check_joined(loose)
        face[loose] = len(names) - 2  # the outer face
        if isinstance(placement, Axial):
            face[loose & (straight[source.facets, 1] == 0).all(axis=1)] = len(names) - 1  # the axis
        face[~kept[source.sides].any(axis=1)] = -1
        used, cells = np.unique(source.cells[kept[:-1]], return_inverse=True)
        cells, region = cells.reshape(-1, source.cells.shape[1]).astype(np.int32), self._cell[kept]
        if placement and len(cells) and not np.array_equal(oriented(straight[used], cells[:1, :3]), cells[:1, :3]):
            cells = cells[:, [1, 0, 2, 3, 5, 4]]
        regions = {names[number]: np.flatnonzero(region == number) for number in np.unique(region)}
        faces = {
            names[number]: np.searchsorted(used, source.facets[face == number]).astype(np.int32)
            for number in np.unique(face[face >= 0])
        }
        mesh = TaggedMesh(straight[used], cells, regions, faces)
        if not len(cells):
            return mesh
        if source.bent is None:
            labels = np.column_stack([face, np.sort(np.where(kept, self._cell, -1)[source.sides])])
            bounding = (face >= 0) | (labels[:, 1] != labels[:, 2])
            patches = np.unique(labels[bounding], axis=0, return_inverse=True)[1].ravel()
            facets = source.facets[bounding]
            bent = rounded(straight, facets, patches, source.entity_dimensions)
            by_patch = [facets[patches == patch] for patch in np.unique(patches)]
            bent = bend_inner_edges(straight, bent, used[cells], by_patch)
        else:
            bent = self._placed(source.bent, scale, placement)
        return replace(mesh, points=untangled(straight[used], bent[used], cells))

    def _faces(self, scale: float) -> Indices:
        """Return the position in `roles` of each facet's part, or -1. Meshed metal owns the facets that bound it."""
        kinds, cell, names, mesh = self._kinds, self._cell, list(self._roles), self._mesh
        face = np.where(kinds[self._face] == "ignore", -1, self._face)
        for side in mesh.sides.T:
            clash = self._metal[side] & np.isin(kinds, CONDUCTOR_ROLES)[face] & (kinds[face] != kinds[cell[side]])
            if clash.any():
                place = (scale * mesh.points[mesh.facets[clash][0, 0]]).round(3).tolist()
                raise GeometryError(touching(names[face[clash][0]], names[cell[side][clash][0]], place))
            face = np.where(self._metal[side], cell[side], face)
        return face

    def _placed(self, points: Floats, scale: float, placement: Flat | None) -> Floats:
        if placement is None:
            return scale * points
        folded = placement.folded(scale * points)
        if isinstance(placement, Axial):
            folded[folded[:, 1] < FLATNESS * scale * self._source.inventory.size, 1] = 0
        return folded

    def _check_joined(self, outer: Mask) -> None:
        """Refuse bodies that touch without sharing nodes, since each would seem to end in open space."""
        mesh = self._mesh
        corners = mesh.points[mesh.facets[outer, : mesh.dimension]][..., mesh.plane]
        if len(corners) < 4:
            return
        centres, normals, sizes = corners.mean(axis=1), flat_normals(corners), lengths(corners[:, 1] - corners[:, 0])
        reach, near = KDTree(centres).query(centres, 4)
        against = dot(normals[:, None], normals[near]) < -0.95
        apart = np.abs(dot(centres[near] - centres[:, None], normals[:, None]))
        if (touch := (against & (reach < sizes[:, None]) & (apart < 0.05 * sizes[:, None])).any(axis=1)).any():
            raise GeometryError(
                f"{mesh.name} has regions that touch near {centres[touch][0].round(4).tolist()} without sharing "
                "their nodes. Join them before meshing, as Gmsh's BooleanFragments does."
            )
