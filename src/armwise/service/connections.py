"""Guards the server's connections, so that silent or slow clients cannot use them all up.

uvicorn waits for ever for a request. Each of its protocols is therefore wrapped, through asyncio's own interface.
"""

import asyncio
import sys
from contextlib import suppress
from typing import Any, cast

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_SECONDS = 10
BODY_SECONDS = 30
SLOWEST_UPLOAD = 50_000
"""A body that keeps arriving at this many bytes a second may take longer."""
MOST_CONNECTIONS = 10_000
SPARE_FILES = 200
"""For the store, the workers and downloads."""
LARGEST_HEAD = 65_536


def allow_connections() -> int:
    """Raises this process's limit on open files as far as is allowed and useful. Returns how many connections fit."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST_CONNECTIONS + SPARE_FILES
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, wanted) if hard > 0 else wanted, hard))
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return max(files - SPARE_FILES, files // 2)
    return MOST_CONNECTIONS


class Connections:
    """The open connections. It makes their protocols, and wraps the app to learn when a request has arrived whole."""

    def __init__(self, app: ASGIApp, most: int) -> None:
        self._app, self._most = app, most
        self.by_address: dict[tuple[object, object], Connection] = {}
        self.deadlines: dict[Connection, float] = {}
        """The connections that owe a request or a part of one, with the longest wait first."""
        self._sweep: asyncio.TimerHandle | None = None

    def protocol(self, **uvicorn_arguments: Any) -> asyncio.Protocol:
        return Connection(self, uvicorn_arguments)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = self.by_address.get((scope.get("client"), scope.get("server")))
        if connection is None:
            return await self._app(scope, receive, send)

        has_body = False

        async def receive_in_time() -> Message:
            nonlocal has_body
            if has_body:
                return await receive()
            self.expect(connection, BODY_SECONDS)
            message = await receive()
            if not message.get("more_body"):
                has_body = True
                self.deadlines.pop(connection, None)
            elif connection in self.deadlines:
                earned = self.deadlines[connection] + len(message["body"]) / SLOWEST_UPLOAD
                self.deadlines[connection] = min(earned, connection.loop.time() + BODY_SECONDS)
            return message

        self.deadlines.pop(connection, None)
        connection.requests += 1
        try:
            await self._app(scope, receive_in_time, send)
        finally:
            connection.requests -= 1
            connection.transport.flush()

    def expect(self, connection: "Connection", seconds: float) -> None:
        """Starts the connection's countdown. One that has begun goes on, or a trickle of bytes would last for ever."""
        if connection not in self.deadlines:
            self.deadlines[connection] = connection.loop.time() + seconds
            if self._sweep is None:
                self._sweep = connection.loop.call_later(1, self._close_overdue, connection.loop)

    def make_room(self) -> None:
        """At the limit, the connection that has owed a request for longest gives way to the newest."""
        if len(self.by_address) > self._most:
            idle = (connection for connection in self.by_address.values() if not connection.requests)
            (next(iter(self.deadlines), None) or next(idle)).drop()

    def _close_overdue(self, loop: asyncio.AbstractEventLoop) -> None:
        now = loop.time()
        for connection in [connection for connection, deadline in self.deadlines.items() if deadline < now]:
            connection.drop()
        self._sweep = loop.call_later(1, self._close_overdue, loop) if self.deadlines else None


class Connection(asyncio.Protocol):
    """One client's connection. It passes every event on to uvicorn's protocol."""

    def __init__(self, connections: Connections, uvicorn_arguments: dict[str, Any]) -> None:
        self._connections, self._arguments = connections, uvicorn_arguments
        self._http: asyncio.Protocol = HttpToolsProtocol(**uvicorn_arguments)
        self._first_head: bytes | None = b""
        self.loop = asyncio.get_running_loop()
        self.requests = 0
        """How many of its requests the app is working on."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = _JoiningTransport(cast(asyncio.Transport, transport))
        self._http.connection_made(cast(asyncio.Transport, self.transport))
        client, server = ((transport.get_extra_info(end) or ())[:2] for end in ("peername", "sockname"))
        self._address = (client, server)
        self._connections.by_address[self._address] = self
        self._connections.make_room()
        self._connections.expect(self, HEAD_SECONDS)

    def data_received(self, data: bytes) -> None:
        if not self.requests:
            self._connections.expect(self, HEAD_SECONDS)
        if self._first_head is not None:
            data = self._first_head + data
            head, ended, _ = data.partition(b"\r\n\r\n")
            if not ended and len(data) < LARGEST_HEAD:
                self._first_head = data
                return
            self._first_head = None
            if b"\r\nupgrade:" in head.lower():
                # The fast parser drops the body of a request that offers HTTP/2, as Java's client does by default.
                self._http.connection_lost(ConnectionAbortedError())
                self._http = H11Protocol(**self._arguments)
                self._http.connection_made(cast(asyncio.Transport, self.transport))
        self._http.data_received(data)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def connection_lost(self, error: Exception | None) -> None:
        self._forget()
        self._http.connection_lost(error)

    def drop(self) -> None:
        self._forget()
        self.transport.abort()

    def _forget(self) -> None:
        self._connections.deadlines.pop(self, None)
        if self._connections.by_address.get(self._address) is self:
            del self._connections.by_address[self._address]


class _JoiningTransport:
    """Holds back the head of a successful reply until its body follows, since a write costs as much as a decision."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._head:
            data, self._head = self._head + data, b""
        elif data[:13] == b"HTTP/1.1 200 ":
            self._head = data
            return
        self._transport.write(data)

    def flush(self) -> None:
        if self._head and not self.is_closing():
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
