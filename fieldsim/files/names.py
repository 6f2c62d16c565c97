"""Matching column names regardless of letter case, spacing and a unit in brackets."""

import re
from collections.abc import Iterable
from unicodedata import normalize

_LAST_BRACKET = re.compile(r"\s*(\([^()]*\)|\[[^\[\]]*\])\s*$")
_UNIT = re.compile(r"[(\[].*[)\]]|[cm]?m|k?V|[hkM]?Pa|bar|°?C|K|%|-|s|min|h|Hz|mg/cm.+")


def name_key(name: str) -> str:
    """Return a key for comparing names that ignores case, spaces, underscores, a leading # and the kind of bracket."""
    key = re.sub(r"^#(?=.)|[\s_\u200b\ufeff]+", "", normalize("NFKC", name).casefold())
    return key.replace("[", "(").replace("]", ")")


def words_of(name: str) -> list[str]:
    """Return the lower-case words before any unit in brackets: SampleID and sample_id both give sample, id."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID$)", " ", without_unit(name))
    return re.findall(r"[^\W_]+|[#%]", spaced.casefold())


def unit_of(name: str) -> str:
    """Return a name's likely unit in lower case: the text in its last bracket, or else the last of several words."""
    if bracket := _LAST_BRACKET.search(normalize("NFKC", name)):
        return bracket[1][1:-1].strip().casefold()
    words = words_of(name)
    return words[-1] if words[1:] else ""


def without_unit(name: str) -> str:
    """Return the name without its last bracket: Gap (mm) and Gap [mm] become Gap."""
    return _LAST_BRACKET.sub("", normalize("NFKC", name)) or name


def are_units(cells: Iterable[object]) -> bool:
    """Return whether a row holds the columns' units, rather than their names."""
    return all(_UNIT.fullmatch(str(cell).lstrip("# ")) for cell in cells)


def matching(name: str, columns: Iterable[str]) -> list[str]:
    """Return the columns that match `name` best. A unit may be missing on one side, but two units must agree."""
    columns = list(columns)
    key = name_key(name)
    return (
        [column for column in columns if column == name]
        or [column for column in columns if name_key(column) == key]
        or [column for column in columns if key in _stems(column) or name_key(column) in _stems(name)]
    )


def one_or_several(names: str | Iterable[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _stems(name: str) -> set[str]:
    return {name_key(without_unit(name)), name_key(without_unit(without_unit(name)))}
