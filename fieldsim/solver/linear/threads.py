"""Runs two tasks in parallel, unless OMP_NUM_THREADS or threadpoolctl limits BLAS to one thread."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

First = TypeVar("First")
Second = TypeVar("Second")
_second_core = ContextVar("second_core", default=False)


@cache
def _pools() -> ThreadpoolController:
    """Return the thread pools. They are looked up only once, because a Ctrl-C during the look-up is lost."""
    return ThreadpoolController()


def _has_a_second_core() -> bool:
    return _second_core.get() or all(pool.num_threads > 1 for pool in _pools().lib_controllers)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS to one thread, so that sums round alike here and on any worker. `together` still works within it."""
    token = _second_core.set(_has_a_second_core())
    try:
        with _pools().limit(limits=1):
            yield
    finally:
        _second_core.reset(token)


def together(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """Return the results of both calls. Threads help here, because SciPy and NumPy release the interpreter's lock."""
    if not _has_a_second_core():
        return first(), second()
    with one_thread(), ThreadPoolExecutor(1) as helper:
        later = helper.submit(second)
        return first(), later.result()
