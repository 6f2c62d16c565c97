"""How far a mesh's capacitance, inception voltages and peaks are from the truth, and where it needs smaller cells.

Each of those numbers is the lowest or highest of many candidates. So a place counts if its own error could carry it
past the best one. All errors are shares. The factors were fitted on random cases, as docs/verification.md describes.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.cell_errors import cell_errors
from fieldsim.analysis.peaks import EDGE_RADIUS, Peak, far_apart
from fieldsim.discharge.finder import DischargeFinder
from fieldsim.discharge.inception import Inceptions
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.streamer import CRITICAL_FIELD
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, lengths, marked
from geometries.elements import element, lattice

import os
E=lambda k,v: float(os.environ.get(k,v))
# How fast cells may grow away from a place that decides a result, and along an edge that starts there.
GROWTH, EDGE_GROWTH = E("SG",0.6), E("EG",0.3)
# A place is refined if this many times its error could carry it past the best one.
MARGIN = E("MG",2.5)
# By dimension, the error that no cell shows: of the surfaces' shape far away, and of the steps along a field line.
UNSEEN_ERRORS = {2: 0.002, 3: 0.004}
# No cell is asked to get more than this many times smaller at once, except at an edge.
MAX_SHRINKING = 4.0
# The error of a peak, over how far it stands out from the facets round it.
PROMINENCE_FACTOR = E("PF",0.3)
# The error of a streamer's inception and of a short line's, over the error of the field in their cells.
STREAMER_FACTOR, SHORT_LINE_FACTOR = E("SF",0.4), E("LF",1.5)
# The same for the capacitance, by the dimension and the order.
ENERGY_FACTORS = {(2, 2): 2.5, (2, 3): 2.5, (3, 2): 1.0, (3, 3): 0.4}
# The error of the field on a quadratic facet that turns by one radian. It goes with the cube of that angle.
FACETING_ERROR = E("FE",0.08)
# The error of the mean about an edge, over the mean error of its cells.
EDGE_FACTOR = E("EF",0.35)
# The error of the mean about an edge whose cells are as large as `EDGE_RADIUS`, and the power by which it grows.
EDGE_ERROR, EDGE_POWER = 0.025, 1.2
# By order, a cell of this size [mm] resolves the mean about an edge. Beyond it, the mean is low by about a cube root.
RESOLVING_SIZES = {2: 0.35, 3: 0.8}
# So many places on a region's edges are refined at once.
EDGE_CANDIDATES = 5
# The path's features are allowed this many times the error, since they enter no criterion.
PATH_SLACK = 3.0


class Spots(NamedTuple):
    """Places, with the size of cell that each needs."""

    places: Floats
    sizes: Floats
    growth: float = GROWTH


class Finding(NamedTuple):
    error: float
    spots: list[Spots]


class ErrorEstimate:
    """Of the field without films on one mesh. Its spots aim at the error `aim`."""

    def __init__(self, finder: DischargeFinder, field: Field, density: float, aim: float, edges_tried: bool) -> None:
        """With `edges_tried`, the likeliest places on the edges have been refined, so the others count as weaker."""
        self._geometry, self._field, self._aim, self._edges_tried = finder.geometry, field, aim, edges_tried
        self._cells, self._skin = cell_errors(field), finder.geometry.specimen.skin
        self._unseen = UNSEEN_ERRORS[field.mesh.dimension]
        inceptions = finder.clean_inceptions(field, density)
        peaks = {name: each.peak(field) for name, each in self._geometry.peak_finders.items()}
        # A region with next to no field, as inside a shield or a droplet, need not settle.
        self._least = least = 0.001 * max(peak.kv_cm for peak in peaks.values())
        self.findings = {"capacitance": self._of_capacitance()}
        for number, race in enumerate(finder.deciding(inceptions)):
            self.findings[f"inception {number}"] = self._of_inception(inceptions, race)
        for name, peak in peaks.items():
            self.findings[f"peak in {name}"] = self._of_smooth_peak(name, max(peak.kv_cm / 10, least))
            self.findings[f"edges of {name}"] = self._of_edges(name, peak, max(peak.kv_cm / 10, least))

    @property
    def error(self) -> float:
        return self._unseen + max(each.error for each in self.findings.values())

    @property
    def voltage_error(self) -> float:
        """The same without the peaks."""
        return self._unseen + max(each.error for name, each in self.findings.items() if name[:4] not in ("peak", "edge"))

    @property
    def spots(self) -> list[Spots]:
        return [spots for each in self.findings.values() for spots in each.spots]

    def _shrinking(self, errors: Floats) -> Floats:
        """The error falls with the size to the power of the order."""
        return np.asarray((E("GS",1.25) * (errors / self._aim) ** (1 / self._geometry.order)).clip(max=MAX_SHRINKING))

    def _in_cells(self, points: Floats, cells: Indices, errors: Floats) -> Spots:
        """Return the spots that those points need, given their cells and their errors."""
        wanted = errors > self._aim
        return Spots(points[wanted], self._cells.sizes[cells[wanted]] / self._shrinking(errors[wanted]))

    def _on_facets(self, facets: Indices, errors: Floats, behind: Floats) -> Finding:
        """Return the finding of boundary facets that have those errors, and lie behind the best by those shares."""
        shape, error = element(self._skin.nodes.shape[1]), float((errors - behind).max(initial=0))
        # A new mesh draws all facets anew, so those that are good enough now must be kept from growing.
        wanted = (behind < np.maximum(MARGIN * errors, 3 * self._aim)) & (errors > self._aim / 3) & (error > self._aim)
        nodes, shrinking = self._field.mesh.points[self._skin.nodes[facets[wanted]]], self._shrinking(errors[wanted])
        corners = nodes[:, : shape.corners]
        sizes = lengths(corners - np.roll(corners, 1, axis=1)).mean(axis=1) / shrinking
        spots = []
        # The smaller its cells, the more spots it takes to cover a facet.
        for steps in np.unique(counts := np.rint(shrinking - 0.7).astype(int)).tolist():
            own, shares = counts == steps, lattice(shape.corners, steps) + 0.5
            places = shape.values((shares / shares.sum(axis=1, keepdims=True))[:, 1:]) @ nodes[own]
            spots.append(Spots(places.reshape(-1, nodes.shape[2]), sizes[own].repeat(len(shares))))
        return Finding(error, spots)

    @cached_property
    def _facet_errors(self) -> Floats:
        """The error [1/mm] on each boundary facet. It is averaged round the corners, as a peak's field is."""
        c, skin, dimension = self._cells, self._skin, self._field.mesh.dimension
        keys = skin.nodes[:, :dimension].astype(np.int64) * len(self._field.mesh.regions) + skin.inside[:, None]
        corners = np.unique(keys, return_inverse=True)[1].ravel()
        weights = c.qualities[skin.cells].repeat(dimension)
        nodal = np.bincount(corners, weights * c.errors[skin.cells].repeat(dimension)) / np.bincount(corners, weights)
        shape, nodes = element(skin.nodes.shape[1]), self._field.mesh.points[skin.nodes]
        a, b = nodes[:, shape.edges[:, 0]], nodes[:, shape.edges[:, 1]]
        turns = 4 * np.arctan(2 * lengths(nodes[:, shape.corners :] - (a + b) / 2) / lengths(b - a)).max(axis=1)
        faceting = FACETING_ERROR * turns**3 * c.fields[skin.cells]
        return np.asarray(np.maximum(nodal[corners].reshape(keys.shape).mean(axis=1), faceting))

    def _of_capacitance(self) -> Finding:
        """Its spots are the cells with the most error, as many as leave it within the aim."""
        c, field = self._cells, self._field
        # The energy of the error in water is lost, and not stored.
        weights = np.array([0 if (each := field.materials[name]).imag else each.real for name in field.mesh.regions])
        energy = field.admittance().real / self._geometry.specimen.symmetry.copies
        shares = weights[field.mesh.region_numbers()] * c.volumes * c.errors**2 / energy
        shares *= ENERGY_FACTORS[field.mesh.dimension, self._geometry.order]
        order = np.argsort(-shares)
        worst = order[np.cumsum(shares[order]) < min(shares.sum() - self._aim / 2, 0.7 * shares.sum())]
        return Finding(float(shares.sum()), [Spots(c.centres[worst], c.sizes[worst] / 1.5)])

    def _of_inception(self, found: Inceptions, voltages: Floats) -> Finding:
        """The voltages run over the screened sites."""
        c, probes, best = self._cells, found.screening.probes, int(voltages.argmin())
        facets = probes.sites.facets[probes.numbers]
        is_short, cells = voltages < found.streamer_kv, self._skin.cells[facets]
        errors = (np.where(is_short, SHORT_LINE_FACTOR, STREAMER_FACTOR) * self._facet_errors[facets] / c.fields[cells]).clip(max=1)
        # Beside an edge no cell is ever right by itself, so there the line as a whole is judged.
        errors[self._at_edges[cells]] = 0
        rivals = self._on_facets(facets, errors, voltages / voltages[best] - 1)
        line = found.line_of(best, short=bool(is_short[best]))
        middles, steps = (line[1:] + line[:-1]) / 2, lengths(np.diff(line, axis=0))
        along = self._geometry.system.locator.locate(middles, (8, 48)).cells
        along = np.where(along >= 0, along, cells[best])
        ionising = c.fields[along] * voltages[best] > CRITICAL_FIELD * found.screening.density
        ionising[0] = True
        middles, along, steps = middles[ionising], along[ionising], steps[ionising]
        weights = steps * c.fields[along]
        errors = (SHORT_LINE_FACTOR if is_short[best] else STREAMER_FACTOR) * c.errors[along] / c.fields[along]
        # However small the cells at an edge are, they disagree alike. But they hold ever less of the voltage.
        errors = errors * np.where(self._at_edges[along], (c.sizes[along] / steps.sum()).clip(max=1) ** 0.5, 1)
        error = float(weights @ errors / weights.sum())
        self.debug = getattr(self, "debug", []) + [(bool(is_short[best]), bool(self._at_edges[cells[best]]), error, rivals.error, float(c.sizes[along[0]]), float(steps.sum()))]
        spots = [self._in_cells(middles, along, errors.clip(max=3 * error))] if error > self._aim else []
        return Finding(max(error, rivals.error), rivals.spots + spots)

    @cached_property
    def _at_edges(self) -> Floats:
        """Which cells have a corner on an edge."""
        finders, mesh = self._geometry.peak_finders.values(), self._field.mesh
        return marked(len(mesh.points), *(each.edge_nodes for each in finders))[mesh.cells].any(axis=1)

    def _of_smooth_peak(self, region: str, level: float) -> Finding:
        facets = self._geometry.peak_finders[region].smooth_facets
        fields, prominences = self._geometry.peak_finders[region].on_smooth_facets(self._field)
        errors = np.maximum(self._facet_errors[facets], PROMINENCE_FACTOR * prominences) / level
        return self._on_facets(facets, errors, (1 - fields / level).clip(min=0))

    def _of_edges(self, region: str, peak: Peak, level: float) -> Finding:
        """A coarse cell hides how high the field at its edge is, so the likeliest places are refined to find out."""
        finder, c = self._geometry.peak_finders[region], self._cells
        nodes, row = np.unique(finder.edge_nodes, return_inverse=True)
        points, counts = self._field.mesh.points[nodes], np.bincount(row)
        sizes, fields, errors = (np.bincount(row, each[finder.edge_cells]) / counts for each in (c.sizes, c.fields, c.errors))
        # Where the cells agree, the field has no singularity.
        gains = np.cbrt(1 + sizes / RESOLVING_SIZES[self._geometry.order]) - 1
        gains = np.minimum(gains, 10 * errors / fields.clip(min=1e-300))
        hidden = fields * (1 + gains)
        ranked = np.flatnonzero((hidden > level) & (gains > self._aim) & (sizes > 3 * EDGE_RADIUS))
        ranked = ranked[np.argsort(-hidden[ranked])]
        tried, error = ranked[far_apart(points[ranked], sizes[ranked], EDGE_CANDIDATES)].tolist(), 0.0
        if not self._edges_tried:
            means = np.array([finder.mean_about(self._field, node) for node in nodes[tried].tolist()])
            error = float((means * (1 + gains[tried]) / level - 1).max(initial=0))
        if peak.edge and peak.kv_cm / 10 >= level:
            reach = lengths(points - self._geometry.specimen.symmetry.folded(np.array([peak.at_mm])))
            own, finest = int(reach.argmin()), int(np.where(reach < 10 * EDGE_RADIUS, sizes, np.inf).argmin())
            # The mean changes slowly along an edge, so a finer place nearby can vouch for the peak.
            own_error = min(
                max(self._error_about(nodes[each]), gains[each] * (sizes[each] > 3 * EDGE_RADIUS))
                + abs(level / finder.mean_about(self._field, nodes[each]) - 1)
                for each in {own, finest}
            )
            error, tried = max(error, float(own_error)), tried + [own] * bool(own_error > self._aim)
        size = EDGE_RADIUS * np.sqrt(self._aim / EDGE_ERROR) / 2 * min(self._geometry.shortest.length / 3, 1)
        return Finding(error, [self._along_edges(region, points[each], size) for each in tried])

    def _error_about(self, node: int) -> float:
        """Return the error of the mean field about a node. The field in a thin wedge follows that beside it."""
        errors, sizes = [0.0], [0.0]
        for finder in self._geometry.peak_finders.values():
            if node in finder.edge_nodes and (mean := finder.mean_about(self._field, node)) > self._least:
                samples, weights = finder.ball_about(node)
                errors.append(weights @ self._cells.errors[samples.cells] / mean)
                sizes.append(self._cells.sizes[finder.edge_cells[finder.edge_nodes == node]].mean())
        # However small the cells at a sharp edge are, they disagree alike.
        return float(min(EDGE_FACTOR * max(errors), EDGE_ERROR * (max(sizes) / EDGE_RADIUS) ** EDGE_POWER))

    def _along_edges(self, region: str, place: Floats, size: float) -> Spots:
        """Coarse cells further along an edge spoil the field here too, so they grow only slowly."""
        points, segments = self._field.mesh.points, self._geometry.peak_finders[region].edge_segments
        ends = lengths(points[segments[:, :2]] - place)
        near = ends.min(axis=1) < lengths(points[segments[:, 0]] - points[segments[:, 1]]) / EDGE_GROWTH
        # These crowd towards both ends of a segment.
        shares = np.geomspace(1e-4, 0.5, 60)
        places = element(3).values(np.append(shares, 1 - shares)[:, None]) @ points[segments[near]]
        places = np.vstack([place, places.reshape(-1, len(place))])
        sizes = size + EDGE_GROWTH * lengths(places - place)
        # One spot is enough for each cell.
        steps = np.log2(sizes).round()
        kept = np.unique(np.column_stack([steps, (places / 2 ** steps[:, None]).round()]), axis=0, return_index=True)[1]
        return Spots(places[kept], sizes[kept], E("EGG",0.9))

    def path_spots(self) -> Iterator[Spots]:
        """Return what the features need, of a mesh that was not made for its path."""
        sampler, path, height = self._geometry.sampler, self._geometry.path, self._geometry.specimen.path_height
        profile, cells = sampler.profile(self._field), sampler.locations.cells
        strength = profile.magnitude_kv_cm / 10
        errors = self._cells.errors[cells] / (PATH_SLACK * strength.max())
        yield self._in_cells(sampler.points[::4], cells[::4], errors[::4])._replace(growth=np.inf)
        # Where the path ends or rounds an edge, the field changes over its height, which no large cell can notice.
        before, here, after = (path.at(path.distances + step * height) for step in (-1, 0, 1))
        bends = lengths(after - before) < 1.93 * height
        nearby = np.max(
            [np.interp(path.distances + step * height, 10 * profile.distance_cm, strength) for step in (-4, 0, 4)], 0
        )
        places = here[bends & (nearby > np.where(np.abs(path.distances / path.length - 0.5) > 0.499, 0.3, 0.6) * strength.max())] if self._geometry.creepage else here[:0]
        yield Spots(places, np.full(len(places), E("PS",6) * height * np.sqrt(self._aim)), np.inf)
