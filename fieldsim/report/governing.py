"""Which mechanisms govern a case's three events, and so what its pictures must show."""

from dataclasses import dataclass
from typing import Self

from fieldsim.physics.events import EVENTS, NEVER_KV, events
from fieldsim.rating.assessment import Assessment
from geometries.specimen import Role

CROSSING = "streamer crossing"
ON_THE_LAYER = {"dry-band discharge", "dry-band arc", "pollution flashover"}


@dataclass(frozen=True)
class Governing:
    streamer: bool = True
    """Some event begins with a streamer, so the critical field line matters."""
    through_air: str = ""
    along_surface: str = ""
    """What takes the arcing path and the creepage path, if anything does."""
    drying: bool = False
    """Leakage current dries a band."""

    @classmethod
    def of(cls, a: Assessment) -> Self:
        s, unfitted = a.simulation, events(a.simulation.onsets)
        said = {name: getattr(a.events, name).mechanism for name in EVENTS}
        # A learner with no physics names no mechanism.
        governing = {str(unfitted[name].mechanism) if each == "not modelled" else each for name, each in said.items()}
        dries = bool(s.onsets.drying < NEVER_KV) and not s.specimen.named(Role.DRY_BAND)
        along = (each for each in ("pollution flashover", "gliding spark") if each in governing)
        in_a_test = bool(a.verdict and a.checks[a.verdict.governing].mechanism == CROSSING)
        return cls(
            streamer=not governing <= ON_THE_LAYER,
            through_air=CROSSING if CROSSING in governing else "dry test" * in_a_test,
            along_surface=next(along, ""),
            drying=dries and bool(governing & ON_THE_LAYER),
        )
