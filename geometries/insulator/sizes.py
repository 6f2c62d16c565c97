"""The case keys that size an insulator, and the outlines that follow from them."""

import math

from pydantic import Field

from geometries.errors import GeometryError
from geometries.insulator.outlines import Contour, Fitting, shed
from geometries.meshing.scene import Corner
from geometries.shapes import Settings

# Sheds keep this far apart, in mm.
SHED_CLEARANCE = 0.2


class Sheds(Settings):
    """Sheds or ribs with round rims, evenly spaced along the core. They slope down towards the ground end."""

    count: int = Field(0, ge=0, le=200, description="The number of sheds, large and small together.")
    diameter_mm: float | None = Field(
        None, ge=1, le=3000, description="The sheds' diameter. By default it is 1.7 times the core's."
    )
    small_diameter_mm: float | None = Field(
        None, ge=1, le=3000, description="The diameter of every second shed, if large and small ones alternate."
    )
    thickness_mm: float | None = Field(
        None,
        ge=0.2,
        le=200,
        description="The thickness at the rim. By default it is 3, or less where the sheds are close or short.",
    )
    slope_deg: float | None = Field(
        None,
        ge=0,
        le=60,
        description="The top's slope. By default it is 12 more than the underside's, or less for close sheds.",
    )
    underside_deg: float = Field(0.0, ge=-45, le=45, description="The underside's slope, in the same sense.")

    def surface(self, height: float, core_diameter: float) -> Contour:
        """Return the body's outline with its sheds, starting at the ground end."""
        core, pitch = core_diameter / 2, height / (self.count + 1)
        large = (self.diameter_mm or 1.7 * core_diameter) / 2
        small = self.small_diameter_mm / 2 if self.small_diameter_mm else large
        radii = [small if n % 2 else large for n in range(self.count)]
        if not radii:
            return Corner(0.0, core), Corner(height, core)
        overhang, underside = min(radii) - core, math.radians(self.underside_deg)
        thickness = self.thickness_mm or min(3.0, pitch / 4, max(overhang, 0.2))
        if overhang < 0.9 * thickness:
            key = "diameter_mm" if min(radii) == large else "small_diameter_mm"
            raise GeometryError(
                f"insulator.sheds.{key} = {2 * min(radii):g} does not stand out from the core of {core_diameter:g} mm. "
                f"Use at least {core_diameter + 2 * thickness:.4g}."
            )
        # The default slope leaves at least half of the pitch between two roots.
        steepest = math.atan(math.tan(underside) + max(pitch / 2 - thickness, 0.0) / (max(radii) - core))
        top = min(underside + math.radians(12), steepest) if self.slope_deg is None else math.radians(self.slope_deg)
        if top < underside:
            raise GeometryError(
                "insulator.sheds.slope_deg is below underside_deg, so the root would be thinner than the rim."
            )
        sheds = [shed(pitch * n, core, radius, thickness, top, underside) for n, radius in enumerate(radii, 1)]
        roots = [each[-1].x - each[0].x for each in sheds]
        if max(roots) > pitch - SHED_CLEARANCE:
            raise GeometryError(
                f"insulator.sheds.count = {self.count} sets the sheds {pitch:.3g} mm apart, but they are "
                f"{max(roots):.3g} mm thick at the root. Use fewer, thinner or flatter sheds, or a greater height_mm."
            )
        return Corner(0.0, core), *(corner for each in sheds for corner in each), Corner(height, core)


class FittingSizes(Settings):
    """A metal disc on the body's end, with a half-round rim. It may have a pin in the body, and a grading ring."""

    diameter_mm: float | None = Field(
        None,
        ge=0.5,
        le=10_000,
        description="The disc's diameter. By default it is that of the body's end plus 1.6 thicknesses.",
    )
    thickness_mm: float | None = Field(
        None, ge=0.1, le=2000, description="The disc's thickness. By default it is a fifth of the end's diameter."
    )
    insert_diameter_mm: float | None = Field(
        None,
        ge=0,
        le=2000,
        description="The pin's diameter. If only a depth is given, it is 0.3 of the body's least diameter.",
    )
    insert_depth_mm: float | None = Field(
        None,
        ge=0,
        le=10_000,
        description="The depth of the pin's round tip. If only a diameter is given, it is a quarter of the height.",
    )
    ring_diameter_mm: float | None = Field(None, ge=1, le=10_000, description="The outer diameter of a grading ring.")
    ring_tube_mm: float | None = Field(
        None, ge=0.2, le=1000, description="The diameter of the ring's tube. By default it is an eighth of the ring's."
    )
    ring_depth_mm: float | None = Field(
        None,
        ge=-2000,
        le=5000,
        description="How far the ring's centre lies towards the other end. By default it is the tube's diameter.",
    )

    def fitting(self, key: str, surface: Contour, end: Corner) -> Fitting:
        thickness = self.thickness_mm or min(0.4 * end.r, (self.diameter_mm or math.inf) / 4)
        pin, depth = self.insert_diameter_mm, self.insert_depth_mm
        if pin == 0 or depth == 0 or (pin is None and depth is None):
            pin = depth = 0.0
        pin = 0.6 * min(corner.r for corner in surface) if pin is None else pin
        depth = surface[-1].x / 4 if depth is None else depth
        if self.ring_diameter_mm is None and (self.ring_tube_mm or self.ring_depth_mm is not None):
            raise GeometryError(f"{key} has a ring's sizes, but no ring_diameter_mm. Add it.")
        ring = self.ring_diameter_mm or 0.0
        tube = self.ring_tube_mm or ring / 8
        ring_depth = tube if self.ring_depth_mm is None else self.ring_depth_mm
        return Fitting(self.diameter_mm or 2 * end.r + 1.6 * thickness, thickness, pin, depth, ring, tube, ring_depth)


def profile_surface(profile: tuple[tuple[float, float], ...]) -> tuple[Contour, float, bool]:
    """Return the outline of a profile of points [r, z], the z of its ground end, and whether z rises from there."""
    points = [point for n, point in enumerate(profile) if not n or point != profile[n - 1]]
    # A drawing often starts and ends on the axis, or runs along the end faces, which the fittings cover anyway.
    while len(points) > 2 and points[0][1] == points[1][1] and points[0][0] < points[1][0]:
        del points[0]
    while len(points) > 2 and points[-1][1] == points[-2][1] and points[-1][0] < points[-2][0]:
        del points[-1]
    if len(points) < 2 or abs(points[-1][1] - points[0][1]) < 0.5:
        raise GeometryError(
            "insulator.profile_mm must run from the ground end to the live end, at least 0.5 mm apart in z. "
            "Write each point as [r, z], and do not close the outline."
        )
    if thin := [point for point in points if point[0] < 0.1]:
        raise GeometryError(f"insulator.profile_mm has the point {list(thin[0])}. Write [r, z], with r at least 0.1.")
    base, upright = points[0][1], points[-1][1] > points[0][1]
    return tuple(Corner(z - base if upright else base - z, r) for r, z in points), base, upright
