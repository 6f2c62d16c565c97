"""A route: the path of a discharge from the live conductor to earth, and the media that it passes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fieldsim.analysis.mesh_graph import Medium
from geometries.arrays import Floats, Indices, lengths

# A stretch that is shorter than this [mm] is an artefact of the search.
NEGLIGIBLE = 2e-3


@dataclass(frozen=True, eq=False)
class Route:
    """A polyline with the medium of each segment. Points are in the mesh's coordinates, and lengths in mm."""

    points: Floats
    media: Indices
    site: int = 0
    """The number of the point at which the discharge starts."""
    solids: dict[int, dict[str, float]] = field(default_factory=dict)
    """For each segment in a solid, the share that each part has in its length."""
    backing: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """What `Backing.behind` gives for each segment, if the route is that of a gliding spark."""
    to_blunt_end: bool = False
    """Whether it heads for a plane, which starts no streamer of its own."""

    @cached_property
    def lengths(self) -> Floats:
        segments = lengths(np.diff(self.points, axis=0))
        return np.where((segments > NEGLIGIBLE) | (self.media == Medium.SURFACE), segments, 0.0)

    @cached_property
    def _length_by_medium(self) -> list[float]:
        return [float(self.lengths[self.media == medium].sum()) for medium in Medium]

    def length_in(self, *media: Medium) -> float:
        return sum(self._length_by_medium[medium] for medium in media)

    @cached_property
    def gas_lengths(self) -> Floats:
        """The length of each segment that lies in the gas, along a surface or not, and 0 for the others."""
        return np.asarray(self.lengths * ((self.media == Medium.GAS) | (self.media == Medium.SURFACE)))

    @cached_property
    def earthward_share(self) -> float:
        """The share of its gas between the site and earth. A positive streamer crosses that while live is positive."""
        gas = self.gas_lengths
        return float(gas[self.site :].sum() / gas.sum()) if gas.any() else 1.0

    def per_hop(self, values: Floats) -> Floats:
        """Return the sum of the segments' values over each hop. Floating metal divides a route into hops."""
        return np.bincount(np.cumsum(self.media == Medium.METAL), values).astype(float)

    def at(self, shares: Floats, *media: Medium) -> Floats:
        """Return the points at these shares of its length in those media."""
        counted = self.lengths * np.isin(self.media, media)
        ends = np.cumsum(counted)
        segments = np.searchsorted(ends, shares * ends[-1]).clip(max=len(ends) - 1)
        back = (ends[segments] - shares * ends[-1]) / counted[segments].clip(min=NEGLIGIBLE)
        before, after = self.points[segments], self.points[segments + 1]
        return np.asarray(after + back[:, None] * (before - after))
