"""The options that `train` and `compare` share, and the checks on them that need no table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from fieldsim.case.model import Case
from fieldsim.errors import InputError
from fieldsim.files.names import one_or_several
from fieldsim.physics.events import EVENTS
from fieldsim.voltage.calibrated_model import CALIBRATED
from fieldsim.voltage.data_errors import as_input_error
from fieldsim.voltage.learners import case_learners
from fieldsim.voltage.paper import PAPER_LEARNER
from predictor.methods import GS_SVR, METHODS
from predictor.search_options import OPEN_SEARCH, Range, SearchOptions

SEARCHING = (GS_SVR, CALIBRATED, PAPER_LEARNER)


class TableOptions(TypedDict, total=False):
    """How `train` and `compare` read their table and search for C and γ. Each is named as the command's option."""

    base: Case | Mapping[str, Any] | Path | str | None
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


def check_options(options: TableOptions, learners: Sequence[str]) -> None:
    """Refuse unknown or unsuitable options and learners now, because simulating the rows is slow."""
    if unknown := set(options) - set(TableOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    simulated = options.get("base") is not None
    for name in learners:
        if name in case_learners() and not simulated:
            raise InputError(f"The learner {name!r} works on simulated cases. Add `base=`.")
        if name not in (known := [*case_learners(), *METHODS]):
            raise InputError(f"There is no learner {name!r}. Choose from {', '.join(known)}.")
    if (event := options.get("event")) not in (None, *EVENTS):
        raise InputError(f"`event=` cannot be {event!r}. Choose from {', '.join(EVENTS)}.")
    if event and not simulated:
        raise InputError("`event=` needs `base=`. Without it, the target is a column like any other.")
    if options.get("peak") and not simulated:
        raise InputError("`peak=True` needs `base=`. Without it, predictions are in the target's own unit.")
    if simulated and any(one_or_several(names) for names in (options.get("inputs"), options.get("categories"))):
        raise InputError("With `base=` the inputs are computed from the key columns. Drop `inputs=` and `categories=`.")


def search_options(options: TableOptions, learners: Sequence[str]) -> SearchOptions:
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
