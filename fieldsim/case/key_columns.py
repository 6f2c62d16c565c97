"""Reading a table's columns as case settings: which columns are dotted keys, and what each row changes."""

import difflib
import logging
import re
from collections.abc import Collection, Iterable
from typing import Any
from unicodedata import normalize

from fieldsim.case.keys import ELECTRODES, LIMITS, NAMED, PARAMETERS, not_a_setting, parse_value, settings
from fieldsim.case.model import Case
from fieldsim.case.parse import DISPLACES
from fieldsim.errors import InputError
from fieldsim.files.names import unit_of, without_unit, words_of
from fieldsim.files.tables import Table, listed

# This turns a header's unit into its spelling in a key's name.
UNIT_SPELLINGS = str.maketrans({"%": "percent", "μ": "u", "/": "_", " ": "", "^": ""})
# Words of a header or a key that do not say which quantity it is.
_FILLERS = re.compile(
    r"[mck]?m2?|[hkm]?pa|m?bar|torr|psi|atm|[ckshv%]|min|kv|k?hz|deg|degc|percent|pct|mg|[uμ]l|of|in|ambient|room|applied|test"
)
_SYNONYMS = {
    "rh": "humidity",
    "temp": "temperature",
    "wind": "speed",
    "velocity": "speed",
    "drop": "droplet",
    "number": "count",
    "spacing": "gap",
    "distance": "gap",
    "hv": "live",
}
# A header of only these words is as likely to be the user's own label as a key.
_COMMON_WORDS = {"count", "file", "kind", "name", "outdoor", "rate", "salt", "state", "unit", "up"}
# These keys change no row's result, so they are never suggested: "t (s)" is a time and "Author" is a label.
_NEVER_MEANT = ("condensation.time_constant_s", "report.", "geometry.axis_at", PARAMETERS, LIMITS)


def key_columns(table: Table, labels: Collection[str] = ()) -> dict[str, str]:
    """Return the column of each key. Refuse a column that only resembles a key, unless it is among `labels`."""
    found: dict[str, str] = {}
    for column in table.columns:
        key = _as_key(column)
        if column in labels or key in ("name", PARAMETERS):
            continue
        place, as_label = f"{table.source}, column {column!r}", "If it is only a label, name it in `ignore=`."
        if key in settings():
            if not key.startswith(NAMED):
                _check_unit(table, column, key)
            if column in table.hidden:
                raise InputError(f"{place} is hidden. Show it to apply it, or name it in `ignore=`.")
            if found.setdefault(key, column) != column:
                raise InputError(f"{table.source}: {found[key]!r} and {column!r} are both {key}. Remove one.")
        elif meant := _keys_meant_by(column):
            raise InputError(
                f"{place} is not a case key, so it would not be applied. Did you mean {' or '.join(meant[:4])}? "
                f"If so, rename it and give its values in that key's unit. {as_label}"
            )
        elif _resembles_a_key(key):
            raise InputError(f"{place}: {not_a_setting(key)} {as_label}")
    if not found:
        raise InputError(f"{table.source} has no column named by a case key, such as electrodes.gap_mm.")
    return found


def _as_key(column: str) -> str:
    for table in (each for each in NAMED if column.casefold().startswith(each)):
        # The user's own name keeps its case, blanks and brackets. Only a final (mm), a drawing's unit, is dropped.
        return table + re.sub(r"\s*[(\[]mm[)\]]$", "", column[len(table) :])
    return re.sub(r"\s*\.\s*", ".", without_unit(column)).casefold().replace(" ", "_")


def warn_unused_columns(table: Table, columns: Iterable[str]) -> None:
    if names := listed(columns):
        logging.getLogger(__name__).warning("%s: not applied, only carried along as labels: %s.", table.source, names)


def _keys_meant_by(column: str) -> list[str]:
    """Return the keys that a header may mean: Pressure (kPa) and p (kPa) both suggest air.pressure_kpa."""
    said, unit = _significant_words(column), unit_of(column).lstrip("°")
    initial = words_of(column)[0] if re.fullmatch(r"[^\W\d](\W.*|_[^_]+)", column) else None
    meant = []
    for key in settings():
        section, _, leaf = key.rpartition(".")
        # A count takes its subject from the name of its table, so Droplets suggests droplets.count.
        subject = _significant_words(section.rpartition(".")[2] if leaf == "count" else leaf)[-1:]
        named = bool(subject) and subject[0] in said and set(said) <= set(_significant_words(key))
        is_table = any(other.startswith(f"{key}.") for other in settings())
        by_symbol = initial is not None and leaf.startswith(initial) and leaf.endswith(f"_{unit}") and unit != "mm"
        is_suggested = (named and not set(said) <= _COMMON_WORDS) or by_symbol
        if is_suggested and not is_table and not key.startswith(_NEVER_MEANT):
            meant.append(key)
    return meant


def _significant_words(name: str) -> list[str]:
    words = (word.removesuffix("s") for word in words_of(name) if not _FILLERS.fullmatch(word))
    return [_SYNONYMS.get(word, word) for word in words]


def _resembles_a_key(name: str) -> bool:
    section, dot, rest = name.partition(".")
    return bool(
        (dot and rest and difflib.get_close_matches(section, Case.model_fields, 1, 0.8))
        or difflib.get_close_matches(name, [key for key in settings() if "." in key], 1, 0.85)
    )


def _check_unit(table: Table, column: str, key: str) -> None:
    written = normalize("NFKC", column).removeprefix(without_unit(column)).strip(" ()[]")
    unit = written.casefold().translate(UNIT_SPELLINGS)
    unit = "deg" if unit in ("°", "degrees") else re.sub(r"^(°|º|deg)c$", "c", unit)
    plain = unit in ("", "-") or (key.endswith("_k") and unit == "c")
    if not plain and not key.endswith(f"_{unit}"):
        raise InputError(
            f"{table.source}, column {column!r}: the unit {written!r} is not that of {key}. "
            "Convert the values to the unit in the key's name."
        )


def row_changes(table: Table, columns: dict[str, str]) -> list[dict[str, Any]]:
    """Return each row's changes by key. A cell may be empty only for a key that need not apply to every row."""
    rows: dict[int, dict[str, Any]] = {row: {} for row in table.cells.index}
    for key, column in columns.items():
        setting = settings()[key]
        sized = key.startswith(ELECTRODES) and not key.endswith(".shape")
        optional = sized or setting.default in (None, ()) or any(k in columns for k in DISPLACES.get(key, ()))
        free_text = setting.annotation in (str, str | None)
        cells = table.written(column)
        for row, value in (cells if free_text else table.values(column)).items():
            if value is None:
                if not optional:
                    raise InputError(f"{table.where(row, column)} is empty. Fill it in or delete the row.")
            elif free_text:
                rows[row][key] = str(value)
            elif isinstance(value, str):
                rows[row][key] = parse_value(key, value.casefold())
            elif ":" in str(cells[row]) and (not key.endswith("_s") or cells[row].count(":") == 1):
                raise InputError(f"{table.where(row, column)}: {cells[row]!r} is unclear. Write a plain number.")
            else:
                rows[row][key] = value
    return list(rows.values())
