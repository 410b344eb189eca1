"""The addresses of databases, as libpq, SQLAlchemy and Prisma spell them."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from armwise.errors import InputError

_FOR_OTHER_CLIENTS = {
    "async_fallback",
    "connection_limit",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pool_timeout",
    "prepared_statement_cache_size",
    "socket_timeout",
    "statement_cache_size",
    "supa",
}
"""Options that tune another client's own pool or cache."""


class PostgresURL(NamedTuple):
    url: str
    """In libpq's spelling."""
    schema: str | None
    pooled: bool
    """Whether the URL says that it leads to a pooler."""


def sqlite_path(location: str) -> str | None:
    """The file that a path or a URL names, or `None` for a PostgreSQL URL."""
    scheme = re.match(r"([\w+]{2,})://", location)
    if scheme and scheme[1].partition("+")[0].lower() in ("postgresql", "postgres"):
        return None
    prefix = re.match(r"sqlite(\+\w+)?://(/|$)|file:(//(?=/)|(?!//))", location)
    if prefix and not Path(location).exists():
        return unquote(location[prefix.end() :].partition("?")[0])
    if scheme:
        raise InputError(f"A store cannot be a {scheme[0]} URL. Give a file's plain path, or a postgresql:// URL.")
    # As a file's name, a mistyped URL would show its password in messages, or quietly make a new, empty store.
    if re.search(r"postgres(ql)?(\+\w+)?:/|:[^/\\]+@|(^|\s)(password|dbname)\s*=", location, re.IGNORECASE):
        raise InputError(
            "The store looks like a database's address, but is not a URL. Write it as text that starts with "
            "postgresql://, as in postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
        )
    return location


def postgres_url(location: str) -> PostgresURL:
    # As for libpq, a question mark in the password does not start the options.
    parts = re.fullmatch(r"[\w+]+://((?:[^@/]*@)?[^?]*)\??(.*)", location, re.DOTALL)
    assert parts is not None
    pairs = [(key, value) for key, _, value in (pair.partition("=") for pair in parts[2].split("&") if pair)]
    options = {key: value for key, value in pairs if key not in _FOR_OTHER_CLIENTS}
    schema, pooled = options.pop("schema", None), options.pop("pgbouncer", "") == "true"
    if ssl := options.pop("ssl", None):
        options.setdefault("sslmode", {"true": "require", "false": "disable"}.get(ssl.lower(), ssl))
    if options.pop("sslaccept", None) == "strict":
        options["sslmode"] = "verify-full"
        # Prisma's `sslcert` is the certificate to trust, where libpq's is the client's own and comes with a key.
        options.setdefault("sslrootcert", "system" if "sslkey" in options else options.pop("sslcert", "system"))
    # SQLAlchemy repeats `host=HOST:PORT`, where libpq wants one list of hosts and one of ports.
    hosts = [re.fullmatch(r"(.*?)(?:(?::|%3A)(\d+))?", value) for key, value in pairs if key == "host"]
    if len(hosts) > 1 or (hosts and re.fullmatch(r"[\w.-]+(:|%3A)\d+", options["host"])):
        options["host"] = ",".join(host[1] for host in hosts if host)
        options["port"] = ",".join(host[2] or options.get("port", "") for host in hosts if host)
    query = "&".join(f"{key}={value}" for key, value in options.items())
    address = f"{parts[1]}?{query}" if query else parts[1]
    return PostgresURL(f"postgresql://{address}", schema and unquote(schema), pooled)
