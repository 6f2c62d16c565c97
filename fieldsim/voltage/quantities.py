"""The numbers that a voltage model may know of a case. All are computed; none is a label.

simulation/quantities.py fills these records, and prediction.py takes them as rows of a table. Model files store the
fields by name. A case has many routes, and a row has room for three: the weakest by the criteria, the weakest at the
low end of the intervals, and the weakest if surfaces are weaker than free air. The weakest of the three governs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldsim.physics.constants import Values
from fieldsim.physics.events import Onsets

# Goes up when a quantity is added or changes its meaning. A model of an earlier version is then simulated again.
QUANTITIES_VERSION = 7
ROUTES = (1, 2, 3)

Columns = Mapping[str, NDArray[Any]]
"""The rows of many cases, column by column. Throughout this package such a table is called `q`."""


class RouteQuantities(NamedTuple):
    """One partial discharge, one spark and one wet route. Voltages are in peak kV."""

    onsets: Onsets
    wettest_dry_band_formation_kv: Values
    wettest_arc_ignition_kv: Values
    wettest_arc_propagation_kv: Values
    """Those three onsets if the salt is as wet as it can be in this weather."""
    discharge_on_surface: Values
    """1 if the partial discharge lies beside a solid, and 0 if it lies far from one."""
    discharge_exposed: Values
    """0 if it lies in a sealed void, which no weather reaches, and otherwise 1."""
    route_mm: Values
    """The length of the spark's route outside solids and metal."""
    along_surface: Values
    """1 if that route runs along a solid, and 0 if it runs through free gas."""
    route_dry_share: Values
    positive_share: Values
    """These two are `dry_share` and `positive_share` of `simulation.mechanisms.SparkOnsets`."""

    def columns(self) -> dict[str, Values]:
        _, *others = self._asdict().items()
        return {f"{name}_kv": kv for name, kv in self.onsets._asdict().items()} | dict(others)


ROUTE_COLUMNS = [*(f"{name}_kv" for name in Onsets._fields), *RouteQuantities._fields[1:]]


@dataclass(frozen=True)
class CaseQuantities:
    """What all routes of a case share. `simulation.weather.surface.Surface` explains the fields of the surface."""

    streamer_inception_kv: float
    streamer_crossing_kv: float
    gliding_spark_kv: float
    """The criteria of those names, in peak kV."""
    dry_share: float
    """The crossing voltage divided by that without droplets."""
    droplet_area_mm2: float
    dew_g_m2: float
    damp_salt_mg_cm2: float
    film_s: float
    arc_layer_s: float
    surface_humidity_percent: float
    surface_temperature_c: float
    frost: float
    humidity_g_m3: float
    air_density: float
    arcing_mm: float
    """The arcing distance, or the distance between the conductors where no gas joins them."""
    creepage_mm: float
    """The creepage distance, or 0 where there is none."""
    permittivity: float
    """The relative permittivity of the solid whose surface is described."""
    frequency_hz: float
    ramp_kv_s: float
    """0 for a held voltage and for an impulse."""
    crest_factor: float
    path_height_mm: float
    shape: str
    waveform: str


@dataclass(frozen=True)
class Quantities:
    features: dict[str, float]
    case: CaseQuantities
    routes: tuple[RouteQuantities, ...]

    def row(self) -> dict[str, float | str]:
        """Return the quantities as a row of a model's table. The columns of a route end in its number."""
        numbered = zip(ROUTES, self.routes, strict=True)
        routes = {f"{name}_{n}": float(value) for n, route in numbered for name, value in route.columns().items()}
        return {**self.features, **routes, **vars(self.case)}


def columns_of(table: Any) -> Columns:
    """Return the columns of a DataFrame, or of lists by name."""
    return {name: np.asarray(table[name]) for name in table}


def rows_of(q: Columns, rows: NDArray[Any]) -> Columns:
    return {name: column[rows] for name, column in q.items()}


def by_route(q: Columns) -> Columns:
    """Return the columns, and each quantity of the routes as an array [route, row] under its plain name."""
    return {**q, **{name: np.array([q[f"{name}_{n}"] for n in ROUTES]) for name in ROUTE_COLUMNS}}


def onsets_of(q: Columns) -> Onsets:
    """Return the onsets [route, row] from what `by_route` gives."""
    return Onsets(*(q[f"{name}_kv"] for name in Onsets._fields))
