"""What a route in rain holds, against the rules of docs/water.md."""

import math

import pytest

from fieldsim.discharge.rain_routes import RainRoute
from fieldsim.physics.water import wet_strength
from fieldsim.physics.waveform import Alternating, LightningImpulse, SwitchingImpulse
from fieldsim.simulation.mechanisms import Mechanisms

# An arc of 124.8 · I^−0.409 V/cm has the gradient of a strip of 1 µS and 10 cm at 8.69 mA. That is 869 V/cm rms,
# against 5,000 V/cm peak in air.
WET_SHARE = math.sqrt(2) * 869 / 5000


def in_standard_rain(waveform, dry_mm, wet_mm, gaps=()):
    route = RainRoute(None, dry_mm, {"shed": wet_mm}, {"shed": list(gaps)})
    return Mechanisms(waveform, 1.0, 11.0, 101.325, ()).in_rain(route, {"shed": 1e-6})


def streamer_kv(kv_mm, length_mm):
    return kv_mm * length_mm + 24 * math.tanh(length_mm / 34)


def test_porcelain_in_the_standard_rain_holds_about_a_quarter_of_what_air_does():
    assert wet_strength(1e-6, 101.325, 1.0) == pytest.approx(WET_SHARE, rel=1e-3)


@pytest.mark.parametrize(
    ("waveform", "kv_mm", "power"),
    [(Alternating(50), 0.5, 1), (SwitchingImpulse(), 0.53, 0.5), (LightningImpulse(), 0.53, 0.1)],
)
def test_the_shorter_the_voltage_lasts_the_more_a_wet_surface_holds(waveform, kv_mm, power):
    expected = streamer_kv(kv_mm, 20 + 100 * WET_SHARE**power)
    assert in_standard_rain(waveform, 20, 100) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("gap", "hanging"), [(200, 48), (50, 20)])
def test_water_that_hangs_into_a_gap_turns_48_mm_or_40_percent_of_it_into_wet_surface(gap, hanging):
    expected = streamer_kv(0.5, gap - hanging + WET_SHARE * (100 + hanging))
    assert in_standard_rain(Alternating(50), gap, 100, [(gap, gap)]) == pytest.approx(expected, rel=1e-3)


def test_a_wet_spacer_in_a_uniform_field_holds_until_a_drop_starts_a_streamer(simulate):
    """A drop of 50 µl starts at 0.573 kV/mm rms. Crossing the wet 20 mm takes less than half of that."""
    found = simulate({"insulator.material": "porcelain", "rain.angle_deg": 90}, "spacer").criteria
    assert found.rain_flashover_kv_rms == pytest.approx(0.573 * 20, rel=0.02)
