"""The electrode shapes, and the case keys that give their sizes."""

import math
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from geometries.meshing.scene import Corner, ball_outline


class Settings(BaseModel):
    """A table of a case file: immutable, with no unknown key, no NaN and no silent change of type."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Plate(Settings):
    """A bar with every edge rounded."""

    shape: Literal["plate"] = "plate"
    length_mm: float = Field(10.0, ge=0.2, le=500, description="The length along the gap (x).")
    width_mm: float = Field(60.0, ge=0.2, le=1000, description="The width across the gap (y).")
    height_mm: float = Field(5.0, ge=0.2, le=500, description="The height (z).")
    edge_radius_mm: float = Field(1.0, ge=0.05, le=100, description="The radius to which every edge is rounded.")

    @model_validator(mode="after")
    def _edges_fit(self) -> Self:
        most = 0.49 * min(self.length_mm, self.width_mm, self.height_mm)
        if self.edge_radius_mm > most:
            raise ValueError(f"edge_radius_mm = {self.edge_radius_mm:g} does not fit. Use at most {most:g}.")
        return self

    @property
    def nose_radius(self) -> float:
        return self.edge_radius_mm


class Rod(Settings):
    """A cylinder along the gap, with a hemispherical tip."""

    shape: Literal["rod"] = "rod"
    radius_mm: float = Field(3.0, ge=0.1, le=500, description="The radius of the rod and of its tip.")
    length_mm: float = Field(25.0, ge=0.5, le=5000, description="The length from the tip's centre to the flat end.")

    @property
    def nose_radius(self) -> float:
        return self.radius_mm

    def outline(self) -> tuple[Corner, ...]:
        """Return the half section, with the origin at the tip's centre."""
        r, end = self.radius_mm, -self.length_mm
        return Corner(r, 0), Corner(0, r, (0, 0)), Corner(end, r), Corner(end, 0)


class Needle(Settings):
    """A rounded tip, a cone and a shank."""

    shape: Literal["needle"] = "needle"
    tip_radius_mm: float = Field(0.25, ge=0.01, le=20, description="The radius of the rounded tip.")
    half_angle_deg: float = Field(15.0, ge=2, le=60, description="The angle between the cone's side and its axis.")
    shank_radius_mm: float = Field(1.5, ge=0.1, le=50, description="The radius at which the cone ends.")
    tilt_deg: float = Field(30.0, ge=0, le=80, description="The axis's angle to the slab. A free air gap uses 0.")
    length_mm: float = Field(25.0, ge=0.5, le=5000, description="The length from the tip's centre to the flat end.")

    @model_validator(mode="after")
    def _cone_fits(self) -> Self:
        if self.shank_radius_mm < 1.05 * self.tip_radius_mm:
            least = 1.05 * self.tip_radius_mm
            raise ValueError(f"shank_radius_mm must exceed the tip's radius. Use at least {least:g}.")
        if self.length_mm < 1.01 * self.cone_length:
            raise ValueError(f"length_mm ends inside the cone. Use at least {1.02 * self.cone_length:.3g}.")
        return self

    @property
    def nose_radius(self) -> float:
        return self.tip_radius_mm

    @property
    def cone_length(self) -> float:
        """The distance along the axis from the tip's centre to the start of the shank [mm]."""
        angle = math.radians(self.half_angle_deg)
        return (self.shank_radius_mm * math.cos(angle) - self.tip_radius_mm) / math.sin(angle)

    def outline(self) -> tuple[Corner, ...]:
        """Return the half section, with the origin at the tip's centre."""
        r, shank, angle = self.tip_radius_mm, self.shank_radius_mm, math.radians(self.half_angle_deg)
        return (
            Corner(r, 0),
            Corner(r * math.sin(angle), r * math.cos(angle), (0, 0)),
            Corner(-self.cone_length, shank),
            Corner(-self.length_mm, shank),
            Corner(-self.length_mm, 0),
        )


class Sphere(Settings):
    """A ball with no shank."""

    shape: Literal["sphere"] = "sphere"
    diameter_mm: float = Field(20.0, ge=0.5, le=2000, description="The diameter of the ball.")

    @property
    def nose_radius(self) -> float:
        return self.diameter_mm / 2

    def outline(self) -> tuple[Corner, ...]:
        """Return the half section, with the origin at the centre."""
        return ball_outline(self.nose_radius)


Round = Rod | Needle | Sphere
Shape = Annotated[Plate | Rod | Needle | Sphere, Field(discriminator="shape")]
SHAPES: dict[str, type[Settings]] = {"plate": Plate, "rod": Rod, "needle": Needle, "sphere": Sphere}
