"""Plots of the field along the feature path, and of the field and the heat along the creepage path."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.paths import Polyline
from fieldsim.report.figures import canvas
from fieldsim.report.figures.canvas import AMBER, BLUE, GREY, INK, RED, SKY
from fieldsim.report.page import kilovolts
from fieldsim.report.text.scale import PER_KV, Scale
from fieldsim.report.views.heating import Heating
from fieldsim.report.views.surface_field import along_surface
from fieldsim.simulation.record import Simulation
from geometries.arrays import Floats, Indices, Mask, runs
from geometries.meshing.mesh import facet_keys
from geometries.specimen import Role, Specimen

CREEPAGE_LABEL = "Creepage from the live end (mm)"


def path_profile(s: Simulation) -> Figure:
    profile, features, specimen, solids = s.profile, s.features, s.specimen, s.geometry.solids
    x, label = 10 * profile.distance_cm, "Along the path, from the live end to the ground end (mm)"
    # A path along a coordinate axis is plotted against that coordinate, as the maps are.
    for name, values in zip("xyz", profile.points_mm.T, strict=True):
        if np.isclose(values[-1] - values[0], x[-1]):
            x, label = values, f"{name}, from the live end to the ground end (mm)"
    figure, axes = canvas.fixed_axes(6.39, 2.6, 0.13)
    axes.plot(x, profile.magnitude_kv_cm, color=BLUE, label="|E|", zorder=3, clip_on=False)
    for share, dashes in ((90, (0, (6, 2))), (75, (0, (2, 2)))):
        level = share / 100 * features["Emax"]
        axes.axhline(level, color=RED, lw=0.9, linestyle=dashes, label=f"{share} % of the path's Emax")
    axes.axhline(features["Eave"], color=INK, lw=0.7, linestyle="-.", label="Eave")
    shade(axes, x, np.isin(profile.regions, specimen.named(Role.WATER)), "droplet", SKY)
    if solids and specimen.named(Role.DRY_BAND):
        beneath = solids.simplices[solids.nearest(s.geometry.sampler.points).simplices]
        shade(axes, x, _among(specimen, beneath, specimen.facets(Role.DRY_BAND)), "dry band", AMBER)
    axes.set(xlabel=label, ylabel=PER_KV.field_label)
    _set_limits(axes, x, features["Emax"], features["Eave"])
    canvas.legend_below(figure, 6)
    return figure


def surface_field(s: Simulation, solids: FacetSurface, creepage: Polyline, scale: Scale) -> Figure:
    x, strength, potential, facets = along_surface(s.field.mesh, s.field.potential, solids, creepage)
    specimen, boundary = s.specimen, s.specimen.boundary_facets
    strength = scale.kv * strength
    mean = scale.kv * 10 / creepage.length
    figure, axes = canvas.fixed_axes(5.89, 2.6, 0.63)
    axes.plot(x, strength, color=BLUE, linewidth=1.2, label="tangential field", zorder=3, clip_on=False)
    axes.axhline(mean, color=INK, lw=0.7, linestyle="-.", label="voltage / creepage distance")
    right = axes.twinx()
    right.plot(x, 100 * potential, color=GREY, linewidth=1)
    right.set(ylim=(0, 100), yticks=(0, 50, 100), ylabel="Potential (% of the voltage)")
    right.spines["right"].set_visible(True)
    axes.plot([], [], color=GREY, linewidth=1, label="potential")
    under_water = boundary.nodes[specimen.has_role(boundary.inside, Role.WATER)]
    shade(axes, x, _among(specimen, facets, under_water), "droplet", SKY)
    shade(axes, x, _among(specimen, facets, specimen.facets(Role.DRY_BAND)), "dry band", AMBER)
    axes.set(xlabel=CREEPAGE_LABEL, ylabel=f"Tangential field at {scale.words} (kV/cm)")
    _set_limits(axes, x, float(strength.max()), mean)
    canvas.legend_below(figure, 5)
    return figure


def _among(specimen: Specimen, facets: Indices, others: Indices) -> Mask:
    size = len(specimen.mesh.points)
    return np.isin(facet_keys(facets, size), facet_keys(others, size))


def shade(axes: Axes, x: Floats, inside: Mask, name: str, colour: str) -> None:
    for number, (first, after) in enumerate(runs(inside)):
        axes.axvspan(x[first], x[after - 1], color=colour, alpha=0.25, linewidth=0, label=None if number else name)


def _set_limits(axes: Axes, x: Floats, highest: float, mean: float) -> None:
    margin = 0.01 * (x[-1] - x[0])
    axes.set(xlim=(x[0] - margin, x[-1] + margin), ylim=(0, 1.06 * max(highest, mean)))
    if highest > 10 * mean:
        # Linear near zero, where a droplet's inside lies, and logarithmic up to the peak.
        knee = 10 ** np.floor(np.log10(mean / 2))
        axes.set_yscale("symlog", linthresh=knee, linscale=0.4)
        ticks = [0, *(step * knee * 10**power for power in range(6) for step in (1, 2, 5))]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_ylim(0, 1.25 * highest)
    axes.grid(axis="y")


def heating(layer: Heating, applied_kv: float | None) -> Figure:
    """Return a plot of the heat in the layer, at the applied voltage or else at that of dry-band formation."""
    kv = applied_kv or layer.drying_kv
    figure, axes = canvas.fixed_axes(6.3, 2.6, 0.13)
    local, bands, needed = kv**2 * layer.local, kv**2 * layer.bands, layer.drying_kv**2 * layer.bands.max()
    axes.plot(layer.distances, local, color=BLUE, linewidth=1.2, label="on the creepage path")
    axes.plot(layer.band_distances, bands, "o", color=INK, label="mean over a band")
    axes.axhline(needed, color=RED, linestyle="--", linewidth=1.1, label="needed to dry a band")
    shade(axes, layer.distances, layer.dries, "dry-band formation", AMBER)
    # A spike at an electrode's edge depends on the mesh, and must not set the scale.
    usual = np.nanpercentile(np.interp(np.linspace(0, layer.distances[-1], 200), layer.distances, local), (3, 97))
    ends = min(*usual, *bands, needed) / 1.5, 1.3 * max(*usual, *bands, needed)
    canvas.log_if_wide(axes, "y", ends, 12)
    axes.set(xlim=(0, layer.distances[-1]), ylim=ends if axes.get_yscale() == "log" else (0, ends[1]))
    axes.set(xlabel=CREEPAGE_LABEL, ylabel=f"Heating at {kilovolts(kv)} kV rms (W/m²)")
    axes.grid(axis="y")
    canvas.legend_below(figure)
    return figure
