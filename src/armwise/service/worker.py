"""Other processes for statuses, exports and users' long jobs, which would hold up decisions in the server's own."""

import asyncio
import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from armwise.durations import in_words
from armwise.live.store.store import Store
from armwise.service.problems import RefusalError

IDLE_SECONDS = 600
LONG_JOBS_AT_ONCE, LONG_JOBS_WAITING, LONG_JOB_SECONDS = 2, 4, 300
LEAST_MEMORY = 4 * 2**30
P = ParamSpec("P")
T = TypeVar("T")
SetUp = Callable[[], object]


class Workers:
    """Up to `most` processes. They start when they are needed, and give their memory back when they have been idle."""

    def __init__(self, most: int, set_up: SetUp | None, open_store: Callable[[], Store] | None = None) -> None:
        self._most, self._start = most, (open_store, set_up)
        self._pool: ProcessPoolExecutor | None = None
        self._turns = asyncio.Semaphore(most)
        self._running = 0
        self._idle: asyncio.TimerHandle | None = None

    async def run(self, job: Callable[..., T], *arguments: Any) -> T:
        """Runs `job(store, *arguments)` in another process, which opens the store for itself."""
        return await self.call(partial(_with_store, job, *arguments))

    async def call(self, job: Callable[[], T]) -> T:
        """Runs a job that needs no store."""
        async with self._turns:
            loop = asyncio.get_running_loop()
            if self._idle:
                self._idle.cancel()
            if self._pool is None:
                context = multiprocessing.get_context("spawn")
                self._pool = ProcessPoolExecutor(self._most, context, _serve_parent, self._start)
            pool = self._pool
            self._running += 1
            try:
                return await loop.run_in_executor(pool, job)
            except BrokenExecutor:
                if pool is self._pool:
                    self.close()
                message = "The process for this job ended early, perhaps for lack of memory. Try again."
                raise RefusalError(503, message) from None
            finally:
                self._running -= 1
                if not self._running:
                    self._idle = loop.call_later(IDLE_SECONDS, self.close)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None


class LongJobs:
    """Runs what a person asks for and waits on, such as a plan or the analysis of a file, a few at a time.

    Each job has a process to itself, so that ending one at the time limit harms no other.
    """

    def __init__(self, set_up: SetUp | None) -> None:
        self._all = [Workers(1, partial(_limit_job_process, set_up)) for _ in range(LONG_JOBS_AT_ONCE)]
        self._free = [*self._all]  # The one used last is taken first, since it has its libraries loaded.
        self._turns = asyncio.Semaphore(LONG_JOBS_AT_ONCE)
        self._admitted = 0

    async def run(self, job: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """Runs `job` in another process. Raises `RefusalError` if too many wait, or if it takes too long."""
        if self._admitted >= LONG_JOBS_AT_ONCE + LONG_JOBS_WAITING:
            raise RefusalError(503, "The server is busy with other analyses and plans. Try again in a minute.")
        self._admitted += 1
        # If the caller gives up, the job still holds its process, and so it keeps its place.
        return await asyncio.shield(self._in_turn(partial(job, *arguments, **keywords)))

    async def _in_turn(self, job: Callable[[], T]) -> T:
        async with self._turns:
            worker, started = self._free.pop(), time.monotonic()
            try:
                return await worker.call(partial(_within, LONG_JOB_SECONDS, job))
            except MemoryError:
                raise RefusalError(503, "That needs more memory than is allowed here. Try something smaller.") from None
            except RefusalError:
                if time.monotonic() - started < LONG_JOB_SECONDS:
                    raise
                message = (
                    f"That was stopped after {in_words(LONG_JOB_SECONDS)}, which is the limit here. "
                    "Try something smaller, or use the armwise command, which has no limit."
                )
                raise RefusalError(503, message) from None
            finally:
                self._free.append(worker)
                self._admitted -= 1

    def close(self) -> None:
        for worker in self._all:
            worker.close()


_open_store: Callable[[], Store]


def _serve_parent(open_store: Callable[[], Store] | None, set_up: SetUp | None) -> None:
    global _open_store
    if open_store:
        _open_store = cache(open_store)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which first finishes its requests.
    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if set_up:
        set_up()


def _limit_job_process(set_up: SetUp | None) -> None:
    """Leaves a core to decisions. A job that wants too much memory ends alone, and leaves no user's data on disk."""
    from armwise.parallel import thread_count

    os.environ.setdefault("POLARS_MAX_THREADS", str(max(thread_count(None) - 1, 1)))
    if sys.platform != "win32":
        import resource

        half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_DATA, (max(half, LEAST_MEMORY),) * 2)
    if set_up:
        set_up()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _with_store(job: Callable[..., T], *arguments: Any) -> T:
    return job(_open_store(), *arguments)


def _within(seconds: float, job: Callable[[], T]) -> T:
    # This watchdog ends the process even inside compiled code, and logs where the job was.
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    try:
        return job()
    finally:
        faulthandler.cancel_dump_traceback_later()
