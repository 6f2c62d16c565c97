"""From a dataset to a validated model, or to a comparison of learners."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fieldsim.training.dataset import Dataset
from fieldsim.training.validation import Validation, cross_validation
from fieldsim.voltage.data_errors import as_input_error
from fieldsim.voltage.learners import case_learners
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import shipped_measurements
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.comparison import LearnerResult
from predictor.contract import Learners, Progress, silent
from predictor.evaluation import HeldOut, evaluate
from predictor.grid_search import GridSearch
from predictor.methods import BASELINE, DEFAULT
from predictor.model import Model, Target
from predictor.regressor import table_learners
from predictor.search_options import OPEN_SEARCH, SearchOptions
from predictor.variance_shares import ALONE, variance_shares

# These settings describe a model's training rows, so its summary leaves them out.
ROW_SETTINGS = ("seen", "weights")


@dataclass(frozen=True)
class TargetResult:
    held_out: HeldOut
    baseline: HeldOut
    """The scores of predicting the training rows' median, on the same splits."""
    search: GridSearch | None
    """The search for C and γ on all rows, if the learner makes one."""
    shares: pd.DataFrame | None
    """For simulated rows, the shares of the variance of log voltage that the table's own columns explain."""

    def importance_summary(self) -> dict[str, Any]:
        """Return the importance of each of the user's inputs, and a fuller account with intervals."""
        if self.shares is None:
            return {"importance": self.held_out.importance, "sensitivity": list(map(asdict, self.held_out.together))}
        rows = self.shares.add_suffix("_percent").rename_axis("input").reset_index()
        return {"importance": self.shares[ALONE].to_dict(), "sensitivity": rows.to_dict("records")}

    @property
    def beats_baseline(self) -> bool:
        """Whether the RMSE is at least a tenth below the baseline's. A smaller gain can be the luck of the splits."""
        return (self.held_out.scores["rmse"] or 0.0) < 0.9 * (self.baseline.scores["rmse"] or 0.0)


@dataclass(frozen=True)
class Fit:
    """A model fitted to all rows, and how its learner did on held-out ones."""

    data: Dataset
    validation: Validation
    model: Model
    targets: dict[str, TargetResult]

    @classmethod
    def of(
        cls,
        data: Dataset,
        learner: str = DEFAULT,
        validation: Validation | None = None,
        *,
        search: SearchOptions = OPEN_SEARCH,
        progress: Progress = silent,
    ) -> Self:
        """Score the learner on held-out rows, then fit it to all rows."""
        validation = validation or cross_validation(data)
        X, groups, splits = data.inputs, validation.groups, validation.splits
        results, fitted, keys = {}, {}, data.case_keys
        build, median = _learners(data, search)[learner], table_learners(calibrate=False)[BASELINE]
        with as_input_error(data.source):
            for name in data.targets:
                y, report = data.targets[name].to_numpy(float), _about(f"{name}: ", progress)
                held_out = evaluate(build, X, y, groups, splits, importance=keys is None, progress=report)
                report("all rows")
                estimator = build(None).fit(X, y, groups)
                baseline = evaluate(median, X, y, groups, splits, intervals=False)
                shares = None if keys is None else variance_shares(keys, np.log(y))
                results[name] = TargetResult(held_out, baseline, getattr(estimator, "search_", None), shares)
                fitted[name] = Target(y, estimator, held_out.scores)
        model = Model(learner, X, groups, fitted, validation.description, data.context)
        return cls(data, validation, model, results)

    @property
    def notes(self) -> list[str]:
        weak = [name for name, result in self.targets.items() if not result.beats_baseline]
        warnings = [f"The model predicts {name!r} little or no better than its median does." for name in weak]
        warnings += [
            f"The best point for {name!r} lies on the edge of the range given for {axis}. A wider range may do better."
            for name, result in self.targets.items()
            for axis in (result.search.ranges_at_limit if result.search else ())
        ]
        return [*self.data.notes, *self.validation.notes, *warnings]

    def summary(self) -> dict[str, Any]:
        """Return the scores as JSON data. With several targets, `held_out_mape_percent` is the worst of them."""
        targets = {
            name: {
                "held_out": result.held_out.scores,
                "baseline": result.baseline.scores,
                **result.importance_summary(),
                "settings": {
                    k: v for k, v in self.model.targets[name].estimator.settings_.items() if k not in ROW_SETTINGS
                },
            }
            for name, result in self.targets.items()
        }
        mapes = [result.held_out.scores["mape_percent"] for result in self.targets.values()]
        return _summary(self.data, self.validation) | {
            "learner": self.model.learner,
            "held_out_mape_percent": max((mape for mape in mapes if mape is not None), default=None),
            "targets": targets,
            "notes": self.notes,
        }


@dataclass(frozen=True)
class Ranking:
    """Several learners on the same splits."""

    data: Dataset
    validation: Validation
    targets: dict[str, list[LearnerResult]]
    """The learners' results for each target, with the lowest RMSE first."""

    @classmethod
    def of(
        cls,
        data: Dataset,
        names: Sequence[str] = (),
        validation: Validation | None = None,
        *,
        search: SearchOptions = OPEN_SEARCH,
        progress: Progress = silent,
    ) -> Self:
        """Score the named learners, or all, and the baseline."""
        validation = validation or cross_validation(data)
        X, groups, splits = data.inputs, validation.groups, validation.splits
        known, targets = _learners(data, search, calibrate=False), {}
        for target, y in data.targets.items():
            results = []
            for name in dict.fromkeys([*(names or known), BASELINE]):
                report = _about(f"{target}: {name}, ", progress)
                with as_input_error(data.source):
                    held_out = evaluate(known[name], X, y, groups, splits, intervals=False, progress=report)
                results.append(LearnerResult(name, held_out, validation.resampled))
            targets[target] = sorted(results, key=lambda result: result.scores["rmse"] or 0.0)
        return cls(data, validation, targets)

    @property
    def notes(self) -> list[str]:
        return [*self.data.notes, *self.validation.notes]

    def summary(self) -> dict[str, Any]:
        def entry(result: LearnerResult) -> dict[str, Any]:
            spreads = {metric: asdict(spread) for metric, spread in result.spreads.items()}
            return {**result.scores, "seconds": result.held_out.seconds, "over_splits": spreads}

        targets = {name: {each.name: entry(each) for each in results} for name, results in self.targets.items()}
        return _summary(self.data, self.validation) | {"targets": targets, "notes": self.notes}


def _learners(data: Dataset, search: SearchOptions, calibrate: bool = True) -> Learners:
    learners = table_learners(calibrate, search)
    if origin := CaseOrigin.of(data.context):
        learners |= case_learners(calibrate, origin.event, shipped_measurements(columns_of(data.inputs)), search)
    return learners


def _about(subject: str, progress: Progress) -> Progress:
    return lambda step: progress(subject + step)


def _summary(data: Dataset, validation: Validation) -> dict[str, Any]:
    return {
        "format": 1,
        "rows": len(data.inputs),
        "inputs": data.users_inputs,
        "left_out": data.left_out,
        "validation": validation.description,
    }
