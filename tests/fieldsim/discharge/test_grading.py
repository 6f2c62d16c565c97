"""What a floating foil adds to a flat wall, whose field is uniform."""

import math

import numpy as np
import pytest

import fieldsim
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.grading import Foils
from fieldsim.discharge.route import Route


@pytest.mark.parametrize(("reach", "gain"), [(30, math.sqrt(2)), (5, math.sqrt(math.hypot(20, 10) / 20))])
def test_a_foil_that_halves_a_wall_adds_no_more_than_the_way_round_its_rim_costs(reach, gain):
    """Two layers of 10 mm hold √2 times what 20 mm do. The way round a rim 5 mm aside is 2 · √(10² + 5²) mm long."""
    parts = {
        "Wall": {"material": "epoxy", "rectangle_mm": [-70, 0, 70, 20]},
        "Top": {"role": "live", "rectangle_mm": [-80, 20, 80, 30], "corner_radius_mm": 4},
        "Base": {"role": "ground", "rectangle_mm": [-80, -10, 80, 0], "corner_radius_mm": 4},
        "Foil": {"role": "floating", "line_mm": [[-reach, 10], [reach, 10]]},
    }
    solved = fieldsim.run({"geometry": {"depth_mm": 100, "parts": parts}}).simulation
    straight = Route(np.array([[0.0, 20.0], [0.0, 0.0]]), np.array([Medium.SOLID]), solids={0: {"Wall": 1.0}})
    assert Foils(solved.specimen).gains(straight, solved.field) == {0: pytest.approx(gain, rel=1e-3)}
