"""Reading a .msh file with Gmsh."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import gmsh
import numpy as np

from geometries.arrays import Floats, Indices
from geometries.errors import GeometryError, MeshError
from geometries.meshing.mesh import EDGES
from geometries.meshing.scene import MeshBlock, MeshContent, MeshQuery

mesh = gmsh.model.mesh
SHAPES = {"Quadrilateral": "quadrilaterals", "Hexahedron": "hexahedra", "Prism": "prisms", "Pyramid": "pyramids"}


def content_of(query: MeshQuery) -> MeshContent:
    """Return a file's nodes, and its cells and facets by entity and by physical group."""
    _read(query)
    dimension = max((mesh.getElementProperties(kind)[1] for kind in mesh.getElementTypes()), default=0)
    if dimension < 2:
        raise GeometryError(f"{query.name} has no triangles or tetrahedra. Mesh the model before you save it.")
    _check_shapes(query.name, dimension)
    nodes = _Nodes()
    entities = list(_blocks(nodes, dimension))
    if not query.tags_by_element:
        groups = [(tag, block) for block in entities for tag in block.physical]
        return MeshContent(nodes.points, entities, groups, nodes.dimensions())
    # In format 2 one entity's cells can be in different groups. Gmsh keeps those apart only if it swaps the two tags.
    gmsh.clear()
    gmsh.option.setNumber("Mesh.SwitchElementTags", 1)
    _read(query)
    groups = [(block.entity, block) for block in _blocks(nodes, dimension) if block.entity]
    return MeshContent(nodes.points, entities, groups)


def _read(query: MeshQuery) -> None:
    """Load the file into Gmsh without letting it run anything.

    Gmsh runs a file as a script unless it starts like a mesh, and also runs an options file that lies beside it. So the
    start is checked here, and the copy that Gmsh reads lies alone in a new folder.
    """
    if not query.content.startswith(b"$MeshFormat"):
        raise MeshError("it does not start with $MeshFormat")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "mesh.msh").write_bytes(query.content)
        try:
            gmsh.merge(str(path))
        except Exception as error:  # Gmsh raises plain Exception
            raise MeshError(str(error).replace(str(path), query.name)) from None
    if sum(map(len, mesh.getElements()[1])) < query.elements:
        raise MeshError("it has fewer elements than it declares")
    if gmsh.model.getNumberOfPartitions():
        mesh.unpartition()


def _check_shapes(name: str, dimension: int) -> None:
    kinds = [mesh.getElementProperties(kind) for kind in mesh.getElementTypes(dimension)]
    if others := {SHAPES.get(kind[0].split()[0], kind[0]) for kind in kinds if kind[5] != dimension + 1}:
        raise GeometryError(
            f"{name} has {' and '.join(sorted(others))}, which are not supported. Mesh it with triangles or tetrahedra."
        )
    if len({kind[2] > 1 for kind in kinds}) > 1:
        raise GeometryError(f"{name} mixes straight and curved cells, which is not supported. Use one order.")


class _Nodes:
    """The file's nodes in the order of their tags, followed by the mid-nodes that it lacks."""

    def __init__(self) -> None:
        tags, coordinates, _ = mesh.getNodes(returnParametricCoord=False)
        self._tags, first = np.unique(tags, return_index=True)
        self.points: Floats = coordinates.reshape(-1, 3)[first]

    def rows(self, tags: Indices) -> Indices:
        return np.searchsorted(self._tags, tags).astype(np.int32)

    def dimensions(self) -> Indices:
        """Return the dimension of the entity that each node lies on."""
        dimensions = np.full(len(self.points), 3)
        for size in range(3):
            dimensions[self.rows(mesh.getNodes(size, returnParametricCoord=False)[0])] = size
        return dimensions

    def second_order(self, kind: int, cells: Indices) -> Indices:
        """Return curved cells of any order with one node at the middle of each edge."""
        _, dimension, _, count, places, corners = mesh.getElementProperties(kind)
        middles = np.pad(places.reshape(count, -1)[EDGES[corners]].mean(axis=1), ((0, 0), (0, 3 - dimension)))
        weights = mesh.getBasisFunctions(kind, middles.ravel(), "Lagrange")[1].reshape(-1, count)
        if np.allclose(weights, weights.round()):
            return np.hstack([cells[:, :corners], cells[:, weights.argmax(axis=1)]])
        added = len(self.points) + np.arange(len(cells) * len(weights)).reshape(len(cells), -1)
        self.points = np.vstack([self.points, (weights @ self.points[cells]).reshape(-1, 3)])
        return np.hstack([cells[:, :corners], added])


def _blocks(nodes: _Nodes, dimension: int) -> Iterator[MeshBlock]:
    for size, entity in gmsh.model.getEntities(dimension) + gmsh.model.getEntities(dimension - 1):
        physical = tuple(gmsh.model.getPhysicalGroupsForEntity(size, entity).tolist())
        for kind, numbers, tags in zip(*mesh.getElements(size, entity), strict=True):
            _, _, order, count, _, corners = mesh.getElementProperties(kind)
            if corners == size + 1:
                rows = nodes.rows(tags).reshape(-1, count)
                rows = nodes.second_order(kind, rows) if size == dimension and order > 1 else rows[:, :corners]
                yield MeshBlock(size, entity, physical, numbers, rows)
