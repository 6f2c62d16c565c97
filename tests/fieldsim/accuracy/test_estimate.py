from dataclasses import replace

import numpy as np
import pytest

import fieldsim
from fieldsim.rating.checks import Check, Verdict
from fieldsim.rating.requirements import Requirements
from fieldsim.simulation.meshes.refinement import MeshAccuracy
from fieldsim.simulation.problem import problem_of
from fieldsim.voltage.prediction import events_of
from geometries.meshing.mesh import EDGES

ROD = {"insulator": {"height_mm": 6250, "diameter_mm": 30}, "rating": {"service_kv": 40}}
POST = {"insulator": {"height_mm": 1050}, "rating": {"service_kv": 70}, "mesh": {"accuracy": "coarse"}}
BACKED_RODS = {
    "electrodes.live": {"shape": "rod", "radius_mm": 8.8},
    "electrodes.ground": {"shape": "rod"},
    "electrodes.gap_mm": 86,
    "slab.length_mm": 160,
    "slab.back_plane": True,
}


@pytest.mark.parametrize(("case", "corona_kv"), [(ROD, 34.3), (POST, 52.0)])
def test_a_slender_insulator_has_no_slivers_and_fails(case, corona_kv):
    """The voltages are from fine quadratic meshes."""
    mesh = problem_of(fieldsim.load_case(case)).arrangement.build().mesh
    on_metal = mesh.cells[np.isin(mesh.cells, mesh.faces["live"]).any(axis=1)]
    edges = np.linalg.norm(np.diff(mesh.points[on_metal[:, EDGES[3]]], axis=2)[:, :, 0], axis=2)
    assert (edges.max(axis=1) / edges.min(axis=1)).max() < 10
    result = fieldsim.run(case)
    assert result.corona.kv_rms == pytest.approx(corona_kv, rel=0.01) and result.verdict.outcome == "fails"
    assert 0 < result.simulation.estimated_error_percent < 2


def test_the_peak_at_a_plates_corner_is_converged(simulate):
    """Bisected at that corner until it settles, the mesh gives 11.8 kV/cm."""
    solved = simulate()
    assert abs(solved.peaks["air"].kv_cm / 11.8 - 1) < solved.accuracy.error < 0.02


def test_the_end_of_a_lead_starts_no_discharge_on_the_slab_beside_it(simulate):
    for accuracy in ("coarse", "normal"):
        solved = simulate({"electrodes.live.shape": "rod", "mesh.accuracy": accuracy})
        assert -18 < solved.inception.line_mm[0, 0] < -16


def test_a_thin_shank_is_meshed_along_its_whole_length(simulate):
    """Maxwell's series gives the capacitance of a slender wire, in powers of 1 / ln(l / r)."""
    wire = {"shape": "rod", "radius_mm": 0.1, "length_mm": 1000}
    far_bead = {"electrodes.ground": {"shape": "sphere", "diameter_mm": 1}, "electrodes.gap_mm": 2000}
    solved = simulate({"slab.material": "none", "electrodes.live": wire} | far_bead)
    log, first = np.log(1e4), 1 - np.log(2)
    series = 55.63 / log * (1 + first / log + (1 + first**2 - np.pi**2 / 12) / log**2)
    assert abs(solved.terminal.capacitance_pf / series - 1) < solved.accuracy.error < 0.01


def test_the_error_widens_every_interval_and_leaves_the_estimates(simulate):
    quantities = simulate({"mesh.accuracy": "coarse"}).quantities
    exact, rough = (events_of(None, quantities, 10.0, error).possible() for error in (0.0, 0.3))
    for name, event in exact.items():
        (kv, *ends), (same, *wider) = event.quoted, rough[name].quoted
        assert same == kv and rough[name].margin == pytest.approx(wider[0] / 10)
        assert np.log(np.divide(wider, kv)) ** 2 == pytest.approx(np.log(np.divide(ends, kv)) ** 2 + np.log(1.3) ** 2)


@pytest.mark.parametrize(
    ("estimate", "low", "mesh", "outcome", "note"),
    [
        (120, 101, MeshAccuracy(0.02, False, 0.02), "passes", ""),
        (120, 110, MeshAccuracy(0.06, True, 0.06), "passes", ""),
        (120, 104, MeshAccuracy(0.06, True, 0.06), "marginal", "cannot be refined further"),
        (900, 500, MeshAccuracy(0.4, True, 0.4), "marginal", "error of 40 % is too large"),
        (120, 99, MeshAccuracy(0.02, False, 0.02), "marginal", "finer mesh.accuracy"),
        (120, 90, MeshAccuracy(0.02, False, 0.02), "marginal", ""),
        (99, 90, MeshAccuracy(0.02, False, 0.02), "fails", "finer mesh.accuracy"),
        (50, 30, MeshAccuracy(0.4, True, 0.4), "fails", ""),
    ],
)
def test_a_verdict_says_where_the_mesh_cannot_decide_it(estimate, low, mesh, outcome, note):
    checks = {"corona": Check.of(100, (estimate, low), "kV rms", None)}
    verdict = Verdict.of(checks, Requirements(100, {}, None, False), mesh)
    assert (verdict.outcome, verdict.passed) == (outcome, outcome == "passes")
    assert note in verdict.note and bool(note) == bool(verdict.note)


def test_a_run_refines_further_where_the_error_could_decide():
    post = {"insulator": {"height_mm": 130}, "mesh": {"accuracy": "coarse"}}
    clear = fieldsim.run(post, {"rating.service_kv": 5})
    brink = clear.checks["corona"].available * (1 + clear.simulation.accuracy.error / 4)
    close = fieldsim.run(post, {"rating.service_kv": brink})
    assert close.verdict.governing == "corona" and close.case.mesh.accuracy == "coarse"
    assert close.simulation.problem.arrangement.coarseness < clear.simulation.problem.arrangement.coarseness


def test_a_part_does_not_pass_on_a_mesh_that_its_limits_keep_too_coarse(monkeypatch):
    monkeypatch.setattr("fieldsim.simulation.meshes.refinement.MAX_ROUNDS", {3: 0})
    result = fieldsim.run("clean", BACKED_RODS | {"rating.service_kv": 0.1, "mesh.accuracy": "coarse"})
    assert result.verdict.margin > 1.5 and result.simulation.accuracy.at_limit
    assert result.verdict.outcome == "marginal" and "cannot be refined further" in result.verdict.note


def test_a_sweep_has_the_error_and_the_intervals_of_a_run(tmp_path):
    table = fieldsim.sweep("spacer", {"air.temperature_c": [20, 30]}, out=tmp_path, jobs=1).table
    single = fieldsim.run("spacer", {"air.temperature_c": 30})
    assert table.estimated_error_percent.tolist() == pytest.approx([single.simulation.estimated_error_percent] * 2)
    assert table.low_kv_rms[1] == pytest.approx(single.voltage.low_kv_rms, rel=1e-5)


def test_a_mesh_that_was_begun_ahead_survives_another_request():
    ahead, between = (problem_of(fieldsim.load_case(name)).arrangement for name in ("sphere-gap", "spacer"))
    plain = ahead.build().mesh
    ahead.begin(ahead=True)
    assert "insulator" in replace(between, coarseness=1.5).build().mesh.regions
    assert np.array_equal(ahead.build().mesh.points, plain.points)


@pytest.mark.parametrize(("diameter", "fits"), [(160, True), (90, False)])
def test_a_ring_may_reach_past_the_other_fitting_if_it_clears_it(diameter, fits):
    case = {"insulator": {"live": {"ring_diameter_mm": diameter, "ring_tube_mm": 16, "ring_depth_mm": 130}}}
    if not fits:
        with pytest.raises(fieldsim.InputError, match="grading ring reaches the other end's metal"):
            fieldsim.load_case(case)
        return
    # From the tube's centre at r = 72 to that of the fitting's rim, which has a radius of 5 at r = 28.
    assert fieldsim.run(case).distances.arcing_mm == pytest.approx(np.hypot(72 - 28, 5) - 8 - 5, rel=2e-3)


def test_the_estimate_settles_where_a_discharge_starts_between_two_droplets(simulate):
    """The site lies at a contact line. On meshes with cells down to 0.01 mm there, it starts at 9.80 kV."""
    solved = simulate({"electrodes.gap_mm": 10, "droplets.count": 2})
    found = solved.finder.clean_inceptions(solved.discharges.clean_field, 1.0)
    assert not solved.accuracy.at_limit
    assert abs(found.discharge_kv.min() / 9.80 - 1) < solved.accuracy.error < 0.022
