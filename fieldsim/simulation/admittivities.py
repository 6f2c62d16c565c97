"""The admittivity of each region and film of a specimen."""

from dataclasses import replace

from fieldsim.physics.constants import WATER_PERMITTIVITY
from fieldsim.simulation.problem import Problem
from geometries.specimen import Role, Specimen


def in_rain(face: str) -> str:
    """Return the name of the film that rain adds on a part of that face."""
    return f"rain\non {face}"  # no name of a user's part has two lines


def admittivities(problem: Problem, specimen: Specimen) -> dict[str, complex]:
    """Return the relative admittivity of each region, and that times the thickness [mm] for each film."""
    waveform = problem.waveform
    water = waveform.admittivity(WATER_PERMITTIVITY, problem.air.droplet_conductivity_s_m or 0.0)
    surfaces = {film: problem.surfaces[solid] for film, solid in specimen.solid_under.items()}
    found: dict[str, complex] = dict.fromkeys(specimen.named(Role.GAS), 1)
    found |= dict.fromkeys(specimen.named(Role.WATER), water)
    for film, s in surfaces.items():
        found[film] = waveform.film_admittivity(s.sheet_capacity_mm, s.sheet_conductance_s)
    if problem.rain:
        found |= {in_rain(film): waveform.film_admittivity(0.0, s.rain_conductance_s) for film, s in surfaces.items()}
    return found | dict(problem.permittivities)


def without_films(problem: Problem) -> Problem:
    """Return the same problem with no film, and so with no salt in its droplets."""
    water = problem.air.clean_water_conductivity_s_m
    clean = replace(problem.air, sheet_capacity_mm=0.0, sheet_conductance_s=0.0, droplet_conductivity_s_m=water)
    return replace(problem, surfaces=dict.fromkeys(problem.surfaces, clean), rain=None)
