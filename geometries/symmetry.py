"""Symmetries, which map between the coordinates of a mesh and the whole model in space."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from geometries.arrays import Floats, Point, lengths, unit_vectors

Vectors = NDArray[Any]
"""Real or complex vectors [point, axis]."""


@dataclass(frozen=True)
class Symmetry:
    """The base class, which means no symmetry: the mesh is the whole model."""

    copies: ClassVar[int] = 1
    """How many images of the mesh make up the whole model."""

    def placed(self, points: Floats) -> Floats:
        """Return the positions in space of points in the mesh's coordinates."""
        return points

    def placed_vectors(self, vectors: Vectors) -> Vectors:
        return vectors

    def folded(self, points: Floats) -> Floats:
        """Return the points in the mesh's coordinates that represent these points in space."""
        return points

    def unfolded_vectors(self, vectors: Vectors, points: Floats) -> Vectors:
        """Return the vectors at `points` in space, given the vectors at the folded points."""
        return self.placed_vectors(vectors)

    def in_space(self, given: Floats) -> Floats:
        """Return the points that a user gave, completed to three coordinates."""
        return given

    def images(self, points: Floats, shares: Floats) -> Floats:
        """Return one image in space of each point. Uniform `shares` from 0 to 1 choose uniformly among the images."""
        return self.placed(points)

    def confined(self, points: Floats) -> Floats:
        """Return points in the mesh's coordinates, with those beyond the mirror plane or the axis reflected back."""
        return self.folded(self.placed(points))


@dataclass(frozen=True)
class Mirror(Symmetry):
    """A mirror plane through `origin`. The mesh is the half that the unit `normal` points into."""

    copies = 2

    origin: Point
    normal: Point

    def heights(self, points: Floats) -> Floats:
        """Return the signed distances from the plane [mm], which are positive on the meshed side."""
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
    """A symmetry whose mesh is a 2D section. Its coordinates run from `origin` along the unit vectors of `frame`."""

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
        """Return the points with three coordinates. Two coordinates mean a point in the plane of the drawing."""
        normal_axis = int(np.abs(np.cross(*self.frame)).argmax())
        return np.insert(given, normal_axis, 0.0, axis=-1) if given.shape[-1:] == (2,) else given


@dataclass(frozen=True)
class Planar(Flat):
    """A part that has the same section at every depth."""

    right: Point
    up: Point

    @property
    def frame(self) -> Floats:
        return np.array([self.right, self.up])

    def folded(self, points: Floats) -> Floats:
        return np.asarray((points - self.origin) @ self.frame.T)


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
