"""The store as a SQLite file, for any number of threads and processes on one host."""

import os
import sqlite3
import time
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from armwise.errors import InputError
from armwise.live.errors import StoreUnavailableError, UnknownError
from armwise.live.store.database import base
from armwise.live.store.database.base import Database, Row
from armwise.live.store.database.tables import SqlTable

CHECKPOINT_BYTES = 32 * 2**20
CHECKPOINT_COMMITS = 500
"""Reusing the start of the log is quicker to sync than growing it."""
ROWS_PER_STATEMENT = 128
LEAST_VERSION = (3, 32, 0)
"""Earlier ones take only 999 values in a statement."""


class SQLite(Database):
    failures = (sqlite3.Error, FileNotFoundError)
    dialect = {  # noqa: RUF012
        "clustered": "WITHOUT ROWID",
        "bytewise": "",
        "bytes": "BLOB",
        "lock_row": "",
        "lock_store": "SELECT 1",  # A write transaction already holds the whole file.
        "lock_schema": "SELECT 1",
        "rolled_out": "json_extract(settings, '$.rolled_out')",
        "clock": "NULL",  # One host, so the process's own clock serves.
    }

    def __init__(self, location: str, create: bool) -> None:
        super().__init__()
        _check_library()
        if location in ("", ":memory:"):
            raise InputError("A store lives on disk. Give a file's path, or use aw.Bandit to decide in memory.")
        self.label, self.path = location, Path(location).expanduser().resolve()
        if self.path.is_dir():
            raise InputError(f"The store {location} is a folder. Give a file's path, such as armwise.db.")
        if not self.path.exists():
            if not create:
                raise UnknownError(f"There is no store at {location}. Check the path, or create an experiment first.")
            if not self.path.parent.is_dir():
                raise InputError(f"The folder {self.path.parent} does not exist. Create it, or choose another store.")
            try:
                sqlite3.connect(self.path).close()
            except sqlite3.Error as failure:
                raise self.explain(failure) from failure

    def open(self, write: bool) -> "_Connection":
        return _Connection(self.path, write)

    def explain(self, failure: Exception) -> Exception:
        code = getattr(failure, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            return InputError(f"{self.label} is not an armwise store. Give the path of one, or of a new file.")
        if code == sqlite3.SQLITE_CORRUPT:
            return StoreUnavailableError(f"The store {self.label} is damaged ({failure}). Restore it from a backup.")
        cause = "its files were moved or deleted" if isinstance(failure, FileNotFoundError) else failure
        return StoreUnavailableError(
            f"The store {self.label} is unavailable: {cause}. Check the file and the disk's free space, then retry."
        )


def _check_library() -> None:
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("SELECT * FROM json_each('[]')")
            lacks = ""
        except sqlite3.OperationalError:
            lacks = " without them"
    if lacks or sqlite3.sqlite_version_info < LEAST_VERSION:
        raise InputError(
            f"A store needs SQLite {'.'.join(map(str, LEAST_VERSION))} or later, with its JSON functions; this Python "
            f"has {sqlite3.sqlite_version}{lacks}. Use a newer build of Python, or a postgresql:// store."
        )


def _connect(path: Path, wait: float) -> sqlite3.Connection:
    # mode=rw, so that a store that has vanished is never replaced by an empty one.
    return sqlite3.connect(
        f"{path.as_uri()}?mode=rw", wait, isolation_level=None, check_same_thread=False, cached_statements=512, uri=True
    )


def _make_durable(connection: sqlite3.Connection) -> None:
    for setting in ("synchronous = FULL", "fullfsync = ON", "wal_autocheckpoint = 0"):
        connection.execute(f"PRAGMA {setting}")


@lru_cache(maxsize=1024)
def _insert(table: SqlTable, given: int, experiment: int, rows: int) -> str:
    scope = table.scope(experiment)
    columns = ", ".join((*scope, *list(table.columns)[:given]))
    row = f"({','.join(map(str, scope.values()))}{',?' * given})"
    return f"INSERT INTO {table.name} ({columns}) VALUES {','.join([row] * rows)} {table.on_conflict}"


@cache
def _select(table: SqlTable, several: bool) -> str:
    # A join, since IN would first build an index of the keys.
    source, key = ("json_each(?) AS wanted CROSS JOIN ", "wanted.value") if several else ("", "?")
    return (
        f"SELECT found.{', found.'.join(table.columns)} FROM {source}{table.name} AS found "
        f"WHERE {table.key} = {key} AND {table.in_scope}"
    )


class _Connection:
    def __init__(self, path: Path, write: bool) -> None:
        self._path, self._log, self._write = path, f"{path}-wal", write
        self._checkpointer: sqlite3.Connection | None = None
        self._commits = 0
        self._connection = _connect(path, base.LOCK_SECONDS)
        _make_durable(self._connection)
        if write:
            # Each new unit rewrites one page of the index, so small pages mean less to write.
            self.execute("PRAGMA page_size = 2048")
            self.execute("PRAGMA cache_size = -65536")
            self.execute(f"PRAGMA journal_size_limit = {CHECKPOINT_BYTES}")
            self._when_free("PRAGMA journal_mode = WAL")
            self.table_names()  # Opens the log while waits are still long.
            # SQLite's own waits grow to 100 ms, in which a busy rival takes every turn.
            self.execute("PRAGMA busy_timeout = 3")

    def _when_free(self, sql: str) -> None:
        deadline = time.monotonic() + base.LOCK_SECONDS
        while True:
            try:
                self._connection.execute(sql)
                return
            except sqlite3.OperationalError as failure:
                if failure.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                if time.monotonic() > deadline:
                    raise StoreUnavailableError(
                        f"Another program has kept {self._path} locked for {base.LOCK_SECONDS:g} s. Retry once it ends."
                    ) from failure
                time.sleep(0.0005)

    def begin(self, write: bool) -> None:
        self._when_free("BEGIN IMMEDIATE" if write else "BEGIN")

    def commit(self) -> None:
        self._connection.execute("COMMIT")
        if self._write:
            self._commits += 1
            # Raises if the log was deleted under us, where SQLite would go on writing to nowhere.
            size = os.stat(self._log).st_size  # noqa: PTH116
            if size > CHECKPOINT_BYTES or self._commits % CHECKPOINT_COMMITS == 0:
                self._checkpoint()

    def _checkpoint(self) -> None:
        """Moves the log into the main file, while no one can write.

        SQLite before 3.51.3 can lose commits when a checkpoint starts just as another connection resets the log.
        Only a writer resets it, so holding the write lock throughout makes that race impossible.
        """
        # The commit is already safe in the log. If the lock is taken or the disk is full, a later one tries again.
        with suppress(sqlite3.OperationalError):
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                if self._checkpointer is None:
                    checkpointer = _connect(self._path, 0)
                    _make_durable(checkpointer)
                    self._checkpointer = checkpointer
                self._checkpointer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            finally:
                self._connection.execute("ROLLBACK")

    def execute(self, sql: str, *values: Any) -> list[Row]:
        return self._connection.execute(sql, values).fetchall()

    def find(self, table: SqlTable, experiment: int, keys: Collection[Any]) -> list[Row]:
        if not keys:
            return []
        several = len(keys) > 1
        # In order, neighbours share their pages.
        wanted = msgspec.json.encode(sorted(keys)).decode() if several else next(iter(keys))
        return self.execute(_select(table, several), wanted, *table.scope(experiment).values())

    def put(self, table: SqlTable, experiment: int, rows: Sequence[Sequence[Any]]) -> None:
        # Many rows a statement, since `executemany` gives up the interpreter's lock after each row.
        for start in range(0, len(rows), ROWS_PER_STATEMENT):
            part = rows[start : start + ROWS_PER_STATEMENT]
            values, given = list(chain.from_iterable(part)), len(table.columns)
            # Python binds None many times slower than a number, so empty last columns are left out.
            while values[given - 1 :: given].count(None) == len(part):
                del values[given - 1 :: given]
                given -= 1
            self._connection.execute(_insert(table, given, experiment, len(part)), values)

    def allow_long_statements(self) -> None:
        """A statement runs in this process, and has no limit."""

    def scrub(self) -> None:
        """Rewrites the whole file, since even `secure_delete` leaves the copies made when rows moved between pages."""
        self._connection.execute("COMMIT")
        self._when_free("VACUUM")
        # A truncating checkpoint could start the race that `_checkpoint` avoids. But the first commit after a complete
        # checkpoint starts the log afresh, and with no size allowed it cuts the log down to its own one page.
        [(page,)] = self.execute("PRAGMA page_size")
        deadline = time.monotonic() + base.LOCK_SECONDS
        self.execute("PRAGMA journal_size_limit = 0")
        while True:
            self._checkpoint()
            self._when_free("PRAGMA user_version = 0")
            if os.stat(self._log).st_size < 4 * page:  # noqa: PTH116
                break
            if time.monotonic() > deadline:
                raise StoreUnavailableError(
                    f"The rows are erased, but another program has been reading {self._path} for "
                    f"{base.LOCK_SECONDS:g} s, so their bytes are still there. Repeat this once it ends."
                )
            time.sleep(0.002)
        self.execute(f"PRAGMA journal_size_limit = {CHECKPOINT_BYTES}")
        self.begin(write=True)

    def table_names(self) -> list[str]:
        return [name for (name,) in self.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def close(self) -> None:
        if self._checkpointer is not None:
            self._checkpointer.close()
        self._connection.close()
