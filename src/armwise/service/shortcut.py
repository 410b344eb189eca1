"""Answers single decisions and rewards straight from uvicorn's parser: a task and a router cost more than they do.

Only plain, well-formed requests that succeed are answered here. Any other goes to the app, which words every refusal.
"""

import re
import time
from functools import lru_cache, partial
from typing import Any

import msgspec
from uvicorn.protocols.http.httptools_impl import RequestResponseCycle

from armwise.service import api
from armwise.service.endpoint import FAILURE, Operation, authorize, encode
from armwise.service.gatherer import Outcome
from armwise.service.packets import JoiningProtocol
from armwise.service.problems import RefusalError
from armwise.service.service import Service

LARGEST_BODY = 16_384
"""Below the size at which uvicorn stops reading until the app has taken some."""
_HEAD = b"HTTP/1.1 200 OK\r\n%bcontent-type: application/json\r\ncontent-length: %d\r\n%b\r\n%b"
_PATHS = [
    (re.compile(each.path.format(name="([^/]+)")), each, msgspec.json.Decoder(each.takes["body"]))
    for each in api.operations
    if each.handler in (api.decide, api.reward)
]
Route = tuple[str, Operation, msgspec.json.Decoder[Any]]


@lru_cache(maxsize=1024)
def _route(path: str) -> Route | None:
    """The experiment's name, the operation and its decoder."""
    return next(((found[1], *rest) for pattern, *rest in _PATHS if (found := pattern.fullmatch(path))), None)  # type: ignore[return-value]


@lru_cache(maxsize=1)
def _lines(*headers: tuple[bytes, bytes]) -> bytes:
    return b"".join(b"%b: %b\r\n" % header for header in headers)


class ShortcutProtocol(JoiningProtocol):
    """uvicorn still keeps each request's cycle, and so the order of replies, time-outs and the graceful stop."""

    service: Service
    _held: Route | None = None

    @classmethod
    def of(cls, service: Service) -> type["ShortcutProtocol"]:
        return type(cls.__name__, (cls,), {"service": service})

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        if cycle is self.cycle and cycle.more_body and (route := self._plain(cycle)):
            self._held = route
        else:
            super()._start_asgi_task(cycle, app)

    def _plain(self, cycle: RequestResponseCycle) -> Route | None:
        scope: Any = cycle.scope
        if scope["method"] != "POST" or cycle.waiting_for_100_continue or self.flow.write_paused or cycle.body:
            return None
        headers = dict(scope["headers"])
        size = headers.get(b"content-length", b"")
        if b"origin" in headers or not (0 < len(size) < 9 and int(size) <= LARGEST_BODY):
            return None
        route = _route(scope["path"])
        if route is None or route[1].role is None:
            return None
        try:
            authorize(self.service.tokens, scope, route[1].role)
        except RefusalError:
            return None
        return route

    def on_message_complete(self) -> None:
        super().on_message_complete()
        route, self._held = self._held, None
        if route is not None:
            name, _, decoder = route
            try:
                request = decoder.decode(self.cycle.body).message(name)
                self.service.gatherer.add((request,), partial(self._reply, self.cycle, route, time.perf_counter()))
            except Exception:
                super()._start_asgi_task(self.cycle, self.app)

    def _reply(self, cycle: RequestResponseCycle, route: Route, started: float, outcome: Outcome) -> None:
        answer = outcome if isinstance(outcome, BaseException) else outcome[0]
        if isinstance(answer, BaseException):
            cycle.scope[FAILURE] = answer  # type: ignore[literal-required]
            super()._start_asgi_task(cycle, self.app)
            return
        self.service.count(route[0], (answer,))
        self.service.metrics.answered(route[1].handler.__name__, 200, time.perf_counter() - started)
        cycle.response_started = cycle.response_complete = True
        if self.transport.is_closing():
            return
        content, last = encode(answer), b"" if cycle.keep_alive else b"connection: close\r\n"
        self.transport.write(_HEAD % (_lines(*cycle.default_headers), len(content), last, content))
        if not cycle.keep_alive:
            self.transport.close()
        self.on_response_complete()
