"""What `design` is asked: the keys with their ranges, the margin to reach, and what to minimise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from fieldsim.case.check_names import ARC, CHECKS
from fieldsim.case.expressions import names_in, parameter_values
from fieldsim.case.keys import PARAMETERS, check_key, number_kind, settings
from fieldsim.case.model import Case
from fieldsim.errors import InputError
from fieldsim.sizing.search import Point, SearchRange

FORM = "KEY=LOW:HIGH, such as insulator.height_mm=100:400"
MAX_KEYS = 8

Find = str | Sequence[str] | Mapping[str, Any]
"""One or several texts "KEY=LOW:HIGH", or the two ends of each key."""


@dataclass(frozen=True)
class Question:
    ranges: dict[str, SearchRange]
    """The range in which each key is searched."""
    margin: float
    check: str | None = None
    """The only check that counts, or `ARC` for arc inception. By default all checks count."""
    minimise: str | None = None
    """One of the keys, or a parameter that depends on them. Without it, the edge of the passing values is sought."""

    @property
    def key(self) -> str:
        """The key that is minimised, or else the only one."""
        return self.minimise or next(iter(self.ranges))

    @property
    def keys(self) -> list[str]:
        """`key`, followed by the other keys that are searched."""
        return list(dict.fromkeys([self.key, *self.ranges]))

    def values(self, point: Point) -> dict[str, float]:
        return dict(zip(self.ranges, point, strict=True))

    def in_words(self, point: Point) -> str:
        return ", ".join(f"{key} = {value:g}" for key, value in self.values(point).items())

    def objective(self, case: Case, point: Point) -> float:
        """Return the value of `key` at that point, or NaN if it has none there."""
        if self.key in (values := self.values(point)):
            return values[self.key]
        given = {name: values.get(f"{PARAMETERS}.{name}", each) for name, each in case.parameters.items()}
        try:
            return parameter_values(given)[self.key.removeprefix(f"{PARAMETERS}.")]
        except InputError:
            return math.nan


def question_of(case: Case, find: Find, margin: float, check: str | None, minimise: str | None = None) -> Question:
    if not (isinstance(margin, Real) and 0 < margin < math.inf):
        raise InputError(f"`margin=` must be a number above 0, not {margin!r}.")
    checks = [*CHECKS, *(case.rating.limits if case.rating else ())]
    if check not in (None, ARC, *checks):
        raise InputError(f"`check=` is {check!r}. Use one of {', '.join(checks)}, or {ARC} for arc inception.")
    ranges: dict[str, SearchRange] = {}
    for key, low, high in _parsed_ranges(find):
        if key in ranges:
            raise InputError(f"{key} is given twice to `find=`. Keep one.")
        ranges[key] = _checked_range(case, key, low, high)
    if not 0 < len(ranges) <= MAX_KEYS:
        raise InputError(f"`find=` has {len(ranges)} keys. Give 1 to {MAX_KEYS}, each as {FORM}.")
    if minimise is None and len(ranges) > 1:
        raise InputError(
            "Many sets of values can pass. Say with `minimise=` which key should be as small as possible, such as "
            f"{next(iter(ranges))}."
        )
    if minimise is not None and not _depends_on(case, minimise := check_key(minimise.strip()), ranges):
        raise InputError(
            f"`minimise=` is {minimise}, which the search does not change. Name one of {', '.join(ranges)}, or a "
            "parameter that is an expression of those."
        )
    return Question(ranges, float(margin), check, minimise)


def _parsed_ranges(find: Find) -> list[tuple[str, float, float]]:
    try:
        texts = [find] if isinstance(find, str) else find
        asked = find.items() if isinstance(find, Mapping) else (each.partition("=")[::2] for each in texts)
        ranges = []
        for key, ends in asked:
            low, high = sorted(map(float, ends.split(":") if isinstance(ends, str) else ends))
            ranges.append((key.strip(), low, high))
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"`find=` is {find!r}. Give each key and its range as {FORM}.") from None
    return ranges


def _checked_range(case: Case, key: str, low: float, high: float) -> SearchRange:
    if key in case.parameters:
        raise InputError(f"{key} is not a setting. Did you mean {PARAMETERS}.{key}?")
    if not (kind := number_kind(case, check_key(key))):
        raise InputError(f"{key} is no number, so it has no value to find. Give its choices to `vary=`.")
    if not (math.isfinite(low + high) and low < high):
        raise InputError(f"{key}: the range from {low:g} to {high:g} needs two finite ends that differ.")
    allowed: Any = Annotated[(kind, None, *settings()[key].metadata)]
    for end in (low, high):
        try:
            TypeAdapter(allowed).validate_python(end)
        except ValidationError as error:
            cure = error.errors()[0]["msg"].replace("Input", "It")
            raise InputError(f"{key} = {end:g} is not allowed as an end of the range. {cure}.") from None
    return SearchRange(kind(low), kind(high), kind is int)


def _depends_on(case: Case, key: str, searched: Mapping[str, SearchRange]) -> bool:
    """Return whether a key is one of those that are searched, or a parameter that depends on one."""
    uses = names_in(case.parameters.get(key.removeprefix(f"{PARAMETERS}."), 0.0))
    return key in searched or any(_depends_on(case, f"{PARAMETERS}.{name}", searched) for name in uses)
