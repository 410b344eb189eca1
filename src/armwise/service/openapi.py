"""The OpenAPI description, made from the operations themselves so that it cannot drift from them."""

import inspect
from collections.abc import Sequence
from typing import Any, get_args

import msgspec
from starlette.responses import Response

import armwise
from armwise.service.endpoint import Operation
from armwise.service.problems import ErrorReply
from armwise.service.replies import ALTERNATIVES, REFERENCE
from armwise.service.tokens import Role

NAME = {"name": "name", "in": "path", "required": True, "description": "The experiment.", "schema": {"type": "string"}}
FAILURES = {
    "4XX": "Refused: malformed (400), no token (401), too weak a token (403), unknown (404), in conflict with what is "
    "stored (409), too large (413) or too much at once (429).",
    "503": "The store is unavailable. Nothing was acknowledged, and the request is safe to repeat.",
}


def describe(operations: Sequence[Operation]) -> dict[str, Any]:
    _, components = msgspec.json.schema_components(ALTERNATIVES, ref_template=REFERENCE)
    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _entry(operation, components)
    return {
        "openapi": "3.1.0",
        "info": {"title": "armwise", "version": armwise.__version__, "summary": "Durable bandit experiments."},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _entry(operation: Operation, components: dict[str, Any]) -> dict[str, Any]:
    def as_json(shape: Any) -> dict[str, Any]:
        (schema,), named = msgspec.json.schema_components([shape], ref_template=REFERENCE)
        components.update(named)
        return {"application/json": {"schema": schema}}

    takes = operation.takes
    summary, _, details = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    reply = takes["return"]
    if Response in get_args(reply):  # The handler encodes this shape itself.
        reply = get_args(reply)[0]
    content = {kind: {} for kind in operation.media_types} if reply is Response else as_json(reply)
    failure = as_json(inspect.get_annotations(operation.failure).get("return", ErrorReply))
    entry: dict[str, Any] = {
        "operationId": operation.handler.__name__,
        "summary": summary,
        "description": f"{details} {_needs(operation.least_role)}".strip(),
        "security": [{"token": []}] if operation.role else [],
        "parameters": [NAME] if "name" in takes else [],
        "responses": {"200": {"description": "Done.", "content": content}}
        | {status: {"description": meaning, "content": failure} for status, meaning in FAILURES.items()},
    }
    if "query" in takes:
        entry["parameters"] += _query(takes["query"])
    if "body" in takes:
        entry["requestBody"] = {"required": True, "content": as_json(takes["body"])}
    return entry


def _needs(role: Role | None) -> str:
    if role is None:
        return "Needs no token."
    if role is Role.PAGE:
        return "Needs the client or the admin token. The page token may ask for its own visitor."
    return "Needs the admin token." if role is Role.ADMIN else f"Needs the {role.name.lower()} or the admin token."


def _query(shape: Any) -> list[dict[str, Any]]:
    return [
        {"name": field.name, "in": "query", "required": field.required, "schema": msgspec.json.schema(field.type)}
        for field in msgspec.structs.fields(shape)
    ]
