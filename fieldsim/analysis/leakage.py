"""A film's resistance, and where its leakage current heats it most."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fieldsim.solver.elements.assembly import metric, stiffness
from fieldsim.solver.elements.basis import basis
from fieldsim.solver.elements.space import Space
from fieldsim.solver.linear.multigrid import factorised
from geometries.arrays import Floats, Indices, marked
from geometries.elements import element
from geometries.meshing.mesh import TaggedMesh
from geometries.meshing.topology import connected_parts
from geometries.specimen import EARTHED, Role, Specimen

# A dry band must cut all the current, so it forms along an equipotential. These are tried, each about this wide.
LEVELS, SPREAD = np.linspace(0.1, 0.9, 9), 0.04


class Circuit(NamedTuple):
    """The facets that carry a leakage current, and the nodes at which it enters and leaves them."""

    facets: Indices
    live: Indices
    earthed: Indices
    joined: Sequence[Indices]
    """Sets of nodes that share one potential, because floating metal or an arc joins them."""


class Film:
    """The current in a film, at 1 V and for a sheet conductance of 1."""

    def __init__(self, specimen: Specimen, order: int, circuit: Circuit, conductances: Floats | None = None) -> None:
        """`conductances` scales each facet's sheet conductance. By default the film is uniform."""
        points, facets = specimen.mesh.points, circuit.facets
        shares = np.ones(len(facets)) if conductances is None else conductances
        nodal, shape = _potential(specimen.mesh, circuit, order, shares).T, basis(specimen.mesh.dimension - 1, order)
        self.potential = np.full(len(points), np.nan)
        """The potential at each node of the mesh. It is NaN at nodes that the current does not pass."""
        self.potential[facets] = (shape.values(element(facets.shape[1]).nodes) @ nodal).T
        xi, weights = shape.quadrature
        inverse_metric, measure = metric(specimen.mesh, facets, xi)
        slopes, areas = shape.gradients(xi).transpose(1, 0, 2) @ nodal, (measure * weights[:, None]).ravel()
        heat = (shares * np.abs(np.einsum("abqc,aqc,bqc->qc", inverse_metric, slopes, slopes))).ravel()
        bands = np.exp(-0.5 * (((shape.values(xi) @ nodal).ravel() - LEVELS[:, None]) / SPREAD) ** 2) * areas
        self.form_factor = float(1 / (specimen.symmetry.copies * heat @ areas))
        """The film's resistance times its sheet conductance: ∫ ds / (2π r) on a body of revolution."""
        self.band_fields = bands @ heat**1.5 / (bands @ heat + 1e-30)
        """The field [1/mm] that gives the mean heat along the equipotential of each of `LEVELS`."""

    def lies_on(self, facets: Indices) -> bool:
        """Return whether the film covers those facets and no others."""
        return bool(np.array_equal(np.isfinite(self.potential), marked(len(self.potential), facets)))

    @property
    def band_field(self) -> float:
        """The highest of `band_fields` [1/mm], which is where a dry band forms first."""
        return float(self.band_fields.max())


def unbroken_film(specimen: Specimen, order: int) -> Film | None:
    """Return a uniform film on the wettable facets that join live to earth, over any floating metal."""
    facets = specimen.facets(Role.WETTABLE, Role.DRY_BAND)
    floating = [specimen.mesh.faces[name].ravel() for name in specimen.named(Role.FLOATING)]
    part = connected_parts(len(specimen.mesh.points), facets, *(nodes[None] for nodes in floating))
    live, earthed = specimen.facets(Role.LIVE).ravel(), specimen.facets(*EARTHED).ravel()
    carrying = facets[np.isin(part[facets[:, 0]], np.intersect1d(part[live], part[earthed]))]
    return Film(specimen, order, Circuit(carrying, live, earthed, floating)) if len(carrying) else None


def _potential(mesh: TaggedMesh, circuit: Circuit, order: int, conductances: Floats) -> Floats:
    """Return the coefficients of the potential on each facet, where the film's own current sets it."""
    used, numbers = np.unique(circuit.facets, return_inverse=True)
    nodes = (circuit.live, circuit.earthed, *circuit.joined)
    live, earthed, *joined = (marked(len(mesh.points), each)[used] for each in nodes)
    floating = [np.flatnonzero(nodes) for nodes in joined if nodes.any()]
    space = Space(numbers.reshape(circuit.facets.shape), live, earthed, floating, order)
    groups = ((value, np.flatnonzero(conductances == value)) for value in np.unique(conductances))
    film = replace(mesh, points=mesh.points[used])
    first, *others = (value * stiffness(film, space.cells[rows], space) for value, rows in groups)
    half = sum(others, first)
    matrix, n, potential = half + half.T, space.unknowns, space.applied.copy()
    potential[:n] = factorised(matrix[:n, :n])(-(matrix @ potential)[:n])
    return np.asarray(potential[space.in_mesh_order(space.cells)])
