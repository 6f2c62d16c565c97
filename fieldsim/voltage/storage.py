"""Model files on disk."""

import json
from pathlib import Path
from typing import Any

import predictor
from fieldsim.errors import InputError
from fieldsim.files.atomic import json_text, write_json
from fieldsim.files.outputs import checksum, holds_something
from fieldsim.voltage.data_errors import as_input_error
from fieldsim.voltage.learners import case_learners
from predictor.model import Model
from predictor.model_file import from_document, parse, to_document

# It stands in the context, the one place where a file of format 1 may have more keys.
CHECKSUM = "sha256"


def save_model(path: Path, model: Model) -> None:
    check_model_path(path)
    document = to_document(model)
    document["context"][CHECKSUM] = _checksum(document)
    write_json(path, document)


def check_model_path(path: Path) -> None:
    if holds_something(path) and not _is_unchanged_model(path):
        raise InputError(f"{path} is not a model as fieldsim wrote it, so it is kept. Move it, or name another file.")


def _is_unchanged_model(path: Path) -> bool:
    """A model of version 0.1.0 has no checksum, and is known by its fields and their layout."""
    try:
        with path.open(encoding="utf-8") as file:
            if file.read(12) != '{\n "format":':
                return False
        text = path.read_text(encoding="utf-8")
        document = json.loads(text)
        parse(document)
    except ValueError:
        return False
    return text == json_text(document) and document["context"].pop(CHECKSUM, None) in (None, _checksum(document))


def _checksum(document: dict[str, Any]) -> str:
    return checksum(json.dumps(document).encode())


def read_model(path: Path) -> dict[str, Any]:
    """The file's checked fields, without fitting anything."""
    try:
        document: dict[str, Any] = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(
            f"{path} is not a model file, or is cut short: it is not JSON. `fieldsim train` writes one."
        ) from error
    with as_input_error(path):
        parse(document)
    document["context"].pop(CHECKSUM, None)
    return document


def refitted(path: Path, document: dict[str, Any]) -> Model:
    """Return the model of a file's fields. It is checked against its stored predictions."""
    of_cases = case_learners()
    with as_input_error(path):
        return from_document(
            document, of_cases if document["learner"] in of_cases else predictor.regressor.table_learners()
        )
