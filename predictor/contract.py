"""The interface that validation, comparison and model files need from an estimator."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from numpy.typing import ArrayLike, NDArray

from predictor.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

Hyperparameters = dict[str, Any]
Frame: TypeAlias = "pd.DataFrame | Mapping[str, NDArray[Any]]"
"""A table's columns by name. Plain arrays spare a single case the time that pandas takes to load."""


class Estimator(Protocol):
    """A regressor with a 90 % interval that can be rebuilt from its training rows and `settings_`.

    With `settings=None`, `fit` tunes and calibrates on the given rows alone. With an earlier `settings_`, it only
    refits, which is quick and gives the same predictions. One that searched C and γ may keep that in `search_`.
    """

    settings_: Hyperparameters
    """The chosen hyperparameters and the interval's calibration, as plain JSON values."""

    def fit(self, X: Frame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to the rows. Rows of one group stay on the same side of every inner split."""

    def predict(self, X: Frame) -> Floats: ...

    def predict_interval(self, X: Frame) -> tuple[Floats, Floats]:
        """Return the low and the high end of each row's 90 % prediction interval."""


Learner = Callable[[Hyperparameters | None], Estimator]
"""A function that builds an estimator from its settings. It is usually the estimator's class."""
Learners = Mapping[str, Learner]
Progress = Callable[[str], None]
"""A callback that is told in a few words what is being fitted."""


def silent(step: str) -> None:
    """Ignore a progress message."""
