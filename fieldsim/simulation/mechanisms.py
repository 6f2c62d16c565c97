"""The voltage at which each mechanism can happen on each route, before any fitting. Voltages are in peak kV.

Those of whole routes are the source's, whatever share of it lies across their gap.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.finder import Spark
from fieldsim.discharge.inception import Inceptions
from fieldsim.discharge.rain_routes import RainRoute
from fieldsim.discharge.route import Route
from fieldsim.discharge.wet_layers import LayerGap, WetLayer
from fieldsim.discharge.wet_routes import WetRoute
from fieldsim.physics import solid, streamer, water, wet_layer
from fieldsim.physics.air import humidity_factor
from fieldsim.physics.constants import Values
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.waveform import Polarity, Waveform
from fieldsim.physics.wet_layer import Layer
from fieldsim.simulation.problem import Problem
from geometries.arrays import Floats, lengths
from geometries.specimen import Droplets

# A site within this many widths of a gap's ends can start that gap's breakdown. Assumed.
GAP_REACH = 1.5
# Along a solid, a positive streamer from the far end meets a negative one, and crosses this share of the route.
# Chosen with composite insulators' ratings in view.
POSITIVE_ALONG_A_SOLID = 0.85


class SparkOnsets(NamedTuple):
    """The first five are those of `physics.events.Onsets`."""

    inception: float
    crossing: float
    gliding: float
    puncture: float
    uniform_breakdown: float
    polarity: Polarity
    """Of the live conductor, where that gives the lower cost."""
    positive_share: float
    """The share of the route's gas that positive streamers then cross."""
    dry_share: float
    """The crossing voltage, over that of the same route without its water."""

    @property
    def breakdown(self) -> float:
        return min(
            max(self.inception, self.crossing + self.gliding + self.puncture), self.uniform_breakdown + self.puncture
        )


class WetOnsets(NamedTuple):
    """They are those of `physics.events.Onsets`."""

    dry_band_formation: float = NEVER_KV
    arc_ignition: float = NEVER_KV
    gap_arc: float = NEVER_KV
    arc_propagation: float = NEVER_KV

    @property
    def band_arc(self) -> float:
        return min(max(self.dry_band_formation, self.arc_ignition), self.gap_arc)

    @property
    def flashover(self) -> float:
        return max(self.band_arc, self.arc_propagation)


@dataclass(frozen=True)
class Mechanisms:
    """The formulas of `physics`, in the air and under the waveform of one problem."""

    waveform: Waveform
    density: float
    humidity_g_m3: float
    pressure_kpa: float
    strengths: tuple[tuple[str, float], ...]
    """Of each solid, in kV/mm."""

    @classmethod
    def of(cls, problem: Problem) -> Self:
        air, strengths = problem.air, tuple((name, each.strength_kv_mm) for name, each in problem.materials.items())
        return cls(problem.waveform, air.air_density, air.absolute_humidity_g_m3, air.pressure_kpa, strengths)

    def streamer_inception(self, in_dry_air: Values) -> Values:
        """Return the inception in this air and at this frequency, from that in dry air at a low frequency."""
        factor = self.waveform.weakening * humidity_factor(
            self.humidity_g_m3, self.density, streamer.INCEPTION_HUMIDITY_SLOPE
        )
        return np.where(in_dry_air < NEVER_KV, factor * in_dry_air, NEVER_KV)

    def partial_discharges(self, inceptions: Inceptions) -> Floats:
        """Return the first discharge at each screened site. Paschen's curve does not depend on the humidity."""
        short = np.where(inceptions.short_line_kv < NEVER_KV, self.waveform.weakening, 1) * inceptions.short_line_kv
        return np.minimum(self.streamer_inception(inceptions.streamer_kv), short)

    def uniform_breakdown(self, length: Values) -> Values:
        """Return the breakdown of uniform gaps of those lengths [mm]. No other gap holds more."""
        density = self.density
        by_streamer = self.streamer_inception(streamer.uniform_inception(length, density))
        return np.minimum(by_streamer, self.waveform.weakening * streamer.townsend_breakdown(length, density))

    def crossing(self, length: Values, positive_share: float = 1.0, asymmetry: float = 0.0) -> Values:
        return self.waveform.crossing(length, self.density, self.humidity_g_m3, positive_share, asymmetry)

    def of_spark(self, spark: Spark, voltage: complex) -> SparkOnsets:
        """`voltage` is that across the spark's gap, at 1 V of the source."""
        route, waveform, asymmetry = spark.route, self.waveform, spark.shape.asymmetry
        ahead, across = route.earthward_share if voltage.real >= 0 else 1 - route.earthward_share, abs(voltage)
        shares: dict[Polarity, float] = {"positive": ahead, "negative": 1 - ahead}
        polarity = max(waveform.polarities, key=shares.__getitem__)
        gas, wet = route.length_in(Medium.GAS, Medium.SURFACE), route.length_in(Medium.WATER)
        glides = bool(len(route.backing))
        share = max(
            shares[polarity],
            0.0 if glides or route.to_blunt_end else POSITIVE_ALONG_A_SOLID * spark.shape.along_surface,
        )
        crossing = float(self.crossing(gas, share, asymmetry)) if gas else 0.0
        dry_share = crossing / float(self.crossing(gas + wet, share, asymmetry)) if wet else 1.0
        crossing, gliding = self._gliding(route, share, asymmetry) if glides else (crossing, 0.0)
        inception, density = float(self.streamer_inception(spark.inception_kv)), self.density
        if loss := max(waveform.stabilisation_loss, float(streamer.log_ramp(density, streamer.STABILISED_DENSITIES))):
            factor = float(streamer.without_stabilisation(crossing + gliding, across * inception, loss))
            crossing, gliding = factor * crossing, factor * gliding
        hops = route.per_hop(route.gas_lengths)
        # The water bridge stands for the dry hops between droplets.
        uniform = NEVER_KV if wet else float(np.sum(self.uniform_breakdown(hops[hops > 0]))) / across
        crossing, gliding, puncture = (
            each / across for each in (crossing, gliding, self._puncture(route, dict(spark.shape.foil_gains)))
        )
        return SparkOnsets(inception, crossing, gliding, puncture, uniform, polarity, share, dry_share)

    def _gliding(self, route: Route, positive_share: float, asymmetry: float) -> tuple[float, float]:
        """Return the cost of crossing and of gliding. The spark glides over the best-backed surface, as far as pays.

        Where no stretch pays, the one that comes nearest to it counts, since its interval may still reach lower.
        An air gap behind the solid lowers the capacitance. It can also break down, and then adds only that voltage,
        which also carries the spark over it at the end.
        """
        steps, (with_gap, without_gap, widths) = (
            route.gas_lengths[route.gas_lengths > 0],
            route.backing[route.gas_lengths > 0].T,
        )
        rise, density, options = self.waveform.rise_per_us, self.density, []
        for thickness, broken in ((with_gap, 0 * widths), (without_gap, widths))[: 1 + bool(widths.any())]:
            order = np.argsort(thickness)
            backed = np.cumsum(steps[order])
            mean, gap = (np.cumsum((steps * each)[order]) / backed for each in (thickness, broken))
            gliding = streamer.toepler_gliding(backed, mean, rise, density) + np.where(
                gap, self.uniform_breakdown(gap), 0
            )
            rest = (steps.sum() - backed - gap).clip(min=1e-9)
            options.append(np.array([self.crossing(rest, positive_share, asymmetry), gliding]))
        costs = np.hstack(options)
        saved = (self.crossing(steps.sum(), positive_share, asymmetry) - costs[0]).clip(min=1e-9)
        best = costs.sum(axis=0).argmin() if (costs[1] < saved).any() else (costs[1] / saved).argmin()
        crossing, gliding = costs[:, best].tolist()
        return crossing, gliding

    def _puncture(self, route: Route, gains: Mapping[int, float]) -> float:
        """All solid within one hop counts as one wall, so that neither a joint nor a crack makes it stronger."""
        walls: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        hops = np.cumsum(route.media == Medium.METAL)
        for segment, shares in route.solids.items():
            for part, share in shares.items():
                walls[hops[segment]][part] += share * route.lengths[segment]
        return sum((gains.get(hop, 1.0) * self.wall_breakdown(wall) for hop, wall in walls.items()), 0.0)

    def wall_breakdown(self, thicknesses: Mapping[str, float]) -> float:
        """Return the puncture of a wall with so many mm of each solid. Their squared voltages add."""
        strengths, total = dict(self.strengths), sum(thicknesses.values())
        if not total:
            return 0.0
        strength = math.sqrt(sum(each * strengths[part] ** 2 for part, each in thicknesses.items()) / total)
        return self.waveform.solid_factor * float(solid.puncture_voltage(total, strength))

    def hop_breakdown(self, gap: LayerGap) -> float:
        """Return the most that a hop holds: its gas as a uniform gap, and its solids."""
        return (float(self.uniform_breakdown(gap.in_gas)) if gap.in_gas else 0.0) + self.wall_breakdown(gap.in_solids)

    def water_bridge(self, geometry: GeometryAnalysis, conductivity: float | None, across: float) -> float:
        """Return the most that a row of droplets of that conductivity [S/m] holds."""
        droplets, arcing = geometry.specimen.droplets, geometry.shortest.length
        if not droplets:
            return NEVER_KV
        boiling = float(self.waveform.drying((conductivity or 0.0) * droplets.cap.mean_height * 1e-3, 1 / arcing))
        return min(max(_uniform_hops(droplets, arcing, self.density), boiling) / across, NEVER_KV)

    def in_rain(self, route: RainRoute, films: Mapping[str, Values]) -> Values:
        """Return what a spark needs to cross that route, given the sheet conductance [S] of rain on each solid."""
        length: Values = route.dry_mm
        for part, wet in route.wet_mm.items():
            share = water.wet_strength(films[part], self.pressure_kpa, self.density) ** self.waveform.rain_power
            streams = sum(water.stream_length(films[part], *gap) for gap in route.gaps_mm.get(part, ()))
            length = length + share * (wet + streams) - streams
        positive = "positive" in self.waveform.polarities
        return self.crossing(length, 1.0 if positive else POSITIVE_ALONG_A_SOLID)

    def of_wet_route(
        self,
        wet: WetRoute,
        layers: Mapping[str, Layer],
        inceptions: Inceptions,
        across: float,
        factors: tuple[Values, Values] = (1, 1),
    ) -> tuple[Values, ...]:
        """Return the fields of `WetOnsets`, from the layer on each solid and the inceptions in the field with it.

        The route's gap has `across` times the source's voltage. The `factors` multiply the two conductances of all
        layers, and may be arrays.
        """
        waveform, pressure, layer = self.waveform, self.pressure_kpa, wet.layer
        if not all(layers[part].film_s for part in layer.parts):
            return WetOnsets()
        film, given = layer.film({part: layers[part].film_s for part in layer.parts})
        conductance = factors[0] * given

        def arc_over(width: float, breakdown: float) -> Values:
            fed = wet_layer.arc_sustaining_voltage(
                width, _arc_form_factor(layer, film.form_factor) / conductance, pressure
            )
            return np.maximum(breakdown, math.sqrt(2) * fed)

        drying = waveform.drying(conductance, film.band_field)
        gap_arc: Values = NEVER_KV
        if layer.gaps:
            gap_arc = arc_over(
                sum(gap.width for gap in layer.gaps), sum(self._gap(gap, inceptions, across) for gap in layer.gaps)
            )
        found = (
            # No current flows, and so no band dries, until arcs span the gaps.
            np.maximum(drying, gap_arc) if layer.gaps else drying,
            arc_over(wet_layer.FIRST_BAND_WIDTH, streamer.PASCHEN_MINIMUM),
            gap_arc,
            # An arc needs as long to run as a band needs to dry.
            np.where(np.isfinite(drying), self._arc_propagation(wet, layers, factors[1]), NEVER_KV),
        )
        return tuple(np.where(kv < NEVER_KV, np.minimum(kv / across, NEVER_KV), NEVER_KV) for kv in found)

    def _gap(self, gap: LayerGap, inceptions: Inceptions, across: float) -> float:
        """Return the breakdown of a gap that takes the whole voltage. A dry band's edges start a streamer at once."""
        if gap.in_solids:
            return self.hop_breakdown(gap)
        near = lengths(inceptions.screening.probes.points[:, None] - gap.ends).min(axis=1) < GAP_REACH * gap.width
        inception = 0.0 if gap.given else self.streamer_inception(inceptions.streamer_kv[near].min(initial=NEVER_KV))
        by_streamer = max(across * inception, self.crossing(gap.width), streamer.PASCHEN_MINIMUM)
        return float(min(by_streamer, self.uniform_breakdown(gap.width)))

    def _arc_propagation(self, wet: WetRoute, layers: Mapping[str, Layer], factor: Values) -> Values:
        """A short cut lies beside the layer and gets only a share of the voltage, so its breakdown adds on."""
        uniform, (film, conductance) = (
            wet.layer.uniform_film,
            wet.layer.film({p: each.arc_s for p, each in layers.items()}),
        )
        form_factor = _arc_form_factor(wet.layer, uniform.form_factor * wet.creepage_mm / wet.layer.creepage.length)
        equivalent = factor * conductance * uniform.form_factor / film.form_factor
        rms = wet_layer.obenaus_flashover(wet.creepage_mm, form_factor, equivalent, self.pressure_kpa)
        short_cuts = sum(map(self.hop_breakdown, wet.short_cuts))
        return math.sqrt(2) * rms + float(short_cuts)


def _arc_form_factor(layer: WetLayer, form_factor: float) -> float:
    """Return the form factor of that part of a layer which feeds one arc. A planar layer is endlessly wide."""
    return max(0.0 if layer.geometry.specimen.mesh.depth else form_factor, 1 / wet_layer.WIDEST_STRIP)


@lru_cache(maxsize=4)
def _uniform_hops(droplets: Droplets, arcing: float, density: float) -> float:
    """Return the least sum of the voltages that break the dry hops between the droplets as uniform gaps."""
    hops = droplets.hops.copy()
    hops[0, -1] = hops[-1, 0] = arcing
    return cheapest_path(np.asarray(streamer.bruce_breakdown(hops, density)))


def cheapest_path(costs: Floats) -> float:
    """Return the least sum of costs[i, j] over a path from the first node to the last."""
    # scipy reads a zero as no edge at all.
    return float(dijkstra(csr_array(costs + 1e-7), indices=0)[-1])
