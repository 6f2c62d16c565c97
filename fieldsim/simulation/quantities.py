"""Pack a simulation into the numbers that a voltage model sees.

The `RouteOnsets` of onsets.py come in, with the geometry and the state of the surface. `Quantities` go out, as
voltage/quantities.py defines them, and `events_of` in voltage/prediction.py takes them next.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.physics.events import NEVER_KV, Onsets, route_breakdown
from fieldsim.simulation.mechanisms import WetOnsets
from fieldsim.simulation.onsets import ArcRoute, PartialDischarge, RouteOnsets, SparkRoute
from fieldsim.simulation.problem import Problem
from fieldsim.simulation.weather.surface import States
from fieldsim.voltage.fitted_constants import Constants, fitted_onsets
from fieldsim.voltage.intervals import MeasuredWidths, low_onsets
from fieldsim.voltage.quantities import CaseQuantities, Quantities, RouteQuantities

# Routes are chosen before the model is known. These constants stand for a surface that is clearly weaker than free air.
WEAK_SURFACE = Constants(log_crossing=-0.2)


def quantities_of(
    problem: Problem, geometry: GeometryAnalysis, features: dict[str, float], onsets: RouteOnsets, part: str
) -> Quantities:
    """Return the quantities of a simulation. `part` names the solid whose surface they describe.

    Of all sparks, three are kept: the weakest, the one whose interval reaches lowest, and the weakest if surfaces are
    weaker than free air.
    """
    case = _case_quantities(problem, geometry, onsets, part)
    first, beside_a_solid = onsets.partial_discharges
    arc, first_arc, _ = wet_routes_in_table(onsets)
    candidates = [_route(onsets, first, spark, arc) for spark in onsets.sparks]
    lowest_interval, on_weak_surface = _other_critical_sparks(case, candidates)
    second = _route(onsets, beside_a_solid, onsets.sparks[lowest_interval], first_arc)
    return Quantities(features, case, (candidates[0], second, candidates[on_weak_surface]))


def wet_routes_in_table(onsets: RouteOnsets) -> tuple[ArcRoute | None, ...]:
    """Return the wet route that goes with each of the three routes of `Quantities`."""
    weakest = next(iter(onsets.arcs), None)
    return weakest, onsets.first_arc, weakest


def surface_quantities(state: States) -> dict[str, Any]:
    """Return the fields of `CaseQuantities` that the state of the surface gives."""
    return {
        "dew_g_m2": state["dew_g_m2"],
        "damp_salt_mg_cm2": state["damp_salt_mg_cm2"],
        "film_s": state["sheet_conductance_s"],
        "arc_layer_s": state["arc_conductance_s"],
        "surface_humidity_percent": state["relative_humidity_percent"],
        "surface_temperature_c": state["temperature_c"],
        "frost": 1.0 * state["frost"],
        "humidity_g_m3": state["absolute_humidity_g_m3"] / state["air_density"],
        "air_density": state["air_density"],
    }


def _route(onsets: RouteOnsets, first: PartialDischarge, spark: SparkRoute, arc: ArcRoute | None) -> RouteQuantities:
    wettest = arc.wettest if arc else WetOnsets()
    length = spark.spark.route.length_in(Medium.GAS, Medium.SURFACE, Medium.WATER)
    return RouteQuantities(
        onsets.combined(first, spark.onsets, arc),
        wettest.dry_band_formation,
        wettest.arc_ignition,
        wettest.arc_propagation,
        first.on_surface,
        first.exposed,
        route_mm=max(length, 1e-3),
        along_surface=spark.spark.shape.along_surface,
        route_dry_share=spark.onsets.dry_share,
        positive_share=spark.onsets.positive_share,
    )


def _other_critical_sparks(case: CaseQuantities, routes: Sequence[RouteQuantities]) -> tuple[int, int]:
    """Return the index of the spark whose interval reaches lowest, and that of the weakest under `WEAK_SURFACE`."""
    onsets, *others = zip(*routes, strict=True)
    stacked = RouteQuantities(Onsets(*np.transpose(onsets)), *np.array(others))
    q = {name: np.atleast_1d(value) for name, value in (vars(case) | stacked.columns()).items()}
    low, on_weak_surface = low_onsets(q, WEAK_SURFACE, MeasuredWidths()), fitted_onsets(q, WEAK_SURFACE)
    return int(route_breakdown(low).kv_peak.argmin()), int(route_breakdown(on_weak_surface).kv_peak.argmin())


def _case_quantities(problem: Problem, geometry: GeometryAnalysis, onsets: RouteOnsets, part: str) -> CaseQuantities:
    surface, droplets = problem.surfaces[part], geometry.specimen.droplets
    gas, gliding = onsets.weakest_spark("gas"), onsets.weakest_spark("gliding spark")
    return CaseQuantities(
        streamer_inception_kv=min(each.onsets.inception for each in onsets.sparks),
        streamer_crossing_kv=gas.onsets.crossing if gas else NEVER_KV,
        gliding_spark_kv=gliding.onsets.crossing + gliding.onsets.gliding if gliding else NEVER_KV,
        dry_share=gas.onsets.dry_share if gas else 1.0,
        droplet_area_mm2=droplets.wetted_area if droplets else 0.0,
        **surface_quantities(vars(surface)),
        arcing_mm=float(f"{geometry.shortest.length:.4g}"),
        creepage_mm=float(f"{geometry.creepage.length:.4g}") if geometry.creepage else 0.0,
        permittivity=problem.materials[part].permittivity if part in problem.materials else 1.0,
        frequency_hz=problem.waveform.frequency_hz,
        ramp_kv_s=problem.waveform.ramp_kv_s or 0.0,
        crest_factor=problem.waveform.crest_factor,
        path_height_mm=problem.arrangement.path_height,
        shape=problem.arrangement.shape + (" near a wall" if geometry.arcs_to_wall else ""),
        waveform=problem.waveform.name,
    )
