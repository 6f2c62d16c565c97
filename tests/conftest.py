import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import fieldsim
from fieldsim.simulation import Evaluator
from fieldsim.simulation.problem import problem_of
from fieldsim.voltage.prediction import events_of

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """The tests run in one process for each core."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def simulate():
    """Evaluates a case with changes. The latest meshes are kept from test to test."""
    evaluator = Evaluator(meshes_kept=5)
    return lambda changes=None, case="clean": evaluator.evaluate(problem_of(fieldsim.load_case(case, changes)))


@pytest.fixture(scope="session")
def events(simulate):
    """The shipped model's three events, on a coarse mesh."""

    def found(changes, case="clean"):
        solved = simulate({"mesh.accuracy": "coarse"} | changes, case)
        return events_of(None, solved.quantities, changes.get("source.voltage_kv"), solved.accuracy.error)

    return found


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command line in an empty folder, and gives its exit status, output and log."""
    from fieldsim.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        monkeypatch.setattr("sys.argv", ["fieldsim", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def no_meshing(monkeypatch):
    def refuse(*_):
        pytest.fail("the mesher was started")

    monkeypatch.setattr("geometries.meshing.resident.Mesher.begin", refuse)
