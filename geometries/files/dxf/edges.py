"""Curves sampled into polylines of complex points, and the conversion back to lines, arcs and splines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from geometries.arrays import Complexes, Floats, lengths
from geometries.files.dxf.entities import Stroke
from geometries.outline import Curve, curve_through

Shape = Any
"""A Shapely geometry, or an array of them."""
Source = tuple[str, int]
"""The layer and the number of the stroke that an edge comes from."""
AXIS: Source = ("", -1)
SPLINE_STEP = np.radians(3)


@dataclass(frozen=True)
class Tolerance:
    """The distances below which flaws of a drawing are healed, in the drawing's unit."""

    gap: float
    """A loose end is joined to what lies within this distance."""

    @property
    def merge(self) -> float:
        """Curves within this distance are merged. It is smaller than `gap`, so that thin coatings survive."""
        return self.gap / 5

    @property
    def chord(self) -> float:
        """The chords between samples stay this close to their curve."""
        return self.gap / 500


@dataclass(frozen=True, eq=False)
class Edge:
    """An open polyline that approximates a stroke or a part of one."""

    points: Complexes
    is_arc: bool
    sources: frozenset[Source]
    """The strokes that run along this edge. There are several where a curve was drawn more than once."""

    @cached_property
    def line(self) -> Shape:
        return shapely.linestrings(xy(self.points))

    @cached_property
    def ends(self) -> tuple[complex, complex]:
        return complex(self.points[0]), complex(self.points[-1])

    @cached_property
    def along(self) -> Floats:
        """The arc length from the start to each point."""
        return np.concatenate([[0], np.abs(np.diff(self.points)).cumsum()])

    def curve(self, tolerance: Tolerance) -> Curve:
        """Return the edge as an exact curve: two points of a line, three of an arc, or more of a spline."""
        points = self.points
        chord = points[-1] - points[0]
        if np.abs(((points - points[0]) / chord).imag).max() * abs(chord) < tolerance.chord:
            return curve_through(xy(points[[0, -1]]))
        if self.is_arc:
            return curve_through(xy(points[[0, len(points) // 2, -1]]))
        # Length counts as well as turning, since a spline swings out between points that lie far apart.
        turned = np.concatenate([[0], np.abs(turns(points)), [0]]).cumsum()
        steps = turned / SPLINE_STEP + 8 * self.along / self.along[-1]
        chosen = np.interp(np.linspace(0, steps[-1], int(steps[-1]) + 1), steps, np.arange(len(points)))
        return curve_through(xy(points[np.unique(chosen.round().astype(int))]))


def edges_of(stroke: Stroke, number: int, tolerance: Tolerance) -> Iterator[Edge]:
    """Yield a stroke as open edges, sampled finely enough that their chords stay within the tolerance."""
    t = np.linspace(0, 1, stroke.spans + 1)
    points = stroke.at(t)
    for _ in range(8 if stroke.spans > 1 else 0):
        middles = (t[:-1] + t[1:]) / 2
        inner = stroke.at(middles)
        coarse = np.flatnonzero(lengths(inner - (points[:-1] + points[1:]) / 2) > tolerance.chord)
        if not len(coarse):
            break
        t, points = np.insert(t, coarse + 1, middles[coarse]), np.insert(points, coarse + 1, inner[coarse], axis=0)
    # Rounding puts the end of a half circle exactly on its axis.
    points = points.round(9 - int(np.log10(tolerance.gap))) + 0.0
    source = AXIS if stroke.is_centre_line else (stroke.layer, number)
    for part in _open_parts(points[:, 0] + 1j * points[:, 1]):
        yield Edge(part, stroke.is_arc, frozenset([source]))


def _open_parts(points: Complexes) -> Iterator[Complexes]:
    """Halve a curve until the ends of each part lie well apart."""
    if len(points) > 2 and 3 * abs(points[-1] - points[0]) < np.abs(np.diff(points)).sum():
        yield from _open_parts(points[: len(points) // 2 + 1])
        yield from _open_parts(points[len(points) // 2 :])
    elif points[0] != points[-1]:
        yield points


def turns(points: Complexes) -> Floats:
    """Return the angle [rad] by which a polyline turns left at each inner point."""
    steps = np.diff(points)
    return np.angle(steps[1:] * steps[:-1].conj())


def xy(points: Complexes) -> Floats:
    return np.column_stack([points.real, points.imag])


def points_of(shape: Shape) -> Complexes:
    points: Complexes = shapely.get_coordinates(shape) @ np.array([1, 1j])
    return points


def lines_of(edges: Iterable[Edge]) -> Shape:
    return np.array([edge.line for edge in edges], dtype=object)
