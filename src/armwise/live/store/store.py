"""A store of experiments, shared by all the threads of a process."""

import os
import random
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, TypeVar

from armwise.errors import InputError
from armwise.live.allocation.advancing import allocator_of
from armwise.live.allocation.watch import look_if_due
from armwise.live.batches import at_most
from armwise.live.checks import MOST_REQUESTS, experiment_name, identifier
from armwise.live.errors import ConflictError, NotWarmError
from armwise.live.requests import deciding, leaving_out, ranking, rewarding, units
from armwise.live.requests.messages import Answer, Decide, Forgotten, Id, Link, Rank, Rebuilt, Request, Reward, TimedOut
from armwise.live.settings import Settings, differences
from armwise.live.store import erasing
from armwise.live.store.catalogue import Entry, deletion, entries, experiment_names, experiments_involving
from armwise.live.store.database import Connection, Location, connect
from armwise.live.store.group_commit import GroupCommit
from armwise.live.store.ledger import Clock, Ledger
from armwise.live.store.rebuilding import rebuild

if TYPE_CHECKING:
    from armwise.live.allocation.unlearning import Drafts

T = TypeVar("T")


class Store:
    """A `Store` keeps experiments in a SQLite file or in PostgreSQL. It is safe across threads, processes and forks.

    `clock` (seconds since 1970) and `seed` replace the time and the randomness, for tests and simulations.
    """

    def __init__(
        self, location: Location, create: bool = True, *, clock: Clock | None = None, seed: int | None = None
    ) -> None:
        self._database = connect(location, create)
        self.label = self._database.label
        self._clock = clock
        self._ledgers: dict[str, Ledger] = {}
        self.before_sync: Callable[[], object] | None = None  # Called when a commit has only the disk left to wait for.
        self._start(seed)
        _stores.add(self)

    def _start(self, seed: int | None) -> None:
        """Sets up what a forked child must not inherit."""
        self._draw = random.Random(seed).random
        self._group = GroupCommit(self._commit)
        self._thread = ThreadPoolExecutor(1, "armwise-store")

    def run(self, requests: Sequence[Request]) -> list[Answer]:
        """Answers any mix of requests once they are on disk. A bad request's answer is its error, and it fails alone.

        Time-outs take effect first, then links, then decisions, then rankings, then rewards.
        """
        return self.finish(requests, self._attempt(requests))

    def submit(self, requests: Sequence[Request]) -> Future[list[Answer]]:
        """Does `run` on the store's own thread. Calls take turns, so gather what arrives meanwhile into the next one.

        An experiment that needs long work first holds up no other: its requests are left undone, each with a
        `NotWarmError` as its answer. Pass them to `finish` on another thread.
        """
        return self._thread.submit(self._attempt, requests)

    def finish(self, requests: Sequence[Request], answers: list[Answer]) -> list[Answer]:
        """Completes the answers that were postponed. No lock is held during their long work."""
        while NotWarmError in set(map(type, answers)):
            waiting = {place: answer for place, answer in enumerate(answers) if isinstance(answer, NotWarmError)}
            for cold in dict.fromkeys(waiting.values()):
                cold.warm_up()
            for place, answer in zip(waiting, self._attempt([requests[place] for place in waiting]), strict=True):
                answers[place] = answer
        return answers

    def _attempt(self, requests: Sequence[Request]) -> list[Answer]:
        if len(requests) > MOST_REQUESTS:
            raise InputError(f"A batch holds at most {MOST_REQUESTS:,} requests; got {len(requests):,}. Split it.")
        return self._group.run(requests) if requests else []

    def names(self, archived: bool = False) -> list[str]:
        """Returns the names of the store's experiments. The archived ones are among them only if asked for."""
        return self._database.read(lambda connection: experiment_names(connection, archived))

    def catalogue(self) -> list[Entry]:
        """Returns every experiment's name, settings, number of decisions, and times of creation and last activity."""
        return self._database.read(entries)

    def forget(self, *units: Id, experiment: str | None = None) -> Forgotten:
        """Erases these people from every experiment, or from the one that is named. Safe to repeat.

        Their ids, the ids linked to them, their events' ids and their contexts go; the anonymous counts stay. A SQLite
        file is then rewritten, which holds up its writers, so give many units in one call.
        """
        wanted = {identifier("unit", unit) for unit in at_most("units", units)}
        drafts: Drafts = {}

        def work(connection: Connection) -> Forgotten:
            def locked(name: str) -> Ledger:
                ledger = self._ledger(connection, name, lock=True)
                if ledger.settings.contextual:
                    allocator_of(ledger).require_warm()
                return ledger

            return erasing.forget(
                connection, wanted, None if experiment is None else locked(experiment).id, locked, drafts
            )

        forgotten = self._when_warm(work)
        erasing.scrub(self._database)
        return forgotten

    def delete(self, name: str) -> None:
        """Removes an archived experiment for good. Its name cannot be used again. Safe to repeat."""

        def work(connection: Connection) -> None:
            connection.execute(self._database.dialect["lock_store"])
            if not deletion(connection, experiment_name(name)):
                erasing.delete(self._ledger(connection, name, lock=True))

        self._database.write(work)
        erasing.scrub(self._database)

    def rebuild(self, name: str, check: bool = False) -> Rebuilt:
        """Compares an experiment's sums with its log. Only a repair, which `check` rules out, holds up writers."""
        found = self._database.read_at_length(lambda reader: rebuild(self._ledger(reader, name), repair=False))
        return found if check or not found.differences else self.write(name, partial(rebuild, repair=True))

    def ping(self) -> None:
        """Raises `StoreUnavailableError` unless the store can be read."""
        self._database.read(lambda connection: connection.execute("SELECT version FROM armwise_schema"))

    def close(self) -> None:
        """Finishes what was submitted. Skipping this loses nothing that was acknowledged."""
        self._thread.shutdown()
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def define(self, name: str, settings: Settings) -> bool:
        """Creates the experiment unless it exists, and says whether it did."""

        def work(connection: Connection) -> bool:
            connection.execute(self._database.dialect["lock_store"])
            if found := connection.execute("SELECT definition, settings FROM armwise_experiments WHERE name = ?", name):
                # Start-up code that creates the experiment must keep working after an edit, updated or not.
                from_first, from_current = (differences(Settings.from_json(text), settings) for text in found[0])
                if from_first and from_current:
                    raise ConflictError(
                        f"The experiment {name!r} already exists with {'; '.join(from_current)}. "
                        "Nothing was changed. Open it, or choose a new name."
                    )
                return False
            if deleted := deletion(connection, name):
                raise ConflictError(
                    f"{deleted} Remove the code that still creates it, or choose a new name for a new test.", "name"
                )
            highest = "SELECT coalesce(max(id), 0) FROM armwise_"
            key = 1 + max(connection.execute(highest + table)[0][0] for table in ("experiments", "deleted"))
            now, text = (self._clock or time.time)(), settings.to_json()
            connection.execute("INSERT INTO armwise_experiments VALUES (?, ?, ?, ?, ?)", key, name, now, text, text)
            connection.execute("INSERT INTO armwise_heads VALUES (?, 0, 0, ?)", key, now)
            return True

        return self._database.write(work)

    def read(self, name: str, work: Callable[[Ledger], T]) -> T:
        """Runs `work` on the experiment as it is at one moment."""
        return self._database.read(lambda connection: work(self._ledger(connection, name)))

    def read_involving(self, unit: str | int, work: Callable[[Ledger], T]) -> list[T]:
        """Runs `work` on each experiment that knows the unit or has an arm rolled out, in the order of their names."""
        unit = identifier("unit", unit)

        def each(connection: Connection) -> list[T]:
            names = experiments_involving(self._database, connection, unit)
            return [work(self._ledger(connection, name)) for name in names]

        return self._database.read(each)

    def write(self, name: str, work: Callable[[Ledger], T]) -> T:
        """Runs `work` in a transaction of its own, with the experiment locked."""

        def locked(connection: Connection) -> T:
            ledger = self._ledger(connection, name, lock=True)
            result = work(ledger)
            ledger.save()
            return result

        return self._when_warm(locked)

    def _when_warm(self, work: Callable[[Connection], T]) -> T:
        while True:
            try:
                return self._database.write(work)
            except NotWarmError as cold:
                cold.warm_up()

    def _ledger(self, connection: Connection, name: str, lock: bool = False) -> Ledger:
        return Ledger(self._database, connection, experiment_name(name), self._clock).enter(connection, lock)

    def _commit(self, requests: Sequence[Request]) -> list[Answer]:
        postponed: dict[str, NotWarmError] = {}
        while True:
            try:
                return self._database.write(lambda connection: self._answer(connection, requests, postponed))
            except NotWarmError:
                self._ledgers.clear()  # All was rolled back. The next turn leaves that experiment out.
            except BaseException:
                self._ledgers.clear()
                raise

    def _answer(
        self, connection: Connection, requests: Sequence[Request], postponed: dict[str, NotWarmError]
    ) -> list[Answer]:
        answers: list[Answer] = [None] * len(requests)
        places: dict[str, dict[type, list[int]]] = {}
        for place, request in enumerate(requests):
            if request.experiment not in places:
                places[request.experiment] = {TimedOut: [], Link: [], Decide: [], Rank: [], Reward: []}
            places[request.experiment][type(request)].append(place)

        # Every process locks experiments in the same order, so none can wait for another in a circle.
        for name, kinds in sorted(places.items()):
            ledger = postponed.get(name) or self._kept_ledger(connection, name)
            if isinstance(ledger, Exception):
                for place in chain(*kinds.values()):
                    answers[place] = ledger
                continue
            try:
                self._serve(ledger, kinds, requests, answers)
            except NotWarmError as cold:
                postponed[name] = cold
                raise
        if self.before_sync:
            self.before_sync()
        return answers

    def _kept_ledger(self, connection: Connection, name: str) -> Ledger | InputError:
        """The experiment, locked."""
        try:
            if name in self._ledgers:
                return self._ledgers[name].enter(connection, lock=True)
            return self._ledgers.setdefault(name, self._ledger(connection, name, lock=True))
        except InputError as error:
            return error

    def _serve(
        self, ledger: Ledger, kinds: dict[type, list[int]], requests: Sequence[Request], answers: list[Answer]
    ) -> None:
        """Fills in the answers to one experiment's requests, whose places `kinds` holds."""
        allocator_of(ledger).before_requests(ledger)
        for kind, chosen in kinds.items():
            if chosen:
                given = self._handle(ledger, kind, [requests[place] for place in chosen])
                for place, answer in zip(chosen, given, strict=True):
                    answers[place] = answer
        ledger.save()
        allocator_of(ledger).after_requests(ledger, rewarded=bool(kinds[Reward]))
        look_if_due(ledger)

    def _handle(self, ledger: Ledger, kind: type, requests: list[Any]) -> Sequence[Answer]:
        if kind is Decide:
            return deciding.decide(ledger, requests, self._draw)
        if kind is Rank:
            return ranking.rank(ledger, requests, self._draw)
        if kind is TimedOut:
            return leaving_out.leave_out(ledger, requests)
        return rewarding.reward(ledger, requests) if kind is Reward else units.link_all(ledger, requests)


_stores: weakref.WeakSet[Store] = weakref.WeakSet()


def _restart_in_child() -> None:
    for store in _stores:
        store._start(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_in_child)
