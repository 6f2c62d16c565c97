"""The error of each region's highest field, on its smooth faces and at its sharp edges."""

from collections.abc import Sequence

import numpy as np

from fieldsim.accuracy.error_sources import ErrorSource, SizePoints, SolvedMesh
from fieldsim.analysis.peaks import EDGE_RADIUS, Peak, PeakFinder, far_apart
from geometries.arrays import Floats, lengths
from geometries.elements import element

# A region whose field is below this share of the highest, as inside a shield or a droplet, need not settle.
LEAST_LEVEL = 0.01
# The error of a smooth peak, over the amount by which it exceeds the field on the facets round it.
PROMINENCE_FACTOR = 0.3
# The error of the mean about an edge, over the mean error of its cells.
EDGE_FACTOR = 0.35
# That error is at most the first number in cells as large as `EDGE_RADIUS`, and grows with size to the second's power.
EDGE_ERROR, EDGE_POWER = 0.025, 1.2
# A cell of this size [mm] resolves the mean about an edge, by order. Larger ones read low by about a cube root.
RESOLVING_SIZES = {2: 0.35, 3: 0.8}
# Cells above this size [mm] may hide how high the field at their edge is.
HIDING_SIZE = 3 * EDGE_RADIUS
# Such cells cannot tell fields apart within this factor.
ROUGH_TIE = 0.75
# This many such places on a region's edges are refined at once.
EDGE_CANDIDATES = 5
# How fast cells grow from a refined place on an edge: along the edge, and away from it.
GROWTH_ALONG, GROWTH_AWAY = 0.3, 0.9


def peak_error_sources(mesh: SolvedMesh, edge_lead: float, surfaces: Sequence[str]) -> dict[object, list[ErrorSource]]:
    """Return the errors of the peak of each region by its name, and of the peaks on the named `surfaces`.

    A place on an edge counts only if the field that it may hide exceeds the peak by more than the share `edge_lead`.
    """
    finders: dict[object, PeakFinder] = dict(mesh.geometry.peak_finders.items())
    finders |= {each: each for name in surfaces for each in mesh.geometry.surface_peak_finders(name)}
    peaks = {name: finder.peak(mesh.field) for name, finder in finders.items()}
    least, sources = LEAST_LEVEL * max(peak.kv_cm for peak in peaks.values()) / 10, {}
    for name, peak in peaks.items():
        level, edges = max(peak.kv_cm / 10, least), _Edges(mesh, finders[name], least)
        sources[name] = [_of_smooth_faces(mesh, finders[name], level), edges.rivals(level, edge_lead)]
        if peak.edge and peak.kv_cm / 10 >= least:
            sources[name].append(edges.of_peak(peak))
    return sources


def _of_smooth_faces(mesh: SolvedMesh, finder: PeakFinder, level: float) -> ErrorSource:
    fields, prominences = finder.on_smooth_facets(mesh.field)
    errors = np.maximum(mesh.facet_errors[finder.smooth_facets], PROMINENCE_FACTOR * prominences) / level
    return mesh.among_facets(finder.smooth_facets, errors, (1 - fields / level).clip(min=0))


class _Edges:
    """The nodes on one region's sharp edges, over which the arrays run. Fields are in 1/mm."""

    def __init__(self, mesh: SolvedMesh, finder: PeakFinder, least: float) -> None:
        self._mesh, self._finder, self._least, per_cell = mesh, finder, least, mesh.cells
        self._nodes, row = np.unique(finder.edge_nodes, return_inverse=True)
        self._points, counts = mesh.field.mesh.points[self._nodes], np.bincount(row)
        self._sizes, self._fields, errors = (
            np.bincount(row, each[finder.edge_cells]) / counts
            for each in (per_cell.sizes, per_cell.fields, per_cell.errors)
        )
        gains = (np.cbrt(1 + self._sizes / RESOLVING_SIZES[mesh.geometry.order]) - 1) * (self._sizes > HIDING_SIZE)
        # Where the cells agree, the field has no singularity.
        self._gains = np.minimum(gains, 10 * errors / self._fields)
        """The share by which the mean about each node may still rise with smaller cells."""

    def rivals(self, level: float, lead: float) -> ErrorSource:
        """Return the error from places whose coarse cells may hide a field above the level."""
        hidden = self._fields * (1 + self._gains)
        # Coarse cells rank the places roughly. So where one may pass the level, those near its value are tried too.
        coarse = self._gains > self._mesh.aim
        best = hidden[coarse].max(initial=0)
        rows = np.flatnonzero(coarse & (hidden > min(level, ROUGH_TIE * best)) & (best > level))
        rows = rows[np.argsort(-hidden[rows])]
        tried = rows[far_apart(self._points[rows], self._sizes[rows], EDGE_CANDIDATES)].tolist()
        bounds = (self._mean(row) * (1 + self._gains[row]) for row in tried if hidden[row] > (1 + lead) * level)
        return ErrorSource(max(float(max(bounds, default=0.0) / level - 1 - lead), 0.0), map(self._size_points, tried))

    def of_peak(self, peak: Peak) -> ErrorSource:
        """Return the peak's error. The mean changes slowly along an edge, so finer cells nearby can confirm it."""
        reach = lengths(self._points - self._mesh.geometry.specimen.symmetry.folded(np.array([peak.at_mm])))
        own, finest = int(reach.argmin()), int(np.where(reach < 10 * EDGE_RADIUS, self._sizes, np.inf).argmin())
        error = min(self._error_at(row) + abs(peak.kv_cm / 10 / self._mean(row) - 1) for row in {own, finest})
        return ErrorSource(error, map(self._size_points, [own] if error > self._mesh.aim else []))

    def _mean(self, row: int) -> float:
        return max(self._finder.mean_about(self._mesh.field, int(self._nodes[row])), 1e-300)

    def _error_at(self, row: int) -> float:
        """Return the error at one node. All regions there count, as a thin wedge follows the field beside it."""
        per_cell, node, errors, sizes = self._mesh.cells, int(self._nodes[row]), [0.0], [0.0]
        for finder in self._mesh.geometry.peak_finders.values():
            if node in finder.edge_nodes and (mean := finder.mean_about(self._mesh.field, node)) > self._least:
                samples, weights = finder.ball_about(node)
                errors.append(float(weights @ per_cell.errors[samples.cells]) / mean)
                sizes.append(per_cell.sizes[finder.edge_cells[finder.edge_nodes == node]].mean())
        # Cells at a sharp edge disagree however small they are, so their size bounds the error too.
        error = min(EDGE_FACTOR * max(errors), EDGE_ERROR * (max(sizes) / EDGE_RADIUS) ** EDGE_POWER)
        return float(max(error, self._gains[row]))

    def _size_points(self, row: int) -> SizePoints:
        """Return size points along the edge at a node. Coarse cells further along would spoil the field here too."""
        place, nodes = self._points[row], self._mesh.field.mesh.points[self._finder.edge_segments]
        near = lengths(nodes[:, :2] - place).min(axis=1) < lengths(nodes[:, 0] - nodes[:, 1]) / GROWTH_ALONG
        # These crowd towards both ends of a segment.
        shares = np.geomspace(1e-4, 0.5, 60)
        along: Floats = element(3).values(np.append(shares, 1 - shares)[:, None]) @ nodes[near]
        places = np.vstack([place, along.reshape(-1, len(place))])
        scale = min(self._mesh.geometry.shortest.length / 3, 1)
        finest = EDGE_RADIUS * np.sqrt(self._mesh.aim / EDGE_ERROR) / 2 * scale
        sizes = finest + GROWTH_ALONG * lengths(places - place)
        # One size point is enough for each cell.
        steps = np.log2(sizes).round()
        kept = np.unique(np.column_stack([steps, (places / 2 ** steps[:, None]).round()]), axis=0, return_index=True)[1]
        return SizePoints(places[kept], sizes[kept], GROWTH_AWAY)
