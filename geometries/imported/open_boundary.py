"""Whether the open boundary of a user's mesh is far enough from its conductors.

The solver takes the potential beyond that boundary to fall as 1/r, like that of one charge. The rest of the potential
is at least a dipole, which falls as 1/r². The energy that this misses is estimated from a field of linear elements.
In a planar section no flux leaves, so the solver misses any variation of the potential along the boundary.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.spatial import KDTree

from geometries.arrays import Floats, Indices, dot, lengths
from geometries.errors import GeometryError
from geometries.meshing.mesh import TaggedMesh, flat_measures, flat_normals
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, EARTHED, Role, Specimen

# The estimate is mostly a third above the true error.
MAX_ERROR = 0.02
# A boundary that is this many times as far from the middle as any conductor or solid is far enough.
FAR, FAR_IN_A_PLANE = 5.0, 10.0
# The solids' own permittivities are not known here.
USUAL_PERMITTIVITY = 3.0


def check_open_boundary(specimen: Specimen, file: str) -> None:
    """Raise GeometryError if the open boundary would change the capacitance by more than `MAX_ERROR`."""
    if not specimen.named(Role.OPEN):
        return
    error, place = open_boundary_error(specimen)
    if error > MAX_ERROR:
        near = (specimen.symmetry.placed(place[None])[0].round(1) + 0.0).tolist()
        far = FAR_IN_A_PLANE if specimen.mesh.depth else FAR
        raise GeometryError(
            f"{file}: the model ends in open space near {near} mm, which is too close to the conductors. The "
            f"capacitance would be wrong by roughly {error:.0%}. Extend the air to {far:g} times as far from the "
            'middle as the parts reach. If the model really ends there, set surroundings.kind to "insulating" or '
            '"earthed", or give those faces a role.'
        )


def open_boundary_error(specimen: Specimen) -> tuple[float, Floats]:
    """Return the relative error of the capacitance, and the place on the open boundary that adds most to it."""
    mesh = specimen.mesh
    facets = specimen.facets(Role.OPEN)[:, : mesh.dimension]
    corners, middle = mesh.points[facets], _middle(specimen)
    rays = corners.mean(axis=1) - middle
    inner = specimen.nodes(*CONDUCTORS)
    inner[mesh.cells[specimen.cells(Role.SOLID)]] = True
    if lengths(rays).min() > (FAR_IN_A_PLANE if mesh.depth else FAR) * lengths(mesh.points[inner] - middle).max():
        return 0.0, middle
    radii = lengths(rays).clip(min=1e-9)
    weights = _measures(mesh, corners) / radii
    monopole = np.ones(len(radii)) if mesh.depth else 1 / radii
    leaks = weights * np.abs(dot(rays, flat_normals(corners))) / radii * (not mesh.depth)
    leaking = np.bincount(facets.ravel(), leaks.repeat(mesh.dimension) / mesh.dimension, len(mesh.points))
    matrix = _stiffness(specimen) + sparse.diags_array(leaking)
    potential = _potential(specimen, matrix)
    values = potential[facets].mean(axis=1)
    charge = (weights * monopole) @ values / (weights * monopole**2).sum()
    missed = weights * (values - charge * monopole) ** 2
    return float(missed.sum() / (potential @ (matrix @ potential))), corners[missed.argmax()].mean(axis=0)


def _middle(specimen: Specimen) -> Floats:
    """Return the middle of the shortest gap, from which the solver measures r."""
    live, earthed = (specimen.mesh.points[specimen.nodes(*roles)] for roles in ((Role.LIVE,), EARTHED))
    live = live[:: len(live) // 2000 + 1]
    gaps, nearest = KDTree(earthed).query(live)
    middle: Floats = (live[gaps.argmin()] + earthed[nearest[gaps.argmin()]]) / 2
    return middle * (1, 0) if specimen.mesh.is_axisymmetric else middle


def _measures(mesh: TaggedMesh, corners: Floats) -> Floats:
    """Return the areas or volumes of straight simplices. In a section, those of the rings or bars that they sweep."""
    return np.asarray(flat_measures(corners) * mesh.breadth(corners[..., 1].mean(axis=1)))


def _stiffness(specimen: Specimen) -> sparse.csr_array:
    points, cells = specimen.mesh.points, specimen.mesh.cells[:, : specimen.mesh.dimension + 1]
    gradients = np.linalg.inv(points[cells[:, 1:]] - points[cells[:, :1]])
    gradients = np.concatenate([-gradients.sum(axis=2, keepdims=True), gradients], axis=2)
    weights = _measures(specimen.mesh, points[cells])
    weights[specimen.cells(Role.SOLID)] *= USUAL_PERMITTIVITY
    entries = weights[:, None, None] * (gradients.transpose(0, 2, 1) @ gradients)
    places = cells.repeat(cells.shape[1]), np.tile(cells, cells.shape[1]).ravel()
    return sparse.csr_array((entries.ravel(), places), shape=(len(points), len(points)))


def _potential(specimen: Specimen, matrix: sparse.csr_array) -> Floats:
    """Return the potential at the corners, with 1 on the live conductors."""
    live, size = specimen.nodes(Role.LIVE).astype(float), len(specimen.mesh.points)
    free = np.flatnonzero((matrix.diagonal() > 0) & ~specimen.nodes(Role.LIVE, *EARTHED))
    # All nodes of a floating conductor share one unknown.
    unknown: Indices = np.unique(connected_parts(size, specimen.facets(Role.FLOATING))[free], return_inverse=True)[1]
    spread = sparse.csr_array((np.ones(len(free)), (free, unknown)), shape=(size, unknown.max(initial=-1) + 1))
    reduced = spread.T @ matrix @ spread
    solution = cg(reduced, -spread.T @ (matrix @ live), rtol=1e-6, M=sparse.diags_array(1 / reduced.diagonal()))[0]
    return np.asarray(live + spread @ solution)
