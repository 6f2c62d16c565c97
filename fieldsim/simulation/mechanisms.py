"""Apply the formulas of `physics` to one discharge route, in the air and under the waveform of one problem.

onsets.py passes in a spark, a wet route or a rain route, and gets back the voltage at which each mechanism can happen
on it. No fitted constant is applied yet. All voltages are in peak kV. The onsets of a whole route are voltages of the
source: they are divided by `across`, the share of the source's voltage that lies across the route's gap.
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
from fieldsim.discharge.inception import Inceptions
from fieldsim.discharge.rain_routes import RainRoute
from fieldsim.discharge.route import Route
from fieldsim.discharge.route_shape import RouteShape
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

# A site can start the breakdown of a gap in a wet layer if it is within this many gap widths of its ends. Assumed.
GAP_REACH = 1.5
# Along a solid, a positive streamer from the far end meets a negative one, and crosses this share of the route.
# Chosen with composite insulators' ratings in view.
POSITIVE_ALONG_A_SOLID = 0.85


class SparkOnsets(NamedTuple):
    """The onsets of one spark route. `physics.events.Onsets` explains the first five fields."""

    inception: float
    crossing: float
    gliding: float
    puncture: float
    uniform_breakdown: float
    polarity: Polarity
    """The polarity of the live conductor at which the crossing needs less voltage."""
    positive_share: float
    """The share of the route's gas that positive streamers then cross."""
    dry_share: float
    """The crossing voltage divided by that of the same route without its water."""

    @property
    def breakdown(self) -> float:
        from_the_site = max(self.inception, self.crossing + self.gliding + self.puncture)
        return min(from_the_site, self.uniform_breakdown + self.puncture)


class WetOnsets(NamedTuple):
    """The onsets of one route over a wet layer. `physics.events.Onsets` explains the fields."""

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
    """The name and the dielectric strength [kV/mm] of each solid."""

    @classmethod
    def of(cls, problem: Problem) -> Self:
        air, strengths = problem.air, tuple((name, each.strength_kv_mm) for name, each in problem.materials.items())
        return cls(problem.waveform, air.air_density, air.absolute_humidity_g_m3, air.pressure_kpa, strengths)

    def streamer_inception(self, in_dry_air: Values) -> Values:
        """Return the inception voltage in this air and at this frequency, given that in dry air at a low frequency."""
        humidity = humidity_factor(self.humidity_g_m3, self.density, streamer.INCEPTION_HUMIDITY_SLOPE)
        return np.where(in_dry_air < NEVER_KV, self.waveform.weakening * humidity * in_dry_air, NEVER_KV)

    def partial_discharges(self, inceptions: Inceptions) -> Floats:
        """Return the partial-discharge inception at each screened site. Humidity does not affect Paschen's curve."""
        short = np.where(inceptions.short_line_kv < NEVER_KV, self.waveform.weakening, 1) * inceptions.short_line_kv
        return np.minimum(self.streamer_inception(inceptions.streamer_kv), short)

    def uniform_breakdown(self, length: Values) -> Values:
        """Return the breakdown voltage of uniform gaps of those lengths [mm]. No gap of the same length holds more."""
        by_streamer = self.streamer_inception(streamer.uniform_inception(length, self.density))
        return np.minimum(by_streamer, self.waveform.weakening * streamer.townsend_breakdown(length, self.density))

    def crossing(self, length: Values, positive_share: float = 1.0, asymmetry: float = 0.0) -> Values:
        return self.waveform.crossing(length, self.density, self.humidity_g_m3, positive_share, asymmetry)

    def of_spark(self, route: Route, shape: RouteShape, inception_kv: float, voltage: complex) -> SparkOnsets:
        """Return the onsets of a spark, given the inception at its site in dry air.

        `voltage` is the phasor across its gap at 1 V of the source.
        """
        asymmetry, across = shape.asymmetry, abs(voltage)
        glides = bool(len(route.backing))
        # Positive streamers need less field than negative ones, so the polarity that gives them more length governs.
        ahead = route.earthward_share if voltage.real >= 0 else 1 - route.earthward_share
        shares: dict[Polarity, float] = {"positive": ahead, "negative": 1 - ahead}
        polarity = max(self.waveform.polarities, key=shares.__getitem__)
        least_share = 0.0 if glides or route.to_blunt_end else POSITIVE_ALONG_A_SOLID * shape.along_surface
        share = max(shares[polarity], least_share)

        gas_mm, water_mm = route.length_in(Medium.GAS, Medium.SURFACE), route.length_in(Medium.WATER)
        crossing = float(self.crossing(gas_mm, share, asymmetry)) if gas_mm else 0.0
        dry_share = crossing / float(self.crossing(gas_mm + water_mm, share, asymmetry)) if water_mm else 1.0
        crossing, gliding = self._gliding(route, share, asymmetry) if glides else (crossing, 0.0)
        inception = float(self.streamer_inception(inception_kv))
        loss_by_density = float(streamer.log_ramp(self.density, streamer.STABILISED_DENSITIES))
        if loss := max(self.waveform.stabilisation_loss, loss_by_density):
            factor = float(streamer.without_stabilisation(crossing + gliding, across * inception, loss))
            crossing, gliding = factor * crossing, factor * gliding

        hops = route.per_hop(route.gas_lengths)
        # The dry hops between droplets are left to `water_bridge`.
        uniform = NEVER_KV if water_mm else float(np.sum(self.uniform_breakdown(hops[hops > 0]))) / across
        puncture = self._puncture(route, dict(shape.foil_gains))
        costs = crossing / across, gliding / across, puncture / across
        return SparkOnsets(inception, *costs, uniform, polarity, share, dry_share)

    def _gliding(self, route: Route, positive_share: float, asymmetry: float) -> tuple[float, float]:
        """Return the crossing and gliding voltages, with the route split between them so that their sum is least.

        The spark glides first where the other conductor is closest behind the surface. If gliding saves nothing, the
        split that comes closest is returned, since its interval may still reach lower. An air gap behind the solid
        lowers the capacitance. That gap may also break down: its breakdown voltage is then added, and also carries the
        spark over the gap at the end.
        """
        in_gas = route.gas_lengths > 0
        steps = route.gas_lengths[in_gas]
        with_gap, without_gap, widths = route.backing[in_gas].T
        rise, density, options = self.waveform.rise_per_us, self.density, []
        for thickness, broken in ((with_gap, 0 * widths), (without_gap, widths))[: 1 + bool(widths.any())]:
            order = np.argsort(thickness)
            backed = np.cumsum(steps[order])
            mean, gap = (np.cumsum((steps * each)[order]) / backed for each in (thickness, broken))
            gap_breakdown = np.where(gap, self.uniform_breakdown(gap), 0)
            gliding = streamer.toepler_gliding(backed, mean, rise, density) + gap_breakdown
            rest = (steps.sum() - backed - gap).clip(min=1e-9)
            options.append(np.array([self.crossing(rest, positive_share, asymmetry), gliding]))
        costs = np.hstack(options)
        saved = (self.crossing(steps.sum(), positive_share, asymmetry) - costs[0]).clip(min=1e-9)
        best = costs.sum(axis=0).argmin() if (costs[1] < saved).any() else (costs[1] / saved).argmin()
        crossing, gliding = costs[:, best].tolist()
        return crossing, gliding

    def _puncture(self, route: Route, gains: Mapping[int, float]) -> float:
        """Return the voltage that punctures the solids of a route. `gains` are the factors for grading foils, by hop.

        All solid between two metal parts counts as one wall, so that neither a joint nor a crack makes it stronger.
        """
        walls: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        hops = np.cumsum(route.media == Medium.METAL)
        for segment, shares in route.solids.items():
            for part, share in shares.items():
                walls[hops[segment]][part] += share * route.lengths[segment]
        return sum((gains.get(hop, 1.0) * self.wall_breakdown(wall) for hop, wall in walls.items()), 0.0)

    def wall_breakdown(self, thicknesses: Mapping[str, float]) -> float:
        """Return the puncture voltage of a wall, given the thickness [mm] of each solid. The squared voltages add."""
        strengths, total = dict(self.strengths), sum(thicknesses.values())
        if not total:
            return 0.0
        strength = math.sqrt(sum(each * strengths[part] ** 2 for part, each in thicknesses.items()) / total)
        return self.waveform.solid_factor * float(solid.puncture_voltage(total, strength))

    def hop_breakdown(self, gap: LayerGap) -> float:
        """Return the highest voltage that a hop can hold: its gas counts as a uniform gap, and its solids as a wall."""
        return (float(self.uniform_breakdown(gap.in_gas)) if gap.in_gas else 0.0) + self.wall_breakdown(gap.in_solids)

    def water_bridge(self, geometry: GeometryAnalysis, conductivity: float | None, across: float) -> float:
        """Return the highest voltage that a row of droplets of that conductivity [S/m] can hold."""
        droplets, arcing = geometry.specimen.droplets, geometry.shortest.length
        if not droplets:
            return NEVER_KV
        boiling = float(self.waveform.drying((conductivity or 0.0) * droplets.cap.mean_height * 1e-3, 1 / arcing))
        dry_hops = self.waveform.weakening * _uniform_hops(droplets, arcing, self.density)
        return min(max(dry_hops, boiling) / across, NEVER_KV)

    def in_rain(self, route: RainRoute, films: Mapping[str, Values]) -> Values:
        """Return the flashover voltage across a route in rain, given the sheet conductance [S] on each solid."""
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

        `factors` multiply the two conductances of every `Layer`. They may be arrays, for many weathers at once.
        """
        layer = wet.layer
        if not all(layers[part].film_s for part in layer.parts):
            return WetOnsets()
        film, given = layer.film({part: layers[part].film_s for part in layer.parts})
        conductance = factors[0] * given

        def arc_over(width: float, breakdown: float) -> Values:
            resistance = _arc_form_factor(layer, film.form_factor) / conductance
            sustaining_rms = wet_layer.arc_sustaining_voltage(width, resistance, self.pressure_kpa)
            return np.maximum(breakdown, math.sqrt(2) * sustaining_rms)

        drying = self.waveform.drying(conductance, film.band_field)
        gap_arc: Values = NEVER_KV
        if layer.gaps:
            breakdown = sum(self._gap_breakdown(gap, inceptions, across) for gap in layer.gaps)
            gap_arc = arc_over(sum(gap.width for gap in layer.gaps), breakdown)
        found = (
            # No current flows, and so no band dries, until arcs span the gaps.
            np.maximum(drying, gap_arc) if layer.gaps else drying,
            arc_over(wet_layer.FIRST_BAND_WIDTH, streamer.PASCHEN_MINIMUM),
            gap_arc,
            # An arc needs as long to propagate as a band needs to dry, so an impulse is too short for both.
            np.where(np.isfinite(drying), self._arc_propagation(wet, layers, factors[1]), NEVER_KV),
        )
        return tuple(np.where(kv < NEVER_KV, np.minimum(kv / across, NEVER_KV), NEVER_KV) for kv in found)

    def _gap_breakdown(self, gap: LayerGap, inceptions: Inceptions, across: float) -> float:
        """Return the breakdown voltage of a gap in a wet layer. A given dry band's edges start a streamer at once."""
        if gap.in_solids:
            return self.hop_breakdown(gap)
        near = lengths(inceptions.screening.screened.points[:, None] - gap.ends).min(axis=1) < GAP_REACH * gap.width
        inception = 0.0 if gap.given else self.streamer_inception(inceptions.streamer_kv[near].min(initial=NEVER_KV))
        by_streamer = max(across * inception, self.crossing(gap.width), streamer.PASCHEN_MINIMUM)
        return float(min(by_streamer, self.uniform_breakdown(gap.width)))

    def _arc_propagation(self, wet: WetRoute, layers: Mapping[str, Layer], factor: Values) -> Values:
        """Return the voltage at which an arc propagates over the whole wet layer.

        A short cut lies beside the layer and gets only a share of the voltage, so its breakdown voltage is added.
        """
        uniform = wet.layer.uniform_film
        film, conductance = wet.layer.film({part: each.arc_s for part, each in layers.items()})
        form_factor = _arc_form_factor(wet.layer, uniform.form_factor * wet.creepage_mm / wet.layer.creepage.length)
        equivalent = factor * conductance * uniform.form_factor / film.form_factor
        rms = wet_layer.obenaus_flashover(wet.creepage_mm, form_factor, equivalent, self.pressure_kpa)
        return math.sqrt(2) * rms + sum(map(self.hop_breakdown, wet.short_cuts))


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
