"""Exact outlines in a plane, made of lines, arcs and splines."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geometries.arrays import Floats

XY = tuple[float, float]
Curve = tuple[XY, ...]
"""Two points make a line, three a circular arc through them, and more a smooth spline through them."""
Chain = tuple[Curve, ...]
"""Each curve starts exactly where the one before it ends."""

# Arcs are sampled at the multiples of this angle, so that arcs of one circle share their samples.
ARC_STEP = math.radians(1)


@dataclass(frozen=True)
class Outline:
    """An area, or an open line such as a foil."""

    chains: tuple[Chain, ...]
    """An area has its outer loop and then those of its holes. A line has one chain."""
    is_area: bool = True

    @property
    def turns(self) -> float:
        """The total angle through which its arcs and splines turn, in full circles."""
        steps = (np.diff(sampled((curve,)), axis=0) @ (1, 1j) for chain in self.chains for curve in chain if curve[2:])
        return float(sum(np.abs(np.angle(each[1:] * each[:-1].conj())).sum() for each in steps) / (2 * math.pi))

    def entities(self) -> list["Outline"]:
        """Return the pieces that become one Gmsh entity each: the whole area, or each curve of a line."""
        return [self] if self.is_area else [Outline(((curve,),), False) for curve in self.chains[0]]

    def mapped(self, move: Callable[[Floats], Floats]) -> "Outline":
        """Return the outline with its points moved. `move` must keep circles circular."""
        chains = (tuple(curve_through(move(np.array(curve))) for curve in chain) for chain in self.chains)
        return Outline(tuple(chains), self.is_area)


def curve_through(points: Floats) -> Curve:
    return tuple((x, y) for x, y in (points + 0.0).tolist())


def sampled(chain: Chain) -> Floats:
    """Return the points of a polyline that follows the chain closely."""
    curves = [_arc_samples(curve) if len(curve) == 3 else np.array(curve) for curve in chain]
    return np.vstack([curves[0][:1], *(curve[1:] for curve in curves)])


def _arc_samples(arc: Curve) -> Floats:
    start, middle, end = (complex(*point) for point in arc)
    ratio = (middle - start) / (end - start)
    if abs(ratio.imag) < 1e-9:
        return np.array(arc)
    centre = start + (end - start) * (ratio - abs(ratio) ** 2) / (2j * ratio.imag)
    sense = -np.sign(ratio.imag)
    first = sense * np.angle(start - centre)
    last = first + (sense * np.angle((end - centre) / (start - centre))) % (2 * math.pi)
    steps = np.arange(math.ceil(first / ARC_STEP + 1e-3), math.floor(last / ARC_STEP - 1e-3) + 1)
    inner = centre + abs(start - centre) * np.exp(1j * sense * ARC_STEP * steps)
    return np.vstack([arc[0], np.column_stack([inner.real, inner.imag]), arc[-1]])
