"""The short field lines across voids, narrow gaps and wedges. They are nearly straight, and follow Paschen's curve."""

from collections.abc import Collection

import numpy as np

from fieldsim.analysis.boundaries import BARE
from fieldsim.discharge.sites import Sites, WallPoints
from fieldsim.physics.streamer import SHORT_LINE, townsend_breakdown, uniform_inception
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, Mask


class ShortLines:
    """Straight lines from some sites to the wall that they face, whatever the field."""

    def __init__(self, sites: Sites, numbers: Indices, walls: WallPoints, tried: Mask, reach: float) -> None:
        """Each site of `numbers` that is `tried` looks for a wall within `reach` [mm]."""
        self._sites, self.tried, self.reach = sites, tried, reach
        graph, each = sites.geometry.graph, sites.centres.points.shape[1]
        b, starts = graph.boundaries, walls.flat_points[tried]
        hits = b.obstacles.first_hits(starts, starts + reach * sites.centres.normals[numbers[tried]], outward_only=True)
        facing = (hits >= 0) & (np.append(b.bodies, BARE)[hits] >= BARE)
        self.rows = np.flatnonzero(tried)[facing]
        """The positions in `numbers` of the sites that face another wall."""
        self._numbers, hits = numbers[self.rows], hits[facing]
        on_metal = (b.bodies[hits] > BARE) & (b.bodies[hits] < b.conductors)
        self._opposite = np.where(on_metal, -1, graph.specimen.skin.beyond[b.rows[hits]])
        self._starts = sites.spread_seeds(self._numbers)
        feet = b.slide(hits.repeat(each), self._starts.points)
        self._ends, self._widths = sites.locator.locate(feet.points, (6, 32)), feet.distances.reshape(-1, each)
        self.points = np.stack([self._starts.points, feet.points], axis=1).reshape(-1, each, 2, each)
        """[facing site, line, start or end, axis]"""

    def breakdown(self, field: Field, density: float) -> Floats:
        """Return the applied peak kV [facing site, line] at which each line breaks down as a uniform gap."""
        drops = np.abs(field.potential_at(self._starts.locations) - field.potential_at(self._ends))
        needed = np.minimum(townsend_breakdown(self._widths, density), uniform_inception(self._widths, density))
        return np.asarray(needed / (drops * (self._ends.cells >= 0)).reshape(needed.shape).clip(min=1e-30))

    def harmless(self, inorganic: Collection[int], density: float) -> Mask:
        """Return which facing sites lie in a narrow, open wedge of the regions `inorganic`, with or without metal."""
        walls = np.array([self._sites.beyond[self._numbers], self._opposite])
        inert = np.isin(walls, [-1, *inorganic]).all(axis=0) & (walls >= 0).any(axis=0)
        return np.asarray(
            inert & (density * self._widths.min(axis=1) < SHORT_LINE) & ~self._sites.sealed[self._numbers]
        )
