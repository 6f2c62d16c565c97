"""Turning the closed surfaces of a CAD file into solids."""

from collections import defaultdict

import gmsh
import numpy as np

from geometries.meshing.topology import connected_parts
from geometries.meshing.worker.solids import bounding_boxes, faces_of, owners_of

occ = gmsh.model.occ

# A surface is closed if its free edges are shorter than this share of its size, since they are then only poles.
POLE = 1e-6


def fill_closed_shells() -> None:
    """In a model without solids, make one of each closed surface. One that surrounds other faces stays a foil."""
    faces = np.array([tag for _, tag in gmsh.model.getEntities(2)], int)
    if gmsh.model.getEntities(3) or not len(faces):
        return
    sides = defaultdict(list)
    for row, face in enumerate(faces):
        for curve in np.abs(gmsh.model.getAdjacencies(2, face)[1]):
            sides[curve].append(row)
    shell = connected_parts(len(faces), np.reshape([(rows[0], rows[-1]) for rows in sides.values()], (-1, 2)))
    boxes = bounding_boxes([(2, face) for face in faces])
    rims = np.zeros(len(faces))
    for curve, rows in sides.items():
        rims[shell[rows[0]]] += occ.getMass(1, curve) if len(rows) != 2 else 0.0
    filled = []
    for number in np.unique(shell):
        own = shell == number
        low, high = boxes[own, 0].min(axis=0), boxes[own, 1].max(axis=0)
        surrounds = ((boxes[~own, 0] > low) & (boxes[~own, 1] < high)).all(axis=1).any()
        if rims[number] < POLE * (high - low).max() and not surrounds:
            occ.addVolume([occ.addSurfaceLoop(faces[own])])
            filled += faces[own].tolist()
    if filled:
        occ.synchronize()
        # OpenCASCADE copies some faces as it closes a shell, so the originals must be removed.
        occ.remove([(2, face) for face in filled if not owners_of((2, face))], recursive=True)
        occ.synchronize()
    # A named face would be listed as a part of its own.
    for solid in gmsh.model.getEntities(3):
        for face in faces_of(solid):
            gmsh.model.setEntityName(2, face, "")
