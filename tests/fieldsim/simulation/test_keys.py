"""No key of a case may be lost on its way to the result, or to the key under which a sweep keeps that result."""

import math

import pytest
from scipy.constants import epsilon_0

import fieldsim
from fieldsim.case.keys import ELECTRODES, settings
from fieldsim.simulation.problem import problem_of
from fieldsim.versions import digest

COARSE = {"mesh": {"accuracy": "coarse"}}
RODS = {"live": {"shape": "rod", "length_mm": 5}, "ground": {"shape": "rod", "length_mm": 5}, "gap_mm": 10}
SLAB = COARSE | {"electrodes": RODS, "slab": {"length_mm": 30, "width_mm": 16}}
PLATES = SLAB | {
    "electrodes": {"gap_mm": 10, **{side: {"width_mm": 6, "length_mm": 4} for side in RODS if side != "gap_mm"}}
}
DROPLET = SLAB | {"droplets": {"count": 1}}
POST = COARSE | {"insulator": {"height_mm": 30, "diameter_mm": 20, "sheds": {"count": 2}}}
DAMP = POST | {"condensation": {"subcooling_k": 15, "duration_s": 600}}
SALTY = POST | {"pollution": {"esdd_mg_cm2": 0.1, "state": "wet"}}
RAINY = POST | {"rain": {}}
RINGED = COARSE | {"insulator": POST["insulator"] | {side: {"ring_diameter_mm": 60} for side in ("live", "ground")}}


def gap_with(side, shape):
    return COARSE | {"slab": {"material": "none"}, "electrodes": {side: {"shape": shape}}}


# For each key, a case in which it counts and another value.
CHANGES = {
    "electrodes.gap_mm": (gap_with("live", "rod"), 20),
    "electrodes.contact_depth_mm": (SLAB, 0.2),
    **{
        f"electrodes.{side}.{key}": (base, value)
        for side in ("live", "ground")
        for key, base, value in (
            ("shape", gap_with(side, "rod"), "sphere"),
            ("length_mm", gap_with(side, "rod"), 50),
            ("radius_mm", gap_with(side, "rod"), 5),
            ("diameter_mm", gap_with(side, "sphere"), 30),
            ("tip_radius_mm", gap_with(side, "needle"), 0.5),
            ("half_angle_deg", gap_with(side, "needle"), 25),
            ("shank_radius_mm", gap_with(side, "needle"), 3),
            ("tilt_deg", SLAB | {"electrodes": RODS | {side: {"shape": "needle", "length_mm": 8}}}, 50),
            ("width_mm", PLATES, 9),
            ("height_mm", PLATES, 3),
            ("edge_radius_mm", PLATES, 1.5),
        )
    },
    "slab.material": (SLAB, "glass"),
    "slab.permittivity": (SLAB, 3),
    "slab.length_mm": (SLAB, 40),
    "slab.width_mm": (SLAB, 24),
    "slab.thickness_mm": (SLAB, 2),
    "slab.back_plane": (SLAB, True),
    "slab.ribs": (SLAB, [{"height_mm": 2}]),
    "insulator.material": (POST, "glass"),
    "insulator.permittivity": (POST, 3),
    "insulator.height_mm": (POST, 40),
    "insulator.diameter_mm": (POST, 25),
    "insulator.profile_mm": (POST, [[10, 0], [8, 30]]),
    **{
        f"insulator.sheds.{key}": (POST, value)
        for key, value in {"count": 1, "diameter_mm": 40, "small_diameter_mm": 28, "thickness_mm": 1.5}.items()
    },
    "insulator.sheds.slope_deg": (POST, 25),
    "insulator.sheds.underside_deg": (POST, 10),
    **{
        f"insulator.{side}.{key}": (RINGED if "ring" in key else POST, value)
        for side in ("live", "ground")
        for key, value in {
            "diameter_mm": 40,
            "thickness_mm": 8,
            "insert_diameter_mm": 6,
            "insert_depth_mm": 8,
            "ring_diameter_mm": 70,
            "ring_tube_mm": 4,
            "ring_depth_mm": 0,
        }.items()
    },
    "insulator.up": (RAINY, "x"),
    "rain.rate_mm_min": (RAINY, 0.1),
    "rain.conductivity_s_m": (RAINY, 0.1),
    "rain.angle_deg": (RAINY, 0),
    "rain.azimuth_deg": (RAINY | {"insulator": POST["insulator"] | {"up": "x"}}, 90),
    "pollution.salt": (POST | {"pollution": {"esdd_mg_cm2": 0.1}}, "nacl"),
    "surroundings.kind": (POST, "earthed"),
    "surroundings.half_width_mm": (POST | {"surroundings": {"kind": "earthed"}}, 60),
    "air.temperature_c": (POST, 40),
    "air.relative_humidity_percent": (POST, 20),
    "air.dew_point_c": (POST, 0),
    "air.pressure_kpa": (POST, 80),
    "air.altitude_m": (POST, 2000),
    "air.speed_m_s": (DAMP, 2),
    "condensation.subcooling_k": (DAMP, 18),
    "condensation.duration_s": (DAMP, 1200),
    "condensation.heating_k": (POST | {"pollution": {"esdd_mg_cm2": 0.1}}, 5),
    "droplets.count": (SLAB, 1),
    "droplets.radius_mm": (DROPLET, 2),
    "droplets.volume_ul": (DROPLET, 10),
    "droplets.contact_angle_deg": (DROPLET, 100),
    "droplets.conductivity_s_m": (DROPLET, 1e-7),
    "droplets.layout": (DROPLET, "random"),
    "droplets.seed": (SLAB | {"droplets": {"count": 1, "layout": "random"}}, 1),
    "droplets.positions_mm": (DROPLET, [[2, 0]]),
    "pollution.esdd_mg_cm2": (SALTY, 0.2),
    "pollution.nsdd_mg_cm2": (SALTY, 1),
    "pollution.state": (SALTY, "auto"),
    "pollution.conductance_s": (POST, 1e-6),
    "pollution.dry_bands": (SLAB | {"pollution": {"conductance_s": 1e-6}}, [{"width_mm": 2}]),
    "source.frequency_hz": (POST | {"pollution": {"conductance_s": 1e-9}}, 400),
    "slab.strength_kv_mm": (SLAB, 10),
    "insulator.strength_kv_mm": (POST, 10),
    "pollution.wettability_class": (SALTY, 3),
    "source.waveform": (POST, "impulse"),
    "source.polarity": (gap_with("live", "rod") | {"source": {"waveform": "impulse"}}, "negative"),
    "source.ramp_kv_s": (SALTY, 1),
    "path.height_mm": (POST, 1),
    "mesh.order": (POST, 2),
    "mesh.accuracy": (POST, "normal"),
}
# These name the result, are applied to it afterwards, or count only in a weather log.
NO_PART_OF_THE_PROBLEM = {
    "name",
    "source.voltage_kv",
    "condensation.time_constant_s",
    *(key for key in settings() if key.startswith(("rating.", "report."))),
}
# Their tests need files, and stand with those of imported geometry.
OF_FILES = {key for key in settings() if key.startswith(("geometry.", "parameters"))}


def test_every_key_is_listed():
    assert {*CHANGES, *NO_PART_OF_THE_PROBLEM, *OF_FILES, *ELECTRODES} == set(settings())


def numbers(solved):
    return [
        solved.terminal.capacitance_pf,
        solved.terminal.conductance_s,
        solved.features["Ss"],
        *solved.quantities.routes[0].onsets,
        solved.criteria.puncture_kv_peak or 0.0,
    ]


@pytest.mark.parametrize("key", CHANGES)
def test_each_key_changes_the_result_and_its_key(simulate, key):
    base, value = CHANGES[key]
    before, after = simulate(case=base), simulate({key: value}, base)
    assert before.problem.key != after.problem.key
    assert numbers(after) != pytest.approx(numbers(before), rel=1e-4, abs=0)


def test_a_name_or_an_applied_voltage_is_no_other_problem():
    keys = {problem_of(fieldsim.load_case(POST, each)).key for each in ({}, {"name": "b"}, {"source.voltage_kv": 5})}
    assert len(keys) == 1


@pytest.mark.parametrize(("permittivity", "frequency"), [(2.5, 50), (7, 400)])
def test_permittivity_and_frequency_against_a_uniform_spacer(simulate, permittivity, frequency):
    """Between wide plates a spacer adds its own capacitance, and its film a conductance beside it."""
    empty = simulate({"insulator.permittivity": 1}, "spacer")
    changes = {
        "insulator.permittivity": permittivity,
        "source.frequency_hz": frequency,
        "pollution.conductance_s": 1e-9,
    }
    filled = simulate(changes, "spacer")
    added = (permittivity - 1) * epsilon_0 * math.pi * 0.015**2 / 0.020
    film = 1e-9 * 2 * math.pi * 15 / 20
    exact = added + film / (2j * math.pi * frequency)
    assert 1e-3 * epsilon_0 * (filled.field.admittance() - empty.field.admittance()) == pytest.approx(
        exact, rel=1e-4, abs=0
    )
    assert filled.terminal.conductance_s == pytest.approx(film, rel=1e-4, abs=0)


def test_a_slabs_permittivity_against_the_field_over_a_back_plane(simulate):
    """Deep under a wide plate the slab is a plain capacitor, so each unit of permittivity adds about ε₀ A / d."""
    plate = {"length_mm": 60, "width_mm": 60, "height_mm": 2, "edge_radius_mm": 0.3}
    case = {
        "electrodes": {"live": plate},
        "slab": {"length_mm": 170, "thickness_mm": 0.55, "back_plane": True},
    }
    low, high = (simulate({"slab.permittivity": value}, case).terminal.capacitance_pf for value in (3, 6))
    assert (high - low) / 3 == pytest.approx(1e12 * epsilon_0 * 0.060**2 / 0.0005, rel=0.02)


def test_equal_parts_have_one_digest():
    assert digest((0.0, 1.0)) == digest((-0.0, 1.0)) and digest(0.01) != digest(-0.01)
