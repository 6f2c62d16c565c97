"""A viewing plane in space, with the coordinates of a picture of it, and helpers for directions and boxes."""

from dataclasses import dataclass, replace

import numpy as np

from geometries.arrays import Floats, unit_vectors

# A direction this close to a coordinate axis is taken to be that axis.
ALIGNED = np.cos(np.radians(1.5))


def aligned_axis(direction: Floats) -> int | None:
    """Return the index of the coordinate axis that a unit vector is parallel to, or None."""
    axis = int(np.abs(direction).argmax())
    return axis if abs(direction[axis]) > ALIGNED else None


def snapped(direction: Floats) -> Floats:
    """Return the direction as a unit vector, exactly along a coordinate axis if it is nearly so."""
    direction = unit_vectors(direction)
    return direction if aligned_axis(direction) is None else direction.round() + 0.0


def forwards(direction: Floats) -> Floats:
    """Return the direction, reversed if it points down a coordinate axis."""
    return direction if aligned_axis(direction) is None else np.abs(direction)


def perpendicular_part(vector: Floats, direction: Floats) -> Floats:
    """Return the part of a vector that is at right angles to a unit vector."""
    return np.asarray(vector - (vector @ direction) * direction)


def bounds(*points: Floats) -> Floats:
    """Return the bounding box [low or high, axis] of the points."""
    stacked = np.vstack(points)
    return np.array([stacked.min(axis=0), stacked.max(axis=0)])


def grown(box: Floats, margin: Floats | float) -> Floats:
    return np.array([box[0] - margin, box[1] + margin])


def widened(box: Floats, least: Floats) -> Floats:
    """Return the box, enlarged about its middle to at least these side lengths."""
    return grown(box, (least - (box[1] - box[0])).clip(min=0) / 2)


@dataclass(frozen=True, eq=False)
class View:
    axes: Floats
    """The unit vectors to the right, upwards, and towards the viewer."""
    zero: Floats
    """The point of the plane that has the coordinates (0, 0)."""
    labels: tuple[str, str]

    @classmethod
    def through(cls, point: Floats, right: Floats, up: Floats, names: tuple[str, str]) -> "View":
        """Return the view through a point. An axis along x, y or z shows that coordinate; any other starts there."""
        zero, labels = point.copy(), []
        for direction, name in zip((right, up), names, strict=True):
            if (axis := aligned_axis(direction)) is not None and abs(direction[axis]) == 1:
                zero[axis], name = 0.0, "xyz"[axis] if direction[axis] > 0 else f"−{'xyz'[axis]}"
            labels.append(f"{name} (mm)")
        return cls(np.array([right, up, np.cross(right, up)]), zero, (labels[0], labels[1]))

    @classmethod
    def facing(cls, point: Floats, normal: Floats, names: tuple[str, str]) -> "View":
        """Return the view from the side that the unit `normal` points to, along coordinate axes where possible."""
        right = snapped(perpendicular_part(np.eye(3)[(int(np.abs(normal).argmax()) + 1) % 3], normal))
        return cls.through(point, right, np.cross(normal, right) + 0.0, names)

    @property
    def normal(self) -> Floats:
        return np.asarray(self.axes[2])

    def local(self, points: Floats) -> Floats:
        """Return the points' two coordinates in the picture, and their height above its plane [mm]."""
        return np.asarray((points - self.zero) @ self.axes.T)

    def flat(self, points: Floats) -> Floats:
        return self.local(points)[..., :2]

    def moved_to(self, point: Floats) -> "View":
        """Return the view of the parallel plane through a point."""
        return replace(self, zero=self.zero + self.local(point)[2] * self.normal)

    @property
    def equation(self) -> str | None:
        """The plane's equation, such as "y = 0 mm", or None if the plane is oblique."""
        axis = aligned_axis(self.normal)
        if axis is None or abs(self.normal[axis]) < 1 - 1e-9:
            return None
        return f"{'xyz'[axis]} = {round(self.zero[axis], 2) + 0.0:g} mm".replace("-", "−")
