"""`GET /metrics`, for any caller with a token."""

import time

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from prometheus_client.exposition import choose_encoder

from readroom_daemon.api.identity import SERVICE, identify
from readroom_daemon.api.middleware import route_name
from readroom_daemon.service.metrics import Metrics

METRICS = web.AppKey("metrics", Metrics)


def attach(app: web.Application) -> None:
    app[METRICS] = metrics = Metrics(app[SERVICE])
    app[SERVICE].installation.audit.observe(metrics.count_event)
    app.middlewares.insert(0, _measuring)  # Outermost, where every failure has its status.
    app.router.add_get("/metrics", _scrape)


@web.middleware
async def _measuring(request: web.Request, handler: Handler) -> web.StreamResponse:
    started, status = time.monotonic(), 499  # As nginx reports a client that left.
    try:
        response = await handler(request)
        status = response.status
        return response
    finally:
        route = route_name(request) or "unmatched"
        request.app[METRICS].count_request(route, status, time.monotonic() - started)


async def _scrape(request: web.Request) -> web.Response:
    await identify(request)
    encode, content_type = choose_encoder(request.headers.get(hdrs.ACCEPT, ""))
    body = encode(request.app[METRICS].registry)
    return web.Response(body=body, headers={hdrs.CONTENT_TYPE: content_type})
