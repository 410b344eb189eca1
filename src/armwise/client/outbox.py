"""Rewards, links and reports of timeouts, which wait here until the server has confirmed them."""

import atexit
import random
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, get_args

from armwise.client.connection import IDLE_SECONDS, Answer, Connection, Failure, log, warn

Kind = Literal["timeouts", "links", "rewards"]
"""In the order of sending, since each kind can change whom the later ones belong to."""

LARGEST_BATCH = 1_000
GATHER_SECONDS = 0.05
LONGEST_PAUSE = 2.0
REQUEST_SECONDS = 10.0
CLOSE_SECONDS = 5.0
POLL_SECONDS = 0.005


class Loss(NamedTuple):
    """A `Loss` is something that a client gave up sending."""

    kind: Kind
    experiment: str
    item: dict[str, object]
    """Its fields. Those of a reward or a link are keywords with which to send it again."""
    reason: str


class Deliveries(NamedTuple):
    """`Deliveries` counts what has become of a client's rewards, links and reports of timeouts."""

    waiting: int
    delivered: int
    """The server has them. That includes repeats, and rewards for units that are not in the experiment."""
    lost: int


@dataclass(slots=True)
class _Letter:
    item: dict[str, object]
    written: float
    is_waiting: bool = True


class Outbox:
    """A bounded queue, and the thread that empties it. The server counts a repeat once, so retrying is safe."""

    def __init__(self, connection: Connection, most_waiting: int, on_loss: Callable[[Loss], object] | None) -> None:
        self._connection, self._most_waiting, self._on_loss = connection, most_waiting, on_loss
        self._queues: dict[str, dict[Kind, deque[_Letter]]] = {}
        self._waiting: Counter[Kind] = Counter()
        self._delivered = self._lost = 0
        self._changed = threading.Condition(threading.RLock())
        self._hurry = threading.Event()
        self._running = self._closed = False
        self._trouble = "The server did not answer in time."
        outboxes.add(self)

    @property
    def deliveries(self) -> Deliveries:
        with self._changed:
            return Deliveries(self._waiting.total(), self._delivered, self._lost)

    def put(self, experiment: str, kind: Kind, item: dict[str, object]) -> bool:
        """Says whether there was room. Each kind has its own bound, so that timeouts cannot push out an order."""
        letter = _Letter(item, time.time())
        with self._changed:
            if not self._closed and self._waiting[kind] < self._most_waiting:
                if not self._running:
                    with suppress(RuntimeError):  # If no thread can be started now, the next item tries again.
                        threading.Thread(target=self._work, name="armwise-outbox", daemon=True).start()
                        self._running = True
                if experiment not in self._queues:
                    self._queues[experiment] = {each: deque() for each in get_args(Kind)}
                    self._changed.notify_all()
                self._queues[experiment][kind].append(letter)
                self._waiting[kind] += 1
                return True
        full = f"{self._most_waiting:,} are waiting already, which is the most allowed. {self._trouble}"
        self.lose(Loss(kind, experiment, _dated(kind, letter), "The client is closed." if self._closed else full))
        return False

    def hurry(self, kind: Kind | None = None) -> Callable[[], bool]:
        """Sends at once. The result tells whether all that now waits, or all of one kind, has left the queue."""
        with self._changed:
            queues = [queue for each in self._queues.values() for of, queue in each.items() if kind in (None, of)]
            last = [queue[-1] for queue in queues if queue]
        self._hurry.set()
        return lambda: self._closed or not any(letter.is_waiting for letter in last)

    def flush(self, timeout: float, kind: Kind | None = None) -> bool:
        is_sent = self.hurry(kind)
        with self._changed:
            return self._changed.wait_for(is_sent, timeout)

    async def flush_async(self, timeout: float, kind: Kind | None = None) -> bool:
        import asyncio  # It is loaded by now, and a program that needs none is spared it.

        is_sent, deadline = self.hurry(kind), time.monotonic() + timeout
        while not is_sent() and (left := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(left, POLL_SECONDS))
        return is_sent()

    def close(self, timeout: float) -> None:
        self.flush(timeout)
        with self._changed:
            self._closed = True
            left, self._queues = self._queues, {}
            self._waiting.clear()
            self._changed.notify_all()
        reason = f"The client closed before the server confirmed it. {self._trouble}"
        for experiment, queues in left.items():
            for kind, queue in queues.items():
                for letter in queue:
                    self.lose(Loss(kind, experiment, _dated(kind, letter), reason))
        if self._lost and self in outboxes:
            log.warning("The armwise client is closing, and has lost %s items in all.", f"{self._lost:,}")
        outboxes.discard(self)

    def lose(self, loss: Loss) -> None:
        with self._changed:
            self._lost += 1
        what = f"armwise lost one of the {loss.kind} for {loss.experiment!r}"
        warn(f"{what} {loss.reason[:12]}", f"{what}, and {self._lost:,} items so far. {loss.reason}")
        if self._on_loss:
            try:
                self._on_loss(loss)
            except Exception:
                log.exception("on_loss failed.")

    def _work(self) -> None:
        pause = GATHER_SECONDS
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queues or self._closed, IDLE_SECONDS)
                if not self._queues:
                    self._running = False
                    return
                if pause == GATHER_SECONDS and self._waiting.total() >= LARGEST_BATCH:
                    self._hurry.set()
            self._hurry.wait(pause * random.uniform(0.5, 1))  # Many processes should not all return at one moment.
            self._hurry.clear()
            sent = [self._send(experiment) for experiment in list(self._queues)]
            pause = GATHER_SECONDS if any(sent) else min(2 * pause, LONGEST_PAUSE)

    def _send(self, experiment: str) -> bool:
        """Sends a batch of each kind, but none ahead of an earlier kind. Says whether the server answered."""
        with self._changed:
            queues = self._queues.get(experiment, {})
            batches = [(kind, list(islice(queue, LARGEST_BATCH))) for kind, queue in queues.items() if queue]
        for kind, letters in batches:
            items = [_dated(kind, letter, sent=time.time()) for letter in letters]
            answers = self._connection.post(experiment, kind, items, REQUEST_SECONDS)
            if isinstance(answers, Failure) and not answers.is_final:
                self._trouble = answers.message
                warn(f"retry {self._connection.url}", f"armwise will send its {kind} again. {answers.message}")
                return False
            self._settle(experiment, kind, letters, [answers] * len(items) if isinstance(answers, Failure) else answers)
            if len(letters) == LARGEST_BATCH:
                break
        return True

    def _settle(self, experiment: str, kind: Kind, letters: list[_Letter], answers: list[Answer | Failure]) -> None:
        if self._closed:
            return
        refused = [(letter, each) for letter, each in zip(letters, answers, strict=True) if isinstance(each, Failure)]
        for letter, failure in refused:
            self.lose(Loss(kind, experiment, _dated(kind, letter), failure.message))
        with self._changed:
            if (queues := self._queues.get(experiment)) is None:
                return
            for _ in letters:
                queues[kind].popleft().is_waiting = False
            if not any(queues.values()):
                del self._queues[experiment]
            self._waiting[kind] -= len(letters)
            self._delivered += len(letters) - len(refused)
            self._changed.notify_all()


def _dated(kind: Kind, letter: _Letter, **clock: float) -> dict[str, object]:
    """A reward says when it happened, so that waiting can neither make it late nor give it to a later decision."""
    if kind == "rewards" and "at" not in letter.item:
        return letter.item | {"at": letter.written} | clock
    return letter.item


outboxes: weakref.WeakSet[Outbox] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    deadline = time.monotonic() + CLOSE_SECONDS
    for outbox in list(outboxes):
        outbox.close(deadline - time.monotonic())
