"""Decoding a user's file from the encodings that editors, spreadsheets and CAD programs save."""

import locale
from collections.abc import Sequence

import chardet

# The last is the code page that Excel uses on this machine. The list is short because chardet otherwise takes the ² of
# mg/cm² for a Thai, Polish or Cyrillic letter.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", locale.getencoding())
# CAD often comes from a supplier abroad, with names in the code page of that country.
FOREIGN_ENCODINGS = ("gb18030", "cp932", "cp949", "big5", "cp1251")


def decoded(content: bytes, encodings: Sequence[str] = ENCODINGS) -> str:
    """Return the content as text, or raise UnicodeDecodeError if none of the encodings fits."""
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=encodings)
    return content.decode(found["encoding"] or "utf-8")


def decoded_names(names: Sequence[bytes]) -> list[str]:
    """Return a file's one-line names as text. One encoding is detected for all, since a single name is too short."""
    special = list(dict.fromkeys(name for name in names if not name.isascii()))
    joined = b"\n".join(special)
    try:
        text = joined.decode()
    except UnicodeDecodeError:
        try:
            text = decoded(joined, ("cp1252", locale.getencoding(), *FOREIGN_ENCODINGS))
        except UnicodeDecodeError:
            text = joined.decode(errors="replace")
    known = dict(zip(special, text.split("\n"), strict=False))
    return [known.get(name) or name.decode(errors="replace") for name in names]
