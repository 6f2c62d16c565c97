"""The `inspect` function, which lists the parts of a geometry file or of a case without solving anything."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from fieldsim import report as reports
from fieldsim.api import starter_case
from fieldsim.api.cases import CaseSource, load_case
from fieldsim.api.reporting import Reporting
from fieldsim.case.arrangement import arrangement_of, file_inventory, geometry_errors
from fieldsim.case.source import shipped_cases
from fieldsim.errors import InputError
from fieldsim.files.atomic import write_text
from fieldsim.files.outputs import check_folder
from fieldsim.files.paths import safe_name
from geometries.files.geometry_file import GeometryFile, read_file
from geometries.files.inventory import Inventory
from geometries.imported.arrangement import Imported

INSPECTION_FORMAT = 1


@dataclass(frozen=True)
class InspectedPart:
    """One body or face of a geometry. Its lengths are in the inspection's unit."""

    label: str
    """Its key in [geometry.parts]."""
    path: str
    """Its whole name in the file, or nothing."""
    kind: str
    """Either "body" or "face"."""
    low: list[float]
    size: list[float]
    """The size of its bounding box along x, y and z. The box starts at `low`."""
    dimension: int
    measure: float
    """Its volume, area or length, as its dimension is 3, 2 or 1."""
    needs_role: bool
    role: str | None
    """The role that the case gives it. Without a case, it has one only if its name leaves no doubt."""


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Reporting):
    """The parts of a geometry file or of a case."""

    path: Path
    file: GeometryFile
    inventory: Inventory
    roles: dict[str, str] | None = None
    """The role or material of each part, by its label. It is None for a file without a case."""
    section: str = ""
    """A sentence that says how the section of a case is solved."""
    warnings: Sequence[str] = ()

    @property
    def unit(self) -> str | None:
        """The unit of all lengths. If it is None, they are the file's own numbers."""
        return "mm" if self.roles or self.file.stated_unit == "other" else self.file.stated_unit

    @cached_property
    def parts(self) -> list[InspectedPart]:
        return [
            InspectedPart(
                part.label,
                part.path,
                "body" if self.inventory.is_body(part) else "face",
                part.points.min(axis=0).tolist(),
                (part.points.max(axis=0) - part.points.min(axis=0)).tolist(),
                part.dimension,
                part.measure,
                not part.optional,
                self.roles.get(part.label)
                if self.roles
                else starter_case.evident_role(part, self.inventory, self.file),
            )
            for part in self.inventory.parts
        ]

    def to_dict(self) -> dict[str, Any]:
        inventory = self.inventory
        return {
            "format": INSPECTION_FORMAT,
            "file": str(self.path),
            "is_case": bool(self.roles),
            "sha256": self.file.sha256,
            "unit": self.unit,
            "needs_unit": not self.roles and starter_case.needs_unit(self.file, inventory),
            "dimension": inventory.dimension,
            "possible_axes": inventory.possible_axes() if inventory.dimension == 2 else [],
            "section": self.section,
            "warnings": list(self.warnings),
            "low": inventory.low.tolist(),
            "size": (inventory.high - inventory.low).tolist(),
            "parts": [asdict(part) for part in self.parts],
        }

    def case_text(self, folder: Path | str = ".") -> str:
        """Return the text of a case to start from, with the path that leads from that folder to the geometry file."""
        folder, file = Path(folder).resolve(), self.path.parent.resolve() / self.path.name
        # Between two drives there is no relative path, and through the root none is of use.
        near = folder.parts[:2] == file.parts[:2]
        place = Path(os.path.relpath(file, folder)) if near else file
        return starter_case.case_text(self.file, self.inventory, place.as_posix())

    def save_case(self, folder: Path | str = ".") -> Path:
        """Write that case under the file's name, with a number if another file has it. Returns its path."""
        check_folder(Path(folder))
        text, stem, numbers = self.case_text(folder), safe_name(self.path.stem), count(2)
        path = Path(folder) / f"{stem}.toml"
        while os.path.lexists(path):
            if path.is_file() and path.read_bytes() == text.encode():
                return path
            path = path.with_name(f"{stem}-{next(numbers)}.toml")
        write_text(path, text)
        return path

    def _page(self) -> reports.page.Page:
        return reports.pages.inspection_page.inspection_page(self.inventory, self.to_dict())

    def __repr__(self) -> str:
        return f"<Inspection of {self.file.name}: {', '.join(part.label for part in self.parts)}>"


def inspect(file: CaseSource, changes: Mapping[str, Any] | None = None) -> Inspection:
    """Read the parts of a STEP, BREP, DXF or .msh file, or those of a case with a [geometry]. It writes no file."""
    if not isinstance(file, str | Path) or Path(file).suffix.lower() == ".toml" or str(file) in shipped_cases():
        return _of_case(file, changes)
    if changes:
        raise InputError(f"`changes=` applies to a case, and {Path(file).name} is a geometry file.")
    with geometry_errors():
        read = read_file(Path(file))
        inventory = file_inventory(read)
    offered = tuple(part for part in inventory.parts if not part.unlisted)
    return Inspection(Path(file).absolute(), read, replace(inventory, parts=offered))


def _of_case(source: CaseSource, changes: Mapping[str, Any] | None) -> Inspection:
    case = load_case(source, changes)
    if not (case.geometry and isinstance(arrangement := arrangement_of(case), Imported)):
        raise InputError(f"{case.name} has no [geometry], so it has no parts to list. The report of a run draws it.")
    solids = case.geometry.solids.items()
    words = case.geometry.roles | {name: each.material for name, each in solids if "material" in each.model_fields_set}
    shown = arrangement.as_solved()
    roles = {part.label: words[key] for part, key in shown.items()}
    path = Path(source).absolute() if isinstance(source, str | Path) else Path(case.name)
    return Inspection(
        path, arrangement.file, Inventory.of(case.name, list(shown)), roles, arrangement.section, arrangement.warnings
    )
