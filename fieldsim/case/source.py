"""Finding a case file and reading its TOML."""

import re
import tomllib
from pathlib import Path
from typing import Any

from fieldsim.errors import InputError
from fieldsim.files.shipped import SHIPPED
from geometries.text import decoded

MAX_BYTES = 1_000_000
# Text that is pasted from a page or a word processor has no-break spaces, which TOML allows only within quotes.
_SPACE = "[\xa0\u2009\u202f]"
_QUOTED_OR_SPACE = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|""" + _SPACE)


def shipped_cases() -> dict[str, Path]:
    return {file.stem: file for file in sorted(SHIPPED.glob("*.toml"))}


def find_case(source: str | Path) -> Path:
    """Return the file at that path, or else the shipped case of that name."""
    if Path(source).is_file():
        return Path(source)
    if str(source) not in shipped_cases():
        raise InputError(f"no such case file. Give a path, or a shipped case: {', '.join(shipped_cases())}.")
    return shipped_cases()[str(source)]


def read_document(file: Path) -> dict[str, Any]:
    """Return the file's TOML as a dict. `name` defaults to the file's stem."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"a case file has at most {MAX_BYTES:,} bytes. Is this the right file?")
        text = _QUOTED_OR_SPACE.sub(lambda match: match[1] or " ", re.sub("\r\n?", "\n", decoded(content)))
        if not text.strip():
            raise InputError("is empty. Was it saved?")
        document = {"name": file.stem} | tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise InputError("is not text in a known encoding. Save it with the encoding UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"is not valid TOML: {error}. Write key = value, with plain spaces and decimal points, and put words and "
            'expressions in "straight quotes".'
        ) from None
    if isinstance(document["name"], str):
        document["name"] = re.sub(_SPACE, " ", document["name"])
    return document
