"""The solved field as a VTK file, in cells of the solution's own order."""

import base64
import html
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fieldsim.simulation.record import Simulation
from fieldsim.solver.elements.cell_samples import CellSamples
from geometries.arrays import Floats, Indices, marked
from geometries.elements import element
from geometries.meshing.mesh import TaggedMesh
from geometries.specimen import CONDUCTORS

# VTK's cell types: the quadratic ones by their number of nodes, and the Lagrange ones by dimension.
QUADRATIC_TYPES, LAGRANGE_TYPES = {6: 22, 10: 24}, {2: 69, 3: 71}
# A cubic cell has its corners, then two nodes along each edge, and then one on each face. VTK takes them in this order.
VTK_EDGES = {2: [(0, 1), (1, 2), (2, 0)], 3: [(0, 1), (1, 2), (2, 0), (0, 3), (1, 3), (2, 3)]}
VTK_FACES = {2: [(0, 1, 2)], 3: [(0, 1, 3), (1, 2, 3), (0, 2, 3), (0, 1, 2)]}
TYPE_NAMES = {"f": "Float", "i": "Int", "u": "UInt"}
BLOCK_BYTES = 2**20


def write_vtu(path: Path, simulation: Simulation, names: Mapping[str, str]) -> None:
    """Write the potential at the nodes, and the field at the cells' centres. `names` renames the parts."""
    field, specimen = simulation.field, simulation.specimen
    mesh, dimension = field.mesh, field.mesh.dimension
    all_cells = np.arange(len(mesh.cells))
    shape = element(mesh.cells.shape[1])
    if field.basis.order == 2:
        kind, cells, xi = QUADRATIC_TYPES[len(shape.nodes)], mesh.cells, shape.nodes
    else:
        kind, (cells, xi) = LAGRANGE_TYPES[dimension], _cubic_cells(mesh)
    points, potential = np.empty((cells.max() + 1, dimension)), np.empty(cells.max() + 1, complex)
    # Rounding makes the other shape functions exactly zero at a node, so a conductor keeps its exact potential.
    geometry = shape.values(xi).round(14)
    for axis, coordinates in enumerate(mesh.points.T):
        points[cells, axis] = coordinates[mesh.cells] @ geometry.T
    potential[cells] = field.on_cells(all_cells) @ field.basis.values(xi).round(12).T
    by_node = {"potential_real_kv": potential.real, "potential_imag_kv": potential.imag}

    centres = CellSamples(mesh, all_cells, np.full((1, dimension), 1 / (dimension + 1)))
    strength, region = 10 * specimen.symmetry.placed_vectors(centres.vectors(field)[:, 0]), mesh.region_numbers()
    by_cell = {
        "E_kv_cm": np.linalg.norm(strength, axis=1),
        "E_real_kv_cm": strength.real,
        "E_imag_kv_cm": strength.imag,
    }
    # A .vtu has no names for values, so each part also gets a mask under its own name.
    numbers = {names[name]: number for number, name in enumerate(mesh.regions)}
    regions = {f"region_{name}": (region == number).astype(np.uint8) for name, number in numbers.items()}
    conductors = {
        f"conductor_{names[name]}": _on_face(mesh, mesh.faces[name], cells, geometry)
        for name in specimen.named(*CONDUCTORS)
    }
    layout = {
        "connectivity": cells.astype(np.int32).ravel(),
        "offsets": cells.shape[1] * (all_cells + 1),
        "types": np.full(len(cells), kind, np.uint8),
    }
    with path.open("wb") as file:
        file.write(b'<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="0.1" byte_order="LittleEndian" ')
        file.write(b'compressor="vtkZLibDataCompressor">\n<UnstructuredGrid>\n')
        _write_arrays(file, "FieldData", {name: np.array([number], np.int32) for name, number in numbers.items()})
        file.write(f'<Piece NumberOfPoints="{len(points)}" NumberOfCells="{len(cells)}">\n'.encode())
        _write_arrays(file, "Points", {"Points": specimen.symmetry.placed(points)})
        _write_arrays(file, "Cells", layout)
        _write_arrays(file, "PointData", _single(by_node) | conductors)
        _write_arrays(file, "CellData", _single(by_cell) | {"region": region.astype(np.uint16)} | regions)
        file.write(b"</Piece>\n</UnstructuredGrid>\n</VTKFile>\n")


def _cubic_cells(mesh: TaggedMesh) -> tuple[Indices, Floats]:
    """Return the nodes of each cubic cell, and their reference coordinates, both in VTK's order."""
    shape, cells, size = element(mesh.cells.shape[1]), mesh.cells.astype(np.int64), len(mesh.points)
    middle = {frozenset(ends): shape.corners + number for number, ends in enumerate(shape.edges.tolist())}
    pairs = [pair for a, b in VTK_EDGES[shape.dimension] for pair in ((a, b), (b, a))]
    faces = VTK_FACES[shape.dimension]
    # An edge's mid-node identifies its two cubic nodes, and two mid-nodes identify a face.
    on_edges = [2 * cells[:, middle[frozenset((a, b))]] + (cells[:, a] > cells[:, b]) for a, b in pairs]
    rims = cells[:, [[middle[frozenset(face) - {corner}] for corner in face] for face in faces]]
    on_faces = np.unique(rims.max(axis=2) * size + rims.min(axis=2), return_inverse=True)[1].reshape(len(cells), -1)
    slots = np.column_stack([2 * cells[:, : shape.corners], *on_edges, 2 * size + on_faces])
    corners = shape.nodes[: shape.corners]
    xi = [*corners, *((2 * corners[a] + corners[b]) / 3 for a, b in pairs), *corners[np.array(faces)].mean(axis=1)]
    return (np.cumsum(marked(slots.max() + 1, slots)) - 1)[slots], np.array(xi)


def _on_face(mesh: TaggedMesh, facets: Indices, cells: Indices, geometry: Floats) -> NDArray[np.uint8]:
    """Return 1 at each node of `cells` whose place depends only on mesh nodes of these facets."""
    on = marked(len(mesh.points), facets)
    near = np.flatnonzero(on[mesh.cells].any(axis=1))
    held = ~(~on[mesh.cells[near]] @ (geometry.T != 0))
    return marked(cells.max() + 1, cells[near][held]).astype(np.uint8)


def _single(arrays: Mapping[str, Floats]) -> dict[str, NDArray[Any]]:
    return {name: values.astype(np.float32) for name, values in arrays.items()}


def _write_arrays(file: BinaryIO, tag: str, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write arrays as one XML element. meshio's writer is several times slower, and leaves out the field data."""
    file.write(f"<{tag}>\n".encode())
    for name, values in arrays.items():
        data = values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
        blocks = [zlib.compress(data[at : at + BLOCK_BYTES], level=1) for at in range(0, len(data), BLOCK_BYTES)]
        header = np.array([len(blocks), BLOCK_BYTES, len(data) % BLOCK_BYTES, *map(len, blocks)], "<u4")
        kind = f"{TYPE_NAMES[values.dtype.kind]}{8 * values.itemsize}"
        size = f'NumberOfTuples="{len(values)}"'
        if values.ndim > 1:
            size += f' NumberOfComponents="{values.shape[1]}"'
        opening = f'<DataArray type="{kind}" Name="{html.escape(name)}" {size} format="binary">'
        file.write(opening.encode("ascii", "xmlcharrefreplace"))
        file.writelines([base64.b64encode(header.tobytes()), base64.b64encode(b"".join(blocks)), b"</DataArray>\n"])
    file.write(f"</{tag}>\n".encode())
