"""How leakage current heats a wet layer along the creepage path, and where that dries a band."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.figure import Figure

from fieldsim.analysis.leakage import LEVELS
from fieldsim.report import canvas
from fieldsim.report.canvas import AMBER, BLUE, INK, RED
from fieldsim.report.page import kilovolts
from fieldsim.report.path_figures import CREEPAGE_LABEL, along_surface, shade, stretches
from fieldsim.simulation.record import Simulation
from geometries.arrays import Floats, Mask

# The path dries first where it takes at least this share of the hottest band's heat.
TIED = 0.97


@dataclass(frozen=True, eq=False)
class Heating:
    """Of the uniform layer, before any band has dried. Heat is in W/m² at 1 kV rms."""

    distances: Floats
    local: Floats
    """On the creepage path."""
    band_distances: Floats
    bands: Floats
    """Over each equipotential that the criterion tries."""
    drying_kv: float
    """In rms."""
    dries: Mask
    legs: list[Floats]
    """The stretches of the path that dry first, in the mesh's coordinates."""

    @classmethod
    def of(cls, s: Simulation) -> Self:
        arc, solids = s.onsets.first_arc, s.geometry.solids
        assert arc and solids
        path = arc.wet.layer.creepage
        film, siemens = arc.wet.layer.film(
            {name: each.sheet_conductance_s for name, each in s.problem.surfaces.items()}
        )
        x, kv_cm, potential, _ = along_surface(s.specimen.mesh, film.potential, solids, path)
        order = np.argsort(potential)[: np.isfinite(potential).sum()]
        local, bands = siemens * (1e5 * kv_cm) ** 2, siemens * (1e6 * film.band_fields) ** 2
        dries = local >= TIED * bands.max()
        return cls(
            distances=x,
            local=local,
            band_distances=np.interp(LEVELS, potential[order], x[order]),
            bands=bands,
            drying_kv=arc.onsets.dry_band_formation / s.problem.waveform.crest_factor,
            dries=dries,
            legs=[path.at(x[first:after]) for first, after in stretches(dries)],
        )

    def figure(self, applied_kv: float | None) -> Figure:
        """At the applied voltage, or else at the one that just dries a band."""
        kv, (figure, axes) = applied_kv or self.drying_kv, canvas.fixed_axes(6.3, 2.6, 0.13)
        local, bands, needed = kv**2 * self.local, kv**2 * self.bands, self.drying_kv**2 * self.bands.max()
        axes.plot(self.distances, local, color=BLUE, linewidth=1.2, label="on the creepage path")
        axes.plot(self.band_distances, bands, "o", color=INK, label="mean over a band")
        axes.axhline(needed, color=RED, linestyle="--", linewidth=1.1, label="what dries a band")
        shade(axes, self.distances, self.dries, "dries first", AMBER)
        # A spike at an electrode's edge depends on the mesh, and must not set the scale.
        usual = np.nanpercentile(np.interp(np.linspace(0, self.distances[-1], 200), self.distances, local), (3, 97))
        ends = min(*usual, *bands, needed) / 1.5, 1.3 * max(*usual, *bands, needed)
        canvas.log_if_wide(axes, "y", ends, 12)
        axes.set(xlim=(0, self.distances[-1]), ylim=ends if axes.get_yscale() == "log" else (0, ends[1]))
        axes.set(xlabel=CREEPAGE_LABEL, ylabel=f"Heating at {kilovolts(kv)} kV rms (W/m²)")
        axes.grid(axis="y")
        canvas.legend_below(figure)
        return figure
