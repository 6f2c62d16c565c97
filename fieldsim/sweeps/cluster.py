"""Solving batches on a Dask cluster: the user's, or a local one that lasts as long as the work."""

import asyncio
import logging
import os
import queue
import signal
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, LocalCluster, get_worker
from distributed.comm.core import CommClosedError
from joblib.externals import loky
from joblib.externals.loky.backend import resource_tracker as loky_tracker

from fieldsim.errors import FieldsimError, InputError
from fieldsim.sweeps.batches import Task, Work, failure
from fieldsim.sweeps.tables import Record
from fieldsim.versions import code_version

SCHEDULER_GONE = "The Dask scheduler is gone. Run the same command again to go on from here."
CONNECT_SECONDS = 15
IDLE_NOTICE_SECONDS = 60
# Batches sent ahead for each worker thread. Sending all would fill the scheduler's memory.
BATCHES_AHEAD = 4
LOCAL_SETTINGS = {
    # Python's own way to start a process imports the user's script again, which would start the sweep again
    # unless the script guards against that. joblib's loky leaves the script alone.
    "distributed.worker.multiprocessing-method": loky.backend.get_context("loky").get_start_method(),
    # Dask's default makes the allocator return every large array to the system, which slows numpy down.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # These two feed a dashboard that is not shown, and would take a twentieth of each core.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}
# Dask kills a worker that is still busy when its cluster closes, and loky's processes can only be terminated.
loky.backend.process.LokyProcess.kill = loky.backend.process.LokyProcess.terminate


def run(
    work: Work[Task], batches: list[dict[str, Task]], scheduler: str | None, jobs: int
) -> Iterator[tuple[str, Record]]:
    with ExitStack() as stack:
        logging.getLogger("distributed.client").addFilter(_is_worth_logging)
        stack.callback(logging.getLogger("distributed.client").removeFilter, _is_worth_logging)
        client = stack.enter_context(_client(scheduler or stack.enter_context(_local_cluster(jobs))))
        try:
            yield from _run_on(client, work, batches)
        except CommClosedError as error:
            raise FieldsimError(SCHEDULER_GONE) from error


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Return False for the traceback that a client logs when it loses its scheduler and cancels reconnecting."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends. The processes that are started in it never see one.

    A terminal sends Ctrl-C to every worker too, and each would print a traceback.
    """
    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "pthread_sigmask"):
        yield
        return
    received = []
    # Python's and loky's trackers of shared resources would unblock the signal as they start.
    resource_tracker.ensure_running()
    loky_tracker.ensure_running()
    handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if received:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def _local_cluster(jobs: int) -> Iterator[str]:
    environment = dict(os.environ)
    try:
        with dask.config.set(LOCAL_SETTINGS), ExitStack() as stack:
            with _interrupts_deferred():
                cluster = LocalCluster(  # type: ignore[no-untyped-call]
                    n_workers=jobs,
                    threads_per_worker=1,
                    memory_limit=None,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                )
                stack.enter_context(cluster)
            yield cluster.scheduler_address
    finally:
        # Dask hands settings to its workers through this process's environment, and leaves them there.
        for name in set(os.environ) - set(environment):
            del os.environ[name]
        os.environ.update(environment)


def _client(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(f"{address} is no address for `scheduler=` ({error}). Write tcp://HOST:PORT.") from error
    except OSError as error:
        raise FieldsimError(f"No Dask scheduler answers at {address}. Start one, or leave out `scheduler=`.") from error


def _task(work: Work[Task], batch: dict[str, Task], topic: str, version: str) -> dict[str, Record]:
    """Run a batch on a worker. Each record is published at once, and all are returned in case a message is lost."""
    if code_version() != version:
        raise FieldsimError(f"A worker has fieldsim {code_version()}, not {version}. Install the same on all.")
    records = {}
    for key, record in work(batch):
        records[key] = record
        get_worker().log_event(topic, {"key": key, "record": record})
    return records


def _run_on(client: Any, work: Work[Task], batches: list[dict[str, Task]]) -> Iterator[tuple[str, Record]]:
    topic, waiting = f"fieldsim-{uuid.uuid4().hex}", batches[::-1]
    arrivals: queue.SimpleQueue[Any] = queue.SimpleQueue()
    client.subscribe_topic(topic, lambda event: arrivals.put(event[1]))
    running: dict[Future[Any], dict[str, Task]] = {}
    unfinished = {key for batch in batches for key in batch}
    next_notice, idle = time.monotonic(), False
    while unfinished:
        if client.status != "running":
            raise FieldsimError(SCHEDULER_GONE)
        threads = sum(client.nthreads().values()) if waiting or idle else None
        # Workers may still be in a batch system's queue, so this is no error.
        if threads == 0 and time.monotonic() >= next_notice:
            logging.getLogger(__name__).warning(
                "The Dask scheduler at %s has no workers. Waiting for one: start it with `dask worker`, "
                "or stop with Ctrl-C.",
                client.scheduler.address,
            )
            next_notice = time.monotonic() + IDLE_NOTICE_SECONDS
        room = BATCHES_AHEAD * (threads or 1)
        while waiting and len(running) < room:
            future = client.submit(_task, work, waiting[-1], topic, code_version(), pure=False)
            running[future] = waiting.pop()
            future.add_done_callback(arrivals.put)
        try:
            arrival, idle = arrivals.get(timeout=1), False
        except queue.Empty:
            idle = True
            continue
        if isinstance(arrival, Future):
            records = _records_of(arrival, running.pop(arrival))
        else:
            records = {arrival["key"]: arrival["record"]}
        for key in [key for key in records if key in unfinished]:
            unfinished.remove(key)
            yield key, records[key]


def _records_of(future: Any, batch: dict[str, Task]) -> dict[str, Record]:
    """Return a finished batch's records, or its failure for each point. Dask has already retried if a worker died."""
    try:
        return dict(future.result())
    except KilledWorker:
        reason = "Each worker that took this point died, most often for lack of memory. Use fewer, or a coarser mesh."
        return dict.fromkeys(batch, failure(FieldsimError(reason)))
    except CancelledError as error:
        raise FieldsimError(SCHEDULER_GONE) from error
    except FieldsimError as error:
        return dict.fromkeys(batch, failure(error))
    except Exception as error:
        reason = f"The cluster could not run this point: {error}. Its scheduler and workers need the same fieldsim."
        return dict.fromkeys(batch, failure(FieldsimError(reason)))
    finally:
        future.release()
