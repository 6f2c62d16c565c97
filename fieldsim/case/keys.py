"""Dotted keys: the one way to name a setting in --set, --vary and a table's header."""

import difflib
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from fieldsim.case.drawing import counting_parameters
from fieldsim.case.model import Case, Cut, DryBand, Limit
from fieldsim.case.parts import Conductor, Part, Repeat
from fieldsim.errors import InputError
from geometries.shapes import SHAPES
from geometries.slab.ribs import Rib

ELECTRODES = ("electrodes.live", "electrodes.ground")
TEXTS = ("name", "geometry.file", "geometry.sha256", "report.title", "report.author", "report.revision")
PARTS, PARAMETERS, LIMITS = "geometry.parts", "parameters", "rating.limits"
# The entries of these tables have the user's own names.
NAMED = tuple(f"{table}." for table in (PARTS, PARAMETERS, LIMITS))
LISTS: dict[str, type[BaseModel]] = {"pollution.dry_bands": DryBand, "slab.ribs": Rib, "report.cuts": Cut}


class _Settings(dict[str, FieldInfo]):
    """The fields by dotted key. Keys that hold the user's own names cannot be listed, but can be looked up."""

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or str(key).startswith(NAMED)

    def __missing__(self, key: str) -> FieldInfo:
        if key.startswith(f"{PARTS}."):
            return part_keys().get(part_and_property(key)[1]) or self[PARTS]
        if key.startswith(f"{LIMITS}."):
            return Limit.model_fields.get(key.rpartition(".")[2]) or self[LIMITS]
        if key.startswith(f"{PARAMETERS}."):
            return FieldInfo.from_annotation(float)
        raise KeyError(key)


@cache
def part_keys() -> dict[str, FieldInfo]:
    """Return the keys that a part of a geometry can have, such as `permittivity` and `repeat.count`."""
    return dict(_walk(Part, "")) | dict(_walk(Conductor, "")) | {"repeat": Part.model_fields["repeat"]}


def part_and_property(key: str) -> tuple[str, str]:
    """Return the name and the property in a part's key. The property is empty if the key names the whole part."""
    rest = key.removeprefix(f"{PARTS}.")
    leaf = max((each for each in part_keys() if rest.endswith(f".{each}")), key=len, default="")
    return rest.removesuffix(f".{leaf}") if leaf else rest, leaf


def number_kind(case: Case, key: str) -> type[int] | type[float] | None:
    """Return int, float or None, by the numbers that a key takes. A parameter that counts copies takes int."""
    counting = counting_parameters(case.geometry) if case.geometry else ()
    if key.endswith(".repeat.count") or key in (f"{PARAMETERS}.{name}" for name in counting):
        return int
    return next((kind for kind in (int, float) if kind in _kinds(settings()[key].annotation)), None)


def _kinds(annotation: Any) -> list[Any]:
    is_union = get_origin(annotation) in (Annotated, Union, UnionType)
    return [kind for each in get_args(annotation) for kind in _kinds(each)] if is_union else [annotation]


@cache
def settings() -> dict[str, FieldInfo]:
    """Return the field of every dotted key. An electrode has the size keys of all shapes."""
    found = _Settings(_walk(Case, ""))
    for electrode in ELECTRODES:
        for shape in SHAPES.values():
            found.update(_walk(shape, f"{electrode}."))
    return found


def table_of(info: FieldInfo) -> type[BaseModel] | None:
    """Return the model of a key that is a required or optional table, or None for any other key."""
    kind = get_args(info.annotation)[0] if info.default is None else info.annotation
    return kind if isinstance(kind, type) and get_origin(kind) is None and issubclass(kind, BaseModel) else None


def _walk(model: type[BaseModel], prefix: str) -> Iterator[tuple[str, FieldInfo]]:
    for name, info in model.model_fields.items():
        if table := table_of(info):
            yield from _walk(table, f"{prefix}{name}.")
        else:
            yield prefix + name, info


def not_a_setting(key: str) -> str:
    """Return the error message for an unknown key. It suggests a similar key, or else lists those of the table."""
    listed = [key for owner, entry in LISTS.items() for key, _ in _walk(entry, f"{owner}.")]
    table, _, leaf = key.lower().rpartition(".")
    if key.startswith((f"{PARTS}.", f"{LIMITS}.")):
        table = key.rpartition(".")[0]
        entry = Limit if key.startswith(LIMITS) else Repeat if table.endswith(".repeat") else None
        listed = [f"{table}.{name}" for name in (entry.model_fields if entry else part_keys())]
    known = [*settings(), *Case.model_fields, "sweep", *listed]
    own = {each.rpartition(".")[2]: each for each in known if each.rpartition(".")[0] == table}
    nearest = (
        [own[name] for name in difflib.get_close_matches(leaf, own, 1, 0.75)]
        or [each for each in own.values() if f"_{leaf}_" in f"_{each.rpartition('.')[2]}_"]
        or [each for each in difflib.get_close_matches(key.lower(), known, 3, 0.85) if each.endswith(f".{leaf}")]
        or [each for each in known if each.rpartition(".")[2] == leaf and each != key]
    )
    if nearest:
        return f"{key} is not a setting. Did you mean {nearest[0]}?"
    return f"{key} is not a setting. " + (
        f"[{table}] has {', '.join(own)}." if table and own else "See docs/case-keys.md."
    )


def check_key(key: str) -> str:
    if key not in settings():
        inside = [known for known in settings() if known.startswith(f"{key}.")]
        raise InputError(f"{key} is a table. Name a key in it, such as {inside[0]}." if inside else not_a_setting(key))
    return key


def parse_value(key: str, text: str) -> Any:
    """Return the value of a text from a command line or a cell. It is TOML, or else bare text such as `needle`."""
    text = text.strip()
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        try:
            value = float(text)  # TOML refuses .5 and 05
        except ValueError:
            return text
    return text if key in TEXTS and not isinstance(value, str) else value


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Return the changes that KEY=VALUE texts give. Of two values for one key, the later one wins."""
    changes = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write KEY=VALUE, such as droplets.count=4.")
        changes[key.strip()] = parse_value(key.strip(), text)
    return changes


def flattened(document: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested tables as dotted keys. A geometry's parts stay one table, since their names may hold dots."""
    flat: dict[str, Any] = {}
    for key, value in document.items():
        nested = value and isinstance(value, Mapping) and not (prefix + key).startswith(PARTS)
        flat |= flattened(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat
