import math

import numpy as np
import pytest

from fieldsim.report.views import patches, sections
from fieldsim.report.views.outlines import free_edges
from fieldsim.report.views.view import View

X, Y, Z = np.eye(3)
EVERYWHERE = np.array([[-60.0] * 3, [60.0] * 3])


def section(simulation, view, window):
    return sections.section(simulation.specimen, simulation.field, view, np.array(window, float)).drawn


def surface_patches(simulation, max_triangles=10**6, box=EVERYWHERE):
    return patches.surface_patches(simulation.specimen, simulation.field, box, max_triangles)


def vector_areas(patch):
    a, b, c = patch.points[patch.simplices.T]
    return np.cross(b - a, c - a) / 2


def area(patch):
    return np.linalg.norm(vector_areas(patch), axis=1).sum()


@pytest.mark.parametrize("model", ["half_model", "whole_model"])
@pytest.mark.parametrize("right", [X, Y, 0.8 * X + 0.6 * Y], ids=["along", "across", "askew"])
def test_a_section_shows_the_solved_field(model, right, request):
    result, view = request.getfixturevalue(model), View.through(np.zeros(3), right, Z, ("", ""))
    patch = section(result.simulation, view, [[-12, -4], [12, 8]])
    # Away from the surface, where the field jumps.
    x, z = np.random.default_rng(0).uniform([-12, 2], [12, 8], (60, 2)).T
    potential, strength = result.field_at(np.outer(x, right) + np.outer(z, Z))
    corners = view.flat(patch.points)[patch.simplices]
    for point, exact_potential, exact in zip(zip(x, z, strict=True), potential, strength, strict=True):
        a, b = np.roll(corners, -1, axis=1) - point, np.roll(corners, -2, axis=1) - point
        weights = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
        (holder,) = np.flatnonzero((weights > 0).all(axis=1) | (weights < 0).all(axis=1))
        nodes, shares = patch.simplices[holder], weights[holder] / weights[holder].sum()
        assert shares @ patch.potential_kv[nodes] == pytest.approx(exact_potential, abs=0.01)
        assert shares @ patch.field_kv_cm[nodes] == pytest.approx(np.linalg.norm(exact), rel=0.15)


def test_borders_in_a_section_are_the_outlines_of_the_bodies(whole_model):
    patch = section(whole_model.simulation, View.through(0.25 * Z, X, Y, ("", "")), [[-9, -4], [-1, 5]])
    caps, edges = whole_model.simulation.problem.arrangement.droplets, patch.points[free_edges(patch.simplices), :2]
    radius = math.sqrt(caps.ball_radius**2 - (0.25 - caps.centre_height) ** 2)
    near = edges[(np.linalg.norm(edges - [-5, 0.5], axis=2) < 1.5 * radius).all(axis=1)]
    # Once from the water and once from the air.
    assert np.linalg.norm(near[:, 0] - near[:, 1], axis=1).sum() == pytest.approx(4 * math.pi * radius, rel=0.03)


@pytest.mark.parametrize("model", ["half_model", "whole_model"])
def test_surfaces_have_the_areas_of_the_whole_bodies(model, request):
    simulation = request.getfixturevalue(model).simulation
    bodies, caps = surface_patches(simulation), simulation.problem.arrangement.droplets
    assert area(bodies["water"]) == pytest.approx(2 * 2 * math.pi * caps.ball_radius * caps.height, rel=0.03)
    rod = 2 * math.pi * 3**2 + 2 * math.pi * 3 * 25 + math.pi * 3**2
    in_the_slab = 25 * 2 * 3 * math.acos(1 - 0.05 / 3)
    assert area(bodies["live"]) == pytest.approx(rod - in_the_slab, rel=0.03)
    assert bodies["slab"].points.min(axis=0) == pytest.approx(
        -np.array(simulation.problem.arrangement.size) / [2, 2, 1]
    )


def test_a_plate_has_no_specks_without_field(half_model):
    plate = surface_patches(half_model.simulation)["ground"]
    facing_up = plate.field_kv_cm[plate.points[:, 2] > 4]
    assert facing_up.min() > 0.05 * np.median(facing_up)


def test_surfaces_are_thinned_to_their_budget(half_model):
    full, thin = (surface_patches(half_model.simulation, most) for most in (10**6, 2500))
    assert sum(len(p.simplices) for p in thin.values()) <= 2500 < sum(len(p.simplices) for p in full.values()) / 4
    assert area(thin["slab"]) == pytest.approx(area(full["slab"]), rel=0.02)


def test_a_revolved_needle_is_closed_and_has_its_volume(air_gap):
    needle = surface_patches(air_gap.simulation, box=np.array([[-50.0, 0.0], [20.0, 10.0]]))["live"]
    volume = abs(np.einsum("tx,tx", vector_areas(needle), needle.points[needle.simplices[:, 0]])) / 3
    cone = air_gap.case.electrodes.live.cone_length
    assert volume == pytest.approx(
        math.pi * (1.5**2 * (25 - cone) + cone * (1.5**2 + 1.5 * 0.25 + 0.25**2) / 3), rel=0.01
    )
