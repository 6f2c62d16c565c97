"""Which mechanisms govern a case's three events and its verdict, and so what its pictures must show."""

from dataclasses import dataclass, field
from typing import Self

from fieldsim.physics.events import NEVER_KV
from fieldsim.rating.assessment import Assessment
from fieldsim.simulation.results.governing_route import GoverningRoute

ON_THE_LAYER = {"dry-band discharge", "dry-band arc", "pollution flashover"}
FLASHOVER_ROUTE, TEST_ROUTE = "flashover route", "route in the governing test"


@dataclass(frozen=True)
class Governing:
    streamer: bool = True
    """Some event begins with a discharge in the gas, so the critical field line matters."""
    drying: bool = False
    """Leakage current dries a band."""
    routes: dict[str, GoverningRoute] = field(default_factory=dict)
    """By the words that a legend gives each."""
    earlier: str | None = None
    """The mechanism of corona inception, if that is not a discharge which the solved field starts in the gas."""

    @property
    def start(self) -> str:
        """What begins on the critical field line."""
        return "streamer" if self.earlier else "first discharge"

    @classmethod
    def of(cls, a: Assessment) -> Self:
        onsets, said = a.simulation.onsets, {name: each.mechanism for name, each in a.events.possible().items()}
        # A learner with no physics names no mechanism.
        named = {
            name: str(onsets.events[name].mechanism) if each == "not modelled" else each for name, each in said.items()
        }
        mechanisms, first = set(named.values()), named.get("corona")
        arc = onsets.first_arc
        dries = (
            arc is not None
            and arc.onsets.dry_band_formation < NEVER_KV
            and not any(gap.given for gap in arc.wet.layer.gaps)
        )
        routes = {FLASHOVER_ROUTE: a.route}
        if a.test_route and a.test_route.stretches != a.route.stretches:
            routes[TEST_ROUTE] = a.test_route
        streamer, drying = bool(mechanisms - ON_THE_LAYER - {"puncture"}), dries and bool(mechanisms & ON_THE_LAYER)
        return cls(streamer, drying, routes, None if first == "streamer inception" else first)
