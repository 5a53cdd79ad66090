"""The protocols that existing clients speak: MCP, and OpenAI- and Ollama-style chat."""

from collections.abc import Callable
from contextlib import suppress

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from readroom_daemon.answering.sessionless import SessionlessClients
from readroom_daemon.api.clients import mcp, ollama, openai
from readroom_daemon.api.clients.answers import CLIENTS
from readroom_daemon.api.failures import Failure, Problem

FailureShape = Callable[[int, Problem], object]


def attach(app: web.Application, clients: SessionlessClients) -> None:
    app[CLIENTS] = clients
    app.middlewares.insert(0, _reshaping_failures)
    for protocol in (mcp, openai, ollama):
        protocol.attach(app)


@web.middleware
async def _reshaping_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Stands outside the other middleware, so that their refusals are reshaped too."""
    response = await handler(request)
    shape = _shape_for(request.path) if response.status >= 400 else None
    if shape and isinstance(response, web.Response) and isinstance(response.body, bytes):
        with suppress(msgspec.ValidationError):  # It has the protocol's shape already.
            problem = msgspec.json.decode(response.body, type=Failure).error
            response.body = msgspec.json.encode(shape(response.status, problem))
    return response


def _shape_for(path: str) -> FailureShape | None:
    match path.split("/")[1:]:
        case ["mcp"]:
            return mcp.failure
        case ["v1", *_]:
            return openai.failure
        case ["api", name] if name != "v1":
            return ollama.failure
    return None
