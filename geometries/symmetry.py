"""How a mesh stands for a whole model in space."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geometries.arrays import Floats, Point, lengths, unit_vectors

Vectors = NDArray[Any]
"""Real or complex, [point, axis]."""


@dataclass(frozen=True)
class Symmetry:
    """None at all: the mesh is the whole model."""

    @property
    def copies(self) -> int:
        """How many images of the mesh make the whole model."""
        return 1

    def placed(self, points: Floats) -> Floats:
        """Where points of the mesh lie in space."""
        return points

    def placed_vectors(self, vectors: Vectors) -> Vectors:
        return vectors

    def folded(self, points: Floats) -> Floats:
        """The points of the mesh that stand for points in space."""
        return points

    def unfolded_vectors(self, vectors: Vectors, points: Floats) -> Vectors:
        """Vectors at points in space, from those at their folded points."""
        return vectors

    def in_space(self, given: Floats) -> Floats:
        """Return points as a user gives them, with all their coordinates."""
        return given

    def images(self, points: Floats, shares: Floats) -> Floats:
        """Return one of the places in space that each point stands for. Even `shares` in 0 to 1 choose them evenly."""
        return points

    def confined(self, points: Floats) -> Floats:
        """Points in the mesh's own coordinates, brought back to its side of the plane or axis."""
        return self.folded(self.placed(points))


@dataclass(frozen=True)
class Mirror(Symmetry):
    """The mesh is the half that the unit `normal` points into."""

    origin: Point
    normal: Point

    @property
    def copies(self) -> int:
        return 2

    def heights(self, points: Floats) -> Floats:
        heights: Floats = (points - self.origin) @ self.normal
        return heights

    def reflected(self, points: Floats) -> Floats:
        return np.asarray(points - 2 * np.outer(self.heights(points), self.normal))

    def maps_onto_themselves(self, points: Floats, slack: float) -> bool:
        """Return whether each point's image lies within `slack` of one of the points."""
        return bool((lengths(self.reflected(points)[:, None] - points).min(axis=1, initial=np.inf) < slack).all())

    def images(self, points: Floats, shares: Floats) -> Floats:
        return np.where(shares[:, None] < 0.5, points, self.reflected(points))

    def folded(self, points: Floats) -> Floats:
        return np.asarray(points - 2 * np.outer(self.heights(points).clip(max=0), self.normal))

    def unfolded_vectors(self, vectors: Vectors, points: Floats) -> Vectors:
        return vectors - 2 * np.outer((vectors @ self.normal) * (self.heights(points) < 0), self.normal)


@dataclass(frozen=True)
class Flat(Symmetry, ABC):
    """The mesh is a section. Its two coordinates run from `origin` along the unit vectors of `frame`."""

    origin: Point

    @property
    @abstractmethod
    def frame(self) -> Floats: ...

    def placed(self, points: Floats) -> Floats:
        placed: Floats = self.origin + self.placed_vectors(points)
        return placed

    def placed_vectors(self, vectors: Vectors) -> Vectors:
        return np.asarray(vectors @ self.frame)

    def in_space(self, given: Floats) -> Floats:
        """Two coordinates name a point in the plane of the drawing."""
        square = int(np.abs(np.cross(*self.frame)).argmax())
        return np.insert(given, square, 0.0, axis=-1) if given.shape[-1:] == (2,) else given


@dataclass(frozen=True)
class Planar(Flat):
    """A part that has the same section at every depth."""

    right: Point
    up: Point

    @property
    def frame(self) -> Floats:
        return np.array([self.right, self.up])

    def images(self, points: Floats, shares: Floats) -> Floats:
        return self.placed(points)

    def folded(self, points: Floats) -> Floats:
        return np.asarray((points - self.origin) @ self.frame.T)

    def unfolded_vectors(self, vectors: Vectors, points: Floats) -> Vectors:
        return self.placed_vectors(vectors)


@dataclass(frozen=True)
class Axial(Flat):
    """A body of revolution."""

    axis: Point
    radial: Point

    @property
    def frame(self) -> Floats:
        return np.array([self.axis, self.radial])

    def images(self, points: Floats, shares: Floats) -> Floats:
        turns = 2 * np.pi * shares[:, None]
        outward = np.cos(turns) * self.radial + np.sin(turns) * np.cross(self.axis, self.radial)
        return np.asarray(self.origin + points[:, :1] * self.axis + points[:, 1:] * outward)

    def _split(self, points: Floats) -> tuple[Floats, Floats]:
        along = (points - self.origin) @ self.axis
        return along, points - self.origin - np.outer(along, self.axis)

    def folded(self, points: Floats) -> Floats:
        along, outward = self._split(points)
        return np.column_stack([along, lengths(outward)])

    def unfolded_vectors(self, vectors: Vectors, points: Floats) -> Vectors:
        outward = unit_vectors(self._split(points)[1] + 1e-12 * np.array(self.radial))
        return np.asarray(vectors[:, 1:] * outward + np.outer(vectors[:, 0], self.axis))
