"""Maxwell's capacitance matrix, from one solution for each conductor."""

from collections.abc import Sequence

import numpy as np

from fieldsim.solver.linear.full_solver import TOLERANCE, real_stand_ins
from fieldsim.solver.linear.two_level import TwoLevel
from fieldsim.solver.system import Materials, System
from geometries.arrays import Floats


def capacitance_matrix(system: System, materials: Materials, conductors: Sequence[tuple[str, ...]]) -> Floats:
    """Return the matrix over ε₀ [mm]. `conductors` gives the faces of every conductor in the model.

    A held conductor is solved at 1 V, and a floating one with a charge on it. Those solutions span every state of the
    conductors, so their energies give the matrix.
    """
    weights, size = real_stand_ins(system.weights(materials)), system.unknowns
    half = system.half(weights)
    solver, solutions = TwoLevel(half, size, system.coarse_space), []
    dofs = [np.flatnonzero(system.space.on(system.nodes_of(faces))) for faces in conductors]
    for own in dofs:
        potential, charge = np.zeros((2, system.space.size))
        if own[0] < size:
            charge[own] = np.ptp(system.mesh.points, axis=0).max()  # it raises the conductor to some volts
        else:
            potential[own] = 1
        solutions.append(potential + solver.solve(charge + system.residual(weights, potential), 10 * TOLERANCE)[0])
    states = np.linalg.solve(np.array(solutions)[:, [own[0] for own in dofs]], solutions)
    energies = states @ (half @ states.T)
    return np.asarray(system.copies * (energies + energies.T))
