import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldsim.voltage.prediction import events_of

POST = {"insulator": {"height_mm": 60, "diameter_mm": 30}, "pollution": {"esdd_mg_cm2": 0.05}}


def test_the_papers_dry_salt_stays_dry_by_itself(events):
    """It measured 15.2 kV at 75 % humidity. Sea salt is wet there, and so is NaCl a little above."""
    auto = {"pollution.state": "auto"}
    assert events(auto, "dry-pollution").arc.kv_rms == pytest.approx(15.2, rel=0.07)
    for change in ({"pollution.salt": "sea"}, {"air.relative_humidity_percent": 80}):
        assert events(auto | change, "dry-pollution").arc.kv_rms < 3


@pytest.mark.parametrize("waveform", ["ac", "impulse"])
def test_a_probability_agrees_with_its_interval(simulate, waveform):
    quantities = simulate({"source.waveform": waveform}, POST).quantities
    for name, event in events_of(None, quantities).possible().items():
        assert event.probability is None
        chances = [getattr(events_of(None, quantities, kv), name).probability for kv in event.quoted]
        assert chances == pytest.approx([0.5, 0.05, 0.95], abs=1e-3)


@given(kv=st.floats(0.1, 300), humidity=st.sampled_from([20, 55, 90]))
def test_an_event_is_at_least_as_likely_as_a_later_one_and_likelier_at_a_higher_voltage(simulate, kv, humidity):
    quantities = simulate({"air.relative_humidity_percent": humidity}, POST).quantities
    lower, higher = (
        [v.probability for v in events_of(None, quantities, at).possible().values()] for at in (kv, 2 * kv)
    )
    assert 1 >= lower[0] >= lower[1] >= lower[2] >= 0
    assert all(a <= b for a, b in zip(lower, higher, strict=True))
