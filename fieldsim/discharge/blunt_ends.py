"""Straight routes to the blunt parts of a terminal. A plane can be weaker than a point that lies a little nearer."""

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.geometry import Gap
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.route import Route
from fieldsim.discharge.screening import ScreenedSites
from fieldsim.discharge.sites import Sites
from fieldsim.solver.field import Field
from geometries.arrays import dot, lengths

# A facet is blunt if its field is below one of these shares of the mean field between it and the site. Several are
# tried, since a short, sharp stub on a plane can have a low field too.
BLUNT_FIELDS = (0.8, 0.4, 0.2)
# It must also face the site, by at least this cosine, which the weak flank of a sharp electrode does not.
FACING = 0.8


class BluntEnds:
    """Finds straight routes to the facets of the terminals at which the clean part's field is low."""

    def __init__(self, sites: Sites, field: Field) -> None:
        self._field, boundaries = field, sites.geometry.graph.boundaries
        self._facets = np.flatnonzero(~boundaries.of_solid & np.isin(boundaries.bodies, (LIVE, EARTH)))
        self._centres, metal = boundaries.facets.corners[self._facets].mean(axis=1), np.flatnonzero(sites.on_metal)
        near = metal[KDTree(sites.centres.points[metal], balanced_tree=False).query(self._centres)[1]]
        self._strengths = field.magnitude_at(sites.centres.locations)[near]
        self._routes: dict[tuple[int, Gap], list[Route]] = {}

    def routes(self, screened: ScreenedSites, row: int, gap: Gap) -> list[Route]:
        """Return the routes from a screened site on one end of a gap to the other's nearest blunt facets in sight."""
        if (key := (int(screened.numbers[row]), gap)) not in self._routes:
            self._routes[key] = self._straight_routes(screened, row, gap)
        return self._routes[key]

    def _straight_routes(self, screened: ScreenedSites, row: int, gap: Gap) -> list[Route]:
        boundaries, start = gap.geometry.graph.boundaries, screened.walls.points[[row]]
        if (own := boundaries.bodies[screened.walls.facets[row]]) not in (LIVE, EARTH):
            return []
        distances = lengths(self._centres - start)
        facing = np.abs(dot(self._centres - start, boundaries.facets.flat_normals[self._facets])) > FACING * distances
        opposite, routes = facing & (boundaries.bodies[self._facets] == EARTH - own), {}
        for share in BLUNT_FIELDS:
            blunt = self._facets[opposite & (self._strengths * distances < share * abs(gap.voltage(self._field)))]
            if not len(blunt):
                break
            end = boundaries.facets.projections(start, *boundaries.facets.best_of(start, blunt[None]))
            flat_end = boundaries.facets.flat_points(end.simplices, end.xi)
            if boundaries.obstacles.clear(screened.walls.flat_points[[row]], flat_end)[0]:
                points = np.vstack([start, end.points])[:: 1 if own == LIVE else -1]
                route = Route(points, np.array([Medium.GAS]), site=int(own == EARTH), to_blunt_end=True)
                routes[end.simplices[0]] = route
        return list(routes.values())
