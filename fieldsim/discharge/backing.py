"""Where the other conductor lies behind a surface, so that a spark can glide over it."""

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.discharge.route_search import Search
from fieldsim.discharge.sites import Sites
from fieldsim.solver.field import Field
from geometries.arrays import Indices, dot
from geometries.specimen import Role

# A surface is backed if its air thickness is less than this share of the distance to the terminal through the gas.
BACKED_SHARE = 1 / 3
# A gliding spark's voltage goes about as this power of the air thickness (Toepler). The search prices facets by it.
THICKNESS_POWER, LEAST_PRICE = 0.38, 0.1
# A spark glides towards a terminal only if the backed surface makes some path this much cheaper than the gas does.
LEAST_GAIN = 0.85


def gliding_search(sites: Sites, gas: Search, field: Field) -> Search | None:
    """Return the search for gliding sparks in the field of the clean part, or None if no surface is backed.

    The capacitance per area at a facet is the flux that enters it, over its voltage to the terminal. That holds for
    any layers behind it, air gaps too. It is kept as the air thickness: the width of air with the same capacitance.
    """
    graph, specimen = gas.graph, sites.geometry.specimen
    on_solids = np.flatnonzero(specimen.having(sites.beyond, Role.SOLID))
    if not (len(on_solids) and len(graph.surface) and sites.geometry.arcing):
        return None
    own = _sites_under_facets(sites, on_solids, gas)
    potentials, vectors = (each[own].real for each in field.at(sites.centres.locations))
    inward = -dot(vectors, sites.centres.normals[own])
    corners, prices, thicknesses = graph.boundaries.corners[graph.surface], {}, {}
    for terminal, level in ((LIVE, 1.0), (EARTH, 0.0)):
        voltages, distances = potentials - level, gas.tree(terminal).costs[corners].min(axis=1)
        thickness = np.where(inward * voltages > 0, np.abs(voltages) / np.abs(inward).clip(min=1e-30), np.inf)
        share = thickness / (BACKED_SHARE * sites.geometry.arcing.length)
        price = (share**THICKNESS_POWER).clip(LEAST_PRICE, 0.95)
        prices[terminal], thicknesses[terminal] = (
            np.where(thickness < BACKED_SHARE * distances, price, np.inf),
            thickness,
        )
    search = Search(graph, surfaces=prices, air_thicknesses=thicknesses)
    search.surfaces = {terminal: each for terminal, each in prices.items() if _gains(search, gas, terminal)}
    return search if search.surfaces else None


def _sites_under_facets(sites: Sites, on_solids: Indices, gas: Search) -> Indices:
    """Return the nearest site to each facet of the graph's surface. The normals tell a sheet's two sides apart."""
    graph = gas.graph
    if graph.specimen is sites.geometry.specimen:
        return on_solids
    sheet, scale = graph.boundaries.sheet, sites.geometry.shortest.length / 30
    tree = KDTree(np.hstack([sites.centres.points[on_solids], -scale * sites.centres.normals[on_solids]]))
    facets = np.hstack([sheet.corners[graph.surface].mean(axis=1), scale * sheet.flat_normals[graph.surface]])
    return np.asarray(on_solids[tree.query(facets)[1]])


def _gains(search: Search, gas: Search, terminal: int) -> bool:
    starts = np.flatnonzero(gas.graph.boundaries.conductor_at == EARTH - terminal)
    return bool((search.tree(terminal).costs[starts] < LEAST_GAIN * gas.tree(terminal).costs[starts]).any())
