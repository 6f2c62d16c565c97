"""The choice of planes, windows and colour range for the pictures of one case."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from fieldsim.report.text.scale import PER_KV, Scale
from fieldsim.report.views.equipotentials import Equipotentials
from fieldsim.report.views.governing import Governing
from fieldsim.report.views.heating import Heating
from fieldsim.report.views.orientation import ACROSS, ALONG, about_axis, orientation
from fieldsim.report.views.outlines import bodies, unfolded
from fieldsim.report.views.view import View, bounds, forwards, grown, perpendicular_part, snapped, widened
from fieldsim.simulation.record import Simulation
from geometries.arrays import Floats, Mask, dot, lengths, marked, unit_vectors
from geometries.specimen import CONDUCTORS, ENDS, Role
from geometries.symmetry import Axial

# A conductor or a solid is shown whole if that enlarges the picture by less than this factor.
CONDUCTOR_REACH, SOLID_REACH = 1.8, 8.0


@dataclass(frozen=True, eq=False)
class Cut:
    """The rectangle of a plane that one field map shows."""

    view: View
    window: Floats
    """The rectangle's corners [low or high, right or up] in the view's coordinates [mm]."""
    rotation_axis: Axial | None = None
    """For a round part, the axis about which lines are rotated into the plane."""
    outline: Floats | None = None
    """For a user's cut, the polygon in which the plane meets the model."""

    def rotated_into_plane(self, points: Floats) -> Floats:
        return self.rotation_axis.placed(self.rotation_axis.folded(points)) if self.rotation_axis else points

    def is_off_plane(self, points: Floats) -> bool:
        heights = self.view.local(self.rotated_into_plane(points))[:, 2]
        return bool(np.abs(heights).max() > 0.01 * np.ptp(self.window, axis=0).max())

    def shows(self, flat: Floats) -> Mask:
        return np.asarray(((flat >= self.window[0]) & (flat <= self.window[1])).all(axis=-1))


def _size(box: Floats) -> float:
    return float((box[1] - box[0]).max())


def _with_those_near(box: Floats, others: list[Floats], reach: float) -> Floats:
    """Return the box, extended to hold each other box that enlarges it by less than the factor `reach`."""
    # The second pass adds bodies that nearly fit after the first.
    for factor in (reach, 1.25):
        box = bounds(box, *(other for other in others if _size(bounds(box, other)) < factor * _size(box)))
    return box


class Framing:
    """The cuts and the colour range of one case. Points are in space, unless mesh coordinates are stated."""

    def __init__(self, simulation: Simulation, scale: Scale = PER_KV, governing: Governing | None = None) -> None:
        self.simulation, self.geometry, self.specimen = simulation, simulation.geometry, simulation.specimen
        self.scale = scale
        self.governing = governing or Governing()
        symmetry = self.specimen.symmetry
        if not (inception := simulation.inception):
            self.governing = replace(self.governing, streamer=False)
        self.orientation, self.bodies = orientation(self.geometry), bodies(self.specimen)
        line = inception.line_mm if inception and self.governing.streamer else self.specimen.mesh.points[:0]
        self.critical_line = symmetry.placed(line)
        """The critical field line. It is empty if no event starts with a streamer."""
        self._path = symmetry.placed(self.geometry.path.points)
        self._gap_size = _size(bounds(self.orientation.side.local(self._path)))
        paths = [each.points for each in (self.geometry.path, self.geometry.shortest, self.geometry.creepage) if each]
        routes = [symmetry.folded(route.points) for route in self.governing.routes.values()]
        self._marks = np.vstack([*paths, *routes, line[:1]])
        self.heating = Heating.of(simulation) if self.governing.drying else None

    def in_space(self, box: Floats) -> Floats:
        """Return points in space that bound a box in mesh coordinates, with its mirrored or revolved images."""
        corners, symmetry = np.array(list(product(*box.T))), self.specimen.symmetry
        if isinstance(symmetry, Axial):
            return symmetry.images(np.repeat(corners, 72, axis=0), np.tile(np.arange(72) / 72, len(corners)))
        return unfolded(symmetry, corners)

    @property
    def has_own_path(self) -> bool:
        """Whether the arrangement defines its own feature path, apart from the creepage and arcing paths."""
        return self.specimen.path is not None and self.geometry.solids is not None

    @cached_property
    def field_range(self) -> tuple[float, float]:
        """The ends of the logarithmic colour scale [kV/cm]. They follow the mean field, so no peak stretches them."""
        mean, s = 10 / max(self._gap_size, self.geometry.shortest.length), self.simulation
        highest = max([1.5 * s.features["Emax"], *(peak.kv_cm for peak in s.peaks.values() if not peak.edge)])
        return self.scale.kv * mean / 15, self.scale.kv * float(np.clip(highest, 2 * mean, 20 * mean))

    @cached_property
    def equipotentials(self) -> Equipotentials:
        potential = self.simulation.field.potential
        return Equipotentials.of(potential[self.specimen.nodes(*CONDUCTORS, *ENDS)], potential)

    @cached_property
    def _body_points(self) -> dict[str, Floats]:
        points = self.specimen.mesh.points
        return {name: points[marked(len(points), facets)] for name, facets in self.bodies.items()}

    def _box(self, view: View, points: Floats) -> Floats:
        """Return the bounding box in the view of mesh points and their mirror images."""
        return bounds(view.flat(unfolded(self.specimen.symmetry, points)))

    def _boxes(self, view: View | None, *roles: Role) -> list[Floats]:
        """Return the bounding box of each body with these roles, in the view or else in mesh coordinates."""
        each = (self._body_points[name] for name in self.specimen.named(*roles))
        return [self._box(view, points) if view else bounds(points) for points in each]

    @cached_property
    def _tip_radius(self) -> float:
        """The radius [mm] of the blunter electrode where the path ends on it. Flat electrodes do not count."""
        metal, radii = self.specimen.mesh.points[self.specimen.nodes(*CONDUCTORS)], [0.0]
        for end, before in (self.geometry.path.points[:2], self.geometry.path.points[:-3:-1]):
            offsets = metal - end
            depths = offsets @ unit_vectors(end - before)
            if (behind := (depths > 0.005 * self._gap_size) & (lengths(offsets) < self._gap_size)).any():
                radii.append(float((dot(offsets, offsets)[behind] / (2 * depths[behind])).min()))
        return max(radii)

    @property
    def _margin(self) -> float:
        return max(0.27 * self._gap_size, min(2.4 * self._tip_radius, 2 * self._gap_size))

    def _cut(self, view: View, window: Floats) -> Cut:
        """Return the cut with its window clipped to the model, plus a strip of the earthed wall if there is one."""
        model = self._box(view, self.specimen.mesh.points[self.specimen.boundary_facets.nodes[:, 0]])
        return Cut(view, window.clip(*grown(model, 0.02 * _size(window) if self.specimen.named(Role.WALL) else 0.0)))

    def _about_gap(self, view: View, low: float, high: float) -> Floats:
        """Return a window with the gap across it, from `low` to `high` half-widths above the path's start."""
        ends = view.flat(self._path)
        across = grown(bounds(ends), self._margin)[:, 0]
        window = np.column_stack([across, ends[0, 1] + np.array([low, high]) * np.ptp(across) / 2])
        marks = self._box(view, self._marks)
        return bounds(window, grown(marks, 0.06 * _size(marks)))

    def _about_part(self, view: View) -> Floats:
        """Return a window that holds the paths and the bodies near them."""
        box = widened(self._box(view, self._marks), np.full(2, 1e-3 * self._gap_size))
        if self.geometry.solids is None:
            box = grown(box, self._margin)
        box = _with_those_near(box, self._boxes(view, Role.SOLID), SOLID_REACH)
        box = _with_those_near(box, self._boxes(view, Role.LIVE, Role.GROUND, Role.FLOATING), CONDUCTOR_REACH)
        box = grown(box, np.maximum(0.08 * _size(box), 0.2 * (box[1] - box[0]).min()))
        return widened(box, _size(box) * np.array([0.62, 0.4]))

    @cached_property
    def side(self) -> Cut:
        view = self.orientation.side
        if self.orientation.level:
            window = self._about_gap(view, -0.31, 0.54)
            window = bounds(window, *(grown(box, 0.3 * np.ptp(box[:, 1])) for box in self._water(view)))
        elif self.geometry.solids is None and not self.orientation.upright:
            window = self._about_gap(view, -0.55, 0.55)
        else:
            return replace(self._cut(view, self._about_part(view)), rotation_axis=self.orientation.rotation_axis)
        return self._cut(view, widened(window, np.array([1.2 * np.ptp(window[:, 1]), 0.3 * np.ptp(window[:, 0])])))

    def _water(self, view: View) -> list[Floats]:
        """Return a list with the bounding box of all droplets, or an empty list if there are none."""
        facets = self.specimen.boundary_facets
        points = self.specimen.mesh.points[facets.nodes[self.specimen.has_role(facets.inside, Role.WATER), 0]]
        return [self._box(view, points)] if len(points) else []

    @cached_property
    def top(self) -> Cut | None:
        """For a level surface, the cut from above at the path's height. It holds the electrodes and all droplets."""
        if not self.orientation.level:
            return None
        right, _, normal = self.orientation.side.axes
        start = self._path[0] + ((self.orientation.side.zero - self._path[0]) @ right) * right
        view = View.through(start, right, 0.0 - normal, (ALONG, ACROSS))
        window = self._about_gap(view, -0.5, 0.5)
        middle = window[:, 0].mean()
        for name in self.specimen.named(Role.LIVE, Role.GROUND, Role.FLOATING):
            points = view.local(unfolded(self.specimen.symmetry, self._body_points[name]))
            if points[:, 2].max() > 0:
                width = bounds(points)[:, 1]
                window = bounds(window, np.column_stack([(middle, middle), grown(width, 0.075 * np.ptp(width))]))
        window = bounds(window, *(grown(box, 0.05 * _size(window)) for box in self._water(view)))
        if len(bands := self.specimen.facets(Role.DRY_BAND)):
            along = bounds(self.specimen.mesh.points[bands[:, 0]] @ right[:, None])[:, 0] - view.zero @ right
            window = bounds(window, np.column_stack([grown(along, 0.05 * _size(window)), window[:, 1]]))
        return self._cut(view, widened(window, np.array([1.3 * np.ptp(window[:, 1]), 0.0])))

    @property
    def _along(self) -> Floats:
        return np.asarray(self.orientation.side.axes[int(self.orientation.upright)])

    @cached_property
    def across(self) -> Cut | None:
        """For a part that is neither level nor round, the cut across the gap in which the streamer starts."""
        plain = self.orientation.level or self.orientation.rotation_axis or self.specimen.mesh.dimension == 2
        if plain or not self.governing.streamer:
            return None
        view = View.facing(self.critical_line[0], self._along, (ACROSS, "Depth"))
        return self._cut(view, self._about_part(view))

    @cached_property
    def close(self) -> Cut | None:
        """A close-up of the critical field line, if that is too short to be seen in the side view."""
        return self._close_to(self.critical_line) if self.governing.streamer else None

    @cached_property
    def close_to_route(self) -> Cut | None:
        """A close-up of the shortest route, if that is too short for the side view, as through a thin wall."""
        routes = [route.points for route in self.governing.routes.values()]
        return self._close_to(min(routes, key=lambda points: _size(bounds(points)))) if routes else None

    def _close_to(self, line: Floats) -> Cut | None:
        view = self.orientation.side
        if _size(bounds(line)) > 0.1 * self._gap_size:
            return None
        if rotation_axis := self.orientation.rotation_axis:
            outward = perpendicular_part(line[0] - rotation_axis.origin, self._along)
            if lengths(outward) > 1e-3 * self._gap_size:
                view = about_axis(replace(rotation_axis, radial=tuple(unit_vectors(outward).tolist()))).side
        elif self.specimen.mesh.dimension == 3:
            view, outward = view.moved_to(line[0]), perpendicular_part(unit_vectors(line[-1] - line[0]), self._along)
            if not self.orientation.level and lengths(outward) > 0.2:
                aside = forwards(snapped(outward))
                if self.orientation.upright:
                    view = View.through(line[0], aside, self._along, (ACROSS, ALONG))
                else:
                    view = View.through(line[0], self._along, aside, (ALONG, ACROSS))
        box = bounds(view.flat(line))
        half = max(0.8 * _size(box), min(0.4, self._gap_size / 30), self._gap_size / 100)
        shape = (1.6, 1.0) if self.orientation.upright else (2.5, 1.0)
        return self._cut(view, box.mean(axis=0) + half * np.outer((-1, 1), shape))

    @cached_property
    def scene_box(self) -> Floats:
        """The box that the 3D view shows, in mesh coordinates. Long shanks, wide plates and walls are cut off."""
        box = bounds(self._marks, *self._boxes(None, Role.SOLID))
        if self.geometry.solids is None:
            box = grown(box, self._margin)
        reach = 2.2 if self.specimen.mesh.dimension == 2 else 4.0
        box = _with_those_near(box, self._boxes(None, Role.LIVE, Role.GROUND, Role.FLOATING), reach)
        cut_off = any((bounds(box, other) != box).any() for other in self._boxes(None, Role.LIVE, Role.GROUND))
        return grown(box, (0.25 if cut_off else 0.02) * _size(box))
