"""What the evaluator found for one problem."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fieldsim.analysis.criteria import Criteria
from fieldsim.analysis.distances import Distances
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.inception import Inception, site_inceptions
from fieldsim.analysis.peaks import Peak
from fieldsim.analysis.profile import Profile
from fieldsim.physics.events import NEVER_KV, Onsets
from fieldsim.simulation.onsets import Mechanisms
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.surface import Surface
from fieldsim.solver.field import Field
from fieldsim.voltage.quantities import Quantities
from geometries.specimen import Specimen


@dataclass(frozen=True)
class Terminal:
    """Seen from the live conductor."""

    capacitance_pf: float
    conductance_s: float


@dataclass(frozen=True, eq=False)
class Simulation:
    mechanisms: Mechanisms
    field: Field
    profile: Profile
    features: dict[str, float]
    terminal: Terminal
    inception: Inception
    least_inception_kv: float
    """The lower of that and the same without a film: one can shield an edge, but it may also dry there."""
    stages_s: dict[str, float]
    """Seconds for mesh, assembly, solve, profile and criteria."""
    estimated_error_percent: float | None = None
    """Of a mesh that found its own sizes."""

    @property
    def problem(self) -> Problem:
        return self.mechanisms.problem

    @property
    def geometry(self) -> GeometryAnalysis:
        return self.mechanisms.geometry

    @property
    def specimen(self) -> Specimen:
        return self.geometry.specimen

    @property
    def distances(self) -> Distances:
        return self.geometry.distances

    def with_surface(self, surface: Surface) -> "Simulation":
        """The onsets of nearby weather on this same field."""
        return replace(self, mechanisms=replace(self.mechanisms, problem=replace(self.problem, surface=surface)))

    @cached_property
    def onsets(self) -> Onsets:
        return self.mechanisms.onsets(self.field, self.least_inception_kv)

    @cached_property
    def criteria(self) -> Criteria:
        start = self.specimen.symmetry.placed(self.inception.line_mm[:1])[0]
        inception = self.mechanisms.starting(self.inception.kv_peak)
        return Criteria.of(self.onsets, inception, self.problem.waveform, self.inception.starts_on, start)

    @cached_property
    def corona_sites(self) -> dict[str, float]:
        """The streamer criterion in peak kV for each kind of site alone, the lowest first."""
        air, length, density = self.geometry.airspace, self.geometry.arcing.length, self.problem.surface.air_density
        found = {self.inception.starts_on: self.inception.kv_peak}
        if others := [site for site in air.sites if site not in found]:
            for each in site_inceptions(self.field, air, length, density, others):
                found[each.starts_on] = max(each.kv_peak, self.inception.kv_peak)
        onsets = sorted(found.items(), key=lambda item: item[1])
        return {site: self.mechanisms.in_this_air(kv) for site, kv in onsets if kv < NEVER_KV}

    @cached_property
    def peaks(self) -> dict[str, Peak]:
        """The highest field of each region. The path's own samples take part, so none is below its Emax."""
        peaks = {name: finder.peak(self.field) for name, finder in self.geometry.peak_finders.items()}
        strength, points = self.profile.magnitude_kv_cm, self.profile.points_mm.round(3) + 0.0
        for name, peak in peaks.items():
            best = np.where(self.profile.regions == name, strength, 0).argmax()
            if self.profile.regions[best] == name and strength[best] > peak.kv_cm:
                peaks[name] = Peak(float(strength[best]), tuple(points[best].tolist()), edge=False)
        return peaks

    @property
    def quantities(self) -> Quantities:
        problem, surface, droplets, geometry = self.problem, self.problem.surface, self.specimen.droplets, self.geometry
        wettest = self.mechanisms.at_their_wettest(self.field, self.onsets)
        clear = self.mechanisms.crossing(geometry.arcing.length)
        return Quantities(
            features=self.features,
            onsets=self.onsets,
            wettest_drying_kv=float(wettest.drying),
            wettest_striking_kv=float(wettest.striking),
            wettest_running_kv=float(wettest.running),
            dry_share=float(self.onsets.crossing) / clear,
            droplet_area_mm2=droplets.wetted_area if droplets else 0.0,
            dew_g_m2=surface.dew_g_m2,
            damp_salt_mg_cm2=surface.damp_salt_mg_cm2,
            film_s=surface.sheet_conductance_s,
            arc_layer_s=surface.arc_conductance_s,
            surface_humidity_percent=surface.relative_humidity_percent,
            surface_temperature_c=surface.temperature_c,
            frost=float(surface.frost),
            humidity_g_m3=surface.absolute_humidity_g_m3 / surface.air_density,
            air_density=surface.air_density,
            arcing_mm=float(f"{geometry.arcing.length:.4g}"),
            creepage_mm=float(f"{geometry.creepage.length:.4g}") if geometry.creepage else 0.0,
            permittivity=max((value for _, value in problem.permittivities), default=1.0),
            frequency_hz=problem.waveform.frequency_hz,
            crest_factor=problem.waveform.crest_factor,
            path_height_mm=problem.arrangement.path_height,
            shape=problem.arrangement.shape + (" near a wall" if geometry.arcs_to_wall else ""),
            waveform=problem.waveform.name,
        )
