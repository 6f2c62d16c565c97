"""Model files on disk."""

import json
from pathlib import Path

import predictor
from fieldsim.errors import InputError
from fieldsim.files import outputs
from fieldsim.files.atomic import json_text
from fieldsim.files.unrecorded import MODEL_CHECKSUM, model_checksum
from fieldsim.voltage.data_errors import as_input_error
from fieldsim.voltage.learners import case_learners
from predictor.model import Model
from predictor.model_file import StoredModel, parse, refit, to_document


def save_model(path: Path, model: Model) -> None:
    document = to_document(model)
    document["context"][MODEL_CHECKSUM] = model_checksum(document)
    outputs.write("model", {path: json_text(document)})


def read_model(path: Path) -> StoredModel:
    """Return the checked fields of a model file, without fitting anything."""
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(
            f"{path} is not a model file, or is cut short: it is not JSON. `fieldsim train` writes one."
        ) from error
    with as_input_error(path):
        stored = parse(document)
    stored.context.pop(MODEL_CHECKSUM, None)
    return stored


def refitted(path: Path, stored: StoredModel) -> Model:
    """Return the model of a file's fields. It is checked against its stored predictions."""
    learners = case_learners()
    if stored.learner not in learners:
        learners = predictor.regressor.table_learners()
    with as_input_error(path):
        return refit(stored, learners)
