"""The store in PostgreSQL, for several hosts."""

import selectors
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec
import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import Identifier

from armwise.errors import InputError
from armwise.live.errors import StoreUnavailableError
from armwise.live.store.database import base
from armwise.live.store.database.base import Connection, Database, Row
from armwise.live.store.database.tables import SqlTable
from armwise.live.store.database.urls import PostgresURL, postgres_url

T = TypeVar("T")

# A server that has vanished must give an error within seconds. The URL's own options take precedence.
DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}


class PostgreSQL(Database):
    failures = (psycopg.Error,)
    dialect = {  # noqa: RUF012
        "clustered": "",
        "bytewise": 'COLLATE "C"',
        "bytes": "BYTEA",
        "lock_row": "FOR UPDATE",
        "lock_store": "SELECT pg_advisory_xact_lock(hashtext('armwise'))",
        "lock_schema": "LOCK TABLE armwise_schema",  # Every transaction reads it first, so they all wait in one place.
        "rolled_out": "(settings::json ->> 'rolled_out')",
        "clock": "date_part('epoch', clock_timestamp())",  # Hosts' clocks differ, so the server's decides what is late.
    }

    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = postgres_url(url)
        try:
            given = conninfo_to_dict(self._url.url)
        except psycopg.Error:
            given = None  # The driver's message would repeat the password.
        # Where the URL is misread, the password ends up in one of the parts that messages show.
        if (
            given is None
            or "@" in str(given.get("host")) + str(given.get("dbname"))
            or str(given.get("port", "")).strip("0123456789,")
        ):
            raise InputError(
                "The store's URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with special characters percent-encoded, and no options that PostgreSQL does not know."
            )
        self._options: dict[str, Any] = DEFAULTS | given | {"client_encoding": "utf8"}
        if "," in f"{given.get('host')}{given.get('hostaddr')}":
            self._options.setdefault("target_session_attrs", "read-write")
        port = f":{given['port']}" if "port" in given else ""
        self.label = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"

    def open(self, write: bool) -> "_Connection":
        return _Connection(self._options, self._url, self.label)

    def check_suitable(self, connection: Connection) -> None:
        [(encoding,)] = connection.execute("SHOW server_encoding")
        if encoding not in ("UTF8", "SQL_ASCII"):  # The second converts nothing, so it keeps any text as well.
            raise InputError(
                f"The database {self.label} has the encoding {encoding}, which cannot hold every id. "
                "Use one made with: CREATE DATABASE armwise ENCODING 'UTF8' TEMPLATE template0"
            )

    def explain(self, failure: Exception) -> Exception:
        cause = str(failure).strip().partition("\n")[0]
        if isinstance(failure, psycopg.errors.InvalidSchemaName):
            return InputError(
                f"The database {self.label} has no schema {self._url.schema or 'public'!r} that this user may use. "
                "Create it, or name another with ?schema= in the URL."
            )
        if isinstance(failure, psycopg.errors.UntranslatableCharacter):
            return InputError(f"The store {self.label} cannot hold this text: {cause}. Move it to a UTF8 database.")
        return StoreUnavailableError(f"The store {self.label} is unavailable: {cause}. Check the server, then retry.")


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


@cache
def _find(table: SqlTable) -> str:
    # OFFSET keeps the planner from reading a whole experiment that its statistics still take to be small.
    return (
        "SELECT found.* FROM json_array_elements_text(?::json) AS wanted (key), LATERAL ("
        f"{table.select} WHERE {table.in_scope} "
        f"AND {table.key} = wanted.key::{table.columns[table.key]} OFFSET 0) AS found"
    )


@cache
def _put(table: SqlTable) -> str:
    scope = table.scope(0)
    cells = ", ".join(f"(item->>{place})::{kind}" for place, kind in enumerate(table.columns.values()))
    return (
        f"INSERT INTO {table.name} ({', '.join((*scope, *table.columns))}) "
        f"SELECT {'?, ' * len(scope)}{cells} FROM jsonb_array_elements(?::jsonb) AS item {table.on_conflict}"
    )


class _Impatient(psycopg.Connection[Row]):
    """A connection that gives up on a frozen server, whose own timeouts never fire and whose host still answers."""

    label: str
    patience: float | None
    selector: selectors.BaseSelector

    def wait(self, gen: PQGen[T], *arguments: object, **options: object) -> T:
        """Runs one exchange with the server. The driver's own loop has no time limit in its older releases."""
        socket = self.pgconn.socket
        try:
            wanted = next(gen)
            while True:
                self.selector.modify(socket, wanted)  # The driver's flags are those of `selectors`.
                if not (ready := self.selector.select(self.patience)):
                    raise StoreUnavailableError(
                        f"The store {self.label} gave no answer for {self.patience:g} s. Check the server, then retry."
                    )
                wanted = gen.send(ready[0][1])
        except StopIteration as done:
            return done.value


def _settings(schema: str | None, local: bool) -> str:
    """The statements that set up a session, or with `local` one transaction."""
    settings = {
        "lock_timeout": f"{base.LOCK_SECONDS * 980:.0f}",  # Just before we give up, so that the error names the lock.
        # A host that freezes inside a transaction is cut off, so that it cannot hold up the others for ever.
        "idle_in_transaction_session_timeout": "'60s'",
        "jit": "off",
        "enable_seqscan": "off",
        "extra_float_digits": "3",
    }
    if schema:
        settings["search_path"] = Identifier(schema).as_string()
    command = "SET LOCAL" if local else "SET"
    return "".join(f"{command} {name} = {value};" for name, value in settings.items()) + (
        f"SELECT set_config('synchronous_commit', 'on', {local}) WHERE current_setting('synchronous_commit') = 'off'"
    )


class _Connection:
    def __init__(self, options: dict[str, Any], url: PostgresURL, label: str) -> None:
        self._connection = connection = _Impatient.connect(autocommit=True, **options)
        connection.label, connection.patience = label, base.LOCK_SECONDS
        connection.selector = selectors.DefaultSelector()
        connection.selector.register(connection.fileno(), selectors.EVENT_READ)
        self._cursor = connection.cursor()
        self._each_time = ""
        try:
            # A pooler greets its client with a process id of its own making, since no one backend will serve it.
            if url.pooled or self.execute("SELECT pg_backend_pid()") != [(connection.info.backend_pid,)]:
                # The backend goes to other programs between transactions, so nothing may outlast one.
                connection.prepare_threshold = None
                self._each_time = _settings(url.schema, local=True)
            else:
                self._cursor.execute(_settings(url.schema, local=False))
                if "application_name" not in options:  # A pooler would pass the name on to its other clients.
                    self.execute("SET application_name = armwise")
        except BaseException:
            self.close()
            raise

    def begin(self, write: bool) -> None:
        self._connection.patience = base.LOCK_SECONDS
        level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        self._cursor.execute(f"BEGIN ISOLATION LEVEL {level};{self._each_time}")

    def allow_long_statements(self) -> None:
        self._connection.patience = None
        self.execute("SET LOCAL statement_timeout = 0; SET LOCAL enable_seqscan = on")

    def commit(self) -> None:
        self.execute("COMMIT")

    def execute(self, sql: str, *values: Any) -> list[Row]:
        cursor = self._cursor.execute(sql.replace("?", "%s"), values or None)
        return [] if cursor.rownumber is None else cursor.fetchall()

    def find(self, table: SqlTable, experiment: int, keys: Collection[Any]) -> list[Row]:
        return self.execute(_find(table), _json(list(keys)), *table.scope(experiment).values()) if keys else []

    def put(self, table: SqlTable, experiment: int, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self.execute(_put(table), *table.scope(experiment).values(), _json(rows))

    def scrub(self) -> None:
        """The server's own vacuum reclaims deleted rows, and its log is the administrator's."""

    def table_names(self) -> list[str]:
        # Only ours: the database may well be shared with an application.
        sql = "SELECT relname FROM pg_class WHERE starts_with(relname, 'armwise_') AND pg_table_is_visible(oid)"
        return [name for (name,) in self.execute(f"{sql} AND relkind = 'r'")]

    def close(self) -> None:
        self._connection.selector.close()
        self._connection.close()
