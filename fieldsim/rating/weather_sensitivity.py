"""Weather sensitivity: whether slightly worse weather would lower a voltage steeply."""

from collections.abc import Mapping
from dataclasses import dataclass

from fieldsim.physics.events import EVENTS
from fieldsim.voltage.prediction import Events

# A larger loss than this share is reported. The steady slope of a damp layer costs about half as much.
STEEP_LOSS = 0.15


@dataclass(frozen=True)
class WeatherLoss:
    change: str
    event: str
    loss_percent: float

    def __str__(self) -> str:
        return f"With {self.change}, {EVENTS[self.event].lower()} falls by {self.loss_percent:.0f} %."


def weather_losses(events: Events, worse: Mapping[str, object]) -> list[WeatherLoss]:
    """Return the event that loses most by each change of weather, if it loses steeply. Refused changes are skipped."""
    found = []
    for change, after in worse.items():
        if isinstance(after, Events):
            lowered = after.possible()
            losses = {name: 1 - lowered[name].kv_peak / each.kv_peak for name, each in events.possible().items()}
            event = max(reversed(losses), key=losses.__getitem__)
            if losses[event] > STEEP_LOSS:
                found.append(WeatherLoss(change, event, 100 * losses[event]))
    return found


def weather_warning(losses: list[WeatherLoss]) -> str:
    return " ".join(["Slightly worse weather would cost much voltage.", *map(str, losses)]) if losses else ""
