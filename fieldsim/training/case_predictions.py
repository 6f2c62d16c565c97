"""Applying a model of cases to a table, whose rows are simulated from the model's own base case."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fieldsim.case.key_columns import key_columns, row_changes, warn_unused_columns
from fieldsim.case.keys import flattened
from fieldsim.case.model import Case
from fieldsim.case.parse import build_case, changed
from fieldsim.errors import InputError, located
from fieldsim.files.names import matching
from fieldsim.files.tables import Table
from fieldsim.progress import Progress
from fieldsim.simulation.meshes.refinement import MeshAccuracy
from fieldsim.sweeps.workers import Workers
from fieldsim.training.prediction import with_predictions
from fieldsim.training.simulated import places_of, refuse_air_gaps, solved_rows, target_per_quoted
from fieldsim.training.suggestion import best_rows
from fieldsim.voltage import uncertainty
from fieldsim.voltage.prediction import Voltage, predict_events
from fieldsim.voltage.quantities import columns_of
from fieldsim.voltage.shipped import SHIPPED_MODELS, shipped_model
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.model import Model, Prediction


@dataclass(frozen=True)
class TableOfCases:
    """A table whose rows change the model's base case. Predictions are in the unit of the model's target column."""

    model: Model
    origin: CaseOrigin
    table: Table
    base: Case
    changes: list[dict[str, Any]]

    @classmethod
    def of(cls, model: Model, origin: CaseOrigin, table: Table, ignore: Sequence[str]) -> Self:
        with located("The model's base case"):
            base, trained = build_case(origin.base), origin.changes
        known = [column for name in [*origin.labels, *model.targets] for column in matching(name, table.columns)]
        columns = key_columns(table, [*known, *ignore])
        warn_unused_columns(table, [name for name in table.columns if name not in [*columns.values(), *known, *ignore]])
        missing = [key for key in trained[0] if key not in columns and len({str(row.get(key)) for row in trained}) > 1]
        # The user may have forgotten a column that they trained on. A shipped model's columns are not expected.
        if missing and model not in map(shipped_model, SHIPPED_MODELS):
            raise InputError(
                f"{table.source} has no column {', '.join(missing)}, which the model was trained on. Add it."
            )
        return cls(model, origin, table, base, row_changes(table, columns))

    def predicted(self, workers: Workers, progress: Progress) -> pd.DataFrame:
        inputs, answers = self._answers(workers, progress)
        for place, answer in zip(places_of(self.table), answers, strict=True):
            if isinstance(answer, InputError):
                raise InputError(f"{place}: {answer}")
        return self._with_answers(inputs, answers)

    def suggested(self, count: int, workers: Workers, progress: Progress) -> pd.DataFrame:
        """Return the rows that would improve the model most. A row too far from its training data has no prediction."""
        refuse_air_gaps(self.table, self.base, self.changes)
        inputs, answers = self._answers(workers, progress)
        progress("choosing")
        chosen = best_rows(
            self.table,
            inputs,
            self.model.rows,
            lambda rows: [uncertainty.of_cases(self.model, columns_of(rows))],
            count,
        )
        return self._with_answers(inputs, answers).iloc[chosen]

    def _answers(self, workers: Workers, progress: Progress) -> tuple[pd.DataFrame, list[Voltage | InputError]]:
        """Return the rows' quantities, and for each row the model's event or its refusal."""
        places, event = places_of(self.table), self.origin.event
        records = solved_rows(self.base, self.changes, places, workers, progress)
        inputs = pd.DataFrame([record["quantities"] for record in records])
        errors = np.array([MeshAccuracy(*record["mesh"]).error for record in records])
        answers = predict_events(self.model, columns_of(inputs), [None] * len(places), errors)
        for place, answer in zip(places, answers, strict=True):
            if not isinstance(answer, InputError) and event not in answer.possible():
                raise InputError(f"{place}: no gas lies in the field of this case, so it has no corona inception.")
        return inputs, [each if isinstance(each, InputError) else each.possible()[event] for each in answers]

    def _with_answers(self, inputs: pd.DataFrame, answers: list[Voltage | InputError]) -> pd.DataFrame:
        quoted = np.array([each.quoted if isinstance(each, Voltage) else (np.nan,) * 3 for each in answers])
        kv, low, high = target_per_quoted(self.origin, inputs) * quoted.T
        seen = pd.DataFrame(flattened(changed(self.base, change).resolved()) for change in self.origin.changes)
        outside = [[key for key, value in row.items() if not _within(value, seen.get(key))] for row in self.changes]
        (target,), bases = self.model.targets, [each.basis if isinstance(each, Voltage) else "" for each in answers]
        return with_predictions(self.table, {target: Prediction(kv, low, high, outside)}, prediction_basis=bases)


def _within(value: object, seen: pd.Series | None) -> bool:
    known = [] if seen is None else seen.dropna().tolist()
    return bool(min(known) <= value <= max(known)) if known and isinstance(value, int | float) else value in known
