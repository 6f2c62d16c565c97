"""The error of a mesh: the largest of those of its capacitance, its inception voltages and its peaks."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fieldsim.accuracy.error_sources import ErrorSource, SizePoints, SolvedMesh
from fieldsim.accuracy.peak_errors import peak_error_sources
from fieldsim.discharge.finder import DischargeFinder
from fieldsim.discharge.inception import Inceptions
from fieldsim.physics.streamer import CRITICAL_FIELD
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Mask, lengths, marked
from geometries.specimen import FLUIDS

# The error that no cell shows, by dimension. It comes from distant surfaces' shapes and the steps along a field line.
UNSEEN_ERRORS = {2: 0.002, 3: 0.004}
# The error of the inception voltage of a streamer and of a short line, over the error of the field in their cells.
STREAMER_FACTOR, SHORT_LINE_FACTOR = 0.4, 1.5
# The same factor for the capacitance, by dimension and order.
ENERGY_FACTORS = {(2, 2): 2.5, (2, 3): 2.5, (3, 2): 1.0, (3, 3): 0.4}
# The error of the capacitance is taken to lie in about this many cells at sharp edges.
EDGE_CELLS = 40
# The path's features are allowed this many times the error, since they enter no criterion.
PATH_SLACK = 3.0


class ErrorEstimate:
    """The estimated error of the field without films on one mesh."""

    def __init__(
        self,
        finder: DischargeFinder,
        field: Field,
        density: float,
        aim: float,
        edge_lead: float,
        surfaces: Sequence[str] = (),
    ) -> None:
        """Its size points would bring the error down to `aim`. `peak_error_sources` explains the last two."""
        self._mesh = mesh = SolvedMesh(finder.geometry, field, aim)
        found, unseen = finder.clean_inceptions(field, density), UNSEEN_ERRORS[field.mesh.dimension]
        of_voltages = [_of_capacitance(mesh)]
        for voltages in finder.deciding_voltages(found, field):
            of_voltages += _of_inception(mesh, found, voltages)
        of_peaks, fluids = peak_error_sources(mesh, edge_lead, surfaces), finder.geometry.specimen.named(*FLUIDS)
        in_fluids = [each for name in fluids for each in of_peaks[name]]
        self._sources = of_voltages + [each for own in of_peaks.values() for each in own]
        self.error = unseen + max(each.error for each in self._sources)
        self.error_without_solids = unseen + max(each.error for each in of_voltages + in_fluids)
        self.error_without_peaks = unseen + max(each.error for each in of_voltages)

    @cached_property
    def size_points(self) -> list[SizePoints]:
        return [points for source in self._sources for points in source.size_points if len(points.sizes)]

    def path_size_points(self) -> list[SizePoints]:
        """Return the size points that the features need, on a mesh that was not made for their path."""
        mesh, geometry = self._mesh, self._mesh.geometry
        sampler, path, height = geometry.sampler, geometry.path, geometry.specimen.path_height
        profile, cells = sampler.profile(mesh.field), sampler.locations.cells
        strength = profile.magnitude_kv_cm / 10
        errors = mesh.cells.errors[cells] / (PATH_SLACK * strength.max())
        size_points = [mesh.size_points_in_cells(sampler.points[::4], cells[::4], errors[::4], np.inf)]
        if geometry.creepage:
            # Where the path ends or rounds an edge, the field changes over its height, which no large cell can notice.
            before, here, after = (path.at(path.distances + step * height) for step in (-1, 0, 1))
            along = (path.distances + step * height for step in (-4, 0, 4))
            nearby = np.max([np.interp(each, 10 * profile.distance_cm, strength) for each in along], axis=0)
            least = np.where(np.isin(path.distances, (0, path.length)), 0.3, 0.6) * strength.max()
            places = here[(lengths(after - before) < 1.93 * height) & (nearby > least)]
            size_points.append(SizePoints(places, np.full(len(places), 6 * height * np.sqrt(mesh.aim)), np.inf))
        return [each for each in size_points if len(each.sizes)]


def _of_capacitance(mesh: SolvedMesh) -> ErrorSource:
    """Return the capacitance's error. Its size points are the worst cells, enough of them to reach the aim."""
    per_cell, field = mesh.cells, mesh.field
    # Water that conducts stores next to no energy.
    weights = np.array([0 if (each := field.materials[name]).imag else each.real for name in field.mesh.regions])
    energy = field.admittance().real / mesh.geometry.specimen.symmetry.copies
    factor = ENERGY_FACTORS[field.mesh.dimension, mesh.geometry.order]
    shares = factor * weights[field.mesh.region_numbers()] * per_cell.volumes * per_cell.errors**2 / energy
    order = np.argsort(-shares)
    worst = order[np.cumsum(shares[order]) - shares[order] < min(shares.sum() - mesh.aim / 2, 0.7 * shares.sum())]
    # At a sharp edge the error falls only as the size does. In a section, many small cells there cost little.
    shrinking = (EDGE_CELLS * shares[worst] / mesh.aim).clip(1.5, 8 if field.mesh.dimension == 2 else 1.5)
    return ErrorSource(float(shares.sum()), [SizePoints(per_cell.centres[worst], per_cell.sizes[worst] / shrinking)])


def _of_inception(mesh: SolvedMesh, found: Inceptions, voltages: Floats) -> list[ErrorSource]:
    """Return the errors of the sites that could start first, and of the first one's field line.

    `voltages` has the inception voltage of each screened site.
    """
    per_cell, screened, best = mesh.cells, found.screening.screened, int(voltages.argmin())
    facets = screened.sites.facets[screened.numbers]
    cells, is_short = mesh.geometry.specimen.boundary_facets.cells[facets], voltages < found.streamer_kv
    factors = np.where(is_short, SHORT_LINE_FACTOR, STREAMER_FACTOR)
    line = found.line_of(best, short=bool(is_short[best]))
    middles, steps = (line[1:] + line[:-1]) / 2, lengths(np.diff(line, axis=0))
    along = mesh.geometry.system.locator.locate(middles, (8, 48)).cells
    along = np.where(along >= 0, along, cells[best])
    ionising = per_cell.fields[along] * voltages[best] > CRITICAL_FIELD * found.screening.density
    ionising[0] = True
    middles, along, steps = middles[ionising], along[ionising], steps[ionising]
    # Cells near an edge disagree however small they are, but smaller ones hold less of the voltage.
    at_edges, near_edges = _cells_at_edges(mesh)
    size_weights = np.sqrt(per_cell.sizes / steps.sum()).clip(max=1)
    # The field in a cell at an edge never converges, so there only the error of the whole line counts.
    shares = np.where(near_edges, size_weights, 1.0) * ~at_edges
    errors = (factors * mesh.facet_errors[facets] / per_cell.fields[cells]).clip(max=1) * shares[cells]
    rivals = mesh.among_facets(facets, errors, voltages / voltages[best] - 1)

    errors = factors[best] * per_cell.errors[along] / per_cell.fields[along]
    if at_edges[along[0]]:
        errors *= size_weights[along]
    error = float(np.average(errors, weights=steps * per_cell.fields[along]))
    size_points = [mesh.size_points_in_cells(middles, along, errors.clip(max=3 * error))] if error > mesh.aim else []
    return [rivals, ErrorSource(error, size_points)]


def _cells_at_edges(mesh: SolvedMesh) -> tuple[Mask, Mask]:
    """Return which cells touch a sharp edge, and which share a corner with one of those."""
    size, corners = len(mesh.field.mesh.points), mesh.field.mesh.cells[:, : mesh.field.mesh.dimension + 1]
    on_edges = marked(size, *(each.edge_nodes for each in mesh.geometry.peak_finders.values()))
    at_edges = np.asarray(on_edges[corners].any(axis=1))
    return at_edges, np.asarray(marked(size, corners[at_edges])[corners].any(axis=1))
