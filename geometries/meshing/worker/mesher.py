"""The program that drives Gmsh. It reads requests from standard input and writes answers to standard output."""

import os
import pickle
import queue
import re
import signal
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

import gmsh
import numpy as np

from geometries.arrays import Indices, dot, lengths
from geometries.errors import GeometryError, MeshError
from geometries.meshing.mesh import EDGES, StraightMesh
from geometries.meshing.scene import Face, FileShape, MeshQuery, Part, Request, RevolutionQuery, Scene
from geometries.meshing.worker import cad, msh
from geometries.meshing.worker.droplets import standing_on
from geometries.meshing.worker.revolving import revolved
from geometries.meshing.worker.sizing import clear_sizes, set_sizes
from geometries.meshing.worker.solids import Entity, face_samples, fused, halved, node_coordinates, owners_of
from geometries.symmetry import Mirror

occ = gmsh.model.occ

OPTIONS = {
    "General.Terminal": 0,
    "General.NumThreads": 1,  # threaded meshes do not repeat
    "Mesh.Algorithm3D": 1,
    "Mesh.LcIntegrationPrecision": 1e-4,
    "Mesh.MaxRetries": 5,  # where curves cross, each retry takes longer than all before it
    "Mesh.MeshSizeExtendFromBoundary": 0,
    "Mesh.MeshSizeFromPoints": 0,
    "Mesh.Renumber": 0,
}
# Two faces meet smoothly if the cosine between their normals stays above this.
TANGENT = 0.94
# Gmsh's element types, by dimension.
STRAIGHT = {2: 2, 3: 4}
CURVED = {1: 8, 2: 9}


def build(scene: Scene) -> StraightMesh:
    dimension = scene.dimension
    regions, walls, volumes, faces = _model(replace(scene, size_points=()))
    set_sizes(scene)
    if dimension == 2:
        gmsh.option.setNumber("Mesh.Smoothing", 0)  # it takes two fifths of the time, and the field gains nothing
    gmsh.logger.start()
    try:
        gmsh.model.mesh.generate(dimension)
    except Exception as error:  # Gmsh raises plain Exception
        raise MeshError(f"{error}{_where_it_failed(regions, walls, dimension)}") from None
    finally:
        gmsh.logger.stop()
    return _extract(scene, regions, faces, volumes)


def _where_it_failed(regions: dict[str, list[int]], walls: dict[int, str], dimension: int) -> str:
    """Return the parts and the place at which Gmsh gave up, as the end of a sentence."""
    mesh, names = gmsh.model.mesh, {tag: name for name, tags in regions.items() for tag in tags}
    bare = [face for face in gmsh.model.getEntities(2) if not len(mesh.getElements(*face)[0])]
    if nodes := mesh.getLastNodeError().tolist():
        place, _, *entity = mesh.getNode(nodes[0])
    elif crossing := re.search(
        r"intersect at point.*?\(([-+\d.e]+),\s*([-+\d.e]+),\s*([-+\d.e]+)\)", " ".join(gmsh.logger.get())
    ):
        place = np.array(crossing.groups(), float)
        tags, points, _ = mesh.getNodes(returnParametricCoord=False)
        entity = mesh.getNode(tags[lengths(points.reshape(-1, 3) - place).argmin()])[2:]
    elif bare:
        entity, place = bare[0], np.reshape(gmsh.model.getBoundingBox(*bare[0]), (2, 3)).mean(axis=0)
    else:
        return ""
    while entity[0] < dimension - 1 and (owners := owners_of(entity)):
        entity = entity[0] + 1, owners[0]
    if entity[0] == dimension:
        parts = [names[entity[1]]]
    else:
        parts = [walls.get(entity[1], ""), *(names[tag] for tag in owners_of(entity))]
    named = " and ".join(repr(name) for name in dict.fromkeys(parts) if name)
    return f", at {named} near {(place[:dimension].round(1) + 0.0).tolist()} mm"


def _bodies(scene: Scene) -> list[tuple[Part, Entity]]:
    """Return the scene's parts in its order, before they are cut against each other."""
    from_file = {}
    if scene.source:
        numbers = {each.number for part in scene.parts for each in part.solids if isinstance(each, FileShape)}
        from_file = cad.imported_parts(scene.source, numbers) if numbers else {}
        gmsh.option.setNumber("Geometry.ToleranceBoolean", scene.source.weld)
    own = [fused(part.solids, scene.dimension, from_file) if part.solids else [] for part in scene.parts]
    solids = [body for bodies in own[1:] for body in bodies if body[0] == 3]
    return [
        (part, body)
        for part, bodies in zip(scene.parts, own, strict=True)
        for body in (standing_on(part.droplets, solids) if part.droplets else bodies)
    ]


@lru_cache(maxsize=1)  # valid until Gmsh restarts
def _model(scene: Scene) -> tuple[dict[str, list[int]], dict[int, str], dict[str, float], dict[str, list[int]]]:
    """Cut the parts against each other in Gmsh.

    Return each region's entities, the conductor that each wall belongs to, each region's volume, and the named faces.
    """
    dimension = scene.dimension
    bodies = _bodies(scene)
    if scene.mirror:
        bodies[0] = bodies[0][0], halved(bodies[0][1], scene.mirror)
    masses = [occ.getMass(*body) for _, body in bodies]
    centres = [occ.getCenterOfMass(*body) for _, body in bodies] if scene.mirror else []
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
    if scene.mirror:
        # Half of each solid whose centre lies on the plane must be inside the domain, which is the first body.
        for (part, _), mass, centre, own in list(zip(bodies, masses, centres, pieces, strict=False))[1:]:
            inside = sum(mass_of(*piece) for piece in own if piece in pieces[0]) / mass
            is_cut = own[0][0] == 3 and abs(scene.mirror.heights(np.array(centre))) < 0.01 * mass ** (1 / 3)
            if is_cut and abs(inside - 0.5) > 0.05:
                raise MeshError(f"The {part.name} could not be cut at the mirror plane.")
    regions = defaultdict(list)
    walls = {tag: part.name for (size, tag), part in owner.items() if size < dimension}
    for piece in pieces[0]:
        if owner[piece].conductor:
            walls |= dict.fromkeys(gmsh.model.getAdjacencies(*piece)[1], owner[piece].name)
        elif not (scene.omits_domain and owner[piece] is scene.parts[0]):
            regions[owner[piece].name].append(piece[1])
    kept = {tag for tags in regions.values() for tag in tags}
    gmsh.model.removeEntities([e for e in gmsh.model.getEntities(dimension) if e[1] not in kept], recursive=True)
    embedded = {entity for tag in kept for entity in gmsh.model.mesh.getEmbedded(dimension, tag)}
    loose = [e for e in gmsh.model.getEntities(dimension - 1) if not owners_of(e) and e not in embedded]
    gmsh.model.removeEntities(loose, recursive=True)
    volumes = {name: sum(mass_of(dimension, tag) for tag in tags) for name, tags in regions.items()}
    return regions, walls, volumes, _name_faces(scene, regions, walls)


def _name_faces(scene: Scene, regions: dict[str, list[int]], walls: dict[int, str]) -> dict[str, list[int]]:
    """Return the entities of each named face. Interfaces without a name are listed under the empty name."""
    faces, around = defaultdict(list), set(regions.get(scene.parts[0].name, ()))
    for entity in gmsh.model.getEntities(scene.dimension - 1):
        bounds = gmsh.model.getBoundingBox(*entity)
        name = walls.get(entity[1]) or next((f.name for f in scene.faces if _contains(f, bounds)), None)
        sides = owners_of(entity)
        if name is None and len(sides) == 1:
            name = scene.mirror_face if scene.mirror and _lies_in(scene.mirror, entity[1]) else scene.outer
        elif name is None and len(around.intersection(sides)) == 1:
            name = scene.surface
        faces[name or ""].append(entity[1])
    for part in scene.parts:
        if part.conductor and part.name not in faces and not scene.source:
            raise MeshError(f"The {part.name} electrode is missing from the model.")
    return faces


def _lies_in(mirror: Mirror, face: int) -> bool:
    points = np.reshape(gmsh.model.getValue(2, face, face_samples(face, 2)), (-1, 3))
    return bool(np.abs(mirror.heights(points)).max() < 1e-3 * np.ptp(points, axis=0).max() + 1e-4)


def _contains(face: Face, bounds: tuple[float, ...]) -> bool:
    slack = 5e-4  # OpenCASCADE pads its bounding boxes
    return bool(max(*np.subtract(face.low, bounds[:3]), *np.subtract(bounds[3:], face.high)) < slack)


def _elements(kind: int, tags: list[int], width: int) -> Indices:
    blocks = [gmsh.model.mesh.getElementsByType(kind, tag)[1] for tag in tags]
    if not all(len(block) for block in blocks):
        raise MeshError("Gmsh left a piece of the model without cells.")
    return np.concatenate(blocks).astype(np.int32).reshape(-1, width)


def _extract(
    scene: Scene, regions: dict[str, list[int]], faces: dict[str, list[int]], volumes: dict[str, float]
) -> StraightMesh:
    dimension = scene.dimension
    cells = {name: _elements(STRAIGHT[dimension], tags, dimension + 1) for name, tags in regions.items()}
    vertices = node_coordinates(dimension)
    # Only faces can be curved, and Gmsh is slow to add the mid-nodes of the volume.
    gmsh.model.mesh.clear(gmsh.model.getEntities(dimension))
    gmsh.model.mesh.setOrder(2)
    facets = {name: _elements(CURVED[dimension - 1], tags, 3 * (dimension - 1)) for name, tags in faces.items()}
    coarse_curves = dimension == 3 and scene.cells_per_turn
    smooth = _smooth_nodes(np.vstack([*facets.values()])) + len(vertices) if coarse_curves else np.empty(0, int)
    for nodes in facets.values():
        nodes[:, dimension:] += len(vertices)  # the new nodes may have the tags of cleared ones
    return StraightMesh(np.vstack([vertices, node_coordinates(dimension)]), cells, facets, volumes, smooth)


def _smooth_nodes(facets: Indices) -> Indices:
    """Return the mid-nodes that lie on no sharp edge of the CAD, and beside no pole, which may be a cone's tip."""
    model, sharp, poles = gmsh.model, [np.empty(0, int)], [np.empty(0, int)]
    for _, curve in model.getEntities(1):
        faces, ends = model.getAdjacencies(1, curve)
        if not len(nodes := model.mesh.getNodes(1, curve, returnParametricCoord=False)[0]):
            poles += [model.mesh.getNodes(0, end)[0] for end in ends]
            continue
        (start,), (end,) = model.getParametrizationBounds(1, curve)
        places = np.linspace(start, end, 5)[1:-1]
        normals = [model.getNormal(face, model.reparametrizeOnSurface(1, curve, places, face)) for face in faces]
        if len(faces) != 2 or np.abs(dot(*np.reshape(normals, (2, -1, 3)))).min() < TANGENT:
            sharp.append(nodes)
    at_pole = np.isin(facets[:, :3], np.concatenate(poles))[:, EDGES[3]].any(axis=2)
    return np.setdiff1d(facets[:, 3:][~at_pole], np.concatenate(sharp).astype(int))


def _answer(request: Request) -> object:
    try:
        if isinstance(request, RevolutionQuery):
            return revolved(request, _bodies(request.scene))
        if isinstance(request, MeshQuery):
            return msh.content_of(request)
        return build(request) if isinstance(request, Scene) else cad.answer(request)
    except (GeometryError, MeshError) as error:
        return error
    except Exception as error:  # Gmsh raises plain Exception
        return MeshError(" ".join(str(error).split()) or "Gmsh failed without a message.")


def _start_afresh() -> None:
    if gmsh.isInitialized():
        gmsh.finalize()
    _model.cache_clear()
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    for name, value in OPTIONS.items():
        gmsh.option.setNumber(name, value)


def _listen(requests: queue.SimpleQueue[Request]) -> None:
    """Queue the requests. Standard input closes however the parent ends, and this process then exits too."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler would wait for Gmsh to return
    # OpenCASCADE prints to standard output, so answers leave through a copy of it.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _start_afresh()
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    answer: object = "ready"
    request: Request | None = None
    while True:
        pickle.dump(answer, output, pickle.HIGHEST_PROTOCOL)
        output.flush()
        # Each request gets a fresh Gmsh, so that no mesh depends on those before it. Only CAD that is meshed again with
        # more size points keeps its model, since reading and cutting it are slow.
        model = replace(request, size_points=()) if isinstance(request, Scene) and request.source else None
        if model:
            gmsh.model.mesh.clear()
            clear_sizes()
        else:
            _start_afresh()
        request = requests.get()
        is_refinement = isinstance(request, Scene) and request.size_points and replace(request, size_points=()) == model
        if model and not is_refinement:
            _start_afresh()
        answer = _answer(request)
