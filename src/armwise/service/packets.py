"""Sends a reply's head and body together. uvicorn writes them apart, and a write costs more than a decision."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _Joining:
    """A transport that holds back the head of a successful reply until its body, or its end, follows."""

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
        if self._head:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class JoiningProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._joining = _Joining(transport)
        super().connection_made(cast(asyncio.Transport, self._joining))

    def data_received(self, data: bytes) -> None:
        # The parser drops the body of a request that offers HTTP/2, as Java's client does by default.
        super().data_received(data.replace(b"\r\nUpgrade: h2c\r\n", b"\r\n"))

    def on_response_complete(self) -> None:
        self._joining.flush()
        super().on_response_complete()
