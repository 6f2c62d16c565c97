"""How a specimen is oriented in its pictures, and which plane cuts it along its path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.report.views.outlines import unfolded
from fieldsim.report.views.view import View, aligned_axis, forwards, perpendicular_part, snapped
from geometries.arrays import Floats, Indices, dot, lengths, unit_vectors
from geometries.specimen import Role, Specimen
from geometries.symmetry import Axial, Mirror, Planar

ALONG, ACROSS, ABOVE, RADIAL = "Along the gap", "Across the gap", "Above the path", "Distance from the axis"
# The cut turns by up to this angle, to pass through the middle of both conductors.
MAX_TURN = np.radians(25)
# If the path is within this angle of the part's faces, the cut follows the faces.
MAX_SKEW = np.radians(8)


@dataclass(frozen=True, eq=False)
class Orientation:
    side: View
    upright: bool
    """Whether the gap runs up the picture, and not across it."""
    level: bool = False
    """Whether the path runs over a level surface, which then lies at the bottom of the picture."""
    rotation_axis: Axial | None = None
    """For a round part that was meshed in 3D, its axis and the radial direction towards the path."""


def orientation(geometry: GeometryAnalysis) -> Orientation:
    """Return the orientation in which a level surface lies flat, and any other part is upright unless it is along x."""
    specimen = geometry.specimen
    if isinstance(specimen.symmetry, Axial):
        return about_axis(specimen.symmetry)
    if isinstance(plane := specimen.symmetry, Planar):
        right, up = plane.frame
        return Orientation(View.through(np.array(plane.origin), right, up, (ACROSS, ALONG)), upright=True)
    path = geometry.path.at(np.linspace(0, geometry.path.length, 65))
    chord = unit_vectors(path[-1] - path[0])
    outward = _outward(geometry, path, chord)
    straight = _face_direction(specimen, outward, chord)
    # The path of an assembly is one of many, so it does not tilt the picture.
    assembly = len(specimen.phases) > 1
    chord = straight if assembly or straight @ chord > np.cos(MAX_SKEW) else chord
    normal, middle = _cut(specimen, path, unit_vectors(np.cross(chord, outward)))
    along = _face_direction(specimen, normal, unit_vectors(perpendicular_part(chord, normal)))
    across = snapped(np.cross(normal, along))
    across = np.copysign(1, across @ outward) * unit_vectors(perpendicular_part(across, along)) + 0.0
    on_surface = geometry.creepage or specimen.path is not None
    if on_surface and not assembly and _is_level(specimen, along, across):
        return Orientation(View.through(middle, forwards(along), across, (ALONG, ABOVE)), upright=False, level=True)
    middle = middle + ((_centroid(specimen, specimen.named(Role.LIVE)) - middle) @ across) * across
    rotation_axis = Axial(*(tuple(each.tolist()) for each in (middle, along, across)))
    if not (is_round := _is_round(specimen, middle, along)):
        middle = middle + (_beside_path(specimen, path) - middle) @ normal * normal
    if assembly:
        middle = _through_phases(specimen, middle, normal)
    if upright := aligned_axis(along) != 0:
        view = View.through(middle, forwards(across), forwards(-along), (ACROSS, ALONG))
    else:
        view = View.through(middle, forwards(along), forwards(across), (ALONG, ACROSS))
    return Orientation(view, upright, rotation_axis=rotation_axis if is_round else None)


def about_axis(symmetry: Axial) -> Orientation:
    origin, axis, radial = np.array(symmetry.origin), forwards(np.array(symmetry.axis)), np.array(symmetry.radial)
    upright = aligned_axis(axis) != 0
    view = View.through(origin, axis, radial, ("Along the axis", RADIAL))
    zero, labels = origin + ((view.zero - origin) @ axis) * axis, (view.labels[0], f"{RADIAL} (mm)")
    if upright:
        return Orientation(View(np.array([radial, axis, -view.normal]), zero, labels[::-1]), upright)
    return Orientation(replace(view, zero=zero, labels=labels), upright)


def _vector_areas(specimen: Specimen, facets: Indices) -> tuple[Floats, Floats]:
    """Return each facet's normal times its area [mm²], and its centre, including mirror images."""
    a, b, c = unfolded(specimen.symmetry, specimen.mesh.points[facets[:, :3]], flip=True).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2, (a + b + c) / 3


def _centroid(specimen: Specimen, faces: Sequence[str]) -> Floats:
    areas, middles = _vector_areas(specimen, np.vstack([specimen.mesh.faces[name] for name in faces]))
    return np.asarray(np.average(middles, axis=0, weights=lengths(areas)))


def _outward(geometry: GeometryAnalysis, path: Floats, chord: Floats) -> Floats:
    """Return a unit vector at right angles to the chord.

    The first that exists is taken: from phase to phase, away from the solid, towards the path's bulge, or upwards.
    """
    choices = [(path.mean(axis=0) - path[0]) / geometry.path.length, *np.eye(3)[::-1]]
    if geometry.solids and geometry.creepage:
        choices.insert(0, geometry.solids.normals(geometry.solids.nearest(path)).mean(axis=0))
    if len(phases := geometry.specimen.phases) > 1:
        first, second = (_centroid(geometry.specimen, faces) for faces in phases[:2])
        if lengths(aside := perpendicular_part(second - first, chord)) > geometry.path.length / 2:
            choices.insert(0, unit_vectors(aside))
    return next(unit_vectors(part) for each in choices if lengths(part := perpendicular_part(each, chord)) > 0.05)


def _cut(specimen: Specimen, path: Floats, normal: Floats) -> tuple[Floats, Floats]:
    """Return the cutting plane's normal and a point in it. On a round part it holds the axis, and so shows inserts."""
    symmetry, middle = specimen.symmetry, path.mean(axis=0)
    if isinstance(symmetry, Mirror) and np.abs(symmetry.heights(path)).max() < 0.1 * lengths(path[-1] - path[0]):
        return np.array(symmetry.normal), (middle + symmetry.reflected(middle[None])[0]) / 2
    if specimen.named(Role.GROUND):
        live, ground = (_centroid(specimen, specimen.named(role)) - middle for role in (Role.LIVE, Role.GROUND))
        cross = np.cross(live, ground)
        spread = lengths(cross) > 0.2 * lengths(live) * lengths(ground)
        if spread and abs(unit_vectors(cross) @ normal) > np.cos(MAX_TURN):
            return snapped(cross), middle + (live + ground) / 2
    return snapped(normal), middle


def _beside_path(specimen: Specimen, path: Floats) -> Floats:
    """Return the centre of the solid's surface near the path, since a cut along an edge would only graze the solid."""
    areas, middles = _vector_areas(specimen, specimen.solid_surface)
    near = lengths(middles - path.mean(axis=0)) < 0.7 * lengths(path[-1] - path[0])
    return np.asarray(np.average(middles[near], 0, lengths(areas[near])) if near.any() else path.mean(axis=0))


def _through_phases(specimen: Specimen, point: Floats, normal: Floats) -> Floats:
    """Return a point of the parallel plane that cuts the most phases. The given plane stays if none cuts more."""
    spans = []
    for faces in specimen.phases:
        facets = np.vstack([specimen.mesh.faces[name] for name in faces])
        heights = (_vector_areas(specimen, facets)[1] - point) @ normal
        # A plane near a conductor's end would only graze it.
        spans.append(heights.min() + np.ptp(heights) * np.array([0.1, 0.9]))
    shifts = [0.0, *(float(span.mean()) for span in spans)]
    return point + max(shifts, key=lambda shift: sum(low <= shift <= high for low, high in spans)) * normal


def _faces(specimen: Specimen) -> Indices:
    return np.vstack([specimen.solid_surface, specimen.facets(Role.LIVE, Role.GROUND, Role.FLOATING)])


def _is_round(specimen: Specimen, origin: Floats, axis: Floats) -> bool:
    """Return whether the part is a body of revolution about that axis, apart from its faceting error."""
    areas, middles = _vector_areas(specimen, _faces(specimen))
    sideways = np.abs(dot(unit_vectors(areas), unit_vectors(np.cross(axis, middles - origin)))) > 0.3
    return bool(np.average(sideways, weights=lengths(areas)) < 0.005)


def _face_direction(specimen: Specimen, normal: Floats, chord: Floats) -> Floats:
    """Return the direction near the chord that most of the part's faces are parallel or perpendicular to."""
    areas, aside = _vector_areas(specimen, _faces(specimen))[0], np.cross(normal, chord)
    # The fourth power makes directions at right angles to each other count as one.
    mean = np.average((unit_vectors(areas) @ (chord + 1j * aside)) ** 4, weights=lengths(areas))
    angle = np.angle(mean) / 4 if mean.real > 0.05 else 0.0
    return snapped(np.cos(angle) * chord + np.sin(angle) * aside)


def _is_level(specimen: Specimen, along: Floats, up: Floats) -> bool:
    """Return whether the live conductor lies on a surface that is flat sideways. It may have ribs along the gap."""
    heights = unfolded(specimen.symmetry, specimen.mesh.points[specimen.solid_surface[:, 0]]) @ up
    live = unfolded(specimen.symmetry, specimen.mesh.points[specimen.facets(Role.LIVE)[:, 0]]) @ up
    if not len(heights) or live.min() <= heights.min():
        return False
    areas = _vector_areas(specimen, specimen.solid_surface)[0]
    normals = unit_vectors(areas)
    facing = (np.abs(normals @ along) < 0.1) & (normals @ up > 0.1)
    return bool(lengths(areas[facing & (normals @ up > 0.999)]).sum() > 0.8 * lengths(areas[facing]).sum())
