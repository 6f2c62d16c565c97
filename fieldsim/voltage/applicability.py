"""The applicability domain: how far a case lies from the measurements that a model was fitted to."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fieldsim.voltage.fitted_constants import DEW_SCALE
from fieldsim.voltage.quantities import Columns
from predictor.arrays import Floats

# From about this sheet conductance [S] a film can dry a band before the air breaks down, if it is given time.
WET_FROM = 1e-8
# A trend in the rows is trusted over this multiple of their own range.
TREND_REACH = 1.5


def wet_share(q: Columns) -> Floats:
    """Return how wet each case's surface is, from 0 if it is dry to 1 if it conducts."""
    return np.asarray(q["film_s"] / (q["film_s"] + WET_FROM))


def coordinates(q: Columns) -> Floats:
    return np.column_stack(list(_named_coordinates(q).values()))


def most_different(rows: Columns, q: Columns) -> NDArray[np.str_]:
    """Return for each case the name of the coordinate in which it differs most from the nearest row."""
    known, points = coordinates(rows), coordinates(q)
    nearest = known[KDTree(known).query(points)[1]]
    return np.asarray(np.array(list(_named_coordinates(q)))[np.abs(points - nearest).argmax(axis=1)])


def _named_coordinates(q: Columns) -> dict[str, Floats]:
    """Return each quantity divided by the change that makes a case unlike another. All those changes are assumed."""
    wet, crossing = wet_share(q), q["streamer_crossing_kv"].clip(min=1e-9)
    start_to_crossing = np.log(q["streamer_inception_kv"] * q["dry_share"].clip(min=1e-9) / crossing)
    return {
        "wetness": wet / 0.3,
        "size": np.log(q["arcing_mm"]) / 0.2,
        "creepage factor": np.log(np.maximum(q["creepage_mm"] / q["arcing_mm"], 1)) / 0.3,
        "air density": np.log(q["air_density"]) / 0.15,
        "permittivity": np.log(q["permittivity"]) / 0.4,
        "frequency": np.log(q["frequency_hz"]) / 1.0,
        "path height": np.log(q["path_height_mm"].clip(min=1e-3)) / 0.5,
        "sharpness": start_to_crossing / 0.8,
        "onset of streamers": (start_to_crossing + 0.2).clip(min=0) / 0.1,
        "dew": np.log1p(q["dew_g_m2"] / DEW_SCALE) / 0.5,
        "frost": q["frost"] / 0.3,
        "salt": np.sqrt(q["damp_salt_mg_cm2"]) / 0.25,
        "humidity": q["humidity_g_m3"] / 12,
        "length under water": q["dry_share"] / 0.25,
        "droplets": np.log1p(q["droplet_area_mm2"] / 30) / 0.6,
        "dry-band formation": wet * np.log(q["dry_band_formation_kv_1"]) / 0.8,
        "layer conductance": wet * np.log(q["arc_layer_s"] / WET_FROM + 1) / 1.5,
        "field over the wet layer": wet * np.log(q["Eha"]) / 0.3,
    }


def kinds(q: Columns) -> NDArray[np.str_]:
    """Return each case's shape and waveform as one text. A measurement applies only to cases of its own kind."""
    return np.char.add(np.char.add(q["shape"].astype(str), ", "), q["waveform"].astype(str))


def closeness(distance: Floats) -> Floats:
    """Return a weight that is 1 up to a distance of 1 from the rows, and fades to 0 beyond."""
    return np.asarray(np.exp(-(np.maximum(distance - 1, 0) ** 2)))


@dataclass(frozen=True, eq=False)
class ApplicabilityDomain:
    """The coordinates and the kinds of some cases, usually those that were measured."""

    points: Floats
    kinds: NDArray[np.str_]

    @classmethod
    def of(cls, q: Columns) -> Self:
        return cls(coordinates(q), kinds(q))

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> Self:
        return cls(np.array(document["points"]), np.array(document["kinds"]))

    def to_json(self) -> dict[str, Any]:
        return {"points": self.points.round(3).tolist(), "kinds": self.kinds.tolist()}

    def distance(self, other: "ApplicabilityDomain", scales: Floats | float = 1.0) -> Floats:
        """Return the distance from each point of `other` to the nearest of these points that is of its kind."""
        distance = np.full(len(other.kinds), np.inf)
        for kind in set(self.kinds):
            tree = KDTree(self.points[self.kinds == kind] / scales)
            distance[other.kinds == kind] = tree.query(other.points[other.kinds == kind] / scales)[0]
        return distance

    def reach(self, other: "ApplicabilityDomain", slowness: float = 2.0) -> Floats:
        """Return how far the trends of these rows hold at each point of `other`, from 1 to 0.

        The weight fades slowly, so that it leaves no step in a design curve. It never carries over between wet and dry.
        """
        wetness_only = np.append(1.0, np.full(self.points.shape[1] - 1, np.inf))
        trend = np.maximum(TREND_REACH * np.ptp(self.points, axis=0), 1.0)
        same_wetness = closeness(self.distance(other, wetness_only) * 1.5)
        return same_wetness * closeness(1 + (self.distance(other, trend) - 1) / slowness)
