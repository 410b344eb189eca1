"""Joins the requests that arrive during one commit into the next, so that they share a sync to disk."""

import asyncio
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial

from armwise.live.requests.messages import Answer, Request
from armwise.live.store.store import Store
from armwise.service.bodies import LARGEST_BATCH
from armwise.service.problems import RefusalError

MOST_WAITING = 1_000_000
LONGEST_YIELD = 0.002

Call = tuple[Sequence[Request], asyncio.Future[list[Answer]]]


class WriteQueue:
    """The requests that wait for the store. One group is with the store at a time, which costs one change of thread."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: deque[Call] = deque()
        self._waiting = 0
        self._busy = False
        self._lock = threading.Lock()
        self._syncing = threading.Event()
        store.before_sync = self._syncing.set

    def run(self, requests: Sequence[Request]) -> asyncio.Future[list[Answer]]:
        """One answer or error for each request, once all are on disk. Call it on the event loop.

        An experiment that first needs long work is left undone, with `NotWarmError` as its answers.
        """
        loop = asyncio.get_running_loop()
        answers = loop.create_future()
        with self._lock:
            if self._waiting + len(requests) > MOST_WAITING:
                raise RefusalError(
                    429, f"Over {MOST_WAITING:,} items are waiting for the store. Try again in a second."
                )
            self._queue.append((requests, answers))
            self._waiting += len(requests)
            was_busy, self._busy = self._busy, True
        if not was_busy:
            loop.call_soon(self._submit, loop)
        return answers

    def _submit(self, loop: asyncio.AbstractEventLoop) -> None:
        requests: list[Request] = []
        group: list[Call] = []
        with self._lock:
            while self._queue and len(requests) < LARGEST_BATCH:
                group.append(self._queue.popleft())
                requests += group[-1][0]
            self._waiting -= len(requests)
            self._busy = bool(group)
        if not group:
            self._syncing.set()
            return
        commit: Future[list[Answer]]
        try:
            commit = self._store.submit(requests)
        except Exception as error:
            commit = Future()
            commit.set_exception(error)
        # A callback that named `commit` would make a cycle, and keep every request until the next garbage collection.
        commit.add_done_callback(partial(self._committed, loop, group))

    def _committed(self, loop: asyncio.AbstractEventLoop, group: list[Call], commit: Future[list[Answer]]) -> None:
        """Runs on the store's thread, so that the next commit need not wait for a busy loop to notice this one."""
        self._syncing.clear()
        loop.call_soon_threadsafe(self._answer, group, commit)
        self._submit(loop)

    def _answer(self, group: list[Call], commit: Future[list[Answer]]) -> None:
        # The two threads cannot run Python at once. Let the next commit reach the disk, and reply while it waits there.
        self._syncing.wait(LONGEST_YIELD)
        error = commit.exception()
        results = [] if error else commit.result()
        end = 0
        for requests, answers in group:
            start, end = end, end + len(requests)
            if answers.cancelled():
                continue
            if error:
                answers.set_exception(error)
            else:
                answers.set_result(results[start:end])
