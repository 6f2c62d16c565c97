"""The result of `simulate` for one problem. Whatever only some callers need is computed when they first ask for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fieldsim.analysis.distances import Distances
from fieldsim.analysis.geometry import Gap, GeometryAnalysis
from fieldsim.analysis.peaks import Peak
from fieldsim.analysis.profile import Profile
from fieldsim.discharge.finder import DischargeFinder, Discharges
from fieldsim.discharge.inception import Inception, streamers_of_each_kind
from fieldsim.discharge.sites import SOLID_KINDS
from fieldsim.physics.events import NEVER_KV
from fieldsim.simulation.mechanisms import Mechanisms
from fieldsim.simulation.meshes.refinement import MeshAccuracy
from fieldsim.simulation.onsets import RouteOnsets, route_onsets
from fieldsim.simulation.problem import STANDARD_DROP, Problem
from fieldsim.simulation.quantities import quantities_of
from fieldsim.simulation.results.criteria import Criteria
from fieldsim.simulation.results.governing_route import GoverningRoute, governing_route
from fieldsim.simulation.water import DropMap, drop_map
from fieldsim.simulation.weather.surface import Surface
from fieldsim.solver.field import Field
from fieldsim.voltage.quantities import Quantities
from geometries.specimen import Specimen

# A creepage path may cross gaps that add up to this much [mm].
HAIRLINE = 1.0


@dataclass(frozen=True)
class Terminal:
    """The capacitance and conductance that the source sees."""

    capacitance_pf: float
    conductance_s: float


@dataclass(frozen=True, eq=False)
class Simulation:
    """A solved problem: its field, its discharge routes and their onsets. `quantities` goes to the voltage model."""

    problem: Problem
    finder: DischargeFinder
    field: Field
    profile: Profile
    features: dict[str, float]
    discharges: Discharges
    onsets: RouteOnsets
    stages_s: dict[str, float]
    """The seconds that each of `clock.STAGES` took."""
    accuracy: MeshAccuracy

    @property
    def estimated_error_percent(self) -> float:
        return 100 * self.accuracy.overall

    @property
    def geometry(self) -> GeometryAnalysis:
        return self.finder.geometry

    @property
    def specimen(self) -> Specimen:
        return self.geometry.specimen

    @cached_property
    def terminal(self) -> Terminal:
        capacitance, conductance = self.problem.waveform.terminal(self.field.admittance())
        return Terminal(1e12 * capacitance, conductance)

    @cached_property
    def distances(self) -> Distances:
        """The arcing and creepage distances. If hairline gaps break every creepage path, a path may cross them."""
        own = self.geometry.distances
        if own.creepage_mm:
            return own
        layers = [each.layer for gap in self.geometry.gaps for each in self.finder.wet_routes(gap)]
        bridged = [each for each in layers if sum(np.inf if gap.solids else gap.width for gap in each.gaps) <= HAIRLINE]
        if layer := min(bridged, key=lambda each: each.creepage.length, default=None):
            return replace(own, creepage_mm=layer.creepage.length, form_factor=layer.uniform_film.form_factor)
        return own

    @cached_property
    def main_part(self) -> str:
        """The solid with the largest exposed area, among those that the weakest wet route passes if there is one."""
        areas = self.geometry.exposed_areas
        parts = self.onsets.arcs[0].wet.layer.parts if self.onsets.arcs else list(areas)
        return max(parts, key=areas.__getitem__, default=next(iter(self.problem.surfaces)))

    @property
    def surface(self) -> Surface:
        return self.problem.surfaces[self.main_part]

    @property
    def in_worse_weather(self) -> dict[str, Quantities]:
        """The quantities after each slight change of the weather. The field is kept, so nothing is solved."""
        worse = self.problem.worse_surfaces if self.geometry.solids else {}
        found = {}
        for change, surfaces in worse.items():
            problem = replace(self.problem, surfaces=surfaces)
            onsets = route_onsets(problem, self.finder, self.discharges)
            found[change] = replace(self, problem=problem, onsets=onsets).quantities
        return found

    @cached_property
    def inception(self) -> Inception | None:
        """The lowest partial-discharge inception in the solved field, for dry air at a low frequency."""
        return self.discharges.inceptions.partial_discharge()

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria.of(self.onsets, self.discharges.inceptions, Mechanisms.of(self.problem), self.specimen.symmetry)

    @cached_property
    def outdoor_drop(self) -> DropMap | None:
        """The onsets of the standard drop on the polymers, if the problem asks for those and has any."""
        places = self.finder.drop_places(STANDARD_DROP, on_polymers=True) if self.problem.outdoor else None
        return drop_map(self.problem, places, self.discharges)

    @cached_property
    def drop_map(self) -> DropMap | None:
        """The onsets of one more drop like those that the case has, if it has any."""
        problem, meshed = self.problem, self.specimen.droplets
        if cap := problem.drop or (meshed and meshed.cap):
            return drop_map(problem, self.finder.drop_places(cap), self.discharges)
        return drop_map(problem, problem.rain and self.finder.drop_places(STANDARD_DROP, problem.rain), self.discharges)

    def route(self, mechanism: str) -> GoverningRoute:
        return governing_route(self.onsets, mechanism, self.specimen.symmetry)

    @cached_property
    def corona_sites(self) -> dict[str, float]:
        """The inception voltage [peak kV] of each kind of site alone, the lowest first.

        On metal and water it follows the streamer criterion. On a solid, Paschen's law on short field lines counts too.
        """
        found, mechanisms = self.discharges.inceptions, Mechanisms.of(self.problem)
        screened = found.screening.screened
        streamers = streamers_of_each_kind(self.discharges.field, found)
        kinds, voltages = screened.sites.kinds[screened.numbers], mechanisms.streamer_inception(streamers)
        on_solids = np.isin(kinds, SOLID_KINDS)
        voltages = np.where(on_solids, np.minimum(voltages, mechanisms.partial_discharges(found)), voltages)
        lowest = sorted((float(voltages[kinds == kind].min(initial=NEVER_KV)), kind) for kind in screened.sites.by_kind)
        return {kind: kv for kv, kind in lowest if kv < NEVER_KV}

    @cached_property
    def peaks(self) -> dict[str, Peak]:
        """The highest field of each region. Samples on the path count too, unless they lie on a sharp edge."""
        peaks = {name: finder.peak(self.field) for name, finder in self.geometry.peak_finders.items()}
        strength, points = self.profile.magnitude_kv_cm, self.profile.points_mm.round(3) + 0.0
        for name, peak in peaks.items():
            best = np.where(self.profile.regions == name, strength, 0).argmax()
            is_higher = self.profile.regions[best] == name and strength[best] > peak.kv_cm
            if is_higher and not self.geometry.peak_finders[name].is_at_an_edge(self.geometry.sampler.points[best]):
                peaks[name] = Peak(float(strength[best]), tuple(points[best].tolist()), edge=False)
        return peaks

    @cached_property
    def quantities(self) -> Quantities:
        return quantities_of(self.problem, self.geometry, self.features, self.onsets, self.main_part)

    @cached_property
    def gap_quantities(self) -> dict[Gap, Quantities]:
        """The quantities of each gap alone, for the gaps that have a voltage and a route."""
        own = {gap: self.onsets.of_gap(gap) for gap in self.onsets.in_rain}
        shared = self.problem, self.geometry, self.features
        return {gap: quantities_of(*shared, each, self.main_part) for gap, each in own.items() if each.sparks}
