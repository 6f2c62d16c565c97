"""How leakage current heats a wet layer along the creepage path, and where that dries a band."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fieldsim.analysis.leakage import LEVELS
from fieldsim.report.views.surface_field import along_surface
from fieldsim.simulation.record import Simulation
from geometries.arrays import Floats, Mask, runs

# A dry band forms first where the heat on the path is at least this share of the hottest band's.
HOTTEST_SHARE = 0.97


@dataclass(frozen=True, eq=False)
class Heating:
    """The heat [W/m² at 1 kV rms] in the uniform wet layer, before any dry band has formed."""

    distances: Floats
    local: Floats
    """The heat at each of `distances` [mm] along the creepage path."""
    band_distances: Floats
    bands: Floats
    """The mean heat along each equipotential that the dry-band criterion tests."""
    drying_kv: float
    """The voltage of dry-band formation [kV rms]."""
    dries: Mask
    legs: list[Floats]
    """The stretches of the path that dry first, in the mesh's coordinates."""

    @classmethod
    def of(cls, s: Simulation) -> Self:
        arc, solids = s.onsets.first_arc, s.geometry.solids
        assert arc and solids
        path = arc.wet.layer.creepage
        conductances = {name: each.sheet_conductance_s for name, each in s.problem.surfaces.items()}
        film, siemens = arc.wet.layer.film(conductances)
        x, kv_cm, potential, _ = along_surface(s.specimen.mesh, film.potential, solids, path)
        order = np.argsort(potential)[: np.isfinite(potential).sum()]
        local, bands = siemens * (1e5 * kv_cm) ** 2, siemens * (1e6 * film.band_fields) ** 2
        dries = local >= HOTTEST_SHARE * bands.max()
        return cls(
            distances=x,
            local=local,
            band_distances=np.interp(LEVELS, potential[order], x[order]),
            bands=bands,
            drying_kv=arc.onsets.dry_band_formation / s.problem.waveform.crest_factor,
            dries=dries,
            legs=[path.at(x[first:after]) for first, after in runs(dries)],
        )
