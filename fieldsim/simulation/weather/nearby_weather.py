"""Estimate the quantities of many weathers at once, from the simulation of one weather that is near them all.

The field and the routes are kept. The onsets on wet layers and in rain are computed anew, and those in the gas are
scaled with its density and humidity.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fieldsim.physics.constants import Values
from fieldsim.physics.events import NEVER_KV
from fieldsim.simulation.mechanisms import Mechanisms, WetOnsets
from fieldsim.simulation.onsets import ArcRoute
from fieldsim.simulation.quantities import surface_quantities, wet_routes_in_table
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.weather.surface import States
from fieldsim.voltage.quantities import ROUTES, Columns

# An inception voltage scales with the air as the breakdown of a uniform gap of this length [mm] does. Assumed.
AVALANCHE_LENGTH = 3.0
LAYERS = {
    "": ("sheet_conductance_s", "arc_conductance_s"),
    "wettest_": ("wetted_conductance_s", "wetted_arc_conductance_s"),
}


def quantities_nearby(s: Simulation, states: Mapping[str, States]) -> Columns:
    """Return the quantities with a row for each weather. `states` holds the arrays of each solid's surface.

    A layer that does not conduct in the simulation must not conduct in any of those weathers.
    """
    main, own = states[s.main_part], Mechanisms.of(s.problem)
    density, humidity, pressure = (main[name] for name in ("air_density", "absolute_humidity_g_m3", "pressure_kpa"))
    air = replace(own, density=density, humidity_g_m3=humidity, pressure_kpa=pressure)
    row = s.quantities.row()
    q: dict[str, Values | str] = row | surface_quantities(main)

    def scale(name: str, factor: Values) -> None:
        q[name] = kv if (kv := float(row[name])) >= NEVER_KV else kv * factor

    inception = air.uniform_breakdown(AVALANCHE_LENGTH) / own.uniform_breakdown(AVALANCHE_LENGTH)
    crossing = air.crossing(AVALANCHE_LENGTH) / own.crossing(AVALANCHE_LENGTH)
    gliding, drops = np.sqrt(density / own.density), 1.0 if own.waveform.deforms_drops else inception
    scale("streamer_inception_kv", inception)
    scale("streamer_crossing_kv", crossing)
    scale("gliding_spark_kv", gliding)
    factors = dict.fromkeys(("partial_discharge", "inception", "uniform_breakdown", "water_bridge"), inception)
    factors |= {"crossing": crossing, "gliding": gliding, "drop_corona": drops, "rain_flashover": 1.0}
    if route := s.onsets.rain.route:
        films = {name: each["rain_conductance_s"] for name, each in states.items()}
        simulated = {name: each.rain_conductance_s for name, each in s.problem.surfaces.items()}
        factors["rain_flashover"] = air.in_rain(route, films) / own.in_rain(route, simulated)
    for number, arc in zip(ROUTES, wet_routes_in_table(s.onsets), strict=True):
        for name, factor in factors.items():
            scale(f"{name}_kv_{number}", factor)
        if arc:
            wet = _wet_onsets(s, replace(own, pressure_kpa=pressure), arc, states)
            q |= {f"{name}_{number}": kv for name, kv in wet.items() if f"{name}_{number}" in row}
    return {name: np.broadcast_to(value, len(density)) for name, value in q.items()}


def _wet_onsets(
    s: Simulation, mechanisms: Mechanisms, arc: ArcRoute, states: Mapping[str, States]
) -> dict[str, Values]:
    found, part, surfaces = dict[str, Values](), arc.wet.layer.parts[0], s.problem.surfaces
    for prefix, names in LAYERS.items():
        layers = {name: each.wettest_layer if prefix else each.layer for name, each in surfaces.items()}
        film, under_arc = (states[part][name] / (given or 1.0) for name, given in zip(names, layers[part], strict=True))
        onsets = mechanisms.of_wet_route(arc.wet, layers, s.discharges.inceptions, arc.across, (film, under_arc))
        found |= {f"{prefix}{name}_kv": kv for name, kv in zip(WetOnsets._fields, onsets, strict=True)}
    return found
