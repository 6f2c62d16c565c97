"""A quick estimate of many sites' inception, which tells where field lines are worth tracing."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fieldsim.discharge.short_lines import ShortLines
from fieldsim.discharge.sites import GLIDE_HEIGHT, Sites, deflected
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.streamer import CRITICAL_FIELD, SHORT_LINE, uniform_inception
from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats, Indices, Mask, lengths, lowest, marked

# A site's inception is estimated from the drop in potential over each of these distances [mm], since a broad, moderate
# peak can start a streamer before a sharp, high one.
DROP_DISTANCES = np.array([0.35, 2.0])
# No gap holds more than a uniform one, so a site matters only if its field is about the gap's mean or higher.
# It is screened from this share of that mean field, or of the highest field of all.
MEAN_FIELD_SHARE, PEAK_FIELD_SHARE = 1.1, 0.2
# A route over water needs no site of its own, so a droplet matters only from this many times that field.
DROPLET_FACTOR = 3.0
# This many sites of each kind, and of each terminal, are screened in any case.
PER_KIND = 16
# Opposite walls are looked for within this many bar·mm.
REACH = 2.5
# They are looked for from sites whose field is critical below the first multiple of the first streamer's voltage. With
# glass or porcelain the second holds, because their harmless wedges do not count in service.
SHORT_LINE_MARGINS = (0.62, 4.0)
# What is prepared covers this much more than one field needs, so that it serves the next field on the mesh too.
SPARE = 1.15


class ScreenedSites:
    """The sites that are screened, with those of their properties that do not depend on the field."""

    def __init__(self, sites: Sites, numbers: Indices) -> None:
        self.sites, self.numbers, geometry = sites, numbers, sites.geometry
        self.points, self.normals = sites.centres.points[numbers], sites.centres.normals[numbers]
        self.walls = sites.on_graph(numbers)
        self.clearances = np.where(sites.on_metal[numbers], np.inf, 0.0)
        """The distance from each site to the nearest solid. It is 0 for a site on water."""
        if geometry.solids and len(metal := np.flatnonzero(self.clearances)):
            self.clearances[metal] = geometry.solids.nearest(self.points[metal]).distances
        self._ahead = sites.locator.locate(np.vstack([self._point_ahead(each) for each in DROP_DISTANCES]), (6, 32))

    def _point_ahead(self, distance: float) -> Floats:
        """Return where a line of this length ends if it leaves normal to each site and glides on what it meets."""
        start, normal = self.points, self.normals
        end, up = self.sites.confined(start + distance * normal, self.clearances < distance + GLIDE_HEIGHT)
        landed = lengths(up) > 0
        left = distance - lengths(end - start)
        end[landed] += left[landed, None] * deflected(normal[landed], up[landed])
        return self.sites.confined(end, landed)[0]

    def drops(self, field: Field, potentials: Complexes) -> Floats:
        """Return the drop in potential [distance, site] over `DROP_DISTANCES`, given the sites' own potentials."""
        ahead = field.potential_at(self._ahead).reshape(len(DROP_DISTANCES), -1)
        return np.asarray(np.abs(ahead - potentials) * self.sites.in_gas(self._ahead).reshape(ahead.shape))


@dataclass(frozen=True, eq=False)
class Screening:
    """Estimates for each of the screened sites, `screened`, in peak kV for dry air at a low frequency."""

    screened: ScreenedSites
    density: float
    estimates: Floats
    """The streamer inception [estimate, site]: from the field at the wall, and then from each of `DROP_DISTANCES`."""
    short_lines: ShortLines
    short_line_kv: Floats
    """The breakdown of each site's weakest short line, or `NEVER_KV` if it has none."""
    short_line_ends: Floats
    """The points [site, start or end, axis] of those lines, for the sites in `short_lines.rows`."""
    harmless: Mask
    """Which sites lie in a narrow, open wedge that touches only metal, glass or porcelain."""

    @property
    def estimate(self) -> Floats:
        """The best guess of each site's streamer inception."""
        return _best_guess(self.estimates)


def _best_guess(estimates: Floats) -> Floats:
    """Return the lowest estimate from the drops, but no less than the wall's own field needs to ionise."""
    return np.asarray(np.maximum(estimates[0], estimates[1:].min(axis=0)))


class Screener:
    """Screens one field after another on a mesh. It keeps its choice of sites while that covers all that matter."""

    def __init__(self, sites: Sites, inorganic: Collection[int]) -> None:
        """`inorganic` has the positions of the glass and porcelain among the specimen's names."""
        self._sites, self._inorganic = sites, inorganic
        self._screened: ScreenedSites | None = None
        self._short_lines: ShortLines | None = None

    def screen(self, field: Field, density: float, known_kv: float = np.inf) -> Screening:
        """Return the estimates in a field. Short lines are looked for only where they could beat `known_kv` too."""
        potentials, vectors = field.at(self._sites.centres.locations)
        vectors = vectors * self._sites.active[:, None]
        strengths = lengths(vectors.view(float))
        # Sites are chosen as if the highest potential were 1 V.
        shares = np.array([strengths, np.abs(np.einsum("px,px->p", vectors, self._sites.centres.normals))])
        screened = self._sites_to_screen(*shares / max(map(abs, field.held.values())))
        at_wall = CRITICAL_FIELD * density / strengths[screened.numbers].clip(min=1e-30)
        drops = screened.drops(field, potentials[screened.numbers]).clip(min=1e-30)
        estimates = np.vstack([at_wall, uniform_inception(DROP_DISTANCES[:, None], density) / drops])
        first_kv = min(_best_guess(estimates).min(initial=np.inf), known_kv)
        short = self._short_lines_for(screened, at_wall, first_kv, density)
        harmless = marked(len(at_wall), short.rows[short.harmless(self._inorganic, density)])
        short_line_kv = np.full(len(at_wall), NEVER_KV)
        short_line_kv[short.rows], ends = short.weakest(field, density)
        return Screening(screened, density, estimates, short, short_line_kv.clip(max=NEVER_KV), ends, harmless)

    def _sites_to_screen(self, strengths: Floats, normal_strengths: Floats) -> ScreenedSites:
        """Return the sites to screen. The normal field chooses them, since the drops are taken normal to the wall."""
        sites = self._sites
        level = min(MEAN_FIELD_SHARE / sites.geometry.shortest.length, PEAK_FIELD_SHARE * strengths.max(initial=0))
        least = level * np.where(sites.kinds == "droplet", DROPLET_FACTOR, 1.0)
        groups = [own for own in (*sites.by_kind.values(), *sites.by_terminal) if len(own)]

        def strongest(spare: float) -> Indices:
            best = (own[lowest(-strengths[own], round(spare**3 * PER_KIND))] for own in groups)
            return np.flatnonzero((spare * normal_strengths >= least) | marked(len(strengths), *best))

        if self._screened is None or not marked(len(strengths), self._screened.numbers)[strongest(1.0)].all():
            numbers = np.union1d(strongest(SPARE**3), self._screened.numbers) if self._screened else strongest(SPARE)
            self._screened, self._short_lines = ScreenedSites(sites, numbers), None
        return self._screened

    def _short_lines_for(self, screened: ScreenedSites, at_wall: Floats, first_kv: float, density: float) -> ShortLines:
        highest = SHORT_LINE_MARGINS[bool(self._inorganic)] * first_kv
        sealed, kept = screened.sites.sealed[screened.numbers], self._short_lines
        if kept is None or kept.reach * density < SHORT_LINE or not kept.tried[at_wall < highest].all():
            tried = (at_wall < SPARE * highest) | sealed
            kept = self._short_lines = ShortLines(self._sites, screened.numbers, screened.walls, tried, REACH / density)
        return kept
