"""Whether slightly worse weather would cost much voltage."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fieldsim.case.model import Case, Condensation
from fieldsim.errors import InputError
from fieldsim.physics.events import EVENTS
from fieldsim.simulation.record import Simulation
from fieldsim.simulation.surface import surface_states
from fieldsim.voltage.prediction import Events, events_of

if TYPE_CHECKING:
    from predictor.model import Model

MORE_HUMID_PERCENT, MORE_DEW_POINT_K, COLDER_K = 5.0, 1.0, 1.0
# A loss of this share is a cliff. The steady slope of a damp layer costs about half as much.
CLIFF = 0.15


@dataclass(frozen=True)
class Cliff:
    change: str
    event: str
    loss_percent: float

    def __str__(self) -> str:
        return f"With {self.change}, {EVENTS[self.event].lower()} falls by {self.loss_percent:.0f} %."


def _worse_weather(case: Case) -> dict[str, Case]:
    air, dew = case.air, case.condensation
    if air.dew_point_c is None:
        change = f"{MORE_HUMID_PERCENT:g} points more humidity"
        damper = {"relative_humidity_percent": min(air.relative_humidity_percent + MORE_HUMID_PERCENT, 100.0)}
    else:
        change = f"a dew point {MORE_DEW_POINT_K:g} K higher"
        damper = {"dew_point_c": min(air.dew_point_c + MORE_DEW_POINT_K, air.temperature_c)}
    colder = Condensation.model_construct(subcooling_k=dew.colder_k + COLDER_K, duration_s=dew.duration_s)
    return {
        change: case.model_copy(update={"air": air.model_copy(update=damper)}),
        f"a surface {COLDER_K:g} K colder": case.model_copy(update={"condensation": colder}),
    }


def cliffs(case: Case, simulation: Simulation, events: Events, model: Model | None) -> list[Cliff]:
    """For each change, the event that loses most. The field is kept as it is, so nothing is solved."""
    found = []
    for change, worse in _worse_weather(case).items() if simulation.geometry.solids else ():
        # Weather that the case's other keys contradict, or that its model refuses, gives no answer.
        with suppress(InputError):
            surfaces = surface_states(worse, simulation.problem.arrangement)
            after = events_of(model, simulation.with_surfaces(surfaces).quantities).possible()
            losses = {name: 1 - after[name].kv_peak / each.kv_peak for name, each in events.possible().items()}
            event = max(reversed(losses), key=losses.__getitem__)
            if losses[event] > CLIFF:
                found.append(Cliff(change, event, 100 * losses[event]))
    return found
