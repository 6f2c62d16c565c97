"""A quick estimate of many sites' inception, which tells where field lines are worth tracing.

It also finds the short field lines across voids, narrow gaps and wedges, which follow Paschen's curve.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fieldsim.analysis.boundaries import BARE
from fieldsim.discharge.sites import GLIDE_HEIGHT, Sites, gliding
from fieldsim.physics.streamer import CRITICAL_FIELD, SHORT_LINE, townsend_breakdown, uniform_inception
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, Mask, lengths, marked

# A site is judged by the drop in potential over each of these distances [mm], since a broad, moderate peak can
# start a streamer before a sharp, high one.
PROBES = np.array([0.25, 1.0, 3.0])
# No gap holds more than a uniform one, so a site matters only if its field is about the gap's mean or higher.
# It is screened from this share of that mean field, or of the highest field of all.
MEAN_FIELD_SHARE, PEAK_FIELD_SHARE = 0.8, 0.05
# So many sites of each kind are screened in any case.
PER_KIND = 32
# The sites are prepared down to this share of the least field, so that the next field on the mesh needs no others.
SPARE_SHARE = 0.85


class Probes:
    """What the screening needs of some sites, whatever the field."""

    def __init__(self, sites: Sites, numbers: Indices, reach: float) -> None:
        """Opposite walls are looked for within `reach` [mm]."""
        self.sites, self.numbers, self.reach = sites, numbers, reach
        self.points, self._normals = sites.centres.points[numbers], sites.centres.normals[numbers]
        geometry = sites.geometry
        walls = geometry.graph.boundaries.gas_sheet
        feet = walls.nearest(self.points, -self._normals)
        self.facets, self.wall_points = feet.simplices, feet.points
        """Where each site lies on the boundaries of the mesh graph."""
        self.flat_points = walls.flat_points(feet.simplices, feet.xi)
        self.clearances = np.where(sites.on_metal[numbers], np.inf, 0.0)
        """The distance from each site to the nearest solid. It is 0 for a site on water."""
        if geometry.solids and len(metal := np.flatnonzero(self.clearances)):
            self.clearances[metal] = geometry.solids.nearest(self.points[metal]).distances
        self._ahead = sites.locator.locate(np.vstack([self._point_ahead(each) for each in PROBES]), (6, 32))
        self._find_opposite_walls()

    def _point_ahead(self, distance: float) -> Floats:
        """Return where a line of this length ends if it leaves each site squarely and glides on what it meets."""
        start, normal = self.points, self._normals
        end, up = self.sites.confined(start + distance * normal, self.clearances < distance + GLIDE_HEIGHT)
        landed = lengths(up) > 0
        left = distance - lengths(end - start)
        end[landed] += left[landed, None] * gliding(normal[landed], up[landed])
        return self.sites.confined(end, landed)[0]

    def _find_opposite_walls(self) -> None:
        graph, each = self.sites.geometry.graph, self.points.shape[1]
        b = graph.boundaries
        hits = b.obstacles.first_hits(self.flat_points, self.flat_points + self.reach * self._normals, entering=True)
        self.facing = np.flatnonzero((hits >= 0) & (b.bodies[hits] >= BARE))
        """The positions of the sites that face another wall."""
        hits = hits[self.facing]
        on_metal = (b.bodies[hits] > BARE) & (b.bodies[hits] < b.conductors)
        self.opposite = np.where(on_metal, -1, graph.specimen.skin.beyond[b.rows[hits]])
        """The region behind that wall, or -1 for metal."""
        self._starts = self.sites.spread_seeds(self.numbers[self.facing])
        feet = b.slide(hits.repeat(each), self._starts.points)
        self._ends = self.sites.locator.locate(feet.points, (6, 32))
        self.short_lines = np.stack([self._starts.points, feet.points], axis=1).reshape(-1, each, 2, each)
        """[facing site, line, start or end, axis]"""
        self.widths = feet.distances.reshape(-1, each)

    def drops(self, field: Field, potentials: np.ndarray) -> Floats:
        """Return the drop in potential [probe, site] from the sites, given their own potentials."""
        ahead = field.potential_at(self._ahead).reshape(len(PROBES), -1)
        return np.asarray(np.abs(ahead - potentials) * self.sites.in_gas(self._ahead).reshape(ahead.shape))

    def short_drops(self, field: Field) -> Floats:
        """Return the drop in potential [facing site, line] along each short line."""
        drops = np.abs(field.potential_at(self._starts.locations) - field.potential_at(self._ends))
        return np.asarray(drops * (self._ends.cells >= 0)).reshape(self.widths.shape)


@dataclass(frozen=True, eq=False)
class Screening:
    """The arrays run over `probes.numbers`. Voltages are in peak kV, for dry air at a low frequency."""

    probes: Probes
    density: float
    estimates: Floats
    """[probe, site] Each is an estimate of the streamer inception. The first is from the field at the wall alone."""
    short_line_kv: Floats
    """[facing site, line] The breakdown of each short line."""

    @property
    def estimate(self) -> Floats:
        """The best guess of each site's streamer inception. No avalanche starts where the wall's own field is weak."""
        return np.maximum(self.estimates[0], self.estimates[1:].min(axis=0, initial=np.inf))

    def harmless(self, inorganic: Collection[int]) -> Mask:
        """Return which sites lie in a narrow, open wedge between metal and the regions `inorganic`, or between those."""
        probes = self.probes
        own = probes.numbers[probes.facing]
        walls = np.array([probes.sites.beyond[own], probes.opposite])
        narrow = self.density * probes.widths.min(axis=1) < SHORT_LINE
        inert = np.isin(walls, [-1, *inorganic]).all(axis=0) & (walls >= 0).any(axis=0)
        return marked(len(probes.numbers), probes.facing[narrow & inert & ~probes.sites.sealed[own]])


class Screener:
    """Screens one field after another on a mesh, and keeps the probes for as long as they cover the sites that matter."""

    def __init__(self, sites: Sites) -> None:
        self._sites, self._probes = sites, Probes(sites, np.empty(0, int), 0.0) if not len(sites.kinds) else None

    def screen(self, field: Field, density: float) -> Screening:
        sites = self._sites
        potentials, vectors = field.at(sites.centres.locations)
        strengths = np.linalg.norm(vectors, axis=1)
        least = min(MEAN_FIELD_SHARE / sites.geometry.shortest.length, PEAK_FIELD_SHARE * strengths.max(initial=0))
        probes = self._probes
        if probes is None or not self._covers(probes, self._strongest(strengths, least, PER_KIND // 2), density):
            numbers = self._strongest(strengths, SPARE_SHARE * least, PER_KIND)
            probes = self._probes = Probes(sites, numbers, 1.5 * SHORT_LINE / density)
        at_wall = CRITICAL_FIELD * density / strengths[probes.numbers].clip(min=1e-30)
        drops = probes.drops(field, potentials[probes.numbers]).clip(min=1e-30)
        estimates = np.vstack([at_wall, uniform_inception(PROBES[:, None], density) / drops])
        breakdown = np.minimum(townsend_breakdown(probes.widths, density), uniform_inception(probes.widths, density))
        return Screening(probes, density, estimates, breakdown / probes.short_drops(field).clip(min=1e-30))

    def _covers(self, probes: Probes, needed: Indices, density: float) -> bool:
        known = marked(len(self._sites.kinds), probes.numbers)
        return bool(known[needed].all()) and (probes.reach * density >= SHORT_LINE or not len(needed))

    def _strongest(self, strengths: Floats, least: float, per_kind: int) -> Indices:
        best = (own[np.argsort(-strengths[own])[:per_kind]] for own in self._sites.by_kind.values())
        return np.flatnonzero((strengths >= least) | marked(len(strengths), *best))
