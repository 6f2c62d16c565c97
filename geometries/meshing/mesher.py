"""The program that drives Gmsh: requests on standard input, and their answers on standard output."""

import os
import pickle
import queue
import signal
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from functools import cache

import gmsh
import numpy as np

from geometries.arrays import Indices
from geometries.errors import GeometryError, MeshError
from geometries.meshing import cad
from geometries.meshing.mesh import StraightMesh
from geometries.meshing.scene import CadQuery, Face, FileShape, Part, Scene
from geometries.meshing.sizing import fit_curvature, set_sizes
from geometries.meshing.solids import Entity, fused, node_coordinates

occ = gmsh.model.occ

OPTIONS = {
    "General.Terminal": 0,
    "General.NumThreads": 1,  # threaded meshes do not repeat
    "Mesh.Algorithm": 6,
    "Mesh.Algorithm3D": 1,
    "Mesh.LcIntegrationPrecision": 1e-4,
    "Mesh.MeshSizeExtendFromBoundary": 0,
    "Mesh.MeshSizeFromPoints": 0,
    "Mesh.Renumber": 0,
}
# Gmsh's element types, by dimension.
STRAIGHT = {2: 2, 3: 4}
CURVED = {1: 8, 2: 9}


def build(scene: Scene) -> StraightMesh:
    dimension = 2 if scene.axisymmetric else 3
    regions, walls, volumes = _model(scene, dimension)
    faces = _name_faces(scene, regions, walls, dimension)
    set_sizes(scene, dimension)
    if dimension == 2:
        gmsh.option.setNumber("Mesh.Smoothing", 0)  # it takes two fifths of the time, and the field gains nothing
    if scene.cells_per_turn and dimension == 3:
        fit_curvature(scene)
    gmsh.model.mesh.generate(dimension)
    return _extract(regions, faces, volumes, dimension)


def _model(scene: Scene, dimension: int) -> tuple[dict[str, list[int]], dict[int, str], dict[str, float]]:
    """Cut the parts against each other. Returns the regions' pieces, the walls' conductors and the regions' volumes."""
    from_file = {}
    if scene.source:
        numbers = {each.number for part in scene.parts for each in part.solids if isinstance(each, FileShape)}
        from_file = cad.imported_parts(scene.source, numbers)
        gmsh.option.setNumber("Geometry.ToleranceBoolean", scene.source.weld)
    bodies = [(part, body) for part in scene.parts for body in fused(part.solids, dimension, from_file)]
    masses = [occ.getMass(*body) for _, body in bodies]
    imprints = [
        (2, occ.addRectangle(*face.low, *np.subtract(face.high, face.low)[:2])) for face in scene.faces if face.imprint
    ]
    inputs = [body for _, body in bodies] + imprints
    pieces = occ.fragment(inputs[:1], inputs[1:])[1] if len(inputs) > 1 else [inputs]
    occ.synchronize()
    owner: dict[Entity, Part] = {}
    mass_of = cache(occ.getMass)
    for (part, _), mass, own in zip(bodies, masses, pieces, strict=False):
        if abs(sum(mass_of(*piece) for piece in own) / mass - 1) > (0.05 if scene.source else 0.01):
            raise MeshError(f"A piece of the {part.name} was lost where it meets the other parts.")
        owner |= dict.fromkeys(own, part)
    regions = defaultdict(list)
    walls = {tag: part.name for (size, tag), part in owner.items() if size < dimension}
    for piece in pieces[0]:
        if owner[piece].conductor:
            walls |= dict.fromkeys(gmsh.model.getAdjacencies(*piece)[1], owner[piece].name)
        else:
            regions[owner[piece].name].append(piece[1])
    kept = {tag for tags in regions.values() for tag in tags}
    gmsh.model.removeEntities([e for e in gmsh.model.getEntities(dimension) if e[1] not in kept], recursive=True)
    embedded = {entity for tag in kept for entity in gmsh.model.mesh.getEmbedded(dimension, tag)}
    loose = [e for e in gmsh.model.getEntities(dimension - 1) if not len(gmsh.model.getAdjacencies(*e)[0])]
    gmsh.model.removeEntities([entity for entity in loose if entity not in embedded], recursive=True)
    return regions, walls, {name: sum(mass_of(dimension, tag) for tag in tags) for name, tags in regions.items()}


def _name_faces(
    scene: Scene, regions: dict[str, list[int]], walls: dict[int, str], dimension: int
) -> dict[str, list[int]]:
    """Faces by name; the interfaces that have none are listed under the empty name."""
    faces, around = defaultdict(list), set(regions[scene.parts[0].name])
    for entity in gmsh.model.getEntities(dimension - 1):
        bounds = gmsh.model.getBoundingBox(*entity)
        name = walls.get(entity[1]) or next((f.name for f in scene.faces if _holds(f, bounds)), None)
        sides = gmsh.model.getAdjacencies(*entity)[0]
        if name is None and len(sides) == 1:
            name = scene.outer
        elif name is None and len(around.intersection(sides)) == 1:
            name = scene.surface
        faces[name or ""].append(entity[1])
    for part in scene.parts:
        if part.conductor and part.name not in faces and not scene.source:
            raise MeshError(f"The {part.name} electrode is missing from the model.")
    return faces


def _holds(face: Face, bounds: tuple[float, ...]) -> bool:
    slack = 5e-4  # OpenCASCADE pads its bounding boxes
    return bool(np.all(np.subtract(bounds[:3], face.low) > -slack)) and bool(
        np.all(np.subtract(bounds[3:], face.high) < slack)
    )


def _elements(kind: int, tags: list[int], width: int) -> Indices:
    blocks = [gmsh.model.mesh.getElementsByType(kind, tag)[1] for tag in tags]
    if not all(len(block) for block in blocks):
        raise MeshError("Gmsh left a piece of the model without cells.")
    return np.concatenate(blocks).astype(np.int32).reshape(-1, width)


def _extract(
    regions: dict[str, list[int]], faces: dict[str, list[int]], volumes: dict[str, float], dimension: int
) -> StraightMesh:
    cells = {name: _elements(STRAIGHT[dimension], tags, dimension + 1) for name, tags in regions.items()}
    vertices = node_coordinates(dimension)
    # Only faces can be curved, and Gmsh is slow to add the mid-nodes of the volume.
    gmsh.model.mesh.clear(gmsh.model.getEntities(dimension))
    gmsh.model.mesh.setOrder(2)
    facets = {name: _elements(CURVED[dimension - 1], tags, 3 * (dimension - 1)) for name, tags in faces.items()}
    for nodes in facets.values():
        nodes[:, dimension:] += len(vertices)  # the new nodes may have the tags of cleared ones
    return StraightMesh(np.vstack([vertices, node_coordinates(dimension)]), cells, facets, volumes)


def _answer(request: Scene | CadQuery) -> object:
    try:
        return build(request) if isinstance(request, Scene) else cad.answer(request)
    except (GeometryError, MeshError) as error:
        return error
    except Exception as error:  # Gmsh raises plain Exception
        return MeshError(" ".join(str(error).split()) or "Gmsh failed without a message.")


def _start() -> None:
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    for name, value in OPTIONS.items():
        gmsh.option.setNumber(name, value)


def _listen(requests: queue.SimpleQueue[Scene | CadQuery]) -> None:
    """Standard input ends when the parent does, however it dies, and this process goes with it."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler would wait for Gmsh to return
    # OpenCASCADE prints to standard output, so answers leave through a copy of it.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _start()
    requests: queue.SimpleQueue[Scene | CadQuery] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    answer: object = "ready"
    while True:
        pickle.dump(answer, output, pickle.HIGHEST_PROTOCOL)
        output.flush()
        # A fresh Gmsh for each request, so that no mesh depends on those before it.
        gmsh.finalize()
        _start()
        answer = _answer(requests.get())
