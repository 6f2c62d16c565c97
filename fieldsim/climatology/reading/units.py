"""The units of a weather log's columns, and the values that each quantity can take."""

import re
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from fieldsim.climatology.reading.roles import words_in

_Reading = TypeVar("_Reading", float, pd.Series)


@dataclass(frozen=True)
class Unit:
    name: str
    """The unit's spelling in the `--column` option."""
    spellings: str
    """A pattern of the spellings in lower case, without blanks and punctuation."""
    scale: float = 1.0
    offset: float = 0.0

    def converted(self, reading: _Reading) -> _Reading:
        """Return a reading in °C, %, kPa, m/s, mm, mm/h or s."""
        return reading * self.scale + self.offset

    @property
    def label(self) -> str:
        return f"°{self.name}" if self.name in ("C", "F") else self.name


_DEGREES = "(o|deg|degrees?|degres?|grad)?"
_INCH, _MILLIMETRE, _HOURLY = "(in|inch|inches)", "(mm|millimet(er|re)s?|lm2|kgm2)", "(per)?(h|hr|hour|h1)"
_TEMPERATURE = (
    Unit("C", f"{_DEGREES}(c|celsius)"),
    Unit("F", f"{_DEGREES}(f|fahrenheit)", 5 / 9, -160 / 9),
    Unit("K", f"{_DEGREES}(k|kelvin)", 1.0, -273.15),
)
UNITS = {
    "time": (
        Unit("dmy", "dmy|ddmmyy(yy)?(hhmm(ss)?)?"),
        Unit("mdy", "mdy|mmddyy(yy)?(hhmm(ss)?)?"),
        Unit("ymd", "ymd"),
        Unit("s", "s|secs?|seconds?"),
        Unit("min", "mins?|minutes?", 60.0),
        Unit("h", "h|hrs?|hours?", 3600.0),
        Unit("unix", "unix|epoch"),
        Unit("excel", "excel", 86400.0, -25569 * 86400.0),
    ),
    "temperature": _TEMPERATURE,
    "dew_point": _TEMPERATURE,
    "surface_temperature": _TEMPERATURE,
    "humidity": (Unit("%", "%(rh|rf|hr)?|percent|pct|prozent"), Unit("fraction", "fraction|frac", 100.0)),
    "pressure": (
        Unit("hPa", "hpa|hectopascals?", 0.1),
        Unit("mbar", "mbar|mb|millibars?", 0.1),
        Unit("kPa", "kpa"),
        Unit("Pa", "pa|pascals?", 0.001),
        Unit("inHg", f"{_INCH}(hg)?", 3.386389),
        Unit("mmHg", "mmhg|torr", 0.1333224),
    ),
    "wind": (
        Unit("m/s", "ms1?|mps|msec|met(er|re)s?(per)?second"),
        Unit("km/h", f"km{_HOURLY}|kph|kmph", 1 / 3.6),
        Unit("mph", f"mph|(mi|miles){_HOURLY}", 0.44704),
        Unit("knots", "knots?|kts?|kn|knoten|noeuds", 1852 / 3600),
    ),
    "rain": tuple(
        Unit(name + kind, length + ending, scale)
        for kind, ending in (("", ""), ("/h", _HOURLY), ("/row", "(per)?row"), ("-total", "total"))
        for name, length, scale in (("mm", _MILLIMETRE, 1.0), ("in", _INCH, 25.4))
    ),
}
VALID_RANGES = {
    "temperature": (-70.0, 70.0, "°C"),
    "dew_point": (-70.0, 70.0, "°C"),
    "surface_temperature": (-70.0, 95.0, "°C"),
    "humidity": (0.0, 110.0, "%"),
    "pressure": (40.0, 115.0, "kPa"),
    "wind": (0.0, 90.0, "m/s"),
    "rain": (0.0, 900.0, "mm"),
}
# These endings state no usable unit: a value in tenths, or a label such as "probe C".
_NO_UNIT = re.compile(r"\b(0 0?1|1 10|tenths?|zehntel)\b|\b(sensor|probe|channel|ch|type|phase|zone|room) [cfk]$")


def unit_called(role: str, text: str) -> Unit | None:
    """Return the unit of a role that the whole text spells."""
    key = words_in(text).replace(" ", "")
    return next((unit for unit in UNITS[role] if re.fullmatch(unit.spellings, key)), None)


def unit_in(role: str, name: str) -> Unit | None:
    """Return the unit that a column's name states in brackets, after a comma or as its last words."""
    for part in reversed(re.split(r"[()\[\]{},;#]", name)):
        text = re.sub(r" (avg|mean|smp|tot|sum)$", "", words_in(part))
        if _NO_UNIT.search(text):
            return None
        words = text.split()
        for start in range(max(len(words) - 4, 0), len(words)):
            if unit := unit_called(role, " ".join(words[start:])):
                return unit
    return None


def unit_names(role: str) -> str:
    """Return the units of a role as a list for a message."""
    *others, last = (unit.name for unit in UNITS[role])
    return f"{', '.join(others)} or {last}"
