"""The OpenAPI description, made from the types that the routes declare."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from aiohttp import web

from readroom_daemon.api.failures import Failure
from readroom_daemon.api.identity import identify
from readroom_daemon.api.routing import Route, json_response
from readroom_daemon.api.schemas import Schema, schemas_of, standalone_schema
from readroom_daemon.api.streaming import EVENT_STREAM
from readroom_daemon.tools.registry import TOOLS

JSON = "application/json"
FAILURES = {
    400: "The input must change.",
    401: "The token is missing, wrong, expired or revoked.",
    403: "The caller lacks a role, or the request came from another site.",
    404: "It does not exist, or the caller may not see it.",
    409: "The request is sound, but not in the present state.",
    413: "The input is over a limit.",
    429: "A limit is reached. Retry-After gives the seconds to wait.",
    500: "Readroom hit a fault of its own.",
    503: "The model, the sandbox runtime, the source or the audit log is unavailable.",
}


def attach(app: web.Application, described: Callable[[], Schema]) -> None:
    async def serve(request: web.Request) -> web.Response:
        await identify(request)
        return json_response(described())

    app.router.add_get("/api/v1/openapi.json", serve)


def describe_api(routes: Iterable[Route]) -> Schema:
    operations = [each for route in routes for each in _operations(route)]
    kinds = [Failure, *(kind for route, _, _ in operations for kind in _kinds(route))]
    found, named = schemas_of(kinds, "#/components/schemas")
    schemas = dict(zip(kinds, found, strict=True))
    paths: dict[str, Schema] = {}
    for route, name, text in operations:
        heading = {"operationId": name, "summary": inspect.cleandoc(text)}
        paths.setdefault(route.path, {})[route.method.lower()] = heading | _details(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Readroom", "version": version("readroom")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": named,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {
                f"Failure{status}": {"description": text, "content": _json(schemas[Failure])}
                for status, text in FAILURES.items()
            },
        },
    }


def _operations(route: Route) -> Iterator[tuple[Route, str, str]]:
    """Each with its name and summary. The route for tools is one operation for each tool."""
    if "{tool}" not in route.path:
        yield route, route.handler.__name__, route.handler.__doc__ or ""
        return
    for name, tool in TOOLS.items():
        path, call = route.path.replace("{tool}", name), tool.call
        yield replace(route, path=path, takes=call, gives=call.result), name, call.__doc__ or ""


def _kinds(route: Route) -> list[Any]:
    body = route.takes if route.has_body else None
    return [kind for kind in (body, route.gives, *route.events) if kind is not None]


def _details(route: Route, schemas: dict[Any, Schema]) -> Schema:
    success: Schema = {"description": "Done."}
    if route.gives is not None:
        success["content"] = _json(schemas[route.gives]) | _events(route, schemas)
    failures = {str(each): {"$ref": f"#/components/responses/Failure{each}"} for each in FAILURES}
    details = {
        "parameters": list(_parameters(route)),
        "responses": {str(route.status): success, **failures},
    }
    if route.takes is not None and route.has_body:
        required = bool(standalone_schema(route.takes)["required"])  # No body counts as {}.
        details["requestBody"] = {"required": required, "content": _json(schemas[route.takes])}
    return details


def _parameters(route: Route) -> Iterator[Schema]:
    for name in re.findall(r"\{(\w+)\}", route.path):
        schema = {"type": "string", "minLength": 1}
        yield {"name": name, "in": "path", "required": True, "schema": schema}
    if route.takes is not None and not route.has_body:
        query = standalone_schema(route.takes)
        for name, schema in query["properties"].items():
            required = name in query["required"]
            yield {"name": name, "in": "query", "required": required, "schema": _never_null(schema)}


def _never_null(schema: Schema) -> Schema:
    """A query string cannot say null: the parameter is left out."""
    choices = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    return choices[0] if len(choices) == 1 else schema


def _events(route: Route, schemas: dict[Any, Schema]) -> Schema:
    choices = [
        {
            "type": "object",
            "required": ["event", "data"],
            "properties": {
                "event": {"const": name},
                "data": {
                    "type": "string",
                    "contentMediaType": JSON,
                    "contentSchema": schemas[kind],
                },
            },
        }
        for kind, name in {**route.events, Failure: "error"}.items()
    ]
    return {EVENT_STREAM: {"schema": {"oneOf": choices}}} if route.events else {}


def _json(schema: Schema) -> Schema:
    return {JSON: {"schema": schema}}
