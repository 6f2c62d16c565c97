"""The specimen: a mesh whose regions and faces have roles. Analysis and reports know a geometry only through it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from geometries.arrays import Floats, Indices, Mask, Point, marked
from geometries.cap import Cap
from geometries.meshing.mesh import FACETS, TaggedMesh, facet_keys
from geometries.meshing.topology import connected_parts
from geometries.symmetry import Symmetry


class Role(StrEnum):
    """What a region or a face of the mesh is in the field problem."""

    # The roles of regions.
    GAS = "gas"
    SOLID = "solid"
    WATER = "water"
    # The roles of conductors' faces.
    LIVE = "live"
    GROUND = "ground"
    WALL = "wall"
    """An earthed enclosure."""
    FLOATING = "floating"
    OTHER = "other"
    """A conductor at a given potential that is neither end of the gap in question. See `Specimen.between`."""
    # The roles of a solid's faces.
    WETTABLE = "wettable"
    """It carries the film of dew and pollution."""
    DRY_BAND = "dry band"
    # The roles of the outer boundary.
    OPEN = "open"
    """Space goes on beyond it, with earth at infinity."""
    CLOSED = "closed"
    """No current crosses it: an insulating enclosure, or a plane or axis of symmetry."""


EARTHED = (Role.GROUND, Role.WALL)
HELD = (Role.LIVE, *EARTHED, Role.OTHER)
CONDUCTORS = (*HELD, Role.FLOATING)
ENDS = (Role.OPEN, Role.CLOSED)
FLUIDS = (Role.GAS, Role.WATER)
# With more gaps (pairs of terminals at different potentials) than this, all conductors at one potential are merged.
MAX_GAPS = 30


class Terminal(NamedTuple):
    """A conductor that is held at a potential: one named part, or several that touch."""

    name: str
    faces: tuple[str, ...]
    phase: int | None
    """Its position in `Specimen.phases`, or None if it is earthed."""
    label: str
    """Its name in results, such as "pin and 2 more" if it includes parts that do not touch it."""


@dataclass(frozen=True, eq=False)
class Droplets:
    """What the discharge criteria need to know about the droplets. Their shapes are in the mesh."""

    hops: Floats
    """The matrix of dry distances [mm] between the live conductor (first), the droplets and earth (last)."""
    cap: Cap
    bases: Floats
    normals: Floats
    """The centre of each droplet's wetted circle, and the surface normal there, for the whole model."""

    @property
    def wetted_area(self) -> float:
        return len(self.bases) * self.cap.wetted_area


@dataclass(frozen=True, eq=False)
class BoundaryFacets:
    """The facets that bound a region or belong to a face. Each has one row for each side on which it has a cell."""

    nodes: Indices
    """The facet's nodes, ordered so that its normal points out of the cell."""
    cells: Indices
    corners: Indices
    """The cell's corner opposite the facet."""
    inside: Indices
    """The cell's region, as a position in `Specimen.names`."""
    beyond: Indices
    """The region on the other side, or -1."""
    face: Indices
    """The face that the facet belongs to, or -1."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """A mesh with a role for each part. Points are in the mesh's coordinates, and `symmetry` places them in space."""

    mesh: TaggedMesh
    roles: Mapping[str, Role]
    """The role of every region and face. Code must not infer anything from a name itself."""
    symmetry: Symmetry = field(default_factory=Symmetry)
    path: Floats | None = None
    """The polyline for the path features, from the live end. By default, the creepage path offset by `path_height`."""
    path_height: float = 0.0
    centre: Floats | None = None
    """The centre from which an open boundary measures distances. By default it is the middle of the arcing path."""
    leads: Indices = field(default_factory=lambda: np.empty(0, int))
    """The nodes of conductors that only represent a connecting lead, so that their edges are not real."""
    droplets: Droplets | None = None
    cut_ends: tuple[Point, ...] = ()
    """Places in space at which a conductor was cut short."""
    own_phases: tuple[tuple[str, ...], ...] = ()
    """The faces of each phase, if the live conductors do not all share one potential."""
    part_of: Mapping[str, str] = field(default_factory=dict)
    """The case's name for the part that each floating conductor is a piece of."""

    @cached_property
    def phases(self) -> tuple[tuple[str, ...], ...]:
        """The faces that share each potential other than earth's. By default all live ones share one."""
        return self.own_phases or (self.named(Role.LIVE),)

    @cached_property
    def terminals(self) -> list[Terminal]:
        """The terminals, with the live ones first. Each has the name of its largest part."""
        faces, points = self.mesh.faces, self.mesh.points
        names = sorted(self.named(*HELD), key=lambda name: -np.ptp(points[faces[name].ravel()], axis=0).sum())
        phase = {name: number for number, own in enumerate(self.phases) for name in own}
        piece = connected_parts(len(points), *(faces[name].reshape(1, -1) for name in names))
        piece_of = {name: piece[faces[name][0, 0]] for name in names}

        def terminal(own: tuple[str, ...]) -> Terminal:
            apart = len({piece_of[name] for name in own}) - 1
            return Terminal(own[0], own, phase.get(own[0]), f"{own[0]} and {apart} more" if apart else own[0])

        for key in (piece_of.get, phase.get):
            groups = [tuple(name for name in names if key(name) == each) for each in dict.fromkeys(map(key, names))]
            found = [terminal(each) for each in groups]
            if sum(a.phase != b.phase for a, b in combinations(found, 2)) <= MAX_GAPS:
                break
        return sorted(found, key=lambda each: (each.phase is None, each.phase, each.name))

    def between(self, live: Terminal, ground: Terminal) -> "Specimen":
        """Return the specimen with one terminal as live, one as earth, and the others in the role `OTHER`."""
        roles = dict.fromkeys(self.named(*HELD), Role.OTHER) | dict.fromkeys(live.faces, Role.LIVE)
        roles |= {name: Role.WALL if self.roles[name] == Role.WALL else Role.GROUND for name in ground.faces}
        seen = replace(self, roles={**self.roles, **roles}, own_phases=self.phases)
        vars(seen).update(boundary_facets=self.boundary_facets, terminals=self.terminals)
        return seen

    @cached_property
    def names(self) -> list[str]:
        """The names of the regions, followed by those of the faces."""
        return [*self.mesh.regions, *self.mesh.faces]

    def named(self, *roles: Role) -> tuple[str, ...]:
        return tuple(name for name in self.names if self.roles[name] in roles)

    def has_role(self, numbers: Indices, *roles: Role) -> Mask:
        """Return which of these positions in `names` have one of the roles. The position -1 has no role."""
        return np.array([*(self.roles[name] in roles for name in self.names), False])[numbers]

    def cells(self, *roles: Role) -> Indices:
        """Return the rows in `mesh.cells` of the regions with these roles."""
        return np.concatenate([np.empty(0, int), *(self.mesh.regions[name] for name in self.named(*roles))])

    def facets(self, *roles: Role) -> Indices:
        none = np.empty((0, 3 * self.mesh.dimension - 3), np.int32)
        return np.vstack([none, *(self.mesh.faces[name] for name in self.named(*roles))])

    def nodes(self, *roles: Role) -> Mask:
        """Return a mask of the nodes that lie on faces with these roles."""
        return marked(len(self.mesh.points), self.facets(*roles))

    def exposed(self, *roles: Role) -> Mask:
        """Return which boundary facets belong to faces with these roles and have their cell in gas or water."""
        return self.has_role(self.boundary_facets.inside, *FLUIDS) & self.has_role(self.boundary_facets.face, *roles)

    def surface_of(self, part: str) -> Indices:
        """Return the rows in `boundary_facets` that cover a conductor or a solid from the outside.

        For a solid that meets gas or water, only that part of its surface counts.
        """
        facets = self.boundary_facets
        own = [number for number, name in enumerate(self.names) if self.part_of.get(name, name) == part]
        if part not in self.mesh.regions:
            return np.flatnonzero(np.isin(facets.face, own))
        covering = np.isin(facets.beyond, own) & ~self.has_role(facets.face, *CONDUCTORS)
        in_gas = covering & self.has_role(facets.inside, *FLUIDS)
        return np.flatnonzero(in_gas if in_gas.any() else covering)

    @cached_property
    def solid_surface(self) -> Indices:
        """The facets between the solids and the gas or water, facing out of the solids."""
        facets = self.boundary_facets
        bare = self.has_role(facets.beyond, *FLUIDS) & ~self.has_role(facets.face, *CONDUCTORS)
        return facets.nodes[self.has_role(facets.inside, Role.SOLID) & bare]

    @cached_property
    def solid_under(self) -> dict[str, str]:
        """The name of the solid that carries each wettable face."""
        facets = self.boundary_facets
        on_solid = self.has_role(facets.inside, Role.SOLID)
        return {
            name: self.names[facets.inside[on_solid & (facets.face == self.names.index(name))][0]]
            for name in self.named(Role.WETTABLE)
        }

    @cached_property
    def fans(self) -> Indices:
        """The fan number of each [cell, corner]. A fan is the cells round a node that share a continuous field.

        A node has one fan for each region that it touches, and one for each side of a foil.
        """
        mesh, boundary = self.mesh, self.boundary_facets
        size = len(mesh.points)
        corners, local = mesh.cells[:, : mesh.dimension + 1], FACETS[mesh.dimension + 1]
        keys = corners.astype(np.int64) * len(mesh.regions) + mesh.region_numbers()[:, None]
        foils = boundary.nodes[(boundary.inside == boundary.beyond) & self.has_role(boundary.face, *CONDUCTORS)]
        if len(foils):
            on_foil = marked(size, foils)[corners]
            near = np.flatnonzero(on_foil.any(axis=1))
            facets = facet_keys(mesh.cells[near][:, local].reshape(-1, local.shape[1]), size)
            # Two cells are joined at a node through each facet that they share, unless it is a foil's.
            slots = np.arange(corners[near].size).reshape(len(near), -1)[:, local[:, : mesh.dimension]]
            is_open = ~np.isin(facets, facet_keys(foils, size)).repeat(mesh.dimension)
            slots, facets = slots.ravel()[is_open], facets.repeat(mesh.dimension)[is_open]
            joints = np.unique([facets, keys[near].ravel()[slots]], axis=1, return_inverse=True)[1].ravel()
            count = corners[near].size
            sides = connected_parts(count + len(joints), np.column_stack([slots, count + joints]))[:count]
            keys[near] = np.where(on_foil[near], keys.max() + 1 + sides.reshape(len(near), -1), keys[near])
        return np.asarray((np.cumsum(marked(keys.max() + 1, keys)) - 1)[keys])

    @cached_property
    def facet_fans(self) -> Indices:
        """The fan number of each [facet, corner] of the boundary facets."""
        corners = FACETS[self.mesh.dimension + 1][self.boundary_facets.corners, : self.mesh.dimension]
        return np.asarray(self.fans[self.boundary_facets.cells[:, None], corners])

    @cached_property
    def boundary_facets(self) -> BoundaryFacets:
        mesh, size = self.mesh, len(self.mesh.points)
        local, region = FACETS[mesh.dimension + 1], mesh.region_numbers()
        shared = sum(marked(size, mesh.cells[rows]).astype(int) for rows in mesh.regions.values()) > 1
        bounding = shared | marked(size, *mesh.faces.values())
        cells, corners = np.nonzero(bounding[mesh.cells][:, local[:, mesh.dimension :]].all(axis=2))
        nodes = mesh.cells[cells[:, None], local[corners]]
        keys, facet, sides = np.unique(facet_keys(nodes, size), return_inverse=True, return_counts=True)
        inside = region[cells]
        beyond = np.where(sides[facet] == 2, np.bincount(facet, inside).astype(int)[facet] - inside, -1)
        face = np.full(len(keys), -1)
        for number, facets in enumerate(mesh.faces.values(), len(mesh.regions)):
            face[np.searchsorted(keys, facet_keys(facets, size))] = number
        kept = (beyond != inside) | (face[facet] >= 0)
        return BoundaryFacets(nodes[kept], cells[kept], corners[kept], inside[kept], beyond[kept], face[facet[kept]])
