"""The parts of a geometry file, how a case names them, and where a flat file lies in space."""

import difflib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geometries.arrays import Floats, Indices
from geometries.errors import GeometryError
from geometries.symmetry import Axial, Flat, Planar

CONDUCTOR_ROLES = ("live", "ground", "floating")
# The roles that a body (True) and a face (False) can have. "solid" stands for any material.
ROLES = {
    True: (*CONDUCTOR_ROLES, "solid", "air", "ignore"),
    False: (*CONDUCTOR_ROLES, "insulating", "symmetry", "ignore"),
}
# A flat file may be out of plane, or reach over its axis, by this share of its size.
FLATNESS = 1e-5
REPAIR = "Repair it in the CAD program, or export it again."


class Fault(NamedTuple):
    """The reason why a part cannot be meshed, with the place and the cure."""

    what: str
    place: Floats
    cure: str


class Name(NamedTuple):
    label: str
    path: str


@dataclass(frozen=True, eq=False)
class FilePart:
    """A body, face or line of a geometry file. Its lengths are in the file's unit."""

    label: str
    """The part's short name, which is unique within the file."""
    path: str
    """The part's full name in the file, which may be empty."""
    dimension: int
    measure: float
    """The part's volume, area or length."""
    points: Floats
    """Points in 3D which, with `simplices`, give the part's shape well enough to plot it."""
    simplices: Indices
    optional: bool = False
    """True for a face that needs no role: it lies between two regions, on the axis, or on the outer boundary."""
    normals: Floats | None = None
    """For a CAD solid, samples [sample, point or unit normal, axis] of the surfaces that its faces lie on."""
    has_splines: bool = False
    bending: float = 0.0
    """For CAD, the integral of the squared curvature over the faces, which tells how many triangles they need."""
    fault: Fault | None = None
    former: Name | None = None
    """For CAD, the name that earlier versions gave the part. Stored cases may still use it."""
    unlisted: bool = False
    """True for a reversed entity of a mesh's group. Stored cases may name it, but it is not offered to new ones."""

    @property
    def names(self) -> tuple[Name, Name]:
        """The part's present name and its former name."""
        own = Name(self.label, self.path)
        return own, self.former or own


@dataclass(frozen=True, eq=False)
class Inventory:
    """The parts of a geometry file, and the low and high corner of their bounding box."""

    name: str
    parts: tuple[FilePart, ...]
    low: Floats
    high: Floats

    @classmethod
    def of(cls, name: str, parts: Sequence[FilePart]) -> "Inventory":
        """Return the inventory of the parts. A label that occurs more than once gets a number."""
        present, former = (_unique([part.names[age].label for part in parts]) for age in range(2))
        labelled = [
            replace(part, label=label, former=part.former and Name(earlier, part.former.path))
            for part, label, earlier in zip(parts, present, former, strict=True)
        ]
        ends = np.vstack([end(part.points, axis=0) for part in parts for end in (np.min, np.max)])
        return cls(name, tuple(labelled), ends.min(axis=0), ends.max(axis=0))

    @cached_property
    def dimension(self) -> int:
        """The dimension of the bodies: 2 for a flat file, and 3 for solids or for faces that share no plane."""
        has_volumes = any(part.dimension == 3 for part in self.parts)
        return 3 if has_volumes or (self.high - self.low).min() > FLATNESS * self.size else 2

    @property
    def size(self) -> float:
        return float((self.high - self.low).max())

    def is_body(self, part: FilePart) -> bool:
        return part.dimension == self.dimension

    def possible_axes(self) -> list[str]:
        """Return the coordinate axes in a flat file's plane that the file lies on one side of."""
        slack, normal = FLATNESS * self.size, int((self.high - self.low).argmin())
        radial = {axis: 3 - axis - normal for axis in range(3) if axis != normal}
        return ["xyz"[axis] for axis, r in radial.items() if self.low[r] > -slack or self.high[r] < slack]

    def check_depth(self, depth: float) -> None:
        """Refuse a flat file that has neither an axis nor a depth. Call it only if no axis is given."""
        if not depth:
            likeliest = max(self.possible_axes(), key="xzy".index, default="y")
            raise GeometryError(
                f"{self.name} is flat. If it is half the section of a body of revolution, name its axis, as in "
                f'geometry.axis = "{likeliest}". If it is a planar section, give its depth, as in '
                "geometry.depth_mm = 1000."
            )

    def placement(self, axis: str | None, depth: float, scale: float) -> Flat | None:
        """Return how a flat file lies in space, in mm. It is None for a file in 3D."""
        if self.dimension == 3:
            if axis or depth:
                key = "axis" if axis else "depth_mm"
                raise GeometryError(f"geometry.{key} is for a flat drawing, but {self.name} is in 3D. Remove it.")
            return None
        extents, unit = self.high - self.low, np.eye(3)
        normal = int(extents.argmin())
        origin = scale * self.low[normal] * unit[normal]
        if axis is None:
            self.check_depth(depth)
            return Planar(*(tuple(each.tolist()) for each in (origin, *np.delete(unit, normal, axis=0))))
        along = "xyz".index(axis)
        if along == normal:
            raise GeometryError(
                f'geometry.axis = "{axis}" does not lie in the plane of {self.name}. Name one that does.'
            )
        radial = 3 - along - normal
        if axis not in self.possible_axes():
            raise GeometryError(
                f'geometry.axis = "{axis}": {self.name} lies on both sides of that axis, from {"xyz"[radial]} = '
                f"{self.low[radial]:.4g} to {self.high[radial]:.4g}. Keep one half of it, or name another axis."
            )
        outward = unit[radial] * np.sign(self.low[radial] + self.high[radial]) + 0.0
        return Axial(*(tuple(each.tolist()) for each in (origin, unit[along], outward)))

    def keys(self, roles: Mapping[str, str]) -> list[str | None]:
        """Return for each part the key of `roles` that names it most closely. Every key must name a part.

        The parts' former names are tried first, so that a stored case keeps its meaning.
        """
        found = [self._key(part, roles, part.names[1:]) for part in self.parts]
        if roles.keys() - found or not all(key or part.optional for key, part in zip(found, self.parts, strict=True)):
            found = [self._key(part, roles, part.names) for part in self.parts]
        for key in (key for key in roles if key not in found):
            raise GeometryError(self._unused_key_message(key, roles[key]))
        return found

    def covering(self, name: str, keys: Collection[str]) -> str | None:
        """Return the one key that names most closely every part that `name` names, if there is such a key."""
        found = {_closest(keys, part.names) for part in self.parts if any(_match_score(name, part.names))}
        return found.pop() if len(found) == 1 else None

    def _key(self, part: FilePart, roles: Mapping[str, str], names: Sequence[Name]) -> str | None:
        return _closest([key for key, role in roles.items() if role in ROLES[self.is_body(part)]], names)

    def _unused_key_message(self, key: str, role: str) -> str:
        if named := [part for part in self.parts if any(_match_score(key, part.names))]:
            allowed = ROLES[self.is_body(named[0])]
            if role in allowed:
                return f"geometry.parts: {key!r} names only parts that other keys name more closely. Remove it."
            kind = "a body" if self.is_body(named[0]) else "a face"
            words = ", ".join("a material" if each == "solid" else each for each in allowed)
            return f"geometry.parts: {key!r} is {kind} of {self.name}, so it can be one of: {words}."
        labels = {part.label.casefold(): part.label for part in self.parts if not part.unlisted}
        nearest = difflib.get_close_matches(key.casefold().rpartition("/")[2], labels, 1, 0.5)
        hint = f"Did you mean {labels[nearest[0]]!r}?" if nearest else f"It has {listed(list(labels.values()))}."
        return f"geometry.parts: {self.name} has no part {key!r}. {hint}"


def _unique(labels: Sequence[str]) -> list[str]:
    counts, seen, unique = Counter(labels), Counter[str](), []
    for given in labels:
        label = given
        while counts[label] > (label == given):
            seen[given] += 1
            label = f"{given} {seen[given]}"
        unique.append(label)
    return unique


def _closest(keys: Collection[str], names: Sequence[Name]) -> str | None:
    """Return the key that matches a part's names best, or None if none matches."""
    fits = {key: fit for key in keys if any(fit := _match_score(key, names))}
    return max(fits, key=fits.__getitem__, default=None)


def _match_score(key: str, names: Sequence[Name]) -> tuple[int, ...]:
    """Return a score of how well a key matches a part's names, which is all zeros for no match.

    A match of the label scores highest, and then the match that lies deepest in the path.
    """
    ends = [f"/{name.path}/".rfind(f"/{key}/") if key and name.path else -1 for name in names]
    depths = [1000 * (end + len(key)) + len(key) if end >= 0 else 0 for end in ends]
    return *(key == name.label for name in names), *depths


def listed(labels: Sequence[str], most: int = 12) -> str:
    return ", ".join(map(repr, labels[:most])) + (f" and {len(labels) - most} more" if len(labels) > most else "")


def touching(a: str, b: str, place: list[float]) -> str:
    """Return the error message for two conductors that touch."""
    cure = "Separate them, or give both one role and one potential."
    return f"geometry.parts: the conductors {a!r} and {b!r} touch at {place} mm. {cure}"
