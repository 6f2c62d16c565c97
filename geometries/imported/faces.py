"""The faces of an imported mesh that follow from its regions and conductors."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from geometries.arrays import Floats, Indices, Mask, dot, lengths
from geometries.errors import GeometryError
from geometries.files.inventory import touching
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, EARTHED, ENDS, FLUIDS, Role, Specimen
from geometries.symmetry import Axial, Mirror


def with_phases(specimen: Specimen, phases: tuple[tuple[str, ...], ...]) -> Specimen:
    """Give the live faces their phases. Without an earthed part, distances are measured to the last phase."""
    if len(phases) < 2:
        return specimen
    own = tuple(tuple(name for name in each if name in specimen.mesh.faces) for each in phases)
    if hidden := [each[0] for each, faces in zip(phases, own, strict=True) if not faces]:
        raise GeometryError(
            f"geometry.parts: {hidden[0]!r} borders on no air and no solid, since other metal covers it."
        )
    last = {} if specimen.named(*EARTHED) else dict.fromkeys(own[-1], Role.GROUND)
    return replace(specimen, roles={**specimen.roles, **last}, own_phases=own)


def completed(specimen: Specimen, film: str, piece_names: Callable[[str, list[Floats]], list[str]]) -> Specimen:
    """Return the specimen with a film on each exposed solid, and each piece of floating metal as its own conductor."""
    _check_conductors(specimen)
    mesh, boundary = specimen.mesh, specimen.boundary_facets
    roles, part_of = dict(specimen.roles), {}
    faces = {name: facets for name, facets in mesh.faces.items() if roles[name] != Role.FLOATING}

    def unused(name: str) -> str:
        while name in faces or name in mesh.regions:
            name += "*"
        return name

    if names := specimen.named(Role.FLOATING):
        facets = specimen.facets(Role.FLOATING)
        piece = _metal_pieces(specimen)[facets[:, 0]]
        owner = np.repeat(names, [len(mesh.faces[name]) for name in names])
        pieces = [piece == number for number in np.unique(piece)]
        for key in names:
            own = [facets[each] for each in pieces if owner[each][0] == key]
            labels = piece_names(key, [mesh.points[each.ravel()] for each in own]) if len(own) > 1 else [key]
            for label, each in zip(labels, own, strict=False):
                faces[name := unused(label)], roles[name], part_of[name] = each, Role.FLOATING, key
    wettable = specimen.has_role(boundary.inside, Role.SOLID) & specimen.has_role(boundary.beyond, *FLUIDS)
    wettable &= (boundary.face < 0) & _open_to_the_weather(specimen)[boundary.nodes[:, -1]]
    solids = np.unique(boundary.inside[wettable])
    for solid in solids:
        name = unused(film if len(solids) == 1 else f"{film} on {specimen.names[solid]}")
        faces[name], roles[name] = boundary.nodes[wettable & (boundary.inside == solid)], Role.WETTABLE
    return replace(specimen, mesh=replace(mesh, faces=faces), roles=roles, part_of=part_of)


def _open_to_the_weather(specimen: Specimen) -> Mask:
    """Return which nodes lie in gas that is no sealed void.

    A void is a small pocket of gas that reaches no end of the mesh, and touches metal of one potential at most.
    """
    points, symmetry = specimen.mesh.points, specimen.symmetry
    gas = specimen.mesh.cells[specimen.cells(*FLUIDS)]
    pocket, ends = connected_parts(len(points), gas), specimen.nodes(*ENDS, Role.WALL)
    size = np.ptp(points, axis=0).max()
    if isinstance(symmetry, Axial | Mirror):
        ends &= (points[:, 1] if isinstance(symmetry, Axial) else symmetry.heights(points)) > 1e-3 * size
    potentials = _potentials(specimen)
    exposed = np.zeros(len(points), bool)
    for number in np.unique(pocket[gas[:, 0]]):
        own = pocket == number
        is_large = lengths(np.ptp(points[own], axis=0)) > size / 2
        touched = {potential for name, potential in potentials.items() if own[specimen.mesh.faces[name]].any()}
        if is_large or ends[own].any() or len(touched) > 1:
            exposed |= own
    return exposed


def _metal_pieces(specimen: Specimen) -> Indices:
    """Return a number for each node that is the same within one floating body, including the walls of its cavities."""
    mesh, boundary = specimen.mesh, specimen.boundary_facets
    facets = boundary.nodes[specimen.has_role(boundary.face, Role.FLOATING)]
    pieces = connected_parts(len(mesh.points), facets)
    outer, cavities = (list[tuple[float, int, Floats, Floats]]() for _ in range(2))
    for number in np.unique(pieces[facets[:, 0]]):
        corners = mesh.points[facets[pieces[facets[:, 0]] == number, : mesh.dimension]]
        sides, centres = corners[:, 1:] - corners[:, :1], corners.mean(axis=1)
        # By Gauss' theorem this is the volume that the surface encloses, if its facets face away from that.
        if mesh.dimension == 2:
            volume = -sides[:, 0, 0] @ centres[:, 1]
        else:
            origin = specimen.symmetry.origin if isinstance(specimen.symmetry, Mirror) else centres[0]
            volume = dot(np.cross(sides[:, 0], sides[:, 1]), centres - origin).sum() / 6
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        is_cavity = volume > 1e-6 * (high - low).max() ** mesh.dimension
        (cavities if is_cavity else outer).append((abs(volume), number, low, high))
    for volume, number, low, high in cavities:
        slack = 1e-6 * (high - low).max()
        around = [
            (size, other)
            for size, other, start, end in outer
            if size > volume and (start < low + slack).all() and (end > high - slack).all()
        ]
        if around:
            pieces[pieces == number] = min(around)[1]
    return pieces


def _potentials(specimen: Specimen) -> dict[str, tuple[Role, int | None]]:
    """Return the role and the phase of each conductor's face. An earthed wall counts as ground."""
    phase = {name: number for number, own in enumerate(specimen.phases) for name in own}
    roles = {name: specimen.roles[name] for name in specimen.named(*CONDUCTORS)}
    return {name: (Role.GROUND if role in EARTHED else role, phase.get(name)) for name, role in roles.items()}


def _check_conductors(specimen: Specimen) -> None:
    mesh, potentials = specimen.mesh, _potentials(specimen)
    for roles, words in (((Role.LIVE,), "live"), (EARTHED, "earthed")):
        if not specimen.named(*roles):
            raise GeometryError(f"geometry.parts: no {words} conductor borders on the air or on a solid.")
    for a, b in combinations(potentials, 2):
        if potentials[a] != potentials[b] and len(shared := np.intersect1d(mesh.faces[a], mesh.faces[b])):
            place = (specimen.symmetry.placed(mesh.points[shared[:1]])[0].round(3) + 0.0).tolist()
            if Role.WALL in (specimen.roles[a], specimen.roles[b]):
                part = a if specimen.roles[b] == Role.WALL else b
                raise GeometryError(
                    f"geometry.parts: {part!r} and the earthed surroundings touch at {place} mm. "
                    "Change surroundings.kind."
                )
            raise GeometryError(touching(a, b, place))
