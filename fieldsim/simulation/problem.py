"""Turn a `Case` into a `Problem`, which holds everything that a field and its onsets depend on.

`Evaluator.evaluate` in evaluator.py takes the problem next. Nothing here is slow, so every case is checked first.
"""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fieldsim.case.arrangement import arrangement_of, geometry_errors, up_of
from fieldsim.case.materials import Material
from fieldsim.case.model import Case, Limit, Rain, Source
from fieldsim.physics import water
from fieldsim.physics.water import Rainfall
from fieldsim.physics.waveform import Alternating, LightningImpulse, SwitchingImpulse, Waveform
from fieldsim.simulation.meshes.meshed_droplets import with_droplets
from fieldsim.simulation.weather.surface import Surface, surface_states
from fieldsim.simulation.weather.worse_weather import worse_surfaces
from fieldsim.versions import digest
from geometries.arrangement import Arrangement
from geometries.cap import Cap

STANDARD_DROP = Cap.of_volume(water.STANDARD_DROP[0], math.radians(water.STANDARD_DROP[1]))
# Rain without a given azimuth comes from each of these directions, in degrees.
AZIMUTHS = range(0, 360, 45)


class LimitedField(NamedTuple):
    """Where one of the user's own limits applies: in some regions, or on some surfaces."""

    regions: tuple[str, ...]
    surfaces: tuple[str, ...]
    over_mm: float | None

    @classmethod
    def of(cls, case: Case, limit: Limit) -> "LimitedField":
        """Return where a limit applies. A part's name covers its numbered copies, and "air" covers all gas."""
        name, roles = limit.region or limit.surface or "", case.geometry.roles if case.geometry else {}
        copies = (each for each in roles if re.fullmatch(rf"{re.escape(name)} \d+", each))
        gases = (each for each in roles if roles[each] == name == "air")
        names = tuple(dict.fromkeys([name, *copies, *gases]))
        return cls(names, (), limit.over_mm) if limit.region else cls((), names, limit.over_mm)


@dataclass(frozen=True)
class Problem:
    arrangement: Arrangement
    materials: dict[str, Material]
    """The material of each solid, by the name of its region."""
    surfaces: dict[str, Surface]
    """The state of each solid's surface, where the weather reaches it. Without solids it holds that of the air."""
    waveform: Waveform
    ageing: bool = False
    """Whether years of service are checked: the stress in solids then counts, and harmless discharges do not."""
    outdoor: bool = False
    """Whether corona from drops on the part's polymers is checked too."""
    drop: Cap | None = None
    """One drop that is not meshed, and stands at the worst place."""
    rain: Rainfall | None = None
    polluted: bool = False
    """Whether the part's creepage distance is checked too."""
    potentials: tuple[complex, ...] = (1 + 0j,)
    """The potential of each of the arrangement's phases, at 1 V of the source."""
    mesh_potentials: tuple[complex, ...] = (1 + 0j,)
    """The potentials that the mesh is refined for. A withstand test keeps the mesh of the part in service."""
    limited: tuple[LimitedField, ...] = ()
    worse_surfaces: dict[str, dict[str, Surface]] = field(default_factory=dict)
    """The surface states in slightly worse weather, by a description of the change."""

    @property
    def limited_surfaces(self) -> tuple[str, ...]:
        """The parts with a limit on their peak surface field. The mesh must resolve that peak too."""
        return tuple(dict.fromkeys(name for each in self.limited if not each.over_mm for name in each.surfaces))

    @property
    def air(self) -> Surface:
        """Any one of the surfaces, for what all of them share: the air, the temperature and the droplets."""
        return next(iter(self.surfaces.values()))

    @property
    def key(self) -> str:
        """Problems with equal keys have equal results."""
        own = dict(vars(self))
        return digest(_digest_of(own.pop("arrangement")), own)

    @property
    def mesh_key(self) -> tuple[object, ...]:
        """Problems with equal mesh keys share a first mesh. An adaptive one is refined anew for other fields."""
        refined_for = self.permittivities, self.mesh_potentials, self.limited_surfaces
        return self.arrangement, refined_for if self.arrangement.adaptive else ()

    @property
    def mesh_density(self) -> float:
        """The air's density, rounded to a power of 3. That is near enough to tell where the mesh must be fine."""
        return float(3 ** round(math.log(self.air.air_density, 3)))

    @property
    def permittivities(self) -> tuple[tuple[str, float], ...]:
        return tuple((name, material.permittivity) for name, material in self.materials.items())


def problem_of(case: Case) -> Problem:
    with geometry_errors():
        arrangement = with_droplets(case, arrangement_of(case))
        surfaces = surface_states(case, arrangement)
    drop = case.droplets.cap if case.droplets.layout == "anywhere" else None
    rain = rainfall_of(case) if case.rain and case.rain.rate_mm_min else None
    limits = case.rating.limits.values() if case.rating else ()
    return Problem(
        arrangement,
        case.materials,
        surfaces,
        _waveform(case.source),
        worse_surfaces=worse_surfaces(case, arrangement),
        drop=drop,
        rain=rain,
        potentials=case.potentials,
        mesh_potentials=case.potentials,
        limited=tuple(LimitedField.of(case, each) for each in limits),
    )


def rainfall_of(case: Case) -> Rainfall:
    """Return the directions of the case's rain, or of the standard rain. Azimuths start at the axis that follows up."""
    rain, upwards = case.rain or Rain(), up_of(case)
    axis = "xyz".index(upwards[-1])
    up, ahead, aside = np.roll(np.eye(3), -axis, axis=0) * [[-1 if upwards[0] == "-" else 1], [1], [1]]
    tilt = math.radians(max(rain.angle_deg, water.LEAST_ANGLE))
    turns = np.radians(AZIMUTHS if rain.azimuth_deg is None else [rain.azimuth_deg])
    level = np.outer(np.cos(turns), ahead) + np.outer(np.sin(turns), aside)
    directions = (math.cos(tilt) * up + math.sin(tilt) * level).round(9) + 0.0
    return Rainfall(tuple((up + 0.0).tolist()), tuple(map(tuple, directions.tolist())))


def _waveform(source: Source) -> Waveform:
    """Return the source's waveform. It ignores the keys of other waveforms, so one case can be swept over all."""
    if source.waveform == "ac":
        return Alternating(source.frequency_hz, ramp_kv_s=source.ramp_kv_s)
    return (LightningImpulse if source.waveform == "impulse" else SwitchingImpulse)(polarity=source.polarity)


@lru_cache(maxsize=8)
def _digest_of(arrangement: Arrangement) -> str:
    return digest(arrangement)
