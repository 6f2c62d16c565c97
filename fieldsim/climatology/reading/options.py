"""The `--column ROLE=NAME:UNIT` options of a weather log, as users give them and as messages show them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from fieldsim.climatology.reading.roles import ROLES, role_of
from fieldsim.climatology.reading.units import Unit, unit_called, unit_names
from fieldsim.errors import InputError
from fieldsim.files.names import matching, name_key
from fieldsim.files.tables import Table

_ALIASES = {name_key(role): role for role in ROLES} | {"surface": "surface_temperature"}


@dataclass(frozen=True)
class Choice:
    """The column that the user chose for a role, or None to go without one, and the unit if the user gave it."""

    column: str | None
    unit: Unit | None = None


def option(role: str, name: str = "NAME", unit: str = "") -> str:
    """Return an option as it can be pasted into a shell."""
    value = f"{role}={name}:{unit}" if unit else f"{role}={name}"
    return f"--column {value}" if re.fullmatch(r"[\w=:.%/-]+", value) else f'--column "{value}"'


def choices_of(table: Table, columns: Mapping[str, str]) -> dict[str, Choice]:
    """Return the user's choices by role, with the names as the table spells them."""
    choices: dict[str, Choice] = {}
    for key, text in columns.items():
        role = _ALIASES.get(name_key(key)) or role_of(key)
        if role is None:
            raise InputError(f"{option(key, text)}: {key!r} is not a role. The roles are {', '.join(ROLES)}.")
        if role in choices:
            raise InputError(f"{option(key, text)}: the role {role} is given twice. Give it once.")
        choices[role] = _choice(table, role, text.strip())
    return choices


def _choice(table: Table, role: str, text: str) -> Choice:
    if text.casefold() == "none":
        if role in ("time", "temperature"):
            raise InputError(f"{option(role, text)}: a log needs the {role}. Name its column with {option(role)}.")
        return Choice(None)
    name, colon, ending = text.rpartition(":")
    if colon and (unit := unit_called(role, ending)) and text not in table.columns:
        return Choice(_column(table, name), unit)
    if colon and not matching(text, table.columns) and matching(name, table.columns):
        raise InputError(f"{option(role, text)}: {ending!r} is not a unit for this role. Use {unit_names(role)}.")
    return Choice(_column(table, text))


def _column(table: Table, name: str) -> str:
    """Return the column that a name means. The name may stop at the comma before the unit."""
    shortened = [column for column in table.columns if name_key(column.partition(",")[0]) == name_key(name)]
    return shortened[0] if len(shortened) == 1 and name not in table.columns else table.find(name)
