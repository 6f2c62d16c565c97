"""The epoxy paper's 28 measurements: its own tables repeated, then stricter tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from fieldsim.analysis.features import FEATURES
from fieldsim.progress import Progress
from fieldsim.training.dataset import Dataset
from fieldsim.validation.findings import Findings, StudyTable
from fieldsim.voltage.calibrated_model import CALIBRATED
from fieldsim.voltage.models import PHYSICS, case_learners
from fieldsim.voltage.paper import PAPER
from fieldsim.voltage.training_cases import CaseOrigin
from predictor import splits
from predictor.arrays import Rows, Split
from predictor.evaluation import HeldOut, evaluate
from predictor.regressor import table_learners

DEFAULT, PAPERS, PHYSICS_ALONE, CONDITIONS = "default", "paper's method", "physics alone", "conditions alone"
MODELS = (DEFAULT, PAPERS, PHYSICS_ALONE, CONDITIONS)
NETWORK, FOREST = "BP network", "random forest"

# From the paper: the bands of its Table 4, the test samples of its Table 5, and its Tables 6 and 7.
BANDS = {"1 to 3": 3.0, "3 to 6": 6.0, "6 to 9": 9.0, "over 9": np.inf}
TEST_SAMPLES = ((9, 14, 22, 26), (14, 16, 20, 22), (2, 5, 8, 26), (2, 3, 10, 25))
PUBLISHED = {  # RMSE, MAPE and MSPE of each split
    PAPERS: ((1.5272, 0.1065, 0.0586), (1.6055, 0.0853, 0.0533), (0.3302, 0.0239, 0.0132), (0.2515, 0.0340, 0.0209)),
    NETWORK: ((0.6492, 0.1317, 0.0988), (2.4166, 0.115, 0.0858), (1.1315, 0.2, 0.1493), (0.8855, 0.1521, 0.1173)),
    FOREST: ((2.2347, 0.1029, 0.0748), (2.0, 0.0972, 0.0666), (0.8264, 0.0734, 0.0423), (1.3183, 0.1319, 0.0775)),
}
PUBLISHED_OPTIMA = ((75281.1, 3.271e-5), (114104.8, 2.158e-5), (114104.8, 3.271e-5), (2702.4, 4.883e-4))
# The samples that vary each factor. The standard group always stays in training.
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
REPEATS = 100


@dataclass(frozen=True)
class _Trial:
    """The 28 rows, in the order of their sample numbers, as each model sees them."""

    quantities: pd.DataFrame
    conditions: pd.DataFrame
    measured: pd.Series
    experiments: Rows

    def held_out(
        self, model: str, parts: Sequence[Split], intervals: bool = False, importance: bool = False
    ) -> HeldOut:
        ours, plain = case_learners(intervals), table_learners(intervals)
        learner, inputs = {
            DEFAULT: (ours[CALIBRATED], self.quantities),
            PAPERS: (ours[PAPER], self.quantities[list(FEATURES)]),
            PHYSICS_ALONE: (ours[PHYSICS], self.quantities),
            CONDITIONS: (plain["gs-svr"], self.conditions),
            NETWORK: (plain["ann"], self.quantities[list(FEATURES)]),
            FOREST: (plain["random-forest"], self.quantities[list(FEATURES)]),
        }[model]
        return evaluate(
            learner, inputs, self.measured, self.experiments, parts, intervals=intervals, importance=importance
        )

    def of_samples(self, samples: Sequence[int]) -> Split:
        held_out = np.array(samples) - 1
        return np.setdiff1d(np.arange(len(self.measured)), held_out), held_out


def _conditions(data: Dataset) -> pd.DataFrame:
    """The table's own columns, with dry and wet pollution apart: the best inputs known that need no field."""
    origin = CaseOrigin.of(data.context)
    assert origin
    keys = pd.DataFrame(origin.changes)
    level, wet = keys["pollution.esdd_mg_cm2"].rank(method="dense") - 1, keys["pollution.state"] == "wet"
    sharpness = {"plate": 0, "rod": 1, "needle": 2}
    columns = {
        "sharpness": keys["electrodes.live.shape"].map(sharpness) + keys["electrodes.ground.shape"].map(sharpness),
        "dry": level * ~wet,
        "wet": level * wet,
        "is wet": wet,
    }
    return keys.filter(regex=r"^(air|condensation|droplets)\.").assign(**columns).astype(float)


def validate_epoxy(data: Dataset, jobs: int | None, progress: Progress, repeats: int = REPEATS) -> Findings:
    trial = _Trial(
        data.inputs, _conditions(data), data.targets.iloc[:, 0], splits.group_codes(data.labels["experiment"])
    )
    published_f, wet = data.labels["published_f"].to_numpy(), trial.conditions["wet"].to_numpy() > 0
    plans = {
        "random": [splits.random_hold_out(trial.experiments, 4, seed) for seed in range(repeats)],
        "stratified": [splits.stratified_hold_out(trial.experiments, published_f, 4, seed) for seed in range(repeats)],
        "experiment": splits.leave_one_group_out(trial.experiments),
        "factor": [trial.of_samples(samples) for samples in FACTORS.values()],
        "paper": [trial.of_samples(samples) for samples in TEST_SAMPLES],
    }
    tasks = [*((plan, model) for plan in plans for model in MODELS), ("paper", NETWORK), ("paper", FOREST)]
    running = Parallel(jobs or -1, return_as="generator")(
        delayed(trial.held_out)(model, plans[plan], plan == "experiment", (plan, model) == ("experiment", PAPERS))
        for plan, model in tasks
    )
    results: dict[str, dict[str, HeldOut]] = {plan: {} for plan in plans}
    progress("fitting every model inside every split")
    for number, ((plan, model), held_out) in enumerate(zip(tasks, running, strict=True), 1):
        results[plan][model] = held_out
        progress("fitting every model inside every split", number, len(tasks))

    tables = {
        "f_bands": _bands(trial, published_f),
        "paper_splits": _paper_splits(results["paper"]),
        "paper_optima": _optima(trial, plans["paper"]),
        "importance": _importance(results["experiment"][PAPERS]),
        "predictions": _predictions(results["experiment"]),
        "leave_one_experiment_out": _scores(results["experiment"], wet),
        "factor_predictions": _predictions(results["factor"], "factor"),
        "leave_one_factor_out": _factors(results["factor"]),
        "stratifying": _stratifying(results["random"], results["stratified"]),
    }
    default = tables["leave_one_experiment_out"].rows.iloc[0]
    headline = {
        "held_out_mape_percent": float(default["mape_percent"]),
        "paper_splits_mape_percent": float(np.mean(_split_mapes(results["paper"][DEFAULT]))),
        "dry_rows_in_interval": int(default["dry_inside_of_24"]),
        "wet_rows_in_interval": int(default["wet_inside_of_4"]),
        "dry_median_half_width_percent": float(default["dry_half_width_percent"]),
    }
    return Findings("epoxy", "The epoxy paper's 28 measurements", headline, tables)


def _split_mapes(held_out: HeldOut) -> list[float]:
    return [scores["mape_percent"] or 0.0 for scores in held_out.split_scores]


def _bands(trial: _Trial, published: Sequence[str]) -> StudyTable:
    f = trial.quantities["Eha"].to_numpy()
    bands = np.array(list(BANDS))[np.searchsorted(list(BANDS.values()), f)]
    rows = pd.DataFrame({"sample": np.arange(1, len(f) + 1), "f": f, "band": bands, "published_band": published})
    note = f"{(bands == published).sum()} of {len(f)} agree. The paper gives no electrode sizes; ours are untuned."
    return StudyTable("Non-uniformity f = Emax / Eave, beside the paper's Table 4", rows, note)


def _paper_splits(results: dict[str, HeldOut]) -> StudyTable:
    rows = []
    for model, held_out in results.items():
        for number, scores in enumerate(held_out.split_scores):
            rmse, mape, mspe = PUBLISHED[model][number] if model in PUBLISHED else (np.nan,) * 3
            ours = {"rmse": scores["rmse"], "mape_percent": scores["mape_percent"], "mspe": scores["mspe_epoxy_paper"]}
            theirs = {"published_rmse": rmse, "published_mape_percent": 100 * mape, "published_mspe": mspe}
            predicted = ", ".join(f"{value:.3g}" for value in held_out.predicted[held_out.split == number])
            rows.append({"model": model, "split": number + 1, **ours, **theirs, "predicted_kv": predicted})
    note = (
        f"For comparison only: each split tests one of the twin samples 2 and 14 and trains on the other. "
        f"Test samples: {'; '.join(', '.join(map(str, samples)) for samples in TEST_SAMPLES)}. "
        "The paper does not state its network or forest; ours learn log kV."
    )
    return StudyTable("The paper's four splits, beside its Tables 6 and 7", pd.DataFrame(rows), note)


def _optima(trial: _Trial, parts: list[Split]) -> StudyTable:
    rows = []
    for number, ((training, _), (c, gamma)) in enumerate(zip(parts, PUBLISHED_OPTIMA, strict=True), 1):
        fitted = case_learners(calibrate=False)[PAPER](None)
        fitted.fit(trial.quantities.iloc[training], trial.measured.iloc[training], trial.experiments[training])
        rows.append((number, 2 ** fitted.settings_["log2_c"], 2 ** fitted.settings_["log2_gamma"], c, gamma))
    frame = pd.DataFrame(rows, columns=["split", "C", "gamma", "published_C", "published_gamma"])
    return StudyTable(
        "C and γ of the paper's method, beside its Table 6", frame, "Our C refers to a standardised target."
    )


def _importance(held_out: HeldOut) -> StudyTable:
    rises = pd.Series(held_out.importance).clip(lower=0).sort_values(ascending=False)
    shares = (100 * rises / rises.sum()).rename_axis("feature").reset_index(name="share_percent")
    top = shares["share_percent"][:5].sum()
    note = (
        f"The rise in held-out RMSE when a feature is shuffled. Our top five hold {top:.0f} %. "
        "The paper, by a method that it does not state, has L90 first at 7.15 % and its top five at 29.15 %."
    )
    return StudyTable("Feature importance in the paper's method", shares, note)


def _predictions(results: dict[str, HeldOut], unit: str = "experiment") -> StudyTable:
    default = results[DEFAULT]
    columns = {"sample": default.rows + 1, "measured_kv": default.measured, DEFAULT: default.predicted}
    if default.low is not None and default.high is not None:
        columns |= {"low": default.low, "high": default.high}
    columns |= {model: results[model].predicted for model in MODELS[1:]}
    return StudyTable(f"Every prediction in kV, its {unit} left out", pd.DataFrame(columns).sort_values("sample"))


def _scores(results: dict[str, HeldOut], wet_rows: Rows) -> StudyTable:
    rows = []
    for model, held_out in results.items():
        assert held_out.low is not None and held_out.high is not None
        wet, errors = wet_rows[held_out.rows], 100 * np.abs(held_out.predicted / held_out.measured - 1)
        inside = (held_out.low <= held_out.measured) & (held_out.measured <= held_out.high)
        half = 50 * (held_out.high - held_out.low) / held_out.predicted.clip(min=1e-9)
        rows.append(
            {
                "model": model,
                "mape_percent": errors.mean(),
                "dry_mape_percent": errors[~wet].mean(),
                "wet_mape_percent": errors[wet].mean(),
                "rmse_kv": held_out.scores["rmse"],
                "dry_inside_of_24": inside[~wet].sum(),
                "dry_half_width_percent": np.median(half[~wet]),
                "wet_inside_of_4": inside[wet].sum(),
                "wet_half_width_percent": np.median(half[wet]),
            }
        )
    note = (
        "Constants, C, γ and the 90 % intervals are fitted inside each fold. The form of the default model and its "
        "assumed constants were chosen with these rows in view, so its score is optimistic."
    )
    return StudyTable("Leave one experiment out", pd.DataFrame(rows), note)


def _factors(results: dict[str, HeldOut]) -> StudyTable:
    columns = {model: [*_split_mapes(held_out), held_out.scores["mape_percent"]] for model, held_out in results.items()}
    return StudyTable("Leave one whole factor out, MAPE in %", pd.DataFrame({"factor": [*FACTORS, "all"], **columns}))


def _stratifying(random: dict[str, HeldOut], stratified: dict[str, HeldOut]) -> StudyTable:
    rows = []
    for model in MODELS:
        a, b = np.array(_split_mapes(random[model])), np.array(_split_mapes(stratified[model]))
        gain, error = a.mean() - b.mean(), np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / len(a))
        spans = ["{:.1f} to {:.1f}".format(*np.percentile(mapes, [5, 95])) for mapes in (a, b)]
        rows.append((model, a.mean(), spans[0], b.mean(), spans[1], gain, error, "yes" if gain > 2 * error else "no"))
    columns = [
        "model",
        "random",
        "random_5_to_95",
        "stratified",
        "stratified_5_to_95",
        "gain",
        "standard_error",
        "helps",
    ]
    title = f"{len(a)} random against {len(b)} stratified splits, MAPE in %"
    note = "Four experiments are held out, by the published f bands. It helps if it gains two standard errors."
    return StudyTable(title, pd.DataFrame(rows, columns=columns), note)
