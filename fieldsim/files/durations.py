"""Converting durations to numbers in the unit that their column's name gives."""

import re
from datetime import timedelta

from fieldsim.files.names import unit_of

CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_SECONDS = {"min": 60, "minutes": 60, "h": 3600, "hours": 3600, "d": 86400, "day": 86400, "days": 86400}


def in_unit_of(column: str, duration: timedelta) -> float:
    """Return the duration in the unit that the column's name gives, or else in seconds."""
    return duration.total_seconds() / _SECONDS.get(unit_of(column), 1)


def clock_reading(column: str, text: str) -> timedelta | None:
    """Return the duration in a text such as 1:30:00, or None. 1:30 is 90 minutes, unless the column says mm:ss."""
    if not (match := CLOCK.fullmatch(text)):
        return None
    first, second, third = (float((part or "0").replace(",", ".")) for part in match.groups())
    if match[3] is None and re.fullmatch(r"m+(in)?:s+(ec)?", unit_of(column)):
        return timedelta(minutes=first, seconds=second)
    return timedelta(hours=first, minutes=second, seconds=third)
