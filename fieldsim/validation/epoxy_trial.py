"""The epoxy paper's 28 measurements as each model sees them, and the splits that they are scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fieldsim.analysis.features import FEATURES
from fieldsim.training.dataset import Dataset
from fieldsim.validation.measurements import EPOXY, shipped_table
from fieldsim.voltage.calibrated_model import CALIBRATED
from fieldsim.voltage.learners import PHYSICS, case_learners
from fieldsim.voltage.paper import PAPER_LEARNER, PaperSVR
from predictor.arrays import Rows, Split
from predictor.evaluation import HeldOut, evaluate
from predictor.regressor import table_learners
from predictor.splits import group_codes

DEFAULT, PAPERS, PHYSICS_ALONE, CONDITIONS = "default", "paper's method", "physics alone", "conditions alone"
NETWORK, FOREST = "BP network", "random forest"
# The samples that vary each factor. Samples 2 and 14 are the standard group.
FACTORS = {
    "temperature": (1, 3, 4),
    "subcooling": (5, 6, 7),
    "wind": (8, 9, 10),
    "humidity": (11, 12, 13),
    "electrodes": (15, 16, 17),
    "droplets": (18, 19, 20),
    "dry pollution": (21, 22, 23, 24),
    "wet pollution": (25, 26, 27, 28),
}
STANDARD_SAMPLE = 2


@dataclass(frozen=True)
class Trial:
    """The 28 rows, in the order of their sample numbers."""

    quantities: pd.DataFrame
    keys: pd.DataFrame
    """The table's own columns."""
    measured: pd.Series
    experiments: Rows
    published_bands: pd.Series

    @classmethod
    def of(cls, data: Dataset) -> Self:
        assert data.case_keys is not None
        cells = shipped_table(EPOXY).cells
        experiments = group_codes(cells["experiment"])
        return cls(data.inputs, data.case_keys, data.targets.iloc[:, 0], experiments, cells["published_f"])

    @property
    def wet(self) -> np.typing.NDArray[np.bool_]:
        return np.asarray(self.keys["pollution.state"] == "wet")

    @property
    def conditions(self) -> pd.DataFrame:
        """The table's own columns, with dry and wet pollution apart: the best inputs known that need no field."""
        keys, sharpness = self.keys, {"plate": 0, "rod": 1, "needle": 2}
        level = keys["pollution.esdd_mg_cm2"].rank(method="dense") - 1
        columns = {
            "sharpness": keys["electrodes.live.shape"].map(sharpness) + keys["electrodes.ground.shape"].map(sharpness),
            "dry": level * ~self.wet,
            "wet": level * self.wet,
            "is wet": self.wet,
        }
        return keys.filter(regex=r"^(air|condensation|droplets)\.").assign(**columns).astype(float)

    def held_out(self, model: str, parts: Sequence[Split], intervals: bool = False) -> HeldOut:
        """Score a model on held-out rows. With intervals, the paper's method also gets its features' importance."""
        ours, plain, features = case_learners(intervals), table_learners(intervals), self.quantities[list(FEATURES)]
        learner, inputs = {
            DEFAULT: (ours[CALIBRATED], self.quantities),
            PAPERS: (ours[PAPER_LEARNER], features),
            PHYSICS_ALONE: (ours[PHYSICS], self.quantities),
            CONDITIONS: (plain["gs-svr"], self.conditions),
            NETWORK: (plain["ann"], features),
            FOREST: (plain["random-forest"], features),
        }[model]
        importance = intervals and model == PAPERS
        return evaluate(
            learner, inputs, self.measured, self.experiments, parts, intervals=intervals, importance=importance
        )

    def papers_method(self, rows: Rows) -> PaperSVR:
        return PaperSVR(calibrate=False).fit(
            self.quantities.iloc[rows], self.measured.iloc[rows], self.experiments[rows]
        )

    def without(self, samples: Sequence[int]) -> Split:
        """Return the split that holds out the samples of those numbers."""
        held_out = np.array(samples, int) - 1
        return np.setdiff1d(np.arange(len(self.measured)), held_out), held_out


def split_mapes(held_out: HeldOut) -> list[float]:
    return [scores["mape_percent"] or 0.0 for scores in held_out.split_scores]
