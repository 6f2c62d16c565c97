"""A sweep's folder: the manifest that identifies the sweep, and the database of its finished points."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fieldsim.errors import FieldsimError, InputError
from fieldsim.files.atomic import json_text, write_text
from fieldsim.files.outputs import check_folder
from fieldsim.sweeps.tables import OK, Record

SWEEP_FORMAT = 1
MANIFEST, POINTS, RESULTS, SUMMARY = "sweep.json", "points.sqlite", "results.csv", "summary.csv"
IDENTITY = {"points": "other cases", "model": "another model", "code": "another version of fieldsim"}


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        if (fault := connection.execute("pragma quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(fault.splitlines()[-1])
        connection.execute("create table if not exists points (key text primary key, status text, record text)")

    @contextmanager
    def adding(self) -> Iterator[Callable[[str, Record], None]]:
        """Yield a function that stores a point. A thread writes it to disk while the next point is solved."""
        with ThreadPoolExecutor(1) as writer:
            written = writer.submit(lambda: None)

            def add(key: str, record: Record) -> None:
                nonlocal written
                written.result()
                written = writer.submit(self._add, key, record)

            yield add
            written.result()

    def _add(self, key: str, record: Record) -> None:
        self._connection.execute("replace into points values (?, ?, ?)", (key, record["status"], json.dumps(record)))

    def solved(self) -> set[str]:
        """Return the keys of the solved points. Failed points are left out, so that the next run tries them again."""
        return {key for (key,) in self._connection.execute("select key from points where status = ?", (OK,))}

    def get(self, key: str) -> Record:
        row = self._connection.execute("select record from points where key = ?", (key,)).fetchone()
        try:
            return json.loads(row[0]) if row else {"status": "not solved yet"}
        except (ValueError, TypeError):
            raise sqlite3.DatabaseError("a point cannot be read") from None


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise FieldsimError(
            f"{path} cannot be used: {error}. See that the disk has room and the folder can be written to. "
            "The same sweep then goes on from the points that are finished."
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged or cut short ({error}). Delete it and run the sweep again, which solves every "
            f"point anew. Until then {RESULTS} stays as it is."
        ) from error


def stored_records(folder: Path) -> list[Record]:
    """Return the finished points in their order, or none if the database cannot be read."""
    address = f"{(folder / POINTS).resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as connection:
            return [json.loads(record) for (record,) in connection.execute("select record from points order by rowid")]
    except (sqlite3.DatabaseError, ValueError, TypeError):
        return []


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8-sig"))
        known = manifest["format"] == SWEEP_FORMAT
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{folder} has no readable {MANIFEST}, so it is not the folder of a sweep.") from None
    if not known:
        raise InputError(f"{folder} holds a sweep of format {manifest['format']}. Upgrade fieldsim to open it.")
    if missing := {"name", "keys", "identity"} - manifest.keys():
        raise InputError(f"{folder / MANIFEST} is damaged: it has no {min(missing)!r}.")
    return dict(manifest)


@contextmanager
def opened(folder: Path, manifest: dict[str, Any]) -> Iterator[Store]:
    """Claim the folder for this sweep, unless another's results are in it or another process has it."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    # The system releases this lock when its process dies, however it dies.
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another sweep is running in {folder}. Wait for it, or choose another `out=`.") from None
    with lock:
        _claim(folder, manifest)
        with _connected(folder / POINTS) as connection:
            yield Store(connection)


def _claim(folder: Path, manifest: dict[str, Any]) -> None:
    if (folder / MANIFEST).exists():
        theirs = read_manifest(folder)["identity"]
        if other := [words for part, words in IDENTITY.items() if theirs.get(part) != manifest["identity"][part]]:
            raise InputError(f"{folder} holds a sweep with {' and '.join(other)}. Choose another `out=`, or delete it.")
    elif taken := [name for name in (POINTS, RESULTS, SUMMARY, "report.html") if (folder / name).exists()]:
        raise InputError(f"{folder} already holds a {taken[0]} that is not this sweep's. Choose another `out=`.")
    else:
        write_text(folder / MANIFEST, json_text({"format": SWEEP_FORMAT, **manifest}))
