"""The groups of a .msh file, which Gmsh reads in the mesher's process."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count

import numpy as np

from geometries.arrays import Indices
from geometries.errors import GeometryError
from geometries.files.geometry_file import GeometryFile
from geometries.files.inventory import FLATNESS
from geometries.imported.groups import Group, GroupedMesh
from geometries.imported.reading import damaged, read_by_gmsh
from geometries.meshing.scene import MeshContent, MeshQuery
from geometries.text import decoded_names

MAX_CELLS = 600_000
ENTITIES = {1: "curve", 2: "surface", 3: "volume"}
VIEW = re.compile(rb"\n\$(NodeData|ElementData|ElementNodeData|InterpolationScheme)\s")


@lru_cache(maxsize=1)
def read_mesh(file: GeometryFile) -> GroupedMesh:
    content: MeshContent = read_by_gmsh(file, _query(file))
    names, dimension = _names(file), content.entities[0].dimension
    if not np.isfinite(content.points).all():
        raise damaged(file, "some of its nodes have no coordinates")
    if names and not content.groups:
        raise GeometryError(
            f"{file.name} names physical groups but has no cells in them, as Gmsh writes format 2.2 with "
            "Mesh.SaveAll. Save it without that option, or as MSH 4.1."
        )
    _check_count(file, sum(len(block.nodes) for block in content.entities if block.dimension == dimension), MAX_CELLS)
    groups = sorted(_groups(content, names, dimension), key=lambda group: -group.dimension)
    extents = np.ptp(content.points[np.vstack([g.simplices for g in groups if g.dimension == dimension])], axis=(0, 1))
    if dimension == 2 and extents.min() > FLATNESS * extents.max():
        raise GeometryError(
            f"{file.name} has surfaces but no volumes. Export a mesh of tetrahedra, "
            "or draw half of a section in the plane of two axes."
        )
    return GroupedMesh(file.name, content.points, groups, _entity_dimensions(content, dimension))


def _query(file: GeometryFile) -> MeshQuery:
    """Return the request to read the mesh alone, without what comes before its header and without any views."""
    header = re.search(rb"\$MeshFormat\s+([24])(\.\d*)?\s+(\d)", file.content)
    if not header:
        raise GeometryError(f"{file.name} is in no supported version of the format. Save it as MSH 4.1 or 2.2.")
    modern, binary = header[1] == b"4", header[3] == b"1"
    start, elements = _declared(file, "Elements", modern, binary)
    # Facets count among the file's elements, so this bound is wider than the limit on cells.
    _check_count(file, elements, 2 * MAX_CELLS)
    if not 0 < (nodes := _declared(file, "Nodes", modern, binary)[1]) < len(file.content):
        raise damaged(file, f"it declares {nodes:,} nodes")
    view = VIEW.search(file.content, start)
    head, rest = file.content[header.start() : start], file.content[start : view.start() + 1 if view else None]
    if not modern and not binary:
        rest = _renumbered(rest, elements)
    return MeshQuery(file.name, head + rest, elements, tags_by_element=not modern)


def _declared(file: GeometryFile, section: str, modern: bool, binary: bool) -> tuple[int, int]:
    """Return the position in the file at which the nodes or the elements start, and their declared count."""
    title = re.search(rf"\$(Parametric)?{section}[ \r]*\n".encode(), file.content)
    if title:
        head = file.content[title.end() : title.end() + 64]
        with suppress(ValueError, IndexError, struct.error):
            return title.end(), struct.unpack_from("2Q", head)[1] if modern and binary else int(head.split()[modern])
    raise damaged(file, f"it does not count its {section.lower()}")


def _renumbered(text: bytes, elements: int) -> bytes:
    """Return the elements with unique numbers. Some converters count each kind from 1, and Gmsh drops duplicates."""
    lines, end, rest = text.partition(b"$EndElements")
    if lines.rstrip().rpartition(b"\n")[2].split()[:1] == [b"%d" % elements]:
        return text
    numbers = count(1)
    return re.sub(rb"\n *\d+", lambda _: b"\n%d" % next(numbers), lines) + end + rest


def _check_count(file: GeometryFile, cells: int, limit: int) -> None:
    if cells > limit:
        raise GeometryError(f"{file.name} has {cells:,} cells, past the limit of {MAX_CELLS:,}. Mesh it more coarsely.")


def _names(file: GeometryFile) -> dict[tuple[int, int], str]:
    """Return the groups' names by dimension and tag. Gmsh would shorten long ones, and drop one that is repeated."""
    section = file.content[file.content.find(b"$PhysicalNames") : file.content.find(b"$EndPhysicalNames")]
    lines = re.findall(rb'(?m)^\s*(\d)\s+-?(\d+)\s+"(.*)"\s*$', section)
    names = decoded_names([name for _, _, name in lines])
    return {(int(size), int(tag)): name for (size, tag, _), name in zip(lines, names, strict=True)}


def _groups(content: MeshContent, names: dict[tuple[int, int], str], dimension: int) -> Iterator[Group]:
    """Yield the physical groups, and Gmsh's own entities for the cells that are in none.

    A tag counts within its dimension. Its sign only tells which way the cells face.
    """
    members: dict[tuple[int, str, str, bool], list[Indices]] = defaultdict(list)
    for tag, block in content.groups:
        name = names.get((block.dimension, abs(tag)), "")
        label = name or f"{'region' if block.dimension == dimension else 'face'} {abs(tag)}"
        members[block.dimension, label, name, False].append(block.nodes)
    for size in (dimension, dimension - 1):
        blocks = [block for block in content.entities if block.dimension == size]
        grouped = [block.numbers for _, block in content.groups if block.dimension == size]
        is_loose = ~np.isin(_joined([block.numbers for block in blocks]), _joined(grouped))
        ends = np.cumsum([len(block.numbers) for block in blocks], dtype=int)
        for block, loose in zip(blocks, np.split(is_loose, ends), strict=False):
            label = f"{ENTITIES[size]} {block.entity}"
            if loose.any():
                members[size, label, "", False].append(block.nodes[loose])
            elif min(block.physical, default=0) < 0:
                members[size, label, "", True].append(block.nodes)
    for (size, label, name, unlisted), cells in members.items():
        yield Group(label, name, size, np.vstack(cells), unlisted)


def _joined(numbers: list[Indices]) -> Indices:
    return np.concatenate([np.empty(0, np.uint64), *numbers])


def _entity_dimensions(content: MeshContent, dimension: int) -> Indices:
    """Return for each node the dimension of the CAD entity that it lies on. Format 2 tells it only by the facets."""
    if content.node_dimensions is not None:
        return content.node_dimensions
    entities = np.zeros(len(content.points), int)
    facets = [block for block in content.entities if block.dimension == dimension - 1]
    # Converters, which know no entities, repeat the groups' tags.
    if any(block.physical != (block.entity,) for block in facets):
        for block in facets:
            entities[np.unique(block.nodes)] += 1
    return np.asarray(dimension - entities.clip(max=2))
