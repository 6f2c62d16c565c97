"""The `train` and `compare` functions, which learn from a table of measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from fieldsim import report, training
from fieldsim.api.cases import CaseSource, load_case
from fieldsim.api.reporting import Reporting
from fieldsim.errors import InputError
from fieldsim.files.names import one_or_several
from fieldsim.files.outputs import check_replaceable
from fieldsim.files.tables import TableSource, read_table
from fieldsim.physics.events import EVENTS
from fieldsim.progress import Progress, silent
from fieldsim.sweeps.workers import Workers
from fieldsim.training import validation
from fieldsim.training.dataset import Dataset, dataset_from_columns
from fieldsim.training.fitting import Fit, Ranking
from fieldsim.voltage.calibrated_model import CALIBRATED
from fieldsim.voltage.data_errors import as_input_error
from fieldsim.voltage.learners import case_learners
from fieldsim.voltage.paper import PAPER_LEARNER
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import shipped_measurements
from fieldsim.voltage.storage import save_model
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.contract import Learners
from predictor.methods import DEFAULT, GS_SVR, METHODS
from predictor.regressor import table_learners
from predictor.search_options import OPEN_SEARCH, Range, SearchOptions

SEARCHING = (GS_SVR, CALIBRATED, PAPER_LEARNER)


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


class TableOptions(TypedDict, total=False):
    """How `train` and `compare` read their table and search for C and γ. Each is named as the command's option."""

    base: CaseSource | None
    event: Literal["corona", "arc", "flashover"] | None
    peak: bool
    pool: bool
    keep_outliers: bool
    sheet: str | None
    group: str | None
    inputs: Sequence[str] | None
    ignore: Sequence[str] | None
    categories: Sequence[str] | None
    log2_c: Range | None
    log2_gamma: Range | None
    epsilon: float | None
    search_folds: int | None
    jobs: int | None
    scheduler: str | None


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
    simulated = options.get("base") is not None
    learner = learner or (CALIBRATED if simulated else DEFAULT)
    _check_learners([learner], simulated)
    search = _search_options(options, [learner])
    if out is not None:
        check_replaceable(Path(out), "model")
    data = _dataset(table, target, options, progress)
    plan = validation.cross_validation(data, folds, seed)
    result = Training.of(data, learner, plan, learners=_learners(data, search), progress=progress)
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
    simulated, resampled = options.get("base") is not None, bootstrap or bool(resamples or generator)
    if resampled and folds is not None:
        raise InputError("`folds=` and the bootstrap are two ways to validate. Choose one.")
    learners = one_or_several(learners)
    _check_learners(learners, simulated)
    search = _search_options(options, learners or SEARCHING)
    data = _dataset(table, target, options, progress)
    if resampled:
        plan = validation.bootstrap(data, resamples, generator or "td-ercs", seed)
    else:
        plan = validation.cross_validation(data, folds, seed)
    return Comparison.of(data, learners, plan, learners=_learners(data, search, calibrate=False), progress=progress)


def _search_options(options: TableOptions, learners: Sequence[str]) -> SearchOptions:
    folds = options.get("search_folds")
    with as_input_error("The grid search"):
        search = SearchOptions(
            options.get("log2_c"),
            options.get("log2_gamma"),
            options.get("epsilon"),
            OPEN_SEARCH.folds if folds is None else folds,
        )
    if (folds or search != OPEN_SEARCH) and not set(learners) & set(SEARCHING):
        raise InputError(
            f"`log2_c=`, `log2_gamma=`, `epsilon=` and `search_folds=` set a grid search, which {learners[0]!r} "
            f"does not make. Choose one of the learners {', '.join(SEARCHING)}."
        )
    return search


def _learners(data: Dataset, search: SearchOptions, calibrate: bool = True) -> Learners:
    learners = table_learners(calibrate, search)
    if origin := CaseOrigin.of(data.context):
        learners |= case_learners(calibrate, origin.event, shipped_measurements(columns_of(data.inputs)), search)
    return learners


def _dataset(table: TableSource, target: str | Sequence[str], options: TableOptions, progress: Progress) -> Dataset:
    if unknown := set(options) - set(TableOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    rows, targets = read_table(table, options.get("sheet")), one_or_several(target)
    base, group = options.get("base"), options.get("group")
    peak, pool, keep = (bool(options.get(name)) for name in ("peak", "pool", "keep_outliers"))
    inputs, ignore, categories = map(
        one_or_several, (options.get("inputs"), options.get("ignore"), options.get("categories"))
    )
    if (event := options.get("event")) not in (None, *EVENTS):
        raise InputError(f"`event=` cannot be {event!r}. Choose from {', '.join(EVENTS)}.")
    if base is None:
        if event:
            raise InputError("`event=` needs `base=`. Without it, the target is a column like any other.")
        if peak:
            raise InputError("`peak=True` needs `base=`. Without it, predictions are in the target's own unit.")
        return dataset_from_columns(
            rows,
            targets,
            inputs=inputs,
            ignore=ignore,
            categories=categories,
            group=group,
            pool=pool,
            keep_outliers=keep,
        )
    if inputs or categories:
        raise InputError("With `base=` the inputs are computed from the key columns. Drop `inputs=` and `categories=`.")
    workers = Workers(options.get("jobs"), options.get("scheduler"))
    return training.simulated.dataset_from_cases(
        rows,
        load_case(base),
        targets,
        workers,
        progress,
        ignore=ignore,
        group=group,
        peak=peak,
        pool=pool,
        event=event or "arc",
        keep_outliers=keep,
    )


def _check_learners(names: Sequence[str], simulated: bool) -> None:
    """Refuse unknown or unsuitable learners now, because simulating the rows is slow."""
    for name in names:
        if name in case_learners() and not simulated:
            raise InputError(f"The learner {name!r} works on simulated cases. Add `base=`.")
        if name not in (known := [*case_learners(), *METHODS]):
            raise InputError(f"There is no learner {name!r}. Choose from {', '.join(known)}.")
