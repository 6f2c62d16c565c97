"""Where droplets stand on a curved surface: at given points, along the creepage path, or at random."""

from collections.abc import Iterator, Sequence

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.analysis.nearest import FacetSurface
from fieldsim.errors import InputError
from geometries.arrays import Floats, Mask, lengths
from geometries.cap import Cap
from geometries.elements import element
from geometries.specimen import CONDUCTORS, Role
from geometries.symmetry import Axial, Mirror

# A given point is moved onto the surface if it is this near [mm], or within a droplet's diameter.
SNAP = 5.0
# A place is flat enough if the surface round the droplet rises and falls by less than these shares of its radius.
RISE, FALL = 0.1, 0.35
# Droplets keep the first number of radii from metal, and the second between their centres.
METAL_CLEARANCE, SPACING = 1.5, 2.3
# Random places are drawn in batches of the first size, and at most the second number of batches.
DRAWN_AT_ONCE, MAX_DRAWS = 200, 50


class DropletPlacer:
    """Places droplets. Each method returns their base points and the surface's normals there, in space."""

    def __init__(self, geometry: GeometryAnalysis, cap: Cap) -> None:
        self._geometry, self._cap, specimen = geometry, cap, geometry.specimen
        boundary, self._symmetry = specimen.boundary_facets, specimen.symmetry
        on_solid = specimen.has_role(boundary.inside, Role.SOLID)
        facets = boundary.nodes[on_solid & specimen.has_role(boundary.face, Role.WETTABLE)]
        if not len(facets):
            raise InputError("droplets: no solid is exposed to the air, so there is no surface for them.")
        self._nodes, self._surface = specimen.mesh.points[facets], FacetSurface(specimen.mesh.points, facets)
        self._metal = FacetSurface(specimen.mesh.points, specimen.facets(*CONDUCTORS))

    def nearest(self, points: Floats) -> tuple[Floats, Floats]:
        folded = self._symmetry.folded(points)
        found = self._surface.nearest(folded)
        steps = self._symmetry.unfolded_vectors(found.points - folded, points)
        return points + steps, self._symmetry.unfolded_vectors(self._surface.normals(found), points)

    def at(self, positions: Sequence[Sequence[float]]) -> tuple[Floats, Floats]:
        """Place droplets at given points. On a body of revolution, two coordinates name a point of its section."""
        if not isinstance(self._symmetry, Axial) and (flat := [list(each) for each in positions if len(each) < 3]):
            raise InputError(f"droplets.positions_mm: {flat[0]} is no point in space. Write it as [x, y, z].")
        points = np.array([self._symmetry.in_space(np.array(each)) for each in positions])
        bases, normals = self.nearest(points)
        misses = self._surface.nearest(self._symmetry.folded(points)).distances
        if misses.max() > max(SNAP, 2 * self._cap.reach):
            row = int(misses.argmax())
            raise InputError(
                f"droplets.positions_mm: {list(positions[row])} is {misses[row]:.3g} mm from the exposed surface of "
                f"any solid. The nearest point on it is {(bases[row].round(2) + 0.0).tolist()}."
            )
        return bases, normals

    def on_line(self, count: int) -> tuple[Floats, Floats]:
        """Place droplets evenly along the creepage path, each at the nearest place where it can stand."""
        if not (path := self._geometry.creepage):
            raise InputError(
                'droplets.layout = "line" follows the creepage path, and this part has none. Use "random" or '
                "droplets.positions_mm."
            )
        distances = np.linspace(0, path.length, min(int(4 * path.length / self._cap.radius), 20_000) + 2)
        points = self._symmetry.placed(path.at(distances))
        if isinstance(self._symmetry, Mirror):
            heights = self._symmetry.heights(points)
            points = points - np.outer(heights * (heights < self._cap.reach), self._symmetry.normal)
        bases, normals = self.nearest(points)
        free, chosen = self._fit(bases, normals), list[int]()
        for wanted in path.length * np.arange(1, count + 1) / (count + 1):
            if not free.any():
                raise self._no_room(count, len(chosen))
            chosen.append(int(np.where(free, np.abs(distances - wanted), np.inf).argmin()))
            free &= lengths(bases - bases[chosen[-1]]) > SPACING * self._cap.reach
        return bases[chosen], normals[chosen]

    def at_random(self, count: int, seed: int) -> tuple[Floats, Floats]:
        """Place droplets at random, evenly by area and clear of each other. A larger count only adds droplets."""
        bases, normals = list[Floats](), list[Floats]()
        for base, normal in self._drawn(np.random.default_rng(seed)):
            if not bases or lengths(np.array(bases) - base).min() > SPACING * self._cap.reach:
                bases.append(base)
                normals.append(normal)
            if len(bases) == count:
                return np.array(bases), np.array(normals)
        raise self._no_room(count, len(bases))

    def _drawn(self, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        symmetry, shape, corners = self._symmetry, element(self._nodes.shape[1]), self._surface.corners
        sides = corners[:, 1:] - corners[:, :1]
        areas = np.sqrt(np.linalg.det(sides @ sides.transpose(0, 2, 1)))
        areas *= corners[..., 1].mean(axis=1) if isinstance(symmetry, Axial) else 1
        for _ in range(MAX_DRAWS):
            rows = rng.choice(len(areas), DRAWN_AT_ONCE, p=areas / areas.sum())
            points = shape.positions(self._nodes[rows], rng.dirichlet(np.ones(shape.corners), len(rows))[:, 1:])
            bases, normals = self.nearest(symmetry.images(points, rng.random(len(rows))))
            fit = self._fit(bases, normals)
            yield from zip(bases[fit], normals[fit], strict=True)

    def _fit(self, bases: Floats, normals: Floats) -> Mask:
        """Return where the surface is nearly flat under a droplet, and leaves it room."""
        cap, folded, turns = self._cap, self._symmetry.folded, np.arange(8) * np.pi / 4
        tangents = np.linalg.svd(normals[:, None])[2][:, 1:]
        rims = bases[:, None] + 1.15 * cap.reach * np.column_stack([np.cos(turns), np.sin(turns)]) @ tangents
        heights = self._surface.heights(folded(rims.reshape(-1, 3))).reshape(len(bases), -1) / cap.reach
        headroom = self._surface.leaves_room(folded(bases + cap.reach * normals), cap.reach)
        clear = self._metal.nearest(folded(bases)).distances > METAL_CLEARANCE * cap.reach
        return np.asarray(((heights > -RISE) & (heights < FALL)).all(axis=1) & headroom & clear)

    def _no_room(self, count: int, found: int) -> InputError:
        return InputError(
            f"droplets.count = {count}: this layout has room for only {found} droplets of {self._cap.volume:.3g} µl, "
            "clear of edges, of metal and of each other. Use fewer or smaller ones, or droplets.positions_mm."
        )
