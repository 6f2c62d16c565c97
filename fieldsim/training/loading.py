"""Opening a model: a shipped one by its name, or a file of this version or an earlier one."""

from pathlib import Path

from fieldsim import training
from fieldsim.errors import InputError
from fieldsim.progress import Progress, silent
from fieldsim.voltage.quantities import QUANTITIES_VERSION
from fieldsim.voltage.shipped import DEFAULT, SHIPPED_MODELS, shipped_model
from fieldsim.voltage.storage import read_model, refitted
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.model import Model

ModelSource = Model | Path | str


def open_model(source: ModelSource, progress: Progress = silent) -> Model:
    """Return a model of any kind. One that was trained on the cases of earlier physics is simulated again."""
    if isinstance(source, Model):
        return source
    if not (path := Path(source)).is_file():
        if str(source) not in SHIPPED_MODELS:
            raise InputError(
                f"{path}: no such model file. Give a path, or a shipped model: {', '.join(SHIPPED_MODELS)}."
            )
        return shipped_model(str(source))
    stored = read_model(path)
    origin = CaseOrigin.of(stored.context)
    if origin and 0 < origin.quantities_version < QUANTITIES_VERSION:
        return training.migration.migrated(path, stored, origin, progress)
    if origin and origin.quantities_version != QUANTITIES_VERSION:
        raise InputError(f"{source} was trained on features of another version of fieldsim. Train it again.")
    return refitted(path, stored)


def case_model(source: ModelSource | None, progress: Progress = silent) -> Model:
    """Return a model that can be applied to cases. None stands for the default one."""
    model = shipped_model(DEFAULT) if source is None else open_model(source, progress)
    if not CaseOrigin.of(model.context):
        raise InputError(
            f"{'The model' if model is source else source} was trained on a table's own columns, so it does not fit "
            "the features computed for a case. Use it with `fieldsim predict`, or train with `base=`."
        )
    return model
