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
    """The mechanisms and routes that the pictures of a case must mark."""

    streamer: bool = True
    """Whether some event begins with a discharge in the gas, so that the critical field line matters."""
    drying: bool = False
    """Whether some event depends on a dry band that the leakage current forms."""
    routes: dict[str, GoverningRoute] = field(default_factory=dict)
    """The routes to draw, by their labels in the legend."""
    corona_mechanism: str | None = None
    """The mechanism of corona inception, or None if it is streamer inception."""

    @property
    def start(self) -> str:
        """The name of the discharge that starts on the critical field line."""
        return "streamer" if self.corona_mechanism else "corona"

    @classmethod
    def of(cls, a: Assessment) -> Self:
        onsets = a.simulation.onsets
        # A learner without physics names no mechanism, so the simulation's is used.
        named = {
            name: str(onsets.events[name].mechanism) if voltage.mechanism == "not modelled" else voltage.mechanism
            for name, voltage in a.events.possible().items()
        }
        mechanisms, corona = set(named.values()), named.get("corona")
        drying = False
        if (arc := onsets.first_arc) and mechanisms & ON_THE_LAYER:
            drying = arc.onsets.dry_band_formation < NEVER_KV and not any(gap.given for gap in arc.wet.layer.gaps)
        routes = {FLASHOVER_ROUTE: a.route}
        if a.test_route and a.test_route.stretches != a.route.stretches:
            routes[TEST_ROUTE] = a.test_route
        streamer = bool(mechanisms - ON_THE_LAYER - {"puncture"})
        return cls(streamer, drying, routes, None if corona == "streamer inception" else corona)
