"""The short field lines across voids, narrow gaps and wedges. They are nearly straight, and follow Paschen's curve."""

from collections.abc import Collection

import numpy as np

from fieldsim.analysis.boundaries import BARE
from fieldsim.discharge.sites import Sites, StartPoints, WallPoints
from fieldsim.physics.streamer import SHORT_LINE, townsend_breakdown, uniform_inception
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, Mask
from geometries.elements import lattice

# This many of the likeliest sites get lines from a lattice with this many steps along an edge.
DENSE_SITES, DENSE_STEPS = 10, 4


class _Lines:
    """The same number of lines from each of some sites, to the nearest points of the facets that they face."""

    def __init__(self, sites: Sites, starts: StartPoints, hits: Indices) -> None:
        shape = len(hits), len(starts.points) // max(len(hits), 1) or 1
        projections = sites.geometry.graph.boundaries.slide(hits.repeat(shape[1]), starts.points)
        self._starts, self._ends = starts.locations, sites.locator.locate(projections.points, (6, 32))
        self.widths = projections.distances.reshape(shape)
        self._points = np.stack([starts.points, projections.points], axis=1).reshape(*shape, 2, starts.points.shape[1])

    def weakest(self, field: Field, density: float) -> tuple[Floats, Floats]:
        """Return the peak kV and the ends of each site's weakest line. Each line breaks down as a uniform gap."""
        drops = np.abs(field.potential_at(self._starts) - field.potential_at(self._ends)) * (self._ends.cells >= 0)
        needed = np.minimum(townsend_breakdown(self.widths, density), uniform_inception(self.widths, density))
        voltages = needed / drops.reshape(needed.shape).clip(min=1e-30)
        best = np.arange(len(voltages)), voltages.argmin(axis=1)
        return voltages[best], self._points[best]


class ShortLines:
    """Straight lines from some sites to the wall that they face, whatever the field."""

    def __init__(self, sites: Sites, numbers: Indices, walls: WallPoints, tried: Mask, reach: float) -> None:
        """Each site of `numbers` that is `tried` looks for a wall within `reach` [mm]."""
        self._sites, self.tried, self.reach = sites, tried, reach
        graph = sites.geometry.graph
        boundaries, starts = graph.boundaries, walls.flat_points[tried]
        ends = starts + reach * sites.centres.normals[numbers[tried]]
        hits = boundaries.obstacles.first_hits(starts, ends, outward_only=True)
        facing = (hits >= 0) & (np.append(boundaries.bodies, BARE)[hits] >= BARE)
        self.rows = np.flatnonzero(tried)[facing]
        """The positions in `numbers` of the sites that face another wall."""
        self._numbers, hits = numbers[self.rows], hits[facing]
        on_metal = (boundaries.bodies[hits] > BARE) & (boundaries.bodies[hits] < boundaries.conductors)
        self._opposite = np.where(on_metal, -1, graph.specimen.boundary_facets.beyond[boundaries.rows[hits]])
        self._hits, self._sparse = hits, _Lines(sites, sites.centres.of(self._numbers), hits)
        self._dense: tuple[Indices, _Lines] | None = None

    def weakest(self, field: Field, density: float) -> tuple[Floats, Floats]:
        """Return each facing site's weakest line: the applied peak kV at which it breaks down, and its two ends.

        In a wedge the weakest width can lie anywhere on a facet, so the likeliest sites get many lines.
        """
        voltages, ends = self._sparse.weakest(field, density)
        order = np.argsort(voltages)
        if not self._dense or not np.isin(order[:DENSE_SITES], self._dense[0]).all():
            rows, corners = order[: 2 * DENSE_SITES], ends.shape[2]
            shares = (lattice(corners, DENSE_STEPS) + 0.15) / (DENSE_STEPS + 0.15 * corners)
            starts = self._sites.start_points(self._numbers[rows], shares)
            self._dense = rows, _Lines(self._sites, starts, self._hits[rows])
        rows, lines = self._dense
        closer, closer_ends = lines.weakest(field, density)
        better = (closer < voltages[rows]) & np.isin(rows, order[:DENSE_SITES])
        voltages[rows[better]], ends[rows[better]] = closer[better], closer_ends[better]
        return voltages, ends

    def harmless(self, inorganic: Collection[int], density: float) -> Mask:
        """Return which facing sites lie in a narrow, open wedge of the regions `inorganic`, with or without metal."""
        walls = np.array([self._sites.beyond[self._numbers], self._opposite])
        inert = np.isin(walls, [-1, *inorganic]).all(axis=0) & (walls >= 0).any(axis=0)
        is_narrow = density * self._sparse.widths.min(axis=1) < SHORT_LINE
        return np.asarray(inert & is_narrow & ~self._sites.sealed[self._numbers])
