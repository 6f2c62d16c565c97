"""A mesh that finds its own sizes: solve, refine where the error touches what is reported, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fieldsim.analysis.cell_errors import CellErrors, cell_errors
from fieldsim.analysis.faceting import FacetingError
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.peaks import EDGE_RADIUS
from fieldsim.discharge.finder import DischargeFinder
from fieldsim.discharge.inception import Inception
from fieldsim.simulation.admittivities import admittivities
from fieldsim.simulation.problem import Problem
from fieldsim.solver.field import Field
from fieldsim.solver.reduced import ReducedSolver
from geometries.arrays import Floats, Indices, lengths
from geometries.errors import MeshError
from geometries.meshing.refining import refined
from geometries.specimen import Role

# By dimension, at normal accuracy: the estimated error at which the mesh counts as settled.
TOLERANCES = {2: 0.003, 3: 0.012}
MAX_ROUNDS = {2: 14, 3: 7}
# At normal accuracy no round may pass this many cells, which take about 1 GB.
MAX_CELLS = 330_000
# The path's features are allowed this many times the tolerance, since they enter no criterion.
PATH_SLACK = 2.0
# No cell gets more than this many times smaller in a round, except at an edge.
MAX_SHRINKING = 3.0
# The error of corona onset or a peak at a sharp edge, if the cells there are as large as `EDGE_RADIUS`. It falls with
# their size. Measured on the square rim of a disc.
EDGE_ERROR = 0.04
EDGE_GROWTH = 0.15
# A round has not lowered the error if it leaves more than this share of it.
STALLED_SHARE = 0.6

Spots = tuple[Floats, Floats]
"""Places, and the size of cell that each needs."""


@dataclass(frozen=True, eq=False)
class Adapted:
    geometry: GeometryAnalysis
    solver: ReducedSolver
    estimated_error: float
    """As a share, of the capacitance, corona onset or a peak: what the cells still disagree by where that is decided,
    or what the last refinement changed, whichever is more."""


def refined_until_settled(geometry: GeometryAnalysis, problem: Problem) -> Adapted:
    """The mesh follows the field of the clean, dry part, so that every weather shares it."""
    coarseness, before = problem.arrangement.coarseness, dict[str, float]()
    tolerance = TOLERANCES[geometry.specimen.mesh.dimension] * coarseness**2
    budget, last = MAX_CELLS / min(coarseness, 1.0) ** 2, False
    dry = admittivities(problem, geometry.specimen) | dict.fromkeys(geometry.specimen.named(Role.WETTABLE), 0j)
    faceting, error_before = FacetingError(geometry.specimen), 0.0
    for rounds_left in range(MAX_ROUNDS[geometry.specimen.mesh.dimension], -1, -1):
        solver = ReducedSolver(geometry.system)
        look = _Look(DischargeFinder(geometry, problem.materials), solver.solve(dry), tolerance, faceting)
        changes = {name: abs(value / before.get(name, value) - 1) for name, value in look.numbers.items()}
        on_path = changes.pop("path")
        local_error = look.local_error
        error, change = max(local_error, *changes.values()), max(on_path / PATH_SLACK, *changes.values())
        # An error that refinement no longer lowers lies in the shape of the first mesh.
        stalled = change < tolerance / 2 and local_error > STALLED_SHARE * error_before
        settled = bool(before) and change < tolerance and (error < tolerance or stalled)
        places, sizes = (np.concatenate(each) for each in zip(*look.spots(), strict=True))
        if last or not rounds_left or not len(sizes) or settled:
            break
        try:
            mesh, last = refined(geometry.specimen.mesh, places, sizes, int(budget))
        except MeshError:  # a sliver's halves came out inverted
            break
        if len(mesh.cells) == len(geometry.specimen.mesh.cells):
            break
        before, error_before, geometry = look.numbers, local_error, geometry.refined(mesh)
    return Adapted(geometry, solver, error)


class _Look:
    """What is reported of one solved mesh, and where that mesh is too coarse for it."""

    def __init__(self, finder: DischargeFinder, field: Field, tolerance: float, faceting: FacetingError) -> None:
        geometry = finder.geometry
        self._geometry, self._field, self._tolerance, self._faceting = geometry, field, tolerance, faceting
        self._cells: CellErrors = cell_errors(field)
        inceptions = finder.deciding_inceptions(field)
        self._inceptions = list(inceptions.values())
        self._peaks = {name: finder.peak(field) for name, finder in geometry.peak_finders.items()}
        self._energy = field.admittance().real / geometry.specimen.symmetry.copies
        # A region with next to no field, as inside a shield, need not settle.
        levels = np.array([peak.kv_cm / 10 for peak in self._peaks.values()])
        self._levels = dict(zip(self._peaks, levels.clip(min=0.01 * levels.max()).tolist(), strict=True))
        self._profile = geometry.sampler.profile(field)
        self.numbers = {
            "energy": self._energy,
            "path": float(self._profile.magnitude_kv_cm.max()),
            **{f"peak in {name}": level for name, level in self._levels.items()},
            **{name: each.kv_peak for name, each in inceptions.items()},
        }

    @property
    def local_error(self) -> float:
        """The estimate from this mesh alone."""
        c, errors = self._cells, [float(self._energy_errors.sum())]
        for name, peak in self._peaks.items():
            if peak.edge:
                errors.append(self._edge_error(self._place_of(name)))
            elif len(smooth := self._geometry.peak_finders[name].smooth_cells):
                errors.append(c.errors[smooth[c.fields[smooth].argmax()]] / self._levels[name])
        for inception in self._inceptions:
            start, edge = self._ionising_cells(inception)[1][:1], self._starting_edge(inception)
            errors.append(self._edge_error(edge) if len(edge) else (c.errors[start] / c.fields[start]).max(initial=0))
        return float(max(errors))

    def _edge_error(self, place: Floats) -> float:
        size = self._cells.sizes[lengths(self._cells.centres - place).argmin()]
        return float(EDGE_ERROR * min(size / EDGE_RADIUS, 10.0))

    def spots(self) -> Iterator[Spots]:
        yield self._for_energy()
        for inception in self._inceptions:
            points, cells = self._ionising_cells(inception)
            yield self._where_above(points, cells, self._tolerance * self._cells.fields[cells])
            yield from map(self._along_edge, self._starting_edge(inception))
        yield from self._for_path()
        for name, level in self._levels.items():
            yield from self._for_peak(name, level)

    def _where_above(self, points: Floats, cells: Indices, allowed: Floats | float) -> Spots:
        """The error falls with the size to the power of the order."""
        excess, sizes = self._cells.errors[cells] / allowed, self._cells.sizes[cells]
        finest = self._faceting.finest(points, self._tolerance)
        coarse = (excess > 1) & (sizes > np.maximum(finest, self._finest))
        shrinking = (excess ** (1 / self._geometry.order)).clip(1.5, MAX_SHRINKING)
        return points[coarse], np.maximum(sizes / shrinking, finest)[coarse]

    @property
    def _finest(self) -> float:
        return (
            EDGE_RADIUS
            * min(np.sqrt(self._tolerance / TOLERANCES[3]), 1.0)
            * min(self._geometry.shortest.length / 3, 1.0)
        )

    @cached_property
    def _edges(self) -> Floats:
        nodes = np.unique(np.concatenate([finder.edge_nodes for finder in self._geometry.peak_finders.values()]))
        return np.asarray(self._field.mesh.points[nodes])

    def _along_edge(self, place: Floats) -> Spots:
        """Coarse cells further along an edge spoil the value here too, so they grow only slowly."""
        reach = lengths(self._edges - place)
        near = reach < 100 * EDGE_RADIUS
        size = min(0.9 * EDGE_RADIUS * self._tolerance / EDGE_ERROR, self._finest)
        return self._edges[near], size + EDGE_GROWTH * reach[near]

    def _place_of(self, region: str) -> Floats:
        return self._geometry.specimen.symmetry.folded(np.array([self._peaks[region].at_mm]))

    def _for_path(self) -> Iterator[Spots]:
        sampler, path, height = self._geometry.sampler, self._geometry.path, self._geometry.specimen.path_height
        profile = self._profile
        strength = profile.magnitude_kv_cm / 10
        yield self._where_above(sampler.points, sampler.locations.cells, PATH_SLACK * self._tolerance * strength.max())
        # Beside a singular junction, the highest field would take many rounds to close in on.
        if self._cells.errors[sampler.locations.cells[highest := strength.argmax()]] > 0.05 * strength[highest]:
            yield sampler.points[[highest]], np.array([max(0.2 * height, self._finest / 2)])
        # Where the path rounds an edge, the field changes over its height, which no large cell can notice.
        before, here, after = (path.at(path.distances + step * height) for step in (-1, 0, 1))
        bends = (lengths(after - before) < 1.93 * height) & (
            np.abs(path.distances - path.length / 2) < path.length / 2 - height
        )
        nearby = np.max(
            [np.interp(path.distances + step * height, 10 * profile.distance_cm, strength) for step in (-4, 0, 4)], 0
        )
        places = here[bends & (nearby > 0.6 * strength.max())]
        yield places, np.full(len(places), 0.6 * height * np.sqrt(self._tolerance / TOLERANCES[3]))

    @cached_property
    def _energy_errors(self) -> Floats:
        """Each cell's share in the error of the capacitance."""
        c, weights = self._cells, np.array([self._field.materials[name].real for name in self._field.mesh.regions])
        return np.asarray(weights[self._field.mesh.region_numbers()] * c.volumes * c.errors**2 / self._energy)

    def _for_energy(self) -> Spots:
        """The cells with the most error, as many as leave the capacitance within half of the tolerance."""
        c, shares = self._cells, self._energy_errors
        order = np.argsort(-shares)
        worst = order[np.cumsum(shares[order]) < min(shares.sum() - self._tolerance / 4, 0.7 * shares.sum())]
        return c.centres[worst], c.sizes[worst] / 1.5

    def _ionising_cells(self, inception: Inception) -> tuple[Floats, Indices]:
        """Return the start of a critical field line, as far as its field is high."""
        line = inception.line_mm
        cells = self._geometry.system.locator.locate(line).cells
        line, cells = line[cells >= 0], cells[cells >= 0]
        ionising = self._cells.fields[cells] * inception.kv_peak > 2.5
        return line[ionising], cells[ionising]

    def _starting_edge(self, inception: Inception) -> Floats:
        """Return the nearest place on a sharp edge, if the critical line starts beside one."""
        start = inception.line_mm[0]
        nearest = self._edges[np.argsort(lengths(self._edges - start))[:1]]
        size = self._cells.sizes[lengths(self._cells.centres - start).argmin()]
        return np.asarray(nearest[lengths(nearest - start) < max(size, EDGE_RADIUS)])

    def _for_peak(self, region: str, peak: float) -> Iterator[Spots]:
        finder, c = self._geometry.peak_finders[region], self._cells
        smooth, at_edges = finder.smooth_cells, finder.edge_cells
        rivals = smooth[c.fields[smooth] + 2 * c.errors[smooth] > peak]
        yield self._where_above(c.centres[rivals], rivals, self._tolerance * peak)
        # A coarse cell hides how high the field at its edge is: it rises about as the cube root of the nearness.
        hidden = c.fields[at_edges] * np.cbrt(c.sizes[at_edges] / EDGE_RADIUS).clip(min=1)
        singular = (hidden > peak) & (c.errors[at_edges] > 2 * self._tolerance * c.fields[at_edges])
        # Each edge costs thousands of cells in space, so there they are tried one a round.
        tried = np.argsort(-hidden[singular])[: 1 if self._field.mesh.dimension == 3 else None]
        yield self._field.mesh.points[finder.edge_nodes[singular][tried]], np.full(len(tried), self._finest)
        if self._peaks[region].edge:
            yield self._along_edge(self._place_of(region)[0])
