"""A case's inputs as a report lists them. File paths are cut to their names, to keep the user's folders private."""

import json
from collections.abc import Mapping
from datetime import date
from pathlib import PureWindowsPath
from typing import Any

from fieldsim.case.keys import flattened
from fieldsim.case.model import Case, Report
from fieldsim.report.page import Block, Facts, Table, Text
from fieldsim.versions import versions

SOLID_HEADER = ("Solid", "Relative permittivity", "Strength at 1 mm (kV/mm rms)", "Wettability class")


def titles(name: str, report: Report) -> tuple[str, dict[str, str]]:
    """Return a page's title and its title block."""
    entries = {
        "Case": name,
        "Author": report.author,
        "Revision": report.revision,
        "Date": date.today().isoformat(),
        "Program": f"fieldsim {versions()['fieldsim']}",
    }
    return (report.title or "").strip() or name, {label: text for label, text in entries.items() if text}


def setting_text(value: object) -> str:
    """Return a value with all its digits, so that it can be typed in again."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).removesuffix(".0")


def file_name(path: str) -> str:
    """Return the name without its folders, on whichever system the path was written."""
    return PureWindowsPath(path).name


def settings_facts(resolved: Mapping[str, Any]) -> list[Facts]:
    """Return a block for each table of the case file that can change a result."""
    tables = {
        name: flattened(keys) for name, keys in resolved.items() if isinstance(keys, Mapping) and name != "report"
    }
    if "file" in (geometry := tables.get("geometry", {})):
        geometry["file"] = geometry["file"] and file_name(geometry["file"])
    return [
        Facts({key: setting_text(value) for key, value in keys.items() if value is not None}, f"[{name}]")
        for name, keys in tables.items()
    ]


def inputs(case: Case) -> list[Block]:
    resolved = case.resolved()
    blocks: list[Block] = []
    if (geometry := resolved.get("geometry")) and (file := geometry.pop("file", None)):
        blocks.append(Facts({"Geometry file": file_name(file), "SHA-256 checksum": geometry.pop("sha256")}))
    if case.materials:
        blocks.append(_solids(case))
    blocks.append(Text("These are the keys of the case as it was solved, including those left at their defaults."))
    return [*blocks, *(facts for facts in settings_facts(resolved) if facts.values)]


def _solids(case: Case) -> Table:
    """Return the table of materials, in which solids with the same properties share a row."""
    names: dict[tuple[float, float, int], list[str]] = {}
    for name, each in case.materials.items():
        names.setdefault((each.permittivity, each.strength_kv_mm, each.wettability_class), []).append(name)
    note = "Wettability runs from class 1, where water stands in beads, to class 7, where it spreads into a film."
    return Table(SOLID_HEADER, [(", ".join(own), *values) for values, own in names.items()], note)
