"""The `train` and `compare` functions, which learn from a table of measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Unpack

from fieldsim import report, training
from fieldsim.api.cases import load_case
from fieldsim.api.reporting import Reporting
from fieldsim.errors import InputError
from fieldsim.files.names import one_or_several
from fieldsim.files.outputs import check_replaceable
from fieldsim.files.tables import TableSource, read_table
from fieldsim.progress import Progress, silent
from fieldsim.sweeps.workers import Workers
from fieldsim.training import validation
from fieldsim.training.dataset import Dataset, dataset_from_columns
from fieldsim.training.fitting import Fit, Ranking
from fieldsim.training.options import SEARCHING, TableOptions, check_options, search_options
from fieldsim.voltage.calibrated_model import CALIBRATED
from fieldsim.voltage.storage import save_model
from predictor.methods import DEFAULT


@dataclass(frozen=True, repr=False)
class Training(Fit, Reporting):
    """A `model`, with its held-out scores in `summary()`."""

    def save(self, path: Path | str) -> None:
        """Write the model file. It replaces an unchanged model, and nothing else."""
        save_model(Path(path), self.model)

    def _page(self) -> "report.page.Page":
        return report.pages.learning_pages.training_page(self)

    def __repr__(self) -> str:
        return f"<Training {self.model.learner} on {len(self.model.rows)} rows of {self.data.source}>"


@dataclass(frozen=True, repr=False)
class Comparison(Ranking, Reporting):
    """Several learners on the same splits, with their scores in `summary()`."""

    def _page(self) -> "report.page.Page":
        return report.pages.learning_pages.comparison_page(self)

    def __repr__(self) -> str:
        return f"<Comparison on {self.data.source}: {self.validation.description}>"


def train(
    table: TableSource,
    target: str | Sequence[str],
    *,
    learner: str | None = None,
    folds: int | None = None,
    seed: int = 0,
    out: Path | str | None = None,
    progress: Progress = silent,
    **options: Unpack[TableOptions],
) -> Training:
    """Fit a model and score it on held-out rows. With `base`, columns named by case keys are simulated.

    `out` is a file for the model, which is checked before the work.
    """
    learner = learner or (DEFAULT if options.get("base") is None else CALIBRATED)
    check_options(options, [learner])
    search = search_options(options, [learner])
    if out is not None:
        check_replaceable(Path(out), "model")
    data = _dataset(table, target, options, progress)
    plan = validation.cross_validation(data, folds, seed)
    result = Training.of(data, learner, plan, search=search, progress=progress)
    if out is not None:
        result.save(out)
    return result


def compare(
    table: TableSource,
    target: str | Sequence[str],
    *,
    learners: Sequence[str] = (),
    folds: int | None = None,
    bootstrap: bool = False,
    resamples: int | None = None,
    generator: Literal["td-ercs", "numpy"] | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **options: Unpack[TableOptions],
) -> Comparison:
    """Score the named learners, or all, on the same held-out rows."""
    resampled = bootstrap or bool(resamples or generator)
    if resampled and folds is not None:
        raise InputError("`folds=` and the bootstrap are two ways to validate. Choose one.")
    learners = one_or_several(learners)
    check_options(options, learners)
    search = search_options(options, learners or SEARCHING)
    data = _dataset(table, target, options, progress)
    if resampled:
        plan = validation.bootstrap(data, resamples, generator or "td-ercs", seed)
    else:
        plan = validation.cross_validation(data, folds, seed)
    return Comparison.of(data, learners, plan, search=search, progress=progress)


def _dataset(table: TableSource, target: str | Sequence[str], options: TableOptions, progress: Progress) -> Dataset:
    rows, targets = read_table(table, options.get("sheet")), one_or_several(target)
    if (base := options.get("base")) is None:
        return dataset_from_columns(rows, targets, **options)
    workers = Workers(options.get("jobs"), options.get("scheduler"))
    return training.simulated.dataset_from_cases(rows, load_case(base), targets, options, workers, progress)
