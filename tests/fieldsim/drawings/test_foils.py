"""Foils in a solid, between concentric balls, whose field is known."""

import math

import numpy as np
import pytest

import fieldsim
from fieldsim.physics.solid import graded_puncture_voltage


def with_foil(coax, radius, role="floating", turn=math.pi):
    """The foil's corners are rounded into an arc about the centre, from the axis."""
    half, case = turn / 4, coax()
    angles = [0, half, 3 * half, turn]
    reach = [radius, radius / math.cos(half), radius / math.cos(half), radius]
    points = [[r * math.sin(a), r * math.cos(a), radius * (1 - 1e-9)] for r, a in zip(reach, angles, strict=True)]
    case["geometry"]["parts"]["Foil"] = {"role": role, "line_mm": np.round(points, 12).tolist()}
    return fieldsim.load_case(case, {"geometry.axis": "y", "parameters.inner": 20})


def test_layers_fail_one_after_another():
    layers = np.array([4.0, 4.0, 1.0])
    assert graded_puncture_voltage(layers, np.array([2.0, 2.0, 1.0])) == pytest.approx(5 * math.sqrt(2))
    # The thin layer has nearly all the voltage and fails early. The others then hold their own sum.
    assert graded_puncture_voltage(layers, np.array([1.0, 1.0, 50.0])) == pytest.approx(4 * math.sqrt(2))


def test_a_floating_foil_divides_the_wall_by_its_potential(coax):
    found, share = fieldsim.run(with_foil(coax, 30)), (1 / 30 - 1 / 40) / (1 / 20 - 1 / 40)
    assert found.conductors["Foil"].potential_kv == pytest.approx(share, rel=1e-3)
    assert found.criteria.puncture_kv_rms == pytest.approx(20 * math.sqrt(10) / (1 - share), rel=0.01)


def test_a_small_foil_is_bypassed():
    parts = {
        "Low": {"role": "ground", "rectangle_mm": [0, -60, 90, 60]},
        "Resin": {"material": "epoxy", "rectangle_mm": [0, 0, 80, 55]},
        "Ball": {"role": "live", "circle_mm": [0, 26, 6]},
        "Flake": {"role": "floating", "line_mm": [[0, 12], [0.5, 12]]},
    }
    found = fieldsim.run({"geometry": {"axis": "y", "parts": parts}})
    assert found.criteria.puncture_kv_rms <= 1.005 * 20 * math.sqrt(20)


def test_each_side_of_a_foil_has_its_own_field(coax):
    limits = {"service_kv": 1, "limits": {"foil": {"surface": "Foil", "kv_mm": 1}}}
    found = fieldsim.run(with_foil(coax, 30, "ground"), {"rating": limits})
    assert found.checks["foil"].required == pytest.approx(1 / (30**2 * (1 / 20 - 1 / 30)), rel=0.005)
    assert found.simulation.accuracy.overall < 0.005
