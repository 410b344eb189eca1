"""Runs independent tasks on threads or on any executor, with a progress bar and a prompt Ctrl-C."""

import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import numpy as np

from armwise.errors import InputError, whole_number
from armwise.progress import progress_bar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# A task gets a signal: it should return soon once `signal[STOP]` is set, and may keep its share done in `signal[DONE]`.
STOP, DONE = 0, 1
# Tasks submitted but not yet collected. This bounds memory, and keeps a few hundred workers busy.
REMOTE_WINDOW = 1024


def thread_count(threads: int | None) -> int:
    if threads is not None:
        return whole_number("threads", threads, 1, 4096)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def new_signal() -> np.ndarray:
    return np.zeros(16)  # Longer than needed, so that no two share a cache line.


def _run_packed(packed: bytes) -> Any:
    work, task = pickle.loads(packed)
    return work(task, new_signal())


def run_tasks(
    work: Callable[[Task, np.ndarray], Outcome],
    tasks: Sequence[Task],
    label: str,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Iterator[Outcome]:
    """Yields `work(task, signal)` for each task, in order, so that sums over them do not depend on who ran them."""
    workers = thread_count(threads)
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError("executor must be a concurrent.futures.Executor; for Dask, pass client.get_executor().")
    running: deque[tuple[Future[Any], np.ndarray]] = deque()

    def stop() -> None:
        for future, signal in running:
            signal[STOP] = 1
            future.cancel()

    with ExitStack() as stack:
        advance = stack.enter_context(progress_bar(label, progress))
        pool = executor or ThreadPoolExecutor(workers, "armwise")
        if executor is None:
            # Ctrl-C must not wait for a thread that is compiling.
            stack.push(lambda raised, *_: pool.shutdown(wait=raised is not KeyboardInterrupt))
        stack.callback(stop)
        local = isinstance(pool, ThreadPoolExecutor)
        window = 4 * workers if executor is None else REMOTE_WINDOW
        for collected in range(len(tasks)):
            for task in tasks[collected + len(running) : collected + window]:
                signal = new_signal()
                future = pool.submit(work, task, signal) if local else pool.submit(_run_packed, _packed(work, task))
                running.append((future, signal))
            while not wait([running[0][0]], timeout=0.1).done:
                advance((collected + sum(1 if job.done() else note[DONE] for job, note in running)) / len(tasks))
            advance((collected + 1) / len(tasks))
            yield running.popleft()[0].result()


def _packed(work: Any, task: Any) -> bytes:
    # cloudpickle carries classes from a notebook or a script, which a worker cannot import.
    import cloudpickle

    return cloudpickle.dumps((work, task))


@contextmanager
def carrying(kinds: Iterable[type]) -> Iterator[None]:
    """Meanwhile, tasks carry the code of these classes' modules, which may exist only on this machine."""
    import cloudpickle

    names = {kind.__module__ for kind in kinds} & sys.modules.keys() - cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in map(sys.modules.get, names):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """The executor of the Dask cluster whose scheduler is at the address, or None without one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask. Run: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address and port.") from None
    with client:
        yield client.get_executor(pure=False)
