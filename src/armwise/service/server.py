"""Runs the app: takes the port, finds the tokens, says where things are, and stops cleanly."""

import asyncio
import gc
import ipaddress
import json
import logging
import multiprocessing
import os
import re
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

import uvicorn
from starlette.types import ASGIApp

from armwise.errors import InputError
from armwise.live.allocation.advancing import allocator_of
from armwise.live.store.store import Store
from armwise.service import tokens
from armwise.service.app import create_app
from armwise.service.connections import Connections, allow_connections
from armwise.service.dashboard.session import ticket
from armwise.service.demo import FastClock, prepare
from armwise.service.problems import log
from armwise.service.service import Service

DECLINED_UPGRADE = re.compile("Unsupported upgrade|No supported WebSocket")
SHUTDOWN_SECONDS = 20
KEEP_ALIVE_SECONDS = 75
"""Longer than load balancers' usual minute, so that it is they who close an idle connection."""


def serve(
    store: str | None,
    host: str,
    port: int,
    *,
    token_file: Path | None = None,
    origins: Sequence[str] = (),
    demo: bool = False,
    as_json: bool = False,
    set_up: Callable[[], object] | None = None,
) -> None:
    """Serves until Ctrl+C or SIGTERM, then answers the requests under way. No `store` means a throw-away one.

    `set_up` runs first in each of the server's processes, to define the user's own policies.
    """
    if set_up:
        set_up()
    origins = [_origin(origin) for origin in origins]
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # An offer of HTTP/2 is declined, and is no cause for a warning at every request.
    logging.getLogger("uvicorn.error").addFilter(lambda record: not DECLINED_UPGRADE.search(record.getMessage()))
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(_listen(host, port))
        location = store or str(Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="armwise-")), "demo.db"))
        clock = FastClock(time.time()) if store is None else None
        # The store is opened first, so that a mistyped one leaves no token file behind.
        opened = cleanup.enter_context(Store(location, clock=clock))
        service = Service(
            opened, location, tokens.load(token_file or tokens.default_file(location)), demo, set_up, clock
        )
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            service.tokens.require_strong()
        if demo:
            prepare(service)
        config = _config(create_app(service, origins))
        _warm_up(opened)
        gc.freeze()  # What is loaded by now lives for ever, and need not be searched for garbage.
        gc.set_threshold(20_000)  # Requests under way hold thousands of objects, and leave almost no cycles.
        # While a period's end computes, the event loop and the store wait this long for each turn in the interpreter.
        sys.setswitchinterval(0.001)
        cleanup.callback(_kill_workers)
        # uvicorn raises the signal again once it has shut down. Either one should then unwind, and exit with 0.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            _announce(service, _url(listener), throw_away=store is None, as_json=as_json)
            uvicorn.Server(config).run([listener])


def _config(app: ASGIApp) -> uvicorn.Config:
    connections = Connections(app, allow_connections())
    return uvicorn.Config(
        connections,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        http=cast(type[asyncio.Protocol], connections.protocol),
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )


def _kill_workers() -> None:
    for process in multiprocessing.active_children():
        process.kill()  # Nobody is waiting for their jobs any more.


def _warm_up(store: Store) -> None:
    """Or every request would wait, at the end of some period, for SciPy to load or a policy to compile."""
    # It is imported now, so that an upgrade on disk cannot mix two releases in this process.
    import_module("armwise.live.status.result")
    for name in store.names():
        if fault := store.read(name, allocator_of).warm_up():
            log.warning("The experiment %r cannot take new units. %s", name, fault)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host or "127.0.0.1", port), family=family, backlog=2048)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host.") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _origin(text: str) -> str:
    """An origin as browsers send it, which is all that is compared."""
    with suppress(ValueError):
        parts = urlsplit(text.lower())
        if text == "*" or (parts.scheme and parts.netloc and parts.path in ("", "/")):
            return text.lower().rstrip("/")
    raise InputError(f"--allow-origin takes a scheme and a host, such as https://shop.example; got {text!r}.")


def _announce(service: Service, url: str, throw_away: bool, as_json: bool) -> None:
    """Tokens are never printed, since output ends up in logs. A link that soon expires is, to a person."""
    file = service.tokens.file
    link = None
    if throw_away or sys.stderr.isatty():
        link = f"{url}/sign-in?ticket={ticket(service.tokens)}"
    facts: dict[str, Any] = {"url": url, "store": service.store.label, "token_file": file and os.fspath(file)}
    lines = [f"armwise is serving {'a demo with made-up visitors' if service.is_demo else facts['store']} at {url}"]
    if link:
        lines.append(f"Dashboard: {link} (signs you in, for the next 10 minutes)")
    lines += [f"Tokens: {f'in {file}' if file else 'from the environment'}", "Press Ctrl+C to stop."]
    print("\n".join(lines), file=sys.stderr, flush=True)
    if as_json:
        print(json.dumps(facts | {"sign_in": link}), flush=True)
