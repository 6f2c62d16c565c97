"""Field problems with exact solutions, as scenes for the product's own mesher. Lengths are in mm, at 1 V."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from fieldsim.solver.linear.multigrid import Vector
from fieldsim.solver.system import BoundaryConditions
from geometries.air_gap import AirGap
from geometries.arrays import Complexes, Floats
from geometries.meshing.scene import (
    Ball,
    Box,
    Corner,
    Face,
    Part,
    Refinement,
    Revolved,
    Scene,
    around,
    ball_outline,
    tube_outline,
)
from geometries.shapes import Sphere

ORIGIN = (0.0, 0.0, 0.0)
EARTHED = BoundaryConditions(earthed=("outer",))
OPEN = BoundaryConditions(open=("outer",))


@dataclass(frozen=True)
class ExactProblem:
    scene: Scene
    boundaries: BoundaryConditions
    span: tuple[float, float]
    """The stretch of the x axis on which the field is compared. It holds the peak."""
    field_x: Callable[[Floats], Vector]
    admittance: complex | None
    """The exact admittance divided by jωε₀ [mm], if it is known."""
    materials: dict[str, complex] = field(default_factory=lambda: {"air": 1})
    copies: int = 1


def _shell_scene(parts: tuple[Part, ...], faces: tuple[Face, ...] = ()) -> Scene:
    sizes = (around(ORIGIN, 0.14, reach=0.7), around((1.0, 0.0, 0.0), 0.025))
    return Scene(parts, faces, sizes, growth=0.2, largest=0.45)


def coaxial() -> ExactProblem:
    def tube(half_length: float, radius: float) -> tuple[Revolved]:
        return (Revolved(tube_outline(-half_length, half_length, radius), tilt=math.pi / 2),)

    parts = (Part("air", tube(0.5, 3)), Part("live", tube(1, 1), conductor=True))
    ends = tuple(Face("end", (-4, -4, z), (4, 4, z)) for z in (-0.5, 0.5))
    return ExactProblem(
        _shell_scene(parts, ends), EARTHED, (1, 3), lambda x: 1 / (x * math.log(3)), 2 * math.pi / math.log(3)
    )


def concentric() -> ExactProblem:
    parts = (Part("air", (Ball(ORIGIN, 3),)), Part("live", (Ball(ORIGIN, 1),), conductor=True))
    return ExactProblem(_shell_scene(parts), EARTHED, (1, 3), lambda x: 1.5 / x**2, 4 * math.pi * 1.5)


def two_layers() -> ExactProblem:
    """A spherical capacitor whose inner layer is lossy, so that the two layers' fields differ in phase."""
    inner = 3 - 4j
    charge = 1 / ((1 - 1 / 2) / inner + (1 / 2 - 1 / 3))
    parts = (
        Part("air", (Ball(ORIGIN, 3),)),
        Part("layer", (Ball(ORIGIN, 2),)),
        Part("live", (Ball(ORIGIN, 1),), conductor=True),
    )
    shell = _shell_scene(parts)
    return ExactProblem(
        replace(shell, refinements=(*shell.refinements, around((2.0, 0.0, 0.0), 0.05))),
        EARTHED,
        (1, 3),
        lambda x: charge / (np.where(x < 2, inner, 1) * x**2),
        4 * math.pi * charge,
        {"air": 1, "layer": inner},
    )


def floating_shell() -> ExactProblem:
    """A metal shell from 1.5 to 2 in a spherical capacitor, which leaves two capacitors in series."""
    charge = 1 / ((1 - 1 / 1.5) + (1 / 2 - 1 / 3))
    parts = (
        Part("air", (Ball(ORIGIN, 3),)),
        Part("shell", (Ball(ORIGIN, 2),), conductor=True),
        Part("air", (Ball(ORIGIN, 1.5),)),
        Part("live", (Ball(ORIGIN, 1),), conductor=True),
    )
    boundaries = replace(EARTHED, floating=("shell",))
    return ExactProblem(_shell_scene(parts), boundaries, (1, 1.5), lambda x: charge / x**2, 4 * math.pi * charge)


def floating_sphere() -> ExactProblem:
    """An uncharged metal ball of radius 1 in a uniform field, which it triples at its poles."""
    far = 30.0
    tube, ball = (Revolved(outline) for outline in (tube_outline(-far, far, far), ball_outline(1)))
    parts = (Part("air", (tube,)), Part("ball", (ball,), conductor=True))
    plates = tuple(Face(name, (x, 0, 0), (x, far, 0)) for name, x in (("live", -far), ("ground", far)))
    scene = Scene(parts, plates, (around(ORIGIN, 0.06, reach=1),), growth=0.15, largest=10, axisymmetric=True)
    return ExactProblem(
        scene, BoundaryConditions(floating=("ball",)), (1, 4), lambda x: (1 + 2 / x**3) / (2 * far), None
    )


def _images(
    radius: float, live_x: float, mirror: Callable[[float, float], tuple[float, float]]
) -> tuple[Floats, Floats]:
    """Return the image charges (over 4πε₀) that hold a sphere at 1 V, and their places.

    `mirror` reflects a charge in the earthed body.
    """
    charges = [(radius, live_x)]
    for _ in range(200):
        charge, x = mirror(*charges[-1])
        charges += [(charge, x), (-charge * radius / (x - live_x), live_x + radius**2 / (x - live_x))]
    return np.array(charges)[:, 0], np.array(charges)[:, 1]


def _of_images(scene: Scene, span: tuple[float, float], charges: Floats, places: Floats) -> ExactProblem:
    def field_x(x: Floats) -> Floats:
        return np.asarray((charges / ((x[:, None] - places) * np.abs(x[:, None] - places))).sum(axis=1))

    return ExactProblem(scene, OPEN, span, field_x, 4 * math.pi * charges[::2].sum())


def _two_spheres(scene: Scene) -> ExactProblem:
    """Return the problem of two spheres of radius 10 with a gap of 10."""
    return _of_images(scene, (-5, 5), *_images(10, -15, lambda q, x: (-q * 10 / (15 - x), 15 - 100 / (15 - x))))


def sphere_sphere() -> ExactProblem:
    """Two spheres, meshed as a case without a slab would mesh them."""
    return _two_spheres(next(AirGap(gap=10.0, live=Sphere(), ground=Sphere()).scenes()))


def sphere_sphere_3d() -> ExactProblem:
    centres = {"live": (-15.0, 0.0, 0.0), "ground": (15.0, 0.0, 0.0)}
    parts = [Part(name, (Ball(centre, 10),), conductor=True) for name, centre in centres.items()]
    sizes = [around(centre, 1.6, reach=7) for centre in centres.values()]
    sizes += [around((-5.0, 0.0, 0.0), 0.25), Refinement((-5, 0, 0), (5, 0, 0), 0.6)]
    plane = Face("symmetry", (-999, 0, -999), (999, 0, 999))
    domain = Part("air", (Ball(ORIGIN, 400, half=True),))
    return replace(_two_spheres(Scene((domain, *parts), (plane,), tuple(sizes), growth=0.25, largest=100)), copies=2)


def sphere_plane() -> ExactProblem:
    far = 1000.0
    half_space = Revolved((Corner(0, 0), Corner(0, far), Corner(-far, 0, (0, 0))))
    parts = (Part("air", (half_space,)), Part("live", (Revolved(ball_outline(10, -20)),), conductor=True))
    faces = (Face("ground", ORIGIN, (0, far, 0)), Face("axis", (-far, 0, 0), ORIGIN))
    sizes = (around((-20.0, 0.0, 0.0), 0.8, reach=10), Refinement((-10, 0, 0), ORIGIN, 0.25))
    scene = Scene(parts, faces, sizes, growth=0.15, largest=100, axisymmetric=True)
    return _of_images(scene, (-10, 0), *_images(10, -20, lambda q, x: (-q, -x)))


def _hemisphere(body: complex, film: complex = 0) -> ExactProblem:
    """Return a hemisphere of radius 1 on one of two plates, which are so far apart that their field is uniform."""
    far = 30.0
    parts = (Part("air", (Box((0, -far, -far), (far, far, far)),)), Part("body", (Ball(ORIGIN, 1),)))
    plates = [Face(name, (x, -far, -far), (x, far, far)) for name, x in (("live", 0), ("ground", far))]
    sizes = (around(ORIGIN, 0.2, reach=0.7), around((1.0, 0.0, 0.0), 0.02))
    scene = Scene(parts, (*plates, Face("film", (-2, -2, -2), (2, 2, 2))), sizes, growth=0.25, largest=10)
    # A film on a sphere of radius a adds 2 κ_s / a to its admittivity.
    dipole = (body + 2 * film - 1) / (body + 2 * film + 2)

    def field_x(x: Floats) -> Complexes:
        return np.asarray(np.where(x < 1, 1 - dipole, 1 + 2 * dipole / x**3) / far)

    return ExactProblem(
        scene, BoundaryConditions(films=("film",)), (0.5, 3), field_x, None, {"air": 1, "body": body, "film": film}
    )


PROBLEMS: dict[str, Callable[[], ExactProblem]] = {
    "coaxial": coaxial,
    "concentric": concentric,
    "sphere-sphere, axisymmetric": sphere_sphere,
    "sphere-sphere, 3D": sphere_sphere_3d,
    "sphere-plane": sphere_plane,
    "conducting hemisphere": lambda: _hemisphere(80 - 3.6e6j),
    "dielectric hemisphere": lambda: _hemisphere(4),
    "floating shell": floating_shell,
    "floating sphere": floating_sphere,
    "two-layer lossy capacitor": two_layers,
    "resistive film on a dielectric": lambda: _hemisphere(4, film=-3j),
}
