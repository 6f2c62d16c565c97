"""A command replaces its own unchanged output, and nothing else."""

import errno
import shutil
from pathlib import Path

import pytest

import fieldsim
from fieldsim.files import outputs

STORED = Path(__file__).parents[2] / "stored" / "format-1"
TRAIN = "train gaps.csv --target breakdown_kv --learner tree --no-report --out"


@pytest.fixture(autouse=True)
def _stored(command):
    for name in ("gaps.csv", "table-model.json", "table-predictions.csv", "result.json"):
        shutil.copy(STORED / name, name)
    shutil.copy("gaps.csv", "measured.csv")


def refused(command, line, path):
    before = Path(path).read_bytes()
    status, _, log = command(line, path)
    return status == 2 and f"{path} " in log and "kept" in log and Path(path).read_bytes() == before


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize("path", ["measured.csv", "gaps.csv", "result.json"])
@pytest.mark.parametrize("line", [TRAIN, "predict table-model.json gaps.csv --out"])
def test_other_files_are_kept(command, line, path):
    assert refused(command, line, path)


def test_a_model_is_replaced_until_it_is_edited(command):
    assert [command(TRAIN, "table-model.json")[0] for _ in range(2)] == [0, 0]
    assert '"learner": "tree"' in Path("table-model.json").read_text()
    edit("table-model.json", '"validation": "', '"validation": "Checked by me. ')
    assert refused(command, TRAIN, "table-model.json")
    assert command("predict table-model.json gaps.csv")[0] == 0


def test_predictions_are_replaced_until_they_are_edited(command):
    line = "predict table-model.json gaps.csv --out"
    assert refused(command, line, "table-predictions.csv")
    Path("table-predictions.csv").unlink()
    assert command(line, "table-predictions.csv")[0] == 0
    edit("gaps.csv", "2,60,air", "3,60,air")
    assert command(line, "table-predictions.csv")[0] == 0
    edit("table-predictions.csv", "3,60,air,4.96", "3,60,air,6.5")
    assert refused(command, line, "table-predictions.csv")


@pytest.mark.parametrize("name", ["result.json", "profile.csv", "field.vtu", "mesh.msh", "figures/events.png"])
def test_a_run_keeps_a_file_that_is_not_its_own(command, name):
    path = Path("results/sphere-gap", name)
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    status, _, log = command("run sphere-gap --msh --no-report", *["--figures"] * ("figures" in name))
    assert status and "kept" in log and path.read_text() == "mine"


def test_saving_keeps_an_edited_file_and_output_of_another_kind(command):
    result = fieldsim.run("sphere-gap")
    for _ in range(2):
        result.save("run")
    edit("run/report.html", "sphere-gap", "Checked by me")
    result.save("run", report=False)
    assert "Checked by me" in Path("run/report.html").read_text()
    assert refused(command, "predict table-model.json gaps.csv --out", "run/profile.csv")
    edit("run/result.json", '"sphere-gap"', '"mine"')
    with pytest.raises(fieldsim.InputError, match=r"result\.json is not a result as fieldsim wrote it"):
        result.save("run", report=False)


def test_a_run_replaces_the_folder_of_an_earlier_version_until_that_is_edited(command):
    """Commit 1502c32 wrote it, with no records. The middle of its report is cut out, to keep it small."""
    line = "run spacer --msh --figures --out"
    for folder in ("old", "edited"):
        shutil.unpack_archive(STORED / "run.zip", folder)
    assert command(line, "old")[0] == 0 and "gaps" in Path("old/spacer/result.json").read_text()
    edit("edited/spacer/profile.csv", ",0.5000", ",0.6000")
    status, _, log = command(line, "edited")
    assert status == 2 and "profile.csv is not a profile as fieldsim wrote it" in log


def test_a_full_disk_leaves_every_file_as_it_was(monkeypatch):
    first, second, write = Path("a.csv"), Path("b.csv"), Path.write_bytes
    outputs.write("table", {first: "old", second: "old"})

    def filling(path, content):
        if content == b"too much":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", filling)
    with pytest.raises(OSError, match=r"No space left on device: 'b\.csv'"):
        outputs.write("table", {first: "new", second: "too much"})
    assert first.read_text() == second.read_text() == "old"
    assert outputs.is_own(first, "table") and outputs.is_own(second, "table")


@pytest.mark.parametrize("line", ["run spacer --out", "sweep sweep-gap --out"])
def test_a_file_in_the_way_of_a_folder_is_named(command, line):
    status, _, log = command(line, "gaps.csv/results")
    assert status == 2 and "gaps.csv is a file" in log
