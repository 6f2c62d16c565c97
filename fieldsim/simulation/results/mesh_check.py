"""How much each number moves on a finer mesh."""

from dataclasses import dataclass, replace

from fieldsim.simulation.evaluator import Evaluator
from fieldsim.simulation.record import Simulation
from fieldsim.voltage.prediction import events_of
from predictor.model import Model

# A mesh check multiplies the cell sizes by this, which gives about three times the unknowns.
FINER = 0.65
# A feature that changes by more than this [%] has flipped: it now describes another place on the path.
FLIP_PERCENT = 25.0


@dataclass(frozen=True)
class MeshCheck:
    unknowns: int
    """The number of unknowns of the finer mesh."""
    change_percent: dict[str, float]
    flipped: list[str]


def _numbers(s: Simulation, model: Model | None) -> dict[str, float]:
    events, unit = events_of(model, s.quantities, mesh_error=s.accuracy.error), s.problem.waveform.unit
    voltages = dict(zip((f"{end}kv_{unit}" for end in ("", "low_", "high_")), events.arc.quoted, strict=True))
    voltages |= {name: each.kv_peak for name, each in events.possible().items() if name != "arc"}
    criteria = {name: value for name, value in s.criteria.voltages().items() if value is not None}
    peaks = {f"peak in {name}": peak.kv_cm for name, peak in s.peaks.items()}
    return {**voltages, **criteria, "capacitance_pf": s.terminal.capacitance_pf, **peaks, **s.features}


def check_mesh(coarse: Simulation, model: Model | None) -> MeshCheck:
    fine = Evaluator().evaluate(replace(coarse.problem, arrangement=coarse.problem.arrangement.scaled(FINER)))
    before, after = _numbers(coarse, model), _numbers(fine, model)
    mean, total = after["Eave"], after["Sh"] + after["Sl"]
    # These can be zero (in a droplet, at an end, in a uniform field), so each has a floor under its scale.
    floors = {"Emin": mean, "Ela": 1.0, "Sh": total, "Sl": total, "Lh": total / mean}
    floors |= {"Evar": (mean / 100) ** 2, "Estd": mean / 100, "R": mean / 100, "Ed": 0.01, "Cr": 0.01, "Cv": 0.01}
    changes = {
        name: 100 * (after[name] - value) / max(abs(after[name]), floors.get(name, 1e-9))
        for name, value in before.items()
        if name in after
    }
    flipped = [name for name in fine.features if abs(changes[name]) > FLIP_PERCENT]
    return MeshCheck(fine.field.system.unknowns, changes, flipped)
