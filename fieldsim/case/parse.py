"""Building a checked case from a document and a set of changes."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from fieldsim.case.arrangement import arrangement_of, file_inventory, geometry_errors
from fieldsim.case.keys import (
    ELECTRODES,
    PARAMETERS,
    PARTS,
    check_key,
    flattened,
    not_a_setting,
    part_and_property,
    settings,
)
from fieldsim.case.materials import MATERIALS
from fieldsim.case.model import Case
from fieldsim.case.parts import MAX_POINTS, METAL_KEYS, SHAPE_KEYS, Drawn
from fieldsim.errors import InputError
from geometries.arrangement import Arrangement
from geometries.files.geometry_file import GeometryFile, read_file
from geometries.shapes import SHAPES

# These properties say what a part is.
KINDS = ("material", "role")
# These hints on how to write each key that holds positions are added to its error messages.
FORMAT_HINTS = {
    "insulator.profile_mm": "Write each position as [r, z], as in [[25, 0], [25, 130]].",
    "droplets.positions_mm": "Write each position as [x, y] on a slab, or as [x, y, z], as in [[0, 5], [3, 5]].",
    "geometry.cut_ends_mm": "Write each position as [x, y, z] within one list, as in [[0, 0, 200]].",
    "geometry.parts.rectangle_mm": "Write two corners, as [x0, y0, x1, y1].",
    "geometry.parts.circle_mm": "Write the centre and the radius, as [x, y, radius].",
    "geometry.parts.polygon_mm": f"Write 3 to {MAX_POINTS} corners, as [[0, 0], [9, 0], [0, 5]].",
    "geometry.parts.line_mm": f"Write 2 to {MAX_POINTS} points, as [[20, 0], [20, 100]].",
    "geometry.parts.repeat.step_mm": "Write the step as [x, y].",
    "report.cuts.through_mm": "Write the point as [x, y, z].",
}
# A change to the key on the left drops the base case's values of the keys on the right.
DISPLACES = {
    "slab.material": ["slab.permittivity"],
    "insulator.material": ["insulator.permittivity"],
    # The reverse does not hold, since one size cannot replace a whole profile.
    "insulator.profile_mm": [key for key in settings() if re.match(r"insulator\.(height|diameter|sheds)", key)],
    "geometry.file": ["geometry.sha256"],
    "geometry.axis": ["geometry.depth_mm"],
    "geometry.depth_mm": ["geometry.axis", "geometry.axis_at"],
    "droplets.positions_mm": ["droplets.count", "droplets.layout"],
    "droplets.count": ["droplets.positions_mm"],
    "droplets.layout": ["droplets.positions_mm"],
}
for _section, _settings in Case():
    for _key, _others in getattr(_settings, "alternatives", ()):
        DISPLACES[f"{_section}.{_key}"] = [f"{_section}.{other}" for other in _others]
        DISPLACES |= {f"{_section}.{other}": [f"{_section}.{_key}"] for other in _others}


@geometry_errors()
def build_case(
    document: Mapping[str, Any],
    changes: Mapping[str, Any] | None = None,
    folder: Path = Path(),
    file: GeometryFile | None = None,
) -> Case:
    """Return the checked case of a document, after changing the settings that `changes` names by dotted key.

    A [sweep] table is ignored. The geometry file is read from `folder`, unless it is given as `file`.
    """
    own = {name: value for name, value in document.items() if name != "sweep"}
    flat = {key: value for key, value in flattened(own).items() if value is not None}
    changes = {check_key(key): value for key, value in flattened(changes or {}).items()}
    for key, value in changes.items():
        if key.startswith(f"{PARAMETERS}.") and key not in flat:
            known = [each.partition(".")[2] for each in flat if each.startswith(f"{PARAMETERS}.")]
            raise InputError(f"{key} is no parameter of this case, which has {', '.join(known) or 'none'}.")
        stale = DISPLACES.get(key, [])
        electrode = key.removesuffix(".shape")
        if electrode in ELECTRODES and value != flat.get(key, "plate"):
            stale = [old for old in flat if old.startswith(electrode)]
        if key == "droplets.layout" and value == "anywhere":
            stale = [*stale, "droplets.count"]
        flat = {old: kept for old, kept in flat.items() if old not in stale}
    of_parts = sorted((key for key in changes if key.startswith(f"{PARTS}.")), key=_precedence)
    flat |= {key: _plain(key, value) for key, value in changes.items() if key not in of_parts}
    if of_parts and flat.get("geometry.file"):
        file = file or read_file(folder / str(flat["geometry.file"]))
    for key in of_parts:
        flat[PARTS] = _with_part_changed(flat.get(PARTS, {}), key, _plain(key, changes[key]), file)
    try:
        case = Case.model_validate(_nested(flat))
    except ValidationError as error:
        raise InputError("\n".join(dict.fromkeys(_explain(fault) for fault in error.errors()[:10]))) from None
    case._folder = folder.absolute() if case.geometry else Path()
    case._file = file
    _check(arrangement_of(case))
    return case


def _precedence(key: str) -> int:
    """Return a sort key that sets a whole part first, then its material or role, and then its other properties."""
    leaf = part_and_property(key)[1]
    return 0 if not leaf else 1 if leaf in KINDS else 2


def _entry_of(name: str, parts: Mapping[str, Any], file: GeometryFile | None) -> Any:
    """Return a part's own entry, or else that of the group that it belongs to, or else None."""
    if name in parts or not (parts and file):
        return parts.get(name)
    group = file_inventory(file).covering(name, parts)
    return None if group is None else parts[group]


def _as_table(entry: Any) -> dict[str, Any]:
    if isinstance(entry, str):
        return {"material" if entry in MATERIALS else "role": entry}
    return dict(entry) if isinstance(entry, Mapping) else {}


def _with_part_changed(parts: Mapping[str, Any], key: str, value: Any, file: GeometryFile | None) -> dict[str, Any]:
    """Return the parts with a new role for one, or with one new property while its other properties stay."""
    name, leaf = part_and_property(key)
    before = _as_table(_entry_of(name, parts, file) if leaf else parts.get(name))
    shape = {each: before.pop(each) for each in Drawn.model_fields if each in before}
    if not leaf:
        keeps_shape = shape and _as_table(value) and _as_table(value).keys().isdisjoint(SHAPE_KEYS)
        return {**parts, name: shape | _as_table(value) if keeps_shape else value}
    if not before and leaf not in KINDS:
        raise InputError(
            f"{key} changes one property, but no single entry of {PARTS} says what {name!r} is. Check the name with "
            "`fieldsim inspect`, or set the part's material or role too."
        )
    if leaf.startswith("repeat."):
        leaf, value = "repeat", _as_table(shape.get("repeat")) | {leaf.removeprefix("repeat."): value}
    if leaf in Drawn.model_fields:
        kept = {each: own for each, own in shape.items() if not {each, leaf} <= set(SHAPE_KEYS)}
        return {**parts, name: before | kept | {leaf: value}}
    if (leaf == "role" and value != "live") or before.get("role") in ("air", "ignore"):
        before = {}
    if before and bool(before.keys() & METAL_KEYS) != (is_metal := leaf in METAL_KEYS):
        if leaf not in KINDS:
            kind, cure = ("a live part", "Make it live") if is_metal else ("a solid", "Give it a material")
            raise InputError(
                f"{key} is a property of {kind}, but {name!r} is {before.get('role', 'solid')!r}. {cure} first."
            )
        before = {}
    return {**parts, name: before | shape | {leaf: value}}


# The check is cached, because all weathers of a sweep have the same arrangement.
@lru_cache(maxsize=8)
def _check(arrangement: Arrangement) -> None:
    arrangement.check()


def changed(case: Case, changes: Mapping[str, Any]) -> Case:
    """Return the case with the changes applied. Its other tables and its geometry file's content are reused."""
    named = {key.partition(".")[0] for key in changes}
    document = case.model_dump(include=named, exclude_unset=True)
    for side in ("live", "ground"):
        if side in document.get("electrodes", {}):
            document["electrodes"][side]["shape"] = getattr(case.electrodes, side).shape
    tables = {name: getattr(case, name) for name in case.model_fields_set}
    file = None if "geometry.file" in flattened(changes) else case._file
    return build_case(tables | document, changes, case._folder, file)


def _plain(key: str, value: Any) -> Any:
    """Return a plain Python value for the key. Ranges, numpy and spreadsheets give 4.0 for a count of 4."""
    value = value.tolist() if hasattr(value, "tolist") else value
    whole = isinstance(value, float) and value.is_integer()
    return int(value) if whole and key in settings() and settings()[key].annotation in (int, int | None) else value


def _nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for key, value in flat.items():
        *tables, leaf = key.split(".")
        table = document
        for name in tables:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise InputError(f"{name} is a table, but has the value {table!r}. Remove that value.")
        if value is not None:
            table[leaf] = {**table.get(leaf, {})} if value == {} else value
    return document


def _explain(fault: ErrorDetails) -> str:
    """Return one of pydantic's errors as a message that names the key, the value and the cure."""
    kind, value, place = fault["type"], fault["input"], fault["loc"]
    shape = place[2] if place[:1] == ("electrodes",) and len(place) > 2 else None
    key = ".".join(part for part in (place[:2] + place[3:] if shape else place) if isinstance(part, str))
    shown = repr(value) if len(repr(value)) < 60 else f"{repr(value)[:56]} ..."
    if kind == "extra_forbidden":
        if shape and key in settings():
            keys = ", ".join(SHAPES[str(shape)].model_fields)
            return f"{key} is not a setting of a {shape}, which has {keys}."
        return not_a_setting(next(iter(flattened({key: value})), key))
    if kind == "value_error":
        message = str(fault["ctx"]["error"])
        if not key:
            return message
        return f"{key}.{message}" if isinstance(value, dict) else f"{key} = {shown} {message}"
    if kind == "union_tag_invalid":
        return f"{key}.shape = {value['shape']!r} is not a shape. Use one of {', '.join(SHAPES)}."
    if kind in ("model_type", "model_attributes_type", "union_tag_not_found"):
        example = '{ shape = "needle" }' if key in ELECTRODES else "a table of keys"
        return f"{key} = {shown} is not allowed. Write {example}."
    form = FORMAT_HINTS.get(f"{PARTS}.{part_and_property(key)[1]}" if key.startswith(PARTS) else key)
    if form and kind in ("missing", "too_short", "too_long", "tuple_type"):
        if isinstance(place[-1], int):
            return f"{key} has the entry {shown}. {form}"
        if kind == "tuple_type" or key not in settings() or key.startswith(PARTS):
            return f"{key} {'is missing' if kind == 'missing' else f'= {shown} is not allowed'}. {form}"
    if kind == "missing":
        return f"{key} is missing. Add it."
    if kind in ("int_type", "float_type") and isinstance(value, str):
        return f"{key} = {shown} is text. Write a number, with a decimal point and no quotes or unit."
    cure = re.sub(r"^(Input|Tuple|String) should", "It should", fault["msg"]).replace(" after validation", "")
    return f"{key} = {shown} is not allowed. {cure.replace('valid tuple', 'list')}."
