"""The peak fields, leakage current and loss at the applied voltage."""

from dataclasses import dataclass

from fieldsim.simulation.record import Simulation


@dataclass(frozen=True)
class Applied:
    """Voltage, fields and current are rms under AC, and peak under impulse."""

    voltage_kv: float
    peaks_kv_cm: dict[str, float]
    leakage_ma: float
    """The current in phase with the voltage, through the layer and the droplets, before any band dries."""
    loss_w: float | None
    hottest_band_w_m2: float | None
    """The heat of that current, in total and per area where it is highest. Both are None under impulse."""

    @classmethod
    def of(cls, s: Simulation, kv: float) -> "Applied":
        peaks, siemens = {name: kv * peak.kv_cm for name, peak in s.peaks.items()}, s.terminal.conductance_s
        # The layer that has the highest voltage across it is taken to carry the current.
        current_ma = 1e6 * siemens * kv / max((arc.across for arc in s.onsets.arcs), default=1.0)
        if s.problem.waveform.unit == "peak":
            return cls(kv, peaks, current_ma, None, None)
        conductances = {name: surface.sheet_conductance_s for name, surface in s.problem.surfaces.items()}
        unbroken = (arc for arc in s.onsets.arcs if not arc.wet.layer.gaps)
        films = [(*arc.wet.layer.film(conductances), kv * arc.across) for arc in unbroken]
        hottest = max((sheet * (1e6 * across * film.band_field) ** 2 for film, sheet, across in films), default=0.0)
        return cls(kv, peaks, current_ma, 1e6 * siemens * kv**2, hottest)
