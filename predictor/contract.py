"""What validation, comparison and model files ask of an estimator."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from numpy.typing import ArrayLike, NDArray

from predictor.arrays import Floats
from predictor.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

Hyperparameters = dict[str, Any]
Frame: TypeAlias = "pd.DataFrame | Mapping[str, NDArray[Any]]"
"""A table's columns by name. Plain arrays spare a single case the time that pandas takes to load."""


class Estimator(Protocol):
    """A regressor with a 90 % interval that can be rebuilt from its training rows and `settings_`.

    Built with `settings=None`, `fit` tunes and calibrates on the rows it is given, and on nothing else.
    Built with an earlier `settings_`, it only refits, quickly and to the same predictions.
    An estimator that searched C and γ may show its `GridSearch` as `search_`.
    """

    settings_: Hyperparameters
    """The chosen hyperparameters and the interval's calibration, as plain JSON values."""

    def fit(self, X: Frame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows of one group stay on one side of every inner split."""

    def predict(self, X: Frame) -> Floats: ...

    def predict_interval(self, X: Frame) -> tuple[Floats, Floats]:
        """The low and the high end for each row."""


class Learner(Protocol):
    """Builds an estimator; usually it is the estimator's class."""

    def __call__(self, settings: Hyperparameters | None) -> Estimator: ...


Learners = Mapping[str, Learner]
Progress = Callable[[str], None]
"""Told in a few words what is being fitted."""


def look_up(name: str, learners: Learners) -> Learner:
    if name not in learners:
        raise DataError(f"There is no learner {name!r}. Choose from {', '.join(learners)}.")
    return learners[name]


def silent(step: str) -> None:
    """Progress that goes nowhere."""
