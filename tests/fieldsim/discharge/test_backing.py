"""The capacitance behind a surface, against that of concentric cylinders."""

import math

import numpy as np
import pytest

import fieldsim


def test_an_air_gap_behind_a_sleeve_lowers_its_capacitance_until_that_gap_breaks_down():
    """Seen from the radius R, a layer from a to b has the capacitance per area of R ln(b / a) / ε of air."""
    parts = {
        "Rod": {"role": "live", "rectangle_mm": [0, -120, 20, 120], "corner_radius_mm": 10},
        "Sleeve": {"material": "epoxy", "rectangle_mm": [21, -100, 25, 100]},
        "Flange": {"role": "ground", "rectangle_mm": [25, -5, 50, 5], "corner_radius_mm": 2},
    }
    found = fieldsim.run({"geometry": {"axis": "y", "parts": parts}, "source": {"waveform": "impulse"}})
    route = found.simulation.onsets.weakest_spark("gliding spark").spark.route
    away_from_the_flange = np.abs(route.points[:-1, 0]) > 40
    sleeve, gap = 25 * math.log(25 / 21) / 4, 25 * math.log(21 / 20)
    assert np.median(route.backing[away_from_the_flange], axis=0) == pytest.approx([sleeve + gap, sleeve, 1], rel=0.1)
