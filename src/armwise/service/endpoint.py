"""An operation of the API, and the steps that all share: check the token, read the request, answer, count."""

import inspect
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import parse_qsl

import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from armwise.service.bodies import LARGEST_BODY, LARGEST_PAGE_BODY
from armwise.service.problems import ErrorReply, RefusalError, malformed, problem
from armwise.service.service import Service
from armwise.service.tokens import Role, Tokens

Handler = Callable[..., Awaitable[Any]]
JSON = (b"content-type", b"application/json")
ADVICE = {401: (b"www-authenticate", b"Bearer"), 429: (b"retry-after", b"1"), 503: (b"retry-after", b"1")}
_PAGE = Role.PAGE  # Looking a member up would cost every decision something.
encode = msgspec.json.Encoder().encode


@dataclass(frozen=True)
class Operation:
    """A handler takes the service, then by name any of: the path's `name`, a `body`, a `query`, the `scope`.

    The annotations of `body` and `query` say how to read them, and the docstring describes the operation.
    """

    method: str
    path: str
    role: Role | None
    handler: Handler
    media_types: tuple[str, ...] = ("application/json",)
    failure: Callable[[ErrorReply, str | None], Any] = lambda found, name: found
    public: Callable[..., Awaitable[None]] | None = None
    """Opens the operation to the page token. It takes the handler's arguments, and refuses what a page may not ask."""

    @property
    def least_role(self) -> Role | None:
        return Role.PAGE if self.public else self.role

    @property
    def takes(self) -> dict[str, Any]:
        return inspect.get_annotations(self.handler)


class Operations(list[Operation]):
    def __call__(self, method: str, path: str, role: Role | None, **details: Any) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.append(Operation(method, path, role, handler, **details))
            return handler

        return add


class Endpoint:
    """An operation as a bare ASGI app: Starlette's request and response objects would cost more than a decision."""

    def __init__(self, operation: Operation, service: Service) -> None:
        self.operation = operation
        self.service = service
        self.label = operation.handler.__name__
        takes = operation.takes
        self.decoder = msgspec.json.Decoder(takes["body"]) if "body" in takes else None
        self.query = takes.get("query")
        self.fields = getattr(takes.get("body", self.query), "__struct_fields__", ())
        self.takes_scope = "scope" in takes
        self.roles = [role for role in Role if operation.least_role and role.allows(operation.least_role)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        operation, arguments, status = self.operation, scope["path_params"], 200
        try:
            role = operation.role and authorize(self.service.tokens, scope, self.roles, operation.role)
            check = operation.public if role is _PAGE else None
            if self.decoder is not None:
                limit = LARGEST_PAGE_BODY if check else LARGEST_BODY
                arguments["body"] = _decode(self.decoder, await read_body(receive, limit))
            if self.query is not None:
                arguments["query"] = _convert(read_fields(scope["query_string"]), self.query)
            if self.takes_scope:
                arguments["scope"] = scope
            if check:
                await check(self.service, **arguments)
            reply = await operation.handler(self.service, **arguments)
        except Exception as error:
            found = problem(error, self.fields)
            reply, status = operation.failure(found, arguments.get("name")), found.status
        if isinstance(reply, Response):
            status = reply.status_code
            await reply(scope, receive, send)
        else:
            content = encode(reply)
            headers = [JSON, (b"content-length", b"%d" % len(content))]
            if status in ADVICE:
                headers.append(ADVICE[status])
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": content})
        self.service.metrics.answered(self.label, status, time.perf_counter() - started)


def authorize(tokens: Tokens, scope: Scope, allowed: Collection[Role], needed: Role) -> Role:
    token = None
    for name, value in scope["headers"]:
        if name == b"authorization" and value[:7].lower() == b"bearer ":
            token = value[7:].strip()
            break
        if name == b"x-api-key":  # OpenFeature allows either.
            token = value
    if token is None:
        raise RefusalError(401, "A token is needed. Send the header 'Authorization: Bearer TOKEN'.", "Authorization")
    role = tokens.role(token)
    if role is None:
        raise RefusalError(401, "The token is wrong. The server says at start where its tokens are.", "Authorization")
    if role not in allowed:
        message = f"The {role.name.lower()} token does not allow this. Use the {needed.name.lower()} token."
        raise RefusalError(403, message, "Authorization")
    return role


async def read_body(receive: Receive, limit: int) -> bytearray:
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise RefusalError(400, "The connection closed before the body ended. Send the request again.", "body")
        body += message.get("body", b"")
        if len(body) > limit:
            raise RefusalError(413, f"The body is larger than {limit:,} bytes. Send it in smaller parts.", "body")
        if not message.get("more_body"):
            return body


def read_fields(encoded: bytes | bytearray) -> dict[str, str]:
    """A query string or a submitted form."""
    return dict(parse_qsl(encoded.decode(errors="replace"), keep_blank_values=True))


def _decode(decoder: msgspec.json.Decoder[Any], body: bytearray) -> Any:
    try:
        return decoder.decode(body or b"{}")
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise malformed(error, cast(type[msgspec.Struct], decoder.type)) from None


def _convert(fields: Mapping[str, str], shape: type[msgspec.Struct]) -> msgspec.Struct:
    try:
        return msgspec.convert(fields, shape)
    except msgspec.ValidationError as error:
        raise malformed(error, shape) from None
