"""The field along the path of the features, and along the surface."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fieldsim.analysis.nearest import Sheet
from fieldsim.analysis.paths import Polyline
from fieldsim.report import canvas
from fieldsim.report.canvas import AMBER, BLUE, GREY, INK, RED, SKY
from fieldsim.report.scale import PER_KV, Scale
from fieldsim.simulation.record import Simulation
from geometries.arrays import Complexes, Floats, Indices, Mask
from geometries.elements import element
from geometries.meshing.mesh import TaggedMesh, facet_keys
from geometries.specimen import Role, Specimen

SURFACE_SAMPLES = 1500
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
    _scale(axes, x, features["Emax"], features["Eave"])
    canvas.legend_below(figure, 6)
    return figure


def along_surface(
    mesh: TaggedMesh, potential: Complexes | Floats, solids: Sheet, way: Polyline
) -> tuple[Floats, Floats, Floats, Indices]:
    """Distances along a way on the solids, with the tangential field [kV/cm], the potential, and the facet there."""
    # The samples crowd towards the ends, where the field changes fastest.
    even = way.length * (1 - np.cos(np.pi * (np.arange(SURFACE_SAMPLES) + 0.5) / SURFACE_SAMPLES)) / 2
    steps = np.flatnonzero(np.diff(way.distances) > 1e-6 * way.length)
    distances = np.union1d(even, (way.distances[steps] + way.distances[steps + 1]) / 2)
    feet = solids.nearest(way.at(distances))
    facets = solids.simplices[feet.simplices]
    shape, nodal = element(facets.shape[1]), potential[facets]
    slopes = shape.gradients(feet.xi)
    tangents, drops = slopes @ mesh.points[facets], slopes @ nodal[..., None]
    squared = (drops.conj() * np.linalg.solve(tangents @ tangents.transpose(0, 2, 1), drops)).real.sum(axis=(1, 2))
    return distances, 10 * np.sqrt(squared), np.abs((shape.values(feet.xi) * nodal).sum(axis=1)), facets


def surface_field(s: Simulation, solids: Sheet, creepage: Polyline, scale: Scale) -> Figure:
    x, strength, potential, facets = along_surface(s.field.mesh, s.field.potential, solids, creepage)
    specimen, skin, strength, mean = s.specimen, s.specimen.skin, scale.kv * strength, scale.kv * 10 / creepage.length
    figure, axes = canvas.fixed_axes(5.89, 2.6, 0.63)
    axes.plot(x, strength, color=BLUE, linewidth=1.2, label="tangential field", zorder=3, clip_on=False)
    axes.axhline(mean, color=INK, lw=0.7, linestyle="-.", label="voltage over creepage")
    right = axes.twinx()
    right.plot(x, 100 * potential, color=GREY, linewidth=1)
    right.set(ylim=(0, 100), yticks=(0, 50, 100), ylabel="Potential (% of the voltage)")
    right.spines["right"].set_visible(True)
    axes.plot([], [], color=GREY, linewidth=1, label="potential")
    shade(axes, x, _among(specimen, facets, skin.nodes[specimen.having(skin.inside, Role.WATER)]), "droplet", SKY)
    shade(axes, x, _among(specimen, facets, specimen.facets(Role.DRY_BAND)), "dry band", AMBER)
    axes.set(xlabel=CREEPAGE_LABEL, ylabel=f"Tangential field at {scale.words} (kV/cm)")
    _scale(axes, x, float(strength.max()), mean)
    canvas.legend_below(figure, 5)
    return figure


def _among(specimen: Specimen, facets: Indices, others: Indices) -> Mask:
    size = len(specimen.mesh.points)
    return np.isin(facet_keys(facets, size), facet_keys(others, size))


def stretches(inside: Mask) -> Indices:
    """For each run of True, its first index and the one after its last."""
    return np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)


def shade(axes: Axes, x: Floats, inside: Mask, name: str, colour: str) -> None:
    for number, (first, after) in enumerate(stretches(inside)):
        axes.axvspan(x[first], x[after - 1], color=colour, alpha=0.25, linewidth=0, label=None if number else name)


def _scale(axes: Axes, x: Floats, highest: float, mean: float) -> None:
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
