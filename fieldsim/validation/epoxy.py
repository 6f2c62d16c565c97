"""The epoxy paper's 28 measurements: its own tables repeated, then stricter tests."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from fieldsim.case.parse import build_case, changed
from fieldsim.progress import Progress
from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.problem import problem_of
from fieldsim.simulation.record import Simulation
from fieldsim.training.dataset import Dataset
from fieldsim.validation import epoxy_paper
from fieldsim.validation.epoxy_trial import (
    CONDITIONS,
    DEFAULT,
    FACTORS,
    FOREST,
    NETWORK,
    PAPERS,
    PHYSICS_ALONE,
    STANDARD_SAMPLE,
    Trial,
    split_mapes,
)
from fieldsim.validation.findings import Findings, StudyTable
from fieldsim.voltage.training_cases import CaseOrigin
from predictor import splits
from predictor.evaluation import HeldOut

MODELS = (DEFAULT, PAPERS, PHYSICS_ALONE, CONDITIONS)
# These are also scored on many random and stratified splits.
REPEATED = (PAPERS, PHYSICS_ALONE)
WITH_INTERVALS = (DEFAULT, PAPERS)
REPEATS = 100


def validate_epoxy(data: Dataset, jobs: int | None, progress: Progress, repeats: int = REPEATS) -> Findings:
    trial = Trial.of(data)
    groups, bands = trial.experiments, trial.published_bands.to_numpy()
    plans = {
        "experiment": (splits.leave_one_group_out(groups), MODELS),
        "random": ([splits.random_hold_out(groups, 4, seed) for seed in range(repeats)], REPEATED),
        "stratified": ([splits.stratified_hold_out(groups, bands, 4, seed) for seed in range(repeats)], REPEATED),
        "factor": ([trial.without(samples) for samples in FACTORS.values()], MODELS),
        "paper": ([trial.without(samples) for samples in epoxy_paper.TEST_SAMPLES], (*MODELS, NETWORK, FOREST)),
    }
    tasks = [(plan, model) for plan, (_, models) in plans.items() for model in models]
    progress("fitting every model inside every split")
    running = Parallel(jobs or -1, return_as="generator")(
        delayed(trial.held_out)(model, plans[plan][0], plan == "experiment" and model in WITH_INTERVALS)
        for plan, model in tasks
    )
    simulations = _drawn_samples(data)
    results: dict[str, dict[str, HeldOut]] = {plan: {} for plan in plans}
    for number, ((plan, model), held_out) in enumerate(zip(tasks, running, strict=True), 1):
        results[plan][model] = held_out
        progress("fitting every model inside every split", number, len(tasks))

    tables = epoxy_paper.paper_tables(trial, results["paper"], results["experiment"][PAPERS], simulations) | {
        "predictions": _predictions(results["experiment"]),
        "leave_one_experiment_out": _scores(results["experiment"], trial),
        "factor_predictions": _predictions(results["factor"], "factor"),
        "leave_one_factor_out": _factors(results["factor"]),
        "stratifying": _stratifying(results["random"], results["stratified"]),
    }
    title, headline = "The epoxy paper's 28 measurements", _headline(tables, trial)
    return Findings(
        "epoxy", title, headline, tables, {"Figure 5: the field of the standard group": simulations[STANDARD_SAMPLE]}
    )


def _drawn_samples(data: Dataset) -> dict[int, Simulation]:
    """Return the samples whose field the paper draws, by their numbers."""
    origin, evaluator = CaseOrigin.of(data.context), Evaluator()
    assert origin
    return {
        sample: evaluator.evaluate(problem_of(changed(build_case(origin.base), origin.changes[sample - 1])))
        for sample in (STANDARD_SAMPLE, *epoxy_paper.DRY_POLLUTION)
    }


def _headline(tables: Mapping[str, StudyTable], trial: Trial) -> dict[str, float]:
    left_out = tables["leave_one_experiment_out"].rows.set_index("model")
    on_splits = tables["paper_split_means"].rows.set_index("model")["mape_percent"]
    default, own_errors = left_out.loc[DEFAULT], tables["measurements"].rows["error_percent"][~trial.wet]
    return {
        "held_out_mape_percent": float(default["mape_percent"]),
        "paper_splits_mape_percent": float(on_splits[DEFAULT]),
        "dry_rows_in_interval": int(default["dry_inside_of_24"]),
        "wet_rows_in_interval": int(default["wet_inside_of_4"]),
        "dry_median_half_width_percent": float(default["dry_half_width_percent"]),
        "gs_svr_paper_splits_mape_percent": float(on_splits[PAPERS]),
        "gs_svr_held_out_mape_percent": float(left_out.at[PAPERS, "mape_percent"]),
        "gs_svr_own_dry_rows_mape_percent": float(own_errors.abs().mean()),
    }


def _predictions(results: dict[str, HeldOut], unit: str = "experiment") -> StudyTable:
    default = results[DEFAULT]
    columns = {"sample": default.rows + 1, "measured_kv": default.measured, DEFAULT: default.predicted}
    if default.low is not None and default.high is not None:
        columns |= {"low": default.low, "high": default.high}
    columns |= {model: results[model].predicted for model in MODELS[1:]}
    return StudyTable(f"Every prediction in kV, its {unit} left out", pd.DataFrame(columns).sort_values("sample"))


def _scores(results: dict[str, HeldOut], trial: Trial) -> StudyTable:
    rows = []
    for model, held_out in results.items():
        wet, errors = trial.wet[held_out.rows], 100 * np.abs(held_out.predicted / held_out.measured - 1)
        row = {
            "model": model,
            "mape_percent": errors.mean(),
            "dry_mape_percent": errors[~wet].mean(),
            "wet_mape_percent": errors[wet].mean(),
            "rmse_kv": held_out.scores["rmse"],
        }
        if held_out.low is not None and held_out.high is not None:
            inside = (held_out.low <= held_out.measured) & (held_out.measured <= held_out.high)
            half = 50 * (held_out.high - held_out.low) / held_out.predicted.clip(min=1e-9)
            row |= {
                "dry_inside_of_24": inside[~wet].sum(),
                "dry_half_width_percent": np.median(half[~wet]),
                "wet_inside_of_4": inside[wet].sum(),
                "wet_half_width_percent": np.median(half[wet]),
            }
        rows.append(row)
    note = (
        "Constants, C, γ and the 90 % intervals are fitted inside each fold. The form of the default model and its "
        "assumed constants were chosen with these rows in view, so its score is optimistic."
    )
    return StudyTable("Leave one experiment out", pd.DataFrame(rows), note)


def _factors(results: dict[str, HeldOut]) -> StudyTable:
    columns = {model: [*split_mapes(held_out), held_out.scores["mape_percent"]] for model, held_out in results.items()}
    return StudyTable("Leave one whole factor out, MAPE in %", pd.DataFrame({"factor": [*FACTORS, "all"], **columns}))


def _stratifying(random: dict[str, HeldOut], stratified: dict[str, HeldOut]) -> StudyTable:
    rows = []
    for model in REPEATED:
        a, b = np.array(split_mapes(random[model])), np.array(split_mapes(stratified[model]))
        gain, error = a.mean() - b.mean(), np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / len(a))
        row: dict[str, object] = {"model": model}
        for name, mapes in (("random", a), ("stratified", b)):
            low, high = np.percentile(mapes, [5, 95])
            row |= {name: mapes.mean(), f"{name}_5_to_95": f"{low:.1f} to {high:.1f}"}
        rows.append(row | {"gain": gain, "standard_error": error, "helps": "yes" if gain > 2 * error else "no"})
    title = f"{len(a)} random against {len(b)} stratified splits, MAPE in %"
    note = "Four experiments are held out, by the published f bands. It helps if it gains two standard errors."
    return StudyTable(title, pd.DataFrame(rows), note)
