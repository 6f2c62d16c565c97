"""What the pictures of one case show: which planes, how much of them, and which range of the field."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fieldsim.report.text.scale import PER_KV, Scale
from fieldsim.report.views.equipotentials import Equipotentials
from fieldsim.report.views.governing import Governing
from fieldsim.report.views.heating import Heating
from fieldsim.report.views.orientation import ACROSS, ALONG, about_axis, orientation
from fieldsim.report.views.outlines import bodies, whole
from fieldsim.report.views.view import View, forwards, snapped, square_to
from fieldsim.simulation.record import Simulation
from geometries.arrays import Floats, Mask, dot, lengths, marked, unit_vectors
from geometries.specimen import CONDUCTORS, ENDS, Role
from geometries.symmetry import Axial

# A body shows whole if that leaves the picture less than this many times as large: a conductor, and a solid.
CONDUCTOR_REACH, SOLID_REACH = 1.8, 8.0


@dataclass(frozen=True, eq=False)
class Cut:
    view: View
    window: Floats
    """[low or high, right or up]"""
    turning: Axial | None = None
    """About which lines are turned into the plane, on a round part."""
    outline: Floats | None = None
    """The polygon in which the plane meets the model, where that is less than the model's shadow."""

    def brought(self, points: Floats) -> Floats:
        return self.turning.placed(self.turning.folded(points)) if self.turning else points

    def is_off_plane(self, points: Floats) -> bool:
        return bool(
            np.abs(self.view.local(self.brought(points))[:, 2]).max() > 0.01 * np.ptp(self.window, axis=0).max()
        )

    def shows(self, flat: Floats) -> Mask:
        return np.asarray(((flat >= self.window[0]) & (flat <= self.window[1])).all(axis=-1))


def bounds(*points: Floats) -> Floats:
    """[low or high, axis]"""
    stacked = np.vstack(points)
    return np.array([stacked.min(axis=0), stacked.max(axis=0)])


def grown(box: Floats, margin: Floats | float) -> Floats:
    return np.array([box[0] - margin, box[1] + margin])


def _size(box: Floats) -> float:
    return float((box[1] - box[0]).max())


def _with_those_near(box: Floats, others: list[Floats], reach: float) -> Floats:
    # A body that then nearly fits comes in too.
    for factor in (reach, 1.25):
        box = bounds(box, *(other for other in others if _size(bounds(box, other)) < factor * _size(box)))
    return box


def widened(box: Floats, least: Floats) -> Floats:
    return grown(box, (least - (box[1] - box[0])).clip(min=0) / 2)


class Framing:
    """Points are in space, unless they are said to be the mesh's."""

    def __init__(self, simulation: Simulation, scale: Scale = PER_KV, governing: Governing | None = None) -> None:
        self.simulation, self.geometry, self.specimen = simulation, simulation.geometry, simulation.specimen
        self.scale, self.governing, symmetry = scale, governing or Governing(), self.specimen.symmetry
        if not (inception := simulation.inception):
            self.governing = replace(self.governing, streamer=False)
        self.orientation, self.bodies = orientation(self.geometry), bodies(self.specimen)
        line = inception.line_mm if inception and self.governing.streamer else self.specimen.mesh.points[:0]
        self.critical_line = symmetry.placed(line)
        """It has no points if it does not matter."""
        self._path = symmetry.placed(self.geometry.path.points)
        self._span = _size(bounds(self.orientation.side.local(self._path)))
        paths = [each.points for each in (self.geometry.path, self.geometry.shortest, self.geometry.creepage) if each]
        routes = [symmetry.folded(route.points) for route in self.governing.routes.values()]
        self._marks = np.vstack([*paths, *routes, line[:1]])
        self.heating = Heating.of(simulation) if self.governing.drying else None

    @property
    def has_own_path(self) -> bool:
        """Whether the path of the features is given, and so is neither of the other two."""
        return self.specimen.path is not None and self.geometry.solids is not None

    @cached_property
    def field_range(self) -> tuple[float, float]:
        """Of a logarithmic colour scale, in kV/cm. Its ends follow the mean field, so no peak stretches them far."""
        mean, s = 10 / max(self._span, self.geometry.shortest.length), self.simulation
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

    def _boxes(self, view: View | None, *roles: Role) -> list[Floats]:
        """Of each such body: in a view, or else in the mesh's coordinates."""
        each = (self._body_points[name] for name in self.specimen.named(*roles))
        return [bounds(view.flat(whole(self.specimen.symmetry, points)) if view else points) for points in each]

    @cached_property
    def _nose(self) -> float:
        """The radius of the blunter electrode where the path ends on it. A flat one has none."""
        metal, radii = self.specimen.mesh.points[self.specimen.nodes(*CONDUCTORS)], [0.0]
        for end, before in (self.geometry.path.points[:2], self.geometry.path.points[:-3:-1]):
            offsets = metal - end
            depths = offsets @ unit_vectors(end - before)
            if (behind := (depths > 0.005 * self._span) & (lengths(offsets) < self._span)).any():
                radii.append(float((dot(offsets, offsets)[behind] / (2 * depths[behind])).min()))
        return max(radii)

    @property
    def _margin(self) -> float:
        return max(0.27 * self._span, min(2.4 * self._nose, 2 * self._span))

    def _cut(self, view: View, window: Floats) -> Cut:
        """It ends where the model does, but for a strip of the wall if there is one."""
        mesh = self.specimen.mesh
        model = bounds(view.flat(whole(self.specimen.symmetry, mesh.points[self.specimen.boundary_facets.nodes[:, 0]])))
        return Cut(view, window.clip(*grown(model, 0.02 * _size(window) if self.specimen.named(Role.WALL) else 0.0)))

    def _about_gap(self, view: View, low: float, high: float) -> Floats:
        """With the gap across the picture. `low` and `high` are shares of half its width, from the path's start."""
        ends = view.flat(self._path)
        across = grown(bounds(ends), self._margin)[:, 0]
        window = np.column_stack([across, ends[0, 1] + np.array([low, high]) * np.ptp(across) / 2])
        marks = bounds(view.flat(whole(self.specimen.symmetry, self._marks)))
        return bounds(window, grown(marks, 0.06 * _size(marks)))

    def _about_part(self, view: View) -> Floats:
        box = bounds(view.flat(whole(self.specimen.symmetry, self._marks)))
        box = widened(box, np.full(2, 1e-3 * self._span))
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
            return replace(self._cut(view, self._about_part(view)), turning=self.orientation.turning)
        return self._cut(view, widened(window, np.array([1.2 * np.ptp(window[:, 1]), 0.3 * np.ptp(window[:, 0])])))

    def _water(self, view: View) -> list[Floats]:
        """The box of the droplets, if there are any."""
        boundary_facets, specimen = self.specimen.boundary_facets, self.specimen
        points = specimen.mesh.points[boundary_facets.nodes[specimen.having(boundary_facets.inside, Role.WATER), 0]]
        return [bounds(view.flat(whole(specimen.symmetry, points)))] if len(points) else []

    @cached_property
    def top(self) -> Cut | None:
        """Over a level surface, the plane of the path. It is wide enough for the electrodes and all droplets."""
        if not self.orientation.level:
            return None
        right, _, normal = self.orientation.side.axes
        start = self._path[0] + ((self.orientation.side.zero - self._path[0]) @ right) * right
        view = View.through(start, right, 0.0 - normal, (ALONG, ACROSS))
        window = self._about_gap(view, -0.5, 0.5)
        middle = window[:, 0].mean()
        for name in self.specimen.named(Role.LIVE, Role.GROUND, Role.FLOATING):
            points = view.local(whole(self.specimen.symmetry, self._body_points[name]))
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
        """Of a part that is neither level nor round, the plane across the gap in which the streamer starts."""
        plain = self.orientation.level or self.orientation.turning or self.specimen.mesh.dimension == 2
        if plain or not self.governing.streamer:
            return None
        view = View.facing(self.critical_line[0], self._along, (ACROSS, "Depth"))
        return self._cut(view, self._about_part(view))

    @cached_property
    def close(self) -> Cut | None:
        """About a critical field line that is too short to be made out from the side."""
        return self._close_to(self.critical_line) if self.governing.streamer else None

    @cached_property
    def close_to_route(self) -> Cut | None:
        """The same about a short route, as through a thin wall."""
        shortest = min(
            (route.points for route in self.governing.routes.values()),
            key=lambda each: _size(bounds(each)),
            default=None,
        )
        return None if shortest is None else self._close_to(shortest)

    def _close_to(self, line: Floats) -> Cut | None:
        view = self.orientation.side
        if _size(bounds(line)) > 0.1 * self._span:
            return None
        if turning := self.orientation.turning:
            outward = square_to(line[0] - turning.origin, self._along)
            if lengths(outward) > 1e-3 * self._span:
                view = about_axis(replace(turning, radial=tuple(unit_vectors(outward).tolist()))).side
        elif self.specimen.mesh.dimension == 3:
            view, outward = view.moved_to(line[0]), square_to(unit_vectors(line[-1] - line[0]), self._along)
            if not self.orientation.level and lengths(outward) > 0.2:
                aside = forwards(snapped(outward))
                if self.orientation.upright:
                    view = View.through(line[0], aside, self._along, (ACROSS, ALONG))
                else:
                    view = View.through(line[0], self._along, aside, (ALONG, ACROSS))
        box = bounds(view.flat(line))
        half = max(0.8 * _size(box), min(0.4, self._span / 30), self._span / 100)
        shape = (1.6, 1.0) if self.orientation.upright else (2.5, 1.0)
        return self._cut(view, box.mean(axis=0) + half * np.outer((-1, 1), shape))

    @cached_property
    def scene_box(self) -> Floats:
        """What the 3D view shows, in the mesh's coordinates. Shanks, wide plates and walls are cut off."""
        box = bounds(self._marks, *self._boxes(None, Role.SOLID))
        if self.geometry.solids is None:
            box = grown(box, self._margin)
        reach = 2.2 if self.specimen.mesh.dimension == 2 else 4.0
        box = _with_those_near(box, self._boxes(None, Role.LIVE, Role.GROUND, Role.FLOATING), reach)
        cut_off = any((bounds(box, other) != box).any() for other in self._boxes(None, Role.LIVE, Role.GROUND))
        return grown(box, (0.25 if cut_off else 0.02) * _size(box))
