"""Puts the API, OpenFeature's protocol and the dashboard together as one ASGI app."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache, partial
from http import HTTPMethod
from pathlib import Path
from typing import Any

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from armwise.live.store.store import Store
from armwise.service import api, dashboard, demo, openapi, openfeature, tokens
from armwise.service.endpoint import Endpoint, Operations, encode
from armwise.service.problems import ErrorReply
from armwise.service.service import Service

LONGEST_REMEMBERED = 300

described = Operations()
OPERATIONS = [*api.operations[:2], *openfeature.operations, *api.operations[2:]]


@described("GET", "/openapi.json", None)
async def description(service: Service) -> dict[str, Any]:
    """Get this description."""
    return openapi.describe(OPERATIONS + described)


def mountable(store: str | os.PathLike[str], *, token_file: Path | None = None, origins: Sequence[str] = ()) -> ASGIApp:
    """Returns the service as an ASGI app for a host application to mount.

    It finds its tokens as `armwise serve` does.
    """
    location = os.fspath(store)
    opened, accepted = Store(location), tokens.load(token_file or tokens.default_file(location))
    accepted.require_strong()
    return create_app(Service(opened, location, accepted), origins)


def create_app(service: Service, origins: Sequence[str] = ()) -> ASGIApp:
    """The ASGI app, which runs alone or mounted in another. Pages from `origins` may call the API with a token."""

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        task = asyncio.create_task(demo.feed(service)) if service.is_demo else None
        yield
        if task:
            task.cancel()
        service.stop_workers()

    routes = []
    for each in OPERATIONS + described:
        kind = _Opened if each.method == "GET" and each.role else Endpoint
        routes.append(Route(each.path, kind(each, service), methods=[each.method]))
    known = [*routes, *dashboard.routes(service)]
    # A bare router, since every route handles its own errors and Starlette's layers for them are not free.
    router = Router(
        [*known, Route("/{rest:path}", partial(_no_route, service, known), methods=list(HTTPMethod))], lifespan=lifespan
    )
    plain = _remembering(router, routes)
    if not origins:
        return plain
    # Any header is allowed, since tracing libraries add their own, and a token is needed in any case.
    return CORSMiddleware(
        plain, origins, allow_methods=["GET", "POST"], allow_headers=["*"], expose_headers=["etag"], max_age=7200
    )


class _Opened(Endpoint):
    """An operation whose address someone may open in a browser, which sends no token."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _wants_page(request := Request(scope)):
            return await super().__call__(scope, receive, send)
        page = await dashboard.no_page(self.service, request, 401)
        page.headers["www-authenticate"] = "Bearer"
        return await page(scope, receive, send)


def _wants_page(request: Request) -> bool:
    """Some HTTP libraries ask for HTML too, so a request with a token is taken for a program's."""
    headers = request.headers
    has_token = "x-api-key" in headers or headers.get("authorization", "").lower().startswith("bearer ")
    return "text/html" in headers.get("accept", "") and not has_token


def _remembering(router: Router, routes: Sequence[Route]) -> ASGIApp:
    """Remembers which of `routes` each path leads to, since the search costs a tenth of a decision."""

    @lru_cache(maxsize=4096)
    def find(method: str, path: str, root_path: str) -> tuple[ASGIApp, dict[str, str]]:
        for route in routes:
            match, found = route.matches({"type": "http", "method": method, "path": path, "root_path": root_path})
            if match is Match.FULL:
                return route.app, found["path_params"]
        return router, {}

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or len(scope["path"]) > LONGEST_REMEMBERED:
            return await router(scope, receive, send)
        endpoint, parameters = find(scope["method"], scope["path"], scope.get("root_path", ""))
        scope["path_params"] = parameters.copy()
        return await endpoint(scope, receive, send)

    return app


async def _no_route(service: Service, known: Sequence[Route], request: Request) -> Response:
    matching = [route for route in known if route.matches(request.scope)[0] is Match.PARTIAL]
    if methods := ", ".join(sorted({method for route in matching for method in route.methods or ()})):
        found, headers = ErrorReply(f"This path takes {methods}, not {request.method}.", 405), {"allow": methods}
    else:
        found, headers = ErrorReply("There is no such path. /openapi.json lists them all.", 404), {}
    if _wants_page(request):
        page = await dashboard.no_page(service, request, found.status)
        page.headers.update(headers)
        return page
    return Response(encode(found), found.status, headers, "application/json")
