"""A geometry file's parts in words, which the terminal and the report share."""

from collections.abc import Mapping, Sequence
from typing import Any

HEADER = ("Label", "Kind", "Size along x, y, z", "From x, y, z", "Measure", "Role")
MEASURES = {1: "length", 2: "area", 3: "volume"}


def numbers(values: Sequence[float], size: float, separator: str) -> str:
    """Return the values to four digits, joined by `separator`. One below a millionth of `size` is shown as 0."""
    return separator.join(f"{float(f'{value:.4g}'):g}" if abs(value) > 1e-6 * size else "0" for value in values)


def unit_words(document: Mapping[str, Any]) -> str:
    """Return sentences that say in which unit the file's lengths are."""
    if document["is_case"]:
        section = [f"The section is {document['section']}."] if document["section"] else []
        return " ".join(["Lengths are in mm.", *section, *document["warnings"]])
    if document["unit"] is None:
        return "Lengths are as in the file, which states no unit."
    doubt = " That gives it an unlikely size, so a case must give geometry.unit." if document["needs_unit"] else ""
    return f"Lengths are in {document['unit'].replace('in', 'inches')}, from the file's header.{doubt}"


def rows(document: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Return a table row for each part in `document`, which comes from `Inspection.to_dict`."""
    size = max(document["size"])
    return [
        (
            "".join(letter if letter.isprintable() else "\ufffd" for letter in part["label"]),
            part["kind"],
            numbers(part["size"], size, " × "),
            numbers(part["low"], size, ", "),
            f"{MEASURES[part['dimension']]} {numbers([part['measure']], 0, '')}",
            part["role"] or ("?" if part["needs_role"] else "needs none"),
        )
        for part in document["parts"]
    ]
