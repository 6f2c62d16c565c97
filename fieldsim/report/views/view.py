"""A way of looking at space: a plane, and the coordinates that a picture of it has."""

from dataclasses import dataclass, replace

import numpy as np

from geometries.arrays import Floats, unit_vectors

# A direction this close to a coordinate axis is taken to be that axis.
ALIGNED = np.cos(np.radians(1.5))


def aligned_axis(direction: Floats) -> int | None:
    """The coordinate axis that a unit vector runs along, either way."""
    axis = int(np.abs(direction).argmax())
    return axis if abs(direction[axis]) > ALIGNED else None


def snapped(direction: Floats) -> Floats:
    direction = unit_vectors(direction)
    return direction if aligned_axis(direction) is None else direction.round() + 0.0


def forwards(direction: Floats) -> Floats:
    """Along a coordinate axis, the way in which that coordinate grows."""
    return direction if aligned_axis(direction) is None else np.abs(direction)


def square_to(vector: Floats, direction: Floats) -> Floats:
    """The part of a vector at right angles to a unit vector."""
    return np.asarray(vector - (vector @ direction) * direction)


@dataclass(frozen=True, eq=False)
class View:
    axes: Floats
    """Unit vectors: to the right, upwards, and towards the viewer."""
    zero: Floats
    """The point of the plane that has the coordinates (0, 0)."""
    labels: tuple[str, str]

    @classmethod
    def through(cls, point: Floats, right: Floats, up: Floats, names: tuple[str, str]) -> "View":
        """A direction along a coordinate axis shows that coordinate. Any other has its name, and starts at `point`."""
        zero, labels = point.copy(), []
        for direction, name in zip((right, up), names, strict=True):
            if (axis := aligned_axis(direction)) is not None and abs(direction[axis]) == 1:
                zero[axis], name = 0.0, "xyz"[axis] if direction[axis] > 0 else f"−{'xyz'[axis]}"
            labels.append(f"{name} (mm)")
        return cls(np.array([right, up, np.cross(right, up)]), zero, (labels[0], labels[1]))

    @classmethod
    def facing(cls, point: Floats, normal: Floats, names: tuple[str, str]) -> "View":
        """Seen from the side that the unit `normal` points to, with coordinate axes as its own if it can."""
        right = snapped(square_to(np.eye(3)[(int(np.abs(normal).argmax()) + 1) % 3], normal))
        return cls.through(point, right, np.cross(normal, right) + 0.0, names)

    @property
    def normal(self) -> Floats:
        return np.asarray(self.axes[2])

    def local(self, points: Floats) -> Floats:
        """The picture's two coordinates, and the height over its plane."""
        return np.asarray((points - self.zero) @ self.axes.T)

    def flat(self, points: Floats) -> Floats:
        return self.local(points)[..., :2]

    def moved_to(self, point: Floats) -> "View":
        """The parallel plane through a point."""
        return replace(self, zero=self.zero + self.local(point)[2] * self.normal)

    @property
    def equation(self) -> str | None:
        """Such as "y = 0 mm", if the plane has so simple a one."""
        axis = aligned_axis(self.normal)
        if axis is None or abs(self.normal[axis]) < 1 - 1e-9:
            return None
        return f"{'xyz'[axis]} = {round(self.zero[axis], 2) + 0.0:g} mm".replace("-", "−")
