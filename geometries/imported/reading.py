"""Reading a user's file in the mesher's process, which a damaged file may crash or keep busy for ever."""

from typing import Any

from geometries.errors import GeometryError, MeshError, MesherUnavailableError
from geometries.files.geometry_file import GeometryFile
from geometries.meshing.resident import MESHER
from geometries.meshing.scene import CadQuery, MeshQuery

READING_LIMIT_S, READING_S_PER_MB = 20.0, 20.0


def read_by_gmsh(file: GeometryFile, query: CadQuery | MeshQuery) -> Any:
    """Return the mesher's answer to a query that reads this file."""
    try:
        return MESHER.ask(query, round(READING_LIMIT_S + READING_S_PER_MB * len(file.content) / 1e6))
    except MeshError as error:
        if type(error) is MesherUnavailableError:
            raise
        raise damaged(file, str(error)) from None


def damaged(file: GeometryFile, reason: str) -> GeometryError:
    return GeometryError(f"{file.name} is damaged or truncated, and cannot be read ({reason}). Export it again.")
