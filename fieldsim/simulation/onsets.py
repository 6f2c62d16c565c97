"""The voltage at which each discharge mechanism can happen, before any fitting."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fieldsim.analysis.gap_shape import Backing
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.physics import streamer, wet_layer
from fieldsim.physics.air import humidity_factor
from fieldsim.physics.events import NEVER_KV, Onsets
from fieldsim.physics.waveform import Sharpness
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.surface import Layer
from fieldsim.solver.field import Field
from geometries.arrays import Floats
from geometries.specimen import Droplets

# The two edges of a dry band.
KNIFE_EDGES = Sharpness(1.0, 1.0)


@dataclass(frozen=True)
class Mechanisms:
    """The formulas of `physics`, applied to one problem on its specimen. Voltages are in peak kV."""

    problem: Problem
    geometry: GeometryAnalysis
    ends: Sharpness
    backings: list[Backing]

    def onsets(self, field: Field, start: float) -> Onsets:
        """`start` is the streamer inception in dry air, as the field lines give it."""
        dry, bridge = self._among_droplets()
        on_the_layer = self._on_a_layer(field, self.problem.surface.layer)
        found = (self.starting(start), self.crossing(dry), self._gliding(), bridge, *on_the_layer)
        return Onsets(*(min(float(kv), NEVER_KV) for kv in found))

    def at_their_wettest(self, field: Field, onsets: Onsets) -> Onsets:
        """The same if the salt is as wet as it can be in this weather."""
        drying, striking, _, running = (
            min(kv, NEVER_KV) for kv in self._on_a_layer(field, self.problem.surface.wettest_layer)
        )
        return onsets._replace(drying=drying, striking=striking, running=running)

    def in_this_air(self, inception: float) -> float:
        """From the streamer inception in dry air at a low frequency."""
        surface, slope = self.problem.surface, streamer.INCEPTION_HUMIDITY_SLOPE
        moisture = humidity_factor(surface.absolute_humidity_g_m3, surface.air_density, slope)
        return self.problem.waveform.weakening * float(moisture) * inception

    def starting(self, inception: float) -> float:
        """No gap holds more than a uniform one, which in a short gap is less than a streamer needs."""
        townsend = streamer.townsend_breakdown(self.geometry.arcing.length, self.problem.surface.air_density)
        return min(self.in_this_air(inception), self.problem.waveform.weakening * float(townsend))

    def crossing(self, length: float, ends: Sharpness | None = None) -> float:
        surface = self.problem.surface
        return self.problem.waveform.crossing(
            length, surface.air_density, surface.absolute_humidity_g_m3, ends or self.ends
        )

    def _among_droplets(self) -> tuple[float, float]:
        """The least dry length between the conductors, and `Onsets.bridge`."""
        arcing, droplets, surface = self.geometry.arcing.length, self.geometry.specimen.droplets, self.problem.surface
        if not droplets:
            return arcing, math.inf
        dry, through_air = _ways_among(droplets, arcing, surface.air_density)
        water = (surface.droplet_conductivity_s_m or 0.0) * droplets.mean_height * 1e-3
        return dry, max(through_air, self.problem.waveform.drying(water, 1 / arcing))

    def _gliding(self) -> float:
        """Beyond the backed stretch a spark must cross like any streamer."""
        permittivity = max((value for _, value in self.problem.permittivities), default=1.0)
        rise, density = self.problem.waveform.rise_per_us, self.problem.surface.air_density
        return min(
            (
                float(streamer.toepler_gliding(backed.length, permittivity, backed.thickness, rise, density))
                + self.crossing((1 - backed.share) * self.geometry.arcing.length)
                for backed in self.backings
            ),
            default=math.inf,
        )

    def _on_a_layer(self, field: Field, layer: Layer) -> tuple[float, float, float, float]:
        """The last four of `Onsets`."""
        waveform, pressure = self.problem.waveform, self.problem.surface.pressure_kpa
        if not (layer.film_s and (film := self.geometry.film) and film.form_factor and self.geometry.creepage):
            return (math.inf,) * 4
        resistance = film.form_factor / layer.film_s

        def arc_over(width: float, breakdown: float) -> float:
            fed = wet_layer.arc_sustaining_voltage(width, resistance, pressure)
            return max(breakdown, math.sqrt(2) * float(fed))

        given = [
            arc_over(width, max(self.crossing(width, KNIFE_EDGES), streamer.PASCHEN_MINIMUM) / max(share, 1e-12))
            for width, share in film.steps_across(field)
        ]
        drying = waveform.drying(layer.film_s, film.band_field)
        running = wet_layer.obenaus_flashover(self.geometry.creepage.length, film.form_factor, layer.arc_s, pressure)
        return (
            # No current flows, and so no other band dries, until an arc spans a given one.
            max(drying, min(given, default=0.0)),
            arc_over(wet_layer.FIRST_BAND_WIDTH, streamer.PASCHEN_MINIMUM),
            min(given, default=math.inf),
            # An arc needs as long to run as a band to dry.
            math.sqrt(2) * float(running) if math.isfinite(drying) else math.inf,
        )


@lru_cache(maxsize=4)
def _ways_among(droplets: Droplets, arcing: float, density: float) -> tuple[float, float]:
    """The least dry length, and the least sum of the voltages that break its hops as uniform gaps."""
    hops = droplets.hops.copy()
    hops[0, -1] = hops[-1, 0] = arcing
    return min(cheapest_way(hops), arcing), cheapest_way(np.asarray(streamer.bruce_breakdown(hops, density)))


def cheapest_way(costs: Floats) -> float:
    """The least sum of costs[i, j] over a way from the first node to the last."""
    # scipy reads a zero as no edge at all.
    return float(dijkstra(csr_array(costs + 1e-7), indices=0)[-1])
