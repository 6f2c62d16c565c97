"""The guard for every file that fieldsim writes. It overwrites only its own unchanged output of the same kind.

Each file's checksum and kind are recorded in a hidden file beside it.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fieldsim.errors import InputError
from fieldsim.files.atomic import replacing, write_text
from fieldsim.files.unrecorded import is_recognised


def checksum(content: bytes) -> str:
    """Return the SHA-256 of the content. Line endings do not count, since Git may change them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def is_own(path: Path, kind: str) -> bool:
    """Return whether the file is output of that kind, such as "model" or "sweep report", and has not been edited."""
    if not path.is_file():
        return False
    content = path.read_bytes()
    if not _record(path).is_file():
        return is_recognised(content, kind)
    # The records of earlier versions name no kind.
    entries = _record(path).read_text(encoding="utf-8", errors="replace").splitlines()
    digest = checksum(content)
    return digest in entries or f"{digest} {kind}" in entries


def check_replaceable(path: Path, kind: str) -> None:
    """Raise InputError unless output of that kind can be written there without loss. Call it before any long work."""
    check_folder(path.parent)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a {'folder' if path.is_dir() else 'device'}. Name a file.")
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls"):
        raise InputError(f"{path}: the output is text, not a workbook. Give it another ending.")
    if path.exists() and path.stat().st_size and not is_own(path, kind):
        raise InputError(f"{path} is not a {kind} as fieldsim wrote it, so it is kept. Move it, or write elsewhere.")


def check_folder(folder: Path) -> None:
    for each in (folder, *folder.parents):
        if each.is_file():
            raise InputError(f"{each} is a file. Name a folder.")


def check_files(kinds: Mapping[Path, str]) -> None:
    """Raise InputError unless each of these files, of its kind, can be written into its folder without loss."""
    for path, kind in kinds.items():
        check_replaceable(path, kind)


@contextmanager
def writing(kinds: Mapping[Path, str]) -> Iterator[list[Path]]:
    """Yield a scratch path for each file. Once all are written they replace the files, the first one last."""
    check_files(kinds)
    with ExitStack() as stack:
        scratch = [stack.enter_context(replacing(path)) for path in kinds]
        yield scratch
        for (path, kind), new in zip(kinds.items(), scratch, strict=True):
            # The old file's checksum stays on record, in case the new file never replaces it.
            digests = dict.fromkeys(checksum(each.read_bytes()) for each in (new, path) if each.exists())
            write_text(_record(path), "".join(f"{digest} {kind}\n" for digest in digests))


def write(kind: str, contents: Mapping[Path, str | bytes]) -> None:
    with writing(dict.fromkeys(contents, kind)) as scratch:
        for path, content in zip(scratch, contents.values(), strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def discard(path: Path, kind: str) -> None:
    """Delete a file that a new result has made stale, but only if it is fieldsim's own output."""
    if is_own(path, kind):
        path.unlink()
        _record(path).unlink(missing_ok=True)


def _record(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")
