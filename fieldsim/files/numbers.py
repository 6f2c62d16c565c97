"""Numbers as people type them: decimal points or commas, grouped thousands, a per cent sign."""

import re
from collections.abc import Iterable

_GROUPING = r"\s'’"
_AS_ASCII = str.maketrans("−－＋．，％０１２３４５６７８９", "--+.,%0123456789")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}{_GROUPING}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def readings(text: str) -> dict[str, float]:
    """Return the value of `text` for each decimal mark that fits it. The result is empty if it is not a number.

    "12,5" has one reading, "12" two equal ones, and "1,250" two that differ.
    """
    text = text.translate(_AS_ASCII).removesuffix("%").rstrip()
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text)
    }


def decimal_marks(cells: Iterable[object]) -> set[str]:
    """Return each decimal mark that is the only possible one for some text among `cells`."""
    found = (readings(cell) for cell in set(cells) if isinstance(cell, str))
    return {mark for meanings in found if len(meanings) == 1 for mark in meanings}
