"""A film's resistance, and where its leakage current heats it most."""

from itertools import combinations

import numpy as np

from fieldsim.solver.assembly import metric, stiffness
from fieldsim.solver.basis import basis
from fieldsim.solver.field import Field
from fieldsim.solver.multigrid import factorised
from fieldsim.solver.space import Space
from geometries.arrays import Floats, Indices
from geometries.elements import element
from geometries.meshing.mesh import edges_on
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, EARTHED, Role, Specimen

# A band must cut all the current, so it forms along an equipotential. These are tried, each about this wide.
LEVELS, SPREAD = np.linspace(0.1, 0.9, 9), 0.04


class Film:
    """What a uniform film does on one specimen, whatever its conductance, and the shores of its dry bands."""

    def __init__(self, specimen: Specimen, order: int) -> None:
        self._shores = _facing_shores(specimen)
        self.form_factor: float | None = None
        """Its resistance times its sheet conductance: ∫ ds / (2π r) on a body of revolution."""
        self.band_fields = np.zeros(len(LEVELS))
        """The tangential field [1/mm], averaged over the current, along the equipotential of each of `LEVELS`."""
        points, facets = specimen.mesh.points, _carrying_facets(specimen)
        self.potential = np.full(len(points), np.nan)
        """At the mesh's nodes, as far as the film's current passes them."""
        if not len(facets):
            return
        nodal, shape = _potential(specimen, facets, order).T, basis(specimen.mesh.dimension - 1, order)
        self.potential[facets] = (shape.values(element(facets.shape[1]).nodes) @ nodal).T
        xi, weights = shape.quadrature
        inverse_metric, measure = metric(points, facets, xi)
        slopes, areas = shape.gradients(xi).transpose(1, 0, 2) @ nodal, (measure * weights[:, None]).ravel()
        squared = np.abs(np.einsum("abqc,aqc,bqc->qc", inverse_metric, slopes, slopes).ravel())
        bands = np.exp(-0.5 * (((shape.values(xi) @ nodal).ravel() - LEVELS[:, None]) / SPREAD) ** 2) * areas
        self.form_factor = float(1 / (specimen.symmetry.copies * squared @ areas))
        self.band_fields = bands @ squared**1.5 / (bands @ squared + 1e-30)

    @property
    def band_field(self) -> float:
        """Where a band dries first."""
        return float(self.band_fields.max())

    def steps_across(self, field: Field) -> list[tuple[float, float]]:
        """The stretches of the dry bands that carry the most voltage for their length: (mm, share of 1 V)."""
        points, steps = field.mesh.points, []
        for a, b in self._shores:
            lengths = np.linalg.norm(points[a, None] - points[b], axis=2)
            shares = np.abs(field.potential[a, None] - field.potential[b])
            # Below this length a stretch breaks down at Paschen's minimum, however short it is.
            worst = (shares / lengths.clip(min=0.3)).argmax()
            steps.append((float(lengths.flat[worst]), float(shares.flat[worst])))
        return steps


def _carrying_facets(specimen: Specimen) -> Indices:
    """The wettable facets that join live to earth, over any floating metal."""
    facets = specimen.facets(Role.WETTABLE, Role.DRY_BAND)
    part = connected_parts(len(specimen.mesh.points), facets, specimen.facets(Role.FLOATING))
    for name in specimen.named(Role.FLOATING):
        joined = np.unique(part[specimen.mesh.faces[name]])
        part[np.isin(part, joined)] = joined[0]
    through = np.intersect1d(part[specimen.nodes(Role.LIVE)], part[specimen.nodes(*EARTHED)])
    return np.asarray(facets[np.isin(part[facets[:, 0]], through)])


def _potential(specimen: Specimen, facets: Indices, order: int) -> Floats:
    """The coefficients on each facet, where the film's own current sets it."""
    mesh, (used, numbers) = specimen.mesh, np.unique(facets, return_inverse=True)
    facets = numbers.reshape(facets.shape)
    floating = [np.flatnonzero(np.isin(used, mesh.faces[name])) for name in specimen.named(Role.FLOATING)]
    live, earthed = specimen.nodes(Role.LIVE)[used], specimen.nodes(*EARTHED)[used]
    space = Space(facets, live, earthed, [*filter(len, floating)], order)
    half = stiffness(mesh.points[used], space.cells, space)
    matrix, n, potential = half + half.T, space.unknowns, space.applied.copy()
    potential[:n] = factorised(matrix[:n, :n])(-(matrix @ potential)[:n])
    return np.asarray(potential[space.unturned(space.cells)])


def _facing_shores(specimen: Specimen) -> list[tuple[Indices, Indices]]:
    """Pairs of node sets across a dry band: two pieces of film, or one and a conductor that stands in the band."""
    if not specimen.named(Role.DRY_BAND):
        return []
    size, pairs = len(specimen.mesh.points), []
    dry, wet = specimen.nodes(Role.DRY_BAND), specimen.nodes(Role.WETTABLE)
    band = connected_parts(size, specimen.facets(Role.DRY_BAND))
    shore = connected_parts(size, edges_on(specimen.facets(Role.DRY_BAND), wet))
    for number in np.unique(band[dry]):
        inside = band == number
        edges = [np.flatnonzero(inside & (shore == each)) for each in np.unique(shore[inside & wet])]
        rims = [np.flatnonzero(inside & ~wet & specimen.nodes(role)) for role in CONDUCTORS]
        pairs += [*combinations(edges, 2), *((edge, rim) for edge in edges for rim in rims if len(rim))]
    return pairs
