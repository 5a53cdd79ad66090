"""Streamed replies. The work never waits for the reader, so a slow one holds nothing up."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import msgspec
from aiohttp import hdrs, web

from readroom_daemon.api.failures import Failure, describe
from readroom_daemon.core.tasks import cancel_all

EVENT_STREAM = "text/event-stream"
# Proxies drop a silent connection, and a queue or a slow model can be silent for minutes.
HEARTBEAT_SECONDS = 15
STALLED_READER_SECONDS = 60

Work = Callable[[Callable[[Any], None]], Awaitable[object]]


def wants_events(request: web.Request) -> bool:
    return EVENT_STREAM in request.headers.get(hdrs.ACCEPT, "").lower()


async def stream_events(
    request: web.Request, work: Work, names: Mapping[type, str], status: int
) -> web.StreamResponse:
    def render(item: object) -> bytes:
        return event(item, "error" if isinstance(item, Failure) else names[type(item)])

    return await stream_sse(request, work, render, status)


def event(data: object, name: str = "") -> bytes:
    heading = f"event: {name}\n".encode() if name else b""
    return b"%sdata: %s\n\n" % (heading, msgspec.json.encode(data))


async def stream_sse(
    request: web.Request, work: Work, render: Callable[[object], bytes], status: int = 200
) -> web.StreamResponse:
    response = web.StreamResponse(status=status, headers={hdrs.CONTENT_TYPE: EVENT_STREAM})
    return await stream(request, response, work, render, heartbeat=b": waiting\n\n")


async def stream(
    request: web.Request,
    response: web.StreamResponse,
    work: Work,
    render: Callable[[object], bytes],
    heartbeat: bytes,
) -> web.StreamResponse:
    """Renders what `work` emits, then its result or a `Failure`.

    A failure that comes before any event is raised instead, so that it has its own status.
    """
    events: asyncio.Queue[object] = asyncio.Queue()
    task = asyncio.ensure_future(work(events.put_nowait))
    task.add_done_callback(events.put_nowait)
    response.headers["X-Accel-Buffering"] = "no"
    try:
        while (item := await _next(events)) is not task:
            await _send(request, response, heartbeat if item is None else render(item))
        failure = task.exception() if response.prepared else None
        await _send(request, response, render(describe(failure)[1] if failure else task.result()))
    except (ConnectionError, TimeoutError):
        if request.transport:
            request.transport.abort()
    finally:
        await cancel_all([task])
    return response


async def _next(events: asyncio.Queue[object]) -> object:
    try:
        async with asyncio.timeout(HEARTBEAT_SECONDS):
            return await events.get()
    except TimeoutError:
        return None


async def _send(request: web.Request, response: web.StreamResponse, data: bytes) -> None:
    async with asyncio.timeout(STALLED_READER_SECONDS):
        await response.prepare(request)
        await response.write(data)
