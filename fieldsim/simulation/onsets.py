"""Give every discharge route of one problem its onsets: the voltages [peak kV] at which its mechanisms can happen.

`simulate` passes in the sites and routes that `discharge.finder` found. `route_onsets` applies mechanisms.py to each
and returns `RouteOnsets`, sorted with the weakest route first. quantities.py then hands them to the voltage model.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.geometry import Gap
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.drops import DropOnset
from fieldsim.discharge.finder import DischargeFinder, Discharges, Spark
from fieldsim.discharge.route_shape import beside_a_solid
from fieldsim.discharge.wet_routes import WetRoute
from fieldsim.physics.events import NEVER_KV, Event, Onsets, events
from fieldsim.physics.streamer import PASCHEN_MINIMUM
from fieldsim.simulation.mechanisms import Mechanisms, SparkOnsets, WetOnsets
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.water import RainFlashover, drop_coronas, rain_flashover

# Routes are ranked by breakdown × inception**TIE. So of two nearly equal routes, the one that starts first governs.
TIE = 2e-3
# The points of a sweep over films share their routes and their air, and so these onsets. No argument may refer to a
# mesh, or this cache would keep it in memory.
_spark_onsets = lru_cache(maxsize=512)(Mechanisms.of_spark)


class PartialDischarge(NamedTuple):
    """The partial-discharge (corona) inception voltage of one site, and where that site lies."""

    kv_peak: float = NEVER_KV
    on_surface: float = 0.0
    """1 if the site lies beside a solid, and 0 if it lies far from one."""
    exposed: float = 1.0
    """0 if the site lies in a sealed void, and otherwise 1."""


class SparkRoute(NamedTuple):
    """The route of a spark from one site to the other conductor, with its onsets."""

    spark: Spark
    onsets: SparkOnsets

    @property
    def kind(self) -> str:
        return "puncture" if self.onsets.puncture else "gliding spark" if self.onsets.gliding else "gas"


class ArcRoute(NamedTuple):
    """The route of an arc over a wet layer, with its onsets."""

    wet: WetRoute
    onsets: WetOnsets
    wettest: WetOnsets
    """The onsets if the salt is as wet as it can be in this weather."""
    gap: Gap
    across: float
    """The voltage across the gap, as a share of the source's voltage."""


@dataclass(frozen=True, eq=False)
class RouteOnsets:
    """The onsets of all routes of one problem. `sparks` and `arcs` each have the weakest route first."""

    partial_discharges: tuple[PartialDischarge, PartialDischarge]
    """The lowest partial-discharge inception of all sites, and the lowest of the sites beside an exposed solid."""
    sparks: list[SparkRoute]
    arcs: list[ArcRoute]
    water_bridge: float
    drop: DropOnset
    in_rain: dict[Gap, RainFlashover]
    paschen_minimum: float

    @property
    def rain(self) -> RainFlashover:
        return min(self.in_rain.values(), key=lambda each: each.kv_peak)

    def of_gap(self, gap: Gap) -> "RouteOnsets":
        """Return the onsets of one gap alone. A water bridge counts only for the gap that has the weakest spark."""
        sparks = [each for each in self.sparks if each.spark.gap is gap]
        arcs = [each for each in self.arcs if each.gap is gap]
        bridge = self.water_bridge if self.sparks[0].spark.gap is gap else NEVER_KV
        return replace(self, sparks=sparks, arcs=arcs, water_bridge=bridge, in_rain={gap: self.in_rain[gap]})

    def weakest_spark(self, kind: str) -> SparkRoute | None:
        return next((each for each in self.sparks if each.kind == kind), None)

    @property
    def first_arc(self) -> ArcRoute | None:
        """The wet route on which an arc ignites at the lowest voltage."""
        return min(self.arcs, key=lambda each: each.wettest.band_arc, default=None)

    def combined(self, first: PartialDischarge, spark: SparkOnsets, arc: ArcRoute | None) -> Onsets:
        """Return the onsets of one partial discharge, one spark and one wet route, ready for `physics.events`."""
        wet = arc.onsets if arc else WetOnsets()
        return Onsets(
            partial_discharge=first.kv_peak,
            inception=spark.inception,
            crossing=spark.crossing,
            gliding=spark.gliding,
            puncture=spark.puncture,
            uniform_breakdown=spark.uniform_breakdown,
            water_bridge=self.water_bridge,
            drop_corona=self.drop.kv_peak,
            rain_flashover=self.rain.kv_peak,
            paschen_minimum=self.paschen_minimum,
            **wet._asdict(),
        )

    @cached_property
    def events(self) -> dict[str, Event]:
        """The three events from the physical criteria alone, with no fitted constants."""
        first, spark = self.partial_discharges[0], self.sparks[0].onsets
        each = [events(self.combined(first, spark, arc)) for arc in [*self.arcs, None]]
        return {name: min((found[name] for found in each), key=lambda event: float(event.kv_peak)) for name in each[0]}


def route_onsets(problem: Problem, finder: DischargeFinder, found: Discharges) -> RouteOnsets:
    """Return the onsets of the partial discharges, sparks, wet routes, drops and rain of a problem."""
    mechanisms = Mechanisms.of(problem)
    gap_voltages = finder.geometry.stressed_gaps(found.clean_field)
    drops = drop_coronas(problem, finder, found)
    sparks = _spark_routes(problem, finder, found, drops)
    inception_kv = min(drops[0].kv_peak, *(each.onsets.inception for each in sparks))
    highest_to_earth = max(map(abs, problem.potentials))
    return RouteOnsets(
        _partial_discharges(mechanisms, finder, found, problem.ageing),
        sparks,
        _arc_routes(problem, finder, found, gap_voltages),
        mechanisms.water_bridge(finder.geometry, problem.air.droplet_conductivity_s_m, highest_to_earth),
        drops[0],
        {gap: rain_flashover(problem, finder, gap, across, inception_kv) for gap, across in gap_voltages.items()},
        PASCHEN_MINIMUM / max(gap_voltages.values()),
    )


def _spark_routes(
    problem: Problem, finder: DischargeFinder, found: Discharges, drops: list[DropOnset]
) -> list[SparkRoute]:
    """Return the sparks from the sites in the mesh and from the drops that are not meshed, the weakest first."""
    mechanisms, field, routes = Mechanisms.of(problem), found.clean_field, []
    for spark in found.sparks:
        onsets = _spark_onsets(mechanisms, spark.route, spark.shape, spark.inception_kv, spark.gap.voltage(field))
        if spark.route.length_in(Medium.WATER):  # it starts at the latest when the first drop discharges
            onsets = onsets._replace(inception=min(drops[0].kv_peak, onsets.inception))
        routes.append(SparkRoute(spark, onsets))
    for drop in drops:
        if drop.place_mm and (problem.drop or problem.rain):
            in_dry_air = drop._replace(kv_peak=drop.kv_peak / float(mechanisms.streamer_inception(1.0)))
            for spark in finder.sparks_from(in_dry_air, field):
                onsets = mechanisms.of_spark(spark.route, spark.shape, spark.inception_kv, spark.gap.voltage(field))
                routes.append(SparkRoute(spark, onsets))
    return sorted(routes, key=_weakest_then_shortest)


def _arc_routes(
    problem: Problem, finder: DischargeFinder, found: Discharges, gap_voltages: dict[Gap, float]
) -> list[ArcRoute]:
    """Return the routes over the wet layers of all gaps, the weakest first."""
    layers = {name: surface.layer for name, surface in problem.surfaces.items()}
    wettest = {name: surface.wettest_layer for name, surface in problem.surfaces.items()}
    if not any(layer.film_s for layer in wettest.values()):
        return []
    onsets_on, routes = Mechanisms.of(problem).of_wet_route, []
    for gap, across in gap_voltages.items():
        for wet in finder.wet_routes(gap):
            expected = worst = WetOnsets(*map(float, onsets_on(wet, layers, found.inceptions, across)))
            if wettest != layers:
                worst = WetOnsets(*map(float, onsets_on(wet, wettest, found.inceptions, across)))
            routes.append(ArcRoute(wet, expected, worst, gap, across))
    return sorted(routes, key=lambda each: (each.onsets.flashover, each.wettest.flashover))


def _partial_discharges(
    mechanisms: Mechanisms, finder: DischargeFinder, found: Discharges, ageing: bool
) -> tuple[PartialDischarge, PartialDischarge]:
    """Return `RouteOnsets.partial_discharges`, from the fields with and without films."""
    sites = [np.array([PartialDischarge()])]
    for inceptions in dict.fromkeys((found.inceptions, found.clean_inceptions)):
        screening, screened = inceptions.screening, inceptions.screening.screened
        beside = beside_a_solid(screened.clearances, finder.geometry.shortest.length)
        exposed = ~screened.sites.sealed[screened.numbers]
        rows = np.column_stack([mechanisms.partial_discharges(inceptions), beside, exposed])
        sites.append(rows[~screening.harmless] if ageing else rows)
    kv, on_surface, exposed = (every := np.vstack(sites)).T
    first, in_the_weather = kv.argmin(), np.where(on_surface * exposed > 0.5, kv, np.inf).argmin()
    return PartialDischarge(*every[first]), PartialDischarge(*every[in_the_weather])


def _weakest_then_shortest(each: SparkRoute) -> tuple[float, float]:
    return each.onsets.breakdown * each.onsets.inception**TIE, float(each.spark.route.lengths.sum())
