"""Choosing the column of a weather log for each quantity, and finding its unit."""

from fieldsim.climatology.reading.options import Choice, option
from fieldsim.climatology.reading.roles import SEA_LEVEL, STATION_LEVEL, role_of, role_text, words_in
from fieldsim.climatology.reading.units import UNITS, Unit, unit_called, unit_in, unit_names
from fieldsim.climatology.reading.values import Column, number_and_ending, plain_numbers
from fieldsim.errors import InputError
from fieldsim.files.tables import Table, listed

_OPTIONAL = ("pressure", "wind", "rain", "surface_temperature")
_LARGEST_FRACTION = 1.1


def choose_columns(table: Table, choices: dict[str, Choice], notes: list[str]) -> dict[str, Column]:
    """Return the column of each quantity that the log has. An unclear optional one is left out with a note."""
    found = {role: _candidates(table, choices, role) for role in ("temperature", "humidity", "dew_point", *_OPTIONAL)}
    if found["dew_point"] and "dew_point" in choices and "humidity" not in choices:
        found["humidity"] = []
    found["pressure"] = _at_station(found["pressure"], "pressure" in choices, notes)
    # Precipitation includes the rain, and the showers and snow that some services list beside it.
    found["rain"] = [name for name in found["rain"] if "precip" in words_in(name)] or found["rain"]
    required = ("temperature", "humidity" if found["humidity"] or not found["dew_point"] else "dew_point")
    chosen, doubts = {}, [_not_found(role) for role in required if not found[role]]
    if doubts:
        doubts.append(f"The columns are {listed(table.columns)}.")
    for role in filter(found.get, found):
        try:
            chosen[role] = _column(table, choices, role, found[role])
        except InputError as error:
            if role in required or role in choices:
                doubts.append(str(error))
            elif role in _OPTIONAL:
                notes.append(f"The {role_text(role)} was left out. {error}")
    if doubts:
        raise InputError(f"{table.source}: {' '.join(doubts)}")
    if "pressure" in chosen and not STATION_LEVEL.search(words_in(chosen["pressure"].name)):
        notes.append(
            f"The column {chosen['pressure'].name!r} was taken as the pressure at the station. "
            f"If it is reduced to sea level, leave it out with {option('pressure', 'none')}."
        )
    return chosen


def _candidates(table: Table, choices: dict[str, Choice], role: str) -> list[str]:
    """Return the column that the user named, or else those whose names suit the role, filled ones first."""
    if choice := choices.get(role):
        return [] if choice.column is None else [choice.column]
    taken = {choice.column for choice in choices.values()}
    names = [name for name in table.columns if role_of(name) == role and name not in taken]
    return [name for name in names if table.cells[name].notna().any()] or names[:1]


def _column(table: Table, choices: dict[str, Choice], role: str, names: list[str]) -> Column:
    """Return the only candidate column with its unit. Raise InputError if either is in doubt."""
    given = choices[role].unit if role in choices else None
    units = {name: given or unit_in(role, name) or _unit_in_cells(table, role, name) for name in names}
    if role in ("pressure", "wind", "rain"):
        units = {name: unit for name, unit in units.items() if unit} or units
    (name, unit), *others = units.items()
    if others and not _differ_in_unit_only(role, units):
        raise InputError(
            f"The {role_text(role)} could be {listed(units)}. Choose one, as in {_suggestion(role, name, unit)}."
        )
    if role == "humidity" and given is None and (unit is None or unit.name == "%"):
        unit = _per_cent(table, name)
    if unit is None:
        raise InputError(
            f"The column {name!r} states no unit for the {role_text(role)}. "
            f"Give it ({unit_names(role)}), as in {_suggestion(role, name, None)}."
        )
    return Column(role, name, unit)


def _unit_in_cells(table: Table, role: str, name: str) -> Unit | None:
    endings = (number_and_ending(str(cell))[1] for cell in table.cells[name].dropna().head(100))
    return next(filter(None, (unit_called(role, ending) for ending in endings if ending)), None)


def _per_cent(table: Table, name: str) -> Unit:
    numbers = plain_numbers(table.cells[name].dropna().drop_duplicates())
    if numbers[numbers < 99].max() <= _LARGEST_FRACTION and not numbers.between(99, 100).any():
        raise InputError(
            f"The humidity in {name!r} stays near or below 1, so it may be a fraction. "
            f"Say which with {option('humidity', name, 'fraction')} or {option('humidity', name, '%')}."
        )
    return UNITS["humidity"][0]


def _at_station(names: list[str], is_chosen: bool, notes: list[str]) -> list[str]:
    local = [name for name in names if is_chosen or not SEA_LEVEL.search(words_in(name))]
    if names and not local:
        notes.append(f"The pressure in {listed(names)} was left out, because it is reduced to sea level.")
    return [name for name in local if STATION_LEVEL.search(words_in(name))] or local


def _differ_in_unit_only(role: str, units: dict[str, Unit | None]) -> bool:
    """Return whether the columns give one reading in several units, as temp_c and temp_f do."""
    stems = {tuple(word for word in words_in(name).split() if not unit_called(role, word)) for name in units}
    return len(stems) == 1 and len(set(units.values()) - {None}) == len(units)


def _suggestion(role: str, name: str, stated: Unit | None) -> str:
    """Return the option to suggest. An unknown unit gets two examples, so that neither seems recommended."""
    return option(role, name) if stated else " or ".join(option(role, name, unit.name) for unit in UNITS[role][:2])


def _not_found(role: str) -> str:
    other = f", or the dew point with {option('dew_point', unit='C')}" if role == "humidity" else ""
    return f"No column was recognised as the {role}. Name it with {option(role, unit=UNITS[role][0].name)}{other}."
