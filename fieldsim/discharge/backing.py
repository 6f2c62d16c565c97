"""Where the other conductor lies behind a surface, so that a spark can glide over it.

The capacitance per area at a facet is the flux that enters it, over its voltage to that conductor. This holds for any
layers behind it. It is kept as the air thickness: the width of an air gap with the same capacitance per area.
"""

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.geometry import Gap
from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.obstacles import SETBACK
from fieldsim.discharge.sites import Sites
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, dot
from geometries.specimen import EARTHED, Role

# A surface is backed if its air thickness is less than this share of the arcing distance.
BACKED_SHARE = 1 / 3
# A gliding spark's voltage goes about as this power of the air thickness (Toepler). The search prices facets by it.
THICKNESS_POWER, PRICE_RANGE = 0.38, (0.1, 0.95)
# The flux in a gap behind a solid is taken to lie between these multiples of the flux that enters the solid.
FLUX_RATIOS = (0.3, 4.0)
# When the gap behind a solid is subtracted, the solid keeps at least this share of the air thickness.
LEAST_SOLID_SHARE = 0.02


class Backing:
    """The air thickness behind each facet of the mesh graph's surface, in the field of the clean part."""

    def __init__(self, sites: Sites, field: Field, gap: Gap) -> None:
        self._graph, self._arcing, self._voltage = gap.geometry.graph, gap.geometry.shortest.length, gap.voltage(field)
        self._field, own = field, _sites_under_facets(sites)
        phasors, vectors = (each[own] for each in field.at(sites.centres.locations))
        # Values are taken at the instant of the gap's peak, as shares of its voltage.
        potentials = ((phasors - field.potential_of(gap.ground.name)) / self._voltage).real
        inward = -dot((vectors / self._voltage).real, sites.centres.normals[own])
        self._flux = np.abs(inward).clip(min=1e-30)
        drops = {LIVE: potentials - 1, EARTH: potentials}
        self._thickness = {end: np.where(inward * v > 0, np.abs(v) / self._flux, np.inf) for end, v in drops.items()}

    def prices(self, terminal: int) -> Floats:
        """Return what 1 mm along each facet costs a spark that glides towards the terminal, in mm of gas."""
        share = self._thickness[terminal] / (BACKED_SHARE * self._arcing)
        return np.where(share < 1, (share**THICKNESS_POWER).clip(*PRICE_RANGE), np.inf)

    def behind(self, terminal: int, facets: Indices) -> Floats:
        """Return three columns for these facets, all in mm.

        They are the air thickness, the same once an air gap behind the solid has broken down, and that gap's width.
        """
        graph, boundaries = self._graph, self._graph.boundaries
        starts = self._centres(facets) + 5 * SETBACK * boundaries.facets.flat_normals[graph.surface[facets]]
        metal = graph.specimen.facets(*((Role.LIVE,) if terminal == LIVE else EARTHED))
        ends = FacetSurface(graph.specimen.mesh.points, metal).nearest(starts).points
        hits = boundaries.obstacles.first_hits(starts, ends)
        backs = np.searchsorted(graph.surface, hits).clip(max=len(graph.surface) - 1)
        widths, drops = np.where(graph.surface[backs] == hits, self._gaps(backs), 0.0)
        thickness = self._thickness[terminal][facets]
        in_the_gap = (drops / self._flux[facets]).clip(*np.outer(FLUX_RATIOS, widths))
        return np.column_stack([thickness, np.maximum(thickness - in_the_gap, LEAST_SOLID_SHARE * thickness), widths])

    def _centres(self, facets: Indices) -> Floats:
        return np.asarray(self._graph.boundaries.facets.corners[self._graph.surface[facets]].mean(axis=1))

    def _gaps(self, facets: Indices) -> Floats:
        """Return the width of the gas in front of each facet and the drop across it, or zeros if no wall faces it."""
        boundaries, own, centres = self._graph.boundaries, self._graph.surface[facets], self._centres(facets)
        ends = centres - self._arcing * boundaries.facets.flat_normals[own]
        hits = boundaries.obstacles.first_hits(centres, ends, outward_only=True)
        on_the_solid = boundaries.slide(own, centres).points
        opposite = boundaries.slide(hits.clip(min=0), on_the_solid)
        walls = self._field.system.locator.locate(np.vstack([on_the_solid, opposite.points]))
        drops = np.ptp((self._field.potential_at(walls) / self._voltage).real.reshape(2, -1), axis=0)
        return np.where(hits >= 0, [opposite.distances, drops], 0.0)


def _sites_under_facets(sites: Sites) -> Indices:
    """Return the nearest site to each facet of the graph's surface. The normals tell a sheet's two sides apart."""
    graph, specimen = sites.geometry.graph, sites.geometry.specimen
    on_solids = np.flatnonzero(specimen.has_role(sites.beyond, Role.SOLID))
    if graph.specimen is specimen:
        return on_solids
    walls, scale = graph.boundaries.facets, sites.geometry.shortest.length / 30
    tree = KDTree(np.hstack([sites.centres.points[on_solids], -scale * sites.centres.normals[on_solids]]))
    facets = np.hstack([walls.corners[graph.surface].mean(axis=1), scale * walls.flat_normals[graph.surface]])
    return np.asarray(on_solids[tree.query(facets)[1]])
