"""Models of version 0.1.0: their rows are simulated again, and the correction learns what they predicted for them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fieldsim.analysis.features import FEATURES
from fieldsim.case.parse import build_case
from fieldsim.errors import InputError
from fieldsim.progress import Progress
from fieldsim.sweeps.workers import Workers
from fieldsim.training.simulated import simulate_rows
from fieldsim.voltage.calibrated_model import CALIBRATED, CalibratedSVR
from fieldsim.voltage.models import PHYSICS, case_learners, default_model
from fieldsim.voltage.quantities import QUANTITIES_VERSION
from fieldsim.voltage.storage import refitted
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.arrays import Floats
from predictor.model import Model, Target
from predictor.svr import GridSearchSVR

# The correction takes the smoothest of these log₂γ that gives the old predictions back to within this share.
KERNELS, TOLERANCE = (-6, -4, -2, 0, 2, 4), 0.015
# That version knew no protocol, so its rows speak for a ramp and for a held voltage alike.
RAMPS = (1.0, None)


def from_version_1(path: Path, stored: dict[str, Any], origin: CaseOrigin, progress: Progress) -> Model:
    ((name, target),) = stored["targets"].items()
    old, measured = _predictions(path, stored), np.array(target["measured"])
    if len(old) != len(origin.changes):
        raise InputError(f"{path} is damaged: its cases do not match its rows. Train it again.")
    changes = [change | {"source.ramp_kv_s": ramp} for ramp in RAMPS for change in origin.changes]

    def told(step: str, done: int = 0, total: int | None = None) -> None:
        progress(f"simulating the rows of {path.name} again, which training it anew would spare", done, total)

    places = [f"{path}, row {number % len(old) + 1}" for number in range(len(changes))]
    rows = simulate_rows(build_case(origin.base), changes, places, Workers(1), told)
    old, groups = np.tile(old, len(RAMPS)), np.tile(stored["groups"], len(RAMPS))
    (shipped,) = default_model().targets.values()
    low, high = np.log(np.maximum(np.transpose(target["check"])[1:], 1e-3))
    widths = target["settings"].get("half_widths") or dict.fromkeys(("dry", "wet"), float(np.median(high - low) / 2))
    for kernel in KERNELS:
        chosen = {"corrected": True, "log2_c": 12, "log2_gamma": kernel, "own_half_widths": widths}
        estimator = CalibratedSVR(shipped.estimator.settings_ | chosen).fit(rows, old, groups)
        if np.abs(estimator.predict(rows) / old - 1).max() < TOLERANCE:
            break
    targets = {name: Target(np.tile(measured, len(RAMPS)), estimator, target["held_out"])}
    context = replace(origin, quantities_version=QUANTITIES_VERSION).as_context()
    return Model(CALIBRATED, rows, groups, targets, stored["validation"], context)


def _predictions(path: Path, stored: dict[str, Any]) -> Floats:
    """What the model gave for its own rows, in kV rms."""
    if stored["learner"] not in (CALIBRATED, PHYSICS):
        model = refitted(path, stored, case_learners())
        return np.maximum(model.predict(model.rows).predicted, 0.1)
    (target,) = stored["targets"].values()
    try:
        predicted = _anchored(pd.DataFrame(stored["rows"]), np.array(target["measured"]), target["settings"])
        intact = np.allclose(predicted[stored["checked_rows"]], np.transpose(target["check"])[0], rtol=5e-3)
    except (LookupError, TypeError, ValueError):
        intact = False
    if not intact:
        raise InputError(f"{path} is damaged: its rows no longer give its stored predictions. Train it again.")
    return predicted


def _anchored(q: pd.DataFrame, measured: Floats, settings: dict[str, Any]) -> Floats:
    """That version's default predictor among its own rows, where its correction applied in full."""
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
    c, gamma = settings["log2_c"], settings["log2_gamma"]
    svr = GridSearchSVR((c, c), (gamma, gamma))
    return np.asarray(estimate * np.exp(svr.fit(inputs, np.log(measured / estimate)).predict(inputs)))
