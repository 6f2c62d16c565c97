"""Discharge criteria that need no training, as a result shows them."""

from dataclasses import dataclass
from typing import Any

from fieldsim.discharge.inception import Inceptions
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.waveform import Waveform
from fieldsim.simulation.mechanisms import Mechanisms
from fieldsim.simulation.onsets import RouteOnsets
from geometries.symmetry import Symmetry

CRITERIA = {
    "partial_discharge": "Corona inception: a discharge starts in any gas",
    "streamer_inception": "A streamer starts",
    "drop_corona": "A drop of water starts to discharge",
    "streamer_crossing": "A started streamer can cross its route through the gas",
    "gliding_spark": "A started spark can glide over the backed surface",
    "puncture": "The cheapest route through a solid breaks down",
    "dry_band_onset": "Leakage current dries a band",
    "dry_band_arc": "An arc strikes over a dry band",
    "obenaus": "A struck arc can run over the layer",
    "rain_flashover": "A spark crosses between the surfaces that rain wets",
    "arc_inception": "Arc inception: the first arc of either kind",
    "flashover": "Flashover: a discharge spans the gap",
}


@dataclass(frozen=True)
class Criteria:
    """The voltage of each criterion, as the attributes `NAME_kv_peak` and `NAME_kv_rms` for each name in `CRITERIA`.

    None marks what cannot happen in this case, and every rms value under impulse.
    """

    kv_peak: dict[str, float | None]
    waveform: Waveform
    governing: str
    streamer_starts_on: str | None
    streamer_start_mm: tuple[float, ...] | None
    drop_mm: tuple[float, ...] | None
    """The place of the drop that discharges first."""

    @classmethod
    def of(cls, onsets: RouteOnsets, inceptions: Inceptions, mechanisms: Mechanisms, symmetry: Symmetry) -> "Criteria":
        """Return the criteria. `inceptions` are those with films, and so may be higher than the events use."""
        gas, gliding, solid = map(onsets.weakest_spark, ("gas", "gliding spark", "puncture"))
        first, arcs = inceptions.first_streamer(), [each.onsets for each in onsets.arcs]
        # No gap holds more than a uniform one, which in a short gap is less than a streamer needs.
        uniform = [each.onsets.uniform_breakdown for each in onsets.sparks if each.kind == "gas"]
        streamer = [float(mechanisms.streamer_inception(first.kv_peak))] if first else []
        candidates: dict[str, list[float]] = {
            "partial_discharge": [*uniform, float(onsets.partial_discharges[0].kv_peak)],
            "streamer_inception": [*uniform, *streamer],
            "drop_corona": [onsets.drop.kv_peak],
            "streamer_crossing": [gas.onsets.crossing] if gas else [],
            "gliding_spark": [gliding.onsets.crossing + gliding.onsets.gliding] if gliding else [],
            "puncture": [solid.onsets.breakdown] if solid else [],
            "dry_band_onset": [max(each.dry_band_formation, onsets.paschen_minimum) for each in arcs],
            "dry_band_arc": [max(each.band_arc, onsets.paschen_minimum) for each in arcs],
            "obenaus": [each.arc_propagation for each in arcs[:1]],
            "rain_flashover": [onsets.rain.kv_peak],
            "arc_inception": [float(onsets.events["arc"].kv_peak)],
            "flashover": [float(onsets.events["flashover"].kv_peak)],
        }
        possible = {name: min((kv for kv in each if kv < NEVER_KV), default=None) for name, each in candidates.items()}
        start = tuple((symmetry.placed(first.line_mm[:1])[0].round(3) + 0.0).tolist()) if first else None
        governing = str(onsets.events["arc"].mechanism)
        starts_on = first.starts_on if first else None
        return cls(possible, mechanisms.waveform, governing, starts_on, start, onsets.drop.place_mm)

    def voltages(self) -> dict[str, float | None]:
        """Return the voltages [kV rms under AC, peak under impulse], under names that end in that unit."""
        unit, crest = self.waveform.unit, self.waveform.crest_factor
        return {f"{name}_kv_{unit}": kv and kv / crest for name, kv in self.kv_peak.items()}

    def to_dict(self) -> dict[str, Any]:
        return {
            **dict.fromkeys(f"{name}_kv_rms" for name in CRITERIA),
            **self.voltages(),
            **{f"{name}_kv_peak": kv for name, kv in self.kv_peak.items()},
            "governing": self.governing,
            "streamer_starts_on": self.streamer_starts_on,
            "streamer_start_mm": self.streamer_start_mm and list(self.streamer_start_mm),
            "drop_mm": self.drop_mm and list(self.drop_mm),
        }

    def __getattr__(self, name: str) -> Any:
        if name.removesuffix("_kv_rms").removesuffix("_kv_peak") in CRITERIA and name not in CRITERIA:
            return self.to_dict()[name]
        raise AttributeError(name)
