"""A geometry file, held in memory so that no file beside it is ever opened and workers need no shared disk."""

import codecs
import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from geometries import files
from geometries.errors import GeometryError
from geometries.files.step_references import lacks_parts

MAX_BYTES = 100_000_000
MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "in": 25.4}
Kind = Literal["step", "brep", "msh", "dxf", "drawing"]
"""The kind of a geometry file. "drawing" stands for parts that are drawn in the case itself."""
KINDS: dict[str, Kind] = {
    ".step": "step",
    ".stp": "step",
    ".brep": "brep",
    ".brp": "brep",
    ".msh": "msh",
    ".dxf": "dxf",
}
# For each kind: the text near the start of such a file, and a text that a truncated file lacks.
MARKS = {
    "step": (b"ISO-10303-21", b"END-ISO-10303-21"),
    "brep": (b"CASCADE Topology", b"TShapes"),
    "msh": (b"$MeshFormat", b"$EndElements"),
}
STEP_UNITS = {b"MILLI": "mm", b"CENTI": "cm", b"": "m", b"INCH": "in"}


@dataclass(frozen=True)
class GeometryFile:
    """The name and content of a geometry file. Two files are equal if their content is."""

    kind: Kind
    sha256: str
    name: str = field(compare=False, repr=False)
    content: bytes = field(compare=False, repr=False)

    @cached_property
    def stated_unit(self) -> str | None:
        """The length unit that a STEP or DXF file states. It is "other" for several, or one that no case can name."""
        if self.kind == "dxf":
            return files.unit_of(self.name, self.content)
        if self.kind != "step":
            return None
        units = re.findall(rb"=\s*\(([^;]*?LENGTH_UNIT[^;]*);", self.content)
        converted = {
            name.upper() for unit in units for name in re.findall(rb"CONVERSION_BASED_UNIT\s*\(\s*'(\w*)", unit)
        }
        metric = {prefix for unit in units for prefix in re.findall(rb"SI_UNIT\s*\(\s*[$.](\w*)", unit)}
        names = {
            STEP_UNITS.get(name.removesuffix(b"METRE").removesuffix(b"METER"), "other") for name in converted or metric
        }
        return "other" if len(names) > 1 else next(iter(names), None)


def read_file(path: Path) -> GeometryFile:
    if path.suffix.lower() == ".geo":
        raise GeometryError(
            f"{path.name} is a script, which could run commands, so it is not read. Save its mesh as .msh in Gmsh."
        )
    if path.suffix.lower() not in KINDS:
        raise GeometryError(
            f"{path.name} is not a known kind of file. Use STEP (.step, .stp), BREP (.brep), DXF or Gmsh's .msh."
        )
    if not path.is_file():
        raise GeometryError(f"{path}: no such file.")
    status = path.stat()
    if status.st_size > MAX_BYTES:
        raise GeometryError(f"{path.name} has {status.st_size:,} bytes, past the limit of {MAX_BYTES:,}.")
    try:
        return _read(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise GeometryError(f"{path} cannot be read ({error.strerror}).") from None


# The result is cached, because every point of a sweep asks for the file again.
@lru_cache(maxsize=4)
def _read(path: Path, *_version: int) -> GeometryFile:
    content, kind = path.read_bytes().removeprefix(codecs.BOM_UTF8), KINDS[path.suffix.lower()]
    start, whole = MARKS.get(kind, (b"", b""))
    if start not in content[:4096]:
        raise GeometryError(f"{path.name} is not a {kind.upper()} file: it does not start like one. Export it again.")
    if whole not in content:
        raise GeometryError(f"{path.name} is truncated: it ends before {whole.decode()}. Export or copy it again.")
    if kind == "brep" and not _has_all_shapes(content):
        raise GeometryError(f"{path.name} is truncated: it has fewer shapes than it declares. Export or copy it again.")
    if kind == "step" and lacks_parts(content):
        raise GeometryError(
            f"{path.name} refers to other files for its parts, and those are not read. Export the assembly as one file."
        )
    return GeometryFile(kind, hashlib.sha256(content).hexdigest(), path.name, content)


def _has_all_shapes(brep: bytes) -> bool:
    """Return whether a BREP file has all its records, each ended by a star. OpenCASCADE hangs if one is missing."""
    declared = re.search(rb"TShapes (\d+)", brep)
    return bool(
        declared
        and brep.count(b"*", declared.end()) >= int(declared[1])
        and re.search(rb"\*\s+\S", brep[brep.rfind(b"*") :])
    )
