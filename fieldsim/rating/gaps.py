"""The flashover and the margin of each pair of conductors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fieldsim.analysis.geometry import Gap
from fieldsim.case.model import Case
from fieldsim.rating.checks import Outcome, flashover_check
from fieldsim.rating.requirements import check_of, requirements_of
from fieldsim.simulation.record import Simulation
from fieldsim.voltage.prediction import Events, Voltage, predict_events
from predictor.model import Model


@dataclass(frozen=True)
class GapMargin:
    conductors: tuple[str, str]
    kind: str
    """It is "phase to earth" or "phase to phase"."""
    voltage_ratio: float
    """The voltage across the gap, as a share of the source's voltage."""
    arcing_mm: float | None
    creepage_mm: float | None
    flashover: Voltage
    """The source's voltage at which this gap flashes over, in the case's own conditions."""
    margin: float | None
    """With a rating, the gap's least margin in service and in the withstand tests. Otherwise `flashover.margin`."""
    governing: str | None = None
    outcome: Outcome | None = None
    """The check that has that margin, and its outcome for this gap."""


def gap_margins(
    case: Case, own: Simulation, conditions: Mapping[str, Simulation], model: Model | None
) -> list[GapMargin]:
    """Return the gaps that can flash over, the weakest first. `conditions` has the simulations of a rating."""
    requirements, margins = requirements_of(case), []
    flashovers = _flashovers(own, model, case.applied_kv)
    tested = {name: _flashovers(each, model, None) for name, each in conditions.items() if name != "corona"}
    for gap in own.gap_quantities:
        if not (flashover := flashovers.get(key := _names(gap))):
            continue
        under = ((check_of(name), each[key]) for name, each in tested.items() if key in each)
        checks = [(flashover_check(requirements, name, each), name) for name, each in under if requirements]
        check, name = min(checks, key=lambda each: each[0].margin, default=(None, None))
        kind = "phase to earth" if gap.ground.phase is None else "phase to phase"
        arcing, creepage = (path.length if path else None for path in (gap.geometry.arcing, gap.geometry.creepage))
        margin, outcome = (check.margin, check.outcome) if check else (flashover.margin, None)
        ratio = abs(gap.voltage(own.field))
        margins.append(GapMargin(key, kind, ratio, arcing, creepage, flashover, margin, name, outcome))
    return sorted(margins, key=lambda each: each.margin or each.flashover.kv_peak)


def _names(gap: Gap) -> tuple[str, str]:
    return gap.live.label, gap.ground.label


def _flashovers(s: Simulation, model: Model | None, applied_kv: float | None) -> dict[tuple[str, str], Voltage]:
    rows = [each.row() for each in s.gap_quantities.values()]
    q = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    found = zip(s.gap_quantities, predict_events(model, q, [applied_kv] * len(rows), s.accuracy.error), strict=True)
    return {_names(gap): events.flashover for gap, events in found if isinstance(events, Events)}
