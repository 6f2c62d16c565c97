"""From weather and deposits to the state of the surface."""

from dataclasses import dataclass

from fieldsim.case.model import Case
from fieldsim.errors import InputError
from fieldsim.physics import air, condensation, pollution
from fieldsim.physics.pollution import FILM_CLASS
from fieldsim.physics.wet_layer import Layer
from geometries.arrangement import Arrangement
from geometries.slab.electrodes import MIN_DEPTH


@dataclass(frozen=True)
class Surface:
    temperature_c: float
    relative_humidity_percent: float
    absolute_humidity_g_m3: float
    """Both in the air at the surface, which a cold surface dries to its own saturation."""
    pressure_kpa: float
    air_density: float
    """Relative to 101.3 kPa and 20 °C."""
    heating_w_m2: float
    """What keeps a surface that is warmer than the air so."""
    dew_g_m2: float
    frost: bool
    """Whether there is water on a surface below 0 °C. It is taken as melted."""
    wetness: float
    """What the salt conducts, as a share of what it does under dew."""
    sheet_conductance_s: float
    arc_conductance_s: float
    """See `Layer`."""
    wetted_conductance_s: float
    wetted_arc_conductance_s: float
    """The same two if the salt is as wet as it can be in this weather: after a damper spell, or about droplets."""
    sheet_capacity_mm: float
    """Relative permittivity × thickness of dew and deposit."""
    damp_salt_mg_cm2: float
    """The salt, times how near pure salt would be to dissolving."""
    droplet_conductivity_s_m: float | None
    clean_water_conductivity_s_m: float | None
    """The droplets' own, before salt dissolves in them."""

    @property
    def layer(self) -> Layer:
        return Layer(self.sheet_conductance_s, self.arc_conductance_s)

    @property
    def wettest_layer(self) -> Layer:
        return Layer(self.wetted_conductance_s, self.wetted_arc_conductance_s)


def surface_states(case: Case, arrangement: Arrangement) -> dict[str, Surface]:
    """Return the state of each solid's surface. Raises InputError where the case contradicts the physics."""
    classes = {name: material.wettability_class for name, material in case.materials.items()} or {"": FILM_CLASS}
    return {name: _state(case, arrangement, arrangement.surface_length(name), each) for name, each in classes.items()}


def _state(case: Case, arrangement: Arrangement, length_mm: float, wettability_class: int) -> Surface:
    weather, deposit, pressure = case.air, case.pollution, pressure_of(case)
    temperature = weather.temperature_c - (colder := case.condensation.colder_k)
    if weather.dew_point_c is None:
        vapour = float(air.magnus_pressure(weather.temperature_c)) * weather.relative_humidity_percent / 100
    else:
        vapour = float(air.magnus_pressure(weather.dew_point_c))
    if vapour > 1e3 * pressure:
        raise InputError(
            f"air.pressure_kpa = {pressure:g} is below the pressure of its own water vapour. "
            "Raise it, or lower the temperature or the humidity."
        )
    saturation = float(air.magnus_pressure(temperature))
    humidity = min(100 * vapour / saturation, 100.0)
    mean_temperature, length = (weather.temperature_c + temperature) / 2, length_mm * 1e-3
    transfer = condensation.mass_transfer(weather.speed_m_s, colder, length, pressure, mean_temperature)
    heating = colder < 0 and condensation.heating_power(weather.speed_m_s, -colder, length, pressure, mean_temperature)
    excess = air.vapour_density(vapour - saturation, mean_temperature)
    dew = float(condensation.dew_mass(transfer, excess, case.condensation.duration_s))

    water, height = case.droplets.conductivity_s_m, arrangement.droplet_height
    wetness, wettest = _wetness(case, humidity, droplets=height is not None)
    # Leakage current keeps the brine from being colder than the air, and a heated layer gives up water.
    dissolved = float(pollution.dissolved_conductance(deposit.esdd_mg_cm2, weather.temperature_c))
    layer, wetted = _layers(case, wettability_class, humidity, dew, dissolved, (wetness, wettest))
    if layer.film_s > 0 and case.electrodes.contact_depth_mm < MIN_DEPTH:
        raise InputError(
            f"electrodes.contact_depth_mm = {case.electrodes.contact_depth_mm:g} is a point contact, and under a "
            f"conducting film the contact's size governs the result. Use at least {MIN_DEPTH}."
        )
    capacity = condensation.dew_capacity(dew) + pollution.layer_capacity(deposit.esdd_mg_cm2, deposit.nsdd_mg_cm2)
    return Surface(
        temperature_c=temperature,
        relative_humidity_percent=humidity,
        absolute_humidity_g_m3=float(air.vapour_density(min(vapour, saturation), weather.temperature_c)),
        pressure_kpa=pressure,
        air_density=float(air.relative_density(pressure, weather.temperature_c)),
        heating_w_m2=float(heating),
        dew_g_m2=dew,
        frost=temperature < 0 and bool(dew or height or deposit.state == "wet" or deposit.conductance_s),
        wetness=wetness,
        sheet_conductance_s=layer.film_s,
        arc_conductance_s=layer.arc_s,
        wetted_conductance_s=wetted.film_s,
        wetted_arc_conductance_s=wetted.arc_s,
        sheet_capacity_mm=float(capacity),
        damp_salt_mg_cm2=deposit.esdd_mg_cm2 * max(min(humidity / pollution.DELIQUESCENCE, 1.0), wetness),
        droplet_conductivity_s_m=height and float(pollution.salted_conductivity(water, dissolved, height)),
        clean_water_conductivity_s_m=height and water,
    )


def pressure_of(case: Case) -> float:
    return case.air.pressure_kpa if case.air.altitude_m is None else float(air.pressure_at(case.air.altitude_m))


def _wetness(case: Case, humidity: float, droplets: bool) -> tuple[float, float]:
    """As expected, and at worst. Droplets may wet the salt around them, and no measurement says how far."""
    state = case.pollution.state
    if not case.pollution.esdd_mg_cm2:
        return 0.0, 0.0
    if state == "dry" and round(humidity, 9) > pollution.DELIQUESCENCE:
        raise InputError(
            f'pollution.state = "dry" contradicts the weather: the humidity at the surface is {humidity:.1f} %, '
            f'and salt dissolves above {pollution.DELIQUESCENCE} %. Use "auto", or a drier or warmer surface.'
        )
    if state == "auto":
        expected, worst = (float(pollution.wetness(humidity, at)) for at in (pollution.WETTING, pollution.STAYING_WET))
    else:
        expected = worst = float(state == "wet")
    return expected, 1.0 if droplets else worst


def _layers(
    case: Case, wettability: int, humidity: float, dew: float, dissolved: float, wetnesses: tuple[float, ...]
) -> list[Layer]:
    deposit = case.pollution
    if deposit.conductance_s is not None:
        return [Layer(deposit.conductance_s, deposit.conductance_s) for _ in wetnesses]
    always = dissolved * pollution.dry_leakage(humidity) + condensation.dew_conductance(dew)
    film = dissolved * pollution.continuity(deposit.nsdd_mg_cm2, dew, wettability)
    arc = pollution.arc_conductance(deposit.esdd_mg_cm2, deposit.nsdd_mg_cm2)
    spreading = pollution.spreading(wettability)
    return [Layer(float(wet * film + always), float((wet * arc + always) * spreading)) for wet in wetnesses]
