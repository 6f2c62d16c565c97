"""The shape of a droplet at rest: a spherical cap."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Cap:
    """A spherical cap with the `radius` of its wetted circle [mm] and its contact `angle` [rad]."""

    radius: float = 1.0
    angle: float = math.pi / 2

    @staticmethod
    def of_volume(volume: float, angle: float) -> "Cap":
        return Cap(math.cbrt(volume / Cap(1.0, angle).volume), angle)

    @property
    def ball_radius(self) -> float:
        return self.radius / math.sin(self.angle)

    @property
    def centre_height(self) -> float:
        """The height of the sphere's centre above the surface [mm], which is negative for angles below 90°."""
        return -self.ball_radius * math.cos(self.angle)

    @property
    def height(self) -> float:
        return self.centre_height + self.ball_radius

    @property
    def reach(self) -> float:
        """The radius of the droplet as seen from above [mm]."""
        return self.radius if self.angle <= math.pi / 2 else self.ball_radius

    @property
    def volume(self) -> float:
        """The volume [mm³, which is µl]."""
        return math.pi * self.height * (3 * self.radius**2 + self.height**2) / 6

    @property
    def wetted_area(self) -> float:
        return math.pi * self.radius**2

    @property
    def mean_height(self) -> float:
        return self.volume / self.wetted_area

    @property
    def centroid_height(self) -> float:
        height, radius = self.height, self.ball_radius
        return height * (4 * radius - height) / (4 * (3 * radius - height))
