"""Reading STEP and BREP files with OpenCASCADE's importer, which executes nothing in them."""

import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import gmsh
import numpy as np

from geometries.arrays import Floats, Indices, lengths
from geometries.errors import GeometryError
from geometries.files.inventory import FilePart, Name
from geometries.files.step_names import NO_NAME, named_copy
from geometries.files.step_references import without_references
from geometries.meshing.scene import CadQuery, CadSource, ClearanceQuery, MirrorQuery
from geometries.meshing.worker.cad_names import NamedShapes, former_names, names_in, path_of
from geometries.meshing.worker.faults import fault_of
from geometries.meshing.worker.mirrors import mirror_plane
from geometries.meshing.worker.sections import sections
from geometries.meshing.worker.shells import fill_closed_shells
from geometries.meshing.worker.solids import (
    ANALYTIC,
    Entity,
    bounding_boxes,
    curve_samples,
    face_samples,
    faces_of,
    node_coordinates,
    owners_of,
    rotate_onto,
)
from geometries.symmetry import Axial, Flat

occ = gmsh.model.occ

MAX_PARTS, MAX_FACES = 300, 10_000
ENTITY_NAMES = {3: "solid", 2: "face", 1: "curve"}


def imported_parts(source: CadSource, numbers: Collection[int]) -> dict[int, Entity]:
    """Return the parts with these positions in the file's inventory, placed in the mesh's coordinates."""
    _import(source, 1.0)
    parts = {number: entity for number, entity in enumerate(_parts(source)) if number in numbers}
    if source.scale != 1:
        # Scaling on import keeps spheres and cylinders exact. It loses the names, but not the numbering.
        gmsh.clear()
        _import(source, source.scale)
    if isinstance(source.placement, Axial) and gmsh.model.getEntities(3):
        return sections(parts, source.placement)
    if source.placement:
        _lay_flat(source.placement)
    return parts


def answer(query: CadQuery) -> object:
    match query:
        case ClearanceQuery(source, pairs):
            parts = imported_parts(source, {number for pair in pairs for number in pair})
            return [tuple(occ.getDistance(*parts[a], *parts[b])) for a, b in pairs]
        case MirrorQuery(source, groups, slack):
            parts = imported_parts(source, {number for group in groups for number in group})
            return [mirror_plane([[parts[number] for number in group] for group in groups], slack)]
    return _inventory(query.source)


def _inventory(source: CadSource) -> list[FilePart]:
    shapes = _named_shapes(source)
    _import(source, 1.0)
    entities = _parts(source)
    formers = former_names(source.file.content, source.scale, list(entities))
    # Once shapes have triangles, OpenCASCADE takes their boxes from those, and they would not be recognised.
    names = [shapes.take(entity) or former for entity, former in zip(entities, formers, strict=True)]
    # Triangulate the faces coarsely, as a CAD program does for display.
    gmsh.option.setNumber("Mesh.StlAngularDeflection", 0.35)
    gmsh.option.setNumber("Mesh.StlLinearDeflection", 1)
    gmsh.model.mesh.importStl()
    nodes = node_coordinates(3)
    parts, counts = [], dict.fromkeys(ENTITY_NAMES, 0)
    for ((dimension, tag), optional), (label, path), former in zip(entities.items(), names, formers, strict=True):
        counts[dimension] += 1
        numbered = f"{ENTITY_NAMES[dimension]} {counts[dimension]}"
        label = label or numbered
        points, simplices = _tessellation(dimension, tag, nodes)
        if not len(points):
            raise GeometryError(f"{source.file.name}: the part {label!r} is damaged, and has no surface.")
        measure = abs(occ.getMass(dimension, tag)) * source.scale**dimension
        faces = faces_of((dimension, tag)) if dimension > 1 else []
        part = FilePart(
            label,
            path,
            dimension,
            measure,
            source.scale * points,
            simplices,
            optional,
            normals=_normals(faces) * ((source.scale,), (1.0,)) if dimension == 3 else None,
            has_splines=any(gmsh.model.getType(2, face) not in ANALYTIC for face in faces),
            bending=sum(_bending(face, nodes) for face in faces),
            fault=fault_of(faces, float(np.ptp(points, axis=0).max()), source.scale),
            former=Name(former[0] or numbered, former[1]),
        )
        parts.append(part)
    return parts


def _named_shapes(source: CadSource) -> NamedShapes:
    """Read a STEP file's names from its copy. Where that fails, the parts keep the names that Gmsh gives them."""
    if source.file.kind == "step":
        with suppress(LookupError, ValueError, RuntimeError):
            _read(named_copy(source.file.content), "step", 1.0)
    shapes = NamedShapes()
    gmsh.clear()
    return shapes


def _tessellation(dimension: int, tag: int, nodes: Floats) -> tuple[Floats, Indices]:
    """Return the points of a part, and the lines or triangles between them."""
    if dimension == 1:
        return curve_samples(tag, 17), np.arange(16)[:, None] + np.arange(2)
    corners = np.concatenate([gmsh.model.mesh.getElementsByType(2, face)[1] for face in faces_of((dimension, tag))])
    used, triangles = np.unique(corners, return_inverse=True)
    return nodes[used], triangles.reshape(-1, 3)


def _bending(face: int, nodes: Floats) -> float:
    """Return roughly the integral of the squared curvature over a face."""
    a, b, c = nodes[gmsh.model.mesh.getElementsByType(2, face)[1].reshape(-1, 3).T]
    curvature = np.median(gmsh.model.getCurvature(2, face, face_samples(face, 3)))
    return float(lengths(np.cross(b - a, c - a)).sum() / 2 * curvature**2)


def _normals(faces: list[int]) -> Floats:
    """Return samples [sample, point or unit normal, axis] of the surfaces that the faces lie on."""
    samples = []
    for face in faces:
        places = face_samples(face, 4 if gmsh.model.getType(2, face) in ANALYTIC else 16)
        found = gmsh.model.getValue(2, face, places), gmsh.model.getNormal(face, places)
        samples.append(np.reshape(found, (2, -1, 3)).transpose(1, 0, 2))
    return np.vstack(samples)


def _import(source: CadSource, scale: float) -> None:
    _read(source.file.content, source.file.kind, scale)
    fill_closed_shells()


def _read(content: bytes, kind: str, scale: float) -> None:
    gmsh.option.setString("Geometry.OCCTargetUnit", "MM")
    gmsh.option.setNumber("Geometry.OCCScaling", scale)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / f"part.{kind}").write_bytes(without_references(content))
        try:
            occ.importShapes(str(path), highestDimOnly=False, format=kind)
        except Exception as error:  # its message names the scratch copy
            raise RuntimeError("OpenCASCADE finds no shapes in it") from error
    occ.synchronize()


def _parts(source: CadSource) -> dict[Entity, bool]:
    """Return the bodies, the free faces and the bodies' faces that can take a role. True marks the optional ones."""
    model, name = gmsh.model, source.file.name
    dimension = max((size for size, _ in model.getEntities()), default=0)
    if dimension < 2:
        raise GeometryError(f"{name} has no solids and no faces. Export the part as solids.")
    if (faces := len(model.getEntities(2))) > MAX_FACES:
        raise GeometryError(
            f"{name} has {faces:,} faces, past the limit of {MAX_FACES:,}. Remove threads and small features."
        )
    bodies = model.getEntities(dimension)
    parts = dict.fromkeys(bodies, False)
    for face in model.getEntities(dimension - 1):
        owners, path = owners_of(face), path_of(face)
        inherited = any(path_of((dimension, owner)) == path for owner in owners)
        if not owners or not (inherited or NO_NAME.fullmatch(path.rpartition("/")[2].strip())):
            parts[face] = bool(owners) or dimension == 2
    if (count := sum(not optional for optional in parts.values())) > MAX_PARTS:
        raise GeometryError(f"{name} has {count} parts, past the limit of {MAX_PARTS}. Merge some, or leave some out.")
    for face in _walls_of_the_air(bodies):
        if face not in parts:
            model.setEntityName(*face, "")  # it may have its body's name
            parts[face] = True
    return parts


def _walls_of_the_air(bodies: list[Entity]) -> list[Entity]:
    """Return the boundary faces, if one body spans the model and may be the air. The electrodes are then its holes."""
    sizes = np.ptp(bounding_boxes(bodies), axis=1)
    whole = np.ptp(np.reshape(gmsh.model.getBoundingBox(-1, -1), (2, 3)), axis=0)
    spanning = [body for body, size in zip(bodies, sizes, strict=True) if (size > whole - 1e-3 * whole.max()).all()]
    is_bare = not any(names_in(path_of(body)) for body in bodies)
    is_air = any(name.casefold() in ("air", "gas") for body in spanning for name in names_in(path_of(body))[-1:])
    if not spanning or not (len(bodies) == 1 or is_air or (is_bare and bodies[0][0] == 2)):
        return []
    walls = [face for face in gmsh.model.getEntities(bodies[0][0] - 1) if len(owners_of(face)) == 1]
    return walls if len(walls) <= MAX_PARTS else []


def _lay_flat(placement: Flat) -> None:
    """Move the model so that the section's two coordinates lie along x and y."""
    shapes = [entity for entity in gmsh.model.getEntities() if not owners_of(entity)]
    if any(placement.origin):
        occ.translate(shapes, *np.negative(placement.origin))
    frame = np.vstack([placement.frame, np.cross(*placement.frame)])
    rotate_onto(shapes, frame[:, 0], frame[:, 2])
