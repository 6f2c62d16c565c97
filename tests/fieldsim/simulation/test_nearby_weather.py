"""Onsets that follow the air without a new solve."""

import numpy as np
import pytest

from fieldsim.simulation.weather.nearby_weather import quantities_nearby

BACKED = {"insulator": {"height_mm": 170, "diameter_mm": 35, "ground": {"insert_depth_mm": 125}}}


def test_in_thinner_air_a_crossing_falls_as_the_density_and_a_gliding_spark_as_its_root(simulate):
    solved = simulate({"mesh.accuracy": "coarse"}, BACKED)
    state, own = vars(solved.surface), solved.quantities.row()
    thinner = {name: np.array([0.64 * state[name]]) for name in ("air_density", "absolute_humidity_g_m3")}
    found = quantities_nearby(solved, {"insulator": state | thinner})
    shares = [found[name][0] / own[name] for name in ("streamer_crossing_kv", "gliding_spark_kv")]
    assert shares == pytest.approx([0.64, 0.8])
