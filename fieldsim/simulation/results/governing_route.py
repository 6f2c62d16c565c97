"""The route of a flashover, as a result shows it."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from fieldsim.analysis.geometry import Gap
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.route import Route
from fieldsim.physics.waveform import Polarity
from fieldsim.simulation.onsets import RouteOnsets
from geometries.arrays import Floats
from geometries.symmetry import Symmetry

WET_MECHANISMS = ("dry-band arc", "pollution flashover")
MEDIUM_NAMES = {Medium.GAS: "gas", Medium.SOLID: "solid", Medium.WATER: "water", Medium.METAL: "floating metal"}

Point = tuple[float, ...]


@dataclass(frozen=True)
class Stretch:
    """A piece of a route that lies in one medium."""

    medium: str
    """One of gas, solid, water, floating metal, surface (which a spark glides over) and wet layer."""
    length_mm: float
    parts: tuple[str, ...]
    """The solids that it passes through."""
    points_mm: tuple[Point, ...]


@dataclass(frozen=True)
class GoverningRoute:
    polarity: Polarity | None
    """The polarity of the live conductor, or under AC of the half cycle. An arc over a wet layer has none."""
    starts_on: str | None
    """The kind of site at which the discharge starts. It is None for a route that needs no site."""
    start_mm: Point
    stretches: tuple[Stretch, ...]
    """The pieces of the route, from the first of its two conductors to the second."""
    conductors: tuple[str, str]

    @property
    def points(self) -> Floats:
        return np.array([point for each in self.stretches for point in each.points_mm] or [self.start_mm])

    def __str__(self) -> str:
        """Return the length in each medium, in words."""
        lengths: dict[str, float] = {}
        for each in self.stretches:
            lengths[each.medium] = lengths.get(each.medium, 0.0) + each.length_mm
        parts = dict.fromkeys(part for each in self.stretches for part in each.parts)
        names = {"solid": f"solid ({', '.join(parts)})"}
        return ", ".join(f"{length:.4g} mm of {names.get(medium, medium)}" for medium, length in lengths.items())


def governing_route(onsets: RouteOnsets, mechanism: str, symmetry: Symmetry) -> GoverningRoute:
    """Return the weakest route of a flashover's mechanism. If the model names no mechanism, the criteria choose it."""
    if mechanism == "not modelled":
        mechanism = str(onsets.events["flashover"].mechanism)
    if mechanism in WET_MECHANISMS and onsets.arcs:
        return _shown(onsets.arcs[0].wet.route, onsets.arcs[0].gap, None, None, "wet layer", symmetry)
    if mechanism == "rain flashover" and onsets.rain.route and onsets.rain.gap:
        return _shown(onsets.rain.route.route, onsets.rain.gap, None, None, "wet layer", symmetry)
    spark, found = onsets.weakest_spark(mechanism) or onsets.weakest_spark("gas") or onsets.sparks[0]
    if mechanism == "streamer inception" and onsets.sparks[0].kind != "puncture":
        spark, found = onsets.sparks[0]
    return _shown(spark.route, spark.gap, found.polarity, spark.starts_on, "surface", symmetry)


def _shown(
    route: Route, gap: Gap, polarity: Polarity | None, starts_on: str | None, surface: str, symmetry: Symmetry
) -> GoverningRoute:
    points, stretches = symmetry.placed(route.points), []
    for medium, group in groupby(np.flatnonzero(route.lengths).tolist(), key=lambda segment: route.media[segment]):
        segments = list(group)
        parts = dict.fromkeys(part for segment in segments for part in route.solids.get(segment, ()))
        corners = tuple(map(_rounded, points[[segments[0], *(segment + 1 for segment in segments)]]))
        length = float(route.lengths[segments].sum())
        stretches.append(Stretch(MEDIUM_NAMES.get(medium, surface), length, tuple(parts), corners))
    conductors = gap.live.label, gap.ground.label
    return GoverningRoute(polarity, starts_on, _rounded(points[route.site]), tuple(stretches), conductors)


def _rounded(point: Floats) -> Point:
    return tuple((point.round(3) + 0.0).tolist())
