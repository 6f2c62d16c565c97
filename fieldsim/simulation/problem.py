"""The problem: all that a field and its criteria depend on. Nothing here is slow, so every case is checked first."""

from dataclasses import dataclass
from functools import lru_cache

from fieldsim.case.arrangement import arrangement_of, geometry_errors, permittivities_of
from fieldsim.case.model import Case, Source
from fieldsim.physics.waveform import Alternating, LightningImpulse, Waveform
from fieldsim.simulation.surface import Surface, surface_state
from fieldsim.versions import digest
from geometries.arrangement import Arrangement


@dataclass(frozen=True)
class Problem:
    arrangement: Arrangement
    permittivities: tuple[tuple[str, float], ...]
    """Of each solid, by the name of its region."""
    surface: Surface
    waveform: Waveform

    @property
    def key(self) -> str:
        """Problems with equal keys have equal results."""
        own = dict(vars(self))
        return digest(_digest_of(own.pop("arrangement")), own)

    @property
    def mesh_key(self) -> tuple[object, ...]:
        """Problems with equal mesh keys share a mesh and its matrices. An adaptive mesh follows the dry field."""
        return self.arrangement, self.permittivities if self.arrangement.adaptive else ()


def problem_of(case: Case) -> Problem:
    with geometry_errors():
        arrangement = arrangement_of(case)
        surface = surface_state(case, arrangement)
    return Problem(arrangement, tuple(permittivities_of(case).items()), surface, _waveform(case.source))


def _waveform(source: Source) -> Waveform:
    """Each ignores the other's keys, so that one case can be swept over both."""
    if source.waveform == "impulse":
        return LightningImpulse(polarity=source.polarity)
    return Alternating(source.frequency_hz, source.ramp_kv_s)


@lru_cache(maxsize=8)
def _digest_of(arrangement: Arrangement) -> str:
    return digest(arrangement)
