"""Where a streamer could start: points just off conductors, droplets and dry bands' edges, ranked for a field."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fieldsim.analysis.nearest import Sheet
from fieldsim.solver.field import Field
from fieldsim.solver.locate import Locations, Locator
from geometries.arrays import Floats, Indices, Mask, dot, lengths, unit_vectors
from geometries.elements import element
from geometries.specimen import CONDUCTORS, Role, Specimen

# A facet is ranked by its own field, and by the drop in potential over each of these distances [mm],
# since a broad, moderate peak can start a streamer before a sharp, high one.
PROBES = (0.25, 1.0, 3.0)
# A line that comes down on a solid runs on at this height above it, in mm: about an avalanche's radius
# (assumed), which also keeps it off the singular field of a contact line.
GLIDE_HEIGHT = 0.02
OFF_THE_WALL = 0.003
SITES = {Role.LIVE: "live", Role.GROUND: "ground", Role.WALL: "wall", Role.FLOATING: "floating"}


@dataclass(frozen=True, eq=False)
class Seeds:
    locations: Locations
    points: Floats
    normals: Floats
    """Into the gas."""
    sites: NDArray[np.str_]


class Airspace:
    """The gas of one specimen: the facets where a streamer can start, and the solids that it glides on."""

    def __init__(self, specimen: Specimen, locator: Locator, solids: Sheet | None, leads: Mask) -> None:
        self.locator, self._specimen, self._solids = locator, specimen, solids
        self._is_gas = specimen.having(locator.region_of, Role.GAS)
        self._cells, self._corners, self.site_of = _starting_facets(specimen, leads)
        self._centres = self._seeds(np.arange(len(self._cells)), 0, 0.0)
        self._clearances = solids.nearest(self._centres.points).distances if solids else np.inf
        self._probes = [self.locator.locate(self._ahead(distance), (6, 32)) for distance in PROBES]

    def holds(self, locations: Locations) -> Mask:
        return self._is_gas[locations.cells]

    def confined(self, points: Floats, near: Mask | None = None) -> tuple[Floats, Floats]:
        """Keep points above the solids, and on the meshed side of a plane or axis of symmetry.

        Also gives the solid's normal where a point has come down on one, and zeros elsewhere.
        Points that are known not to be `near` a solid are not looked at.
        """
        points, normals = self._specimen.symmetry.confined(points), np.zeros_like(points)
        rows = np.arange(len(points)) if near is None else np.flatnonzero(near)
        if self._solids and len(rows):
            feet = self._solids.nearest(points[rows])
            up = self._solids.normals(feet)
            height = dot(points[rows] - feet.points, up)
            # Where the foot is far to the side, the solid has ended or gone under a conductor.
            landed = (height <= GLIDE_HEIGHT * (1 + 1e-6)) & (feet.distances < 2 * np.abs(height) + GLIDE_HEIGHT)
            normals[rows[landed]] = up[landed]
            points[rows[landed]] += (GLIDE_HEIGHT - height[landed, None]) * up[landed]
        return points, normals

    @property
    def sites(self) -> list[str]:
        return [str(site) for site in np.unique(self.site_of)]

    def ranked(self, field: Field) -> Indices:
        """The facets [ranking, place in it], the likeliest first."""
        potential, strength = field.at(self._centres.locations)
        scores = [np.linalg.norm(strength, axis=1)]
        scores += [np.abs(field.potential_at(p) - potential) * self.holds(p) for p in self._probes]
        return np.argsort(-np.array(scores), axis=1)

    def seeds_on(self, facets: Indices) -> Seeds:
        each = self._specimen.mesh.dimension
        return self._seeds(np.repeat(facets, each), np.tile(np.arange(each), len(facets)), 0.5)

    def _seeds(self, facets: Indices, towards: Indices | int, shift: float) -> Seeds:
        """Points on facets, moved from the centre by `shift` of the way to the corner `towards`."""
        mesh = self._specimen.mesh
        shape, opposite = element(mesh.cells.shape[1]), self._corners[facets]
        unit = np.eye(shape.corners)
        on_facet = (1 - shift) * (1 - unit[opposite]) / shape.dimension
        on_facet += shift * unit[(opposite + 1 + towards) % shape.corners]
        xi = ((1 - OFF_THE_WALL) * on_facet + OFF_THE_WALL * unit[opposite])[:, 1:]
        nodes = mesh.points[mesh.cells[self._cells[facets]]]
        # The opposite corner's barycentric coordinate rises along the normal.
        slopes = (unit[:, 1:] - unit[:, :1])[opposite]
        normals = np.linalg.solve(shape.gradients(xi) @ nodes, slopes[:, :, None])[:, :, 0].astype(float)
        points = shape.positions(nodes, xi)
        return Seeds(Locations(self._cells[facets], xi), points, unit_vectors(normals), self.site_of[facets])

    def _ahead(self, distance: float) -> Floats:
        """Where a line of this length would end that leaves each facet squarely and glides on what it meets."""
        start, normal = self._centres.points, self._centres.normals
        near = np.broadcast_to(self._clearances < distance + GLIDE_HEIGHT, len(start))
        end, up = self.confined(start + distance * normal, near)
        landed = lengths(up) > 0
        left = distance - lengths(end - start)
        end[landed] += left[landed, None] * gliding(normal[landed], up[landed])
        return self.confined(end, landed)[0]


def gliding(directions: Floats, up: Floats) -> Floats:
    """Unit vectors along the directions, without any part that would lead into the solid below."""
    return unit_vectors(directions - dot(directions, up).clip(max=0)[:, None] * up)


def _starting_facets(specimen: Specimen, leads: Mask) -> tuple[Indices, Indices, NDArray[np.str_]]:
    """Each facet as its cell of gas, that cell's opposite corner, and the kind of site that it is."""
    skin = specimen.skin
    sites = {SITES[role]: specimen.having(skin.face, role) & ~leads[skin.nodes[:, 0]] for role in CONDUCTORS}
    sites["droplet"] = specimen.having(skin.beyond, Role.WATER)
    beside_a_band = specimen.nodes(Role.DRY_BAND)[skin.nodes].any(axis=1)
    sites["film edge"] = specimen.having(skin.face, Role.WETTABLE) & beside_a_band
    names = np.select(list(sites.values()), list(sites), "")
    chosen = specimen.having(skin.inside, Role.GAS) & (names != "")
    return skin.cells[chosen], skin.corners[chosen], names[chosen]
