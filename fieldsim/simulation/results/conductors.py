"""The potentials of the conductors, the voltage across each solid, and the capacitances between the conductors."""

import cmath
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fieldsim.physics.constants import VACUUM_PERMITTIVITY
from fieldsim.simulation.meshes.meshed_droplets import WithDroplets
from fieldsim.simulation.record import Simulation
from fieldsim.solver.capacitances import capacitance_matrix
from geometries.arrays import Indices
from geometries.imported.arrangement import Imported
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, Role

Capacitances = dict[str, dict[str, float]]


@dataclass(frozen=True)
class ConductorPotential:
    role: str
    """It is "live", "ground" or "floating"."""
    potential_kv: float
    """The magnitude of the potential at 1 kV applied."""
    phase_deg: float
    """The angle, measured like the case's phases. If all live parts have one angle, that angle counts as 0."""


def conductor_potentials(s: Simulation) -> dict[str, ConductorPotential]:
    specimen, found = s.specimen, {}
    for name in _in_natural_order(specimen.named(*CONDUCTORS)):
        potential, is_live = s.field.potential_of(name), any(name in phase for phase in specimen.phases)
        role = "live" if is_live else "floating" if specimen.roles[name] == Role.FLOATING else "ground"
        found[name] = ConductorPotential(role, abs(potential), round(math.degrees(cmath.phase(potential)), 2) % 360)
    return found


def solid_voltages(s: Simulation) -> dict[str, float]:
    """Return the highest voltage at 1 kV applied between the conductors that each solid touches, if it touches two.

    Each connected piece counts as a solid of its own.
    """
    specimen, found = s.specimen, {}
    boundary_facets = specimen.boundary_facets
    on_metal = specimen.has_role(boundary_facets.face, *CONDUCTORS)
    for solid in specimen.named(Role.SOLID):
        for name, cells in _pieces(s, solid).items():
            faces = np.unique(boundary_facets.face[on_metal & np.isin(boundary_facets.cells, cells)])
            potentials = [s.field.potential_of(specimen.names[face]) for face in faces]
            if highest := max((abs(a - b) for a, b in combinations(potentials, 2)), default=0.0):
                found[name] = highest
    return {name: found[name] for name in _in_natural_order(found)}


def _pieces(s: Simulation, solid: str) -> dict[str, Indices]:
    """Return the cells of each connected piece of a solid, by the piece's name."""
    mesh, arrangement = s.specimen.mesh, s.problem.arrangement
    arrangement = arrangement.dry if isinstance(arrangement, WithDroplets) else arrangement
    cells = mesh.regions[solid]
    piece = connected_parts(len(mesh.points), mesh.cells[cells])[mesh.cells[cells, 0]]
    pieces = [cells[piece == number] for number in np.unique(piece)]
    if len(pieces) == 1 or not isinstance(arrangement, Imported):
        return {solid: cells}
    points = [mesh.points[np.unique(mesh.cells[each])] for each in pieces]
    return dict(zip(arrangement.piece_names(solid, points, s.specimen.symmetry), pieces, strict=True))


def capacitances_pf(s: Simulation) -> Capacitances:
    """Return Maxwell's matrix of the part without films, by the names of its terminals and floating conductors."""
    faces = {each.label: each.faces for each in s.specimen.terminals}
    faces |= {name: (name,) for name in _in_natural_order(s.specimen.named(Role.FLOATING))}
    clean = s.discharges.clean_field
    matrix = 1e9 * VACUUM_PERMITTIVITY * capacitance_matrix(clean.system, clean.materials, list(faces.values()))
    return {name: dict(zip(faces, row, strict=True)) for name, row in zip(faces, matrix.tolist(), strict=True)}


def _in_natural_order(names: Iterable[str]) -> list[str]:
    """Return the names sorted so that Disc2 comes before Disc10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))
