"""What happens around every request: logging, checks of its origin, and pacing."""

import asyncio
import time
from urllib.parse import urlsplit

import structlog
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from readroom_daemon.api.cookies import under_tls
from readroom_daemon.api.failures import describe
from readroom_daemon.api.identity import server_of
from readroom_daemon.api.metrics import METRICS_KEY
from readroom_daemon.api.routing import json_response
from readroom_daemon.core.errors import BusyError, ForbiddenError
from readroom_daemon.core.settings import LOOPBACK
from readroom_daemon.core.tasks import Pacer

log = structlog.get_logger()

# Docker Desktop's containers reach the host's loopback by this name.
LOCAL_NAMES = {*LOOPBACK, "host.docker.internal"}
CLIENT_LEFT = 499  # As nginx reports it.


@web.middleware
async def reporting(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Gives each failure its reply, and logs and counts each request."""
    started, status, code = time.monotonic(), CLIENT_LEFT, None
    try:
        response = await handler(request)
        status = response.status
    except Exception as error:
        status, failure = describe(error)
        response, code = json_response(failure, status), failure.error.code
        response.headers.update(_headers_for(error, status))
    finally:
        # The reply goes out first.
        seconds = time.monotonic() - started
        asyncio.get_running_loop().call_soon(_report, request, status, code, seconds)
    return response


@web.middleware
async def same_site(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Turns away other sites' pages, whether they come openly or by rebinding a name."""
    server = server_of(request)
    if server.host in LOOPBACK and hostname(request.host) not in {
        *LOCAL_NAMES,
        server.public_host,
    }:
        raise ForbiddenError(
            "unknown_host", "Readroom is not served under this name. Set server.public_url to it."
        )
    origin = request.headers.get(hdrs.ORIGIN)
    scheme = "https" if under_tls(server) else "http"
    if origin and origin not in (server.url.lower(), f"{scheme}://{request.host}"):
        raise ForbiddenError(
            "cross_origin",
            "Requests from other sites' pages are refused. Behind a proxy, set server.public_url "
            "to the address that people open.",
        )
    return await handler(request)


def pacing(urgent_path: str) -> Middleware:
    """Starts requests one at a time. Those for `urgent_path` never wait behind a crowd."""
    pacer = Pacer()

    @web.middleware
    async def pace(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path != urgent_path:
            await pacer.wait()
        return await handler(request)

    return pace


async def add_protective_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.setdefault(hdrs.CACHE_CONTROL, "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers[hdrs.SERVER] = "readroom"


def _report(request: web.Request, status: int, code: str | None, seconds: float) -> None:
    route, milliseconds = _route_name(request), round(seconds * 1000, 1)
    request.app[METRICS_KEY].count_request(route or "unmatched", status, seconds)
    log.info("request.served", route=route, status=status, code=code, milliseconds=milliseconds)


def _route_name(request: web.Request) -> str | None:
    """The URL is the client's text, and may hold a secret. The route's pattern is ours."""
    route = request.match_info.route
    return f"{route.method} {route.resource.canonical}" if route.resource else None


def _headers_for(error: Exception, status: int) -> dict[str, str]:
    if isinstance(error, BusyError):
        return {hdrs.RETRY_AFTER: str(error.retry_after)}
    if isinstance(error, web.HTTPMethodNotAllowed):
        return {hdrs.ALLOW: error.headers[hdrs.ALLOW]}
    return {hdrs.WWW_AUTHENTICATE: "Bearer"} if status == 401 else {}


def hostname(authority: str) -> str | None:
    try:
        return urlsplit(f"//{authority}").hostname
    except ValueError:
        return None
