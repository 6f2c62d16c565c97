"""Straight routes to the blunt parts of a terminal. A plane can be weaker than a point that lies a little nearer."""

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.route import Route
from fieldsim.discharge.screening import Probes
from fieldsim.discharge.sites import Sites
from fieldsim.solver.field import Field
from geometries.arrays import dot, lengths

# A facet is blunt if its field is below this share of the mean field between it and the site. Assumed.
BLUNT_FIELD = 0.8
# It must also face the site, by at least this cosine, which the weak flank of a sharp electrode does not.
FACING = 0.8


class BluntEnds:
    """The facets of the two terminals, with their field on the clean part."""

    def __init__(self, sites: Sites, field: Field) -> None:
        self._boundaries = b = sites.geometry.graph.boundaries
        self._facets = np.flatnonzero(~b.of_solid & np.isin(b.bodies, (LIVE, EARTH)))
        self._centres, metal = b.sheet.corners[self._facets].mean(axis=1), np.flatnonzero(sites.on_metal)
        near = metal[KDTree(sites.centres.points[metal], balanced_tree=False).query(self._centres)[1]]
        self._strengths = np.linalg.norm(field.at(sites.centres.locations)[1][near], axis=1)
        self._routes: dict[int, Route | None] = {}

    def route(self, probes: Probes, row: int) -> Route | None:
        """Return the route from a screened site on one terminal to the other's nearest blunt facet, if in sight."""
        if (site := int(probes.numbers[row])) not in self._routes:
            self._routes[site] = self._straight_route(probes, row)
        return self._routes[site]

    def _straight_route(self, probes: Probes, row: int) -> Route | None:
        b, start = self._boundaries, probes.walls.points[[row]]
        own, mean_fields = b.bodies[probes.walls.facets[row]], 1 / lengths(self._centres - start).clip(min=1e-9)
        facing = np.abs(dot(self._centres - start, b.sheet.flat_normals[self._facets])) * mean_fields > FACING
        weak = self._strengths < BLUNT_FIELD * mean_fields
        blunt = self._facets[(b.bodies[self._facets] == EARTH - own) & facing & weak]
        if own not in (LIVE, EARTH) or not len(blunt):
            return None
        end = b.sheet.feet(start, *b.sheet.best_of(start, blunt[None]))
        if not b.obstacles.clear(probes.walls.flat_points[[row]], b.sheet.flat_points(end.simplices, end.xi))[0]:
            return None
        points = np.vstack([start, end.points])
        return Route(points if own == LIVE else points[::-1], np.array([Medium.GAS]), site=int(own == EARTH))
