"""What a spark meets on its route: how far it runs along a solid, and how unlike its two ends are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.grading import Foils
from fieldsim.discharge.route import Route
from fieldsim.solver.field import Field
from geometries.arrays import Floats

# All constants here are assumed.
# An end is fully sharp if its field is the second number times the route's weakest, and blunt below the first.
SHARP_RATIOS = (1.2, 3.0)
# The shares of the route's gas at which the field is read. The first and the last stand for its ends.
FIELD_SAMPLES = np.array([0.01, 0.085, 0.225, 0.4, 0.6, 0.775, 0.915, 0.99])
# Streamers start readily where metal meets a solid, so the ends of a route along one are at least this sharp.
ON_A_SOLID = 0.9
# A point is beside a solid within the first of these shares of the route's length, and clear of it beyond the second.
BESIDE_A_SOLID = (0.1, 0.25)
# A route runs along a solid if the second share of its points is beside one. A barrier stays below the first share.
ALONG_A_SOLID = (0.55, 0.85)
SURFACE_SAMPLES = (np.arange(12) + 0.5) / 12
GASES = (Medium.GAS, Medium.SURFACE)


class RouteShape(NamedTuple):
    along_surface: float = 0.0
    """This rises from 0 for a route in free gas to 1 for one along a solid."""
    asymmetry: float = 0.0
    """This rises from 0 between like ends to 1 from a point to a plane."""
    foil_gains: tuple[tuple[int, float], ...] = ()
    """Each hop that crosses floating foils, with the factor on its puncture voltage."""


def beside_a_solid(clearances: Floats, length: Floats | float) -> Floats:
    """Return 1 for a point near a solid and 0 for one far from it, on the scale of a discharge of that length."""
    return np.asarray(np.interp(clearances / length, BESIDE_A_SOLID, (1, 0)))


def shapes_of(
    routes: Sequence[Route], geometry: GeometryAnalysis, field: Field, foils: Foils
) -> dict[Route, RouteShape]:
    """Return the shape of each route in the field of the clean part."""
    shapes = {route: RouteShape(foil_gains=tuple(foils.gains(route, field).items())) for route in routes}
    if not (routes := [route for route in routes if route.length_in(*GASES)]):
        return shapes
    along = np.zeros(len(routes))
    if geometry.solids:
        points = np.vstack([route.at(SURFACE_SAMPLES, *GASES, Medium.WATER) for route in routes])
        totals = np.array([[route.length_in(*GASES, Medium.WATER)] for route in routes])
        beside = beside_a_solid(geometry.solids.nearest(points).distances.reshape(len(routes), -1), totals)
        along = np.interp(beside.mean(axis=1), ALONG_A_SOLID, (0, 1))
    found = field.system.locator.locate(np.vstack([route.at(FIELD_SAMPLES, *GASES) for route in routes]), (8, 48))
    strengths = np.where(found.cells >= 0, field.magnitude_at(found), np.inf).reshape(len(routes), -1)
    ratios = strengths[:, [0, -1]].clip(1e-12, 1e12) / strengths.min(axis=1, keepdims=True).clip(1e-12, 1e12)
    ends = np.maximum(np.interp(np.log(ratios), np.log(SHARP_RATIOS), (0, 1)), ON_A_SOLID * along[:, None])
    asymmetry = (1 - (1 - np.ptp(ends, axis=1)) / ON_A_SOLID).clip(min=0)
    found_shapes = zip(routes, along, asymmetry, strict=True)
    return shapes | {route: shapes[route]._replace(along_surface=a, asymmetry=b) for route, a, b in found_shapes}
