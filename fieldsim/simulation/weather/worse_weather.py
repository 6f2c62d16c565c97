"""The surfaces of a case in slightly worse weather, which may wet a dry layer."""

from contextlib import suppress

from fieldsim.case.model import Case, Condensation
from fieldsim.errors import InputError
from fieldsim.simulation.weather.surface import Surface, surface_states
from geometries.arrangement import Arrangement

MORE_HUMID_PERCENT, MORE_DEW_POINT_K, COLDER_K = 5.0, 1.0, 1.0


def worse_surfaces(case: Case, arrangement: Arrangement) -> dict[str, dict[str, Surface]]:
    """Return the surface states by a description of each change. Changes without dew or salt are left out."""
    found = {}
    for change, worse in _worse_weather(case).items() if case.materials else ():
        # A change is skipped if the case's other keys contradict it.
        with suppress(InputError):
            surfaces = surface_states(worse, arrangement)
            if case.pollution.esdd_mg_cm2 or any(each.dew_g_m2 for each in surfaces.values()):
                found[change] = surfaces
    return found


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
