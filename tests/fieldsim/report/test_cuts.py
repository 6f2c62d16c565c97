"""The planes that a case asks for, and the equipotentials on all maps."""

import numpy as np
import pytest

from fieldsim.case.model import Cut
from fieldsim.report.views.equipotentials import Equipotentials
from fieldsim.report.views.framing import Framing
from fieldsim.report.views.user_cuts import user_cut


def cut_of(result, through, normal):
    return user_cut(Framing(result.simulation), Cut(through_mm=through, normal=normal))


@pytest.mark.parametrize(
    ("model", "through", "normal"),
    [
        ("half_model", [0, -4, 0], "y"),
        ("half_model", [0, 0, 0], "y"),
        ("half_model", [3, -2, 1], [1, 2, 0.5]),
        ("whole_model", [-8, 0, 0], "x"),
        ("post", [0, 0, 20], "z"),
        ("post", [0, 0, 20], [1e-4, 0, -1]),
        ("post", [0, 0, 0], [1e200, 1e200, 0]),
        ("post", [9, 0, 0], "x"),
        ("post", [2, -3, 30], [1, -2, 2]),
        ("stack", [0, 4.5, 0], "y"),
        ("air_gap", [0, 0, 0], "x"),
    ],
)
def test_a_cut_lies_in_its_plane_and_shows_the_solved_field(model, through, normal, request):
    result = request.getfixturevalue(model)
    _, found = cut_of(result, through, normal)
    patch, across = found.drawn, np.eye(3)["xyz".index(normal)] if isinstance(normal, str) else np.array(normal)
    assert np.abs((patch.points - through) @ across / np.abs(across).max()).max() < 1e-3
    some = patch.simplices[:: len(patch.simplices) // 200 + 1]
    potential, field = result.field_at(patch.points[some].mean(axis=1))
    assert np.nanpercentile(np.abs(patch.potential_kv[some].mean(axis=1) - potential), 95) < 0.01
    assert np.nanmedian(np.abs(patch.field_kv_cm[some].mean(axis=1) / np.linalg.norm(field, axis=1) - 1)) < 0.04


@pytest.mark.parametrize(("normal", "half_axis"), [("z", 15), ([1, 0, 2], 15 * np.sqrt(1.25))])
def test_a_cylinder_is_cut_in_an_ellipse(wet_rod, normal, half_axis):
    cut, found = cut_of(wet_rod, [0, 0, 30], normal)
    near = found.borders[(np.hypot(*found.borders.T[:2]) < 16).all(axis=0)]
    assert np.hypot(*near.T[:2]) == pytest.approx(15, rel=1e-3)
    assert np.abs(cut.view.flat(near)).max() == pytest.approx(half_axis, rel=2e-3)
    a, b = cut.view.flat(near).transpose(1, 2, 0)
    # The border is there once from the solid, and once from the air.
    assert np.abs(a[0] * b[1] - a[1] * b[0]).sum() / 4 == pytest.approx(np.pi * 15 * half_axis, rel=3e-3)


@pytest.mark.parametrize("model", ["half_model", "post"])
def test_cuts_come_first_and_one_that_misses_says_so(model, with_report, request):
    cuts = [{"through_mm": [0, 0, 1e7], "normal": "z"}, {"through_mm": [0, 1, 0], "normal": "y"}]
    page = with_report(request.getfixturevalue(model), cuts=cuts)._page()
    assert list(page.figures)[:3] == ["events", "cut-2", "side-view"]
    axes = page.figures["cut-2"].axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x (mm)", "z (mm)")
    (message,) = [block for block in page.blocks if getattr(block, "text", "").startswith("Cut 1 is not drawn")]
    assert "misses the model" in message.text and "through_mm" in message.hint and "through_mm" not in message.text


def test_a_plane_can_miss_a_round_model_within_its_bounds(stack):
    assert cut_of(stack, [15, 0, 15], [1, 0, 1]) is None


@pytest.mark.parametrize(
    ("conductors", "phase", "ends", "words"),
    [
        ([1, 0], 0, (0.05, 0.95), "equipotentials, 5 % of the voltage apart"),
        ([1, -1], 0, (-0.9, 0.9), "equipotentials. They divide −1 to 1 times"),
        (np.exp(2j * np.pi * np.arange(3) / 3), 0, (-0.425, 0.925), "phase 0°. They divide −0.5 to 1 times"),
        ([1j, 0], 90, (0.05, 0.95), "phase 90°, 5 %"),
    ],
)
def test_equipotentials_span_the_potential_at_one_instant(conductors, phase, ends, words):
    potentials = np.array(conductors, complex)
    lines = Equipotentials.of(potentials, potentials)
    assert lines.phase_deg == phase and words in lines.sentence
    assert lines.levels == pytest.approx(np.linspace(*ends, 19))
    assert lines.instant(potentials).max() == pytest.approx(1)
