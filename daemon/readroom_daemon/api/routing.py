"""Routes as typed declarations. The same types decode requests and make the OpenAPI description."""

import asyncio
import codecs
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec
from aiohttp import web

from readroom_daemon.api.identity import identify
from readroom_daemon.api.streaming import stream_events, wants_events
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import InvalidError, TooLargeError

B = TypeVar("B")
U = TypeVar("U")

BODY_SECONDS = 60


@dataclass(frozen=True)
class Context(Generic[B]):
    """A request whose caller is known and whose input has been checked."""

    request: web.Request
    caller: Caller
    input: B
    """The body, or for a GET or DELETE the query string."""
    emit: Callable[[Any], None]

    def __getitem__(self, parameter: str) -> str:
        return self.request.match_info[parameter]


Handler = Callable[[U, Context[Any]], Awaitable[object]]
"""Takes its use case and the request, and returns the reply."""


@dataclass(frozen=True)
class Route:
    """A route that needs a token. The handler's docstring describes it."""

    method: str
    path: str
    handler: Handler[Any]
    takes: Any = None
    gives: Any = None
    status: int = 200
    events: Mapping[type, str] = field(default_factory=dict)
    """With `Accept: text/event-stream`, the name of each type of event, the reply's included."""

    @property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")

    async def serve(self, use_case: object, request: web.Request) -> web.StreamResponse:
        caller = await identify(request)
        given = await self._input(request)

        def run(emit: Callable[[Any], None]) -> Awaitable[object]:
            return self.handler(use_case, Context(request, caller, given, emit))

        if self.events and wants_events(request):
            return await stream_events(request, run, self.events, self.status)
        reply = await run(lambda _: None)
        return web.Response(status=204) if reply is None else json_response(reply, self.status)

    async def _input(self, request: web.Request) -> Any:
        if self.takes is None:
            return None
        if self.has_body:
            return await read_json(request, self.takes)
        try:
            return msgspec.convert(dict(request.query), self.takes, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidError("invalid_request", f"The query is wrong: {error}.") from None


class Routes(list[Route], Generic[U]):
    """A group of routes whose handlers all take one use case, of type `U`."""

    def on(self, method: str, path: str, **details: Any) -> Callable[[Handler[U]], Handler[U]]:
        def declare(handler: Handler[U]) -> Handler[U]:
            self.append(Route(method, path, handler, **details))
            return handler

        return declare

    def attach(self, app: web.Application, use_case: U) -> None:
        for route in self:
            app.router.add_route(route.method, route.path, partial(route.serve, use_case))


def json_response(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


async def read_json(request: web.Request, kind: type[B]) -> B:
    limit = request.client_max_size
    try:
        if (request.content_length or 0) > limit:
            raise web.HTTPRequestEntityTooLarge(limit, request.content_length or 0)
        async with asyncio.timeout(BODY_SECONDS):
            body = await request.read()
        return msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8) or b"{}", type=kind)
    except web.HTTPRequestEntityTooLarge:
        raise TooLargeError(
            "request_too_large", f"The request is over the limit of {limit:,} bytes. Send less."
        ) from None
    except TimeoutError:
        raise InvalidError(
            "request_stalled", f"The body did not arrive within {BODY_SECONDS} s. Send it again."
        ) from None
    except (ValueError, RecursionError, web.RequestPayloadError) as error:
        raise InvalidError("invalid_request", f"The body is wrong: {error}.") from None
