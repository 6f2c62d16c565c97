"""Planar sections, against exact solutions and Peek's formula."""

import math

import numpy as np
import pytest

import fieldsim

PF_PER_M = 8.8541878


def planar(parts, depth=1000, **tables):
    return {"geometry": {"depth_mm": depth, "parts": parts}, **tables}


def block(depth=1000, **tables):
    """A spacer of 60 mm between two plates."""
    parts = {
        "Block": {"material": "silicone", "rectangle_mm": [-10, 0, 10, 60]},
        "Top": {"role": "live", "rectangle_mm": [-30, 60, 30, 70], "corner_radius_mm": 5},
        "Base": {"role": "ground", "rectangle_mm": [-80, -10, 80, 0], "corner_radius_mm": 5},
    }
    return planar(parts, depth, **tables)


def test_a_coaxial_cable_has_its_exact_capacitance_and_field(coax):
    found, log = fieldsim.run(coax(), {"geometry.depth_mm": 250}), math.log(40 / 6)
    assert found.terminal.capacitance_pf == pytest.approx(0.25 * 2 * math.pi * 4 * PF_PER_M / log, rel=1e-4)
    assert found.peaks["Resin"].kv_cm == pytest.approx(10 / (6 * log), rel=0.003) and found.corona is None
    flat, deep = found.field_at([[-12, -16]]), found.field_at([[-12, -16, 300]])
    assert flat.field_kv_cm[0].real == pytest.approx(np.array([-0.6, -0.8, 0]) * 10 / (20 * log), rel=0.003)
    assert deep.potential_kv == pytest.approx(math.log(2) / log, rel=1e-4)


@pytest.mark.parametrize("radius", [0.5, 2, 10])
def test_a_wire_in_a_tube_starts_corona_as_peek_found(coax, radius):
    air = {"temperature_c": 25, "relative_humidity_percent": 48}
    found = fieldsim.run(coax("air", air=air), {"parameters.inner": radius, "parameters.outer": 100})
    peek = 3.1 * (1 + 0.308 / math.sqrt(radius / 10)) * radius * math.log(100 / radius)
    assert found.corona.kv_peak == pytest.approx(peek, rel=0.07)
    assert found.distances.arcing_mm == pytest.approx(100 - radius, rel=1e-4)


def test_two_wires_in_the_open_carry_opposite_charges():
    wires = {"A": {"role": "live", "circle_mm": [70, 30, 5]}, "B": {"role": "ground", "circle_mm": [130, 30, 5]}}
    found = fieldsim.run(planar(wires))
    assert found.terminal.capacitance_pf == pytest.approx(math.pi * PF_PER_M / math.acosh(6), rel=1e-3)
    assert found.field_at([[100, 500]]).potential_kv == pytest.approx(0.5, abs=1e-3)


def test_a_wire_in_an_earthed_square():
    wire = planar(
        {"A": {"role": "live", "circle_mm": [7, 9, 2]}}, surroundings={"kind": "earthed", "half_width_mm": 50}
    )
    exact = 2 * math.pi * PF_PER_M / math.log(1.0787 * 50 / 2)
    assert fieldsim.run(wire).terminal.capacitance_pf == pytest.approx(exact, rel=1e-3)


def test_a_wet_section_leaks_by_its_depth_and_flashes_over_whatever_that_is():
    short, long = (fieldsim.run(block(depth, pollution={"conductance_s": 2e-5})) for depth in (1, 5000))
    assert short.distances.form_factor == pytest.approx(60 / 2, rel=1e-6)
    assert long.terminal.conductance_s == pytest.approx(5000 * short.terminal.conductance_s, rel=1e-3)
    assert short.flashover.mechanism == "pollution flashover"
    assert (long.voltage.kv_rms, long.flashover.kv_rms) == pytest.approx((short.voltage.kv_rms, short.flashover.kv_rms))


def test_rain_drops_checks_and_the_report(tmp_path):
    rated = block(rating={"highest_kv": 3.6, "outdoor": True}, rain={"angle_deg": 60, "azimuth_deg": 90})
    found = fieldsim.run(rated, {"droplets.layout": "anywhere"})
    # The top plate overhangs by 20 mm, and the rain comes from one side.
    wet = found.simulation.geometry.shelter(found.simulation.problem.rain).wet_share
    assert wet == pytest.approx((60 - 20 / math.tan(math.radians(60))) / 120, abs=0.05)
    assert found.checks["wet_withstand"].available < found.checks["ac_withstand"].available
    assert found.criteria.drop_corona_kv_peak and "drop_corona" in found.checks
    found.save(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "The planar section" in page and "its ends are not judged" in page


def test_meshed_droplets_are_refused():
    with pytest.raises(fieldsim.InputError, match=r'planar section .* "anywhere"'):
        fieldsim.load_case(block(droplets={"count": 2}))
