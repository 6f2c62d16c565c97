"""The pictures show what governs, at the applied voltage."""

from dataclasses import replace

import numpy as np
import pytest

import fieldsim
from fieldsim.physics.wet_layer import drying_power

COARSE = {"mesh.accuracy": "coarse"}


def lines(figure):
    return {each.get_label(): each for each in figure.axes[0].lines if not each.get_label().startswith("_")}


def test_a_wet_rod_shows_its_layer_and_no_streamer(wet_rod):
    figures = wet_rod.figures()
    marks, heat = lines(figures["side-view"]), lines(figures["heating"])
    assert {"flashover route", "dry-band formation"} < set(marks)
    assert "critical field line" not in marks and "close-up" not in figures
    assert np.nanmax(np.abs(marks["dry-band formation"].get_xdata() - 15)) < 0.01
    for name in ("on the creepage path", "mean over a band"):
        assert heat[name].get_ydata() == pytest.approx(1e-5 * (12e3 / 0.06) ** 2, rel=0.01)
    assert heat["needed to dry a band"].get_ydata()[0] == pytest.approx(drying_power(8 * 3600))
    assert lines(figures["surface-field"])["tangential field"].get_ydata() == pytest.approx(12 / 6, rel=0.01)


def test_a_droplet_has_its_own_corona_onset(half_model):
    kv_rms = half_model.corona_sites_kv_peak["droplet"] / np.sqrt(2)
    assert f'<td>A droplet</td><td class="number">{kv_rms:.4g}</td>' in half_model._repr_html_()


def test_sheds_dry_last():
    marks = lines(fieldsim.run("cubicle-post", COARSE).figures()["side-view"])
    assert np.nanmax(marks["dry-band formation"].get_xdata()) < 35


def test_a_puncture_and_the_route_of_the_governing_test_are_drawn():
    pins = {"insert_diameter_mm": 10, "insert_depth_mm": 49}
    case = {"insulator": {"height_mm": 100, "live": pins, "ground": pins}, "rating": {"impulse_withstand_kv": 200}}
    figures = fieldsim.run(case, COARSE | {"pollution.conductance_s": 1e-4}).figures()
    assert "flashover route" in lines(figures["side-view"])
    through_the_web = lines(figures["route-close-up"])["route in the governing test: puncture"].get_ydata()
    assert (np.nanmin(through_the_web), np.nanmax(through_the_web)) == pytest.approx((49, 51))


def test_a_dry_gap_shows_its_streamer_and_its_maps_follow_the_applied_voltage(post):
    case = fieldsim.load_case(post.case, {"source.voltage_kv": 20})
    plain, applied = post.figures(), fieldsim.Result(replace(post.assessment, case=case)).figures()
    assert "heating" not in plain and "critical field line" in lines(plain["side-view"])
    one, twenty = (each["side-view"].axes[0].collections[0] for each in (plain, applied))
    assert np.allclose(twenty.get_array(), 20 * one.get_array())
    assert twenty.norm.vmax == pytest.approx(20 * one.norm.vmax) and "20.0 kV rms" in twenty.colorbar.ax.get_ylabel()
    assert np.array_equal(*(lines(each["profile"])["|E|"].get_ydata() for each in (plain, applied)))
