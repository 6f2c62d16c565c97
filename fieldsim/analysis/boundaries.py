"""The boundaries of the gas and of the solids, with the body that lies beyond each facet."""

from copy import copy
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.nearest import FacetSurface, Projections
from fieldsim.analysis.obstacles import Obstacles
from geometries.arrays import Floats, Indices, Mask, marked
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, EARTHED, ENDS, Role, Specimen

# Each conductor and each body of water has a number from 0. The two terminals come first.
LIVE, EARTH = 0, 1
# These stand for a body's number where gas meets a solid, and where nothing lies beyond the facet.
BARE, NO_BODY = -1, -2
# Seen from one gap, this stands for any further conductor that is held at a potential.
OTHER = -3
MAX_SLIDING_STEPS = 60
FACETS_PER_NODE, NEAR_CORNERS = 10, 4


class Boundaries:
    """The facets that bound the gas, followed by those that bound the solids. Each faces out of its own medium."""

    def __init__(self, specimen: Specimen) -> None:
        mesh, boundary, has_role = specimen.mesh, specimen.boundary_facets, specimen.has_role
        self._points = mesh.points
        floating = [mesh.faces[name] for name in specimen.named(Role.FLOATING)]
        self.conductors = 2 + len(floating)
        self.conductor_at = np.full(len(mesh.points), NO_BODY)
        """The number of the conductor that each node lies on."""
        for number, facets in enumerate(floating, 2):
            self.conductor_at[facets] = number
        _number_terminals(self.conductor_at, specimen)
        water = mesh.cells[specimen.cells(Role.WATER)]
        self.water_at = self.conductors + connected_parts(len(mesh.points), water)
        """The number of the body of water that each node lies on."""
        gas, solid = has_role(boundary.inside, Role.GAS), has_role(boundary.inside, Role.SOLID)
        kinds = (
            has_role(boundary.face, *CONDUCTORS),
            has_role(boundary.beyond, Role.WATER),
            has_role(boundary.face, *ENDS),
        )
        nodes = boundary.nodes[:, -1]
        bodies = np.select(kinds, (self.conductor_at[nodes], self.water_at[nodes], NO_BODY), BARE)
        within = (bodies == BARE) & (gas == has_role(boundary.beyond, Role.GAS))
        self.rows = np.concatenate([np.flatnonzero(medium & ~within) for medium in (gas, solid)])
        """Each facet's row in the specimen's boundary facets."""
        self.bodies, self.of_solid = bodies[self.rows], solid[self.rows]
        self.corners = boundary.nodes[self.rows, : mesh.dimension]
        self.facets = FacetSurface(mesh.points, boundary.nodes[self.rows])

    def seen_by(self, specimen: Specimen) -> "Boundaries":
        """Return the same facets, with the conductors numbered as one gap sees them."""
        seen = copy(self)
        vars(seen).pop("_fans", None)
        seen.gas_facets, seen.obstacles, seen.conductor_at = self.gas_facets, self.obstacles, self.conductor_at.copy()
        _number_terminals(seen.conductor_at, specimen)
        is_held = np.isin(self.bodies, (LIVE, EARTH))
        seen.bodies = np.where(is_held, seen.conductor_at[self.facets.simplices[:, -1]], self.bodies)
        return seen

    @cached_property
    def gas_facets(self) -> FacetSurface:
        return FacetSurface(self._points, self.facets.simplices[~self.of_solid])

    @cached_property
    def obstacles(self) -> Obstacles:
        """The facets that a straight segment through the gas must not cross."""
        return Obstacles(self._points, self.corners[~self.of_solid])

    @cached_property
    def _wall_corners(self) -> tuple[Indices, KDTree]:
        nodes = np.flatnonzero(marked(len(self._points), self.corners[self.bodies != NO_BODY]))
        return nodes, KDTree(self._points[nodes], balanced_tree=False)

    def corners_near(self, points: Floats) -> Floats:
        """Return corners of the walls [point, corner, axis]: the nearest ones, and the neighbours of the first.

        The neighbours let a path move along an edge whose nodes lie far apart.
        """
        (nodes, tree), (distinct, fans) = self._wall_corners, self._fans
        near = nodes[tree.query(points, range(1, min(NEAR_CORNERS, len(nodes)) + 1))[1]]
        keys = self._keys(near[:, 0], np.array(BARE), np.array(False))
        around = self.corners[fans[np.searchsorted(distinct, keys).clip(max=len(distinct) - 1)]]
        following = ((around == near[:, :1, None]).argmax(axis=2) + 1) % around.shape[2]
        neighbours = np.take_along_axis(around, following[..., None], axis=2)[..., 0]
        return np.asarray(self._points[np.hstack([near, neighbours])])

    @cached_property
    def _fans(self) -> tuple[Indices, Indices]:
        """The sorted keys of a node, a body and a medium, and the facets round each key, padded by repetition."""
        keys = self._keys(self.corners, self.bodies[:, None], self.of_solid[:, None]).ravel()
        order = np.argsort(keys, kind="stable")
        distinct, first, counts = np.unique(keys[order], return_index=True, return_counts=True)
        places: Indices = first[:, None] + np.arange(min(int(counts.max()), FACETS_PER_NODE)) % counts[:, None]
        return distinct, order[places] // self.corners.shape[1]

    def _keys(self, nodes: Indices, bodies: Indices, of_solid: Mask) -> Indices:
        return np.asarray((2 * (bodies.astype(np.int64) - NO_BODY) + of_solid) * len(self._points) + nodes)

    def facets_at(self, nodes: Indices, bodies: Indices, of_solid: Mask) -> Indices:
        """Return a facet at each node that lies between that body and that medium, or -1 if there is none."""
        (distinct, fans), keys = self._fans, self._keys(nodes, bodies, of_solid)
        places = np.searchsorted(distinct, keys).clip(max=len(distinct) - 1)
        return np.where(distinct[places] == keys, fans[places, 0], -1)

    def slide(self, facets: Indices, targets: Floats) -> Projections:
        """Walk from each facet over its own body to the nearest point to its target.

        A walk never jumps, so it cannot end on the other side of a thin sheet or a narrow gap.
        """
        (distinct, fans), facets = self._fans, facets.copy()
        xi, moving = np.zeros((len(facets), self.corners.shape[1] - 1)), np.arange(len(facets))
        for _ in range(MAX_SLIDING_STEPS):
            if not len(moving):
                break
            own = facets[moving]
            keys = self._keys(self.corners[own], self.bodies[own, None], self.of_solid[own, None])
            near = np.column_stack([own, fans[np.searchsorted(distinct, keys)].reshape(len(own), -1)])
            facets[moving], xi[moving] = self.facets.best_of(targets[moving], near)
            moving = moving[facets[moving] != own]
        return self.facets.projections(targets, facets, xi)


def _number_terminals(numbers: Indices, specimen: Specimen) -> None:
    for number, roles in ((LIVE, (Role.LIVE,)), (EARTH, EARTHED), (OTHER, (Role.OTHER,))):
        numbers[specimen.facets(*roles)] = number
