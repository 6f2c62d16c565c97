"""Work side by side, on as many threads as BLAS may use. So OMP_NUM_THREADS and threadpoolctl rule both."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

First = TypeVar("First")
Second = TypeVar("Second")


@cache
def _pools() -> ThreadpoolController:
    """Found once: a Ctrl-C that comes during the search for the libraries is lost."""
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """So that sums round alike here and on any worker."""
    return _pools().limit(limits=1)  # type: ignore[no-any-return]


def together(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """scipy's sparse kernels and numpy's loops let go of the interpreter's lock."""
    if any(pool.num_threads == 1 for pool in _pools().lib_controllers):
        return first(), second()
    with one_thread(), ThreadPoolExecutor(1) as helper:
        later = helper.submit(second)
        return first(), later.result()
