"""Puts the API, OpenFeature's protocol and the dashboard together as one ASGI app."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPMethod
from typing import Any

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route, Router
from starlette.types import ASGIApp

from armwise.service import api, dashboard, demo, openapi, openfeature
from armwise.service.endpoint import Endpoint, Operations, encode
from armwise.service.problems import Problem
from armwise.service.service import Service

described = Operations()
OPERATIONS = [*api.operations[:2], *openfeature.operations, *api.operations[2:]]


@described("GET", "/openapi.json", None)
async def description(service: Service) -> dict[str, Any]:
    """Get this description."""
    return openapi.describe(OPERATIONS + described)


def create_app(service: Service, origins: Sequence[str] = ()) -> ASGIApp:
    """Pages from `origins` may call the API with a token."""

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        task = asyncio.create_task(demo.feed(service)) if service.is_demo else None
        yield
        if task:
            task.cancel()
        service.stop_workers()

    routes = [Route(each.path, Endpoint(each, service), methods=[each.method]) for each in OPERATIONS + described]
    known = [*routes, *dashboard.routes(service)]
    # A bare router, since every route handles its own errors and Starlette's layers for them are not free.
    app = Router(
        [*known, Route("/{rest:path}", partial(_no_route, known), methods=list(HTTPMethod))], lifespan=lifespan
    )
    if not origins:
        return app
    headers = ["authorization", "x-api-key", "if-none-match"]
    return CORSMiddleware(app, origins, allow_methods=["GET", "POST"], allow_headers=headers, expose_headers=["etag"])


async def _no_route(known: Sequence[Route], request: Request) -> Response:
    matching = [route for route in known if route.matches(request.scope)[0] is Match.PARTIAL]
    if methods := ", ".join(sorted({method for route in matching for method in route.methods or ()})):
        found, headers = Problem(f"This path takes {methods}, not {request.method}.", 405), {"allow": methods}
    else:
        found, headers = Problem("There is no such path. /openapi.json lists them all.", 404), {}
    return Response(encode(found), found.status, headers, "application/json")
