"""Opening a model that can be applied to cases, of this version or an earlier one."""

from pathlib import Path

from fieldsim import training
from fieldsim.errors import InputError
from fieldsim.progress import Progress, silent
from fieldsim.voltage.models import case_learners, default_model
from fieldsim.voltage.quantities import QUANTITIES_VERSION
from fieldsim.voltage.storage import read_model, refitted
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.model import Model

ModelSource = Model | Path | str


def open_model(source: ModelSource, progress: Progress = silent) -> Model:
    """Of any kind. One that was trained on the cases of earlier physics is simulated again."""
    if isinstance(source, Model):
        return source
    stored = read_model(Path(source))
    origin = CaseOrigin.of(stored["context"])
    if origin and 0 < origin.quantities_version < QUANTITIES_VERSION:
        return training.migration.migrated(Path(source), stored, origin, progress)
    if origin and origin.quantities_version != QUANTITIES_VERSION:
        raise InputError(f"{source} was trained on features of another version of fieldsim. Train it again.")
    return refitted(Path(source), stored, case_learners())


def case_model(source: ModelSource | None, progress: Progress = silent) -> Model:
    """The one given, the one in a file, or the shipped one."""
    model = default_model() if source is None else open_model(source, progress)
    if not CaseOrigin.of(model.context):
        raise InputError(
            f"{'The model' if model is source else source} was trained on a table's own columns, so it does not fit "
            "the features computed for a case. Use it with `fieldsim predict`, or train with `base=`."
        )
    return model
