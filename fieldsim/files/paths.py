"""Turning the user's text into safe names for files and folders."""

import re
from collections.abc import Iterable

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MAX_BYTES = 120


def safe_name(text: str) -> str:
    """Return a path component that is valid on every system and cannot lead out of its folder."""
    name = re.sub(r"[^\w .+=,()-]+", "_", text).encode()[:_MAX_BYTES].decode(errors="ignore").strip(" .")
    return f"_{name}" if not name or _WINDOWS_DEVICE.fullmatch(name) else name


def distinct_names(texts: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return safe names that differ even where letter case is ignored. Repeats get -2, -3 and so on."""
    names, used = [], {name.casefold() for name in taken}
    for stem in map(safe_name, texts):
        name, number = stem, 1
        while name.casefold() in used:
            number += 1
            name = f"{stem}-{number}"
        used.add(name.casefold())
        names.append(name)
    return names
