"""The storage contract: transactions that either reach the disk or raise, and connections that mend themselves."""

import copy
import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from typing import Any, Protocol, TypeVar

from armwise.errors import InputError
from armwise.live.errors import NotWarmError, StoreUnavailableError
from armwise.live.store.database.tables import SqlTable

T = TypeVar("T")
Row = tuple[Any, ...]
LOCK_SECONDS = 30.0


class Connection(Protocol):
    def begin(self, write: bool) -> None:
        """Starts a transaction. One that only reads sees a single moment of the store."""

    def commit(self) -> None:
        """Returns once the transaction is on disk."""

    def execute(self, sql: str, *values: Any) -> list[Row]:
        """Runs a statement in the SQL that both databases share, with `?` for each value."""

    def find(self, table: SqlTable, experiment: int, keys: Collection[Any]) -> list[Row]:
        """The rows with these distinct keys, by one index probe each."""

    def put(self, table: SqlTable, experiment: int, rows: Sequence[Sequence[Any]]) -> None: ...

    def allow_long_statements(self) -> None:
        """Lifts the limit on waiting for an answer, until the transaction ends."""

    def scrub(self) -> None:
        """Commits, clears the files of deleted rows where that is ours to do, and starts a new transaction."""

    def table_names(self) -> list[str]: ...

    def close(self) -> None: ...


class _Slot:
    """A connection that one thread uses at a time, opened when it is first needed."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.connection: Connection | None = None

    def drop(self) -> None:
        connection, self.connection = self.connection, None
        if connection is not None:
            with suppress(Exception):
                connection.close()


class Database(ABC):
    label: str
    """Names the store in messages. It never holds a password."""
    failures: tuple[type[Exception], ...]
    """The driver's errors."""
    dialect: dict[str, str]
    """The few fragments of SQL that differ."""

    def __init__(self) -> None:
        self._writer, self._reader = _Slot(), _Slot()
        self._closed = False
        self.memory: dict[tuple[int, str], Any] = {}
        """What this process keeps of each experiment, by its id and a name. See `Ledger.lasting`."""
        with _registry_lock:
            _registry.add(self)

    @abstractmethod
    def open(self, write: bool) -> Connection: ...

    @abstractmethod
    def explain(self, failure: Exception) -> Exception:
        """The error to raise for one of the driver's."""

    def check_suitable(self, connection: Connection) -> None:  # noqa: B027
        """Refuses a database in which no new store should be made."""

    def write(self, work: Callable[[Connection], T]) -> T:
        return self._transact(self._writer, work)

    def read(self, work: Callable[[Connection], T]) -> T:
        """Neither waits for writers nor holds them up."""
        return self._transact(self._reader, work)

    def read_at_length(self, work: Callable[[Connection], T]) -> T:
        """Reads on a connection of its own and with no time limit, for work that would hold up other threads."""

        def unlimited(connection: Connection) -> T:
            connection.allow_long_statements()
            return work(connection)

        twin = copy.copy(self)
        Database.__init__(twin)
        twin._closed = self._closed
        with closing(twin):
            return twin.read(unlimited)

    def close(self) -> None:
        self._closed = True
        for slot in (self._reader, self._writer):
            with slot.lock:
                slot.drop()

    def _transact(self, slot: _Slot, work: Callable[[Connection], T]) -> T:
        if not slot.lock.acquire(timeout=LOCK_SECONDS):
            raise StoreUnavailableError(f"The store {self.label} has been busy for {LOCK_SECONDS:g} s. Retry.")
        try:
            if self._closed:
                raise InputError(f"The store {self.label} was closed. Open it again.")
            connection = self._begin(slot)
            try:
                result = work(connection)
            except (InputError, NotWarmError):
                connection.execute("ROLLBACK")
                raise
            connection.commit()
            return result
        except (InputError, NotWarmError):
            raise
        except BaseException as failure:
            # Closing rolls back whatever state the connection is in, and the next call opens a new one.
            slot.drop()
            if isinstance(failure, self.failures):
                raise self.explain(failure) from failure
            raise
        finally:
            slot.lock.release()

    def _begin(self, slot: _Slot) -> Connection:
        write = slot is self._writer
        if slot.connection is not None:
            try:
                slot.connection.begin(write)
                return slot.connection
            except self.failures:
                slot.drop()  # It broke while idle, as when a server restarts; the caller need not know.
        slot.connection = self.open(write)
        slot.connection.begin(write)
        return slot.connection


_registry: weakref.WeakSet[Database] = weakref.WeakSet()
_registry_lock = threading.Lock()
_held: list[_Slot] = []


def _before_fork() -> None:
    # A connection that crosses a fork corrupts SQLite's locks and PostgreSQL's stream, so none is left open.
    _registry_lock.acquire()
    _held.extend(slot for database in _registry for slot in (database._writer, database._reader))
    for slot in _held:
        slot.lock.acquire()
        slot.drop()


def _after_fork() -> None:
    while _held:
        _held.pop().lock.release()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
