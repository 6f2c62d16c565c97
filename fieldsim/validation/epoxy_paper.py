"""The epoxy paper's own tables and figures, from our fields and beside its published values."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fieldsim.analysis.features import FEATURES
from fieldsim.simulation.record import Simulation
from fieldsim.validation.epoxy_trial import (
    DEFAULT,
    FACTORS,
    FOREST,
    NETWORK,
    PAPERS,
    STANDARD_SAMPLE,
    Trial,
)
from fieldsim.validation.findings import StudyTable
from fieldsim.voltage.paper import PaperSVR
from predictor.evaluation import HeldOut
from predictor.importance import Sensitivity

# From the paper: the bands of its Table 4, the test samples of its Table 5, and its Tables 6 and 7.
BANDS = {"1 to 3": 3.0, "3 to 6": 6.0, "6 to 9": 9.0, "over 9": np.inf}
TEST_SAMPLES = ((9, 14, 22, 26), (14, 16, 20, 22), (2, 5, 8, 26), (2, 3, 10, 25))
PUBLISHED = {  # RMSE, MAPE and MSPE of each split
    PAPERS: ((1.5272, 0.1065, 0.0586), (1.6055, 0.0853, 0.0533), (0.3302, 0.0239, 0.0132), (0.2515, 0.0340, 0.0209)),
    NETWORK: ((0.6492, 0.1317, 0.0988), (2.4166, 0.115, 0.0858), (1.1315, 0.2, 0.1493), (0.8855, 0.1521, 0.1173)),
    FOREST: ((2.2347, 0.1029, 0.0748), (2.0, 0.0972, 0.0666), (0.8264, 0.0734, 0.0423), (1.3183, 0.1319, 0.0775)),
}
PUBLISHED_OPTIMA = ((75281.1, 3.271e-5), (114104.8, 2.158e-5), (114104.8, 3.271e-5), (2702.4, 4.883e-4))
# Its Figure 7 shows the search on this split.
SHOWN_SPLIT = 3
DRY_POLLUTION = FACTORS["dry pollution"]


def paper_tables(
    trial: Trial, on_splits: Mapping[str, HeldOut], left_out: HeldOut, simulations: Mapping[int, Simulation]
) -> dict[str, StudyTable]:
    """Return the tables in the paper's order. `left_out` scores its method with one experiment left out."""
    fitted = [trial.papers_method(trial.without(samples)[0]) for samples in TEST_SAMPLES]
    spreads = [float(trial.measured.iloc[trial.without(samples)[0]].std(ddof=0)) for samples in TEST_SAMPLES]
    errors = _paper_splits(on_splits)
    return {
        "features": _features(trial),
        "measurements": _measurements(trial),
        "profiles": _profiles(trial, simulations),
        "f_bands": _bands(trial),
        "sample_sets": _sample_sets(),
        "error_surface": _error_surface(fitted[SHOWN_SPLIT - 1], spreads[SHOWN_SPLIT - 1]),
        "paper_optima": _optima(fitted, spreads),
        "split_predictions": _split_predictions(on_splits),
        "paper_splits": errors,
        "paper_split_means": _split_means(errors.rows),
        "importance": _importance(left_out),
        "importance_of_sets": _importance_of_sets(left_out.together),
    }


def _features(trial: Trial) -> StudyTable:
    standard = trial.quantities.iloc[STANDARD_SAMPLE - 1]
    rows = [
        (name, standard[name], *trial.quantities[name].agg(["min", "max"]), unit)
        for name, (unit, _) in FEATURES.items()
    ]
    frame = pd.DataFrame(rows, columns=["feature", "standard_group", "least_of_28", "most_of_28", "unit"])
    return StudyTable("Table 1: the 21 features at 1 kV applied", frame, "The paper defines them, but gives no values.")


def _measurements(trial: Trial) -> StudyTable:
    standard, everything = trial.keys.iloc[STANDARD_SAMPLE - 1], trial.without([])[0]
    factors = {sample: name for name, samples in FACTORS.items() for sample in samples}
    rows = []
    for sample, (_, keys) in enumerate(trial.keys.iterrows(), 1):
        varied = keys.filter(like="_mg_cm2") if "pollution" in factors.get(sample, "") else keys[keys != standard]
        level = ", ".join(value if isinstance(value, str) else f"{value:g}" for value in varied)
        rows.append((sample, factors.get(sample, "standard group"), level))
    fit, measured = trial.papers_method(everything).predict(trial.quantities), trial.measured.to_numpy()
    frame = pd.DataFrame(rows, columns=["sample", "factor", "level"])
    frame = frame.assign(measured_kv=measured, fitted_kv=fit, error_percent=(100 * (fit / measured - 1)).round(1))
    note = (
        "Levels are in °C, K, m/s and %, and for pollution the ESDD and the NSDD in mg/cm². The fit is the paper's "
        "method on all 28 rows, which ships as the model named paper. It is no test, since it has seen every row."
    )
    return StudyTable("Tables 2 and 3: the measurements, and the fit to them", frame, note)


def _profiles(trial: Trial, simulations: Mapping[int, Simulation]) -> StudyTable:
    frames = (
        pd.DataFrame({"distance_mm": 10 * profile.distance_cm, "field_kv_cm": profile.magnitude_kv_cm}).assign(
            esdd_mg_cm2=trial.keys["pollution.esdd_mg_cm2"].iloc[sample - 1]
        )
        for sample in DRY_POLLUTION
        for profile in [simulations[sample].profile]
    )
    note = "The paper describes the same U shape, with the highest field at both electrodes. It gives no values."
    return StudyTable("Figure 6: the field along the path under dry pollution", pd.concat(frames), note, listed=False)


def _bands(trial: Trial) -> StudyTable:
    f, published = trial.quantities["Eha"].to_numpy(), trial.published_bands.to_numpy()
    bands = np.array(list(BANDS))[np.searchsorted(list(BANDS.values()), f)]
    rows = pd.DataFrame({"sample": np.arange(1, len(f) + 1), "f": f, "band": bands, "published_band": published})
    note = f"{(bands == published).sum()} of {len(f)} agree. The paper gives no electrode sizes; ours are untuned."
    return StudyTable("Table 4: the non-uniformity f = Emax / Eave", rows, note)


def _sample_sets() -> StudyTable:
    drawn = ["at random"] * 2 + ["one from each band of f"] * 2
    samples = [", ".join(map(str, each)) for each in TEST_SAMPLES]
    rows = pd.DataFrame({"split": range(1, 5), "test_samples": samples, "drawn": drawn})
    note = "The other 24 samples train. Each split tests one of the twin samples 2 and 14, and trains on the other."
    return StudyTable("Table 5: the paper's four splits", rows, note)


def _error_surface(fitted: PaperSVR, spread_kv: float) -> StudyTable:
    rows = fitted.search_.surface().stack().rename("inner_rmse_kv").replace(np.inf, np.nan).reset_index()
    c, gamma = np.log2(PUBLISHED_OPTIMA[SHOWN_SPLIT - 1])
    rows["log2_c"] += np.log2(spread_kv)
    best_c, best_gamma = fitted.search_.best
    rows.attrs["marks"] = {"ours": (best_c + np.log2(spread_kv), best_gamma), "published": (c, gamma)}
    note = (
        "The paper's optimum lies in the valley of nearly linear models. With our features a narrow kernel does better."
    )
    return StudyTable(f"Figure 7: the grid search on split {SHOWN_SPLIT}", rows, note, listed=False)


def _optima(fitted: Sequence[PaperSVR], spreads_kv: Sequence[float]) -> StudyTable:
    rows = [
        (number, spread * 2 ** each.settings_["log2_c"], 2 ** each.settings_["log2_gamma"], *published)
        for number, (each, spread, published) in enumerate(zip(fitted, spreads_kv, PUBLISHED_OPTIMA, strict=True), 1)
    ]
    frame = pd.DataFrame(rows, columns=["split", "C", "gamma", "published_C", "published_gamma"])
    return StudyTable("Table 6: C and γ", frame, "Here C is for a target in kV, which we assume of the paper too.")


def _split_predictions(results: Mapping[str, HeldOut]) -> StudyTable:
    first = results[PAPERS]
    columns = {"split": first.split + 1, "sample": first.rows + 1, "measured_kv": first.measured}
    rows = pd.DataFrame(columns | {model: results[model].predicted for model in (*PUBLISHED, DEFAULT)})
    return StudyTable("Figures 8 and 9: each test sample as predicted, in kV", rows, "The paper gives only the plots.")


def _paper_splits(results: Mapping[str, HeldOut]) -> StudyTable:
    rows = []
    for model, held_out in results.items():
        for number, scores in enumerate(held_out.split_scores):
            rmse, mape, mspe = PUBLISHED[model][number] if model in PUBLISHED else (np.nan,) * 3
            ours = {"rmse": scores["rmse"], "mape_percent": scores["mape_percent"], "mspe": scores["mspe_epoxy_paper"]}
            theirs = {"published_rmse": rmse, "published_mape_percent": 100 * mape, "published_mspe": mspe}
            rows.append({"model": model, "split": number + 1, **ours, **theirs})
    note = "The paper does not state its network or its forest. Ours learn the logarithm of the voltage."
    return StudyTable("Tables 6 and 7: the errors on the four splits", pd.DataFrame(rows), note)


def _split_means(splits: pd.DataFrame) -> StudyTable:
    means = splits.groupby("model", sort=False)[["mape_percent", "published_mape_percent"]].mean().reset_index()
    note = "Each split trains on the twin of one of its test samples, so these scores are for comparison only."
    return StudyTable("The mean error of the four splits", means, note)


def _importance(held_out: HeldOut) -> StudyTable:
    found = {name: (each.rise, each.low, each.high) for name, each in held_out.alone.items()}
    rises = pd.DataFrame(found, ["share_percent", "low_percent", "high_percent"]).T
    shares = 100 * rises / rises["share_percent"].clip(lower=0).sum()
    shares = shares.round(2).sort_values("share_percent", ascending=False, kind="stable").reset_index(names="feature")
    note = (
        "The rise in held-out RMSE when one feature is shuffled, as a share of all rises, with its 90 % interval. Our "
        f"top five hold {shares['share_percent'][:5].sum():.0f} %. The paper, by a method that it does not state, has "
        "L90 first at 7.15 % and its top five at 29.15 %."
    )
    return StudyTable("Figure 10: the importance of each feature", shares, note)


def _importance_of_sets(sets: Sequence[Sensitivity]) -> StudyTable:
    rows = [(", ".join(each.inputs), each.rise, each.low, each.high) for each in sets]
    note = (
        "Most features move together, so shuffling one alone makes a profile that no field has. Here each set of "
        "correlated features is shuffled as one."
    )
    frame = pd.DataFrame(rows, columns=["features", "rise_in_rmse_kv", "low_kv", "high_kv"])
    return StudyTable("The importance of correlated sets of features", frame, note)
