import json
import math
from pathlib import Path

import pytest

import fieldsim
from fieldsim.case.source import shipped_cases
from fieldsim.simulation.meshes.refinement import PEAK_TOLERANCES
from fieldsim.validation import solver
from fieldsim.validation.exact import PROBLEMS

REFERENCE = Path(__file__).parent / "reference"
SLABS = sorted(REFERENCE.glob("*plate*.toml"))
POST = json.loads((REFERENCE / "ribbed-post.json").read_text())


@pytest.mark.parametrize("case", SLABS, ids=lambda path: path.stem)
def test_within_two_percent_of_ngsolve(simulate, case):
    reference, solved = json.loads(case.with_suffix(".json").read_text()), simulate(case=case)
    assert {name: solved.features[name] for name in reference["features"]} == pytest.approx(
        reference["features"], rel=0.02
    )
    assert solved.terminal.capacitance_pf == pytest.approx(reference["terminal"]["capacitance_pf"], rel=0.02)
    assert solved.terminal.conductance_s == pytest.approx(reference["terminal"]["conductance_s"], rel=0.02, abs=1e-17)


def possible(solved):
    return {name: kv for name, kv in solved.criteria.voltages().items() if kv}


def figures_of_the_post(solved, body):
    tip = solved.peaks[body]
    assert tip.at_mm == pytest.approx((0, 0, 95), abs=0.3) and not tip.edge
    return vars(solved.distances) | {"capacitance_pf": solved.terminal.capacitance_pf, "tip": tip.kv_cm}


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_ribbed_post_as_a_case_and_from_step(monkeypatch, dimension):
    if dimension == 3:
        monkeypatch.setattr("geometries.imported.cad.common_axis", lambda *_: None)
    reference = POST["distances"] | POST["terminal"] | {"tip": POST["insert_tip_kv_cm"]}
    built_in = fieldsim.run(REFERENCE / "ribbed-post.toml")
    assert figures_of_the_post(built_in, "insulator") == pytest.approx(reference, rel=0.01)
    parts = {"HV": "live", "Base": "ground", "Body": {"permittivity": 4}}
    drawn = fieldsim.run({"geometry": {"file": str(REFERENCE / "ribbed-post.step"), "parts": parts}})
    assert drawn.simulation.specimen.mesh.dimension == dimension
    assert figures_of_the_post(drawn, "Body") == pytest.approx(reference, rel=0.02)
    assert possible(drawn) == pytest.approx(possible(built_in), rel=0.03)
    main = solver.MAIN_FEATURES
    assert [drawn.features[name] for name in main] == pytest.approx(
        [built_in.features[name] for name in main], rel=0.05
    )
    found, estimate = figures_of_the_post(drawn, "Body"), drawn.to_dict()["mesh"]["estimated_error_percent"] / 100
    assert max(abs(found[name] / reference[name] - 1) for name in ("capacitance_pf", "tip")) < 0.012
    assert abs(found["tip"] / reference["tip"] - 1) < estimate < PEAK_TOLERANCES[dimension]
    assert drawn.voltage.basis == built_in.voltage.basis == "physics"


def test_the_validation_of_the_solver():
    findings = solver.validate_solver(1, lambda *_: None, ladder=(4.0, 2.8), cases=["sphere-gap"])
    assert {"floating shell", "floating sphere"} < set(findings.tables["exact"].rows["problem"])
    assert 0 < findings.headline["worst_peak_error_percent"] < 2
    assert findings.tables["spacer"].rows["error_percent"].abs().max() < 0.1


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize(("order", "ladder", "rate"), [(2, (2.8, 0.95), 1.5), (3, (2.4, 1.3), 2.0)])
def test_exact_solutions(name, order, ladder, rate):
    found = solver.convergence(name, ladder, order)
    assert abs(found["peak_error_percent"]) < 0.5 and abs(found["peak_phase_error_deg"]) < 0.05
    assert found["field_rate"] > rate
    if PROBLEMS[name]().admittance:
        assert abs(found["admittance_error_percent"]) < 0.1 and abs(found["admittance_phase_error_deg"]) < 0.01


@pytest.mark.parametrize("name", shipped_cases())
def test_current_and_potential_add_up_in_every_shipped_case(simulate, name):
    solved = simulate(case=name)
    assert solver.current_imbalance(solved) < 1e-4
    assert solver.path_mismatch(solved) < 1e-3


@pytest.mark.parametrize("name", ["needle-plate", "wet-pollution"])
def test_the_half_model_equals_the_whole(simulate, name):
    assert solver.half_model_difference(simulate(case=name)) < 0.01


def test_a_finer_mesh_changes_little():
    check = fieldsim.run("needle-needle", check_mesh=True).mesh_check
    assert all(0 < abs(check.change_percent[name]) < 1 for name in (*solver.MAIN_FEATURES, "kv_rms"))
    assert not check.flipped


def test_surroundings_order_the_capacitance(simulate):
    free = {"slab.material": "none", "electrodes.live.shape": "sphere", "electrodes.ground.shape": "sphere"}
    found = [
        simulate(free | {"surroundings.kind": kind}).terminal.capacitance_pf
        for kind in ("insulating", "open", "earthed")
    ]
    isolated = 4 * math.pi * 8.854e-12 * 0.01 * 1e12
    assert found[0] < isolated < found[1] < found[2]
