"""The supervised process that runs Gmsh, which can abort or hang the interpreter that it is in.

It starts on first use, serves every later request of this process, and starts again after an abort.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

import geometries
from geometries.errors import GeometryError, MeshError, MesherTimeoutError, MesherUnavailableError

TIME_LIMIT_S = 600.0
# Ctrl-C reaches the subprocess too; these are its statuses then, on POSIX and on Windows.
INTERRUPTED_STATUSES = (-2, 0xC000013A)
# The subprocess loads this package by its file path, so that Python's search path need not be changed.
BOOTSTRAP = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("geometries", sys.argv[1])
sys.modules["geometries"] = importlib.util.module_from_spec(spec)
importlib.import_module("geometries.meshing.worker.mesher").serve()
"""
LIBRARIES = "libglu1-mesa libgl1 libxcursor1 libxft2 libxinerama1 libgomp1"


class _Process:
    """One Gmsh subprocess. It sends "ready" once Gmsh runs, and then one answer or exception for each request."""

    def __init__(self) -> None:
        self.pending: object = None
        self._ready = False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `stop`)
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOTSTRAP, geometries.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(output))
        self._answers.put(None)

    def send(self, request: object) -> None:
        assert self._process.stdin
        self.pending = request
        with suppress(OSError):  # it has died, and `receive` says why
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def receive(self, time_limit_s: float) -> Any:
        try:
            answer = self._answers.get(timeout=time_limit_s)
        except queue.Empty:
            raise MesherTimeoutError(f"Gmsh did not finish within {time_limit_s:g} s.") from None
        if answer is None:
            raise self._cause_of_death()
        if not self._ready:
            self._ready = True
            return self.receive(time_limit_s)
        self.pending = None
        return answer

    def _cause_of_death(self) -> MeshError:
        status = self._process.wait()
        if status in INTERRUPTED_STATUSES:
            return MesherUnavailableError("Gmsh was interrupted.")
        if self._ready:
            return MeshError(f"Gmsh stopped with status {status}.")
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        last = log.strip().rpartition("\n")[2] or f"status {status}"
        if "gmsh" not in log.lower():
            return MesherUnavailableError(f"The Python process for Gmsh cannot start ({last}).")
        return MesherUnavailableError(
            f"Gmsh cannot be loaded ({last}). Run: pip install --force-reinstall gmsh, "
            f"and on Debian or Ubuntu: apt-get install {LIBRARIES}"
        )

    def stop(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        self._log.close()
        with suppress(OSError):
            self._process.stdin.close()


class Mesher:
    """The thread-safe client of the Gmsh subprocess, which handles one request at a time."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._lock = threading.RLock()
        self._ahead_request: object = None
        self._kept_answer: tuple[object, Any] | None = None

    def start(self) -> None:
        """Start the subprocess, so that Gmsh loads before the first request."""
        with self._lock:
            self._process = self._process or _Process()

    def begin(self, request: object, ahead: bool = False) -> None:
        """Send a request without waiting for its answer, which `ask` collects later.

        A different request cancels this one, unless it was made `ahead`. Then it is finished, and its answer is kept.
        """
        with self._lock:
            if self._kept_answer and self._kept_answer[0] == request:
                return
            process, earlier = self._process, self._ahead_request
            if earlier not in (None, request) and process and process.alive and process.pending == earlier:
                with suppress(GeometryError, MeshError):  # the error recurs when that request is asked for
                    self._kept_answer = earlier, self.ask(earlier)
            if self._process and (not self._process.alive or self._process.pending not in (None, request)):
                self.stop()
            self.start()
            assert self._process
            if self._process.pending is None:
                self._ahead_request = request if ahead else None
                self._process.send(request)

    def ask(self, request: object, time_limit_s: float = TIME_LIMIT_S) -> Any:
        """Return the answer to a request, or raise the error that it caused."""
        with self._lock:
            if self._kept_answer and self._kept_answer[0] == request:
                (_, answer), self._kept_answer = self._kept_answer, None
                return answer
            self.begin(request)
            assert self._process
            try:
                answer = self._process.receive(time_limit_s)
                if isinstance(answer, Exception):
                    raise answer
            except BaseException:
                self.stop()  # after an error Gmsh's state is not to be trusted
                raise
            return answer

    def stop(self) -> None:
        """End the subprocess to free its memory. The next request starts it again."""
        with self._lock:
            if self._process:
                self._process.stop()
            self._process = None


MESHER = Mesher()
atexit.register(MESHER.stop)
if hasattr(os, "register_at_fork"):
    # A forked child must not talk into its parent's pipes.
    os.register_at_fork(after_in_child=MESHER.__init__)  # type: ignore[misc]
