"""What a model of an earlier version of the quantities predicted for its own rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.analysis.features import FEATURES
from fieldsim.errors import InputError
from fieldsim.physics.events import NEVER_KV, Onsets
from fieldsim.voltage.calibrated_model import CALIBRATED
from fieldsim.voltage.learners import PHYSICS, case_learners
from fieldsim.voltage.quantities import ROUTES
from fieldsim.voltage.storage import refitted
from predictor.arrays import Floats
from predictor.model_file import StoredModel
from predictor.svr import SVR

# Today's name of each column that version 2 named otherwise.
RENAMED = {
    "start_kv": "streamer_inception_kv",
    "crossing_kv": "streamer_crossing_kv",
    "gliding_kv": "gliding_spark_kv",
    "bridge_kv": "water_bridge_kv_1",
    "drying_kv": "dry_band_formation_kv_1",
    "striking_kv": "arc_ignition_kv_1",
    "given_band_kv": "gap_arc_kv_1",
    "running_kv": "arc_propagation_kv_1",
    "wettest_drying_kv": "wettest_dry_band_formation_kv_1",
    "wettest_striking_kv": "wettest_arc_ignition_kv_1",
    "wettest_running_kv": "wettest_arc_propagation_kv_1",
}
# The version that added each later onset. The rows of earlier versions get its default from `Onsets`.
ADDED_IN = {"drop_corona": 5, "rain_flashover": 5, "paschen_minimum": 7}


def earlier_predictions(path: Path, stored: StoredModel, version: int) -> Floats:
    """Return the predictions in kV, as each row's waveform quotes them. They are checked against the stored ones."""
    if stored.learner not in (CALIBRATED, PHYSICS):
        model = refitted(path, stored)
        return np.maximum(model.predict(model.rows).predicted, 0.1)
    (target,), rows = stored.targets.values(), pd.DataFrame(stored.rows)
    measured, settings = np.array(target.measured), target.settings
    try:
        if version == 1:
            predicted = _version_1(rows, measured, settings)
        else:
            lacking = [name for name, added in ADDED_IN.items() if version < added]
            later = {f"{name}_kv_{n}": Onsets._field_defaults[name] for name in lacking for n in ROUTES}
            rows = (_with_routes(rows) if version == 2 else rows).assign(**later)
            estimator = case_learners()[stored.learner](settings)
            predicted = estimator.fit(rows, measured, stored.groups).predict(rows)
        intact = np.allclose(predicted[stored.checked_rows], np.transpose(target.check)[0], rtol=5e-3)
    except (LookupError, TypeError, ValueError):
        intact = False
    if not intact:
        raise InputError(f"{path} is damaged: its rows no longer give its stored predictions. Train it again.")
    return predicted


def _with_routes(q: pd.DataFrame) -> pd.DataFrame:
    """Return rows of version 2 in today's columns. Its one path becomes a route that crosses and one that glides."""
    on_surface = (q["creepage_mm"] > 0).astype(float)
    shared = {name.removesuffix("_1"): q[old] for old, name in RENAMED.items() if name.endswith("_1")} | {
        "partial_discharge_kv": q["start_kv"],
        "inception_kv": q["start_kv"],
        "crossing_kv": q["crossing_kv"],
        "gliding_kv": 0.0,
        "puncture_kv": 0.0,
        "uniform_breakdown_kv": NEVER_KV,
        "discharge_on_surface": on_surface,
        "discharge_exposed": 1.0,
        "along_surface": on_surface,
        "route_mm": q["arcing_mm"],
        "route_dry_share": q["dry_share"],
        "positive_share": 1.0,
    }
    routes = {f"{name}_{n}": each for name, each in shared.items() for n in ROUTES}
    return q.rename(columns=RENAMED).assign(**routes | {"crossing_kv_2": 0.0, "gliding_kv_2": q["gliding_kv"]})


def _version_1(q: pd.DataFrame, measured: Floats, settings: dict[str, Any]) -> Floats:
    """Return what the default predictor of version 1 gave for its own rows, where its correction applied in full."""
    k, sharpness = settings["constants"], q["start_kv"] / q["crossing_kv"]
    crossing = np.exp(k["log_crossing"]) * q["crossing_kv"] * sharpness ** k["corona"]
    streamer = np.maximum(np.exp(k["log_start"]) * q["start_kv"], crossing)
    dry = np.minimum(streamer * q["dry_share"].clip(lower=0.02) ** k["droplets"], q["bridged_kv"])
    dry *= np.exp(k["humidity"] * (q["humidity_g_m3"].clip(1, 15) - 11) / 10)
    dry /= (1 + q["dew_g_m2"] / 10) ** k["dew"] * (1 + k["salt"] * np.sqrt(q["damp_salt_mg_cm2"]))
    wet = np.minimum(
        ((np.exp(k["log_heating"]) * q["heating_kv"]) ** 4 + q["striking_kv"] ** 4) ** 0.25, q["given_band_kv"]
    )
    estimate: Floats = ((dry**-4 + wet**-4) ** -0.25).to_numpy()
    if "log2_c" not in settings:
        return estimate
    inputs = np.column_stack(
        [
            np.log1p(q[list(FEATURES)]),
            np.log(sharpness),
            np.log1p(q["dew_g_m2"] / 10),
            np.sqrt(q["damp_salt_mg_cm2"]),
            np.log1p(q["leakage_s"] / 1e-6),
            q[["humidity_g_m3", "air_density", "dry_share"]],
        ]
    )
    return estimate * np.exp(SVR(settings, inputs, np.log(measured / estimate)).predict(inputs))
