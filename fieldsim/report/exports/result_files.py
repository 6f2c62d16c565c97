"""Writing a solved case to files that other programs can read."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldsim.analysis.profile import Profile
from fieldsim.errors import InputError
from fieldsim.files import outputs
from fieldsim.files.atomic import json_text
from fieldsim.files.safe_csv import columns_text
from fieldsim.files.unrecorded import MSH_MARK
from fieldsim.report.exports.vtu import write_vtu
from fieldsim.simulation.record import Simulation
from geometries.specimen import Specimen

CELL_TYPES = {3: "line3", 6: "triangle6", 10: "tetra10"}
# Gmsh keeps 127 bytes of a name.
MAX_NAME_BYTES = 110


def result_files(folder: Path, msh: bool) -> dict[Path, str]:
    """Return the files of a run, each with its kind."""
    kinds = {"result.json": "result", "profile.csv": "profile", "field.vtu": "field file", "mesh.msh": "mesh"}
    return {folder / name: kind for name, kind in kinds.items() if msh or kind != "mesh"}


def write_results(folder: Path, document: dict[str, Any], simulation: Simulation, msh: bool) -> None:
    """Write a run's files. All are complete before any replaces an old one, so a full disk keeps the earlier run."""
    mesh, source = folder / "mesh.msh", (document["case"].get("geometry") or {}).get("file")
    is_source = source is not None and Path(source).resolve() == mesh.resolve()
    if msh and is_source:
        raise InputError(f"{mesh} is this case's own geometry.file, so it is kept. Write elsewhere, or no mesh.")
    with outputs.writing(result_files(folder, msh)) as (result, profile, field, *new_mesh):
        result.write_bytes(json_text(document).encode())
        profile.write_bytes(columns_text(profile_columns(simulation.profile)).encode())
        write_vtu(field, simulation, safe_names(simulation.specimen.names))
        if new_mesh:
            write_msh(new_mesh[0], simulation.specimen)
        # The old result is removed first and the new one placed last, so files of two runs never mix.
        outputs.discard(folder / "result.json", "result")
        outputs.discard(folder / "report.html", "case report")
        if not is_source:
            outputs.discard(mesh, "mesh")


def profile_columns(profile: Profile) -> dict[str, NDArray[Any]]:
    """Return the columns of profile.csv, at 1 kV applied."""
    x, y, z = profile.points_mm.T
    phasors = {f"E{axis}_{{}}_kv_cm": values for axis, values in zip("xyz", profile.field_kv_cm.T, strict=True)}
    phasors["potential_{}_kv"] = profile.potential_kv
    columns = {"distance_cm": profile.distance_cm, "x_mm": x, "E_kv_cm": profile.magnitude_kv_cm}
    for name, values in phasors.items():
        columns |= {name.format("real"): values.real, name.format("imag"): values.imag}
    return {**columns, "region": profile.regions, "y_mm": y, "z_mm": z}


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """Return a distinct name of one line for each, without the quotes and backslashes that a .msh file cannot hold."""
    safe: dict[str, str] = {}
    for name in names:
        text = "".join(letter if letter.isprintable() else "_" for letter in re.sub(r'["\\]', "_", name))
        text = text.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        safe[name] = f"{text} {len(safe) + 1}" if text in safe.values() else text
    return safe


def write_msh(path: Path, specimen: Specimen) -> None:
    """Write the mesh in Gmsh's format 2.2, with each region and face as a named physical group."""
    import meshio  # imported here, because most runs write no mesh

    mesh, symmetry = specimen.mesh, specimen.symmetry
    groups = [(mesh.dimension, mesh.cells[rows]) for rows in mesh.regions.values()]
    groups += [(mesh.dimension - 1, facets) for facets in mesh.faces.values()]
    named = zip(safe_names(specimen.names).values(), groups, strict=True)
    tags = [np.full(len(cells), tag) for tag, (_, cells) in enumerate(groups, 1)]
    model = meshio.Mesh(
        symmetry.placed(mesh.points),
        [(CELL_TYPES[cells.shape[1]], cells) for _, cells in groups],
        cell_data={"gmsh:physical": tags, "gmsh:geometrical": tags},
        field_data={name: np.array([tag, size]) for tag, (name, (size, _)) in enumerate(named, 1)},
    )
    meshio.gmsh.write(path, model, fmt_version="2.2", binary=True)
    with path.open("ab") as file:
        file.write(MSH_MARK)
