"""The competition of mechanisms: from the voltage at which each can happen, to three events in one order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldsim.physics.constants import Values
from fieldsim.physics.streamer import PASCHEN_MINIMUM

EVENTS = {"corona": "Corona inception", "arc": "Arc inception", "flashover": "Flashover"}
# This voltage [peak kV] stands for a mechanism that cannot happen.
NEVER_KV = 1e5


class Onsets(NamedTuple):
    """The voltage [peak kV] at which each mechanism can happen, as numbers or as arrays of one shape."""

    partial_discharge: Values
    """A discharge starts somewhere in the gas, by the streamer criterion or by Paschen's law."""
    inception: Values
    """A streamer starts at the site of a spark's route."""
    crossing: Values
    gliding: Values
    puncture: Values
    """The voltages that the route's gas, its backed surface and its solids need. They add up, and each may be 0."""
    uniform_breakdown: Values
    """The route's gas breaks down as a uniform gap does, which needs no site."""
    water_bridge: Values
    """A row of droplets breaks down: each dry hop fails as a uniform gap, and the water can boil."""
    dry_band_formation: Values
    """Leakage current dries a band in the time that the voltage gives it."""
    arc_ignition: Values
    """The wet layer can ignite and feed an arc over that band."""
    gap_arc: Values
    """Arcs ignite over all gaps that interrupt the wet layer, such as a given dry band."""
    arc_propagation: Values
    """An arc, once ignited, propagates over the whole layer."""
    drop_corona: Values = NEVER_KV
    """A drop starts to discharge, by the streamer criterion or because it stretches into a point."""
    rain_flashover: Values = NEVER_KV
    """A spark crosses the air and the sheltered surfaces between those that rain wets."""
    paschen_minimum: Values = PASCHEN_MINIMUM
    """The source's voltage at which the most stressed gap has Paschen's minimum across it. Nothing happens below it."""

    def event(self, mechanism: str | NDArray[np.str_], kv_peak: Values) -> "Event":
        """Return the event of one mechanism, at no less than `paschen_minimum`."""
        return Event(np.asarray(np.maximum(kv_peak, self.paschen_minimum)), np.array(mechanism))


class Event(NamedTuple):
    """The voltage [peak kV] at which something happens, and the name of the mechanism that sets it."""

    kv_peak: NDArray[np.float64]
    mechanism: NDArray[np.str_]

    def or_else(self, other: "Event") -> "Event":
        """Return the event with the lower voltage, for when either mechanism is enough."""
        first = self.kv_peak <= other.kv_peak
        return Event(np.where(first, self.kv_peak, other.kv_peak), np.where(first, self.mechanism, other.mechanism))

    def and_also(self, other: "Event") -> "Event":
        """Return the event with the higher voltage, for when both mechanisms are needed."""
        last = self.kv_peak >= other.kv_peak
        return Event(np.where(last, self.kv_peak, other.kv_peak), np.where(last, self.mechanism, other.mechanism))


def route_breakdown(o: Onsets) -> Event:
    """Return the voltage at which a spark spans its route: the larger of the site's inception and the route's cost."""
    cost = o.event(np.where(o.gliding > 0, "gliding spark", "streamer crossing"), o.crossing + o.gliding + o.puncture)
    from_the_site = o.event("streamer inception", o.inception).and_also(cost)
    kv_peak, mechanism = from_the_site.or_else(o.event("streamer inception", o.uniform_breakdown + o.puncture))
    return Event(kv_peak, np.where(o.puncture > 0, "puncture", mechanism))


def spark(o: Onsets) -> Event:
    """Return the voltage of a discharge that spans the conductors as soon as it is an arc."""
    over_water = o.event("water bridge", o.water_bridge).or_else(o.event("rain flashover", o.rain_flashover))
    return route_breakdown(o).or_else(over_water)


def band_arc(o: Onsets) -> Event:
    """Return the voltage of the first arc on a wet layer, which spans only a dry band or a gap."""
    return o.event("dry-band arc", np.minimum(np.maximum(o.dry_band_formation, o.arc_ignition), o.gap_arc))


def wet_flashover(o: Onsets) -> Event:
    """Return the voltage at which an arc on a wet layer both ignites and propagates to the other conductor."""
    return o.event("pollution flashover", o.arc_propagation).and_also(band_arc(o))


def events(o: Onsets) -> dict[str, Event]:
    """Return the three events by the names of `EVENTS`. Each is at most the next, whatever the onsets."""
    through_air = spark(o)
    arc = through_air.or_else(band_arc(o))
    in_the_gas = o.event("streamer inception", o.partial_discharge).or_else(o.event("drop corona", o.drop_corona))
    first = in_the_gas.or_else(o.event("dry-band discharge", o.dry_band_formation))
    return {"corona": first.or_else(arc), "arc": arc, "flashover": through_air.or_else(wet_flashover(o))}


def weakest_events(o: Onsets) -> dict[str, Event]:
    """Return the three events of the weakest routes, from onsets whose first axis runs over the routes."""
    found = {}
    for name, (kv_peak, mechanism) in events(o).items():
        weakest = kv_peak.argmin(axis=0)[None]
        found[name] = Event(*(np.take_along_axis(each, weakest, axis=0)[0] for each in (kv_peak, mechanism)))
    return found
