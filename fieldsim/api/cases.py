"""Loading a case, and copying the shipped ones."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fieldsim.case.model import Case
from fieldsim.case.parse import build_case, changed
from fieldsim.case.source import find_case, read_document, shipped_cases
from fieldsim.errors import located
from fieldsim.files.atomic import replacing
from fieldsim.files.outputs import check_folder
from fieldsim.files.shipped import SHIPPED
from fieldsim.simulation.problem import problem_of

SAMPLES = ("epoxy-arc-inception.csv", "ribbed-post.step", "cubicle.step", "made-up-year.csv")
CaseSource = Case | Mapping[str, Any] | Path | str
"""A case, the tables of a case file as dictionaries, a path, or the name of a shipped case."""


def place_of(source: CaseSource) -> str:
    """Return the name by which an error message refers to a case."""
    return source.name if isinstance(source, Case) else "case" if isinstance(source, Mapping) else str(source)


def load_case(source: CaseSource = "standard", changes: Mapping[str, Any] | None = None) -> Case:
    """Read and check a case. `changes` sets dotted keys, as in {"droplets.count": 4}."""
    with located(place_of(source)):
        if isinstance(source, Case):
            case = changed(source.with_file_unread(), changes or {})
        elif isinstance(source, Mapping):
            case = build_case(source, changes)
        else:
            file = find_case(source)
            case = build_case(read_document(file), changes, file.parent)
        problem_of(case)
    return case


def init(folder: Path | str = ".") -> list[Path]:
    """Copy the shipped cases, and the files to try them on, into a folder. Returns the new files; none is replaced."""
    check_folder(Path(folder))
    files = [*shipped_cases().values(), *(SHIPPED / name for name in SAMPLES)]
    missing = {Path(folder) / file.name: file for file in files if not (Path(folder) / file.name).exists()}
    for path, file in missing.items():
        with replacing(path) as scratch:
            scratch.write_bytes(file.read_bytes())
    return list(missing)
